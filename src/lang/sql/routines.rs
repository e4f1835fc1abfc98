//! The heads of functions, procedures and triggers: parameters, results, and where the body is.

use std::ops::Range;

use super::cursor::{Cursor, items, key_at, key_before, outermost, spelled, unquoted};
use super::token::{Class, Token};
use super::{head::starts_batch, ir::Operation};
use crate::base::model::{Param, Signature};
use crate::base::words::listed;

/// What may follow the type of a result.
const CHARACTERISTICS: &str = "as is language immutable stable volatile strict security parallel cost rows set called \
    returns leakproof window not deterministic reads modifies contains no comment sql charset collate pipelined \
    result_cache authid external support begin return";

/// What a body with no `AS` can start with.
const BODY_STARTS: &str = "begin return select insert update delete replace call declare if while repeat loop case \
    signal truncate";

/// PostgreSQL's other names for its types.
const TYPE_ALIASES: [(&str, &str); 12] = [
    ("integer", "int"),
    ("int4", "int"),
    ("int8", "bigint"),
    ("int2", "smallint"),
    ("boolean", "bool"),
    ("decimal", "numeric"),
    ("float4", "real"),
    ("doubleprecision", "float8"),
    ("charactervarying", "varchar"),
    ("character", "char"),
    ("timestampwithtimezone", "timestamptz"),
    ("timestampwithouttimezone", "timestamp"),
];

pub(super) struct Parameter<'a> {
    name: Option<String>,
    type_tokens: &'a [Token<'a>],
    is_output: bool,
    is_variadic: bool,
    has_default: bool,
}

fn parameter<'a>(item: &'a [Token<'a>]) -> Parameter<'a> {
    const MODES: &str = "in out inout variadic nocopy";
    let mut rest = Cursor::new(item, 0);
    rest.skip_any(MODES);
    let second = rest.rest().get(1).filter(|it| it.is_name());
    let is_named = second.is_some_and(|it| !listed("precision varying with without default array", it.key));
    let name = if is_named { rest.next().map(unquoted) } else { None };
    rest.skip_any(MODES);
    rest.eat("as");
    let says = |mode| item[..rest.at].iter().any(|token| token.key == mode);
    let (is_output, is_variadic) = (says("out") && !says("in"), says("variadic"));
    let type_tokens = rest.until(|_, token| listed("default = := out output readonly", token.key));
    Parameter { name, type_tokens, is_output, is_variadic, has_default: listed("default = :=", rest.key()) }
}

pub(super) fn parameters<'a>(list: &'a [Token<'a>]) -> Vec<Parameter<'a>> {
    items(list).into_iter().map(parameter).collect()
}

/// The types of the inputs, spelt alike however they are written. Lengths and schemas are left out.
pub(super) fn argument_types(parameters: &[Parameter]) -> Vec<String> {
    let plain = |parameter: &Parameter| {
        let tokens = parameter.type_tokens;
        let words = outermost(tokens).filter(|(at, token)| token.is_name() && key_at(tokens, at + 1) != ".");
        let name: String = words.map(|it| unquoted(it.1).to_lowercase()).collect();
        let name = TYPE_ALIASES.iter().find(|alias| alias.0 == name).map_or(&*name, |alias| alias.1);
        format!("{name}{}", if tokens.iter().any(|token| token.key == "[") { "[]" } else { "" })
    };
    parameters.iter().filter(|it| !it.is_output).map(plain).collect()
}

pub(super) struct Routine<'a> {
    pub parameters: Vec<Parameter<'a>>,
    return_type: Option<String>,
    /// In lower case.
    pub language: Option<String>,
    /// What MySQL's `COMMENT` says.
    pub comment: Option<String>,
    pub body: Body<'a>,
}

pub(super) enum Body<'a> {
    Bare(&'a [Token<'a>]),
    Quoted(&'a Token<'a>),
    Missing,
}

impl<'a> Routine<'a> {
    /// `rest` is after the name.
    pub fn read(mut rest: Cursor<'a>) -> Self {
        let list = rest.group().unwrap_or_else(|| {
            let tokens = if rest.key().starts_with('@') { rest.rest() } else { return &[] };
            rest.until(|at, token| matches!(token.key, "with" | "for") || starts_batch(tokens, at))
        });
        let mut return_type = None;
        // PL/SQL says `RETURN type IS`, whereas PostgreSQL's `RETURN` here would be the body.
        let is_plsql = |tokens| outermost(tokens).any(|(at, _)| starts_batch(tokens, at));
        if rest.eat("returns") || rest.key() == "return" && is_plsql(rest.rest()) && rest.eat("return") {
            let tokens = rest.rest();
            let stops = |at, token: &Token| {
                let is_option =
                    token.key == "with" && key_at(tokens, at + 1) != "time" || key_at(tokens, at + 1) == ":";
                at > 0 && (is_option || listed(CHARACTERISTICS, token.key) && key_before(tokens, at) != "character")
            };
            return_type = Some(spelled(rest.until(stops)));
        }
        let tokens = rest.rest();
        let is_quoted = |at: usize| tokens[at].class == Class::String && key_before(tokens, at) == "as";
        let head = rest.until(|at, token| is_quoted(at) || starts_batch(tokens, at) || listed(BODY_STARTS, token.key));
        let (body, options) = match rest.rest() {
            [] => (Body::Missing, head),
            [string, ..] if string.class == Class::String => (Body::Quoted(string), tokens),
            [first, body @ ..] if matches!(first.key, "as" | "is") => (Body::Bare(body), head),
            body => (Body::Bare(body), head),
        };
        let option = |word| Cursor::after(options, word)?.next().map(unquoted);
        let language = option("language").map(|language| language.to_lowercase());
        Self { parameters: parameters(list), return_type, language, comment: option("comment"), body }
    }

    pub fn signature(&self) -> Signature {
        let param =
            |it: &Parameter| Param::new(it.name.clone(), Some(spelled(it.type_tokens)).filter(|text| !text.is_empty()));
        Signature::new(self.parameters.iter().map(param).collect(), self.return_type.clone())
    }

    /// A procedure is given its outputs too, and a function is not.
    pub fn arity(&self) -> Range<usize> {
        let least = self.parameters.iter().filter(|it| !it.is_output && !it.has_default).count();
        least..if self.parameters.iter().any(|it| it.is_variadic) { usize::MAX } else { self.parameters.len() + 1 }
    }

    pub fn outputs(&self) -> Vec<&str> {
        self.parameters.iter().filter(|it| it.is_output).filter_map(|it| it.name.as_deref()).collect()
    }
}

pub(super) struct Trigger<'a> {
    pub timing: &'static str,
    pub operations: Vec<Operation>,
    /// Its condition, and what it runs.
    pub body: &'a [Token<'a>],
}

impl<'a> Trigger<'a> {
    /// `tokens` are those after the name.
    pub fn read(tokens: &'a [Token<'a>]) -> Self {
        let mut rest = Cursor::new(tokens, 0);
        let head = rest.until(|at, token| {
            starts_batch(tokens, at)
                || matches!(token.key, "begin" | "when" | "each" | "declare")
                || token.key == "execute" && key_at(tokens, at + 1) != "as"
        });
        let _ = rest.eat("each row") || rest.eat("each statement");
        let says = |word| head.iter().any(|token| token.key == word);
        // T-SQL's `FOR INSERT` is after it, and SQLite's trigger with no word is before.
        let is_after =
            says("after") || head.windows(2).any(|it| it[0].key == "for" && Operation::of(it[1].key).is_some());
        let timing = match () {
            () if says("instead") => "instead of",
            () if is_after => "after",
            () => "before",
        };
        let operations = head.iter().filter_map(|token| Operation::of(token.key)).collect();
        Self { timing, operations, body: rest.rest() }
    }
}
