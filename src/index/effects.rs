//! Carries effects such as "allocates" up from callees to their callers.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;

use crate::base::model::{BuiltCall, Fact, FactKind, Incidental, Outcome, SymbolId};
use crate::lang::incidental;
use crate::store::Member;

/// A followed call, with whether it only asserts or logs.
type Edge<'m> = (&'m BuiltCall, Option<Incidental>);

struct Graph<'m> {
    /// In source order.
    calls: HashMap<SymbolId, Vec<Edge<'m>>>,
    callers: HashMap<SymbolId, Vec<(SymbolId, Option<Incidental>)>>,
}

/// For each function, the effects that it has only through a callee, each by way of the nearest source.
/// An effect is incidental if every way to it goes through an assert or through logging.
pub(super) fn carry(members: &HashMap<SymbolId, Member>) -> HashMap<SymbolId, Vec<Fact>> {
    let mut graph = Graph { calls: HashMap::default(), callers: HashMap::default() };
    let mut sources = HashMap::<&str, Vec<_>>::default();
    for (&id, member) in members {
        for call in member.calls.iter().filter(|call| call.outcome == Outcome::Followed) {
            let Some(callee) = call.callee else { continue };
            let mark = incidental::of_call(call.via_macro.as_deref(), &call.callee_name);
            graph.calls.entry(id).or_default().push((call, mark));
            graph.callers.entry(callee).or_default().push((id, mark));
        }
        for fact in &member.own_effects {
            sources.entry(&fact.text).or_default().push((id, fact.incidental));
        }
    }
    let mut carried = HashMap::<_, Vec<_>>::default();
    for effect in sources.keys().copied().collect::<BTreeSet<_>>() {
        let (plain, marked): (Vec<_>, Vec<_>) = sources[effect].iter().copied().partition(|source| source.1.is_none());
        let mut having: HashMap<_, _> = plain.into_iter().collect();
        let mut found = graph.spread(&mut having, false);
        for (id, mark) in marked {
            having.entry(id).or_insert(mark);
        }
        found.extend(graph.spread(&mut having, true));
        for (id, (call, incidental)) in found {
            carried.entry(id).or_default().push(Fact {
                kind: FactKind::Effect,
                text: effect.into(),
                expr: None,
                origin: None,
                line: call.line,
                via: Some(call.callee_name.clone()),
                incidental,
            });
        }
    }
    carried
}

impl<'m> Graph<'m> {
    /// Adds the callers of those `having` an effect to them, and gives each with its first call of the nearest.
    fn spread(
        &self,
        having: &mut HashMap<SymbolId, Option<Incidental>>,
        takes_incidental: bool,
    ) -> Vec<(SymbolId, Edge<'m>)> {
        let is_taken = |mark: Option<Incidental>| takes_incidental || mark.is_none();
        let mut distances: HashMap<_, u32> = having.keys().map(|&id| (id, 0)).collect();
        let (mut queue, mut found) = (having.keys().copied().collect::<VecDeque<_>>(), Vec::new());
        while let Some(callee) = queue.pop_front() {
            let distance = distances[&callee];
            for &(caller, mark) in self.callers.get(&callee).into_iter().flatten() {
                if !is_taken(mark) || distances.contains_key(&caller) {
                    continue;
                }
                let nearest = self.calls[&caller].iter().find_map(|&(call, mark)| {
                    let callee = call.callee?;
                    (is_taken(mark) && distances.get(&callee) == Some(&distance))
                        .then(|| (call, mark.or(having[&callee])))
                });
                let Some(edge) = nearest else { continue };
                distances.insert(caller, distance + 1);
                having.insert(caller, edge.1);
                found.push((caller, edge));
                queue.push_back(caller);
            }
        }
        found
    }
}
