//! Everything that leads to one function.

use foldhash::{HashMap, HashSet};

use super::report::Step;
use crate::base::error::Result;
use crate::base::model::{ConnectionType, Place, SymbolId};
use crate::base::rows::CallSite;
use crate::index::Analyser;

/// The search goes no level further once it has met this many.
const MAX_CALLERS: usize = 3000;

#[derive(Default)]
pub(super) struct Callers {
    /// Nearest first.
    pub order: Vec<Place>,
    /// For each, its call that is one step nearer.
    pub onward: HashMap<SymbolId, CallSite>,
    /// Those that something calls.
    pub called: HashSet<SymbolId>,
    pub unsearched: Vec<Place>,
}

impl Callers {
    pub fn of(analyser: &Analyser, function: &Place, follows: fn(&CallSite) -> bool) -> Result<Self> {
        let mut callers = Self { unsearched: vec![function.clone()], ..Self::default() };
        while !callers.unsearched.is_empty() && callers.order.len() < MAX_CALLERS {
            for callee in std::mem::take(&mut callers.unsearched) {
                for call in analyser.store.calls_to(callee.function_id)?.into_iter().filter(follows) {
                    let id = call.caller.function_id;
                    callers.called.extend((id != callee.function_id).then_some(callee.function_id));
                    if id != function.function_id && !callers.onward.contains_key(&id) {
                        callers.unsearched.push(call.caller.clone());
                        callers.onward.insert(id, call);
                    }
                }
            }
            callers.order.extend(callers.unsearched.iter().cloned());
        }
        Ok(callers)
    }

    pub fn chain(&self, from: &Place) -> Vec<Step> {
        let next = |call: &&CallSite| self.onward.get(&call.callee.as_ref()?.function_id);
        let step = |call: &CallSite| Step {
            caller: call.caller.qualified_name.clone(),
            callee: call.callee.as_ref().map_or(&call.callee_name, |callee| &callee.qualified_name).clone(),
            file: call.caller.file.clone(),
            line: call.call_line,
            is_reference: call.connection_type == ConnectionType::Reference,
            reached_when: Vec::new(),
            result: None,
        };
        std::iter::successors(self.onward.get(&from.function_id), next).map(step).collect()
    }
}
