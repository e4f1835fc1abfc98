/* What written tests use in any framework. Written by focal. */
#ifndef FOCAL_TEST_H
#define FOCAL_TEST_H

#ifdef __cplusplus
extern "C" {
#endif

/* What it takes for a known failure to show. */
enum focal_needs { IN_ANY_BUILD, WITH_ADDRESS_SANITIZER, WITH_UNDEFINED_SANITIZER, IN_ANOTHER_BUILD };
#ifdef NDEBUG
#define WITH_ASSERTS IN_ANOTHER_BUILD
#else
#define WITH_ASSERTS IN_ANY_BUILD
#endif

struct focal_test {
    const char *suite, *name;
    void (*body)(void);
    /* Only a known failure has one. */
    const char *cause;
    enum focal_needs needs;
    struct focal_test *next;
};

extern struct focal_test *focal_tests;
void focal_add_test(struct focal_test *test);

/* Runs it in a process of its own. */
int focal_passes(const struct focal_test *test);

/* A framework's adapter defines it. It runs the tests, and gives the exit status. */
int focal_run_framework(int count, char **arguments);

/* Makes the nth allocation from now fail, or none for 0. */
void focal_fail_allocation(unsigned nth);

/* Goes to a new folder, which is removed when the process ends. */
void focal_enter_empty_folder(void);

/* Turns the leak checker off in this process, for a test that has no way to free what it makes. */
void focal_allow_leaks(void);

void focal_expect(int holds, const char *file, int line, const char *text);
void focal_expect_equal(long long actual, long long expected, const char *file, int line, const char *text);
int focal_is_text(const char *actual, const char *expected);
int focal_is_near(double actual, double expected, double tolerance);

#ifdef __cplusplus
}
#endif

#define FOCAL_DEFINE(id, suite, name, needs, cause)                              \
    static void id(void);                                                        \
    __attribute__((constructor)) static void id##_add(void) {                    \
        static struct focal_test focal_it = {suite, name, id, cause, needs, 0}; \
        focal_add_test(&focal_it);                                               \
    }                                                                            \
    static void id(void)

#define FOCAL_TEST(suite, name) FOCAL_DEFINE(test_##suite##_##name, #suite, #name, IN_ANY_BUILD, 0)

/* A suspected bug. It is run apart, and neither passes nor fails the run. */
#define KNOWN_FAILURE(suite, name, needs, cause) FOCAL_DEFINE(known_##suite##_##name, #suite, #name, needs, cause)

#endif
