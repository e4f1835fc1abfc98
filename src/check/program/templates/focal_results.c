/* The results that a test gives its doubles. Written by focal. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "focal_results.h"

/* None is ever freed, since an object among them may still be in use. */
static struct result {
    struct focal_double *owner;
    void *value;
    int is_used;
    struct result *next;
} *all_results, **results = &all_results, **results_end = &all_results;

static int is_named(const struct focal_double *it, const char *name) {
    size_t own = strlen(it->focal_name), given = strlen(name);
    return own >= given && !strcmp(it->focal_name + own - given, name) && (own == given || it->focal_name[own - given - 1] == ':');
}

static void __attribute__((noreturn)) refuse(const char *format, const char *name) {
    char text[1000];
    snprintf(text, sizeof text, format, name);
    focal_stop_test(text);
}

static void require_double(const char *name) {
    for (struct focal_double *const *it = focal_doubles; *it; it++) {
        if (is_named(*it, name)) return;
    }
    refuse("%s has no double; run focal again with --stub", name);
}

#define AS(type) (*(type *)value)
#define BY_SIZE(action, prefix) \
    (size == 1 ? action(prefix##8_t) : size == 2 ? action(prefix##16_t) : size == 4 ? action(prefix##32_t) : action(prefix##64_t))

static uint64_t whole_number(enum focal_result_kind kind, const void *value, size_t size) {
    return kind == FOCAL_GIVES_SIGNED ? (uint64_t)BY_SIZE(AS, int) : (uint64_t)BY_SIZE(AS, uint);
}

static long double real_number(enum focal_result_kind kind, const void *value, size_t size) {
    if (kind == FOCAL_GIVES_SIGNED) return (int64_t)whole_number(kind, value, size);
    if (kind != FOCAL_GIVES_REAL) return whole_number(kind, value, size);
    return size == sizeof(float) ? AS(float) : size == sizeof(double) ? AS(double) : AS(long double);
}

static void store_whole(void *value, size_t size, uint64_t number) {
#define STORE(type) (void)(AS(type) = (type)number)
    BY_SIZE(STORE, uint);
}

static void store_real(void *value, size_t size, long double number) {
    size == sizeof(float) ? (void)(AS(float) = number) : size == sizeof(double) ? (void)(AS(double) = number) : (void)(AS(long double) = number);
}

/* The value as the double's result, converted as an assignment would. A null pointer if that would be a mistake. */
static void *converted(const struct focal_double *it, enum focal_result_kind kind, void *value, size_t size) {
    enum focal_result_kind wanted = it->focal_result_kind;
    int is_whole = kind >= FOCAL_GIVES_BOOL && kind <= FOCAL_GIVES_UNSIGNED && size <= 8, is_same = kind == wanted && size == it->focal_size;
    int takes_whole = wanted >= FOCAL_GIVES_BOOL && wanted <= FOCAL_GIVES_UNSIGNED && it->focal_size <= 8;
    int is_null = is_whole && wanted == FOCAL_GIVES_POINTER && !whole_number(kind, value, size);
    int is_real = wanted == FOCAL_GIVES_REAL && (is_whole || kind == FOCAL_GIVES_REAL);
    if (is_same && kind == FOCAL_GIVES_OBJECT) return value;
    if (!is_same && !is_null && !is_real && !(is_whole && takes_whole)) return NULL;

    void *result = focal_lasting(it->focal_size);
    if (is_same) {
        memcpy(result, value, size);
    } else if (is_real) {
        store_real(result, it->focal_size, real_number(kind, value, size));
    } else {
        uint64_t number = whole_number(kind, value, size);
        store_whole(result, it->focal_size, wanted == FOCAL_GIVES_BOOL ? number != 0 : number);
    }
    return result;
}

/* The first that is not used yet, or else the last. */
static void *next_result(struct focal_double *it, void *place) {
    struct result *chosen = NULL;
    for (struct result *result = *results; result && (!chosen || chosen->is_used); result = result->next) {
        if (result->owner == it) chosen = result;
    }
    if (!chosen) return NULL;
    chosen->is_used = 1;
    return place ? memcpy(place, chosen->value, it->focal_size) : chosen->value;
}

void focal_add_result(const char *name, enum focal_result_kind kind, void *value, unsigned long size) {
    struct result **end_before = results_end;
    require_double(name);
    for (struct focal_double *const *it = focal_doubles; *it; it++) {
        void *result = is_named(*it, name) ? converted(*it, kind, value, size) : NULL;
        if (!result) continue;
        *results_end = focal_lasting(sizeof **results_end);
        **results_end = (struct result){*it, result, 0, NULL};
        results_end = &(*results_end)->next;
    }
    if (results_end == end_before) refuse("the value for %s is not of its result's type", name);
    focal_choose_result = next_result;
}

unsigned long focal_calls_of(const char *name) {
    unsigned long calls = 0;
    require_double(name);
    for (struct focal_double *const *it = focal_doubles; *it; it++) calls += is_named(*it, name) ? (*it)->focal_calls : 0;
    return calls;
}

void focal_reset_doubles(void) {
    results = results_end;
    for (struct focal_double *const *it = focal_doubles; *it; it++) (*it)->focal_calls = 0;
}
