//! One HTML page that holds all its data, styles and scripts. The files in `page/` are the page itself.

mod data;
mod layout;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Serialize;

use crate::base::error::Error;
use crate::base::error::Result;
use crate::base::model::SymbolId;
use crate::base::output::{Kind, Output};
use crate::base::progress::Progress;
use crate::base::selector::Selector;
use crate::index::Workspace;
use crate::summarize::rollup;
use crate::summarize::survey;

pub(crate) use data::Data;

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

pub(crate) fn report(
    workspace: &Workspace,
    out: &Path,
    options: &ReportOptions,
    progress: &dyn Progress,
) -> Result<ReportPage> {
    let file = out.to_string_lossy().into_owned();
    let data = match &options.function {
        Some(function) => {
            workspace.with_built(function, progress, |place| gather(workspace, Some(place.function_id)))?
        }
        None => workspace.refresh(progress).and_then(|()| gather(workspace, None))?,
    };
    if let Some(folder) = out.parent() {
        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    }
    let kind = Kind { name: "a focal report", matches: &is_report };
    Output::create(out, &kind, &workspace.db_path)?.fill(&to_html(&data))?;
    Ok(ReportPage { file, total_functions: data.function_count() })
}

/// Every release's page has this title near its start.
fn is_report(file: File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(1024).read_to_end(&mut start)?;
    Ok(start.starts_with(b"<!doctype html>") && memchr::memmem::find(&start, b"<title>focal report</title>").is_some())
}

const SKELETON: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// They share one scope, in this order.
const SCRIPTS: [&str; 10] = [
    include_str!("page/data.js"),
    include_str!("page/folds.js"),
    include_str!("page/pack.js"),
    include_str!("page/graph.js"),
    include_str!("page/view.js"),
    include_str!("page/source.js"),
    include_str!("page/details.js"),
    include_str!("page/sidebar.js"),
    include_str!("page/address.js"),
    include_str!("page/main.js"),
];

/// All text of the project is in the page's one JSON block, which the scripts show only as text nodes.
pub(crate) fn to_html(data: &Data) -> String {
    let json = serde_json::to_string(data).expect("the data has only strings as keys");
    SKELETON
        .replacen("/* style */", STYLE, 1)
        .replacen("/* scripts */", &SCRIPTS.join("\n"), 1)
        // Last, so that nothing in it is taken for a placeholder. With no `<`, it cannot end its element.
        .replacen("/* data */", &json.replace('<', "\\u003c"), 1)
}

fn gather(workspace: &Workspace, focal: Option<SymbolId>) -> Result<Data> {
    let standings = survey::refresh(&workspace.store)?.standings;
    if standings.is_empty() {
        return Err(Error::NothingBuilt { action: "show", command: "build" });
    }
    rollup::survey::refresh(&workspace.store)?;
    let name = workspace.root.file_name().unwrap_or(workspace.root.as_os_str()).to_string_lossy().into_owned();
    let is_indexed = workspace.stored::<u64>("files_indexed")?.is_some();
    workspace.store.read(|| Data::gather(&workspace.store, name, focal, is_indexed, &standings))
}
