/* Knows every block that an input allocates: to fail one, to cap memory, and to tell who owns what.
 * As in a conservative collector, a block is owned by whatever holds an address inside it. */
#include "runtime.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_BLOCKS = 1 << 16, TABLE = MAX_BLOCKS * 2, MAX_BLOCK_BYTES = 16 << 20, MAX_LIVE_BYTES = 128 << 20 };

int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                              void (*)(const volatile void *)) FOCAL_OPTIONAL;

static struct heap {
    struct focal_block blocks[MAX_BLOCKS];
    /* From an address to a block's place. An entry counts only if it is of this input. */
    struct { uint32_t input, block; } table[TABLE];
    struct focal_block *sorted[MAX_BLOCKS], *pending[MAX_BLOCKS];
} *heap;
static uint32_t input, block_count, sorted_count, pending_count;
static size_t live_bytes, total_bytes;
static int is_tracking, is_sorted;
static char lock;

unsigned focal_allocations, focal_failing;

void *focal_hidden(size_t size) {
    return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static uint32_t entry_of(const void *start) {
    uint32_t at = (uint32_t)(((uintptr_t)start * 0x9e3779b97f4a7c15u) >> 40) % TABLE;
    while (heap->table[at].input == input && heap->blocks[heap->table[at].block].start != start) at = (at + 1) % TABLE;
    return at;
}

struct focal_block *focal_block_at(const void *start) {
    uint32_t at = entry_of(start);
    return heap->table[at].input == input ? &heap->blocks[heap->table[at].block] : 0;
}

static void allocated(const volatile void *start, size_t size) {
    if (!is_tracking) return;
    while (__atomic_test_and_set(&lock, __ATOMIC_ACQUIRE)) {}
    live_bytes += size, total_bytes += size;
    int is_too_big = block_count == MAX_BLOCKS || live_bytes > MAX_LIVE_BYTES || size > MAX_BLOCK_BYTES;
    if (block_count < MAX_BLOCKS) {
        uint32_t at = entry_of((const void *)start);
        heap->table[at].input = input;
        heap->table[at].block = block_count;
        heap->blocks[block_count++] =
            (struct focal_block){(char *)start, size, focal_call, 0, focal_in_call ? 0 : FOCAL_SURE, 1, 0};
        is_sorted = 0;
    }
    __atomic_clear(&lock, __ATOMIC_RELEASE);
    if (is_too_big) focal_mode &= ~MODE_RECOVER, focal_stop(END_TOO_BIG);
}

static void freed(const volatile void *start) {
    if (!is_tracking) return;
    while (__atomic_test_and_set(&lock, __ATOMIC_ACQUIRE)) {}
    struct focal_block *block = focal_block_at((const void *)start);
    if (block && block->is_live) {
        block->is_live = is_sorted = 0;
        live_bytes -= block->size;
        if (block->serial && focal_in_call) EMIT(EVENT_TAKEN, block->call, block->serial);
        focal_forget_objects_in(block);
    }
    __atomic_clear(&lock, __ATOMIC_RELEASE);
}

void focal_start_tracking(void) {
    if (!heap) {
        heap = focal_hidden(sizeof *heap);
        if (__sanitizer_install_malloc_and_free_hooks) __sanitizer_install_malloc_and_free_hooks(allocated, freed);
    }
    input++;
    live_bytes = total_bytes = block_count = is_sorted = 0;
    is_tracking = 1;
}

/* In blocks of code that would take as long. */
uint32_t focal_heap_steps(void) { return block_count * 40 + total_bytes / 32; }

size_t focal_stop_tracking(void) {
    is_tracking = 0;
    return live_bytes;
}

/* Shell's sort, since qsort would allocate. */
static void sort_live_blocks(void) {
    struct focal_block **sorted = heap->sorted;
    sorted_count = 0;
    for (uint32_t at = 0; at < block_count; at++)
        if (heap->blocks[at].is_live) sorted[sorted_count++] = &heap->blocks[at];
    for (uint32_t gap = sorted_count / 2; gap; gap = gap == 2 ? 1 : gap * 5 / 11)
        for (uint32_t at = gap; at < sorted_count; at++) {
            struct focal_block *block = sorted[at];
            uint32_t to = at;
            for (; to >= gap && sorted[to - gap]->start > block->start; to -= gap) sorted[to] = sorted[to - gap];
            sorted[to] = block;
        }
    is_sorted = 1;
}

struct focal_block *focal_block_around(const void *address) {
    if (!is_sorted) sort_live_blocks();
    const char *wanted = address;
    uint32_t low = 0, high = sorted_count;
    if (!high || wanted < heap->sorted[0]->start) return 0;
    if (wanted > heap->sorted[high - 1]->start + heap->sorted[high - 1]->size) return 0;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (heap->sorted[middle]->start <= wanted) low = middle;
        else high = middle;
    }
    return wanted <= heap->sorted[low]->start + heap->sorted[low]->size ? heap->sorted[low] : 0;
}

void focal_clear_marks(void) {
    for (uint32_t at = 0; at < block_count; at++) heap->blocks[at].is_marked = 0;
}

static void mark(const void *pointer) {
    struct focal_block *block = focal_block_around(pointer);
    if (!block || block->is_marked) return;
    block->is_marked = 1;
    heap->pending[pending_count++] = block;
}

void focal_mark_words(const char *start, size_t size) {
    void *const *word = (void *const *)(((uintptr_t)start + sizeof *word - 1) & -sizeof *word);
    for (; (const char *)(word + 1) <= start + size; word++)
        if (*word) mark(*word);
}

void focal_mark_from(const void *pointer) {
    mark(pointer);
    while (pending_count) {
        struct focal_block *block = heap->pending[--pending_count];
        focal_mark_words(block->start, block->size);
    }
}

void focal_mark_driver_blocks(void) {
    for (uint32_t at = 0; at < block_count; at++)
        if (heap->blocks[at].is_live && heap->blocks[at].fit) focal_mark_from(heap->blocks[at].start);
}

void focal_adopt_blocks(void) {
    for (uint32_t at = block_count; at-- && heap->blocks[at].call == focal_call;)
        if (!heap->blocks[at].fit) heap->blocks[at].fit = FOCAL_SURE;
}

static int mark_globals(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    if (strstr(object->dlpi_name, "san.so")) return 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_W)
            focal_mark_words((const char *)(object->dlpi_addr + part->p_vaddr), part->p_memsz);
        if (part->p_type == PT_TLS && object->dlpi_tls_data) focal_mark_words(object->dlpi_tls_data, part->p_memsz);
    }
    focal_mark_from(0);
    return 0;
}

static struct focal_block *first_unmarked(void) {
    for (uint32_t at = 0; at < block_count; at++)
        if (heap->blocks[at].is_live && !heap->blocks[at].is_marked) return &heap->blocks[at];
    return 0;
}

/* The caller has marked its roots. Globals are many, so the search looks at most only to confirm a leak. */
void focal_report_leak(void) {
    if (focal_mark_globals && first_unmarked()) focal_mark_globals();
    if (first_unmarked() && focal_mode & MODE_SCAN_GLOBALS) dl_iterate_phdr(mark_globals, 0);
    struct focal_block *block = first_unmarked();
    if (!block) return;
    EMIT(EVENT_FAULT, FAULT_LEAK, block->size, 0, block->call);
    focal_emit_origin(block->start, 0);
}

void focal_free_driver_blocks(void) {
    for (uint32_t at = 0; at < block_count; at++)
        if (heap->blocks[at].is_live && heap->blocks[at].serial) free(heap->blocks[at].start);
}

/* A reproducer fails an allocation in the same way, so that it counts the same ones. */
static int allocation_fails(size_t size) {
    if (!focal_in_call) return 0;
    if (size > MAX_BLOCK_BYTES) focal_stop(END_TOO_BIG);
    if (++focal_allocations != focal_failing && size <= MAX_BLOCK_BYTES) return 0;
    errno = ENOMEM;
    return 1;
}

#define FOCAL_ALLOCATION_FAILS(size) allocation_fails(size)
#include "allocator.h"
