//! What `show`, `log`, `status` and `summarize` report of types, namespaces, files, folders and the project.

use std::collections::HashMap;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::model::{Place, SymbolId};
use crate::base::record::{LoggedRequest, Rollup, RollupKind, State};
use crate::base::{progress::Progress, selector::Selector};
use crate::index::Workspace;
use crate::summarize::rollup::outline::PROJECT;
use crate::summarize::rollup::{Described, Member, Node, survey};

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

pub(crate) fn show_rollup(
    workspace: &Workspace,
    name: &Selector,
    progress: &dyn Progress,
) -> Result<Option<RollupReport>> {
    if workspace.store.keeps_rollups()? {
        workspace.refresh(progress)?;
    }
    let Some(found) = find_rollup(workspace, name)? else { return Ok(None) };
    let functions = crate::summarize::survey::refresh(&workspace.store)?.standings;
    let survey = survey::refresh(&workspace.store)?;
    let rollups: HashMap<_, _> = workspace.store.rollups()?.into_iter().map(|it| (it.id, it)).collect();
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
        let content =
            record.filter(|_| state.has_current_record()).map(|id| workspace.store.content(id)).transpose()?;
        let (kind, name) = (member.kind.clone(), member.name.clone());
        members.push(RollupMember { id, kind, name, state, summary: content.unwrap_or_default().summary });
    }
    members.sort_by(|a, b| (&a.name, a.id).cmp(&(&b.name, b.id)));
    let standing = &survey.standings[position];
    let record = standing.record_id.filter(|_| standing.state.has_current_record());
    let shed = record.map(|id| workspace.store.provenance(id)).transpose()?.map(|by| by.shed).unwrap_or_default();
    Ok(Some(RollupReport { rollup: rollup.clone(), reason: standing.reason.clone(), shed, members }))
}

pub(crate) fn log_rollup(workspace: &Workspace, name: &Selector) -> Result<Option<RollupLog>> {
    let log = |rollup: Rollup| Ok(RollupLog { requests: workspace.store.requests_about(rollup.id)?, rollup });
    find_rollup(workspace, name)?.map(log).transpose()
}

/// A function comes before a roll-up of the same name, but for a type's own member, such as its constructor.
/// A path from the project's folder comes before a name, and a name before the end of a path.
fn find_rollup(workspace: &Workspace, selector: &Selector) -> Result<Option<Rollup>> {
    let (rollups, text) = (workspace.store.rollups()?, selector.text());
    let path = Some(workspace.relative(text)).filter(|path| !path.is_empty()).unwrap_or_else(|| PROJECT.into());
    let is_path = |it: &Rollup| matches!(it.kind, RollupKind::File | RollupKind::Folder | RollupKind::Project);
    let is_named = |it: &&Rollup| match is_path(it) {
        true => text == it.id.to_string(),
        false => selector.matches(&place(it)),
    };
    let named: Vec<_> = rollups.iter().filter(is_named).collect();
    let is_own_member = |function: &Place| {
        let is_in = |it: &&Rollup| function.qualified_name.strip_prefix(&it.name).is_some_and(|rest| !rest.is_empty());
        selector.position().is_none() && named.iter().any(is_in)
    };
    if workspace.store.built_functions()?.iter().any(|function| selector.matches(function) && !is_own_member(function))
    {
        return Ok(None);
    }
    let paths = || rollups.iter().filter(|it| is_path(it) && !selector.has_file());
    let whole = paths().filter(|it| it.name == path).collect();
    let mut exact: Vec<_> = named.iter().copied().filter(|it| it.name == text).collect();
    // A type comes before the blocks that add methods to it, which bear its name.
    if exact.iter().any(|it| it.kind != RollupKind::Impl) {
        exact.retain(|it| it.kind != RollupKind::Impl);
    }
    let ends = paths().filter(|it| crate::base::selector::path_matches(&it.name, text.trim_end_matches('/'))).collect();
    // A function may have its folder's name.
    let is_folder = workspace.root.join(text).is_dir() && workspace.store.symbols_named(text)?.is_empty();
    match [whole, exact, named, ends].into_iter().find(|found: &Vec<_>| !found.is_empty()).as_deref() {
        Some([only]) => Ok(Some((*only).clone())),
        Some(several) => Err(ambiguous(text, several)),
        None if text.contains(['.', '/']) && workspace.root.join(text).exists() || is_folder => {
            let why = if rollups.iter().all(|it| it.kind != RollupKind::Project) {
                " yet; run `focal summarize --all`"
            } else {
                ", since the index has no source there; check the path, and `focal doctor`"
            };
            Err(Error::Invalid(format!("`{text}` has no roll-up{why}")))
        }
        None => Ok(None),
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
