//! Byte offsets to line numbers.

/// Where each line of a text ends.
#[derive(Debug, Default)]
pub(crate) struct Lines(Vec<u32>);

impl Lines {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect())
    }

    /// Counted from 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.0.partition_point(|&end| end < offset) as u32 + 1
    }

    /// The offset of the first byte on the line that holds `offset`.
    pub fn line_start(&self, offset: u32) -> u32 {
        (self.line_of(offset) as usize).checked_sub(2).map_or(0, |before| self.0[before] + 1)
    }
}
