/* What stubs and doubles run on. Only stubs.c includes it. Written by focal. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "focal_doubles.h"

/* A whole number of pages on any system. */
enum { VARIABLE_BYTES = 1 << 16 };

#define FUNCTION(id, symbol, name) \
    void id(void) __asm__(symbol); \
    void id(void) { focal_stub_reached(name); }

/* Its pages are watched under a name that a definition in the tests does not replace. */
#define VARIABLE(id, symbol)                                                  \
    static char id[VARIABLE_BYTES] __attribute__((aligned(VARIABLE_BYTES))); \
    extern char id##_alias[VARIABLE_BYTES] __asm__(symbol) __attribute__((alias(#id)));

extern const struct focal_stubbed_variable {
    char *memory;
    const char *name;
} focal_stubbed_variables[];

/* The linker starts the program here, so that the project's own `main` can keep its name. */
int focal_main(int count, char **arguments);
int __wrap_main(int count, char **arguments) { return focal_main(count, arguments); }

void focal_assembly_reached(void) { focal_stub_reached("assembly for another processor"); }

void *(*focal_choose_result)(struct focal_double *, void *);

void *focal_double_called(struct focal_double *it, void *result) {
    __sync_add_and_fetch(&it->focal_calls, 1);
    if (it->focal_never_returns) focal_stub_reached(it->focal_name);
    return focal_choose_result ? focal_choose_result(it, result) : 0;
}

static struct sigaction earlier_handler;

static void protect_variables(int access) {
    for (int at = 0; focal_stubbed_variables[at].name; at++) mprotect(focal_stubbed_variables[at].memory, VARIABLE_BYTES, access);
}

/* A leak checker reads them all. */
static void release_variables(void) { protect_variables(PROT_READ | PROT_WRITE); }

static int is_write(ucontext_t *context) {
#if defined __x86_64__ && defined REG_ERR
    return (context->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
    return (void)context, 0;
#endif
}

static void on_fault(int number, siginfo_t *fault, void *context) {
    for (int at = 0; fault->si_code > 0 && focal_stubbed_variables[at].name; at++) {
        char *memory = focal_stubbed_variables[at].memory;
        if ((size_t)fault->si_addr - (size_t)memory >= VARIABLE_BYTES) continue;
        if (!is_write(context)) focal_stub_reached(focal_stubbed_variables[at].name);
        mprotect(memory, VARIABLE_BYTES, PROT_READ | PROT_WRITE);
        return;
    }
    /* A real fault comes again by itself. */
    sigaction(number, &earlier_handler, 0);
    if (fault->si_code <= 0) raise(number);
}

void focal_watch_stubs(void) {
    static int is_watching;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER}, earlier;
    if (!focal_stubbed_variables[0].name) return;
    sigaction(SIGSEGV, &action, &earlier);
    if (earlier.sa_sigaction != on_fault) earlier_handler = earlier;
    if (is_watching++) return;
    protect_variables(PROT_NONE);
    atexit(release_variables);
}
