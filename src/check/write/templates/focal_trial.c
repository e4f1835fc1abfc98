/* Linked only while focal tries the tests. It makes this look like another machine on another day, so that a result which
 * depends on those shows. And it tells of a test that uses files, or would do more once it has no guards. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

/* The system's headers would clash with the definitions below. */
long syscall(long, ...), strtol(const char *, char **, int);
char *getenv(const char *), *strstr(const char *, const char *);
size_t strlen(const char *);
int strncmp(const char *, const char *, size_t), pthread_atfork(void (*)(void), void (*)(void), void (*)(void));
void _exit(int), (*signal(int, void (*)(int)))(int);
int focal_lock_down(void) __attribute__((weak));

#define REPLACE(name) __attribute__((weak)) long focal_own_##name(long a, long b, long c, long d) __asm__(#name); \
                      long focal_own_##name(long a, long b, long c, long d)

enum { BAD_SYSTEM_CALL = 31, TERMINAL_SETTINGS = 0x5401, MAX_CALLS = 400 };

/* Every field of a date then differs, and the seconds differ from run to run. */
static long shift = ((402 * 24 + 5) * 60 + 7) * 60;
static int is_in_test;

static long now(long clock, long *time) {
    long status = syscall(SYS_clock_gettime, clock, time);
    if (!status && clock == 0) time[0] += shift;
    return status;
}

REPLACE(clock_gettime) { return now((int)a, (long *)b); }

REPLACE(time) {
    long time[2];
    now(0, time);
    return a ? *(long *)a = time[0] : time[0];
}

REPLACE(gettimeofday) {
    if (a && !now(0, (long *)a)) ((long *)a)[1] /= 1000;
    return 0;
}

REPLACE(getuid) { return !syscall(SYS_getuid) * 1234; }
REPLACE(geteuid) { return !syscall(SYS_geteuid) * 1234; }
REPLACE(get_nprocs) { return 37; }
REPLACE(gethostname) { return -1; }

static void say(const char *text) { syscall(SYS_write, 1, text, strlen(text)); }

static void stop(int unused) {
    say("focal: the test reaches outside\n");
    _exit(1);
}

static int starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static void note_path(long address) {
    const char *path = (const char *)address;
    if (!is_in_test || !path || starts_with(path, "/dev/null") || starts_with(path, getenv("TMPDIR"))) return;
    if (*path == '/' || strstr(path, "..")) stop(0);
    say("focal: the test uses files\n");
}

#define TAKES_PATHS(name, first, second)                                          \
    REPLACE(name) {                                                               \
        note_path(first);                                                         \
        note_path(second);                                                        \
        return ((long (*)(long, long, long, long))dlsym(RTLD_NEXT, #name))(a, b, c, d); \
    }
#define TAKES_PATH(name) TAKES_PATHS(name, a, 0)

TAKES_PATH(open) TAKES_PATH(open64) TAKES_PATH(creat) TAKES_PATH(creat64) TAKES_PATH(fopen) TAKES_PATH(fopen64)
TAKES_PATH(freopen) TAKES_PATH(freopen64) TAKES_PATH(mkdir) TAKES_PATH(rmdir) TAKES_PATH(remove) TAKES_PATH(unlink)
TAKES_PATH(opendir) TAKES_PATH(stat) TAKES_PATH(stat64) TAKES_PATH(lstat) TAKES_PATH(lstat64) TAKES_PATH(access)
TAKES_PATH(chdir) TAKES_PATH(truncate) TAKES_PATH(truncate64) TAKES_PATH(readlink) TAKES_PATH(mkstemp) TAKES_PATH(mkstemp64)
TAKES_PATH(mkdtemp) TAKES_PATHS(rename, a, b) TAKES_PATHS(link, a, b) TAKES_PATHS(symlink, a, b) TAKES_PATHS(openat, b, 0)
TAKES_PATHS(openat64, b, 0) TAKES_PATHS(unlinkat, b, 0) TAKES_PATHS(mkdirat, b, 0) TAKES_PATHS(renameat, b, d)

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define TRAP BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)
#define ALLOW_IF(call, argument, test, value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(args[argument]), BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1), ALLOW, TRAP
#define ALLOW_UNLESS(call, argument, test, value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(args[argument]), BPF_JUMP(BPF_JMP | test | BPF_K, value, 1, 0), ALLOW, TRAP

/* A call that the guards refuse would succeed for the user, so here it ends the test. `calls` has the numbers of the others. */
static void trap_refused_calls(char *calls) {
    static const struct sock_filter head[] = {
        LOAD(nr),
        ALLOW_IF(SYS_clone, 0, BPF_JSET, CLONE_THREAD),
        ALLOW_IF(SYS_ioctl, 1, BPF_JEQ, TERMINAL_SETTINGS),
        ALLOW_UNLESS(SYS_fcntl, 1, BPF_JGT, F_SETFL),
    };
    struct sock_filter filter[2 * MAX_CALLS + 32];
    struct sock_fprog program = {0, filter};
    for (size_t at = 0; at < sizeof head / sizeof *head; at++) filter[program.len++] = head[at];
    while (*calls && program.len < 2 * MAX_CALLS) {
        long call = strtol(calls, &calls, 10);
        filter[program.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1);
        filter[program.len++] = (struct sock_filter)ALLOW;
    }
    filter[program.len++] = (struct sock_filter)TRAP;
    signal(BAD_SYSTEM_CALL, stop);
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)) _exit(125);
}

static void begin_test(void) {
    is_in_test = 1;
    shift += syscall(SYS_getpid) * 7919 % 3607;
    if (!focal_lock_down) return;
    if (focal_lock_down()) _exit(125);
    trap_refused_calls(getenv("FOCAL_CONTAINED_CALLS"));
}

__attribute__((constructor)) static void start(void) { pthread_atfork(0, 0, begin_test); }
