//! Compiles and runs the code: test harnesses, checks of conditions, and written tests.

pub(crate) mod candidate;
pub(crate) mod generate;
pub(crate) mod guard;
pub(crate) mod harness;
pub(crate) mod program;
pub(crate) mod verify;
pub(crate) mod write;
