//! Compiles conditions and mutants into a function, by inserting text into its body. Its head stays as it is.
//!
//! Preconditions go after the opening brace. For postconditions the body becomes an inner block in C, with `return`
//! defined as a jump to its end, and a lambda in C++. `runtime.h` has the macros that the inserted text uses.

mod coverage;
mod expression;
mod library;
mod mutants;
mod names;
mod purity;
mod tokens;
mod writer;

use std::path::Path;

use super::super::ir::{Role, Traits};
use super::super::parse::{Field, Kind, Node, after_group};
use super::super::unit::{self, Source};
use super::super::{lex::Lexer, resolve::Resolver, workspace::Workspace};
use super::{Subject, examine};
use crate::base::model::FactKind;
use crate::lang::probe::{Check, Instrumented, LANES, MAX_TEXT, MAX_VALUES, Probe, Runtime, Shape};
use crate::lang::{Condition, Function};
pub(crate) use coverage::load_mark;
use expression::Compiled;
pub(crate) use purity::Purities;
use writer::Writer;

/// What GCC may say of the inserted text. It cannot be told to ignore all warnings, as Clang can.
const WARNINGS: &str = "pedantic declaration-after-statement long-long unused-variable unused-but-set-variable \
    unused-label unused-value unused-parameter unused-macros sign-compare sign-conversion conversion type-limits address \
    nonnull-compare nonnull parentheses logical-op logical-not-parentheses bool-compare tautological-compare enum-compare \
    float-equal double-promotion shadow dangling-else empty-body misleading-indentation missing-braces \
    missing-field-initializers maybe-uninitialized uninitialized implicit-fallthrough return-type clobbered \
    jump-misses-init c++-compat cast-qual old-style-cast useless-cast zero-as-null-pointer-constant ignored-qualifiers \
    deprecated-declarations int-in-bool-context div-by-zero null-dereference array-bounds use-after-free inline \
    duplicated-branches strict-overflow aggregate-return builtin-macro-redefined";

pub(crate) fn runtime(header: &Path, log: &Path, slots: u32) -> Option<Runtime> {
    let quoted =
        |path: &Path| path.to_str().filter(|path| !path.contains(['"', '\\', '\n'])).map(|path| format!("\"{path}\""));
    let ignored =
        WARNINGS.split_ascii_whitespace().map(|name| format!("#pragma GCC diagnostic ignored \"-W{name}\"\n"));
    let text = include_str!("runtime.h")
        .replace("FOCAL_IGNORED_WARNINGS\n", &ignored.collect::<String>())
        .replace("FOCAL_MAX_VALUES", &MAX_VALUES.to_string())
        .replace("FOCAL_MAX_TEXT", &MAX_TEXT.to_string())
        .replace("FOCAL_LANES", &LANES.to_string())
        .replace("FOCAL_SLOTS", &slots.to_string())
        .replace("FOCAL_LOG_PATH", &quoted(log)?);
    Some(Runtime { text, preamble: format!("#include {}\n#line 1\n", quoted(header)?) })
}

/// `probes` share one unit.
pub(crate) fn instrument<'w>(workspace: &'w Workspace<'w>, probes: &[Probe]) -> Vec<Result<Instrumented, String>> {
    let functions: Vec<_> = probes.iter().map(|probe| probe.function).collect();
    let done = examine(workspace, &functions, |subject| {
        let probe = probes.iter().find(|probe| probe.function.id == subject.item.id)?;
        Some(subject.instrument(probe))
    });
    done.into_iter().map(|done| done.unwrap_or_else(|| Err("its file cannot be read".into()))).collect()
}

/// Compiles each condition as `instrument` does. Its names are looked up too, which `verify` leaves to the compiler.
pub(crate) fn check_conditions<'w>(
    workspace: &'w Workspace<'w>,
    function: Function,
    conditions: &[Condition],
) -> Option<Vec<Result<(), String>>> {
    let item = workspace.item(function);
    let resolver = Resolver::new(workspace, item.unit);
    let check_all = |source: &Source| {
        let script = source.script(item.span.file);
        let expansion = &super::Expansion::new(source);
        let subject =
            Subject { workspace, resolver: &resolver, source, expansion, item, script, tokens: &[], node: None };
        let check = |condition: &Condition| {
            subject.parse_condition(condition.expr, |root| {
                subject.compile(root, condition.kind, 0)?;
                subject.checked_type(root).map(drop)
            })
        };
        conditions.iter().map(check).collect()
    };
    // Only a whole run defines the macros of an arm that is not compiled.
    if item.traits.has(Traits::INACTIVE) {
        return unit::preprocessed(&workspace.files, item.unit.view, false, check_all).ok();
    }
    unit::with_macros(&workspace.files, item.unit.view, check_all).ok()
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

impl<'s, 'w> Subject<'s, 'w> {
    fn is_cpp(&self) -> bool {
        self.item.unit.view.cpp
    }

    fn parameters(&self) -> impl Iterator<Item = &'w str> + use<'w> {
        let params = self.item.decl().function().into_iter().flat_map(|function| &function.params);
        params.filter(|param| !param.name.is_empty() && !param.spelt.contains("...")).map(|param| param.name.as_str())
    }

    fn is_template_parameter(&self, name: &str) -> bool {
        let mut around = std::iter::successors(Some(self.item), |item| item.parent());
        around.any(|item| item.template_params().iter().any(|param| param.name == name))
    }

    fn has_result(&self) -> bool {
        let role = self.item.function().map(|function| function.role);
        !matches!(role, Some(Role::Constructor | Role::Destructor)) && !self.resolver.returns_nothing(self.item)
    }

    /// Its body, and where the text between the braces starts and ends.
    fn editable_body(&self) -> Result<(Node<'s, 's>, u32, u32), &'static str> {
        self.item.body().ok_or("it has no body")?;
        let node = self.node.ok_or("focal cannot parse it")?;
        let body = node.field(Field::Body).filter(|body| body.text() == "{").ok_or("its body is a try block")?;
        // A syntax error inside the body does no harm, so long as the braces are its own.
        let ([open, .., close], true) = (body.tokens(), after_group(body.tokens(), 0) == body.tokens().len()) else {
            return Err("focal cannot parse it");
        };
        if !self.is_written(open) || !self.is_written(close) {
            return Err("a macro makes its body");
        }
        if node.tokens_before(body).iter().any(|token| matches!(token.text, "constexpr" | "consteval")) {
            return Err("it is constexpr");
        }
        if body.tokens().iter().any(|token| matches!(token.text, "co_await" | "co_return" | "co_yield")) {
            return Err("it is a coroutine");
        }
        Ok((body, open.offset + 1, close.offset))
    }

    fn instrument(&self, probe: &Probe) -> Result<Instrumented, String> {
        let (body, start, end) = self.editable_body()?;
        let (own, line_at) = (probe.slot, |offset| self.script.lines().line_of(offset));
        let compile =
            |slot, check: &Check| self.parse_condition(&check.expr, |root| self.compile(root, check.kind, slot));
        let compiled: Vec<_> = (own + 1..).zip(&probe.checks).map(|(slot, it)| (slot, it, compile(slot, it))).collect();
        let mut valid: Vec<_> =
            compiled.iter().filter_map(|(slot, check, it)| Some((*slot, *check, it.as_ref().ok()?))).collect();
        valid.sort_by_key(|(_, check, _)| !check.is_gate);
        let (before, after): (Vec<_>, Vec<_>) = valid.into_iter().partition(|it| it.1.kind == FactKind::Precondition);

        let mut out = Writer { offset: start, insertions: Vec::new() };
        out.code(own, &format!("FOCAL_ENTER({own}, {})", self.item.span.first_line));
        before.iter().for_each(|(slot, check, it)| out.check(*slot, check, it));
        out.code(own, &format!("FOCAL_BEGAN({own})"));
        let (opening, closing) =
            if after.is_empty() { ("{".into(), "}".into()) } else { self.wrapping(body, start, end)? };
        for name in self.parameters().filter(|name| after.iter().any(|it| it.2.parameters.contains(name))) {
            out.code(own, &format!("FOCAL_ENTRY({name}) focal_in_{name} = {name};"));
        }
        after.iter().for_each(|(slot, _, it)| out.save_old_values(*slot, it));
        out.code(own, &format!("focal_line = {}; {opening}\n#line {}\n", line_at(end), line_at(start)));

        if self.is_cpp() && !after.is_empty() {
            self.mark_returns(body, own, &mut out);
        }
        let coverage::Points { points, opening, closing: after_points } = self.cover(body, probe.coverage);
        out.insertions.extend(opening);
        let mutants = self.mutate(body, probe, own + 1 + probe.checks.len() as u32, &mut out.insertions);
        out.insertions.extend(after_points);

        out.offset = end;
        out.code(own, &closing);
        if !after.is_empty() {
            out.code(own, "FOCAL_LEAVE");
        }
        after.iter().for_each(|(slot, check, it)| out.check(*slot, check, it));
        if self.has_result() && !after.is_empty() {
            let is_moved = self.item.function().is_some_and(|function| function.returns_spelt.ends_with("&&"));
            let result = if is_moved { "static_cast<decltype(focal_result)>(focal_result)" } else { "focal_result" };
            out.code(own, &format!("return {result};"));
        }
        out.raw(own, format!("\n#line {}\n", line_at(end)));

        let shape = |it: Compiled| Shape {
            values: it.operands.into_iter().map(|it| it.shown).collect(),
            implications: it.implications,
        };
        let checks = compiled.into_iter().map(|it| it.2.map(shape)).collect();
        Ok(Instrumented { insertions: out.insertions, checks, mutants, points })
    }

    /// What goes before and after the body, so that every return leads to its end with `focal_result` set.
    fn wrapping(&self, body: Node, start: u32, end: u32) -> Result<(String, String), &'static str> {
        let has = |words: &[&str]| body.tokens().iter().any(|token| words.contains(&token.text));
        if self.is_cpp() {
            if has(&["va_start"]) {
                return Err("it is C++ and reads a variable argument list");
            }
            let spelt = self.item.function().map_or("", |function| function.returns_spelt.as_str());
            let returns = match self.item.name.strip_prefix("operator ").filter(|_| spelt.is_empty()).unwrap_or(spelt) {
                _ if !self.has_result() => "void",
                returns => returns,
            };
            let result = if self.has_result() { format!("{returns} focal_result = ") } else { String::new() };
            // In a lambda these would name the lambda.
            let names = ["__func__", "__FUNCTION__"].into_iter().filter(|name| has(&[name]));
            let (define, undefine): (String, String) =
                names.map(|name| (format!("\n#define {name} focal_name"), format!("\n#undef {name}"))).unzip();
            let keep = if define.is_empty() { "" } else { "static auto &focal_name = __func__; " };
            return Ok((format!("{keep}{result}[&]() -> {returns} {{{define}"), format!("}}();{undefine}")));
        }
        if body.descendants().any(|node| node.kind() == Kind::FunctionDefinition) {
            return Err("it has a nested function");
        }
        if !self.has_result() {
            return Ok(("{\n#define return FOCAL_RETURN".into(), "} focal_exit:;\n#undef return".into()));
        }
        let written = Lexer::within(&self.script.text, start, end).map(|token| token.text);
        if returns_a_sequence(body.tokens().iter().map(|token| token.text)) || returns_a_sequence(written) {
            return Err("it returns a comma expression that has no parentheses around it");
        }
        let call = format!("({})({})", self.item.name, self.parameters().collect::<Vec<_>>().join(", "));
        let opening =
            format!("FOCAL_TYPE_OF({call}) focal_result FOCAL_ZERO; {{\n#define return FOCAL_RETURN focal_result =");
        Ok((opening, "} focal_exit:;\n#undef return".into()))
    }

    /// Has each `return` of a C++ body note its line, but for those of its lambdas and local classes.
    fn mark_returns(&self, node: Node, slot: u32, out: &mut Writer) {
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
