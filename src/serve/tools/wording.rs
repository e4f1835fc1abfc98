//! The words of `prompts/tools.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

static WORDING: LazyLock<Wording> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../prompts/tools.toml")).expect("the file is built in, and a test reads it")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wording {
    instructions: String,
    messages: Messages,
    arguments: BTreeMap<String, String>,
    tools: BTreeMap<String, ToolWording>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Messages {
    pub cut: String,
    pub next_page: String,
    pub no_page: String,
    pub page_gone: String,
    pub cut_by_limit: String,
    pub unknown_tool: String,
    pub bad_arguments: String,
    pub ambiguous: String,
    pub not_built: String,
    pub source_needs: String,
    pub build_needs: String,
    pub out_needs: String,
    pub run_needs: String,
    pub runs_code: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolWording {
    description: String,
    #[serde(default)]
    arguments: BTreeMap<String, String>,
}

/// When to use which tool.
pub(crate) fn instructions() -> &'static str {
    &WORDING.instructions
}

pub(crate) fn messages() -> &'static Messages {
    &WORDING.messages
}

pub(super) fn description(tool: &str) -> &'static str {
    WORDING.tools.get(tool).map_or("", |wording| &wording.description)
}

pub(super) fn argument(tool: &str, name: &str) -> &'static str {
    let own = WORDING.tools.get(tool).and_then(|wording| wording.arguments.get(name));
    own.or_else(|| WORDING.arguments.get(name)).map_or("", String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_and_the_manual_match_the_tools() {
        let manual = include_str!("../../../docs/mcp.md");
        assert_eq!(WORDING.tools.len(), crate::serve::tools::all().len());
        for tool in crate::serve::tools::all() {
            let (name, properties) = (tool.name, tool.arguments["properties"].as_object().unwrap());
            let row = manual.lines().find(|line| line.starts_with(&format!("| `{name}` |"))).expect(name);
            assert_ne!(tool.description, "", "{name}");
            assert!(WORDING.tools[name].arguments.keys().all(|argument| properties.contains_key(argument)), "{name}");
            for (argument, property) in properties {
                assert_ne!(property["description"], "", "{name}.{argument}");
                assert!(property["type"].is_string(), "{name}.{argument}");
                assert!(row.contains(&format!("`{argument}`")), "docs/mcp.md lacks {name}.{argument}");
            }
        }
    }
}
