//! Finds symbols and roll-ups by their words and by their vectors. It knows no language.

pub(crate) mod embed;
pub(crate) mod meaning;
mod query;
pub(crate) mod rank;
pub(crate) mod vectors;

/// The text whose vector tells one model from another. Changing it disowns every stored vector.
const PROBE: &str = include_str!("../../../prompts/embedding_probe.txt");
