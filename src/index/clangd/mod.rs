//! Takes references and relations from the YAML of clangd-indexer. It serves C and C++ only, and holds no SQL.
//!
//! `yaml` streams the file into a `dump`, `paths` finds its files in the project, `locate` finds its symbols in the
//! index, and `compare` works out where each function's inferred calls differ. `lang::corrections` applies that.

mod compare;
mod dump;
mod locate;
mod paths;
mod yaml;

use std::path::Path;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::lang::corrections::Correction;
use crate::store::Store;
use dump::Dump;
use locate::{Located, Text};

/// What was taken from an index of clangd's.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ClangdReport {
    /// The project's folder where the index was made.
    pub indexed_at: String,
    /// The functions whose calls were compared with the compiler's.
    pub functions: usize,
    /// The inferred calls that the compiler has too.
    pub calls_confirmed: usize,
    /// The inferred calls that it does not have, or has with another callee.
    pub calls_removed: usize,
    /// The calls of the compiler's that were not inferred.
    pub calls_added: usize,
    /// The files whose lines do not fit the index, and which are left to inference.
    pub changed_files: Vec<String>,
}

/// An index that has been read, and found to be of this project.
pub(crate) struct ClangdIndex<'r> {
    root: &'r Path,
    dump: Dump,
    files: paths::Files,
}

impl<'r> ClangdIndex<'r> {
    pub fn read(file: &Path, root: &'r Path) -> Result<Self> {
        let dump = Dump::read(file)?;
        let files = paths::find(dump.uris(), root)
            .ok_or_else(|| Error::bad_file(file, format!("it names no file of {}", root.display())))?;
        Ok(Self { root, dump, files })
    }

    /// The index must hold only inferred calls. To be called in a write transaction.
    pub fn store(&self, store: &Store) -> Result<ClangdReport> {
        let located = Located::new(self, store)?;
        let mut report = ClangdReport { indexed_at: self.files.indexed_at.clone(), ..ClangdReport::default() };
        for (path, file) in &located.files {
            if file.is_changed {
                report.changed_files.push(path.to_string());
                continue;
            }
            let text = Text::read(self.root, path);
            let uses = located.uses(file, &text);
            for span in &file.spans {
                let mut correction = Correction::default();
                if span.is_function && located.is_compiled(span, file) {
                    let uses = uses.get(&span.id).map_or(&[][..], Vec::as_slice);
                    if file.has_uses() {
                        correction = compare::compare(span, &store.inferred_calls(span.id)?, uses, &located, &text);
                    }
                    report.functions += 1;
                    report.calls_confirmed += correction.confirmed.len();
                    report.calls_removed += correction.refuted.len();
                    report.calls_added += correction.added.len();
                }
                correction.relations = located.relations.get(&span.id).cloned().unwrap_or_default();
                store.set_correction(path, span.id, &correction)?;
            }
        }
        Ok(report)
    }
}
