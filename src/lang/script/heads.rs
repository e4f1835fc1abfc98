//! The head of a function or a class: the name that it goes by, its parameters, decorators and comment.

use std::borrow::Cow;

use tree_sitter::Node;

use super::bindings::parameters;
use super::comments::{comment, tagged};
use super::expressions::reader;
use super::routes;
use crate::base::model::{Param, Signature};
use crate::base::selector::last_name;
use crate::base::words::listed;
use crate::lang::modular::ir::{Binding, Expr, Head, Role, marks};
use crate::lang::modular::nodes::{children, leading, quoted, text_of};

pub(super) fn is_function(node: Node) -> bool {
    const KINDS: &str = "function_declaration generator_function_declaration function_expression generator_function \
        arrow_function method_definition abstract_method_signature method_signature";
    node.is_named() && listed(KINDS, node.kind())
}

pub(super) struct Naming<'n, 't> {
    name: Cow<'t, str>,
    /// The node that gives the name.
    holder: Node<'n>,
    /// Whether it is a member of something that is no definition, so that the name is not in scope.
    is_detached: bool,
}

/// In source order, without the `@`.
pub(super) fn decorators(definition: Node, text: &str) -> Vec<String> {
    let holders = [
        definition.parent().filter(|it| matches!(it.kind(), "export_statement" | "public_field_definition")),
        Some(definition),
    ];
    let above = leading(definition, "decorator").into_iter().rev();
    let mut all: Vec<_> =
        above.chain(holders.into_iter().flatten().flat_map(children)).filter(|it| it.kind() == "decorator").collect();
    all.sort_by_key(Node::start_byte);
    all.dedup();
    all.into_iter().map(|it| quoted(it, text).trim_start_matches('@').into()).collect()
}

/// A function, a class or an object with functions is a definition if it has a name, or is bound to one.
pub(super) fn naming<'n, 't>(node: Node<'n>, text: &'t str) -> Option<Naming<'n, 't>> {
    let reader = reader(text);
    let is_method = |it: Node| is_function(it.child_by_field_name("value").unwrap_or(it));
    let is_class = node.is_named()
        && listed(
            "class class_declaration abstract_class_declaration interface_declaration enum_declaration",
            node.kind(),
        );
    let is_object = node.kind() == "object" && children(node).into_iter().any(is_method);
    if !(is_class || is_object || is_function(node)) {
        return None;
    }
    // React's wrappers give what is as good as the function that they are given.
    let wraps = |call: Node| {
        reader.word(call, "function").is_some_and(|it| listed("memo forwardRef useCallback", last_name(it)))
    };
    let is_wrapper = |it: &Node| match it.kind() {
        "arguments" => {
            it.parent().is_some_and(wraps)
                && it.named_child(0).is_some_and(|it| it.byte_range().contains(&node.start_byte()))
        }
        "call_expression" => wraps(*it),
        kind => listed("parenthesized_expression as_expression satisfies_expression", kind),
    };
    let parent = std::iter::successors(node.parent(), Node::parent).find(|it| !is_wrapper(it))?;
    let in_object = |object: Node| {
        let is_exports = object.parent().and_then(|it| reader.word(it, "left")) == Some("module.exports");
        object.kind() == "object" && !is_exports && naming(object, text).is_none()
    };
    let own = reader.word(node, "name");
    if let Some(route) = routes::handled_by(node, text).filter(|_| own.is_none()) {
        return Some(Naming { name: route.into(), holder: node, is_detached: true });
    }
    let (name, holder, is_detached) = match parent.kind() {
        "variable_declarator" | "public_field_definition" => {
            let name = parent.child_by_field_name("name").filter(|it| !it.kind().ends_with("pattern"))?;
            (text_of(name, text), parent, false)
        }
        "export_statement" if own.is_none() => ("default", parent, false),
        _ if is_object => return None,
        "pair" => (reader.word(parent, "key")?, parent, in_object(parent.parent()?)),
        "assignment_expression" => {
            let left = parent.child_by_field_name("left")?;
            match (reader.word(left, "object"), reader.word(left, "property")) {
                (Some("module"), Some("exports")) => ("default", parent, false),
                (Some(object), name) => (name?, parent, !matches!(object, "exports" | "module.exports")),
                (None, _) => (own?, node, false),
            }
        }
        _ => (own?, node, in_object(parent)),
    };
    Some(Naming { name: name.into(), holder, is_detached })
}

pub(super) fn head<'t>(definition: Node<'t>, text: &str, is_member: bool) -> Option<Head<'t>> {
    let (reader, Naming { name, holder, is_detached }) = (reader(text), naming(definition, text)?);
    let is_statement = |it: &Node| {
        listed("lexical_declaration variable_declaration expression_statement", it.kind()) && children(*it).len() == 1
            || it.kind() == "export_statement"
    };
    let whole = std::iter::successors(Some(holder), |it| it.parent().filter(is_statement)).last()?;
    let parts: Vec<_> =
        [definition, holder, whole].iter().flat_map(|it| it.children(&mut it.walk()).collect::<Vec<_>>()).collect();
    let has = |word: &str| parts.iter().any(|it| !it.is_named() && it.kind() == word);
    let marks = marks([
        ("async", has("async")),
        ("static", has("static")),
        ("property", has("get")),
        ("accessor", has("set")),
        ("pure", definition.kind().ends_with("signature")),
        ("constructor", is_member && name == "constructor"),
        ("object", definition.kind() == "object"),
        ("detached", is_detached),
    ]);
    let written = |node: Node, field| {
        Some(quoted(node.child_by_field_name(field)?, text).trim_start_matches([':', ' ']).to_owned())
    };
    let parameter = |it: Node| Param::new(written(it, "pattern").or(Some(quoted(it, text))), written(it, "type"));
    let params = parameters(definition).into_iter().map(parameter).collect();

    let mut bases = Vec::new();
    let mut open = children(definition);
    open.retain(|it| matches!(it.kind(), "class_heritage" | "extends_type_clause"));
    while let Some(node) = open.pop() {
        match node.kind() {
            "class_heritage" | "extends_clause" | "implements_clause" | "extends_type_clause" => {
                open.extend(children(node))
            }
            "type_arguments" => {}
            _ => bases.insert(0, reader.value(node)),
        }
    }
    let decorators = decorators(definition, text);
    let modifier = parts.iter().find(|it| it.kind() == "accessibility_modifier").map(|it| text_of(*it, text));
    let comment = comment(whole, text);
    let documented =
        tagged(&comment, "@param").map(|(name, value)| Binding::new(Expr::Name(name.into()), value, Role::Assigned));
    Some(Head {
        kind: match definition.kind() {
            "interface_declaration" => Some("interface"),
            "enum_declaration" => Some("enum"),
            _ => None,
        },
        signature: is_function(definition).then(|| Signature::new(params, written(definition, "return_type"))),
        parameters: parameters(definition)
            .into_iter()
            .flat_map(|it| reader.parameter(it, Expr::Unknown))
            .chain(documented)
            .collect(),
        receiver: is_member.then(|| "this".into()),
        returns: reader.declared(definition, "return_type").or_else(|| Some(tagged(&comment, "@return").next()?.1)),
        comment,
        bases,
        routes: routes::of_method(definition, &decorators, text),
        decorators,
        visibility: match modifier {
            Some("protected") => "protected",
            _ if modifier == Some("private") || name.starts_with('#') => "private",
            _ => "public",
        },
        marks,
        ..Head::new(name, whole)
    })
}
