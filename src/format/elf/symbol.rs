//! Finds `.symtab` and `.dynsym`.

use anyhow::{Context, Result};
use object::elf;

use super::symbol_entries::{SymbolTable, TableParts};
use super::{Elf, Elf32, Elf64};
use crate::format::Binary;
use crate::model::{Arch, FileRange, Symbol};

/// A smaller table is read as soon by one thread, while another reads the relocations.
const PARALLEL_TABLE_SIZE: u64 = 1 << 20;

impl Elf {
    pub(in crate::format) fn symbols<'a>(&self, binary: &Binary<'a>) -> Result<Vec<Symbol<'a>>> {
        self.read_symbols(binary, self.table_in_section(binary, elf::SHT_SYMTAB, ".symtab")?)
    }

    /// The same for a large table without any damage, on all of rayon's threads.
    pub(in crate::format) fn sound_symbols<'a>(
        &self,
        binary: &Binary<'a>,
    ) -> Option<Vec<Symbol<'a>>> {
        let table = self.table_in_section(binary, elf::SHT_SYMTAB, ".symtab").ok()??;
        if table.entries.size < PARALLEL_TABLE_SIZE {
            None
        } else if self.is_64 {
            TableParts::<Elf64>::read(binary, self.endian, &table).ok()?.convert_sound()
        } else {
            TableParts::<Elf32>::read(binary, self.endian, &table).ok()?.convert_sound()
        }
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
            Some(table) if self.is_64 => {
                TableParts::<Elf64>::read(binary, self.endian, &table)?.convert()
            }
            Some(table) => TableParts::<Elf32>::read(binary, self.endian, &table)?.convert(),
        }
    }
}
