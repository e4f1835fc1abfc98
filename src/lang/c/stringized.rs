//! The code that macros turn into strings with `#`, as `word` in `STR(word)`. It is withheld as a string is.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::lex::{Class, Lexeme, Lexer};
use crate::base::model::Definition;
use crate::lang::censor::WITHHELD_STRING;

/// How many macros that only name another are followed. They may form a circle.
const MAX_ALIASES: usize = 8;

/// The new text of each definition that has such code, by its old one.
pub(super) fn blank(source: &str, definitions: &[&Definition]) -> HashMap<Arc<str>, String> {
    let texts = definitions.iter().map(|it| &*it.text).chain([source]);
    let pieces: Vec<_> = texts.map(Piece::all_in).collect();
    let all: Vec<_> = pieces.iter().flatten().collect();
    let macros = Macros::new(&all);
    let spelt_out = macros.spelt_out(&all);

    let mut blanked = HashMap::default();
    for (definition, pieces) in definitions.iter().zip(&pieces) {
        let (mut text, mut from) = (String::new(), 0);
        for piece in pieces {
            let mut ranges = macros.stringized_arguments(piece);
            if spelt_out.contains(piece.name) && !piece.body.iter().all(is_arithmetic) {
                ranges.insert(0, 0..piece.body.len());
            }
            for tokens in ranges.into_iter().map(|range| &piece.body[range]) {
                if tokens.iter().any(|token| piece.is_own_text(token)) && from <= tokens[0].offset as usize {
                    text.extend([&definition.text[from..tokens[0].offset as usize], WITHHELD_STRING]);
                    from = tokens[tokens.len() - 1].end() as usize;
                }
            }
        }
        if from > 0 {
            blanked.insert(definition.text.clone(), text + &definition.text[from..]);
        }
    }
    blanked
}

/// The lexer also takes `10.0.0.1` and `1password` for numbers.
fn is_arithmetic(token: &Lexeme) -> bool {
    token.class == Class::Punct || token.text.trim_end_matches(['u', 'U', 'l', 'L']).parse::<u64>().is_ok()
}

/// Whether it is a library's macro that makes a string, which may be defined in a header that is not read.
fn is_named_as_stringizer(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with("stringify") || name.ends_with("stringize") || matches!(&*name, "__string" | "__xstring")
}

/// A `#define`, or other code, which has no name.
#[derive(Default)]
struct Piece<'t> {
    name: &'t str,
    params: Vec<&'t str>,
    body: Vec<Lexeme<'t>>,
}

impl<'t> Piece<'t> {
    fn all_in(text: &'t str) -> Vec<Self> {
        let (mut pieces, mut lexer) = (vec![Self::default()], Lexer::new(text));
        while let Some(token) = lexer.next() {
            if token.opens_directive() {
                let line: Vec<_> = std::iter::from_fn(|| lexer.next_in_line()).collect();
                pieces.extend([Self::of_directive(&line), Self::default()]);
            } else if let Some(code) = pieces.last_mut() {
                code.body.push(token);
            }
        }
        pieces
    }

    fn of_directive(line: &[Lexeme<'t>]) -> Self {
        let [Lexeme { text: "define", .. }, name, rest @ ..] = line else { return Self::default() };
        let has_params = rest.first().is_some_and(|open| open.text == "(" && !open.after_space);
        let close = rest.iter().position(|token| has_params && token.text == ")");
        let (head, body) = rest.split_at(close.map_or(0, |at| at + 1));
        let mut params = Vec::new();
        for pair in head.windows(2) {
            if pair[1].class == Class::Word {
                params.push(pair[1].text);
            } else if pair[1].text == "..." && pair[0].class != Class::Word {
                params.push("__VA_ARGS__");
            }
        }
        Self { name: name.text, params, body: body.to_vec() }
    }

    fn is_own_text(&self, token: &Lexeme) -> bool {
        token.class != Class::Punct && !self.params.contains(&token.text)
    }
}

struct Macros<'p> {
    by_name: HashMap<&'p str, &'p Piece<'p>>,
    /// The parameters that only ever become strings, by macro and position. One that is also code, as an assert's, is not here.
    stringized: HashSet<(&'p str, usize)>,
}

impl<'p> Macros<'p> {
    fn new(pieces: &[&'p Piece<'p>]) -> Self {
        let defines = || pieces.iter().copied().filter(|piece| !piece.name.is_empty());
        let mut macros = Self { by_name: defines().map(|it| (it.name, it)).collect(), stringized: HashSet::default() };
        // Each round finds the macros that hand a parameter to one found before.
        loop {
            let known = macros.stringized.len();
            for piece in defines().filter(|piece| !piece.params.is_empty()) {
                let arguments = macros.stringized_arguments(piece);
                let is_string = |at: usize| {
                    at > 0 && piece.body[at - 1].text == "#" || arguments.iter().any(|range| range.contains(&at))
                };
                for (position, param) in piece.params.iter().enumerate() {
                    let mut uses = (0..piece.body.len()).filter(|&at| piece.body[at].text == *param).peekable();
                    if uses.peek().is_some() && uses.all(is_string) {
                        macros.stringized.insert((piece.name, position));
                    }
                }
            }
            if macros.stringized.len() == known {
                return macros;
            }
        }
    }

    fn stringizes(&self, mut name: &'p str, position: usize) -> bool {
        for _ in 0..MAX_ALIASES {
            let Some(piece) = self.by_name.get(name) else { return is_named_as_stringizer(name) };
            match (piece.params.len(), &piece.body[..]) {
                (0, [alias]) => name = alias.text,
                (0, _) => break,
                // A variadic macro's last parameter takes the rest.
                (count, _) => return self.stringized.contains(&(name, position.min(count - 1))),
            }
        }
        false
    }

    /// Places in the piece's body, outer ones first.
    fn stringized_arguments(&self, piece: &Piece<'p>) -> Vec<Range<usize>> {
        // For each open parenthesis: the name before it, and the position and start of the argument being read.
        let (mut open, mut arguments) = (Vec::new(), Vec::new());
        for (at, token) in piece.body.iter().enumerate() {
            if token.text == "(" {
                open.push((piece.body[at.saturating_sub(1)].text, 0, at + 1));
            } else if matches!(token.text, "," | ")")
                && let Some((name, position, start)) = open.pop()
            {
                arguments.push((name, position, start..at));
                if token.text == "," {
                    open.push((name, position + 1, at + 1));
                }
            }
        }
        // A long definition is cut, also within an argument.
        arguments.extend(open.into_iter().map(|(name, position, start)| (name, position, start..piece.body.len())));
        arguments.retain(|(name, position, _)| self.stringizes(name, *position));
        arguments.sort_by_key(|it| it.2.start);
        arguments.into_iter().map(|it| it.2).collect()
    }

    /// The macros whose bodies end up in a string, as that of `KEY` does in `XSTR(KEY)`.
    fn spelt_out(&self, pieces: &[&'p Piece<'p>]) -> HashSet<&'p str> {
        let mut open = Vec::new();
        for &piece in pieces {
            open.extend(self.stringized_arguments(piece).into_iter().map(|range| (piece, range)));
        }
        let mut names = HashSet::default();
        while let Some((piece, range)) = open.pop() {
            for token in piece.body[range].iter().filter(|token| piece.is_own_text(token)) {
                if let Some(&inner) = self.by_name.get(token.text)
                    && names.insert(inner.name)
                {
                    open.push((inner, 0..inner.body.len()));
                }
            }
        }
        names
    }
}
