//! `.symtab` and `.dynsym`.

use anyhow::{Context, Error, Result, anyhow, ensure};
use object::read::elf::{FileHeader, Sym};
use object::{Endianness, ReadRef, elf};

use super::for_linker::SHN_X86_64_LCOMMON;
use super::{Elf, Elf32, Elf64};
use crate::format::Binary;
use crate::model::{Arch, Binding, FileRange, Home, PREFETCH_COUNT, Symbol, SymbolKind, prefetch};

/// A larger string table does not stay in the processor's cache.
const CACHED_SIZE: usize = 512 << 10;

struct SymbolTable {
    name: &'static str,
    entries: FileRange,
    names: FileRange,
    /// `.symtab_shndx`, for files with more sections than `st_shndx` can number.
    section_indices: FileRange,
}

impl Elf {
    pub(in crate::format) fn symbols<'a>(&self, binary: &Binary<'a>) -> Result<Vec<Symbol<'a>>> {
        self.read_symbols(binary, self.table_in_section(binary, elf::SHT_SYMTAB, ".symtab")?)
    }

    pub(in crate::format) fn dynamic_symbols<'a>(
        &self,
        binary: &Binary<'a>,
    ) -> Result<Vec<Symbol<'a>>> {
        let table = match self.table_in_section(binary, elf::SHT_DYNSYM, ".dynsym")? {
            None => self.table_in_segment(binary)?,
            table => table,
        };
        self.read_symbols(binary, table)
    }

    fn table_in_section(
        &self,
        binary: &Binary<'_>,
        sh_type: elf::SectionType,
        name: &'static str,
    ) -> Result<Option<SymbolTable>> {
        let Some(index) = self.section_of_type(sh_type) else {
            return Ok(None);
        };
        let sh_link = self.sections[index].sh_link;
        let names = binary
            .sections
            .get(sh_link as usize)
            .with_context(|| format!("its string table, section {sh_link}, does not exist"))?;
        let extension = self.sections.iter().position(|header| {
            header.sh_type == elf::SHT_SYMTAB_SHNDX && header.sh_link as usize == index
        });
        let section_indices =
            extension.map(|index| binary.sections[index].file).unwrap_or_default();
        Ok(Some(SymbolTable {
            name,
            entries: binary.sections[index].file,
            names: names.file,
            section_indices,
        }))
    }

    fn table_in_segment(&self, binary: &Binary<'_>) -> Result<Option<SymbolTable>> {
        let dynamic = self.dynamic(binary);
        let Some(entries) = dynamic.table(binary, elf::DT_SYMTAB)? else {
            return Ok(None);
        };
        let entry_size = if self.is_64 { 24 } else { 16 };
        let entries = match self.hashed_symbol_count(binary)? {
            Some(count) => entries.take(count.saturating_mul(entry_size)),
            // With nothing exported the hash table gives no count, but another table follows this one.
            None => {
                let tags = [
                    elf::DT_STRTAB,
                    elf::DT_VERSYM,
                    elf::DT_VERNEED,
                    elf::DT_VERDEF,
                    elf::DT_GNU_HASH,
                    elf::DT_RELA,
                    elf::DT_REL,
                    elf::DT_JMPREL,
                ];
                let starts =
                    tags.into_iter().filter_map(|tag| dynamic.table(binary, tag).ok().flatten());
                entries.take(
                    starts.filter_map(|table| entries.position_of(table.offset)).min().unwrap_or(0),
                )
            }
        };
        Ok(Some(SymbolTable {
            name: ".dynsym",
            entries,
            names: dynamic.string_table(binary)?,
            section_indices: FileRange::default(),
        }))
    }

    /// The dynamic segment has no symbol count: only a hash table implies it.
    fn hashed_symbol_count(&self, binary: &Binary<'_>) -> Result<Option<u64>> {
        let dynamic = self.dynamic(binary);
        let word = |table: FileRange, at: u64, width: u64| {
            let bytes = binary.source.bytes(table.skip(at).take(width))?;
            binary
                .byte_order
                .read(bytes, 0, width as usize)
                .context("the hash table runs past its segment")
        };
        if let Some(table) = dynamic.table(binary, elf::DT_HASH)? {
            let width = if matches!(binary.arch, Arch::S390x | Arch::Alpha) { 8 } else { 4 };
            return word(table, width, width).map(Some);
        }
        let Some(table) = dynamic.table(binary, elf::DT_GNU_HASH)? else {
            return Ok(None);
        };
        let (bucket_count, first_hashed, bloom_count) =
            (word(table, 0, 4)?, word(table, 4, 4)?, word(table, 8, 4)?);
        let buckets = table.skip(16 + bloom_count * binary.pointer_size as u64);
        let starts = binary.source.bytes(buckets.take(bucket_count * 4))?.chunks_exact(4);
        let last_start = starts.filter_map(|bucket| binary.byte_order.read(bucket, 0, 4)).max();
        let Some(mut last) = last_start.filter(|start| *start >= first_hashed.max(1)) else {
            return Ok(None);
        };
        // The low bit of a hash value ends its chain.
        while word(buckets, (bucket_count + last - first_hashed) * 4, 4)? & 1 == 0 {
            last += 1;
        }
        Ok(Some(last + 1))
    }

    fn read_symbols<'a>(
        &self,
        binary: &Binary<'a>,
        table: Option<SymbolTable>,
    ) -> Result<Vec<Symbol<'a>>> {
        match table {
            None => Ok(Vec::new()),
            Some(table) if self.is_64 => convert::<Elf64>(binary, self.endian, &table),
            Some(table) => convert::<Elf32>(binary, self.endian, &table),
        }
    }
}

/// The bytes that a table's entries refer to.
struct TableParts<'b, 'a> {
    binary: &'b Binary<'a>,
    table: &'b SymbolTable,
    endian: Endianness,
    names: &'a [u8],
    section_indices: &'a [u8],
}

fn convert<'a, Header: FileHeader<Endian = Endianness>>(
    binary: &Binary<'a>,
    endian: Endianness,
    table: &SymbolTable,
) -> Result<Vec<Symbol<'a>>> {
    let bytes = binary.source.bytes(table.entries)?;
    let entries: &[Header::Sym] =
        bytes.read_slice_at(0, bytes.len() / size_of::<Header::Sym>()).unwrap_or_default();
    let names = binary.source.bytes(table.names).context("its string table")?;
    let section_indices = binary.source.bytes(table.section_indices).context(".symtab_shndx")?;
    let parts = TableParts { binary, table, endian, names, section_indices };

    let mut symbols = Vec::with_capacity(entries.len());
    for group in entries.chunks(PREFETCH_COUNT) {
        if names.len() > CACHED_SIZE {
            // Mangled names often take three lines of the cache.
            let starts = group.iter().map(|entry| entry.st_name(endian) as usize);
            let lines = starts.flat_map(|start| [0, 64, 128].map(|line| start.wrapping_add(line)));
            prefetch(lines.filter_map(|position| names.get(position)));
        }
        let mut name_bytes = 0;
        for entry in group {
            let start = entry.st_name(endian) as usize;
            let name = parts.name_at(start);
            // A name without an end was searched to the end of the table.
            name_bytes += name.map_or(names.len().saturating_sub(start), <[u8]>::len) as u64;
            match (parts.home(symbols.len(), entry), name) {
                (Ok(home), Some(name)) => symbols.push(symbol(entry, endian, home, name)),
                (home, _) => {
                    parts.warn(symbols.len(), home.err(), start);
                    symbols.push(Symbol::PLACEHOLDER);
                }
            }
        }
        binary.source.count_names(name_bytes)?;
    }
    Ok(symbols)
}

impl<'a> TableParts<'_, 'a> {
    #[inline(always)]
    fn name_at(&self, start: usize) -> Option<&'a [u8]> {
        if start == 0 {
            return Some(b"");
        }
        let rest = self.names.get(start..)?;
        Some(&rest[..memchr::memchr(0, rest)?])
    }

    #[inline(always)]
    fn home(&self, index: usize, entry: &impl Sym<Endian = Endianness>) -> Result<Home> {
        let binary = self.binary;
        let section = match entry.st_shndx(self.endian) {
            elf::SHN_UNDEF => return Ok(Home::Undefined),
            plain if plain.0 < 0xff00 => plain.0.into(),
            elf::SHN_XINDEX => {
                let number = binary.byte_order.read(self.section_indices, index * 4, 4);
                number.context("no entry in .symtab_shndx")? as usize
            }
            elf::SHN_COMMON => return Ok(Home::Common),
            large if large.0 == SHN_X86_64_LCOMMON && binary.arch == Arch::X86_64 => {
                return Ok(Home::Common);
            }
            _ => return Ok(Home::Absolute),
        };
        let count = binary.sections.len();
        if section < count {
            return Ok(Home::Section(section));
        }
        // BOLT leaves stale numbers in the dynamic table, where the loader ignores them.
        let is_unneeded = count == 0 || self.table.name == ".dynsym";
        ensure!(is_unneeded, "section {section} does not exist ({count} sections)");
        Ok(Home::Image)
    }

    /// Without a fault in its section, the fault is in the entry's name.
    #[cold]
    fn warn(&self, index: usize, section_fault: Option<Error>, name_start: usize) {
        let cause = section_fault.unwrap_or_else(|| {
            anyhow!("its name at {name_start:#x} does not end within the string table")
        });
        self.binary.warn(format_args!("{} entry {index}: {cause:#}", self.table.name));
    }
}

#[inline(always)]
fn symbol<'a>(
    entry: &impl Sym<Endian = Endianness>,
    endian: Endianness,
    home: Home,
    name: &'a [u8],
) -> Symbol<'a> {
    Symbol {
        name,
        value: entry.st_value(endian).into(),
        size: entry.st_size(endian).into(),
        home,
        kind: match entry.st_type() {
            elf::STT_FUNC | elf::STT_GNU_IFUNC => SymbolKind::Function,
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Data,
            elf::STT_TLS => SymbolKind::Tls,
            elf::STT_SECTION => SymbolKind::Section,
            elf::STT_FILE => SymbolKind::Bookkeeping,
            _ => SymbolKind::Label,
        },
        binding: match entry.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        },
        st_other: entry.st_other().0,
        is_indirect: entry.st_type() == elf::STT_GNU_IFUNC,
        is_alt_entry: false,
        toc_role: None,
    }
}
