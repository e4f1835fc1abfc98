//! A quick look at a file's raw text, which says what questions the file might answer.
//!
//! It neither preprocesses nor parses, so it errs towards too many keys: a wrong key costs one needless analysis,
//! and a missing one costs an edge.

use serde::{Deserialize, Serialize};

use super::lex::{Class, Lexeme, Lexer};
use super::{includes::HeaderName, keywords};
use crate::base::source;
use crate::lang::catalog::{Key, Keys};

/// A statement longer than this is data, and its start is all that matters.
const MAX_HEAD: usize = 600;

/// What a file might say about a name.
#[derive(Debug, Clone, Copy)]
pub(super) enum Topic {
    /// A function's body.
    Defines,
    /// A type, variable, enumerator or prototype.
    Declares,
    /// An argument of a file-scope macro, which may be pasted into a name.
    Argument,
    Calls,
    Stores,
    /// A brace initializer of this type.
    Initializes,
    Derives,
    /// A file of this name.
    Includes,
    /// A macro defined ahead of an include.
    Sets,
    /// `using namespace`, with no name.
    OpensNamespace,
    /// A static function, which other units need not look for.
    Hides,
    /// A word that a macro pastes to an argument.
    Pastes,
    /// Declarations whose names only a macro's expansion shows, with no name.
    Generates,
}

impl Topic {
    pub fn key(self, name: &str) -> Key {
        let name = name.trim_start_matches('~');
        let operator =
            name.strip_prefix("operator").filter(|rest| !rest.bytes().next().is_some_and(super::lex::in_word));
        match operator.map(|rest| Lexer::new(rest).next().filter(|token| token.class == Class::Punct)) {
            Some(symbol) => self.operator_key(symbol.map_or("", |token| token.text)),
            None => Key::new(self as u8, name),
        }
    }

    /// For the files that give the template `name` arguments.
    pub fn instance_key(name: &str) -> Key {
        Key::new(Self::Calls as u8 | 0x40, name)
    }

    /// For the units that declare parts of a module's interface.
    pub fn module_key(name: &str) -> Key {
        Self::Declares.key(&format!("module {name}"))
    }

    fn operator_key(self, symbol: &str) -> Key {
        Key::new(self as u8 | 0x80, symbol)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Include {
    pub name: HeaderName,
    /// Inside braces.
    pub nested: bool,
    pub conditional: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Outline {
    pub includes: Vec<Include>,
    pub looks_cpp: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Linkage,
    Namespace,
    Class,
    Enum,
    Body,
}

#[derive(Default)]
struct Scanner<'a> {
    keys: Vec<Key>,
    scopes: Vec<Scope>,
    /// The statement so far.
    head: Vec<Lexeme<'a>>,
    looks_cpp: bool,
}

pub(super) fn outline(text: &str) -> (Outline, Keys) {
    let (mut outline, mut keys, mut scanner) = (Outline::default(), Keys::default(), Scanner::default());
    // For each open conditional: the scopes at its start, and at the end of its first live arm.
    let mut conditionals: Vec<(Vec<Scope>, Option<Vec<Scope>>, bool)> = Vec::new();
    let (mut lexer, mut line, mut set_so_far) = (Lexer::new(text), Vec::new(), Vec::new());
    while let Some(token) = lexer.next() {
        if !token.opens_directive() {
            scanner.take(token, token.offset == 0 || text.as_bytes()[token.offset as usize - 1] == b'\n');
            continue;
        }
        line.clear();
        line.extend(std::iter::from_fn(|| lexer.next_in_line()));
        let [name, operands @ ..] = &line[..] else { continue };
        match name.text {
            "define" => {
                set_so_far.extend(operands.first().filter(|_| set_so_far.len() < 32).map(|name| name.text));
                macro_keys(operands, &mut keys);
            }
            "include" | "import" | "include_next" => {
                let Some(header) = HeaderName::parse(&text[name.end() as usize..lexer.offset() as usize]) else {
                    continue;
                };
                scanner.keys.push(Topic::Includes.key(&source::name_of(&header.text).to_lowercase()));
                scanner.keys.extend(set_so_far.drain(..).map(|name| Topic::Sets.key(name)));
                let nested = scanner.scopes.iter().any(|&scope| scope != Scope::Linkage);
                outline.includes.push(Include { name: header, nested, conditional: !conditionals.is_empty() });
            }
            "if" | "ifdef" | "ifndef" if scanner.scopes.len() < 64 => {
                conditionals.push((scanner.scopes.clone(), None, matches!(operands, [zero] if zero.text == "0")));
            }
            "else" | "elif" | "elifdef" | "elifndef" => {
                if let Some((start, first_end, dead)) = conditionals.last_mut() {
                    let end = std::mem::replace(&mut scanner.scopes, start.clone());
                    if !std::mem::take(dead) {
                        first_end.get_or_insert(end);
                    }
                }
            }
            "endif" => {
                if let Some((_, Some(scopes), _) | (scopes, None, true)) = conditionals.pop() {
                    scanner.scopes = scopes;
                }
            }
            _ => {}
        }
    }
    scanner.end_statement(false);
    outline.looks_cpp = scanner.looks_cpp;
    keys.own.append(&mut scanner.keys);
    (outline, keys.sorted())
}

/// What a macro's body mentions is mentioned wherever the macro is used.
fn macro_keys(definition: &[Lexeme], keys: &mut Keys) {
    let [name, rest @ ..] = definition else { return };
    let function_like = rest.first().is_some_and(|open| open.text == "(" && !open.after_space);
    let (params, body) =
        rest.split_at(if function_like { rest.iter().position(|it| it.text == ")").map_or(0, |at| at + 1) } else { 0 });
    let is_name = |token: &Lexeme| is_name(token) && !params.iter().any(|param| param.text == token.text);
    if !body.iter().any(|token| is_name(token) || matches!(token.text, "##" | "operator")) {
        return;
    }
    let pasted = body.windows(2).filter_map(|pair| match [pair[0].text, pair[1].text] {
        ["##", _] => Some(&pair[1]),
        [_, "##"] => Some(&pair[0]),
        _ => None,
    });
    let fixed = pasted.filter(|word| !params.iter().any(|param| param.text == word.text));
    keys.own.extend(fixed.map(|word| Topic::Pastes.key(word.text)));
    let mut link = |topic: Topic, word: &str, to: Topic| keys.through.push((topic.key(word), to.key(name.text)));
    match body {
        [alias] => {
            [Topic::Defines, Topic::Declares, Topic::Calls].into_iter().for_each(|topic| link(topic, alias.text, topic))
        }
        [_, open, .., _] if !function_like && open.text == "(" && body.iter().any(|it| it.text == name.text) => {
            link(Topic::Argument, name.text, Topic::Defines);
        }
        _ => {}
    }
    let has_block = body.iter().any(|token| matches!(token.text, "{" | ";"))
        || body.len() > 3 && body[0].class == Class::Word && body[1].text != "(";
    let mut depth = 0;
    for (at, token) in body.iter().enumerate() {
        depth += i32::from(matches!(token.text, "{" | "(")) - i32::from(matches!(token.text, "}" | ")"));
        // In an enum, a list such as `A, B` or `X(A) X(B)` looks like one enumerator.
        let is_separator = token.text == "," || token.text == ")" && body.get(at + 1).is_some_and(is_name);
        if depth == 0 && !function_like && is_separator {
            link(Topic::Generates, "", Topic::Declares);
        }
        let next = body.get(at + 1).map_or("", |next| next.text);
        if token.text == "operator" && has_block {
            link(Topic::Defines, &format!("operator {next}"), Topic::Defines);
        }
        if !is_name(token) {
            continue;
        }
        match next {
            "(" => link(Topic::Calls, token.text, Topic::Calls),
            "=" => link(Topic::Stores, token.text, Topic::Calls),
            _ => {}
        }
        // Each of `A(x) B(x)` may be a macro that defines something.
        let starts_part = at == 0 || is_name(&body[0]) && body[at - 1].text == ")";
        if depth == 0 && (has_block || starts_part) && matches!(next, "(" | "{" | ":") {
            link(Topic::Defines, token.text, Topic::Defines);
        }
        if depth == 0 && body[..at].iter().rev().take(4).any(|before| before.text == ":") && has_block {
            link(Topic::Derives, token.text, Topic::Defines);
        }
    }
}

fn is_name(token: &Lexeme) -> bool {
    token.class == Class::Word && !keywords::is_keyword(token.text)
}

impl<'a> Scanner<'a> {
    fn scope(&self) -> Scope {
        self.scopes.last().copied().unwrap_or(Scope::Namespace)
    }

    fn note(&mut self, topic: Topic, name: &str) {
        self.keys.push(topic.key(name));
    }

    /// If `tokens` end in `Class::name`, notes that pair, which far fewer files have than the name alone.
    fn note_qualified(&mut self, topic: Topic, tokens: &[Lexeme]) {
        let [outer @ .., separator, name] = tokens else { return };
        let (outer, separator) = if separator.text == "~" {
            outer.split_last().map_or((outer, separator), |(last, rest)| (rest, last))
        } else {
            (outer, separator)
        };
        let mut angles = 0;
        let class = outer.iter().rev().take_while(|_| separator.text == "::").find(|token| {
            angles += token.text.matches('>').count() as i32 - token.text.matches('<').count() as i32;
            angles == 0 && token.class == Class::Word
        });
        class.into_iter().for_each(|class| self.note(topic, &format!("{}::{}", class.text, name.text)));
    }

    fn take(&mut self, token: Lexeme<'a>, in_first_column: bool) {
        self.note_use(&token);
        if self.head.len() >= MAX_HEAD / 2
            && is_name(&token)
            && self.scope() != Scope::Body
            && is_list_of_uses(&self.head)
        {
            self.end_statement(false);
        }
        match token.text.as_bytes() {
            b";" => self.end_statement(false),
            b"{" => {
                let scope = self.opened_scope();
                self.end_statement(true);
                self.scopes.push(scope);
            }
            b"}" => {
                self.end_statement(false);
                self.scopes.pop();
                // Macros may hide braces. One in the first column ends the function, whatever was counted.
                while in_first_column && self.scope() == Scope::Body {
                    self.scopes.pop();
                }
            }
            b"," if self.scope() == Scope::Enum => self.end_statement(false),
            _ if self.head.len() < MAX_HEAD => self.head.push(token),
            _ => drop(self.head.splice(MAX_HEAD / 2.., [token])),
        }
    }

    /// The keys that count in any scope.
    fn note_use(&mut self, token: &Lexeme) {
        let key = match (&self.head[..], token.text) {
            ([.., callee], "(") if is_name(callee) => Topic::Calls.key(callee.text),
            ([.., template], "<") if is_name(template) && !token.after_space => Topic::instance_key(template.text),
            ([.., equals], value)
                if equals.text == "=" && (token.class == Class::Word || matches!(value, "&" | "(" | "{")) =>
            {
                let before = self.head.iter().rev().skip(1).take(12);
                let indexed = self.head.len() > 1 && self.head[self.head.len() - 2].text == "]";
                let target =
                    before.clone().skip_while(|it| indexed && it.text != "[").find(|it| it.class == Class::Word);
                if value == "{" {
                    let types: Vec<_> =
                        before.filter(|it| is_name(it)).map(|it| Topic::Initializes.key(it.text)).collect();
                    self.keys.extend(types);
                }
                match target.filter(|_| !matches!(value, "NULL" | "nullptr" | "true" | "false" | "sizeof")) {
                    Some(target) => Topic::Stores.key(target.text),
                    None => return,
                }
            }
            ([.., open, name, close], "{")
                if close.text == ")" && is_name(name) && matches!(open.text, "(" | "struct") =>
            {
                Topic::Initializes.key(name.text)
            }
            _ => return,
        };
        self.keys.push(key);
    }

    fn opened_scope(&mut self) -> Scope {
        let head = std::mem::take(&mut self.head);
        let after_template = skip_template(&head);
        let keyword = after_template.iter().rposition(|it| keywords::is_tag_word(it.text) || it.text == "namespace");
        let scope = match (keyword, after_template) {
            (_, [.., linkage, name]) if linkage.text == "extern" && name.class == Class::String => Scope::Linkage,
            (_, [export]) if export.text == "export" => Scope::Linkage,
            (Some(at), rest) if rest[at].text == "namespace" => Scope::Namespace,
            (Some(at), rest) if names_a_type(&rest[at + 1..]) => {
                let colon = rest[at..].iter().position(|it| it.text == ":").map_or(rest.len(), |colon| at + colon);
                rest[at..colon].iter().filter(|it| is_name(it)).for_each(|name| self.note(Topic::Declares, name.text));
                (at..colon).for_each(|name| self.note_qualified(Topic::Declares, &rest[..=name]));
                rest[colon..].iter().filter(|it| is_name(it)).for_each(|base| self.note(Topic::Derives, base.text));
                let is_enum = rest[at.saturating_sub(1)..=at].iter().any(|it| it.text == "enum");
                if is_enum { Scope::Enum } else { Scope::Class }
            }
            _ => Scope::Body,
        };
        self.looks_cpp |= scope == Scope::Namespace
            || after_template.len() < head.len()
            || head.iter().any(|it| matches!(it.text, "::" | "public") || it.text == "class" && scope == Scope::Class);
        self.head = head;
        scope
    }

    fn end_statement(&mut self, opens_block: bool) {
        let mut head = std::mem::take(&mut self.head);
        match (self.scope(), &head[..]) {
            (Scope::Body, _) | (_, []) => {}
            (Scope::Enum, [name, rest @ ..]) => {
                self.note(Topic::Declares, name.text);
                if rest.first().is_some_and(|next| next.text != "=") {
                    self.note(Topic::Generates, "");
                }
                for argument in rest.iter().take(2).filter(|it| is_name(it) && rest[0].text == "(") {
                    self.note(Topic::Argument, argument.text);
                }
            }
            (_, [keyword, _]) if matches!(keyword.text, "struct" | "class") => {}
            (Scope::Namespace, [first, rest @ ..]) if let Some(name) = interface_name(first, rest) => {
                self.keys.push(Topic::module_key(&name));
            }
            (scope, head) => self.note_names(head, opens_block, scope == Scope::Class),
        }
        head.clear();
        self.head = head;
    }

    fn note_names(&mut self, head: &[Lexeme], opens_block: bool, in_class: bool) {
        let text = |at: usize| head.get(at).map_or("", |token| token.text);
        let (mut depth, mut group_owner, mut initialized) = (0, "", false);
        let is_alias =
            |pair: &[Lexeme]| pair[1].text == "(" && ["alias", "ALIAS"].iter().any(|it| pair[0].text.contains(it));
        let is_alias = !opens_block && !in_class && head.windows(2).any(is_alias);
        for (at, token) in head.iter().enumerate() {
            let (before, after) = (text(at.wrapping_sub(1)), text(at + 1));
            match token.text {
                "(" => depth += 1,
                ")" => depth -= 1,
                "=" if depth == 0 && before != "operator" && text(0) != "template" => initialized = true,
                "," if depth == 0 => initialized = false,
                "namespace" | "enum" if before == "using" => self.note(Topic::OpensNamespace, ""),
                "operator" if !in_class || opens_block || text(0) == "friend" => {
                    let symbol = head.get(at + 1).filter(|it| it.class == Class::Punct).map_or("", |it| it.text);
                    self.keys.push(if opens_block { Topic::Defines } else { Topic::Declares }.operator_key(symbol));
                }
                _ => {}
            }
            if !is_name(token) || initialized {
                continue;
            }
            let declarator = depth == 0 && matches!(after, "(" | "<")
                || (1..=2).contains(&depth)
                    && matches!(before, "*" | "(")
                    && (after == "(" || after == ")" && text(at + 2) == "(")
                // A macro may be given the whole head.
                || depth == 1 && after == "(" && head[at - 1].class == Class::Word && super::parse::looks_like_macro(group_owner);
            let lone_argument = (1..=2).contains(&depth) && matches!(before, "(" | ",") && matches!(after, ")" | ",");
            let before_macro =
                depth == 0 && at + 3 >= head.len() && head[at + 1..].iter().all(|it| it.class == Class::Word);
            let starts_with_macro =
                at == 0 && (after == "(" || !token.text.bytes().any(|byte| byte.is_ascii_lowercase()));
            if depth == 0 && after == "(" {
                group_owner = token.text;
            }
            let is_macro_use = match after {
                "(" => at == 0 || depth == 0 && super::parse::looks_like_macro(token.text),
                _ => starts_with_macro && (after.is_empty() || keywords::is_keyword(after)),
            };
            if is_macro_use && !in_class {
                self.note(Topic::Generates, "");
            }
            let has_body = opens_block || depth == 0 && starts_old_style_head(&head[at + 1..]);
            if has_body && (declarator && (after != "<" || text(0) == "template") || before_macro)
                || starts_with_macro && !in_class
                || is_alias
            {
                self.note(Topic::Defines, token.text);
                self.note_qualified(Topic::Defines, &head[..=at]);
                if has_body && !in_class && text(0) == "static" {
                    self.note(Topic::Hides, token.text);
                }
            }
            if lone_argument && !group_owner.is_empty() && (opens_block || !in_class) {
                self.note(Topic::Argument, token.text);
                if super::parse::looks_like_macro(group_owner) {
                    self.note(Topic::Defines, group_owner);
                }
            }
            let ends_name = depth == 0 && (matches!(after, "" | "," | "=" | "[") || at > 1 && after.starts_with("__"));
            let in_parentheses = depth == 1 && (after == ")" && text(at + 2) == "(" || after == "[" && before == "*");
            if !in_class && (ends_name || in_parentheses || declarator && after != "<" && !opens_block) {
                self.note(Topic::Declares, token.text);
            }
        }
    }
}

/// Whether it is `A(x) B(y)` and so on: uses of macros, which need no semicolons and may run on past any limit.
fn is_list_of_uses(head: &[Lexeme]) -> bool {
    let depth = || head.iter().map(|it| i32::from(it.text == "(") - i32::from(it.text == ")")).sum::<i32>();
    matches!(head, [name, open, .., close] if is_name(name) && open.text == "(" && close.text == ")") && depth() == 0
}

/// The module that `export module name` or `module name:part` declares a part of.
fn interface_name(first: &Lexeme, rest: &[Lexeme]) -> Option<String> {
    let name = match (first.text, rest) {
        ("export", [keyword, name @ ..]) if keyword.text == "module" => name,
        ("module", name) if name.iter().any(|it| it.text == ":") => name,
        _ => return None,
    };
    Some(name.iter().map(|it| it.text).take_while(|it| !matches!(*it, ":" | "[")).collect())
}

/// Whether `rest` is like `(a, b) int a`, which a body follows once the parameters are declared.
fn starts_old_style_head(rest: &[Lexeme]) -> bool {
    let [open, rest @ ..] = rest else { return false };
    let (names, after) =
        rest.split_at(rest.iter().take_while(|it| open.text == "(" && (is_name(it) || it.text == ",")).count());
    let is_parameter = |token: &Lexeme| is_name(token) && names.iter().any(|name| name.text == token.text);
    matches!(after, [close, first, ..] if close.text == ")" && first.class == Class::Word)
        && after.iter().any(is_parameter)
}

/// What follows the last `template <...>`.
fn skip_template<'h, 'a>(head: &'h [Lexeme<'a>]) -> &'h [Lexeme<'a>] {
    let Some(start) = head.windows(2).position(|pair| pair[0].text == "template" && pair[1].text == "<") else {
        return head;
    };
    let (mut angles, mut parentheses) = (0, 0);
    for (at, token) in head.iter().enumerate().skip(start + 1) {
        match token.text {
            "(" => parentheses += 1,
            ")" => parentheses -= 1,
            "<" if parentheses == 0 => angles += 1,
            ">" | ">>" if parentheses == 0 => angles -= token.text.len() as i32,
            _ => {}
        }
        if angles <= 0 {
            return skip_template(&head[at + 1..]);
        }
    }
    &head[start + 1..]
}

/// Whether what follows `struct` up to a brace is the head of a type, not of a function or variable of that type.
fn names_a_type(rest: &[Lexeme]) -> bool {
    let name = rest.split(|token| token.text == ":").next().unwrap_or_default();
    let name = name.split(|token| token.text == "<").next().unwrap_or_default();
    let attribute_only =
        name.first().is_some_and(|first| first.text.starts_with("__")) && name.get(1).is_some_and(|it| it.text == "(");
    !name.iter().any(|token| matches!(token.text, "=" | "*" | "&"))
        && (attribute_only
            || !name.last().is_some_and(|last| matches!(last.text, ")" | "const" | "noexcept" | "override")))
}
