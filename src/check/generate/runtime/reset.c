/* Lets each input start as in a new process, for much less than a fork: with no files, and with the globals of C
 * files as they began. Those of C++ are left, since their constructors' guards cannot be put back with them. */
#include "runtime.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_GLOBALS = 4096, MAX_SAVED_BYTES = 1 << 20, MAX_OPEN_FILES = 128, EMPTY_LISTING = 48, STEPS_FOR_FILES = 50000 };

/* As the address sanitizer lays it out. */
struct described {
    char *start;
    size_t size, size_with_redzone;
    const char *name, *unit;
    void *unused[3];
};

extern char __data_start[];

static struct { char *start; size_t size; } globals[MAX_GLOBALS];
static size_t global_count, global_bytes;
static char *saved, folder[PATH_MAX];
static int listing = -1;

void __real___asan_register_globals(struct described *, size_t);
void __wrap___asan_register_globals(struct described *all, size_t count) {
    for (struct described *it = all; it < all + count; it++) {
        const char *suffix = strrchr(it->unit, '.');
        if (it->start < __data_start || !suffix || strcmp(suffix, ".c")) continue;
        if (global_count == MAX_GLOBALS) global_bytes = MAX_SAVED_BYTES;
        else globals[global_count].start = it->start, globals[global_count++].size = it->size;
        global_bytes += it->size;
    }
    __real___asan_register_globals(all, count);
}

/* The sanitizer's own memcpy would check each byte first. */
static void copy(char *to, const char *from, size_t size) {
    typedef uint64_t word __attribute__((may_alias, aligned(1)));
    for (; size >= 8; size -= 8, to += 8, from += 8)
        if (*(word *)to != *(const word *)from) *(volatile word *)to = *(const word *)from;
    while (size--) *(volatile char *)to++ = *from++;
}

/* To restore only some would leave them at odds with the rest. */
void focal_save_globals(void) {
    if (global_bytes > MAX_SAVED_BYTES) return;
    char *next = saved = focal_hidden(global_bytes + 1);
    for (size_t at = 0; at < global_count; next += globals[at++].size) copy(next, globals[at].start, globals[at].size);
}

void focal_mark_globals(void) {
    for (size_t at = 0; saved && at < global_count; at++) focal_mark_words(globals[at].start, globals[at].size);
    focal_mark_from(0);
}

/* Servers run side by side. Where the guards allow no writing, there is no folder and no need of one. */
void focal_make_folder(void) {
    char name[] = "inputs-XXXXXX";
    if (mkdtemp(name) && !chdir(name) && getcwd(folder, sizeof folder)) listing = open(".", O_RDONLY | O_DIRECTORY);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind;
    if (place->level) remove(path);
    return 0;
}

int focal_reset(uint32_t *steps) {
    static unsigned inputs;
    char entries[2 * EMPTY_LISTING + NAME_MAX], *next = saved;
    for (size_t at = 0; saved && at < global_count; next += globals[at++].size) copy(globals[at].start, next, globals[at].size);
    if (listing >= 0 && !lseek(listing, 0, SEEK_SET) && syscall(SYS_getdents64, listing, entries, sizeof entries) > EMPTY_LISTING) {
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
        *steps += STEPS_FOR_FILES;
    }
    if (++inputs % 32) return 1;
    int spare = dup(0);
    close(spare);
    return spare >= 0 && spare < MAX_OPEN_FILES;
}
