// A `new` that focal_fail_allocation can fail. Each is weak and acts as the standard's does, so a project may replace any.
// Written by `focal harness`.
#include <cstdlib>
#include <new>

#define WEAK __attribute__((weak))

#ifdef __cpp_exceptions
#define FAIL throw std::bad_alloc()
#define OR_NULL(allocation) try { return allocation; } catch (const std::bad_alloc&) { return nullptr; }
#else
#define FAIL std::abort()
#define OR_NULL(allocation) return allocation;
#endif

WEAK void* operator new(std::size_t size) {
  if (void* memory = std::malloc(size ? size : 1)) return memory;
  FAIL;
}

WEAK void* operator new[](std::size_t size) { return operator new(size); }
WEAK void* operator new(std::size_t size, const std::nothrow_t&) noexcept { OR_NULL(operator new(size)) }
WEAK void* operator new[](std::size_t size, const std::nothrow_t&) noexcept { OR_NULL(operator new[](size)) }

WEAK void operator delete(void* memory) noexcept { std::free(memory); }
WEAK void operator delete[](void* memory) noexcept { operator delete(memory); }
WEAK void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
WEAK void operator delete[](void* memory, std::size_t) noexcept { operator delete[](memory); }
