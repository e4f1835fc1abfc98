//! The facts in a body: returns and throws with their guards, what is read and written, effects, and discarded results.

use foldhash::{HashMap, HashSet};

use super::super::ir::{Base, Builtin, Entity, Op, Reference, Traits};
use super::super::parse::{Field, Kind, Node, spell};
use super::super::resolve::{Scope, Want};
use super::{Subject, effects, fact};
use crate::base::model::{ConnectionType, Fact, FactKind, Incidental};
use crate::base::words::listed;
use crate::lang::{Call, Target, incidental};

/// Past this many of a kind, facts crowd out the source in a prompt.
const MAX_OF_A_KIND: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
    Both,
}

/// The methods of the standard containers, strings, atomics and smart pointers that change them.
const MUTATORS: &str = "push_back push_front push pop_back pop_front pop emplace emplace_back emplace_front emplace_hint \
    try_emplace insert insert_or_assign erase clear resize reserve shrink_to_fit assign append replace swap merge splice \
    extract remove remove_if sort reverse unique fill reset release store exchange fetch_add fetch_sub fetch_or fetch_and \
    fetch_xor compare_exchange_weak compare_exchange_strong";

/// The methods that only give a part of their object, though they need not be `const`.
const ACCESSORS: &str = "at front back top value get data find begin end rbegin rend";

/// What a method does with its object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Accessor,
    /// One of the `MUTATORS`.
    Mutator,
    /// The project's own, and not `const`.
    NotConst,
}

struct Walk<'s, 'w> {
    subject: &'s Subject<'s, 'w>,
    guards: Vec<String>,
    facts: Vec<Fact>,
    /// The names and lines of the calls whose callee has a result.
    with_result: HashSet<(&'s str, u32)>,
    /// By name and line.
    methods: HashMap<(&'s str, u32), Method>,
    lists_throws: bool,
}

impl Subject<'_, '_> {
    /// Throws, and what methods do to their objects, count only `with_cpp`.
    pub(super) fn statement_facts(&self, calls: &[Call], with_cpp: bool) -> Vec<Fact> {
        let Some(node) = self.node else { return Vec::new() };
        let (guards, facts, with_result, methods) = Default::default();
        let mut walk = Walk { subject: self, guards, facts, with_result, methods, lists_throws: with_cpp };
        for call in calls.iter().filter(|call| call.connection_type != ConnectionType::Inactive) {
            let name = call.name.as_str().rsplit("::").next().unwrap_or_default();
            if self.gives_result(call, name) {
                walk.with_result.insert((name, call.line));
            }
            if with_cpp && self.item.unit.view.cpp {
                walk.methods.extend(self.method(call, name).map(|method| ((name, call.line), method)));
            }
            if matches!(call.target, Target::External)
                && (!call.name.contains("::") || call.name.starts_with("std::") || name == "lock")
            {
                let effects = if call.name == "mutex::lock" { &["locks"] } else { effects::effects_of(name) };
                for effect in effects {
                    let (via, incidental) = (Some(name.into()), self.incidental(call));
                    walk.facts.push(Fact { via, incidental, ..fact(FactKind::Effect, *effect, call.line) });
                }
            }
        }
        walk.facts
            .extend(self.does(|op| matches!(op, Op::New(_))).map(|line| fact(FactKind::Effect, "allocates", line)));
        walk.facts.extend(self.does(|op| op == Op::Delete).map(|line| fact(FactKind::Effect, "frees", line)));
        let guard = node
            .tokens()
            .iter()
            .find(|it| matches!(it.text, "lock_guard" | "unique_lock" | "scoped_lock" | "shared_lock"));
        walk.facts.extend(guard.map(|token| fact(FactKind::Effect, "locks", self.line(token))));
        node.field(Field::Body).into_iter().for_each(|body| walk.visit(body, Access::Read));
        walk.facts.sort_by_key(|fact| fact.kind);
        walk.facts
    }

    fn gives_result(&self, call: &Call, name: &str) -> bool {
        let Target::Function(callee) = call.target else { return effects::reports_failure(name) };
        self.workspace.item(callee).function().is_some_and(|it| {
            it.returns.pointers > 0
                || !matches!(it.returns.base, Base::Builtin(Builtin::Void) | Base::Unknown)
                    && it.returns.reference == Default::default()
        })
    }

    fn method(&self, call: &Call, name: &str) -> Option<Method> {
        match call.target {
            _ if listed(ACCESSORS, name) => Some(Method::Accessor),
            Target::Function(callee) if self.workspace.item(callee).traits.has(Traits::CONST | Traits::STATIC) => None,
            _ if listed(MUTATORS, name) => Some(Method::Mutator),
            Target::Function(_) => Some(Method::NotConst),
            Target::External | Target::Unresolved => None,
        }
    }

    fn incidental(&self, call: &Call) -> Option<Incidental> {
        let via_macro = call.via_macro.as_deref();
        if via_macro.is_some_and(|name| self.is_assert(name)) {
            return Some(Incidental::Assert);
        }
        incidental::of_call(via_macro, &call.name)
    }
}

impl Walk<'_, '_> {
    fn add(&mut self, kind: FactKind, text: String, expr: Option<String>, node: Node) {
        let of_kind = || self.facts.iter().filter(|known| known.kind == kind);
        if of_kind().any(|known| known.text == text && known.expr == expr) || of_kind().count() > MAX_OF_A_KIND {
            return;
        }
        let line = node.tokens().first().map_or(self.subject.item.span.first_line, |token| self.subject.line(token));
        let is_over = of_kind().count() == MAX_OF_A_KIND;
        self.facts.push(if is_over {
            fact(kind, "(more are not listed)", line)
        } else {
            Fact { expr, ..fact(kind, text, line) }
        });
    }

    fn guarded(&mut self, guard: Option<String>, node: Option<Node>) {
        let depth = self.guards.len();
        self.guards.extend(guard);
        node.into_iter().for_each(|node| self.visit(node, Access::Read));
        self.guards.truncate(depth);
    }

    fn visit(&mut self, node: Node, access: Access) {
        let tested = || super::tested(node).map(|condition| self.subject.text_of(condition));
        match node.kind() {
            Kind::IfStatement | Kind::WhileStatement | Kind::ForStatement => {
                let tested = tested();
                for child in node.children() {
                    let guard = match child.role() {
                        Field::Consequence | Field::Body => tested.clone(),
                        Field::Alternative => tested.as_ref().map(|tested| format!("!({tested})")),
                        _ => None,
                    };
                    self.guarded(guard, Some(child));
                }
            }
            Kind::SwitchStatement => {
                let (tested, mut labels) = (tested().unwrap_or_default(), Vec::new());
                self.guarded(None, node.field(Field::Condition));
                for case in node.field(Field::Body).into_iter().flat_map(Node::children) {
                    labels.push(case.field(Field::Value).map_or(format!("{tested} matches no case"), |value| {
                        format!("{tested} == {}", self.subject.text_of(value))
                    }));
                    if case.children().any(|child| child.role() != Field::Value) {
                        self.guarded(Some(labels.join(" || ")), Some(case));
                        // A case that may not leave falls into the next.
                        if case
                            .tokens()
                            .iter()
                            .any(|it| matches!(it.text, "break" | "return" | "goto" | "continue" | "throw"))
                        {
                            labels.clear();
                        }
                    }
                }
            }
            Kind::ReturnStatement | Kind::ThrowStatement if self.lists_throws || node.text() != "throw" => {
                let bracketed = |guard: &String| {
                    if self.guards.len() > 1 && guard.contains("||") { format!("({guard})") } else { guard.clone() }
                };
                let guard = (!self.guards.is_empty())
                    .then(|| self.guards.iter().map(bracketed).collect::<Vec<_>>().join(" && "));
                let word = if node.kind() == Kind::ThrowStatement { "throw" } else { "return" };
                let value = node.children().next();
                let text = value.map_or(word.into(), |value| format!("{word} {}", self.subject.text_of(value)));
                self.add(FactKind::Return, text, guard, node);
                self.guarded(None, node.children().next());
            }
            Kind::AssignmentExpression | Kind::UpdateExpression => {
                let is_plain =
                    node.field(Field::Left).and_then(Node::next_token).is_some_and(|operator| operator.text == "=");
                for child in node.children() {
                    self.visit(
                        child,
                        if child.role() == Field::Right {
                            Access::Read
                        } else if is_plain {
                            Access::Write
                        } else {
                            Access::Both
                        },
                    );
                }
            }
            Kind::ExpressionStatement => {
                let call = node
                    .children()
                    .next()
                    .filter(|it| it.kind() == Kind::CallExpression)
                    .and_then(|call| call.field(Field::Function));
                let name = call.and_then(|callee| callee.tokens().last()).filter(|name| name.via().is_none());
                if let Some(name) = name.filter(|name| self.with_result.contains(&(name.text, self.subject.line(name))))
                {
                    self.add(FactKind::DiscardedResult, name.text.into(), None, node);
                }
                self.guarded(None, node.children().next());
            }
            Kind::CallExpression => {
                if let Some(callee) = node.field(Field::Function).filter(|it| it.kind() != Kind::Identifier) {
                    self.visit_callee(callee, access);
                }
                node.field(Field::Arguments).into_iter().for_each(|list| self.visit(list, Access::Read));
            }
            Kind::Identifier | Kind::FieldExpression => self.note_access(node, access),
            Kind::PointerExpression
                if node.text() == "*"
                    && access != Access::Read
                    && node
                        .children()
                        .all(|it| self.subject.is_parameter(it.text()) && it.kind() == Kind::Identifier) =>
            {
                self.add(FactKind::Writes, node.tokens().iter().map(|token| token.text).collect(), None, node);
            }
            Kind::SubscriptExpression | Kind::ParenthesizedExpression => {
                node.children()
                    .enumerate()
                    .for_each(|(at, child)| self.visit(child, if at == 0 { access } else { Access::Read }));
            }
            Kind::SizeofExpression | Kind::LambdaExpression | Kind::FunctionDefinition | Kind::QualifiedIdentifier => {}
            _ => node.children().for_each(|child| self.visit(child, Access::Read)),
        }
    }

    /// `access` is what is done with the call's result.
    fn visit_callee(&mut self, callee: Node, access: Access) {
        let subject = self.subject;
        let Some(object) = callee.field(Field::Argument).filter(|_| subject.item.unit.view.cpp) else {
            return self.visit(callee, Access::Read);
        };
        let name = callee.field(Field::Field).and_then(|name| name.tokens().first());
        let method = name.and_then(|name| self.methods.get(&(name.text, subject.line(name))).copied());
        let is_pointer = object.next_token().is_some_and(|token| token.text == "->");
        let access = match method {
            Some(Method::Accessor) => access,
            Some(Method::Mutator) => Access::Both,
            // Most interfaces are used through pointers, and leave `const` off what only reads.
            Some(Method::NotConst) if !is_pointer => Access::Both,
            _ => Access::Read,
        };
        if access != Access::Read && object.kind() == Kind::Identifier {
            let (name, params) = (object.text(), subject.item.decl().function().map_or(&[][..], |it| &it.params));
            let param = params.iter().find(|param| param.name == name);
            if is_pointer && (param.is_some() || !subject.is_local(name)) {
                self.add(FactKind::Writes, format!("*{name}"), None, object);
            } else if param.is_some_and(|param| param.ty.reference == Reference::Lvalue) {
                self.add(FactKind::Writes, name.into(), None, object);
            }
        }
        self.visit(object, if is_pointer { Access::Read } else { access });
    }

    fn note_access(&mut self, node: Node, access: Access) {
        let subject = self.subject;
        let root = std::iter::successors(Some(node), |it| it.unparenthesized().field(Field::Argument))
            .last()
            .unwrap_or(node)
            .unparenthesized();
        let is_shared = |name: &str| {
            let found = subject.resolver.find_name(name.into(), &Scope::of(subject.item), Want::Any);
            found.iter().any(|found| {
                matches!(found.item.entity, Entity::Variable { .. }) && !found.item.traits.has(Traits::CONST)
            })
        };
        let is_plain = node.tokens().len() < 24 && matches!(root.kind(), Kind::Identifier | Kind::This);
        let goes_through_pointer = node.tokens().iter().any(|token| token.text == "->");
        let is_state = if subject.is_local(root.text()) {
            node.kind() == Kind::FieldExpression && (goes_through_pointer || subject.is_parameter(root.text()))
        } else {
            root.kind() == Kind::This || is_shared(root.text())
        };
        if is_plain && is_state {
            let named: Vec<_> = node
                .tokens()
                .iter()
                .filter(|token| {
                    !matches!(token.text, "(" | ")")
                        || node.descendants().any(|it| it.kind() == Kind::SubscriptExpression)
                })
                .copied()
                .collect();
            for (kind, _) in [(FactKind::Reads, Access::Write), (FactKind::Writes, Access::Read)]
                .into_iter()
                .filter(|(_, other)| access != *other)
            {
                self.add(kind, spell(&named), None, node);
            }
        }
        let indexes =
            node.descendants().skip(1).filter(|it| is_plain && matches!(it.role(), Field::Index | Field::Indices));
        indexes.for_each(|inner| self.visit(inner, Access::Read));
        if let Some(object) = node.field(Field::Argument).filter(|_| !is_plain) {
            // `items.back().count = 0` writes to `items`.
            let is_part = object.kind() == Kind::CallExpression && object.next_token().is_some_and(|it| it.text == ".");
            self.visit(object, if is_part { access } else { Access::Read });
        }
    }
}
