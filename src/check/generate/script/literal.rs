//! Values as C and C++ spell them.

use crate::check::generate::api::{Integer, Parameter, Shape};

/// A string literal. An octal escape cannot run into the next character, and a question mark could start a trigraph.
pub(crate) fn text(bytes: &[u8]) -> String {
    let mut spelt = String::from('"');
    for (at, &byte) in bytes.iter().enumerate() {
        let next = bytes.get(at + 1);
        match byte {
            b'"' | b'\\' => spelt.extend(['\\', byte.into()]),
            b'?' if next == Some(&b'?') || at > 0 && bytes[at - 1] == b'?' => spelt += "\\?",
            b'\n' => spelt += "\\n",
            b'\t' => spelt += "\\t",
            b'\r' => spelt += "\\r",
            b' '..=b'~' => spelt.push(byte.into()),
            _ if next.is_some_and(u8::is_ascii_digit) => spelt += &format!("\\{byte:03o}"),
            _ => spelt += &format!("\\{byte:o}"),
        }
    }
    spelt + "\""
}

/// Text that cannot end or start a comment.
pub(crate) fn comment(text: &str) -> String {
    text.replace(char::is_control, " ").replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_literal_or_comment() {
        assert_eq!(text(b"\"); a\\\x011 ??/ \xff"), r#""\"); a\\\0011 \?\?/ \377""#);
        assert_eq!(comment("a */ b\n/* c"), "a * / b / * c");
    }
}
