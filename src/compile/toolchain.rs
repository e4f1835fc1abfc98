//! The compiler that a command names, and the machine that it compiles for. No compiler is run to find out.

use std::path::PathBuf;

use crate::base::model::Target;
use crate::base::words::listed;

/// Lower-case names of systems, with the targets that each stands for.
const SYSTEMS: &[(&str, &[Target])] = &[
    ("linux", &[Target::Linux]),
    ("posix unix", &[Target::Linux, Target::Macos]),
    ("darwin macos macosx osx apple", &[Target::Macos]),
    ("windows win win32 win64 winnt wince winrt uwp msvc mingw mingw32", &[Target::Windows]),
    (
        "android ios tvos watchos freebsd openbsd netbsd dragonfly dragonflybsd solaris sunos illumos aix ibmi os400 \
         hpux irix tru64 cygwin msys fuchsia haiku beos hurd minix qnx vxworks emscripten wasi os2 vms openvms zos os390 \
         amiga amigaos msdos djgpp plan9 riscos symbian",
        &[],
    ),
];

/// The targets that a lower-case word stands for, if it is the name of a system.
pub(crate) fn targets_named(word: &str) -> Option<&'static [Target]> {
    SYSTEMS.iter().find(|(names, _)| listed(names, word)).map(|system| system.1)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Compiler {
    Gcc,
    Clang,
    Msvc,
    ClangCl,
}

/// What decides the macros that a unit starts with, and where its system headers are.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Toolchain {
    /// Absent for `cc`, which is the target's usual one.
    pub(super) compiler: Option<Compiler>,
    pub(super) version: Option<u32>,
    pub(super) triple: Option<String>,
    pub(super) standard: Option<String>,
    /// The flags that define or remove macros, in order.
    pub(super) switches: Vec<String>,
    pub(super) sysroot: Option<PathBuf>,
    /// The include folders that are the system's, and so are not among the project's files.
    pub(super) folders: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    Target(Target),
    /// With its macros, of which bare metal has none.
    Other(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Machine {
    pub system: System,
    /// As Rust names it, or empty if it is not known.
    pub processor: &'static str,
    pub is_big_endian: bool,
}

/// The start of a part of a triple, and its system. The first that fits counts.
const TRIPLE_SYSTEMS: &[(&str, System)] = &[
    ("android", System::Other("__ANDROID__ __linux__ __linux __unix__ __unix __ELF__")),
    ("linux", System::Target(Target::Linux)),
    ("cygwin", System::Other("__CYGWIN__ __unix__ __unix")),
    ("mingw", System::Target(Target::Windows)),
    ("windows", System::Target(Target::Windows)),
    ("ios", System::Other("__APPLE__ __MACH__ TARGET_OS_MAC TARGET_OS_IPHONE TARGET_OS_IOS")),
    ("apple", System::Target(Target::Macos)),
    ("darwin", System::Target(Target::Macos)),
    ("freebsd", System::Other("__FreeBSD__=14 __unix__ __unix __ELF__")),
    ("netbsd", System::Other("__NetBSD__ __unix__ __ELF__")),
    ("openbsd", System::Other("__OpenBSD__ __unix__ __ELF__")),
    ("solaris", System::Other("__sun __sun__ __SVR4 __unix__ __unix __ELF__")),
    ("aix", System::Other("_AIX __unix__ __unix")),
    ("nto", System::Other("__QNX__ __QNXNTO__ __unix__ __unix __ELF__")),
    ("haiku", System::Other("__HAIKU__ __ELF__")),
    ("fuchsia", System::Other("__Fuchsia__ __ELF__")),
    ("rtems", System::Other("__rtems__ __ELF__")),
    ("emscripten", System::Other("__EMSCRIPTEN__ __unix__ __unix")),
    ("wasi", System::Other("__wasi__")),
];

/// The starts of a triple's first part, and their processor. The first that fits counts.
const TRIPLE_PROCESSORS: &[(&str, &str)] = &[
    ("x86_64 amd64", "x86_64"),
    ("i386 i486 i586 i686", "x86"),
    ("aarch64 arm64", "aarch64"),
    ("arm thumb", "arm"),
    ("riscv64", "riscv64"),
    ("riscv", "riscv32"),
    ("powerpc64 ppc64", "powerpc64"),
    ("powerpc ppc", "powerpc"),
    ("mips64", "mips64"),
    ("mips", "mips"),
    ("s390x", "s390x"),
    ("sparc64 sparcv9", "sparc64"),
    ("loongarch64", "loongarch64"),
    ("wasm32", "wasm32"),
    ("xtensa", "xtensa"),
    ("m68k", "m68k"),
    ("avr", "avr"),
    ("msp430", "msp430"),
];

fn processor_named(name: &str) -> Option<&'static str> {
    let fits = |starts: &str| starts.split(' ').any(|start| name.starts_with(start));
    TRIPLE_PROCESSORS.iter().find(|(starts, _)| fits(starts)).map(|found| found.1)
}

/// A program's name, in lower case and with no folder or `.exe`.
pub(super) fn program_name(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    name.trim_end_matches(".exe").to_owned()
}

impl Toolchain {
    /// Reads a name such as `arm-none-eabi-g++-13`, if it is a compiler's.
    pub(super) fn of_program(name: &str) -> Option<Self> {
        let parts: Vec<_> = name.split('-').collect();
        let is_driver = |part: &&str| listed("cc c++ gcc g++ clang clang++ cl emcc em++ icx icpx armclang", part);
        let at = parts.iter().position(is_driver)?;
        let compiler = match parts[at] {
            "cc" | "c++" => None,
            "gcc" | "g++" => Some(Compiler::Gcc),
            "cl" => Some(Compiler::Msvc),
            _ if parts.get(at + 1) == Some(&"cl") => Some(Compiler::ClangCl),
            _ => Some(Compiler::Clang),
        };
        let triple = if parts[at].starts_with("em") {
            Some("wasm32-unknown-emscripten".into())
        } else {
            processor_named(parts[0]).filter(|_| at > 0).map(|_| parts[..at].join("-"))
        };
        let version = parts[at + 1..].iter().find_map(|part| part.split('.').next()?.parse().ok());
        Some(Self { compiler, version, triple, ..Self::default() })
    }

    /// Whether its flags may start with a slash.
    pub(super) fn is_cl(&self) -> bool {
        matches!(self.compiler, Some(Compiler::Msvc | Compiler::ClangCl))
    }

    pub(super) fn has(&self, switch: &str) -> bool {
        self.switches.iter().any(|it| it == switch)
    }

    /// What follows `start` in the last switch that has it.
    pub(super) fn value(&self, start: &str) -> Option<&str> {
        self.switches.iter().rev().find_map(|switch| switch.strip_prefix(start))
    }

    /// The system that the command itself says that it is for.
    pub(super) fn system(&self) -> Option<System> {
        let Some(triple) = &self.triple else {
            return self.is_cl().then_some(System::Target(Target::Windows));
        };
        let has = |start: &str| triple.split('-').skip(1).any(|part| part.starts_with(start));
        Some(TRIPLE_SYSTEMS.iter().find(|(start, _)| has(start)).map_or(System::Other("__ELF__"), |found| found.1))
    }

    /// What the command leaves open is `target`, on this machine's processor.
    pub(super) fn machine(&self, target: Target) -> Machine {
        let written = self.value("-arch ").or(self.triple.as_deref().and_then(|triple| triple.split('-').next()));
        let processor = written.map_or(std::env::consts::ARCH, |name| processor_named(name).unwrap_or_default());
        let bits = self.switches.iter().rev().find(|it| listed("-m32 -m64", it)).map(String::as_str);
        let processor = match (processor, bits, self.value("-march=rv")) {
            ("x86_64", Some("-m32"), _) => "x86",
            ("x86", Some("-m64"), _) => "x86_64",
            ("powerpc64", Some("-m32"), _) => "powerpc",
            ("riscv64", _, Some(set)) if set.starts_with("32") => "riscv32",
            ("riscv32", _, Some(set)) if set.starts_with("64") => "riscv64",
            _ => processor,
        };
        let written = written.unwrap_or_default();
        let is_usually_big = listed("powerpc powerpc64 mips mips64 s390x sparc64 m68k", processor);
        let is_big = if written.is_empty() {
            cfg!(target_endian = "big")
        } else {
            is_usually_big && !written.ends_with("le") && !written.ends_with("el")
                || written.ends_with("eb")
                || written.ends_with("_be")
        };
        Machine {
            system: self.system().unwrap_or(System::Target(target)),
            processor,
            is_big_endian: self.has("-mbig-endian") || is_big && !self.has("-mlittle-endian"),
        }
    }
}
