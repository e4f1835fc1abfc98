//! What gives names their values: declarations, assignments, parameters, imports and exports.

use tree_sitter::Node;

use super::Script;
use super::comments::{comment, tagged};
use super::heads::{is_function, naming};
use crate::base::words::listed;
use crate::lang::modular::ir::{Binding, Expr, Role};
use crate::lang::modular::nodes::{children, children_at, text_of};
use crate::lang::modular::reader::Reader;

fn name(name: &str) -> Expr {
    Expr::Name(name.into())
}

/// Each parameter of a function.
pub(super) fn parameters(function: Node) -> Vec<Node> {
    let listed = children_at(function, "parameters");
    function.child_by_field_name("parameter").into_iter().chain(listed).collect()
}

impl Reader<'_, Script> {
    /// Each name in a pattern, with its part of `value`.
    fn pattern(&self, target: Node, value: Expr, role: Role) -> Vec<Binding> {
        let Some(inner) = self.deeper() else { return Vec::new() };
        let at = |field, value| target.child_by_field_name(field).map(|it| inner.pattern(it, value, role));
        let each = |value: Expr| children(target).into_iter().flat_map(move |it| self.part(it, &value, role));
        let text = text_of(target, self.text);
        match target.kind() {
            "identifier" | "property_identifier" | "private_property_identifier" | "type_identifier" => {
                vec![Binding::new(name(text), value, role)]
            }
            "shorthand_property_identifier_pattern" => vec![Binding::new(name(text), value.member(text), role)],
            "pair_pattern" => {
                at("value", value.member(self.word(target, "key").unwrap_or_default())).unwrap_or_default()
            }
            "assignment_pattern" | "object_assignment_pattern" => at("left", value).unwrap_or_default(),
            "object_pattern" | "rest_pattern" => each(value).collect(),
            "array_pattern" => each(Expr::Element(value.into())).collect(),
            _ => Vec::new(),
        }
    }

    fn part(&self, target: Node, value: &Expr, role: Role) -> Vec<Binding> {
        self.deeper().map(|inner| inner.pattern(target, value.clone(), role)).unwrap_or_default()
    }

    /// The names at `field`, with `value` and with the type that is written beside them.
    fn declare(&self, node: Node, field: &str, value: Expr) -> Vec<Binding> {
        let target = node.child_by_field_name(field).unwrap_or(node);
        let declared = self.declared(node, "type").map(|written| self.pattern(target, written, Role::Declared));
        self.pattern(target, value, Role::Assigned).into_iter().chain(declared.unwrap_or_default()).collect()
    }

    /// `passed` is what callers are known to pass. A default is only one of those values.
    pub fn parameter(&self, parameter: Node, passed: Expr) -> Vec<Binding> {
        self.declare(parameter, "pattern", passed)
    }

    /// What the function that a callback is handed to passes it as one parameter.
    fn passed_to(&self, callback: Node, parameter: usize) -> Option<Expr> {
        const VISITORS: &str = "every filter find findIndex findLast flatMap forEach map some";
        let arguments = callback.parent().filter(|it| it.kind() == "arguments")?;
        let (call, argument) = (arguments.parent()?, children(arguments).iter().position(|it| *it == callback)?);
        let callee = self.value(call.child_by_field_name("function").or(call.child_by_field_name("constructor"))?);
        let element = match &callee {
            Expr::Member(all, method) if parameter == 0 && listed(VISITORS, method) => Expr::Element(all.clone()),
            // A promise is as good as what it gives.
            Expr::Member(promise, method) if (argument, parameter) == (0, 0) && method == "then" => {
                Expr::clone(promise)
            }
            _ => Expr::Unknown,
        };
        Some(Expr::Any(vec![element, callee.passes(argument, parameter)]))
    }

    pub fn bindings(&self, node: Node) -> Vec<Binding> {
        let value = node.child_by_field_name("value").or(node.child_by_field_name("right"));
        match node.kind() {
            "import_statement" if node.named_child_count() == 1 => {
                self.word(node, "source").map(Binding::bare_import).into_iter().collect()
            }
            "import_statement" | "export_statement" => self.imports_and_exports(node),
            // An unnamed function's code belongs to the definition around it, and so do its parameters.
            _ if is_function(node) && naming(node, self.text).is_none() => {
                let bind = |(at, it)| self.parameter(it, self.passed_to(node, at).unwrap_or(Expr::Unknown));
                parameters(node).into_iter().enumerate().flat_map(bind).collect()
            }
            "property_identifier" | "enum_assignment" => {
                let member = self.word(node, "name").unwrap_or(self.text_of(node));
                vec![Binding { kind: Some("constant"), ..Binding::named(member, Expr::outside(""), Role::Declared) }]
            }
            "method_definition" => self.parameter_fields(node),
            // A definition binds its own name.
            _ if is_function(node) || value.is_some_and(|value| naming(value, self.text).is_some()) => Vec::new(),
            "assignment_expression" => self.assignment(node),
            "for_in_statement" => self.declare(node, "left", Expr::Element(self.field(node, "right").into())),
            "catch_clause" => self.declare(node, "parameter", Expr::Unknown),
            "internal_module" => self.declare(node, "name", Expr::Module("".into())),
            "type_alias_declaration" => {
                let choices = value.map(|it| {
                    if it.kind().ends_with("tion_type") || it.kind() == "union_type" { children(it) } else { vec![it] }
                });
                self.declare(node, "name", Expr::Any(choices.into_iter().flatten().map(|it| self.value(it)).collect()))
            }
            _ => {
                let import = value.and_then(|value| self.required(value)).map(|module| Role::Import(module.into()));
                let bindings = self.declare(node, "name", self.field(node, "value"));
                bindings
                    .into_iter()
                    .map(|binding| Binding { role: import.unwrap_or(binding.role), ..binding })
                    .collect()
            }
        }
    }

    /// A constructor's parameter with `private`, `readonly` or the like is a field too.
    fn parameter_fields(&self, method: Node) -> Vec<Binding> {
        let is_field =
            |it: &Node| it.child(0).is_some_and(|it| matches!(it.kind(), "accessibility_modifier" | "readonly"));
        parameters(method).into_iter().filter(is_field).flat_map(|it| self.parameter(it, Expr::Unknown)).collect()
    }

    fn assignment(&self, node: Node) -> Vec<Binding> {
        let (Some(left), Some(right)) = (node.child_by_field_name("left"), node.child_by_field_name("right")) else {
            return Vec::new();
        };
        let exported = |as_name: &str, value: Expr| {
            (value != name(as_name)).then(|| Binding::new(name(as_name), value, Role::Assigned))
        };
        let property = self.word(left, "property").unwrap_or_default();
        match (self.word(left, "object"), property) {
            (Some("this"), _) => {
                let comment = comment(node.parent().unwrap_or(node), self.text);
                let values = tagged(&comment, "@type").map(|it| it.1).chain([self.value(right)]);
                values.map(|value| Binding::new(name("this").member(property), value, Role::Assigned)).collect()
            }
            (Some("module"), "exports") if right.kind() == "object" => {
                let pair = |it: Node| {
                    exported(
                        self.word(it, "key")?,
                        self.value(it.child_by_field_name("value").filter(|it| !is_function(*it))?),
                    )
                };
                children(right).into_iter().filter_map(pair).collect()
            }
            (Some("module"), "exports") => exported("default", self.value(right)).into_iter().collect(),
            (Some("exports" | "module.exports"), _) => exported(property, self.value(right)).into_iter().collect(),
            // An assignment declares nothing, so it must not hide a name from outside the function.
            _ if declares(node, text_of(left, self.text), self.text) => {
                self.pattern(left, self.value(right), Role::Assigned)
            }
            _ => Vec::new(),
        }
    }

    fn imports_and_exports(&self, statement: Node) -> Vec<Binding> {
        let source = self.word(statement, "source");
        let bind =
            |target, value| Binding::new(target, value, source.map_or(Role::Assigned, |it| Role::Import(it.into())));
        let module = || source.map_or(Expr::Unknown, |source| Expr::Module(source.into()));
        let mut bindings = Vec::new();
        let mut open = children(statement);
        if source.is_some() && statement.child(1).is_some_and(|it| it.kind() == "*") {
            bindings.push(bind(Expr::Unknown, module()));
        }
        if statement.children(&mut statement.walk()).any(|it| it.kind() == "default") {
            let declared = statement.child_by_field_name("declaration").or(statement.child_by_field_name("value"));
            let value =
                declared.and_then(|it| self.word(it, "name")).map_or_else(|| self.field(statement, "value"), name);
            return vec![bind(name("default"), value)];
        }
        while let Some(node) = open.pop() {
            let text = |node| text_of(node, self.text);
            match node.kind() {
                "import_clause" | "named_imports" | "export_clause" => open.extend(children(node)),
                "identifier" if source.is_some() => bindings.push(bind(name(text(node)), module().member("default"))),
                "namespace_import" | "namespace_export" => {
                    bindings.extend(children(node).into_iter().map(|it| bind(name(text(it)), module())));
                }
                "import_specifier" | "export_specifier" => {
                    let (own, alias) = (self.word(node, "name").unwrap_or_default(), self.word(node, "alias"));
                    match source {
                        Some(_) => bindings.push(bind(name(alias.unwrap_or(own)), module().member(own))),
                        None => bindings.extend(alias.map(|alias| bind(name(alias), name(own)))),
                    }
                }
                _ => {}
            }
        }
        bindings.reverse();
        bindings
    }
}

/// Whether a `let` or `var` of the name stands in a block around a node, within the named function that it is in.
fn declares(node: Node, variable: &str, text: &str) -> bool {
    const MAX_STATEMENTS: usize = 200;
    let names_it = |it: Node| it.child_by_field_name("name").is_some_and(|name| text_of(name, text) == variable);
    let is_declaration = |it: Node| {
        matches!(it.kind(), "lexical_declaration" | "variable_declaration") && children(it).into_iter().any(names_it)
    };
    std::iter::successors(node.parent(), Node::parent)
        .take_while(|it| !is_function(*it) || naming(*it, text).is_none())
        .any(|block| block.named_children(&mut block.walk()).take(MAX_STATEMENTS).any(is_declaration))
}
