//! Streams the block YAML that LLVM writes, a line at a time.
//!
//! A YAML library would refuse real files: LLVM has written comments as quoted text whose later lines are not
//! indented, and may begin with `---`.

use std::borrow::Cow;
use std::io::{self, BufRead};

pub(super) enum Event<'e> {
    /// A document's tag, without the `!`.
    Start(&'e str),
    /// An item of the list under these keys begins.
    Item(&'e str),
    /// The keys that lead to a value, joined by dots, and the value.
    Value(&'e str, &'e str),
    End,
}

pub(super) enum Fault {
    Io(io::Error),
    AtLine(u64, String),
}

#[derive(Default)]
struct Reader {
    keys: String,
    /// The indent of each key in `keys`, and where it starts there.
    open: Vec<(usize, usize)>,
    is_in_document: bool,
    /// Whether some document has ended with `...`, as all do in a whole file of LLVM's.
    has_end_marks: bool,
    /// The quote that an earlier line left open.
    quote: Option<u8>,
}

type Visit<'v> = &'v mut dyn FnMut(Event) -> Result<(), String>;

pub(super) fn read(mut input: impl BufRead, visit: Visit) -> Result<(), Fault> {
    let (mut reader, mut bytes, mut number) = (Reader::default(), Vec::new(), 0);
    while input.read_until(b'\n', &mut bytes).map_err(Fault::Io)? > 0 {
        number += 1;
        let line = String::from_utf8_lossy(bytes.trim_ascii_end());
        reader.line(&line, visit).map_err(|why| Fault::AtLine(number, why))?;
        bytes.clear();
    }
    if reader.quote.is_some() || reader.is_in_document && reader.has_end_marks {
        return Err(Fault::AtLine(number, "the file stops within a document".into()));
    }
    reader.end(visit).map_err(|why| Fault::AtLine(number, why))
}

/// Where the quoted text that `text` is in ends.
fn closing(text: &str, quote: u8) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(&byte) = bytes.get(at) {
        let is_escape = if quote == b'"' { byte == b'\\' } else { bytes[at..].starts_with(b"''") };
        if !is_escape && byte == quote {
            return Some(at);
        }
        at += 1 + usize::from(is_escape);
    }
    None
}

impl Reader {
    fn end(&mut self, visit: Visit) -> Result<(), String> {
        self.close_from(0);
        if std::mem::take(&mut self.is_in_document) { visit(Event::End) } else { Ok(()) }
    }

    fn close_from(&mut self, indent: usize) {
        while let Some((_, start)) = self.open.pop_if(|key| key.0 >= indent) {
            self.keys.truncate(start);
        }
    }

    fn line(&mut self, line: &str, visit: Visit) -> Result<(), String> {
        if let Some(quote) = self.quote {
            self.quote = self.quote.filter(|_| closing(line, quote).is_none());
            return Ok(());
        }
        let mut text = line.trim_ascii_start();
        if let Some(tag) = line.strip_prefix("---").unwrap_or(line).trim_ascii_start().strip_prefix('!') {
            self.end(visit)?;
            self.is_in_document = true;
            return visit(Event::Start(tag));
        } else if matches!(line, "---" | "...") {
            self.has_end_marks |= line == "...";
            return self.end(visit);
        } else if text.is_empty() || text.starts_with('#') {
            return Ok(());
        } else if !self.is_in_document {
            return Err("this is in no document such as `--- !Symbol`".into());
        }
        let item = text.strip_prefix("- ");
        if let Some(rest) = item {
            self.close_from(line.len() - text.len() + 1);
            visit(Event::Item(&self.keys))?;
            text = rest.trim_ascii_start();
        }
        let pair = text.split_once(':').filter(|(key, _)| key.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let Some((key, value)) = pair else {
            self.scalar(text);
            return item.map(drop).ok_or_else(|| "this is no `Key: value`".into());
        };
        let indent = line.len() - text.len();
        self.close_from(indent);
        self.open.push((indent, self.keys.len()));
        self.keys.extend([if self.keys.is_empty() { "" } else { "." }, key]);
        if value.trim_ascii_start().starts_with('{') {
            return Err("clangd-indexer writes no `{ }`, so another tool has rewritten this".into());
        }
        let value = self.scalar(value.trim_ascii_start());
        visit(Event::Value(&self.keys, &value))
    }

    /// Of text with several lines, the first. Escapes in double quotes stay, since no name, id or URI has one.
    fn scalar<'t>(&mut self, text: &'t str) -> Cow<'t, str> {
        let Some(quote) = text.bytes().next().filter(|byte| b"'\"".contains(byte)) else { return text.into() };
        let (inner, end) = (&text[1..], closing(&text[1..], quote));
        self.quote = end.is_none().then_some(quote);
        let inner = &inner[..end.unwrap_or(inner.len())];
        if quote == b'\'' && inner.contains("''") { inner.replace("''", "'").into() } else { inner.into() }
    }
}
