/* What instrumented functions call. It includes nothing, since a system header would fix the feature macros too
 * early, and it needs nothing linked. The log is a shared mapping, so it survives a crash, a fork and an exit. */
#if !defined(FOCAL_RUNTIME_H) && !defined(__ASSEMBLER__)
#define FOCAL_RUNTIME_H

/* These last to the end of the unit, so that -Werror accepts the checks. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#else
#pragma GCC diagnostic ignored "-Wpragmas"
FOCAL_IGNORED_WARNINGS
#endif
#pragma GCC system_header

#define FOCAL_SHARED __attribute__((weak, visibility("hidden")))
#define FOCAL_QUOTED(text) #text
#define FOCAL_LABEL(prefix, name) __asm__(FOCAL_QUOTED(prefix) name)
#define FOCAL_SYSTEM(name) FOCAL_LABEL(__USER_LABEL_PREFIX__, name)

#ifdef __cplusplus
extern "C" {
#endif

typedef __UINT64_TYPE__ focal_word;
enum { FOCAL_PASSED, FOCAL_FAILED, FOCAL_UNDEFINED, FOCAL_VACUOUS, FOCAL_SAVED, FOCAL_OUTCOMES };
enum { FOCAL_OTHER, FOCAL_SIGNED, FOCAL_UNSIGNED, FOCAL_REAL, FOCAL_POINTER };

/* src/verify/log.rs reads this. */
struct focal_slot {
    focal_word is_on, begun, ended[FOCAL_OUTCOMES], armed, line;
    struct { focal_word kind, bits; } values[FOCAL_MAX_VALUES];
};

int focal_open(const char *, int, ...) FOCAL_SYSTEM("open");
int focal_close(int) FOCAL_SYSTEM("close");
void *focal_map(void *, __SIZE_TYPE__, int, int, int, long) FOCAL_SYSTEM("mmap");
#ifdef __APPLE__
int *focal_errno(void) FOCAL_SYSTEM("__error");
#else
int *focal_errno(void) FOCAL_SYSTEM("__errno_location");
#endif

/* The library's functions that conditions may call, under names that need no header. */
int focal_isalpha(int) FOCAL_SYSTEM("isalpha");
int focal_isdigit(int) FOCAL_SYSTEM("isdigit");
int focal_isalnum(int) FOCAL_SYSTEM("isalnum");
int focal_isspace(int) FOCAL_SYSTEM("isspace");
int focal_isupper(int) FOCAL_SYSTEM("isupper");
int focal_islower(int) FOCAL_SYSTEM("islower");
int focal_isprint(int) FOCAL_SYSTEM("isprint");
int focal_isxdigit(int) FOCAL_SYSTEM("isxdigit");
int focal_toupper(int) FOCAL_SYSTEM("toupper");
int focal_tolower(int) FOCAL_SYSTEM("tolower");
__SIZE_TYPE__ focal_strnlen(const char *, __SIZE_TYPE__) FOCAL_SYSTEM("strnlen");
int focal_strcasecmp(const char *, const char *) FOCAL_SYSTEM("strcasecmp");
int focal_strncasecmp(const char *, const char *, __SIZE_TYPE__) FOCAL_SYSTEM("strncasecmp");

/* The program may not link the math library. These give its results exactly. From 2^52 on, every double is whole. */
FOCAL_SHARED double focal_trunc(double x) {
    return __builtin_fabs(x) < 4503599627370496.0 ? __builtin_copysign((double)(__INT64_TYPE__)x, x) : x;
}
FOCAL_SHARED double focal_floor(double x) { return focal_trunc(x) > x ? focal_trunc(x) - 1 : focal_trunc(x); }
FOCAL_SHARED double focal_ceil(double x) { return -focal_floor(-x); }
FOCAL_SHARED double focal_round(double x) {
    double whole = focal_trunc(x);
    return __builtin_fabs(x - whole) >= 0.5 ? whole + __builtin_copysign(1.0, x) : whole;
}
FOCAL_SHARED double focal_fmin(double x, double y) { return y < x || x != x ? y : x; }
FOCAL_SHARED double focal_fmax(double x, double y) { return y > x || x != x ? y : x; }
FOCAL_SHARED double focal_fmod(double x, double y) {
    double rest = __builtin_fabs(x), divisor = __builtin_fabs(y), step = divisor;
    if (!(divisor > 0 && rest <= __DBL_MAX__)) return __builtin_nan("");
    while (step <= rest - step) step *= 2;
    for (; rest >= divisor; step /= 2)
        if (rest >= step) rest -= step;
    return __builtin_copysign(rest, x);
}

FOCAL_SHARED struct focal_slot *focal_log;
/* Set while a check runs, so that the functions which it calls are neither checked nor mutated. */
FOCAL_SHARED __thread int focal_is_busy;
/* `errno` as it was before the check, since `sqrt` and `pow` may set it. */
FOCAL_SHARED __thread int focal_saved_errno;

FOCAL_SHARED struct focal_slot *focal_slots(void) {
    struct focal_slot *log = __atomic_load_n(&focal_log, __ATOMIC_ACQUIRE);
    if (!log) {
        enum { OPEN_READ_WRITE = 2, MAP_READ_WRITE = 3, MAP_IS_SHARED = 1 };
        int saved = *focal_errno(), file;
        focal_is_busy = 1;
        file = focal_open(FOCAL_LOG_PATH, OPEN_READ_WRITE);
        log = (struct focal_slot *)focal_map(0, FOCAL_SLOTS * sizeof *log, MAP_READ_WRITE, MAP_IS_SHARED, file, 0);
        focal_close(file);
        focal_is_busy = 0;
        *focal_errno() = saved;
        if ((long)log == -1) return 0;
        __atomic_store_n(&focal_log, log, __ATOMIC_RELEASE);
    }
    return log;
}

/* Marks a function or a mutant as reached, and says whether it is on. */
FOCAL_SHARED int focal_reach(int slot) {
    struct focal_slot *log = focal_is_busy ? 0 : focal_slots();
    if (!log) return 0;
    __atomic_fetch_add(&log[slot].begun, 1, __ATOMIC_RELAXED);
    return (int)log[slot].is_on;
}

FOCAL_SHARED int focal_begin(int slot) {
    if (!focal_log[slot].is_on) return 0;
    __atomic_fetch_add(&focal_log[slot].begun, 1, __ATOMIC_RELAXED);
    focal_saved_errno = *focal_errno();
    return focal_is_busy = 1;
}

/* `armed` has a bit for each `implies` whose left side was true. */
FOCAL_SHARED void focal_end(int slot, int outcome, focal_word armed) {
    if (outcome == FOCAL_PASSED && armed & ~__atomic_load_n(&focal_log[slot].armed, __ATOMIC_RELAXED))
        __atomic_fetch_or(&focal_log[slot].armed, armed, __ATOMIC_RELAXED);
    __atomic_fetch_add(&focal_log[slot].ended[outcome], 1, __ATOMIC_RELAXED);
    *focal_errno() = focal_saved_errno;
    focal_is_busy = 0;
}

/* Whether this is the first failure, whose values are to be kept. */
FOCAL_SHARED int focal_claim(int slot, int line) {
    return __sync_bool_compare_and_swap(&focal_log[slot].line, 0, line);
}

FOCAL_SHARED void focal_keep(int slot, int at, int kind, focal_word bits, double real) {
    if (kind == FOCAL_REAL) __builtin_memcpy(&bits, &real, sizeof bits);
    focal_log[slot].values[at].bits = bits;
    focal_log[slot].values[at].kind = kind;
}

#ifdef __cplusplus
}

extern "C++" {
namespace focal_runtime {
template <class T> T copy(const T &);
template <class T> T *copy(T *);
template <class T> const T &as_const(const T &value) { return value; }

/* A parameter as a postcondition sees it: a scalar as it came, and an object as it is. */
template <class T, bool = __is_class(T) || __is_union(T)> struct entry { typedef T type; };
template <class T> struct entry<T, true> { typedef T &type; };
template <class T> struct entry<T &&, false> { typedef T &type; };

template <class T> bool is_null(T *pointer, int) { return (__UINTPTR_TYPE__)pointer < 4096; }
template <class T> auto is_null(const T &smart, int) -> decltype(smart.get() == nullptr) { return smart.get() == nullptr; }
template <class T> auto is_null(const T &maybe, long) -> decltype(!maybe.has_value()) { return !maybe.has_value(); }

template <class T> void keep(int slot, int at, T *pointer, int) { focal_keep(slot, at, FOCAL_POINTER, (__UINTPTR_TYPE__)pointer, 0); }
template <class T, char (*)[!__is_class(T) && !__is_union(T)] = nullptr>
auto keep(int slot, int at, const T &value, long) -> decltype((void)static_cast<double>(value)) {
    double real = static_cast<double>(value);
    int kind = __builtin_classify_type(value) == 8 ? FOCAL_REAL : real < 0 ? FOCAL_SIGNED : FOCAL_UNSIGNED;
    focal_keep(slot, at, kind, kind == FOCAL_REAL ? 0 : static_cast<focal_word>(value), real);
}
struct anything { anything(int) {} };
template <class T> void keep(int, int, const T &, anything) {}
template <class T> bool is_null(const T &, anything) { return false; }
}
}

#define FOCAL_TYPE_OF(...) decltype(::focal_runtime::copy(__VA_ARGS__))
#define FOCAL_ENTRY(name) typename ::focal_runtime::entry<decltype(name)>::type
#define FOCAL_CONST(...) ::focal_runtime::as_const(__VA_ARGS__)
#define FOCAL_IS_NULL(...) ::focal_runtime::is_null((__VA_ARGS__), 0)
#define FOCAL_KEEP(slot, at, ...) ::focal_runtime::keep(slot, at, (__VA_ARGS__), 0)
#define FOCAL_ZERO {}

#else

/* The comma drops qualifiers, and makes a value of a bit-field and a pointer of an array. */
#define FOCAL_TYPE_OF(e) __typeof__(((void)0, (e)))
#define FOCAL_ENTRY(name) FOCAL_TYPE_OF(name)
#define FOCAL_CONST(e) (e)
/* The classes are GCC's: 1 to 4 are integers, 5 is a pointer and 8 a real. */
#define FOCAL_IF_CLASS(e, low, high, other) \
    __builtin_choose_expr(__builtin_classify_type(e) >= low && __builtin_classify_type(e) <= high, (e), other)
#define FOCAL_IS_NULL(e) ((__UINTPTR_TYPE__)FOCAL_IF_CLASS(e, 5, 5, 4096) < 4096)
#define FOCAL_KEEP(slot, at, e) \
    focal_keep(slot, at, \
               __builtin_classify_type(e) == 5 ? FOCAL_POINTER : __builtin_classify_type(e) == 8 ? FOCAL_REAL \
               : __builtin_classify_type(e) > 5 ? FOCAL_OTHER : FOCAL_IF_CLASS(e, 1, 4, 0) < 0 ? FOCAL_SIGNED : FOCAL_UNSIGNED, \
               (focal_word)FOCAL_IF_CLASS(e, 1, 4, 0) | (__UINTPTR_TYPE__)FOCAL_IF_CLASS(e, 5, 5, 0), FOCAL_IF_CLASS(e, 8, 8, 0))
#define FOCAL_ZERO = {0}

#endif

/* In the place of `return`, also where a macro has it: the value is stored, and then the loop's step leaves.
 * It serves C++ too, which may include a header of C. */
#define FOCAL_RETURN for (;; __extension__({ focal_line = __LINE__; goto focal_exit; }))

#endif
