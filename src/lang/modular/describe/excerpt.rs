//! Cuts declarations out of their files: a variable's statement, and a class with only some of its members.

use std::cell::OnceCell;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::super::Modules;
use super::super::grammar::Dialect;
use super::super::module::{Def, Ref};
use super::super::nodes::{ancestors, child_of, children, is_in_word, leading, text_of, words_in};
use super::super::syntax;
use super::mentions::bare;
use crate::base::source::FileId;
use crate::base::words::listed;

/// The kinds of node that hold declarations, besides those whose names end in `_list` or `_body`.
const HOLDERS: &str = "block statement_block statements body_statement then else object const_declaration \
    class_interface class_implementation protocol_declaration instance_variables";

/// The kinds of node that a script's conditionals are made of.
const CONDITIONALS: &str =
    "block if_statement elif_clause else_clause try_statement except_clause if unless then elsif else";

/// Lines that say nothing once the members around them are left out.
const FILLERS: &str = "pass private protected public";

pub(super) struct Parsed {
    pub text: String,
    /// The text as it was parsed, with every byte in its place.
    pub code: String,
    dialect: &'static Dialect,
    tree: OnceCell<Option<Tree>>,
}

pub(super) struct Member {
    /// With its comments and its separator.
    pub bytes: Range<usize>,
    pub kind: MemberKind,
}

pub(super) enum MemberKind {
    /// With the names that it declares. One that has none is part of every excerpt.
    Field(Vec<String>),
    /// A constructor's statement that gives a field its value.
    Assignment(String),
    /// A method, a nested class or a doc string, with the bytes of its body.
    Definition(Range<usize>),
}

fn holds_declarations(node: &Node) -> bool {
    let kind = node.kind();
    kind.ends_with("_list") || kind.ends_with("_body") || listed(HOLDERS, kind) || node.parent().is_none()
}

/// The node that stands beside other declarations, and that has `node` in it.
fn statement(node: Node) -> Node {
    let outer = ancestors(node).take_while(|it| !holds_declarations(it));
    outer.last().unwrap_or(node)
}

impl Parsed {
    pub fn new(modules: &Modules, file: FileId) -> Self {
        let text = modules.tree.read(file).unwrap_or_default();
        let code = modules.language.prepare(&text).unwrap_or_else(|| text.clone());
        Self { text, code, dialect: modules.dialect(file), tree: OnceCell::new() }
    }

    fn root(&self) -> Option<Node<'_>> {
        self.tree.get_or_init(|| syntax::parse_plain(self.dialect, &self.code)).as_ref().map(Tree::root_node)
    }

    pub fn slice(&self, bytes: &Range<usize>) -> &str {
        self.text.get(bytes.clone()).unwrap_or_default()
    }

    pub fn node_around(&self, bytes: &Range<usize>) -> Option<Node<'_>> {
        self.root()?.descendant_for_byte_range(bytes.start, bytes.end)
    }

    /// Whether a binding is local to an unnamed function or a comprehension that does not have the byte `user`.
    pub fn is_hidden(&self, binding: &Range<usize>, user: Option<usize>) -> bool {
        let is_scope = |it: &Node| {
            listed("arrow_function function_expression lambda generator_expression", it.kind())
                || it.kind().ends_with("comprehension")
        };
        let scope = self.node_around(binding).and_then(|node| [node].into_iter().chain(ancestors(node)).find(is_scope));
        scope.is_some_and(|scope| user.is_none_or(|at| !scope.byte_range().contains(&at)))
    }

    /// All that says what a variable's binding gives it.
    pub fn declaration(&self, binding: &Range<usize>) -> Range<usize> {
        let Some(own) = self.node_around(binding).map(statement) else { return binding.clone() };
        if let Some(group) = own.parent().filter(|it| it.kind() == "const_declaration") {
            // In Go, a constant may repeat the expression above it, and count its own place.
            let written = text_of(own, &self.code);
            let is_counted = !written.contains('=') || words_in(written).any(|word| word.1 == "iota");
            return match children(group)[..] {
                [_] => group.byte_range(),
                [first, ..] if is_counted => first.start_byte()..own.end_byte(),
                _ => own.byte_range(),
            };
        }
        // A script may choose between values as it is loaded.
        let around = ancestors(own).take_while(|it| listed(CONDITIONALS, it.kind()));
        let outermost = around.last().filter(|it| it.parent().is_some_and(|parent| parent.parent().is_none()));
        outermost.unwrap_or(own).byte_range()
    }

    /// The statements at the top of the file that assign to a variable or to a part of it.
    pub fn assignments_to(&self, name: &str) -> Vec<Range<usize>> {
        let is_one = |it: &Node| {
            let rest = text_of(*it, &self.code).strip_prefix(name);
            rest.is_some_and(|rest| !rest.starts_with(is_in_word))
                && [Some(*it), it.named_child(0)].iter().flatten().any(|it| it.kind().contains("assignment"))
        };
        let statements = self.root().into_iter().flat_map(children);
        statements.filter(is_one).map(|it| it.byte_range()).collect()
    }

    /// The bytes that go when a member is left out.
    fn with_surroundings(&self, member: Range<usize>, class: &Def) -> Range<usize> {
        let node = self.node_around(&member).map(statement);
        let is_inside = |it: &Node| class.whole.start < it.start_byte() && it.end_byte() <= class.whole.end;
        let Some(node) = node.filter(is_inside) else { return member };
        let above = leading(node, "attribute_item").last().map_or(node.start_byte(), Node::start_byte);
        let mut end = node.end_byte();
        for next in std::iter::successors(node.next_sibling(), Node::next_sibling) {
            let is_trailing = listed(", ;", next.kind()) || next.kind().ends_with("comment");
            if !is_trailing || self.code[end..next.start_byte()].contains('\n') {
                break;
            }
            end = next.start_byte() + text_of(next, &self.code).trim_end().len();
        }
        above.max(class.whole.start + 1)..end
    }

    /// Those of one part of a class, in order.
    pub fn members(&self, modules: &Modules, part: Ref) -> Vec<Member> {
        let (class, defs) = (modules.def(part), &modules.module(part.file).defs);
        let inner: Vec<_> =
            defs.iter().filter(|it| it.parent == Some(part.at) && (it.is_function() || it.is_class)).collect();
        let mut members = self.definitions(class, &inner);
        let mut bounds: Vec<_> =
            class.names.iter().flat_map(|(name, all)| all.iter().map(move |it| (name, it))).collect();
        bounds.retain(|(_, it)| !it.written.is_empty() && it.within.is_none() && !it.is_import());
        bounds.sort_by_key(|(name, it)| (it.written.start, name.as_str()));
        for (name, bound) in bounds {
            let (name, scope) = (bare(name).to_owned(), &defs[bound.scope as usize]);
            if scope.is_function() {
                if modules.grammar().constructors.contains(&scope.symbol.name.as_str()) {
                    let bytes = self.node_around(&bound.written).map_or(0..0, |it| statement(it).byte_range());
                    members.push(Member { bytes, kind: MemberKind::Assignment(name) });
                }
                continue;
            }
            // A property is a function too, and a constructor's head may declare fields.
            if let Some(def) = inner.iter().find(|def| def.whole == bound.written) {
                members.push(Member { bytes: def.head(), kind: MemberKind::Assignment(name) });
                continue;
            }
            let bytes = self.with_surroundings(bound.written.clone(), class);
            // One that is embedded, or that goes by its place, is used without being named.
            let has_name = name.starts_with(char::is_alphabetic) && !class.embedded.contains(&bound.value);
            match members.last_mut() {
                Some(Member { bytes: same, kind: MemberKind::Field(names) }) if *same == bytes => names.push(name),
                _ => members.push(Member { bytes, kind: MemberKind::Field(Vec::from_iter(has_name.then_some(name))) }),
            }
        }
        members.sort_by_key(|member| member.bytes.start);
        members
    }

    /// The definitions in a class, its methods that are only declared, and its doc strings.
    fn definitions(&self, class: &Def, inner: &[&Def]) -> Vec<Member> {
        let mut members = Vec::new();
        for def in inner {
            let bytes = self.with_surroundings(def.whole.clone(), class);
            let bytes = bytes.start.min(self.start_of_comments(def))..bytes.end;
            members.push(Member { bytes, kind: MemberKind::Definition(def.body.clone()) });
        }
        let mut holders: Vec<_> =
            [&class.whole, &class.body].into_iter().filter_map(|it| self.node_around(it)).collect();
        holders.dedup();
        for node in holders.into_iter().flat_map(children) {
            let is_doc = node.kind() == "expression_statement" && child_of(node, "string").is_some();
            let is_declared = listed("method_declaration method_signature", node.kind());
            if is_doc || is_declared && !inner.iter().any(|def| def.whole.contains(&node.start_byte())) {
                let bytes = self.with_surroundings(node.byte_range(), class);
                members.push(Member { bytes, kind: MemberKind::Definition(0..0) });
            }
        }
        members
    }

    /// Decorators may stand before a definition's node, and its comment before those.
    fn start_of_comments(&self, def: &Def) -> usize {
        let first = self.node_around(&(def.start..def.start + 1)).and_then(|token| {
            let starting = ancestors(token).take_while(|it| it.start_byte() == def.start && !holds_declarations(it));
            leading(starting.last()?, "decorator").pop()
        });
        first.map_or(def.start, |it| it.start_byte())
    }

    /// A class's text with only the members that are kept.
    pub fn class(&self, class: &Def, members: &[Member], is_kept: &[bool]) -> String {
        let (mut text, mut from, mut shown_to) = (String::new(), class.start, 0);
        for (member, &is_kept) in members.iter().zip(is_kept) {
            let bytes = &member.bytes;
            match &member.kind {
                MemberKind::Field(_) if is_kept => {}
                MemberKind::Assignment(_) => {
                    if is_kept && shown_to <= bytes.start {
                        text += self.slice(&(from..bytes.start));
                        text += &format!("\n{}{}\n", self.indent_at(bytes.start), self.slice(bytes));
                        (from, shown_to) = (from.max(bytes.end), bytes.end);
                    }
                }
                MemberKind::Definition(body) if is_kept => {
                    if !body.is_empty() && from <= body.start {
                        text += self.slice(&(from..body.start)).trim_end();
                        text += " ...";
                        from = bytes.end;
                    }
                }
                _ => {
                    text += self.slice(&(from..bytes.start));
                    from = from.max(bytes.end);
                }
            }
        }
        text += self.slice(&(from..class.whole.end));
        let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !listed(FILLERS, line.trim()));
        lines.collect::<Vec<_>>().join("\n")
    }

    fn indent_at(&self, at: usize) -> &str {
        let line = self.slice(&(0..at)).rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start().len()]
    }
}
