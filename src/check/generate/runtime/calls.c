/* Runs one input: reads each call's arguments, keeps the objects that calls make, and destroys them at the end.
 *
 * The caller owns an object that a call made anew, until another object keeps it. Only an owned object that no other
 * refers to is destroyed. A call that cannot have its objects, or that fails a precondition, is passed over. */
#include "runtime.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OBJECTS = 64, MAX_ARGUMENTS = 16, MAX_DEFERRED = 4096, MAX_COUNT = 4096, MAX_SEEN = 256 };
enum { NULL_COUNT = 0xffff, ALIAS_COUNT = 0xfffe, ITEM_COUNT = 0xfffd, ITEMS = 255, NULL_OBJECT = 0xff, FIRST_FAILING = 224, PLACES = 32, STREAM_ROOM = 4096 };

void *__asan_region_is_poisoned(const void *, size_t) FOCAL_OPTIONAL;
void __asan_poison_memory_region(const void *, size_t) FOCAL_OPTIONAL;

struct object {
    char *address;
    int type, id, is_live, is_owned, is_const;
    /* Set if the caller declared it. */
    enum focal_variable kind;
    /* What was moved from can only be destroyed. */
    int is_spent;
};

static struct state {
    struct object objects[MAX_OBJECTS], *arguments[MAX_ARGUMENTS], *doomed;
    enum focal_role roles[MAX_ARGUMENTS];
    struct { void (*destroy)(void *); void *value; } deferred[MAX_DEFERRED];
    struct { const void *pointer; int call, place; } results[MAX_CALLS];
    /* For each of a call's objects, its id, or -1 for a null pointer. They follow the call's place and operation. */
    uint64_t announced[2 + MAX_ARGUMENTS];
    jmp_buf rejection;
    long long items[ITEMS][8];
} *state;
static const unsigned char *next, *end;
static int object_count, argument_count, announced_count, deferred_count, result_count, serial;
static int operation, failing, is_impossible, is_doubtful, is_expected, is_at_gate, may_have_leaked;

int focal_mode, focal_call, focal_in_call, focal_has_items;
uint32_t focal_previous;
volatile uint64_t *focal_check = &(uint64_t){0};

focal_number focal_integer(int bytes, int is_signed) {
    uint64_t value = 0;
    for (int at = 0; at < bytes && next < end; at++) value |= (uint64_t)*next++ << 8 * at;
    int spare = 64 - 8 * bytes;
    return is_signed ? (int64_t)(value << spare) >> spare : (focal_number)value;
}

focal_number focal_choice(const focal_number *values, int count) {
    focal_number value = focal_integer(8, 1);
    for (int at = 0; at < count; at++)
        if (values[at] == value) return value;
    return values[(uint64_t)value % count];
}

double focal_real(void) {
    union { focal_number bits; double value; } it = {focal_integer(8, 0)};
    return it.value;
}

int focal_count(void) {
    int count = focal_integer(2, 0);
    return count == NULL_COUNT ? -1 : count % (MAX_COUNT + 1);
}

int focal_given(int count) {
    int given = focal_integer(2, 0);
    return given < count ? given : count;
}

void focal_fill(void *bytes, int count) {
    for (int at = 0; at < count && next < end; at++) ((unsigned char *)bytes)[at] = *next++;
}

static void *allocate(size_t size, enum focal_fit fit, int number) {
    void *room = calloc(1, size ? size : 1);
    if (!size && __asan_poison_memory_region) __asan_poison_memory_region(room, 1);
    struct focal_block *block = focal_block_at(room);
    if (block) block->fit = fit, block->serial = number;
    return room;
}

void *focal_room(size_t size, enum focal_fit fit) { return allocate(size, fit, -1); }
void *focal_buffer(size_t size, enum focal_fit fit) { return allocate(size, fit, ++serial); }

char *focal_text(void) {
    int count = focal_count();
    if (count < 0) return 0;
    char *text = focal_buffer(count + 1, FOCAL_SURE);
    focal_fill(text, focal_given(count));
    return text;
}

void focal_defer(void (*destroy)(void *), void *value) {
    if (deferred_count == MAX_DEFERRED) return;
    state->deferred[deferred_count].destroy = destroy;
    state->deferred[deferred_count++].value = value;
}

static void close_stream(void *stream) {
    struct focal_block *block = focal_block_at(stream);
    if (!block || block->is_live) fclose(stream);
}

void *focal_stream(void) {
    int count = focal_count();
    if (count < 0) return 0;
    char *bytes = focal_room(count, FOCAL_SURE);
    focal_fill(bytes, focal_given(count));
    FILE *stream = fmemopen(0, count + STREAM_ROOM, "w+");
    fwrite(bytes, 1, count, stream);
    rewind(stream);
    struct focal_block *block = focal_block_at(stream);
    if (block) block->serial = ++serial;
    focal_defer(close_stream, stream);
    return stream;
}

int focal_is_alias(void) {
    int is_alias = end - next >= 2 && (next[0] | next[1] << 8) == ALIAS_COUNT;
    next += 2 * is_alias;
    return is_alias;
}

/* src/check/generate/script/literal.rs has the same for tests. */
void *focal_next_item(void) {
    if (end - next < 3 || (next[0] | next[1] << 8) != ITEM_COUNT) return 0;
    int number = next[2] % ITEMS;
    next += 3;
    if (!focal_has_items++) memset(state->items, 0, sizeof state->items);
    state->items[number][0] = number + 1;
    return state->items[number];
}

int focal_is_in_item(const void *address) {
    return state && (uintptr_t)address - (uintptr_t)state->items < sizeof state->items;
}

int focal_see_item(int place, const void *pointer) {
    uintptr_t offset = (uintptr_t)pointer - (uintptr_t)state->items;
    int is_item = focal_is_in_item(pointer) && offset % sizeof state->items[0] == 0;
    if (is_item) focal_see_number(place, offset / sizeof state->items[0]);
    return is_item;
}

void focal_file(const char *path) {
    int count = focal_count();
    if (count >= 0) count = focal_given(count);
    if (count > end - next) count = end - next;
    const unsigned char *bytes = next;
    if (count > 0) next += count;
    if (path && (*path == '/' || strstr(path, ".."))) is_impossible = 1;
    if (count <= 0 || is_impossible) return;
    FILE *file = path && !strchr(path, '/') ? fopen(path, "wb") : 0;
    if (!file) return (void)(is_impossible = 1);
    fwrite(bytes, 1, count, file);
    fclose(file);
}

int focal_is_window(const void *field) {
    struct focal_block *block = focal_block_around(field);
    return !field || (block && block->serial > 0);
}

void focal_forget_objects_in(const struct focal_block *block) {
    for (struct object *it = state->objects; it < state->objects + object_count; it++)
        if (it->address >= block->start && it->address < block->start + block->size) it->is_live = 0;
}

static int is_marked(const void *address) {
    struct focal_block *block = focal_block_around(address);
    return block && block->is_marked;
}

/* Whether another of the caller's objects refers to it. */
static int is_in_use(const struct object *object) {
    int has_marked = 0;
    for (struct object *it = state->objects; it < state->objects + object_count; it++) {
        if (it == object || !it->is_live || !it->is_owned) continue;
        if (!has_marked++) focal_clear_marks();
        focal_mark_from(it->address);
    }
    return has_marked && is_marked(object->address);
}

static int is_argument(const struct object *object) {
    for (int at = 0; at < argument_count; at++)
        if (state->arguments[at] == object) return 1;
    return 0;
}

/* The selector counts back from the newest object that fits. */
void *focal_object(int type, enum focal_role role, enum focal_need need, int may_alias) {
    int selector = focal_integer(1, 0), count = 0;
    struct object *fitting[MAX_OBJECTS], *object = 0;
    if (announced_count == 2 + MAX_ARGUMENTS) return is_impossible = 1, NULL;
    if (selector == NULL_OBJECT && need != FOCAL_NEEDED) return state->announced[announced_count++] = -1, NULL;
    for (struct object *it = state->objects + object_count; it-- > state->objects;)
        if (it->is_live && focal_convert(it->address, it->type, type) && (may_alias || !is_argument(it)) &&
            !(it->is_const && (role == FOCAL_CHANGES || role == FOCAL_MOVES)) && (!it->is_spent || role == FOCAL_DESTROYS))
            fitting[count++] = it;
    if (count) object = fitting[selector % count];
    if (role == FOCAL_DESTROYS && state->doomed) object = state->doomed;
    if (!object && need == FOCAL_IF_ANY) return state->announced[announced_count++] = -1, NULL;
    if (!object) return is_impossible = 1, NULL;
    /* The first node belongs to its list. */
    if (object->kind == FOCAL_SLOT && object->type != type && (role == FOCAL_DESTROYS || (argument_count && role == FOCAL_CHANGES)))
        is_doubtful = 1;
    state->announced[announced_count++] = object->id;
    state->roles[argument_count] = role;
    state->arguments[argument_count++] = object;
    return focal_convert(object->address, object->type, type);
}

/* To change or destroy what another object owns is right only where that object is told. */
static void weigh_ownership(void) {
    for (int at = 0; at < argument_count; at++) {
        struct object *object = state->arguments[at];
        if (state->roles[at] == FOCAL_DESTROYS && (object->is_owned ? is_in_use(object) : argument_count == 1))
            is_impossible = 1;
        if (!object->is_owned && (state->roles[at] == FOCAL_DESTROYS || state->roles[at] == FOCAL_MOVES || (at && state->roles[at] == FOCAL_CHANGES)))
            is_doubtful = 1;
        /* A whole that is put into its own part makes a cycle. */
        if (at && object->is_owned && state->roles[at] != FOCAL_READS && !state->arguments[0]->is_owned) {
            focal_clear_marks();
            focal_mark_from(object->address);
            is_doubtful |= is_marked(state->arguments[0]->address);
        }
    }
}

int focal_enter(void) {
    if (!is_impossible) weigh_ownership();
    if (is_impossible) return 0;
    state->announced[0] = focal_call;
    state->announced[1] = operation;
    focal_emit(EVENT_CALL, state->announced, announced_count);
    if (is_doubtful) EMIT(EVENT_DOUBT, 0);
    focal_allocations = focal_previous = 0;
    focal_failing = failing;
    return is_expected = focal_in_call = 1;
}

/* Whether one of the call's objects, other than this, has come to refer to the address. */
static int is_kept(const struct object *object, const void *address) {
    if (!argument_count) return 0;
    focal_clear_marks();
    for (int at = 0; at < argument_count; at++)
        if (state->arguments[at] != object && state->arguments[at]->is_live)
            focal_mark_from(state->arguments[at]->address);
    return is_marked(address);
}

void focal_leave(int threw) {
    focal_in_call = is_expected = is_at_gate = 0;
    EMIT(EVENT_RETURN, focal_allocations, threw);
    for (int at = 0; at < argument_count; at++) {
        struct object *object = state->arguments[at];
        if (!object->is_live) continue;
        object->is_spent |= state->roles[at] == FOCAL_MOVES;
        int is_taken = argument_count > 1 && is_kept(object, object->address);
        if (state->roles[at] == FOCAL_DESTROYS && !is_taken) {
            /* Its room is no root any more, so what only that refers to has leaked. */
            struct focal_block *room = focal_block_at(object->address);
            object->is_live = 0;
            if (room && room->is_live && room->serial < 0) free(object->address);
            else if (room && room->is_live) focal_see_pointer(-1, object->address);
        } else if (is_taken && (at || state->roles[at] == FOCAL_DESTROYS)) {
            object->is_owned = 0;
        }
    }
}

void focal_made(int place, const void *address, size_t size, int type, int is_const, int has_succeeded) {
    struct focal_block *block = focal_block_around(address);
    int has_starved = focal_failing && focal_allocations >= focal_failing;
    if (!place) focal_see_pointer(0, address);
    /* An object that is made in place may have no way to say that it failed. */
    int is_in_place = block && block->serial < 0 && block->call == focal_call;
    /* If it did say so, it must have freed what it had allocated. */
    if (is_in_place && has_starved && !has_succeeded) free(block->start);
    if (!focal_is_readable(address) || !has_succeeded || (is_in_place && has_starved)) return;
    for (struct object *it = state->objects; it < state->objects + object_count; it++)
        if (it->is_live && it->address == address && it->type == type) return;
    if (object_count == MAX_OBJECTS) return focal_see_pointer(-1, address);
    int is_owned = block && block->call == focal_call && block->serial <= 0 && !is_kept(0, address);
    /* A pointer to what a field is a part of is wild if the field stood alone. */
    if (!is_owned && __asan_region_is_poisoned && __asan_region_is_poisoned(address, size)) return;
    state->objects[object_count++] = (struct object){(char *)address, type, focal_call * PLACES + place, 1, is_owned, is_const, 0, 0};
    EMIT(EVENT_MADE, place);
}

void focal_shared(const void *address, int type) {
    int count = object_count;
    focal_adopt_blocks();
    focal_made(0, address, 1, type, 0, 1);
    if (object_count > count) state->objects[count].is_owned = 0;
}

void focal_declared(const void *variable, int type, enum focal_variable kind) {
    if (!variable || object_count == MAX_OBJECTS) return;
    struct focal_block *block = focal_block_at(variable);
    /* It ends with its destroyer, as the room of any other object does. */
    if (block && block->serial > 0 && kind == FOCAL_PLAIN) block->serial = -1;
    state->objects[object_count++] = (struct object){(char *)variable, type, focal_call * PLACES + 1, 1, 1, 0, kind, 0};
    EMIT(EVENT_MADE, 1);
}

void focal_see_number(int place, focal_number value) {
    if (focal_mode & MODE_OBSERVE) EMIT(EVENT_NUMBER, place, value);
}

void focal_see_real(int place, double value) {
    union { double value; uint64_t bits; } it = {value};
    if (focal_mode & MODE_OBSERVE) EMIT(EVENT_REAL, place, it.bits);
}

/* What the caller was given has not leaked. A place of -1 only notes that. */
void focal_see_pointer(int place, const void *pointer) {
    if (place >= 0 && focal_see_item(place, pointer)) return;
    if (place >= 0 && focal_mode & MODE_OBSERVE) EMIT(EVENT_POINTER, place, pointer != 0);
    if (!pointer) return;
    if (result_count == MAX_CALLS) return (void)(may_have_leaked = 1);
    state->results[result_count].pointer = pointer;
    state->results[result_count].call = focal_call;
    state->results[result_count++].place = place;
}

void focal_see_bytes(int place, const void *bytes, size_t count) {
    if (!(focal_mode & MODE_OBSERVE) || count > MAX_SEEN || (count && !bytes)) return;
    if (!__asan_region_is_poisoned(bytes, count)) focal_emit_bytes(EVENT_BYTES, place, bytes, count);
}

int focal_is_readable(const void *address) {
    return (uintptr_t)address >= 4096 && !(__asan_region_is_poisoned && __asan_region_is_poisoned(address, 1));
}

/* Without the zeros at its end. */
void focal_see_buffer(int place, const void *buffer) {
    struct focal_block *block = focal_mode & MODE_OBSERVE ? focal_block_at(buffer) : 0;
    if (!block) return;
    size_t count = block->size;
    while (count && !block->start[count - 1]) count--;
    focal_see_bytes(place, buffer, count);
}

void focal_see_text(int place, const char *text) {
    focal_see_pointer(place, text);
    if (!(focal_mode & MODE_OBSERVE)) return;
    for (size_t length = 0; length < MAX_SEEN && focal_is_readable(text + length); length++)
        if (!text[length]) return focal_see_bytes(place, text, length);
}

/* The instrumented functions call these five. Only the driver's own call can be turned back. */
void focal_entered(int slot) {
    if (is_expected && slot == focal_operations[operation].slot) is_expected = 0, is_at_gate = 1;
}

void focal_began(int slot) { (void)slot, is_at_gate = 0; }

void focal_failed(int slot) {
    if (!is_at_gate) return EMIT(EVENT_VIOLATED, slot);
    focal_in_call = is_at_gate = 0;
    EMIT(EVENT_REJECTED, slot);
    _longjmp(state->rejection, 1);
}

int focal_point(void *log, size_t offset) {
    if (log && !*focal_check) *(uint64_t *)((char *)log + offset) = 1;
    return 0;
}

uint64_t focal_capacity(const void *pointer) {
    struct focal_block *block = focal_block_around(pointer);
    return block ? (uint64_t)(block->start + block->size - (const char *)pointer) : UINT64_MAX;
}

static void call(int chosen) {
    operation = chosen;
    argument_count = serial = is_impossible = is_doubtful = 0;
    announced_count = 2;
    if (!_setjmp(state->rejection)) focal_operations[operation].call();
    /* The jump passes over the destructors of arguments, and over the freeing of a constructor's room. */
    else focal_adopt_blocks();
    focal_call++;
}

/* Newest first, and again while that sets an older one free. */
static void destroy_objects(void) {
    next = end;
    failing = 0;
    for (int has_destroyed = 1; has_destroyed--;)
        for (struct object *it = state->objects + object_count; it-- > state->objects;) {
            if (!it->is_live || !it->is_owned || it->kind == FOCAL_FORGED || focal_destroyers[it->type] < 0) continue;
            state->doomed = it;
            call(focal_destroyers[it->type]);
            has_destroyed |= !it->is_live;
        }
    state->doomed = 0;
}

void focal_excuse_leaks(void) { may_have_leaked = 1; }

/* glibc's, which is 0 once the process has started a thread. */
extern char __libc_single_threaded FOCAL_OPTIONAL;

static int has_threads(void) { return &__libc_single_threaded && !__libc_single_threaded; }

static void look_for_leaks(void) {
    focal_clear_marks();
    focal_mark_driver_blocks();
    for (struct object *it = state->objects; it < state->objects + object_count; it++)
        if (it->is_live) focal_mark_from(it->address);
    for (int at = 0; at < result_count; at++) {
        struct focal_block *block = focal_block_at(state->results[at].pointer);
        int is_new = block && block->is_live && !block->is_marked && block->call == state->results[at].call;
        if (is_new && state->results[at].place >= 0) EMIT(EVENT_OWNED, state->results[at].call, state->results[at].place);
        focal_mark_from(state->results[at].pointer);
    }
    if (!may_have_leaked) focal_report_leak();
}

int focal_run(const unsigned char *bytes, size_t count) {
    if (!state) state = focal_hidden(sizeof *state);
    next = bytes, end = bytes + count;
    focal_call = focal_has_items = object_count = deferred_count = result_count = may_have_leaked = is_expected = is_at_gate = 0;
    state->doomed = 0;
    int had_threads = has_threads();
    focal_forget_results();
    focal_start_tracking();
    while (next < end && focal_call < MAX_CALLS) {
        int chosen = focal_integer(2, 0) % focal_operation_count, byte = focal_integer(1, 0);
        failing = byte < FIRST_FAILING ? 0 : byte - FIRST_FAILING + 1;
        call(chosen);
    }
    focal_call = MAX_CALLS;
    destroy_objects();
    /* A new thread may hold any block, and the C library keeps some for the next one. */
    if (has_threads() != had_threads) focal_excuse_leaks();
    look_for_leaks();
    while (deferred_count--) state->deferred[deferred_count].destroy(state->deferred[deferred_count].value);
    focal_free_driver_blocks();
    focal_stop_tracking();
    return 0;
}
