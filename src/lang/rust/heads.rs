//! The head of an item: its name, generics, parameters, attributes and comment.

use tree_sitter::Node;

use super::{Rust, routes};
use crate::base::model::{Param, Signature};
use crate::base::{selector::last_name, words::listed};
use crate::lang::modular::ir::{Binding, Expr, Head, Parameter, Role, marks};
use crate::lang::modular::nodes::{
    child_of, children_at, comment_above, enclosing, leading, quoted, text_of, words_in,
};
use crate::lang::modular::reader::Reader;

const ATTRIBUTE: &str = "attribute_item";

/// In source order, without their brackets.
pub(super) fn attributes(item: Node, text: &str) -> Vec<String> {
    let above = leading(item, ATTRIBUTE).into_iter().rev().filter(|it| it.kind() == ATTRIBUTE);
    above.filter_map(|it| Some(quoted(it.named_child(0)?, text))).collect()
}

pub(super) fn visibility(item: Node, text: &str) -> &'static str {
    let is_of_trait = |it: Node| it.kind() == "trait_item" || it.child_by_field_name("trait").is_some();
    match child_of(item, "visibility_modifier").map(|it| text_of(it, text)) {
        Some("pub") => "public",
        Some(_) => "internal",
        None if enclosing(item, "impl_item trait_item function_item").is_some_and(is_of_trait) => "public",
        None => "private",
    }
}

fn function<'t>(reader: &Reader<Rust>, item: Node<'t>, head: Head<'t>) -> Head<'t> {
    let mut written = children_at(item, "parameters");
    written.retain(|it| it.kind() != ATTRIBUTE);
    let param = |it: &Node| {
        Param::new(reader.quoted(*it, "pattern").or(Some(quoted(*it, reader.text))), reader.quoted(*it, "type"))
    };
    let signature = Signature::new(written.iter().map(param).collect(), reader.quoted(item, "return_type"));
    written.retain(|it| it.kind() == "parameter" && reader.word(*it, "pattern") != Some("self"));
    let bound = |it: &Node| {
        Some(reader.pattern(it.child_by_field_name("pattern")?, &reader.typed(*it, "type"), Role::Declared))
    };
    let has = |word| child_of(item, "function_modifiers").is_some_and(|it| listed(reader.text_of(it), word));
    let is_static = written.len() == signature.params.len() && enclosing(item, "impl_item trait_item").is_some();
    Head {
        signature: Some(signature),
        parameters: head.parameters.into_iter().chain(written.iter().filter_map(bound).flatten()).collect(),
        accepts: written.iter().map(|it| Parameter::plain(reader.typed(*it, "type"))).collect(),
        returns: reader.declared(item, "return_type"),
        routes: routes::of_attributes(&head.decorators),
        marks: marks([
            ("async", has("async")),
            ("unsafe", has("unsafe")),
            ("const", has("const")),
            ("static", is_static),
            ("pure", item.kind() == "function_signature_item"),
        ]),
        ..head
    }
}

fn implementation<'t>(reader: &Reader<Rust>, item: Node<'t>, mut head: Head<'t>) -> Option<Head<'t>> {
    let (written, of) = (item.child_by_field_name("type")?, item.child_by_field_name("trait"));
    let plain =
        std::iter::successors(Some(written), |it| it.child_by_field_name("type").or(it.child_by_field_name("trait")))
            .last()?;
    // What passes a trait on through a pointer to any type adds nothing to that type.
    let is_parameter = |word: &str| head.parameters.iter().any(|it| it.target == Expr::name(word));
    let mut words = words_in(reader.text_of(written)).filter(|word| !word.0.ends_with('\'') && word.1 != "mut");
    let pointee = words.find(|word| !listed(super::types::POINTERS, word.1));
    let passes_on = plain != written && pointee.is_some_and(|word| is_parameter(word.1));
    let name = quoted(plain, reader.text);
    // In a macro's rule the type is not known, but the impl's own methods are.
    let own = if name.starts_with('$') { Expr::Class.instance() } else { reader.of_type(written) };
    head.parameters.push(Binding::named("Self", own, Role::Alias));
    Some(Head {
        name: if plain.kind().ends_with("identifier") { last_name(&name).into() } else { name.replace("::", ".") },
        kind: Some("impl"),
        distinction: of.map(|it| quoted(it, reader.text)).unwrap_or_default(),
        extends: (!passes_on).then(|| reader.of_type(written)),
        bases: of.map(|it| reader.path(it)).into_iter().collect(),
        visibility: "public",
        ..head
    })
}

pub(super) fn head<'t>(reader: &Reader<Rust>, item: Node<'t>) -> Option<Head<'t>> {
    let name = reader.name(item, "name");
    let mut head = Head {
        start: leading(item, ATTRIBUTE).into_iter().rfind(|it| it.kind() == ATTRIBUTE),
        comment: comment_above(item, ATTRIBUTE, reader.text),
        decorators: attributes(item, reader.text),
        visibility: visibility(item, reader.text),
        parameters: reader.type_parameters(item),
        ..Head::new(name, item)
    };
    let of_kind = |kind, head| Head { kind: Some(kind), ..head };
    Some(match item.kind() {
        "struct_item" => of_kind("struct", head),
        "union_item" => of_kind("union", head),
        "enum_item" => of_kind("enum", head),
        "mod_item" => of_kind("namespace", head),
        "trait_item" => {
            head.parameters.push(Binding::named("Self", Expr::Class.instance(), Role::Alias));
            head.bases = children_at(item, "bounds").into_iter().map(|it| reader.of_type(it)).collect();
            of_kind("interface", head)
        }
        "macro_definition" => {
            let visibility =
                if head.decorators.iter().any(|it| it.starts_with("macro_export")) { "public" } else { "private" };
            let body = Some(item.start_byte() + 1..item.end_byte());
            Head { bound_as: Some(format!("{name}!")), body, visibility, ..of_kind("macro", head) }
        }
        "impl_item" => implementation(reader, item, head)?,
        // A macro's rule may leave the name to its user.
        _ if name.starts_with('$') => return None,
        _ => function(reader, item, head),
    })
}
