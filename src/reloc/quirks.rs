//! Records that a linker emits although they do not describe its output.

use memchr::memmem;

use crate::arch::Isa;
use crate::model::{Address, Arch, Home, Referent, Reloc, SectionKind, Stage, SymbolKind};
use crate::symbols::Index;

const MAX_COMMENT_SIZE: u64 = 64 << 10;

/// The linker that made a file, as far as its habits matter here.
#[derive(Clone, Copy, PartialEq)]
pub enum Quirks {
    Mold,
    Lld,
    None,
}

impl Quirks {
    /// From the linker's signature in `.comment`.
    pub fn of(index: &Index<'_, '_>) -> Self {
        let binary = index.binary;
        if !binary.is_linked() {
            return Self::None;
        }
        let Some(section) = binary.section(".comment") else { return Self::None };
        let comment = binary.surviving_bytes(section.file.take(MAX_COMMENT_SIZE));
        if memmem::find(comment, b"mold ").is_some() {
            Self::Mold
        } else if memmem::find(comment, b"LLD ").is_some() {
            Self::Lld
        } else {
            Self::None
        }
    }

    /// The address that offsets into a linked file's GOT count from. On i386 mold counts from `.got`,
    /// although it puts the symbol on `.got.plt`.
    pub fn got_address(self, index: &Index<'_, '_>) -> Option<Address> {
        if self == Self::Mold && index.binary.arch == Arch::I386 {
            return index.binary.section(".got").map(|section| section.address);
        }
        index.got_address()
    }

    /// mold 1.10 keeps the offset that a debug string had before merging, and the one that code had
    /// before it shrank. lld 19 does the latter in `.eh_frame`.
    #[inline]
    pub fn may_be_stale(self, index: &Index<'_, '_>, record: &Reloc) -> bool {
        if record.stage != Stage::Link || self == Self::None {
            return false;
        }
        let region = index.binary.region(record.site);
        let code_shrinks = Isa::of(index.binary.arch).code_shrinks;
        if self == Self::Lld {
            return code_shrinks && *region.name == *b".eh_frame";
        }
        code_shrinks || region.kind == SectionKind::Unloaded && names_merged_section(index, record)
    }
}

fn names_merged_section(index: &Index<'_, '_>, record: &Reloc) -> bool {
    let Referent::Symbol(id) = record.referent else { return false };
    let symbol = index.symbol(id);
    let Home::Section(section) = symbol.home else { return false };
    symbol.kind == SymbolKind::Section && index.binary.is_merged_section(section)
}
