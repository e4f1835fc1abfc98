//! What goes around a body, so that every return leads to the postconditions with `focal_result` set.
//!
//! In C the body becomes an inner block, with `return` defined as a jump to its end. In C++ it becomes a lambda.

use super::super::super::ir::{Role, Traits};
use super::super::super::lex::Lexer;
use super::super::super::parse::{Kind, Node};
use super::super::super::resolve::Sort;
use super::super::Subject;
use super::writer::Writer;

pub(super) struct Wrapping {
    pub opening: String,
    /// Between the body and the postconditions.
    pub closing: String,
    pub ending: String,
}

impl Wrapping {
    pub fn none() -> Self {
        Self { opening: "{".into(), closing: "}".into(), ending: String::new() }
    }
}

/// Whether some `return` has a comma operator, which an assignment in its place would split.
fn returns_a_sequence<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    let mut depth = None;
    for word in words {
        depth = match (word, depth) {
            ("return", _) => Some(0),
            (",", Some(0)) => return true,
            ("(" | "[" | "{", Some(open)) => Some(open + 1),
            (")" | "]" | "}", Some(open)) => u32::checked_sub(open, 1),
            (";", Some(0)) => None,
            _ => depth,
        };
    }
    false
}

impl Subject<'_, '_> {
    pub(super) fn wrapping(&self, body: Node, start: u32, end: u32) -> Result<Wrapping, &'static str> {
        if self.is_cpp() {
            return self.lambda(body);
        }
        if body.descendants().any(|node| node.kind() == Kind::FunctionDefinition) {
            return Err("it has a nested function");
        }
        let closing = "} focal_exit:;\n#undef return".into();
        if !self.has_result() {
            return Ok(Wrapping { opening: "{\n#define return FOCAL_RETURN".into(), closing, ending: String::new() });
        }
        let written = Lexer::within(&self.script.text, start, end).map(|token| token.text);
        if returns_a_sequence(body.tokens().iter().map(|token| token.text)) || returns_a_sequence(written) {
            return Err("it returns a comma expression that has no parentheses around it");
        }
        let call = format!("({})({})", self.item.name, self.parameters().collect::<Vec<_>>().join(", "));
        let opening =
            format!("FOCAL_TYPE_OF({call}) focal_result FOCAL_ZERO; {{\n#define return FOCAL_RETURN focal_result =");
        Ok(Wrapping { opening, closing, ending: "return focal_result;".into() })
    }

    fn lambda(&self, body: Node) -> Result<Wrapping, &'static str> {
        let has = |word: &&str| body.tokens().iter().any(|token| token.text == *word);
        if has(&"va_start") {
            return Err("it is C++ and reads a variable argument list");
        }
        let spelt = self.item.function().map_or("", |function| function.returns_spelt.as_str());
        let returns = match self.item.name.strip_prefix("operator ").filter(|_| spelt.is_empty()).unwrap_or(spelt) {
            _ if !self.has_result() => "void",
            returns => returns,
        };
        let (before, after, ending) = if !self.has_result() {
            (String::new(), "();", "")
        } else if self.may_return_in_place(returns) {
            let after = "; typedef ::focal_runtime::ending<decltype(focal_body())> focal_ending; \
                return focal_ending::run(focal_body, [&](typename focal_ending::seen &focal_result) {";
            ("auto focal_body = ".into(), after, "});")
        } else if returns.ends_with("&&") {
            (format!("{returns} focal_result = "), "();", "return static_cast<decltype(focal_result)>(focal_result);")
        } else {
            (format!("{returns} focal_result = "), "();", "return focal_result;")
        };
        // In a lambda these would name the lambda.
        let names = ["__func__", "__FUNCTION__"].into_iter().filter(has);
        let (define, undefine): (String, String) =
            names.map(|name| (format!("\n#define {name} focal_name"), format!("\n#undef {name}"))).unzip();
        let keep = if define.is_empty() { "" } else { "static auto &focal_name = __func__; " };
        Ok(Wrapping {
            opening: format!("{keep}{before}[&]() -> {returns} {{{define}"),
            closing: format!("}}{after}{undefine}"),
            ending: ending.into(),
        })
    }

    /// Whether the runtime is to hold the result, which can also keep one that cannot move, or none at all.
    /// It has no access to a private constructor or destructor, as the function itself may.
    fn may_return_in_place(&self, spelt: &str) -> bool {
        let ty = self.resolver.return_type(&self.item.into());
        let Some(class) = ty.class() else {
            let is_scalar = ty.pointers > 0 || matches!(ty.sort, Sort::Builtin(_) | Sort::Enum(_));
            return !is_scalar || spelt.starts_with("decltype");
        };
        !class.item.children().any(|member| {
            let Some(function) = member.function() else { return false };
            let takes_own = function.params.first().is_some_and(|it| it.spelt.contains(class.item.name.as_str()));
            let is_needed = function.role == Role::Destructor || function.role == Role::Constructor && takes_own;
            let is_defaulted = || {
                let span = member.span;
                self.with_text(span.file, |script| script.slice(span.start, span.end).contains("default"))
            };
            is_needed
                && member.traits.has(Traits::PRIVATE | Traits::PROTECTED)
                && (!member.traits.has(Traits::GENERATED) || is_defaulted())
        })
    }

    /// Has each `return` of a C++ body note its line, but for those of its lambdas and local classes.
    pub(super) fn mark_returns(&self, node: Node, slot: u32, out: &mut Writer) {
        match (node.kind(), node.tokens().first()) {
            (Kind::LambdaExpression | Kind::FunctionDefinition, _) => {}
            (Kind::ReturnStatement, Some(word)) if self.is_written(word) => {
                out.offset = word.offset;
                out.raw(slot, format!("if (!(focal_line = {})) {{}} else ", self.line(word)));
            }
            _ => node.children().for_each(|child| self.mark_returns(child, slot, out)),
        }
    }
}
