//! Finds the citations in an answer, and checks each against the source and against what the model was shown.

use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::Value;

use crate::base::progress::Silent;
use crate::project::Project;

/// A place that an answer names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// As the answer spells it.
    pub file: String,
    /// Its first line.
    pub start_line: u32,
    /// Its last line.
    pub end_line: u32,
    /// The text of the first line, if the project has it.
    pub text: Option<String>,
    /// Why it cannot be trusted.
    pub problem: Option<String>,
}

/// Each `path:line` and `path:first-last`, where the path has an extension or a folder.
fn places_in(text: &str) -> impl Iterator<Item = (&str, RangeInclusive<u32>)> {
    let words = text.split(|c: char| c.is_whitespace() || "()[]<>`'\",;*".contains(c));
    words.filter_map(|word| {
        let (file, lines) = word.trim_end_matches(['.', ':', '!', '?']).split_once(':')?;
        let lines = lines.split(':').next()?;
        let (first, last) = lines.split_once(['-', '–']).unwrap_or((lines, lines));
        let is_path = file.contains(['.', '/']) && file.contains(char::is_alphabetic);
        Some((file, first.parse().ok()?..=last.parse().ok()?)).filter(|_| is_path)
    })
}

/// The places that tools have shown, in the order that they came.
#[derive(Default)]
pub(super) struct Seen(pub Vec<(String, RangeInclusive<u32>)>);

impl Seen {
    pub fn note(&mut self, result: &str) {
        match serde_json::from_str(result) {
            Ok(json) => self.note_json(&json),
            Err(_) => self.0.extend(places_in(result).map(|(file, lines)| (file.into(), lines))),
        }
    }

    fn note_json(&mut self, value: &Value) {
        let number = |name: &str| u32::try_from(value[name].as_u64()?).ok();
        if let Some((file, first)) = value["file"].as_str().zip(number("start_line").or(number("line"))) {
            self.0.push((file.into(), first..=number("end_line").unwrap_or(first)));
        }
        let inner =
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
        inner.for_each(|value| self.note_json(value));
    }

    /// The whole path of a file that was shown, if `written` is the end of just one.
    fn path<'s>(&'s self, written: &'s str) -> &'s str {
        let is_meant =
            |file: &&str| file.strip_suffix(written).is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', ' ']));
        let mut meant = self.0.iter().map(|seen| seen.0.as_str()).filter(is_meant);
        meant.next().filter(|first| meant.all(|other| other == *first)).unwrap_or(written)
    }

    pub fn check(&self, project: &Project, answer: &str) -> Vec<Citation> {
        let mut citations = Vec::new();
        for (written, lines) in places_in(answer) {
            let (file, (line, end_line)) = (self.path(written), lines.clone().into_inner());
            let was_shown = |line| self.0.iter().any(|seen| seen.0 == file && seen.1.contains(&line));
            let source = project.source_lines(file, lines, &Silent);
            let problem = match &source {
                Err(_) => Some("the project has no such file or line"),
                Ok(source) if source.end_line < end_line => Some("the file ends before that"),
                Ok(_) if !was_shown(line) || !was_shown(end_line) => Some("no tool has shown those lines"),
                Ok(_) => None,
            };
            let text = source.ok().and_then(|source| Some(source.text.lines().next()?.trim().to_owned()));
            let citation =
                Citation { file: file.into(), start_line: line, end_line, text, problem: problem.map(Into::into) };
            citations.extend((!citations.contains(&citation)).then_some(citation));
        }
        citations
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn citations_are_told_from_other_colons() {
        let text = "See `a/b.c:3`, (x.h:4-9) and y.cc:7:2. Not std::map, 12:30, 1.5:2 or ratio:3.";
        assert_eq!(places_in(text).collect::<Vec<_>>(), [("a/b.c", 3..=3), ("x.h", 4..=9), ("y.cc", 7..=7)]);
    }
}
