/* Runs inputs for focal, and tells it what each one did.
 *
 * A forked child answers requests until one ends it, and then the server forks another. A request is its mode, its
 * length and its bytes. A reply is a number of words, and then events: a kind and a length, and so many words.
 * Before them all, a greeting says that the server is ready. */
#include "runtime.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUESTS = 900, REPLIES, REPLY_MARK = 0x5eed0ca1, HAS_REPLIED = 77, MAX_REQUEST = 1 << 20, MAX_REPLY = 1 << 17, ROOM_FOR_THE_END = 1024 };
enum { EDGES = 1 << 16, COMPARES = 512, MAX_TEXT_COMPARES = 32, MAX_COMPARED = 48, MAX_FRAMES = 24 };
enum { MAX_STEPS = 2000000, TICK_MICROSECONDS = 20000, TICKS_TO_HANG = 75, TICKS_ASLEEP = 5, SIGNAL_STACK = 1 << 17 };
enum { MAX_ABANDONED_BYTES = 64 << 20, RECOVERED_STACK = 1 << 18, WHOLE_STACK = 1 << 24, WILD_SIZE = 1 << 28 };

const char *__asan_get_report_description(void);
void *__asan_get_report_address(void);
size_t __asan_get_report_access_size(void);
const char *__asan_locate_address(void *, char *, size_t, void **, size_t *);
size_t __asan_get_alloc_stack(const void *, void **, size_t, int *), __asan_get_free_stack(const void *, void **, size_t, int *);
void __ubsan_get_current_report_data(const char **, const char **, const char **, unsigned *, unsigned *, char **);
void __asan_unpoison_memory_region(const void *, size_t), *__asan_region_is_poisoned(const void *, size_t);
extern const char __executable_start[], etext[];
void focal_watch_stubs(void);
int focal_lock_down(void) FOCAL_OPTIONAL;
/* Instrumented files have these: the log, and where this thread notes the check that it is in. */
extern void *focal_mapped FOCAL_OPTIONAL;
uint64_t *focal_attach(void) FOCAL_OPTIONAL;

/* The server reads this to answer for a child that hangs or is killed. */
static volatile struct shared { uint64_t requests, is_running; } *shared;

static struct tables {
    unsigned char request[MAX_REQUEST];
    uint64_t reply[MAX_REPLY], features[EDGES], compares[COMPARES][3];
    uint32_t hits[EDGES], addresses[EDGES];
    uint16_t touched[EDGES];
    /* A bit for each class of hit count that has been told. Tame inputs have their own, as do those that abort. */
    unsigned char told[3][EDGES];
} *tables;
static size_t reply_length;
static uint32_t touched_count, steps, text_compares;
static size_t abandoned_bytes;
/* Stands for the last two sizes that were compared. */
static uint64_t last_sizes;
static int is_in_signal, is_deliberate, last_check;
/* Only the thread that runs the input can go back to its start. */
static __thread jmp_buf *recovery;

void focal_emit(enum focal_event event, const uint64_t *words, size_t count) {
    size_t room = event == EVENT_END || (event >= EVENT_FAULT && event != EVENT_DOUBLE) ? MAX_REPLY : MAX_REPLY - ROOM_FOR_THE_END;
    if (!tables || reply_length + 1 + count > room - (event != EVENT_END) * 4) return;
    tables->reply[reply_length++] = event | count << 8;
    for (size_t at = 0; at < count; at++) tables->reply[reply_length++] = words[at];
}

void focal_emit_bytes(enum focal_event event, uint64_t head, const void *bytes, size_t count) {
    uint64_t words[2 + 64] = {head, count < 512 ? count : 512};
    for (size_t at = 0; at < words[1]; at++) ((char *)(words + 2))[at] = ((const volatile char *)bytes)[at];
    focal_emit(event, words, 2 + (words[1] + 7) / 8);
}

static void emit_message(const char *text) { focal_emit_bytes(EVENT_MESSAGE, 0, text, strlen(text)); }

static void emit_frames(enum focal_event event, void **frames, size_t count) {
    uint64_t words[MAX_FRAMES];
    for (size_t at = 0; at < count; at++) words[at] = (uintptr_t)frames[at];
    focal_emit(event, words, count);
}

void focal_emit_origin(const void *block, int is_freed) {
    void *frames[MAX_FRAMES];
    int thread;
    size_t count = (is_freed ? __asan_get_free_stack : __asan_get_alloc_stack)(block, frames, MAX_FRAMES, &thread);
    emit_frames(EVENT_ORIGIN, frames, count);
}

/* The unwinder cannot be trusted with a smashed stack, so this comes last in a fault. */
static void emit_stack(void) {
    void *frames[MAX_FRAMES];
    emit_frames(EVENT_STACK, frames, backtrace(frames, MAX_FRAMES));
}

static void transfer(long call, int file, void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        long moved = syscall(call, file, (char *)bytes + done, count - done);
        if (moved > 0) done += moved;
        else if (!moved || errno != EINTR) syscall(SYS_exit_group, 0);
    }
}

static void emit_features(enum focal_ending ending);

/* A thread of the project's may crash just as the input ends, and only one of them may answer. */
static char is_replying;

static void reply(enum focal_ending ending, int is_last) {
    EMIT(EVENT_END, ending, steps + focal_heap_steps(), last_check, is_last);
    size_t length = *(volatile size_t *)&reply_length; /* Another thread may still add to it. */
    tables->reply[0] = (uint64_t)REPLY_MARK << 32 | (length - 1);
    shared->is_running = 0;
    transfer(SYS_write, REPLIES, tables->reply, length * 8);
}

/* A new process costs as much as a hundred inputs, so the search may have this one abandon the input and go on. */
void focal_stop(enum focal_ending ending) {
    if ((last_check = *focal_check)) ending = END_IN_CHECK;
    *focal_check = 0;
    if (focal_mode & MODE_RECOVER && recovery) _longjmp(*recovery, 1 + ending);
    while (__atomic_test_and_set(&is_replying, __ATOMIC_ACQUIRE)) {}
    if (!shared || !shared->is_running) syscall(SYS_exit_group, 1);
    focal_in_call = 0;
    emit_features(ending);
    reply(ending, 1);
    syscall(SYS_exit_group, HAS_REPLIED);
}

void __sanitizer_cov_trace_pc(void) {
    if (!focal_in_call) return;
    if (++steps > MAX_STEPS) focal_stop(END_TOO_LONG);
    /* What a check does depends on the log, and so on the inputs before this one. */
    if (*focal_check) return;
    uint32_t address = (uintptr_t)__builtin_return_address(0), here = address * 0x9e3779b1u >> 16;
    uint16_t edge = here ^ focal_previous;
    focal_previous = here >> 1;
    if (!tables->hits[edge]++ && touched_count < EDGES) {
        tables->touched[touched_count++] = edge;
        tables->addresses[edge] = address;
    }
}

/* Addresses differ between runs, so they would make a search unrepeatable. */
static int is_address(uint64_t value) { return value >> 40 && !(value >> 47); }

static inline void compared(uint64_t left, uint64_t right, void *place) {
    if (!(focal_mode & MODE_COMPARES) || !focal_in_call || left == right || focal_call >= MAX_CALLS) return;
    if (is_address(right) && (!left || is_address(left))) return;
    uint64_t *entry = tables->compares[((uintptr_t)place + left * 31) * 0x9e3779b1u % COMPARES];
    entry[0] = left, entry[1] = right, entry[2] = steps;
}

#define COMPARISON(name, type) \
    void __sanitizer_cov_trace_##name(type left, type right) { compared(left, right, __builtin_return_address(0)); }
COMPARISON(cmp1, uint8_t) COMPARISON(cmp2, uint16_t) COMPARISON(cmp4, uint32_t)
COMPARISON(const_cmp1, uint8_t) COMPARISON(const_cmp2, uint16_t)
COMPARISON(const_cmp4, uint32_t) COMPARISON(const_cmp8, uint64_t)
void __sanitizer_cov_trace_cmp8(uint64_t left, uint64_t right) {
    last_sizes = is_address(left) ? 0 : left * 0x9e3779b1u + right;
    compared(left, right, __builtin_return_address(0));
}
void __sanitizer_cov_trace_cmpf(float left, float right) { (void)left, (void)right; }
void __sanitizer_cov_trace_cmpd(double left, double right) { (void)left, (void)right; }

void __sanitizer_cov_trace_switch(uint64_t value, uint64_t *cases) {
    if (!(focal_mode & MODE_COMPARES)) return;
    for (uint64_t at = 0; at < cases[0] && at < 64; at++) compared(cases[2 + at], value, __builtin_return_address(0));
}

static void compared_bytes(const char *left, const char *right, size_t count, int are_text) {
    if (!(focal_mode & MODE_COMPARES) || !focal_in_call || text_compares++ >= MAX_TEXT_COMPARES) return;
    const char *sides[] = {left, right};
    for (int side = 0; side < 2; side++) {
        size_t length = 0;
        while (length < count && length < MAX_COMPARED && (!are_text || sides[side][length])) length++;
        focal_emit_bytes(EVENT_BYTES_COMPARED, side, sides[side], length);
    }
}

#define TEXT_COMPARISON(name, count, are_text, ...)                                                             \
    void __sanitizer_weak_hook_##name(void *place, const char *left, const char *right, __VA_ARGS__ result) { \
        (void)place, (void)result, compared_bytes(left, right, count, are_text);                              \
    }
TEXT_COMPARISON(memcmp, count, 0, size_t count, int) TEXT_COMPARISON(strncmp, count, 1, size_t count, int)
TEXT_COMPARISON(strncasecmp, count, 1, size_t count, int) TEXT_COMPARISON(strcmp, MAX_COMPARED, 1, int)
TEXT_COMPARISON(strcasecmp, MAX_COMPARED, 1, int) TEXT_COMPARISON(strstr, MAX_COMPARED, 1, char *)

/* An abort may be the project's way to refuse an argument, and the way to it then leads further. */
static void emit_features(enum focal_ending ending) {
    int has_aborted = ending == END_EXITED || (ending == END_CRASHED && (is_deliberate || focal_mode & MODE_CRASH_FEATURES));
    unsigned char *told = tables->told[has_aborted ? 2 : !!(focal_mode & MODE_TAME)];
    size_t count = 0;
    for (uint32_t at = 0; at < touched_count; at++) {
        uint16_t edge = tables->touched[at];
        uint32_t hits = tables->hits[edge], class = hits < 3 ? hits - 1 : hits < 128 ? 32u - __builtin_clz(hits - 1) : 7;
        tables->hits[edge] = 0;
        if (has_aborted) class = 0;
        else if (ending != END_RETURNED) continue;
        if (focal_mode & MODE_ALL_FEATURES || !(told[edge] >> class & 1))
            tables->features[count++] = (uint64_t)tables->addresses[edge] << 32 | has_aborted << 19 | edge << 3 | class;
        if (!(focal_mode & MODE_ALL_FEATURES)) told[edge] |= 1 << class;
    }
    focal_emit(EVENT_FEATURES, tables->features, count);
    for (int at = 0; focal_mode & MODE_COMPARES && at < COMPARES; at++) {
        uint64_t *entry = tables->compares[at];
        if (entry[0] != entry[1]) focal_emit(EVENT_NUMBERS_COMPARED, entry, 3);
        entry[0] = entry[1] = 0;
    }
}

const char *__asan_default_options(void) {
    return "detect_leaks=0:symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_abort=0:handle_sigill=0:"
           "use_sigaltstack=0:allow_user_segv_handler=1:allocator_may_return_null=1:quarantine_size_mb=1:"
           "thread_local_quarantine_size_kb=64:"
           "malloc_context_size=8:detect_odr_violation=0:detect_stack_use_after_return=0:max_allocation_size_mb=64";
}

const char *__ubsan_default_options(void) { return "symbolize=0:print_summary=0"; }

void __asan_on_error(void) {
    void *address = __asan_get_report_address(), *start = 0;
    const char *description = __asan_get_report_description();
    char name[1];
    size_t size;
    focal_in_call = 0;
    recovery = 0; /* The sanitizer holds its locks. */
    if (strstr(description, "out-of-memory") || strstr(description, "too-big")) focal_stop(END_TOO_BIG);
    /* Code that frees its elements is given buffers of their own by other inputs. */
    if (focal_is_in_item(address) || (focal_has_items && !strcmp(description, "bad-free"))) focal_stop(END_TOO_BIG);
    /* The one byte of a buffer that has none. */
    if (!strcmp(description, "use-after-poison") && focal_block_at(address)) description = "heap-buffer-overflow";
    /* To locate an address on a stack would need one of those. */
    int is_heap = !strncmp(description, "heap-", 5) || !strcmp(description, "double-free");
    if (is_heap) __asan_locate_address(address, name, sizeof name, &start, &size);
    struct focal_block *block = is_heap ? focal_block_at(start) : 0;
    /* The offset and the size tell one access from another, and are the same in every run. */
    uint64_t access = (char *)address - (char *)start + __asan_get_report_access_size() * 0x9e3779b1u;
    EMIT(EVENT_FAULT, FAULT_MEMORY, access, block ? block->fit : 0, focal_call);
    emit_message(description);
    if (is_heap) focal_emit_origin(start, strstr(description, "after-free") || strstr(description, "double-free"));
    emit_stack();
    focal_stop(END_CRASHED);
}

/* The program goes on, so that one harmless case does not hide all that follows it. */
void __ubsan_on_report(void) {
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    if (!focal_in_call || *focal_check) return;
    focal_in_call = 0;
    /* What the sanitizer allocates for its report is no leak. */
    focal_excuse_leaks();
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    EMIT(EVENT_FAULT, FAULT_UNDEFINED, 0, 0, focal_call);
    emit_message(message);
    emit_stack();
    focal_in_call = 1;
}

static void crash(enum focal_fault fault, uint64_t address, const char *message) {
    focal_in_call = 0;
    is_deliberate = fault == FAULT_ASSERT;
    EMIT(EVENT_FAULT, fault, address, 0, focal_call);
    emit_message(message);
    emit_stack();
    focal_stop(END_CRASHED);
}

void __assert_fail(const char *expression, const char *file, unsigned line, const char *function) {
    (void)file, (void)line, (void)function;
    crash(FAULT_ASSERT, 0, expression);
    abort();
}

/* `std::__glibcxx_assert_fail`. A vector has room beyond its size, so the sanitizer misses what this sees. */
void _ZSt21__glibcxx_assert_failPKciS0_S0_(const char *file, int line, const char *function, const char *expression) {
    char message[256];
    (void)file, (void)line, (void)function;
    snprintf(message, sizeof message, "the standard library's check `%s` fails", expression ? expression : "");
    crash(FAULT_MEMORY, last_sizes, message);
    abort();
}

/* The compiler's own checks come here, before the sanitizer has taken a lock. */
#define BAD_ACCESS(name)                                                                             \
    void __real___asan_report_##name(uintptr_t, size_t);                                             \
    void __wrap___asan_report_##name(uintptr_t address, size_t size) {                               \
        if (focal_mode & MODE_RECOVER && recovery) crash(FAULT_MEMORY, 0, "");                       \
        __real___asan_report_##name(address, size);                                                  \
    }
#define BAD_ACCESSES(way) \
    BAD_ACCESS(way##1) BAD_ACCESS(way##2) BAD_ACCESS(way##4) BAD_ACCESS(way##8) BAD_ACCESS(way##16) BAD_ACCESS(way##_n)
BAD_ACCESSES(load) BAD_ACCESSES(store)

/* The sanitizer would take seconds over a wild size, and its locks over any bad one. */
static void check_range(const void *start, size_t size) {
    if (!focal_in_call) return;
    if (size > WILD_SIZE) crash(FAULT_MEMORY, size, "buffer-overflow by a wild size");
    if (focal_mode & MODE_RECOVER && recovery && __asan_region_is_poisoned(start, size)) crash(FAULT_MEMORY, 0, "");
}

#define TWO_RANGES(result, name)                                      \
    result __real_##name(void *, const void *, size_t);               \
    result __wrap_##name(void *one, const void *other, size_t size) { \
        check_range(one, size), check_range(other, size);             \
        return __real_##name(one, other, size);                       \
    }
TWO_RANGES(void *, memcpy) TWO_RANGES(void *, memmove) TWO_RANGES(int, memcmp)

void *__real_memset(void *, int, size_t);
void *__wrap_memset(void *start, int byte, size_t size) { return check_range(start, size), __real_memset(start, byte, size); }

static void on_signal(int number, siginfo_t *details, void *context) {
    void *frames[3] = {0};
    (void)context;
    if (is_in_signal++) recovery = 0, focal_stop(END_CRASHED);
    /* A library may hold a lock, and a stack that has overflowed is too deep to clean. */
    backtrace(frames, 3);
    int is_own = (char *)frames[2] >= __executable_start && (char *)frames[2] < etext;
    if (!is_own || (uintptr_t)recovery - (uintptr_t)details->si_addr < WHOLE_STACK) recovery = 0;
    if (number == SIGABRT || number == SIGILL || number == SIGTRAP) crash(FAULT_ASSERT, 0, "");
    if (number == SIGFPE) crash(FAULT_SIGNAL, 0, "division by zero or overflow");
    /* One that the processor refuses outright, such as an address of 0xbe bytes, has none. */
    int is_null = (uintptr_t)details->si_addr < 4096 && details->si_code != SI_KERNEL;
    crash(FAULT_SIGNAL, (uintptr_t)details->si_addr + is_null, is_null ? "null pointer dereference" : "invalid memory access");
}

/* These would end the child, or keep it waiting. */
void abort(void) { for (;;) crash(FAULT_ASSERT, 0, ""); }
void __wrap_exit(int status) { (void)status, focal_stop(END_EXITED); }
void focal_stub_reached(const char *name) { emit_message(name), focal_stop(END_STUB); }
int __wrap_sleep(void) { return 0; }
int __wrap_usleep(void) { return 0; }
int __wrap_nanosleep(void) { return 0; }

static enum focal_ending run(size_t count) {
    jmp_buf start;
    int jump = _setjmp(start);
    recovery = jump ? 0 : &start;
    if (jump) __asan_unpoison_memory_region((char *)((uintptr_t)&start - RECOVERED_STACK), RECOVERED_STACK);
    else focal_run(tables->request, count);
    focal_in_call = 0;
    recovery = 0;
    return jump ? jump - 1 : END_RETURNED;
}

static void serve(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (focal_lock_down && focal_lock_down()) syscall(SYS_exit_group, 0);
    if (focal_attach) focal_check = focal_attach();
    focal_watch_stubs();
    focal_save_globals();
    focal_reset(&steps);
    for (;;) {
        uint32_t head[2];
        transfer(SYS_read, REQUESTS, head, sizeof head);
        if (head[1] > MAX_REQUEST) syscall(SYS_exit_group, 0);
        if (head[0] & MODE_QUIT) syscall(SYS_exit_group, HAS_REPLIED);
        transfer(SYS_read, REQUESTS, tables->request, head[1]);
        shared->requests++;
        shared->is_running = 1;
        focal_mode = head[0];
        reply_length = 1;
        touched_count = steps = text_compares = is_in_signal = is_deliberate = 0;
        enum focal_ending ending = run(head[1]);
        emit_features(ending);
        abandoned_bytes += focal_stop_tracking();
        int is_last = !focal_reset(&steps) || abandoned_bytes > MAX_ABANDONED_BYTES;
        while (__atomic_test_and_set(&is_replying, __ATOMIC_ACQUIRE)) {}
        reply(ending, is_last);
        if (is_last) syscall(SYS_exit_group, HAS_REPLIED);
        __atomic_clear(&is_replying, __ATOMIC_RELEASE);
    }
}

static void on_tick(int number) { (void)number; }

/* One that only waits for a core is not. */
static int is_asleep(pid_t child) {
    char text[128] = {0};
    snprintf(text, sizeof text, "/proc/%d/stat", child);
    int file = open(text, O_RDONLY), is_read = file >= 0 && read(file, text, sizeof text - 1) > 0;
    if (file >= 0) close(file);
    return is_read && strstr(text, ") S ");
}

/* Gives the child's status. A child that hangs dies with the server, which focal then starts again. */
static int wait_for(pid_t child) {
    uint64_t last = 0;
    for (int status, ticks = 0, asleep = 0;; last = shared->requests) {
        if (waitpid(child, &status, 0) == child) return status;
        ticks = shared->is_running && shared->requests == last ? ticks + 1 : 0;
        asleep = ticks && is_asleep(child) ? asleep + 1 : 0;
        if (ticks == TICKS_TO_HANG || asleep == TICKS_ASLEEP) syscall(SYS_exit_group, 0);
    }
}

/* The log comes as the third stream, since the guards may forbid opening a file to write. */
int focal_main(int count, char **arguments) {
    (void)count, (void)arguments;
    if (&focal_mapped) focal_mapped = mmap(0, lseek(2, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, 2, 0);
    int nothing = open("/dev/null", O_RDWR);
    if (nothing < 0) nothing = open("/dev/null", O_RDONLY);
    dup2(0, REQUESTS), dup2(1, REPLIES);
    dup2(nothing, 0), dup2(nothing, 1), dup2(nothing, 2);
    shared = mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    tables = focal_hidden(sizeof *tables);
    focal_make_folder();

    void *frame;
    backtrace(&frame, 1); /* The first call loads the unwinder. */
    sigaltstack(&(stack_t){.ss_sp = focal_hidden(SIGNAL_STACK), .ss_size = SIGNAL_STACK}, 0);
    struct sigaction fatal = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (size_t at = 0; at < sizeof signals / sizeof *signals; at++) sigaction(signals[at], &fatal, 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_MICROSECONDS}, {0, TICK_MICROSECONDS}}, 0);

    transfer(SYS_write, REPLIES, "\0focal\0", 8);
    for (;;) {
        pid_t child = fork();
        if (!child) serve();
        int status = child < 0 ? 0 : wait_for(child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == HAS_REPLIED) continue;
        if (!shared->is_running) return 0;
        reply_length = 1;
        reply(END_EXITED, 1);
    }
}
