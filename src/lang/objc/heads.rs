//! The head of a class, a category, a protocol, a method or a C function.

use tree_sitter::Node;

use super::ObjectiveC;
use super::expressions::{declared_name, protocol_key};
use crate::base::model::{Param, Signature};
use crate::lang::modular::ir::{Binding, Head, Role, marks};
use crate::lang::modular::nodes::{
    child_of, children, children_at, children_of, comment_above, has_token, quoted, squeezed,
};
use crate::lang::modular::reader::Reader;

fn of_type<'t>(reader: &Reader<ObjectiveC>, definition: Node<'t>) -> Option<Head<'t>> {
    let name = child_of(definition, "identifier")?;
    let lists = children_of(definition, "protocol_reference_list parameterized_arguments");
    let protocols = lists.into_iter().flat_map(children).map(|it| reader.protocol(it));
    let superclass = reader.declared(definition, "superclass");
    let head = Head {
        bases: superclass.into_iter().chain(protocols).collect(),
        ..Head::new(reader.text_of(name), definition)
    };
    Some(match definition.kind() {
        "protocol_declaration" => Head { kind: Some("interface"), bound_as: Some(protocol_key(&head.name)), ..head },
        "class_interface" if !has_token(definition, "(") => head,
        _ => Head { kind: Some("impl"), extends: Some(reader.of_type(name)), ..head },
    })
}

fn method<'t>(reader: &Reader<ObjectiveC>, definition: Node<'t>) -> Head<'t> {
    let written = |node: Node| Some(quoted(child_of(node, "method_type")?.named_child(0)?, reader.text));
    let value = |node: Node| child_of(node, "method_type").map(|it| reader.of_type(it));
    let (mut selector, mut params, mut parameters) = (String::new(), Vec::new(), Vec::new());
    for part in children_of(definition, "identifier method_parameter") {
        if part.kind() == "identifier" {
            selector += reader.text_of(part);
            continue;
        }
        selector.push(':');
        let name = child_of(part, "identifier").map_or("", |it| reader.text_of(it));
        params.push(Param::new(Some(name.into()), written(part)));
        parameters.extend(value(part).map(|value| Binding::named(name, value, Role::Declared)));
    }
    let (body, is_static) = (child_of(definition, "compound_statement"), has_token(definition, "+"));
    Head {
        signature: Some(Signature::new(params, written(definition))),
        parameters,
        returns: value(definition),
        body: body.map(|it| it.byte_range()),
        distinction: if is_static { "+" } else { "-" }.into(),
        marks: marks([("static", is_static), ("pure", body.is_none())]),
        ..Head::new(selector, definition)
    }
}

fn function<'t>(reader: &Reader<ObjectiveC>, definition: Node<'t>) -> Option<Head<'t>> {
    let mut declarators = std::iter::successors(Some(definition), |it| it.child_by_field_name("declarator"));
    let declarator = declarators.find(|it| it.kind() == "function_declarator")?;
    let (name, all) = (declared_name(declarator)?.0, children_at(declarator, "parameters"));
    let param = |it: &Node| {
        let name = it.child_by_field_name("declarator").and_then(declared_name)?.0;
        let around =
            [it.start_byte()..name.start_byte(), name.end_byte()..it.end_byte()].map(|bytes| &reader.text[bytes]);
        Some(Param::new(Some(reader.text_of(name).into()), Some(squeezed(&around.concat()))))
    };
    let result =
        definition.child_by_field_name("type").and_then(|it| reader.text.get(it.start_byte()..declarator.start_byte()));
    let is_static = children_of(definition, "storage_class_specifier").iter().any(|it| reader.text_of(*it) == "static");
    Some(Head {
        signature: Some(Signature::new(all.iter().filter_map(param).collect(), result.map(squeezed))),
        parameters: all.iter().flat_map(|it| reader.declare(*it)).collect(),
        returns: reader.declared(definition, "type"),
        visibility: if is_static { "internal" } else { "public" },
        marks: marks([("static", is_static)]),
        ..Head::new(reader.text_of(name), definition)
    })
}

pub(super) fn head<'t>(reader: &Reader<ObjectiveC>, definition: Node<'t>) -> Option<Head<'t>> {
    let head = match definition.kind() {
        "function_definition" => function(reader, definition)?,
        "method_definition" | "method_declaration" => method(reader, definition),
        _ => of_type(reader, definition)?,
    };
    Some(Head { comment: comment_above(definition, "", reader.text), ..head })
}
