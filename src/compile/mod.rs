//! How a project is compiled: its units, their flags, and where those came from.
//! Also the one way to run a compiler or a command, and to read what it prints and writes.

mod allowed;
mod command_line;
mod compilation;
pub(crate) mod diagnostics;
mod flags;
mod group;
mod run;
pub(crate) mod symbols;

pub(crate) use command_line::{CommandLine, folder_flag};
pub use compilation::Compilation;
pub(crate) use compilation::is_assembly;
pub(crate) use flags::{Flags, UnitFlags};
pub(crate) use group::ProcessGroup;
pub(crate) use run::{Output, run};
