//! How a project is compiled: its units, their flags, and where those came from.
//! Also the one way to run a compiler or a command, and to read what it prints and writes.

mod allowed;
mod build_files;
mod command_line;
mod compilation;
mod database;
pub(crate) mod diagnostics;
mod flags;
mod group;
mod predefined;
mod run;
pub(crate) mod symbols;
mod system_folders;
mod toolchain;

pub(crate) use build_files::Choice;
pub(crate) use command_line::{CommandLine, folder_flag};
pub use compilation::Compilation;
pub(crate) use compilation::is_assembly;
pub(crate) use flags::{Flags, UnitFlags};
pub(crate) use group::ProcessGroup;
pub(crate) use run::{Output, run};
pub(crate) use toolchain::targets_named;
