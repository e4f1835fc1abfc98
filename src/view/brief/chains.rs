//! The chains of calls from a function to those of its closure.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::base::model::{Outcome, Place, SymbolId};
use crate::lang::incidental;
use crate::view::show::{Call, ClosureFunction};

/// How many different chains are followed to one function.
const MAX_CHAINS: usize = 3;

/// A caller, and one of its calls.
pub(super) type Link<'c> = (&'c Place, &'c Call);

/// The shortest few chains from the first function of the closure to each. None meets a function twice,
/// or goes through an assert or logging.
pub(super) struct Chains<'c> {
    /// Each chain's last link and the place here of the chain before it, shortest first. The first has no link.
    ends: Vec<Option<(Link<'c>, usize)>>,
    by_function: HashMap<SymbolId, Vec<usize>>,
}

impl<'c> Chains<'c> {
    pub fn new(closure: &'c [ClosureFunction]) -> Self {
        let by_id: HashMap<_, _> = closure.iter().map(|member| (member.function.function_id, member)).collect();
        let mut chains = Self { ends: vec![None], by_function: HashMap::default() };
        chains.by_function.insert(closure[0].function.function_id, vec![0]);
        let mut queue = VecDeque::from([(&closure[0], 0)]);
        while let Some((caller, chain)) = queue.pop_front() {
            for call in caller.calls.iter().filter(|call| call.outcome == Outcome::Followed && !is_incidental(call)) {
                let Some(&callee) = call.callee_id.and_then(|id| by_id.get(&id)) else { continue };
                let known = chains.to(callee);
                // It can be on this chain only by a chain to it, and each link is later than those before it.
                let before = std::iter::successors(Some(chain), |&at| Some(chains.ends[at]?.1));
                let first = known.first().copied().unwrap_or(usize::MAX);
                if known.len() == MAX_CHAINS || before.take_while(|&at| at >= first).any(|at| known.contains(&at)) {
                    continue;
                }
                chains.by_function.entry(callee.function.function_id).or_default().push(chains.ends.len());
                queue.push_back((callee, chains.ends.len()));
                chains.ends.push(Some(((&caller.function, call), chain)));
            }
        }
        chains
    }

    pub fn to(&self, member: &ClosureFunction) -> &[usize] {
        self.by_function.get(&member.function.function_id).map_or(&[], Vec::as_slice)
    }

    pub fn links(&self, chain: usize) -> Vec<Link<'c>> {
        let mut links: Vec<_> =
            std::iter::successors(self.ends[chain], |end| self.ends[end.1]).map(|end| end.0).collect();
        links.reverse();
        links
    }

    pub fn lengths(&self) -> Vec<usize> {
        let mut lengths = Vec::with_capacity(self.ends.len());
        for end in &self.ends {
            lengths.push(end.map_or(0, |(_, before)| lengths[before] + 1));
        }
        lengths
    }
}

pub(super) fn is_incidental(call: &Call) -> bool {
    incidental::of_call(call.via_macro.as_deref(), &call.callee_name).is_some()
}
