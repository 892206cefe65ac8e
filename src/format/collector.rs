//! How each format's reader hands over its relocation records.
//!
//! A reader turns its entries into [`Entry`] and gives them to [`Collector::add`], which checks them
//! and decodes implicit addends. Afterwards every record means `referent + addend`.

use std::fmt::Display;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};

use super::relocations::sort;
use super::{Binary, Relocations};
use crate::arch::{Howto, Numbering, RelocType, Term};
use crate::model::{
    Address, Extra, Place, Referent, Reloc, Stage, Symbol, SymbolId, terminal_text,
};

const RECENT_TYPES: usize = 64;

/// One entry of a table, as its format's reader understood it.
pub(super) struct Entry {
    pub site: Place,
    pub numbering: Numbering,
    pub number: u32,
    pub stage: Stage,
    pub referent: Referent,
    /// `None` if it is in the field.
    pub addend: Option<i64>,
    pub extra: Option<Extra>,
}

/// The records of one binary so far.
pub(super) struct Collector<'a, 's> {
    pub binary: &'a Binary<'s>,
    /// Tables for an earlier stage are not wanted.
    pub first_stage: Stage,
    /// If set, only the linker's tables for these sections are wanted.
    pub only_sections: Option<HashSet<u32>>,
    found: Relocations<'a>,
    known_types: HashMap<(Numbering, u32), u32>,
    /// Some of those again, by the low bits of their numbers, which spares hashing.
    recent_types: [Option<((Numbering, u32), u32)>; RECENT_TYPES],
    last_section: Option<LastSection>,
    /// So many of the first records are in order.
    sorted_count: usize,
    entries_left: u64,
    has_waited: bool,
}

/// The section that held the last address looked up. The next is most often in the same one.
struct LastSection {
    addresses: Range<u64>,
    region: u32,
}

impl<'a, 's> Collector<'a, 's> {
    /// Adds to the records that are already `found`.
    pub fn new(binary: &'a Binary<'s>, first_stage: Stage, found: Relocations<'a>) -> Self {
        Self {
            binary,
            first_stage,
            only_sections: None,
            sorted_count: found.records.len(),
            found,
            known_types: HashMap::default(),
            recent_types: [None; RECENT_TYPES],
            last_section: None,
            // No encoding spends less than a byte of the file on a record and its field.
            entries_left: binary.source.size(),
            has_waited: false,
        }
    }

    /// The records by site.
    pub fn finish(mut self) -> Relocations<'a> {
        sort(&mut self.found.records, self.sorted_count);
        self.found
    }

    /// Whether to read the linker's table for the section at this index.
    pub fn wants_linker_records(&self, section: u32) -> bool {
        self.first_stage == Stage::Link
            && self.only_sections.as_ref().is_none_or(|sections| sections.contains(&section))
    }

    /// Whether to read the loader's tables.
    pub fn wants_loader_records(&self) -> bool {
        self.only_sections.is_none()
    }

    /// Reads one table. If that fails, the records before the failure are kept.
    pub fn table(&mut self, name: impl Display, read: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(cause) = read(self) {
            self.warn(format_args!("{name}: {cause:#}"));
        }
    }

    #[cold]
    fn warn(&mut self, cause: impl Display) {
        self.wait_for_symbols();
        self.binary.warn(cause);
    }

    /// Another thread may be reading the symbols. Their damage is reported first, whichever is faster.
    pub fn wait_for_symbols(&mut self) {
        if !std::mem::replace(&mut self.has_waited, true) {
            self.binary.symbols();
            self.binary.dynamic_symbols();
            self.binary.symbol_versions();
        }
    }

    /// Reads one entry, whose failure is a warning. Fails only if the table has to be given up.
    #[inline]
    pub fn entry(
        &mut self,
        table: impl Display,
        index: usize,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.entries_left =
            self.entries_left.checked_sub(1).context("more records than the file could hold")?;
        if let Err(cause) = read(self) {
            self.warn(format_args!("{table} entry {index}: {cause:#}"));
        }
        Ok(())
    }

    /// Makes room for a table of `count` records, unless the file is too small for them.
    pub fn reserve(&mut self, count: usize) -> Result<()> {
        ensure!(
            count as u64 <= self.entries_left,
            "{count} records are more than the file could hold"
        );
        self.found
            .records
            .try_reserve(count)
            .with_context(|| format!("no memory for {count} records"))
    }

    /// The records so far with their types, for a reader that has to correct addends.
    pub fn records(&mut self) -> (&mut [Reloc], &[RelocType]) {
        (&mut self.found.records, &self.found.types)
    }

    #[inline(always)]
    fn kind(&mut self, numbering: Numbering, number: u32) -> u32 {
        match self.recent_types[number as usize % RECENT_TYPES] {
            Some((last, kind)) if last == (numbering, number) => kind,
            _ => self.other_kind(numbering, number),
        }
    }

    fn other_kind(&mut self, numbering: Numbering, number: u32) -> u32 {
        let kind = *self.known_types.entry((numbering, number)).or_insert_with(|| {
            self.found.types.push(numbering.describe(
                number,
                self.binary.arch,
                self.binary.pointer_size,
            ));
            self.found.types.len() as u32 - 1
        });
        self.recent_types[number as usize % RECENT_TYPES] = Some(((numbering, number), kind));
        kind
    }

    /// What a type computes.
    pub fn howto(&mut self, numbering: Numbering, number: u32) -> Howto {
        let kind = self.kind(numbering, number);
        self.found.types[kind as usize].howto
    }

    /// An entry of the full symbol table.
    pub fn symbol(&self, index: u32) -> Result<Referent> {
        let count = self.binary.symbols().len();
        ensure!(
            (index as usize) < count,
            "symbol {index} is past the end of the symbol table ({count} entries)"
        );
        Ok(Referent::Symbol(SymbolId(index)))
    }

    /// An entry of ELF's table for the loader.
    pub fn dynamic_symbol(&self, index: u32) -> Result<Referent> {
        // The full table is read first, as on any other thread, so that damage is reported in one order.
        let first = self.binary.symbols().len() as u32;
        let count = self.binary.dynamic_symbols().len();
        ensure!(
            (index as usize) < count,
            "symbol {index} is past the end of .dynsym ({count} entries)"
        );
        Ok(Referent::Symbol(SymbolId(first + index)))
    }

    /// A symbol that a loader's table names by itself.
    pub fn import(&mut self, symbol: Symbol<'a>) -> Referent {
        // One opcode can bind a long name a million times, so its bytes are not compared each time.
        let is_same = |last: &Symbol<'_>| {
            (std::ptr::eq(last.name, symbol.name) || last.name == symbol.name)
                && last.home == symbol.home
        };
        if let Some(last) = self.found.imports.last_mut().filter(|last| is_same(last)) {
            last.name = symbol.name;
        } else {
            self.found.imports.push(symbol);
        }
        let count = self.binary.symbols().len()
            + self.binary.dynamic_symbols().len()
            + self.found.imports.len();
        Referent::Symbol(SymbolId(count as u32 - 1))
    }

    /// Where a loader's record applies.
    #[inline]
    pub fn place_at(&mut self, address: Address) -> Result<Place> {
        if let Some(last) = &self.last_section
            && last.addresses.contains(&address.0)
        {
            return Ok(Place { region: last.region, offset: address.0 - last.addresses.start });
        }
        let place = self.binary.place_at(address);
        let place =
            place.with_context(|| format!("no section or segment holds address {address}"))?;
        // A segment is not remembered, because the sections within it come first.
        if let Some(section) = self.binary.sections.get(place.region as usize) {
            let addresses = section.address.0..section.address.0.saturating_add(section.size);
            self.last_section = Some(LastSection { addresses, region: place.region });
        }
        Ok(place)
    }

    /// Adds a record that needs no check, if there is room for it.
    #[inline(always)]
    pub fn add_sound(&mut self, record: Reloc) -> bool {
        let records = &self.found.records;
        let has_room = records.len() < records.capacity() && self.entries_left > 0;
        if has_room {
            self.entries_left -= 1;
            self.push(record);
        }
        has_room
    }

    #[inline(always)]
    fn push(&mut self, record: Reloc) {
        let records = &mut self.found.records;
        let is_in_order = records.last().is_none_or(|last| last.site <= record.site);
        if is_in_order && self.sorted_count == records.len() {
            self.sorted_count += 1;
        }
        records.push(record);
    }

    /// Checks a record and adds it.
    #[inline(always)]
    pub fn add(&mut self, entry: Entry) -> Result<()> {
        let Entry { site, stage, referent, extra, .. } = entry;
        let kind = self.kind(entry.numbering, entry.number);
        let howto = &self.found.types[kind as usize].howto;
        // Linkers leave the records of what they deleted or rewrote wherever they happen to fall.
        let is_history = stage == Stage::Link && self.binary.is_linked();
        if !is_history && howto.term != Term::Marker {
            check_field_fits(self.binary, site, howto)?;
        }
        let is_undecodable = howto.term == Term::Unsupported && howto.field.width() == 0;
        let addend = match entry.addend {
            Some(addend) => Some(addend),
            None if !howto.takes_addend() => Some(0),
            None if is_history || is_undecodable => None,
            None => Some(addend_in_field(self.binary, site, howto)?),
        };
        if let Some(extra) = extra {
            self.found.extras.insert((site, kind), extra);
        }
        self.found.records.try_reserve(1).context("no memory for another record")?;
        self.push(Reloc {
            site,
            referent,
            addend: addend.unwrap_or(0),
            kind,
            stage,
            addend_is_lost: addend.is_none(),
            has_extra: extra.is_some(),
        });
        Ok(())
    }
}

#[inline(always)]
fn check_field_fits(binary: &Binary<'_>, site: Place, howto: &Howto) -> Result<()> {
    let region = binary.region(site);
    let size = if region.is_compressed {
        binary.inflated_size(site.region as usize)?
    } else {
        region.size
    };
    let end = site.offset.checked_add(howto.field.width() as u64);
    ensure!(
        end.is_some_and(|end| end <= size),
        "the field at offset {:#x} is outside {} ({size} bytes)",
        site.offset,
        terminal_text(&region.name)
    );
    Ok(())
}

fn addend_in_field(binary: &Binary<'_>, site: Place, howto: &Howto) -> Result<i64> {
    howto.implicit_addend(binary.contents_from(site), binary.byte_order).with_context(|| {
        let region = terminal_text(&binary.region(site).name);
        format!("the file stores no bytes at offset {:#x} of {region}", site.offset)
    })
}

impl Entry {
    /// A record for the linker, with its addend in the field.
    pub fn new(site: Place, numbering: Numbering, number: u32, referent: Referent) -> Self {
        Self { site, numbering, number, stage: Stage::Link, referent, addend: None, extra: None }
    }

    /// The same record, applied at load time.
    pub fn for_loader(self) -> Self {
        Self { stage: Stage::Load, ..self }
    }

    /// The same record, with an addend that the table states.
    pub fn with_addend(self, addend: i64) -> Self {
        Self { addend: Some(addend), ..self }
    }
}
