//! The definitions that a routine's meaning depends on, with only the columns that matter to it.

use foldhash::HashSet;

use super::cursor::{Cursor, digest, items, key_at, key_before, unquoted};
use super::describe::Describer;
use super::head::Kind;
use super::ir::{Action, Operation, Ref};
use super::lex::Lexer;
use super::tables::Edit;
use super::token::{Class, Token};
use crate::base::words::listed;

/// What makes a column matter to a write that does not name it, and what does so to an insert too.
const ACTS_ON_WRITE: &str = "check generated as update references";
const ACTS_ON_INSERT: &str = "default not primary unique serial bigserial smallserial identity auto_increment";

/// Lends the tokens of a text, and after them those in its strings, which may be code.
fn with_tokens<T>(text: &str, work: impl FnOnce(&[Token], &[Token]) -> T) -> T {
    let lower = text.to_ascii_lowercase();
    let lexer = Lexer::new(text, &lower, 0..text.len());
    let outer: Vec<_> = lexer.clone().collect();
    let strings = outer.iter().filter(|token| token.class == Class::String);
    let quoted: Vec<_> = strings.flat_map(|string| lexer.within(string)).collect();
    work(&outer, &quoted)
}

pub(super) fn hash(text: &str) -> u128 {
    with_tokens(text, |tokens, _| digest(tokens))
}

/// How the code in a slice uses tables.
#[derive(Default)]
struct Usage {
    words: HashSet<String>,
    /// Whether it takes a whole row anywhere.
    takes_rows: bool,
    writes: Vec<(Ref, Operation)>,
}

impl Usage {
    fn read(&mut self, tokens: &[Token]) {
        let relations: HashSet<_> = (0..tokens.len())
            .filter(|at| listed("from join update into", tokens[*at].key))
            .flat_map(|at| tokens[at + 1..].iter().take(5).take_while(|it| it.is_name() || it.key == "."))
            .map(|token| token.key)
            .collect();
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (key_before(tokens, at), key_at(tokens, at + 1));
            self.takes_rows |= match token.key {
                "*" => listed("select , . distinct all returning", before) || after == "from",
                "rowtype" | "setof" | "natural" => true,
                "insert" | "replace" if after != "(" => inserts_by_place(Cursor::new(tokens, at + 1)),
                name => token.is_name() && (before, after) == ("(", ")") && relations.contains(name),
            };
            if token.is_name() {
                self.words.insert(unquoted(token).to_lowercase());
            }
        }
    }

    fn needs(&self, column: &[Token], table: Ref) -> bool {
        let has = |words| column[1..].iter().any(|token| listed(words, token.key));
        let does = |operation| self.writes.contains(&(table, operation));
        self.takes_rows
            || self.words.contains(&unquoted(&column[0]).to_lowercase())
            || self.writes.iter().any(|write| write.0 == table) && has(ACTS_ON_WRITE)
            || does(Operation::Insert) && has(ACTS_ON_INSERT)
    }
}

/// Whether an `INSERT` has no list of columns. `rest` is after that word.
fn inserts_by_place(mut rest: Cursor) -> bool {
    rest.skip_any("or replace ignore into");
    rest.name().is_some() && listed("values select default with", rest.key())
}

impl Describer<'_> {
    /// Nearest first, each with its text.
    pub(super) fn slice(&mut self, routine: Ref) -> Vec<(Ref, String)> {
        let (scripts, mut usage) = (self.scripts, Usage::default());
        let (mut reached, mut next) = (vec![routine], 0);
        while let Some(&at) = reached.get(next) {
            let def = scripts.def(at);
            let parents: Vec<_> = def.parents.iter().flat_map(|name| scripts.tables(name, at)).collect();
            let mut further = parents.clone();
            if def.object.kind == Kind::Table {
                let own: Vec<_> = usage.writes.iter().filter(|write| write.0 == at).map(|write| write.1).collect();
                usage.writes.extend(parents.iter().flat_map(|parent| own.iter().map(|it| (*parent, *it))));
            } else {
                let text = self.whole_text(at);
                with_tokens(&text, |outer, quoted| [outer, quoted].into_iter().for_each(|it| usage.read(it)));
                for access in def.uses.accesses.iter().filter(|it| it.operation != Operation::Read) {
                    usage.writes.extend(scripts.tables(&access.table, at).into_iter().map(|it| (it, access.operation)));
                }
                further.extend(self.used_by(at));
            }
            for at in further {
                if !reached.contains(&at) {
                    reached.push(at);
                }
            }
            next += 1;
        }
        let mut slice: Vec<_> = reached[1..].iter().map(|&at| (at, self.used_text(at, &usage))).collect();
        for site in &scripts.def(routine).uses.sites {
            for callee in scripts.resolve(Kind::Routine, &site.name, site.arguments, routine) {
                let omits = site.arguments.is_none_or(|count| count + 1 < scripts.def(callee).arity.end);
                if omits && callee != routine && slice.iter().all(|known| known.0 != callee) {
                    slice.extend(head_with_defaults(&self.whole_text(callee)).map(|head| (callee, head)));
                }
            }
        }
        slice
    }

    fn used_text(&mut self, at: Ref, usage: &Usage) -> String {
        let (scripts, def) = (self.scripts, self.scripts.def(at));
        if def.object.kind != Kind::Table {
            return self.whole_text(at);
        }
        let changes = scripts.fate(at).changes;
        let alters = |edits: &[Edit], name: &str| {
            edits.iter().any(|edit| matches!(edit, Edit::Add(column) if column.name.eq_ignore_ascii_case(name)))
        };
        let mut statements = Vec::new();
        for (file, span) in self.statements(at) {
            statements.push((file, span, self.text(file).get(span.bytes.clone()).unwrap_or_default().to_owned()));
        }
        // A column that a later statement renames or changes is named by that.
        let only_adds = |file, start| {
            let change = changes.iter().find(|it| it.0 == file && it.1.span.bytes.start == start)?;
            let Action::Alter(edits) = &change.1.action else { return None };
            matches!(edits[..], [Edit::Add(_)]).then_some(edits)
        };
        let mut altered = Usage::default();
        for (file, span, text) in &statements[1..] {
            if only_adds(*file, span.bytes.start).is_none() {
                with_tokens(text, |tokens, _| altered.read(tokens));
            }
        }
        let needs = |column: &[Token]| usage.needs(column, at) || altered.needs(column, at);
        let mut kept =
            vec![without_columns(&statements[0].2, |item| alters(&def.edits, &unquoted(&item[0])) && !needs(item))];
        for (file, span, text) in &statements[1..] {
            let is_unused = only_adds(*file, span.bytes.start).is_some_and(|edits| {
                with_tokens(text, |tokens, _| {
                    let added = tokens.iter().position(|token| token.key == "add").unwrap_or(0);
                    let name = (added..tokens.len()).find(|at| alters(edits, &unquoted(&tokens[*at])));
                    name.is_some_and(|at| !needs(&tokens[at..]))
                })
            });
            if !is_unused {
                kept.push(text.clone());
            }
        }
        kept.join("\n")
    }
}

/// A `CREATE TABLE` without the items of its list that `is_unused` picks.
fn without_columns(text: &str, is_unused: impl Fn(&[Token]) -> bool) -> String {
    with_tokens(text, |tokens, _| {
        let mut rest = Cursor::new(tokens, 0);
        rest.until(|_, token| token.key == "(");
        let Some(list @ [first, .., last]) = rest.group() else { return text.into() };
        let (unused, kept): (Vec<_>, Vec<_>) = items(list).into_iter().partition(|item| is_unused(item));
        if unused.is_empty() {
            return text.into();
        }
        let kept: Vec<_> = kept.iter().map(|item| &text[item[0].start..item[item.len() - 1].end()]).collect();
        format!("{}{}{}", &text[..first.start], kept.join(", "), &text[last.end()..])
    })
}

/// A routine's text up to the end of its parameters, if one of those has a default.
fn head_with_defaults(text: &str) -> Option<String> {
    with_tokens(text, |tokens, _| {
        let head = Cursor::new(tokens, 0).until(|_, token| listed("returns as is begin language", token.key));
        let end = head.last()?.end();
        head.iter().any(|token| listed("default = :=", token.key)).then(|| text[..end].into())
    })
}
