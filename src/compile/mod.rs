//! How a project is compiled: its units, their flags, and where those came from.

mod command_line;
mod compilation;
mod flags;

pub(crate) use command_line::{CommandLine, folder_flag};
pub use compilation::Compilation;
pub(crate) use flags::{Flags, UnitFlags};
