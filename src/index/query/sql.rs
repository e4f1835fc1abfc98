//! `sql`: one read-only query, within limits.

use std::path::Path;

use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::index::Workspace;
use crate::store::untrusted;
use crate::store::untrusted::{SqlOptions, SqlReport};

impl Workspace {
    pub fn sql(&self, query: &str, options: &SqlOptions, progress: &dyn Progress) -> Result<SqlReport> {
        if options.refresh || self.store.awaits_rebuild()? {
            self.refresh(progress)?;
        } else if let Some(last) = self.store.metadata("repo")?.filter(|last| Path::new(last) != self.root) {
            progress.warn(&format!("these rows are about {last}, which this database last read"));
        }
        let run = || untrusted::query(self.store.path(), query, options, progress);
        let (was_indexed, answer) = (self.is_indexed()?, run()?);
        let mut tables = self.schema()?.tables.into_iter();
        match tables.find(|table| !was_indexed && table.needs_index && answer.tables.contains(&table.name)) {
            Some(_) if options.refresh => return self.ensure_indexed(progress).and_then(|()| Ok(run()?.report)),
            Some(table) => progress.warn(&format!("`{}` is empty until `focal index` has run", table.name)),
            None => {}
        }
        Ok(answer.report)
    }
}
