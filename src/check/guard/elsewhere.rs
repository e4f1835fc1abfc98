//! The systems that focal has no guards for.

use std::io;
use std::path::Path;

use super::Guards;

pub(super) fn probe() -> Guards {
    Guards::default()
}

pub(super) fn contained_calls() -> Vec<i64> {
    Vec::new()
}

pub(super) fn restrict_thread(_: Guards, _: &Path, _: u32) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
