//! Turns the entries of a symbol table into symbols.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Error, Result, anyhow, ensure};
use object::read::elf::{FileHeader, Sym};
use object::{Endianness, ReadRef, elf};
use rayon::prelude::*;

use super::for_linker::SHN_X86_64_LCOMMON;
use crate::format::Binary;
use crate::model::{
    Arch, Binding, FileRange, Home, PREFETCH_COUNT, Symbol, SymbolKind, first_nul, prefetch,
};

/// A larger string table does not stay in the processor's cache.
const CACHED_SIZE: usize = 512 << 10;
/// If every entry had a name of this size, they would still be within the source's limit on names.
const HARMLESS_NAME_SIZE: usize = 1024;

pub struct SymbolTable {
    pub name: &'static str,
    pub entries: FileRange,
    pub names: FileRange,
    /// `.symtab_shndx`, for files with more sections than `st_shndx` can number.
    pub section_indices: FileRange,
}

/// A table's entries, and the bytes that they refer to.
pub struct TableParts<'b, 'a, Header: FileHeader> {
    binary: &'b Binary<'a>,
    table: &'b SymbolTable,
    endian: Endianness,
    entries: &'a [Header::Sym],
    names: &'a [u8],
    section_indices: &'a [u8],
}

impl<'b, 'a, Header> TableParts<'b, 'a, Header>
where
    Header: FileHeader<Endian = Endianness, Sym: Sync>,
{
    pub fn read(
        binary: &'b Binary<'a>,
        endian: Endianness,
        table: &'b SymbolTable,
    ) -> Result<Self> {
        let bytes = binary.source.bytes(table.entries)?;
        let entries =
            bytes.read_slice_at(0, bytes.len() / size_of::<Header::Sym>()).unwrap_or_default();
        let names = binary.source.bytes(table.names).context("its string table")?;
        let section_indices =
            binary.source.bytes(table.section_indices).context(".symtab_shndx")?;
        Ok(Self { binary, table, endian, entries, names, section_indices })
    }

    /// A damaged entry gets a warning and a placeholder.
    pub fn convert(&self) -> Result<Vec<Symbol<'a>>> {
        let mut symbols = Vec::with_capacity(self.entries.len());
        for group in self.entries.chunks(PREFETCH_COUNT) {
            self.prefetch_names(group);
            let mut name_bytes = 0;
            for entry in group {
                let start = entry.st_name(self.endian) as usize;
                let name = self.name_at(start);
                // A name without an end was searched to the end of the table.
                name_bytes +=
                    name.map_or(self.names.len().saturating_sub(start), <[u8]>::len) as u64;
                match (self.home(symbols.len(), entry), name) {
                    (Ok(home), Some(name)) => symbols.push(symbol(entry, self.endian, home, name)),
                    (home, _) => {
                        self.warn(symbols.len(), home.err(), start);
                        symbols.push(Symbol::PLACEHOLDER);
                    }
                }
            }
            self.binary.source.count_names(name_bytes)?;
        }
        Ok(symbols)
    }

    /// On several threads. `None` if an entry is damaged, since warnings have to come in order.
    pub fn convert_sound(&self) -> Option<Vec<Symbol<'a>>> {
        let is_damaged = AtomicBool::new(false);
        let convert = |(index, entry): (usize, &Header::Sym)| {
            if is_damaged.load(Ordering::Relaxed) {
                return Symbol::PLACEHOLDER;
            }
            if index.is_multiple_of(PREFETCH_COUNT) {
                self.prefetch_names(&self.entries[index..]);
            }
            self.sound_symbol(index, entry).unwrap_or_else(|| {
                is_damaged.store(true, Ordering::Relaxed);
                Symbol::PLACEHOLDER
            })
        };
        let symbols = self.entries.par_iter().enumerate().map(convert).collect();
        (!is_damaged.into_inner()).then_some(symbols)
    }

    #[inline(always)]
    fn sound_symbol(&self, index: usize, entry: &Header::Sym) -> Option<Symbol<'a>> {
        let name = self.name_at(entry.st_name(self.endian) as usize)?;
        if name.len() > HARMLESS_NAME_SIZE {
            self.binary.source.count_names(name.len() as u64).ok()?;
        }
        Some(symbol(entry, self.endian, self.home(index, entry).ok()?, name))
    }

    /// Of the first of `entries`.
    fn prefetch_names(&self, entries: &[Header::Sym]) {
        if self.names.len() <= CACHED_SIZE {
            return;
        }
        let group = entries.iter().take(PREFETCH_COUNT);
        let starts = group.map(|entry| entry.st_name(self.endian) as usize);
        // Mangled names often take three lines of the cache.
        let lines = starts.flat_map(|start| [0, 64, 128].map(|line| start.wrapping_add(line)));
        prefetch(lines.filter_map(|position| self.names.get(position)));
    }

    #[inline(always)]
    fn name_at(&self, start: usize) -> Option<&'a [u8]> {
        if start == 0 {
            return Some(b"");
        }
        let rest = self.names.get(start..)?;
        Some(&rest[..first_nul(rest)?])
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
