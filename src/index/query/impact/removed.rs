//! The symbols that a diff removes. The index no longer has them, so the files are analysed as they were.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::source::diff::Hunk;
use crate::index::{Analyser, analysing};
use crate::lang::{Snapshot, Symbol};

/// The kinds that nothing depends on by name, or that go with what holds them.
const UNNAMED_KINDS: [&str; 4] = ["module", "namespace", "lambda", "field"];

/// By file. A symbol counts if it has lost a line, and its file now has fewer of its name.
pub(super) fn symbols(
    analyser: &Analyser,
    files: &BTreeMap<String, Vec<Hunk>>,
) -> Result<BTreeMap<String, Vec<Symbol>>> {
    let tree = &analyser.snapshot.tree;
    let folder = tempfile::tempdir().map_err(Error::io("create a folder in", std::env::temp_dir()))?;
    let mut removed_lines = BTreeMap::new();
    for (path, hunks) in files {
        if hunks.iter().all(|hunk| hunk.removed.is_empty()) || tree.has_left_out(path) {
            continue;
        }
        let (text, lines) = text_before(&tree.quotable(path), hunks);
        // A path that cannot be written, as where a folder has replaced a file, is left as an untraced change.
        if write(&folder.path().join(path), &text).is_ok() {
            removed_lines.insert(path, lines);
        }
    }
    let mut removed = BTreeMap::new();
    for (path, before) in analyse(&analyser.snapshot.of_other_folder(folder.path())?) {
        let (now, lines) = (analyser.store.symbols_in(&path)?, removed_lines.get(&path));
        let is_removed = |old: &&Symbol| {
            let has_lost = |lines: &Range<u32>| lines.start <= old.line_end && old.line_start < lines.end;
            let count_before = || before.iter().filter(|it| it.qualified_name == old.qualified_name).count();
            !UNNAMED_KINDS.contains(&old.kind)
                && lines.into_iter().flatten().any(has_lost)
                && now.iter().filter(|it| it.qualified_name == old.qualified_name).count() < count_before()
        };
        removed.insert(path.clone(), before.iter().filter(is_removed).cloned().collect());
    }
    Ok(removed)
}

/// The text that `hunks` turned into `now`, and the lines of it that they removed.
fn text_before(now: &str, hunks: &[Hunk]) -> (String, Vec<Range<u32>>) {
    let now: Vec<_> = now.lines().collect();
    let (mut before, mut removed, mut next) = (Vec::new(), Vec::new(), 0);
    for hunk in hunks {
        before.extend(now.get(next..hunk.first.saturating_sub(1) as usize).unwrap_or_default());
        let first = before.len() as u32 + 1;
        before.extend(hunk.removed.iter().map(String::as_str));
        if !hunk.removed.is_empty() {
            removed.push(first..before.len() as u32 + 1);
        }
        next = hunk.last as usize;
    }
    before.extend(now.get(next..).unwrap_or_default());
    (before.join("\n") + "\n", removed)
}

fn write(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, text)
}

fn analyse(snapshot: &Snapshot) -> Vec<(String, Vec<Symbol>)> {
    let tree = &snapshot.tree;
    analysing(|| {
        let outline = |file| Some(snapshot.outline(file, &tree.read(file).ok()?));
        let outlines: Vec<_> =
            tree.ids().map(|file| if snapshot.covers(file) { outline(file) } else { None }).collect();
        let languages = snapshot.open(&outlines.iter().map(Option::as_ref).collect::<Vec<_>>());
        let symbols = |file| (tree.path(file).into(), languages.owner(file).report(file, &|_| false).symbols);
        languages.indexed_files().into_par_iter().map(symbols).collect()
    })
}
