//! The calls of one function, in the form that every language gives them.

use foldhash::HashSet;

use super::super::ir::{Body, Name, Op, Role, Traits};
use super::super::outline::Topic;
use super::super::workspace::Item;
use super::calls::{Callee, Site};
use super::evaluate::Evaluation;
use super::instances::Instantiated;
use super::lookup::Found;
use super::types::Scope;
use super::{Resolver, limits};
use crate::base::model::ConnectionType;
use crate::lang::{Call, Calls, Hint, Target};

/// How many candidates a hint names.
const MAX_NAMED: usize = 8;

const PAST_LIMIT: &str = "what it calls is past the limit of the search";

/// One function's calls, while they are listed.
struct Listing<'e, 'r, 'w> {
    evaluation: &'e mut Evaluation<'r, 'w>,
    calls: Calls,
    /// Those of the present site.
    site: u32,
    line: u32,
    via_macro: Option<Name>,
    /// The lines that have a hint about a limit.
    limited: HashSet<u32>,
}

impl<'w> Resolver<'w> {
    pub(crate) fn calls(&self, caller: Item<'w>) -> Calls {
        let Some(body) = caller.decl().body() else { return Calls::default() };
        let mut evaluation = Evaluation::new(self, Scope::of(caller), body);
        let cpp = evaluation.cpp;
        let mut sites = if cpp { cpp_sites(&mut evaluation) } else { self.c_sites(&mut evaluation) };
        let is_template =
            evaluation.is_dependent && self.is_in_template(caller) && !caller.traits.has(Traits::INACTIVE);
        let instantiated = if is_template { self.instantiated(caller, body) } else { Some(Instantiated::default()) };
        let (calls, site, line, via_macro, limited) = Default::default();
        let mut listing = Listing { evaluation: &mut evaluation, calls, site, line, via_macro, limited };
        let (mut by_types, settled) = instantiated.map_or_else(Default::default, |it| listing.news(&sites, it));
        // What stood for a callee that the instances have shown.
        sites.retain(|site| {
            !settled.contains(&site.node) || !matches!(site.callee, Callee::Unresolved(..) | Callee::Pointer(_))
        });
        sites.sort_by_key(|site| (body.nodes[site.node].line, site.node));
        for Site { node, callee } in sites {
            listing.at(node, |listing| listing.add_site(node, callee));
        }
        by_types.sort_by_key(|site| (site.node, site.callee.function().map(|it| it.id)));
        for sites in by_types.chunk_by(|a, b| a.node == b.node) {
            listing.at(sites[0].node, |listing| listing.add_instances(sites, settled.contains(&sites[0].node)));
        }
        if cpp {
            listing.add_implied();
        }
        if caller.traits.has(Traits::BROKEN) {
            listing.add_unparsed();
        }
        let mut calls = listing.calls;
        let first_site = calls.next_site();
        for (site, &(name, line)) in (first_site..).zip(&body.inactive_calls) {
            let found = if cpp { self.only_function(name, caller) } else { self.c_function(name, false) };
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
        let mut is_evaluated = is_value.clone();
        for (node, expr) in body.nodes.iter().enumerate() {
            match expr.op {
                _ if !is_evaluated[node] => {}
                Op::Generic => {
                    is_evaluated[node..node + expr.size as usize].fill(false);
                    for value in evaluation.selected(node) {
                        is_evaluated[value..value + body.nodes[value].size as usize].fill(true);
                    }
                }
                Op::Call | Op::CallOrCast => {
                    let (callee, is_cut) = limits::watching(|| evaluation.callee(node));
                    if is_cut && matches!(callee, Callee::External(_)) {
                        sites.push(Site { node, callee: Callee::PastLimit });
                    }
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

impl<'w> Listing<'_, '_, 'w> {
    /// The sites of a template's instances that its own do not show, and the nodes that every instance resolves.
    fn news(&self, own: &[Site<'w>], instantiated: Instantiated<'w>) -> (Vec<Site<'w>>, HashSet<usize>) {
        let Instantiated { mut sites, open, is_partial } = instantiated;
        let identity = |site: &Site<'w>| (site.node, site.callee.function().map(|it| it.id));
        let mut seen: HashSet<_> = own.iter().filter(|_| !sites.is_empty()).map(identity).collect();
        sites.retain(|site| seen.insert(identity(site)));
        let settled = sites.iter().map(|site| site.node).filter(|node| !is_partial && !open.contains(node)).collect();
        (sites, settled)
    }

    /// Lists one site at a node.
    fn at(&mut self, node: usize, list: impl FnOnce(&mut Self)) {
        let body = self.evaluation.body;
        self.line = body.nodes[node].line.max(self.evaluation.scope.at.span.first_line);
        self.via_macro = body.via_at(node);
        list(self);
        self.site += 1;
    }

    fn add(&mut self, connection_type: ConnectionType, name: Name, target: Target) {
        let call = Call::new(self.site, self.line, connection_type, name, target);
        self.calls.calls.push(Call { via_macro: self.via_macro, ..call });
    }

    fn add_function(&mut self, connection_type: ConnectionType, function: Item) {
        self.add(connection_type, function.name, Target::Function(function.handle()));
    }

    fn hint(&mut self, expression: String, note: String, resolved: bool) {
        self.calls.hints.push(Hint::dynamic_call(self.line, expression, note, resolved));
    }

    fn add_limit(&mut self, expression: String) {
        if self.limited.insert(self.line) {
            self.add(ConnectionType::Indirect, expression.as_str().into(), Target::Unresolved);
            self.hint(expression, PAST_LIMIT.into(), false);
        }
    }

    fn add_unparsed(&mut self) {
        const UNPARSED: &str = "(syntax error)";
        (self.line, self.via_macro) = (self.evaluation.scope.at.span.first_line, None);
        self.add(ConnectionType::Indirect, UNPARSED.into(), Target::Unresolved);
        self.hint(UNPARSED.into(), "a part of its text does not parse, so calls may be missing".into(), false);
    }

    fn add_site(&mut self, node: usize, callee: Callee<'w>) {
        let resolver = self.evaluation.resolver;
        match callee {
            Callee::Function { found, dispatch } => self.add_call(&found, dispatch, None),
            Callee::Reference(function) => {
                if let Some(definition) = resolver.definition(function) {
                    self.add_function(ConnectionType::Reference, definition);
                }
            }
            Callee::External(name) => self.add(ConnectionType::Direct, name, Target::External),
            Callee::Unresolved(name, candidates) => {
                self.add(ConnectionType::Direct, name, Target::Unresolved);
                self.hint(name.to_string(), resolver.untyped_note(name, &candidates), false);
            }
            Callee::Pointer(value) => self.add_pointer(node, value),
            Callee::PastLimit => self.add_limit(self.name_of(node)),
            Callee::None => {}
        }
    }

    fn name_of(&self, node: usize) -> String {
        let body = self.evaluation.body;
        match body.nodes[node].op {
            Op::Call | Op::CallOrCast => spell(body, node + 1),
            Op::Operator(symbol) | Op::Postfix(symbol) => format!("operator{symbol}"),
            Op::Declare(local) => body.locals[local as usize].name.to_string(),
            _ => spell(body, node),
        }
    }

    /// `dispatch` is the object's class if the call may go to an overrider. It is direct or virtual unless `how` says.
    fn add_call(&mut self, found: &Found<'w>, dispatch: Option<Item<'w>>, how: Option<ConnectionType>) {
        let (resolver, declared) = (self.evaluation.resolver, found.item);
        let ((dispatch, definition), is_cut) = limits::watching(|| {
            let definition = resolver.specialization_for(found).or_else(|| resolver.definition(declared));
            (dispatch.filter(|_| resolver.is_virtual(declared)), definition)
        });
        if definition.is_some() || !declared.traits.has(Traits::GENERATED) {
            let usual = if dispatch.is_some() { ConnectionType::Virtual } else { ConnectionType::Direct };
            let target = definition.map_or(Target::External, |it| Target::Function(it.handle()));
            self.add(how.unwrap_or(usual), declared.name, target);
        }
        if let Some(class) = dispatch {
            self.add_overriders(class, declared);
        }
        if is_cut {
            self.add_limit(declared.name.to_string());
        }
    }

    fn add_overriders(&mut self, class: Item<'w>, method: Item<'w>) {
        let resolver = self.evaluation.resolver;
        let (overriders, is_cut) = limits::watching(|| resolver.overriders(class, method));
        for &overrider in overriders.iter() {
            self.add_function(ConnectionType::Override, resolver.workspace.item(overrider));
        }
        if is_cut {
            self.add_limit(method.name.to_string());
        }
    }

    fn add_pointer(&mut self, node: usize, value: usize) {
        let (resolver, body, caller) = (self.evaluation.resolver, self.evaluation.body, self.evaluation.scope.at);
        let (found, count) = (resolver.targets(self.evaluation, value), body.operands(node).count() - 1);
        let takes_them = |item: &Item| {
            item.function().is_some_and(|it| {
                // In C, `f()` says nothing of the parameters.
                let is_unspecified = it.params.is_empty() && !item.unit.view.cpp;
                it.params.len() == count || it.variadic || is_unspecified && found.functions.len() == 1
            })
        };
        let targets: Vec<_> =
            found.functions.iter().map(|&target| resolver.workspace.item(target)).filter(takes_them).collect();
        for &target in &targets {
            self.add_function(ConnectionType::Indirect, target);
            // A pointer to a virtual method calls the object's own.
            if let Some(class) = resolver.owner(target).class
                && let Some(method) = resolver.member_declaration(target).filter(|&it| resolver.is_virtual(it))
            {
                self.add_overriders(class, method);
            }
        }
        for name in resolver.library_targets(&found, caller) {
            self.add(ConnectionType::Indirect, name, Target::External);
        }
        let expression = spell(body, value);
        if targets.is_empty() || found.is_partial {
            self.add(ConnectionType::Indirect, expression.as_str().into(), Target::Unresolved);
        }
        let note = match (targets.len(), found.is_partial) {
            (_, true) => "a call through a pointer that too many files set for all to be read".into(),
            (0, _) => "a call through a pointer that nothing in the project is seen to set".into(),
            (count, _) => format!("a call through a pointer; possible targets: {count}"),
        };
        self.hint(expression, note, !targets.is_empty() && !found.is_partial);
    }

    /// What one node calls in a template's instances. Any one instance calls only some of them.
    fn add_instances(&mut self, sites: &[Site<'w>], is_settled: bool) {
        let first = self.calls.calls.len();
        for site in sites {
            if let Callee::Function { found, dispatch } = &site.callee {
                self.add_call(found, *dispatch, Some(ConnectionType::Indirect));
            }
        }
        let count = self.calls.calls.len() - first;
        if is_settled && count > 0 {
            let note = format!("a call that depends on a template's arguments; possible targets: {count}");
            self.hint(self.name_of(sites[0].node), note, true);
        }
    }

    /// A constructor starts with its bases, and a destructor ends with its class's parts.
    fn add_implied(&mut self) {
        let caller = self.evaluation.scope.at;
        let is_destructor = caller.function().is_some_and(|it| it.role == Role::Destructor);
        (self.line, self.via_macro) =
            (if is_destructor { caller.span.last_line } else { caller.span.first_line }, None);
        let (implied, is_cut) = limits::watching(|| self.evaluation.implied_by_class());
        for callee in implied {
            if let Callee::Function { found, dispatch } = callee {
                self.add_call(&found, dispatch, None);
                self.site += 1;
            }
        }
        if is_cut {
            self.add_limit(caller.name.to_string());
            self.site += 1;
        }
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
        Op::Operator(symbol) if symbol == ".*" => format!("{}.*{}", operand(0), operand(1)),
        Op::Call | Op::CallOrCast => format!("{}()", operand(0)),
        Op::Operator(_) | Op::Cast(_) => operand(0),
        _ => "(...)".into(),
    }
}
