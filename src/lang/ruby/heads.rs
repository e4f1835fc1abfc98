//! The head of a class, a module or a method.

use tree_sitter::Node;

use super::Ruby;
use crate::base::model::{Param, Signature};
use crate::lang::modular::ir::{Binding, Expr, Head, Role, marks};
use crate::lang::modular::nodes::{children, children_at, comment_above, enclosing, first_word, quoted};
use crate::lang::modular::reader::Reader;

const VISIBILITIES: [&str; 3] = ["public", "protected", "private"];

fn is_static(method: Node) -> bool {
    method.kind() == "singleton_method"
        || enclosing(method, "class module singleton_class").is_some_and(|it| it.kind() == "singleton_class")
}

/// Whether `self` is a class at this place, and not one of its instances.
pub(super) fn is_in_class_code(node: Node) -> bool {
    enclosing(node, "method singleton_method").is_none_or(is_static)
}

/// By `private def`, a later `private :name`, or the last bare `private` above it.
fn visibility(reader: &Reader<Ruby>, method: Node, name: &str) -> Option<&'static str> {
    let said = |word: &str| VISIBILITIES.into_iter().find(|it| *it == word);
    let parent = method.parent()?;
    if parent.kind() == "argument_list" {
        return said(reader.word(parent.parent()?, "method")?);
    }
    let applies = |statement: Node| match statement.kind() {
        "identifier" if statement.start_byte() < method.start_byte() && method.kind() == "method" => {
            said(reader.text_of(statement))
        }
        "call" => {
            let is_named = |it: Node| reader.text_of(it).strip_prefix(':') == Some(name);
            said(reader.word(statement, "method")?)
                .filter(|_| children_at(statement, "arguments").into_iter().any(is_named))
        }
        _ => None,
    };
    children(parent).into_iter().rev().find_map(applies)
}

pub(super) fn head<'t>(reader: &Reader<Ruby>, definition: Node<'t>, is_member: bool) -> Option<Head<'t>> {
    let name = reader.word(definition, "name")?.trim_start_matches("::");
    let commented =
        definition.parent().filter(|it| it.kind() == "argument_list").and_then(|it| it.parent()).unwrap_or(definition);
    let head = Head { comment: comment_above(commented, "", reader.text), ..Head::new(name, definition) };
    if matches!(definition.kind(), "class" | "module") {
        let bases = definition.child_by_field_name("superclass").map(|it| reader.value(it)).into_iter().collect();
        let marks = marks([("partial", true), ("module", definition.kind() == "module")]);
        return Some(Head { bases, marks, ..head });
    }
    let params: Vec<_> = children_at(definition, "parameters").into_iter().map(|it| quoted(it, reader.text)).collect();
    let bound = params.iter().map(|it| Binding::named(first_word(it), Expr::Unknown, Role::Assigned)).collect();
    // A method of some other object is no member of the class that it is written in.
    let object = reader.name(definition, "object");
    let is_detached = object.starts_with(char::is_lowercase) && object != "self";
    let without_default = |param: &String| Param::new(param.split(['=', ' ']).next().map(Into::into), None);
    Some(Head {
        signature: Some(Signature::new(params.iter().map(without_default).collect(), None)),
        parameters: bound,
        receiver: is_member.then(|| "self".into()),
        visibility: visibility(reader, definition, name).unwrap_or("public"),
        marks: marks([
            ("static", is_static(definition)),
            ("constructor", is_member && name == "initialize"),
            ("detached", is_detached),
        ]),
        ..head
    })
}
