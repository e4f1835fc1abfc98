//! The whole index: parallel workers, one writer.

use std::sync::atomic::Ordering;
use std::sync::mpsc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Analyser, Redo, analysing};
use crate::base::error::Result;
use crate::base::source::FileId;
use crate::lang::{FileReport, broken_manifests, questions};
use crate::store::Results;
use crate::store::Store;

/// Reports that may wait for the writer, which bounds memory when the disk is slow.
const QUEUE_LENGTH: usize = 4;

/// What has gone unused is freed after this many files, or once this many bytes of them and their headers are read.
const BATCH_FILES: usize = 1024;
const BATCH_BYTES: u64 = 64 << 20;

/// Analyses the files that `redo` names, and replaces their rows. The caller holds the transaction.
pub(crate) fn update_index(analyser: &mut Analyser, store: &Store, redo: &Redo) -> Result<()> {
    let tree = &analyser.snapshot.tree;
    let mut files: Vec<_> = if redo.everything { tree.ids().collect() } else { redo.files.keys().copied().collect() };
    files.sort_unstable();
    let listed = if files.is_empty() { Vec::new() } else { analyser.run(|languages| languages.indexed_files())? };
    let (files, unlisted): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| listed.binary_search(file).is_ok());
    if redo.everything {
        store.forget_questions(Results::Index, None)?;
        store.rewrite_index(|| write_files(analyser, store, &files, redo))?;
    } else {
        unlisted.iter().try_for_each(|&file| store.remove_file_rows(tree.path(file), &HashMap::default()))?;
        write_files(analyser, store, &files, redo)?;
    }
    store.remove_passed_over()?;
    let skipped = |reason: &String| FileReport { skipped: Some(reason.clone()), ..FileReport::default() };
    let manifests = broken_manifests(tree, tree.files.iter().map(|file| file.path.as_str()));
    tree.passed_over
        .iter()
        .chain(&manifests)
        .try_for_each(|(path, reason)| store.insert_file(tree, path, &skipped(reason)))
}

fn write_files(analyser: &mut Analyser, store: &Store, mut files: &[FileId], redo: &Redo) -> Result<()> {
    analyser.progress.stage("indexing", Some(files.len() as u64));
    while !files.is_empty() {
        let batch;
        (batch, files) = files.split_at(write_batch(analyser, store, files, redo)?);
        analyser.remembered.extend(batch);
        // A refresh passes over files whose memories are not yet stored.
        if let Some(languages) = analyser.languages.get_mut().filter(|_| redo.everything && !files.is_empty()) {
            analysing(|| languages.trim(batch[batch.len() - 1]));
        }
    }
    Ok(())
}

/// Does the first of `files`, and says how many.
fn write_batch(analyser: &Analyser, store: &Store, files: &[FileId], redo: &Redo) -> Result<usize> {
    let (tree, progress, languages) = (&analyser.snapshot.tree, analyser.progress, analyser.languages()?);
    let none = HashMap::default();
    let kept = |file: FileId| redo.files.get(&file).unwrap_or(&none);
    let bytes_read = || tree.bytes_read.load(Ordering::Relaxed);
    let (limit, mut written) = (bytes_read() + BATCH_BYTES, 0);
    let batch = files.iter().take(BATCH_FILES).take_while(|_| bytes_read() < limit);
    let (sender, receiver) = mpsc::sync_channel(QUEUE_LENGTH);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // A failed send means that the writer has stopped, and it has the error.
            analysing(|| {
                batch.par_bridge().try_for_each_with(sender, |sender, &file| {
                    let (report, asked) = questions::record(|| {
                        let report = languages
                            .covering(file)
                            .map(|front_end| front_end.report(file, &|id| !kept(file).contains_key(&id)));
                        let mut report = report.unwrap_or_default();
                        report.calls.iter_mut().for_each(|(_, calls)| languages.link(file, calls));
                        languages.correct_report(&mut report);
                        report
                    });
                    sender.send((file, report, asked, languages.memory(file))).ok()
                })
            })
        });
        receiver.into_iter().try_for_each(|(file, report, asked, memory)| {
            let path = tree.path(file);
            progress.step(path);
            written += 1;
            if !redo.everything {
                store.remove_file_rows(path, kept(file))?;
                if kept(file).is_empty() {
                    store.forget_questions(Results::Index, Some(path))?;
                }
            }
            store.insert_file(tree, path, &report)?;
            memory.iter().try_for_each(|memory| store.set_memory(path, memory))?;
            store.add_questions(Results::Index, path, &asked)
        })
    })?;
    Ok(written)
}
