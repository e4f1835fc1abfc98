//! What is asked about a hint, and the key that its answer is kept under.
//!
//! The key hashes the caller's name, the hint's type and expression, the source around the call, and what each candidate
//! is. It holds no id, path or line number, and no comment or summary of a candidate, model or template.

use foldhash::{HashMap, HashSet};

use super::candidates::{Clue, Finder, Scene};
use super::site::Site;
use crate::base::error::Result;
use crate::base::model::{Place, Signature, SymbolId};
use crate::base::record::digest;
use crate::base::rows::OpenHint;
use crate::base::rows::Symbol;
use crate::base::source::Tree;
use crate::index::{self, Analyser};
use crate::store::Store;

pub(crate) struct Question {
    pub hint: OpenHint,
    pub owner: Symbol,
    pub(super) site: Site,
    /// Best first.
    pub candidates: Vec<Candidate>,
    /// How many there were before the list was cut.
    pub total_candidates: usize,
    pub key: String,
}

pub(crate) struct Candidate {
    pub place: Place,
    /// What it is, wherever it stands. No other candidate of the question has the same.
    pub identity: String,
    pub(super) signature: Signature,
    pub(super) clue: Clue,
    /// Its summary or its comment, once `describe` has run.
    pub(super) about: String,
}

/// Makes the questions, reading a file once for a run of its hints.
pub(crate) struct QuestionBuilder<'a, 's> {
    store: &'a Store,
    tree: &'a Tree,
    finder: Finder<'a, 's>,
    page: Page,
    /// The hash of each candidate's text that has been needed.
    bodies: HashMap<SymbolId, String>,
}

#[derive(Default)]
struct Page {
    file: String,
    lines: Vec<String>,
    symbols: Vec<Symbol>,
    /// The first and last line of each function.
    functions: Vec<(u32, u32)>,
}

impl<'a, 's> QuestionBuilder<'a, 's> {
    pub fn new(store: &'a Store, analyser: &'a Analyser<'s>) -> Result<Self> {
        let (tree, finder) = (&analyser.snapshot.tree, Finder::new(store, analyser.languages()?)?);
        Ok(Self { store, tree, finder, page: Page::default(), bodies: HashMap::default() })
    }

    pub fn question(&mut self, hint: OpenHint, owner: Symbol) -> Result<Question> {
        if self.page.file != hint.file {
            let symbols = self.store.symbols_in(&hint.file)?;
            let functions =
                symbols.iter().filter(|it| it.is_function()).map(|it| (it.start_line, it.end_line)).collect();
            self.page = Page { file: hint.file.clone(), lines: self.lines(&hint.file), symbols, functions };
        }
        let Page { lines, symbols, functions, .. } = &self.page;
        let site = Site::cut(lines, hint.line, &hint.expression, &owner, functions);
        let ranking = self.finder.find(&Scene { hint: &hint, owner: &owner, site: &site, lines, symbols })?;
        let mut candidates = Vec::new();
        for (function, clue) in ranking.best {
            let signature = self.store.head(function.id)?.map(|head| head.signature).unwrap_or_default();
            let types = signature.params.iter().map(|param| param.type_name.as_deref().unwrap_or_default());
            let identity = digest([function.qualified_name.as_str()].into_iter().chain(types));
            candidates.push(Candidate { place: Place::of(function), identity, signature, clue, about: String::new() });
        }
        self.tell_apart(&mut candidates);
        let key = key(&hint, &owner, &site, &candidates);
        Ok(Question { hint, owner, site, candidates, total_candidates: ranking.total, key })
    }

    fn lines(&self, file: &str) -> Vec<String> {
        self.tree.quotable(file).lines().map(Into::into).collect()
    }

    /// Namesakes with the same parameters go by their text, and true copies by their path.
    fn tell_apart(&mut self, candidates: &mut [Candidate]) {
        for candidate in ambiguous(candidates) {
            let Place { function_id, file, start_line, end_line, .. } = &candidate.place;
            if !self.bodies.contains_key(function_id) {
                let lines = self.lines(file);
                let own = lines.iter().take(*end_line as usize).skip((*start_line as usize).saturating_sub(1));
                self.bodies.insert(*function_id, digest(own.flat_map(|line| line.split_whitespace())));
            }
            candidate.identity = digest([&*candidate.identity, &self.bodies[function_id]]);
        }
        for candidate in ambiguous(candidates) {
            candidate.identity = digest([&*candidate.identity, &candidate.place.function_id.to_string()]);
        }
    }
}

/// Those that share their identity with another.
fn ambiguous(candidates: &mut [Candidate]) -> impl Iterator<Item = &mut Candidate> {
    let mut seen = HashSet::default();
    let shared: HashSet<_> =
        candidates.iter().map(|it| it.identity.clone()).filter(|it| !seen.insert(it.clone())).collect();
    candidates.iter_mut().filter(move |candidate| shared.contains(&candidate.identity))
}

fn key(hint: &OpenHint, owner: &Symbol, site: &Site, candidates: &[Candidate]) -> String {
    // A module is named after its file.
    let caller = if owner.kind == "module" { "" } else { &owner.qualified_name };
    // Only these clues tell the model something that the source and the names do not.
    let entry = |candidate: &Candidate| match &candidate.clue {
        Clue::Stored { table } => format!("{} in {table}", candidate.identity),
        Clue::Passed => format!("{} passed", candidate.identity),
        _ => candidate.identity.clone(),
    };
    let mut entries: Vec<_> = candidates.iter().map(entry).collect();
    entries.sort_unstable();
    let (expression, source): (String, _) = (hint.expression.split_whitespace().collect(), site.essence());
    digest(
        ["hint", caller, &hint.kind, &expression].into_iter().chain(source.iter().chain(&entries).map(String::as_str)),
    )
}

/// Gives each candidate a real model's summary, or else its comment.
pub(crate) fn describe(store: &Store, analyser: &Analyser, questions: &mut [&mut Question]) -> Result<()> {
    let candidates = questions.iter().flat_map(|question| &question.candidates);
    let places: HashMap<_, _> = candidates.map(|candidate| (candidate.place.function_id, &candidate.place)).collect();
    let (mut about, mut unbuilt) = (HashMap::default(), Vec::new());
    for (id, place) in places {
        match store.summary_or_comment(id)? {
            Some(text) => drop(about.insert(id, text)),
            None => unbuilt.push(place),
        }
    }
    about.extend(analyser.run(|languages| {
        index::examine(languages, &unbuilt, |_, unit| {
            languages.describe(unit).into_iter().map(|detail| detail.comment).collect()
        })
    })?);
    for candidate in questions.iter_mut().flat_map(|question| &mut question.candidates) {
        candidate.about = about.get(&candidate.place.function_id).cloned().unwrap_or_default();
    }
    Ok(())
}
