//! Macro replacement.
//!
//! A replacement is pushed back onto the input, above a mark. Its macro is disabled until the mark is read, and a
//! disabled macro's name is painted so that it is never replaced. Each push disables one more of finitely many
//! macros, so replacement ends; a budget of work sees that it ends soon.

use smallvec::{SmallVec, smallvec};

use super::super::lex::{Class, Lexer};
use super::super::script::{Directive, Macro, MacroKey, Piece, Script};
use super::super::unit::{Source, View};
use super::{Defined, Invocation, Job, Preprocessor, Token};
use crate::base::source::FileId;

/// Tokens that one written invocation, and one file, may move through.
const INVOCATION_BUDGET: usize = 4_000_000;
const FILE_BUDGET: usize = 200_000_000;
const MAX_ARGUMENT_DEPTH: usize = 256;

/// A longer list is not kept for later use.
const MAX_SPARE_TOKENS: usize = 1024;

enum Pending<'a> {
    Token(Token<'a>),
    EndOfMacro,
    /// The end of a list that is expanded by itself.
    Barrier,
}

#[derive(Default)]
pub(super) struct State<'a> {
    /// Input that comes before the files' own, last first.
    pending: Vec<Pending<'a>>,
    disabled: Vec<MacroKey>,
    list_depth: usize,
    work: usize,
    earlier_work: usize,
    counter: u32,
    /// The written invocations that passed the budget, as tokens name them.
    pub overflowed: foldhash::HashSet<u32>,
    /// Inside an `#if`, where the operand of `defined` stays as it is.
    pub in_condition: bool,
    /// Emptied lists. Each replacement needs several, and allocating them would be much of its cost.
    spare: Vec<Vec<Token<'a>>>,
}

impl<'a> State<'a> {
    fn new_list(&mut self) -> Vec<Token<'a>> {
        self.spare.pop().unwrap_or_default()
    }

    pub fn give_back(&mut self, mut list: Vec<Token<'a>>) {
        list.clear();
        self.spare.extend((1..=MAX_SPARE_TOKENS).contains(&list.capacity()).then_some(list));
    }
}

/// A macro's arguments, and their expansions once those are needed.
struct Arguments<'a> {
    written: SmallVec<[Vec<Token<'a>>; 4]>,
    expanded: SmallVec<[Option<Vec<Token<'a>>>; 4]>,
    /// The last one was left out, which is more than being empty.
    last_omitted: bool,
}

/// Expands `text` under the macros that a run ended with, but for those of the project whose expansion `stays` accepts.
/// For text that `is_active`, what inactive arms did to those macros is undone.
pub(crate) fn expand_text<'a>(
    source: &Source<'a>,
    text: &'a str,
    is_active: bool,
    stays: &dyn Fn(&[Token]) -> bool,
) -> Vec<Token<'a>> {
    let View { host: unit, subject, cpp, .. } = source.view;
    let job = Job { unit, unit_script: source.script(unit), subject, cpp, force: false, trace: false };
    let mut preprocessor = Preprocessor::new(source.files, source.arena, job, &[]);
    preprocessor.macros.clone_from(&source.output.macros);
    if is_active {
        source.output.displaced.iter().rev().for_each(|&(key, defined)| preprocessor.macros.set(key, defined));
    }
    let mut tokens: Vec<_> = Lexer::new(text).map(|lexeme| Token::written(lexeme, subject)).collect();
    for token in &mut tokens {
        let is_own = preprocessor.definition(MacroKey::of(token.text)).is_some_and(|defined| defined.file.is_some());
        token.painted = is_own && stays(&preprocessor.expand_list(&[*token]));
    }
    preprocessor.expand_list(&tokens)
}

impl<'a> Preprocessor<'a> {
    fn next_unexpanded(&mut self) -> Option<Token<'a>> {
        loop {
            match self.expansion.pending.pop() {
                Some(Pending::Token(mut token)) => {
                    let disabled = &self.expansion.disabled;
                    token.painted |= token.class == Class::Word
                        && !disabled.is_empty()
                        && disabled.contains(&MacroKey::of(token.text));
                    return Some(token);
                }
                Some(Pending::EndOfMacro) => drop(self.expansion.disabled.pop()),
                Some(Pending::Barrier) => {
                    self.expansion.pending.push(Pending::Barrier);
                    return None;
                }
                None => return self.next_written(),
            }
        }
    }

    pub(super) fn next_expanded(&mut self) -> Option<Token<'a>> {
        loop {
            if self.expansion.pending.is_empty() {
                self.expansion.earlier_work += std::mem::take(&mut self.expansion.work);
            }
            let token = self.next_unexpanded()?;
            if token.class != Class::Word || token.painted {
                return Some(token);
            }
            let key = MacroKey::of(token.text);
            let own = self.definition(key);
            let defined = if self.expansion.in_condition { self.or_systems(own, key, || token.text) } else { own };
            let Some(defined) = defined else { return Some(self.builtin(token)) };
            if !self.replace(token, key, defined) {
                return Some(token);
            }
        }
    }

    /// What follows a directive's name, as if written in `file`.
    pub(super) fn expand_operands(
        &mut self,
        script: &'a Script,
        directive: &Directive,
        file: FileId,
    ) -> Vec<Token<'a>> {
        let mut written = self.expansion.new_list();
        written.extend(script.operands(directive).map(|it| Token::written(it, file)));
        let expanded = self.expand_list(&written);
        self.expansion.give_back(written);
        expanded
    }

    fn expand_list(&mut self, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
        if self.expansion.list_depth == MAX_ARGUMENT_DEPTH {
            self.expansion.work += INVOCATION_BUDGET;
            return Vec::new();
        }
        self.expansion.list_depth += 1;
        self.expansion.pending.push(Pending::Barrier);
        let mut expanded = self.expansion.new_list();
        self.expansion.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
        while let Some(token) = self.next_expanded() {
            expanded.push(token);
            if self.expansion.in_condition && token.text == "defined" {
                expanded.extend(self.next_unexpanded());
                if expanded.last().is_some_and(|open| open.text == "(") {
                    expanded.extend(self.next_unexpanded());
                }
            }
            // The words of `__has_include(<errno.h>)` are no macros.
            if self.expansion.in_condition
                && matches!(&expanded[..], [.., name, _, last] if last.text == "<" && name.text.starts_with("__has_include"))
            {
                while let Some(word) = self.next_unexpanded() {
                    expanded.push(word);
                    if word.text == ">" {
                        break;
                    }
                }
            }
        }
        self.expansion.pending.pop();
        self.expansion.list_depth -= 1;
        expanded
    }

    fn builtin(&mut self, token: Token<'a>) -> Token<'a> {
        let (text, class) = match token.text {
            "__LINE__" => (self.script_line(token).to_string(), Class::Number),
            "__FILE__" => (format!("{:?}", self.files.tree.path(token.file)), Class::String),
            "__COUNTER__" => {
                self.expansion.counter += 1;
                ((self.expansion.counter - 1).to_string(), Class::Number)
            }
            _ => return token,
        };
        token.respelt(self.arena.alloc_str(&text), class)
    }

    fn script_line(&self, token: Token) -> u32 {
        let script = if token.file == self.job.unit { Ok(self.job.unit_script) } else { self.files.script(token.file) };
        script.map_or(0, |script| script.lines().line_of(token.offset))
    }

    /// Pushes the replacement of the macro that `name` names, unless it needs arguments and has none.
    fn replace(&mut self, mut name: Token<'a>, key: MacroKey, defined: Defined<'a>) -> bool {
        let Some(parsed) = defined.parsed() else { return false };
        let mut end = name.offset + name.text.len() as u32;
        let mut written = SmallVec::new();
        if parsed.params.is_some() {
            match self.next_unexpanded() {
                Some(open) if open.text == "(" => written = self.collect_arguments(parsed, &mut end),
                other => {
                    self.expansion.pending.extend(other.map(Pending::Token));
                    return false;
                }
            }
        }
        if self.expansion.work > INVOCATION_BUDGET || self.expansion.earlier_work > FILE_BUDGET {
            return self.give_up(name);
        }
        self.record(&mut name, defined, end);
        let mut replacement = self.expansion.new_list();
        let count = usize::from(parsed.params.unwrap_or(0));
        let last_omitted = written.len() < count || count == 1 && written[0].is_empty();
        written.resize(count, Vec::new());
        let mut arguments = Arguments { expanded: smallvec![None; count], written, last_omitted };
        self.substitute(&parsed.body, parsed, defined, name, &mut arguments, &mut replacement);
        let lists = arguments.written.into_iter().chain(arguments.expanded.into_iter().flatten());
        lists.for_each(|list| self.expansion.give_back(list));
        replacement.retain(|token| !token.text.is_empty());
        replacement.first_mut().into_iter().for_each(|first| first.after_space = name.after_space);
        self.expansion.work += replacement.len() + 1;
        if self.expansion.work > INVOCATION_BUDGET {
            return self.give_up(name);
        }
        self.expansion.disabled.push(key);
        self.expansion.pending.push(Pending::EndOfMacro);
        self.expansion.pending.extend(replacement.iter().rev().copied().map(Pending::Token));
        self.expansion.give_back(replacement);
        true
    }

    /// Reports the limit, and leaves the invocation replaced by nothing.
    fn give_up(&mut self, name: Token<'a>) -> bool {
        let place = format!("{}:{}", self.files.tree.path(name.file), self.script_line(name));
        self.expansion.overflowed.insert(name.via);
        if self.output.problems.len() < 8 {
            self.problem(format!("the macro at {place} passes the limit of {INVOCATION_BUDGET} tokens of expansion"));
        }
        true
    }

    /// Notes the invocation, and makes `name` point to it if it was written in the source.
    fn record(&mut self, name: &mut Token<'a>, definition: Defined<'a>, end: u32) {
        if self.expansion.in_condition {
            return;
        }
        let invocations = &mut self.output.invocations;
        let outer = name.via().and_then(|at| invocations.get_mut(at));
        let written = outer.is_none();
        let end = outer.map_or(end, |outer| {
            // A macro that expands to a name takes that name's arguments from the source.
            outer.end = outer.end.max(if end == name.offset + name.text.len() as u32 { 0 } else { end });
            outer.end
        });
        if written || self.job.trace {
            let Token { text, file, offset, .. } = *name;
            invocations.push(Invocation { name: text, definition, file, start: offset, end, written });
        }
        if written {
            name.via = invocations.len() as u32;
        }
    }

    fn collect_arguments(&mut self, parsed: &Macro, end: &mut u32) -> SmallVec<[Vec<Token<'a>>; 4]> {
        let count = usize::from(parsed.params.unwrap_or(0));
        let (mut arguments, mut current, mut depth) = (SmallVec::new(), self.expansion.new_list(), 0);
        while let Some(token) = self.next_unexpanded() {
            self.expansion.work += 1;
            match token.text {
                ")" if depth == 0 => {
                    *end = if token.via == 0 { token.offset + 1 } else { *end };
                    break;
                }
                "," if depth == 0 && !(parsed.variadic && arguments.len() + 1 >= count) => {
                    arguments.push(std::mem::replace(&mut current, self.expansion.new_list()));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
        arguments.push(current);
        arguments
    }

    /// An empty argument beside `##` leaves a token with no text, which the caller removes.
    fn substitute(
        &mut self,
        body: &[Piece],
        parsed: &Macro,
        defined: Defined<'a>,
        name: Token<'a>,
        arguments: &mut Arguments<'a>,
        out: &mut Vec<Token<'a>>,
    ) {
        let text = |at: usize| body.get(at).map_or("", |piece| defined.script.slice(piece.start, piece.end));
        let variadic = arguments.written.len().checked_sub(1).filter(|_| parsed.variadic);
        let (mut at, mut paste) = (0, false);
        while let Some(piece) = body.get(at).filter(|_| self.expansion.work + out.len() <= 2 * INVOCATION_BUDGET) {
            let own =
                Token { text: text(at), class: piece.class, after_space: piece.after_space, painted: false, ..name };
            let first = out.len();
            at += 1;
            let stringized = body.get(at).and_then(|next| next.param).filter(|_| own.text == "#");
            match (piece.param.map(usize::from), stringized) {
                _ if own.text == "##" && first > 0 && at < body.len() => {
                    paste = true;
                    continue;
                }
                (_, Some(param)) => {
                    out.push(own.respelt(self.stringize(&arguments.written[usize::from(param)]), Class::String));
                    at += 1;
                }
                (Some(param), _) if paste && Some(param) == variadic && out[first - 1].text == "," => {
                    // GNU's `, ## __VA_ARGS__` drops the comma before an omitted list, and pastes nothing.
                    out.truncate(first - usize::from(arguments.last_omitted));
                    out.extend(&arguments.written[param]);
                    paste = false;
                }
                (Some(param), _) if paste || text(at) == "##" => {
                    out.extend(&arguments.written[param]);
                    out.extend((out.len() == first).then_some(own.respelt("", Class::Punct)));
                }
                (Some(param), _) => out.extend(self.expanded(arguments, param)),
                _ if own.text == "__VA_OPT__" && text(at) == "(" && variadic.is_some() => {
                    let mut depth = 0;
                    let closes = |inner: &usize| {
                        depth += i32::from(text(*inner) == "(") - i32::from(text(*inner) == ")");
                        depth == 0
                    };
                    let close = (at..body.len()).find(closes).unwrap_or(body.len());
                    if variadic.is_some_and(|param| !self.expanded(arguments, param).is_empty()) {
                        self.substitute(&body[at + 1..close], parsed, defined, name, arguments, out);
                    }
                    out.extend((out.len() == first).then_some(own.respelt("", Class::Punct)));
                    at = close + 1;
                }
                _ => out.push(own),
            }
            out.get_mut(first).into_iter().for_each(|token| token.after_space = piece.after_space);
            if std::mem::take(&mut paste) {
                self.paste(out, first, name);
            }
        }
    }

    fn expanded<'s>(&mut self, arguments: &'s mut Arguments<'a>, param: usize) -> &'s [Token<'a>] {
        arguments.expanded[param].get_or_insert_with(|| self.expand_list(&arguments.written[param]))
    }

    /// Joins the token at `right` to the one before it, unless the two make no single token.
    fn paste(&mut self, out: &mut Vec<Token<'a>>, right: usize, name: Token<'a>) {
        let Some([left, next]) = out.get(right - 1..=right).map(|pair| [pair[0], pair[1]]) else { return };
        self.expansion.work += (left.text.len() + next.text.len()) / 8;
        let joined = match (left.text, next.text) {
            ("", _) => Token { after_space: left.after_space, ..next },
            (_, "") => left,
            (a, b) => {
                let text: &'a str = self.arena.alloc_str(&[a, b].concat());
                let Some(lexeme) = Lexer::new(text).next().filter(|lexeme| lexeme.text.len() == text.len()) else {
                    return;
                };
                Token { text, class: lexeme.class, after_space: left.after_space, painted: false, ..name }
            }
        };
        out[right - 1] = joined;
        out.remove(right);
    }

    fn stringize(&mut self, tokens: &[Token]) -> &'a str {
        let mut text = String::from('"');
        for (at, token) in tokens.iter().enumerate() {
            if at > 0 && token.after_space {
                text.push(' ');
            }
            match token.class {
                Class::String | Class::Char => text += &token.text.replace('\\', "\\\\").replace('"', "\\\""),
                _ => text += token.text,
            }
        }
        text.push('"');
        self.expansion.work += text.len() / 8;
        self.arena.alloc_str(&text)
    }
}
