//! Removes from declarations the macros that are defined nowhere: export, calling-convention and framework macros.
//!
//! A declaration has one type and one name. Whatever else stands among them must have been a macro, and the
//! likeliest words are dropped until the count is right.

mod declarators;

use bumpalo::Bump;
use smallvec::SmallVec;

use super::super::keywords::{is_cpp_keyword, is_keyword, is_specifier, is_tag_word, is_type_word};
use super::super::{lex::Class, preprocess::Token};
use super::chunks::{class_name, old_style_body};
use super::{after_angles, after_group, bodies, looks_like_macro, text_at};

pub(super) fn tidy<'a>(tokens: &[Token<'a>], cpp: bool, class: Option<&'a str>, arena: &'a Bump) -> Vec<Token<'a>> {
    let mut tidier = Tidier { out: Vec::with_capacity(tokens.len()), cpp, arena };
    tidier.declarations(tokens, class);
    tidier.out
}

struct Tidier<'a> {
    out: Vec<Token<'a>>,
    cpp: bool,
    arena: &'a Bump,
}

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place<'a> {
    File,
    Class(&'a str),
    Parameter,
}

/// A possibly qualified name among a declaration's words, as a range of the output.
#[derive(Clone, Copy)]
struct Name {
    start: usize,
    end: usize,
    after_pointer: bool,
}

fn may_follow_parameters(word: &str) -> bool {
    matches!(word, "const" | "noexcept" | "override" | "final" | "try" | "requires" | "throw" | "mutable")
}

impl<'a> Tidier<'a> {
    fn is_name(&self, token: &Token) -> bool {
        token.class == Class::Word && !is_keyword(token.text) && !(self.cpp && is_cpp_keyword(token.text))
    }

    fn declarations(&mut self, tokens: &[Token<'a>], class: Option<&'a str>) {
        let mut at = 0;
        while at < tokens.len() {
            // With it, `void f() {};` would be a field with an initializer.
            if tokens[at].text == ";" && self.cpp && class.is_some() {
                at += 1;
                continue;
            }
            at += self.declaration(&tokens[at..], class.map_or(Place::File, Place::Class)).max(1);
        }
    }

    /// Copies one declaration, and gives how many tokens it had.
    fn declaration(&mut self, tokens: &[Token<'a>], place: Place<'a>) -> usize {
        let first = self.out.len();
        let mut names = SmallVec::<[Name; 4]>::new();
        let (mut at, mut typed, mut after_pointer) = (0, false, false);
        while let Some(&token) = tokens.get(at) {
            let next = text_at(tokens, at + 1);
            match token.text {
                "public" | "protected" | "private" if self.cpp => {
                    self.out.truncate(first);
                    self.out.extend([token, token.respelt(":", Class::Punct)]);
                    return at + 1 + tokens[at..].iter().take(3).position(|it| it.text == ":").unwrap_or(0);
                }
                // An explicit instantiation defines nothing new.
                "extern" if self.cpp && next == "template" => return at + self.skip_statement(&tokens[at..]),
                "template" if self.cpp && at == 0 && next != "<" && place == Place::File => {
                    return self.skip_statement(tokens);
                }
                "requires" if self.cpp && at > 0 && tokens[at - 1].text.ends_with('>') => {
                    let end = self.after_constraint(tokens, at + 1);
                    self.out.extend(&tokens[at..end]);
                    at = end;
                    continue;
                }
                // The grammar wants it before the other specifiers.
                "friend" if self.cpp && names.is_empty() && self.out.len() > first => {
                    let is_early = |it: &&Token| is_specifier(it.text) || is_type_word(it.text);
                    let specifiers = self.out[first..].iter().rev().take_while(is_early).count();
                    self.out.insert(self.out.len() - specifiers, token);
                    at += 1;
                    continue;
                }
                "template" | "using" | "namespace" | "concept" | "requires" if self.cpp => {
                    self.drop_names(&mut names, 0);
                    let Some(end) = after_angles(tokens, at + 1).filter(|_| token.text == "template" && next == "<")
                    else {
                        return at + self.rest(&tokens[at..], token.text == "requires");
                    };
                    self.out.extend(&tokens[at..end]);
                    at = end;
                    continue;
                }
                word if is_tag_word(word) && (self.cpp || word != "class") => {
                    self.drop_names(&mut names, 0);
                    at += self.tagged_type(&tokens[at..]);
                    typed = true;
                    continue;
                }
                "decltype" if next == "(" => {
                    let end = after_group(tokens, at + 1);
                    self.out.extend(&tokens[at..end]);
                    typed |= text_at(tokens, end) != "::";
                    at = end;
                    continue;
                }
                "*" | "&" | "&&" => after_pointer = true,
                word if is_type_word(word) => typed = true,
                word if is_specifier(word) || token.class == Class::String => {}
                word if self.is_name(&token) || self.cpp && matches!(word, "::" | "~" | "operator") => {
                    let end = self.after_name(tokens, at);
                    let is_own_class = place == Place::Class(word);
                    if let Some(after) = self
                        .after_stray_macro(tokens, at, end, typed || !names.is_empty(), place)
                        .filter(|_| !is_own_class)
                    {
                        // A macro that wraps a type, as in `LIST_OF(item)* items`, stands for that type.
                        let is_type = matches!(text_at(tokens, after), "*" | "&");
                        self.out.extend(is_type.then_some(token));
                        typed |= is_type;
                        at = after;
                        continue;
                    }
                    // A label such as Qt's `signals:`, as opposed to a bit field.
                    let is_label =
                        next == ":" && !typed && tokens.get(at + 2).is_none_or(|it| it.class != Class::Number);
                    let in_class = self.cpp && matches!(place, Place::Class(_));
                    if in_class && is_label && names.iter().all(|it| self.is_macro(*it)) {
                        self.out.truncate(first);
                        return at + 2;
                    }
                    names.push(Name { start: self.out.len(), end: self.out.len() + end - at, after_pointer });
                    self.out.extend(&tokens[at..end]);
                    at = end;
                    continue;
                }
                _ => break,
            }
            self.out.push(token);
            at += 1;
        }
        let rest = &tokens[at..];
        if rest.is_empty() && place != Place::Parameter {
            self.out.truncate(first);
            return at;
        }
        at + self.declarator(rest, names, typed, first, place)
    }

    /// The index after the condition of a `requires` clause, which starts at `at`.
    fn after_constraint(&self, tokens: &[Token], mut at: usize) -> usize {
        loop {
            at = if text_at(tokens, at) == "(" { after_group(tokens, at) } else { self.after_name(tokens, at) };
            if !matches!(text_at(tokens, at), "&&" | "||" | "and" | "or") {
                return at;
            }
            at += 1;
        }
    }

    fn after_name(&self, tokens: &[Token], mut at: usize) -> usize {
        loop {
            at += tokens[at..].iter().take_while(|it| self.cpp && matches!(it.text, "::" | "~" | "template")).count();
            if self.cpp && text_at(tokens, at) == "operator" {
                let symbol = at + if text_at(tokens, at + 1) == "(" { 3 } else { 1 };
                let end = (symbol..tokens.len()).find(|&end| matches!(tokens[end].text, "(" | ";"));
                return end.unwrap_or(tokens.len());
            }
            if tokens.get(at).is_none_or(|it| it.class != Class::Word) {
                return at;
            }
            at += 1;
            if self.cpp && text_at(tokens, at) == "<" {
                at = after_angles(tokens, at).unwrap_or(at);
            }
            let rooted_next = looks_like_macro(tokens[at - 1].text)
                && tokens.get(at).is_some_and(|it| it.after_space)
                && tokens.get(at + 1).is_some_and(|it| !it.after_space);
            if text_at(tokens, at) != "::" || rooted_next {
                return at;
            }
        }
    }

    /// If `WORD(...)` at `at` is a macro and not the declarator, the index after it.
    fn after_stray_macro(
        &self,
        tokens: &[Token],
        at: usize,
        end: usize,
        after_type: bool,
        place: Place,
    ) -> Option<usize> {
        if end != at + 1 || text_at(tokens, end) != "(" || text_at(tokens, end + 1) == "*" {
            return None;
        }
        let after = after_group(tokens, end);
        let is_macro = looks_like_macro(tokens[at].text);
        let Some(next) = tokens.get(after) else { return (place != Place::Parameter || is_macro).then_some(after) };
        let starts_type =
            |it: &Token| it.class == Class::Word && !may_follow_parameters(it.text) && !looks_like_macro(it.text);
        let is_const_type = next.text == "const" && tokens.get(after + 1).is_some_and(starts_type);
        let goes_on = next.class == Class::Word && (!may_follow_parameters(next.text) || is_const_type);
        let stray = match next.text {
            "*" | "~" => true,
            _ if !self.cpp && old_style_body(tokens, end, after).is_some() => false,
            _ if after_type => goes_on && is_macro && !looks_like_macro(next.text),
            _ => goes_on,
        };
        stray.then_some(after)
    }

    /// Copies `struct NAME {...}` or `struct NAME`, and gives how many tokens that was.
    fn tagged_type(&mut self, tokens: &[Token<'a>]) -> usize {
        let mut at = if tokens[0].text == "enum" && matches!(text_at(tokens, 1), "class" | "struct") { 2 } else { 1 };
        self.out.extend(&tokens[..at]);
        let (mut names, mut end) = (SmallVec::<[(usize, usize); 2]>::new(), at);
        while tokens.get(end).is_some_and(|it| self.is_name(it) && it.text != "final" || it.text == "::") {
            let start = end;
            end = self.after_name(tokens, end).max(end + 1);
            match text_at(tokens, end) {
                "(" if looks_like_macro(tokens[start].text) && names.is_empty() && text_at(tokens, end + 1) != "*" => {
                    end = after_group(tokens, end)
                }
                "(" if looks_like_macro(tokens[start].text) && class_name(tokens, start).is_some() => {
                    end = after_group(tokens, end)
                }
                _ => names.push((start, end)),
            }
        }
        let is_head = matches!(text_at(tokens, end), "{" | "final") || text_at(tokens, end) == ":" && self.cpp;
        let real = names.iter().rfind(|name| is_head && !looks_like_macro(tokens[name.0].text));
        let name = real.or(if is_head { names.last() } else { names.first() }).copied();
        self.out.extend(name.iter().flat_map(|&(start, end)| &tokens[start..end]));
        let next = (end..tokens.len()).find(|&at| matches!(tokens[at].text, "{" | ";"));
        let Some(open) = next.filter(|&at| is_head && tokens[at].text == "{") else {
            return name.map_or(end, |name| name.1);
        };
        at = after_group(tokens, open);
        if tokens[0].text == "enum" {
            self.out.extend(&tokens[end..at]);
            return at;
        }
        self.out.extend(&tokens[end..=open]);
        let mut angles = 0;
        let is_outside_arguments = |token: &&Token| {
            angles += token.text.matches('>').count() as i32 - token.text.matches('<').count() as i32;
            angles == 0 && token.class == Class::Word
        };
        let own = name.and_then(|(start, end)| tokens[start..end].iter().rev().find(is_outside_arguments));
        self.declarations(tokens.get(open + 1..at - 1).unwrap_or_default(), Some(own.map_or("", |own| own.text)));
        self.out.push(tokens[at - 1].respelt("}", Class::Punct));
        at
    }

    fn is_macro(&self, name: Name) -> bool {
        name.end == name.start + 1 && looks_like_macro(self.out[name.start].text)
    }

    fn remove(&mut self, names: &mut SmallVec<[Name; 4]>, which: usize) {
        let gone = names.remove(which);
        self.out.drain(gone.start..gone.end);
        for name in &mut names[which..] {
            (name.start, name.end) = (name.start - (gone.end - gone.start), name.end - (gone.end - gone.start));
        }
    }

    /// Drops the names that are likeliest to be macros, until `keep` are left.
    fn drop_names(&mut self, names: &mut SmallVec<[Name; 4]>, keep: usize) {
        const MACRO_WORDS: &[&str] =
            &["API", "EXPORT", "INLINE", "CALL", "DECL", "EXTERN", "UNUSED", "CONSTEXPR", "NODISCARD"];
        while names.len() > keep {
            let last = names.len() - 1;
            let likelihood = |at: usize| {
                let (word, is_macro) = (self.out[names[at].start].text, self.is_macro(names[at]));
                let known = is_macro
                    && (word.starts_with("__") && !word.starts_with("__u")
                        || word.starts_with("__us")
                        || MACRO_WORDS.iter().any(|part| word.contains(part)));
                let (name, is_early) = (&names[at], at < last);
                let is_one_word = name.end == name.start + 1;
                (name.after_pointer && is_early, known, is_macro, is_early, is_one_word, std::cmp::Reverse(at))
            };
            let which = (0..names.len()).max_by_key(|&at| likelihood(at)).unwrap_or(0);
            self.remove(names, which);
        }
    }

    fn skip_statement(&mut self, rest: &[Token<'a>]) -> usize {
        let first = self.out.len();
        let length = self.rest(rest, false);
        self.out.truncate(first);
        length
    }

    /// Copies up to the semicolon, or to the end of a function's body, and gives the length.
    fn rest(&mut self, rest: &[Token<'a>], is_function: bool) -> usize {
        let mut at = 0;
        while let Some(token) = rest.get(at) {
            let end = if matches!(token.text, "(" | "[" | "{") { after_group(rest, at) } else { at + 1 };
            if token.text == "{" && self.cpp {
                bodies::append(&rest[at..end], &mut self.out);
            } else {
                self.out.extend(&rest[at..end]);
            }
            at = end;
            if token.text == ";"
                || token.text == "{" && is_function && !matches!(text_at(rest, at), "," | "{" | "catch" | "...")
            {
                break;
            }
        }
        at
    }
}
