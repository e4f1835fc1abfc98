//! Fills the templates. Text from source or from a model goes only into literals and comments, escaped.

use std::path::Path;

use minijinja::value::Serde;
use serde::Serialize;
use serde_json::json;

use super::{folder::Folder, makefile, report::Stub, smoke::Smoke};
use crate::base::error::{Error, Result};
use crate::base::{model::Place, record::Scenario};
use crate::compile::Compilation;
use crate::index::query::makers::Lifecycle;
use crate::lang::native::Invocation;

/// How many words of a scenario go into its test's name.
const NAME_WORDS: usize = 8;

#[derive(Serialize)]
struct Pending<'s> {
    name: String,
    #[serde(flatten)]
    scenario: &'s Scenario,
}

#[derive(Serialize)]
pub(super) struct Skeleton<'s> {
    cpp: bool,
    title: String,
    unit: String,
    suite: String,
    namespaces: Vec<String>,
    pending: Vec<Pending<'s>>,
    lifecycles: &'s [Lifecycle],
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// A string literal of C and of C++. A question mark could start a trigraph.
fn literal(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' | '?' => format!("\\{letter}"),
        _ if letter.is_control() => letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        _ => letter.into(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

fn comment(text: &str) -> String {
    text.replace(char::is_control, " ").replace("*/", "* /").replace("/*", "/ *")
}

fn render(template: &str, values: &impl Serialize) -> Result<String> {
    let mut templates = crate::base::template::environment();
    templates.add_filter("literal", literal);
    templates.add_filter("comment", comment);
    let broken = |error: minijinja::Error| Error::Invalid(format!("a harness template failed: {error}; report this"));
    Ok(templates.render_str(template, Serde(values)).map_err(broken)?.trim_end().to_owned() + "\n")
}

pub(super) fn write_stubs<'s>(folder: &mut Folder, stubs: impl Iterator<Item = &'s Stub>) -> Result<()> {
    let values = json!({ "stubs": stubs.collect::<Vec<_>>() });
    folder.write("support/stubs.c", &render(include_str!("templates/stubs.c.jinja"), &values)?)
}

impl<'s> Skeleton<'s> {
    pub fn new(
        function: &Place,
        compilation: &Compilation,
        invocation: Option<&Invocation>,
        scenarios: &'s [Scenario],
        lifecycles: &'s [Lifecycle],
    ) -> Result<Self> {
        let unit = compilation.unit.clone();
        if unit.contains(|letter: char| letter == '"' || letter.is_control()) {
            return Err(Error::Invalid(format!("no #include can name {unit:?}; rename that file")));
        }
        let pending = scenarios.iter().zip(1..).map(|(scenario, number)| {
            let given: String = words(&scenario.given).take(NAME_WORDS).map(|word| format!("_{word}")).collect();
            Pending { name: format!("scenario_{number}{}", given.to_lowercase()), scenario }
        });
        Ok(Self {
            cpp: compilation.is_cpp(),
            title: format!("{} in {}", function.qualified_name, function.file),
            suite: words(&function.name).chain(["Test"]).collect(),
            namespaces: invocation.map(|it| it.namespaces.clone()).unwrap_or_default(),
            pending: pending.collect(),
            lifecycles,
            unit,
        })
    }

    pub fn tests_file(&self) -> &'static str {
        if self.cpp { "tests.cc" } else { "tests.c" }
    }

    pub fn tests(&self, smoke: &Smoke) -> Result<String> {
        let mut values = json!(self);
        values["smoke"] = json!(smoke);
        let [c, cpp] = [include_str!("templates/tests.c.jinja"), include_str!("templates/tests.cc.jinja")];
        render(if self.cpp { cpp } else { c }, &values)
    }

    /// Writes all that does not depend on what the compiler and the linker say.
    pub fn write_support(&self, folder: &mut Folder, root: &Path) -> Result<()> {
        let values = json!({ "cpp": self.cpp, "project": makefile::project(root, &folder.path)? });
        folder.offer("Makefile", &render(include_str!("templates/Makefile.jinja"), &values)?)?;
        folder.offer(".gitignore", "/build/\n")?;
        folder.write("support/rules.mk", include_str!("templates/rules.mk"))?;
        folder.write("support/focal_test.h", include_str!("templates/focal_test.h"))?;
        folder.write("support/focal_test.c", include_str!("templates/focal_test.c"))?;
        if self.cpp {
            folder.write("support/focal_test.hpp", include_str!("templates/focal_test.hpp"))?;
        }
        folder.write("support/test_subject.h", &render(include_str!("templates/test_subject.h.jinja"), self)?)
    }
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
