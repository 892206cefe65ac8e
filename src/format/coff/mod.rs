//! COFF objects, and the section and symbol tables that PE images share with them.

mod header;
pub(super) mod reloc;
mod symbol;

use object::pe;

use crate::model::FileRange;

pub use header::is_import_stub;
pub(super) use header::{arch, parse, read_tables, recognises};

pub struct Coff<'a> {
    pub header: Header<'a>,
    pub section_headers: &'a [pe::ImageSectionHeader],
    /// Long names of symbols and sections.
    pub string_table: FileRange,
}

#[derive(Clone, Copy)]
pub enum Header<'a> {
    Plain(&'a pe::ImageFileHeader),
    /// `/bigobj`, with 32-bit section numbers.
    Big(&'a pe::AnonObjectHeaderBigobj),
    /// An import library's short member, or code kept for link-time generation. Neither has tables.
    Anonymous,
}
