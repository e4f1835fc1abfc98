//! Values as C and C++ spell them.

use crate::check::generate::api::{Integer, Parameter, Shape, is_untyped_pointer};
use crate::check::generate::search::input::ORDER;
pub(crate) use crate::check::program::text::{comment, literal as text};

/// What `Value::Item` stands for.
pub(crate) const ITEM: &str =
    "/* The same address for the same number. It also reads as an int or a string, in the numbers' order. */
static void *focal_item(int n) {
    static long long items[255][8];
    items[n][0] = n + 1;
    return items[n];
}
";

/// Whether a callback orders two elements, as that of `qsort` does.
pub(crate) fn is_comparator(parameters: &[String], returns: &Parameter) -> bool {
    let is_signed = matches!(returns.shape, Shape::Integer(kind) if kind.is_signed);
    is_signed && parameters.len() == 2 && parameters.iter().all(|it| is_untyped_pointer(it) && it.contains("const"))
}

/// A limit goes by its name in `<stdint.h>`.
pub(crate) fn integer(value: i128, kind: Integer) -> String {
    if kind.is_character && (0x20..0x7f).contains(&value) {
        let letter = char::from(value as u8);
        return format!("'{}{letter}'", if matches!(letter, '\'' | '\\') { "\\" } else { "" });
    }
    let limits = [64, 32].into_iter().flat_map(|bits: u32| {
        let half = 1i128 << (bits - 1);
        [
            (format!("UINT{bits}_MAX"), 2 * half - 1),
            (format!("INT{bits}_MAX"), half - 1),
            (format!("INT{bits}_MIN"), -half),
        ]
    });
    for (name, limit) in limits {
        match value - limit {
            0 => return name,
            gap @ -16..0 if limit > 0 => return format!("{name} - {}", -gap),
            gap @ 1..=16 if limit < 0 => return format!("{name} + {gap}"),
            _ => {}
        }
    }
    let suffix = if value > i64::MAX.into() { "u" } else { "" };
    if value > 0xffff { format!("{value:#x}{suffix}") } else { value.to_string() }
}

/// It needs no header.
pub(crate) fn real(value: f64) -> String {
    match value {
        _ if value.is_nan() => "__builtin_nan(\"\")".into(),
        f64::INFINITY => "__builtin_inf()".into(),
        f64::NEG_INFINITY => "-__builtin_inf()".into(),
        _ => format!("{value:?}"),
    }
}

/// An enumerator, or flags joined by `|`, with a number for what no name covers.
pub(crate) fn choice(value: i128, names: &[(String, i128)], is_flags: bool) -> (String, bool) {
    if let Some((name, _)) = names.iter().find(|it| it.1 == value) {
        return (name.clone(), true);
    }
    let (mut parts, mut rest) = (Vec::new(), value);
    for (name, bits) in names.iter().filter(|it| is_flags && it.1 > 0) {
        if rest & bits == *bits {
            parts.push(name.clone());
            rest &= !bits;
        }
    }
    if rest != 0 || parts.is_empty() {
        parts.push(rest.to_string());
    }
    (parts.join(" | "), false)
}

/// Declares `name` with a type that is spelt as in a cast.
pub(crate) fn declaration(spelt: &str, name: &str) -> String {
    if spelt.contains(['(', '[']) && !spelt.trim_end().ends_with('>') {
        return format!("__typeof__({spelt}) {name}");
    }
    let base = spelt.trim_end_matches(['*', '&', ' ']);
    format!("{base} {}{name}", spelt[base.len()..].replace(' ', ""))
}

/// A function that takes those parameters and returns that number, or zeros if it returns something else.
pub(crate) fn callback(name: &str, parameters: &[String], returns: &Parameter, result: i128, is_cpp: bool) -> String {
    if result == ORDER && is_comparator(parameters, returns) {
        let (head, order) =
            (declaration(&returns.spelt, name), "*(const unsigned char *)a - *(const unsigned char *)b");
        return format!("static {head}(const void *a, const void *b) {{ return a && b ? {order} : 0; }}\n");
    }
    let result = result % ORDER;
    let named = |(at, spelt): (usize, &String)| {
        if is_cpp || spelt == "..." { spelt.clone() } else { declaration(spelt, &format!("unused_{}", at + 1)) }
    };
    let list: Vec<_> = parameters.iter().enumerate().map(named).collect();
    let list = if list.is_empty() { "void".into() } else { list.join(", ") };
    let used =
        (1..=parameters.iter().filter(|it| !is_cpp && *it != "...").count()).map(|at| format!("(void)unused_{at}; "));
    let body = match returns.shape {
        Shape::Nothing => String::new(),
        Shape::Bool => format!("return {}; ", result.abs()),
        Shape::Integer(_) | Shape::Real { .. } => format!("return {result}; "),
        _ if is_cpp => "return {}; ".into(),
        _ => format!("return ({}){{0}}; ", returns.spelt),
    };
    let spelt = if matches!(returns.shape, Shape::Nothing) { "void" } else { &returns.spelt };
    format!("static {}({list}) {{ {}{body}}}\n", declaration(spelt, name), used.collect::<String>())
}
