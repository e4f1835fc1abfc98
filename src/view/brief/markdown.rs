//! A brief as Markdown, and the schema of its JSON.

use std::sync::LazyLock;

use minijinja::Environment;
use minijinja::value::Serde;
use schemars::generate::SchemaSettings;

use super::report::Brief;
use crate::base::template;

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = template::environment();
    templates
        .add_template("brief", include_str!("../../../prompts/brief.jinja"))
        .expect("the built-in template parses");
    templates
});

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
