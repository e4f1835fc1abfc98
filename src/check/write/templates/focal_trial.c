/* Linked only while focal tries the tests. It moves the clocks, so that a result which depends on the date shows. */
#include <pthread.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* Every field of a date then differs. */
enum { SHIFT = ((402 * 24 + 5) * 60 + 7) * 60 + 11 };

int __real_clock_gettime(clockid_t, struct timespec *), __real_gettimeofday(struct timeval *, void *);
time_t __real_time(time_t *);
int focal_lock_down(void) __attribute__((weak));

time_t __wrap_time(time_t *out) {
    time_t now = __real_time(0) + SHIFT;
    return out ? *out = now : now;
}

int __wrap_gettimeofday(struct timeval *now, void *zone) {
    int status = __real_gettimeofday(now, zone);
    if (now) now->tv_sec += SHIFT;
    return status;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    int status = __real_clock_gettime(clock, now);
    if (!status && clock == CLOCK_REALTIME) now->tv_sec += SHIFT;
    return status;
}

static void lock_down(void) {
    if (focal_lock_down && focal_lock_down()) _exit(125);
}

__attribute__((constructor)) static void start(void) { pthread_atfork(0, 0, lock_down); }
