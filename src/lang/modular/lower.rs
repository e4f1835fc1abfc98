//! A file's text to a `Module`, by its language's `definitions` query.

use foldhash::HashMap;
use serde_json::json;
use tree_sitter::Node;
use ustr::Ustr;

use super::doc_types;
use super::grammar::{Dialect, Sharing};
use super::ir::{Binding, Expr, Head, Role, Route};
use super::language::{Callee, Language, Surroundings};
use super::module::{Bound, Def, Imported, Module, Site, Use};
use super::nodes::{is_in_word, line_of, text_of};
use super::syntax::{MAX_DEPTH, MAX_EMBEDDING, Syntax};
use crate::base::model::{SymbolId, Target};
use crate::lang::Symbol;

pub(super) struct Source<'s> {
    pub language: &'s dyn Language,
    pub dialect: &'s Dialect,
    pub path: &'s str,
    pub target: Target,
    pub project: &'s dyn Surroundings,
}

struct Lowerer<'l> {
    source: &'l Source<'l>,
    text: &'l str,
    module: Module,
    /// How many symbols there are so far of each identity.
    ordinals: HashMap<SymbolId, u32>,
    /// The functions and classes that have begun and not ended, outermost first.
    open: Vec<u32>,
    /// Each top-level name that is exported, and the name that it is exported as.
    exports: Vec<(String, String)>,
}

/// A syntax tree takes some 200 bytes a token.
const MAX_TOKENS: usize = 4_000_000;

fn within_limit(text: String) -> Result<String, String> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let starts_token = |pair: &&[u8]| !(pair[1].is_ascii_whitespace() || is_word(pair[0]) && is_word(pair[1]));
    if text.len() > MAX_TOKENS && text.as_bytes().windows(2).filter(starts_token).count() > MAX_TOKENS {
        return Err(format!("has more than the limit of {} million words and marks", MAX_TOKENS / 1_000_000));
    }
    Ok(text)
}

pub(super) fn lower(source: &Source, read: Result<String, String>) -> Module {
    let Source { language, dialect, path, .. } = *source;
    let read = read.and_then(|text| language.refusal(&text).map_or(Ok(text), |reason| Err(reason.into())));
    let read = read.and_then(within_limit);
    let skipped = read.as_ref().err().cloned();
    let text = read.unwrap_or_default();
    let text = &language.prepare(&text).unwrap_or(text);
    let (name, lines) = (crate::base::source::name_of(path).to_owned(), text.lines().count().max(1) as u32);
    let symbol = Symbol::new(SymbolId::of([path, "module"]), "module", name.clone(), name, 1, lines);
    let module = Module { defs: vec![Def::new(symbol, None, 0..text.len())], skipped, ..Module::default() };
    let (ordinals, open, exports) = Default::default();
    let mut lowerer = Lowerer { source, text, module, ordinals, open, exports };
    if let Some(syntax) = Syntax::parse(dialect, text) {
        let (error_lines, is_too_deep) = syntax.faults();
        lowerer.module.error_lines = error_lines;
        if is_too_deep {
            lowerer.module.problems.push(format!("nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        if syntax.has_unread_embedding {
            lowerer.module.problems.push(format!("macros are nested deeper than the limit of {MAX_EMBEDDING} levels"));
        }
        lowerer.module.package = language.package(syntax.root(), text).into();
        lowerer.note_condition(0, syntax.root());
        syntax.definitions().into_iter().for_each(|(capture, node)| lowerer.take(capture, node));
        lowerer.note_exports();
    }
    lowerer.module
}

impl Lowerer<'_> {
    /// The innermost definition whose body has the node. Nodes come in order.
    fn scope_of(&mut self, node: Node) -> u32 {
        let (defs, start) = (&self.module.defs, node.start_byte());
        self.open.retain(|&at| start < defs[at as usize].whole.end);
        self.open.iter().rev().copied().find(|&at| defs[at as usize].body.contains(&start)).unwrap_or(0)
    }

    fn def(&mut self, at: u32) -> &mut Def {
        &mut self.module.defs[at as usize]
    }

    fn take(&mut self, capture: &str, node: Node) {
        let (scope, language, text) = (self.scope_of(node), self.source.language, self.text);
        let named = || Callee::at(node, text, language.expression(node, text));
        match capture {
            "function" | "class" => {
                let head = language.head(node, text, self.def(scope).is_class);
                head.into_iter().for_each(|head| self.define(capture == "class", node, head, scope));
            }
            "binding" => {
                let is_inactive = self.is_excluded(language.condition(node, self.source.path, text).as_deref());
                language.bindings(node, text).into_iter().for_each(|it| self.bind(it, node, scope, is_inactive));
            }
            "returned" => {
                let value = language.returned(node, text);
                self.def(scope).returns.push(Bound::new(value, scope, Role::Assigned));
            }
            "call" => {
                self.def(scope).hints.extend(language.hint(node, text));
                self.add_site(Use::Call, language.callee(node, text), scope);
            }
            "macro" => self.add_site(Use::Macro, language.callee(node, text), scope),
            "operator" => self.add_site(Use::Operator, language.callee(node, text), scope),
            "access" => self.add_site(Use::Access, Some(named()), scope),
            "reference" => self.add_site(Use::Reference, Some(named()), scope),
            "hint" => self.def(scope).hints.extend(language.hint(node, text)),
            "route" => {
                let routes = language.routes(node, self.source.path, text);
                routes.into_iter().for_each(|route| self.add_route(route, node, scope));
            }
            "export" if scope == 0 => self.exports.extend(language.exports(node, text)),
            _ => {}
        }
    }

    fn add_site(&mut self, kind: Use, callee: Option<Callee>, scope: u32) {
        let Some(Callee { value, text, line, arguments }) = callee else { return };
        self.def(scope).sites.push(Site { kind, line, callee: value, arguments, text: text.into() });
    }

    fn is_excluded(&self, condition: Option<&str>) -> bool {
        let Source { language, path, target, project, .. } = *self.source;
        condition.is_some_and(|condition| language.excludes(condition, path, target, project))
    }

    fn note_condition(&mut self, at: u32, node: Node) {
        let condition = self.source.language.condition(node, self.source.path, self.text);
        let is_inactive = self.is_excluded(condition.as_deref())
            || self.def(at).parent.is_some_and(|it| self.def(it).has("inactive"));
        let extra = &mut self.def(at).symbol.extra;
        extra.extend(condition.map(|condition| ("enabled_by".into(), json!(condition))));
        extra.extend(is_inactive.then(|| ("inactive".into(), json!(true))));
    }

    /// `written` may be qualified.
    fn qualified(&self, written: &str, scope: u32) -> String {
        let outer = if scope == 0 { "" } else { &self.module.defs[scope as usize].symbol.qualified_name };
        self.source.language.grammar().qualify(outer, written)
    }

    fn add(&mut self, kind: &'static str, [name, qualified, distinction]: [&str; 3], node: Node, scope: u32) -> u32 {
        let outer = &self.module.defs[scope as usize];
        let (parent, distinction) = ((scope > 0).then_some(outer.symbol.id), outer.distinction.clone() + distinction);
        let identity = [self.source.path, kind, qualified, &distinction];
        let ordinal = self.ordinals.entry(SymbolId::of(identity)).and_modify(|count| *count += 1).or_default();
        let id = SymbolId::of(identity.into_iter().chain([&*ordinal.to_string()]));
        let last = node.start_position().row + text_of(node, self.text).trim_end().lines().count().max(1);
        let symbol =
            Symbol { parent, ..Symbol::new(id, kind, name.into(), qualified.into(), line_of(node), last as u32) };
        self.module.defs.push(Def { distinction, ..Def::new(symbol, Some(scope), node.byte_range()) });
        self.module.defs.len() as u32 - 1
    }

    fn add_name(&mut self, holder: u32, name: Ustr, bound: Bound) {
        let def = &self.module.defs[holder as usize];
        let is_class = matches!(bound.value, Expr::Defined(at) if self.module.defs[at as usize].is_class);
        let is_shared = (holder == 0 || def.is("namespace") || def.is_class && is_class) && !bound.is_import();
        if is_shared && self.source.language.grammar().sharing == Sharing::Project {
            let holders = self.module.shared.entry(self.qualified(&name, holder)).or_default();
            holders.extend((!holders.contains(&(holder, name))).then_some((holder, name)));
        }
        self.def(holder).names.entry(name).or_default().push(bound);
    }

    fn define(&mut self, is_class: bool, node: Node, mut head: Head, scope: u32) {
        let grammar = self.source.language.grammar();
        let is_detached_method = head.extends.is_some() && scope == 0;
        let kind = match head.kind {
            Some(kind) => kind,
            None if is_class => "class",
            None if self.def(scope).is_class || is_detached_method => "method",
            None => "function",
        };
        let is_qualified = is_class || is_detached_method;
        let name = head.name.rsplit(grammar.separator).next().filter(|_| is_qualified).unwrap_or(&head.name);
        let at = self.add(kind, [name, &self.qualified(&head.name, scope), &head.distinction], head.whole, scope);
        self.open.push(at);
        self.note_condition(at, node);
        // The body of a class that has no such field is all of it but the first byte, which stays outside.
        let unmarked = if is_class { node.start_byte() + 1 } else { node.end_byte() }..node.end_byte();
        let (is_local, def) = (self.def(scope).is_function(), self.def(at));
        def.body = head.body.or(node.child_by_field_name("body").map(|body| body.byte_range())).unwrap_or(unmarked);
        def.is_class = is_class && kind != "namespace";
        if let Some(start) = head.start {
            (def.start, def.symbol.line_start) = (start.start_byte(), line_of(start));
        }
        head.signature.iter_mut().for_each(|signature| doc_types::fill(signature, &head.comment));
        (def.comment, def.receiver, def.accepts) = (head.comment, head.receiver, head.accepts);
        (def.bases, def.extends, def.hints) = (head.bases, head.extends, head.hints);
        // Types see the definition's own type parameters. With none, they are those of the scope around it.
        let written_in = if grammar.is_typed { at } else { scope };
        def.returns.extend(head.returns.map(|value| Bound::new(value, written_in, Role::Declared)));
        for Binding { target, value, role, .. } in head.parameters {
            let Expr::Name(name) = target else { continue };
            let within = (grammar.is_typed && !is_class && role != Role::Alias).then(|| def.whole.clone());
            def.names.entry(name).or_default().push(Bound { within, ..Bound::new(value, written_in, role) });
        }
        let symbol = &mut def.symbol;
        (symbol.signature, symbol.decorators) = (head.signature, head.decorators);
        symbol.is_async = head.marks.contains(&"async");
        symbol.visibility = Some(if is_local { "private" } else { head.visibility });
        symbol
            .extra
            .extend(head.marks.iter().filter(|mark| **mark != "async").map(|mark| ((*mark).into(), json!(true))));

        let is_unnamed = def.has("accessor") || def.has("detached") || def.is("impl") || is_detached_method;
        let bound = Bound { is_inactive: def.has("inactive"), ..Bound::new(Expr::Defined(at), scope, Role::Assigned) };
        let handler = Some((def.symbol.qualified_name.clone(), Expr::Defined(at)));
        let key = head.bound_as.unwrap_or(head.name).into();
        def.key = key;
        if !is_unnamed {
            self.add_name(scope, key, bound);
        }
        for route in head.routes {
            self.add_route(Route { handler: handler.clone(), ..route }, head.whole, 0);
        }
    }

    /// Its one site refers to its handler.
    fn add_route(&mut self, Route { method, path, middleware, handler }: Route, node: Node, scope: u32) {
        let (name, (text, value)) = (format!("{method} {path}"), handler.unwrap_or((String::new(), Expr::Unknown)));
        let at = self.add("route", [&name, &name, ""], node, scope);
        let said = json!({"method": method, "path": path, "middleware": middleware, "handler": Some(&text).filter(|it| !it.is_empty()), "handler_id": null});
        self.def(at).symbol.extra = said.as_object().cloned().unwrap_or_default();
        self.add_site(Use::Reference, Some(Callee { value, text, line: line_of(node), arguments: None }), at);
    }

    fn note_import(&mut self, module: Ustr, binding: &Binding, line: u32) {
        let imports = &mut self.module.imports;
        if imports.last().is_none_or(|last| (last.line, last.module) != (line, module)) {
            imports.push(Imported { line, module, names: Vec::new() });
        }
        let name = match (&binding.target, &binding.value) {
            (Expr::Unknown, _) => Some("*".into()),
            (_, Expr::Member(_, name)) => Some(name.to_string()),
            _ => None,
        };
        imports.last_mut().into_iter().for_each(|last| last.names.extend(name.clone()));
    }

    fn bind(&mut self, binding: Binding, node: Node, scope: u32, is_inactive: bool) {
        if let Role::Import(module) | Role::Prelude(module) = binding.role {
            self.note_import(module, &binding, line_of(node));
        }
        let Binding { target, value, role, within, kind, visibility } = binding;
        let is_inactive = is_inactive || self.def(scope).has("inactive");
        let mut bound = Bound { within, is_inactive, written: node.byte_range(), ..Bound::new(value, scope, role) };
        let (holder, name) = match target {
            Expr::Name(name) => (scope, name),
            Expr::Member(object, name) if self.def(scope).receiver.is_some_and(|it| *object == Expr::Name(it)) => {
                (self.def(scope).parent.unwrap_or(0), name)
            }
            Expr::Unknown if bound.is_import() => return self.def(scope).wildcards.push(bound),
            Expr::Super => return self.def(scope).bases.insert(0, bound.value),
            Expr::Class => return self.def(scope).embedded.push(bound.value),
            _ => return,
        };
        let (plain, def) = (name.trim_start_matches('.'), self.def(holder));
        let is_word =
            plain.trim_start_matches(['@', '#']).chars().all(is_in_word) && !plain.starts_with(char::is_numeric);
        let is_local = def.is_function() || bound.within.is_some();
        if is_word && !is_local && !bound.is_import() && role != Role::Declaration && !def.names.contains_key(&name) {
            let kind = kind.unwrap_or(match role {
                Role::Alias => "typedef",
                _ if def.is_class => "field",
                _ if plain.contains(char::is_lowercase) => "variable",
                _ => "constant",
            });
            let at = self.add(kind, [plain, &self.qualified(plain, holder), ""], node, holder);
            self.def(at).symbol.visibility = visibility;
            // A class is shown with its fields.
            bound.symbol = (!self.def(holder).is_class || self.def(holder).is("impl")).then_some(at);
        }
        self.add_name(holder, name, bound);
    }

    /// Gives each symbol the names that it is exported as, and the module all of them.
    fn note_exports(&mut self) {
        let (grammar, mut all) = (self.source.language.grammar(), Vec::new());
        // A file that exports nothing may be a script, whose names are global.
        let hides = grammar.hides_unexported && !self.exports.is_empty();
        let mut exported_as = HashMap::<&str, Vec<&String>>::default();
        self.exports.iter().for_each(|(own, exported)| exported_as.entry(own).or_default().push(exported));
        for at in 1..self.module.defs.len() as u32 {
            let parent = self.module.defs[at as usize].parent.unwrap_or(0);
            let is_top = parent == 0 || self.module.defs[parent as usize].is("namespace");
            let symbol = &mut self.module.defs[at as usize].symbol;
            if is_top && !matches!(symbol.kind, "method" | "impl" | "route") {
                let said = exported_as.get(symbol.name.as_str()).into_iter().flatten().copied().cloned();
                let implied =
                    (grammar.exports_public && symbol.visibility == Some("public")).then(|| symbol.name.clone());
                symbol.exports = said.chain(implied.clone()).collect();
                symbol.visibility =
                    symbol.visibility.map(|it| if hides && symbol.exports.is_empty() { "internal" } else { it });
                all.extend(implied);
            }
        }
        all.extend(self.exports.drain(..).map(|export| export.1));
        all.sort();
        all.dedup();
        self.def(0).symbol.exports = all;
    }
}
