//! The part of a declaration from its name on: parameters, what follows them, and blocks that a macro heads.

use smallvec::SmallVec;

use super::super::{after_angles, after_group, chunks::old_style_body, looks_like_macro, text_at};
use super::{Name, Place, Tidier, may_follow_parameters};
use crate::lang::c::lex::{Class, in_word};
use crate::lang::{c::keywords::is_keyword, c::preprocess::Token};

impl<'a> Tidier<'a> {
    /// Settles the words before `rest`, copies the rest of the declaration, and gives its length.
    pub(super) fn declarator(
        &mut self,
        rest: &[Token<'a>],
        mut names: SmallVec<[Name; 4]>,
        typed: bool,
        first: usize,
        place: Place<'a>,
    ) -> usize {
        let has_parentheses = text_at(rest, 0) == "(";
        let close = if has_parentheses { after_group(rest, 0) } else { 0 };
        // `Type (min)()`, whose parentheses only keep a macro away.
        if let [_, name, _, Token { text: "(", .. }, ..] = rest
            && self.cpp
            && close == 3
            && self.is_name(name)
            && place != Place::Parameter
            && (typed || names.iter().any(|it| !self.is_macro(*it)))
        {
            names.push(Name { start: self.out.len(), end: self.out.len() + 1, after_pointer: false });
            self.out.push(*name);
            return close + self.declarator(&rest[close..], names, typed, first, place);
        }
        let name_inside =
            has_parentheses && (matches!(text_at(rest, close), "(" | "[") || matches!(text_at(rest, 1), "*" | "&"));
        let Some(name) = names.last().copied().filter(|_| has_parentheses && !name_inside) else {
            self.drop_names(&mut names, usize::from(!typed) + usize::from(!name_inside));
            return if name_inside { self.nested_declarator(rest, close) } else { self.rest(rest, false) };
        };
        let spelt: SmallVec<[&str; 8]> = self.out[name.start..name.end].iter().map(|token| token.text).collect();
        let is_conversion = self.cpp
            && spelt.windows(2).any(|pair| {
                pair[0] == "operator"
                    && (in_word(pair[1].as_bytes()[0]) || pair[1] == "::")
                    && !matches!(pair[1], "new" | "delete" | "co_await")
            });
        let needs_no_type = self.cpp
            && match spelt[..] {
                _ if is_conversion => true,
                [.., "~", _] => true,
                [only] => place == Place::Class(only),
                [.., "::", last] => spelt.iter().filter(|part| **part == last).count() > 1,
                _ => false,
            };
        names.pop();
        let keep = usize::from(!typed && !needs_no_type);
        if names.len() > keep && self.is_macro(name) && names.iter().all(|it| !self.is_macro(*it)) {
            // `int count GUARDED_BY(lock);`
            self.out.truncate(name.start);
            return close + self.rest(&rest[close..], false);
        }
        self.drop_names(&mut names, keep);
        if names.len() < keep {
            let is_block = text_at(rest, close) == "{";
            // With no type, only an old C definition is a function.
            let is_statement = text_at(rest, close) == ";";
            if spelt.len() == 1 && (looks_like_macro(spelt[0]) || place == Place::File && (self.cpp || is_statement)) {
                self.out.truncate(first);
                if !is_block {
                    return close + self.skip_statement(&rest[close..]);
                }
                self.name_block(rest[0].respelt(spelt[0], Class::Word), &rest[..close]);
                return close + self.rest(&rest[close..], true);
            }
            self.out.insert(first, self.out[first].respelt("int", Class::Word));
        }
        if is_conversion && spelt[0] != "operator" {
            // After one of these the parser takes `Class::operator` for a type.
            let head = self.out.split_off(first);
            self.out.extend(head.into_iter().filter(|it| !matches!(it.text, "inline" | "constexpr" | "consteval")));
        }
        if self.cpp && place == Place::File && text_at(rest, close) == ";" && holds_values(&rest[..close]) {
            return self.rest(rest, false);
        }
        if let Some(body) = old_style_body(rest, 0, close).filter(|_| !self.cpp) {
            self.parameters(&prototype(&rest[..close], &rest[close..body]));
            return body + self.rest(&rest[body..], true);
        }
        self.parameters(&rest[..close]);
        let mut at = close;
        while let Some(token) =
            rest.get(at).filter(|it| it.class == Class::Word && it.text != "requires" || matches!(it.text, "&" | "&&"))
        {
            at += 1;
            if may_follow_parameters(token.text) || token.class != Class::Word {
                self.out.push(*token);
            } else if text_at(rest, at) == "(" {
                at = after_group(rest, at);
            }
        }
        // The grammar takes no `= delete` after `auto` or a specialization's arguments. It is read as a prototype.
        let is_rare =
            || self.out[first..].iter().any(|it| it.text == "auto") || spelt.last().is_some_and(|it| it.ends_with('>'));
        if self.cpp && [text_at(rest, at), text_at(rest, at + 1)] == ["=", "delete"] && is_rare() {
            at += 2;
        }
        at + self.rest(&rest[at..], true)
    }

    /// `(CALLBACK* name)(...)`.
    fn nested_declarator(&mut self, rest: &[Token<'a>], close: usize) -> usize {
        let stray = |at: usize| {
            rest[at].class == Class::Word
                && !is_keyword(rest[at].text)
                && at <= 2
                && (text_at(rest, at + 1) == "*" || rest.get(at + 1).is_some_and(|it| self.is_name(it)))
        };
        let kept: SmallVec<[Token; 8]> = (0..close).filter(|&at| !stray(at)).map(|at| rest[at]).collect();
        self.out.extend(kept);
        let end = if text_at(rest, close) == "(" { after_group(rest, close) } else { close };
        self.parameters(&rest[close..end]);
        end + self.rest(&rest[end..], end > close)
    }

    /// Makes `TEST(Suite, Name) {` the function `Suite::Name`, which sees the members of a fixture called `Suite`.
    fn name_block(&mut self, word: Token<'a>, group: &[Token<'a>]) {
        let punct = |text| word.respelt(text, Class::Punct);
        self.out.push(word.respelt("void", Class::Word));
        match group {
            [_, suite, comma, name, _]
                if self.cpp && comma.text == "," && self.is_name(suite) && self.is_name(name) =>
            {
                self.out.extend([*suite, punct("::"), *name]);
            }
            _ => {
                let argument = group.iter().skip(1).take_while(|it| it.text != ",");
                let first = argument.flat_map(|it| it.text.split(|c: char| !c.is_ascii_alphanumeric()));
                let parts: Vec<_> = [word.text].into_iter().chain(first).filter(|part| !part.is_empty()).collect();
                self.out.push(word.respelt(self.arena.alloc_str(&parts.join("_")), Class::Word));
            }
        }
        self.out.extend([punct("("), punct(")")]);
    }

    fn parameters(&mut self, group: &[Token<'a>]) {
        let [open, inner @ .., close] = group else { return self.out.extend(group) };
        self.out.push(*open);
        let (mut start, mut at) = (0, 0);
        while start < inner.len() {
            match text_at(inner, at) {
                "(" | "[" | "{" => at = after_group(inner, at),
                "<" if self.cpp => at = after_angles(inner, at).unwrap_or(at + 1),
                "," | "" => {
                    let used = self.declaration(&inner[start..at], Place::Parameter);
                    self.out.extend(inner[(start + used).min(at)..].iter().take((at + 1).saturating_sub(start + used)));
                    at += 1;
                    start = at;
                }
                _ => at += 1,
            }
        }
        self.out.push(*close);
    }
}

/// Whether the parentheses after a name hold an object's arguments, since a string is in them and is no default.
fn holds_values(group: &[Token]) -> bool {
    group.iter().any(|it| it.class == Class::String) && group.iter().all(|it| it.text != "=")
}

/// Rewrites `(a, b)` and `char *a; int b;` as `(char *a, int b)`, since the grammar takes only some of the old forms.
fn prototype<'a>(names: &[Token<'a>], declarations: &[Token<'a>]) -> Vec<Token<'a>> {
    let declaration_of = |name: &Token<'a>| {
        let mentions = |tokens: &&[Token]| tokens.iter().any(|token| token.text == name.text);
        let statement = declarations.split(|token| token.text == ";").find(mentions)?;
        let starts_declarator =
            |token: &Token| matches!(token.text, "*" | "(") || names.iter().any(|it| it.text == token.text);
        let (specifiers, declarators) = statement.split_at(statement.iter().position(starts_declarator)?);
        let own = if declarators.iter().any(|token| token.text == "(") {
            declarators
        } else {
            declarators.split(|token| token.text == ",").find(mentions)?
        };
        Some([specifiers, own].concat())
    };
    let typed = |token: &Token<'a>| match token.class {
        Class::Word => declaration_of(token).unwrap_or_else(|| vec![token.respelt("int", Class::Word), *token]),
        _ => vec![*token],
    };
    names.iter().flat_map(typed).collect()
}
