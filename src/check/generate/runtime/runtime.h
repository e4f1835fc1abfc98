/* What the parts of the runtime share. They are compiled with no sanitizer and no coverage. */
#ifndef FOCAL_GENERATE_RUNTIME_H
#define FOCAL_GENERATE_RUNTIME_H

#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

#include "driver.h"

#define FOCAL_OPTIONAL __attribute__((weak))

/* src/check/generate/driver/trace.rs reads these three. */
enum focal_event {
    EVENT_END, EVENT_CALL, EVENT_RETURN, EVENT_REJECTED, EVENT_VIOLATED, EVENT_MADE, EVENT_DOUBT, EVENT_TAKEN,
    EVENT_OWNED, EVENT_NUMBER, EVENT_REAL, EVENT_POINTER, EVENT_BYTES, EVENT_FEATURES, EVENT_NUMBERS_COMPARED,
    EVENT_BYTES_COMPARED, EVENT_FAULT, EVENT_MESSAGE, EVENT_STACK, EVENT_ORIGIN, EVENT_DOUBLE
};
enum focal_ending { END_RETURNED, END_CRASHED, END_TOO_LONG, END_TOO_BIG, END_EXITED, END_STUB, END_HUNG, END_IN_CHECK };
enum focal_fault { FAULT_MEMORY, FAULT_UNDEFINED, FAULT_ASSERT, FAULT_SIGNAL, FAULT_LEAK };

/* src/check/generate/driver/executor.rs sets these. */
enum focal_mode {
    MODE_QUIT = 1, MODE_TAME = 2, MODE_ALL_FEATURES = 4, MODE_COMPARES = 8, MODE_OBSERVE = 16, MODE_SCAN_GLOBALS = 32,
    MODE_RECOVER = 64, MODE_CRASH_FEATURES = 128
};

/* The calls that end an input's objects have places from this on. */
enum { MAX_CALLS = 320 };

struct focal_block {
    char *start;
    size_t size;
    /* The call that it was made in or for, and which of that call's buffers it is, from 1. */
    int call, serial;
    /* Set if the driver made it. */
    unsigned char fit;
    unsigned char is_live, is_marked;
};

extern int focal_mode, focal_call, focal_in_call;
/* The slot of the check that is running, or 0. */
extern volatile uint64_t *focal_check;
/* The last block of code that ran in this call. */
extern uint32_t focal_previous;
/* Counts the allocations of a call. The one with the number `focal_failing` fails. */
extern unsigned focal_allocations, focal_failing;

/* Memory that the search for leaks does not see. */
void *focal_hidden(size_t size);

void focal_start_tracking(void);
/* Gives how many of the input's bytes are still allocated. */
size_t focal_stop_tracking(void);
uint32_t focal_heap_steps(void);
struct focal_block *focal_block_at(const void *start);
struct focal_block *focal_block_around(const void *address);
void focal_clear_marks(void);
void focal_mark_from(const void *pointer);
void focal_mark_words(const char *start, size_t size);
void focal_mark_driver_blocks(void);
void focal_report_leak(void);
void focal_excuse_leaks(void);
void focal_free_driver_blocks(void);
extern int focal_has_items;
int focal_is_in_item(const void *address);
void focal_forget_objects_in(const struct focal_block *block);
void focal_forget_results(void);

/* reset.c has these. Under another engine there is none. */
void focal_make_folder(void);
void focal_save_globals(void);
void focal_mark_globals(void) FOCAL_OPTIONAL;
/* Undoes what the last input left. Says whether that could be done, and adds to its steps what its files cost. */
int focal_reset(uint32_t *steps);

/* server.c has these. Under another engine they do nothing. */
void focal_emit(enum focal_event event, const uint64_t *words, size_t count);
void focal_emit_bytes(enum focal_event event, uint64_t head, const void *bytes, size_t count);
void focal_emit_origin(const void *block, int is_freed);
void focal_stop(enum focal_ending ending);

#define EMIT(event, ...) focal_emit(event, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)

#endif
