//! What `show`, `log`, `status` and `summarize` report of types, namespaces, files, folders and the project.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::Project;
use crate::error::{Error, Result};
use crate::model::{Place, SymbolId};
use crate::progress::Progress;
use crate::record::{LoggedRequest, Rollup, RollupKind, State};
use crate::selector::Selector;
use crate::summarize::rollup::outline::PROJECT;
use crate::summarize::rollup::{Described, Member, Node, survey};
use crate::summarize::run::Outcomes;

/// All that is known of a type, a namespace, a file, a folder or the project.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RollupReport {
    /// Which, and its summary.
    #[serde(flatten)]
    pub rollup: Rollup,
    /// Why it is not done.
    pub reason: Option<String>,
    /// What was left out of the prompt, in whole or in part.
    pub shed: Vec<String>,
    /// The functions and roll-ups directly in it, by name.
    pub members: Vec<RollupMember>,
}

/// A function or a roll-up in a roll-up.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RollupMember {
    /// Its `function_id`, or its id as a roll-up.
    pub id: SymbolId,
    /// A word of `symbols.type` or of `rollups.kind`.
    pub kind: String,
    /// Its qualified name or its path.
    pub name: String,
    /// How far it has come.
    pub state: State,
    /// Empty until it has a current record.
    pub summary: String,
}

/// A roll-up that is not done.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct UnfinishedRollup {
    /// Which.
    #[serde(flatten)]
    pub rollup: Rollup,
    /// Why.
    pub reason: String,
}

/// What a run did with the roll-ups. `summarized`, `reused` and `remaining` add up to `total`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RollupCounts {
    /// All of them. Their parts do not count.
    pub total: usize,
    /// Those that this run finished with the model.
    pub summarized: usize,
    /// Those of `summarized` whose old summary the model confirmed.
    pub confirmed: usize,
    /// Those that had a current record already.
    pub reused: usize,
    /// Those that the next run has to do.
    pub remaining: usize,
    /// Those of `remaining` that were asked about in vain.
    pub failures: Vec<UnfinishedRollup>,
}

/// The requests about one roll-up and its parts.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RollupLog {
    /// Which.
    #[serde(flatten)]
    pub rollup: Rollup,
    /// Oldest first, with those that failed.
    pub requests: Vec<LoggedRequest>,
}

impl Project {
    /// The roll-up of a type or namespace by name, of a file or folder by path, or of the project by `.`.
    /// None if `name` names a built function, or nothing: [`show`](Self::show) answers for those.
    pub fn show_rollup(&self, name: &Selector, progress: &dyn Progress) -> Result<Option<RollupReport>> {
        if self.store.keeps_rollups()? {
            self.refresh(progress)?;
        }
        let Some(found) = self.find_rollup(name)? else { return Ok(None) };
        let functions = crate::summarize::survey::refresh(&self.store)?.standings;
        let survey = survey::refresh(&self.store)?;
        let rollups: HashMap<_, _> = self.store.rollups()?.into_iter().map(|it| (it.id, it)).collect();
        let position = survey.nodes.iter().position(|node| node.head.id == found.id);
        let (Some(position), Some(rollup)) = (position, rollups.get(&found.id)) else { return Ok(None) };

        let mut members = Vec::new();
        for member in without_parts(&survey.nodes, position) {
            let (id, standing) = match member.described_by {
                Some(Described::Function(id)) => (id, functions.get(&id).map(|it| (it.state, it.record_id))),
                Some(Described::Node(at)) => {
                    let standing = &survey.standings[at];
                    (standing.head.id, Some((standing.state, standing.record_id)))
                }
                None => continue,
            };
            let (state, record) = standing.unwrap_or((State::Pending, None));
            let content = record.filter(|_| state.has_current_record()).map(|id| self.store.content(id)).transpose()?;
            let (kind, name) = (member.kind.clone(), member.name.clone());
            members.push(RollupMember { id, kind, name, state, summary: content.unwrap_or_default().summary });
        }
        members.sort_by(|a, b| (&a.name, a.id).cmp(&(&b.name, b.id)));
        let standing = &survey.standings[position];
        let record = standing.record_id.filter(|_| standing.state.has_current_record());
        let shed = record.map(|id| self.store.provenance(id)).transpose()?.map(|by| by.shed).unwrap_or_default();
        Ok(Some(RollupReport { rollup: rollup.clone(), reason: standing.reason.clone(), shed, members }))
    }

    /// The requests about a roll-up, which is named as for [`show_rollup`](Self::show_rollup).
    pub fn log_rollup(&self, name: &Selector) -> Result<Option<RollupLog>> {
        let log = |rollup: Rollup| Ok(RollupLog { requests: self.store.requests_about(rollup.id)?, rollup });
        self.find_rollup(name)?.map(log).transpose()
    }

    /// What became of a part counts for its roll-up.
    pub(super) fn count_rollups(&self, nodes: &[Node], outcomes: Outcomes) -> Result<Option<RollupCounts>> {
        if nodes.is_empty() {
            return Ok(None);
        }
        let owners = |set: &BTreeSet<usize>| set.iter().map(|&node| nodes[node].owner()).collect::<BTreeSet<_>>();
        let (written, spared) = (owners(&outcomes.written), owners(&outcomes.spared));
        let wholes = || (0..nodes.len()).filter(|&node| nodes[node].head.part_of.is_none());
        let finished =
            || wholes().filter(|node| outcomes.finished.contains(node) && !spared.contains(&nodes[*node].head.id));
        let summarized = || finished().filter(|&node| written.contains(&nodes[node].head.id));
        let reasons = outcomes.failures.iter().map(|(node, reason)| (nodes[*node].owner(), reason.clone()));
        Ok(Some(RollupCounts {
            total: wholes().count(),
            summarized: summarized().count(),
            confirmed: summarized().filter(|node| !outcomes.revised.contains(node)).count(),
            reused: finished().count() - summarized().count(),
            remaining: wholes().count() - finished().count(),
            failures: self.unfinished_rollups(reasons.collect())?,
        }))
    }

    /// The roll-ups with these ids, each with its reason.
    pub(super) fn unfinished_rollups(&self, mut reasons: HashMap<SymbolId, String>) -> Result<Vec<UnfinishedRollup>> {
        let unfinished = |rollup: Rollup| Some(UnfinishedRollup { reason: reasons.remove(&rollup.id)?, rollup });
        Ok(self.store.rollups()?.into_iter().filter_map(unfinished).collect())
    }

    /// A function comes before a roll-up of the same name, but for a type's own member, such as its constructor.
    /// A path from the project's folder comes before a name, and a name before the end of a path.
    fn find_rollup(&self, selector: &Selector) -> Result<Option<Rollup>> {
        let (rollups, text) = (self.store.rollups()?, selector.text());
        let path = Some(self.relative(text)).filter(|path| !path.is_empty()).unwrap_or_else(|| PROJECT.into());
        let is_path = |it: &Rollup| matches!(it.kind, RollupKind::File | RollupKind::Folder | RollupKind::Project);
        let is_named = |it: &&Rollup| match is_path(it) {
            true => text == it.id.to_string(),
            false => selector.matches(&place(it)),
        };
        let named: Vec<_> = rollups.iter().filter(is_named).collect();
        let is_own_member = |function: &Place| {
            let is_in =
                |it: &&Rollup| function.qualified_name.strip_prefix(&it.name).is_some_and(|rest| !rest.is_empty());
            selector.position().is_none() && named.iter().any(is_in)
        };
        if self.store.built_functions()?.iter().any(|function| selector.matches(function) && !is_own_member(function)) {
            return Ok(None);
        }
        let paths = || rollups.iter().filter(|it| is_path(it) && !selector.has_file());
        let whole = paths().filter(|it| it.name == path).collect();
        let mut exact: Vec<_> = named.iter().copied().filter(|it| it.name == text).collect();
        // A type comes before the blocks that add methods to it, which bear its name.
        if exact.iter().any(|it| it.kind != RollupKind::Impl) {
            exact.retain(|it| it.kind != RollupKind::Impl);
        }
        let ends = paths().filter(|it| crate::selector::path_matches(&it.name, text.trim_end_matches('/'))).collect();
        match [whole, exact, named, ends].into_iter().find(|found: &Vec<_>| !found.is_empty()).as_deref() {
            Some([only]) => Ok(Some((*only).clone())),
            Some(several) => Err(ambiguous(text, several)),
            None if text.contains(['.', '/']) && self.root.join(text).exists() => {
                let why = if rollups.is_empty() {
                    " yet; run `focal summarize --all`"
                } else {
                    ", since the index has no source there; check the path, and `focal doctor`"
                };
                Err(Error::Invalid(format!("`{text}` has no roll-up{why}")))
            }
            None => Ok(None),
        }
    }
}

/// A type or a namespace, as a selector sees it.
fn place(rollup: &Rollup) -> Place {
    let line = rollup.line.unwrap_or_default();
    Place {
        function_id: rollup.id,
        name: rollup.name.clone(),
        qualified_name: rollup.name.clone(),
        file: rollup.file.clone().unwrap_or_default(),
        start_line: line,
        end_line: line,
    }
}

fn ambiguous(text: &str, candidates: &[&Rollup]) -> Error {
    let listed: String = candidates.iter().map(|rollup| format!("\n  {rollup}")).collect();
    Error::Invalid(format!(
        "`{text}` could be any of these:{listed}\ngive its whole name or path, or name it as FILE:LINE"
    ))
}

/// A node's members, with those of its parts in the place of the parts.
fn without_parts(nodes: &[Node], position: usize) -> Vec<&Member> {
    let flatten = |member| match member {
        &Member { described_by: Some(Described::Node(part)), .. } if nodes[part].head.part_of.is_some() => {
            without_parts(nodes, part)
        }
        _ => vec![member],
    };
    nodes[position].members.iter().flat_map(flatten).collect()
}
