/* Runs the tests with Unity. Written by focal. */
#include FRAMEWORK_HEADER

#include <stdio.h>

#include "focal_test.h"

__attribute__((weak)) void setUp(void) {}
__attribute__((weak)) void tearDown(void) {}

int focal_run_framework(int count, char **arguments) {
    const struct focal_test *test;
    char name[512];
    (void)count;
    UnityBegin(arguments[0]);
    for (test = focal_tests; test; test = test->next) {
        snprintf(name, sizeof name, "%s.%s", test->suite, test->name);
        if (!test->cause) UnityDefaultTestRun(test->body, name, 0);
    }
    return UnityEnd();
}
