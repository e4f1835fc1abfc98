//! The statements that make a check, in the macros of `runtime.h`.

use super::expression::{Compiled, Operand};
use crate::base::model::FactKind;
use crate::lang::probe::{Check, FIRST_SLOT_LINE, Insertion};

/// Gathers one function's insertions.
pub(super) struct Writer {
    pub offset: u32,
    pub insertions: Vec<Insertion>,
}

/// Runs `work` with the thread marked as in the check, and then `after`.
fn marked(slot: u32, when: &str, compiled: &Compiled, work: &str, after: &str) -> String {
    let (save, restore) = if compiled.may_set_errno {
        ("int focal_saved_errno = *focal_errno();", "*focal_errno() = focal_saved_errno;")
    } else {
        ("", "")
    };
    format!("if (FOCAL_IS_WANTED({when}, {slot})) {{ {save} FOCAL_BEGIN({slot}) {work} {restore} FOCAL_END {after} }}")
}

impl Writer {
    /// On a line that is numbered for the slot.
    pub fn code(&mut self, slot: u32, code: &str) {
        self.raw(slot, format!("\n#line {}\n{code}", FIRST_SLOT_LINE + slot));
    }

    pub fn raw(&mut self, slot: u32, text: String) {
        self.insertions.push(Insertion { offset: self.offset, slot, text });
    }

    pub fn check(&mut self, slot: u32, check: &Check, compiled: &Compiled) {
        let Compiled { value, is_defined, .. } = compiled;
        let keep =
            |(at, it): (usize, &Operand)| format!("if ({}) FOCAL_KEEP({slot}, {at}, ({}));", it.is_defined, it.value);
        let kept: String = compiled.operands.iter().enumerate().map(keep).collect();
        let vacuous = if compiled.implications > 0 {
            format!("if (!focal_armed) {{ FOCAL_NOTE({slot}, FOCAL_VACUOUS) }} else")
        } else {
            String::new()
        };
        let work = format!(
            "if (FOCAL_RARELY(!({is_defined}))) {{ FOCAL_NOTE({slot}, focal_outcome) }} \
             else if (FOCAL_RARELY(!({value}))) {{ if (focal_claim({slot}, focal_line)) {{ {kept} }} \
             focal_outcome = FOCAL_FAILED; FOCAL_NOTE({slot}, FOCAL_FAILED) }} \
             else {{ focal_outcome = FOCAL_PASSED; {vacuous} {{ FOCAL_PASS({slot}) }} }}"
        );
        let undefined = if check.kind == FactKind::Precondition { "|| focal_outcome == FOCAL_UNDEFINED" } else { "" };
        let (when, close) = if check.is_gate { ("focal_is_on", "focal_is_due = 0;") } else { ("focal_is_due", "") };
        let after =
            format!("if (focal_outcome == FOCAL_FAILED {undefined}) {{ {close} FOCAL_HOOK(focal_failed({slot})); }}");
        self.code(slot, &marked(slot, when, compiled, &work, &after));
    }

    /// Declares what a check needs, and saves its old values.
    pub fn prepare(&mut self, slot: u32, compiled: &Compiled) {
        if !compiled.variables.is_empty() {
            self.code(slot, &compiled.variables);
        }
        for saved in &compiled.saved {
            let save = marked(slot, "focal_is_due", compiled, &saved.work, "");
            self.code(slot, &format!("{} {save}", saved.declaration));
        }
    }
}
