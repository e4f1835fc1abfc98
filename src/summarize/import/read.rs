//! Reads and checks all of a JSONL export before any of it is stored.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::base::error::{Error, Result};
use crate::base::feedback::FeedbackKind;
use crate::base::model::{FactKind, Origin};
use crate::base::record::ConditionStatus;
use crate::store::checks::Checked;
use crate::store::entry::{Entry, FORMAT, Shard, VERSION};

const NO_EXPORT: &str = "it is not the header of an export, and the file is not a SQLite file; \
    pass what `focal export` wrote, or a database of the semantic-indexer scripts";

/// An export whose end has not come yet.
#[derive(Default)]
struct Open {
    shard: Shard,
    has_v1_keys: bool,
    record_ids: HashSet<i64>,
    entries: u64,
}

/// Gives each export in the file, which may be several joined end to end.
pub(crate) fn read(file: impl Read, path: &Path) -> Result<Vec<Shard>> {
    let refused = |line: usize, why: String| Error::BadImport {
        path: path.into(),
        problem: format!("line {line}: {why}; nothing was imported"),
    };
    let (mut shards, mut open, mut last_line) = (Vec::new(), None::<Open>, 1);
    for (number, line) in (1..).zip(BufReader::new(decoded(file)).split(b'\n')) {
        let line = line.map_err(Error::io("read", path))?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if line.is_empty() {
            continue;
        }
        last_line = number;
        let entry = serde_json::from_slice(line);
        open = match (open, entry) {
            (None, Ok(Entry::Header { format, version, keys })) if format == FORMAT => {
                check_version(version).map_err(|why| refused(number, why))?;
                Some(Open { has_v1_keys: keys.is_none(), ..Open::default() })
            }
            (None, Err(error)) if line.starts_with(br#"{"type":"header""#) => {
                return Err(refused(number, unreadable(&error)));
            }
            (None, _) if shards.is_empty() => return Err(refused(number, NO_EXPORT.into())),
            (None, _) => return Err(refused(number, damaged("it follows the export's end"))),
            (Some(_), Err(error)) => return Err(refused(number, unreadable(&error))),
            (Some(whole), Ok(Entry::End { entries })) if entries == whole.entries => {
                shards.push(whole.shard);
                None
            }
            (Some(mut open), Ok(entry)) => {
                open.add(entry).map_err(|why| refused(number, damaged(&why)))?;
                Some(open)
            }
        };
    }
    match open {
        Some(_) => Err(refused(last_line, damaged("the file stops here, before its end"))),
        None if shards.is_empty() => Err(refused(last_line, NO_EXPORT.into())),
        None => Ok(shards),
    }
}

/// Some Windows shells turn redirected output into UTF-16.
pub(crate) fn decoded(file: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)
}

fn damaged(why: &str) -> String {
    format!("{why}; the file is damaged, so export or copy it again")
}

fn unreadable(error: &serde_json::Error) -> String {
    damaged(&error.to_string().replace(" at line 1 column", " at column"))
}

fn check_version(version: u32) -> Result<(), String> {
    match version {
        1..=VERSION => Ok(()),
        _ => Err(format!("its format is version {version}, and this focal reads up to {VERSION}; upgrade focal")),
    }
}

fn require(holds: bool, why: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(why.into()) }
}

impl Open {
    fn add(&mut self, entry: Entry) -> Result<(), String> {
        let has_record = |id| require(self.record_ids.contains(&id), "it names a record that no earlier line has");
        match entry {
            Entry::Node | Entry::Relationship => return Ok(()),
            Entry::Header { .. } => return Err("an export begins before the one above has ended".into()),
            Entry::End { entries } => {
                return Err(format!("the end counts {entries} entries, but there are {}", self.entries));
            }
            Entry::Record(mut record) => {
                require(record.content.revision() == record.revision, "the record does not match its revision")?;
                require(self.record_ids.insert(record.id), "an earlier record has the same id")?;
                if self.has_v1_keys {
                    record.v1_key = Some(record.key.clone());
                }
                self.shard.records.push(*record);
            }
            Entry::Turn(turn) => has_record(turn.record).map(|()| self.shard.turns.push(turn))?,
            Entry::Standing(standing) => has_record(standing.record).map(|()| self.shard.standings.push(standing))?,
            Entry::Focal(request) => {
                require(request.stop_at.iter().all(|it| globset::Glob::new(it).is_ok()), "`stop_at` has a bad glob")?;
                self.shard.focals.push(request);
            }
            Entry::Condition(it) => {
                require(matches!(it.kind, FactKind::Precondition | FactKind::Postcondition), "it is no condition")?;
                require(
                    matches!(it.origin, Origin::Manual | Origin::Imported),
                    "its origin is not manual or imported",
                )?;
                self.shard.conditions.push(it);
            }
            Entry::Link(link) => {
                require(matches!(link.origin, Origin::Manual | Origin::Model), "its origin is not manual or model")?;
                self.shard.links.push(link);
            }
            Entry::Answer(answer) => self.shard.answers.push(answer),
            Entry::Choice(choice) => self.shard.choices.push(choice),
            Entry::Violation(check) => self.shard.checks.push(*check),
            Entry::Held(check) => self.shard.checks.push(Checked { status: ConditionStatus::Held, ..*check }),
            Entry::Crash(crash) => {
                require(crash.kind == FeedbackKind::Crash, "it is no crash")?;
                self.shard.crashes.push(crash);
            }
            Entry::Rollups => self.shard.has_rollups = true,
            Entry::Unknown => {}
        }
        self.entries += 1;
        Ok(())
    }
}
