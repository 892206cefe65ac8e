//! How far each symbol reaches, and which of several names a place gets.
//!
//! The nearest earlier symbol is the obvious answer, and is wrong wherever something has no name: a
//! string, a jump table, or a static function of a stripped file. So a symbol with a size is never
//! stretched, and one without is stretched only where the format leaves nothing else unnamed.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::spans::{Extent, ExtentBasis, Spans};
use super::{Index, private};
use crate::format::{Binary, RegionContent};
use crate::model::{
    Address, Arch, Binding, Format, PREFETCH_COUNT, Place, SectionKind, Suffix, Symbol, SymbolId,
    SymbolKind, prefetch,
};

/// Fewer are sorted sooner than another thread wakes.
const PARALLEL_EXTENTS: usize = 16 << 10;

#[derive(Default)]
pub struct Extents {
    pub names: Spans,
    /// Go's.
    pub carriers: Spans,
}

/// The symbols that lie in some region, by what is known of their ends.
#[derive(Default)]
struct Placed {
    sized: Vec<Extent>,
    sizeless: Vec<Extent>,
    carriers: Vec<Extent>,
    /// Where something without a name starts.
    boundaries: Vec<Place>,
    has_locals: bool,
}

pub fn read(index: &Index<'_, '_>) -> Extents {
    let mut placed = Placed::of(index);
    if !placed.sizeless.is_empty() || !placed.carriers.is_empty() {
        placed.add_own_boundaries(index);
    }
    let carriers = placed.carriers(index.binary);
    let mut names = std::mem::take(&mut placed.sized);
    // Go marks the start of a carrier with further names, such as `runtime.types`.
    for extent in placed.sizeless.iter().filter(|extent| carriers.at(extent.place()).is_none()) {
        let start = extent.place();
        names.push(match reach(index.binary, index.symbol(extent.id), start, &placed) {
            Some(basis) => {
                Extent { end: placed.next_boundary(index.binary, start), basis, ..*extent }
            }
            None => Extent { end: start.offset + 1, basis: ExtentBasis::Guess, ..*extent },
        });
    }
    sort(index, &mut names);
    names.dedup_by(|alias, kept| are_aliases(alias, kept));
    Extents { names: Spans::flatten(&names), carriers }
}

impl Placed {
    fn of(index: &Index<'_, '_>) -> Self {
        let binary = index.binary;
        let mut placed = Self { boundaries: function_starts(binary), ..Self::default() };
        placed.sized.reserve(index.symbol_count());
        let start_of = |symbol: &Symbol<'_>| {
            binary.place_of(symbol).filter(|start| start.offset < binary.region(*start).size)
        };
        let is_large = index.symbol_count() >= PARALLEL_EXTENTS;
        let mut ahead = index.symbols();
        for (id, symbol) in index.symbols() {
            if (id.0 as usize).is_multiple_of(PREFETCH_COUNT) && is_large {
                let group = ahead.by_ref().take(PREFETCH_COUNT);
                prefetch(group.filter_map(|(_, symbol)| symbol.name.first()));
            }
            let is_name = index.is_name(symbol);
            if !is_name && !index.is_carrier(symbol) {
                if private::ends_earlier_name(binary, symbol) {
                    placed.boundaries.extend(start_of(symbol));
                }
                continue;
            }
            let Some(start) = start_of(symbol) else { continue };
            let extent =
                Extent::new(start, start.offset.saturating_add(symbol.size), id, ExtentBasis::Size);
            placed.has_locals |= is_name && symbol.binding == Binding::Local;
            if !is_name {
                placed.carriers.push(extent);
            } else if symbol.size > 0 {
                placed.sized.push(extent);
            } else {
                placed.sizeless.push(extent);
            }
        }
        placed
    }

    /// Adds where symbols start. There may be millions, so only the boundaries that end something are kept.
    fn add_own_boundaries(&mut self, index: &Index<'_, '_>) {
        let key = |place: &Place| sort_key(place.region, place.offset);
        let mut open: Vec<Place> =
            self.sizeless.iter().chain(&self.carriers).map(Extent::place).collect();
        open.sort_unstable_by_key(key);
        let has_alt_entries = index.binary.format() == Format::MachO;
        let extents = self.sized.iter().chain(&self.sizeless).chain(&self.carriers);
        let starts = extents
            .filter(|extent| !(has_alt_entries && index.symbol(extent.id).is_alt_entry))
            .map(Extent::place);
        // For each open start, the first boundary after it and up to the next.
        let mut nearest: Vec<Option<Place>> = vec![None; open.len()];
        for boundary in starts.chain(self.boundaries.iter().copied()) {
            let earlier = open.partition_point(|start| key(start) < key(&boundary));
            if let Some(known) = nearest[..earlier].last_mut()
                && known.is_none_or(|known| boundary < known)
            {
                *known = Some(boundary);
            }
        }
        self.boundaries = nearest.into_iter().flatten().collect();
    }

    /// Where the next thing after `start` begins, or else where its section ends.
    fn next_boundary(&self, binary: &Binary<'_>, start: Place) -> u64 {
        match self.boundaries.get(self.boundaries.partition_point(|place| *place <= start)) {
            Some(next) if next.region == start.region => next.offset,
            _ => binary.region(start).size,
        }
    }

    fn carriers(&self, binary: &Binary<'_>) -> Spans {
        let mut carriers = self.carriers.clone();
        for carrier in carriers.iter_mut().filter(|carrier| carrier.end == carrier.start) {
            carrier.end = self.next_boundary(binary, carrier.place());
        }
        carriers.sort_by_key(Extent::place);
        Spans::flatten(&carriers)
    }
}

/// A place as one number, which is compared without branches.
fn sort_key(region: u32, offset: u64) -> u128 {
    u128::from(region) << 64 | u128::from(offset)
}

/// Of extents with one start, the outer ones come first.
fn nesting(extent: &Extent) -> impl Ord + use<> {
    (extent.basis != ExtentBasis::Size, Reverse(extent.end))
}

fn are_aliases(one: &Extent, other: &Extent) -> bool {
    one.place() == other.place() && nesting(one) == nesting(other)
}

/// By start and nesting, with the best of any aliases first.
fn sort(index: &Index<'_, '_>, extents: &mut [Extent]) {
    let start = |extent: &Extent| sort_key(extent.region, extent.start);
    let start_together = |one: &Extent, other: &Extent| start(one) == start(other);
    let sort_group = |group: &mut [Extent]| {
        group.sort_unstable_by_key(nesting);
        for aliases in group.chunk_by_mut(are_aliases).filter(|aliases| aliases.len() > 1) {
            let best = (0..aliases.len()).min_by_key(|position| rank(index, aliases[*position].id));
            aliases.swap(0, best.unwrap_or(0));
        }
    };
    if extents.len() < PARALLEL_EXTENTS {
        extents.sort_unstable_by_key(start);
        extents.chunk_by_mut(start_together).for_each(sort_group);
    } else {
        extents.par_sort_unstable_by_key(start);
        extents.par_chunk_by_mut(start_together).for_each(sort_group);
    }
}

/// Among names for the same bytes, the least wins. `docs/relocs.md` states this order.
fn rank<'a>(index: &Index<'a, '_>, id: SymbolId) -> impl Ord + use<'a> {
    let symbol = index.symbol(id);
    let name = index.name(id);
    (
        matches!(name.suffix, Suffix::Version(version) if !version.is_default),
        symbol.kind == SymbolKind::Label,
        symbol.binding == Binding::Local,
        name.text.iter().take_while(|byte| **byte == b'_').count(),
        symbol.binding == Binding::Weak,
        (name.text.len(), name.text),
        // The dynamic table's copy has the version.
        Reverse(id),
    )
}

/// On what ground a symbol without a size reaches to the next one. `None` leaves it its own address.
fn reach(
    binary: &Binary<'_>,
    symbol: &Symbol<'_>,
    start: Place,
    placed: &Placed,
) -> Option<ExtentBasis> {
    let region = binary.region(start);
    if region.kind == SectionKind::Code && binary.has_function_starts() {
        return Some(ExtentBasis::NextSymbol);
    }
    let is_stripped = binary.is_linked() && !placed.has_locals;
    if is_stripped || region.content == RegionContent::Strings {
        return None;
    }
    match (binary.format(), region.kind) {
        (Format::MachO, SectionKind::Code) => Some(ExtentBasis::NextSymbol),
        // A linker drops the labels of private data.
        (Format::MachO, _) if binary.is_linked() => Some(ExtentBasis::Guess),
        (Format::MachO, _) => Some(ExtentBasis::NextSymbol),
        (Format::Coff | Format::Pe | Format::Xcoff, kind) => match kind {
            SectionKind::ReadOnly | SectionKind::Unloaded => Some(ExtentBasis::Guess),
            _ => Some(ExtentBasis::NextSymbol),
        },
        _ if matches!(symbol.kind, SymbolKind::Function | SymbolKind::Label) => {
            Some(ExtentBasis::Guess)
        }
        _ => None,
    }
}

fn function_starts(binary: &Binary<'_>) -> Vec<Place> {
    // Bit 0 marks Thumb code.
    let mask = if binary.arch == Arch::Arm { !1 } else { !0 };
    let starts = binary.function_starts().into_iter();
    starts.filter_map(|start| binary.place_at(Address(start.0 & mask))).collect()
}
