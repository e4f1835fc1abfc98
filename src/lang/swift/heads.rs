//! The head of a type, an extension, a function or a computed property.

use tree_sitter::Node;

use super::Swift;
use crate::base::model::{Param, Signature};
use crate::lang::modular::ir::{Binding, Expr, Head, Parameter, Role, marks};
use crate::lang::modular::nodes::{
    child_of, children, children_in, children_of, comment_above, has_token, quoted, text_of,
};
use crate::lang::modular::reader::Reader;

fn modifiers(node: Node, text: &str) -> Vec<String> {
    children_in(node, "modifiers").into_iter().map(|it| quoted(it, text)).collect()
}

pub(super) fn visibility(node: Node, text: &str) -> &'static str {
    let said = |node| {
        modifiers(node, text).iter().find_map(|modifier| match modifier.as_str() {
            "public" | "open" => Some("public"),
            "private" | "fileprivate" => Some("private"),
            _ => None,
        })
    };
    // An extension's and a protocol's members are as they are.
    let keyword = |it: &Node| it.child_by_field_name("declaration_kind").map(|kind| text_of(kind, text));
    let lends = |it: &Node| matches!(keyword(it), Some("extension" | "protocol"));
    said(node).or_else(|| said(node.parent()?.parent().filter(lends)?)).unwrap_or("internal")
}

/// Each type parameter, as what it must conform to.
fn generics(reader: &Reader<Swift>, definition: Node) -> Vec<Binding> {
    let declared = children_in(definition, "type_parameters");
    let constrained = children_in(definition, "type_constraints").into_iter().filter_map(|it| it.named_child(0));
    let places = if definition.kind() == "class_declaration" { declared.len() } else { 0 };
    let bound = |(at, it): (usize, Node)| {
        let bounds = reader.types(it).pop()?;
        let value = if at < places { Expr::Parameter(at, bounds.into()) } else { bounds };
        Some(Binding::named(reader.text_of(it.named_child(0)?), value, Role::Alias))
    };
    declared.into_iter().chain(constrained).enumerate().filter_map(bound).collect()
}

fn of_type<'t>(reader: &Reader<Swift>, definition: Node<'t>, keyword: &str, head: Head<'t>) -> Head<'t> {
    let kind = match keyword {
        "struct" => "struct",
        "enum" => "enum",
        "protocol" => "interface",
        "extension" => "impl",
        _ => "class",
    };
    let bases = children_of(definition, "inheritance_specifier").into_iter().map(|it| reader.of_type(it)).collect();
    Head { kind: Some(kind), bases, extends: reader.declared(definition, "name").filter(|_| kind == "impl"), ..head }
}

/// One parameter as it is written, as what it accepts, and as the name that it binds.
fn parameter(reader: &Reader<Swift>, node: Node) -> Option<(Param, Parameter, Binding)> {
    let (names, written) = (children_of(node, "simple_identifier"), children(node).pop()?);
    let (label, name) = (Some(reader.text_of(*names.first()?)).filter(|it| *it != "_"), reader.text_of(*names.last()?));
    let (value, is_variadic) = (reader.of_type(written), reader.text_of(node).ends_with("..."));
    let accepted = Parameter {
        label: label.map(Into::into),
        needs_label: label.is_some(),
        value: value.clone(),
        is_optional: node.next_sibling().is_some_and(|it| reader.text_of(it) == "="),
        is_variadic,
    };
    let binding = Binding::named(name, if is_variadic { value.contained() } else { value }, Role::Declared);
    Some((Param::new(Some(name.into()), Some(quoted(written, reader.text))), accepted, binding))
}

fn function<'t>(reader: &Reader<Swift>, definition: Node<'t>, mut head: Head<'t>) -> Head<'t> {
    let (kind, mut params) = (definition.kind(), Vec::new());
    for (param, accepted, binding) in
        children_of(definition, "parameter").into_iter().filter_map(|it| parameter(reader, it))
    {
        head.distinction +=
            &format!("{}: {}, ", accepted.label.unwrap_or_default(), param.type_name.as_deref().unwrap_or_default());
        params.push(param);
        head.accepts.push(accepted);
        head.parameters.push(binding);
    }
    let mut parts = definition.children(&mut definition.walk()).collect::<Vec<_>>().into_iter();
    let after_arrow =
        parts.find(|it| reader.text_of(*it) == "->").and_then(|_| parts.find(|it| it.kind().ends_with("type")));
    let result = after_arrow.or_else(|| children(child_of(definition, "type_annotation")?).pop());
    let (code, said) = (child_of(definition, "function_body computed_property"), modifiers(definition, reader.text));
    if let Some(name @ ("deinit" | "subscript")) = kind.strip_suffix("_declaration") {
        head.name = name.into();
    }
    Head {
        signature: Some(Signature::new(params, result.map(|it| quoted(it, reader.text)))),
        returns: match kind {
            "init_declaration" => Some(Expr::Class.instance()),
            _ => result.map(|it| reader.of_type(it)),
        },
        body: code.map(|it| it.byte_range()),
        marks: marks([
            ("async", has_token(definition, "async")),
            ("static", said.iter().any(|it| it == "static" || it == "class") || has_token(definition, "class")),
            ("pure", code.is_none()),
            ("property", kind == "property_declaration"),
            ("constructor", kind == "init_declaration"),
            ("destructor", kind == "deinit_declaration"),
        ]),
        ..head
    }
}

pub(super) fn head<'t>(reader: &Reader<Swift>, definition: Node<'t>) -> Option<Head<'t>> {
    let attributes =
        modifiers(definition, reader.text).into_iter().filter_map(|it| it.strip_prefix('@').map(Into::into));
    let head = Head {
        comment: comment_above(definition, "", reader.text),
        decorators: attributes.collect(),
        visibility: visibility(definition, reader.text),
        parameters: generics(reader, definition),
        ..Head::new(reader.name(definition, "name"), definition)
    };
    Some(match reader.word(definition, "declaration_kind") {
        Some(keyword) => of_type(reader, definition, keyword, head),
        None => function(reader, definition, head),
    })
}
