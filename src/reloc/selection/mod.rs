//! The rows of one binary that a filter admits, and what they add up to.

mod filter;
mod startup;
mod summary;

use std::ops::{ControlFlow, Range};

use super::{Linker, Row, Verification};
use crate::symbols::Names;

pub use filter::{Filter, FilterPatterns};
pub use startup::StartupCost;
pub use summary::{CountedGroup, RelocSummary};

/// What the user asked for.
#[derive(Clone, Copy)]
pub struct RowOptions<'a> {
    pub filter: &'a Filter,
    pub demangles: bool,
    pub verifies: bool,
}

pub struct Selection<'l, 'a, 's> {
    pub linker: &'l Linker<'l, 'a, 's>,
    pub names: Names,
    pub options: RowOptions<'l>,
}

impl<'l, 'a, 's> Selection<'l, 'a, 's> {
    pub fn new(linker: &'l Linker<'l, 'a, 's>, options: RowOptions<'l>) -> Self {
        Self { linker, names: Names::new(linker.index, options.demangles), options }
    }

    /// The positions of all records, selected or not.
    pub fn positions(&self) -> Range<usize> {
        0..self.linker.index.relocations.records.len()
    }

    /// Visits the selected rows among `positions`, until `visit` breaks.
    #[inline]
    pub fn try_for_each_row<B>(
        &self,
        positions: Range<usize>,
        mut visit: impl FnMut(&Row<'l, 'a>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let RowOptions { filter, verifies, .. } = self.options;
        let index = self.linker.index;
        let admits_all = filter.is_empty();
        for position in positions {
            if !admits_all && !filter.admits_record(index, &index.relocations.records[position]) {
                continue;
            }
            self.linker.with_row(position, verifies, |row| {
                let is_admitted = admits_all || filter.admits_row(row, &self.names);
                if is_admitted { visit(row) } else { ControlFlow::Continue(()) }
            })?;
        }
        ControlFlow::Continue(())
    }

    /// Visits the selected rows among `positions`, and says how they came out.
    #[inline]
    pub fn for_each_row(
        &self,
        positions: Range<usize>,
        mut visit: impl FnMut(&Row<'l, 'a>),
    ) -> Tally {
        let mut tally = Tally::default();
        let _: ControlFlow<()> = self.try_for_each_row(positions, |row| {
            tally.count(row);
            visit(row);
            ControlFlow::Continue(())
        });
        tally
    }

    /// Whether a filter leaves exactly one row.
    pub fn is_narrowed_to_one(&self) -> bool {
        if self.options.filter.is_empty() {
            return false;
        }
        let mut count = 0;
        let _ = self.try_for_each_row(self.positions(), |_| {
            count += 1;
            if count > 1 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        count == 1
    }
}

/// How the selected records came out.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    faults: u64,
    /// In the order of [`Verification::NAMES`].
    pub verdicts: [u64; 4],
}

impl Tally {
    #[inline]
    fn count(&mut self, row: &Row<'_, '_>) {
        self.faults += u64::from(row.resolution.status.is_fault());
        if let Some(verdict) = row.verdict {
            self.verdicts[verdict as usize] += 1;
        }
    }

    pub fn add(&mut self, other: Self) {
        self.faults += other.faults;
        for (mine, theirs) in self.verdicts.iter_mut().zip(other.verdicts) {
            *mine += theirs;
        }
    }

    /// Whether some verdict is other than `unknown`.
    pub fn has_verdicts(&self) -> bool {
        self.verdicts.iter().sum::<u64>() > self.verdicts[Verification::Unknown as usize]
    }

    /// Whether every value fits its field, and no verdict is a mismatch.
    pub fn is_sound(&self) -> bool {
        self.faults == 0 && self.verdicts[Verification::Mismatch as usize] == 0
    }
}
