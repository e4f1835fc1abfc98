//! Fills templates of C. Text from source or from a model goes only into literals and comments, escaped.

use minijinja::value::Serde;
use serde::Serialize;

use crate::base::error::{Error, Result};

/// A string literal. An octal escape cannot run into the next character, and a question mark could start a trigraph.
pub(crate) fn literal(bytes: &[u8]) -> String {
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

/// The template has the filters `literal` and `comment`.
pub(crate) fn render(template: &str, values: &impl Serialize) -> Result<String> {
    let mut templates = crate::base::template::environment();
    templates.add_filter("literal", |text: &str| literal(text.as_bytes()));
    templates.add_filter("comment", comment);
    let broken = |error: minijinja::Error| Error::Invalid(format!("a template failed: {error}; report this"));
    Ok(templates.render_str(template, Serde(values)).map_err(broken)?.trim_end().to_owned() + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_literal_or_comment() {
        assert_eq!(literal(b"\"); a\\\x011 ??/ \xff"), r#""\"); a\\\0011 \?\?/ \377""#);
        assert_eq!(comment("a */ b\n/* c"), "a * / b / * c");
    }
}
