//! Definitions of what the linker finds nowhere else.

use serde::Serialize;
use serde_json::json;

use super::{Folder, text};
use crate::base::error::Result;

/// A symbol that the harness defines only so that it links.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Stub {
    /// As it is written in source.
    pub name: String,
    /// As the linker spells it.
    pub symbol: String,
    /// A function fails the test that reaches it, and a variable the test that reads it before it is set.
    pub is_variable: bool,
    /// Why the project's definition is not linked.
    pub reason: String,
}

pub(super) fn write<'s>(folder: &mut Folder, stubs: impl Iterator<Item = &'s Stub>, doubles: usize) -> Result<()> {
    let values = json!({ "stubs": stubs.collect::<Vec<_>>(), "doubles": doubles });
    folder.write("support/stubs.c", &text::render(include_str!("templates/stubs.c.jinja"), &values)?)
}
