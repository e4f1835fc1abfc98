//! The head of a Python function or class: parameters, decorators and docstring.

use tree_sitter::Node;

use super::expressions::{reader, written_type};
use super::routes::routes;
use crate::base::model::{Param, Signature};
use crate::base::words::listed;
use crate::lang::modular::ir::{Binding, Expr, Head, Role};
use crate::lang::modular::nodes::{children, children_at, children_of, decorator_parts, quoted, text_of};

/// Each mark, and the last names of the decorators that give it.
const MARKS: &[(&str, &str)] = &[
    ("property", "property cached_property"),
    ("accessor", "setter deleter"),
    ("static", "staticmethod classmethod"),
    ("pure", "abstractmethod"),
];

pub(super) const CONSTRUCTORS: &[&str] = &["__new__", "__init__"];

/// What is between a string's quotes, as it is written.
pub(super) fn contents<'t>(node: Node, text: &'t str) -> Option<&'t str> {
    let parts = children(Some(node).filter(|node| node.kind() == "string")?);
    text.get(parts.first()?.end_byte()..parts.last()?.start_byte())
}

fn docstring(definition: Node, text: &str) -> Option<String> {
    let first = *children(definition.child_by_field_name("body")?).first()?;
    let string = *children(Some(first).filter(|it| it.kind() == "expression_statement")?).first()?;
    Some(contents(string, text)?.lines().map(str::trim).collect::<Vec<_>>().join("\n").trim().into())
}

/// Each parameter as it is written, with what its name is bound to.
fn parameters(definition: Node, text: &str) -> Vec<(Param, Binding)> {
    let parameter = |node: Node| {
        let name = node
            .child_by_field_name("name")
            .or_else(|| children(node).first().copied().filter(|_| node.kind() == "typed_parameter"));
        let written = text_of(name.unwrap_or(node), text);
        let (name, type_name) =
            (written.trim_start_matches('*').trim(), node.child_by_field_name("type").map(|it| quoted(it, text)));
        let declared = type_name.as_deref().map_or(Expr::Unknown, |it| written_type(it, 0));
        let declared = if written.starts_with('*') { declared.contained() } else { declared };
        // A default is only one of the values that callers may pass.
        let binding = Binding::named(name, declared, Role::Declared);
        (!name.is_empty() && name != "/").then(|| (Param::new(Some(written.into()), type_name), binding))
    };
    children_at(definition, "parameters").into_iter().filter_map(parameter).collect()
}

pub(super) fn head<'t>(definition: Node<'t>, text: &str, is_member: bool) -> Option<Head<'t>> {
    let whole = definition.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(definition);
    let applied = children_of(whole, "decorator").into_iter();
    let applied: Vec<_> = applied.filter_map(|decorator| children(decorator).first().copied()).collect();
    let decorators: Vec<_> = applied.iter().map(|decorator| quoted(*decorator, text)).collect();
    let has = |names: &str| decorators.iter().any(|decorator| listed(names, decorator_parts(decorator).0));
    if has("overload") {
        return None;
    }
    let name = definition.child_by_field_name("name").map_or("", |name| text_of(name, text));
    let mut marks: Vec<_> = MARKS.iter().filter(|mark| has(mark.1)).map(|mark| mark.0).collect();
    marks.extend(text_of(definition, text).starts_with("async").then_some("async"));
    marks.extend((is_member && CONSTRUCTORS.contains(&name)).then_some("constructor"));

    let (params, mut bindings): (Vec<_>, Vec<_>) = parameters(definition, text).into_iter().unzip();
    let mut receiver = None;
    let is_plain = params.first().and_then(|first| first.name.as_ref()).is_some_and(|first| !first.starts_with('*'));
    if let Some(Binding { target: Expr::Name(first), value, .. }) =
        bindings.first_mut().filter(|_| is_member && is_plain && !has("staticmethod"))
    {
        let is_class = has("classmethod") || listed("__new__ __init_subclass__ __class_getitem__", name);
        (receiver, *value) = (Some(*first), if is_class { Expr::Class } else { Expr::Class.instance() });
    }
    let returned = definition.child_by_field_name("return_type").map(|it| quoted(it, text));
    let bases = children_at(definition, "superclasses").into_iter();
    let base = |node: Node| reader(text).value(node.child_by_field_name("value").unwrap_or(node));
    Some(Head {
        comment: docstring(definition, text).unwrap_or_default(),
        returns: returned.as_deref().map(|it| written_type(it, 0)),
        signature: (definition.kind() == "function_definition").then_some(Signature::new(params, returned)),
        parameters: bindings,
        receiver,
        bases: bases.filter(|it| it.kind() != "keyword_argument").map(base).collect(),
        visibility: match (name.starts_with('_') && !name.ends_with("__"), name.starts_with("__") && is_member) {
            (false, _) => "public",
            (true, true) => "private",
            (true, false) if is_member => "protected",
            (true, false) => "internal",
        },
        routes: routes(&applied, text),
        decorators,
        marks,
        ..Head::new(name, whole)
    })
}
