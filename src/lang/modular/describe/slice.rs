//! The definitions that a function's meaning depends on.
//!
//! Each name in the function is resolved, and so is each name in what that leads to. Of a class that is reached,
//! only its head is taken, and the members whose names have been met. A member that is taken may name more,
//! so the two steps alternate. They end because no stretch of code is read twice.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::super::Modules;
use super::super::ir::Expr;
use super::super::module::{Def, Ref};
use super::super::nodes::words_in;
use super::super::resolve::{Declaration, Resolver, Value};
use super::excerpt::{Member, MemberKind, Parsed};
use super::mentions::{Mention, bare, mentions};
use crate::base::model::Definition;
use crate::base::source::FileId;
use crate::lang::Needed;

/// The files and classes that have been read for some functions.
#[derive(Default)]
pub(super) struct Sources {
    files: RefCell<HashMap<FileId, Rc<Parsed>>>,
    members: RefCell<HashMap<Ref, Rc<[Member]>>>,
}

/// A part of a class, which is shown once it is named or one of its members is.
struct Class {
    at: Ref,
    distance: u32,
    is_shown: bool,
    is_whole: bool,
    members: Rc<[Member]>,
    is_kept: Vec<bool>,
}

enum Piece {
    /// By its place in `Slice::classes`.
    Class(usize),
    Code(Definition),
}

pub(super) struct Slice<'s> {
    modules: &'s Modules<'s>,
    sources: &'s Sources,
    function: Ref,
    /// In the order that they were reached, each with its distance.
    pieces: Vec<(Piece, u32)>,
    classes: Vec<Class>,
    /// The classes whose lineage is in `classes`.
    watched: HashSet<Ref>,
    words: HashSet<String>,
    /// The code whose names are yet to be resolved, each with the distance of what those mean.
    unread: VecDeque<(FileId, Range<usize>, u32)>,
    taken: HashSet<(FileId, Range<usize>)>,
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Where an import says `other as name`.
fn renaming(import: &str, name: &str) -> Option<Range<usize>> {
    let (before, ..) = words_in(import).find(|(before, word, _)| *word == name && before.ends_with(" as "))?;
    let (start, ..) = words_in(before.strip_suffix(" as ")?).last()?;
    Some(start.len()..before.len() + name.len())
}

impl<'s> Slice<'s> {
    pub fn of(modules: &'s Modules<'s>, sources: &'s Sources, function: Ref) -> Self {
        let (pieces, classes, watched, words, unread, taken) = Default::default();
        let mut slice = Self { modules, sources, function, pieces, classes, watched, words, unread, taken };
        let (def, resolver) = (modules.def(function), Resolver::new(modules));
        if let Some(class) = resolver.class_around(function) {
            // A constructor runs the initializers of all fields.
            slice.show_class(class, 0, def.has("constructor") && modules.grammar().is_typed);
        }
        // A block of methods says nothing more, unless it has an interface or type parameters.
        let part = Ref { at: def.parent.unwrap_or(0), ..function };
        let (around, file) = (modules.def(part), slice.file(part.file));
        if around.is_class && (!around.bases.is_empty() || file.slice(&around.head()).contains('<')) {
            slice.show_class(part, 0, false);
        }
        slice.unread.push_front((function.file, def.start..def.whole.end, 0));
        slice.add_defaults_of_callees();
        while !slice.unread.is_empty() {
            while let Some((file, bytes, distance)) = slice.unread.pop_front() {
                slice.read(file, bytes, distance);
            }
            (0..slice.classes.len()).for_each(|class| slice.keep_named_members(class));
        }
        slice
    }

    /// Nearest first. A test's writer needs all of each class, and a record only what it rests on.
    pub fn definitions(self, has_whole_classes: bool) -> Vec<Needed> {
        let definition = |piece: &Piece| match piece {
            Piece::Code(definition) => definition.clone(),
            Piece::Class(class) => {
                let Class { at, members, is_kept, .. } = &self.classes[*class];
                let is_kept: Vec<_> = is_kept.iter().map(|is_kept| *is_kept || has_whole_classes).collect();
                self.definition_of(*at, &self.file(at.file).class(self.modules.def(*at), members, &is_kept))
            }
        };
        let need = |(piece, distance): &(Piece, u32)| Needed {
            definition: definition(piece),
            comment: String::new(),
            distance: *distance,
        };
        let mut all: Vec<_> = self.pieces.iter().map(need).collect();
        all.sort_by_key(|it| it.distance);
        all
    }

    fn file(&self, file: FileId) -> Rc<Parsed> {
        self.sources.files.borrow_mut().entry(file).or_insert_with(|| Parsed::new(self.modules, file).into()).clone()
    }

    fn definition_of(&self, at: Ref, text: &str) -> Definition {
        let symbol = &self.modules.def(at).symbol;
        Definition {
            kind: symbol.kind.into(),
            name: symbol.qualified_name.clone(),
            file: self.modules.tree.path(at.file).into(),
            line: symbol.line_start,
            text: text.trim_end().into(),
        }
    }

    fn is_own(&self, file: FileId, bytes: &Range<usize>) -> bool {
        file == self.function.file && overlap(bytes, &self.modules.def(self.function).whole)
    }

    /// Takes some code, unless it is the function's own or is taken already.
    fn add_code(&mut self, file: FileId, bytes: Range<usize>, distance: u32, definition: impl Fn(&Self) -> Definition) {
        if !self.is_own(file, &bytes) && self.taken.insert((file, bytes.clone())) {
            self.pieces.push((Piece::Code(definition(self)), distance));
            self.unread.push_back((file, bytes, distance + 1));
        }
    }

    fn add_definition(&mut self, at: Ref, bytes: Range<usize>, distance: u32) {
        let file = self.file(at.file);
        self.add_code(at.file, bytes.clone(), distance, |slice| slice.definition_of(at, file.slice(&bytes)));
    }

    /// What a call leaves out is part of what it means.
    fn add_defaults_of_callees(&mut self) {
        let marks = self.modules.grammar().default_marks;
        if marks.is_empty() {
            return;
        }
        for callee in self.modules.calls_of(self.function).calls.iter().filter_map(|call| call.target.function()) {
            let at = super::super::ref_of(&callee);
            let (def, file) = (self.modules.def(at), self.file(at.file));
            let has_default = |head: &Range<usize>| {
                file.slice(head).split_once('(').is_some_and(|it| it.1.replace("=>", "").contains(marks))
            };
            if !has_default(&def.head()) {
                continue;
            }
            let undecorated = file.node_around(&def.whole).and_then(|it| it.child_by_field_name("definition"));
            let head = undecorated.map_or(def.whole.start, |it| it.start_byte())..def.head().end;
            if has_default(&head) {
                self.add_definition(at, head, 0);
            }
        }
    }

    fn read(&mut self, file: FileId, bytes: Range<usize>, distance: u32) {
        let (modules, parsed) = (self.modules, self.file(file));
        let is_scope = |it: &Def| it.is_function() || it.is_class || it.is("namespace") || it.is("macro");
        let around = |it: &Def| it.start..it.whole.end;
        let defs = &modules.module(file).defs;
        let scopes: Vec<_> = (0..).zip(defs).filter(|(_, it)| overlap(&around(it), &bytes) && is_scope(it)).collect();
        for mention in mentions(modules.language, &parsed, bytes) {
            self.words.insert(bare(mention.word).into());
            let at = mention.bytes.start;
            let (place, def) = scopes.iter().copied().rfind(|it| around(it.1).contains(&at)).unwrap_or((0, &defs[0]));
            let scope = Ref { file, at: place };
            self.resolve(&mention, scope, &parsed, distance);
            // A default may have the name of its parameter.
            if def.is_function() && at < def.body.start && parsed.slice(&(def.start..at)).trim_end().ends_with('=') {
                self.resolve(&mention, Ref { at: def.parent.unwrap_or(0), file }, &parsed, distance);
            }
        }
    }

    fn resolve(&mut self, mention: &Mention, scope: Ref, parsed: &Parsed, distance: u32) {
        let (modules, Some(expr)) = (self.modules, &mention.expr) else { return };
        if matches!(expr, Expr::Name(name) if name.ends_with('!')) {
            for at in modules.macros(expr, scope) {
                self.add_definition(at, modules.def(at).whole.clone(), distance);
            }
            return;
        }
        let meaning = Resolver::new(modules).meaning(expr, scope);
        if meaning.declarations.is_empty() && meaning.values.iter().all(Value::is_outside) {
            self.add_unparsed(mention.word, scope.file, distance);
        }
        for declaration in meaning.declarations {
            let user = Some(mention.bytes.start).filter(|_| declaration.holder.file == scope.file);
            self.add_declaration(declaration, mention.word, user, distance);
        }
        for value in meaning.values.iter().chain(&meaning.objects) {
            if let Value::Defined(class) | Value::Instance(class, _) | Value::Super(class) = *value {
                self.watch(class, distance);
            }
        }
        for class in meaning.values.iter().filter_map(Value::defined).filter(|it| modules.def(*it).is_class) {
            let (def, user) = (modules.def(class), modules.def(scope));
            let is_in_code = user.body.contains(&mention.bytes.start) && user.is_function() || scope.at == 0;
            let after = parsed.code.get(mention.bytes.end..).unwrap_or_default();
            let is_whole = if self.is_enum(class) {
                // It is iterated over or converted to, unless one member is picked.
                is_in_code && !after.starts_with(['.', ':']) || after.starts_with(".allCases")
            } else {
                let is_own_head = class == scope && mention.bytes.start < def.body.start;
                let has_constructor = || !Resolver::new(modules).constructors(&Value::Defined(class)).is_empty();
                mention.is_constructed && !is_own_head && !has_constructor()
            };
            self.show_class(class, distance, is_whole);
        }
    }

    fn add_declaration(&mut self, declaration: Declaration, name: &str, user: Option<usize>, distance: u32) {
        let Declaration { holder, bytes, is_import } = declaration;
        let (def, file) = (self.modules.def(holder), self.file(holder.file));
        if def.is_class && !is_import {
            return self.watch(holder, distance);
        }
        let is_parameter = def.is_function() && user.is_none_or(|at| !def.body.contains(&at));
        if is_parameter || self.is_own(holder.file, &bytes) || file.is_hidden(&bytes, user) {
            return;
        }
        let declared = self.modules.module(holder.file).defs[1..].iter().filter(|it| it.whole == bytes);
        let symbol = declared.map(|it| &it.symbol).min_by_key(|it| it.name != name);
        let definition = |slice: &Self, kind: &str, bytes: &Range<usize>| Definition {
            kind: symbol.map_or(kind, |it| it.kind).into(),
            name: symbol.map_or(name, |it| &it.qualified_name).into(),
            file: slice.modules.tree.path(holder.file).into(),
            line: file.slice(&(0..bytes.start)).matches('\n').count() as u32 + 1,
            text: file.slice(bytes).trim_end().into(),
        };
        if is_import {
            // Only an import that renames says something that the code does not.
            let clause = renaming(file.slice(&bytes), name).map(|it| bytes.start + it.start..bytes.start + it.end);
            if let Some(clause) = clause.filter(|it| self.taken.insert((holder.file, it.clone()))) {
                self.pieces.push((Piece::Code(definition(self, "import", &clause)), distance));
            }
            return;
        }
        let mut statements = vec![file.declaration(&bytes)];
        if holder.at == 0 && !self.taken.contains(&(holder.file, statements[0].clone())) {
            statements.extend(file.assignments_to(symbol.map_or(name, |it| &it.name)));
        }
        for statement in statements {
            self.add_code(holder.file, statement.clone(), distance, |it| definition(it, "variable", &statement));
        }
    }

    /// Takes what the language defines outside its syntax trees, and what that names in turn.
    fn add_unparsed(&mut self, name: &str, file: FileId, distance: u32) {
        let modules = self.modules;
        let Some(definition) = modules.language.unparsed_definition(name, modules.tree.path(file), modules) else {
            return;
        };
        let is_known = |(piece, _): &(Piece, u32)| matches!(piece, Piece::Code(known) if known.text == definition.text);
        if self.pieces.iter().any(is_known) {
            return;
        }
        let (text, parsed) = (definition.text.clone(), self.file(file));
        self.pieces.push((Piece::Code(definition), distance));
        for (_, word, _) in words_in(&text) {
            let mention = Mention { word, bytes: 0..0, expr: Some(Expr::name(word)), is_constructed: false };
            self.resolve(&mention, Ref::top(file), &parsed, distance + 1);
        }
    }

    fn is_enum(&self, class: Ref) -> bool {
        let is_enum_base =
            |base: &Value| matches!(base, Value::Outside(it) if it.ends_with("Enum") || it.ends_with("Flag"));
        self.modules.def(class).is("enum") || Resolver::new(self.modules).bases(class).iter().any(is_enum_base)
    }

    /// Notes that the members of a class and of its ancestors may be meant.
    fn watch(&mut self, class: Ref, distance: u32) {
        if !self.modules.def(class).is_class || !self.watched.insert(class) {
            return;
        }
        for at in Resolver::new(self.modules).parts_in_lineage(class) {
            let def = self.modules.def(at);
            let is_local = at.file == self.function.file && self.modules.def(self.function).whole.contains(&def.start);
            if is_local || self.classes.iter().any(|known| known.at == at) {
                continue;
            }
            let read = || self.file(at.file).members(self.modules, at).into();
            let members = self.sources.members.borrow_mut().entry(at).or_insert_with(read).clone();
            let is_kept = vec![false; members.len()];
            self.classes.push(Class { at, distance, is_shown: false, is_whole: false, members, is_kept });
        }
    }

    fn show_class(&mut self, at: Ref, distance: u32, is_whole: bool) {
        self.watch(at, distance);
        let Some(place) = self.classes.iter().position(|known| known.at == at) else { return };
        let class = &mut self.classes[place];
        let becomes_whole = is_whole && !std::mem::replace(&mut class.is_whole, true);
        let becomes_shown = !std::mem::replace(&mut class.is_shown, true);
        if becomes_shown {
            self.pieces.push((Piece::Class(place), distance));
            let def = self.modules.def(at);
            let mut from = def.start;
            for member in class.members.iter() {
                if from < member.bytes.start {
                    self.unread.push_back((at.file, from..member.bytes.start, distance + 1));
                }
                from = from.max(member.bytes.end);
            }
            self.unread.push_back((at.file, from..def.whole.end.max(from), distance + 1));
        }
        if becomes_shown || becomes_whole {
            for base in Resolver::new(self.modules).bases(at).iter().filter_map(Value::defined) {
                self.show_class(base, distance + 1, becomes_whole);
            }
        }
    }

    fn keep_named_members(&mut self, place: usize) {
        let class = &self.classes[place];
        let (at, distance, members, file) = (class.at, class.distance, class.members.clone(), self.file(class.at.file));
        let is_named = |name: &String| self.words.contains(name);
        let is_wanted = |member: &Member| match &member.kind {
            MemberKind::Field(names) if names.is_empty() => class.is_shown,
            MemberKind::Field(names) => class.is_whole || names.iter().any(is_named),
            MemberKind::Assignment(name) => is_named(name) && !self.is_own(at.file, &member.bytes),
            MemberKind::Definition(_) => false,
        };
        let mut wanted: Vec<_> = members.iter().map(is_wanted).collect();
        // An enumerator with no value of its own has the one that its place gives it.
        let is_counted = |it: &Member| !file.slice(&it.bytes).contains('=') || file.slice(&it.bytes).contains("auto(");
        let last_counted = (0..members.len()).rfind(|&it| wanted[it] && is_counted(&members[it]));
        if let Some(last) = last_counted.filter(|_| self.is_enum(at)) {
            (0..last).for_each(|it| wanted[it] |= matches!(members[it].kind, MemberKind::Field(_)));
        }
        for (member, _) in wanted.into_iter().enumerate().filter(|it| it.1) {
            if !std::mem::replace(&mut self.classes[place].is_kept[member], true) {
                self.unread.push_back((at.file, members[member].bytes.clone(), distance + 1));
                self.show_class(at, distance, false);
            }
        }
    }
}
