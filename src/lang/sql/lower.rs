//! A file's text to a `Script`, one statement at a time.

use foldhash::HashMap;
use serde_json::json;

use super::cursor::{Cursor, Name, digest, key_at};
use super::head::{Head, Kind};
use super::ir::{Action, Change, Def, Entry, Object, Script, Span};
use super::keywords::{BODY_STATEMENTS, SCRIPT_STATEMENTS};
use super::migration::{self, Migration};
use super::statements::{MAX_TOKENS, Piece, Statement, Statements, opens_block};
use super::tables::{self, Edit};
use super::token::{Class, Token};
use super::{comments, definitions, lex::Lexer, routines, uses::Setting};
use crate::base::model::SymbolId;
use crate::base::source::{self, Lines};
use crate::lang::Symbol;

/// How many lines with errors are listed. The rest are counted.
const MAX_ERRORS: usize = 8;

pub(super) struct Lowerer<'t> {
    path: &'t str,
    text: &'t str,
    /// Over the whole text.
    pub lexer: Lexer<'t>,
    pub lines: Lines,
    script: Script,
    /// How many symbols there are so far with each identity.
    ordinals: HashMap<SymbolId, u32>,
}

pub(super) fn lower(path: &str, read: Result<String, String>) -> Script {
    let skipped = read.as_ref().err().cloned();
    let text = &read.unwrap_or_default();
    let lower = &text.to_ascii_lowercase();
    let (lines, name, migration) = (Lines::new(text), source::name_of(path), Migration::at(path));
    let last_line = lines.line_of(text.len().saturating_sub(1) as u32);
    let symbol = Symbol::new(SymbolId::of([path, "module"]), "module", name.into(), name.into(), 1, last_line);
    let module = Def::new(symbol, Object::new(Kind::Module, Name::default()), Span::default());
    let down_from =
        if migration.as_ref().is_some_and(|it| it.is_down) { Some(0) } else { migration::down_section(lower) };
    let script = Script { defs: vec![module], migration, down_from, skipped, ..Script::default() };
    let lexer = Lexer::new(text, lower, 0..text.len());
    let mut lowerer = Lowerer { path, text, lexer: lexer.clone(), lines, script, ordinals: HashMap::default() };
    lowerer.statements(lexer, Setting::Plain);

    let mut script = lowerer.script;
    script.error_lines.sort_unstable();
    script.error_lines.dedup();
    if script.error_lines.len() > MAX_ERRORS {
        script.problems.push(format!("{} statements cannot be read", script.error_lines.len()));
        script.error_lines.truncate(MAX_ERRORS);
    }
    script
}

impl<'t> Lowerer<'t> {
    pub fn line(&self, offset: usize) -> u32 {
        self.lines.line_of(offset as u32)
    }

    pub fn error(&mut self, offset: usize) {
        self.script.error_lines.push(self.line(offset));
    }

    /// Notes a limit, where it is first met.
    pub fn problem(&mut self, what: &str, offset: usize) {
        if !self.script.problems.iter().any(|known| known.starts_with(what)) {
            self.script.problems.push(format!("{what}, first at line {}", self.line(offset)));
        }
    }

    fn statements(&mut self, lexer: Lexer<'t>, setting: Setting) {
        let mut statements = Statements::new(lexer);
        // In a block, a statement may start with any name.
        let mut is_in_block = setting == Setting::Quoted;
        for piece in &mut statements {
            match piece {
                Piece::Include(path, offset) => self.script.includes.push((path.into(), self.line(offset))),
                Piece::EndOfBatch => is_in_block = setting == Setting::Quoted,
                Piece::Statement(statement) => {
                    let (first, second) = (statement.tokens[0], statement.tokens.get(1));
                    is_in_block |=
                        first.key == "declare" || first.key == "begin" && second.is_some_and(|it| opens_block(it.key));
                    let is_known = SCRIPT_STATEMENTS.has(first.key)
                        || BODY_STATEMENTS.has(first.key)
                        || first.key.starts_with(['{', '$'])
                        || first.key.starts_with("sp_");
                    if !(statement.is_balanced && (is_known || is_in_block)) {
                        self.error(first.start);
                    }
                    if statement.is_cut {
                        self.problem(&format!("only {MAX_TOKENS} tokens of a statement are read"), first.start);
                    }
                    if self.statement(&statement, setting).is_none() {
                        self.error(first.start);
                    }
                }
            }
        }
        self.script.dialect = statements.lexer.dialect;
        statements.lexer.unclosed.into_iter().for_each(|offset| self.error(offset));
    }

    pub fn span(&self, statement: &Statement) -> Span {
        let start = statement.tokens[0].start;
        Span { bytes: start..statement.end, line: self.line(start), digest: digest(&statement.tokens) }
    }

    /// `None` if it cannot be read.
    fn statement(&mut self, statement: &Statement<'t>, setting: Setting) -> Option<()> {
        let tokens = &statement.tokens[..];
        match (tokens[0].key, Head::read(tokens)) {
            (_, Some(head)) if head.defines() => {
                let mut def = definitions::read(self, &head, statement)?;
                let above = comments::above(&self.text[statement.gap_start..tokens[0].start], statement.gap_start > 0);
                def.comment = [above, def.comment].join("\n").trim().into();
                self.define(def);
            }
            ("alter", Some(head)) => self.alter(&head, statement)?,
            (_, Some(head)) => self.drop_or_rename(&head, statement)?,
            ("comment", _) => _ = self.comment_on(tokens),
            ("grant" | "revoke" | "deny" | "drop", _) => {}
            ("do", _)
                if setting == Setting::Plain
                    && let Some(code) = Self::anonymous_block(tokens) =>
            {
                self.statements(self.lexer.within(code), Setting::Quoted);
            }
            ("create", _)
                if (1..5)
                    .any(|at| key_at(tokens, at) == "body" && matches!(tokens[at - 1].key, "package" | "type")) =>
            {
                self.problem("the routines in the body of a package or type are not listed", tokens[0].start);
                self.script.defs[0].uses.scan(tokens, &self.lines, setting);
            }
            ("insert" | "replace", _) if setting == Setting::Plain => {
                self.script.defs[0].uses.scan(tokens, &self.lines, Setting::Rows);
            }
            _ => self.script.defs[0].uses.scan(tokens, &self.lines, setting),
        }
        Some(())
    }

    /// The code of PostgreSQL's `DO`, unless it is in another language.
    fn anonymous_block<'a>(tokens: &'a [Token<'a>]) -> Option<&'a Token<'a>> {
        let language = Cursor::after(tokens, "language").map_or("plpgsql", |rest| rest.key());
        tokens.iter().take(4).find(|token| token.class == Class::String && language == "plpgsql")
    }

    /// A definition whose id is yet to be given.
    pub fn draft(&self, object: Object, span: Span) -> Def {
        let (name, last_line) = (&object.name, self.line(span.bytes.end - 1));
        let (id, kind) = (SymbolId::of([]), object.kind.word());
        let mut symbol = Symbol::new(id, kind, name.written.clone(), name.qualified(), span.line, last_line);
        symbol.extra.extend(object.table.as_ref().map(|table| ("table".into(), json!(table.qualified()))));
        Def::new(symbol, object, span)
    }

    fn define(&mut self, mut def: Def) {
        let Object { kind, name, table, argument_types } = &def.object;
        let (table_name, types) = (table.as_ref().map(Name::qualified), argument_types.as_ref().map(|it| it.join(",")));
        let owned = [name.qualified(), table_name.unwrap_or_default(), types.unwrap_or_default()];
        let identity = SymbolId::of([self.path, kind.word(), &owned[0], &owned[1], &owned[2]]);
        let ordinal = self.ordinals.entry(identity).and_modify(|count| *count += 1).or_default();
        def.symbol.id = SymbolId::of([&*identity.to_string(), &ordinal.to_string()]);
        let at = self.script.defs.len() as u32;
        self.script.entries.entry(name.key.clone()).or_default().push(Entry::Def(at));
        if let (Kind::Trigger, Some(table)) = (kind, table) {
            self.script.triggers.entry(table.key.clone()).or_default().push(at);
        }
        let indexes = self.inline_indexes(name, &def.edits);
        self.script.defs.push(def);
        indexes.into_iter().for_each(|index| self.define(index));
    }

    fn inline_indexes(&self, table: &Name, edits: &[Edit]) -> Vec<Def> {
        let index = |edit: &Edit| {
            let Edit::Index(index) = edit else { return None };
            let object = Object { table: Some(table.clone()), ..Object::new(Kind::Index, index.name.clone()) };
            let mut def =
                self.draft(object, Span { bytes: index.bytes.clone(), line: self.line(index.bytes.start), digest: 0 });
            def.indexed.clone_from(&index.columns);
            def.symbol.extra.extend(index.is_unique.then(|| ("unique".into(), json!(true))));
            Some(def)
        };
        edits.iter().filter_map(index).collect()
    }

    fn change(&mut self, object: Object, action: Action, span: Span) {
        let new_key = if let Action::Rename(new) = &action { Some(&new.key) } else { None };
        for key in new_key.filter(|key| **key != object.name.key).into_iter().chain([&object.name.key]) {
            self.script.entries.entry(key.clone()).or_default().push(Entry::Change(self.script.changes.len() as u32));
        }
        self.script.changes.push(Change { object, action, span });
    }

    /// Something that exists, as `ALTER`, `DROP` and `COMMENT ON` name it.
    fn named(kind: Kind, rest: &mut Cursor) -> Option<Object> {
        let mut object = Object::new(kind, rest.name()?);
        if kind == Kind::Routine {
            object.argument_types = rest.group().map(|list| routines::argument_types(&routines::parameters(list)));
        }
        object.table = rest.eat("on").then(|| rest.name()).flatten();
        Some(object)
    }

    fn alter(&mut self, head: &Head, statement: &Statement) -> Option<()> {
        let (mut rest, span) = (head.rest, self.span(statement));
        let object = Self::named(head.kind, &mut rest)?;
        let new_name = head.new_name(&object.name);
        self.script.defs[0].uses.scan(rest.rest(), &self.lines, Setting::Plain);
        let mut is_whole = true;
        if head.kind == Kind::Table && !rest.eat("owner to") {
            let edits;
            (edits, is_whole) = tables::alteration(rest.rest());
            for edit in &edits {
                let Edit::DropIndex(name) = edit else { continue };
                let index = Object { table: Some(object.name.clone()), ..Object::new(Kind::Index, name.clone()) };
                self.change(index, Action::Drop, span.clone());
            }
            self.inline_indexes(&object.name, &edits).into_iter().for_each(|index| self.define(index));
            self.change(object.clone(), Action::Alter(edits), span.clone());
        }
        new_name.into_iter().for_each(|name| self.change(object.clone(), Action::Rename(name), span.clone()));
        is_whole.then_some(())
    }

    fn drop_or_rename(&mut self, head: &Head, statement: &Statement) -> Option<()> {
        let span = self.span(statement);
        for mut item in Some(head.listed()).filter(|items| !items.is_empty())? {
            let object = Self::named(head.kind, &mut item)?;
            let action =
                if head.verb == "drop" { Action::Drop } else { Action::Rename(item.eat("to").then(|| item.name())??) };
            self.change(object, action, span.clone());
            // Without a semicolon, the next statement's commas would pass for this one's.
            if !item.rest().is_empty() {
                self.script.defs[0].uses.scan(&statement.tokens[head.rest.at..], &self.lines, Setting::Plain);
                break;
            }
        }
        Some(())
    }

    fn comment_on(&mut self, tokens: &[Token]) -> Option<()> {
        let mut rest = Cursor::new(tokens, 2);
        rest.eat("materialized");
        let object = Self::named(Kind::of(rest.next()?.key)?, &mut rest)?;
        let text = rest.nth(1).filter(|token| token.class == Class::String)?.contents();
        let defs = &mut self.script.defs;
        let at = self.script.entries.get(&object.name.key)?.iter().rev().find_map(|entry| match *entry {
            Entry::Def(at) if defs[at as usize].object.may_be(&object) => Some(at as usize),
            _ => None,
        })?;
        defs[at].comment = format!("{}\n{text}", defs[at].comment).trim().into();
        Some(())
    }
}
