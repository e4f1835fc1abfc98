/* Starts a candidate test's program. Written by focal. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

extern void *focal_mapped __attribute__((weak));
int focal_lock_down(void);

static void confine_child(void) {
    if (focal_lock_down()) _exit(125);
}

/* The log comes as the first stream, since the guards forbid opening it to write. */
__attribute__((constructor(101))) static void start(void) {
    void *log = mmap(0, lseek(0, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, 0, 0);
    if (&focal_mapped && log != MAP_FAILED) focal_mapped = log;
    dup2(open("/dev/null", O_RDONLY), 0);
    pthread_atfork(0, 0, confine_child);
}
