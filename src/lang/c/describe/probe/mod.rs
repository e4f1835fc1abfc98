//! Compiles conditions and mutants into a function, by inserting text into its body. Its head stays as it is.
//!
//! Preconditions go after the opening brace, and postconditions after a `wrapping` of the body.
//! `runtime.h` has the macros that the inserted text uses.

mod coverage;
mod expression;
mod forms;
mod library;
mod mutants;
mod names;
mod old;
mod purity;
mod ranges;
mod restate;
mod result;
mod tokens;
mod wrapping;
mod writer;

use std::path::Path;

use super::super::ir::{Role, Traits};
use super::super::parse::{Field, Node, after_group};
use super::super::unit::{self, Source};
use super::super::{resolve::Resolver, workspace::Workspace};
use super::{Subject, examine};
use crate::base::model::FactKind;
use crate::lang::probe::{Check, Instrumented, LANES, MAX_TEXT, MAX_VALUES, Probe, Runtime, Shape};
use crate::lang::{Condition, Function};
pub(crate) use coverage::load_mark;
use expression::Compiled;
pub(crate) use purity::Purities;
pub(crate) use restate::{Caller, Restated, restate};
use wrapping::Wrapping;
use writer::Writer;

/// What GCC may say of the inserted text. It cannot be told to ignore all warnings, as Clang can.
const WARNINGS: &str = "pedantic declaration-after-statement long-long unused-variable unused-but-set-variable \
    unused-label unused-value unused-parameter unused-macros sign-compare sign-conversion conversion type-limits address \
    nonnull-compare nonnull parentheses logical-op logical-not-parentheses bool-compare tautological-compare enum-compare \
    float-equal double-promotion shadow dangling-else empty-body misleading-indentation missing-braces \
    missing-field-initializers maybe-uninitialized uninitialized implicit-fallthrough return-type clobbered \
    jump-misses-init c++-compat cast-qual old-style-cast useless-cast zero-as-null-pointer-constant ignored-qualifiers \
    deprecated-declarations int-in-bool-context div-by-zero null-dereference array-bounds use-after-free inline \
    duplicated-branches strict-overflow pointer-arith alloca stack-protector cast-align bad-function-cast \
    unused-local-typedefs unused-but-set-parameter char-subscripts aggregate-return builtin-macro-redefined";

pub(crate) fn runtime(header: &Path, log: &Path, slots: u32) -> Option<Runtime> {
    let quoted =
        |path: &Path| path.to_str().filter(|path| !path.contains(['"', '\\', '\n'])).map(|path| format!("\"{path}\""));
    let ignored =
        WARNINGS.split_ascii_whitespace().map(|name| format!("#pragma GCC diagnostic ignored \"-W{name}\"\n"));
    let text = include_str!("runtime.h")
        .replace("FOCAL_IGNORED_WARNINGS\n", &ignored.collect::<String>())
        .replace("FOCAL_CPP_PART\n", include_str!("runtime.hpp"))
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
            subject.parse_condition(condition.expr, condition.kind, |root| {
                subject.compile(root, condition.kind, 0)?;
                subject.checked_type(root, &subject.indices(root)).map(drop)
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
        let compile = |slot, check: &Check| {
            self.parse_condition(&check.expr, check.kind, |root| self.compile(root, check.kind, slot))
        };
        let compiled: Vec<_> = (own + 1..).zip(&probe.checks).map(|(slot, it)| (slot, it, compile(slot, it))).collect();
        let mut valid: Vec<_> =
            compiled.iter().filter_map(|(slot, check, it)| Some((*slot, *check, it.as_ref().ok()?))).collect();
        valid.sort_by_key(|(_, check, _)| !check.is_gate);
        let (before, after): (Vec<_>, Vec<_>) = valid.into_iter().partition(|it| it.1.kind == FactKind::Precondition);

        let mut out = Writer { offset: start, insertions: Vec::new() };
        out.code(own, &format!("FOCAL_ENTER({own}, {})", self.item.span.first_line));
        for (slot, check, compiled) in &before {
            out.prepare(*slot, compiled);
            out.check(*slot, check, compiled);
        }
        out.code(own, &format!("FOCAL_BEGAN({own})"));
        let wrapping = if after.is_empty() { Wrapping::none() } else { self.wrapping(body, start, end)? };
        for name in self.parameters().filter(|name| after.iter().any(|it| it.2.parameters.contains(name))) {
            out.code(own, &format!("FOCAL_ENTRY({name}) focal_in_{name} = {name};"));
        }
        after.iter().for_each(|(slot, _, it)| out.prepare(*slot, it));
        out.code(own, &format!("focal_line = {}; {}\n#line {}\n", line_at(end), wrapping.opening, line_at(start)));

        if self.is_cpp() && !after.is_empty() {
            self.mark_returns(body, own, &mut out);
        }
        let coverage::Points { points, opening, closing: after_points } = self.cover(body, probe.coverage);
        out.insertions.extend(opening);
        let mutants = self.mutate(body, probe, own + 1 + probe.checks.len() as u32, &mut out.insertions);
        out.insertions.extend(after_points);

        out.offset = end;
        out.code(own, &wrapping.closing);
        if !after.is_empty() {
            out.code(own, "FOCAL_LEAVE");
        }
        after.iter().for_each(|(slot, check, it)| out.check(*slot, check, it));
        out.code(own, &wrapping.ending);
        out.raw(own, format!("\n#line {}\n", line_at(end)));

        let shape = |it: Compiled| Shape {
            values: it.operands.into_iter().map(|it| it.shown).collect(),
            implications: it.implications,
        };
        let checks = compiled.into_iter().map(|it| it.2.map(shape)).collect();
        Ok(Instrumented { insertions: out.insertions, checks, mutants, points })
    }
}
