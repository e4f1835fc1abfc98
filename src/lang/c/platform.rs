//! What is assumed of the platform that the code is compiled for, and which files are for another.

use crate::base::model::Target;
pub(super) use crate::base::words::{listed, words};
use crate::compile::targets_named;

/// Lower-case words that, like a system's name, tie a path or a macro's name to some targets.
const SYSTEM_WORDS: &[(&str, &[Target])] = &[
    ("epoll gnu glibc", &[Target::Linux]),
    ("pthread pthreads", &[Target::Linux, Target::Macos]),
    ("mach kqueue xcode", &[Target::Macos]),
    ("winuser winkernel winsock msc iocp", &[Target::Windows]),
];

/// The same for processors, by the name that Rust gives them.
const PROCESSOR_WORDS: &[(&str, &str)] = &[
    ("x86 x64 amd64", "x86_64"),
    ("arm64 aarch64", "aarch64"),
    ("riscv riscv64", "riscv64"),
    ("arm arm32 i386 ia64 mips mips64 powerpc ppc ppc64 s390 s390x sparc sparc64 m68k parisc loongarch xtensa", ""),
];

/// Headers that only one family of systems has.
const WINDOWS_HEADERS: &str = "windows.h winsock2.h ws2tcpip.h ntddk.h ntifs.h wdm.h winternl.h security.h sspi.h schannel.h wincrypt.h ncrypt.h iphlpapi.h";
const POSIX_HEADERS: &str = "unistd.h pthread.h sys/mman.h sys/socket.h";

const AUXILIARY_FOLDERS: &str = "test tests testing unittest unittests selftests testsuite fuzz fuzzer fuzzers fuzzing \
    tool tools example examples sample samples demo demos bench benchmark benchmarks perf doc docs documentation \
    scripts mock mocks cmakefiles";
const AUXILIARY_FILE_WORDS: &str = "test tests unittest fuzz fuzzer bench benchmark mock fake stub stubs dummy example";

/// How a path or a macro's name relates to the target, best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Native,
    Neutral,
    Foreign,
}

pub(super) fn fit(text: &str, target: Target) -> Fit {
    let words = words(text);
    let mut system = Fit::Neutral;
    let mut processor = Fit::Neutral;
    // One native word outweighs foreign ones of its kind, as in `linux_or_android.c`.
    let note = |fit: &mut Fit, native| *fit = if native || *fit == Fit::Native { Fit::Native } else { Fit::Foreign };
    for (at, word) in words.iter().enumerate() {
        let of_feature = || SYSTEM_WORDS.iter().find(|(list, _)| listed(list, word)).map(|found| found.1);
        if let Some(targets) = targets_named(word).or_else(of_feature) {
            note(&mut system, targets.contains(&target));
        } else if let Some((_, name)) = PROCESSOR_WORDS.iter().find(|(list, _)| listed(list, word)) {
            note(&mut processor, *name == std::env::consts::ARCH);
        } else if at == 1 && text.starts_with("arch/") && text.matches('/').count() > 1 {
            note(&mut processor, matches!(word.as_str(), "generic" | "common"));
        }
    }
    if system == Fit::Foreign || processor == Fit::Foreign { Fit::Foreign } else { system.min(processor) }
}

pub(super) fn is_foreign_header(name: &str, target: Target) -> bool {
    listed(if target == Target::Windows { POSIX_HEADERS } else { WINDOWS_HEADERS }, &name.to_ascii_lowercase())
}

/// Whether a path looks like that of a test, fuzzer, tool or example rather than of the product.
pub(crate) fn is_auxiliary(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    folders.split('/').any(|folder| listed(AUXILIARY_FOLDERS, &folder.to_ascii_lowercase()))
        || words(name).iter().any(|word| listed(AUXILIARY_FILE_WORDS, word))
}

/// Whether a path looks like that of a test.
pub(super) fn is_test(path: &str) -> bool {
    words(path).iter().any(|word| listed("test tests testing unittest unittests selftests testsuite", word))
}

/// Whether `<name>` belongs to the C or C++ library or to POSIX, so that a project's file of that name is another.
pub(super) fn is_standard_header(name: &str) -> bool {
    const C_HEADERS: &str = "assert complex ctype dirent dlfcn endian errno fcntl features fenv float getopt glob inttypes \
        limits locale malloc math memory netdb poll pthread pwd regex sched semaphore setjmp signal stdalign stdarg \
        stdatomic stdbool stddef stdint stdio stdlib string strings syslog termios threads time uchar unistd wchar \
        wctype windows";
    !name.contains(['.', '/'])
        || name.starts_with("sys/")
        || name.strip_suffix(".h").is_some_and(|stem| listed(C_HEADERS, stem))
}

/// What every compiler defines, and the standard limits. A toolchain's own macros follow them.
pub(super) const PREDEFINED: &str = include_str!("system/predefined.h");

/// `<assert.h>` is the one system header whose macro is replaced, since it decides which calls are made.
pub(super) const ASSERT_HEADER: &str = include_str!("system/assert.h");

/// Whether a header's path marks it as one for the project's users.
pub(super) fn is_public_header(path: &str) -> bool {
    let folders: Vec<_> = crate::base::source::folder_of(path).split('/').map(str::to_ascii_lowercase).collect();
    folders.iter().any(|folder| listed("include includes inc public api", folder))
        && !words(path).iter().any(|word| listed("internal private detail details impl", word))
        && !is_auxiliary(path)
}
