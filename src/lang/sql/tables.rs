//! Reads `CREATE TABLE` and `ALTER TABLE`. Both become edits, which `shape` applies in turn.

use serde::Serialize;

use super::cursor::{Cursor, Name, items, key_at, key_before, outermost, spelled, unquoted};
use super::keywords::RESERVED;
use super::token::{Class, Token};
use crate::base::words::listed;

/// What may follow a column's type or its default.
const COLUMN_OPTIONS: &str = "not null default primary references unique check constraint collate generated identity \
    auto_increment autoincrement comment on as foreign first after using charset for";

#[derive(Debug, Clone, Serialize)]
pub(super) struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    pub nullable: bool,
    pub default: Option<String>,
    pub primary_key: bool,
}

impl Column {
    fn new(name: String, type_name: Option<String>) -> Self {
        Self { name, type_name, nullable: true, default: None, primary_key: false }
    }
}

#[derive(Debug, Clone)]
pub(super) struct ForeignKey {
    pub name: Option<String>,
    pub columns: Vec<String>,
    pub table: Name,
    pub references: Vec<String>,
    pub on_delete: Option<String>,
    pub on_update: Option<String>,
}

/// An index that is declared with its table.
#[derive(Debug, Clone)]
pub(super) struct InlineIndex {
    pub name: Name,
    pub columns: Vec<String>,
    pub is_unique: bool,
    pub bytes: std::ops::Range<usize>,
}

#[derive(Debug, Clone)]
pub(super) enum Edit {
    /// Adds a column unless it is there.
    Add(Column),
    /// Says all about a column again.
    Redefine(Column),
    Remove(String),
    Rename(String, String),
    SetType(String, String),
    SetNullable(String, bool),
    SetDefault(String, Option<String>),
    /// The name of the constraint, and its columns.
    PrimaryKey(Option<String>, Vec<String>),
    ForeignKey(ForeignKey),
    Index(InlineIndex),
    DropIndex(Name),
    DropConstraint(String),
    RenameConstraint(String, String),
}

impl Edit {
    /// Removes or renames a column in a list of some.
    pub fn apply_to_names(&self, columns: &mut Vec<String>) {
        match self {
            Self::Remove(name) => columns.retain(|it| !it.eq_ignore_ascii_case(name)),
            Self::Rename(old, new) => {
                columns.iter_mut().filter(|it| it.eq_ignore_ascii_case(old)).for_each(|it| it.clone_from(new))
            }
            _ => {}
        }
    }
}

/// The names, or the expressions, in the parentheses that come next.
pub(super) fn column_list(rest: &mut Cursor) -> Vec<String> {
    let column = |item: &[Token]| {
        let is_prefix = key_at(item, 1) == "(" && item.get(2).is_some_and(|it| it.class == Class::Number);
        let is_plain = item[0].is_name() && (is_prefix || item.get(1).is_none_or(Token::is_name));
        if is_plain { unquoted(&item[0]) } else { spelled(item) }
    };
    rest.group().map(items).unwrap_or_default().into_iter().map(column).collect()
}

fn word(rest: &mut Cursor) -> Option<String> {
    rest.next().filter(|token| token.is_name() || token.class == Class::String).map(unquoted)
}

/// A type or a default. A default has one token at least, which may be `NULL`.
fn up_to_option(rest: &mut Cursor, least: usize) -> Option<String> {
    let tokens = rest.rest();
    let mut cases = 0;
    let stops = |at, token: &Token| {
        cases += i32::from(token.key == "case") - i32::from(token.key == "end");
        let is_option = listed(COLUMN_OPTIONS, token.key)
            || matches!((token.key, key_at(tokens, at + 1)), ("character", "set") | ("with", "values"));
        at >= least && cases == 0 && is_option
    };
    Some(spelled(rest.until(stops))).filter(|text| !text.is_empty())
}

/// `rest` is after `REFERENCES`.
fn foreign_key(mut rest: Cursor, name: Option<String>, columns: Vec<String>) -> Option<Edit> {
    let (table, references) = (rest.name()?, column_list(&mut rest));
    let action = |event| {
        let tokens = rest.rest();
        let (at, _) = outermost(tokens).find(|(at, token)| token.key == event && key_before(tokens, *at) == "on")?;
        let length = 1 + usize::from(matches!(key_at(tokens, at + 1), "set" | "no"));
        Some(spelled(tokens.get(at + 1..at + 1 + length)?).to_ascii_lowercase())
    };
    let (on_delete, on_update) = (action("delete"), action("update"));
    Some(Edit::ForeignKey(ForeignKey { name, columns, table, references, on_delete, on_update }))
}

fn column(mut rest: Cursor, as_edit: fn(Column) -> Edit) -> Option<Vec<Edit>> {
    let (name, type_name) = (word(&mut rest)?, up_to_option(&mut rest, 0));
    let mut column = Column::new(name, type_name);
    let (mut keys, mut constraint) = (Vec::new(), None);
    while !rest.rest().is_empty() {
        if rest.eat("not null") {
            column.nullable = false;
        } else if rest.eat("primary key") {
            keys.push(Edit::PrimaryKey(constraint.take(), vec![column.name.clone()]));
        } else if rest.eat("constraint") {
            constraint = word(&mut rest);
        } else if rest.eat("references") {
            keys.push(foreign_key(rest, constraint.take(), vec![column.name.clone()])?);
        } else if rest.eat("default") {
            column.default = up_to_option(&mut rest, 1);
        } else if !(rest.eat("by default") || rest.eat("set default") || rest.group().is_some()) {
            rest.next();
        }
    }
    keys.insert(0, as_edit(column));
    Some(keys)
}

/// `key` and `index` can name a column too, whose type has numbers in its parentheses, if it has any.
fn is_index(item: &[Token]) -> bool {
    let first_inside = Cursor::after(item, "(").filter(|it| it.at <= 6).and_then(|mut it| it.next());
    listed("key index fulltext spatial", item[0].key)
        && first_inside.is_some_and(|it| it.key == "(" || it.is_name() && it.key != "max")
        && !outermost(item).any(|it| matches!(it.1.key, "references" | "default" | "check" | "null"))
}

/// A column or a constraint. `None` if it cannot be read.
fn element(item: &[Token]) -> Option<Vec<Edit>> {
    let mut rest = Cursor::new(item, 0);
    let is_named = rest.eat("constraint") && !listed("primary foreign unique check", rest.key());
    let name = if is_named { word(&mut rest) } else { None };
    let columns = |rest: &mut Cursor| {
        rest.until(|_, token| token.key == "(");
        column_list(rest)
    };
    let is_unique = rest.key() == "unique";
    Some(if rest.eat("primary key") {
        vec![Edit::PrimaryKey(name, columns(&mut rest))]
    } else if rest.eat("foreign key") {
        let columns = columns(&mut rest);
        vec![foreign_key(Cursor::after(rest.rest(), "references")?, name, columns)?]
    } else if is_unique || is_index(item) {
        rest.skip_any("unique fulltext spatial key index");
        let is_index = listed("key index fulltext spatial", key_before(item, rest.at));
        let (name, bytes) = (rest.name().filter(|_| is_index), item[0].start..item[item.len() - 1].end());
        Vec::from_iter(
            name.map(|name| Edit::Index(InlineIndex { name, columns: columns(&mut rest), is_unique, bytes })),
        )
    } else if rest.eat("default") {
        let default = up_to_option(&mut rest, 1);
        vec![Edit::SetDefault(word(&mut Cursor::after(item, "for")?)?, default)]
    } else if is_named || listed("check like", rest.key()) || rest.eat("exclude using") || rest.eat("period for") {
        Vec::new()
    } else if key_at(item, 1) == "=" {
        // An option of SQLite's virtual tables.
        Vec::new()
    } else {
        column(rest, Edit::Add)?
    })
}

/// The edits that the list in `CREATE TABLE` amounts to, and whether all of it was read.
pub(super) fn definition(list: &[Token]) -> (Vec<Edit>, bool) {
    gather(items(list).into_iter().map(element).collect())
}

/// The columns that the query of `CREATE TABLE ... AS` names. Their types are not written.
pub(super) fn selected(mut rest: Cursor) -> Vec<Edit> {
    if rest.eat("distinct") && rest.eat("on") {
        rest.group();
    }
    let tokens = rest.rest();
    let list = rest.until(|at, token| listed("from union where", token.key) && key_before(tokens, at) != "distinct");
    let column = |item: &[Token]| {
        let last = item.last().filter(|it| it.is_name() && !RESERVED.has(it.key))?;
        let is_named = item.len() == 1 || listed("as . )", key_before(item, item.len() - 1));
        is_named.then(|| Edit::Add(Column::new(unquoted(last), None)))
    };
    items(list).into_iter().filter_map(column).collect()
}

fn gather(parts: Vec<Option<Vec<Edit>>>) -> (Vec<Edit>, bool) {
    let is_whole = parts.iter().all(Option::is_some);
    (parts.into_iter().flatten().flatten().collect(), is_whole)
}

/// The same for what follows the name in `ALTER TABLE`.
pub(super) fn alteration(clauses: &[Token]) -> (Vec<Edit>, bool) {
    let mut verb = "";
    let clause = |item| {
        let mut rest = Cursor::new(item, 0);
        let _ = rest.eat("with check") || rest.eat("with nocheck");
        // T-SQL says `ADD` or `DROP` once for a whole list.
        if listed("add drop alter modify change rename", rest.key()) {
            verb = rest.key();
            rest.next();
        } else if key_at(item, 1) == "=" || listed("owner enable disable set validate convert force", rest.key()) {
            verb = "";
        }
        // MySQL and Oracle may put several in parentheses.
        let mut ahead = rest;
        ahead.eat("column");
        match ahead.group().filter(|_| matches!(verb, "add" | "drop" | "modify")) {
            Some(list) => items(list).into_iter().map(|item| clause(verb, Cursor::new(item, 0))).collect(),
            None => vec![clause(verb, rest)],
        }
    };
    gather(items(clauses).into_iter().flat_map(clause).collect())
}

fn clause(verb: &str, mut rest: Cursor) -> Option<Vec<Edit>> {
    let is_column = rest.eat("column");
    let is_constraint = verb != "add" && (rest.eat("constraint") || verb == "drop" && rest.eat("foreign key"));
    let _ = rest.eat("if not exists") || rest.eat("if exists");
    let is_other = !is_column && listed("index key check partition system period", rest.key());
    Some(match verb {
        "add" if is_column => column(rest, Edit::Add)?,
        "add" if rest.key() != "partition" => element(Some(rest.rest()).filter(|item| !item.is_empty())?)?,
        "drop" if is_constraint => vec![Edit::DropConstraint(word(&mut rest)?)],
        "drop" if !is_column && (rest.eat("index") || rest.eat("key")) => {
            rest.eat("if exists");
            vec![Edit::DropIndex(rest.name()?)]
        }
        "drop" if rest.eat("primary key") => vec![Edit::PrimaryKey(None, Vec::new())],
        "rename" if is_constraint => vec![Edit::RenameConstraint(word(&mut rest)?, unquoted(rest.nth(1)?))],
        _ if is_other || is_constraint => Vec::new(),
        "drop" => vec![Edit::Remove(word(&mut rest)?)],
        "rename" if key_at(rest.rest(), 1) == "to" => vec![Edit::Rename(word(&mut rest)?, unquoted(rest.nth(1)?))],
        "modify" => column(rest, Edit::Redefine)?,
        "change" => {
            let renaming = Edit::Rename(word(&mut rest)?, unquoted(rest.rest().first()?));
            [vec![renaming], column(rest, Edit::Redefine)?].concat()
        }
        "alter" => altered_column(rest)?,
        _ => Vec::new(),
    })
}

fn altered_column(mut rest: Cursor) -> Option<Vec<Edit>> {
    let name = word(&mut rest)?;
    Some(if rest.eat("set not null") {
        vec![Edit::SetNullable(name, false)]
    } else if rest.eat("drop not null") {
        vec![Edit::SetNullable(name, true)]
    } else if rest.eat("set default") {
        vec![Edit::SetDefault(name, up_to_option(&mut rest, 1))]
    } else if rest.eat("drop default") {
        vec![Edit::SetDefault(name, None)]
    } else if rest.eat("type") || rest.eat("set data type") {
        vec![Edit::SetType(name, up_to_option(&mut rest, 0)?)]
    } else if listed("set reset drop add restart options", rest.key()) {
        Vec::new()
    } else {
        vec![Edit::SetType(name.clone(), up_to_option(&mut rest, 0)?), Edit::SetNullable(name, !rest.eat("not null"))]
    })
}
