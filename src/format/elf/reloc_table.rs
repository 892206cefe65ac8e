//! Finds relocation tables and decodes their entries: REL, RELA, RELR, CREL and Android's packed
//! form. Nothing here looks at a symbol or at the patched bytes, and nothing is kept.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use object::read::elf::{Crel, CrelIterator, FileHeader, RelrIterator};
use object::{Endianness, Pod, ReadRef, elf, pod};

use super::packed::PackedRelocs;
use super::{Elf, Elf32, Elf64};
use crate::arch::Numbering;
use crate::format::Binary;
use crate::model::{Address, Arch, FileRange, terminal_text};

/// Fixed-size entries are read in pieces, so that a large table is never in memory at once.
const PIECE_ENTRIES: u64 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TableEncoding {
    Rel,
    Rela,
    Relr,
    Crel,
    AndroidRel,
    AndroidRela,
}

/// Who acts on a table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TableUse {
    /// The linker, which patches the section at this index.
    Linker(u32),
    /// The loader, which patches addresses.
    Loader,
    /// The loader, for calls through the PLT. Only the dynamic segment tells this from `Loader`.
    Calls,
}

#[derive(Clone)]
pub(super) struct RelocTable<'a> {
    pub name: Cow<'a, str>,
    pub encoding: TableEncoding,
    pub file: FileRange,
    pub table_use: TableUse,
    pub uses_dynamic_symbols: bool,
}

/// One entry, the same for every encoding and class.
#[derive(Clone, Copy)]
pub(super) struct RawReloc {
    pub r_offset: u64,
    pub r_sym: u32,
    pub r_type: u32,
    /// `None` if it is in the field.
    pub r_addend: Option<i64>,
}

/// The tags of the dynamic segment that give one table's address and size.
struct TableTags {
    name: &'static str,
    start: elf::DynamicTag,
    size: elf::DynamicTag,
    encoding: TableEncoding,
}

impl Elf {
    /// The tables that the section headers list.
    pub(super) fn tables_in_sections<'a>(&self, binary: &Binary<'a>) -> Vec<RelocTable<'a>> {
        let mut tables = Vec::new();
        for (header, section) in self.sections.iter().zip(&binary.sections) {
            let encoding = match header.sh_type {
                elf::SHT_REL => TableEncoding::Rel,
                elf::SHT_RELA => TableEncoding::Rela,
                elf::SHT_RELR | elf::SHT_ANDROID_RELR => TableEncoding::Relr,
                elf::SHT_CREL => TableEncoding::Crel,
                elf::SHT_ANDROID_REL => TableEncoding::AndroidRel,
                elf::SHT_ANDROID_RELA => TableEncoding::AndroidRela,
                _ => continue,
            };
            let is_for_loader = !self.is_relocatable() && header.sh_flags.contains(elf::SHF_ALLOC);
            let symbols = self.sections.get(header.sh_link as usize).map(|table| table.sh_type);
            let (table_use, uses_dynamic_symbols) = if is_for_loader {
                (TableUse::Loader, symbols != Some(elf::SHT_SYMTAB))
            } else {
                (TableUse::Linker(header.sh_info), symbols == Some(elf::SHT_DYNSYM))
            };
            let name = terminal_text(section.name);
            let file = section.file;
            tables.push(RelocTable { name, encoding, file, table_use, uses_dynamic_symbols });
        }
        tables
    }

    /// The tables that the loader finds, with each entry in only one. Damage becomes a warning.
    pub(super) fn tables_in_segment(&self, binary: &Binary<'_>) -> Vec<RelocTable<'static>> {
        let has_addends = binary.dynamic_value(elf::DT_PLTREL) == Some(elf::DT_RELA.0 as u64);
        let call_encoding = if has_addends { TableEncoding::Rela } else { TableEncoding::Rel };
        let tags = |name, start, size, encoding| TableTags { name, start, size, encoding };
        let all_tags = [
            tags("DT_RELR", elf::DT_RELR, elf::DT_RELRSZ, TableEncoding::Relr),
            tags(
                "DT_ANDROID_RELR",
                elf::DT_ANDROID_RELR,
                elf::DT_ANDROID_RELRSZ,
                TableEncoding::Relr,
            ),
            tags(
                "DT_ANDROID_REL",
                elf::DT_ANDROID_REL,
                elf::DT_ANDROID_RELSZ,
                TableEncoding::AndroidRel,
            ),
            tags(
                "DT_ANDROID_RELA",
                elf::DT_ANDROID_RELA,
                elf::DT_ANDROID_RELASZ,
                TableEncoding::AndroidRela,
            ),
            tags("DT_REL", elf::DT_REL, elf::DT_RELSZ, TableEncoding::Rel),
            tags("DT_RELA", elf::DT_RELA, elf::DT_RELASZ, TableEncoding::Rela),
            tags("DT_JMPREL", elf::DT_JMPREL, elf::DT_PLTRELSZ, call_encoding),
        ];
        let mut tables: Vec<RelocTable<'static>> = Vec::new();
        for tags in all_tags {
            let table = binary.warnings.keep(tags.name, self.table_under(binary, &tags));
            let Some(table) = table.flatten() else { continue };
            let around = tables.iter().enumerate().find_map(|(index, earlier)| {
                Some((index, earlier.file.position_of(table.file.offset)?))
            });
            match around {
                None => tables.push(table),
                // Some linkers count the PLT's records in DT_RELASZ too.
                Some((index, start)) if tables[index].encoding == table.encoding => {
                    let whole = tables[index].clone();
                    let after = whole.file.skip(start).skip(table.file.size);
                    tables[index].file = whole.file.take(start);
                    tables.extend([table, RelocTable { file: after, ..whole }]);
                }
                Some(_) => {}
            }
        }
        tables.retain(|table| table.file.size > 0);
        tables
    }

    fn table_under(
        &self,
        binary: &Binary<'_>,
        tags: &TableTags,
    ) -> Result<Option<RelocTable<'static>>> {
        let dynamic = self.dynamic(binary);
        let size = dynamic.value(tags.size).unwrap_or(0);
        if size == 0 {
            return Ok(None);
        }
        let Some(rest) = dynamic.table(binary, tags.start)? else { return Ok(None) };
        ensure!(size <= rest.size, "{size} bytes run past the end of their segment");
        Ok(Some(RelocTable {
            name: tags.name.into(),
            encoding: tags.encoding,
            file: rest.take(size),
            table_use: if tags.start == elf::DT_JMPREL {
                TableUse::Calls
            } else {
                TableUse::Loader
            },
            uses_dynamic_symbols: true,
        }))
    }

    /// See [`Binary::for_each_relocated_pointer`].
    pub(in crate::format) fn for_each_relocated_pointer(
        &self,
        binary: &Binary<'_>,
        mut visit: impl FnMut(Address, Address),
    ) -> Result<()> {
        let address_mask = if self.is_64 { u64::MAX } else { u32::MAX.into() };
        for table in self.tables_in_segment(binary) {
            let has_addends =
                matches!(table.encoding, TableEncoding::Rela | TableEncoding::AndroidRela);
            if !has_addends || table.table_use == TableUse::Calls {
                continue;
            }
            let outcome = table.for_each(self, binary, |entry| {
                if let (0, Some(addend)) = (entry.r_sym, entry.r_addend) {
                    visit(Address(entry.r_offset), Address(addend as u64 & address_mask));
                }
                Ok(())
            });
            outcome.context(table.name)?;
        }
        Ok(())
    }
}

impl RelocTable<'_> {
    /// How many entries the table has, where its size tells.
    pub fn entry_count(&self, binary: &Binary<'_>) -> Option<u64> {
        let words = match self.encoding {
            TableEncoding::Rel => 2,
            TableEncoding::Rela => 3,
            _ => return None,
        };
        Some(self.file.size / (words * binary.pointer_size as u64))
    }

    /// Visits the entries in order, up to the first damage or the first failure of `visit`.
    pub fn for_each(
        &self,
        file: &Elf,
        binary: &Binary<'_>,
        visit: impl FnMut(RawReloc) -> Result<()>,
    ) -> Result<()> {
        binary.source.check(self.file)?;
        if file.is_64 {
            self.decode::<Elf64>(file, binary, visit)
        } else {
            self.decode::<Elf32>(file, binary, visit)
        }
    }

    fn decode<Header: FileHeader<Endian = Endianness>>(
        &self,
        file: &Elf,
        binary: &Binary<'_>,
        mut visit: impl FnMut(RawReloc) -> Result<()>,
    ) -> Result<()> {
        let endian = file.endian;
        let type_mask = match binary.arch {
            // Three types that act in turn, and above them a special symbol.
            Arch::Mips64 => 0xff_ffff,
            // The upper bits are a second addend.
            Arch::Sparc64 => 0xff,
            _ => u32::MAX,
        };
        // The usual table gets a loop of its own, in which nothing is decided for each entry.
        let is_usual = endian == Endianness::Little && type_mask == u32::MAX;
        if self.encoding == TableEncoding::Rela && is_usual {
            return for_each_fixed(binary, self.file, |entry: &Header::Rela| {
                visit(with_addend::<Header>(Crel::from_rela(entry, Endianness::Little, false)))
            });
        }
        let visit: &mut dyn FnMut(RawReloc) -> Result<()> =
            &mut |entry| visit(RawReloc { r_type: entry.r_type & type_mask, ..entry });
        let is_mips64el = binary.arch == Arch::Mips64 && endian == Endianness::Little;
        let mut visit_fixed = |mut entry: RawReloc| {
            // MIPS64's `r_info` is a 32-bit symbol and four single bytes, in either byte order.
            if is_mips64el {
                (entry.r_sym, entry.r_type) = (entry.r_type, entry.r_sym.swap_bytes());
            }
            visit(entry)
        };
        match self.encoding {
            TableEncoding::Rel => for_each_fixed(binary, self.file, |entry: &Header::Rel| {
                visit_fixed(without_addend::<Header>(Crel::from_rel(entry, endian)))
            }),
            TableEncoding::Rela => for_each_fixed(binary, self.file, |entry: &Header::Rela| {
                visit_fixed(with_addend::<Header>(Crel::from_rela(entry, endian, false)))
            }),
            TableEncoding::Relr => self.decode_relr::<Header>(file, binary, visit),
            TableEncoding::Crel => self.decode_crel::<Header>(binary, visit),
            TableEncoding::AndroidRel | TableEncoding::AndroidRela => {
                self.decode_packed::<Header>(binary, visit)
            }
        }
    }

    fn decode_relr<Header: FileHeader<Endian = Endianness>>(
        &self,
        file: &Elf,
        binary: &Binary<'_>,
        mut visit: impl FnMut(RawReloc) -> Result<()>,
    ) -> Result<()> {
        let r_type = Numbering::relative_type(file.e_machine, binary.pointer_size)
            .context("no relative type is known for this machine")?;
        let words = pod::slice_from_all_bytes(binary.source.bytes(self.file)?);
        let words = words.ok().context("its size is no multiple of a word")?;
        for r_offset in RelrIterator::<Header>::new(file.endian, words) {
            visit(RawReloc { r_offset: r_offset.into(), r_sym: 0, r_type, r_addend: None })?;
        }
        Ok(())
    }

    fn decode_crel<Header: FileHeader>(
        &self,
        binary: &Binary<'_>,
        mut visit: impl FnMut(RawReloc) -> Result<()>,
    ) -> Result<()> {
        let entries = CrelIterator::new(binary.source.bytes(self.file)?)?;
        let count = entries.len() as u64;
        ensure!(count <= self.file.size, "{count} records do not fit in it");
        let convert =
            if entries.is_rela() { with_addend::<Header> } else { without_addend::<Header> };
        for (index, entry) in entries.enumerate() {
            visit(convert(entry.with_context(|| format!("entry {index}"))?))?;
        }
        Ok(())
    }

    fn decode_packed<Header: FileHeader>(
        &self,
        binary: &Binary<'_>,
        mut visit: impl FnMut(RawReloc) -> Result<()>,
    ) -> Result<()> {
        let entries = PackedRelocs::new(binary.source.bytes(self.file)?, binary.pointer_size)?;
        // A group spends no bytes on each record, but each patches a word of the file.
        let count = entries.remaining();
        let most = binary.source.size() / binary.pointer_size as u64;
        ensure!(count <= most, "{count} records are more than the file could hold");
        let convert = match self.encoding {
            TableEncoding::AndroidRela => with_addend::<Header>,
            _ => without_addend::<Header>,
        };
        for (index, entry) in entries.enumerate() {
            visit(convert(entry.with_context(|| format!("entry {index}"))?))?;
        }
        Ok(())
    }
}

fn for_each_fixed<Entry: Pod>(
    binary: &Binary<'_>,
    table: FileRange,
    mut visit: impl FnMut(&Entry) -> Result<()>,
) -> Result<()> {
    let entry_size = size_of::<Entry>() as u64;
    let piece_size = PIECE_ENTRIES * entry_size;
    for start in (0..table.size).step_by(piece_size as usize) {
        let piece: Cow<'_, [u8]> = if table.size <= piece_size {
            binary.source.bytes(table)?.into()
        } else {
            binary.source.to_vec(table.skip(start).take(piece_size))?.into()
        };
        let entries: &[Entry] =
            piece.read_slice_at(0, piece.len() / size_of::<Entry>()).unwrap_or_default();
        for entry in entries {
            visit(entry)?;
        }
    }
    ensure!(table.size.is_multiple_of(entry_size), "its size is no multiple of {entry_size} bytes");
    Ok(())
}

/// Packed encodings add up differences, which wrap around at the size of the class's word.
#[inline]
fn without_addend<Header: FileHeader>(entry: Crel) -> RawReloc {
    let r_offset =
        if Header::is_type_64_sized() { entry.r_offset } else { (entry.r_offset as u32).into() };
    RawReloc { r_offset, r_sym: entry.r_sym, r_type: entry.r_type.0, r_addend: None }
}

#[inline]
fn with_addend<Header: FileHeader>(entry: Crel) -> RawReloc {
    let r_addend =
        if Header::is_type_64_sized() { entry.r_addend } else { (entry.r_addend as i32).into() };
    RawReloc { r_addend: Some(r_addend), ..without_addend::<Header>(entry) }
}
