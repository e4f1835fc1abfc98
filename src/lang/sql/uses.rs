//! What a run of statements calls, which tables it reads and writes, and where it runs SQL from a string.
//!
//! One pass goes by the words around each name, with a frame for each open parenthesis. So it takes no grammar, and
//! no depth of nesting can overflow it.

use foldhash::{HashMap, HashSet};

use super::cursor::{Cursor, Name, key_at, key_before, quoted};
use super::ir::{Access, Operation, Site};
use super::keywords::{AFTER_TABLES, BEFORE_EXPRESSION, BODY_STATEMENTS, RESERVED};
use super::token::{Class, Token};
use crate::base::{source::Lines, words::listed};

const MAX_QUOTED_TOKENS: usize = 60;

#[derive(Default)]
pub(super) struct Uses {
    pub sites: Vec<Site>,
    /// The first of each table and operation.
    pub accesses: Vec<Access>,
    /// The statements that run a string, each with its line.
    pub dynamic: Vec<(String, u32)>,
    accessed: HashSet<(String, Operation)>,
    called: HashSet<String>,
    prepared: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Setting {
    Plain,
    /// A body in quotes, where `EXECUTE` is PL/pgSQL's and takes a string.
    Quoted,
    /// Rows of data, where only the first call of each name is kept.
    Rows,
}

/// What is known between a pair of parentheses.
#[derive(Default, Clone, Copy)]
struct Frame {
    /// `FROM` names tables here, as it does not in `extract(year FROM x)`.
    is_query: bool,
    lists_tables: bool,
}

/// For an opening parenthesis, where it closes and how many items it has. For a closing one, where it opens.
fn pair(tokens: &[Token]) -> Vec<(usize, usize)> {
    let (mut pairs, mut open) = (vec![(tokens.len(), 0); tokens.len()], Vec::new());
    for (at, token) in tokens.iter().enumerate().filter(|it| it.1.class == Class::Mark) {
        match (token.key, open.last().copied()) {
            ("(" | "[", _) => open.push(at),
            (",", Some(start)) => pairs[start].1 += 1,
            (")" | "]", Some(start)) => {
                (pairs[start], pairs[at].0) = ((at, pairs[start].1 + usize::from(at > start + 1)), start);
                open.pop();
            }
            _ => {}
        }
    }
    pairs
}

struct Scan<'a> {
    tokens: &'a [Token<'a>],
    pairs: Vec<(usize, usize)>,
    lines: &'a Lines,
    setting: Setting,
    uses: &'a mut Uses,
    frame: Frame,
    outer: Vec<Frame>,
    expects_table: bool,
    /// The next `ON` names a table, as in `CREATE INDEX`.
    is_defining: bool,
    statement_start: usize,
    /// The queries that `WITH` has named, each with the token from which it hides a table.
    named_queries: HashMap<String, usize>,
    /// Those of this statement. The table of the last write may yet turn out to be an alias.
    accesses: Vec<Access>,
    target: Option<usize>,
}

impl Uses {
    pub fn scan(&mut self, tokens: &[Token], lines: &Lines, setting: Setting) {
        let (frame, outer, named_queries, accesses) = Default::default();
        let mut scan = Scan {
            tokens,
            pairs: pair(tokens),
            lines,
            setting,
            uses: self,
            frame,
            outer,
            expects_table: false,
            is_defining: false,
            statement_start: 0,
            named_queries,
            accesses,
            target: None,
        };
        let mut at = 0;
        while at < tokens.len() {
            at = scan.step(at).unwrap_or(at + 1);
        }
        scan.end_statement();
    }

    pub fn add_call(&mut self, name: Name, offset: usize, line: u32) {
        self.sites.push(Site { name, arguments: None, offset, line, result_in: None });
    }
}

impl Scan<'_> {
    fn line(&self, at: usize) -> u32 {
        self.lines.line_of(self.tokens[at].start as u32)
    }

    fn end_statement(&mut self) {
        for access in self.accesses.drain(..).filter(|it| !it.table.key.starts_with(['#', '@'])) {
            if self.uses.accessed.insert((access.table.qualified().to_lowercase(), access.operation)) {
                self.uses.accesses.push(access);
            }
        }
        (self.frame, self.target, self.is_defining, self.named_queries) = Default::default();
    }

    /// The statement that starts at `at`, as far as it can be told.
    fn quote_from(&self, at: usize) -> String {
        let near = &self.tokens[at..self.tokens.len().min(at + MAX_QUOTED_TOKENS)];
        let ends =
            |at, token: &Token| at > 0 && (token.key == ";" || token.key == "end" || BODY_STATEMENTS.has(token.key));
        quoted(Cursor::new(near, 0).until(ends))
    }

    /// Gives the token to go on from, unless that is the next.
    fn step(&mut self, at: usize) -> Option<usize> {
        let token = &self.tokens[at];
        let expects_table = std::mem::take(&mut self.expects_table);
        match token.key {
            "(" => {
                let inner = Frame { is_query: expects_table, lists_tables: expects_table };
                self.outer.push(std::mem::replace(&mut self.frame, inner));
                self.expects_table = expects_table;
            }
            ")" => self.frame = self.outer.pop().unwrap_or_default(),
            "," => self.expects_table = self.frame.lists_tables,
            ";" => {
                self.end_statement();
                self.statement_start = at + 1;
            }
            _ if !token.is_name() => {}
            "only" | "lateral" => self.expects_table = expects_table,
            key => {
                let is_qualified = key_at(self.tokens, at + 1) == "." || key_before(self.tokens, at) == ".";
                let after_keyword = if is_qualified { None } else { self.keyword(key, at) };
                return after_keyword.or_else(|| self.name(at, expects_table));
            }
        }
        None
    }

    fn keyword(&mut self, key: &str, at: usize) -> Option<usize> {
        let (before, mut rest) = (key_before(self.tokens, at), Cursor::new(self.tokens, at + 1));
        self.frame.lists_tables &= !AFTER_TABLES.has(key);
        let is_first = matches!(before, "begin" | "then" | "else" | "loop") || matches!(key, "elsif" | "elseif");
        if self.outer.is_empty() && (is_first || BODY_STATEMENTS.has(key)) {
            self.statement_start = at;
        }
        match key {
            "select" | "perform" => self.frame.is_query = true,
            "fetch" | "revoke" => self.frame.is_query = false,
            "from" if self.frame.is_query && before != "distinct" => self.start_tables(),
            "join" | "straight_join" => self.start_tables(),
            "using" if self.frame.is_query && self.target.is_some() && rest.key() != "(" => self.start_tables(),
            "index" | "policy" | "trigger" if listed("create unique clustered nonclustered alter", before) => {
                self.is_defining = true;
            }
            "on" if std::mem::take(&mut self.is_defining) => {
                rest.eat("only");
                return rest.name().map(|_| rest.at);
            }
            "insert" | "update" | "delete" | "truncate" | "merge" | "copy" => return self.write(key, at),
            "replace" if rest.key() == "into" => return self.write("insert", at),
            "call" | "exec" | "execute" => return self.invocation(at),
            "prepare" => {
                self.uses.prepared.insert(rest.name()?.key);
                if rest.eat("from") {
                    self.uses.dynamic.push(self.dynamic(at));
                }
            }
            _ => {}
        }
        None
    }

    fn dynamic(&self, at: usize) -> (String, u32) {
        (self.quote_from(at), self.line(at))
    }

    fn start_tables(&mut self) {
        (self.expects_table, self.frame.lists_tables) = (true, true);
    }

    fn free_name(&self, rest: &mut Cursor) -> Option<Name> {
        let is_keyword = RESERVED.has(rest.key()) && key_at(self.tokens, rest.at + 1) != ".";
        if is_keyword { None } else { rest.name() }
    }

    fn write(&mut self, verb: &str, at: usize) -> Option<usize> {
        let (before, mut rest) = (key_before(self.tokens, at), Cursor::new(self.tokens, at + 1));
        let (operation, line) = (Operation::of(verb), self.line(at));
        // An upsert, or an arm of `MERGE`, writes the table that was named before.
        let has_no_table = before == "key" || listed("set ( values when ;", rest.key()) || rest.rest().is_empty();
        if matches!(before, "do" | "then" | "key") && has_no_table {
            let table = self.accesses[self.target?].table.clone();
            self.accesses.push(Access { table, operation: operation?, line });
            return None;
        }
        if listed("for on of before after or , grant revoke deny", before) {
            return None;
        }
        if rest.eat("top") {
            rest.at = self.pairs.get(rest.at)?.0 + 1;
        }
        rest.at += if rest.key() == "or" { 2 } else { 0 };
        rest.skip_any("low_priority high_priority delayed quick ignore into from table only");
        loop {
            let table = self.free_name(&mut rest)?;
            let is_loaded =
                || key_at(self.tokens, if rest.key() == "(" { self.pairs[rest.at].0 + 1 } else { rest.at }) == "from";
            let operation = match operation {
                None if verb == "copy" && is_loaded() => Operation::Insert,
                operation => operation.unwrap_or(Operation::Read),
            };
            self.target = Some(self.accesses.len());
            self.accesses.push(Access { table, operation, line });
            self.frame.is_query = verb != "copy";
            if verb != "truncate" || !rest.eat(",") {
                return Some(rest.at);
            }
        }
    }

    /// `CALL`, `EXEC` or `EXECUTE`.
    fn invocation(&mut self, at: usize) -> Option<usize> {
        let mut rest = Cursor::new(self.tokens, at + 1);
        if listed("as on ,", rest.key()) || listed("grant revoke deny", key_before(self.tokens, at)) {
            return None;
        }
        let is_of_trigger = rest.eat("function") || rest.eat("procedure");
        if rest.key().starts_with('@') && key_at(self.tokens, rest.at + 1) == "=" {
            rest.at += 2;
        }
        let is_call = is_of_trigger || self.tokens[at].key == "call";
        let takes_string = self.setting == Setting::Quoted || rest.key() == "immediate" || rest.key().starts_with('@');
        let start = rest.at;
        let name = self.free_name(&mut rest).filter(|_| is_call || !takes_string);
        if name.as_ref().map_or(!is_call, |name| name.key == "sp_executesql") {
            self.uses.dynamic.push(self.dynamic(at));
        }
        let name = name?;
        if is_call || !self.uses.prepared.contains(&name.key) {
            // What a trigger passes is no parameter of its function.
            let arguments = if is_of_trigger { Some(0) } else { (rest.key() == "(").then(|| self.pairs[rest.at].1) };
            let (offset, line) = (self.tokens[start].start, self.line(start));
            self.uses.sites.push(Site { name, arguments, offset, line, result_in: None });
        }
        Some(rest.at)
    }

    fn name(&mut self, at: usize, expects_table: bool) -> Option<usize> {
        let mut rest = Cursor::new(self.tokens, at);
        let (name, before) = (self.free_name(&mut rest)?, key_before(self.tokens, at));
        let (end, has_list) = (rest.at, rest.key() == "(");
        let mut after = Cursor::new(self.tokens, if has_list { self.pairs[end].0 + 1 } else { end });
        let is_named_query = matches!(before, "with" | "recursive" | ",") && after.eat("as") && {
            after.skip_any("not materialized");
            after.key() == "(" && listed("select with values insert update delete (", key_at(self.tokens, after.at + 1))
        };
        if is_named_query {
            // T-SQL and SQLite let it name itself after `UNION` with no `RECURSIVE`.
            let (mut from, close) = (after.at + 1, self.pairs[after.at].0);
            while from < close && self.tokens[from].key != "union" {
                from = 1 + if self.tokens[from].key == "(" { self.pairs[from].0 } else { from };
            }
            self.named_queries.insert(name.key, from);
        } else if expects_table && (!has_list || key_at(self.tokens, end + 1) == "nolock") {
            self.read(name, at, rest);
        } else if has_list && self.is_call(at, end) {
            self.call(name, at, self.pairs[end].1);
        }
        Some(end)
    }

    fn read(&mut self, table: Name, at: usize, mut rest: Cursor) {
        if table.schema.is_none() && self.named_queries.get(&table.key).is_some_and(|from| *from <= at) {
            return;
        }
        rest.eat("as");
        let alias = self.free_name(&mut rest).map(|alias| alias.key);
        let written = self.target.map(|target| &mut self.accesses[target]);
        if let Some(written) =
            written.filter(|it| it.operation != Operation::Insert && Some(&it.table.key) == alias.as_ref())
        {
            written.table = table.clone();
        }
        self.accesses.push(Access { table, operation: Operation::Read, line: self.line(at) });
    }

    /// Whether a name before parentheses stands where an expression can. Elsewhere it is a type, an alias or a table.
    fn is_call(&self, at: usize, end: usize) -> bool {
        let is_qualified = end > at + 1;
        self.tokens[..at].last().is_none_or(|before| match (before.class, before.key) {
            (Class::Mark, ")") => matches!(key_before(self.tokens, self.pairs[at - 1].0), "top" | "on"),
            (Class::Mark, key) => !matches!(key, "::" | "."),
            (Class::Number, _) => key_before(self.tokens, at - 1) == "top",
            (_, "as") => is_qualified,
            (_, key) => BEFORE_EXPRESSION.has(key),
        })
    }

    fn call(&mut self, name: Name, at: usize, arguments: usize) {
        if self.setting == Setting::Rows && !self.uses.called.insert(name.qualified()) {
            return;
        }
        let is_statement = at == self.statement_start || key_before(self.tokens, at) == "perform";
        let result_in = (!is_statement).then(|| self.quote_from(self.statement_start));
        let (offset, line) = (self.tokens[at].start, self.line(at));
        self.uses.sites.push(Site { name, arguments: Some(arguments), offset, line, result_in });
    }
}
