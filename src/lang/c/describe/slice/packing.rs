//! The `#pragma pack` that is in force at each place of a file.

use super::expansion::Expansion;
use crate::base::source::FileId;
use crate::lang::c::lex::{self, Class, Lexer};
use crate::lang::c::script::Action;

/// Each offset from which the alignment changes, in order, with the new one unless that is the default.
pub(super) struct Packing(Vec<(u32, Option<String>)>);

impl Packing {
    pub fn of(expansion: &Expansion, file: FileId) -> Self {
        let script = expansion.source.script(file);
        let (mut changes, mut current) = (Vec::new(), None);
        let mut pushed: Vec<(Option<&str>, Option<String>)> = Vec::new();
        for directive in script.directives.iter().filter(|it| matches!(it.action, Action::Ignored)) {
            let tokens = Lexer::within(&script.text, directive.start, directive.end);
            let words: Vec<_> = tokens.filter(|token| token.class != Class::Punct).collect();
            let [pragma, pack, arguments @ ..] = &words[..] else { continue };
            let is_skipped = || expansion.arms_around(file, directive.start).any(|arm| !arm.active);
            if pragma.text != "pragma" || pack.text != "pack" || is_skipped() {
                continue;
            }
            if arguments.is_empty() {
                current = None;
            }
            let mut label = None;
            for argument in arguments {
                if argument.class == Class::Number {
                    current = Some(argument.text.to_owned());
                } else if let Some(defined) = expansion.in_force(argument.text) {
                    let value = defined.script.operands(defined.directive).nth(1);
                    current = value.map(|it| lex::squeeze(defined.script.slice(it.offset, defined.directive.end)));
                } else if argument.text == "push" {
                    pushed.push((None, current.clone()));
                } else if argument.text != "pop" {
                    label = Some(argument.text);
                }
            }
            match arguments.first().map(|first| first.text) {
                Some("push") => {
                    if let Some(last) = pushed.last_mut() {
                        last.0 = label;
                    }
                }
                Some("pop") => {
                    if let Some(at) = pushed.iter().rposition(|it| label.is_none() || it.0 == label) {
                        current = pushed.drain(at..).next().and_then(|it| it.1);
                    }
                }
                _ => {}
            }
            changes.push((directive.start, current.clone()));
        }
        Self(changes)
    }

    pub fn at(&self, offset: u32) -> Option<String> {
        self.0[..self.0.partition_point(|change| change.0 < offset)].last()?.1.clone()
    }
}
