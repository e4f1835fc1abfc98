//! Meson's values, as far as they are known, and what operators and methods make of them.

use super::super::locate;
use super::super::truth::{self, Truth, UNKNOWN, Word, only};

/// A longer string is no path or flag.
const MAX_FORMATTED_BYTES: usize = 4096;

#[derive(Clone)]
pub(super) enum Value {
    Flag(Truth),
    /// The strings that it may be.
    Text(Vec<Word>),
    /// An array, with those within it flattened. A dependency is the list of its sources and flags.
    List(Vec<Word>),
    Dict(Vec<(String, Vec<Word>)>),
}

impl Value {
    pub fn unknown() -> Self {
        Self::Text(vec![Word::unknown()])
    }

    pub fn text(text: impl Into<String>, certainty: Truth) -> Self {
        Self::Text(vec![Word::new(text, certainty)])
    }

    /// What may have been made from any of the words.
    pub fn derived(words: Vec<Word>) -> Self {
        let bears_on_build = |word: &Word| word.text.starts_with("-U") || word.text.contains('.');
        let words = words.into_iter().filter(bears_on_build).chain([Word::unknown()]);
        Self::List(truth::distinct(&only(Truth::Unknown, words)))
    }

    pub fn words(&self) -> Vec<Word> {
        match self {
            Self::Flag(_) => vec![Word::unknown()],
            Self::Text(words) | Self::List(words) => words.clone(),
            Self::Dict(entries) => only(Truth::Unknown, entries.iter().flat_map(|entry| entry.1.clone())),
        }
    }

    pub fn truth(&self) -> Truth {
        if let Self::Flag(truth) = self { *truth } else { Truth::Unknown }
    }

    /// Its text, and how certain that is.
    pub fn known(&self) -> (String, Truth) {
        if let Self::Text(words) = self { truth::joined(words) } else { (UNKNOWN.into(), Truth::Unknown) }
    }

    /// What a variable holds after it is set to `new` in an arm that is taken `when`.
    pub fn assigned(old: Option<&Self>, new: Self, when: Truth) -> Self {
        let before = || old.map(Self::words).unwrap_or_default();
        match (old, new) {
            (_, new) if when == Truth::Always => new,
            (None, new @ (Self::Flag(_) | Self::Dict(_))) => new,
            (Some(old @ Self::Flag(_)), new) | (Some(old), new @ Self::Flag(_)) => {
                Self::Flag(when.choose(new.truth(), old.truth()))
            }
            (Some(old @ Self::Dict(_)), _) if when < Truth::Unknown => old.clone(),
            (None | Some(Self::Text(_)), Self::Text(new)) => Self::Text(truth::assign(&before(), new, when)),
            (_, new @ Self::Dict(_)) => Self::derived([before(), new.words()].concat()),
            (_, new) => Self::List(truth::assign(&before(), new.words(), when)),
        }
    }

    fn test(&self, other: &Self, holds: impl Fn(&str, &str) -> bool) -> Self {
        let ((left, left_certainty), (right, right_certainty)) = (self.known(), other.known());
        Self::Flag(left_certainty.min(right_certainty).that(holds(&left, &right)))
    }

    fn combined(&self, other: &Self, combine: impl Fn(&str, &str) -> String) -> Self {
        let ((left, left_certainty), (right, right_certainty)) = (self.known(), other.known());
        Self::text(combine(&left, &right), left_certainty.min(right_certainty).max(Truth::ByDefault))
    }

    fn contains(&self, part: &Self) -> Truth {
        match (self, part) {
            (Self::Text(_), _) => self.test(part, |whole, part| whole.contains(part)).truth(),
            (Self::List(words), Self::Text(wanted)) => truth::contains(words, wanted),
            (Self::Dict(entries), Self::Text(wanted)) => {
                let keys: Vec<_> = entries.iter().map(|entry| Word::new(&entry.0, Truth::ByDefault)).collect();
                truth::contains(&keys, wanted)
            }
            _ => Truth::Unknown,
        }
    }

    fn entry(&self, key: &Self, fallback: Option<&Self>) -> Self {
        let (key, certainty) = key.known();
        let fallback = fallback.map(Self::words).unwrap_or_default();
        match self {
            Self::Dict(entries) if certainty > Truth::Unknown => {
                let mut words = Vec::new();
                for (name, value) in entries {
                    words.extend(only(certainty.that(*name == key), value.clone()));
                }
                let is_absent = entries.iter().all(|entry| entry.0 != key);
                Self::List([words, only(certainty.that(is_absent), fallback)].concat())
            }
            _ => Self::derived([self.words(), fallback].concat()),
        }
    }

    pub fn binary(self, operator: &str, right: Self) -> Self {
        match (operator, &self, &right) {
            ("and", ..) => Self::Flag(self.truth().min(right.truth())),
            ("or", ..) => Self::Flag(self.truth().max(right.truth())),
            ("==", Self::Flag(a), Self::Flag(b)) => Self::Flag(a.choose(*b, !*b)),
            ("==", ..) => self.test(&right, |a, b| a == b),
            ("!=", ..) => Self::Flag(!self.binary("==", right).truth()),
            ("in", ..) => Self::Flag(right.contains(&self)),
            ("not", ..) => Self::Flag(!right.contains(&self)),
            ("[", ..) => self.entry(&right, None),
            ("+", Self::Dict(a), Self::Dict(b)) => Self::Dict([&a[..], b].concat()),
            ("+", Self::List(_), _) | ("+", _, Self::List(_)) => Self::List([self.words(), right.words()].concat()),
            ("+", Self::Text(_), Self::Text(_)) if right.known().0.parse::<i64>().is_err() => {
                self.combined(&right, |a, b| format!("{a}{b}"))
            }
            ("/", Self::Text(_), Self::Text(_)) if right.known().0.parse::<i64>().is_err() => {
                self.combined(&right, |a, b| if a.is_empty() { b.into() } else { locate(a, b) })
            }
            ("<" | ">" | "<=" | ">=", ..) => Self::Flag(Truth::Unknown),
            _ => Self::derived([self.words(), right.words()].concat()),
        }
    }

    /// With each `@name@` replaced.
    pub fn formatted(&self, value_of: impl Fn(&str) -> Option<Self>) -> Self {
        let ((template, mut certainty), mut text) = (self.known(), String::new());
        for (at, part) in template.split('@').enumerate() {
            if at % 2 == 0 {
                text += part;
                continue;
            }
            let (value, own) = value_of(part).unwrap_or_else(Self::unknown).known();
            (text, certainty) = (text + &value, certainty.min(own));
            if text.len() > MAX_FORMATTED_BYTES {
                return Self::unknown();
            }
        }
        Self::text(text, certainty.max(Truth::ByDefault))
    }

    pub fn method(&self, name: &str, arguments: &[Self]) -> Self {
        let is = |word: &str| self.test(&Self::text(word, Truth::Always), |a, b| a == b);
        match (name, self, arguments) {
            ("contains" | "has_key", _, [part]) => Self::Flag(self.contains(part)),
            ("startswith", _, [start]) => self.test(start, |a, b| a.starts_with(b)),
            ("endswith", _, [end]) => self.test(end, |a, b| a.ends_with(b)),
            ("enabled" | "disabled" | "auto", ..) => is(name),
            ("allowed", ..) => Self::Flag(!is("disabled").truth()),
            ("get", _, [key, rest @ ..]) => self.entry(key, rest.first()),
            ("to_lower", Self::Text(_), _) => self.combined(self, |text, _| text.to_lowercase()),
            ("to_upper", Self::Text(_), _) => self.combined(self, |text, _| text.to_uppercase()),
            ("format", Self::Text(_), _) => self.formatted(|name| arguments.get(name.parse::<usize>().ok()?).cloned()),
            // The compiler's checks give back those of their flags that it takes.
            _ => Self::derived(self.words().into_iter().chain(arguments.iter().flat_map(Self::words)).collect()),
        }
    }
}
