/* What a program knows of its doubles and stubs. Written by focal. */
#ifndef FOCAL_DOUBLES_H
#define FOCAL_DOUBLES_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

/* A reference counts as a pointer. FOCAL_GIVES_BYTES is a struct that memcpy can copy, and FOCAL_GIVES_OBJECT any other class. */
enum focal_result_kind { FOCAL_GIVES_VOID, FOCAL_GIVES_BOOL, FOCAL_GIVES_SIGNED, FOCAL_GIVES_UNSIGNED, FOCAL_GIVES_REAL, FOCAL_GIVES_POINTER, FOCAL_GIVES_BYTES, FOCAL_GIVES_OBJECT };

struct focal_double {
    const char *focal_name;
    enum focal_result_kind focal_result_kind;
    unsigned long focal_size;
    int focal_never_returns;
    unsigned long focal_calls;
};

/* All of them, and then a null pointer. */
extern struct focal_double *const focal_doubles[];

/* If it is set, each call of a double calls it. It may fill the result, which starts as zeros. For FOCAL_GIVES_OBJECT it gives
   the object to copy instead, or a null pointer for a default one. */
extern void *(*focal_choose_result)(struct focal_double *, void *);

/* From now on, reading a stubbed variable before it is set reaches its stub. Call it after any other handler of SIGSEGV is set. */
void focal_watch_stubs(void);

void *focal_double_called(struct focal_double *, void *);
void focal_stub_reached(const char *) __attribute__((__noreturn__));

#ifdef __cplusplus
}

#include <type_traits>

namespace focal {

template <class R> struct Result { typedef R type; };

template <class R, class... A> Result<R> result_of(R (*)(A...));
template <class R, class... A> Result<R> result_of(R (*)(A..., ...));
template <class R, class C> Result<R> result_of(R (C::*)());

// Picks one among overloads.
template <class... A> struct Taking {
  template <class R> static Result<R> of(R (*)(A...));
  template <class R, class C> static Result<R> of(R (C::*)(A...));
  template <class R, class C> static Result<R> of_const(R (C::*)(A...) const);
};

template <class T, bool = std::is_enum<T>::value> struct Number { typedef T type; };
template <class T> struct Number<T, true> : std::underlying_type<T> {};

template <class T> constexpr focal_result_kind kind_of() {
  return std::is_void<T>::value ? FOCAL_GIVES_VOID
       : std::is_same<T, bool>::value ? FOCAL_GIVES_BOOL
       : std::is_floating_point<T>::value ? FOCAL_GIVES_REAL
       : std::is_signed<typename Number<T>::type>::value ? FOCAL_GIVES_SIGNED
       : std::is_unsigned<typename Number<T>::type>::value ? FOCAL_GIVES_UNSIGNED
       : std::is_pointer<T>::value || std::is_reference<T>::value || std::is_same<T, decltype(nullptr)>::value ? FOCAL_GIVES_POINTER
       : std::is_trivially_copyable<T>::value ? FOCAL_GIVES_BYTES
       : FOCAL_GIVES_OBJECT;
}

template <class R> R default_of(focal_double*, std::true_type) { return R(); }
template <class R> R default_of(focal_double* it, std::false_type) { focal_stub_reached(it->focal_name); }

template <class R, focal_result_kind = kind_of<R>()> struct Double {
  static constexpr unsigned long size = sizeof(R);
  static R call(focal_double* it) {
    alignas(R) unsigned char result[size] = {};
    focal_double_called(it, result);
    return static_cast<R&&>(*reinterpret_cast<R*>(result));
  }
};

template <class R> struct Double<R, FOCAL_GIVES_VOID> : Double<char> {
  static void call(focal_double* it) { Double<char>::call(it); }
};

template <class R> struct Double<R&, FOCAL_GIVES_POINTER> : Double<R*> {
  static R& call(focal_double* it) {
    R* result = Double<R*>::call(it);
    if (!result) focal_stub_reached(it->focal_name);
    return *result;
  }
};

template <class R> struct Double<R, FOCAL_GIVES_OBJECT> {
  static constexpr unsigned long size = sizeof(R);
  typedef typename std::conditional<std::is_copy_constructible<R>::value, R&, R&&>::type Source;
  static R call(focal_double* it) {
    if (void* chosen = focal_double_called(it, nullptr)) return static_cast<Source>(*static_cast<R*>(chosen));
    return default_of<R>(it, std::is_default_constructible<R>());
  }
};

}  // namespace focal

#define FOCAL_DEFINE_DOUBLE(number, name, never_returns, ...)                                                   \
  typedef std::remove_cv<__VA_ARGS__>::type focal_result_##number;                                              \
  extern "C" {                                                                                                  \
  focal_double focal_double_##number##_state = {name, focal::kind_of<focal_result_##number>(),                  \
                                                focal::Double<focal_result_##number>::size, never_returns, 0};  \
  __attribute__((__used__)) focal_result_##number focal_double_##number##_body() {                              \
    return focal::Double<focal_result_##number>::call(&focal_double_##number##_state);                          \
  }                                                                                                             \
  }

#else

/* A result that is ignored can stand for none. */
struct focal_nothing { char focal_unused; };
#define FOCAL_RESULT_TYPE(call) \
    __typeof__(__builtin_choose_expr(__builtin_types_compatible_p(__typeof__(call), void), *(struct focal_nothing *)0, call))

/* By the classes that GCC and Clang give types. */
#define FOCAL_RESULT_KIND(value)                                                                                           \
    (__extension__ _Generic(value, struct focal_nothing: FOCAL_GIVES_VOID, _Bool: FOCAL_GIVES_BOOL, unsigned char: FOCAL_GIVES_UNSIGNED, \
        unsigned short: FOCAL_GIVES_UNSIGNED, unsigned: FOCAL_GIVES_UNSIGNED, unsigned long: FOCAL_GIVES_UNSIGNED,                       \
        unsigned long long: FOCAL_GIVES_UNSIGNED,                                                                            \
        default: __builtin_classify_type(value) <= 4   ? FOCAL_GIVES_SIGNED                                                  \
                 : __builtin_classify_type(value) == 5 ? FOCAL_GIVES_POINTER                                                 \
                 : __builtin_classify_type(value) == 8 ? FOCAL_GIVES_REAL                                                    \
                                                       : FOCAL_GIVES_BYTES))

#if __GNUC__ >= 9 && !defined __clang__
#define FOCAL_NEVER_RETURNS(function) __builtin_has_attribute(function, __noreturn__)
#else
#define FOCAL_NEVER_RETURNS(function) 0
#endif

#define FOCAL_DEFINE_DOUBLE(number, name, never_returns, type)                                                \
    typedef type focal_result_##number;                                                                       \
    struct focal_double focal_double_##number##_state = {name, FOCAL_RESULT_KIND(*(focal_result_##number *)0),    \
                                                         sizeof(focal_result_##number), never_returns, 0};    \
    focal_result_##number focal_double_##number##_body(void) {                                                \
        union { char focal_bytes[sizeof(focal_result_##number)]; focal_result_##number focal_value; } focal_it = {{0}}; \
        focal_double_called(&focal_double_##number##_state, &focal_it);                                       \
        return focal_it.focal_value;                                                                          \
    }

#endif
#endif
