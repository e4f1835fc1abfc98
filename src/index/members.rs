//! The built functions as they are stored: which of them still hold, and writing those that have changed.

use foldhash::HashMap;

use super::select::functions_in;
use super::{Analyser, Redo, effects};
use crate::base::error::Result;
use crate::base::graph::CallGraph;
use crate::base::model::{BuiltCall, Detail, Incidental, SymbolId};
use crate::store::Member;
use crate::store::Store;
use crate::store::slices::EarlierSlice;

pub(super) type Members = HashMap<SymbolId, Member>;

/// Works out the cycles, and the effects that come through callees.
pub(super) fn settle(members: &mut HashMap<SymbolId, Member>) {
    let edges = members.iter().flat_map(|(&id, member)| member.followed().map(move |callee| (id, callee)));
    let graph = CallGraph::new(members.keys().copied(), edges);
    let mut carried = effects::carry(members);
    for component in graph.components() {
        let is_cycle = component.len() > 1 || graph.callees(component[0]).any(|callee| callee == component[0]);
        for id in &component {
            members.entry(*id).and_modify(|member| {
                member.cycle = is_cycle.then_some(component[0]);
                member.carried = carried.remove(id).unwrap_or_default();
            });
        }
    }
}

/// The stored functions that need no analysis, and the details of those among them that have moved.
pub(super) fn still_current(
    analyser: &Analyser,
    store: &Store,
    stored: &Members,
    redo: &Redo,
) -> Result<(Members, HashMap<SymbolId, Detail>)> {
    let tree = &analyser.snapshot.tree;
    let (mut current, mut moved) = (Members::default(), HashMap::default());
    for (&id, member) in stored.iter().filter(|_| !redo.everything) {
        let Some(file) = tree.find(&member.place.file) else { continue };
        let mut member = member.clone();
        if let Some(kept) = redo.files.get(&file) {
            let Some(&lines) = kept.get(&id) else { continue };
            let mut detail = own_detail(store, &member)?;
            if member.shift(&mut detail, lines, redo.new_lines.get(&file)).is_none() {
                continue;
            }
            moved.insert(id, detail);
        }
        current.insert(id, member);
    }
    let is_edited = |call: &&mut BuiltCall| {
        call.callee_at.as_ref().and_then(|at| tree.find(&at.0)).is_some_and(|file| redo.edited.contains(&file))
    };
    let mut first_lines = HashMap::default();
    for call in current.values_mut().flat_map(|member| &mut member.calls).filter(is_edited) {
        let Some(((file, line), callee)) = call.callee_at.as_mut().zip(call.callee) else { continue };
        if !first_lines.contains_key(file) {
            let lines: HashMap<_, _> = analyser.run(|languages| {
                functions_in(languages, file).into_iter().map(|it| (it.id, languages.place(it).start_line)).collect()
            })?;
            first_lines.insert(file.clone(), lines);
        }
        *line = first_lines[file].get(&callee).copied().unwrap_or(*line);
    }
    Ok((current, moved))
}

impl Member {
    /// Moves it down by `lines` in its file, unless a definition that it uses there has no new line.
    fn shift(&mut self, detail: &mut Detail, lines: i32, new_lines: Option<&HashMap<u32, u32>>) -> Option<()> {
        for definition in detail.context.iter_mut().filter(|definition| definition.file == self.place.file) {
            definition.line = *new_lines?.get(&definition.line)?;
        }
        let facts = self.own_effects.iter_mut().chain(&mut detail.facts).map(|fact| &mut fact.line);
        let calls = self.calls.iter_mut().map(|call| &mut call.line);
        for line in facts.chain(calls).chain([&mut self.place.start_line, &mut self.place.end_line]) {
            *line = line.saturating_add_signed(lines);
        }
        Some(())
    }
}

/// Its stored detail, without the effects that were carried to it.
fn own_detail(store: &Store, stored: &Member) -> Result<Detail> {
    let mut detail = store.detail(stored.place.function_id)?;
    detail.facts.truncate(detail.facts.len() - stored.carried.len());
    Ok(detail)
}

/// Keeps the text that a function's current record describes, before an edit replaces it.
fn keep_earlier_slice(store: &Store, function: SymbolId) -> Result<()> {
    let Some(record_id) = store.record_of_slice(function)? else { return Ok(()) };
    let Detail { context, comment, source, .. } = store.detail(function)?;
    store.set_earlier_slice(function, record_id, &EarlierSlice { context, comment, source })
}

/// Makes the stored functions `members`, writing only those that differ or that have new `details`.
pub(super) fn write(
    store: &Store,
    stored: &Members,
    members: &Members,
    mut details: HashMap<SymbolId, Detail>,
) -> Result<()> {
    for id in stored.keys().filter(|id| !members.contains_key(id)) {
        store.remove_built(*id)?;
        store.forget_earlier_slice(*id)?;
    }
    let mut changed: Vec<_> =
        members.iter().filter(|(id, member)| details.contains_key(id) || stored.get(id) != Some(member)).collect();
    changed.sort_unstable_by_key(|(id, _)| **id);
    for (id, member) in changed {
        let mut detail = match details.remove(id) {
            Some(detail) => detail,
            None => own_detail(store, &stored[id])?,
        };
        if stored.get(id).is_some_and(|old| old.own_fingerprint != member.own_fingerprint) {
            keep_earlier_slice(store, *id)?;
        }
        store.remove_built(*id)?;
        store.insert_origin(member, detail.facts.len())?;
        let effects =
            member.carried.iter().flat_map(|fact| [fact.text.as_str(), fact.incidental.map_or("", Incidental::as_str)]);
        detail.fingerprint =
            blake3::hash([&*member.own_fingerprint].into_iter().chain(effects).collect::<String>().as_bytes()).to_hex()
                [..32]
                .into();
        detail.facts.extend(member.carried.iter().cloned());
        store.insert_built(&member.place, member.cycle, &detail, &member.calls)?;
    }
    Ok(())
}
