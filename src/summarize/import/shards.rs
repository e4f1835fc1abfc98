//! `import` of a JSONL export: builds the closures that it had, and merges its records, conditions and links.

use std::cell::Cell;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::index::update::Update;
use crate::index::{self, Analyser};
use crate::store::Store;
use crate::store::entry::{ConditionEntry, Shard};
use crate::store::manual::Anchor;
use crate::summarize::import::{ImportReport, Unmatched};
use crate::summarize::merge::merge;
use crate::summarize::refresh_records;

pub(crate) fn merge_shards(workspace: &Workspace, shards: &[Shard], progress: &dyn Progress) -> Result<ImportReport> {
    let mut report = ImportReport::default();
    for shard in shards {
        let present = functions_present(workspace, shard, progress)?;
        report.links += build_like(workspace, shard, &present, progress)?;
        if shard.has_rollups {
            workspace.ensure_indexed(progress)?;
            workspace.store.keep_rollups()?;
        }
        workspace.store.write(|| workspace.analyse(progress, |it| store_shard(it, shard, &present, &mut report)))?;
        refresh_records(&workspace.store)?;
        workspace.store.lapse_unwatched_checks()?;
    }
    Ok(report)
}

/// The functions that the project has in the files that the shard's focals and conditions name.
fn functions_present(workspace: &Workspace, shard: &Shard, progress: &dyn Progress) -> Result<HashSet<SymbolId>> {
    let files: HashSet<_> =
        (shard.focals.iter().map(|it| &it.file)).chain(shard.conditions.iter().map(|it| &it.file)).collect();
    let files: Vec<_> = files.into_iter().collect();
    let functions: Vec<_> = workspace.analyse(progress, |analyser| {
        analyser.run(|languages| files.par_iter().flat_map_iter(|it| index::functions_in(languages, it)).collect())
    })?;
    Ok(functions.into_iter().map(|function| function.id).collect())
}

/// Adds the shard's links and focals, and says how many links are new. A focal that is here keeps its bounds.
fn build_like(
    workspace: &Workspace,
    shard: &Shard,
    present: &HashSet<SymbolId>,
    progress: &dyn Progress,
) -> Result<usize> {
    let new_links = Cell::new(0);
    let add_links = || {
        add_choices(&workspace.store, shard)?;
        // A link to a function that the project lacks has no effect until that function is there.
        for link in &shard.links {
            if workspace.store.add_link_entry(link)? {
                new_links.set(new_links.get() + 1);
                workspace.store.remove_built(link.caller_id)?;
            }
        }
        Ok(())
    };
    let new_focals = |_: &Analyser| {
        let own: HashSet<_> = workspace.store.requests()?.iter().map(|request| request.id).collect();
        Ok(shard.focals.iter().filter(|it| present.contains(&it.id) && !own.contains(&it.id)).cloned().collect())
    };
    workspace.update(Update { focals: Some(&new_focals), change: Some(&add_links), ..Update::default() }, progress)?;
    Ok(new_links.get())
}

/// What has been chosen, linked or unlinked here stays as it is.
fn add_choices(store: &Store, shard: &Shard) -> Result<()> {
    for choice in &shard.choices {
        let is_known = store.choices_of(choice.hint)?.iter().any(|own| own.callee == choice.callee);
        if !is_known && !store.has_link(choice)? {
            store.set_choice(choice)?;
        }
    }
    Ok(())
}

fn store_shard(
    analyser: &Analyser,
    shard: &Shard,
    present: &HashSet<SymbolId>,
    report: &mut ImportReport,
) -> Result<()> {
    let mut leave = |name: &str, file: &str, reason: &str| {
        report.unmatched.push(Unmatched { name: name.into(), file: file.into(), reason: reason.into() });
    };
    for it in &shard.conditions {
        if present.contains(&it.function_id) {
            let added = analyser.store.add_condition(&anchor(it), it.kind, &it.text, it.expr.as_deref(), it.origin)?;
            report.conditions += usize::from(added.1);
        } else {
            leave(&it.qualified_name, &it.file, "a condition of a function that the project does not have");
        }
    }
    // Newest first, since only the first answer to a question is taken.
    shard.answers.iter().rev().try_for_each(|answer| analyser.store.add_answer_entry(answer))?;
    shard.checks.iter().try_for_each(|check| analyser.store.merge_checked(check))?;
    shard.crashes.iter().try_for_each(|crash| analyser.store.advance_feedback(crash))?;
    let merged = merge(analyser, shard)?;
    for it in merged.differing {
        leave(&it.qualified_name, &it.file, "the code, flags or bounds differ here, so its record is only stored");
    }
    report.records += merged.added;
    report.kept += merged.passed_over;
    Ok(())
}

fn anchor(condition: &ConditionEntry) -> Anchor {
    Anchor {
        function_id: condition.function_id,
        qualified_name: condition.qualified_name.clone(),
        file: condition.file.clone(),
        shape: condition.shape.clone(),
        is_orphaned: false,
    }
}
