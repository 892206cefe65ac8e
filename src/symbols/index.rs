//! All symbols of one binary under one numbering, with the extents of their names.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::extents::{self, Extents};
use super::spans::{Span, Spans};
use super::{go, literal, private, recovered};
use crate::arch::Isa;
use crate::format::elf::SymbolVersions;
use crate::format::{Binary, RegionContent, Relocations};
use crate::model::{
    Address, Format, Home, Name, Place, SectionKind, Stage, Suffix, Symbol, SymbolId, SymbolKind,
    prefetch,
};

/// A smaller file is read sooner than another thread wakes.
const PARALLEL_SIZE: u64 = 1 << 20;
/// Every Go program has it.
const GO_VARIABLE: &[u8] = b"runtime.firstmoduledata";

pub struct Index<'a, 's> {
    pub binary: &'a Binary<'s>,
    pub relocations: Relocations<'a>,
    pub(super) full: &'a [Symbol<'a>],
    pub(super) dynamic: &'a [Symbol<'a>],
    /// Names that no symbol table of the file has: see [`recovered`].
    recovered: Vec<Symbol<'a>>,
    versions: SymbolVersions<'a>,
    pub(super) extents: Extents,
    pub(super) stubs: Spans,
    pub(super) is_go: bool,
    /// Go and Rust keep a string's length beside the pointer, and no NUL after its bytes.
    pub(super) has_counted_strings: bool,
    /// Of a Wasm object, whose data section holds all kinds of data.
    pub(super) string_segments: Vec<Range<u64>>,
    overlays: OnceLock<Vec<u32>>,
    linker_symbols: OnceLock<HashMap<&'a [u8], Address>>,
}

impl<'a, 's> Index<'a, 's> {
    /// With the records that act at `first_stage` or later. `None` reads none, and so names no stubs.
    pub fn new(binary: &'a Binary<'s>, first_stage: Option<Stage>) -> Self {
        Self::with_debug_file(binary, first_stage, None)
    }

    /// The same, with the symbols of the separate debug file that belongs to `binary`.
    pub fn with_debug_file(
        binary: &'a Binary<'s>,
        first_stage: Option<Stage>,
        debug_file: Option<&Binary<'_>>,
    ) -> Self {
        let read_relocations = || match first_stage {
            Some(stage) => Relocations::read(binary, stage),
            None => Relocations::default(),
        };
        // Only ELF's extents are read without a warning, whose order would then depend on timing.
        let is_parallel = binary.format() == Format::Elf && binary.source.size() >= PARALLEL_SIZE;
        let ((mut index, early_extents), relocations) = if is_parallel {
            binary.prepare_symbols();
            let read_symbols = || {
                let index = Self::of_tables(binary);
                let extents = extents::read(&index);
                (index, Some(extents))
            };
            rayon::join(read_symbols, read_relocations)
        } else {
            ((Self::of_tables(binary), None), read_relocations())
        };
        index.relocations = relocations;
        index.recovered = recovered::symbols(&index, debug_file);
        index.extents = match early_extents {
            Some(extents) if index.recovered.is_empty() => extents,
            _ => extents::read(&index),
        };
        index.stubs = index.name_stubs();
        index.has_counted_strings = literal::has_counted_strings(&index);
        index
    }

    /// With the symbol tables alone, and no extents yet.
    fn of_tables(binary: &'a Binary<'s>) -> Self {
        Self {
            binary,
            relocations: Relocations::default(),
            full: binary.symbols(),
            dynamic: binary.dynamic_symbols(),
            recovered: Vec::new(),
            versions: binary.symbol_versions(),
            extents: Extents::default(),
            stubs: Spans::default(),
            is_go: go::is_marked(binary),
            has_counted_strings: false,
            string_segments: literal::string_segments(binary),
            overlays: OnceLock::new(),
            linker_symbols: OnceLock::new(),
        }
    }

    /// Takes in further names, such as a PDB's. Earlier symbols keep their numbers.
    pub fn add_symbols(&mut self, symbols: Vec<Symbol<'a>>) {
        if symbols.is_empty() {
            return;
        }
        self.recovered.extend(symbols);
        self.extents = extents::read(self);
    }

    fn tables(&self) -> [&[Symbol<'a>]; 4] {
        [self.full, self.dynamic, &self.relocations.imports, &self.recovered]
    }

    /// One more than the highest [`SymbolId`].
    pub fn symbol_count(&self) -> usize {
        self.tables().iter().map(|table| table.len()).sum()
    }

    /// The size of the longest name of a symbol or a section.
    pub fn longest_name(&self) -> usize {
        let of_sections = self.binary.regions().iter().map(|region| region.name.len());
        of_sections.fold(self.extents.longest_name, usize::max)
    }

    /// Every entry of every table, whether or not it is a name.
    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol<'a>)> {
        (0..).map(SymbolId).zip(self.tables().into_iter().flatten())
    }

    #[inline]
    pub fn symbol(&self, id: SymbolId) -> &Symbol<'a> {
        let mut position = id.0 as usize;
        for table in self.tables() {
            match table.get(position) {
                Some(symbol) => return symbol,
                None => position -= table.len(),
            }
        }
        unreachable!("readers check a symbol's number")
    }

    /// Brings symbols and the starts of their names into the processor's cache.
    #[inline]
    pub(super) fn prefetch_symbols(&self, ids: impl Iterator<Item = SymbolId>) {
        let names = ids.map(|id| self.symbol(id).name);
        prefetch(names.flat_map(|name| [name.first(), name.get(64), name.last()]).flatten());
    }

    /// Whether the loader sees the symbol.
    #[inline]
    pub fn is_dynamic(&self, id: SymbolId) -> bool {
        (self.full.len()..self.full.len() + self.dynamic.len()).contains(&(id.0 as usize))
    }

    /// Whether it is a stripped Go program. Its line table still names its functions, but no data.
    pub fn is_stripped_go(&self) -> bool {
        let is_variable = |symbol: &Symbol<'_>| {
            symbol.name.strip_prefix(b"_").unwrap_or(symbol.name) == GO_VARIABLE
        };
        self.is_go
            && !self.recovered.is_empty()
            && !self.symbols().any(|(_, symbol)| is_variable(symbol))
    }

    /// The symbol's name, with its version.
    #[inline(always)]
    pub fn name(&self, id: SymbolId) -> Name<'a> {
        let mut name = Name { id, text: self.symbol(id).name, suffix: Suffix::None };
        if self.is_dynamic(id)
            && let Some(version) = self.versions.of(id.0 as usize - self.full.len())
        {
            name.suffix = Suffix::Version(version);
        }
        name
    }

    /// Whether a reader would call the symbol a name: not a section, a private label or a carrier.
    #[inline(always)]
    pub fn is_name(&self, symbol: &Symbol<'_>) -> bool {
        let is_no_name = matches!(symbol.kind, SymbolKind::Section | SymbolKind::Bookkeeping)
            || private::is_private(self.binary, symbol)
            || self.is_carrier(symbol)
            || self.is_go && go::is_offset_label(self.binary, symbol);
        !is_no_name
    }

    pub(super) fn is_carrier(&self, symbol: &Symbol<'_>) -> bool {
        self.is_go && go::is_carrier(self.binary, symbol)
    }

    /// The runs of bytes that have a name, in order. Each has its innermost one.
    pub fn named_spans(&self) -> &[Span] {
        self.extents.names.all()
    }

    /// The run of [`Index::named_spans`] that holds `place`.
    #[inline(always)]
    pub fn name_at(&self, place: Place) -> Option<&Span> {
        self.extents.names.at(place)
    }

    /// How far a place is from the start of its innermost name, or else of its section.
    pub fn distance_into_name(&self, place: Place) -> u64 {
        self.name_at(place).map_or(place.offset, |span| place.offset - span.start)
    }

    /// Whether another name starts after `place` in its section.
    pub fn has_name_after(&self, place: Place) -> bool {
        let last = self.extents.names.of_region(place.region).last();
        last.is_some_and(|last| last.start > place.offset)
    }

    /// The loaded sections that share addresses with another, as firmware's overlays do. Ascending.
    pub(super) fn overlays(&self) -> &[u32] {
        self.overlays.get_or_init(|| overlays(self.binary))
    }

    /// The address of a symbol that linkers define, in a linked file.
    pub fn linker_symbol(&self, name: &str) -> Option<Address> {
        const NAMES: [&[u8]; 5] =
            [b"_GLOBAL_OFFSET_TABLE_", b".TOC.", b"__global_pointer$", b"_gp", b"__sb__"];
        if !self.binary.is_linked() {
            return None;
        }
        let addresses = self.linker_symbols.get_or_init(|| {
            let defined = self.full.iter().filter(|symbol| symbol.home != Home::Undefined);
            let wanted = defined.filter(|symbol| NAMES.contains(&symbol.name));
            wanted.map(|symbol| (symbol.name, Address(symbol.value))).collect()
        });
        addresses.get(name.as_bytes()).copied()
    }

    /// What the architecture's GOT-relative types count from, in a linked file.
    pub fn got_address(&self) -> Option<Address> {
        self.linker_symbol(Isa::of(self.binary.arch).got_symbol)
    }
}

fn overlays(binary: &Binary<'_>) -> Vec<u32> {
    if !binary.has_addresses() {
        return Vec::new();
    }
    let mut loaded: Vec<_> = binary.regions()[..binary.sections.len()].iter().zip(0..).collect();
    loaded.retain(|(region, _)| {
        region.size > 0
            && region.kind != SectionKind::Unloaded
            && region.content != RegionContent::ThreadLocal
    });
    loaded.sort_by_key(|(region, _)| region.address);
    let mut overlays = Vec::new();
    let mut furthest_end = Address(0);
    for (position, &(region, number)) in loaded.iter().enumerate() {
        let end = region.address.plus(region.size);
        let reaches_next = loaded.get(position + 1).is_some_and(|(next, _)| next.address < end);
        if region.address < furthest_end || reaches_next {
            overlays.push(number);
        }
        furthest_end = furthest_end.max(end);
    }
    overlays.sort_unstable();
    overlays
}
