//! Questions to the whole index.

pub(crate) mod calls;
pub(crate) mod hints;
pub(crate) mod impact;
pub(crate) mod list;
pub(crate) mod makers;
pub(crate) mod schema;
pub(crate) mod source;
pub(crate) mod sql;
