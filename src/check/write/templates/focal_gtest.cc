// Runs the tests with GoogleTest, those that are written in C too. Written by focal.
#include <gtest/gtest.h>

#include "focal_test.h"

namespace {
struct InC : testing::Test {
    explicit InC(const focal_test *test) : test(test) {}
    void TestBody() override { EXPECT_TRUE(focal_passes(test)); }
    const focal_test *test;
};
}

int focal_run_framework(int count, char **arguments) {
    testing::InitGoogleTest(&count, arguments);
    for (const focal_test *test = focal_tests; test; test = test->next) {
        if (test->cause) continue;
        testing::RegisterTest(test->suite, test->name, nullptr, nullptr, __FILE__, __LINE__, [test] { return new InC(test); });
    }
    return RUN_ALL_TESTS();
}
