//! Conditions from SAL, `nonnull` and like annotations.

use super::super::ir::Param;
use super::super::lex::{Lexeme, Lexer};
use super::super::script::Script;
use super::super::workspace::Item;
use super::asserts::{arguments, written};
use super::{Subject, condition};
use crate::base::model::{Fact, FactKind, Origin};

use FactKind::{Postcondition, Precondition};

/// A condition's kind, text and expression.
type Said = (FactKind, String, Option<String>);

fn not_null(kind: FactKind, name: &str) -> Said {
    (kind, format!("{name} is not null"), Some(format!("{name} != NULL")))
}

fn in_range(kind: FactKind, name: &str, low: &str, high: &str) -> Said {
    // The first argument may be an operator, as in `_In_range_(>=, 0)`.
    let is_operator = low.bytes().all(|byte| b"<>=!".contains(&byte));
    let expr =
        if is_operator { format!("{name} {low} {high}") } else { format!("{name} >= {low} && {name} <= {high}") };
    (kind, expr.clone(), Some(expr))
}

impl<'w> Subject<'_, 'w> {
    pub(super) fn annotations(&self, prototypes: &[Item<'w>]) -> Vec<Fact> {
        let params = self.item.decl().function().map_or(&[][..], |function| &function.params);
        let mut said = Vec::new();
        for &item in [&self.item].into_iter().chain(prototypes) {
            said.extend(self.with_text(item.span.file, |script| {
                let head: Vec<_> = Lexer::within(&script.text, item.span.start, item.span.end)
                    .take_while(|token| token.text != "{")
                    .collect();
                let line = |token: &Lexeme| {
                    if item == self.item { script.lines().line_of(token.offset) } else { self.item.span.first_line }
                };
                self.in_head(script, &head, params)
                    .into_iter()
                    .map(|(at, said)| (line(&head[at]), said))
                    .collect::<Vec<_>>()
            }));
        }
        said.into_iter()
            .map(|(line, (kind, text, expr))| condition(kind, Origin::Annotation, text, expr, line))
            .collect()
    }

    /// What a declaration's head says, by the index of the token that says it.
    fn in_head(&self, script: &Script, head: &[Lexeme], params: &[Param]) -> Vec<(usize, Said)> {
        let list = head.windows(2).position(|pair| pair[0].text == self.item.name.as_str() && pair[1].text == "(");
        let declared = list.map(|name| arguments(&head[name + 1..])).unwrap_or_default();
        let (mut said, mut at) = (Vec::new(), 0);
        while let Some(token) = head.get(at) {
            let groups = arguments(&head[at + 1..]);
            let given: Vec<_> = groups.iter().map(|tokens| written(script, tokens)).collect();
            let given: Vec<_> = given.iter().map(String::as_str).collect();
            let holds = |tokens: &&[Lexeme]| tokens.iter().any(|it| it.offset == token.offset);
            let found = match declared.iter().position(holds).and_then(|position| params.get(position)) {
                Some(param) if param.name.is_empty() => Vec::new(),
                Some(param) => on_parameter(token.text, &given, param),
                None => {
                    let (attribute, fixed) = self.attribute_of(token.text);
                    on_function(attribute, if given.is_empty() { &fixed } else { &given }, params)
                }
            };
            said.extend(found.into_iter().map(|found| (at, found)));
            // What is inside these holds only sometimes, or of something else.
            let is_conditional = matches!(token.text, "_When_" | "_At_" | "_At_buffer_" | "_On_failure_");
            at += 1 + if is_conditional { groups.iter().map(|group| group.len() + 1).sum() } else { 0 };
        }
        said
    }

    /// The attribute that a macro stands for with the positions that it names, or else the word itself.
    fn attribute_of<'a>(&'a self, word: &'a str) -> (&'a str, Vec<&'a str>) {
        let defined = self.source.output.macros.get(super::super::script::MacroKey::of(word));
        let mut body = defined
            .into_iter()
            .flat_map(|it| it.script.operands(it.directive))
            .map(|token| token.text.trim_matches('_'));
        let known = ["nonnull", "returns_nonnull", "noreturn", "warn_unused_result", "nodiscard"];
        let attribute = body.find_map(|token| known.into_iter().find(|known| *known == token)).unwrap_or(word);
        (attribute, body.take_while(|token| *token != ")").filter(|token| token.parse::<u32>().is_ok()).collect())
    }
}

fn on_parameter(word: &str, given: &[&str], param: &Param) -> Vec<Said> {
    let name = param.name.as_str();
    match (word, given) {
        ("_Nonnull" | "nonnull" | "__nonnull__" | "_Notnull_" | "_Pre_notnull_", _) => {
            return vec![not_null(Precondition, name)];
        }
        ("_In_range_", [low, high]) => return vec![in_range(Precondition, name, low, high)],
        ("_Out_range_" | "_Deref_out_range_", [low, high]) => {
            return vec![in_range(Postcondition, &format!("*{name}"), low, high)];
        }
        _ => {}
    }
    let parts: Vec<_> =
        word.strip_prefix('_').and_then(|rest| rest.strip_suffix('_')).unwrap_or_default().split('_').collect();
    let Some(&direction @ ("In" | "Out" | "Inout" | "Outptr")) = parts.first().filter(|_| param.ty.pointers > 0) else {
        return Vec::new();
    };
    let (is_optional, mut said) = (parts.contains(&"opt"), Vec::new());
    let unless_null = if is_optional { ", unless it is null" } else { "" };
    match given.first() {
        Some(size) => {
            let unit = if parts.contains(&"bytes") { "bytes" } else { "elements" };
            let text = format!("{name} points to at least {size} {unit}{unless_null}");
            said.push((Precondition, text, (!is_optional).then(|| format!("implies({size} > 0, {name} != NULL)"))));
        }
        None if !is_optional => said.push(not_null(Precondition, name)),
        None => {}
    }
    if parts.contains(&"z") && direction != "Out" {
        said.push((Precondition, format!("{name} is a null-terminated string{unless_null}"), None));
    }
    if direction.starts_with("Out") {
        said.push((Postcondition, format!("on success, what {name} points to has been written{unless_null}"), None));
    }
    said
}

fn on_function(word: &str, given: &[&str], params: &[Param]) -> Vec<Said> {
    let prose = |kind, text: String| vec![(kind, text, None)];
    let result = if params.iter().any(|param| param.name == "result") { "return_value" } else { "result" };
    let of_result = |expr: &str| {
        Lexer::new(expr)
            .map(|it| {
                [if it.after_space { " " } else { "" }, if it.text == "return" { result } else { it.text }].concat()
            })
            .collect::<String>()
    };
    match (word.trim_matches('_'), given) {
        ("nonnull", _) => {
            let is_listed = |(at, param): &(usize, &Param)| {
                if given.is_empty() { param.ty.pointers > 0 } else { given.contains(&(at + 1).to_string().as_str()) }
            };
            params.iter().enumerate().filter(is_listed).map(|(_, param)| not_null(Precondition, &param.name)).collect()
        }
        ("returns_nonnull" | "Ret_notnull", _) => vec![not_null(Postcondition, result)],
        ("Ret_maybenull", _) => prose(Postcondition, "the result may be null".into()),
        ("Ret_range", [low, high]) => vec![in_range(Postcondition, result, low, high)],
        ("Pre_satisfies", [expr]) => vec![(Precondition, (*expr).into(), Some((*expr).into()))],
        ("Post_satisfies", [expr]) => vec![(Postcondition, of_result(expr), Some(of_result(expr)))],
        ("Success", [expr]) => prose(Postcondition, format!("it has succeeded if {}", of_result(expr))),
        ("Must_inspect_result" | "Check_return" | "warn_unused_result" | "nodiscard", _) => {
            prose(Postcondition, "the caller must look at the result".into())
        }
        ("noreturn" | "Noreturn", _) => prose(Postcondition, "it does not return".into()),
        ("Requires_lock_held" | "Requires_exclusive_lock_held" | "must_hold", [lock]) => {
            prose(Precondition, format!("{lock} is held"))
        }
        ("Requires_lock_not_held", [lock]) => prose(Precondition, format!("{lock} is not held")),
        ("Acquires_lock" | "acquires", [lock]) => prose(Postcondition, format!("{lock} is held")),
        ("Releases_lock" | "releases", [lock]) => prose(Postcondition, format!("{lock} is released")),
        // Clang's thread-safety attributes, under the macro names that its manual gives them.
        (word, [_, ..]) if word.ends_with("LOCKS_REQUIRED") || word == "REQUIRES" => {
            prose(Precondition, format!("{} is held", given.join(", ")))
        }
        (word, [_, ..]) if word.ends_with("LOCKS_EXCLUDED") || word == "EXCLUDES" => {
            prose(Precondition, format!("{} is not held", given.join(", ")))
        }
        _ => Vec::new(),
    }
}
