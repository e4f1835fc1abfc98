/* How a test sets the results of doubles, and counts their calls. Written by focal. */
#ifndef FOCAL_RESULTS_H
#define FOCAL_RESULTS_H

#include "focal_doubles.h"

/* How often the test has reached the double of a callee. */
#define FOCAL_CALLS(callee) focal_calls_of(#callee)

#ifdef __cplusplus
extern "C" {
#endif

/* Forgets all results and calls. */
void focal_reset_doubles(void);

void focal_add_result(const char *callee, enum focal_result_kind, void *, unsigned long);
unsigned long focal_calls_of(const char *callee);

/* The runner defines these two. The first gives zeros that are never freed, and does not count as an allocation. */
void *focal_lasting(unsigned long size);
void focal_stop_test(const char *reason) __attribute__((noreturn));

/* FOCAL_WILL_RETURN gives a double its next result. They come in order, and the last one again and again. Until then it gives zeros. */
#ifdef __cplusplus
}

#include <new>

namespace focal {
template <class T> void add_result(const char* callee, T value) {
  void* kept = __builtin_addressof(value);
  if (kind_of<T>() == FOCAL_GIVES_OBJECT) kept = ::new (focal_lasting(sizeof(T))) T(static_cast<T&&>(value));
  focal_add_result(callee, kind_of<T>(), kept, sizeof(T));
}
}  // namespace focal

#define FOCAL_WILL_RETURN(callee, ...) focal::add_result(#callee, __VA_ARGS__)
#else
#define FOCAL_WILL_RETURN(callee, ...)                                                                       \
    do {                                                                                                     \
        __extension__ __auto_type focal_value = (__VA_ARGS__);                                               \
        focal_add_result(#callee, FOCAL_RESULT_KIND(focal_value), (void *)&focal_value, sizeof focal_value); \
    } while (0)
#endif
#endif
