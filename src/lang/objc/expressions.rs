//! Expressions, types and declarations, as far as they say what class a value has.

use tree_sitter::Node;

use super::ObjectiveC;
use crate::base::words::listed;
use crate::lang::modular::ir::{Binding, Expr, Role};
use crate::lang::modular::nodes::{children, children_in, children_of, enclosing, fields, has_token, is_assigned};
use crate::lang::modular::reader::{Expressions, Reader};

pub(super) fn is_container(class: &str) -> bool {
    listed("Array Set OrderedSet Dictionary", class.trim_start_matches("NS").trim_start_matches("Mutable"))
        && class.starts_with("NS")
}

/// The name that a protocol is looked up by, since a class may have the same.
pub(super) fn protocol_key(name: &str) -> String {
    format!("<{name}>")
}

/// The name in a declarator, and whether it is that of a block or a function.
pub(super) fn declared_name(declarator: Node) -> Option<(Node, bool)> {
    let (mut node, mut is_callable) = (declarator, false);
    while !node.kind().ends_with("identifier") {
        is_callable |= node.kind() == "function_declarator";
        node = node.child_by_field_name("declarator").or_else(|| children(node).pop())?;
    }
    Some((node, is_callable))
}

impl Expressions for ObjectiveC {
    fn of_type(reader: &Reader<Self>, node: Node) -> Expr {
        let name = reader.text_of(node.named_child(0).filter(|_| node.kind() == "generic_specifier").unwrap_or(node));
        match node.kind() {
            "type_identifier" if name == "instancetype" => Expr::Class.instance(),
            "type_identifier" | "identifier" | "generic_specifier" if is_container(name) => {
                children_of(node, "type_name").pop().map_or(Expr::Unknown, |held| reader.of_type(held)).contained()
            }
            "type_identifier" | "identifier" | "generic_specifier" => Expr::Type(name.into()).instance(),
            "protocol_reference_list" => {
                Expr::Any(children(node).into_iter().map(|it| reader.protocol(it).instance()).collect())
            }
            "method_type" | "type_name" | "type_descriptor" | "typedefed_specifier" => {
                let mut all = reader.types(node);
                all.retain(|it| *it != Expr::Unknown);
                if all.len() == 1 { all.remove(0) } else { Expr::Any(all) }
            }
            _ => Expr::Unknown,
        }
    }

    fn value(reader: &Reader<Self>, node: Node) -> Expr {
        let written = reader.text_of(node);
        match node.kind() {
            "identifier" if written == "super" => Expr::Super,
            "identifier" if written == "self" => {
                match enclosing(node, "method_definition").is_some_and(|it| has_token(it, "+")) {
                    true => Expr::Class,
                    false => Expr::Class.instance(),
                }
            }
            // A property gives its class an instance variable.
            "identifier" if let Some(property) = written.strip_prefix('_') => Expr::First(vec![
                reader.local(node),
                Expr::Class.instance().member(written),
                Expr::Class.instance().member(property),
            ]),
            "identifier" => reader.local(node),
            "message_expression" => match (&*reader.selector(node), reader.field(node, "receiver")) {
                ("class", Expr::Instance(class)) => *class,
                ("class" | "self", object) => object,
                (selector, Expr::Super) if selector.starts_with("init") => Expr::Class.instance(),
                (selector, object) if selector.starts_with("init") => object,
                (selector, object) => object.member(selector),
            },
            "field_expression" => {
                let (object, name) = (reader.field(node, "argument"), reader.name(node, "field"));
                let is_set = is_assigned(node, "assignment_expression");
                match (object, name.split_at_checked(1).filter(|_| is_set)) {
                    (object, Some((first, rest))) => object.member(&format!("set{}{rest}:", first.to_uppercase())),
                    (Expr::Instance(class), None) if name == "class" => *class,
                    (object, None) => object.member(name),
                }
            }
            "call_expression" => reader.field(node, "function"),
            "subscript_expression" => reader.field(node, "argument").element(),
            "cast_expression" => Expr::First(vec![reader.typed(node, "type"), reader.field(node, "value")]),
            "parenthesized_expression" => reader.last(node),
            "conditional_expression" => {
                Expr::First(vec![reader.field(node, "consequence"), reader.field(node, "alternative")])
            }
            "string_literal" => Expr::outside("NSString"),
            _ => Expr::Unknown,
        }
    }
}

impl Reader<'_, ObjectiveC> {
    pub(super) fn protocol(&self, name: Node) -> Expr {
        Expr::Type(protocol_key(self.text_of(name)).into())
    }

    /// What a call in C's form names.
    pub(super) fn called(&self, function: Node) -> Expr {
        if function.kind() == "identifier" { self.local(function) } else { Expr::Unknown }
    }

    pub(super) fn selector(&self, message: Node) -> String {
        let colon = if has_token(message, ":") { ":" } else { "" };
        fields(message, "method").into_iter().flat_map(|part| [self.text_of(part), colon]).collect()
    }

    /// Each name in a declaration of variables, fields or a parameter.
    pub(super) fn declare(&self, node: Node) -> Vec<Binding> {
        let is_declarator = |it: &Node| {
            it.kind().ends_with("declarator") || it.kind() == "identifier" || fields(node, "declarator").contains(it)
        };
        let (declarators, specifiers): (Vec<_>, Vec<_>) = children(node).into_iter().partition(is_declarator);
        let value = Expr::Any(specifiers.into_iter().map(|it| self.of_type(it)).collect());
        let bind = |declarator: Node| {
            let (name, is_callable) = declared_name(declarator)?;
            let name = self.text_of(name);
            if !is_callable {
                let value = Expr::First(vec![value.clone(), self.field(declarator, "value")]);
                return Some(Binding::named(name, value, Role::Declared));
            }
            // A prototype binds nothing, so that a call finds the definition.
            let held = Expr::Callback(Vec::new(), Expr::Unknown.into());
            self.text_of(declarator).contains(['^', '=']).then(|| Binding::named(name, held, Role::Declared))
        };
        declarators.into_iter().filter_map(bind).collect()
    }

    pub(super) fn bindings(&self, node: Node) -> Vec<Binding> {
        let within = |all: Vec<Binding>, block: Option<Node>| {
            let bytes = block.map(|block| node.start_byte()..block.end_byte());
            all.into_iter().map(|it| Binding { within: bytes.clone(), ..it }).collect()
        };
        match node.kind() {
            "preproc_include" => {
                let path = self.word(node, "path");
                path.into_iter().map(|path| Binding::bare_import(path.trim_matches(['<', '>']))).collect()
            }
            "declaration" => within(self.declare(node), enclosing(node, "compound_statement")),
            "type_definition" => self.declare(node).into_iter().map(|it| Binding { role: Role::Alias, ..it }).collect(),
            "for_statement" if has_token(node, "in") => {
                within(self.declare(node).into_iter().take(1).collect(), Some(node))
            }
            "block_literal" => {
                let parameters = children_in(node, "parameter_list").into_iter().flat_map(|it| self.declare(it));
                within(parameters.collect(), Some(node))
            }
            "struct_declaration" => self.declare(node),
            _ => Vec::new(),
        }
    }
}
