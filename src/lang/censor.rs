//! Takes out of the front ends' answers what their files may not give. Nothing is stored or shown that has not passed here.
//!
//! A definition is cut by its own file's [`Disclosure`]. Facts and branches quote code after macros are expanded, so
//! one that repeats what was cut goes too. Fingerprints stay as they are, and so still cover all of the text.

use std::cell::LazyCell;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use super::{Anatomy, Function, Languages};
use crate::base::model::{Definition, Detail, FactKind};
use crate::base::source::{Disclosure, FileId};
use crate::base::words::identifiers;
use crate::compile::Compilation;

/// What stands in the place of a string.
pub(super) const WITHHELD_STRING: &str = "\"<withheld>\"";

/// What stands in the place of a quotation.
const WITHHELD: &str = "(withheld)";

/// The kind of a definition that a front end does not show, but that its facts may quote. The censor takes it out.
pub(super) const UNSHOWN: &str = "unshown";

/// Each definition without its literals, since many functions share one and a file may have to be parsed for it.
pub(super) type Blanked = Mutex<HashMap<(Option<FileId>, Arc<str>), Arc<str>>>;

impl Languages<'_> {
    /// `FrontEnd::describe`, as far as it may be shown.
    pub fn describe(&self, functions: &[Function]) -> Vec<Detail> {
        let Some(&first) = functions.first() else { return Vec::new() };
        let mut details = self.of(first).describe(functions);
        for (&function, detail) in functions.iter().zip(&mut details) {
            self.censor(function, detail);
        }
        details
    }

    /// `FrontEnd::dissect`, as far as it may be shown.
    pub fn dissect(&self, functions: &[Function]) -> Vec<Anatomy> {
        let Some(&first) = functions.first() else { return Vec::new() };
        let mut anatomies = self.of(first).dissect(functions);
        for (&function, anatomy) in functions.iter().zip(&mut anatomies) {
            let place = self.place(function);
            let source = self.tree.lines(&place.file, place.start_line, place.end_line);
            let mut censor = Censor::new(self, function, &source, anatomy.needs.iter().map(|need| &need.definition));
            anatomy.needs.retain_mut(|need| {
                if self.disclosure(&need.definition) != Disclosure::Everything {
                    need.comment.clear();
                }
                censor.cut(&mut need.definition)
            });
            censor.cut_quoted_files();
            let branches = anatomy.branches.iter_mut().map(|it| (&mut it.condition, &mut it.reached_when));
            let calls = anatomy.calls.iter_mut().map(|it| (&mut it.result, &mut it.reached_when));
            for quotation in branches.chain(calls).flat_map(|(own, guards)| guards.iter_mut().chain([own])) {
                if censor.is_revealed_by(quotation) {
                    *quotation = WITHHELD.into();
                }
            }
        }
        anatomies
    }

    /// `FrontEnd::compilation`, as far as it may be shown. A compiler needs the front end's own.
    pub fn compilation(&self, function: Function) -> Option<Compilation> {
        let front_end = self.of(function);
        let mut compilation = front_end.compilation(function)?;
        if !self.shows_flags {
            for flag in compilation.flags.iter_mut().filter(|flag| flag.starts_with("-D")) {
                *flag = front_end.without_literals(None, flag);
            }
        }
        Some(compilation)
    }

    pub fn censor(&self, function: Function, detail: &mut Detail) {
        let mut censor = Censor::new(self, function, &detail.source, detail.context.iter());
        detail.context.retain_mut(|definition| censor.cut(definition));
        for text in censor.cut_quoted_files() {
            let own_text = LazyCell::new(|| self.tree.quotable(&self.place(function).file));
            let is_shown = |line: &&str| !text.contains(line) || own_text.contains(line);
            detail.comment = detail.comment.lines().filter(is_shown).collect::<Vec<_>>().join("\n").trim().into();
        }
        let is_revealing = |text: &String| censor.is_revealed_by(text);
        detail
            .facts
            .retain(|fact| fact.kind == FactKind::Effect || !fact.expr.iter().chain([&fact.text]).any(is_revealing));
    }

    /// One that is in no file of the project's source came from the flags.
    fn disclosure(&self, definition: &Definition) -> Disclosure {
        match self.tree.find(&definition.file) {
            Some(file) if self.covering(file).is_some() || self.tree.file(file).include_only => {
                self.tree.file(file).disclosure
            }
            _ if self.shows_flags && !self.tree.has_left_out(&definition.file) => Disclosure::Everything,
            _ => Disclosure::WithoutLiterals,
        }
    }

    fn without_literals(&self, user: Function, definition: &Definition, text: Arc<str>) -> Arc<str> {
        let file = self.tree.find(&definition.file);
        let front_end = self.owner(file.unwrap_or(user.unit));
        let lock = || self.blanked.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (file, text);
        if let Some(known) = lock().get(&key) {
            return known.clone();
        }
        let blanked: Arc<str> = front_end.without_literals(file, &key.1).into();
        lock().insert(key, blanked.clone());
        blanked
    }
}

/// What has been cut from the definitions of one function, and what is left.
struct Censor<'c> {
    languages: &'c Languages<'c>,
    function: Function,
    source: &'c str,
    shown: Vec<Arc<str>>,
    /// What `FrontEnd::without_stringized` gave.
    without_stringized: HashMap<Arc<str>, String>,
    /// The names and numbers in the definitions that give no text.
    hidden_words: HashSet<String>,
    has_cut: bool,
}

impl<'c> Censor<'c> {
    fn new<'d>(
        languages: &'c Languages<'c>,
        function: Function,
        source: &'c str,
        definitions: impl Iterator<Item = &'d Definition>,
    ) -> Self {
        let definitions: Vec<_> = definitions.collect();
        let mut without_stringized = HashMap::default();
        if definitions.iter().any(|it| languages.disclosure(it) == Disclosure::WithoutLiterals) {
            without_stringized = languages.of(function).without_stringized(source, &definitions);
        }
        Self {
            languages,
            function,
            source,
            shown: Vec::new(),
            without_stringized,
            hidden_words: HashSet::default(),
            has_cut: false,
        }
    }

    /// Cuts a definition, and says whether anything is left of it.
    fn cut(&mut self, definition: &mut Definition) -> bool {
        let text = match self.languages.disclosure(definition) {
            Disclosure::Everything => definition.text.clone(),
            Disclosure::WithoutLiterals => {
                let text = self
                    .without_stringized
                    .get(&definition.text)
                    .map_or(definition.text.clone(), |it| it.as_str().into());
                self.languages.without_literals(self.function, definition, text)
            }
            Disclosure::Nothing => {
                let note = format!("({} is defined in a file that is excluded)", definition.name);
                if *definition.text != note {
                    let code = self.languages.without_literals(self.function, definition, definition.text.clone());
                    self.hidden_words.extend(identifiers(&code).map(String::from));
                    (definition.text, self.has_cut) = (note.into(), true);
                }
                // Even its name is text of that file, unless the function has it too.
                return definition.kind != UNSHOWN
                    && !definition.name.is_empty()
                    && identifiers(&definition.name).all(|name| identifiers(self.source).any(|word| word == name));
            }
        };
        self.has_cut |= text != definition.text;
        if definition.kind == UNSHOWN {
            return false;
        }
        self.shown.push(text.clone());
        definition.text = text;
        !definition.text.is_empty()
    }

    /// Gives the text of each that may not be shown whole.
    fn cut_quoted_files(&mut self) -> Vec<String> {
        let (tree, front_end, mut texts) = (self.languages.tree, self.languages.of(self.function), Vec::new());
        for file in front_end.quoted_files(self.function) {
            let disclosure = tree.file(file).disclosure;
            if disclosure == Disclosure::Everything {
                continue;
            }
            let text = tree.read(file).unwrap_or_default();
            if disclosure == Disclosure::Nothing {
                self.hidden_words.extend(identifiers(&front_end.without_literals(Some(file), &text)).map(String::from));
            }
            self.has_cut = true;
            texts.push(text);
        }
        texts
    }

    fn is_revealed_by(&self, quotation: &str) -> bool {
        if !self.has_cut {
            return false;
        }
        let texts = || self.shown.iter().map(|text| &**text).chain([self.source]);
        // A long quotation is cut, also within a string or a word.
        let whole = quotation.split("...").next().unwrap_or_default();
        let cut_word = identifiers(whole).next_back().filter(|word| whole != quotation && whole.ends_with(word));
        let is_hidden = |word: &&str| {
            let is_cut_from = |hidden: &String| hidden.starts_with(word);
            self.hidden_words.contains(*word) || cut_word == Some(*word) && self.hidden_words.iter().any(is_cut_from)
        };
        let is_shown_word = |word: &str| texts().flat_map(identifiers).any(|shown| shown == word);
        if !identifiers(quotation).filter(is_hidden).all(is_shown_word) {
            return true;
        }
        let is_shown_string = |string: &str| {
            let opening = format!("\"{}", string.trim_end_matches("..."));
            texts().any(|text| text.contains(&opening))
        };
        // Quotes that are escaped, raw or in a character do not pair up, and then every piece may be a string.
        let is_plain = !["\\\"", "'\"", "R\""].iter().any(|mark| quotation.contains(mark));
        let is_written = texts().any(|text| text.contains(quotation));
        let lists_characters = quotation.contains("','") || quotation.contains("', '");
        !is_written
            && (lists_characters
                || !quotation.split('"').skip(1).step_by(if is_plain { 2 } else { 1 }).all(is_shown_string))
    }
}
