// Runs the tests with Catch2, those that are written in C too. Written by focal.
#define CATCH_CONFIG_RUNNER
#include FRAMEWORK_HEADER

#include "focal_test.h"

TEST_CASE("tests in C") {
    for (const focal_test *test = focal_tests; test; test = test->next) {
        if (test->cause) continue;
        DYNAMIC_SECTION(test->suite << "." << test->name) { CHECK(focal_passes(test)); }
    }
}

int focal_run_framework(int count, char **arguments) { return Catch::Session().run(count, arguments); }
