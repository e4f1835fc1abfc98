//! How a user names a function: a name, a qualified name or `file:line`, with an optional file hint.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::model::Place;

/// Names a function.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selector {
    text: String,
    file: Option<String>,
}

impl Selector {
    /// `text` is a name, a qualified name, `file:line`, or the id of a built function.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), file: None }
    }

    /// Keeps to the files whose path ends with `hint`.
    #[must_use]
    pub fn in_file(mut self, hint: impl Into<String>) -> Self {
        self.file = Some(hint.into());
        self
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The two halves of `file:line`.
    pub(crate) fn position(&self) -> Option<(&str, u32)> {
        let (file, line) = self.text.rsplit_once(':')?;
        Some((file, line.parse().ok()?))
    }

    /// The name without its qualifiers, unless this is a position.
    pub(crate) fn name(&self) -> Option<&str> {
        self.position().is_none().then(|| last_name(&self.text))
    }

    pub(crate) fn has_file(&self) -> bool {
        self.file.is_some()
    }

    pub(crate) fn allows_file(&self, file: &str) -> bool {
        self.file.as_deref().into_iter().chain(self.position().map(|at| at.0)).all(|hint| path_matches(file, hint))
    }

    pub(crate) fn matches(&self, place: &Place) -> bool {
        if let Ok(id) = self.text.parse::<i64>() {
            return place.function_id.get() == id;
        }
        self.allows_file(&place.file)
            && match (self.position(), self.text.strip_prefix("::")) {
                (Some((_, line)), _) => (place.start_line..=place.end_line).contains(&line),
                (None, Some(whole)) => place.qualified_name == whole,
                (None, None) => {
                    ["::", "."].iter().any(|separator| ends_at(&place.qualified_name, &self.text, separator))
                }
            }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.file.iter().try_for_each(|file| write!(f, " --file {file}"))
    }
}

/// A qualified name without its qualifiers, in any language.
pub(crate) fn last_name(qualified: &str) -> &str {
    let name = qualified.rsplit("::").next().unwrap_or(qualified);
    name.rsplit('.').next().unwrap_or(name)
}

/// Whether `hint` is a suffix of `file`, or an absolute path to it.
pub(crate) fn path_matches(file: &str, hint: &str) -> bool {
    let hint = hint.replace('\\', "/");
    let hint = hint.trim_start_matches("./");
    ends_at(file, hint, "/") || (std::path::Path::new(hint).is_absolute() && ends_at(hint, file, "/"))
}

fn ends_at(whole: &str, suffix: &str, separator: &str) -> bool {
    whole.strip_suffix(suffix).is_some_and(|rest| rest.is_empty() || rest.ends_with(separator))
}

/// The few names most like `wanted`, best first.
pub(crate) fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let wanted = wanted.to_lowercase();
    let score = |name: &str| {
        let name = name.to_lowercase();
        let contained = if wanted.len() > 3 && name.contains(&wanted) { 0.6 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&wanted, &name).max(contained)
    };
    let mut scored: Vec<_> = names.into_iter().map(|name| (score(name), name)).filter(|pair| pair.0 >= 0.6).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(5).map(|(_, name)| name.to_owned()).collect()
}
