//! Lets a file compile though it has another processor's inline assembly, which then acts as a stub does.
//!
//! The instructions that the assembler does not know are replaced. If that is not enough, all that is `volatile` is too.

use crate::compile::{Compilation, diagnostics};

/// The flags that start so are read by the header, and make the Makefile include it.
pub(super) const FLAG: &str = "-DFOCAL_FOREIGN_";
pub(super) const HEADER: &str = "support/foreign_assembly.h";

/// Changes the flags, and gives whether compiling again may help.
pub(super) fn set_aside(unit: &mut Compilation, output: &str) -> bool {
    let (some, all) = (format!("{FLAG}INSTRUCTIONS="), format!("{FLAG}ASSEMBLY"));
    if unit.is_assembly() || !diagnostics::refuses_assembly(output) {
        return false;
    }
    let unknown: Vec<_> = diagnostics::unknown_instructions(output).into_iter().collect();
    if !unknown.is_empty() && !unit.flags.iter().any(|flag| flag.starts_with(&some)) {
        unit.flags.push(some + &unknown.join(","));
    } else if !unit.flags.contains(&all) {
        unit.flags.push(all);
    } else {
        return false;
    }
    true
}
