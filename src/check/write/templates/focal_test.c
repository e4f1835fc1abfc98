/*
 * Runs the tests, each in a process of its own, and then the known failures. Written by focal.
 *
 *     PROGRAM [TEXT]              those whose SUITE.NAME has the text, or with a framework its own arguments
 *     PROGRAM --known-failures    only those, with what they print; the status is 77 unless all are fixed
 */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include "focal_test.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_FOR_A_TEST = 20, SKIPPED = 77 };

#pragma weak focal_run_framework
void __asan_init(void) __attribute__((weak));
void __ubsan_handle_add_overflow(void) __attribute__((weak));
__attribute__((weak)) const char *__ubsan_default_options(void) { return "halt_on_error=1"; }

struct focal_test *focal_tests;
static int has_failed, is_quiet, allows_leaks;

void focal_allow_leaks(void) { allows_leaks = 1; }

int __lsan_is_turned_off(void) { return allows_leaks; }

static char folder[4096];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    if (*folder) nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void focal_enter_empty_folder(void) {
    const char *top = getenv("TMPDIR");
    if (!*folder) atexit(remove_folder);
    remove_folder();
    snprintf(folder, sizeof folder, "%s/focal-test-XXXXXX", top && *top == '/' ? top : "/tmp");
    if (mkdtemp(folder) && chdir(folder) == 0) return;
    perror(folder);
    abort();
}

void focal_add_test(struct focal_test *test) {
    struct focal_test **end = &focal_tests;
    while (*end) end = &(*end)->next;
    *end = test;
}

void focal_expect(int holds, const char *file, int line, const char *text) {
    if (holds) return;
    has_failed = 1;
    fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
}

void focal_expect_equal(long long actual, long long expected, const char *file, int line, const char *text) {
    if (actual == expected) return;
    has_failed = 1;
    fprintf(stderr, "%s:%d: expected %s to be %lld, and it is %lld\n", file, line, text, expected, actual);
}

int focal_is_text(const char *actual, const char *expected) { return actual && !strcmp(actual, expected); }

int focal_is_near(double actual, double expected, double tolerance) {
    return actual - expected <= tolerance && expected - actual <= tolerance;
}

int focal_passes(const struct focal_test *test) {
    int status = 1;
    pid_t child;
    fflush(NULL);
    child = fork();
    if (child == 0) {
        struct itimerval limit = {{0, 0}, {SECONDS_FOR_A_TEST, 0}};
        setitimer(ITIMER_REAL, &limit, NULL);
        if (is_quiet) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        *folder = 0;
        test->body();
        exit(has_failed);
    }
    if (child < 0) perror("fork");
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {}
    if (WIFSIGNALED(status) && !is_quiet) fprintf(stderr, "ended by signal %d\n", WTERMSIG(status));
    return status == 0;
}

static int is_chosen(const struct focal_test *test, const char *filter) {
    char name[512];
    snprintf(name, sizeof name, "%s.%s", test->suite, test->name);
    return strstr(name, filter) != NULL;
}

static int run_tests(const char *filter) {
    int passed = 0, failed = 0;
    const struct focal_test *test;
    for (test = focal_tests; test; test = test->next) {
        int passes;
        if (test->cause || !is_chosen(test, filter)) continue;
        passes = focal_passes(test);
        printf("%s %s.%s\n", passes ? "ok    " : "FAILED", test->suite, test->name);
        passed += passes;
        failed += !passes;
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0;
}

static const char *what_it_lacks(const struct focal_test *test) {
    if (test->needs == WITH_ADDRESS_SANITIZER && !__asan_init) return "-fsanitize=address";
    if (test->needs == WITH_UNDEFINED_SANITIZER && !__ubsan_handle_add_overflow) return "-fsanitize=undefined";
    return test->needs == IN_ANOTHER_BUILD ? "a build without NDEBUG" : NULL;
}

/* Gives how many are not known to be fixed. */
static int run_known_failures(const char *filter) {
    int open = 0;
    const struct focal_test *test;
    for (test = focal_tests; test; test = test->next) {
        const char *lacks = what_it_lacks(test);
        if (!test->cause || !is_chosen(test, filter)) continue;
        if (!lacks && focal_passes(test)) {
            printf("FIXED  %s.%s no longer fails; make it an ordinary test\n", test->suite, test->name);
            continue;
        }
        open++;
        printf("KNOWN FAILURE %s.%s: %s", test->suite, test->name, test->cause);
        if (lacks) printf(" (not run: it needs %s)", lacks);
        printf("\n");
    }
    return open;
}

int main(int count, char **arguments) {
    const char *filter = count > 1 ? arguments[1] : "";
    int status;
    /* Code that reads its input must not wait for the terminal. */
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    if (!strcmp(filter, "--known-failures")) return run_known_failures("") ? SKIPPED : 0;
    status = focal_run_framework ? focal_run_framework(count, arguments) : run_tests(filter);
    is_quiet = !*filter;
    run_known_failures(filter);
    return status;
}
