//! What a body does with its parameters, and the constants in it, read from its expanded tokens.

use foldhash::{HashMap, HashSet};

use super::super::constants::{Constants, split};
use super::super::ir::{Entity, Traits};
use super::super::lex::Class;
use super::super::lower::Origins;
use super::super::parse::{after_group, body_start};
use super::super::preprocess::{Defined, Token, unquote};
use super::super::resolve::{Scope, Want};
use super::super::script::Action;
use super::super::workspace::Workspace;
use super::{Subject, examine};
use crate::base::model::{ConnectionType, Incidental};
use crate::base::words::{listed, words};
use crate::lang::types::{Constant, Event, Literal, Usage, Use};
use crate::lang::{Function, incidental};

const MAX_CONSTANTS: usize = 64;
const MAX_TEXT_BYTES: usize = 64;
const MAX_FAMILY: usize = 32;

/// Those that write all of what their first argument points to.
const FILLING: &str = "memset memcpy memmove bzero explicit_bzero ZeroMemory RtlZeroMemory";

const TAKING_PATHS: &str = "fopen fopen64 freopen open open64 openat creat remove rename unlink mkdir rmdir \
    ifstream ofstream fstream filesystem";

pub(crate) fn usages<'w>(workspace: &'w Workspace<'w>, functions: &[Function]) -> Vec<Usage> {
    examine(workspace, functions, |subject| {
        let calls = subject.resolver.calls(subject.item).calls;
        let direct = calls.iter().filter(|call| call.connection_type == ConnectionType::Direct);
        let callees =
            direct.filter_map(|call| Some((call.name.as_str().rsplit("::").next()?, call.target.function()?)));
        let tokens = &subject.tokens[body_start(subject.tokens).unwrap_or(subject.tokens.len())..];
        let constants = Constants::new(subject.workspace, subject.source);
        Reading { subject, tokens, constants, callees: callees.collect(), around: brackets_around(tokens) }.usage()
    })
}

/// For each token, the place of the innermost bracket that is open before it.
fn brackets_around(tokens: &[Token]) -> Vec<Option<usize>> {
    let (mut open, mut around) = (Vec::new(), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        around.push(open.last().copied());
        match token.text {
            "(" | "[" | "{" => open.push(at),
            ")" | "]" | "}" => drop(open.pop()),
            _ => {}
        }
    }
    around
}

struct Reading<'s, 'w> {
    subject: &'s Subject<'s, 'w>,
    tokens: &'s [Token<'s>],
    constants: Constants<'s, 'w>,
    callees: Vec<(&'s str, Function)>,
    around: Vec<Option<usize>>,
}

impl<'s> Reading<'s, '_> {
    fn usage(&self) -> Usage {
        let params = self.subject.item.decl().function().map_or(&[][..], |function| &function.params);
        let places = |word| (0..self.tokens.len()).filter(move |&at| self.text(at) == word);
        let returned = |at: usize| {
            let length = self.tokens[at..].iter().position(|it| it.text == ";")?;
            self.constants.evaluate(&self.tokens[at + 1..at + length], self.subject.item)
        };
        let globals = self.names(false).into_iter().filter(|name| self.is_global(name)).map(Into::into);
        let has_static = places("static").any(|at| !matches!(self.text(at + 1), "const" | "constexpr"));
        Usage {
            parameters: params.iter().map(|param| self.use_of(param.name.as_str())).collect(),
            deletes_this: places("delete").any(|at| self.text(at + 1) == "this"),
            constants: self.all_constants(),
            returned: places("return").map(returned).collect(),
            has_goto: places("goto").next().is_some(),
            callees: self.callees.iter().map(|callee| callee.1).collect(),
            members: self.names(true).into_iter().map(Into::into).collect(),
            globals: globals.chain(has_static.then(|| self.subject.item.qualified_name())).collect(),
            uses_paths: self.uses_paths(),
        }
    }

    /// The words that are members, or the others, each once.
    fn names(&self, are_members: bool) -> Vec<&'s str> {
        let is_wanted =
            |&at: &usize| self.tokens[at].class == Class::Word && matches!(self.before(at), "." | "->") == are_members;
        let mut names: Vec<_> = (0..self.tokens.len()).filter(is_wanted).map(|at| self.text(at)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn is_global(&self, name: &str) -> bool {
        let subject = self.subject;
        if subject.is_local(name) || subject.is_parameter(name) {
            return false;
        }
        subject.data_named(name, &Scope::of(subject.item), Want::Any).next().is_some_and(|item| {
            let is_field = item.parent().is_some_and(|it| it.is_class()) && !item.traits.has(Traits::STATIC);
            let Entity::Variable { ty, .. } = &item.decl().entity else { return false };
            !is_field && !item.traits.has(Traits::CONST) && (!ty.is_const || ty.pointers > ty.dimensions)
        })
    }

    /// A method such as `NewFile` may be virtual, so that its body cannot be followed.
    fn uses_paths(&self) -> bool {
        let opens_file = |name: &str| {
            let all = words(name);
            all.iter().any(|it| it == "file") && all.iter().any(|it| listed("new open create remove delete", it))
        };
        self.names(false).into_iter().any(|name| listed(TAKING_PATHS, name) && !self.subject.is_local(name))
            || self.names(true).into_iter().any(opens_file)
    }

    /// The parameter that the subscripts at these places stay below. A product may go far beyond it.
    fn bound(&self, subscripts: &[usize]) -> Option<usize> {
        let is_scaled =
            |&open: &usize| (open..after_group(self.tokens, open)).any(|at| matches!(self.text(at), "*" | "<<"));
        if subscripts.iter().any(is_scaled) {
            return None;
        }
        let params = &self.subject.item.decl().function()?.params;
        let is_index =
            |name: &str| subscripts.iter().any(|&open| self.text(open + 1) == name && self.text(open + 2) == "]");
        let is_test = |&at: &usize| {
            self.text(at) == "<" && self.text(at.wrapping_sub(2)) == ";" && matches!(self.text(at + 2), ";" | "&&")
        };
        let mut tests = (0..self.tokens.len()).filter(is_test).filter(|&at| is_index(self.before(at)));
        tests.find_map(|at| params.iter().position(|param| param.name == self.text(at + 1)))
    }

    /// Empty outside the body.
    fn text(&self, at: usize) -> &'s str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn before(&self, at: usize) -> &'s str {
        self.text(at.wrapping_sub(1))
    }

    fn is_incidental(&self, at: usize) -> Option<Incidental> {
        incidental::of_macro(self.subject.source.invocation(&self.tokens[at])?.name)
    }

    /// Whether the token before the parenthesis at `open` makes it a call's or a statement's.
    fn is_call(&self, open: usize) -> bool {
        let Some(before) = open.checked_sub(1) else { return false };
        match self.tokens[before] {
            Token { class: Class::Word, text, .. } => !matches!(text, "return" | "else" | "case"),
            Token { text: ")", .. } => self.cast_before(open).is_none() && !self.closes_condition(before),
            _ => false,
        }
    }

    fn closes_condition(&self, close: usize) -> bool {
        self.around[close].is_some_and(|open| matches!(self.before(open), "if" | "while" | "for"))
    }

    /// Where the cast starts that ends just before `at`.
    fn cast_before(&self, at: usize) -> Option<usize> {
        let open = self.around[at.checked_sub(1).filter(|&close| self.text(close) == ")")?]?;
        let words = &self.tokens[open + 1..at - 1];
        let is_type = words.first()?.class == Class::Word
            && words.iter().all(|it| it.class == Class::Word || it.text == "*")
            && !matches!(self.before(open), "if" | "while" | "for" | "switch");
        is_type.then_some(open)
    }

    /// The same expression with the casts and parentheses around it.
    fn widened(&self, mut start: usize, mut end: usize) -> (usize, usize) {
        loop {
            if self.before(start) == "(" && self.text(end) == ")" && !self.is_call(start - 1) {
                (start, end) = (start - 1, end + 1);
            } else if let Some(open) = self.cast_before(start).filter(|_| !matches!(self.text(end), "->" | "." | "[")) {
                start = open;
            } else {
                return (start, end);
            }
        }
    }

    fn use_of(&self, parameter: &'s str) -> Use {
        let (mut found, mut names, mut compared) = (Use::default(), vec![parameter], Vec::new());
        let mut subscripts = Vec::new();
        for at in 0..self.tokens.len() {
            if !names.contains(&self.text(at)) || matches!(self.before(at), "." | "->" | "::") {
                continue;
            }
            let (start, end) = self.widened(at, at + 1);
            let (before, after) = (self.before(start), self.text(end));
            let is_sized = before == "sizeof" || (1..=3).any(|back| self.text(start.wrapping_sub(back)) == "sizeof");
            if is_sized || self.is_incidental(at).is_some() {
                continue;
            }
            subscripts.extend((after == "[").then_some(end));
            found.is_indexed |= matches!(after, "[" | "++" | "--")
                || matches!(after, "+" | "+=") && before != "*"
                || matches!(before, "++" | "--") && !matches!(after, "->" | ".");
            if before == "=" && after == ";" && !matches!(self.before(start - 2), "." | "->") {
                if names.len() == 1 && self.before(start - 2) == "*" {
                    let (tag, name) = (self.text(start.wrapping_sub(5)), self.text(start.wrapping_sub(4)));
                    found.pointee = Some(if tag == "struct" { format!("struct {name}") } else { name.into() });
                }
                names.push(self.before(start - 1));
            }
            if matches!(after, "==" | "!=" | "&") {
                found.is_masked |= after == "&";
                compared.push(end + 1);
            } else if before == "(" && after == ")" && self.before(start - 1) == "switch" {
                let cases = end + 1..after_group(self.tokens, (end + 1).min(self.tokens.len() - 1));
                compared.extend(cases.filter(|&it| self.before(it) == "case" && self.around[it] == Some(end + 1)));
            }
            self.add_events(start, end, &mut found.events);
        }
        found.bound = self.bound(&subscripts);
        found.choices = self.choices(&compared, found.is_masked);
        found
    }

    /// `start..end` is the pointer.
    fn add_events(&self, start: usize, end: usize, events: &mut Vec<Event>) {
        let is_operand = |at: usize| {
            self.tokens.get(at).is_some_and(|it| {
                it.text == "]" || it.class != Class::Punct && !matches!(it.text, "return" | "else" | "do")
            })
        };
        let is_starred = self.before(start) == "*" && !is_operand(start.wrapping_sub(2));
        if !is_starred && !matches!(self.text(end), "->" | "." | "[") {
            return events.extend(self.passing(start, end, None));
        }
        let field = if matches!(self.text(end), "->" | ".") { self.text(end + 1) } else { "" };
        let (mut last, mut is_beyond, mut is_element) = (end, false, false);
        while matches!(self.text(last), "->" | "." | "[") {
            is_beyond |= last > end && self.text(last) == "->";
            is_element |= last == end + 2 && self.text(last) == "[";
            last = if self.text(last) == "[" { after_group(self.tokens, last) } else { last + 2 };
        }
        let (start, last) = self.widened(start - usize::from(is_starred), last);
        let (before, after) = (self.before(start), self.text(last));
        let is_address = before == "&" && !is_operand(start.wrapping_sub(2));
        let passed = self.passing(start - usize::from(is_address), last, Some(field));
        let is_tested =
            before == "!" || matches!(after, "==" | "!=") || self.text(start.wrapping_sub(2)) == "if" && after == ")";
        if is_beyond || !(after == "=" || is_address || is_tested || matches!(passed, Some(Event::Writes(_)))) {
            events.push(Event::Reads(field.into()));
        } else if after == "=" || is_address {
            if is_element || after == "=" && self.is_used_in_value(field, last) {
                events.push(Event::Reads(field.into()));
            }
            events.push(Event::Writes(field.into()));
        }
        if !is_beyond && (matches!(before, "++" | "--") || listed("++ -- += -= *= /= %= |= &= ^= <<= >>=", after)) {
            events.push(Event::Writes(field.into()));
        }
        events.extend(passed);
    }

    /// Whether the value that is assigned at `equals` is made from the field, as in `p->n = p->n + 1`.
    fn is_used_in_value(&self, field: &str, equals: usize) -> bool {
        let mut value = (equals..self.tokens.len()).take_while(|&at| !matches!(self.text(at), ";" | "{" | "sizeof"));
        let object = self.text(equals.wrapping_sub(3));
        value.any(|at| self.text(at) == field && self.before(at) == "->" && self.before(at - 1) == object)
    }

    /// What becomes of `start..end`, if it is a whole argument.
    fn passing(&self, start: usize, end: usize, field: Option<&str>) -> Option<Event> {
        let is_part = field.is_some();
        if self.before(start) == "delete" || self.before(start) == "]" && self.text(start.wrapping_sub(3)) == "delete" {
            return Some(Event::Frees { is_part });
        }
        let is_argument = matches!(self.before(start), "(" | ",") && matches!(self.text(end), ")" | ",");
        let open = self.around[start].filter(|&open| is_argument && self.text(open) == "(" && self.is_call(open))?;
        let name = self.tokens[..open].iter().rfind(|it| it.class == Class::Word)?.text;
        let at = split(&self.tokens[open + 1..start], ",").len() - 1;
        let callee = self.callees.iter().find(|callee| callee.0 == name).map(|callee| callee.1);
        let lower = name.to_lowercase();
        Some(match callee {
            _ if matches!(name, "if" | "while" | "switch") => return None,
            _ if at == 0 && listed(FILLING, name.trim_start_matches("__builtin_")) => {
                Event::Writes(field.unwrap_or_default().into())
            }
            None if self.text(end) == ")"
                && (lower.contains("free") || lower.contains("dealloc") || name == "fclose") =>
            {
                Event::Frees { is_part }
            }
            _ => Event::Passes { callee, at, is_part },
        })
    }

    /// The named constants at these places with their families, if there are enough to be a choice.
    fn choices(&self, places: &[usize], is_masked: bool) -> Vec<(String, i128)> {
        let (mut names, mut families) = (Vec::new(), Vec::new());
        for token in places.iter().filter_map(|&at| self.tokens.get(at)) {
            match self.subject.source.invocation(token) {
                Some(used) if is_object_like(&used.definition) => {
                    names.push(used.name);
                    families.extend(family(&used.definition));
                }
                None if token.class == Class::Word && !self.subject.item.unit.view.cpp => names.push(token.text),
                _ => {}
            }
        }
        names.retain(|name| !self.subject.is_local(name) && *name != "NULL");
        let compared = self.values(names.clone());
        let all = self.values([names, families].concat());
        let is_bits = |all: &[(String, i128)]| all.iter().filter(|it| it.1.count_ones() == 1).count() >= 2;
        if if is_masked { is_bits(&all) } else { compared.len() >= 2 } { all } else { Vec::new() }
    }

    /// Those of the names that stand for integers, each once.
    fn values(&self, mut names: Vec<&str>) -> Vec<(String, i128)> {
        let mut seen = HashSet::default();
        names.retain(|name| seen.insert(*name));
        if names.is_empty() {
            return Vec::new();
        }
        let expanded = self.constants.expand(&names.join(" @ "));
        let named = names.iter().zip(expanded.split(|token| token.text == "@"));
        named.filter_map(|(name, it)| Some(((*name).into(), self.constants.evaluate(it, self.subject.item)?))).collect()
    }

    fn all_constants(&self) -> Vec<Constant> {
        let subject = self.subject;
        let is_in_header = |file| !subject.workspace.files.is_unit(file);
        let used = subject.invocations().filter(|it| is_object_like(&it.definition));
        let macros: Vec<_> = used.map(|it| (it.name, it.definition.file.is_some_and(is_in_header))).collect();
        let is_shared: HashMap<_, _> = macros.iter().copied().collect();
        let named = self.values(macros.iter().map(|it| it.0).collect()).into_iter().map(|(name, value)| Constant {
            name: is_shared[name.as_str()].then_some(name),
            value: Literal::Integer(value),
        });
        let (mut found, mut seen): (Vec<_>, _) = (named.collect(), HashSet::default());
        for (at, token) in self.tokens.iter().enumerate() {
            let is_noise = match self.is_incidental(at) {
                Some(Incidental::Assert) => token.class == Class::String,
                other => other.is_some(),
            };
            if is_noise || matches!(self.before(at), "." | "->") || !seen.insert(token.text) {
                continue;
            }
            let (mut name, integer) = (None, || self.constants.evaluate(&[*token], subject.item).map(Literal::Integer));
            let value = match token.class {
                Class::Number => integer()
                    .or_else(|| token.text.trim_end_matches(['f', 'F', 'l', 'L']).parse().ok().map(Literal::Real)),
                Class::Char => integer(),
                Class::String => unquote(token.text).filter(|it| it.len() <= MAX_TEXT_BYTES).map(Literal::Text),
                Class::Word if self.text(at + 1) != "(" && !subject.is_local(token.text) => {
                    subject.data_named(token.text, &Scope::of(subject.item), Want::Any).next().and_then(|item| {
                        name = is_in_header(item.span.file).then(|| item.qualified_name());
                        self.constants.value(item).map(Literal::Integer)
                    })
                }
                _ => None,
            };
            let value = value.filter(|value| !found.iter().any(|known: &Constant| known.value == *value));
            found.extend(value.map(|value| Constant { name, value }));
            if found.len() >= MAX_CONSTANTS {
                break;
            }
        }
        found
    }
}

fn is_object_like(defined: &Defined) -> bool {
    defined.file.is_some() && defined.parsed().is_some_and(|it| it.params.is_none())
}

/// The macros that are defined in one run of lines with this one, and start with the same word.
fn family<'a>(defined: &Defined<'a>) -> Vec<&'a str> {
    let (script, own) = (defined.script, defined.directive);
    let prefix = |name: &'a str| name.split('_').next();
    let at = script.directives.partition_point(|it| it.start < own.start);
    let near = &script.directives[at.saturating_sub(MAX_FAMILY)..script.directives.len().min(at + MAX_FAMILY)];
    let mut runs = near.chunk_by(|a, b| {
        [a, b].iter().all(|it| matches!(it.action, Action::Define(_)))
            && prefix(script.first_operand(a)) == prefix(script.first_operand(b))
            && script.slice(a.end, b.start).matches('\n').count() <= 1
    });
    let run = runs.find(|run| run.iter().any(|it| it.start == own.start)).unwrap_or_default();
    run.iter().map(|it| script.first_operand(it)).collect()
}
