//! What other modules ask of a binary. Each question has an answer in every format, which is empty
//! where the format records no such thing.

use anyhow::Result;
use object::read::pe::RichHeaderEntry;
use object::{elf, pe};

use super::elf::{Note, SymbolVersions};
use super::macho::toolchain::BuildVersion;
use super::{Binary, Detail, wasm};
use crate::model::{Address, FileOffset, FileRange, Kind, Symbol, SymbolKind};

/// The owner `FDO` gives this type to its package metadata.
const NT_FDO_PACKAGING_METADATA: u32 = 0xcafe_1a7e;
/// The smallest page that an ELF loader maps.
const ELF_PAGE_SIZE: u64 = 4096;

/// The initial values of a linked file's thread-local variables, which each thread gets a copy of.
#[derive(Clone, Copy, Debug)]
pub struct ThreadTemplate {
    pub address: Address,
    pub size: u64,
    pub align: u64,
}

/// How the file is loaded.
impl Binary<'_> {
    /// Whether a linker has given it its addresses.
    #[inline]
    pub fn is_linked(&self) -> bool {
        match &self.detail {
            Detail::Elf(file) => !file.is_relocatable(),
            _ => self.kind != Kind::Object,
        }
    }

    /// Whether a loader may choose a linked file's address.
    pub fn is_movable(&self) -> bool {
        match &self.detail {
            Detail::Elf(file) => file.e_type == elf::ET_DYN,
            Detail::MachO(file) => self.kind != Kind::Executable || file.is_pie(),
            Detail::Pe(file) => !file.characteristics.contains(pe::IMAGE_FILE_RELOCS_STRIPPED),
            _ => true,
        }
    }

    /// Whether a library's references to its own symbols never reach another file's.
    pub fn binds_to_itself(&self) -> bool {
        self.as_elf().is_none_or(|file| file.dynamic(self).is_symbolic())
    }

    /// The address at which an image expects its start.
    pub fn image_base(&self) -> Address {
        match &self.detail {
            Detail::Pe(file) => file.image_base,
            Detail::Elf(_) => {
                let first = self.segments.first().map_or(0, |segment| segment.address.0);
                Address(first - first % ELF_PAGE_SIZE)
            }
            _ => {
                let first_stored = self.segments.iter().find(|segment| segment.file.size > 0);
                first_stored.map(|segment| segment.address).unwrap_or_default()
            }
        }
    }

    /// Where a loader starts a linked file's code, tables of initialisers aside.
    pub fn entry_points(&self) -> Vec<Address> {
        if !self.is_linked() {
            return Vec::new();
        }
        let mut entries = Vec::new();
        match &self.detail {
            Detail::Elf(file) => {
                entries.push(file.e_entry);
                entries.extend(self.dynamic_value(elf::DT_INIT).map(Address));
                entries.extend(self.dynamic_value(elf::DT_FINI).map(Address));
            }
            Detail::Pe(file) => entries.extend(file.entry_point),
            Detail::MachO(file) => {
                for command in &file.commands {
                    if let Ok(Some(main)) = command.entry_point() {
                        entries.push(self.image_base().plus(main.entryoff.get(file.endian)));
                    }
                }
            }
            _ => {}
        }
        entries.retain(|address| address.0 != 0);
        entries
    }

    /// The value under a tag of ELF's dynamic segment, such as `DT_PLTGOT`.
    pub fn dynamic_value(&self, tag: elf::DynamicTag) -> Option<u64> {
        self.as_elf()?.dynamic(self).value(tag)
    }

    /// The largest page size that an ELF file's segments are all aligned for.
    pub fn segment_alignment(&self) -> Option<u64> {
        let headers = self.as_elf()?.program_headers.iter();
        headers.filter(|header| header.p_type == elf::PT_LOAD).map(|header| header.p_align).min()
    }

    /// Where an ELF image is stored on its device, for the byte at `offset` of the file. `None` also
    /// if the linker left every load address zero.
    pub fn load_address(&self, offset: FileOffset) -> Option<Address> {
        let headers = self.as_elf()?.program_headers.iter();
        let mut loaded = headers.filter(|header| header.p_type == elf::PT_LOAD);
        if loaded.clone().count() > 1 && loaded.clone().all(|header| header.p_paddr.0 == 0) {
            return None;
        }
        loaded.find_map(|header| Some(header.p_paddr.plus(header.file.position_of(offset)?)))
    }

    /// ELF's `PT_TLS`.
    pub fn thread_template(&self) -> Option<ThreadTemplate> {
        let header = self.as_elf()?.program_header(elf::PT_TLS)?;
        Some(ThreadTemplate {
            address: header.p_vaddr,
            size: header.p_memsz,
            align: header.p_align,
        })
    }

    /// Visits each word that an ELF loader fills with an address of the file's own which only a
    /// relocation record holds. `visit` gets the word's address, then the address put there. Every
    /// other pointer into the file is stored in its word. No symbol is read, and nothing is kept.
    pub fn for_each_relocated_pointer(&self, visit: impl FnMut(Address, Address)) -> Result<()> {
        match self.as_elf() {
            Some(file) => file.for_each_relocated_pointer(self, visit),
            None => Ok(()),
        }
    }

    /// Where ELF's program headers or Mach-O's load commands end.
    pub fn headers_end(&self) -> Option<FileOffset> {
        match &self.detail {
            Detail::Elf(file) => Some(file.header_ranges[1].end()),
            Detail::MachO(file) => {
                let last = file.commands.last()?;
                Some(FileOffset(last.offset()).plus(last.cmdsize().into()))
            }
            _ => None,
        }
    }
}

/// Sections, by their position in [`Binary::sections`].
impl Binary<'_> {
    /// Whether a linker stores equal entries of the section only once: ELF's `SHF_MERGE`.
    pub fn is_merged_section(&self, index: usize) -> bool {
        self.as_elf().is_some_and(|file| file.sections[index].sh_flags.contains(elf::SHF_MERGE))
    }

    /// The stored bytes of a Wasm module's data section, which holds all of its constants.
    pub fn wasm_data(&self) -> Option<FileRange> {
        self.as_wasm()?.payload(self, wasm::DATA)
    }
}

/// Names and functions.
impl<'a> Binary<'a> {
    /// The string tables that hold the names of all symbols, for a search that decodes none.
    pub fn symbol_name_tables(&self) -> Vec<FileRange> {
        match &self.detail {
            Detail::Elf(_) if self.sections.is_empty() => {
                self.dynamic_name_table().into_iter().collect()
            }
            Detail::Elf(file) => {
                let headers = file.sections.iter();
                headers
                    .filter(|header| matches!(header.sh_type, elf::SHT_SYMTAB | elf::SHT_DYNSYM))
                    .filter_map(|header| self.sections.get(header.sh_link as usize))
                    .map(|names| names.file)
                    .collect()
            }
            Detail::MachO(file) => file.string_table().into_iter().collect(),
            Detail::Pe(file) => vec![file.coff.string_table],
            Detail::Coff(file) => vec![file.string_table],
            _ => Vec::new(),
        }
    }

    /// The source file that an ELF object says it was compiled from.
    pub fn source_file_name(&self) -> Option<&'a [u8]> {
        self.as_elf()?;
        let mut names = self.symbols().iter().filter(|symbol| !symbol.name.is_empty());
        names.find(|symbol| symbol.kind == SymbolKind::Bookkeeping).map(|symbol| symbol.name)
    }

    /// The string table of an ELF loader: the names of imports, exports, libraries and versions.
    pub fn dynamic_name_table(&self) -> Option<FileRange> {
        self.as_elf()?.dynamic(self).string_table(self).ok()
    }

    /// ELF's `DT_NEEDED` names. This reads less than [`Binary::loading`], which knows all formats.
    pub fn needed_names(&self) -> Vec<&'a [u8]> {
        let Some(file) = self.as_elf() else { return Vec::new() };
        file.dynamic(self).strings(self, elf::DT_NEEDED)
    }

    /// The version of each of [`Binary::dynamic_symbols`]. Damage becomes a warning.
    pub fn symbol_versions(&self) -> SymbolVersions<'a> {
        let Some(file) = self.as_elf() else { return SymbolVersions::default() };
        self.warnings.keep("symbol versions", SymbolVersions::read(file, self)).unwrap_or_default()
    }

    /// The named exports of a PE image, which no symbol table lists. Damage becomes a warning.
    pub fn exported_symbols(&self) -> Vec<Symbol<'a>> {
        let Some(file) = self.as_pe() else { return Vec::new() };
        self.warnings.keep("export table", file.exported_symbols(self)).unwrap_or_default()
    }

    /// Whether the file lists where every function starts: Mach-O's `LC_FUNCTION_STARTS`.
    pub fn has_function_starts(&self) -> bool {
        self.as_macho().is_some_and(|file| file.has_function_starts())
    }

    /// That list. Bit 0 of an address marks Thumb code. Damage becomes a warning.
    pub fn function_starts(&self) -> Vec<Address> {
        let Some(file) = self.as_macho() else { return Vec::new() };
        let starts = self.warnings.keep("function starts", file.function_starts(self));
        starts.unwrap_or_default().into_iter().map(Address).collect()
    }
}

/// What the tools that built the file left in its headers.
impl<'a> Binary<'a> {
    /// ELF's notes. Damage becomes a warning.
    pub fn notes(&self) -> Vec<Note<'a>> {
        self.as_elf().map(|file| file.notes(self)).unwrap_or_default()
    }

    /// The content of the first note with this owner and type.
    pub fn note(&self, owner: &[u8], n_type: u32) -> Option<&'a [u8]> {
        let mut notes = self.notes().into_iter();
        notes.find(|note| note.owner == owner && note.n_type == n_type).map(|note| note.desc)
    }

    /// The JSON of systemd's "Package Metadata for Executable Files", with its padding.
    pub fn package_note(&self) -> Option<&'a [u8]> {
        match self.detail {
            Detail::Elf(_) => self.note(b"FDO", NT_FDO_PACKAGING_METADATA),
            _ => self.section(".pkgnote").map(|section| self.surviving_bytes(section.file)),
        }
    }

    /// A Mach-O file's platforms, each with its oldest release, SDK and tools.
    pub fn build_versions(&self) -> Vec<BuildVersion> {
        self.as_macho().map(|file| file.build_versions().collect()).unwrap_or_default()
    }

    /// One entry for each tool whose objects Microsoft's linker read. Other linkers write none.
    pub fn rich_entries(&self) -> Vec<RichHeaderEntry> {
        self.as_pe().map(|file| file.rich_entries(self)).unwrap_or_default()
    }

    /// The path under which a PE image's debug information was written.
    pub fn pdb_path(&self) -> Option<&'a [u8]> {
        self.as_pe()?.pdb_path(self)
    }
}
