//! The head of a namespace, a type or a member.

use tree_sitter::Node;

use super::{CONSTRUCTOR, CSharp, expressions::declared_key, routes};
use crate::base::model::{Param, Signature};
use crate::lang::modular::ir::{Binding, Expr, Head, Parameter, Role, marks};
use crate::lang::modular::nodes::{
    child_of, children, children_at, children_in, children_of, comment_above, has_token, quoted, text_of,
};
use crate::lang::modular::reader::Reader;

pub(super) fn has_modifier(node: Node, modifier: &str, text: &str) -> bool {
    children_of(node, "modifier").into_iter().any(|it| text_of(it, text) == modifier)
}

fn owner(member: Node) -> Option<Node> {
    let list = member.parent().filter(|it| it.kind() == "declaration_list")?;
    list.parent().filter(|it| it.kind() != "namespace_declaration")
}

pub(super) fn visibility(node: Node, text: &str) -> &'static str {
    let said = ["public", "protected", "internal", "private"].into_iter().find(|it| has_modifier(node, it, text));
    said.unwrap_or(match owner(node).map(|it| it.kind()) {
        Some("interface_declaration") => "public",
        Some(_) => "private",
        None => "internal",
    })
}

pub(super) fn attributes(node: Node, text: &str) -> Vec<String> {
    let all = children_of(node, "attribute_list").into_iter().flat_map(|list| children_of(list, "attribute"));
    all.map(|it| quoted(it, text)).collect()
}

/// Whether a property runs code of its own.
pub(super) fn has_code(property: Node) -> bool {
    child_of(property, "arrow_expression_clause").is_some()
        || children_at(property, "accessors").iter().any(|it| it.child_by_field_name("body").is_some())
}

/// The node that has each parameter's fields. A `params` one has them in the list itself.
fn parameters(definition: Node) -> Vec<Node> {
    let list = child_of(definition, "parameter_list bracketed_parameter_list");
    let rest = list.filter(|list| list.child_by_field_name("name").is_some());
    list.map(|list| children_of(list, "parameter")).unwrap_or_default().into_iter().chain(rest).collect()
}

/// Its parameters, and each type parameter as any of its constraints.
fn bindings(reader: &Reader<CSharp>, definition: Node) -> Vec<Binding> {
    let parameter = |it: Node| Some(Binding::named(reader.word(it, "name")?, reader.typed(it, "type"), Role::Declared));
    let is_type = !definition.kind().contains("method") && definition.kind() != "local_function_statement";
    let clauses = children_of(definition, "type_parameter_constraints_clause");
    let generic = |(at, it): (usize, Node)| {
        let name = reader.word(it, "name")?;
        let clause = clauses.iter().filter(|clause| clause.named_child(0).is_some_and(|it| reader.text_of(it) == name));
        let bounds = Expr::Any(clause.flat_map(|it| children(*it)).map(|it| reader.typed(it, "type")).collect());
        Some(Binding::named(name, if is_type { Expr::Parameter(at, bounds.into()) } else { bounds }, Role::Alias))
    };
    let generics = children_in(definition, "type_parameter_list").into_iter().enumerate().filter_map(generic);
    parameters(definition).into_iter().filter_map(parameter).chain(generics).collect()
}

fn function<'t>(reader: &Reader<CSharp>, definition: Node<'t>, head: Head<'t>) -> Option<Head<'t>> {
    let (text, kind, all) = (reader.text, definition.kind(), parameters(definition));
    let result = if definition.child_by_field_name("returns").is_some() { "returns" } else { "type" };
    let name = match kind {
        "destructor_declaration" => format!("~{}", head.name),
        "operator_declaration" => format!("operator {}", reader.quoted(definition, "operator")?),
        "conversion_operator_declaration" => format!("operator {}", reader.quoted(definition, "type")?),
        "indexer_declaration" => "this[]".into(),
        "property_declaration" if !has_code(definition) => return None,
        _ => head.name.clone(),
    };
    let extended = all.first().filter(|it| has_modifier(**it, "this", text));
    let accepted = |it: &Node| {
        let (value, is_variadic) = (reader.typed(*it, "type"), it.kind() != "parameter");
        let plain = Parameter::plain(if is_variadic { value.element() } else { value });
        Parameter {
            label: reader.word(*it, "name").map(Into::into),
            is_optional: has_token(*it, "="),
            is_variadic,
            ..plain
        }
    };
    let params = all.iter().map(|it| Param::new(reader.quoted(*it, "name"), reader.quoted(*it, "type")));
    let signature = Signature::new(params.collect(), reader.quoted(definition, result));
    let code = child_of(definition, "constructor_initializer block arrow_expression_clause accessor_list");
    let has = |modifier| has_modifier(definition, modifier, text);
    Some(Head {
        bound_as: (kind == "constructor_declaration" && !has("static")).then(|| CONSTRUCTOR.into()),
        distinction: signature.params.iter().filter_map(|it| it.type_name.as_deref()).collect::<Vec<_>>().join(", "),
        signature: Some(signature),
        accepts: all.iter().skip(extended.iter().count()).map(accepted).collect(),
        extends: extended.map(|it| reader.typed(*it, "type")),
        returns: reader.declared(definition, result),
        body: code
            .map(|it| it.start_byte()..if it.kind() == "constructor_initializer" { definition } else { it }.end_byte()),
        routes: owner(definition)
            .map(|class| routes::of_method(reader, class, &name, &head.decorators))
            .unwrap_or_default(),
        marks: marks([
            ("async", has("async")),
            ("static", has("static")),
            ("virtual", has("virtual") || has("override") || has("abstract")),
            ("pure", code.is_none()),
            ("property", kind == "property_declaration"),
            ("constructor", kind == "constructor_declaration"),
            ("destructor", kind == "destructor_declaration"),
            // It has its class's name, and nothing can call it.
            ("detached", kind == "constructor_declaration" && has("static")),
        ]),
        name,
        ..head
    })
}

/// The text of an XML comment, with the names that its tags refer to.
fn plain(comment: &str) -> String {
    let mut parts = comment.split('<');
    let untagged = |part: &str| match part.split_once('>') {
        Some((tag, rest)) if tag.starts_with("param ") || tag.starts_with("exception ") => {
            format!("{}: {rest}", tag.split('"').nth(1).unwrap_or(tag))
        }
        Some(("returns", rest)) => format!("Returns: {rest}"),
        Some((tag, rest)) if tag.starts_with(|c: char| c.is_lowercase() || c == '/') => {
            format!("{}{rest}", tag.split('"').nth(1).unwrap_or_default())
        }
        _ => format!("<{part}"),
    };
    let first = parts.next().unwrap_or_default().to_owned();
    parts.map(untagged).fold(first, |all, part| all + &part).trim().into()
}

pub(super) fn head<'t>(reader: &Reader<CSharp>, definition: Node<'t>) -> Option<Head<'t>> {
    let head = Head {
        comment: plain(&comment_above(definition, "", reader.text)),
        decorators: attributes(definition, reader.text),
        visibility: visibility(definition, reader.text),
        parameters: bindings(reader, definition),
        ..Head::new(reader.name(definition, "name"), definition)
    };
    let kind = match definition.kind() {
        "namespace_declaration" | "file_scoped_namespace_declaration" => {
            return Some(Head { kind: Some("namespace"), ..Head::new(head.name, definition) });
        }
        "struct_declaration" => "struct",
        "interface_declaration" => "interface",
        "enum_declaration" => "enum",
        "class_declaration" | "record_declaration" => "class",
        _ => return function(reader, definition, head),
    };
    let bases = children_in(definition, "base_list").into_iter().filter(|it| it.kind() != "argument_list");
    let has = |modifier| has_modifier(definition, modifier, reader.text);
    Some(Head {
        kind: Some(kind),
        bound_as: Some(declared_key(&head.name, definition)),
        bases: bases.map(|it| reader.of_type(it.child_by_field_name("type").unwrap_or(it))).collect(),
        marks: marks([("partial", has("partial"))]),
        ..head
    })
}
