//! One binary in any format. Headers are read at once, and everything else when it is asked for.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::{Mutex, OnceLock};

use anyhow::{Result, bail};
use elsa::sync::FrozenVec;

use super::goobj::GoTables;
use super::regions::Regions;
use super::{Magic, Warnings, coff, elf, goobj, macho, pe, plan9, wasm, xcoff};
use crate::model::{
    Address, Arch, ByteOrder, FileRange, Format, Kind, Section, Segment, Symbol, terminal_text,
};
use crate::source::Source;

/// Addresses are looked up by trying each segment. Linkers write a few dozen at most.
const MAX_SEGMENTS: usize = 4096;

/// One executable, library or object.
pub struct Binary<'a> {
    pub source: &'a Source,
    pub kind: Kind,
    pub arch: Arch,
    pub byte_order: ByteOrder,
    pub pointer_size: usize,
    /// In the file's order. ELF's null section is kept, so that its indices are positions here.
    pub sections: Vec<Section<'a>>,
    pub segments: Vec<Segment>,
    format: Format,
    pub(super) detail: Detail<'a>,
    pub warnings: Warnings,
    symbols: OnceLock<Vec<Symbol<'a>>>,
    dynamic_symbols: OnceLock<Vec<Symbol<'a>>>,
    pub(super) regions: OnceLock<Regions<'a>>,
    /// The compressed sections that have been counted against the limits.
    pub(super) counted_sections: Mutex<BTreeSet<usize>>,
    made_names: FrozenVec<Vec<u8>>,
}

/// What only one format has. Other modules ask the questions of `questions.rs` in its place.
pub(super) enum Detail<'a> {
    Elf(elf::Elf),
    MachO(macho::MachO<'a>),
    Pe(pe::Pe<'a>),
    Coff(coff::Coff<'a>),
    Wasm(wasm::Wasm),
    Xcoff(xcoff::Xcoff),
    Plan9,
    GoObject(goobj::GoObject<'a>),
}

impl Detail<'_> {
    fn format(&self) -> Format {
        match self {
            Self::Elf(_) => Format::Elf,
            Self::MachO(_) => Format::MachO,
            Self::Pe(_) => Format::Pe,
            Self::Coff(_) => Format::Coff,
            Self::Wasm(_) => Format::Wasm,
            Self::Xcoff(_) => Format::Xcoff,
            Self::Plan9 => Format::Plan9,
            Self::GoObject(_) => Format::GoObject,
        }
    }
}

/// What a format's reader learns from the headers.
pub(super) struct Headers<'a> {
    pub kind: Kind,
    pub arch: Arch,
    pub byte_order: ByteOrder,
    pub pointer_size: usize,
    pub sections: Vec<Section<'a>>,
    pub segments: Vec<Segment>,
    pub detail: Detail<'a>,
}

impl<'a> Binary<'a> {
    /// Reads the headers. Fails only if nothing can be made of them; other damage becomes a warning.
    pub fn parse(source: &'a Source) -> Result<Self> {
        Self::parse_as(source, GoTables::Read)
    }

    /// Enough to name its toolchain. A Go object gets no sections, because they are as many as its symbols.
    pub fn parse_briefly(source: &'a Source) -> Result<Self> {
        Self::parse_as(source, GoTables::Skip)
    }

    fn parse_as(source: &'a Source, go_tables: GoTables) -> Result<Self> {
        let warnings = Warnings::default();
        let headers = match Magic::of(source)? {
            Some(Magic::Binary(Format::Elf)) => elf::parse(source, &warnings),
            Some(Magic::Binary(Format::MachO)) => macho::parse(source, &warnings),
            Some(Magic::Binary(Format::Pe)) => pe::parse(source, &warnings),
            Some(Magic::Binary(Format::Coff)) => coff::parse(source, &warnings),
            Some(Magic::Binary(Format::Wasm)) => wasm::parse(source, &warnings),
            Some(Magic::Binary(Format::Xcoff)) => xcoff::parse(source, &warnings),
            Some(Magic::Binary(Format::Plan9)) => plan9::parse(source, &warnings),
            Some(Magic::Binary(Format::GoObject)) => goobj::parse(source, &warnings, go_tables),
            _ => bail!("not an executable, library or object file"),
        };
        if let Some(failure) = source.failure() {
            bail!("{failure}");
        }
        let Headers { kind, arch, byte_order, pointer_size, sections, segments, detail } = headers?;
        if segments.len() > MAX_SEGMENTS {
            bail!("{} segments are over the limit of {MAX_SEGMENTS}", segments.len());
        }
        // Sections that overlap would have the same bytes decoded again and again.
        let claimed = sections
            .iter()
            .map(|section| source.clip(section.file).size)
            .fold(0, u64::saturating_add);
        if claimed / 4 > source.size().saturating_add(4 << 20) {
            bail!(
                "its sections overlap, and add up to more than the limit of 16 MiB and four times the file's size"
            );
        }
        let binary = Self {
            source,
            kind,
            arch,
            byte_order,
            pointer_size,
            sections,
            segments,
            format: detail.format(),
            detail,
            warnings,
            symbols: OnceLock::new(),
            dynamic_symbols: OnceLock::new(),
            regions: OnceLock::new(),
            counted_sections: Mutex::default(),
            made_names: FrozenVec::new(),
        };
        binary.check_extents();
        Ok(binary)
    }

    /// Names the first section or segment that a cut took away.
    fn check_extents(&self) {
        let is_cut = |range: FileRange| self.source.check(range).is_err();
        if let Some(section) = self.sections.iter().find(|section| is_cut(section.file)) {
            self.warnings.keep(
                format_args!("section {}", terminal_text(section.name)),
                self.source.check(section.file),
            );
        } else if let Some(segment) = self.segments.iter().find(|segment| is_cut(segment.file)) {
            self.warnings.keep(
                format_args!("segment at {}", segment.address),
                self.source.check(segment.file),
            );
        }
    }

    /// Which of the readers understood the file.
    #[inline]
    pub fn format(&self) -> Format {
        self.format
    }

    /// The headers of an ELF file, for what exists in no other format.
    pub fn as_elf(&self) -> Option<&elf::Elf> {
        match &self.detail {
            Detail::Elf(file) => Some(file),
            _ => None,
        }
    }

    /// The headers of a Mach-O file, for what exists in no other format.
    pub fn as_macho(&self) -> Option<&macho::MachO<'a>> {
        match &self.detail {
            Detail::MachO(file) => Some(file),
            _ => None,
        }
    }

    /// The headers of a PE image, for what exists in no other format.
    pub fn as_pe(&self) -> Option<&pe::Pe<'a>> {
        match &self.detail {
            Detail::Pe(file) => Some(file),
            _ => None,
        }
    }

    /// The headers of a Wasm module, for what exists in no other format.
    pub fn as_wasm(&self) -> Option<&wasm::Wasm> {
        match &self.detail {
            Detail::Wasm(file) => Some(file),
            _ => None,
        }
    }

    /// The headers of a Go object, for what exists in no other format.
    pub fn as_go_object(&self) -> Option<&goobj::GoObject<'a>> {
        match &self.detail {
            Detail::GoObject(file) => Some(file),
            _ => None,
        }
    }

    /// Keeps a name that the file does not spell out for as long as those that it does.
    pub fn keep_name(&self, name: impl Into<Vec<u8>>) -> &[u8] {
        self.made_names.push_get(name.into())
    }

    /// Records damage. The command prints it with the file's name and ends with status 2.
    pub fn warn(&self, cause: impl Display) {
        self.warnings.push(cause);
    }

    /// The damage met since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        let warnings = self.warnings.take();
        // After a failed read the other warnings are only its echoes.
        self.source.failure().map_or(warnings, |failure| vec![failure.to_owned()])
    }

    /// The first section of this name.
    pub fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name.as_bytes())
    }

    /// What exists of `range`. A cut section or segment was reported when the headers were read,
    /// and the source keeps any other failure.
    pub fn surviving_bytes(&self, range: FileRange) -> &'a [u8] {
        self.source.bytes(self.source.clip(range)).unwrap_or_default()
    }

    /// The stored bytes from `address` to the end of its segment.
    pub fn file_range_at(&self, address: Address) -> Option<FileRange> {
        self.segments.iter().find_map(|segment| {
            let distance = address.0.checked_sub(segment.address.0)?;
            (distance < segment.file.size).then(|| segment.file.skip(distance))
        })
    }

    /// The `size` bytes at `address`, if the file stores them all.
    pub fn bytes_at(&self, address: Address, size: u64) -> Option<&'a [u8]> {
        let range = self.file_range_at(address).filter(|range| range.size >= size)?;
        self.source.bytes(range.take(size)).ok()
    }

    /// The full symbol table, at the indices that relocations use.
    #[inline]
    pub fn symbols(&self) -> &[Symbol<'a>] {
        self.symbols.get_or_init(|| {
            let table = match &self.detail {
                Detail::Elf(elf) => elf.symbols(self),
                Detail::MachO(macho) => macho.symbols(self),
                Detail::Pe(pe) => pe.coff.symbols(self),
                Detail::Coff(coff) => coff.symbols(self),
                Detail::Xcoff(xcoff) => xcoff.symbols(self),
                Detail::Wasm(wasm) => wasm.symbols(self),
                Detail::GoObject(object) => object.symbols(self),
                Detail::Plan9 => Ok(Vec::new()),
            };
            self.warnings.keep("symbol table", table).unwrap_or_default()
        })
    }

    /// Reads a large ELF symbol table on all of rayon's threads, for [`Binary::symbols`] to give.
    ///
    /// That cannot do so itself: a thread that waits for rayon takes up other jobs, which may ask for the table.
    pub fn prepare_symbols(&self) {
        if let Detail::Elf(elf) = &self.detail
            && self.symbols.get().is_none()
            && let Some(symbols) = elf.sound_symbols(self)
        {
            let _ = self.symbols.set(symbols);
        }
    }

    /// ELF's table for the loader, at the indices that dynamic relocations use.
    #[inline]
    pub fn dynamic_symbols(&self) -> &[Symbol<'a>] {
        self.dynamic_symbols.get_or_init(|| match &self.detail {
            Detail::Elf(elf) => self
                .warnings
                .keep("dynamic symbol table", elf.dynamic_symbols(self))
                .unwrap_or_default(),
            _ => Vec::new(),
        })
    }
}
