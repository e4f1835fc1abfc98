/* What doubles run on. Written by focal. */
#include <stdio.h>
#include <stdlib.h>

#include "focal_results.h"

void *(*focal_choose_result)(struct focal_double *, void *);

void *focal_double_called(struct focal_double *it, void *result) {
    __sync_add_and_fetch(&it->focal_calls, 1);
    if (it->focal_never_returns) focal_stub_reached(it->focal_name);
    return focal_choose_result ? focal_choose_result(it, result) : 0;
}

void focal_stop_test(const char *reason) {
    fprintf(stderr, "%s\n", reason);
    abort();
}

void focal_stub_reached(const char *name) {
    fprintf(stderr, "%s: ", name);
    focal_stop_test("its double has nothing to return");
}

void *focal_lasting(unsigned long size) {
    static char room[1 << 20] __attribute__((aligned(64)));
    static unsigned long used;
    char *start = room + used;
    used += (size + 63) / 64 * 64;
    if (used > sizeof room) focal_stop_test("there is no room for more results of doubles");
    return start;
}
