//! What gives names their values: `use` and `mod`, fields and variants, constants, aliases, and patterns.

use std::ops::Range;

use tree_sitter::Node;

use super::heads::{attributes, visibility};
use super::{Rust, types::type_arguments};
use crate::base::selector::last_name;
use crate::lang::modular::ir::{Binding, ELEMENT, Expr, POINTEE, Role};
use crate::lang::modular::nodes::{children, children_at, children_of, enclosing, fields};
use crate::lang::modular::reader::Reader;

impl<'t> Reader<'t, Rust> {
    /// Each name in a pattern, with its part of `value`.
    pub(super) fn pattern(&self, pattern: Node, value: &Expr, role: Role) -> Vec<Binding> {
        let Some(inner) = self.deeper() else { return Vec::new() };
        let (written, tag) = (self.text_of(pattern), pattern.child_by_field_name("type"));
        let mut parts = children(pattern);
        parts.retain(|part| Some(*part) != tag && Some(*part) != pattern.child_by_field_name("condition"));
        // `_` is no named node, but takes a place.
        let place = |part: Node| {
            pattern.children(&mut pattern.walk()).take_while(|it| *it != part).filter(|it| it.kind() == ",").count()
        };
        let each =
            |of: &dyn Fn(Node) -> Expr| parts.iter().flat_map(|part| inner.pattern(*part, &of(*part), role)).collect();
        match (pattern.kind(), tag) {
            ("identifier" | "shorthand_field_identifier", _) if !written.starts_with(char::is_uppercase) => {
                vec![Binding::named(written, value.clone(), role)]
            }
            ("tuple_pattern", _) => each(&|part| value.clone().part(place(part))),
            ("slice_pattern", _) => {
                each(&|part| if part.kind() == "captured_pattern" { value.clone() } else { value.clone().element() })
            }
            ("tuple_struct_pattern", Some(tag)) => match last_name(self.text_of(tag)) {
                "Some" | "Ok" => each(&|_| value.clone().element()),
                "Err" => each(&|_| Expr::Unknown),
                _ => each(&|part| self.field_of(tag, value, &place(part).to_string())),
            },
            ("struct_pattern", Some(tag)) => each(&|part| self.field_of(tag, value, self.name(part, "name"))),
            ("field_pattern", _) => parts.last().map(|last| inner.pattern(*last, value, role)).unwrap_or_default(),
            (
                "match_pattern" | "or_pattern" | "ref_pattern" | "mut_pattern" | "reference_pattern"
                | "captured_pattern",
                _,
            ) => each(&|_| value.clone()),
            _ => Vec::new(),
        }
    }

    /// A field of the struct or the variant that a pattern names.
    fn field_of(&self, tag: Node, value: &Expr, field: &str) -> Expr {
        let of_variant = format!("{}.{field}", last_name(self.text_of(tag)));
        // Only the value has the type arguments.
        let named = tag.child_by_field_name("path").map(|path| self.path(path));
        let owner = Expr::First([value.clone()].into_iter().chain(named).collect());
        Expr::First(vec![owner.member(&of_variant), self.path(tag).instance().member(&format!(".{field}"))])
    }

    /// The names at the field `pattern`, with `value` and with the type that is written beside them.
    fn declare(&self, node: Node, value: &Expr, within: Range<usize>) -> Vec<Binding> {
        let pattern = node.child_by_field_name("pattern").unwrap_or(node);
        let declared = self
            .declared(node, "type")
            .filter(|_| pattern != node)
            .map(|it| self.pattern(pattern, &it, Role::Declared));
        let all = self.pattern(pattern, value, Role::Assigned).into_iter().chain(declared.unwrap_or_default());
        all.map(|binding| binding.within(within.clone())).collect()
    }

    /// Each field in a list, under a name that starts with `prefix` and a dot.
    fn fields_in(&self, list: Node, prefix: &str) -> Vec<Binding> {
        let field = |name: &str, value| Binding::named(&format!("{prefix}.{name}"), value, Role::Declared);
        let by_place =
            fields(list, "type").into_iter().enumerate().map(|(at, it)| field(&at.to_string(), self.of_type(it)));
        let by_name = children_of(list, "field_declaration").into_iter();
        by_place.chain(by_name.filter_map(|it| Some(field(self.word(it, "name")?, self.typed(it, "type"))))).collect()
    }

    fn closure(&self, closure: Node) -> Vec<Binding> {
        let passed = |parameter| {
            let arguments = closure.parent().filter(|it| it.kind() == "arguments")?;
            let argument = children(arguments).iter().position(|it| *it == closure)?;
            Some(self.called(arguments.parent()?.child_by_field_name("function")?).passes(argument, parameter))
        };
        let Some(list) = closure.child_by_field_name("parameters") else { return Vec::new() };
        let mut parameters: Vec<_> = list.children(&mut list.walk()).collect();
        parameters.retain(|it| !matches!(it.kind(), "|" | ",") && !it.is_extra());
        let declare = |(at, it)| self.declare(it, &passed(at).unwrap_or(Expr::Unknown), closure.byte_range());
        parameters.into_iter().enumerate().flat_map(declare).collect()
    }

    /// What one branch of a `use` binds, below the names in `prefix`.
    fn imports(&self, node: Node, prefix: &[&'t str]) -> Vec<Binding> {
        let Some(inner) = self.deeper() else { return Vec::new() };
        let own = match node.kind() {
            "use_list" => None,
            "use_wildcard" => node.named_child(0),
            "scoped_use_list" | "use_as_clause" => node.child_by_field_name("path"),
            _ => Some(node),
        };
        let mut names = prefix.to_vec();
        names.extend(own.into_iter().flat_map(|it| self.text_of(it).split("::").map(str::trim)));
        names.pop_if(|last| *last == "self" && !prefix.is_empty());
        let bind = |target, from: &[&str]| {
            vec![Binding::new(target, self.path_of(&names, node), Role::Import(from.join("::").into()))]
        };
        match node.kind() {
            "use_list" | "scoped_use_list" => children(node.child_by_field_name("list").unwrap_or(node))
                .into_iter()
                .flat_map(|it| inner.imports(it, &names))
                .collect(),
            "use_wildcard" => bind(Expr::Unknown, &names),
            _ => {
                let name = self.word(node, "alias").or(names.last().copied()).unwrap_or_default();
                bind(Expr::name(name), &names[..names.len().saturating_sub(1).max(1).min(names.len())])
            }
        }
    }

    /// The string that an attribute such as `#[path = "a.rs"]` gives.
    fn attribute(&self, item: Node, name: &str) -> Option<String> {
        let value = |it: &String| {
            Some(it.strip_prefix(name)?.trim_start().strip_prefix('=')?.trim().trim_matches('"').to_owned())
        };
        attributes(item, self.text).iter().find_map(value)
    }

    pub(super) fn bindings(&self, node: Node) -> Vec<Binding> {
        let name = self.name(node, "name");
        let item = |name: &str, value, role, kind| Binding {
            kind,
            visibility: Some(visibility(node, self.text)),
            ..Binding::named(name, value, role)
        };
        let until = |end: Option<Node>| node.end_byte()..end.map_or(node.end_byte(), |it| it.end_byte());
        match node.kind() {
            "use_declaration" => {
                node.child_by_field_name("argument").map(|it| self.imports(it, &[])).unwrap_or_default()
            }
            "extern_crate_declaration" => {
                let module = if name == "self" { "crate" } else { name }.into();
                let alias = self.word(node, "alias").unwrap_or(name);
                vec![Binding::named(alias, Expr::Module(module), Role::Import(module))]
            }
            "mod_item" => {
                let inline = || self.inline_modules(node).into_iter().chain([name]).collect::<Vec<_>>().join("/");
                let path = format!("./{}", self.attribute(node, "path").unwrap_or_else(inline)).into();
                vec![Binding::named(name, Expr::Module(path), Role::Import(path))]
            }
            "function_signature_item" => {
                let linked = self.attribute(node, "link_name").unwrap_or_else(|| name.into());
                vec![Binding::named(name, Expr::Native(linked.into()), Role::Declaration)]
            }
            "associated_type" => vec![item(name, self.typed(node, "bounds"), Role::Alias, None)],
            "type_item" => {
                let (value, of) =
                    (self.typed(node, "type"), enclosing(node, "impl_item").and_then(|it| self.word(it, "trait")));
                let implied = match of.map(|it| last_name(it.split('<').next().unwrap_or(it))) {
                    Some("Deref") => vec![Expr::Class, Expr::name(POINTEE)],
                    Some("Iterator" | "IntoIterator" | "Index") if name != "IntoIter" => vec![Expr::name(ELEMENT)],
                    _ => Vec::new(),
                };
                let implied = implied.into_iter().map(|target| Binding::new(target, value.clone(), Role::Alias));
                implied.chain([item(name, value.clone(), Role::Alias, None)]).collect()
            }
            "const_item" => vec![item(name, self.typed(node, "type"), Role::Declared, Some("constant"))],
            "static_item" => vec![item(name, self.typed(node, "type"), Role::Declared, Some("variable"))],
            "field_declaration" => vec![item(&format!(".{name}"), self.typed(node, "type"), Role::Declared, None)],
            "ordered_field_declaration_list" => self.fields_in(node, ""),
            "enum_variant" => {
                let fields = node.child_by_field_name("body").into_iter().flat_map(|it| self.fields_in(it, name));
                fields.chain([Binding::enum_case(name)]).collect()
            }
            "let_declaration" => self.declare(node, &self.field(node, "value"), until(node.parent())),
            "let_condition" => {
                let branch = enclosing(node, "if_expression while_expression match_arm");
                let within = until(branch.map(|it| it.child_by_field_name("consequence").unwrap_or(it)));
                self.declare(node, &self.field(node, "value"), within)
            }
            "for_expression" => {
                let body = node.child_by_field_name("body").map_or(0..0, |it| it.byte_range());
                self.declare(node, &self.field(node, "value").element(), body)
            }
            "match_arm" => {
                let matched = enclosing(node, "match_expression").map_or(Expr::Unknown, |it| self.field(it, "value"));
                self.declare(node, &matched, node.byte_range())
            }
            _ => self.closure(node),
        }
    }

    /// Each type parameter of an item, as any of its bounds. That of a type, or of an impl's type, has its place there.
    pub(super) fn type_parameters(&self, item: Node) -> Vec<Binding> {
        let declared = children_at(item, "type_parameters").into_iter().filter(|it| it.kind() != "lifetime_parameter");
        let declared: Vec<_> = declared.collect();
        let clauses = children_of(item, "where_clause").into_iter().flat_map(children);
        let bounded: Vec<_> = declared.iter().copied().chain(clauses).collect();
        let name = |it: Node| self.word(it, "name").or(self.word(it, "left"));
        let places: Vec<_> = match (item.kind(), item.child_by_field_name("type")) {
            ("impl_item", Some(written)) => {
                let plain = written.child_by_field_name("type").filter(|_| written.kind() == "reference_type");
                type_arguments(plain.unwrap_or(written)).into_iter().map(|it| Some(self.text_of(it))).collect()
            }
            ("struct_item" | "enum_item" | "union_item", _) => declared.iter().map(|it| name(*it)).collect(),
            _ => Vec::new(),
        };
        let bind = |parameter: &Node| {
            let bounds = bounded.iter().filter(|it| name(**it) == name(*parameter)).map(|it| self.typed(*it, "bounds"));
            let (bounds, place) = (Expr::Any(bounds.collect()), places.iter().position(|it| *it == name(*parameter)));
            let value = place.map_or(bounds.clone(), |at| Expr::Parameter(at, bounds.into()));
            Some(Binding::named(name(*parameter).filter(|it| *it != "Self")?, value, Role::Alias))
        };
        bounded.iter().filter_map(bind).collect()
    }
}
