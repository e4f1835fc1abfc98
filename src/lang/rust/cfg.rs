//! `#[cfg(...)]`. The target's system and the default features are known; any other option may be on or off.

use tree_sitter::Node;

use super::heads::attributes;
use crate::base::model::Target;
use crate::lang::modular::nodes::{children_of, quoted, split_outside};

const MAX_DEPTH: u32 = 16;

/// What must hold for an item or a file to be compiled.
pub(super) fn of(node: Node, text: &str) -> Option<String> {
    let attributes = match node.kind() {
        "source_file" => children_of(node, "inner_attribute_item")
            .into_iter()
            .filter_map(|it| Some(quoted(it.named_child(0)?, text)))
            .collect(),
        kind if kind.ends_with("_item") || matches!(kind, "use_declaration" | "macro_definition") => {
            attributes(node, text)
        }
        _ => return None,
    };
    let all: Vec<_> = attributes.iter().filter_map(|it| it.strip_prefix("cfg(")?.strip_suffix(')')).collect();
    match all[..] {
        [] => None,
        [only] => Some(only.into()),
        _ => Some(format!("all({})", all.join(", "))),
    }
}

/// `None` if it is not known.
pub(super) fn holds(condition: &str, target: Target, is_default: &dyn Fn(&str) -> bool, depth: u32) -> Option<bool> {
    let family = if target == Target::Windows { "windows" } else { "unix" };
    let condition = condition.trim();
    if let Some((operator, rest)) = condition.split_once('(').filter(|_| depth < MAX_DEPTH) {
        let parts = split_outside(rest.strip_suffix(')')?, ',').into_iter().filter(|part| !part.trim().is_empty());
        let values: Vec<_> = parts.map(|part| holds(part, target, is_default, depth + 1)).collect();
        let decided_by = |value| {
            if values.contains(&Some(value)) { Some(value) } else { (!values.contains(&None)).then_some(!value) }
        };
        return match operator.trim() {
            "all" => decided_by(false),
            "any" => decided_by(true),
            "not" => (*values.first()?).map(|value| !value),
            _ => None,
        };
    }
    match condition.split_once('=').map(|(key, value)| (key.trim(), value.trim().trim_matches('"'))) {
        Some(("feature", feature)) => is_default(feature).then_some(true),
        Some(("target_os", system)) => Some(system == target.as_str()),
        Some(("target_family", name)) => Some(name == family),
        None if matches!(condition, "unix" | "windows") => Some(condition == family),
        _ => None,
    }
}
