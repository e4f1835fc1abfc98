//! What is known of a project, put together for a reader.

pub(crate) mod brief;
pub(crate) mod bugs;
pub(crate) mod export;
pub(crate) mod info;
pub(crate) mod log;
pub(crate) mod report;
pub(crate) mod rollups;
pub(crate) mod search;
pub(crate) mod show;
pub(crate) mod status;
pub mod text;
