//! From a record to the place that its source code meant.
//!
//! An assembler replaces a local name by its section and an addend, and hides in that addend whatever
//! else the instruction needs. To *fold* a record is to undo both: `.bss - 4` becomes `flag_a`.

mod addend;
pub(super) mod bias;
mod distance;

use super::pairs;
use super::quirks::Quirks;
use crate::arch::{Combine, Howto, Isa, Load, Term};
use crate::format::{PEEK_SIZE, RegionContent};
use crate::model::{
    Address, Format, Location, Place, Referent, Reloc, SectionKind, Stage, SymbolId, SymbolKind,
    TocRole,
};
use crate::symbols::Index;
use addend::HighAddends;
use bias::ToAnchor;

/// The bits of a pointer below its tag.
const UNTAGGED_BITS: u8 = 56;

/// What a record points at.
#[derive(Clone, Copy)]
pub enum Target {
    /// So many bytes from a symbol, which may be a section's or undefined.
    Symbol(SymbolId, i64),
    Place(Place),
}

#[derive(Clone, Copy)]
struct Folded {
    target: Target,
    /// The file does not prove it.
    is_guess: bool,
}

/// A distance from a record's referent.
#[derive(Clone, Copy)]
struct Estimate {
    distance: i64,
    is_guess: bool,
}

impl Estimate {
    fn exact(distance: i64) -> Self {
        Self { distance, is_guess: false }
    }

    fn guess(distance: i64) -> Self {
        Self { distance, is_guess: true }
    }
}

/// Names the targets of one binary's records.
pub struct Namer<'i, 'a, 's> {
    index: &'i Index<'a, 's>,
    isa: &'static Isa,
    /// By the records' positions. Empty if no type needs any.
    anchors: Vec<ToAnchor>,
    high_addends: HighAddends,
    quirks: Quirks,
}

impl<'i, 'a, 's> Namer<'i, 'a, 's> {
    /// Decodes as much code as the records' anchors need.
    pub fn new(index: &'i Index<'a, 's>) -> Self {
        let mut namer = Self {
            index,
            isa: Isa::of(index.binary.arch),
            anchors: Vec::new(),
            high_addends: HighAddends::read(index),
            quirks: Quirks::of(index),
        };
        if index.relocations.types().iter().any(|kind| bias::needs_context(&kind.howto)) {
            namer.anchors = bias::in_code(index, bias::needs_context);
            namer.anchor_tables();
        }
        namer
    }

    fn anchor_tables(&mut self) {
        let (index, records) = (self.index, &self.index.relocations.records);
        let may_be_in_table = |position: usize| {
            bias::may_be_in_table(index, &records[position], self.anchors[position])
        };
        if !bias::outside_self_relative(index).any(may_be_in_table) {
            return;
        }
        let mut starts: Vec<Place> = bias::outside_self_relative(index)
            .filter(|position| !may_be_in_table(*position))
            .filter_map(|position| self.place_of(self.own_target(position, 0)?.target))
            .collect();
        starts.sort_unstable();
        bias::in_tables(index, &starts, &mut self.anchors);
    }

    /// The names of what the record at `position` points at.
    #[inline(always)]
    pub fn location(&self, position: usize) -> Option<Location<'a>> {
        self.location_of(&self.index.relocations.records[position], self.fold(position)?)
    }

    #[inline(always)]
    fn location_of(&self, record: &Reloc, folded: Folded) -> Option<Location<'a>> {
        let (index, Folded { target, is_guess }) = (self.index, folded);
        let is_copy = index.relocations.howto(record).term == Term::Load(Load::Copy);
        let mut location = match target {
            // The symbol has an address in the program, but the bytes come from a library.
            Target::Symbol(id, _) if is_copy => {
                Location { symbol: Some(index.name(id)), ..Location::default() }
            }
            Target::Symbol(id, distance) if self.is_outside_constant(id, distance) => Location {
                symbol: Some(index.name(id)),
                offset: distance,
                outer: self.place_of(target).and_then(|place| index.outer(place)),
                ..index.locate_from(id, 0)
            },
            Target::Symbol(id, distance) => index.locate_from(id, distance),
            Target::Place(place) => index.locate(place),
        };
        if location.symbol.is_none() && location.string.is_none() {
            location.string =
                self.place_of(target).and_then(|place| index.counted_string(record.site, place));
            location.guess = location.string.is_some();
        }
        location.guess |= is_guess || self.quirks.may_be_stale(index, record);
        if location.symbol.is_none() && location.outer.is_none() {
            return None;
        }
        Some(location)
    }

    /// What the record at `position` points at.
    pub fn target(&self, position: usize) -> Option<Target> {
        self.fold(position).map(|folded| folded.target)
    }

    /// `None` if the target is not in this file.
    #[inline]
    pub fn place_of(&self, target: Target) -> Option<Place> {
        match target {
            Target::Symbol(id, distance) => {
                Some(self.index.binary.place_of(self.index.symbol(id))?.plus(distance))
            }
            Target::Place(place) => Some(place),
        }
    }

    /// The addend as recorded, or as the final bytes imply it.
    #[inline]
    pub fn addend(&self, record: &Reloc) -> Option<i64> {
        if record.addend_is_lost {
            addend::recovered(self.index, self.quirks, record)
        } else {
            Some(record.addend)
        }
    }

    /// Where a loader's pointer leads that has its target's address for its addend, as nine in ten of
    /// a library's records do. `None` for any other record.
    #[inline(always)]
    pub fn pointed_place(&self, record: &Reloc) -> Option<Place> {
        if !self.is_plain_pointer(record) || record.stage != Stage::Load || record.addend_is_lost {
            return None;
        }
        self.index.binary.place_at(Address(self.as_address(record.addend)))
    }

    #[inline(always)]
    fn is_plain_pointer(&self, record: &Reloc) -> bool {
        self.index.relocations.howto(record).term == Term::Rebase
            && record.referent == Referent::None
            && !record.has_extra
            && !self.isa.has_thumb_bit
            && self.isa.address_table.is_none()
    }

    #[inline(always)]
    fn as_address(&self, addend: i64) -> u64 {
        addend as u64 & u64::MAX >> (64 - 8 * self.index.binary.pointer_size)
    }

    #[inline]
    fn fold(&self, position: usize) -> Option<Folded> {
        let record = &self.index.relocations.records[position];
        if !self.is_plain_pointer(record) {
            return self.follow(position);
        }
        let place =
            self.place_of_bare(record, self.index.relocations.howto(record), record.addend)?;
        Some(Folded { target: Target::Place(place), is_guess: false })
    }

    /// Follows a record to the one that names its target, where that is another.
    fn follow(&self, position: usize) -> Option<Folded> {
        let relocations = &self.index.relocations;
        let record = &relocations.records[position];
        let howto = relocations.howto(record);
        let is_subtrahend = howto.combine == Combine::Subtract
            && position > 0
            && relocations.records[position - 1].site == record.site;
        let (naming_position, beyond) = if howto.term == Term::HighPart {
            let high = pairs::high_part(self.index, record)?;
            (high.position, high.beyond)
        } else if is_subtrahend {
            (position - 1, 0)
        } else {
            (position, 0)
        };
        let own = self.own_target(naming_position, beyond)?;
        if howto.term == Term::HighPart || is_subtrahend {
            return Some(own);
        }
        self.through_address_table(record, own.target).or(Some(own))
    }

    /// PowerPC code loads an address from a slot that the compiler made, and whose own record names
    /// the target.
    #[inline]
    fn through_address_table(&self, record: &Reloc, target: Target) -> Option<Folded> {
        let binary = self.index.binary;
        let slot = if binary.format() == Format::Xcoff && self.names_toc_slot(record) {
            self.place_of(target)?
        } else {
            let name = self.isa.address_table?.as_bytes();
            self.place_of(target).filter(|slot| *binary.region(*slot).name == *name)?
        };
        self.own_target(self.index.relocations.at(slot).next()?, 0)
    }

    /// XCOFF's TOC may also hold a small variable itself.
    fn names_toc_slot(&self, record: &Reloc) -> bool {
        let Referent::Symbol(id) = record.referent else { return false };
        self.index.relocations.howto(record).term == Term::Link
            && self.index.symbol(id).toc_role == Some(TocRole::Slot)
    }

    /// The target of the record at `position` alone, plus `beyond` bytes.
    #[inline(always)]
    fn own_target(&self, position: usize, beyond: i64) -> Option<Folded> {
        let (index, record) = (self.index, &self.index.relocations.records[position]);
        let howto = index.relocations.howto(record);
        let Estimate { distance, is_guess } = self.distance(position, record, howto);
        let distance = distance.wrapping_add(beyond);
        let target = match record.referent {
            Referent::Symbol(id)
                if index.is_name(index.symbol(id)) || self.is_outside_constant(id, distance) =>
            {
                return Some(Folded { target: Target::Symbol(id, distance), is_guess });
            }
            Referent::Symbol(id) => Target::Symbol(id, distance),
            Referent::Section(region) => Target::Place(Place { region, offset: distance as u64 }),
            Referent::None => Target::Place(self.place_of_bare(record, howto, distance)?),
        };
        let Some(mut place) = self.place_of(target) else {
            return Some(Folded { target, is_guess });
        };
        if self.isa.has_thumb_bit && index.binary.region(place).kind == SectionKind::Code {
            place.offset &= !1;
        }
        let is_guess =
            is_guess || self.may_be_section_anchor(record, place) || self.may_lack_own_name(place);
        Some(Folded { target: Target::Place(place), is_guess })
    }

    /// Whether a record points outside the mergeable string or constant that its label starts, as
    /// `"wanted"[n - 1]` does. Linkers move each of those alone, so what lies there in the object
    /// is not meant.
    #[inline]
    fn is_outside_constant(&self, label: SymbolId, distance: i64) -> bool {
        let (binary, symbol) = (self.index.binary, self.index.symbol(label));
        if distance == 0 || binary.is_linked() || symbol.kind == SymbolKind::Section {
            return false;
        }
        let Some(start) = binary.place_of(symbol) else { return false };
        // Each of Wasm's variables is moved alone, and has a header before it in the object.
        if binary.format() == Format::Wasm {
            return symbol.kind == SymbolKind::Data && distance as u64 >= symbol.size;
        }
        if binary.region(start).content != RegionContent::Strings {
            return distance < 0 && binary.is_merged_section(start.region as usize);
        }
        let Ok(distance) = usize::try_from(distance) else { return true };
        binary.contents_from(start).iter().take(distance.min(PEEK_SIZE)).any(|byte| *byte == 0)
    }

    /// A record without a symbol has an address in its addend, or an offset into the thread-local block.
    fn place_of_bare(&self, record: &Reloc, howto: &Howto, addend: i64) -> Option<Place> {
        if record.stage != Stage::Load || record.addend_is_lost {
            return None;
        }
        let binary = self.index.binary;
        let address = self.as_address(addend);
        match howto.term {
            Term::Rebase | Term::Symbol | Term::Load(Load::Resolver | Load::Signed) => {
                let place = binary.place_at(Address(address));
                if place.is_none() && self.isa.has_pointer_tags {
                    return binary.place_at(Address(address & !(u64::MAX << UNTAGGED_BITS)));
                }
                place
            }
            Term::ThreadOffset | Term::ModuleOffset | Term::Load(Load::Descriptor) => {
                binary.thread_local_place(address)
            }
            _ => None,
        }
    }

    /// For a place that a record gives by its section. COFF's symbols have no sizes, and GNU as drops
    /// those of static variables whose names start with `L`, so it may lie past the variable before it.
    fn may_lack_own_name(&self, target: Place) -> bool {
        let binary = self.index.binary;
        binary.format() == Format::Coff
            && binary.region(target).kind != SectionKind::Code
            && self.index.name_at(target).is_some_and(|span| span.start != target.offset)
    }

    /// Compilers reach several variables from one relocated address, with offsets that no record shows.
    fn may_be_section_anchor(&self, record: &Reloc, target: Place) -> bool {
        let (index, binary) = (self.index, self.index.binary);
        let Referent::Symbol(id) = record.referent else { return false };
        let (name, kind) = (index.symbol(id).name, index.symbol(id).kind);
        let is_anchor = name.starts_with(b".LANCHOR")
            || name.starts_with(b".L_MergedGlobals")
            || self.isa.section_anchors && (name.is_empty() || kind == SymbolKind::Section);
        is_anchor
            && binary.region(record.site).kind == SectionKind::Code
            && binary.region(target).kind != SectionKind::Code
            && binary.region(target).content == RegionContent::Mixed
            && index.has_name_after(target)
    }
}
