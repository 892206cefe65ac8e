//! Every relocation record of a binary, whichever tables hold them.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::collector::Collector;
use super::{Binary, Detail, coff, elf, goobj, macho, pe, wasm, xcoff};
use crate::arch::{Howto, RelocType, Term};
use crate::model::{Extra, Place, Reloc, Stage, Symbol};

/// No ABI piles up more records than this at one site.
const MAX_RECORDS_AT_A_SITE: usize = 8;

/// The records, and what they refer to by number.
#[derive(Default)]
pub struct Relocations<'a> {
    /// By site, and at one site in the file's order.
    pub records: Vec<Reloc>,
    /// The symbols that Mach-O's and PE's loader tables name.
    pub imports: Vec<Symbol<'a>>,
    pub(super) types: Vec<RelocType>,
    pub(super) extras: HashMap<(Place, u32), Extra>,
}

impl<'a> Relocations<'a> {
    /// The records that act at `first_stage` or later.
    pub fn read(binary: &'a Binary<'_>, first_stage: Stage) -> Self {
        Self::collect(binary, first_stage, None)
    }

    /// The linker's records for only these of [`Binary::sections`], such as an object's DWARF. The
    /// tables of other sections are not read.
    pub fn of_sections(binary: &'a Binary<'_>, sections: impl IntoIterator<Item = u32>) -> Self {
        Self::collect(binary, Stage::Link, Some(sections.into_iter().collect()))
    }

    fn collect(
        binary: &'a Binary<'_>,
        first_stage: Stage,
        only_sections: Option<HashSet<u32>>,
    ) -> Self {
        let mut collector = Collector::new(binary, first_stage, Self::default());
        collector.only_sections = only_sections;
        match &binary.detail {
            Detail::Elf(elf) => elf::reloc::read(elf, &mut collector),
            Detail::MachO(macho) => {
                macho::reloc::read(macho, &mut collector);
                if collector.wants_loader_records() {
                    macho::fixup::read(macho, &mut collector);
                }
            }
            Detail::Pe(pe) if collector.wants_loader_records() => {
                pe::reloc::read(pe, &mut collector)
            }
            Detail::Xcoff(xcoff) => xcoff::reloc::read(xcoff, &mut collector),
            _ if first_stage == Stage::Load => {}
            Detail::Coff(coff) => coff::reloc::read(coff, &mut collector),
            Detail::Wasm(wasm) => wasm::reloc::read(wasm, &mut collector),
            Detail::GoObject(object) => goobj::reloc::read(object, &mut collector),
            Detail::Pe(_) | Detail::Plan9 => {}
        }
        collector.finish()
    }

    /// Adds what a loader patches by rule, without a record in the file: the entries of a MIPS GOT.
    pub fn add_implied(&mut self, binary: &'a Binary<'_>) {
        let mut collector = Collector::new(binary, Stage::Load, std::mem::take(self));
        elf::mips_got::read(&mut collector);
        *self = collector.finish();
    }

    /// Each type that some record has.
    pub fn types(&self) -> &[RelocType] {
        &self.types
    }

    /// The record's type, with its number and name.
    #[inline]
    pub fn type_of(&self, record: &Reloc) -> &RelocType {
        &self.types[record.kind as usize]
    }

    /// What the record's type computes, and how it stores the result.
    #[inline]
    pub fn howto(&self, record: &Reloc) -> &Howto {
        &self.type_of(record).howto
    }

    /// What the record needs besides its referent and addend.
    #[inline]
    pub fn extra(&self, record: &Reloc) -> Option<Extra> {
        record.has_extra.then(|| self.extras[&(record.site, record.kind)])
    }

    /// The positions of the records at `site`.
    pub fn at(&self, site: Place) -> Range<usize> {
        let first = self.records.partition_point(|record| record.site < site);
        let candidates = self.records[first..].iter().take(MAX_RECORDS_AT_A_SITE);
        first..first + candidates.take_while(|record| record.site == site).count()
    }

    /// The positions of each region's records. A caller that skips a region does not pay for its size.
    pub fn by_region(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let (start, rest) = (end, &self.records[end..]);
            let region = rest.first()?.site.region;
            let is_own = |record: &Reloc| record.site.region == region;
            let mut bound = 1;
            while rest.get(bound).is_some_and(is_own) {
                bound *= 2;
            }
            end += rest[..bound.min(rest.len())].partition_point(is_own);
            Some(start..end)
        })
    }

    /// The record that the loader applies last at `site`.
    pub fn loaded_at(&self, site: Place) -> Option<&Reloc> {
        let patches = |record: &&Reloc| {
            record.stage == Stage::Load && self.howto(record).term != Term::Marker
        };
        self.records[self.at(site)].iter().rfind(patches)
    }
}

/// The position of the first of the sorted `records` that lies after `site`. It is most often near the end.
fn first_after(records: &[Reloc], site: Place) -> usize {
    let mut distance = 1;
    while distance < records.len() && records[records.len() - distance].site > site {
        distance *= 2;
    }
    let start = records.len().saturating_sub(distance);
    start + records[start..].partition_point(|record| record.site <= site)
}

/// The first `sorted` records are in order, as most are that a linker writes. The rest are merged in from
/// the end, in place.
pub(super) fn sort(records: &mut [Reloc], mut sorted: usize) {
    let mut rest = records[sorted..].to_vec();
    rest.sort_by_key(|record| record.site);
    while let Some(record) = rest.pop() {
        let position = first_after(&records[..sorted], record.site);
        records.copy_within(position..sorted, position + rest.len() + 1);
        records[position + rest.len()] = record;
        sorted = position;
    }
}
