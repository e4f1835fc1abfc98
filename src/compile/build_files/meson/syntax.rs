//! Meson's language, as statements and expressions.

use super::super::MAX_DEPTH;

pub(super) enum Expr {
    /// A string or a number.
    Text(String),
    /// `f'...'`
    Format(String),
    Name(String),
    Array(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    /// The object if it is a method's, the name, and each argument with its keyword, which may be empty.
    Call(Option<Box<Expr>>, String, Vec<(String, Expr)>),
    Not(Box<Expr>),
    /// Indexing is `[`.
    Binary(&'static str, Box<[Expr; 2]>),
    Choice(Box<[Expr; 3]>),
}

pub(super) enum Statement {
    Expr(Expr),
    Assign(String, Expr),
    Add(String, Expr),
    If(Vec<(Expr, Vec<Statement>)>),
    Foreach(Vec<String>, Expr, Vec<Statement>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Word,
    Text,
    Format,
    Sign,
}

struct Token {
    kind: Kind,
    text: String,
    line: usize,
}

/// By how loosely they bind.
const OPERATORS: [&[&str]; 5] =
    [&["or"], &["and"], &["==", "!=", "<=", ">=", "<", ">", "in", "not"], &["+", "-"], &["*", "/", "%"]];

/// An error is the number of its line.
pub(super) fn parse(text: &str) -> Result<Vec<Statement>, usize> {
    let tokens = tokens(text)?;
    let mut parser = Parser { rest: &tokens, depth: 0 };
    let statements = parser.block().filter(|_| parser.rest.is_empty());
    statements.ok_or_else(|| parser.rest.first().or(tokens.last()).map_or(1, |token| token.line))
}

/// A string's text and its written length, from after its opening quote.
fn string(rest: &str) -> Option<(String, usize)> {
    if let Some(long) = rest.strip_prefix("''") {
        return long.find("'''").map(|end| (long[..end].to_owned(), end + 5));
    }
    let (mut text, mut letters) = (String::new(), rest.char_indices());
    loop {
        match letters.next()? {
            (at, '\'') => return Some((text, at + 1)),
            (_, '\\') => match letters.next()?.1 {
                letter @ ('\\' | '\'') => text.push(letter),
                letter => text.extend(['\\', letter]),
            },
            (_, letter) => text.push(letter),
        }
    }
}

/// The end of a line is a token, except in brackets.
fn tokens(mut rest: &str) -> Result<Vec<Token>, usize> {
    let (mut tokens, mut line, mut depth) = (Vec::new(), 1, 0);
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    while let Some(first) = rest.chars().next() {
        let mut push = |kind, text: &str| tokens.push(Token { kind, text: text.to_owned(), line });
        let length = if first == '#' {
            rest.find('\n').unwrap_or(rest.len())
        } else if first == '\\' {
            rest.find('\n').ok_or(line)? + 1
        } else if first.is_whitespace() && (first != '\n' || depth > 0) {
            first.len_utf8()
        } else if let Some(inner) = rest.strip_prefix('\'').or(rest.strip_prefix("f'")) {
            let (text, length) = string(inner).ok_or(line)?;
            push(if first == 'f' { Kind::Format } else { Kind::Text }, &text);
            rest.len() - inner.len() + length
        } else if is_in_word(first) {
            let length = rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len());
            push(if first.is_ascii_digit() { Kind::Text } else { Kind::Word }, &rest[..length]);
            length
        } else {
            depth += i32::from("([{".contains(first)) - i32::from(")]}".contains(first));
            let length = if "=!<>+".contains(first) && rest[1..].starts_with('=') { 2 } else { first.len_utf8() };
            push(Kind::Sign, &rest[..length]);
            length
        };
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    Ok(tokens)
}

struct Parser<'t> {
    rest: &'t [Token],
    /// No less than the depth of the tree at hand.
    depth: usize,
}

impl Parser<'_> {
    fn is_at(&self, at: usize, text: &str) -> bool {
        self.rest.get(at).is_some_and(|token| token.text == text && matches!(token.kind, Kind::Word | Kind::Sign))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.is_at(0, text) && self.rest.split_off_first().is_some()
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    fn name(&mut self) -> Option<String> {
        self.rest.split_off_first().filter(|token| token.kind == Kind::Word).map(|token| token.text.clone())
    }

    fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())
    }

    fn block(&mut self) -> Option<Vec<Statement>> {
        self.deepen()?;
        let mut statements = Vec::new();
        loop {
            while self.eat("\n") {}
            if self.rest.is_empty() || ["elif", "else", "endif", "endforeach"].iter().any(|end| self.is_at(0, end)) {
                self.depth -= 1;
                return Some(statements);
            }
            statements.push(self.statement()?);
        }
    }

    fn statement(&mut self) -> Option<Statement> {
        if self.eat("if") {
            let mut arms = vec![(self.expression()?, self.block()?)];
            while self.eat("elif") {
                arms.push((self.expression()?, self.block()?));
            }
            if self.eat("else") {
                arms.push((Expr::Name("true".into()), self.block()?));
            }
            return self.expect("endif").map(|()| Statement::If(arms));
        }
        if self.eat("foreach") {
            let mut names = vec![self.name()?];
            if self.eat(",") {
                names.push(self.name()?);
            }
            self.expect(":")?;
            let statement = Statement::Foreach(names, self.expression()?, self.block()?);
            return self.expect("endforeach").map(|()| statement);
        }
        if !self.is_at(1, "=") && !self.is_at(1, "+=") {
            return self.expression().map(Statement::Expr);
        }
        let name = self.name()?;
        if self.eat("=") {
            return Some(Statement::Assign(name, self.expression()?));
        }
        self.expect("+=")?;
        Some(Statement::Add(name, self.expression()?))
    }

    fn expression(&mut self) -> Option<Expr> {
        let outer = self.depth;
        self.deepen()?;
        let mut expr = self.binary(0)?;
        if self.eat("?") {
            let then = self.expression()?;
            self.expect(":")?;
            expr = Expr::Choice([expr, then, self.expression()?].into());
        }
        self.depth = outer;
        Some(expr)
    }

    fn binary(&mut self, level: usize) -> Option<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            self.deepen()?;
            while self.eat("\n") {}
            if operator == "not" {
                self.expect("in")?;
            }
            left = Expr::Binary(operator, [left, self.binary(level + 1)?].into());
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Expr> {
        let outer = self.depth;
        self.deepen()?;
        let token = self.rest.split_off_first()?;
        let mut expr = match (token.kind, token.text.as_str()) {
            (Kind::Text, text) => Expr::Text(text.into()),
            (Kind::Format, text) => Expr::Format(text.into()),
            (Kind::Word, "not") => Expr::Not(self.operand()?.into()),
            (Kind::Word, name) if self.eat("(") => Expr::Call(None, name.into(), self.arguments()?),
            (Kind::Word, name) => Expr::Name(name.into()),
            (_, "-") => Expr::Binary("-", [Expr::Text("0".into()), self.operand()?].into()),
            (_, "(") => self.expression().filter(|_| self.eat(")"))?,
            (_, "[") => Expr::Array(self.list("]", Self::expression)?),
            (_, "{") => Expr::Dict(self.list("}", |parser| {
                let key = parser.expression().filter(|_| parser.eat(":"))?;
                Some((key, parser.expression()?))
            })?),
            _ => return None,
        };
        loop {
            expr = if self.eat(".") {
                let name = self.name().filter(|_| self.eat("("))?;
                Expr::Call(Some(expr.into()), name, self.arguments()?)
            } else if self.eat("[") {
                Expr::Binary("[", [expr, self.expression().filter(|_| self.eat("]"))?].into())
            } else {
                self.depth = outer;
                return Some(expr);
            };
            self.deepen()?;
        }
    }

    fn arguments(&mut self) -> Option<Vec<(String, Expr)>> {
        self.list(")", |parser| {
            let keyword = if parser.is_at(1, ":") { parser.name().filter(|_| parser.eat(":"))? } else { String::new() };
            Some((keyword, parser.expression()?))
        })
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
            if !self.is_at(0, end) {
                self.expect(",")?;
            }
        }
        Some(items)
    }
}
