//! The file that instrumented processes share. Its layout is `struct focal_slot` of the runtime.

use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::lang::probe::MAX_VALUES;

const HEAD_WORDS: usize = 9;
const SLOT_WORDS: usize = HEAD_WORDS + 2 * MAX_VALUES;

#[derive(Debug, Clone, Default)]
pub(super) struct Slot {
    /// For a function its calls, and for a mutant how often its code ran.
    pub begun: u64,
    pub passed: u64,
    pub failed: u64,
    /// Not judged, for a null pointer or a zero divisor.
    pub undefined: u64,
    /// True only because no `implies` had a true left side.
    pub vacuous: u64,
    /// Whether a check began and never ended.
    pub was_cut_short: bool,
    /// A bit for each `implies` whose left side was ever true.
    pub armed: u64,
    /// The line and the values of the first failure. A value is absent unless it is a number or a pointer.
    pub line: u32,
    pub values: Vec<Option<String>>,
}

impl Slot {
    fn of(words: &[u64]) -> Self {
        let (&[_, begun, passed, failed, undefined, vacuous, saved, armed, line], values) =
            words.split_first_chunk::<HEAD_WORDS>().unwrap_or((&[0; HEAD_WORDS], &[]));
        let value = |&[kind, bits]: &[u64; 2]| match kind {
            1 => Some((bits as i64).to_string()),
            2 => Some(bits.to_string()),
            3 => Some(format!("{:?}", f64::from_bits(bits))),
            4 => Some(if bits == 0 { "NULL".into() } else { format!("{bits:#x}") }),
            _ => None,
        };
        let ended = [passed, failed, undefined, vacuous, saved].into_iter().fold(0, u64::saturating_add);
        let values = values.as_chunks().0.iter().map(value).collect();
        let (was_cut_short, line) = (begun > ended, line as u32);
        Self { begun, passed, failed, undefined, vacuous, was_cut_short, armed, line, values }
    }
}

pub(super) struct Log {
    pub path: PathBuf,
    pub slots: u32,
}

impl Log {
    /// Starts a new file, so that a process which is left from the last run cannot write to it.
    pub fn reset(&self, is_on: impl Fn(u32) -> bool) -> Result<()> {
        let slot = |slot| std::iter::once(u64::from(is_on(slot))).chain([0; SLOT_WORDS - 1]);
        let bytes: Vec<_> = (0..self.slots).flat_map(slot).flat_map(u64::to_ne_bytes).collect();
        let _ = std::fs::remove_file(&self.path);
        std::fs::write(&self.path, bytes).map_err(Error::io("write", &self.path))
    }

    pub fn read(&self) -> Result<Vec<Slot>> {
        let mut bytes = std::fs::read(&self.path).map_err(Error::io("read", &self.path))?;
        bytes.resize(self.slots as usize * SLOT_WORDS * 8, 0);
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect();
        Ok(words.chunks(SLOT_WORDS).map(Slot::of).collect())
    }
}
