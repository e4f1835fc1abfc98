/* What the guards take from a test, made good: temporary files, and the search for leaks. Written by focal. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The C library's would be made outside the scratch folder. */
__attribute__((weak)) FILE *tmpfile(void) { return fdopen(memfd_create("tmpfile", 0), "w+"); }
__attribute__((weak)) FILE *tmpfile64(void) { return tmpfile(); }

/* LeakSanitizer would trace the program. So at its exit this marks the blocks that the program's variables lead to. */
enum { MAX_BLOCKS = 1 << 20, THREAD_BYTES = 2048, LEAK_STATUS = 23 };

int __sanitizer_install_malloc_and_free_hooks(void (*)(void *, size_t), void (*)(void *)) __attribute__((weak));
int __sanitizer_get_ownership(void *) __attribute__((weak));
size_t __sanitizer_get_allocated_size(void *) __attribute__((weak));
void __asan_describe_address(void *) __attribute__((weak));
int __lsan_is_turned_off(void) __attribute__((weak));
extern char __libc_single_threaded __attribute__((weak));

static struct block { char *start; size_t size; struct block *next_to_scan; int is_marked; } *blocks, *to_scan;
static size_t count;
static int is_searching;

static void on_malloc(void *start, size_t size) {
    size_t at = is_searching ? MAX_BLOCKS : __sync_fetch_and_add(&count, 1);
    if (at < MAX_BLOCKS) blocks[at].start = start;
}

static void on_free(void *start) {}

static int by_start(const void *left, const void *right) {
    char *first = ((const struct block *)left)->start, *second = ((const struct block *)right)->start;
    return (first > second) - (first < second);
}

__attribute__((no_sanitize("address", "undefined"))) static void mark_from(const char *start, size_t size) {
    for (char *const *word = (char *const *)(((size_t)start + 7) & ~7ul); (const char *)(word + 1) <= start + size; word++) {
        size_t low = 0, high = count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (blocks[middle].start <= *word) low = middle + 1;
            else high = middle;
        }
        if (!low) continue;
        struct block *block = &blocks[low - 1];
        if (block->is_marked || *word > block->start + block->size) continue;
        block->is_marked = 1;
        block->next_to_scan = to_scan;
        to_scan = block;
    }
}

static int mark_from_module(struct dl_phdr_info *module, size_t size, void *unused) {
    if (strstr(module->dlpi_name, "san.so")) return 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_W) mark_from((char *)module->dlpi_addr + part->p_vaddr, part->p_memsz);
        if (part->p_type == PT_TLS && module->dlpi_tls_data) mark_from(module->dlpi_tls_data, part->p_memsz);
    }
    return 0;
}

static void look_for_leaks(void) {
    size_t live = 0;
    /* Other threads hold blocks where this does not look. */
    if (count > MAX_BLOCKS || !&__libc_single_threaded || !__libc_single_threaded) return;
    if (__lsan_is_turned_off && __lsan_is_turned_off()) return;
    is_searching = 1;
    qsort(blocks, count, sizeof *blocks, by_start);
    for (size_t at = 0; at < count; at++) {
        char *start = blocks[at].start;
        if ((live && blocks[live - 1].start == start) || !__sanitizer_get_ownership(start)) continue;
        blocks[live++] = (struct block){start, __sanitizer_get_allocated_size(start), 0, 0};
    }
    count = live;
    dl_iterate_phdr(mark_from_module, 0);
    mark_from((char *)pthread_self(), THREAD_BYTES);
    while (to_scan) {
        struct block *block = to_scan;
        to_scan = block->next_to_scan;
        mark_from(block->start, block->size);
    }
    for (size_t at = 0; at < count; at++) {
        if (blocks[at].is_marked) continue;
        fflush(NULL);
        fprintf(stderr, "focal: memory leak of %zu bytes\n", blocks[at].size);
        __asan_describe_address(blocks[at].start);
        _exit(LEAK_STATUS);
    }
}

__attribute__((constructor(101))) static void start(void) {
    if (!__asan_describe_address) return;
    blocks = mmap(0, MAX_BLOCKS * sizeof *blocks, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (blocks != MAP_FAILED && __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free)) atexit(look_for_leaks);
}
