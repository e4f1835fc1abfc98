//! What records and preconditions state of arguments, which overrides what is guessed from names and bodies.

use foldhash::HashMap;

use crate::base::error::Result;
use crate::base::model::{FactKind, SymbolId};
use crate::base::record::{ConditionStatus, Ownership, PointerArgument};
use crate::lang::types::{Prototype, Types};
use crate::store::Store;

pub(super) struct Statements(HashMap<SymbolId, Vec<PointerArgument>>);

/// What a built function's current record states of its arguments, then the capacities that its preconditions demand.
fn arguments(store: &Store, function: SymbolId) -> Result<Vec<PointerArgument>> {
    let record = store.standing(function)?.and_then(|standing| standing.current_record());
    let mut stated = record.map(|record| store.content(record)).transpose()?.unwrap_or_default().arguments;
    let conditions = store.conditions(function, FactKind::Precondition)?;
    let exprs = conditions.iter().filter(|it| it.status != ConditionStatus::Invalid).flat_map(|it| &it.expr);
    for (name, capacity) in exprs.flat_map(|expr| expr.split("&&")).flat_map(|it| it.split("||")).filter_map(bound) {
        stated.push(PointerArgument {
            name,
            capacity: Some(capacity),
            ownership: None,
            may_alias: None,
            may_be_null: None,
        });
    }
    Ok(stated)
}

/// The pointer and the least capacity in a clause such as `capacity(p) >= n` or `implies(p, n < capacity(p))`.
fn bound(clause: &str) -> Option<(String, String)> {
    let (before, rest) = clause.split_once("capacity(")?;
    let (pointer, after) = rest.split_once(')')?;
    let (is_strict, least) = match (before.trim_end(), after.trim_start()) {
        (_, after) if let Some(least) = after.strip_prefix(">=") => (false, least),
        (_, after) if let Some(least) = after.strip_prefix('>') => (true, least),
        (before, _) if let Some(least) = before.strip_suffix("<=") => (false, least.rsplit(',').next()?),
        (before, _) => (true, before.strip_suffix('<')?.rsplit(',').next()?),
    };
    let least = least.trim_matches([' ', '(', ')']);
    let least = least.strip_prefix("size_t)").unwrap_or(least).trim_start();
    Some((pointer.trim().into(), if is_strict { format!("{least} + 1") } else { least.into() }))
}

impl Statements {
    pub fn read(store: &Store) -> Result<Self> {
        let mut all = HashMap::default();
        for function in store.built_functions()?.into_iter().map(|place| place.function_id) {
            all.extend(Some((function, arguments(store, function)?)).filter(|it| !it.1.is_empty()));
        }
        Ok(Self(all))
    }

    pub fn of(&self, function: SymbolId) -> &[PointerArgument] {
        self.0.get(&function).map_or(&[], Vec::as_slice)
    }

    pub fn apply(&self, function: &mut Prototype, types: &dyn Types) {
        let names: Vec<_> = function.parameters.iter().map(|it| it.name.clone()).collect();
        for argument in self.of(function.function.id) {
            let Some(at) = names.iter().position(|name| *name == argument.name) else { continue };
            let stated = &mut function.parameters[at].stated;
            // One that is kept may or may not be freed with its keeper, which the body tells better.
            if let Some(ownership) = argument.ownership.filter(|it| *it != Ownership::Keeps) {
                stated.is_taken = Some(ownership == Ownership::Takes);
            }
            let Some(capacity) = argument.capacity.clone() else { continue };
            stated.is_in_bytes = false;
            stated.is_text = capacity == PointerArgument::STRING && !names.contains(&capacity);
            stated.capacity = match types.value(function.function, &capacity) {
                _ if stated.is_text => None,
                Some(value) if !names.contains(&capacity) => Some(value.to_string()),
                _ => Some(capacity),
            };
        }
    }
}
