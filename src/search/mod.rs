//! Finds symbols and roll-ups by their words and by their vectors. It knows no language.

mod document;
pub(crate) mod embed;
pub(crate) mod meaning;
pub(crate) mod query;
pub(crate) mod refresh;

pub(crate) use document::{Document, text_key};
pub(crate) use query::Match;

/// The text whose vector tells one model from another. Changing it disowns every stored vector.
const PROBE: &str = include_str!("../../prompts/embedding_probe.txt");

/// Which documents may be found. What is left out does not filter.
#[derive(Debug, Default)]
pub(crate) struct Filter {
    pub kinds: Option<Vec<String>>,
    pub files: Option<Vec<String>>,
}
