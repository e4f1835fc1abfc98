//! Compiles and runs the code: test harnesses, and checks of conditions.

#[allow(dead_code)]
pub(crate) mod generate;
#[allow(dead_code)]
pub(crate) mod guard;
pub(crate) mod harness;
pub(crate) mod program;
pub(crate) mod verify;
