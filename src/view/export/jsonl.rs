//! Writes JSON Lines: a header, the graph, what was paid for or written by hand, and an end.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ExportReport;
use crate::base::error::{Error, Result};
use crate::base::record::ConditionStatus;
use crate::store::Store;
use crate::store::checks::Checked;
use crate::store::entry::{ConditionEntry, Entry, FORMAT, KEYS, StandingEntry, VERSION};
use crate::store::graph::{Form, Sheet};
use crate::summarize::import::read::decoded;
use crate::summarize::merge;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum GraphLine<'l> {
    Node { kind: &'l str, id: &'l str, properties: Value },
    Relationship { kind: &'l str, from: &'l str, to: &'l str, properties: Value },
}

struct Lines<'w> {
    out: BufWriter<&'w mut dyn Write>,
    /// What errors call the output.
    name: &'w Path,
    entries: u64,
}

impl Lines<'_> {
    fn line(&mut self, line: &impl Serialize) -> Result<()> {
        let written = serde_json::to_writer(&mut self.out, line).map_err(io::Error::from);
        written.and_then(|()| self.out.write_all(b"\n")).map_err(Error::io("write to", self.name))
    }

    fn entry(&mut self, entry: Entry) -> Result<()> {
        self.entries += 1;
        self.line(&entry)
    }
}

/// The caller holds one snapshot of the database.
pub(crate) fn write(store: &Store, out: &mut dyn Write, name: &Path, with_graph: bool) -> Result<ExportReport> {
    let (mut lines, mut report) = (Lines { out: BufWriter::new(out), name, entries: 0 }, ExportReport::default());
    lines.line(&Entry::Header { format: FORMAT.into(), version: VERSION, keys: Some(KEYS) })?;
    for sheet in Sheet::all().iter().filter(|_| with_graph) {
        report.count(sheet, store.each_row(sheet, |ids, values| lines.line(&graph_line(sheet, ids, values)))?);
    }
    store.each_record(|record| {
        if record.content.revision() != record.revision {
            return Err(Error::DamagedDatabase { cause: format!("record {} does not match its hash", record.id) });
        }
        report.has_real_records |= !record.is_fake;
        lines.entry(Entry::Record(record.into()))
    })?;
    report.records = lines.entries;
    let entries = (store.turn_entries()?.into_iter().map(Entry::Turn))
        .chain(standings(store)?.into_iter().map(Entry::Standing))
        .chain(store.requests()?.into_iter().map(Entry::Focal))
        .chain(conditions(store)?.into_iter().map(Entry::Condition))
        .chain(store.link_entries()?.into_iter().map(Entry::Link))
        .chain(store.answer_entries()?.into_iter().map(Entry::Answer))
        .chain(store.choices()?.into_iter().map(Entry::Choice))
        .chain(store.verdicts()?.into_iter().map(verdict))
        .chain(store.all_crashes()?.into_iter().map(Entry::Crash))
        .chain(store.keeps_rollups()?.then_some(Entry::Rollups));
    for entry in entries {
        lines.entry(entry)?;
    }
    lines.line(&Entry::End { entries: lines.entries })?;
    lines.out.flush().map_err(Error::io("write to", name))?;
    Ok(report)
}

fn verdict(check: Checked) -> Entry {
    if check.status == ConditionStatus::Held { Entry::Held(check.into()) } else { Entry::Violation(check.into()) }
}

fn graph_line<'l>(sheet: &Sheet, ids: &'l [String], values: &[Value]) -> GraphLine<'l> {
    let property = |(&(name, form), value): (&(&str, Form), &Value)| {
        let nested = value.as_str().filter(|_| form == Form::Json).and_then(|text| serde_json::from_str(text).ok());
        (name.to_owned(), nested.unwrap_or_else(|| value.clone()))
    };
    let (kind, properties) = (sheet.kind, Value::Object(sheet.properties.iter().zip(values).map(property).collect()));
    match ids {
        [from, to] => GraphLine::Relationship { kind, from, to, properties },
        _ => GraphLine::Node { kind, id: &ids[0], properties },
    }
}

/// Also the last record of each function that is not built, of which only the id is known.
fn standings(store: &Store) -> Result<Vec<StandingEntry>> {
    let (mut entries, mut last) = (merge::standings(store)?, BTreeMap::from_iter(store.last_records()?));
    for entry in &entries {
        last.remove(&entry.function_id);
    }
    for (function_id, stamp) in last {
        let (qualified_name, file) = Default::default();
        entries.push(StandingEntry { function_id, qualified_name, file, record: stamp.record_id, code: None });
    }
    Ok(entries)
}

fn conditions(store: &Store) -> Result<Vec<ConditionEntry>> {
    let shapes: HashMap<_, _> = store.anchors()?.into_iter().map(|it| (it.function_id, it.shape)).collect();
    let entries = store.annotations()?.into_iter().map(|it| ConditionEntry {
        function_id: it.function_id,
        qualified_name: it.qualified_name,
        file: it.file,
        shape: shapes.get(&it.function_id).cloned().unwrap_or_default(),
        kind: it.kind,
        text: it.text,
        expr: it.expr,
        origin: it.origin,
    });
    Ok(entries.collect())
}

/// As much of a line as is the same in every version of the format.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    r#type: String,
    format: String,
    is_fake: bool,
}

fn outlines(file: impl Read) -> impl Iterator<Item = io::Result<Outline>> {
    BufReader::new(decoded(file)).split(b'\n').map(|line| Ok(serde_json::from_slice(&line?).unwrap_or_default()))
}

pub(super) fn is_export(file: File) -> io::Result<bool> {
    let first = outlines(file.take(4096)).next().transpose()?;
    Ok(first.is_some_and(|line| line.r#type == "header" && line.format == FORMAT))
}

/// Whether an export has a record that `counts`, which is told whether it is fake.
pub(super) fn has_record(file: File, counts: impl Fn(bool) -> bool) -> io::Result<bool> {
    for line in outlines(file) {
        let line = line?;
        if line.r#type == "record" && counts(line.is_fake) {
            return Ok(true);
        }
    }
    Ok(false)
}
