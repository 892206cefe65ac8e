//! The references that relocation records make.

use std::ops::Range;

use super::{Destination, SiteReference, linker_tables, unwind};
use crate::arch::{Load, Term};
use crate::debug::unwind::is_table as is_unwind_table;
use crate::graph::{Doubt, EdgeKind};
use crate::model::{Binding, Format, Home, Place, Referent, SectionKind, SymbolKind};
use crate::reloc::{Namer, Target};
use crate::symbols::Index;

/// Adds a reference for each record in a loaded section.
pub fn add(index: &Index<'_, '_>, references: &mut Vec<SiteReference>) {
    let mut reader = RecordReferences { index, namer: Namer::new(index), references };
    for positions in index.relocations.by_region() {
        let site = index.relocations.records[positions.start].site;
        if is_unwind_table(index.binary, site.region as usize) {
            reader.add_unwind_table(positions);
        } else if index.binary.region(site).kind != SectionKind::Unloaded {
            reader.add_section(positions);
        }
    }
}

/// Records are known by their positions in the binary's list.
struct RecordReferences<'i, 'a, 's> {
    index: &'i Index<'a, 's>,
    namer: Namer<'i, 'a, 's>,
    references: &'i mut Vec<SiteReference>,
}

impl RecordReferences<'_, '_, '_> {
    fn add_section(&mut self, positions: Range<usize>) {
        for position in positions {
            let record = &self.index.relocations.records[position];
            if !linker_tables::fills_a_slot(self.index, record) {
                self.add(record.site, position);
            }
        }
    }

    /// A function needs its handler and its exception table, although only the table names them.
    fn add_unwind_table(&mut self, positions: Range<usize>) {
        for need in unwind::needs(self.index, positions) {
            if self.is_length_of_code(need.needed) {
                continue;
            }
            let target = self.namer.target(need.function);
            if let Some(function) = target.and_then(|target| self.namer.place_of(target)) {
                self.add(function, need.needed);
            }
        }
    }

    /// RISC-V writes a length as the difference of two labels, and the later is the next function's start.
    fn is_length_of_code(&self, position: usize) -> bool {
        let relocations = &self.index.relocations;
        let place = self.namer.target(position).and_then(|target| self.namer.place_of(target));
        relocations.at(relocations.records[position].site).len() > 1
            && place.is_some_and(|place| self.index.binary.region(place).kind == SectionKind::Code)
    }

    fn add(&mut self, site: Place, position: usize) {
        let Some(to) = self.destination(position) else { return };
        let kind = if self.names_a_neighbouring_label(position) {
            EdgeKind::Possible(Doubt::Label)
        } else {
            EdgeKind::Relocation
        };
        self.references.push(SiteReference { site, to, kind, leads_to_a_start: true });
    }

    /// Whether a record names a label such as `_edata`, which only marks where other things end.
    fn names_a_neighbouring_label(&self, position: usize) -> bool {
        let (index, binary) = (self.index, self.index.binary);
        let Referent::Symbol(id) = index.relocations.records[position].referent else {
            return false;
        };
        let label = index.symbol(id);
        let is_label = label.size == 0 && label.kind == SymbolKind::Label && index.is_name(label);
        if !is_label || binary.format() != Format::Elf || !binary.is_linked() {
            return false;
        }
        let Some(place) = binary.place_of(label) else { return false };
        let region = binary.region(place);
        let is_anothers = index.name_at(place).is_some_and(|span| index.symbol(span.id).size > 0);
        place.offset >= region.size || (is_anothers && region.kind != SectionKind::Code)
    }

    fn destination(&self, position: usize) -> Option<Destination> {
        let index = self.index;
        let target = self.namer.target(position)?;
        let Target::Symbol(id, _) = target else {
            return linker_tables::see_through(index, self.namer.place_of(target)?);
        };
        let symbol = index.symbol(id);
        let record = &index.relocations.records[position];
        let is_copy = index.relocations.howto(record).term == Term::Load(Load::Copy);
        let may_be_replaced = !index.binary.is_linked() && symbol.binding != Binding::Local;
        if !may_be_replaced
            && !is_copy
            && let Some(start) = index.binary.place_of(symbol)
        {
            return Some(Destination::Place(start));
        }
        if symbol.home == Home::Absolute || symbol.name.is_empty() {
            return None;
        }
        Some(Destination::Name(id))
    }
}
