/* Takes the place of server.c under another engine, such as libFuzzer or AFL++. The sanitizers report for themselves. */
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>

/* The driver defines this: the text of a postcondition, or null for another slot. */
const char *focal_postcondition(int slot);

/* Objects with no destroyer are left, so the runtime looks for leaks in the sanitizer's place. */
const char *__asan_default_options(void) { return "detect_leaks=0:allocator_may_return_null=1"; }

__attribute__((constructor)) static void start(void) { focal_mode = MODE_SCAN_GLOBALS; }

void __asan_describe_address(const void *) FOCAL_OPTIONAL;

void focal_emit(enum focal_event event, const uint64_t *words, size_t count) {
    if (!count || event != EVENT_VIOLATED || !focal_postcondition(words[0])) return;
    fprintf(stderr, "violated: %s\n", focal_postcondition(words[0]));
    abort();
}

void focal_emit_origin(const void *block, int is_freed) {
    (void)is_freed;
    fprintf(stderr, "this block has leaked:\n");
    if (__asan_describe_address) __asan_describe_address(block);
    abort();
}

void focal_emit_bytes(enum focal_event event, uint64_t head, const void *bytes, size_t count) {
    (void)event, (void)head, (void)bytes, (void)count;
}

void focal_stop(enum focal_ending ending) { (void)ending; }

void focal_stub_reached(const char *name) {
    fprintf(stderr, "reached the stub of %s\n", name);
    abort();
}

/* The stubs name the start of a program of focal's, but the engine has its own. */
int focal_main(void) { return 1; }
