//! `list`: the symbols of the whole index, filtered.

use serde::Serialize;

use super::Project;
use crate::error::{Error, Result};
use crate::model::{Place, SymbolId};
use crate::progress::Progress;
use crate::selector;

/// The words of `symbols.type`.
pub(super) const KINDS: &str = "function method class struct union enum interface impl typedef field variable constant \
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

/// Anything that the project defines.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Symbol {
    /// Its id.
    pub id: SymbolId,
    /// A word of `symbols.type`.
    pub kind: String,
    /// Its name, without namespaces or classes. Empty if it has none.
    pub name: String,
    /// Its name, with them.
    pub qualified_name: String,
    /// Relative to the project, with `/`.
    pub file: String,
    /// Counted from 1.
    pub start_line: u32,
    /// The last line, inclusive.
    pub end_line: u32,
}

impl Symbol {
    pub(crate) fn is_function(&self) -> bool {
        matches!(&*self.kind, "function" | "method")
    }

    pub(crate) fn holds_methods(&self) -> bool {
        matches!(&*self.kind, "class" | "struct" | "union" | "enum" | "interface" | "impl")
    }
}

impl Place {
    pub(crate) fn of(Symbol { id, name, qualified_name, file, start_line, end_line, .. }: Symbol) -> Self {
        Self { function_id: id, name, qualified_name, file, start_line, end_line }
    }
}

impl Project {
    /// Lists the project's symbols.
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
    pub(super) fn gather<T>(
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
    pub(super) fn files_matching(&self, hint: &str) -> Result<Vec<String>> {
        let (mut files, folder) = (self.store.manifest_files()?, self.relative(hint));
        files.retain(|file| selector::path_matches(file, hint) || super::is_within(file, &folder));
        if files.is_empty() {
            return Err(Error::Invalid(format!(
                "no indexed file matches `{hint}`; give the end of a file's path, or a folder of the project"
            )));
        }
        Ok(files)
    }
}

pub(super) fn check_kinds(kinds: &[String], known: &[&str]) -> Result<()> {
    match kinds.iter().find(|kind| !known.contains(&kind.as_str())) {
        Some(unknown) => {
            Err(Error::Usage(format!("`{unknown}` is no kind of symbol; use one of {}", known.join(", "))))
        }
        None => Ok(()),
    }
}
