//! A function's text, comment, facts and branches, by its language's `bodies` query.

use tree_sitter::Node;

use super::Modules;
use super::module::{Def, Ref};
use super::nodes::{child_of, children, fields, line_of, quoted, split_outside, squeezed, text_of};
use super::resolve::{Resolver, Value, View, distinct};
use super::syntax::{Captures, Syntax};
use crate::lang::{Anatomy, Branch, CallUse, Needed, Target};
use crate::model::{Definition, Detail, Fact, FactKind, Origin};
use crate::selector::last_name;
use crate::words::listed;

/// The kinds of node that only hold statements.
const BLOCKS: &str = "statements statement_list compound_statement body_statement then";

const MAX_OF_A_KIND: usize = 40;
const MAX_DEFINITION_BYTES: usize = 1500;

/// One function, parsed again.
pub(super) struct Subject<'s> {
    modules: &'s Modules<'s>,
    at: Ref,
    text: &'s str,
    node: Node<'s>,
    /// Those of its own body, and not of the functions in it.
    captures: Captures<'s>,
    body: Option<Node<'s>>,
}

impl Modules<'_> {
    /// Hands `work` each of some functions of one file.
    pub(super) fn examine<T: Default>(&self, functions: &[Ref], work: impl Fn(&Subject) -> T) -> Vec<T> {
        let Some(first) = functions.first() else { return Vec::new() };
        let text = self.tree.read(first.file).unwrap_or_default();
        let prepared = self.language.prepare(&text);
        let syntax = Syntax::parse(self.dialect(first.file), prepared.as_ref().unwrap_or(&text));
        let one = |&at: &Ref| {
            let (def, syntax) = (self.def(at), syntax.as_ref()?);
            let (node, body) = (syntax.node_at(&def.whole)?, syntax.node_at(&def.body));
            let inner: Vec<_> =
                self.module(at.file).defs.iter().filter(|it| it.parent == Some(at.at)).map(|it| &it.body).collect();
            let mut captures = syntax.bodies(node);
            captures.retain(|(capture, node)| {
                *capture == "name" || !inner.iter().any(|body| body.contains(&node.start_byte()))
            });
            Some(work(&Subject { modules: self, at, text: &text, node, captures, body }))
        };
        functions.iter().map(|at| one(at).unwrap_or_default()).collect()
    }

    /// A class without the bodies of its methods, or a variable's first assignment, and what a record rests on of that.
    /// A class's methods are no part of that, since those that are called have records of their own.
    fn definition(&self, at: Ref) -> (Definition, String) {
        let (def, text) = (self.def(at), self.tree.read(at.file).unwrap_or_default());
        let is_inside = |it: &&Def| it.parent == Some(at.at) && (it.is_function() || it.is_class);
        let (mut shown, mut essence, mut from) = (String::new(), String::new(), def.start);
        for member in self.module(at.file).defs.iter().filter(is_inside) {
            let lines: Vec<_> = text.get(from..member.start).unwrap_or_default().split('\n').collect();
            let is_comment = |line: &&&str| line.trim_start().starts_with(['/', '*', '#']);
            let (indent, above) = lines.split_last().unwrap_or((&"", &[]));
            let comment_lines = above.iter().skip(1).rev().take_while(is_comment).count();
            let before =
                above[..above.len() - comment_lines].iter().chain([indent]).copied().collect::<Vec<_>>().join("\n");
            let head_end = if member.body.is_empty() { member.whole.end } else { member.body.start };
            shown += &before;
            shown += text.get(member.start..head_end).unwrap_or_default().trim_end();
            shown += if member.body.is_empty() { "" } else { " ..." };
            essence += &before;
            from = member.whole.end;
        }
        for part in [&mut shown, &mut essence] {
            *part += text.get(from..def.whole.end).unwrap_or_default();
        }
        if !def.is_class && shown.len() > MAX_DEFINITION_BYTES {
            let rest = shown.split_off(shown.floor_char_boundary(MAX_DEFINITION_BYTES));
            shown += &format!(" ... rest_{}", &crate::record::digest(rest.split_whitespace())[..8]);
        }
        let (symbol, file) = (&def.symbol, self.tree.path(at.file).into());
        let definition = Definition {
            kind: symbol.kind.into(),
            name: symbol.qualified_name.clone(),
            file,
            line: symbol.line_start,
            text: shown.into(),
        };
        (definition, essence)
    }
}

/// A hash of the tree, which comments, spacing and the width of an indent do not change.
fn hash_tree(node: Node, text: &str, hasher: &mut blake3::Hasher) {
    let (mut cursor, mut hashed_to) = (node.walk(), node.start_byte());
    loop {
        let node = cursor.node();
        // A grammar may leave a token out of its trees.
        let between = text.get(hashed_to..node.start_byte()).unwrap_or_default();
        between.split_whitespace().for_each(|token| _ = hasher.update(token.as_bytes()));
        hashed_to = node.start_byte();
        let is_text = node.child_count() == 0 || node.kind().contains("content");
        if !node.is_extra() {
            hasher.update(node.kind().as_bytes()).update(b"(");
            text_of(node, text)
                .lines()
                .filter(|_| is_text)
                .for_each(|line| _ = hasher.update(line.trim_start().as_bytes()).update(b"\n"));
            if !is_text && cursor.goto_first_child() {
                continue;
            }
        }
        hashed_to = node.end_byte();
        while !cursor.goto_next_sibling() {
            hasher.update(b")");
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

impl<'s> Subject<'s> {
    fn def(&self) -> &'s Def {
        self.modules.def(self.at)
    }

    fn captured(&self, wanted: &'static str) -> impl Iterator<Item = Node<'s>> {
        self.captures.iter().filter(move |it| it.0 == wanted).map(|it| it.1)
    }

    /// What decides a branch.
    fn condition(&self, branch: Node) -> String {
        // A loop's head may be a node of its own.
        let head = children(branch).first().copied().filter(|it| it.kind().ends_with("_clause")).unwrap_or(branch);
        let parts: Vec<_> = head.children_by_field_name("condition", &mut head.walk()).collect();
        let middle =
            || children(branch).get(1).copied().filter(|_| self.captured("conditional").any(|it| it == branch));
        let is_loop = self.captured("loop").any(|it| it == branch);
        let all =
            ["right", "value", "collection"].iter().find_map(|it| head.child_by_field_name(it)).filter(|_| is_loop);
        match (&parts[..], middle(), all) {
            ([first, .., last], ..) => squeezed(&self.text[first.start_byte()..last.end_byte()]),
            (&[condition], ..) | (_, Some(condition), _) => {
                let inner = condition.named_child(0).filter(|_| condition.kind() == "parenthesized_expression");
                quoted(inner.unwrap_or(condition), self.text)
            }
            (.., Some(all)) => format!("more of {}", quoted(all, self.text)),
            _ => {
                let pattern =
                    children(branch).into_iter().find(|it| !it.kind().ends_with("block") && !listed(BLOCKS, it.kind()));
                pattern.map_or("anything".into(), |pattern| quoted(pattern, self.text))
            }
        }
    }

    /// What is tested on the way to a node, outermost first.
    fn guards(&self, node: Node) -> Vec<String> {
        let is_in = |part: Node| part.byte_range().contains(&node.start_byte());
        let mut guards = Vec::new();
        for &(kind, branch) in self.captures.iter().filter(|it| matches!(it.0, "if" | "unless" | "loop")) {
            let later = |after: Node<'s>| std::iter::successors(after.next_named_sibling(), Node::next_named_sibling);
            let marked = ["consequence", "body"].iter().find_map(|field| branch.child_by_field_name(field));
            let Some(taken) = marked.or_else(|| child_of(branch, BLOCKS)) else { continue };
            let is_alternative = branch
                .parent()
                .is_some_and(|it| it.kind() != branch.kind() && fields(it, "alternative").contains(&branch));
            let is_passed_over = || match marked {
                _ if kind == "loop" => false,
                Some(_) => {
                    fields(branch, "alternative").into_iter().any(is_in) || is_alternative && later(branch).any(is_in)
                }
                None => later(taken).any(is_in),
            };
            if is_in(taken) || is_passed_over() {
                let (condition, not) = (self.condition(branch), self.modules.grammar().and_not.1);
                guards.push(if is_in(taken) == (kind == "unless") { format!("{not}({condition})") } else { condition });
            }
        }
        guards
    }

    /// Its class, and the classes and variables of modules that it names.
    fn context(&self) -> Vec<(Definition, String)> {
        let (modules, resolver) = (self.modules, Resolver::new(self.modules));
        let mut used: Vec<_> = resolver.class_around(self.at).into_iter().collect();
        let mut seen = foldhash::HashSet::default();
        for node in self.captured("name") {
            let (name, view) = (text_of(node, self.text), View::At(node.start_byte()));
            if resolver.is_local(name.into(), view, self.at) || !seen.insert(name) {
                continue;
            }
            let is_variable = |it: &Ref| {
                let def = modules.def(*it);
                def.symbol.qualified_name == name && listed("variable constant typedef", def.symbol.kind)
            };
            let values = Resolver::new(modules).look_up(name.into(), view, self.at).1;
            let classes = values.iter().filter_map(Value::defined).filter(|it| modules.def(*it).is_class);
            used.extend(modules.refs(self.at.file).find(is_variable).into_iter().chain(classes));
        }
        distinct(used).into_iter().map(|at| modules.definition(at)).collect()
    }

    /// What a statement asserts, if it is an assert.
    fn asserted(&self, statement: Node) -> Option<String> {
        let written = text_of(statement, self.text).trim_end_matches(';');
        let (name, rest) = written.split_at(written.find(|c: char| c.is_whitespace() || c == '(')?);
        let operator = self.modules.grammar().asserts.iter().find(|it| listed(it.0, name))?.1;
        let rest = rest.trim();
        let is_bracketed = rest.starts_with('(') && split_outside(rest, ' ').len() == 1;
        let inner = rest.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|_| is_bracketed).unwrap_or(rest);
        let condition = match split_outside(inner, ',')[..] {
            [first, second, ..] if !operator.is_empty() => format!("{first} {operator} {second}"),
            [first, ..] => first.into(),
            [] => return None,
        };
        Some(condition.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// Only asserts and a doc string may come before an assert that guards the entry.
    fn entry_asserts(&self) -> impl Iterator<Item = (String, u32)> {
        let mut statements = self.body.map(children).unwrap_or_default();
        if let [only] = statements[..]
            && listed(BLOCKS, only.kind())
        {
            statements = children(only);
        }
        let code = statements.into_iter().skip_while(|it| it.named_child(0).is_some_and(|it| it.kind() == "string"));
        code.map_while(|statement| Some((self.asserted(statement)?, line_of(statement))))
    }

    fn facts(&self) -> Vec<Fact> {
        let fact = |kind, text: String, line| Fact { kind, text, expr: None, origin: None, line, via: None };
        let mut facts = Vec::new();
        for (text, line) in self.entry_asserts() {
            let condition = fact(FactKind::Precondition, text.clone(), line);
            facts.push(Fact { expr: Some(text), origin: Some(Origin::Assert), ..condition });
        }
        for exit in self.captured("exit").take(MAX_OF_A_KIND) {
            let expr = Some(self.guards(exit).join(self.modules.grammar().and_not.0)).filter(|guard| !guard.is_empty());
            facts.push(Fact { expr, ..fact(FactKind::Return, quoted(exit, self.text), line_of(exit)) });
        }
        let written = self.captured("written").take(MAX_OF_A_KIND);
        facts.extend(written.map(|target| fact(FactKind::Writes, quoted(target, self.text), line_of(target))));
        for call in self.modules.calls_of(self.at).calls.into_iter().filter(|call| call.target == Target::External) {
            let name = last_name(&call.name);
            let effects = self
                .modules
                .grammar()
                .effects
                .iter()
                .filter(|it| listed(it.1, &call.name) || listed(it.1, &format!(".{name}")));
            facts.extend(
                effects.map(|effect| Fact {
                    via: Some(name.into()),
                    ..fact(FactKind::Effect, effect.0.into(), call.line)
                }),
            );
        }
        let mut seen = foldhash::HashSet::default();
        facts.retain(|fact| seen.insert((fact.kind, fact.text.clone(), fact.expr.clone())));
        facts
    }

    pub fn detail(&self) -> Detail {
        let (context, essences): (Vec<_>, Vec<_>) = self.context().into_iter().unzip();
        let (def, facts, mut hasher) = (self.def(), self.facts(), blake3::Hasher::new());
        hash_tree(self.node, self.text, &mut hasher);
        let effects = facts.iter().filter(|fact| fact.kind == FactKind::Effect).map(|fact| fact.text.as_str());
        // The comment and the decorators may stand outside its node.
        let said = [&def.comment].into_iter().chain(&def.symbol.decorators).flat_map(|it| it.split_whitespace());
        for word in essences.iter().flat_map(|essence| essence.split_whitespace()).chain(effects).chain(said) {
            hasher.update(word.as_bytes());
        }
        let line_start = self.text[..def.start].rfind('\n').map_or(0, |newline| newline + 1);
        Detail {
            language: self.modules.dialect(self.at.file).name.into(),
            signature: def.symbol.signature.clone().unwrap_or_default(),
            source: self.text[line_start..def.whole.end].trim_end().into(),
            comment: def.comment.clone(),
            fingerprint: hasher.finalize().to_hex()[..32].into(),
            context,
            facts,
        }
    }

    pub fn anatomy(&self) -> Anatomy {
        let branches = self
            .captures
            .iter()
            .filter(|it| matches!(it.0, "if" | "unless" | "loop" | "conditional" | "case" | "catch"));
        let branch = |&(kind, node): &(&str, Node)| Branch {
            line: line_of(node),
            kind: if kind == "unless" { "if" } else { kind }.into(),
            condition: match kind {
                "unless" => format!("{}({})", self.modules.grammar().and_not.1, self.condition(node)),
                _ => self.condition(node),
            },
            reached_when: self.guards(node),
            via_macro: None,
        };
        let call = |node: Node| {
            let callee = self.modules.language.callee(node, self.text)?;
            let result = match node.parent() {
                _ if self.captured("discarded").any(|it| it == node) => "ignores the result".into(),
                user => format!("uses the result in `{}`", quoted(user?, self.text)),
            };
            let name = last_name(&callee.text).into();
            Some(CallUse { line: callee.line, name, reached_when: self.guards(node), result })
        };
        Anatomy {
            branches: branches.map(branch).collect(),
            calls: self.captured("call").filter_map(call).collect(),
            needs: self
                .context()
                .into_iter()
                .map(|(definition, _)| Needed { definition, comment: String::new(), distance: 0 })
                .collect(),
        }
    }
}
