//! The macros that a compiler starts a unit with, by its kind, its target and its flags.
//!
//! They come from tables, so that no program which a project names is run, and every machine has the same.

use super::toolchain::{Compiler, Machine, System, Toolchain};
use crate::base::model::Target;
use crate::base::words::listed;

/// What follows `-f`, and the macros that it defines and that `-fno-` removes.
const FEATURES: &[(&str, &str)] = &[
    ("exceptions", "__EXCEPTIONS __cpp_exceptions=199711L"),
    ("rtti", "__GXX_RTTI __cpp_rtti=199711L"),
    ("openmp", "_OPENMP=201511 _REENTRANT"),
    ("fast-math", "__FAST_MATH__ __FINITE_MATH_ONLY__ __NO_MATH_ERRNO__"),
    ("finite-math-only", "__FINITE_MATH_ONLY__"),
    ("unsigned-char", "__CHAR_UNSIGNED__"),
    ("pic", "__pic__ __PIC__"),
    ("PIC", "__pic__=2 __PIC__=2"),
    ("pie", "__pic__ __PIC__ __pie__ __PIE__"),
    ("PIE", "__pic__=2 __PIC__=2 __pie__=2 __PIE__=2"),
    ("stack-protector", "__SSP__"),
    ("stack-protector-all", "__SSP_ALL__=2"),
    ("stack-protector-strong", "__SSP_STRONG__=3"),
    ("coroutines", "__cpp_impl_coroutine=201902L"),
    ("char8_t", "__cpp_char8_t=201811L"),
    ("sized-deallocation", "__cpp_sized_deallocation=201309L"),
    ("threadsafe-statics", "__cpp_threadsafe_static_init=200806L"),
    ("gnu89-inline", "__GNUC_GNU_INLINE__"),
    ("blocks", "__BLOCKS__"),
];

/// The features of the language that each standard brings, without their `__cpp_`.
const CPP_FEATURES: &[(u32, &str)] = &[
    (
        201103,
        "alias_templates=200704L attributes=200809L constexpr=200704L decltype=200707L delegating_constructors=200604L \
         inheriting_constructors=201511L initializer_lists=200806L lambdas=200907L nsdmi=200809L range_based_for=200907L \
         raw_strings=200710L ref_qualifiers=200710L rvalue_references=200610L static_assert=200410L \
         threadsafe_static_init=200806L unicode_characters=200704L unicode_literals=200710L user_defined_literals=200809L \
         variadic_templates=200704L",
    ),
    (
        201402,
        "aggregate_nsdmi=201304L binary_literals=201304L constexpr=201304L decltype_auto=201304L generic_lambdas=201304L \
         init_captures=201304L return_type_deduction=201304L sized_deallocation=201309L variable_templates=201304L",
    ),
    (
        201703,
        "aggregate_bases=201603L aligned_new=201606L capture_star_this=201603L constexpr=201603L deduction_guides=201703L \
         fold_expressions=201603L guaranteed_copy_elision=201606L hex_float=201603L if_constexpr=201606L \
         inline_variables=201606L noexcept_function_type=201510L nontype_template_args=201411L \
         nontype_template_parameter_auto=201606L range_based_for=201603L static_assert=201411L \
         structured_bindings=201606L variadic_using=201611L",
    ),
    (
        202002,
        "aggregate_paren_init=201902L char8_t=201811L concepts=202002L conditional_explicit=201806L consteval=201811L \
         constexpr=202002L constexpr_dynamic_alloc=201907L constinit=201907L designated_initializers=201707L \
         generic_lambdas=201707L impl_coroutine=201902L impl_destroying_delete=201806L impl_three_way_comparison=201907L \
         nontype_template_args=201911L using_enum=201907L",
    ),
    (202302, "constexpr=202110L if_consteval=202106L multidimensional_subscript=202110L size_t_suffix=202011L"),
];

/// What clang's `__has_feature` knows of C11, and of C++11 without their `cxx_`.
const CLANG_C_FEATURES: &str = "c_alignas c_alignof c_atomic c_generic_selections c_static_assert c_thread_local";
const CLANG_CPP_FEATURES: &str = "alias_templates alignas alignof atomic attributes auto_type constexpr decltype \
    defaulted_functions deleted_functions explicit_conversions generalized_initializers lambdas noexcept nullptr \
    override_control range_for reference_qualified_functions rvalue_references static_assert strong_enums thread_local \
    trailing_return variadic_templates";

/// Each of x86's instruction sets, and those that it brings with it.
const X86_SETS: &[(&str, &str)] = &[
    ("mmx popcnt bmi bmi2 lzcnt movbe adx rdrnd rdseed xsave gfni vaes vpclmulqdq rtm", ""),
    ("sse", "mmx"),
    ("sse2", "sse"),
    ("sse3 aes pclmul sha", "sse2"),
    ("ssse3 sse4a", "sse3"),
    ("sse4.1", "ssse3"),
    ("sse4.2", "sse4.1 popcnt"),
    ("avx", "sse4.2 xsave"),
    ("avx2 fma f16c", "avx"),
    ("avx512f avxvnni", "avx2"),
    ("avx512bw avx512cd avx512dq avx512vl avx512vnni avx512ifma avx512vbmi2 avx512vpopcntdq", "avx512f"),
    ("avx512vbmi", "avx512bw"),
];

/// The starts of the values of `-march`, and their sets. All that fit count.
const X86_MODELS: &[(&str, &str)] = &[
    ("pentium4 x86-64", "sse2"),
    ("core2 atom", "ssse3"),
    ("x86-64-v2 nehalem corei7 westmere silvermont", "sse4.2"),
    ("sandybridge ivybridge corei7-avx", "avx pclmul"),
    ("x86-64-v3 x86-64-v4", "avx2 bmi bmi2 f16c fma lzcnt movbe"),
    (
        "haswell core-avx2 broadwell skylake alderlake raptorlake cascadelake icelake tigerlake sapphirerapids znver",
        "avx2 bmi bmi2 f16c fma lzcnt movbe pclmul rdrnd",
    ),
    ("skylake alderlake raptorlake cascadelake icelake tigerlake sapphirerapids znver", "aes adx rdseed"),
    (
        "x86-64-v4 skylake-avx512 cascadelake icelake tigerlake sapphirerapids znver4 znver5",
        "avx512bw avx512cd avx512dq avx512vl",
    ),
];

/// The starts of the values of `-mcpu` and `-march` for 32-bit Arm. The first that fits counts.
const ARM_MODELS: &[(&str, &str)] = &[
    ("cortex-m23 armv8-m.base", "__ARM_ARCH=8 __ARM_ARCH_8M_BASE__ __ARM_ARCH_PROFILE=77"),
    (
        "cortex-m33 cortex-m35 cortex-m55 cortex-m85 armv8-m armv8.1-m",
        "__ARM_ARCH=8 __ARM_ARCH_8M_MAIN__ __ARM_ARCH_PROFILE=77",
    ),
    ("cortex-m0 cortex-m1 armv6-m armv6s-m thumbv6m", "__ARM_ARCH=6 __ARM_ARCH_6M__ __ARM_ARCH_PROFILE=77"),
    ("cortex-m3 armv7-m thumbv7m", "__ARM_ARCH=7 __ARM_ARCH_7M__ __ARM_ARCH_PROFILE=77"),
    ("cortex-m4 cortex-m7 armv7e-m thumbv7em", "__ARM_ARCH=7 __ARM_ARCH_7EM__ __ARM_ARCH_PROFILE=77 __ARM_FEATURE_DSP"),
    ("cortex-r armv7-r", "__ARM_ARCH=7 __ARM_ARCH_7R__ __ARM_ARCH_PROFILE=82"),
    ("cortex-a53 cortex-a72 armv8", "__ARM_ARCH=8 __ARM_ARCH_8A__ __ARM_ARCH_PROFILE=65"),
    ("cortex-a armv7", "__ARM_ARCH=7 __ARM_ARCH_7A__ __ARM_ARCH_PROFILE=65"),
    ("arm11 armv6", "__ARM_ARCH=6 __ARM_ARCH_6__"),
];

/// What follows a `+` in Arm's `-march`.
const ARM_EXTENSIONS: &[(&str, &str)] = &[
    ("crc", "__ARM_FEATURE_CRC32"),
    ("crypto", "__ARM_FEATURE_CRYPTO __ARM_FEATURE_AES __ARM_FEATURE_SHA2"),
    ("aes", "__ARM_FEATURE_AES"),
    ("sha2", "__ARM_FEATURE_SHA2"),
    ("dotprod", "__ARM_FEATURE_DOTPROD"),
    ("lse", "__ARM_FEATURE_ATOMICS"),
    ("simd", "__ARM_NEON"),
    ("sve", "__ARM_FEATURE_SVE"),
    ("sve2", "__ARM_FEATURE_SVE __ARM_FEATURE_SVE2"),
];

/// What GCC and Clang say of types and atomics on the usual machines, and system headers build their limits on.
const GNU_LIMITS: &str = "__SCHAR_MAX__=0x7f __SHRT_MAX__=0x7fff __LONG_LONG_MAX__=0x7fffffffffffffffLL \
    __SIZE_MAX__=SIZE_MAX __PTRDIFF_MAX__=PTRDIFF_MAX __INTPTR_MAX__=INTPTR_MAX __UINTPTR_MAX__=UINTPTR_MAX \
    __SIZEOF_PTRDIFF_T__=__SIZEOF_POINTER__ __SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8 __FLT_RADIX__=2 __FLT_EVAL_METHOD__=0 \
    __FLT_MANT_DIG__=24 __FLT_DIG__=6 __FLT_MAX_EXP__=128 __FLT_MAX_10_EXP__=38 __DBL_MANT_DIG__=53 __DBL_DIG__=15 \
    __DBL_MAX_EXP__=1024 __DBL_MIN_EXP__=(-1021) __DBL_MAX_10_EXP__=308 __ORDER_PDP_ENDIAN__=3412 \
    __FLOAT_WORD_ORDER__=__BYTE_ORDER__";
const GNU_ATOMICS: &str = "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_1 __GCC_HAVE_SYNC_COMPARE_AND_SWAP_2 \
    __GCC_HAVE_SYNC_COMPARE_AND_SWAP_4 __GCC_HAVE_SYNC_COMPARE_AND_SWAP_8 __GCC_ATOMIC_BOOL_LOCK_FREE=2 \
    __GCC_ATOMIC_CHAR_LOCK_FREE=2 __GCC_ATOMIC_SHORT_LOCK_FREE=2 __GCC_ATOMIC_INT_LOCK_FREE=2 \
    __GCC_ATOMIC_LONG_LOCK_FREE=2 __GCC_ATOMIC_LLONG_LOCK_FREE=2 __GCC_ATOMIC_POINTER_LOCK_FREE=2";

/// Whether a flag bears on the macros. One of cl.exe's is given with a hyphen.
pub(super) fn is_switch(flag: &str, is_cl: bool) -> bool {
    if is_cl {
        return ["-EH", "-GR", "-MD", "-MT", "-arch:", "-openmp", "-Zc:__cplusplus", "-m"]
            .iter()
            .any(|start| flag.starts_with(start));
    }
    if let Some(name) = flag.strip_prefix("-fno-").or(flag.strip_prefix("-f")) {
        let name = name.split('=').next().unwrap_or_default();
        return FEATURES.iter().any(|it| it.0 == name) || listed("sanitize freestanding signed-char short-wchar", name);
    }
    flag.starts_with("-O") || flag.starts_with("-m") || listed("-pthread -ansi -nostdinc", flag)
}

fn starts_with_any(text: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| text.starts_with(start))
}

/// The value of `__cplusplus` or `__STDC_VERSION__` for a standard such as `gnu++17`, which is 0 for C90.
fn version_of(standard: &str, cpp: bool) -> Option<u32> {
    if standard.contains("++") != cpp {
        return None;
    }
    let year =
        standard.trim_start_matches("iso9899:").trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '+');
    Some(match (cpp, year) {
        (true, "98" | "03") => 199711,
        (true, "11" | "0x") => 201103,
        (true, "14" | "1y") => 201402,
        (true, "20" | "2a") => 202002,
        (true, "23" | "2b" | "") => 202302,
        (true, "26" | "2c") => 202400,
        (false, "89" | "90" | "1990") => 0,
        (false, "99" | "9x" | "1999") => 199901,
        (false, "11" | "1x" | "2011") => 201112,
        (false, "23" | "2x") => 202311,
        _ => return None,
    })
}

/// Directives, of which a later one overrides an earlier.
#[derive(Default)]
struct Directives(String);

impl Directives {
    /// Each of the list is `NAME` or `NAME=VALUE`.
    fn define(&mut self, list: &str) {
        for definition in list.split_ascii_whitespace() {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            self.0 += &format!("#define {name} {value}\n");
        }
    }

    fn undefine(&mut self, list: &str) {
        for definition in list.split_ascii_whitespace() {
            self.0 += &format!("#undef {}\n", definition.split('=').next().unwrap_or_default());
        }
    }

    fn set(&mut self, list: &str, is_on: bool) {
        if is_on { self.define(list) } else { self.undefine(list) }
    }
}

impl Toolchain {
    /// Its macros, as directives that follow those of a 64-bit little-endian machine.
    pub fn directives(&self, target: Target, cpp: bool) -> String {
        let machine = self.machine(target);
        let compiler = self.compiler.unwrap_or(match machine.system {
            System::Target(Target::Windows) if self.triple.is_none() => Compiler::Msvc,
            System::Target(Target::Macos) => Compiler::Clang,
            _ => Compiler::Gcc,
        });
        let is_mingw = self.triple.as_ref().is_some_and(|it| it.contains("mingw") || it.ends_with("-gnu"));
        let is_microsoft = machine.system == System::Target(Target::Windows) && compiler != Compiler::Gcc && !is_mingw;
        let mut macros = Directives::default();
        self.add_system(machine, is_microsoft, cpp, &mut macros);
        self.add_compiler(compiler, is_microsoft, &mut macros);
        add_sizes(machine, &mut macros);
        if !is_microsoft {
            self.add_gnu_limits(machine, &mut macros);
        }
        self.add_processor(machine, is_microsoft, &mut macros);
        self.add_language(cpp, &mut macros);
        if self.is_cl() {
            self.add_cl_switches(cpp, &mut macros);
        } else {
            self.add_switches(cpp, &mut macros);
        }
        if matches!(compiler, Compiler::Clang | Compiler::ClangCl) {
            self.add_clang_features(cpp, &mut macros);
        }
        macros.0
    }

    fn add_system(&self, machine: Machine, is_microsoft: bool, cpp: bool, macros: &mut Directives) {
        match machine.system {
            System::Target(Target::Linux) => {
                macros.define("__linux__ __linux __gnu_linux__ __unix__ __unix __ELF__");
                macros
                    .set("__GLIBC__=2 __GLIBC_MINOR__=36", !self.triple.as_ref().is_some_and(|it| it.contains("musl")));
                macros.set("_GNU_SOURCE", cpp);
                // Each stands for itself, since code that is built in a strict mode may use them as names.
                let is_strict = self.has("-ansi") || self.standard.as_ref().is_some_and(|it| !it.starts_with("gnu"));
                macros.set("linux=linux unix=unix", !is_strict);
            }
            System::Target(Target::Macos) => macros.define("__APPLE__ __MACH__ TARGET_OS_MAC"),
            System::Target(Target::Windows) => {
                macros.define("_WIN32 _WIN32_WINNT=0x0A00");
                macros.set("_WIN64", machine.processor.contains("64"));
                macros.set("__MINGW32__ WIN32", !is_microsoft);
                macros.set("__MINGW64__", !is_microsoft && machine.processor.contains("64"));
            }
            System::Other(own) => macros.define(own),
        }
    }

    fn add_compiler(&self, compiler: Compiler, is_microsoft: bool, macros: &mut Directives) {
        if is_microsoft {
            macros.define("_MSC_VER=1938 _MSC_EXTENSIONS");
        } else if self.compiler == Some(Compiler::Clang) {
            macros.define("__GNUC__=4 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=1");
        } else {
            macros.define(&format!("__GNUC__={} __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=0", self.version.unwrap_or(12)));
        }
        if matches!(compiler, Compiler::Clang | Compiler::ClangCl) {
            let major = self.version.unwrap_or(17);
            macros.define(&format!("__clang__ __llvm__ __clang_major__={major} __clang_minor__=0"));
        }
    }

    fn add_gnu_limits(&self, machine: Machine, macros: &mut Directives) {
        if listed("avr msp430", machine.processor) {
            return;
        }
        macros.define(GNU_LIMITS);
        if machine.processor.contains("64") {
            macros.define(GNU_ATOMICS);
        }
        if machine.processor.starts_with("x86") {
            macros.define("__LDBL_MANT_DIG__=64 __LDBL_MAX_EXP__=16384");
        }
        macros.define(if machine.system == System::Target(Target::Windows) || self.has("-fshort-wchar") {
            "__SIZEOF_WCHAR_T__=2 __WCHAR_MAX__=0xffff"
        } else {
            "__SIZEOF_WCHAR_T__=4 __WCHAR_MAX__=0x7fffffff"
        });
    }

    fn add_language(&self, cpp: bool, macros: &mut Directives) {
        let ansi = self.has("-ansi").then_some(if cpp { "c++98" } else { "c90" });
        let standard = self.standard.as_deref().filter(|it| it.contains("++") == cpp).or(ansi);
        let version = standard.and_then(|standard| version_of(standard, cpp));
        macros.set("__STRICT_ANSI__", !self.is_cl() && standard.is_some_and(|it| !it.starts_with("gnu")));
        if !cpp {
            return macros.set(&format!("__STDC_VERSION__={}L", version.unwrap_or(201710)), version != Some(0));
        }
        let version = version.unwrap_or(201703);
        macros.define(&format!("__cplusplus={version}L __cpp_exceptions=199711L __EXCEPTIONS"));
        macros.define("__cpp_rtti=199711L __GXX_RTTI");
        macros.set("__GXX_EXPERIMENTAL_CXX0X__", version >= 201103);
        macros.0 += "#ifdef __GNUC__\n#define __GNUG__ __GNUC__\n#endif\n";
        macros.0 += &format!("#ifdef _MSC_VER\n#define _MSVC_LANG {version}L\n#endif\n");
        for (_, features) in CPP_FEATURES.iter().filter(|(since, _)| *since <= version) {
            features.split_ascii_whitespace().for_each(|feature| macros.define(&format!("__cpp_{feature}")));
        }
    }

    fn add_switches(&self, cpp: bool, macros: &mut Directives) {
        match self.value("-O") {
            None | Some("0") => {}
            Some("s" | "z") => macros.define("__OPTIMIZE__ __OPTIMIZE_SIZE__"),
            Some("fast") => macros.define("__OPTIMIZE__ __FAST_MATH__ __FINITE_MATH_ONLY__"),
            Some(_) => macros.define("__OPTIMIZE__"),
        }
        macros.set("_REENTRANT", self.has("-pthread"));
        for flag in self.switches.iter().filter_map(|switch| switch.strip_prefix("-f")) {
            let (flag, is_on) = flag.strip_prefix("no-").map_or((flag, true), |rest| (rest, false));
            match flag.split_once('=').unwrap_or((flag, "")) {
                ("sanitize", kinds) => {
                    for kind in kinds.split(',').filter(|kind| listed("address thread memory", kind)) {
                        macros.set(&format!("__SANITIZE_{}__", kind.to_ascii_uppercase()), is_on);
                    }
                }
                ("freestanding", _) => macros.define(if is_on { "__STDC_HOSTED__=0" } else { "__STDC_HOSTED__" }),
                ("signed-char", _) => macros.set("__CHAR_UNSIGNED__", !is_on),
                (name, _) => {
                    let own = FEATURES.iter().filter(|it| it.0 == name).flat_map(|it| it.1.split(' '));
                    own.filter(|it| cpp || !it.starts_with("__cpp_")).for_each(|it| macros.set(it, is_on));
                }
            }
        }
    }

    fn add_cl_switches(&self, cpp: bool, macros: &mut Directives) {
        if let Some(runtime) = self.value("-M") {
            macros.define("_MT");
            macros.set("_DLL", runtime.starts_with('D'));
            macros.set("_DEBUG", runtime.ends_with('d'));
        }
        macros.set("_OPENMP=200203", self.value("-openmp").is_some());
        if cpp {
            macros.undefine("__EXCEPTIONS __GXX_RTTI __GXX_EXPERIMENTAL_CXX0X__");
            let unwinds = self.value("-EH").is_some_and(|model| !model.starts_with("s-") && !model.starts_with("a-"));
            macros.set("_CPPUNWIND __cpp_exceptions=199711L", unwinds);
            macros.set("_CPPRTTI __cpp_rtti=199711L", self.value("-GR") != Some("-"));
            if self.compiler == Some(Compiler::Msvc) && self.value("-Zc:__cplusplus") != Some("") {
                macros.define("__cplusplus=199711L");
            }
        }
    }

    fn add_clang_features(&self, cpp: bool, macros: &mut Directives) {
        macros.0 += "#define __has_feature(name) __feature_##name\n#define __has_extension(name) __feature_##name\n";
        let (start, features) = if cpp { ("cxx_", CLANG_CPP_FEATURES) } else { ("", CLANG_C_FEATURES) };
        features.split_ascii_whitespace().for_each(|name| macros.define(&format!("__feature_{start}{name}")));
        macros.define("__feature_cxx_exceptions=(__cpp_exceptions>0) __feature_cxx_rtti=(__cpp_rtti>0)");
        for kind in ["address", "thread", "memory"] {
            macros.define(&format!("__feature_{kind}_sanitizer=__SANITIZE_{}__", kind.to_ascii_uppercase()));
        }
    }

    fn add_processor(&self, machine: Machine, is_microsoft: bool, macros: &mut Directives) {
        macros.define(match (machine.processor, is_microsoft) {
            ("x86_64", true) => "_M_X64=100 _M_AMD64=100",
            ("x86_64", _) => "__x86_64__ __x86_64 __amd64__ __amd64",
            ("x86", true) => "_M_IX86=600",
            ("x86", _) => "__i386__ __i386",
            ("aarch64", true) => "_M_ARM64",
            ("aarch64", _) => "__aarch64__ __ARM_NEON __ARM_ARCH=8",
            ("arm", true) => "_M_ARM=7",
            ("arm", _) => "__arm__ __ARM_EABI__ __CHAR_UNSIGNED__",
            ("riscv64", _) => "__riscv __riscv_xlen=64 __CHAR_UNSIGNED__",
            ("riscv32", _) => "__riscv __riscv_xlen=32 __CHAR_UNSIGNED__",
            ("powerpc64", _) => "__powerpc__ __powerpc64__ __PPC__ __PPC64__ __CHAR_UNSIGNED__",
            ("powerpc", _) => "__powerpc__ __PPC__ __CHAR_UNSIGNED__",
            ("mips64", _) => "__mips__ __mips=64 __mips64",
            ("mips", _) => "__mips__ __mips=32",
            ("s390x", _) => "__s390__ __s390x__ __CHAR_UNSIGNED__",
            ("sparc64", _) => "__sparc__ __sparc __arch64__",
            ("loongarch64", _) => "__loongarch__ __loongarch64",
            ("wasm32", _) => "__wasm__ __wasm32__",
            ("xtensa", _) => "__xtensa__ __XTENSA__",
            ("m68k", _) => "__m68k__",
            ("avr", _) => "__AVR__ __AVR",
            ("msp430", _) => "__MSP430__",
            _ => "",
        });
        match machine.processor {
            "x86_64" | "x86" => self.add_x86_sets(machine.processor == "x86_64" && !is_microsoft, macros),
            "arm" | "aarch64" if !is_microsoft => self.add_arm_features(machine, macros),
            _ => {}
        }
    }

    fn add_x86_sets(&self, has_sse2: bool, macros: &mut Directives) {
        let mut sets = Vec::new();
        if has_sse2 {
            add_set("sse2", &mut sets);
        }
        let model = self.value("-march=").map(|model| if model == "native" { native_model() } else { model });
        for (_, own) in X86_MODELS.iter().filter(|(starts, _)| model.is_some_and(|it| starts_with_any(it, starts))) {
            own.split(' ').for_each(|set| add_set(set, &mut sets));
        }
        for switch in &self.switches {
            match (switch.strip_prefix("-mno-"), switch.as_str()) {
                (Some(removed), _) => sets.retain(|set| {
                    let mut needed = Vec::new();
                    add_set(set, &mut needed);
                    !needed.contains(&removed)
                }),
                (_, "-msse4") => add_set("sse4.2", &mut sets),
                (_, "-arch:AVX") => add_set("avx", &mut sets),
                (_, "-arch:AVX2") => add_set("avx2", &mut sets),
                (_, "-arch:AVX512") => add_set("avx512f", &mut sets),
                (_, switch) => add_set(switch.trim_start_matches("-m"), &mut sets),
            }
        }
        for set in sets.into_iter().filter(|set| self.compiler != Some(Compiler::Msvc) || set.starts_with("avx")) {
            macros.define(&format!("__{}__", set.to_ascii_uppercase().replace('.', "_")));
        }
    }

    fn add_arm_features(&self, machine: Machine, macros: &mut Directives) {
        let triple = self.triple.as_deref().unwrap_or_default();
        let model = self.value("-mcpu=").or(self.value("-march=")).unwrap_or(triple);
        for extension in model.split('+').skip(1) {
            ARM_EXTENSIONS.iter().filter(|it| it.0 == extension).for_each(|it| macros.define(it.1));
        }
        if machine.processor == "aarch64" {
            return macros.set("__arm64__", machine.system == System::Target(Target::Macos));
        }
        let usual = if triple.ends_with("hf") { "armv7" } else { "" };
        let find = |model| ARM_MODELS.iter().find(|(starts, _)| starts_with_any(model, starts)).map(|it| it.1);
        let own = find(model).or(find(usual)).unwrap_or("__ARM_ARCH=4");
        macros.define(own);
        macros.define(if machine.is_big_endian { "__ARMEB__" } else { "__ARMEL__" });
        if self.has("-mthumb") || own.contains("PROFILE=77") {
            macros.define("__thumb__");
            macros.set("__thumb2__", own.contains("ARCH=7") || own.contains("ARCH=8") && !own.contains("BASE"));
        }
        match self.value("-mfloat-abi=").unwrap_or(if triple.ends_with("hf") { "hard" } else { "soft" }) {
            "soft" => macros.define("__SOFTFP__"),
            convention => {
                let unit = self.value("-mfpu=").unwrap_or_default();
                macros.define(if unit.contains("-sp-") { "__ARM_FP=4" } else { "__ARM_FP=12" });
                macros.set("__ARM_PCS_VFP", convention == "hard");
                macros.set("__ARM_NEON __ARM_NEON__", unit.contains("neon") || model.contains("+simd"));
            }
        }
    }
}

fn add_sizes(machine: Machine, macros: &mut Directives) {
    let is_small = listed("avr msp430", machine.processor);
    let is_wide = machine.processor.contains("64") || machine.processor == "s390x" || machine.processor.is_empty();
    if is_wide && machine.system != System::Target(Target::Windows) {
        macros.define(
            "__LP64__ _LP64 __SIZEOF_LONG__=8 __SIZEOF_INT128__=16 __WORDSIZE=64 LONG_MAX=9223372036854775807L \
             ULONG_MAX=18446744073709551615UL __LONG_MAX__=LONG_MAX",
        );
    } else {
        macros.define("LONG_MAX=2147483647L ULONG_MAX=4294967295UL __SIZEOF_LONG__=4 __LONG_MAX__=LONG_MAX");
    }
    if !is_wide {
        let (bytes, bits) = if is_small { (2, 16) } else { (4, 32) };
        macros.define(&format!(
            "__SIZEOF_POINTER__={bytes} __SIZEOF_SIZE_T__={bytes} INTPTR_MAX=INT{bits}_MAX UINTPTR_MAX=UINT{bits}_MAX \
             PTRDIFF_MAX=INT{bits}_MAX SIZE_MAX=UINT{bits}_MAX"
        ));
    }
    if is_small {
        macros.define("__SIZEOF_INT__=2 __INT_MAX__=32767 INT_MAX=32767 UINT_MAX=65535U");
    }
    if machine.is_big_endian {
        macros.define("__BYTE_ORDER__=__ORDER_BIG_ENDIAN__ __BIG_ENDIAN__");
    }
}

/// Adds an instruction set, if it is one, and all that it brings.
fn add_set<'s>(set: &'s str, sets: &mut Vec<&'s str>) {
    let Some((_, brought)) = X86_SETS.iter().find(|(names, _)| listed(names, set)) else { return };
    if !sets.contains(&set) {
        sets.push(set);
        brought.split_ascii_whitespace().for_each(|other| add_set(other, sets));
    }
}

/// The value of `-march` that is nearest to this machine's processor.
fn native_model() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    for (model, is_supported) in [
        ("skylake-avx512", is_x86_feature_detected!("avx512vl")),
        ("skylake", is_x86_feature_detected!("adx")),
        ("haswell", is_x86_feature_detected!("avx2")),
        ("nehalem", is_x86_feature_detected!("sse4.2")),
    ] {
        if is_supported {
            return model;
        }
    }
    "x86-64"
}
