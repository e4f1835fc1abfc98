//! The file that instrumented processes share. Its layout is `struct focal_log` of the runtime.
//!
//! Most of it is room for the values of failures, which stays a hole in the file and is read only where one is noted.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::lang::probe::{LANES, MAX_TEXT, MAX_VALUES};

/// The count of lanes, each lane and each slot take this many words.
const LINE_WORDS: usize = 8;
const LINE_BYTES: usize = 8 * LINE_WORDS;
const SLOTS_START: usize = (1 + LANES) * LINE_BYTES;
const VALUE_BYTES: usize = 3 * 8 + MAX_TEXT;
const FAILURE_BYTES: usize = 8 + MAX_VALUES * VALUE_BYTES;

/// Threads and processes that run at once may lose some of a count, but one that should not be 0 never is.
#[derive(Debug, Clone, Default)]
pub(crate) struct Slot {
    /// For a function its calls, and for a mutant how often its code ran.
    pub begun: u64,
    pub passed: u64,
    pub failed: u64,
    /// Not judged, for a null pointer or a zero divisor.
    pub undefined: u64,
    /// True only because no `implies` had a true left side, and no range an index.
    pub vacuous: u64,
    /// Not judged, for a capacity that is not known or a size past a limit.
    pub unknown: u64,
    /// Whether a thread ended inside the check.
    pub was_cut_short: bool,
    /// Whether such a thread was the only one of its process, so that no other can have ended it.
    pub was_alone: bool,
    /// A bit for each `implies` whose left side was ever true, and for each range that was ever not empty.
    pub armed: u64,
    /// The line and the values of the first failure. A value is absent unless it is a number or a pointer.
    pub line: u32,
    pub values: Vec<Option<String>>,
}

fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    let chunks = bytes.as_chunks().0;
    std::array::from_fn(|at| u64::from_ne_bytes(chunks[at]))
}

/// `struct focal_value`, as a reader would write it.
fn value(bytes: &[u8]) -> Option<String> {
    let [kind, low, high] = words(bytes);
    let bits = (u128::from(high) << 64) | u128::from(low);
    let text = &bytes[VALUE_BYTES - MAX_TEXT..][..low.min(MAX_TEXT as u64) as usize];
    match kind {
        1 => Some((bits as i128).to_string()),
        2 => Some(bits.to_string()),
        3 => Some(format!("{:?}", f64::from_bits(low))),
        4 if bits == 0 => Some("NULL".into()),
        4 => Some(format!("{bits:#x}")),
        // The program's locale may have a decimal comma.
        5 => Some(text.escape_ascii().to_string().replace(',', ".")),
        _ => None,
    }
}

/// What a process has cut off the file reads as zeros.
fn read_at(mut file: &File, start: usize, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    file.seek(SeekFrom::Start(start as u64))?;
    file.take(length as u64).read_to_end(&mut bytes)?;
    bytes.resize(length, 0);
    Ok(bytes)
}

pub(crate) struct Log {
    pub path: PathBuf,
    pub slots: u32,
}

impl Log {
    fn failure_start(&self, slot: usize) -> usize {
        SLOTS_START + self.slots as usize * LINE_BYTES + slot * FAILURE_BYTES
    }

    /// Starts a new file, so that a process which is left from the last run cannot write to it.
    pub fn reset(&self, is_on: impl Fn(u32) -> bool) -> Result<()> {
        let slot = |slot| std::iter::once(u64::from(is_on(slot))).chain([0; LINE_WORDS - 1]);
        let mut bytes = vec![0; SLOTS_START];
        bytes.extend((0..self.slots).flat_map(slot).flat_map(u64::to_ne_bytes));
        let _ = std::fs::remove_file(&self.path);
        let write = || {
            let mut file = File::create(&self.path)?;
            file.write_all(&bytes)?;
            file.set_len(self.failure_start(self.slots as usize) as u64)
        };
        write().map_err(Error::io("write", &self.path))
    }

    /// Zeroes the counts in place, for a server that has the file mapped and is between inputs.
    pub fn clear(&self, on: impl Iterator<Item = u32>) -> Result<()> {
        let mut bytes = vec![0; self.failure_start(0)];
        on.for_each(|slot| bytes[SLOTS_START + slot as usize * LINE_BYTES..][..8].copy_from_slice(&1u64.to_ne_bytes()));
        let write = || File::options().write(true).open(&self.path)?.write_all(&bytes);
        write().map_err(Error::io("write", &self.path))
    }

    /// The slots whose code has run.
    pub fn begun(&self) -> Result<BTreeSet<u32>> {
        let read = || read_at(&File::open(&self.path)?, SLOTS_START, self.slots as usize * LINE_BYTES);
        let bytes = read().map_err(Error::io("read", &self.path))?;
        Ok((0..).zip(bytes.chunks(LINE_BYTES)).filter(|it| it.1[8..16] != [0; 8]).map(|it| it.0).collect())
    }

    pub fn read(&self) -> Result<Vec<Slot>> {
        self.read_slots().map_err(Error::io("read", &self.path))
    }

    fn read_slots(&self) -> io::Result<Vec<Slot>> {
        let file = File::open(&self.path)?;
        let bytes = read_at(&file, 0, self.failure_start(0))?;
        let mut slots = Vec::new();
        for (at, line) in bytes[SLOTS_START..].chunks(LINE_BYTES).enumerate() {
            let [_, begun, passed, failed, undefined, vacuous, unknown, armed] = words(line);
            let mut slot = Slot { begun, passed, failed, undefined, vacuous, unknown, armed, ..Slot::default() };
            if failed > 0 {
                let failure = read_at(&file, self.failure_start(at), FAILURE_BYTES)?;
                slot.line = words::<1>(&failure)[0] as u32;
                slot.values = failure[8..].chunks(VALUE_BYTES).map(value).collect();
            }
            slots.push(slot);
        }
        for lane in bytes[LINE_BYTES..SLOTS_START].chunks(LINE_BYTES) {
            let [running, has_company] = words(lane);
            if running > 0
                && let Some(slot) = slots.get_mut(running as usize)
            {
                slot.was_cut_short = true;
                slot.was_alone |= has_company == 0;
            }
        }
        Ok(slots)
    }
}
