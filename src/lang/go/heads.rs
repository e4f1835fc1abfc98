//! The head of a function, a method or a type.

use tree_sitter::Node;

use super::Go;
use crate::base::model::{Param, Signature};
use crate::lang::modular::ir::{Binding, ELEMENT, Expr, Head, Role, marks};
use crate::lang::modular::nodes::{children, children_at, comment_above, enclosing, fields, first_word, words_in};
use crate::lang::modular::reader::Reader;

pub(super) fn visibility(name: &str) -> &'static str {
    if name.starts_with(char::is_uppercase) { "public" } else { "internal" }
}

/// The declaration of the package's variable that a function literal is the whole value of.
pub(super) fn named_literal(literal: Node) -> Option<Node> {
    let variable = literal.parent().filter(|values| values.named_child_count() == 1)?.parent()?;
    let is_named =
        literal.kind() == "func_literal" && variable.kind() == "var_spec" && enclosing(variable, "block").is_none();
    is_named.then(|| variable.parent().filter(|it| it.kind() == "var_declaration").unwrap_or(variable))
}

fn signature(reader: &Reader<Go>, function: Node) -> Signature {
    let params = |parameter: Node| {
        let dots = if parameter.kind().starts_with("variadic") { "..." } else { "" };
        let type_name = reader.quoted(parameter, "type").map(|written| format!("{dots}{written}"));
        let mut names: Vec<_> =
            fields(parameter, "name").into_iter().map(|it| Some(reader.text_of(it).into())).collect();
        names.resize(names.len().max(1), None);
        names.into_iter().map(move |name| Param::new(name, type_name.clone()))
    };
    let result = reader.quoted(function, "result");
    Signature::new(children_at(function, "parameters").into_iter().flat_map(params).collect(), result)
}

/// Each as its constraint. That of a type, or of a method's receiver, has its place there.
fn type_parameters(reader: &Reader<Go>, definition: Node) -> Vec<Binding> {
    let names = |it| fields(it, "name").into_iter().map(move |name| (reader.text_of(name), reader.typed(it, "type")));
    let declared = children_at(definition, "type_parameters").into_iter().flat_map(names);
    let receiver =
        children_at(definition, "receiver").first().and_then(|it| reader.word(*it, "type")).unwrap_or_default();
    let of_receiver = words_in(receiver).skip(1).map(|word| (word.1, Expr::Unknown));
    let bind = |(at, (name, bounds)): (usize, (&str, Expr))| {
        let is_own = definition.kind() == "function_declaration";
        Binding::named(name, if is_own { bounds } else { Expr::Parameter(at, bounds.into()) }, Role::Alias)
    };
    declared.chain(of_receiver).enumerate().map(bind).collect()
}

fn of_type<'t>(reader: &Reader<Go>, written: Node, mut head: Head<'t>) -> Head<'t> {
    head.kind = Some(match written.kind() {
        "struct_type" => "struct",
        "interface_type" => "interface",
        _ => "typedef",
    });
    // A named slice or function has methods of its own, and is still a slice or a function.
    match reader.of_type(written) {
        function @ Expr::Callback(..) => {
            head.parameters.push(Binding::named(super::GRAMMAR.call_method, function, Role::Declared))
        }
        other if head.kind == Some("typedef") => {
            head.parameters.push(Binding::named(ELEMENT, other.element(), Role::Declared))
        }
        _ => {}
    }
    Head { body: Some(written.byte_range()), ..head }
}

pub(super) fn head<'t>(reader: &Reader<Go>, definition: Node<'t>) -> Option<Head<'t>> {
    let is_alone = |it: &Node| it.kind() == "type_declaration" && children(*it).len() == 1;
    let whole = named_literal(definition).or(definition.parent().filter(is_alone)).unwrap_or(definition);
    let name = reader
        .word(definition, "name")
        .or_else(|| reader.word(named_literal(definition).and(definition.parent())?.parent()?, "name"))?;
    let mut head = Head {
        comment: comment_above(whole, "", reader.text),
        visibility: visibility(name),
        parameters: type_parameters(reader, definition),
        ..Head::new(name, whole)
    };
    if definition.kind() == "type_spec" {
        return Some(of_type(reader, definition.child_by_field_name("type")?, head));
    }
    let (signature, result) = (signature(reader, definition), reader.result(definition));
    if let Some(receiver) = children_at(definition, "receiver").first() {
        head.name = format!("{}.{name}", first_word(reader.word(*receiver, "type")?));
        head.extends = reader.declared(*receiver, "type");
    }
    if definition.kind().starts_with("method") {
        // A method is an interface's if it has as many parameters and results.
        let results = match &result {
            Expr::Tuple(all) => all.len(),
            _ => usize::from(signature.return_type.is_some()),
        };
        head.distinction = format!("{} {results}", signature.params.len());
    }
    head.parameters.extend(reader.parameters(definition));
    Some(Head {
        signature: Some(signature),
        returns: Some(result),
        marks: marks([("pure", definition.kind() == "method_elem")]),
        ..head
    })
}
