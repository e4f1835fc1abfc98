//! Python's expressions, types and binding statements, as far as they say what a name may be.

use std::ops::Range;

use tree_sitter::Node;

use super::Python;
use crate::base::{selector::last_name, words::listed};
use crate::lang::modular::ir::{Binding, Expr, Role};
use crate::lang::modular::nodes::{child_of, children, children_at, children_of, split_outside, text_of};
use crate::lang::modular::reader::{Expressions, Reader};

const MAX_DEPTH: u32 = 32;

/// Generic types whose last argument is what they hold, and those that are as good as their first.
const CONTAINERS: &str = "list List set Set frozenset FrozenSet Sequence MutableSequence Iterable Iterator Collection \
    deque Deque dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict AbstractSet";
const WRAPPERS: &str = "Optional ClassVar Final Annotated Awaitable";

/// Functions that give the elements that they are given.
const COPIERS: &str = "list tuple set frozenset sorted reversed iter";

pub(super) fn reader(text: &str) -> Reader<'_, Python> {
    Reader::new(text)
}

/// What is assigned to, by its name alone.
fn target_of(value: Expr) -> Expr {
    match value {
        Expr::Local(name, _) => Expr::Name(name),
        Expr::Member(object, name) => Expr::Member(target_of(*object).into(), name),
        other => other,
    }
}

/// `a.b.c`, from its first name.
fn dotted(first: Expr, rest: &str) -> Expr {
    rest.split('.').skip(1).fold(first, Expr::member)
}

/// A type from its text, which is the same in a string as out of one.
pub(super) fn written_type(text: &str, depth: u32) -> Expr {
    let text = text.trim().trim_matches(['"', '\'']).trim();
    let inner = |text: &str| if depth < MAX_DEPTH { written_type(text, depth + 1) } else { Expr::Unknown };
    let choices = split_outside(text, '|');
    if choices.len() > 1 {
        return Expr::Any(choices.into_iter().map(inner).collect());
    }
    let (name, arguments) =
        text.split_once('[').map_or((text, ""), |(name, rest)| (name, rest.strip_suffix(']').unwrap_or(rest)));
    let mut arguments = split_outside(arguments, ',');
    arguments.retain(|argument| !argument.trim().is_empty());
    let class = || dotted(Expr::Name(name.split('.').next().unwrap_or_default().into()), name);
    match (last_name(name), &arguments[..]) {
        ("None" | "Any" | "object" | "Callable" | "", _) => Expr::Unknown,
        ("Self", _) => Expr::Class.instance(),
        ("Union", choices) => Expr::Any(choices.iter().copied().map(inner).collect()),
        ("type" | "Type", [class]) => match inner(class) {
            Expr::Instance(class) => *class,
            _ => Expr::Unknown,
        },
        ("tuple" | "Tuple", [element, rest]) if rest.trim() == "..." => inner(element).contained(),
        (name, [first, ..]) if listed(WRAPPERS, name) => inner(first),
        (name, [.., last]) if listed(CONTAINERS, name) => inner(last).contained(),
        _ => class().instance(),
    }
}

impl Expressions for Python {
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr {
        written_type(reader.text_of(node), 0)
    }

    fn value(inner: &Reader<Self>, node: Node) -> Expr {
        let parts = || inner.values(node).into_iter();
        match node.kind() {
            "identifier" => inner.local(node),
            "attribute" => {
                let name = inner.name(node, "attribute");
                match (inner.field(node, "object"), name) {
                    (Expr::Local(object, _), "__class__") if object == "self" => Expr::Class,
                    (object, _) => object.member(name),
                }
            }
            "call" => inner.call(node),
            "subscript" => inner.field(node, "value").element(),
            "await" | "parenthesized_expression" | "as_pattern_target" => parts().next().unwrap_or(Expr::Unknown),
            "named_expression" | "pair" => inner.field(node, "value"),
            "assignment" => inner.field(node, "right"),
            "boolean_operator" => Expr::Any(parts().collect()),
            "conditional_expression" => Expr::Any(parts().step_by(2).collect()),
            "lambda" => Expr::Closure(Expr::Unknown.into()),
            "list" | "set" | "tuple" | "dictionary" => Expr::Any(parts().collect()).contained(),
            "list_comprehension" | "set_comprehension" | "generator_expression" => {
                inner.field(node, "body").contained()
            }
            "string" | "concatenated_string" | "integer" | "float" | "true" | "false" => Expr::outside(""),
            _ => Expr::Unknown,
        }
    }
}

impl Reader<'_, Python> {
    fn call(&self, call: Node) -> Expr {
        let name = call.child_by_field_name("function").map_or("", |callee| text_of(callee, self.text));
        let arguments = children_at(call, "arguments");
        match (name, &arguments[..]) {
            ("super", _) => Expr::Super,
            ("type", &[object]) if text_of(object, self.text) == "self" => Expr::Class,
            ("next", &[all, ..]) => self.value(all).element(),
            (name, &[all, ..]) if listed(COPIERS, name) => self.value(all).element().contained(),
            (name, &[written, _]) if last_name(name) == "cast" => written_type(text_of(written, self.text), 0),
            _ => self.field(call, "function").called(),
        }
    }

    /// Each name in a pattern, which gets `value` only if it is the whole of it.
    fn pattern(&self, target: Node, value: Expr) -> Vec<Binding> {
        match (target.kind(), &children(target)[..]) {
            ("identifier" | "attribute", _) => vec![Binding::new(target_of(self.value(target)), value, Role::Assigned)],
            ("as_pattern_target", &[only]) => self.pattern(only, value),
            ("subscript", _) => {
                vec![Binding::new(target_of(self.field(target, "value")), value.contained(), Role::Assigned)]
            }
            (_, parts) if let Some(inner) = self.deeper() => {
                parts.iter().flat_map(|part| inner.pattern(*part, Expr::Unknown)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The names that a pattern of a `case` binds.
    fn captures(&self, pattern: Node) -> Vec<Binding> {
        let Some(inner) = self.deeper() else { return Vec::new() };
        let within = |parts: &[Node]| parts.iter().flat_map(|part| inner.captures(*part)).collect::<Vec<_>>();
        match (pattern.kind(), &children(pattern)[..]) {
            ("dotted_name" | "splat_pattern", &[name]) => self.pattern(name, Expr::Unknown),
            ("class_pattern", [_, parts @ ..]) => within(parts),
            ("as_pattern", &[matched, name]) => {
                let class = child_of(matched, "class_pattern").and_then(|it| it.named_child(0));
                let value = class.map_or(Expr::Unknown, |class| written_type(self.text_of(class), 0));
                within(&[matched]).into_iter().chain(self.pattern(name, value)).collect()
            }
            (_, parts) => within(parts),
        }
    }

    pub fn bindings(&self, node: Node) -> Vec<Binding> {
        let into = |field, value| {
            node.child_by_field_name(field).map(|target| self.pattern(target, value)).unwrap_or_default()
        };
        match node.kind() {
            "assignment" => {
                let declared = self.declared(node, "type");
                let mut bindings = into("left", self.field(node, "right"));
                // Storing under a key binds nothing new, so it must not make a global's name a local.
                let is_element = node.child_by_field_name("left").is_some_and(|left| left.kind() == "subscript");
                bindings.retain(|it| !is_element || !matches!(it.target, Expr::Name(_)));
                bindings.extend(
                    declared.map(|value| Binding::new(target_of(self.field(node, "left")), value, Role::Declared)),
                );
                bindings
            }
            "named_expression" => into("name", self.field(node, "value")),
            "for_statement" => into("left", self.field(node, "right").element()),
            "for_in_clause" => {
                let (whole, over) = (node.parent().unwrap_or(node), node.child_by_field_name("right").unwrap_or(node));
                // What it goes over does not see the variable.
                let around = [whole.start_byte()..over.start_byte(), over.end_byte()..whole.end_byte()];
                let seen = |bytes: Range<usize>| {
                    into("left", self.field(node, "right").element())
                        .into_iter()
                        .map(move |it| it.within(bytes.clone()))
                };
                around.into_iter().flat_map(seen).collect()
            }
            "lambda_parameters" => {
                let names = children_of(node, "identifier").into_iter().flat_map(|it| self.pattern(it, Expr::Unknown));
                let whole = node.parent().unwrap_or(node);
                names.map(|it| it.within(whole.byte_range())).collect()
            }
            "case_clause" => children_of(node, "case_pattern").into_iter().flat_map(|it| self.captures(it)).collect(),
            "as_pattern" => {
                let value = self.first(node);
                let is_caught = node.parent().is_some_and(|parent| parent.kind() == "except_clause");
                into("alias", if is_caught { value.instance() } else { value.member("__enter__").called() })
            }
            _ => self.imports(node),
        }
    }

    fn imports(&self, statement: Node) -> Vec<Binding> {
        let squeezed = |node: Node| text_of(node, self.text).replace(char::is_whitespace, "");
        let from = statement.child_by_field_name("module_name").map(squeezed);
        let imported = |target, value, module: &str| Binding::new(target, value, Role::Import(module.into()));
        let one = |named: Node| {
            let (name, alias) =
                (squeezed(named.child_by_field_name("name").unwrap_or(named)), named.child_by_field_name("alias"));
            let first = name.split('.').next().unwrap_or_default();
            let target = Expr::Name(alias.map_or(first, |alias| text_of(alias, self.text)).into());
            match &from {
                Some(module) => imported(target, Expr::Module(module.into()).member(&name), module),
                None => imported(target, Expr::Module(if alias.is_some() { &name } else { first }.into()), &name),
            }
        };
        let mut bindings: Vec<_> = statement.children_by_field_name("name", &mut statement.walk()).map(one).collect();
        if let Some(module) = &from
            && child_of(statement, "wildcard_import").is_some()
        {
            bindings.push(imported(Expr::Unknown, Expr::Module(module.into()), module));
        }
        bindings
    }
}
