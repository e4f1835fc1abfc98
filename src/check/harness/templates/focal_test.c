/* Runs each test in a process of its own, and stands between the code and the allocator. Written by `focal harness`. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include "focal_test.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TEST_SECONDS = 60, SMOKE_SECONDS = 3, TRIAL_SECONDS = 1 };
enum { MADE_UP_BYTES = 1 << 20, MAX_FILE_BYTES = 64 << 20 };

enum state { RUNNING, RETURNED, SKIPPED, FAILED };

/* What a child tells its parent, through memory that they share. */
struct outcome {
    enum state state;
    char text[4000];
};

static struct outcome *own_outcome;
static unsigned long allocations, failing_allocation;
static int is_confined, is_trial;

/* The linker sends each call of `name` here. If `refused` holds, it fails with `error` and gives `failure`. */
#define WRAP(type, name, parameters, arguments, refused, error, failure) \
    type __real_##name parameters;                                       \
    type __wrap_##name parameters {                                      \
        if (!(refused)) return __real_##name arguments;                  \
        errno = error;                                                   \
        return failure;                                                  \
    }

static int allocation_fails(void) { return __sync_add_and_fetch(&allocations, 1) == failing_allocation; }

WRAP(void *, malloc, (size_t size), (size), allocation_fails(), ENOMEM, NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), allocation_fails(), ENOMEM, NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), size && allocation_fails(), ENOMEM, NULL)
WRAP(void *, aligned_alloc, (size_t align, size_t size), (align, size), allocation_fails(), ENOMEM, NULL)
WRAP(int, posix_memalign, (void **out, size_t align, size_t size), (out, align, size), allocation_fails(), errno, ENOMEM)
WRAP(char *, strdup, (const char *text), (text), allocation_fails(), ENOMEM, NULL)
WRAP(char *, strndup, (const char *text, size_t size), (text, size), allocation_fails(), ENOMEM, NULL)

/* Made-up arguments must not reach another machine or process. */
WRAP(int, socket, (int domain, int type, int protocol), (domain, type, protocol), is_confined, EACCES, -1)
WRAP(int, getaddrinfo, (const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **out),
     (host, port, hints, out), is_confined, EACCES, EAI_FAIL)
WRAP(struct hostent *, gethostbyname, (const char *host), (host), is_confined, EACCES, NULL)
WRAP(int, system, (const char *command), (command), is_confined, EPERM, -1)
WRAP(FILE *, popen, (const char *command, const char *mode), (command, mode), is_confined, EPERM, NULL)
WRAP(pid_t, fork, (void), (), is_confined, EPERM, -1)
WRAP(int, kill, (pid_t process, int number), (process, number), is_confined && process != getpid(), EPERM, -1)

void focal_fail_allocation(unsigned long nth) {
    allocations = 0;
    failing_allocation = nth;
}

unsigned long focal_allocations(void) { return allocations; }

void *focal_lasting(unsigned long size) { return __real_calloc(1, size); }

void *focal_zeroed(void) {
    /* So that a leak checker finds them. */
    static void *volatile given[1024];
    static unsigned count;
    return given[count++ % 1024] = focal_lasting(MADE_UP_BYTES);
}

void *focal_text(void) { return strcpy(focal_zeroed(), "focal"); }

void *focal_stream(void) {
    FILE *stream = tmpfile();
    if (!stream) focal_stop_test("no temporary file can be made");
    fputs("focal\n", stream);
    rewind(stream);
    return stream;
}

static void __attribute__((noreturn)) finish(enum state state, const char *text) {
    failing_allocation = 0;
    if (own_outcome) {
        snprintf(own_outcome->text, sizeof own_outcome->text, "%s", text);
        own_outcome->state = state;
    } else {
        fprintf(stderr, "%s\n", text);
    }
    if (is_trial) _exit(0);
    exit(state == FAILED);
}

void focal_skip(const char *reason) { finish(SKIPPED, reason); }

void focal_stop_test(const char *reason) { finish(FAILED, reason); }

void focal_fail(const char *file, int line, const char *condition) {
    char text[sizeof own_outcome->text];
    snprintf(text, sizeof text, "%s:%d: %s is false", file, line, condition);
    finish(FAILED, text);
}

void focal_stub_reached(const char *name) {
    char text[sizeof own_outcome->text];
    snprintf(text, sizeof text, "reached the STUB of %s; define it in the tests, or see support/stubs.c", name);
    finish(FAILED, text);
}

#ifdef FOCAL_COVERAGE
void __gcov_dump(void);

static void save_counts(int number) {
    failing_allocation = 0;
    __gcov_dump();
    raise(number);
}

/* A process that a signal ends would write no counts. */
static void save_counts_on_signals(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGTERM};
    static char memory[1 << 18];
    stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
    struct sigaction action = {.sa_handler = save_counts, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    sigaltstack(&stack, NULL);
    for (size_t at = 0; at < sizeof fatal / sizeof *fatal; at++) sigaction(fatal[at], &action, NULL);
}
#else
static void save_counts_on_signals(void) {}
#endif

/* Gives the child's status. One that is late is asked to end, and then made to. */
static int wait_for(pid_t child, int seconds, int *is_late) {
    time_t deadline = time(NULL) + seconds;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (time(NULL) > deadline) {
            __real_kill(child, *is_late ? SIGKILL : SIGTERM);
            *is_late = 1;
            deadline = time(NULL) + 1;
        }
        usleep(1000);
    }
    return status;
}

/* Gives 0 in the child, which reports through `shared`. */
static pid_t start_child(struct outcome **shared) {
    *shared = mmap(NULL, sizeof **shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    pid_t child = *shared == MAP_FAILED ? -1 : __real_fork();
    if (child < 0) {
        perror("cannot start a process for the test");
        exit(2);
    }
    if (child == 0) own_outcome = *shared;
    return child;
}

static struct outcome outcome_of(pid_t child, struct outcome *shared, int seconds) {
    int is_late = 0, status = wait_for(child, seconds, &is_late);
    struct outcome outcome = *shared;
    munmap(shared, sizeof *shared);
    /* A sanitizer reports leaks through the status, after the test has returned. */
    if (outcome.state != RUNNING && (outcome.state != RETURNED || status == 0)) return outcome;
    outcome.state = FAILED;
    if (is_late) {
        snprintf(outcome.text, sizeof outcome.text, "hung, and was stopped after %d seconds", seconds);
    } else if (WIFSIGNALED(status)) {
        snprintf(outcome.text, sizeof outcome.text, "crashed (%s)", strsignal(WTERMSIG(status)));
    } else {
        snprintf(outcome.text, sizeof outcome.text, "exited with status %d", WEXITSTATUS(status));
    }
    return outcome;
}

static struct outcome isolated(void (*call)(void *), void *argument, int seconds) {
    struct outcome *shared;
    pid_t child = start_child(&shared);
    if (child != 0) return outcome_of(child, shared, seconds);
    call(argument);
    finish(RETURNED, "");
}

int focal_begin_trial(void) {
    struct outcome *shared;
    pid_t child = start_child(&shared);
    if (child != 0) return outcome_of(child, shared, TRIAL_SECONDS).state == RETURNED;
    /* What is only tried is not heard, and counts for nothing in coverage. */
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    alarm(TRIAL_SECONDS);
    return is_trial = 1;
}

void focal_end_trial(void) {
    if (is_trial) finish(RETURNED, "");
}

struct smoke {
    void (*call)(void);
    char folder[4096];
};

static void run_smoke(void *context) {
    struct smoke *smoke = context;
    struct rlimit no_core = {0, 0}, small_files = {MAX_FILE_BYTES, MAX_FILE_BYTES};
    int nothing = open("/dev/null", O_RDWR);
    if (chdir(smoke->folder) != 0) finish(FAILED, "was not made, for want of a temporary folder");
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_FSIZE, &small_files);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    save_counts_on_signals();
    focal_watch_stubs();
    is_confined = 1;
    smoke->call();
}

/* Made-up arguments are never freed, which a leak checker would take for the function's fault. */
int __lsan_is_turned_off(void) { return is_confined; }

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

const char *focal_smoke(void (*call)(void)) {
    static char verdict[sizeof own_outcome->text + 100];
    struct smoke smoke = {call, ""};
    if (getenv("FOCAL_NO_SMOKE")) return "FOCAL_NO_SMOKE is set";
    snprintf(smoke.folder, sizeof smoke.folder, "%s/focal-smoke-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    if (!mkdtemp(smoke.folder)) return "there is no temporary folder to run it in; set TMPDIR";
    struct outcome outcome = isolated(run_smoke, &smoke, SMOKE_SECONDS);
    nftw(smoke.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    snprintf(verdict, sizeof verdict, "inconclusive: on made-up arguments the call %s", outcome.text);
    return outcome.state == RETURNED ? NULL : verdict;
}

static struct test {
    const char *name;
    void (*body)(void);
    struct test *next;
} *tests, **tests_end = &tests;

void focal_register(const char *name, void (*body)(void)) {
    *tests_end = __real_malloc(sizeof **tests_end);
    **tests_end = (struct test){name, body, NULL};
    tests_end = &(*tests_end)->next;
}

static void run_test(void *test) {
    save_counts_on_signals();
    focal_watch_stubs();
    focal_fail_allocation(0);
    ((struct test *)test)->body();
}

int focal_run_tests(void) {
    static const char *const words[] = {[RETURNED] = "PASS", [SKIPPED] = "SKIP", [FAILED] = "FAIL"};
    const char *only = getenv("FOCAL_ONLY");
    int counts[FAILED + 1] = {0};
    for (struct test *test = tests; test; test = test->next) {
        if (only && !strstr(test->name, only)) continue;
        struct outcome outcome = isolated(run_test, test, TEST_SECONDS);
        printf("%s %s%s%s\n", words[outcome.state], test->name, *outcome.text ? ": " : "", outcome.text);
        counts[outcome.state]++;
    }
    printf("%d passed, %d failed, %d skipped\n", counts[RETURNED], counts[FAILED], counts[SKIPPED]);
    return counts[FAILED] != 0;
}
