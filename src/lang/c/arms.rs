//! The arms of a unit's conditionals, arranged so that those at a place are found without a search.

use std::ops::Range;

use super::preprocess::Arm;
use crate::base::source::FileId;

pub(super) struct Arms<'a> {
    /// By file and start. A file that is included twice has each of its arms twice.
    sorted: Vec<Arm<'a>>,
    /// For each, the place of the one that it is in.
    outer: Vec<Option<usize>>,
}

impl<'a> Arms<'a> {
    pub fn new(arms: &[Arm<'a>]) -> Self {
        let mut sorted = arms.to_vec();
        sorted.sort_by_key(|arm| (arm.file, arm.text.start));
        let mut outer: Vec<Option<usize>> = Vec::new();
        for (at, arm) in sorted.iter().enumerate() {
            let is_around = |&other: &usize| sorted[other].file == arm.file && arm.text.start < sorted[other].text.end;
            let around = std::iter::successors(at.checked_sub(1), |&inner| outer[inner]).find(is_around);
            outer.push(around);
        }
        Self { sorted, outer }
    }

    pub fn starting_in(&self, file: FileId, text: Range<u32>) -> &[Arm<'a>] {
        let from = |offset| self.sorted.partition_point(|arm| (arm.file, arm.text.start) < (file, offset));
        self.sorted.get(from(text.start)..from(text.end)).unwrap_or_default()
    }

    /// The arms that a place is in, innermost first.
    pub fn around(&self, file: FileId, offset: u32) -> impl Iterator<Item = &Arm<'a>> {
        let last = self.sorted.partition_point(|arm| (arm.file, arm.text.start) <= (file, offset)).checked_sub(1);
        let outwards = std::iter::successors(last, |&at| self.outer[at]).map(|at| &self.sorted[at]);
        outwards.filter(move |arm| arm.file == file && arm.text.contains(&offset))
    }
}
