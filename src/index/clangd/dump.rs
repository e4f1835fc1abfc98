//! As much of the YAML as is about functions and classes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::{HashMap, HashSet};
use ustr::Ustr;

use super::yaml::{self, Event, Fault};
use crate::base::error::{Error, Result};
use crate::lang::RelationKind;

/// The bits of a reference's kind. clangd sets 16, "call", on every mention of a function, so it tells nothing.
pub(super) const DEFINITION: u8 = 2;
pub(super) const REFERENCE: u8 = 4;
pub(super) const SPELLED: u8 = 8;

/// A hash of clangd's id, whose length has changed between versions.
pub(super) type Id = u64;

#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    /// Its place in `Dump::uris`.
    pub file: u32,
    /// Counted from 1.
    pub line: u32,
}

#[derive(Default)]
pub(super) struct Symbol {
    /// Without template arguments or spaces.
    pub name: Ustr,
    pub is_function: bool,
    pub declaration: Option<Spot>,
    pub definition: Option<Spot>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Reference {
    pub symbol: Id,
    pub container: Id,
    pub spot: Spot,
    pub kind: u8,
}

#[derive(Default)]
pub(super) struct Dump {
    pub symbols: HashMap<Id, Symbol>,
    pub references: Vec<Reference>,
    /// From the derived class or the overrider, to what is above it.
    pub relations: Vec<(RelationKind, Id, Id)>,
    uris: HashMap<Box<str>, u32>,
    /// The symbols whose references are not kept.
    ignored: HashSet<Id>,
}

/// What has been read of one document.
#[derive(Default)]
struct Document {
    tag: String,
    id: Option<Id>,
    symbol: Symbol,
    is_function: Option<bool>,
    is_class: bool,
    references: Vec<Reference>,
    predicate: Option<u8>,
    object: Option<Id>,
}

/// One spelling for the names that clangd and focal write differently.
pub(super) fn plain_name(name: &str) -> Ustr {
    let end = if name.contains("operator") { None } else { name.find('<') };
    let name = &name[..end.unwrap_or(name.len())];
    name.rsplit("::").next().unwrap_or(name).replace(' ', "").into()
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("{text:?} is not a fitting number"))
}

fn id(text: &str) -> Result<Id, String> {
    let is_hex = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex.then(|| xxhash_rust::xxh3::xxh3_64(text.as_bytes())).ok_or_else(|| format!("{text:?} is no id"))
}

impl Dump {
    pub fn read(path: &Path) -> Result<Self> {
        let refused = |why: &str| {
            let advice = "make it with `clangd-indexer --executor=all-TUs --format=yaml compile_commands.json`";
            Error::bad_file(path, format!("{why}; {advice}"))
        };
        let file = File::open(path).map_err(Error::io("read", path))?;
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let mut input = BufReader::with_capacity(1 << 20, decoded);
        let (mut dump, mut document) = (Self::default(), Document::default());
        if input.fill_buf().map_err(Error::io("read", path))?.starts_with(b"RIF") {
            return Err(refused("it is in clangd's binary format"));
        }
        match yaml::read(input, &mut |event| dump.take(event, &mut document)) {
            Err(Fault::Io(cause)) => Err(Error::io("read", path)(cause)),
            Err(Fault::AtLine(line, why)) => Err(refused(&format!("line {line}: {why}"))),
            Ok(()) if dump.references.is_empty() => Err(refused("it has no references to functions")),
            Ok(()) => Ok(dump),
        }
    }

    /// In the order of their numbers.
    pub fn uris(&self) -> Vec<&str> {
        let mut uris = vec![""; self.uris.len()];
        self.uris.iter().for_each(|(uri, &at)| uris[at as usize] = uri);
        uris
    }

    fn take(&mut self, event: Event, document: &mut Document) -> Result<(), String> {
        match event {
            Event::Start(tag) => document.tag = tag.into(),
            Event::Item("References") => {
                document.references.push(Reference { spot: Spot { file: u32::MAX, line: 0 }, ..Reference::default() });
            }
            Event::Item(_) => {}
            Event::Value(keys, value) => self.set(document, keys, value)?,
            Event::End => self.finish(std::mem::take(document))?,
        }
        Ok(())
    }

    fn set(&mut self, document: &mut Document, keys: &str, value: &str) -> Result<(), String> {
        let (outer, inner) = keys.split_once('.').unwrap_or((keys, ""));
        match (outer, inner, document.references.last_mut()) {
            ("References", "Kind", Some(last)) => last.kind = number(value)?,
            ("References", "Container.ID", Some(last)) => last.container = id(value)?,
            ("References", _, Some(last)) => {
                self.set_spot(&mut last.spot, inner.strip_prefix("Location.").unwrap_or_default(), value)?;
            }
            ("ID", "", _) | ("Subject", "ID", _) => document.id = Some(id(value)?),
            ("Object", "ID", _) => document.object = Some(id(value)?),
            ("Predicate", ..) => document.predicate = Some(number(value)?),
            ("Name", ..) => document.symbol.name = plain_name(value),
            ("SymInfo", "Kind", _) => {
                let endings = ["Function", "Method", "Constructor", "Destructor"];
                document.is_function = Some(endings.iter().any(|ending| value.ends_with(ending)));
                document.is_class = matches!(value, "Class" | "Struct" | "Union");
            }
            ("CanonicalDeclaration", ..) => {
                self.set_spot(document.symbol.declaration.get_or_insert_default(), inner, value)?;
            }
            ("Definition", ..) => self.set_spot(document.symbol.definition.get_or_insert_default(), inner, value)?,
            _ => {}
        }
        Ok(())
    }

    fn set_spot(&mut self, spot: &mut Spot, keys: &str, value: &str) -> Result<(), String> {
        match keys {
            "Start.Line" => spot.line = number::<u32>(value)?.saturating_add(1),
            "FileURI" => {
                let next = self.uris.len() as u32;
                spot.file =
                    self.uris.get(value).copied().unwrap_or_else(|| *self.uris.entry(value.into()).or_insert(next));
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, document: Document) -> Result<(), String> {
        let Document { tag, id, symbol, is_function, is_class, references, predicate, object } = document;
        let lacks = |what: &str| format!("the !{tag} that ends here lacks {what}");
        let id = id.ok_or_else(|| lacks("an ID"));
        match tag.as_str() {
            "Symbol" => match is_function.ok_or_else(|| lacks("a Kind"))? {
                is_function if is_function || is_class => {
                    self.symbols.insert(id?, Symbol { is_function, ..symbol });
                }
                _ => drop(self.ignored.insert(id?)),
            },
            "Refs" => {
                if references.iter().any(|it| it.spot.file == u32::MAX || it.spot.line == 0) {
                    return Err(lacks("a FileURI or a Line"));
                }
                // Symbols come first in a file of clangd-indexer's, so most references are dropped as they are read.
                let symbol = id?;
                if !self.ignored.contains(&symbol) {
                    let is_function = self.symbols.get(&symbol).is_none_or(|it| it.is_function);
                    let wanted = references.into_iter().filter(|it| is_function || it.kind & DEFINITION != 0);
                    self.references.extend(wanted.map(|it| Reference { symbol, ..it }));
                }
            }
            "Relations" => {
                let (predicate, below) = predicate.zip(object).ok_or_else(|| lacks("a Predicate or an Object"))?;
                if let Some(&kind) = [RelationKind::Inherits, RelationKind::Overrides].get(usize::from(predicate)) {
                    self.relations.push((kind, below, id?));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
