/* What instrumented functions call. It includes nothing, since a system header would fix the feature macros too
 * early, and it needs nothing linked. The log is a shared mapping, so it survives a crash, a fork and an exit.
 * A check that passes makes no call and takes no lock: its steps are macros, which are inline at any optimization. */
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
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 focal_wide;
#else
typedef focal_word focal_wide;
#endif

enum { FOCAL_PASSED, FOCAL_FAILED, FOCAL_UNDEFINED, FOCAL_VACUOUS, FOCAL_UNKNOWN, FOCAL_OUTCOMES };
enum { FOCAL_OTHER, FOCAL_SIGNED, FOCAL_UNSIGNED, FOCAL_REAL, FOCAL_POINTER, FOCAL_DIGITS };

/* src/check/verify/log.rs reads these. */
struct focal_slot { focal_word is_on, begun, ended[FOCAL_OUTCOMES], armed; };
struct focal_value { focal_word kind, low, high; char text[FOCAL_MAX_TEXT]; };
struct focal_log {
    focal_word lanes_taken, padding[7];
    /* Each thread has one, on a cache line of its own. It holds the slot of the check that the thread is in, or 0,
     * and whether its process has another thread, which may end it at any time. */
    struct { focal_word running, has_company, padding[6]; } lanes[FOCAL_LANES];
    struct focal_slot slots[FOCAL_SLOTS];
    struct { focal_word line; struct focal_value values[FOCAL_MAX_VALUES]; } failures[FOCAL_SLOTS];
};

#ifdef FOCAL_GENERATED
/* The driver of generated inputs defines these, and none is called while a check runs but the last.
 * A function is entered, and none of its checks has been made. */
void focal_entered(int slot);
/* A check has failed, or a precondition was undefined, and that is in the log. It need not return. */
void focal_failed(int slot);
/* A function's preconditions are past, whatever they gave. */
void focal_began(int slot);
/* The bytes from a pointer to the end of its block, or all ones if that is not known. */
focal_word focal_capacity(const void *);
#define FOCAL_HOOK(call) call
char *focal_getenv(const char *) FOCAL_SYSTEM("getenv");
#define FOCAL_PATH focal_getenv("FOCAL_LOG")
#else
#define FOCAL_HOOK(call) (void)0
#define FOCAL_PATH FOCAL_LOG_PATH
#endif

int focal_at_fork(void (*)(void), void (*)(void), void (*)(void)) FOCAL_SYSTEM("pthread_atfork");
int focal_print(char *, __SIZE_TYPE__, const char *, ...) FOCAL_SYSTEM("snprintf");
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

/* These are plain moves, which a thread sanitizer accepts. Threads may lose some of a count, but never all of it. */
#define FOCAL_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define FOCAL_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define FOCAL_COUNT(place) FOCAL_STORE(place, FOCAL_LOAD(place) + 1)
#define FOCAL_LIKELY(test) __builtin_expect(!!(test), 1)
#define FOCAL_RARELY(test) __builtin_expect(!!(test), 0)
#define FOCAL_COLD FOCAL_SHARED __attribute__((cold, noinline))

FOCAL_SHARED struct focal_log *focal_mapped;
/* This thread's. While it is not 0 the thread is busy: the functions that it calls are neither checked nor mutated. */
FOCAL_SHARED __thread focal_word *focal_lane;
FOCAL_SHARED focal_word *focal_first_lane;

/* A child takes a lane of its own, so that its parent does not wipe out where it died. */
FOCAL_SHARED void focal_forked(void) { focal_lane = focal_first_lane = 0; }

FOCAL_COLD struct focal_log *focal_open_log(void) {
    enum { OPEN_READ_WRITE = 2, MAP_READ_WRITE = 3, MAP_IS_SHARED = 1 };
    const char *path = FOCAL_PATH;
    int file = path ? focal_open(path, OPEN_READ_WRITE) : -1;
    struct focal_log *log;
    if (file < 0) return 0;
    log = (struct focal_log *)focal_map(0, sizeof *log, MAP_READ_WRITE, MAP_IS_SHARED, file, 0);
    focal_close(file);
    if ((long)log == -1) return 0;
    focal_at_fork(0, 0, focal_forked);
    /* Of two threads that come here at once, the first one's mapping serves. */
    __sync_bool_compare_and_swap(&focal_mapped, (struct focal_log *)0, log);
    return FOCAL_LOAD(focal_mapped);
}

/* Gives this thread a lane, unless there is no log. A driver may call it before it gives up the right to open files. */
FOCAL_COLD focal_word *focal_attach(void) {
    static focal_word busy = ~(focal_word)0;
    struct focal_log *log = __atomic_load_n(&focal_mapped, __ATOMIC_ACQUIRE);
    focal_word *lane = 0;
    int saved, tries;
    if (focal_lane) return focal_lane;
    focal_lane = &busy;
    saved = *focal_errno();
    if (!log) log = focal_open_log();
    *focal_errno() = saved;
    /* They are used in turn, but for those that a process has died in. */
    for (tries = 0; log && tries < FOCAL_LANES && (!lane || FOCAL_LOAD(*lane)); tries++)
        lane = &log->lanes[__atomic_fetch_add(&log->lanes_taken, 1, __ATOMIC_RELAXED) % FOCAL_LANES].running;
    if (lane) {
        focal_word *first;
        FOCAL_STORE(lane[0], 0);
        FOCAL_STORE(lane[1], 0);
        first = __sync_val_compare_and_swap(&focal_first_lane, (focal_word *)0, lane);
        if (first) FOCAL_STORE(first[1], 1), FOCAL_STORE(lane[1], 1);
    }
    return focal_lane = lane;
}

/* Sets the variables `focal_mark` and `focal_slots`, and says whether checks may run. */
#define FOCAL_IS_READY() \
    ((FOCAL_LIKELY(focal_mark = focal_lane) || (focal_mark = focal_attach())) && FOCAL_LIKELY(!FOCAL_LOAD(*focal_mark)) \
     && (focal_slots = FOCAL_LOAD(focal_mapped)->slots, 1))

/* Marks a mutant as reached, and says whether it is on. */
FOCAL_SHARED int focal_reach(int slot) {
    focal_word *focal_mark;
    struct focal_slot *focal_slots;
    if (!FOCAL_IS_READY()) return 0;
    FOCAL_COUNT(focal_slots[slot].begun);
    return (int)focal_slots[slot].is_on;
}

/* Marks a point of coverage as reached, and is 0. Once it has been, that takes no call and no store.
 * A search for inputs would take that difference for new code, so its driver sets the word at that offset. */
#ifdef FOCAL_GENERATED
int focal_point(void *log, __SIZE_TYPE__ offset);
#define FOCAL_POINT(slot) focal_point(focal_mapped, __builtin_offsetof(struct focal_log, slots[slot].begun))
#else
#define FOCAL_POINT(slot) \
    (FOCAL_LIKELY(FOCAL_LOAD(focal_mapped) && FOCAL_LOAD(FOCAL_LOAD(focal_mapped)->slots[slot].begun)) ? 0 : focal_reach(slot))
#endif

/* `focal_is_on` says whether the gates are checked, and `focal_is_due` whether the other checks are. */
#define FOCAL_ENTER(slot, line) \
    focal_word *focal_mark = 0; \
    struct focal_slot *focal_slots = 0; \
    int focal_is_free = FOCAL_IS_READY(), focal_is_on = 0, focal_is_due = 0, focal_line = line; \
    if (focal_is_free) { \
        FOCAL_COUNT(focal_slots[slot].begun); \
        FOCAL_HOOK(focal_entered(slot)); \
        focal_is_on = focal_is_due = focal_slots[slot].is_on != 0; \
    }
#define FOCAL_BEGAN(slot) if (focal_is_free) FOCAL_HOOK(focal_began(slot));
/* The body may have forked, or moved to another thread. */
#define FOCAL_LEAVE focal_is_due = focal_is_due && FOCAL_IS_READY();

/* A check sets `focal_outcome` between these two. The fences keep the compiler from moving its reads out.
 * `focal_armed` gets a bit for each `implies` whose left side is true, and for each range that is not empty. */
#define FOCAL_BEGIN(slot) \
    focal_word focal_armed = 0, focal_steps = 0; \
    int focal_outcome = FOCAL_UNDEFINED; \
    FOCAL_STORE(*focal_mark, slot); \
    __asm__ __volatile__("" ::: "memory");
#define FOCAL_END \
    __asm__ __volatile__("" ::: "memory"); \
    FOCAL_STORE(*focal_mark, 0);
#define FOCAL_IS_WANTED(when, slot) FOCAL_LIKELY((when) && focal_slots[slot].is_on)

#define FOCAL_PASS(slot) \
    FOCAL_COUNT(focal_slots[slot].ended[FOCAL_PASSED]); \
    if (FOCAL_RARELY(focal_armed && focal_armed & ~FOCAL_LOAD(focal_slots[slot].armed))) \
        __atomic_fetch_or(&focal_slots[slot].armed, focal_armed, __ATOMIC_RELAXED);
#define FOCAL_NOTE(slot, outcome) FOCAL_COUNT(focal_slots[slot].ended[outcome]);

/* For the test of whether a check is defined: one that lacks a fact is not judged, but is not at fault either. */
#define FOCAL_IS_KNOWN(test) (FOCAL_LIKELY(test) || (focal_outcome = FOCAL_UNKNOWN, 0))
#define FOCAL_WAS_SAVED(name) (FOCAL_LIKELY(name##_outcome == FOCAL_PASSED) || (focal_outcome = name##_outcome, 0))

/* The most indices that one check visits, and the most bytes that one `old` saves. Those are on the stack. */
enum { FOCAL_MAX_STEPS = 1 << 20, FOCAL_MAX_SAVED = 1 << 14 };

typedef __INT64_TYPE__ focal_index;
/* Only an integer has an `|`. */
#define FOCAL_INDEX(e) ((focal_index)((e) | 0))
#define FOCAL_EACH(index, low, high) for (index = FOCAL_INDEX(low), index##_end = FOCAL_INDEX(high); index < index##_end; index++)
#define FOCAL_STEP() FOCAL_IS_KNOWN(++focal_steps <= FOCAL_MAX_STEPS)

/* How many indices a range has, or one more than could be saved. */
FOCAL_SHARED focal_index focal_span(focal_index low, focal_index high) {
    focal_word size = high > low ? (focal_word)high - (focal_word)low : 0;
    return size > FOCAL_MAX_SAVED ? FOCAL_MAX_SAVED + 1 : (focal_index)size;
}

#define FOCAL_COPY(name, from, size) \
    if (size <= FOCAL_MAX_SAVED) { \
        name = (char *)__builtin_alloca(size + 1); \
        __builtin_memcpy(name, from, size); \
        name[size] = 0; \
    }

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define FOCAL_HAS_ASAN
#endif
#endif

/* The bytes from a pointer to the end of its block, or all ones. */
#if defined(FOCAL_GENERATED)
#define FOCAL_ROOM(address) ((address) ? focal_capacity(address) : 0)
#elif defined(__SANITIZE_ADDRESS__) || defined(FOCAL_HAS_ASAN)
const char *focal_locate(const void *, char *, __SIZE_TYPE__, char **, __SIZE_TYPE__ *) FOCAL_SYSTEM("__asan_locate_address");
int focal_is_poisoned(const void *) FOCAL_SYSTEM("__asan_address_is_poisoned");

FOCAL_SHARED focal_word focal_asan_room(const void *address) {
    char name[1], *start = 0;
    __SIZE_TYPE__ size = 0;
    focal_word offset;
    focal_locate(address, name, sizeof name, &start, &size);
    offset = (__UINTPTR_TYPE__)address - (__UINTPTR_TYPE__)start;
    /* It names the nearest block, which need not hold the address. One that is freed has no room. */
    if (!start || offset > size) return ~(focal_word)0;
    return focal_is_poisoned(address) ? 0 : size - offset;
}
#define FOCAL_ROOM(address) ((address) ? focal_asan_room(address) : 0)
#else
#define FOCAL_ROOM(address) (~(focal_word)0)
#endif
#define FOCAL_BYTES_AT(pointer) FOCAL_ROOM((const void *)(pointer))
#define FOCAL_HAS_CAPACITY(pointer) FOCAL_IS_KNOWN(FOCAL_BYTES_AT(pointer) != ~(focal_word)0)
#define FOCAL_CAPACITY(pointer) ((focal_index)(FOCAL_BYTES_AT(pointer) / FOCAL_ELEMENT_SIZE(pointer)))

/* Whether this is the first failure, whose values are to be kept. */
FOCAL_COLD int focal_claim(int slot, int line) {
    return __sync_bool_compare_and_swap(&FOCAL_LOAD(focal_mapped)->failures[slot].line, 0, line);
}

#define FOCAL_VALUE(slot, at) (&FOCAL_LOAD(focal_mapped)->failures[slot].values[at])

FOCAL_COLD void focal_keep_bits(int slot, int at, int kind, focal_wide bits) {
    struct focal_value *value = FOCAL_VALUE(slot, at);
    value->low = (focal_word)bits;
    value->high = sizeof bits > sizeof value->low ? (focal_word)(bits >> 32 >> 32) : kind == FOCAL_SIGNED ? ~(focal_word)0 : 0;
    value->kind = kind;
}

FOCAL_COLD void focal_keep_real(int slot, int at, long double real, int is_long) {
    struct focal_value *value = FOCAL_VALUE(slot, at);
    double narrow = (double)real;
    int saved = *focal_errno();
    __builtin_memcpy(&value->low, &narrow, sizeof narrow);
    if (is_long) value->low = focal_print(value->text, sizeof value->text, "%.*Lg", __DECIMAL_DIG__, real);
    value->kind = is_long ? FOCAL_DIGITS : FOCAL_REAL;
    *focal_errno() = saved;
}

#ifdef __cplusplus
}

FOCAL_CPP_PART

#else

/* The comma drops qualifiers, and makes a value of a bit-field and a pointer of an array. */
#define FOCAL_TYPE_OF(e) __typeof__(((void)0, (e)))
#define FOCAL_ENTRY(name) FOCAL_TYPE_OF(name)
#define FOCAL_CONST(e) (e)
/* The classes are GCC's: 1 to 4 are integers, 5 is a pointer and 8 a real. */
#define FOCAL_IF_CLASS(e, low, high, other) \
    __builtin_choose_expr(__builtin_classify_type(e) >= low && __builtin_classify_type(e) <= high, (e), other)
#define FOCAL_IS_NULL(e) ((__UINTPTR_TYPE__)FOCAL_IF_CLASS(e, 5, 5, 4096) < 4096)
/* A value that is wider than what can be kept is left out. */
#define FOCAL_KEEP(slot, at, e) __extension__({ \
    FOCAL_TYPE_OF(e) focal_it = (e); \
    long double focal_real = FOCAL_IF_CLASS(focal_it, 8, 8, 0); \
    if (__builtin_classify_type(focal_it) == 5) \
        focal_keep_bits(slot, at, FOCAL_POINTER, (__UINTPTR_TYPE__)FOCAL_IF_CLASS(focal_it, 5, 5, 0)); \
    else if (__builtin_classify_type(focal_it) < 5 && sizeof focal_it <= sizeof(focal_wide)) \
        focal_keep_bits(slot, at, FOCAL_IF_CLASS(focal_it, 1, 4, 0) < 0 ? FOCAL_SIGNED : FOCAL_UNSIGNED, FOCAL_IF_CLASS(focal_it, 1, 4, 0)); \
    else if (__builtin_classify_type(focal_it) == 8 && (focal_real == FOCAL_IF_CLASS(focal_it, 8, 8, 0) || focal_real != focal_real)) \
        focal_keep_real(slot, at, focal_real, sizeof focal_it > sizeof(double)); })
#define FOCAL_ZERO = {0}
#define FOCAL_MUST_BE_TRIVIAL(type)
#define FOCAL_ELEMENT_SIZE(pointer) sizeof *(pointer)
#define FOCAL_SAVED(type, name) type name FOCAL_ZERO
#define FOCAL_SAVE(name, e) name = e
#define FOCAL_OLD(name) name

#endif

/* In the place of `return`, also where a macro has it: the value is stored, and then the loop's step leaves.
 * It serves C++ too, which may include a header of C. */
#define FOCAL_RETURN for (;; __extension__({ focal_line = __LINE__; goto focal_exit; }))

#endif
