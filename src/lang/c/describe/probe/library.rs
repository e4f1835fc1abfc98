//! What a condition may use of the standard library, and how that is written in a file that may lack its header.

use std::ops::RangeInclusive;

use super::super::Subject;
use super::tokens::last_name;
use crate::base::words::listed;
use crate::lang::c::parse::{Kind, Node};
use crate::lang::c::preprocess;
use crate::lang::c::resolve::{Scope, Want};
use crate::lang::c::script::MacroKey;

/// Where a check gets a function from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    /// GCC and Clang have it under `__builtin_`.
    Compiler,
    /// `runtime.h` has it under `focal_`.
    Runtime,
    /// The same, so that the program need not link the math library. C++ has overloads, which come first.
    RuntimeMath,
    /// Only the math library has it, which a file with its header is taken to be linked with.
    MathHeader,
    Cpp,
}

/// The pure functions, with how many arguments they take.
static FUNCTIONS: [(&str, RangeInclusive<usize>, Provider); 13] = [
    ("strlen abs labs llabs fabs isnan isinf isfinite", 1..=1, Provider::Compiler),
    (
        "popcountll popcountl clz clzl clzll ctz ctzl ctzll bswap16 bswap32 bswap64 constant_p",
        1..=1,
        Provider::Compiler,
    ),
    ("strcmp strchr strrchr strstr strpbrk strspn strcspn expect", 2..=2, Provider::Compiler),
    ("strncmp memcmp memchr", 3..=3, Provider::Compiler),
    ("isalpha isdigit isalnum isspace isupper islower isprint isxdigit toupper tolower", 1..=1, Provider::Runtime),
    ("strnlen strcasecmp", 2..=2, Provider::Runtime),
    ("strncasecmp", 3..=3, Provider::Runtime),
    ("floor ceil trunc round", 1..=1, Provider::RuntimeMath),
    ("fmod fmin fmax", 2..=2, Provider::RuntimeMath),
    ("sqrt", 1..=1, Provider::MathHeader),
    ("pow", 2..=2, Provider::MathHeader),
    ("popcount", 1..=1, Provider::Cpp),
    ("min max", 2..=2, Provider::Cpp),
];

const OTHER_NAMES: &str = "NULL true false EOF CHAR_BIT static_cast reinterpret_cast const_cast dynamic_cast \
    size_t ssize_t ptrdiff_t intptr_t uintptr_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";
const LIMITED_TYPES: &str = "CHAR UCHAR SHRT USHRT INT UINT LONG ULONG LLONG ULLONG SIZE PTRDIFF";
const FLOAT_PROPERTIES: &str = "EPSILON MIN MAX DIG MANT_DIG MIN_EXP MAX_EXP MIN_10_EXP MAX_10_EXP";

/// Compilers gave this `__STDC_VERSION__` to drafts of C23.
const C23: u32 = 202_000;

fn function(name: &str) -> Option<&'static (&'static str, RangeInclusive<usize>, Provider)> {
    FUNCTIONS.iter().find(|it| listed(it.0, name))
}

pub(super) fn is_pure_function(name: &str) -> bool {
    function(name).is_some()
}

pub(super) fn check_arguments(name: &str, count: usize) -> Result<(), String> {
    match function(name) {
        Some((_, counts, _)) if !counts.contains(&count) => Err(format!("`{name}` has the wrong number of arguments")),
        _ => Ok(()),
    }
}

/// The checks run on this system, so its numbers are the right ones.
fn error_number(name: &str) -> Option<i32> {
    macro_rules! among {
        ($($known:ident)+) => {
            match name {
                $(stringify!($known) => Some(libc::$known),)+
                _ => None,
            }
        };
    }
    among! {
        E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EAFNOSUPPORT EAGAIN EALREADY EBADF EBADMSG EBUSY ECANCELED ECHILD
        ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK EDOM EEXIST EFAULT EFBIG EHOSTUNREACH EILSEQ EINPROGRESS EINTR
        EINVAL EIO EISCONN EISDIR ELOOP EMFILE EMLINK EMSGSIZE ENAMETOOLONG ENETDOWN ENETUNREACH ENFILE ENOBUFS ENODEV
        ENOENT ENOEXEC ENOLCK ENOMEM ENOSPC ENOSYS ENOTCONN ENOTDIR ENOTEMPTY ENOTSOCK ENOTSUP ENOTTY ENXIO EOPNOTSUPP
        EOVERFLOW EPERM EPIPE EPROTO ERANGE EROFS ESPIPE ESRCH ETIMEDOUT EWOULDBLOCK EXDEV
    }
}

/// What a standard macro stands for, in words that need no header.
fn macro_value(name: &str) -> Option<String> {
    if let Some(("FLT" | "DBL" | "LDBL", property)) = name.split_once('_')
        && listed(FLOAT_PROPERTIES, property)
    {
        return Some(format!("__{name}__"));
    }
    let value = match name {
        "errno" => "(*focal_errno())",
        "HUGE_VAL" => "__builtin_huge_val()",
        "HUGE_VALL" => "__builtin_huge_vall()",
        "HUGE_VALF" | "INFINITY" => "__builtin_inff()",
        "NAN" => "__builtin_nanf(\"\")",
        _ => return error_number(name).map(|number| number.to_string()),
    };
    Some(value.into())
}

impl Subject<'_, '_> {
    pub(super) fn is_standard_name(&self, name: &str) -> bool {
        let limited = name.strip_suffix("_MAX").or(name.strip_suffix("_MIN"));
        limited.is_some_and(|it| listed(LIMITED_TYPES, it.trim_end_matches(|c: char| c.is_ascii_digit())))
            || listed(OTHER_NAMES, name)
            || macro_value(name).is_some()
            || is_pure_function(name.trim_start_matches("__builtin_"))
            || name == "nullptr" && (self.is_cpp() || self.is_c23())
    }

    /// Whether it names one of the pure functions, and not the project's own of that name.
    pub(super) fn is_standard_callee(&self, callee: Node) -> bool {
        let name = last_name(callee.tokens());
        match callee.tokens() {
            _ if !is_pure_function(name) || callee.kind() == Kind::FieldExpression => false,
            [first, _, second, ..] if first.text == "std" => second.text == name,
            _ if callee.kind() == Kind::QualifiedIdentifier => false,
            _ => {
                let found = self.resolver.find_name(name.into(), &Scope::of(self.item), Want::Any);
                found.iter().all(|it| it.item.function().is_some() && self.resolver.definition(it.item).is_none())
            }
        }
    }

    /// The code for a standard macro, unless the project has its own meaning for the name.
    pub(super) fn standard_value(&self, name: &str) -> Option<String> {
        let value = macro_value(name)?;
        let is_own = self.source.output.macros.has(MacroKey::of(name))
            || self.is_template_parameter(name)
            || !self.resolver.find_name(name.into(), &Scope::of(self.item), Want::Any).is_empty();
        if is_own { None } else { Some(value) }
    }

    /// The code for a standard function. In parentheses it can be neither an unseen macro nor implicitly declared.
    pub(super) fn standard_callee(&self, name: &str) -> Result<String, String> {
        match function(name).map(|it| it.2) {
            Some(Provider::Compiler) => Ok(format!("__builtin_{name}")),
            Some(Provider::RuntimeMath) if self.is_cpp() && self.has_math_header() => Ok(format!("({name})")),
            Some(Provider::Runtime | Provider::RuntimeMath) => Ok(format!("focal_{name}")),
            Some(Provider::MathHeader) if self.has_math_header() || self.uses_name(name) => Ok(format!("({name})")),
            Some(Provider::MathHeader) => Err(format!("`{name}` needs <math.h>, which the file does not include")),
            Some(Provider::Cpp) if self.is_cpp() => Ok(format!("({name})")),
            _ => Err(format!("there is no `{name}`")),
        }
    }

    fn has_math_header(&self) -> bool {
        let unit = self.item.unit;
        let files = unit.seen.iter().chain([&unit.view.subject]);
        let mut includes = files.filter_map(|&file| self.workspace.files.outline(file)).flat_map(|it| &it.includes);
        includes.any(|include| listed("math.h tgmath.h cmath", &include.name.text))
    }

    fn is_c23(&self) -> bool {
        let version = preprocess::expand_text(self.source, "__STDC_VERSION__", true, &|_| false);
        version.first().is_some_and(|it| it.text.trim_end_matches('L').parse().is_ok_and(|date: u32| date >= C23))
    }
}
