//! `search`: the symbols and roll-ups that a query in plain words is about.

use serde::Serialize;

use super::{meaning, query};
use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::rows::SearchHit;
use crate::index::Workspace;
use crate::index::documents::INNER_KINDS;
use crate::index::query::list::{KINDS, check_kinds};
use crate::llm::ClientOptions;
use crate::store::search::Filter;

const DEFAULT_LIMIT: usize = 10;
/// How far down each ranking is read, at the least, before they are merged.
const CANDIDATES: u32 = 100;

/// Where to search, and with which model.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The end of a file's path, or a folder.
    pub file: Option<String>,
    /// Words of [`SearchHit::kind`]. With none, any.
    pub kinds: Vec<String>,
    /// The most hits, by default 10.
    pub limit: Option<usize>,
    /// Uses no vectors, and so contacts no server.
    pub keywords_only: bool,
    /// The server that embeds the query, found as for [`Project::embed`](crate::Project::embed). By default the model is the stored one.
    pub client: ClientOptions,
}

/// What a search found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SearchReport {
    /// Best first.
    pub hits: Vec<SearchHit>,
    /// The model whose vectors were merged into the ranking, if any were.
    pub model: Option<String>,
    /// Why vectors were not used or are incomplete, and what else was left out.
    pub warnings: Vec<String>,
}

pub(crate) fn search(
    workspace: &Workspace,
    query: &str,
    options: &SearchOptions,
    progress: &dyn Progress,
) -> Result<SearchReport> {
    let (query, mut warnings) = (query.trim(), Vec::new());
    if query.is_empty() {
        return Err(Error::Usage("the query is empty; say in a few words what to look for".into()));
    }
    let kinds = KINDS.split(' ').filter(|kind| !INNER_KINDS.contains(kind));
    check_kinds(&options.kinds, &kinds.chain(["namespace", "file", "folder", "project"]).collect::<Vec<_>>())?;
    let mut phrases = query::phrases(query);
    if phrases.len() > query::MOST_PHRASES {
        phrases.truncate(query::MOST_PHRASES);
        warnings.push(format!("only the first {} words of the query were looked for", phrases.len()));
    }
    workspace.ensure_searchable(progress)?;
    let filter = Filter {
        kinds: Some(options.kinds.clone()).filter(|kinds| !kinds.is_empty()),
        files: options.file.as_deref().map(|hint| workspace.files_matching(hint)).transpose()?,
    };
    let config = Config::load(&workspace.root)?.embed;
    let located =
        match (!options.keywords_only).then(|| meaning::locate(&workspace.store, query, &options.client, &config)) {
            Some(Err(reason)) if !matches!(reason, Error::Database(_) | Error::DamagedDatabase { .. }) => {
                warnings.push(format!("searched by keywords only: {reason}"));
                None
            }
            outcome => outcome.transpose()?.flatten(),
        };

    let (store, limit) = (&workspace.store, options.limit.unwrap_or(DEFAULT_LIMIT));
    // A symbol may stand in a ranking twice: for its source, and for its summary.
    let depth = u32::try_from(limit.saturating_mul(2)).unwrap_or(u32::MAX).max(CANDIDATES);
    store.read(|| {
        let (mut by_words, mut by_vector) = (Vec::new(), Vec::new());
        if !phrases.is_empty() {
            by_words = store.documents_with(&phrases, &filter, depth)?;
        }
        if let Some((model, vector)) = &located {
            by_vector = store.documents_near(model.id, vector, &filter, depth)?;
            if let missing @ 1.. = store.unembedded(Some(model.id))?.len() {
                warnings.push(format!("texts that have no vector yet: {missing}; run `focal embed`"));
            }
        }
        let named = query::name(query).map(|name| store.documents_named(name, query, &filter)).transpose()?;
        let ranked = named.into_iter().flatten().chain(query::merge(&[&by_words, &by_vector], depth as usize));
        let mut seen = foldhash::HashSet::default();
        let headings = ranked.filter(|id| seen.insert(*id)).filter_map(|id| store.heading(id).transpose());
        let hits = headings.take(limit).collect::<Result<_>>()?;
        Ok(SearchReport { hits, model: located.map(|(stored, _)| stored.model), warnings })
    })
}
