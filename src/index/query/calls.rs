//! `callers`, `callees` and `path`: walks over the calls of the whole index.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::base::rows::{CallSite, OpenHint};
use crate::base::{error::Result, model::Place, progress::Progress, selector::Selector};
use crate::index::{self, Workspace};

/// How far calls are followed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CallsOptions {
    /// How many calls away to go. By default 1.
    pub depth: u32,
}

impl Default for CallsOptions {
    fn default() -> Self {
        Self { depth: 1 }
    }
}

/// The calls that lead to a function, or from it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CallsReport {
    /// The function that was asked about.
    pub function: Place,
    /// Nearest first. References and inactive calls are listed, and not followed.
    pub calls: Vec<CallSite>,
    /// The calls among a function's callees that [`Project::link`](crate::Project::link) could settle.
    pub hints: Vec<OpenHint>,
}

/// How one function comes to call another.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PathReport {
    /// Where the chain starts.
    pub from: Place,
    /// Where it ends.
    pub to: Place,
    /// A shortest chain of one call or more, in order. Empty if there is none.
    pub calls: Vec<CallSite>,
}

impl Workspace {
    pub fn callers(&self, function: &Selector, options: &CallsOptions, progress: &dyn Progress) -> Result<CallsReport> {
        self.ensure_indexed(progress)?;
        self.store.read(|| {
            let function = self.find_indexed(function, progress)?;
            let calls = walk(&function, options, |at| self.store.calls_to(at.function_id), |call| Some(&call.caller))?;
            Ok(CallsReport { function, calls, hints: Vec::new() })
        })
    }

    pub fn callees(&self, function: &Selector, options: &CallsOptions, progress: &dyn Progress) -> Result<CallsReport> {
        self.ensure_indexed(progress)?;
        self.store.read(|| {
            let (function, mut hints) = (self.find_indexed(function, progress)?, Vec::new());
            let made_by = |at: &Place| {
                hints.extend(self.store.open_hints(&at.file, Some(at.function_id))?);
                self.store.calls_from(at.function_id)
            };
            let calls = walk(&function, options, made_by, |call| call.callee.as_ref())?;
            Ok(CallsReport { function, calls, hints })
        })
    }

    pub fn path(&self, from: &Selector, to: &Selector, progress: &dyn Progress) -> Result<PathReport> {
        self.ensure_indexed(progress)?;
        self.store.read(|| {
            let (from, to) = (self.find_indexed(from, progress)?, self.find_indexed(to, progress)?);
            let (mut reached_by, mut queue) = (HashMap::default(), VecDeque::from([(from.function_id, 1)]));
            while let Some((caller, depth)) = queue.pop_front().filter(|_| !reached_by.contains_key(&to.function_id)) {
                for call in self.store.calls_from(caller)?.into_iter().filter(CallSite::is_call) {
                    let Some(callee) = call.callee.as_ref().map(|callee| callee.function_id) else { continue };
                    reached_by.entry(callee).or_insert_with(|| {
                        queue.push_back((callee, depth + 1));
                        CallSite { depth, ..call }
                    });
                }
            }
            let before = |call: &&CallSite| reached_by.get(&call.caller.function_id).filter(|_| call.depth > 1);
            let mut calls: Vec<_> = std::iter::successors(reached_by.get(&to.function_id), before).cloned().collect();
            calls.reverse();
            Ok(PathReport { from, to, calls })
        })
    }

    /// The function that `build` would take `selector` to mean. Source is read only if the name does not settle it.
    pub fn find_indexed(&self, selector: &Selector, progress: &dyn Progress) -> Result<Place> {
        let named = selector.name().map(|name| self.store.symbols_named(name)).transpose()?.unwrap_or_default();
        let mut found =
            named.into_iter().filter(|it| it.is_function()).map(Place::of).filter(|place| selector.matches(place));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            _ => self.analyse(progress, |analyser| Ok(analyser.run(|languages| index::find(languages, selector))??.1)),
        }
    }
}

/// Breadth first, taking the calls of each function once.
fn walk(
    start: &Place,
    options: &CallsOptions,
    mut calls_at: impl FnMut(&Place) -> Result<Vec<CallSite>>,
    far_end: impl Fn(&CallSite) -> Option<&Place>,
) -> Result<Vec<CallSite>> {
    let mut seen: HashSet<_> = [start.function_id].into_iter().collect();
    let (mut queue, mut calls) = (VecDeque::from([(start.clone(), 1)]), Vec::new());
    while let Some((function, depth)) = queue.pop_front().filter(|next| next.1 <= options.depth) {
        for call in calls_at(&function)? {
            let next = far_end(&call).filter(|next| call.is_call() && seen.insert(next.function_id));
            queue.extend(next.map(|next| (next.clone(), depth + 1)));
            calls.push(CallSite { depth, ..call });
        }
    }
    Ok(calls)
}
