//! `hints`: the calls of the whole index whose targets are not known.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::{progress::Progress, rows::OpenHint};
use crate::index::Workspace;

/// The words of `connection_hints.type`.
const KINDS: &[&str] = &["dynamic_call", "string_key_dispatch", "reflection", "framework_magic", "db_hook"];

/// Which hints to list. What is left out does not filter.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HintsOptions {
    /// The end of a file's path, or a folder.
    pub file: Option<String>,
    /// Words of `connection_hints.type`.
    pub kinds: Vec<String>,
    /// The most to list.
    pub limit: Option<usize>,
}

impl HintsOptions {
    pub(crate) fn check(&self) -> Result<()> {
        let Some(unknown) = self.kinds.iter().find(|kind| !KINDS.contains(&kind.as_str())) else { return Ok(()) };
        Err(Error::Usage(format!("`{}` is no type of hint; use one of {}", unknown.escape_debug(), KINDS.join(", "))))
    }

    pub(crate) fn wants(&self, hint: &OpenHint) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&hint.kind)
    }
}

/// The hints that nothing has settled.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HintsReport {
    /// By file and line.
    pub hints: Vec<OpenHint>,
    /// Whether there are more than the limit let through.
    pub is_truncated: bool,
}

impl Workspace {
    pub fn hints(&self, options: &HintsOptions, progress: &dyn Progress) -> Result<HintsReport> {
        options.check()?;
        self.ensure_indexed(progress)?;
        self.store.read(|| {
            let open_in = |file: &str| {
                Ok(self.store.open_hints(file, None)?.into_iter().filter(|it| options.wants(it)).collect())
            };
            let (hints, is_truncated) = self.gather(options.file.as_deref(), options.limit, open_in)?;
            Ok(HintsReport { hints, is_truncated })
        })
    }
}
