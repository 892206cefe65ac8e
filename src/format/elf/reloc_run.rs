//! Entries that follow a sound one, and lie well within the same section and symbol table.
//!
//! Nearly all do. Every check that a record gets would pass for them, so they go without.

use super::reloc_table::{RawReloc, RelocTable};
use crate::arch::MAX_FIELD_WIDTH;
use crate::format::Binary;
use crate::model::{Place, Referent, Reloc, Stage, SymbolId};

const KNOWN_TYPES: usize = 64;

pub struct SoundRun {
    region: u32,
    stage: Stage,
    /// The `r_offset` of the section's start.
    start: u64,
    /// A field of any type fits before this offset.
    end: u64,
    first_symbol: u32,
    /// 0 until an entry has a symbol, because another thread may still be reading them.
    symbol_count: usize,
    /// Some of the `r_type`s that entries have had, by their low bits, and their positions among the types.
    kinds: [Option<(u32, u32)>; KNOWN_TYPES],
}

impl SoundRun {
    /// It admits no entry.
    pub const NONE: Self = Self {
        region: 0,
        stage: Stage::Link,
        start: 0,
        end: 0,
        first_symbol: 0,
        symbol_count: 0,
        kinds: [None; KNOWN_TYPES],
    };

    /// Goes on from an `entry` of `table` that became `record`.
    pub fn follow(
        &mut self,
        binary: &Binary<'_>,
        table: &RelocTable<'_>,
        entry: RawReloc,
        record: &Reloc,
    ) {
        let (site, region) = (record.site, binary.region(record.site));
        (self.region, self.stage) = (site.region, record.stage);
        self.start = entry.r_offset.wrapping_sub(site.offset);
        // Sections may lie within a segment, and come first.
        let is_section = (site.region as usize) < binary.sections.len();
        let size = if is_section && !region.is_compressed { region.size } else { 0 };
        self.end = size.saturating_sub(MAX_FIELD_WIDTH as u64).min(u64::MAX - self.start);
        self.kinds[entry.r_type as usize % KNOWN_TYPES] = Some((entry.r_type, record.kind));
        if let Referent::Symbol(id) = record.referent {
            let symbols = if table.uses_dynamic_symbols {
                binary.dynamic_symbols()
            } else {
                binary.symbols()
            };
            (self.first_symbol, self.symbol_count) = (id.0 - entry.r_sym, symbols.len());
        }
    }

    /// `None` if the entry needs the checks.
    #[inline(always)]
    pub fn record(&self, entry: RawReloc) -> Option<Reloc> {
        let (r_type, kind) = self.kinds[entry.r_type as usize % KNOWN_TYPES]?;
        let offset = entry.r_offset.wrapping_sub(self.start);
        let referent = match entry.r_sym {
            0 => Referent::None,
            index if (index as usize) < self.symbol_count => {
                Referent::Symbol(SymbolId(self.first_symbol + index))
            }
            _ => return None,
        };
        (r_type == entry.r_type && offset < self.end).then_some(Reloc {
            site: Place { region: self.region, offset },
            referent,
            addend: entry.r_addend?,
            kind,
            stage: self.stage,
            addend_is_lost: false,
            has_extra: false,
        })
    }
}
