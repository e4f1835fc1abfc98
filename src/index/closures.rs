//! The built closures: walks out from each focal, analysing only the functions that are not known already.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use globset::{Glob, GlobSet, GlobSetBuilder};
use rayon::prelude::*;

use super::members::{self};
use super::select::indexed_functions_in;
use super::{Analyser, Redo, select};
use crate::base::error::{Error, Result};
use crate::base::model::{BuiltCall, ConnectionType, Detail, FactKind, Outcome, Place, SymbolId};
use crate::base::selector::{Selector, last_name};
use crate::lang::catalog::Key;
use crate::lang::{Calls, Function, Languages, Target, questions};
use crate::store::Member;
use crate::store::Notes;
use crate::store::Request;
use crate::store::Results;
use crate::store::Store;

/// A closure follows this many candidates at one call, and lists a larger set as its boundary.
const MAX_TARGETS: usize = 8;

/// Whose rules a closure is built by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Current,
    /// Those that the first version of the keys rests on.
    V1,
}

fn is_followable(call: &BuiltCall) -> bool {
    matches!(call.outcome, Outcome::Followed | Outcome::Depth | Outcome::StopAt)
}

struct Walk<'w, 's> {
    analyser: &'w Analyser<'s>,
    rules: Rules,
    links: &'w [(SymbolId, SymbolId, String)],
    /// The stored functions that still hold, and those analysed since.
    known: HashMap<SymbolId, Member>,
    analysed: HashMap<SymbolId, Function>,
    /// The handles of callees that have been seen but not yet analysed.
    handles: HashMap<SymbolId, Function>,
    /// The questions that were asked for each file's functions.
    asked: BTreeMap<String, HashSet<Key>>,
}

/// Makes the built functions those of `requests`, and gives them.
/// A focal that has moved is found again, and one that is gone keeps its request in case it comes back.
pub(crate) fn update_closures(
    analyser: &Analyser,
    requests: &mut [Request],
    redo: &Redo,
) -> Result<HashMap<SymbolId, Member>> {
    build(analyser, analyser.store, Rules::Current, requests, redo)
}

/// A scratch database with the built closures, and their fingerprints, as the first version of the keys had them.
pub(crate) fn v1_closures(analyser: &Analyser) -> Result<Store> {
    let mut requests = Vec::new();
    for request in analyser.store.requests()? {
        if analyser.store.built_function(request.id)?.is_some() {
            requests.push(request);
        }
    }
    let scratch = Store::scratch()?;
    scratch.write(|| build(analyser, &scratch, Rules::V1, &mut requests, &Redo::everything()))?;
    Ok(scratch)
}

fn build(
    analyser: &Analyser,
    store: &Store,
    rules: Rules,
    requests: &mut [Request],
    redo: &Redo,
) -> Result<HashMap<SymbolId, Member>> {
    let stored = store.members()?;
    let (known, mut details) = members::still_current(analyser, store, &stored, redo)?;
    let tree = &analyser.snapshot.tree;
    if redo.everything {
        store.forget_questions(Results::Built, None)?;
    }
    for (&file, _) in redo.files.iter().filter(|(_, kept)| kept.is_empty() && !stored.is_empty()) {
        store.forget_questions(Results::Built, Some(tree.path(file)))?;
    }
    let links = analyser.store.links()?;
    let mut walk = Walk {
        analyser,
        rules,
        links: &links,
        known,
        analysed: HashMap::default(),
        handles: HashMap::default(),
        asked: BTreeMap::new(),
    };
    walk.find_focals(requests)?;
    let mut by_bounds = BTreeMap::<_, Vec<_>>::new();
    for request in
        requests.iter().filter(|request| walk.known.contains_key(&request.id) || walk.handles.contains_key(&request.id))
    {
        by_bounds.entry((request.depth, &request.stop_at)).or_default().push((request.id, request.file.clone()));
    }
    let (mut reached, mut stopped) = (HashSet::default(), HashSet::default());
    for ((depth, stop_at), roots) in by_bounds {
        reached.extend(walk.closure(roots, depth, &stop_patterns(stop_at)?, &mut stopped)?);
    }
    let mut members = std::mem::take(&mut walk.known);
    members.retain(|id, _| reached.contains(id));
    for call in members.values_mut().flat_map(|member| &mut member.calls).filter(|call| is_followable(call)) {
        call.outcome = match call.callee {
            Some(callee) if reached.contains(&callee) => Outcome::Followed,
            Some(callee) if stopped.contains(&callee) => Outcome::StopAt,
            _ => Outcome::Depth,
        };
    }
    details.extend(walk.describe(&mut members)?);
    for (file, asked) in walk.asked {
        let mut asked = Vec::from_iter(asked);
        asked.sort_unstable();
        store.add_questions(Results::Built, &file, &asked)?;
    }
    members::settle(&mut members);
    if rules == Rules::V1 {
        members.values_mut().flat_map(|member| &mut member.carried).for_each(|fact| fact.incidental = None);
    }

    members::write(store, &stored, &members, details)?;
    store.set_requests(requests)?;
    Ok(members)
}

fn stop_patterns(patterns: &[String]) -> Result<GlobSet> {
    let invalid = |error: globset::Error| {
        Error::Usage(format!("a stop pattern cannot be used: {error}; write a glob such as 'Log*' or 'src/platform/*'"))
    };
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(Glob::new(pattern).map_err(invalid)?);
    }
    set.build().map_err(invalid)
}

fn by_unit(functions: impl Iterator<Item = Function>) -> Vec<Vec<Function>> {
    let mut functions: Vec<_> = functions.collect();
    functions.sort_unstable_by_key(|function| (function.unit, function.at));
    functions.chunk_by(|a, b| a.unit == b.unit).map(<[_]>::to_vec).collect()
}

impl Walk<'_, '_> {
    fn find_focals(&mut self, requests: &mut [Request]) -> Result<()> {
        let mut unknown: Vec<_> = requests.iter_mut().filter(|request| !self.known.contains_key(&request.id)).collect();
        self.find_handles(unknown.iter().map(|request| (request.id, &request.file)))?;
        unknown.retain(|request| !self.handles.contains_key(&request.id));
        for request in unknown {
            let survey = self.analyser.survey()?;
            let found = self.analyser.run(|languages| {
                let by_name = Selector::new(format!("::{}", request.qualified_name));
                let mut found = select::namesakes(languages, &by_name);
                if found.iter().any(|(_, place)| place.file == request.file) {
                    found.retain(|(_, place)| place.file == request.file);
                } else if !request.is_named {
                    // One of many was chosen for where it is, so it follows only a renamed file.
                    let is_gone = languages.tree.find(&request.file).is_none();
                    found.retain(|(_, place)| is_gone && survey.is_new(&place.file));
                }
                let preference = |found: &(Function, Place)| languages.of(found.0).preference(found.0);
                let is_clear = found.get(1).is_none_or(|second| preference(second) != preference(&found[0]));
                found.into_iter().next().filter(|_| is_clear)
            })?;
            match found {
                Some((function, place)) => {
                    (request.id, request.file) = (function.id, place.file);
                    self.handles.insert(function.id, function);
                }
                None if request.is_named => self
                    .analyser
                    .progress
                    .warn(&format!("the focal {} is no longer in {}", request.qualified_name, request.file)),
                None => {}
            }
        }
        Ok(())
    }

    /// Looks in their files for functions that only the store has spoken of.
    fn find_handles<'f>(&mut self, wanted: impl Iterator<Item = (SymbolId, &'f String)>) -> Result<()> {
        let files: HashSet<_> =
            wanted.filter(|(id, _)| !self.handles.contains_key(id)).map(|wanted| wanted.1).collect();
        if !files.is_empty() {
            let files: Vec<_> = files.into_iter().collect();
            let found: Vec<_> = self.analyser.run(|languages| {
                files.par_iter().flat_map_iter(|path| indexed_functions_in(languages, path)).collect()
            })?;
            self.handles.extend(found.into_iter().map(|function| (function.id, function)));
        }
        Ok(())
    }

    /// Walks level by level, so that each level is analysed in parallel.
    fn closure(
        &mut self,
        mut level: Vec<(SymbolId, String)>,
        depth: Option<u32>,
        stop_at: &GlobSet,
        stopped: &mut HashSet<SymbolId>,
    ) -> Result<HashSet<SymbolId>> {
        let mut reached: HashSet<_> = level.iter().map(|root| root.0).collect();
        for distance in 0.. {
            self.analyse(&level)?;
            level.retain(|(id, _)| self.known.contains_key(id) || !reached.remove(id));
            if level.is_empty() || depth == Some(distance) {
                break;
            }
            let calls = level.iter().flat_map(|(id, _)| &self.known[id].calls).filter(|call| is_followable(call));
            let callees = calls.filter_map(|call| Some((call.callee?, &call.callee_name, &call.callee_at.as_ref()?.0)));
            let mut next = Vec::new();
            for (id, name, file) in callees {
                if !stop_at.is_empty() && [name, last_name(name), file].iter().any(|text| stop_at.is_match(text)) {
                    stopped.insert(id);
                } else if reached.insert(id) {
                    next.push((id, file.clone()));
                }
            }
            level = next;
        }
        Ok(reached)
    }

    fn analyse(&mut self, wanted: &[(SymbolId, String)]) -> Result<()> {
        let unknown: Vec<_> = wanted.iter().filter(|(id, _)| !self.known.contains_key(id)).collect();
        self.find_handles(unknown.iter().map(|(id, file)| (*id, file)))?;
        let units = by_unit(unknown.iter().filter_map(|(id, _)| self.handles.get(id).copied()));
        let (progress, links, rules) = (self.analyser.progress, self.links, self.rules);
        if self.analysed.is_empty() && !units.is_empty() {
            progress.stage("following calls", None);
        }
        let batches: Vec<_> = units.iter().flat_map(|functions| functions.chunks(32)).collect();
        let found = self.each_batch(&batches, |languages, functions| {
            let front_end = languages.of(functions[0]);
            let (assumed, problems) = front_end.notes(functions[0].unit);
            let notes = Notes { assumed, problems };
            let member = |(&function, mut calls): (&Function, Calls)| {
                let place = languages.place(function);
                progress.step(&place.qualified_name);
                languages.link(function.unit, &mut calls);
                languages.correct_calls(function.id, &mut calls);
                let inferred = calls.calls.len();
                add_links(languages, links, &place, &mut calls);
                let callees: Vec<_> = calls.calls.iter().filter_map(|call| call.target.function()).collect();
                let (own_fingerprint, own_effects, carried) = Default::default();
                let mut calls = built_calls(languages, function.id, &calls);
                if rules == Rules::Current && !languages.is_test(&place.file) {
                    leave_out_tests(languages, &mut calls[..inferred]);
                }
                (
                    callees,
                    Member { place, calls, cycle: None, own_fingerprint, own_effects, carried, notes: notes.clone() },
                )
            };
            functions.iter().zip(front_end.calls(functions)).map(member).collect()
        })?;
        for (function, (callees, member)) in found {
            self.handles.extend(callees.into_iter().map(|callee| (callee.id, callee)));
            self.analysed.insert(function.id, function);
            self.known.insert(function.id, member);
        }
        Ok(())
    }

    /// Runs `work` on the batches in parallel, and notes the questions that it asks for the functions' files.
    fn each_batch<T: Send>(
        &mut self,
        batches: &[&[Function]],
        work: impl Fn(&Languages, &[Function]) -> Vec<T> + Sync,
    ) -> Result<Vec<(Function, T)>> {
        if batches.is_empty() {
            return Ok(Vec::new());
        }
        let done: Vec<_> = self.analyser.run(|languages| {
            let run = |functions: &&[Function]| {
                let files: HashSet<_> = functions.iter().map(|&function| languages.place(function).file).collect();
                (files, questions::record(|| work(languages, functions)))
            };
            batches.par_iter().with_max_len(1).map(run).collect()
        })?;
        let mut results = Vec::new();
        for (functions, (files, (answers, asked))) in batches.iter().zip(done) {
            files.into_iter().for_each(|file| self.asked.entry(file).or_default().extend(&asked));
            results.extend(functions.iter().copied().zip(answers));
        }
        Ok(results)
    }

    /// Describes the members that were analysed anew.
    fn describe(&mut self, members: &mut HashMap<SymbolId, Member>) -> Result<HashMap<SymbolId, Detail>> {
        let units = by_unit(self.analysed.values().copied().filter(|function| members.contains_key(&function.id)));
        let (progress, rules) = (self.analyser.progress, self.rules);
        progress.stage("deriving facts", Some(units.len() as u64));
        let described =
            self.each_batch(&units.iter().map(Vec::as_slice).collect::<Vec<_>>(), |languages, functions| {
                progress.step(languages.tree.path(functions[0].unit));
                match rules {
                    Rules::Current => languages.describe(functions),
                    Rules::V1 => languages.of(functions[0]).describe_v1(functions),
                }
            })?;
        for (function, detail) in &described {
            members.entry(function.id).and_modify(|member| {
                member.own_fingerprint.clone_from(&detail.fingerprint);
                member.own_effects =
                    detail.facts.iter().filter(|fact| fact.kind == FactKind::Effect).cloned().collect();
            });
        }
        Ok(described.into_iter().map(|(function, detail)| (function.id, detail)).collect())
    }
}

fn add_links(languages: &Languages, links: &[(SymbolId, SymbolId, String)], caller: &Place, calls: &mut Calls) {
    for (_, callee, file) in links.iter().filter(|link| link.0 == caller.function_id) {
        // The callee may go, and come back.
        questions::ask([Key::text(file)]);
        let Some(function) = indexed_functions_in(languages, file).into_iter().find(|function| function.id == *callee)
        else {
            continue;
        };
        let (site, name) = (calls.next_site(), languages.place(function).name.into());
        calls.calls.push(crate::lang::Call::new(
            site,
            caller.start_line,
            ConnectionType::Indirect,
            name,
            Target::Function(function),
        ));
    }
}

fn is_candidate(kind: ConnectionType) -> bool {
    matches!(kind, ConnectionType::Override | ConnectionType::Indirect)
}

/// A test's hooks and overriders are no part of the product.
fn leave_out_tests(languages: &Languages, calls: &mut [BuiltCall]) {
    for call in calls.iter_mut().filter(|call| call.outcome == Outcome::Followed && is_candidate(call.connection_type))
    {
        if call.callee_at.as_ref().is_some_and(|(file, _)| languages.is_test(file)) {
            call.outcome = Outcome::TestOnly;
        }
    }
}

fn built_calls(languages: &Languages, caller: SymbolId, calls: &Calls) -> Vec<BuiltCall> {
    let mut built = Vec::new();
    for site in calls.calls.chunk_by(|a, b| a.site == b.site) {
        let candidates =
            site.iter().filter(|call| is_candidate(call.connection_type) && call.target.function().is_some()).count();
        built.extend(site.iter().map(|call| {
            let callee = call.target.function().map(|callee| languages.place(callee));
            let outcome = match (call.connection_type, call.target) {
                (ConnectionType::Reference | ConnectionType::Inactive, _) => Outcome::NotCalled,
                (_, Target::External) => Outcome::External,
                (_, Target::Unresolved) => Outcome::Unresolved,
                (kind, _) if is_candidate(kind) && candidates > MAX_TARGETS => Outcome::TooManyTargets,
                _ => Outcome::Followed,
            };
            BuiltCall {
                caller,
                callee: callee.as_ref().map(|callee| callee.function_id),
                callee_name: callee.as_ref().map_or(call.name.to_string(), |callee| callee.qualified_name.clone()),
                callee_at: callee.map(|callee| (callee.file, callee.start_line)),
                line: call.line,
                connection_type: call.connection_type,
                via_macro: call.via_macro.map(|name| name.to_string()),
                outcome,
            }
        }));
        // Candidates come in the order of their definitions, which may move without the caller being analysed again.
        let first = built.len() - site.len();
        built[first..]
            .sort_by_cached_key(|it| (it.connection_type, it.callee.is_none(), it.callee_name.clone(), it.callee));
    }
    built
}
