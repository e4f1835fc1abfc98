/* These take the place of the C library's allocator, and pass each request on to it or to the sanitizer's. */
#ifdef __cplusplus
extern "C" {
#define FOCAL_NO_THROW noexcept
#else
#define FOCAL_NO_THROW
#endif
void *__interceptor_malloc(size_t) __attribute__((weak)), *__libc_malloc(size_t);
void *__interceptor_calloc(size_t, size_t) __attribute__((weak)), *__libc_calloc(size_t, size_t);
void *__interceptor_realloc(void *, size_t) __attribute__((weak)), *__libc_realloc(void *, size_t);
#define FOCAL_ALLOCATOR __attribute__((no_sanitize("address", "undefined")))
#define FOCAL_REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

FOCAL_ALLOCATOR void *(malloc)(size_t size) FOCAL_NO_THROW {
    return FOCAL_ALLOCATION_FAILS(size) ? NULL : FOCAL_REAL(malloc)(size);
}
FOCAL_ALLOCATOR void *(calloc)(size_t count, size_t size) FOCAL_NO_THROW {
    return FOCAL_ALLOCATION_FAILS(size && count > (size_t)-1 / size ? (size_t)-1 : count * size) ? NULL : FOCAL_REAL(calloc)(count, size);
}
FOCAL_ALLOCATOR void *(realloc)(void *block, size_t size) FOCAL_NO_THROW {
    return size && FOCAL_ALLOCATION_FAILS(size) ? NULL : FOCAL_REAL(realloc)(block, size);
}
char *(strdup)(const char *text) FOCAL_NO_THROW {
    char *copy = (char *)(malloc)(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}
#ifdef __cplusplus
}
#endif
