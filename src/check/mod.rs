//! Compiles and runs the code: test harnesses, and checks of conditions.

pub(crate) mod candidate;
pub(crate) mod generate;
pub(crate) mod guard;
pub(crate) mod harness;
pub(crate) mod program;
pub(crate) mod verify;
