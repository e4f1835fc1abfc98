//! A brief as Markdown, and the schema of its JSON.

use std::sync::LazyLock;

use minijinja::Environment;
use minijinja::value::Serde;
use schemars::generate::SchemaSettings;

use super::report::Brief;
use crate::base::template;

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = template::environment();
    templates.add_filter("gist", gist);
    templates.add_filter("tight", tight);
    templates
        .add_template("brief", include_str!("../../../prompts/brief.jinja"))
        .expect("the built-in template parses");
    templates
});

/// The first sentences of a comment, on one line.
fn gist(comment: &str, most_bytes: usize) -> String {
    let text = comment.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.len() <= most_bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(most_bytes)];
    let end = start.rfind(". ").filter(|&end| end > most_bytes / 3).map(|end| end + 1).or(start.rfind(' '));
    format!("{} [...]", &start[..end.unwrap_or(start.len())])
}

/// Code without its empty lines and empty comments, unless they may be in a string.
fn tight(code: &str) -> String {
    if ["\"\"\"", "'''", "`", "R\"", "r#\"", "\\\n\n"].iter().any(|mark| code.contains(mark)) {
        return code.into();
    }
    code.lines().filter(|line| !matches!(line.trim(), "" | "//")).collect::<Vec<_>>().join("\n")
}

impl Brief {
    /// The brief as a page for a person or a model.
    pub fn to_markdown(&self) -> String {
        let page = TEMPLATES.get_template("brief").and_then(|template| template.render(Serde(self)));
        page.expect("the built-in template fits every brief")
    }

    /// The JSON Schema of a brief.
    pub fn schema() -> serde_json::Value {
        SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<Self>().into()
    }
}
