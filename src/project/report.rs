//! `report`: the call graph, the source and the records as one HTML page.

use std::path::Path;

use serde::Serialize;

use super::Project;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::report::{self, Data};
use crate::selector::Selector;
use crate::summarize::{rollup, survey};

/// What a page covers.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// The function whose closure to show. It is built if need be. By default, all that is built.
    pub function: Option<Selector>,
}

/// A page that was written.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ReportPage {
    /// Its path, as it was given.
    pub file: String,
    /// How many functions it shows.
    pub total_functions: usize,
}

impl Project {
    /// Writes one HTML page that works offline, once what is built is up to date with the source.
    ///
    /// A file that exists is replaced only if its name ends in `.html` or `.htm`.
    pub fn report(&self, out: &Path, options: &ReportOptions, progress: &dyn Progress) -> Result<ReportPage> {
        let file = out.to_string_lossy().into_owned();
        let is_html =
            out.extension().is_some_and(|end| ["html", "htm"].iter().any(|html| end.eq_ignore_ascii_case(html)));
        if !is_html && out.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
            return Err(Error::Invalid(format!(
                "{file} exists, and was left as it is; give a name that ends in .html"
            )));
        }
        let focal = self.ensure_built(options.function.as_slice(), progress)?.first().map(|place| place.function_id);
        let standings = survey::refresh(&self.store)?.standings;
        if standings.is_empty() {
            return Err(Error::Invalid("nothing is built yet; name a function, or run `focal build` first".into()));
        }
        rollup::survey::refresh(&self.store)?;
        let name = self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into_owned();
        let data = self.store.read(|| Data::gather(&self.store, name, focal, &standings))?;
        if let Some(folder) = out.parent() {
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        std::fs::write(out, report::to_html(&data)).map_err(Error::io("write to", out))?;
        Ok(ReportPage { file, total_functions: data.function_count() })
    }
}
