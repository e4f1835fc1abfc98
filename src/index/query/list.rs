//! `list`: the symbols of the whole index, filtered.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::{progress::Progress, rows::Symbol, selector};
use crate::index::Workspace;

/// The words of `symbols.type`.
pub(crate) const KINDS: &str = "function method class struct union enum interface impl typedef field variable constant \
    macro namespace lambda module route table view index trigger event";

/// Which symbols to list. What is left out does not filter.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ListOptions {
    /// A glob of the name or the qualified name.
    pub pattern: Option<String>,
    /// The end of a file's path, or a folder.
    pub file: Option<String>,
    /// Words of `symbols.type`.
    pub kinds: Vec<String>,
    /// The most to list.
    pub limit: Option<usize>,
}

/// The symbols that match.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ListReport {
    /// By file and line.
    pub symbols: Vec<Symbol>,
    /// Whether more match than the limit let through.
    pub is_truncated: bool,
}

impl Workspace {
    pub fn list(&self, options: &ListOptions, progress: &dyn Progress) -> Result<ListReport> {
        check_kinds(&options.kinds, &KINDS.split(' ').collect::<Vec<_>>())?;
        self.ensure_indexed(progress)?;
        self.store.read(|| {
            let pattern = options.pattern.as_deref().unwrap_or("*");
            let matching = |file: &str| self.store.symbols_matching(file, pattern, &options.kinds);
            let (symbols, is_truncated) = self.gather(options.file.as_deref(), options.limit, matching)?;
            Ok(ListReport { symbols, is_truncated })
        })
    }

    /// The rows of all files or of those that match `file`, up to a limit, and whether there are more.
    pub fn gather<T>(
        &self,
        file: Option<&str>,
        limit: Option<usize>,
        rows_of: impl Fn(&str) -> Result<Vec<T>>,
    ) -> Result<(Vec<T>, bool)> {
        let (limit, mut rows) = (limit.unwrap_or(usize::MAX), Vec::new());
        for file in file.map_or_else(|| self.store.manifest_files(), |hint| self.files_matching(hint))? {
            rows.extend(rows_of(&file)?);
            if rows.len() > limit {
                rows.truncate(limit);
                return Ok((rows, true));
            }
        }
        Ok((rows, false))
    }

    /// The indexed files whose path ends in `hint`, or that are in that folder.
    pub fn files_matching(&self, hint: &str) -> Result<Vec<String>> {
        let (mut files, folder) = (self.store.manifest_files()?, self.relative(hint));
        files.retain(|file| selector::path_matches(file, hint) || crate::base::source::is_within(file, &folder));
        if files.is_empty() {
            return Err(Error::NotIndexed { path: hint.into() });
        }
        Ok(files)
    }
}

pub(crate) fn check_kinds(kinds: &[String], known: &[&str]) -> Result<()> {
    let Some(unknown) = kinds.iter().find(|kind| !known.contains(&kind.as_str())) else { return Ok(()) };
    Err(Error::Usage(format!("`{unknown}` is no kind of symbol; use one of {}", known.join(", "))))
}
