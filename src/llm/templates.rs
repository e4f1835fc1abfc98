//! The templates in `prompts/`, built in or replaced by the user's.

use std::path::Path;

use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::record::digest;

pub(crate) const SYSTEM: &str = "system.jinja";
pub(crate) const SUMMARY: &str = "summary.jinja";
pub(crate) const PART_SYSTEM: &str = "part_system.jinja";
pub(crate) const PART: &str = "part.jinja";
pub(crate) const ROLLUP_SYSTEM: &str = "rollup_system.jinja";
pub(crate) const ROLLUP: &str = "rollup.jinja";
pub(crate) const HINT_SYSTEM: &str = "hint_system.jinja";
pub(crate) const HINT: &str = "hint.jinja";
const COMPLAINT: &str = "complaint.jinja";

const BUILT_IN: &[(&str, &str)] = &[
    (SYSTEM, include_str!("../../prompts/system.jinja")),
    (SUMMARY, include_str!("../../prompts/summary.jinja")),
    (PART_SYSTEM, include_str!("../../prompts/part_system.jinja")),
    (PART, include_str!("../../prompts/part.jinja")),
    (ROLLUP_SYSTEM, include_str!("../../prompts/rollup_system.jinja")),
    (ROLLUP, include_str!("../../prompts/rollup.jinja")),
    (HINT_SYSTEM, include_str!("../../prompts/hint_system.jinja")),
    (HINT, include_str!("../../prompts/hint.jinja")),
    (COMPLAINT, include_str!("../../prompts/complaint.jinja")),
];

pub(crate) struct Templates {
    templates: Environment<'static>,
    /// Stored with each record.
    pub hash: String,
}

impl Templates {
    /// A file in `folder` replaces the built-in template of its name.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        if let Some(folder) = folder
            && !BUILT_IN.iter().any(|(name, _)| folder.join(name).exists())
        {
            let names = BUILT_IN.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
            return Err(Error::bad_file(folder, format!("a folder of prompts needs any of {names}, and it has none")));
        }
        let mut templates = crate::base::template::environment();
        let mut sources = Vec::new();
        for &(name, built_in) in BUILT_IN {
            let source = match folder.map(|folder| folder.join(name)).filter(|path| path.exists()) {
                Some(path) => crate::base::source::decode(std::fs::read(&path).map_err(Error::io("read", &path))?),
                None => built_in.to_owned(),
            };
            let source = source.replace("\r\n", "\n");
            templates.add_template_owned(name, source.clone()).map_err(broken)?;
            sources.push(source);
        }
        Ok(Self { templates, hash: digest(sources.iter().map(String::as_str)) })
    }

    pub fn render(&self, name: &str, values: &impl Serialize) -> Result<String> {
        let text = self.templates.get_template(name).and_then(|template| template.render(Serde(values)));
        Ok(text.map_err(broken)?.trim().to_owned())
    }

    pub fn word_complaints(&self, complaints: &[impl Serialize]) -> Result<Vec<String>> {
        complaints.iter().map(|complaint| self.render(COMPLAINT, complaint)).collect()
    }
}

fn broken(error: minijinja::Error) -> Error {
    Error::BadTemplate { problem: error.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_replaces_templates_and_its_mistakes_are_named() {
        let folder = tempfile::tempdir().unwrap();
        let load = || Templates::load(Some(folder.path()));
        assert!(load().err().unwrap().to_string().contains("has none"));
        std::fs::write(folder.path().join(SYSTEM), "{% if %}").unwrap();
        assert!(load().err().unwrap().to_string().contains(SYSTEM));
        std::fs::write(folder.path().join(SYSTEM), "Be brief.").unwrap();
        assert_eq!(load().unwrap().render(SYSTEM, &()).unwrap(), "Be brief.");
    }
}
