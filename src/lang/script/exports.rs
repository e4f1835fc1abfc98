//! What a statement exports, as an ES module or through `module.exports`.

use tree_sitter::Node;

use super::expressions::reader;
use crate::lang::modular::nodes::{children, children_in, children_of, has_token};

/// Each name in the file, and the name that it is exported as.
pub(super) fn of<'t>(statement: Node, text: &'t str) -> Vec<(&'t str, &'t str)> {
    let reader = reader(text);
    // What has no name of its own is defined under the one that it is exported as.
    let named =
        |value: Node, exported| (if value.kind() == "identifier" { reader.text_of(value) } else { exported }, exported);
    if let (Some(left), Some(right)) = (statement.child_by_field_name("left"), statement.child_by_field_name("right")) {
        let member = |it: Node| match it.child_by_field_name("value") {
            Some(value) => Some(named(value, reader.word(it, "key")?)),
            None => Some(named(it, reader.word(it, "name").unwrap_or(reader.text_of(it))))
                .filter(|_| it.kind() != "spread_element"),
        };
        return match (reader.word(left, "object"), reader.word(left, "property")) {
            (Some("module"), Some("exports")) if right.kind() == "object" => {
                children(right).into_iter().filter_map(member).collect()
            }
            (Some("module"), Some("exports")) => vec![named(right, "default")],
            (Some("exports" | "module.exports"), Some(name)) => vec![named(right, name)],
            _ => Vec::new(),
        };
    }
    if let Some(value) = statement.child_by_field_name("value") {
        return vec![named(value, "default")];
    }
    let declared = statement.child_by_field_name("declaration").into_iter();
    let declared = declared.flat_map(|it| children_of(it, "variable_declarator").into_iter().chain([it]));
    let specified = children_in(statement, "export_clause");
    let one = |it: Node| {
        let own = reader.word(it, "name").filter(|name| !name.starts_with(['{', '[']))?;
        Some((own, if has_token(statement, "default") { "default" } else { reader.word(it, "alias").unwrap_or(own) }))
    };
    declared.chain(specified).filter_map(one).collect()
}
