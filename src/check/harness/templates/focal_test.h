/* What a test can use. Written by `focal harness`. It includes nothing that could clash with the project. */
#ifndef FOCAL_TEST_H
#define FOCAL_TEST_H

#include "focal_results.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the nth allocation from now fail, counting from 1, and starts the count again. With 0 none fails. */
void focal_fail_allocation(unsigned long nth);

/* How many allocations were asked for since the last focal_fail_allocation. */
unsigned long focal_allocations(void);

/* A megabyte of zeros, and one that starts with a word. They are not counted, and may be freed. */
void *focal_zeroed(void);
void *focal_text(void);

/* A temporary file that holds a word, open for reading and writing: a `FILE *`. */
void *focal_stream(void);

/* Runs `call` in a process and a folder of its own, with no network and no way to start a program.
   Gives a null pointer if it returned, and else what became of it. */
const char *focal_smoke(void (*call)(void));

/* Tries the statement in a copy of the process, and runs it here only if it came to its end there. */
#define FOCAL_IF_IT_RETURNS(...)   \
    do {                           \
        if (focal_begin_trial()) { \
            __VA_ARGS__;           \
            focal_end_trial();     \
        }                          \
    } while (0)

/* The rest serves the macros and the stubs. */
int focal_begin_trial(void);
void focal_end_trial(void);
void focal_register(const char *name, void (*test)(void));
void focal_fail(const char *file, int line, const char *condition) __attribute__((noreturn));
void focal_skip(const char *reason) __attribute__((noreturn));
int focal_run_tests(void);

#ifdef __cplusplus
}
#else

/* Defines a test. Each runs in a process of its own. */
#define FOCAL_TEST(name)                                              \
    static void focal_test_##name(void);                              \
    __attribute__((constructor)) static void focal_add_##name(void) { \
        focal_register(#name, focal_test_##name);                     \
    }                                                                 \
    static void focal_test_##name(void)

/* Ends the test as failed unless the condition holds. */
#define FOCAL_CHECK(condition) ((condition) ? (void)0 : focal_fail(__FILE__, __LINE__, #condition))

/* Ends the test as skipped. */
#define FOCAL_PENDING(text) focal_skip("pending: " text)

#endif
#endif
