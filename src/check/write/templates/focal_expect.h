/* Tests and checks with no dependency, under GoogleTest's names. Written by focal. */
#include "focal_test.h"

#undef TEST
#undef EXPECT_TRUE
#undef EXPECT_FALSE
#undef EXPECT_EQ
#undef EXPECT_STREQ
#undef EXPECT_NEAR
#undef EXPECT_ANY_THROW

#define TEST(suite, name) FOCAL_DEFINE(test_##suite##_##name, #suite, #name, IN_ANY_BUILD, 0)

#define EXPECT_TRUE(test) focal_expect(!!(test), __FILE__, __LINE__, #test)
#define EXPECT_FALSE(test) focal_expect(!(test), __FILE__, __LINE__, "!(" #test ")")
/* For integers and enums. */
#define EXPECT_EQ(actual, expected) focal_expect_equal((long long)(actual), (long long)(expected), __FILE__, __LINE__, #actual)
#define EXPECT_STREQ(actual, expected) \
    focal_expect(focal_is_text((const char *)(actual), expected), __FILE__, __LINE__, #actual " is " #expected)
#define EXPECT_NEAR(actual, expected, tolerance) \
    focal_expect(focal_is_near(actual, expected, tolerance), __FILE__, __LINE__, #actual " is near " #expected)
#define EXPECT_ANY_THROW(call)                                  \
    try {                                                       \
        call;                                                   \
        focal_expect(0, __FILE__, __LINE__, #call " throws"); \
    } catch (...) {                                             \
    }
