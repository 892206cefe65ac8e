//! What a linker makes of each relocation. [`Linker::row`] gives all of it for one record.
//!
//! Folding names the place that the source meant, resolving computes what is written, and verifying
//! compares that with a finished program. Each reads the architecture's table and knows no type by name.

mod apply;
mod explain;
mod fold;
mod layout;
mod pairs;
mod pointers;
mod quirks;
mod resolve;
pub mod selection;
pub mod standalone;
mod status;
mod thunks;
mod verify;

use std::sync::OnceLock;

use anyhow::{Result, ensure};

use crate::arch::Patch;
use crate::model::{Location, Reloc, Stage};
use crate::source::NAME_LIMIT;
use crate::symbols::Index;
use resolve::Resolver;
use verify::{Tables, Verifier};

pub use fold::{Namer, Target};
pub use layout::{Placement, thread_variable_at};
pub use status::{Resolution, Status};
pub use verify::Verification;

/// One binary's records, at the addresses that a [`Placement`] gives.
pub struct Linker<'i, 'a, 's> {
    pub index: &'i Index<'a, 's>,
    pub folder: Namer<'i, 'a, 's>,
    resolver: Resolver<'i, 'a, 's>,
    /// See [`pointers::word_types`].
    word_types: Vec<bool>,
    verifier_tables: OnceLock<Tables<'a>>,
}

/// One record, with all that is known of it.
#[derive(Clone, Copy)]
pub struct Row<'i, 'a> {
    pub record: &'i Reloc,
    pub site: Location<'a>,
    pub target: Option<Location<'a>>,
    pub resolution: Resolution,
    pub verdict: Option<Verification>,
}

impl<'i, 'a, 's> Linker<'i, 'a, 's> {
    /// Fails if the placement does not suit the binary, or its names are too long to list.
    pub fn new(index: &'i Index<'a, 's>, placement: &'i Placement) -> Result<Self> {
        let linker = Self {
            index,
            folder: Namer::new(index),
            resolver: Resolver::new(index, placement)?,
            word_types: pointers::word_types(index),
            verifier_tables: OnceLock::new(),
        };
        linker.check_names()?;
        Ok(linker)
    }

    /// Refuses records that repeat a huge name so often that their listing would dwarf the file.
    fn check_names(&self) -> Result<()> {
        let (index, count) = (self.index, self.index.relocations.records.len());
        let size = |location: Option<Location<'_>>| {
            let Location { symbol, outer, .. } = location.unwrap_or_default();
            (symbol.map_or(0, |name| name.text.len()) + outer.map_or(0, |outer| outer.name.len()))
                as u64
        };
        let of_row = |position: usize| {
            size(Some(index.locate_site(index.relocations.records[position].site)))
                + size(self.folder.location(position))
        };
        let limit = index.binary.source.name_limit();
        let is_surely_within =
            (4 * count as u64).saturating_mul(index.longest_name() as u64) <= limit;
        ensure!(
            is_surely_within || (0..count).map(of_row).sum::<u64>() <= limit,
            "the names in its records add up to more than the limit of {NAME_LIMIT}"
        );
        Ok(())
    }

    /// The record at `position`, without a verdict.
    pub fn row(&self, position: usize) -> Row<'i, 'a> {
        self.with_row(position, false, |row| *row)
    }

    /// Lends the row to `look`, with a verdict if `verifies`. A row is large, and so is not returned.
    #[inline(always)]
    pub fn with_row<T>(
        &self,
        position: usize,
        verifies: bool,
        look: impl FnOnce(&Row<'i, 'a>) -> T,
    ) -> T {
        let record = &self.index.relocations.records[position];
        let mut row = Row {
            record,
            site: self.index.locate_site(record.site),
            target: self.folder.location(position),
            resolution: self.resolver.resolve(position),
            verdict: None,
        };
        self.excuse_history(position, &mut row.resolution);
        if verifies && row.resolution.status != Status::Marker {
            row.verdict = Some(self.verify(position));
        }
        look(&row)
    }

    /// Whether a finished program holds what the record at `position` says.
    pub fn verify(&self, position: usize) -> Verification {
        let tables = self.verifier_tables.get_or_init(|| Tables::read(self.index));
        Verifier::new(self.index, &self.resolver, tables).verify(position)
    }

    /// Whether a verdict other than `unknown` is reached on some record that `is_wanted` picks. A run
    /// that checked nothing must not pass for one that found nothing wrong.
    pub fn verifies_any(&self, is_wanted: impl Fn(&Reloc) -> bool) -> bool {
        let mut records = self.index.relocations.records.iter().enumerate();
        records.any(|(position, record)| {
            is_wanted(record) && self.verify(position) != Verification::Unknown
        })
    }

    /// The status and value of the record at `position`.
    #[inline(always)]
    pub fn resolve(&self, position: usize) -> Resolution {
        let mut resolution = self.resolver.resolve(position);
        self.excuse_history(position, &mut resolution);
        resolution
    }

    /// The field's bytes after patching, if the value fits.
    pub fn bytes(&self, record: &Reloc, resolution: &Resolution) -> Option<Patch> {
        self.resolver.bytes(record, resolution)
    }

    /// In a finished program, what does not fit was most often reached through a thunk or rewritten.
    #[inline(always)]
    fn excuse_history(&self, position: usize, resolution: &mut Resolution) {
        if resolution.status.is_fault()
            && self.index.relocations.records[position].stage == Stage::Link
            && self.index.binary.is_linked()
            && self.verify(position) != Verification::Mismatch
        {
            *resolution = Status::Linker.into();
        }
    }
}
