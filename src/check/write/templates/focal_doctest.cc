// Runs the tests with doctest, those that are written in C too. Written by focal.
#define DOCTEST_CONFIG_IMPLEMENT
#include FRAMEWORK_HEADER

#include <string>

#include "focal_test.h"

TEST_CASE("tests in C") {
    for (const focal_test *test = focal_tests; test; test = test->next) {
        if (test->cause) continue;
        SUBCASE((std::string(test->suite) + "." + test->name).c_str()) { CHECK(focal_passes(test)); }
    }
}

int focal_run_framework(int count, char **arguments) { return doctest::Context(count, arguments).run(); }
