//! The head of a function, a method or a type.

use tree_sitter::Node;

use super::Go;
use crate::lang::modular::ir::{Binding, ELEMENT, Expr, Head, Role, marks};
use crate::lang::modular::nodes::{ancestors, children, children_at, comment_above, fields, first_word, quoted};
use crate::lang::modular::reader::Reader;
use crate::model::{Param, Signature};

pub(super) fn visibility(name: &str) -> &'static str {
    if name.starts_with(char::is_uppercase) { "public" } else { "internal" }
}

/// The declaration of the package's variable that a function literal is the whole value of.
pub(super) fn named_literal(literal: Node) -> Option<Node> {
    let [values, variable, declaration, file] = ancestors(literal).take(4).collect::<Vec<_>>()[..] else { return None };
    let is_named = literal.kind() == "func_literal" && variable.kind() == "var_spec" && file.kind() == "source_file";
    (is_named && values.named_child_count() == 1).then_some(declaration)
}

fn signature(reader: &Reader<Go>, function: Node) -> Signature {
    let params = |parameter: Node| {
        let dots = if parameter.kind().starts_with("variadic") { "..." } else { "" };
        let type_name = parameter.child_by_field_name("type").map(|it| format!("{dots}{}", quoted(it, reader.text)));
        let mut names: Vec<_> =
            fields(parameter, "name").into_iter().map(|it| Some(reader.text_of(it).into())).collect();
        names.resize(names.len().max(1), None);
        names.into_iter().map(move |name| Param::new(name, type_name.clone()))
    };
    let result = function.child_by_field_name("result").map(|it| quoted(it, reader.text));
    Signature::new(children_at(function, "parameters").into_iter().flat_map(params).collect(), result)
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
    let name = reader.word(definition, "name").or_else(|| reader.word(whole.named_child(0)?, "name"))?;
    let bounds = |it: Node<'t>| {
        fields(it, "name")
            .into_iter()
            .map(move |name| Binding::named(reader.text_of(name), reader.typed(it, "type"), Role::Alias))
    };
    let mut head = Head {
        comment: comment_above(whole, "", reader.text),
        visibility: visibility(name),
        parameters: children_at(definition, "type_parameters").into_iter().flat_map(bounds).collect(),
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
