//! What the common functions of libc, POSIX and Win32 do.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::super::resolve::is_library_type;
use crate::base::words::listed;

/// Each list of names with its effects, and whether its result says if it failed.
const TABLE: &[(&str, &[&str], bool)] = &[
    (
        "malloc calloc aligned_alloc posix_memalign memalign valloc strdup strndup asprintf vasprintf mmap HeapAlloc VirtualAlloc LocalAlloc make_unique make_shared",
        &["allocates"],
        true,
    ),
    ("realloc reallocarray mremap HeapReAlloc", &["allocates", "frees"], true),
    ("free munmap HeapFree VirtualFree LocalFree freeaddrinfo", &["frees"], false),
    (
        "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_unlock pthread_rwlock_rdlock pthread_rwlock_wrlock \
         pthread_rwlock_unlock pthread_spin_lock pthread_spin_unlock pthread_cond_wait pthread_cond_timedwait sem_wait sem_post mtx_lock mtx_unlock \
         flock EnterCriticalSection LeaveCriticalSection AcquireSRWLockExclusive AcquireSRWLockShared ReleaseSRWLockExclusive",
        &["locks"],
        false,
    ),
    (
        "open openat creat read write pread pwrite readv writev lseek fsync fdatasync ftruncate fopen freopen fdopen tmpfile mkstemp fread fwrite \
         fgets fgetc getc getchar getline fscanf scanf fseek ftell fflush fclose remove rename unlink mkdir rmdir stat fstat lstat access opendir \
         readdir socket bind listen accept connect send sendto sendmsg sendmmsg recv recvfrom recvmsg recvmmsg setsockopt getsockopt ioctl fcntl \
         poll select epoll_wait epoll_ctl getaddrinfo popen system dlopen CreateFileA CreateFileW ReadFile WriteFile",
        &["io"],
        true,
    ),
    (
        "close closedir pclose printf fprintf vprintf vfprintf dprintf puts fputs putc fputc putchar perror syslog",
        &["io"],
        false,
    ),
    ("abort exit _exit _Exit quick_exit terminate __assert_fail trap ExitProcess", &["aborts"], false),
    ("snprintf vsnprintf sscanf pthread_create pthread_join pthread_mutex_init setenv chdir", &[], true),
    (
        "memcpy memmove memset memcmp memchr bzero strlen strnlen strcpy strncpy strcat strncat strcmp strncmp strcasecmp strncasecmp strchr strrchr \
         strstr strspn strcspn strpbrk strtok strerror strtol strtoul strtoll strtoull strtod atoi atol atof sprintf vsprintf qsort bsearch abs labs \
         rand srand time clock getenv isalpha isdigit isalnum isspace isupper islower isprint isxdigit toupper tolower sqrt pow floor ceil fabs fmod \
         sin cos tan exp log setjmp longjmp signal raise sleep usleep nanosleep gettimeofday clock_gettime getpid htons htonl ntohs ntohl \
         va_start va_end va_copy",
        &[],
        false,
    ),
];

fn entry(name: &str) -> Option<(&'static [&'static str], bool)> {
    static BY_NAME: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        let rows = TABLE.iter().enumerate();
        rows.flat_map(|(at, row)| row.0.split_ascii_whitespace().map(move |name| (name, at))).collect()
    });
    BY_NAME.get(name.trim_start_matches("__builtin_")).map(|&at| (TABLE[at].1, TABLE[at].2))
}

/// Whether the system has a function of this name, so that a stand-in in a test or tool is not what a call means.
pub(crate) fn is_library_function(name: &str) -> bool {
    entry(name).is_some()
}

/// Whether it is known to touch nothing but the program's own memory. A name of C++ may be qualified.
pub(crate) fn is_contained(name: &str) -> bool {
    const REACHING: &str = "mmap mremap munmap chdir signal raise pthread_create syscall";
    const REACHING_SCOPES: &str =
        "filesystem fs fstream ifstream ofstream ostream istream filebuf thread jthread async";
    let (scopes, bare) = name.rsplit_once("::").unwrap_or(("", name));
    match entry(bare).filter(|_| matches!(scopes, "" | "std")) {
        Some((effects, _)) => !effects.contains(&"io") && !listed(REACHING, bare),
        None if name.split("::").any(|part| listed(REACHING_SCOPES, part)) => false,
        None => {
            let is_standard = scopes.split("::").next().is_some_and(|it| it == "std" || is_library_type(it.into()));
            is_standard
                || name.starts_with("__builtin_")
                || name.starts_with("__atomic_")
                || name.starts_with("__sync_")
        }
    }
}

pub(super) fn effects_of(name: &str) -> &'static [&'static str] {
    entry(name).map_or(&[], |entry| entry.0)
}

pub(super) fn reports_failure(name: &str) -> bool {
    entry(name).is_some_and(|entry| entry.1)
}
