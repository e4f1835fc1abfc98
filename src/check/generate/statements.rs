//! What records and preconditions state of arguments, which overrides what is guessed from names.

use foldhash::HashMap;

use crate::base::error::Result;
use crate::base::model::{FactKind, SymbolId};
use crate::base::record::ConditionStatus;
use crate::lang::types::Prototype;
use crate::store::Store;

/// By function, the parameters whose capacity is stated, each with an expression of it.
pub(super) struct Statements(HashMap<SymbolId, Vec<(String, String)>>);

/// The pointer and the bound of `capacity(p) >= n` or `n <= capacity(p)`.
fn bound(clause: &str) -> Option<(String, String)> {
    let (more, less) = clause.split_once(">=").or(clause.split_once("<=").map(|(less, more)| (more, less)))?;
    let pointer = more.trim().strip_prefix("capacity(")?.strip_suffix(')')?;
    Some((pointer.trim().into(), less.trim().into()))
}

impl Statements {
    pub fn read(store: &Store) -> Result<Self> {
        let mut all = HashMap::default();
        for function in store.built_functions()?.into_iter().map(|place| place.function_id) {
            let conditions = store.conditions(function, FactKind::Precondition)?;
            let exprs = conditions.iter().filter(|it| it.status != ConditionStatus::Invalid).flat_map(|it| &it.expr);
            let bounds: Vec<_> = exprs.flat_map(|expr| expr.split("&&")).filter_map(bound).collect();
            all.extend((!bounds.is_empty()).then_some((function, bounds)));
        }
        Ok(Self(all))
    }

    pub fn apply(&self, function: &mut Prototype) {
        for (name, capacity) in self.0.get(&function.function.id).into_iter().flatten() {
            if let Some(parameter) = function.parameters.iter_mut().find(|it| it.name == *name) {
                (parameter.stated.capacity, parameter.stated.is_in_bytes) = (Some(capacity.clone()), false);
            }
        }
    }
}
