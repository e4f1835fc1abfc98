//! One HTML page that holds all its data, styles and scripts. The files in `page/` are the page itself.

mod data;
mod layout;

use std::path::Path;

use serde::Serialize;

use crate::base::error::Error;
use crate::base::error::Result;
use crate::base::model::SymbolId;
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
    let is_html = out.extension().is_some_and(|end| ["html", "htm"].iter().any(|html| end.eq_ignore_ascii_case(html)));
    if !is_html && out.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
        return Err(Error::output_taken(out, "exists under a name that does not end in .html"));
    }
    let data = match &options.function {
        Some(function) => {
            workspace.with_built(function, progress, |place| gather(workspace, Some(place.function_id)))?
        }
        None => workspace.refresh(progress).and_then(|()| gather(workspace, None))?,
    };
    if let Some(folder) = out.parent() {
        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    }
    std::fs::write(out, to_html(&data)).map_err(Error::io("write to", out))?;
    Ok(ReportPage { file, total_functions: data.function_count() })
}

const SKELETON: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// They share one scope, in this order.
const SCRIPTS: [&str; 8] = [
    include_str!("page/data.js"),
    include_str!("page/folds.js"),
    include_str!("page/pack.js"),
    include_str!("page/graph.js"),
    include_str!("page/source.js"),
    include_str!("page/details.js"),
    include_str!("page/sidebar.js"),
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
    workspace.store.read(|| Data::gather(&workspace.store, name, focal, &standings))
}
