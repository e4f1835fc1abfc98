//! Compiles and runs the code: test harnesses, and checks of conditions.

pub(crate) mod harness;
pub(crate) mod verify;
