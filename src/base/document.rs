//! What is searched of one symbol or roll-up: its words for the keyword index, and the passages to embed.

use std::hash::Hash;

use foldhash::HashSet;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::base::rows::SearchHit;
use crate::base::words::{identifiers, words};

/// A passage fits the smallest embedding models, which were trained on a few hundred tokens.
const SOURCE_PASSAGE_WORDS: usize = 128;
const SUMMARY_PASSAGE_WORDS: usize = 256;
/// Bounds a passage of data, whose words may be of any length.
const PASSAGE_BYTES: usize = 2000;
/// Tests repeat the words of what they test, and BM25 favours a macro or a constant for being short.
const LESSER_WEIGHT: f64 = 0.7;

/// Lower-case words between spaces, for each column of the keyword index.
#[derive(Debug, Hash)]
pub(crate) struct Words {
    pub name: String,
    pub summary: String,
    pub prose: String,
    pub conditions: String,
    pub code: String,
    pub path: String,
}

#[derive(Debug)]
pub(crate) struct Document {
    pub heading: SearchHit,
    pub words: Words,
    pub passages: Vec<String>,
    /// What its score is multiplied by.
    pub weight: f64,
}

/// The text of a symbol.
#[derive(Default)]
pub(crate) struct Material<'a> {
    /// The lines above its definition and its prototypes.
    pub above: Vec<&'a str>,
    pub source: &'a [&'a str],
    pub conditions: Vec<String>,
    pub is_function: bool,
    pub is_test: bool,
}

impl Document {
    pub(crate) fn new(heading: SearchHit, material: &Material) -> Self {
        let mut seen = HashSet::default();
        let lines = material.above.iter().chain(material.source).map(|line| line.trim());
        let (prose, code): (Vec<_>, Vec<_>) = lines.filter(|line| seen.insert(*line)).partition(|line| is_prose(line));
        // Each identifier counts once, so that a long function does not lose to a short one by its length alone.
        let mut seen = HashSet::default();
        let code = code.into_iter().flat_map(identifiers).filter(|identifier| seen.insert(*identifier));
        let (name, prose, code) = (split([&*heading.qualified_name]), split(prose), split(code));

        let mut passages = Vec::new();
        if material.is_function {
            let mut seen: HashSet<_> = name.split(' ').collect();
            let code: Vec<_> = code.split(' ').filter(|word| seen.insert(word)).collect();
            passages.push(passage(&format!("{name}: {prose} {}", code.join(" ")), SOURCE_PASSAGE_WORDS));
        }
        if !heading.summary.is_empty() {
            passages.push(passage(&format!("{name}: {}", heading.summary), SUMMARY_PASSAGE_WORDS));
        }
        let words = Words {
            name,
            summary: split([&*heading.summary]),
            prose,
            conditions: split(material.conditions.iter().map(String::as_str)),
            code,
            path: split([&*heading.file]),
        };
        let is_minor = !material.is_function && heading.summary.is_empty();
        let weight = LESSER_WEIGHT.powi(i32::from(is_minor) + i32::from(material.is_test));
        Self { heading, words, passages, weight }
    }

    /// A hash of all but its lines.
    pub fn digest(&self) -> i64 {
        let SearchHit { kind, name, qualified_name, file, summary, .. } = &self.heading;
        let mut hasher = Xxh3Default::new();
        (kind, name, qualified_name, file, summary, &self.words, &self.passages, self.weight.to_bits())
            .hash(&mut hasher);
        hasher.digest().cast_signed()
    }
}

/// What a passage's vectors are stored under.
pub(crate) fn text_key(text: &str) -> i64 {
    xxh3_64(text.as_bytes()).cast_signed()
}

fn split<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    texts.into_iter().flat_map(words).collect::<Vec<_>>().join(" ")
}

pub(crate) fn passage(text: &str, most_words: usize) -> String {
    let mut text = text.split_whitespace().take(most_words).collect::<Vec<_>>().join(" ");
    text.truncate(text.floor_char_boundary(PASSAGE_BYTES));
    text
}

/// Whether a line reads as part of a sentence, which finds comments in any language. A wrong guess only moves
/// words to a column of another weight.
fn is_prose(line: &str) -> bool {
    let (mut plain, mut all) = (0, 0);
    for token in line.split_whitespace().filter(|token| token.contains(char::is_alphanumeric)) {
        let word = token.trim_end_matches(['.', ',', ':', '?']);
        plain += usize::from(word.chars().all(|letter| letter.is_alphabetic() || letter == '-' || letter == '\''));
        all += 1;
    }
    plain >= 2 && plain * 4 >= all * 3 && !line.contains('=')
}
