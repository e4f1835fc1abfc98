//! The tools that a model can call, and the two ways to them: `ask` and MCP.

pub(crate) mod ask;
pub mod mcp;
mod tools;
