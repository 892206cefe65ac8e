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
    SymbolKind, TocRole, prefetch,
};

/// Fewer are sorted sooner than another thread wakes.
const PARALLEL_EXTENTS: usize = 16 << 10;

#[derive(Default)]
pub struct Extents {
    pub names: Spans,
    /// Go's.
    pub carriers: Spans,
    /// The size of the longest name of any symbol.
    pub longest_name: usize,
}

/// The symbols that lie in some region.
struct Placed {
    /// Of names and carriers. One without a size ends where it starts.
    extents: Vec<Extent>,
    /// Where something without a name starts.
    boundaries: Vec<Place>,
    has_locals: bool,
    longest_name: usize,
}

pub fn read(index: &Index<'_, '_>) -> Extents {
    let mut placed = Placed::of(index);
    sort_by_start(&mut placed.extents);
    placed.stretch_sizeless(index);
    let mut names = placed.extents;
    let carriers = if index.is_go { take_carriers(index, &mut names) } else { Spans::default() };
    sort_each_start(index, &mut names);
    names.dedup_by(|alias, kept| are_aliases(alias, kept));
    Extents { names: Spans::flatten(&names), carriers, longest_name: placed.longest_name }
}

fn take_carriers(index: &Index<'_, '_>, names: &mut Vec<Extent>) -> Spans {
    let is_carrier = |extent: &mut Extent| index.is_carrier(index.symbol(extent.id));
    let mut carriers: Vec<Extent> = names.extract_if(.., is_carrier).collect();
    carriers.sort_unstable_by_key(|carrier| (carrier.place(), carrier.id));
    let carriers = Spans::flatten(&carriers);
    // Go marks the start of a carrier with further names, such as `runtime.types`.
    names.retain(|name| name.basis == ExtentBasis::Size || carriers.at(name.place()).is_none());
    carriers
}

impl Placed {
    fn of(index: &Index<'_, '_>) -> Self {
        let binary = index.binary;
        let extents = Vec::with_capacity(index.symbol_count());
        let mut placed = Self {
            extents,
            boundaries: function_starts(binary),
            has_locals: false,
            longest_name: 0,
        };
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
            placed.longest_name = placed.longest_name.max(symbol.name.len());
            let is_name = index.is_name(symbol);
            if !is_name && !index.is_carrier(symbol) {
                if private::ends_earlier_name(binary, symbol) {
                    placed.boundaries.extend(start_of(symbol));
                }
                continue;
            }
            let Some(start) = start_of(symbol) else { continue };
            let end = start.offset.saturating_add(symbol.size);
            placed.extents.push(Extent::new(start, end, id, ExtentBasis::Size));
            placed.has_locals |= is_name && symbol.binding == Binding::Local;
        }
        placed
    }

    /// Gives an end to each of the sorted extents that has none: where the next thing starts, or else
    /// where its section ends.
    fn stretch_sizeless(&mut self, index: &Index<'_, '_>) {
        let binary = index.binary;
        let has_alt_entries = binary.format() == Format::MachO;
        let is_alt_entry =
            |extent: &Extent| has_alt_entries && index.symbol(extent.id).is_alt_entry;
        self.boundaries.sort_unstable();
        // Going backwards, this is the nearest boundary passed.
        let mut next: Option<Place> = None;
        for group in self.extents.chunk_by_mut(start_together).rev() {
            let start = group[0].place();
            while let Some(boundary) = self.boundaries.pop_if(|boundary| *boundary > start) {
                next = Some(next.map_or(boundary, |known| known.min(boundary)));
            }
            for extent in group.iter_mut().filter(|extent| extent.end == extent.start) {
                extent.end = match next {
                    Some(next) if next.region == start.region => next.offset,
                    _ => binary.region(start).size,
                };
                let symbol = index.symbol(extent.id);
                if index.is_carrier(symbol) {
                    continue;
                }
                match reach(binary, symbol, start, self.has_locals) {
                    Some(basis) => extent.basis = basis,
                    None => (extent.end, extent.basis) = (start.offset + 1, ExtentBasis::Guess),
                }
            }
            if !group.iter().all(is_alt_entry) {
                next = Some(start);
            }
        }
    }
}

/// The start as one number, which is compared without branches.
fn start_key(extent: &Extent) -> u128 {
    u128::from(extent.region) << 64 | u128::from(extent.start)
}

fn start_together(one: &Extent, other: &Extent) -> bool {
    start_key(one) == start_key(other)
}

/// Of extents with one start, the outer ones come first.
fn nesting(extent: &Extent) -> impl Ord + use<> {
    (extent.basis != ExtentBasis::Size, Reverse(extent.end))
}

fn are_aliases(one: &Extent, other: &Extent) -> bool {
    one.place() == other.place() && nesting(one) == nesting(other)
}

fn sort_by_start(extents: &mut [Extent]) {
    if extents.len() < PARALLEL_EXTENTS {
        extents.sort_unstable_by_key(start_key);
    } else {
        extents.par_sort_unstable_by_key(start_key);
    }
}

/// Sorts the extents that start together by nesting, with the best of any aliases first.
fn sort_each_start(index: &Index<'_, '_>, extents: &mut [Extent]) {
    if extents.len() < PARALLEL_EXTENTS {
        return extents.chunk_by_mut(start_together).for_each(|group| sort_group(index, group));
    }
    let groups = extents.chunk_by_mut(start_together);
    let mut groups: Vec<&mut [Extent]> = groups.filter(|group| group.len() > 1).collect();
    groups.par_chunks_mut(PREFETCH_COUNT / 4).for_each(|groups| {
        index
            .prefetch_symbols(groups.iter().flat_map(|group| group.iter()).map(|extent| extent.id));
        groups.iter_mut().for_each(|group| sort_group(index, group));
    });
}

#[inline]
fn sort_group(index: &Index<'_, '_>, group: &mut [Extent]) {
    group.sort_unstable_by_key(nesting);
    for aliases in group.chunk_by_mut(are_aliases).filter(|aliases| aliases.len() > 1) {
        let best = (0..aliases.len()).min_by_key(|position| rank(index, aliases[*position].id));
        aliases.swap(0, best.unwrap_or(0));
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
    has_locals: bool,
) -> Option<ExtentBasis> {
    let region = binary.region(start);
    if region.kind == SectionKind::Code && binary.has_function_starts() {
        return Some(ExtentBasis::NextSymbol);
    }
    let is_stripped = binary.is_linked() && !has_locals;
    let is_toc_anchor = symbol.toc_role == Some(TocRole::Anchor);
    if is_stripped || is_toc_anchor || region.content == RegionContent::Strings {
        return None;
    }
    match (binary.format(), region.kind) {
        (Format::MachO, SectionKind::Code) => Some(ExtentBasis::NextSymbol),
        // A linker drops the labels of private data.
        (Format::MachO, _) if binary.is_linked() => Some(ExtentBasis::Guess),
        (Format::MachO, _) => Some(ExtentBasis::NextSymbol),
        (Format::Xcoff, SectionKind::Code) => Some(ExtentBasis::NextSymbol),
        // Private data has no label.
        (Format::Xcoff, _) => Some(ExtentBasis::GuessInCsect),
        (Format::Coff | Format::Pe, kind) => match kind {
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
