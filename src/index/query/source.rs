//! `source`: the text of a function or of some lines, only from the files that belong to the project.

use std::ops::RangeInclusive;
use std::path::{Component, Path};

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::selector::{self, Selector};
use crate::base::source::{SourceFile, Tree};
use crate::index::{self, Workspace};

/// Whole lines of a file, as it is now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SourceText {
    /// Relative to the project, with `/`.
    pub file: String,
    /// Counted from 1.
    pub start_line: u32,
    /// The last line of `text`.
    pub end_line: u32,
    /// How many lines the file has.
    pub total_lines: u32,
    /// With `\n` line ends, whatever the file's encoding.
    pub text: String,
}

impl Workspace {
    pub fn source(&self, function: &Selector, progress: &dyn Progress) -> Result<SourceText> {
        self.analyse(progress, |analyser| {
            let place = analyser.run(|languages| index::find(languages, function))??.1;
            self.excerpt(&analyser.snapshot.tree, &place.file, place.start_line..=place.end_line)
        })
    }

    pub fn source_lines(&self, file: &str, lines: RangeInclusive<u32>, progress: &dyn Progress) -> Result<SourceText> {
        self.analyse(progress, |analyser| self.excerpt(&analyser.snapshot.tree, file, lines))
    }

    fn excerpt(&self, tree: &Tree, path: &str, lines: RangeInclusive<u32>) -> Result<SourceText> {
        let goes_up = Path::new(path).components().any(|part| part == Component::ParentDir);
        let found = tree.find(&self.relative(path)).filter(|&file| !goes_up && is_served(tree.file(file)));
        let found = found.ok_or_else(|| not_served(tree, path))?;
        let (file, (start_line, last)) = (tree.path(found).to_owned(), lines.into_inner());
        let whole = tree.read(found).map_err(|reason| Error::bad_file(&file, reason))?;
        let total_lines = whole.split_inclusive('\n').count() as u32;
        if start_line == 0 || start_line > last.min(total_lines.max(1)) {
            return Err(Error::Invalid(format!(
                "{file} has {total_lines} lines, counted from 1; start at one of them, and end there or later"
            )));
        }
        let end_line = last.min(total_lines);
        let text = whole.split_inclusive('\n').take(end_line as usize).skip(start_line as usize - 1).collect();
        Ok(SourceText { file, start_line, end_line, total_lines, text })
    }
}

/// The tree has a hidden file if `.gitignore` makes an exception of it.
fn is_served(file: &SourceFile) -> bool {
    !file.include_only && !file.path.split('/').any(|part| part.starts_with('.'))
}

/// The same words whether or not the file exists.
fn not_served(tree: &Tree, path: &str) -> Error {
    let alike = tree.files.iter().filter(|file| is_served(file) && selector::path_matches(&file.path, path));
    let alike: Vec<_> = alike.take(5).map(|file| file.path.as_str()).collect();
    let advice = match &alike[..] {
        [] => "give a path from the project's folder, without `..`, to a file that is not hidden, ignored or excluded"
            .into(),
        paths => format!("did you mean {}?", paths.join(", ")),
    };
    Error::Invalid(format!("`{path}` is no file of the project; {advice}"))
}
