//! CMake's language, as commands and blocks of them.

use std::rc::Rc;

use super::super::MAX_DEPTH;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Bare,
    Quoted,
    /// In brackets, where nothing is replaced.
    Literal,
}

pub(super) struct Argument {
    pub text: String,
    pub quoting: Quoting,
}

pub(super) struct Command {
    /// In lower case.
    pub name: String,
    pub arguments: Vec<Argument>,
    line: usize,
}

pub(super) enum Statement {
    Command(Command),
    /// Each arm, with the `if`, `elseif` or `else` that opens it.
    If(Vec<(Command, Vec<Statement>)>),
    /// A loop, a function, a macro or a `block`.
    Block(Command, Rc<[Statement]>),
}

/// An error is the number of its line.
pub(super) fn parse(text: &str) -> Result<Vec<Statement>, usize> {
    let mut commands = Scanner { rest: text, line: 1 }.commands()?.into_iter();
    match block(&mut commands, 0)? {
        (statements, None) => Ok(statements),
        (_, Some(stray)) => Err(stray.line),
    }
}

/// The statements up to the command that ends them, and that command.
fn block(
    commands: &mut impl Iterator<Item = Command>,
    depth: usize,
) -> Result<(Vec<Statement>, Option<Command>), usize> {
    let mut statements = Vec::new();
    while let Some(mut command) = commands.next() {
        let line = command.line;
        if depth > MAX_DEPTH {
            return Err(line);
        }
        statements.push(match command.name.as_str() {
            "if" => {
                let mut arms = Vec::new();
                while command.name != "endif" {
                    let (body, end) = block(commands, depth + 1)?;
                    let end = end.filter(|end| end.name == "endif" || end.name.starts_with("else")).ok_or(line)?;
                    arms.push((std::mem::replace(&mut command, end), body));
                }
                Statement::If(arms)
            }
            "foreach" | "while" | "function" | "macro" | "block" => {
                let (body, end) = block(commands, depth + 1)?;
                end.filter(|end| end.name.strip_prefix("end") == Some(&command.name)).ok_or(line)?;
                Statement::Block(command, body.into())
            }
            "elseif" | "else" | "endif" | "endforeach" | "endwhile" | "endfunction" | "endmacro" | "endblock" => {
                return Ok((statements, Some(command)));
            }
            _ => Statement::Command(command),
        });
    }
    Ok((statements, None))
}

struct Scanner<'t> {
    rest: &'t str,
    line: usize,
}

impl<'t> Scanner<'t> {
    fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count();
        self.rest = rest;
        taken
    }

    fn eat(&mut self, letter: char) -> bool {
        self.rest.starts_with(letter) && !self.take(1).is_empty()
    }

    /// Reads `[==[...]==]`, if that is next.
    fn bracketed(&mut self) -> Option<&'t str> {
        let level = self.rest.strip_prefix('[')?.bytes().take_while(|&byte| byte == b'=').count();
        let inner = self.rest[1 + level..].strip_prefix('[')?;
        let Some(length) = inner.find(&format!("]{}]", "=".repeat(level))) else {
            return Some(self.take(self.rest.len()));
        };
        self.take(length + 2 * (level + 2));
        Some(&inner[..length])
    }

    fn skip_space(&mut self) {
        loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if !self.eat('#') {
                return;
            }
            if self.bracketed().is_none() {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            }
        }
    }

    fn commands(mut self) -> Result<Vec<Command>, usize> {
        let mut commands = Vec::new();
        loop {
            self.skip_space();
            if self.rest.is_empty() {
                return Ok(commands);
            }
            let line = self.line;
            let length = self.rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
            let name = self.take(length).to_ascii_lowercase();
            self.skip_space();
            if name.is_empty() || !self.eat('(') {
                return Err(line);
            }
            commands.push(Command { name, arguments: self.arguments().ok_or(line)?, line });
        }
    }

    fn arguments(&mut self) -> Option<Vec<Argument>> {
        let (mut arguments, mut depth) = (Vec::new(), 0);
        loop {
            self.skip_space();
            let (text, quoting) = if depth == 0 && self.eat(')') {
                return Some(arguments);
            } else if self.rest.starts_with(['(', ')']) {
                depth += if self.rest.starts_with('(') { 1 } else { -1 };
                (self.take(1), Quoting::Bare)
            } else if let Some(text) = self.bracketed() {
                (text, Quoting::Literal)
            } else if self.eat('"') {
                let text = self.take(self.length_to(|byte| byte == b'"')?);
                self.eat('"');
                (text, Quoting::Quoted)
            } else {
                // `-DNAME="a b"` is one argument, with its quotes.
                let mut in_quotes = false;
                let length = self.length_to(|byte| {
                    in_quotes = in_quotes != (byte == b'"') && byte != b'\n';
                    !in_quotes && (byte.is_ascii_whitespace() || b"()#".contains(&byte))
                })?;
                (self.take(length), Quoting::Bare)
            };
            arguments.push(Argument { text: text.to_owned(), quoting });
        }
    }

    /// How far it is to the first byte that `ends` accepts and that no backslash escapes.
    fn length_to(&self, mut ends: impl FnMut(u8) -> bool) -> Option<usize> {
        let mut is_escaped = false;
        self.rest.bytes().position(|byte| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && byte == b'\\';
            !was_escaped && ends(byte)
        })
    }
}
