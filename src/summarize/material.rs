//! All that the store has for a function's question, apart from records. A run reads it together with the keys.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use similar::TextDiff;

use super::call_site;
use super::plan::Plan;
use crate::base::error::Result;
use crate::base::model::{Definition, Detail, FactKind, Outcome, Place, SymbolId};
use crate::store::Store;

/// How many callers are looked at, and how many different calls are shown.
const CALLERS_TRIED: u32 = 6;
const CALL_SITES: usize = 2;

#[derive(Clone)]
pub(crate) struct Material {
    pub(super) detail: Detail,
    pub(super) stated: Stated,
    /// The names of the callees that are built, and of the others.
    pub(super) followed: Vec<String>,
    pub(super) unfollowed: Vec<String>,
    pub(super) call_sites: Vec<CallSite>,
    /// A record, and how the slice differs from the one that it was written from.
    pub(super) diff: Option<(i64, String)>,
}

/// The preconditions and the postconditions that do not come from a model.
pub(super) type Stated = [Vec<Statement>; 2];

#[derive(Clone, Serialize)]
pub(super) struct Statement {
    pub text: String,
    pub expr: Option<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct CallSite {
    caller: String,
    code: String,
}

/// The callers that have been read, each with its source.
type Callers = HashMap<SymbolId, (Place, String)>;

/// The material of each function of the plan.
pub(super) fn freeze(store: &Store, plan: &Plan) -> Result<Vec<Material>> {
    let mut callers = Callers::new();
    plan.functions.iter().map(|function| Material::read(store, &function.place, &mut callers)).collect()
}

impl Plan {
    /// A plan that is not frozen must be used in the transaction that loaded it.
    pub(super) fn material(&self, store: &Store, function: usize) -> Result<Cow<'_, Material>> {
        match self.frozen.get(function) {
            Some(material) => Ok(Cow::Borrowed(material)),
            None => Material::read(store, &self.functions[function].place, &mut Callers::new()).map(Cow::Owned),
        }
    }

    pub(super) fn stated(&self, store: &Store, function: usize) -> Result<Stated> {
        match self.frozen.get(function) {
            Some(material) => Ok(material.stated.clone()),
            None => stated(store, self.id(function)),
        }
    }
}

impl Material {
    fn read(store: &Store, place: &Place, callers: &mut Callers) -> Result<Self> {
        let id = place.function_id;
        let (mut followed, mut unfollowed) = (BTreeSet::new(), BTreeSet::new());
        for call in store.built_calls(id)? {
            match call.outcome {
                Outcome::NotCalled | Outcome::TestOnly => continue,
                Outcome::Followed => followed.insert(call.callee_name),
                _ => unfollowed.insert(call.callee_name),
            };
        }
        let detail = store.detail(id)?;
        let diff = store.earlier_slice(id)?.map(|(record_id, old)| {
            let old = lines_of(&old.context, &old.comment, &old.source);
            (record_id, diff(&old, &lines_of(&detail.context, &detail.comment, &detail.source)))
        });
        Ok(Self {
            stated: stated(store, id)?,
            followed: Vec::from_iter(followed),
            unfollowed: Vec::from_iter(unfollowed),
            call_sites: call_sites(store, place, callers)?,
            detail,
            diff,
        })
    }
}

fn stated(store: &Store, function: SymbolId) -> Result<Stated> {
    let mut lists = Stated::default();
    for (kind, text, expr) in store.stated_conditions(function)? {
        lists[usize::from(kind == FactKind::Postcondition)].push(Statement { text, expr });
    }
    Ok(lists)
}

fn call_sites(store: &Store, callee: &Place, callers: &mut Callers) -> Result<Vec<CallSite>> {
    let (mut sites, mut calls) = (Vec::new(), BTreeSet::new());
    for (id, line) in store.first_calls_of(callee.function_id, CALLERS_TRIED)? {
        let (caller, source) = match callers.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unread) => {
                let Some(place) = store.built_function(id)? else { continue };
                unread.insert((place, store.built_source(id)?))
            }
        };
        let line = line.saturating_sub(caller.start_line) as usize;
        let Some(code) = call_site::excerpt(source, line, &callee.name) else { continue };
        // The same arguments teach nothing new, and neither does a call that a macro hides.
        let Some((_, arguments)) = code.rsplit_once(&callee.name) else { continue };
        if calls.insert(arguments.split_whitespace().collect::<String>()) {
            sites.push(CallSite { caller: caller.qualified_name.clone(), code });
        }
        if sites.len() == CALL_SITES {
            break;
        }
    }
    Ok(sites)
}

/// A slice without its indentation, which is no part of its key.
fn lines_of(context: &[Definition], comment: &str, source: &str) -> String {
    let texts = context.iter().map(|definition| &*definition.text).chain([comment, source]);
    texts.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}

fn diff(old: &str, new: &str) -> String {
    let diff = TextDiff::from_lines(old, new).unified_diff().context_radius(1).to_string();
    // The lines' numbers are those of no file.
    diff.lines().skip(1).map(|line| if line.starts_with("@@") { "..." } else { line }).collect::<Vec<_>>().join("\n")
}
