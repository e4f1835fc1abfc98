//! Checks that a condition's `expr` is one expression with no side effects, about things that exist.
//! The parser here is for C and C++. Other languages' front ends read their own.

use std::collections::HashSet;

use super::tokens::{Token, tokens};
use crate::base::model::{Detail, FactKind, Place};
use crate::lang::probe::Mention;

/// Deeper nesting is refused, so that a reply cannot overflow the stack.
const DEEPEST: usize = 48;

const BINARY_OPERATORS: &[&str] =
    &["||", "&&", "|", "^", "&", "==", "!=", "<", ">", "<=", ">=", "<<", ">>", "+", "-", "*", "/", "%"];
const TYPE_WORDS: &[&str] = &[
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "const",
    "volatile",
    "struct",
    "union",
    "enum",
    "size_t",
    "ssize_t",
    "ptrdiff_t",
    "intptr_t",
    "uintptr_t",
    "int8_t",
    "int16_t",
    "int32_t",
    "int64_t",
    "uint8_t",
    "uint16_t",
    "uint32_t",
    "uint64_t",
];
const STANDARD_NAMES: &[&str] = &[
    "NULL", "nullptr", "true", "false", "this", "errno", "EOF", "CHAR_BIT", "std", "strlen", "strnlen", "strcmp",
    "strncmp", "strchr", "strrchr", "strstr", "strpbrk", "strspn", "strcspn", "memchr", "memcmp", "abs", "fabs",
    "isnan", "isfinite",
];
const LIMIT_PREFIXES: &[&str] = &[
    "CHAR", "UCHAR", "SHRT", "USHRT", "INT", "UINT", "LONG", "ULONG", "LLONG", "ULLONG", "SIZE", "PTRDIFF", "FLT",
    "DBL",
];
/// What a condition may ask of a standard container or smart pointer, whose header is never read.
const STANDARD_MEMBERS: &[&str] =
    &["size", "empty", "length", "data", "get", "front", "back", "count", "c_str", "has_value", "first", "second"];

/// Says whether the source has a name for a function's condition, which may use what the function itself does not.
pub(crate) type Exists<'a> = &'a dyn Fn(&Place, Mention) -> bool;

/// The names that the conditions of one function can use.
#[derive(Debug, Default)]
pub(super) struct Scope {
    language: String,
    known: HashSet<String>,
    locals: HashSet<String>,
    has_result_parameter: bool,
    returns_nothing: bool,
}

impl Scope {
    /// `others` is more code whose names exist, such as the conditions of its callees.
    pub fn of<'a>(detail: &'a Detail, others: impl IntoIterator<Item = &'a str>) -> Self {
        let parameters: Vec<_> = detail.signature.params.iter().filter_map(|param| param.name.as_deref()).collect();
        let definitions = detail.context.iter().flat_map(|definition| [&*definition.name, &definition.text]);
        let fact_code = detail.facts.iter().filter_map(|fact| match fact.kind {
            FactKind::Reads | FactKind::Writes => Some(fact.text.as_str()),
            _ => fact.expr.as_deref(),
        });
        let code = definitions.chain(fact_code).chain(others).chain([&*detail.source]).chain(parameters.clone());
        let locals = declared_in_body(&detail.source).into_iter().filter(|local| !parameters.contains(local));
        Self {
            language: detail.language.clone(),
            known: code.flat_map(tokens).filter_map(Token::word).map(Into::into).collect(),
            locals: locals.map(Into::into).collect(),
            has_result_parameter: parameters.contains(&"result"),
            returns_nothing: detail.signature.return_type.as_deref() == Some("void"),
        }
    }

    /// What is wrong with `expr` as a precondition or postcondition, if anything.
    pub fn problem(&self, expr: &str, kind: FactKind, exists: &dyn Fn(Mention) -> bool) -> Option<String> {
        if let Some(names) = crate::lang::names_in_condition(&self.language, expr) {
            let problem = |name: String| match &*name {
                "result" | "old" if kind != FactKind::Postcondition && !self.known.contains(&name) => {
                    Some(format!("a precondition cannot use `{name}`"))
                }
                "result" | "old" | "implies" => None,
                _ => (!self.known.contains(&name)).then(|| format!("there is no `{name}`")),
            };
            return names.map_or_else(Some, |names| names.into_iter().find_map(problem));
        }
        let tokens: Vec<_> = tokens(expr).collect();
        let mut parser =
            Parser { rest: &tokens, scope: self, exists, is_post: kind == FactKind::Postcondition, depth: 0 };
        parser.expression().and_then(|()| if parser.rest.is_empty() { Ok(()) } else { Err(parser.unexpected()) }).err()
    }
}

/// The first variable of each statement that reads `Type [*&]name` and then `=`, `;`, `,` or `[`.
fn declared_in_body(source: &str) -> Vec<&str> {
    const STATEMENT_WORDS: &[&str] = &["return", "goto", "else", "do", "case", "delete", "throw", "co_return"];
    let body: Vec<_> = tokens(source).skip_while(|token| !token.is("{")).collect();
    let starts = (1..body.len()).filter(|&at| {
        ["{", "}", ";"].iter().any(|mark| body[at - 1].is(mark)) || at > 1 && body[at - 2] == Token::Word("for")
    });
    let declared = |at: usize| {
        let in_declarator = |token: &&Token| token.word().is_some() || token.is("*") || token.is("&") || token.is("::");
        let length = body[at..].iter().take_while(in_declarator).count();
        match (&body[at..at + length], body.get(at + length)?) {
            ([Token::Word(first), between @ .., Token::Word(name)], Token::Mark("=" | ";" | "," | "["))
                if !STATEMENT_WORDS.contains(first) && !between.last().is_some_and(|token| token.is("::")) =>
            {
                Some(*name)
            }
            _ => None,
        }
    };
    starts.filter_map(declared).collect()
}

type Parsed = Result<(), String>;

/// Only recognizes, so it needs no precedence.
struct Parser<'a> {
    rest: &'a [Token<'a>],
    scope: &'a Scope,
    exists: &'a dyn Fn(Mention) -> bool,
    is_post: bool,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err("it is nested too deeply".into());
        }
        self.operand()?;
        loop {
            if self.eat("?") {
                self.expression()?;
                self.expect(":")?;
            } else if !BINARY_OPERATORS.iter().any(|operator| self.eat(operator)) {
                break;
            }
            self.operand()?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn operand(&mut self) -> Parsed {
        loop {
            if let [Token::Word("sizeof"), rest @ ..] = self.rest {
                self.rest = rest;
                if let Some(rest) = self.after_type()? {
                    self.rest = rest;
                    return Ok(());
                }
            } else if let Some(rest @ [next, ..]) = self.after_type()?
                && (!matches!(next, Token::Mark(_)) || ["(", "!", "~", "-", "*", "&"].iter().any(|mark| next.is(mark)))
            {
                self.rest = rest;
            } else if !["!", "~", "-", "+", "*", "&"].iter().any(|operator| self.eat(operator)) {
                break;
            }
        }
        self.primary()?;
        loop {
            if self.eat("[") {
                self.expression()?;
                self.expect("]")?;
            } else if self.eat("(") {
                self.arguments()?;
            } else if self.eat(".") || self.eat("->") || self.eat("::") {
                let member = self.word()?;
                if !self.scope.known.contains(member)
                    && !STANDARD_MEMBERS.contains(&member)
                    && !self.is_in_source(member, true)
                {
                    return Err(format!("there is no member `{member}`"));
                }
            } else {
                return Ok(());
            }
        }
    }

    /// What follows, if a parenthesized type comes next. `(name)` may be a value, and then parses the same.
    fn after_type(&self) -> Result<Option<&'a [Token<'a>]>, String> {
        let [Token::Mark("("), inside @ ..] = self.rest else { return Ok(None) };
        let words: Vec<_> = inside.iter().map_while(|token| token.word()).collect();
        let stars = inside[words.len()..].iter().take_while(|token| token.is("*")).count();
        let [Token::Mark(")"), rest @ ..] = &inside[words.len() + stars..] else { return Ok(None) };
        if words.is_empty() || words.iter().filter(|word| !TYPE_WORDS.contains(word)).count() > 1 {
            return Ok(None);
        }
        words.into_iter().filter(|word| !TYPE_WORDS.contains(word)).try_for_each(|word| self.check_name(word))?;
        Ok(Some(rest))
    }

    fn primary(&mut self) -> Parsed {
        if self.eat("(") {
            self.expression()?;
            return self.expect(")");
        }
        if let [Token::Literal, rest @ ..] = self.rest {
            self.rest = rest;
            return Ok(());
        }
        match self.word()? {
            name @ ("old" | "implies") if self.eat("(") => match (name, self.arguments()?) {
                ("old", _) if !self.is_post => Err("a precondition cannot use `old`".into()),
                ("old", 1) | ("implies", 2) => Ok(()),
                _ => Err(format!("`{name}` has the wrong number of arguments")),
            },
            "static_cast" | "reinterpret_cast" if self.eat("<") => {
                while !self.eat(">") {
                    if !self.eat("*") && !self.eat("::") {
                        let word = self.word()?;
                        self.check_name(word)?;
                    }
                }
                Ok(())
            }
            name => self.check_name(name),
        }
    }

    fn is_in_source(&self, name: &str, is_member: bool) -> bool {
        (self.exists)(Mention { name, is_member, is_called: self.rest.first().is_some_and(|next| next.is("(")) })
    }

    fn check_name(&self, name: &str) -> Parsed {
        let limit = name.strip_suffix("_MAX").or(name.strip_suffix("_MIN"));
        let is_limit =
            limit.is_some_and(|of| LIMIT_PREFIXES.contains(&of.trim_end_matches(|c: char| c.is_ascii_digit())));
        match name {
            "result" if self.scope.has_result_parameter => Ok(()),
            "result" if !self.is_post => Err("a precondition cannot use `result`".into()),
            "result" if self.scope.returns_nothing => Err("the function returns nothing, so it has no `result`".into()),
            "result" => Ok(()),
            "return" | "new" | "delete" | "throw" | "if" | "for" | "while" => Err(format!("`{name}` is not allowed")),
            _ if self.scope.locals.contains(name) => Err(format!("`{name}` is a local, which a caller cannot see")),
            _ if is_limit || STANDARD_NAMES.contains(&name) || TYPE_WORDS.contains(&name) => Ok(()),
            _ if self.scope.known.contains(name) || self.is_in_source(name, false) => Ok(()),
            _ => Err(format!("there is no `{name}`")),
        }
    }

    /// Parses up to the closing parenthesis, and counts the arguments.
    fn arguments(&mut self) -> Result<usize, String> {
        let mut count = 0;
        while !self.eat(")") {
            if count > 0 {
                self.expect(",")?;
            }
            self.expression()?;
            count += 1;
        }
        Ok(count)
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let [Token::Word(word), rest @ ..] = self.rest else { return Err(self.unexpected()) };
        self.rest = rest;
        Ok(word)
    }

    fn eat(&mut self, mark: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|token| token.is(mark));
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn expect(&mut self, mark: &str) -> Parsed {
        if self.eat(mark) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        match self.rest.first() {
            Some(Token::Mark(mark @ ("=" | "++" | "--"))) => format!("`{mark}` has a side effect"),
            Some(Token::Mark(text) | Token::Word(text)) => format!("it is not a C expression at `{text}`"),
            Some(Token::Literal) => "it is not a C expression at a literal".into(),
            None => "it ends too soon".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{Definition, Param, Signature};

    fn exists(mention: Mention) -> bool {
        mention.name == "Size" && mention.is_called
    }

    fn scope() -> Scope {
        let text = "typedef struct { int Used; int *Items; } RANGE;".into();
        let detail = Detail {
            source: "int Grow(RANGE *Range) { /* ghost */ int *Next = 0; for (int i = 0; ;) return LIMIT; }".into(),
            signature: Signature::new(vec![Param::new(Some("Range".into()), None)], None),
            context: vec![Definition {
                kind: "struct".into(),
                name: "RANGE".into(),
                file: "a.h".into(),
                line: 1,
                text,
            }],
            ..Detail::default()
        };
        Scope::of(&detail, [])
    }

    #[test]
    fn expressions_about_what_exists_pass() {
        for expr in [
            "Range != NULL && Range->Used <= LIMIT",
            "Size(Range) == Range->Size()",
            "implies(result, Range->Used == old(Range->Used) + 1)",
            "(unsigned long)(*Range).Items[0] < sizeof(RANGE) * 0x1p+3 ? 'a' : -1",
            "(result) - 1 < UINT32_MAX && (LIMIT) == sizeof *Range && (RANGE *)0 == Range",
            "static_cast<const int *>(Range->Items) != nullptr",
        ] {
            assert_eq!(scope().problem(expr, FactKind::Postcondition, &exists), None, "{expr}");
        }
    }

    #[test]
    fn each_mistake_is_named() {
        let nested = "(".repeat(10_000);
        for (expr, expected) in [
            ("Count > 0", "no `Count`"),
            ("ghost", "no `ghost`"),
            ("Length(Range) > 0", "no `Length`"),
            ("Range->Size > 0", "no member `Size`"),
            ("Next != NULL", "local"),
            ("i < 3", "local"),
            ("Range->Used = 0", "side effect"),
            ("Range->Used++", "side effect"),
            ("Range is valid", "at `is`"),
            ("1; Grow(Range)", "at `;`"),
            ("Range->Used == \"open", "at `\"`"),
            ("result > 0", "cannot use `result`"),
            ("old(Range)", "cannot use `old`"),
            ("implies(Range)", "number of arguments"),
            ("Range &&", "ends too soon"),
            (&nested, "too deeply"),
        ] {
            let problem = scope().problem(expr, FactKind::Precondition, &exists).unwrap_or_default();
            assert!(problem.contains(expected), "{expr}: {problem}");
        }
    }

    #[test]
    fn no_text_makes_it_panic_and_none_with_an_assignment_passes() {
        let pieces =
            ["(", ")", "Range", "->", "sizeof", "int", "*", "'", "\"", "é", "/*", "1", "?", ":", "\\", " = ", "<"];
        let (scope, mut random) = (scope(), fastrand::Rng::with_seed(7));
        for _ in 0..20_000 {
            let expr: String = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let passes = scope.problem(&expr, FactKind::Postcondition, &exists).is_none();
            assert!(!(passes && tokens(&expr).any(|token| token.is("="))), "{expr}");
        }
    }
}
