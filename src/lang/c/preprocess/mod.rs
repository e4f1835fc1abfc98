//! The preprocessor. It keeps each token's origin and every macro invocation, even one that expands to nothing.
//!
//! A run follows one unit as a compiler would, but lexes only its *subject*: the unit itself or one header. Every
//! other file is run for its directives alone, except that a list of X-macros, or a file included inside braces,
//! expands in place. This file reads files and runs directives; `expand` replaces macros.

mod assume;
mod condition;
mod expand;
mod macros;
mod output;
mod system;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::ops::Range;

use bumpalo::Bump;
use foldhash::HashSet;

pub(super) use assume::run;
pub(super) use condition::{evaluate, unquote};
pub(super) use expand::expand_text;
pub(super) use macros::Defined;
pub(super) use output::{Arm, Included, Invocation, Output, Reached, Token};
pub(super) use system::SystemHeaders;

use super::lex::{Class, Lexer};
use super::script::{Action, Directive, MacroKey, Script};
use super::{files::Files, includes::HeaderName};
use crate::base::source::FileId;
use crate::compile::UnitFlags;
use macros::Macros;

const MAX_INCLUDE_DEPTH: usize = 200;
const MAX_INCLUDES: usize = 100_000;
const MAX_OUTPUT_TOKENS: usize = 12_000_000;
const MAX_MISSED: usize = 20_000;

/// What to preprocess.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub unit: FileId,
    pub unit_script: &'a Script,
    pub subject: FileId,
    pub cpp: bool,
    /// Include the subject after the unit, if the unit does not.
    pub force: bool,
    /// Record invocations inside macros too, and every include.
    pub trace: bool,
}

struct Frame<'a> {
    script: &'a Script,
    file: Option<FileId>,
    directives: Range<usize>,
    text_end: u32,
    /// Over the text up to the next directive, if this file is emitted.
    lexer: Option<Lexer<'a>>,
}

impl Frame<'_> {
    /// Goes on after the directive at `index`.
    fn resume_after(&mut self, index: usize) {
        self.directives.start = index + 1;
        self.read_from(self.script.directives.get(index).map_or(self.text_end, |directive| directive.end));
    }

    fn read_from(&mut self, start: u32) {
        if let Some(lexer) = &mut self.lexer {
            let next = self.script.directives.get(self.directives.start).filter(|_| !self.directives.is_empty());
            *lexer = Lexer::within(&self.script.text, start, next.map_or(self.text_end, |directive| directive.start));
        }
    }
}

/// The other arms of a conditional, whose macros do not apply to an inactive one.
struct Rivals {
    file: FileId,
    conditional: Range<u32>,
    own_arm: Range<u32>,
}

pub(super) struct Preprocessor<'a> {
    files: &'a Files<'a>,
    arena: &'a Bump,
    job: Job<'a>,
    flags: &'a UnitFlags,
    macros: Macros<'a>,
    pushed_macros: Vec<(MacroKey, Option<Defined<'a>>)>,
    frames: Vec<Frame<'a>>,
    /// The flags' forced includes, then the unit, last first.
    queue: Vec<FileId>,
    /// Files that say `#pragma once` or that met the depth limit.
    closed: HashSet<FileId>,
    includes_run: usize,
    /// For each open brace in the output, whether it is that of `extern "C"`.
    braces: Vec<bool>,
    /// The macro to assume in the next run, to get past an `#error`.
    remedy: Option<&'a str>,
    /// The macros that were looked for in vain or undefined so far, any of which an assumption could have changed.
    missed: RefCell<Vec<MacroKey>>,
    /// Set while an inactive arm is run.
    rival_arms: Option<Rivals>,
    expansion: expand::State<'a>,
    system: system::State,
    pub output: Output<'a>,
}

impl<'a> Preprocessor<'a> {
    fn new(files: &'a Files<'a>, arena: &'a Bump, job: Job<'a>, assumed: &[String]) -> Self {
        let flags = files.flags.of(files.tree.path(job.unit));
        let forced = flags.line.forced_includes.iter().rev().filter_map(|(written, path)| {
            let name = HeaderName { text: written.replace('\\', "/"), angled: false };
            files
                .tree
                .find(path)
                .or_else(|| files.candidates(job.unit, name).choose(files.tree, &flags.line, true, None))
        });
        let last = (job.force && job.subject != job.unit).then_some(job.subject);
        let mut preprocessor = Self {
            files,
            arena,
            job,
            flags,
            macros: Macros::new(),
            pushed_macros: Vec::new(),
            frames: Vec::new(),
            queue: last.into_iter().chain([job.unit]).chain(forced).collect(),
            closed: HashSet::default(),
            includes_run: 0,
            braces: Vec::new(),
            remedy: None,
            missed: RefCell::default(),
            rival_arms: None,
            expansion: expand::State::default(),
            system: system::State::default(),
            output: Output::default(),
        };
        let assumption = preprocessor.assumption();
        assumed.iter().for_each(|name| preprocessor.macros.set(MacroKey::of(name), assumption));
        for script in [files.flag_macros(flags), files.predefined(flags, job.cpp)] {
            preprocessor.push_frame(script, None, false);
        }
        preprocessor
    }

    /// Runs to the end of the subject, and gives its tokens.
    fn tokens(&mut self) -> Vec<Token<'a>> {
        let mut tokens: Vec<Token> = Vec::new();
        while let Some(token) = self.next_expanded() {
            match token.text {
                "{" => self.braces.push(tokens.last().is_some_and(|before| before.class == Class::String)),
                "}" => drop(self.braces.pop()),
                _ => {}
            }
            tokens.push(token);
            if tokens.len() == MAX_OUTPUT_TOKENS {
                self.problem(format!("longer than the limit of {MAX_OUTPUT_TOKENS} tokens after expansion"));
                self.frames.clear();
                self.queue.clear();
            }
        }
        // What such a macro gave up to its limit is of no use, and would take the parser long.
        if !self.expansion.overflowed.is_empty() {
            tokens.retain(|token| token.via == 0 || !self.expansion.overflowed.contains(&token.via));
        }
        tokens
    }

    /// The tokens of an arm that was skipped, under the macros that the run ended with. Arms within it join `output`.
    pub fn inactive_tokens(&mut self, arm: &Arm<'a>) -> Vec<Token<'a>> {
        let directives = &arm.script.directives;
        let mut last = arm.directives.end;
        while let Some(Action::Arm { next, .. }) = directives.get(last).map(|directive| &directive.action) {
            last = *next as usize;
        }
        let conditional = directives[arm.opener].start..directives.get(last).map_or(u32::MAX, |it| it.end);
        self.rival_arms = Some(Rivals { file: arm.file, conditional, own_arm: arm.text.clone() });
        self.braces.clear();
        let lexer = Some(Lexer::new(""));
        let mut frame = Frame {
            script: arm.script,
            file: Some(arm.file),
            directives: arm.directives.clone(),
            text_end: arm.text.end,
            lexer,
        };
        frame.resume_after(arm.directives.start);
        self.frames.push(frame);
        self.tokens()
    }

    pub fn finish(self) -> Output<'a> {
        Output { macros: self.macros, ..self.output }
    }

    fn problem(&mut self, text: String) {
        if !self.output.problems.contains(&text) {
            self.output.problems.push(text);
        }
    }

    fn push_frame(&mut self, script: &'a Script, file: Option<FileId>, emit: bool) {
        let (directives, text_end) = (0..script.directives.len(), script.text.len() as u32);
        let mut frame = Frame { script, file, directives, text_end, lexer: emit.then(|| Lexer::new("")) };
        frame.read_from(0);
        self.frames.push(frame);
    }

    /// The next token of the files, before expansion.
    fn next_written(&mut self) -> Option<Token<'a>> {
        loop {
            let Some(frame) = self.frames.last_mut() else {
                let file = self.queue.pop()?;
                self.enter(file, false);
                continue;
            };
            if let Some((lexeme, file)) = frame.lexer.as_mut().and_then(Iterator::next).zip(frame.file) {
                return Some(Token::written(lexeme, file));
            }
            if frame.lexer.is_none() {
                // Most of a header's directives are definitions in a row.
                frame.directives.start += self.macros.define_run(frame.script, frame.file, frame.directives.clone());
            }
            if frame.directives.is_empty() {
                let emitted = self.frames.pop().is_some_and(|frame| frame.lexer.is_some());
                if emitted && self.frames.last().is_none_or(|includer| includer.lexer.is_none()) {
                    self.frames.clear();
                    self.queue.clear();
                }
                continue;
            }
            let (index, script, file, emit) = (frame.directives.start, frame.script, frame.file, frame.lexer.is_some());
            frame.resume_after(index);
            self.run_directive(script, file, index, emit);
        }
    }

    fn run_directive(&mut self, script: &'a Script, file: Option<FileId>, index: usize, emit: bool) {
        let directive = &script.directives[index];
        if self.rival_arms.is_some() && matches!(directive.action, Action::Define(_) | Action::Undef) {
            self.output.displaced.extend(self.macros.get(directive.key).map(|defined| (directive.key, defined)));
        }
        match directive.action {
            Action::Define(_) => _ = self.macros.define_run(script, file, index..index + 1),
            Action::Undef => {
                self.macros.remove(directive.key);
                self.missed.get_mut().push(directive.key);
                self.system.undefine(directive.key);
            }
            Action::Include { .. } if self.system.is_reading() => self.include_from_system(script, directive),
            Action::Include { .. } => file.into_iter().for_each(|file| self.include(script, file, directive, emit)),
            Action::Arm { opens, .. } => self.choose_arm(script, file.filter(|_| emit), index, opens),
            Action::Error if self.system.is_reading() => {}
            Action::Error => self.meet_error(script, index),
            Action::Once => self.closed.extend(file),
            Action::PushMacro => self.pushed_macros.push((directive.key, self.look_up(directive.key))),
            Action::PopMacro => {
                let at = self.pushed_macros.iter().rposition(|pushed| pushed.0 == directive.key);
                match at.map(|at| self.pushed_macros.remove(at)) {
                    Some((key, Some(defined))) => self.macros.set(key, defined),
                    Some((key, None)) => self.macros.remove(key),
                    None => {}
                }
            }
            Action::Endif | Action::Ignored => {}
        }
    }

    /// At an `#if`, goes to the first arm that holds. At any other arm the one before was taken, so goes to the end.
    fn choose_arm(&mut self, script: &'a Script, emitted: Option<FileId>, opener: usize, opens: bool) {
        let (mut at, mut taken) = (opener, None);
        while let Some(directive @ Directive { action: Action::Arm { test, next, .. }, .. }) = script.directives.get(at)
        {
            let active = opens && taken.is_none() && self.holds(script, directive, *test);
            if active {
                taken = Some(at);
            }
            let is_guard = script.guard.is_some()
                && script.directives[..at].iter().all(|it| matches!(it.action, Action::Ignored | Action::Once));
            if let Some(file) = emitted.filter(|_| opens && !is_guard) {
                let end = script.directives.get(*next as usize).map_or(script.text.len() as u32, |end| end.start);
                self.output.arms.push(Arm {
                    script,
                    file,
                    active,
                    text: directive.end..end,
                    directives: at..*next as usize,
                    opener,
                });
            }
            at = *next as usize;
            if active && emitted.is_none() {
                break;
            }
        }
        self.frames.last_mut().into_iter().for_each(|frame| frame.resume_after(taken.unwrap_or(at)));
    }

    fn include(&mut self, script: &'a Script, from: FileId, directive: &'a Directive, emit: bool) {
        let Action::Include { next, candidates } = &directive.action else { return };
        let computed;
        let candidates = match candidates.get() {
            Some(known) => known,
            None => match HeaderName::parse(script.slice(directive.rest, directive.end)) {
                Some(name) => candidates.get_or_init(|| Box::new(self.files.candidates(from, name))),
                None => {
                    let operand = self.expand_operands(script, directive, from);
                    let Some(name) = HeaderName::parse(&operand.iter().map(|token| token.text).collect::<String>())
                    else {
                        return;
                    };
                    computed = Box::new(self.files.candidates(from, name));
                    &computed
                }
            },
        };
        let resolved = candidates.choose_for(self.files.tree, self.flags, self.infers(), next.then_some(from));
        if self.rival_arms.is_some() {
            return;
        }
        if emit {
            self.output.includes.push(Included { file: from, offset: directive.start, resolved });
        }
        if let Some(file) = resolved.filter(|_| self.job.trace) {
            self.output.reached.push(Reached { from, offset: directive.start, name: candidates.name.clone(), file });
        }
        if let Some(file) = resolved {
            return self.enter(file, emit);
        }
        self.note_system_header(&candidates.name.text);
        if matches!(candidates.name.text.as_str(), "assert.h" | "cassert") {
            self.push_frame(self.files.assert_header(), None, false);
        }
    }

    /// Whether the unit's flags are a guess.
    fn infers(&self) -> bool {
        !self.files.is_compiled(self.job.unit)
    }

    fn enter(&mut self, file: FileId, from_emitted: bool) {
        if self.closed.contains(&file) {
            return;
        }
        let Ok(script) = (if file == self.job.unit { Ok(self.job.unit_script) } else { self.files.script(file) })
        else {
            return;
        };
        let first_time = self.output.seen.insert(file);
        let is_subject = file == self.job.subject && first_time;
        if !is_subject && script.guard.is_some_and(|guard| self.look_up(guard).is_some()) {
            return;
        }
        if is_subject && let Some(guard) = script.guard {
            // Another file may have used the same guard.
            self.macros.remove(guard);
        }
        self.includes_run += 1;
        if self.frames.len() >= MAX_INCLUDE_DEPTH || self.includes_run > MAX_INCLUDES {
            self.closed.insert(file);
            let path = self.files.tree.path(file);
            return self.problem(format!(
                "including {path} passes the limit of {MAX_INCLUDE_DEPTH} levels or {MAX_INCLUDES} includes"
            ));
        }
        let in_place = from_emitted && (self.braces.contains(&false) || self.files.is_list(file));
        let emit = is_subject || in_place;
        if emit && !self.output.emitted.contains(&file) {
            self.output.emitted.push(file);
        }
        self.push_frame(script, Some(file), emit);
    }

    fn look_up(&self, key: MacroKey) -> Option<Defined<'a>> {
        let defined = self.macros.get(key);
        if defined.is_none() && self.missed.borrow().len() < MAX_MISSED {
            self.missed.borrow_mut().push(key);
        }
        defined
    }

    fn definition(&self, key: MacroKey) -> Option<Defined<'a>> {
        let defined = self.look_up(key)?;
        let at = defined.directive.start;
        let is_rival = |rivals: &Rivals| {
            defined.file == Some(rivals.file) && rivals.conditional.contains(&at) && !rivals.own_arm.contains(&at)
        };
        (!self.rival_arms.as_ref().is_some_and(is_rival)).then_some(defined)
    }
}
