//! Finds the index's files in the project, which may have been in another folder or on another system.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::percent_decode_str;
use ustr::Ustr;

use crate::base::source::{normalize, tree_path};

pub(super) struct Files {
    pub indexed_at: String,
    /// For each URI, its path in the project, unless it is outside.
    pub paths: Vec<Option<Ustr>>,
}

/// The project was in the folder that the most files are found from. `None` if none is found from any.
pub(super) fn find(uris: Vec<&str>, root: &Path) -> Option<Files> {
    let decode = |uri: &str| {
        let path = percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy();
        normalize(&path.replace('\\', "/"))
    };
    let paths: Vec<_> = uris.into_iter().map(decode).collect();
    let mut votes = BTreeMap::<_, usize>::new();
    for path in &paths {
        for (slash, _) in path.match_indices('/').filter(|(slash, _)| root.join(&path[slash + 1..]).is_file()) {
            *votes.entry(&path[..=slash]).or_default() += 1;
        }
    }
    let rank = |(folder, votes): &(&str, usize)| (*votes, Path::new(folder) == root, std::cmp::Reverse(folder.len()));
    let (folder, _) = votes.into_iter().max_by_key(rank)?;
    let inside = |path: &String| Some(tree_path(root, Path::new(path.strip_prefix(folder)?)).into());
    Some(Files { indexed_at: normalize(folder), paths: paths.iter().map(inside).collect() })
}
