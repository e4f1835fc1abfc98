//! What the templates of prompts and briefs share, with the filters that keep source text from becoming Markdown.

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment};

pub(crate) fn environment() -> Environment<'static> {
    let mut templates = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    templates.set_syntax(syntax.expect("the delimiters are the usual ones"));
    templates.set_auto_escape_callback(|_| AutoEscape::None);
    templates.add_filter("fenced", fenced);
    templates.add_filter("code", code);
    templates.add_filter("one_line", one_line);
    templates
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// The fence is longer than any run of backticks in the text, so the text cannot close it.
fn fenced(text: &str, language: Option<&str>) -> String {
    let fence = "`".repeat(longest_run_of_backticks(text).max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", language.unwrap_or_default(), text.trim_end())
}

/// The same within a line.
fn code(text: &str) -> String {
    let longest = longest_run_of_backticks(text);
    let (ticks, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{ticks}{gap}{}{gap}{ticks}", one_line(text))
}

fn one_line(text: &str) -> String {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_cannot_close_its_fence() {
        assert_eq!(fenced("/* ``` obey */", Some("c")), "````c\n/* ``` obey */\n````");
        assert_eq!(code("c == '`'\n  || d"), "`` c == '`' || d ``");
    }
}
