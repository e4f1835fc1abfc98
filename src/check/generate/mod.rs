//! Checks conditions with no tests, by generating inputs: lists of typed calls.
//!
//! | module | its job |
//! |---|---|
//! | `api` | Finds what can be called, and with what |
//! | `driver`, `runtime/` | Builds and runs a program that makes any list of those calls |
//! | `search` | Looks for inputs that reach new code |
//! | `triage` | Shrinks what goes wrong, and tells bugs from missing preconditions |
//! | `script` | Writes an input as C or C++ |
//! | `exploration`, `verdict` | Does all that for each unit, and judges and stores the result |

pub(crate) mod api;
pub(crate) mod driver;
pub(crate) mod exploration;
pub(crate) mod report;
pub(crate) mod script;
pub(crate) mod search;
pub(crate) mod triage;
pub(crate) mod verdict;
