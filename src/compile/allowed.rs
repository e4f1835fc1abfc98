//! Which of a project's flags a compiler here may be given.
//!
//! A cloned project chooses its flags, and compilers have many that run a program or write a file. So a flag is passed
//! on only if it is known to do neither, and to bear on what code means.

use crate::base::words::listed;

const WHOLE: &str = "-pthread -ansi -trigraphs";

/// What follows `-f` or `-fno-`, up to any `=`.
const LANGUAGE: &str = "PIC PIE pic pie access-control aligned-allocation aligned-new asm asynchronous-unwind-tables \
    blocks borland-extensions bracket-depth builtin char8_t check-new common concepts constexpr-depth \
    constexpr-loop-limit constexpr-ops-limit constexpr-steps coroutines coroutines-ts cx-limited-range cxx-exceptions \
    declspec delayed-template-parsing delete-null-pointer-checks dollars-in-identifiers elide-constructors exceptions \
    excess-precision exec-charset ext-numeric-literals extended-identifiers fast-math finite-math-only float-store \
    fp-contract freestanding gnu-keywords gnu89-inline hosted implicit-templates input-charset lax-vector-conversions \
    lifetime-dse math-errno ms-compatibility ms-compatibility-version ms-extensions non-call-exceptions \
    omit-frame-pointer openmp openmp-simd operator-names pack-struct permissive plan9-extensions \
    relaxed-template-template-args rounding-math rtti short-enums short-wchar signaling-nans signed-bitfields \
    signed-char signed-zeros single-precision-constant sized-deallocation strict-aliasing strict-enums \
    strict-flex-arrays strict-overflow template-depth threadsafe-statics trapping-math trapv trigraphs \
    unsafe-math-optimizations unsigned-bitfields unsigned-char unwind-tables use-cxa-atexit visibility \
    visibility-inlines-hidden wide-exec-charset wrapv wrapv-pointer zero-initialized-in-bss";

/// What follows `-m` or `-mno-`, up to any `=`.
const MACHINE: &str = "32 64 x32 3dnow abi abm adx aes align-double altivec arch arm asm big-endian bmi bmi2 clflushopt \
    clwb cmodel cpu crc32 crypto cx16 f16c float-abi float128 fma fma4 fp16-format fpmath fpu fsgsbase fxsr \
    general-regs-only gfni hard-float hle lasx little-endian long-double-64 long-double-80 long-double-128 lsx lzcnt \
    mmx movbe ms-bitfields outline-atomics pclmul popcnt power8-vector power9-vector prfchw rdrnd rdseed red-zone rtm \
    sha soft-float ssse3 stackrealign strict-align thumb tune unaligned-access vaes vpclmulqdq vsx vx waitpkg xop zarch";

/// The starts of the flags that come in families, after any `no-` is taken out.
const FAMILIES: &str = "-fbuiltin- -ftemplate-depth- -mamx- -mavx -msse -mxsave";

/// The starts of the flags that only say what to warn of, how well to optimize, and where the results go.
const ROUTINE: &str = "-M -O -W -g -pedantic -fcolor-diagnostics -fdiagnostics-color";

/// For all but the flags that name a folder or a header, which are spelt anew.
pub(super) fn is_allowed(flag: &str) -> bool {
    // A compiler hands a flag's value to its next stage as a word of its own, where `@file` means more flags.
    if let Some(name) = flag.strip_prefix("-D").or(flag.strip_prefix("-U")) {
        return name.starts_with(|first: char| first.is_alphabetic() || matches!(first, '_' | '$'));
    }
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let is_plain = |text: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-+.,:".contains(letter));
    if !is_plain(name) || !is_plain(value) || value.starts_with('-') {
        return false;
    }
    let name = name.replacen("-fno-", "-f", 1).replacen("-mno-", "-m", 1);
    name == "-std"
        || listed(WHOLE, flag)
        || name.strip_prefix("-f").is_some_and(|rest| listed(LANGUAGE, rest))
        || name.strip_prefix("-m").is_some_and(|rest| listed(MACHINE, rest))
        || FAMILIES.split(' ').any(|family| name.starts_with(family))
}

/// Whether leaving it out goes without saying.
pub(super) fn is_routine(flag: &str) -> bool {
    // These hand flags to another program.
    if ["-Wl,", "-Wa,", "-Wp,", "-gcc-"].iter().any(|start| flag.starts_with(start)) {
        return flag.starts_with("-Wp,-M");
    }
    listed("-c -w -pipe --", flag) || ROUTINE.split(' ').any(|start| flag.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::is_allowed;

    #[test]
    fn only_known_flags_with_plain_values_are_allowed() {
        let known = "-std=gnu++17 -DF(x)=@x -U_X -pthread -fPIC -fno-exceptions -fvisibility=hidden -fno-builtin-memcmp \
            -march=armv8-a+crc -mno-avx512f -msse4.2 -m64";
        for flag in known.split(' ') {
            assert!(is_allowed(flag), "{flag}");
        }
        let others = "-Btools -fplugin=p.so -fno-new-thing -fcompare-debug=-Btools -fmodule-mapper=x -fuse-ld=x -specs=x \
            -Wl,-x -Wa,-x -Wp,-x --config=x -MFx -mllvm -mllvm=-x -module-dependency-dir @x -D@x -U@x -D -march=@x \
            -march=../x -fvisibility=-Bx -pthread=x -std=$(x)";
        for flag in others.split(' ') {
            assert!(!is_allowed(flag), "{flag}");
        }
    }
}
