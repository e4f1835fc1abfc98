//! Carries effects such as "allocates" up from callees to their callers.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashMap;

use crate::base::model::{Fact, FactKind, Outcome, SymbolId};
use crate::store::Member;

/// For each function, the effects that it has only through a callee, each by way of the nearest source.
pub(super) fn carry(members: &HashMap<SymbolId, Member>) -> HashMap<SymbolId, Vec<Fact>> {
    let mut callers = HashMap::<_, Vec<_>>::default();
    for (&id, member) in members {
        member.followed().for_each(|callee| callers.entry(callee).or_default().push(id));
    }
    let effects: BTreeSet<_> =
        members.values().flat_map(|member| &member.own_effects).map(|fact| fact.text.as_str()).collect();
    let mut carried = HashMap::<_, Vec<_>>::default();
    for effect in effects {
        let has_it = |member: &Member| member.own_effects.iter().any(|fact| fact.text == effect);
        let mut queue: VecDeque<_> = members.iter().filter(|(_, member)| has_it(member)).map(|(&id, _)| id).collect();
        let mut distances: HashMap<_, u32> = queue.iter().map(|&id| (id, 0)).collect();
        while let Some(callee) = queue.pop_front() {
            let further = distances[&callee] + 1;
            for &caller in callers.get(&callee).into_iter().flatten() {
                distances.entry(caller).or_insert_with(|| {
                    queue.push_back(caller);
                    further
                });
            }
        }
        for (id, &distance) in distances.iter().filter(|(_, distance)| **distance > 0) {
            let leads_there = |call: &&crate::base::model::BuiltCall| {
                call.outcome == Outcome::Followed
                    && call.callee.and_then(|callee| distances.get(&callee)) == Some(&(distance - 1))
            };
            carried.entry(*id).or_default().extend(members[id].calls.iter().find(leads_there).map(|call| Fact {
                kind: FactKind::Effect,
                text: effect.into(),
                expr: None,
                origin: None,
                line: call.line,
                via: Some(call.callee_name.clone()),
            }));
        }
    }
    carried
}
