/* The guards that only the program can put on itself. Written by focal, which allows it few system calls to begin with. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 64 << 20, UNGUARDED_STATUS = 125 };

/* The first filter has refused every other processor's calls, and both processors are little-endian. */
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)
#define FORBID(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), REFUSE
#define ALLOW_IF_FIRST(call, test, value) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(args[0]), BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1), ALLOW, REFUSE

static int install(struct sock_filter *filter, size_t bytes) {
    struct sock_fprog program = {bytes / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0 ? 0 : -1;
}

static int lower(int resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0) return -1;
    limit.rlim_cur = limit.rlim_max = limit.rlim_max < most ? limit.rlim_max : most;
    return setrlimit(resource, &limit);
}

static void close_inherited_files(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 3, ~0u, 0) == 0) return;
#endif
    for (int file = 3; file < 1024; file++) close(file);
}

static void start(void) {
    static const char failure[] = "focal: the program could not be guarded\n";
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct no_capabilities[2] = {{0}};
    struct sock_filter filter[] = {LOAD(nr), FORBID(SYS_execve), FORBID(SYS_socketpair), FORBID(SYS_recvfrom), FORBID(SYS_capset), ALLOW};
    close_inherited_files();
    /* A limit of 1, unlike 0, also keeps the kernel from starting a program to take the core. */
    if (lower(RLIMIT_FSIZE, MAX_FILE_BYTES) || lower(RLIMIT_CORE, 1) || syscall(SYS_capset, &header, no_capabilities) ||
        install(filter, sizeof filter)) {
        syscall(SYS_write, STDERR_FILENO, failure, sizeof failure - 1);
        _exit(UNGUARDED_STATUS);
    }
}

/* Before the constructors of the project and of its libraries. */
__attribute__((used, section(".preinit_array"))) static void (*start_early)(void) = start;

/* From now on the process starts no other, and signals only itself. Gives 0, or -1 if that cannot be had. */
int focal_lock_down(void) {
    unsigned self = syscall(SYS_getpid);
    struct sock_filter filter[] = {
        LOAD(nr),
#ifdef SYS_fork
        FORBID(SYS_fork),
        FORBID(SYS_vfork),
#endif
        ALLOW_IF_FIRST(SYS_clone, BPF_JSET, CLONE_THREAD),
        ALLOW_IF_FIRST(SYS_kill, BPF_JEQ, self),
        ALLOW_IF_FIRST(SYS_tgkill, BPF_JEQ, self),
        ALLOW,
    };
    return install(filter, sizeof filter);
}

/* Where the kernel cannot keep `kill` to the program's own processes, it is refused. */
void focal_end_child(int child) { syscall(SYS_tgkill, child, child, SIGKILL); }
