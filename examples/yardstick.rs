//! The yardstick of `scripts/bench_index.py`: one bare tree-sitter parse of each file, on every core.
//!
//! Reads lines of `LANGUAGE PATH` from stdin, where the language is `c` or `cpp`, and prints the bytes that it parsed.

use std::io::{self, Write};

use rayon::prelude::*;
use tree_sitter::Parser;

#[allow(clippy::disallowed_methods)] // The ban is for the binary, which has one way to the terminal.
fn main() -> io::Result<()> {
    let lines = io::stdin().lines().collect::<io::Result<Vec<_>>>()?;
    let parse = |parser: &mut Parser, line: &String| {
        let (language, path) = line.split_once(' ').ok_or_else(|| io::Error::other("expected LANGUAGE PATH"))?;
        let grammar = if language == "c" { tree_sitter_c::LANGUAGE } else { tree_sitter_cpp::LANGUAGE };
        parser.set_language(&grammar.into()).map_err(io::Error::other)?;
        let text = std::fs::read(path)?;
        parser.parse(&text, None).ok_or_else(|| io::Error::other("the parser stopped"))?;
        Ok(text.len())
    };
    let bytes = lines.par_iter().with_max_len(16).map_init(Parser::new, parse).sum::<io::Result<usize>>()?;
    writeln!(io::stdout(), "{bytes}")
}
