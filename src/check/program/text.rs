//! Fills templates of C. Text from source or from a model goes only into literals and comments, escaped.

use minijinja::value::Serde;
use serde::Serialize;

use crate::base::error::{Error, Result};

/// A string literal of C and of C++. A question mark could start a trigraph.
pub(crate) fn literal(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' | '?' => format!("\\{letter}"),
        _ if letter.is_control() => letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        _ => letter.into(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

pub(crate) fn comment(text: &str) -> String {
    text.replace(char::is_control, " ").replace("*/", "* /").replace("/*", "/ *")
}

/// The template has the filters `literal` and `comment`.
pub(crate) fn render(template: &str, values: &impl Serialize) -> Result<String> {
    let mut templates = crate::base::template::environment();
    templates.add_filter("literal", literal);
    templates.add_filter("comment", comment);
    let broken = |error: minijinja::Error| Error::Invalid(format!("a template failed: {error}; report this"));
    Ok(templates.render_str(template, Serde(values)).map_err(broken)?.trim_end().to_owned() + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_literal_or_comment() {
        assert_eq!(literal("\"); a\\\n1 ??/ é"), r#""\"); a\\\0121 \?\?/ é""#);
        assert_eq!(comment("a */ b\n/* c"), "a * / b / * c");
    }
}
