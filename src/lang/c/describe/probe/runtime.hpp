/* The part of runtime.h that C++ needs. It is pasted in there. */
extern "C++" {
/* Lookup by an argument's namespace finds this only for the library's types. */
namespace std { template <class T> char focal_is_standard(const T *); }

namespace focal_runtime { struct place { void *at; }; }
inline void *operator new(__SIZE_TYPE__, focal_runtime::place place) { return place.at; }
inline void operator delete(void *, focal_runtime::place) {}

namespace focal_runtime {
template <class T> T &&any();
template <bool> struct when;
template <> struct when<true> { typedef void type; };
template <class> struct has { typedef void type; };

long focal_is_standard(...);
template <class T> struct is_standard { enum { value = sizeof(focal_is_standard((const T *)0)) == 1 }; };

/* Whether one of the library's values, and all in it, is `good`. A stream or a lock has no `value_type`. */
template <template <class> class good, class T, class = void> struct is_good_pair { enum { value = 0 }; };
template <template <class> class good, class T> struct is_good_pair<good, T, typename has<typename T::first_type>::type> {
    enum { value = good<typename T::first_type>::value && good<typename T::second_type>::value };
};
template <template <class> class good, class T, class = void> struct holds : is_good_pair<good, T> {};
template <template <class> class good, class T> struct holds<good, T, typename has<typename T::value_type>::type> : good<typename T::value_type> {};
template <class T, class = void> struct is_pointer_like { enum { value = 0 }; };
template <class T> struct is_pointer_like<T, typename has<typename T::element_type>::type> { enum { value = 1 }; };
template <class T, class = void> struct is_duration { enum { value = 0 }; };
template <class T> struct is_duration<T, typename has<typename T::rep>::type> { enum { value = 1 }; };
template <class> struct is_anything { enum { value = 1 }; };

/* What focal could not resolve has operators that only read, or can be copied unseen, if these say so. */
template <template <class> class good, class T> struct is_plain_with {
    enum { value = !(__is_class(T) || __is_union(T))
                   || (is_standard<T>::value && (holds<good, T>::value || is_pointer_like<T>::value || is_duration<T>::value)) };
};
template <class T> struct is_plain : is_plain_with<is_plain, T> {};
template <class T> struct is_copyable {
    enum { value = __is_trivially_copyable(T) || (is_standard<T>::value && holds<is_copyable, T>::value) };
};
template <bool is_pure> struct pure { static_assert(is_pure, "what it does with an object of this type is not known to be pure"); };
template <bool with_parts, class T> pure<(with_parts ? +is_plain<T>::value : +is_plain_with<is_anything, T>::value) != 0> plain(const T &);
template <class T> pure<is_copyable<T>::value != 0> copyable(const T &);

/* An old value, which runs no constructor until there is one. */
template <class T> struct saved {
    union { T value; };
    bool is_set;
    saved() : is_set(false) {}
    ~saved() { if (is_set) value.~T(); }
    void set(const T &from) { ::new (place{(void *)__builtin_addressof(value)}) T(from); is_set = true; }
};

template <class T> char (&element(const volatile T *))[sizeof(T)];
char element(const volatile void *);

/* Runs a body and then its postconditions, and returns its result with no copy that the body would not make. */
template <class T> void take(T);
template <class T, class = void> struct holder {
    typedef T seen;
    /* It cannot be moved. Such an object is returned where the caller says, and so is this stand-in, which knows its place. */
    struct stand_in {
        alignas(T) char bytes[sizeof(T)];
        template <class B, class C> stand_in(B &body, C &check) { check(*::new (place{bytes}) T(body())); }
        stand_in(const stand_in &) = delete;
        ~stand_in() {}
    };
    template <class B, class C> static stand_in make(B &body, C &check) { return {body, check}; }
    template <class B, class C>
#ifdef __clang__
    __attribute__((no_sanitize("function", "cfi")))
#endif
    static T run(B &body, C check) {
        stand_in (*maker)(B &, C &) = make;
        T (*volatile as_result)(B &, C &) = (T(*)(B &, C &))(void (*)())maker;
        return as_result(body, check);
    }
};
template <class T> struct holder<T, decltype(take<T>(any<T>()))> {
    typedef T seen;
    template <class B, class C> static T run(B &body, C check) { T result = body(); check(result); return result; }
};
template <class T> struct ending : holder<T> {};
template <class T> struct ending<T &&> {
    typedef T seen;
    template <class B, class C> static T &&run(B &body, C check) { T &&result = body(); check(result); return static_cast<T &&>(result); }
};
template <> struct ending<void> {
    struct seen {};
    template <class B, class C> static void run(B &body, C check) { seen nothing; body(); check(nothing); }
};

template <class T> T copy(const T &);
template <class T> T *copy(T *);
template <class T> const T &as_const(const T &value) { return value; }

/* A parameter as a postcondition sees it: a scalar as it came, and an object as it is. */
template <class T, bool = __is_class(T) || __is_union(T)> struct entry { typedef T type; };
template <class T> struct entry<T, true> { typedef T &type; };
template <class T> struct entry<T &&, false> { typedef T &type; };

template <class T> bool is_null(T *pointer, int) { return (__UINTPTR_TYPE__)pointer < 4096; }
/* Only the library's classes are asked, since a method of the project's may do anything. */
template <class T, class = typename T::element_type, class = typename when<is_standard<T>::value != 0>::type>
auto is_null(const T &smart, int) -> decltype(smart.get() == nullptr) { return smart.get() == nullptr; }
template <class T, class = typename when<is_standard<T>::value != 0>::type>
auto is_null(const T &maybe, long) -> decltype(!maybe.has_value()) { return !maybe.has_value(); }

template <class T> void keep(int slot, int at, T *pointer, int) { focal_keep_bits(slot, at, FOCAL_POINTER, (__UINTPTR_TYPE__)pointer); }
template <class T, char (*)[!__is_class(T) && !__is_union(T) && sizeof(T) <= 16] = nullptr>
auto keep(int slot, int at, const T &value, long) -> decltype((void)static_cast<long double>(value)) {
    long double real = static_cast<long double>(value);
    if (__builtin_classify_type(value) != 8)
        focal_keep_bits(slot, at, real < 0 ? FOCAL_SIGNED : FOCAL_UNSIGNED, static_cast<focal_wide>(value));
    else if (static_cast<T>(real) == value || real != real)
        focal_keep_real(slot, at, real, sizeof value > sizeof(double));
}
struct anything { anything(int) {} };
template <class T> void keep(int, int, const T &, anything) {}
template <class T> bool is_null(const T &, anything) { return false; }
}
}

#define FOCAL_TYPE_OF(...) decltype(::focal_runtime::copy(__VA_ARGS__))
#define FOCAL_ENTRY(name) typename ::focal_runtime::entry<decltype(name)>::type
#define FOCAL_CONST(...) ::focal_runtime::as_const(__VA_ARGS__)
#define FOCAL_IS_NULL(...) ::focal_runtime::is_null((__VA_ARGS__), 0)
#define FOCAL_KEEP(slot, at, ...) ::focal_runtime::keep(slot, at, (__VA_ARGS__), 0)
#define FOCAL_ZERO {}
#define FOCAL_IS_PLAIN(with_parts, ...) (sizeof(::focal_runtime::plain<with_parts>(__VA_ARGS__)) > 0)
#define FOCAL_IS_COPYABLE(...) (sizeof(::focal_runtime::copyable(__VA_ARGS__)) > 0)
#define FOCAL_MUST_BE_TRIVIAL(type) static_assert(__is_trivially_copyable(type), "old saves only plain values by index");
#define FOCAL_ELEMENT_SIZE(...) sizeof(::focal_runtime::element(__VA_ARGS__))
#define FOCAL_SAVED(type, name) ::focal_runtime::saved<type> name
#define FOCAL_SAVE(name, ...) name.set(__VA_ARGS__)
#define FOCAL_OLD(name) name.value
