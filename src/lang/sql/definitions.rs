//! Reads the statement that defines a table, view, index, routine, trigger or event.

use serde_json::{Value, json};

use super::cursor::{Cursor, Name, digest, items, key_at, spelled};
use super::flow::{Flow, MAX_DEPTH};
use super::head::{Head, Kind};
use super::ir::{Def, Object};
use super::routines::{self, Body, Routine, Trigger};
use super::statements::{MAX_TOKENS, Statement};
use super::tables::{self, column_list};
use super::{lower::Lowerer, token::Token, uses::Setting};

/// The words of a head that become marks in `extra_json`.
const MARKS: [(&str, &str); 9] = [
    ("procedure", "procedure"),
    ("proc", "procedure"),
    ("aggregate", "aggregate"),
    ("materialized", "materialized"),
    ("unique", "unique"),
    ("temp", "temporary"),
    ("temporary", "temporary"),
    ("virtual", "virtual"),
    ("foreign", "foreign"),
];

fn note(def: &mut Def, key: &str, value: Value) {
    def.symbol.extra.insert(key.into(), value);
}

/// `None` if a part is missing that every dialect requires.
pub(super) fn read(lowerer: &mut Lowerer, head: &Head, statement: &Statement) -> Option<Def> {
    let mut rest = head.rest;
    let name = if head.kind == Kind::Index && rest.key() == "on" { Name::default() } else { rest.name()? };
    let table = if matches!(head.kind, Kind::Index | Kind::Trigger) { Some(head.table()?) } else { None };
    let mut def = lowerer.draft(Object { table, ..Object::new(head.kind, name) }, lowerer.span(statement));
    def.yields = head.says("exists");
    MARKS.iter().filter(|mark| head.says(mark.0)).for_each(|mark| note(&mut def, mark.1, json!(true)));
    let code = match head.kind {
        Kind::Routine if head.says("aggregate") && !head.says("function") => return aggregate(lowerer, def, rest),
        Kind::Routine => return routine(lowerer, def, rest, statement),
        Kind::Table => table_code(lowerer, &mut def, rest)?,
        Kind::Index => {
            let mut rest = Cursor::after(rest.rest(), "on")?;
            rest.until(|_, token| token.key == "(");
            let code = rest.rest();
            def.indexed = column_list(&mut rest);
            code
        }
        Kind::Trigger => {
            let trigger = Trigger::read(rest.rest());
            // One that no write fires is on a database or on an event, and not on a table.
            if trigger.operations.is_empty() {
                def.symbol.extra.remove("table");
                def.object.table = None;
            } else {
                note(&mut def, "timing", json!(trigger.timing));
                note(&mut def, "operations", trigger.operations.iter().map(|it| it.word()).collect());
            }
            def.operations = trigger.operations;
            Some(trigger.body).filter(|body| !body.is_empty())?
        }
        Kind::Event => {
            rest.eat("on schedule");
            let schedule = rest.until(|_, token| matches!(token.key, "do" | "on" | "enable" | "disable" | "comment"));
            note(&mut def, "schedule", json!(spelled(schedule)));
            Cursor::after(rest.rest(), "do")?.rest()
        }
        Kind::View | Kind::Module => Cursor::after(rest.rest(), "as")?.rest(),
    };
    def.uses.scan(code, &lowerer.lines, Setting::Plain);
    Some(def)
}

/// Reads a table's columns, and gives the tokens that may call or query something.
fn table_code<'a>(lowerer: &mut Lowerer, def: &mut Def, mut rest: Cursor<'a>) -> Option<&'a [Token<'a>]> {
    let code = Some(rest.rest()).filter(|code| !code.is_empty())?;
    if rest.eat("partition of") {
        let parent = rest.name()?;
        note(def, "partition_of", json!(parent.qualified()));
        def.parents.push(parent);
        return Some(&[]);
    }
    if rest.eat("using") {
        note(def, "using", json!(rest.name()?.written));
    }
    if rest.key() == "(" && key_at(code, rest.at + 1) != "select" {
        let list = rest.group()?;
        let is_whole;
        (def.edits, is_whole) = tables::definition(list);
        if !is_whole {
            lowerer.error(def.span.bytes.start);
        }
        let likes = items(list).into_iter().filter(|it| it[0].key == "like");
        def.parents.extend(likes.filter_map(|it| Cursor::new(it, 1).name()));
    }
    if let Some(query) = Cursor::after(code, "select").filter(|_| def.edits.is_empty()) {
        def.edits = tables::selected(query);
    } else if rest.eat("like") {
        def.parents.push(rest.name()?);
    } else if rest.eat("inherits") {
        def.parents.extend(items(rest.group()?).into_iter().filter_map(|item| Cursor::new(item, 0).name()));
    }
    Some(code)
}

fn routine(lowerer: &mut Lowerer, mut def: Def, rest: Cursor, statement: &Statement) -> Option<Def> {
    let routine = Routine::read(rest);
    def.symbol.signature = Some(routine.signature());
    def.symbol.visibility = Some("public");
    (def.arity, def.comment) = (routine.arity(), routine.comment.clone().unwrap_or_default());
    routine.language.iter().for_each(|language| note(&mut def, "language", json!(language)));
    if !routine.outputs().is_empty() {
        note(&mut def, "outputs", json!(routine.outputs()));
    }
    // Of the dialects, only PostgreSQL overloads, and only it quotes bodies or names their language.
    if routine.language.is_some() || matches!(routine.body, Body::Quoted(_)) {
        def.object.argument_types = Some(routines::argument_types(&routine.parameters));
    }
    let unquoted: Vec<_>;
    let (body, setting) = match routine.body {
        Body::Bare(body) => (body, Setting::Plain),
        Body::Quoted(string) if routine.language.as_deref().is_none_or(|it| matches!(it, "sql" | "plpgsql")) => {
            let mut lexer = lowerer.lexer.within(string);
            unquoted = lexer.by_ref().take(MAX_TOKENS).collect();
            if lexer.next().is_some() {
                lowerer.problem(&format!("only {MAX_TOKENS} tokens of a statement are read"), string.start);
            }
            let depth: i32 = unquoted.iter().map(|it| i32::from(it.key == "(") - i32::from(it.key == ")")).sum();
            lexer.unclosed.or((depth != 0).then_some(string.start)).into_iter().for_each(|at| lowerer.error(at));
            def.span.digest = digest(statement.tokens.iter().filter(|it| it.start != string.start).chain(&unquoted));
            (&unquoted[..], Setting::Quoted)
        }
        Body::Quoted(_) => {
            note(&mut def, "opaque", json!(true));
            return Some(def);
        }
        // A function of a shared library.
        Body::Missing => {
            return statement.tokens.iter().any(|it| matches!(it.key, "soname" | "external")).then_some(def);
        }
    };
    def.uses.scan(body, &lowerer.lines, setting);
    def.flow = Flow::of(body, &lowerer.lines);
    if def.flow.is_too_deep {
        lowerer.problem(&format!("nested deeper than the limit of {MAX_DEPTH} levels"), def.span.bytes.start);
    }
    Some(def)
}

/// An aggregate calls the functions that its options name.
fn aggregate(lowerer: &Lowerer, mut def: Def, mut rest: Cursor) -> Option<Def> {
    let routine = Routine::read(rest);
    let first = rest.group()?;
    let options = rest.group();
    if options.is_some() {
        def.symbol.signature = Some(routine.signature());
        def.object.argument_types = Some(routines::argument_types(&routine.parameters));
    }
    def.symbol.visibility = Some("public");
    for option in items(options.unwrap_or(first)).into_iter().filter(|option| option[0].key.ends_with("func")) {
        let offset = option[0].start;
        def.uses.add_call(Cursor::new(option, 2).name()?, offset, lowerer.line(offset));
    }
    Some(def)
}
