//! The only way to stdout and stderr, so that no escape sequence reaches a terminal. `clippy.toml` refuses the others.
//!
//! `println!` would also panic on a closed pipe.
#![allow(clippy::disallowed_methods)]

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use focal::printable;
pub use focal::text::{counted, some_of};
use serde::Serialize;

use super::Common;

/// Prints `result` as JSON if that was asked for, and through `as_text` otherwise.
pub fn print<T: Serialize>(
    common: &Common,
    result: &T,
    as_text: impl FnOnce(&mut dyn Write, &T) -> io::Result<()>,
) -> io::Result<()> {
    if common.json {
        return print_json(result);
    }
    let mut text = Vec::new();
    as_text(&mut text, result)?;
    let mut out = io::stdout().lock();
    out.write_all(printable(&String::from_utf8_lossy(&text)).as_bytes())?;
    out.flush()
}

pub fn print_json(result: &impl Serialize) -> io::Result<()> {
    let mut out = JsonOut::new();
    serde_json::to_writer_pretty(&mut out, result)?;
    writeln!(out)?;
    out.flush()
}

/// Prints a line on stderr. There is nowhere to report that this failed.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&line.to_string()));
}

pub fn is_stderr_a_terminal() -> bool {
    io::stderr().is_terminal()
}

/// JSON on stdout. It also escapes the control characters that JSON allows in a string, so nothing is lost.
pub struct JsonOut(BufWriter<StdoutLock<'static>>);

impl JsonOut {
    pub fn new() -> Self {
        Self(BufWriter::new(io::stdout().lock()))
    }
}

impl Write for JsonOut {
    /// A serializer never parts the bytes of a character.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut rest = bytes;
        while let Some(at) = memchr::memchr2(0x7f, 0xc2, rest) {
            self.0.write_all(&rest[..at])?;
            rest = match rest[at..] {
                [code @ 0x7f, ref after @ ..] | [0xc2, code @ 0x80..=0x9f, ref after @ ..] => {
                    write!(self.0, "\\u{code:04x}")?;
                    after
                }
                _ => {
                    self.0.write_all(&rest[at..=at])?;
                    &rest[at + 1..]
                }
            };
        }
        self.0.write_all(rest)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
