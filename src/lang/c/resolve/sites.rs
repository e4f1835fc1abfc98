//! The calls of one function, in the form that every language gives them.

use super::super::ir::{Body, Name, Op, Traits};
use super::super::outline::Topic;
use super::super::workspace::Item;
use super::Resolver;
use super::calls::{Callee, Site};
use super::evaluate::Evaluation;
use super::types::Scope;
use crate::base::model::ConnectionType;
use crate::lang::{Call, Calls, Hint, Target};

/// How many candidates a hint names.
const MAX_NAMED: usize = 8;

impl<'w> Resolver<'w> {
    pub(crate) fn calls(&self, caller: Item<'w>) -> Calls {
        let mut calls = Calls::default();
        let Some(body) = caller.decl().body() else { return calls };
        let mut evaluation = Evaluation::new(self, Scope::of(caller), body);
        let mut sites = if evaluation.cpp { cpp_sites(&mut evaluation) } else { self.c_sites(&mut evaluation) };
        sites.sort_by_key(|site| (body.nodes[site.node].line, site.node));
        for (number, Site { node, callee }) in (0..).zip(sites) {
            let line = body.nodes[node].line.max(caller.span.first_line);
            let mut add = |connection_type, name: Name, target| {
                calls.calls.push(Call {
                    site: number,
                    line,
                    connection_type,
                    name,
                    target,
                    via_macro: body.via_at(node),
                    is_from_compiler: false,
                })
            };
            let named = |item: Item| Target::Function(item.handle());
            match callee {
                Callee::Function { found, dispatch } => {
                    let dispatch = dispatch.filter(|_| self.is_virtual(found.item));
                    let definition = self.definition(found.item);
                    if definition.is_some() || !found.item.traits.has(Traits::GENERATED) {
                        let connection_type =
                            if dispatch.is_some() { ConnectionType::Virtual } else { ConnectionType::Direct };
                        add(connection_type, found.item.name, definition.map_or(Target::External, named));
                    }
                    for &overrider in
                        dispatch.map(|class| self.overriders(class, found.item)).iter().flat_map(|all| all.iter())
                    {
                        add(ConnectionType::Override, self.workspace.item(overrider).name, Target::Function(overrider));
                    }
                }
                Callee::Reference(function) => self
                    .definition(function)
                    .into_iter()
                    .for_each(|it| add(ConnectionType::Reference, it.name, named(it))),
                Callee::External(name) => add(ConnectionType::Direct, name, Target::External),
                Callee::Unresolved(name, candidates) => {
                    add(ConnectionType::Direct, name, Target::Unresolved);
                    calls.hints.push(Hint::dynamic_call(
                        line,
                        name.to_string(),
                        self.untyped_note(name, &candidates),
                        false,
                    ));
                }
                Callee::Pointer(value) => {
                    let (found, count) = (self.targets(&mut evaluation, value), body.operands(node).count() - 1);
                    let takes_them = |item: &Item| {
                        item.function().is_some_and(|it| {
                            // In C, `f()` says nothing of the parameters.
                            let is_unspecified = it.params.is_empty() && !item.unit.view.cpp;
                            it.params.len() == count || it.variadic || is_unspecified && found.functions.len() == 1
                        })
                    };
                    let targets: Vec<_> =
                        found.functions.iter().map(|&target| self.workspace.item(target)).filter(takes_them).collect();
                    targets.iter().for_each(|&target| add(ConnectionType::Indirect, target.name, named(target)));
                    for name in self.library_targets(&found, caller) {
                        add(ConnectionType::Indirect, name, Target::External);
                    }
                    let expression = spell(body, value);
                    if targets.is_empty() || found.is_partial {
                        add(ConnectionType::Indirect, expression.as_str().into(), Target::Unresolved);
                    }
                    let note = match (targets.len(), found.is_partial) {
                        (_, true) => "a call through a pointer that too many files set for all to be read".into(),
                        (0, _) => "a call through a pointer that nothing in the project is seen to set".into(),
                        (count, _) => format!("a call through a pointer; possible targets: {count}"),
                    };
                    calls.hints.push(Hint::dynamic_call(
                        line,
                        expression,
                        note,
                        !targets.is_empty() && !found.is_partial,
                    ));
                }
                Callee::None => {}
            }
        }
        let first_site = calls.next_site();
        for (site, &(name, line)) in (first_site..).zip(&body.inactive_calls) {
            let found = if evaluation.cpp { self.only_function(name, caller) } else { self.c_function(name, false) };
            let target = found.map_or(Target::External, |item| Target::Function(item.handle()));
            calls.calls.push(Call::new(site, line, ConnectionType::Inactive, name, target));
        }
        calls
    }

    fn only_function(&self, name: Name, caller: Item<'w>) -> Option<Item<'w>> {
        let found = self.find_name(name, &Scope::of(caller), super::Want::Any);
        let mut definitions =
            found.iter().filter(|found| found.item.function().is_some()).map(|found| self.definition(found.item));
        let first = definitions.next()?;
        definitions.all(|other| other == first).then_some(first)?
    }

    fn c_sites(&self, evaluation: &mut Evaluation<'_, 'w>) -> Vec<Site<'w>> {
        let (body, mut sites) = (evaluation.body, Vec::new());
        // The names that are not values: callees, members and the variable being initialized.
        let mut is_value = vec![true; body.nodes.len()];
        for (node, expr) in body.nodes.iter().enumerate() {
            match expr.op {
                Op::Call | Op::CallOrCast => {
                    let callee = evaluation.callee(node);
                    if !matches!(callee, Callee::Pointer(_)) {
                        is_value[node + 1..node + 1 + body.nodes[node + 1].size as usize].fill(false);
                    }
                    if !matches!(callee, Callee::External(name) if name.starts_with("__builtin_") && !super::super::describe::is_library_function(&name))
                    {
                        sites.push(Site { node, callee });
                    }
                }
                Op::Dot | Op::Arrow => is_value[node + expr.size as usize - 1] = false,
                Op::Initialize => is_value[node + 1] = false,
                Op::Name(name) if is_value[node] => {
                    let is_declared = |item: &Item<'w>| {
                        self.unit.sees(item.span.file) || self.visible(name).iter().any(|it| it.function().is_some())
                    };
                    let function = self.c_function(name, false).filter(is_declared);
                    sites.extend(function.map(|function| Site { node, callee: Callee::Reference(function) }));
                }
                _ => {}
            }
        }
        sites
    }

    /// Says why a call is unresolved, and what it could be.
    fn untyped_note(&self, name: Name, candidates: &[Item<'w>]) -> String {
        // No line is named, so that the note holds when code moves.
        let label = |item: &Item| {
            let types: Vec<_> =
                item.function().iter().flat_map(|it| &it.params).map(|param| param.spelt.as_str()).collect();
            format!(
                "{}({}) in {}",
                item.qualified_name(),
                types.join(", "),
                self.workspace.files.tree.path(item.span.file)
            )
        };
        if !candidates.is_empty() {
            let labels: Vec<_> =
                candidates.iter().take(MAX_NAMED).map(|&item| label(&self.definition(item).unwrap_or(item))).collect();
            return format!("the types of the arguments do not settle it; candidates: {}", labels.join(", "));
        }
        let files = self
            .workspace
            .files
            .catalog
            .files(&[Topic::Defines.key(&name)])
            .into_iter()
            .filter(|&file| self.unit.sees(file));
        let methods = files
            .take(MAX_NAMED)
            .flat_map(|file| self.workspace.named_in(file, name))
            .filter(|item| item.is_callable() && (item.parent.is_some() || item.qualifier().is_some()));
        let labels: Vec<_> = methods.take(MAX_NAMED).map(|item| label(&item)).collect();
        format!(
            "the type of the object is not known{}{}",
            if labels.is_empty() { "" } else { "; candidates: " },
            labels.join(", ")
        )
    }
}

pub(super) fn cpp_sites<'w>(evaluation: &mut Evaluation<'_, 'w>) -> Vec<Site<'w>> {
    let mut statement = 0;
    while let Some(expr) = evaluation.body.nodes.get(statement) {
        evaluation.ty(statement);
        statement += expr.size as usize;
    }
    std::mem::take(&mut evaluation.sites)
}

/// The expression that is called, roughly as written.
fn spell(body: &Body, at: usize) -> String {
    let operand = |which| body.operand(at, which).map(|operand| spell(body, operand)).unwrap_or_default();
    match body.nodes[at].op {
        Op::Name(_) | Op::Path(_) => body.name_at(at).unwrap_or_default().to_string(),
        Op::Local(local) => body.locals[local as usize].name.to_string(),
        Op::This => "this".into(),
        Op::Dot => format!("{}.{}", operand(0), operand(1)),
        Op::Arrow => format!("{}->{}", operand(0), operand(1)),
        Op::Operator(symbol) if symbol == "[]" => format!("{}[]", operand(0)),
        Op::Call | Op::CallOrCast => format!("{}()", operand(0)),
        Op::Operator(_) | Op::Cast(_) => operand(0),
        _ => "(...)".into(),
    }
}
