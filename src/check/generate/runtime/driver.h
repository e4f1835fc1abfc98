/* What a driver calls to turn bytes into typed calls. It includes nothing, so that it can follow any unit.
 * Any bytes are a valid input: past their end, every read gives zero. src/check/generate/search/input.rs writes them. */
#ifndef FOCAL_DRIVER_H
#define FOCAL_DRIVER_H

#ifdef __cplusplus
extern "C" {
#endif

typedef __SIZE_TYPE__ focal_size;
__extension__ typedef long long focal_number;

enum focal_role { FOCAL_READS, FOCAL_CHANGES, FOCAL_DESTROYS, FOCAL_MOVES };
/* Whether an object may be null: never, if the input says so, or also if there is none. */
enum focal_need { FOCAL_NEEDED, FOCAL_NULLABLE, FOCAL_IF_ANY };
/* What a declared variable is: the head of a list, a plain struct, or a stand-in for an object that has makers. */
enum focal_variable { FOCAL_SLOT = 1, FOCAL_PLAIN, FOCAL_FORGED };
/* Whether the size of a buffer is known to be enough. */
enum focal_fit { FOCAL_SURE = 1, FOCAL_GUESSED };

struct focal_operation {
    void (*call)(void);
    /* The function's own slot in the log, or -1. */
    int slot;
};

/* The driver defines these. A class's destroyer is an operation, or -1. */
extern const struct focal_operation focal_operations[];
extern const int focal_operation_count, focal_destroyers[];
void *focal_convert(void *object, int from, int to);
/* Whether a result meets the postconditions of the double with that number. */
int focal_admits(int number, const void *result);
#define FOCAL_IMPLIES(premise, conclusion) (!(premise) || (conclusion))

focal_number focal_integer(int bytes, int is_signed);
focal_number focal_choice(const focal_number *values, int count);
double focal_real(void);
/* A number of elements, or -1 for a null pointer. */
int focal_count(void);
/* How many of `count` elements have a value. The rest are zeros. */
int focal_given(int count);
void focal_fill(void *bytes, int count);
/* Zeroed memory that lasts to the end of the input, unless the project frees it. */
void *focal_room(focal_size size, enum focal_fit fit);
void *focal_buffer(focal_size size, enum focal_fit fit);
char *focal_text(void);
void *focal_stream(void);
void *focal_object(int type, enum focal_role role, enum focal_need need, int may_alias);
/* Whether the next buffer is the same as another argument. */
int focal_is_alias(void);
/* The next buffer, if it is one of the items that all calls share. */
void *focal_next_item(void);
/* Writes the file, if the input has bytes for it. A path that leaves the folder is never passed. */
void focal_file(const char *path);
void focal_defer(void (*destroy)(void *), void *value);
/* Whether an object's buffer field is free for the caller to set. */
int focal_is_window(const void *field);
void focal_will_return(const char *callee, const void *result);

/* These two surround the call. The first says whether its arguments could be had. */
int focal_enter(void);
void focal_leave(int threw);

/* What a call gave. `place` is 0 for the result, and else counts the parameters from 1. */
void focal_made(int place, const void *object, focal_size size, int type, int is_const, int has_succeeded);
/* The driver keeps a share of it to the end of the input. */
void focal_shared(const void *object, int type);
void focal_declared(const void *variable, int type, enum focal_variable kind);
/* The caller may own all that the call allocated, through a result that cannot be read. */
void focal_adopt_blocks(void);
void focal_see_number(int place, focal_number value);
void focal_see_real(int place, double value);
void focal_see_pointer(int place, const void *pointer);
/* Gives whether it is an item. */
int focal_see_item(int place, const void *pointer);
void focal_see_text(int place, const char *text);
void focal_see_buffer(int place, const void *buffer);
int focal_is_readable(const void *address);
void focal_see_bytes(int place, const void *bytes, focal_size count);

int focal_run(const unsigned char *bytes, focal_size count);

#ifdef __cplusplus
}

#ifdef __EXCEPTIONS
#define FOCAL_TRY try
#define FOCAL_CATCH catch (...)
#else
#define FOCAL_TRY if (true)
#define FOCAL_CATCH else
#endif

namespace focal_driver {
template <class T> T copy(const T &);
template <class T> T &&moved(T &value) { return static_cast<T &&>(value); }
template <class T> struct bare { typedef T type; };
template <class T> struct bare<const T> { typedef T type; };
template <class T> void destroy(void *values) { delete[] static_cast<T *>(values); }

/* The callee may keep a reference, so values last to the end of the input. */
template <class T> typename bare<T>::type *values(focal_size count) {
    typedef typename bare<T>::type Value;
    Value *made = new Value[count]();
    focal_defer(destroy<Value>, made);
    return made;
}

template <class T> typename bare<T>::type *buffer(focal_size count, focal_fit fit) {
    if (!__is_trivial(T)) return values<T>(count);
    return static_cast<typename bare<T>::type *>(focal_buffer(count * sizeof(T), fit));
}

template <class T> T *room() {
    return __is_trivial(T) ? static_cast<T *>(focal_room(sizeof(T), FOCAL_SURE)) : values<T>(1);
}

template <class T> void read_string(T &into) {
    int count = focal_count();
    count = count < 0 ? 0 : count;
    char *bytes = static_cast<char *>(focal_room(count + 1, FOCAL_SURE));
    focal_fill(bytes, focal_given(count));
    into = T(bytes, count);
}

template <class T> void see_string(int place, const T &text) { focal_see_bytes(place, text.data(), text.size()); }

/* These two show a short container as bytes, and of a long one only its size. */
template <class T> void see_numbers(int place, const T &all) {
    focal_number numbers[32];
    focal_size count = 0;
    if (all.size() > 32) return focal_see_number(place, all.size());
    for (auto it = all.begin(); it != all.end(); ++it) numbers[count++] = *it;
    focal_see_bytes(place, numbers, count * sizeof *numbers);
}

/* Each has its length first. */
template <class T> void see_strings(int place, const T &all) {
    char bytes[256];
    focal_size count = 0;
    for (auto it = all.begin(); it != all.end(); ++it) {
        if (count + it->size() >= sizeof bytes) return focal_see_number(place, all.size());
        bytes[count++] = it->size();
        count += it->copy(bytes + count, it->size());
    }
    focal_see_bytes(place, bytes, count);
}
}
#endif

#endif
