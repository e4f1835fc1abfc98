pub(crate) mod api;
pub(crate) mod discover;
mod lengths;
mod lifecycles;
pub(crate) mod risks;
mod roles;
mod shapes;
pub(crate) mod statements;
