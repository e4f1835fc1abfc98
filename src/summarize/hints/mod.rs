//! Has a model choose the targets of hints among real functions, and pays for each choice once. It knows no one language.
//!
//! `site` cuts the source around a call, `mentions` reads names and literals in it, and `candidates` finds and ranks
//! the `functions` that those point to. `question` gives all that a key, `prompt` puts it to a model and checks the reply,
//! `job` ties that to the loop in `llm`, and `links` makes the edges agree with the answers.

mod candidates;
mod functions;
mod job;
pub(crate) mod links;
mod mentions;
pub(crate) mod prompt;
pub(crate) mod question;
pub(crate) mod resolve;
mod site;
