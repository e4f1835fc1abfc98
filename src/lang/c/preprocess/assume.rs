//! With no flags, an unknown macro is undefined, unless that leads to `#error`.
//!
//! Then one of the macros that the conditional around the `#error` tests is assumed, if that makes it take another
//! arm, and the unit is run again from its start, unless nothing before has looked for that macro.

use bumpalo::Bump;

use super::super::platform::{self, Fit};
use super::super::script::{Action, MacroKey, Script};
use super::super::{files::Files, lex::Class};
use super::{Defined, Job, Preprocessor};

const MAX_ASSUMPTIONS: usize = 8;

/// Words that mark the choice which needs nothing else.
const PLAIN_CHOICES: &str = "stub none null default generic portable";

/// Preprocesses the job's subject into `output`.
pub(crate) fn run<'a>(files: &'a Files<'a>, arena: &'a Bump, job: Job<'a>) -> Preprocessor<'a> {
    let mut assumed = Vec::new();
    loop {
        let mut preprocessor = Preprocessor::new(files, arena, job, &assumed);
        preprocessor.output.assumed.clone_from(&assumed);
        preprocessor.output.tokens = preprocessor.tokens();
        match preprocessor.remedy.take() {
            Some(name) => assumed = [preprocessor.output.assumed, vec![name.to_owned()]].concat(),
            None => return preprocessor,
        }
    }
}

impl<'a> Preprocessor<'a> {
    /// Ends the run if a macro would steer around the `#error` at `index`.
    pub(super) fn meet_error(&mut self, script: &'a Script, index: usize) {
        if !self.infers() || self.rival_arms.is_some() || self.output.assumed.len() == MAX_ASSUMPTIONS {
            return;
        }
        // The arms so far of the innermost conditional around it.
        let mut open: Vec<Vec<usize>> = Vec::new();
        for (at, directive) in script.directives[..index].iter().enumerate() {
            match directive.action {
                Action::Arm { opens: true, .. } => open.push(vec![at]),
                Action::Arm { .. } => open.last_mut().into_iter().for_each(|arms| arms.push(at)),
                Action::Endif => drop(open.pop()),
                _ => {}
            }
        }
        let arms = open.pop().unwrap_or_default();
        let tested = arms.iter().flat_map(|&at| script.operands(&script.directives[at]));
        let mut names: Vec<_> = tested
            .filter(|token| token.class == Class::Word && token.text != "defined" && !token.text.starts_with("__"))
            .map(|token| token.text)
            .filter(|name| !self.macros.has(MacroKey::of(name)) && !self.files.is_undefined_by_user(name))
            .filter(|name| platform::fit(name, self.files.target) != Fit::Foreign)
            .filter(|name| !name.trim_end_matches('_').ends_with("_H"))
            .collect();
        names.sort_by_key(|name| {
            let plain = platform::words(name).iter().any(|word| platform::listed(PLAIN_CHOICES, word));
            (name.contains("DOXYGEN"), platform::fit(name, self.files.target), !plain)
        });
        let missed = self.missed.take();
        let remedy = names.into_iter().find(|name| self.avoids_last(script, &arms, name));
        self.missed.replace(missed);
        let Some(name) = remedy else { return };
        if arms.last() == Some(&(index - 1)) && self.is_first_test(script, &arms, name) {
            self.output.assumed.push(name.to_owned());
            self.macros.set(MacroKey::of(name), self.assumption());
            return self.choose_arm(script, None, arms[0], true);
        }
        self.remedy = Some(name);
        self.frames.clear();
        self.queue.clear();
    }

    /// Whether the run so far would be the same with `name` defined, but for this conditional, whose text is not kept.
    fn is_first_test(&mut self, script: &'a Script, arms: &[usize], name: &str) -> bool {
        let (key, missed) = (MacroKey::of(name), self.missed.take());
        self.first_that_holds(script, arms);
        let here = self.missed.replace(missed);
        let count = |keys: &[MacroKey]| keys.iter().filter(|it| **it == key).count();
        let missed = self.missed.borrow();
        self.frames.last().is_some_and(|frame| frame.lexer.is_none())
            && missed.len() < super::MAX_MISSED
            && count(&missed) == count(&here)
    }

    pub(super) fn assumption(&self) -> Defined<'a> {
        let script = self.files.assumed_definition();
        Defined { script, directive: &script.directives[0], file: None }
    }

    fn first_that_holds(&mut self, script: &'a Script, arms: &[usize]) -> Option<usize> {
        arms.iter().copied().find(|&at| match script.directives[at].action {
            Action::Arm { test, .. } => self.holds(script, &script.directives[at], test),
            _ => false,
        })
    }

    /// Whether the last of `arms` is not taken when `name` is defined.
    fn avoids_last(&mut self, script: &'a Script, arms: &[usize], name: &str) -> bool {
        self.macros.set(MacroKey::of(name), self.assumption());
        let taken = self.first_that_holds(script, arms);
        self.macros.remove(MacroKey::of(name));
        taken != arms.last().copied()
    }
}
