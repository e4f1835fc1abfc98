/* The results that an input gives its doubles. As in a harness, they come in order, and the last one again and again. */
#include "runtime.h"

#include <string.h>

#include "focal_doubles.h"

enum { MAX_RESULTS = 1024, MAX_TOLD = 128 };

static struct result { struct focal_double *owner; uint64_t value; int is_used; } results[MAX_RESULTS];
static int count, told_call, told;

/* Not memcpy, which the server watches. */
static void copy(volatile void *to, const void *from, size_t size) {
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
}

void focal_will_return(const char *name, const void *value) {
    for (struct focal_double *const *it = focal_doubles; *it && count < MAX_RESULTS; it++) {
        if (strcmp((*it)->focal_name, name)) continue;
        results[count] = (struct result){*it, 0, 0};
        copy(&results[count++].value, value, (*it)->focal_size);
    }
}

static void *next_result(struct focal_double *it, void *place) {
    struct result *chosen = 0;
    int number = 0;
    while (focal_doubles[number] != it) number++;
    for (struct result *result = results; result < results + count && (!chosen || chosen->is_used); result++)
        if (result->owner == it) chosen = result;
    if (chosen) copy(place, &chosen->value, it->focal_size);
    /* A check that calls it must not change what the code gets. */
    if (*focal_check) return 0;
    if (chosen) chosen->is_used = 1;
    /* A loop may wait on a double, and must not fill the reply. */
    if (focal_mode & MODE_OBSERVE && (told_call != focal_call || told++ < MAX_TOLD)) {
        if (told_call != focal_call) told_call = focal_call, told = 1;
        EMIT(EVENT_DOUBLE, number);
    }
    if (!chosen && !focal_admits(number, &(uint64_t){0})) focal_stop(END_EXITED);
    return 0;
}

void focal_forget_results(void) {
    count = 0, told_call = -1;
    focal_choose_result = next_result;
}
