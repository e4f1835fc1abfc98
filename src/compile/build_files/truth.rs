//! Values that are only partly known: lists in which each word says under which builds it is there.

use foldhash::HashMap;

/// Stands in a word for text that is not known.
pub(super) const UNKNOWN: &str = "\u{1}";

/// Whether something holds in a build for the target. `min` is "and", and `max` is "or".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    /// Only for another system.
    Never,
    /// Only if an option is changed.
    NotByDefault,
    /// It takes running something to tell.
    Unknown,
    ByDefault,
    Always,
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Never => Self::Always,
            Self::NotByDefault => Self::ByDefault,
            Self::Unknown => Self::Unknown,
            Self::ByDefault => Self::NotByDefault,
            Self::Always => Self::Never,
        }
    }
}

impl Truth {
    /// The outcome of a test on values that are as certain as `self`.
    pub fn that(self, holds: bool) -> Self {
        if holds { self } else { !self }
    }

    pub fn certainty(self) -> Self {
        self.max(!self)
    }

    /// `then` where `self` holds, and else `otherwise`.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        self.min(then).max((!self).min(otherwise)).max(then.min(otherwise))
    }
}

#[derive(Debug, Clone)]
pub(super) struct Word {
    pub text: String,
    pub truth: Truth,
}

impl Word {
    pub fn new(text: impl Into<String>, truth: Truth) -> Self {
        Self { text: text.into(), truth }
    }

    pub fn unknown() -> Self {
        Self::new(UNKNOWN, Truth::Always)
    }

    /// Whether it may be there in a default build.
    pub fn is_live(&self) -> bool {
        self.truth >= Truth::Unknown
    }

    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self::new(text, self.truth)
    }
}

/// The words, there only where `when` holds.
pub(super) fn only(when: Truth, words: impl IntoIterator<Item = Word>) -> Vec<Word> {
    words.into_iter().map(|word| Word { truth: word.truth.min(when), ..word }).collect()
}

/// What a variable holds after it is set to `new` in an arm that is taken `when`.
pub(super) fn assign(old: &[Word], new: Vec<Word>, when: Truth) -> Vec<Word> {
    if when == Truth::Always {
        return new;
    }
    let mut truths = HashMap::<&str, [Truth; 2]>::default();
    for (side, word) in new.iter().map(|it| (0, it)).chain(old.iter().map(|it| (1, it))) {
        let truth = &mut truths.entry(&word.text).or_insert([Truth::Never; 2])[side];
        *truth = word.truth.max(*truth);
    }
    let merged = |word: &Word| {
        let [then, otherwise] = truths.remove(word.text.as_str())?;
        Some(Word::new(&word.text, when.choose(then, otherwise)))
    };
    old.iter().chain(&new).filter_map(merged).collect()
}

/// Each word once, as true as it is at best.
pub(super) fn distinct(words: &[Word]) -> Vec<Word> {
    assign(words, Vec::new(), Truth::Never)
}

/// A variable as an arm that is not taken sees it: with what such arms gave it.
pub(super) fn seen_from(arm: Truth, words: &[Word]) -> Vec<Word> {
    let seen = |word: &Word| {
        let is_own = arm < Truth::Unknown && word.truth == arm;
        Word::new(&word.text, if is_own { Truth::ByDefault } else { word.truth })
    };
    words.iter().map(seen).collect()
}

/// The words of a default build between semicolons, with `UNKNOWN` for each that may be there, and how certain that is.
pub(super) fn joined(words: &[Word]) -> (String, Truth) {
    let live = words.iter().filter(|word| word.is_live() && (word.truth == Truth::Unknown || !word.text.is_empty()));
    let texts: Vec<_> = live.map(|word| if word.truth == Truth::Unknown { UNKNOWN } else { &word.text }).collect();
    let text = texts.join(";");
    let certainty = words.iter().map(|word| word.truth.certainty()).min().unwrap_or(Truth::Always);
    let certainty = if text.contains(UNKNOWN) { Truth::Unknown } else { certainty };
    (text, certainty)
}

/// The same as one word.
pub(super) fn single(words: &[Word]) -> Word {
    let (text, certainty) = joined(words);
    Word::new(text, certainty.max(Truth::ByDefault))
}

/// Whether a list has a word.
pub(super) fn contains(words: &[Word], wanted: &[Word]) -> Truth {
    let (text, certainty) = joined(wanted);
    let truth = |word: &Word| {
        if word.text.contains(UNKNOWN) {
            word.truth.min(Truth::Unknown)
        } else if word.text == text {
            word.truth
        } else if word.truth.certainty() == Truth::Always {
            Truth::Never
        } else {
            Truth::NotByDefault
        }
    };
    words.iter().map(truth).max().unwrap_or(Truth::Never).clamp(!certainty, certainty)
}
