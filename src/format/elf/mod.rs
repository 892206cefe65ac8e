//! ELF. [`Elf`] holds the headers with the class and byte order taken out; each further structure
//! has a file. What the loader reads is found through program headers, since section headers may be gone.

mod dynamic;
mod for_linker;
pub mod hardening;
mod header;
pub(super) mod linkage;
pub mod loading;
mod machine;
pub(super) mod mips_got;
mod note;
mod packed;
pub(super) mod reloc;
mod reloc_run;
mod reloc_table;
mod symbol;
mod symbol_entries;
mod symbol_versions;

use std::sync::OnceLock;

use object::{Endianness, elf};

use crate::model::{Address, FileRange};

pub use dynamic::Dynamic;
pub use for_linker::{ElfIdentity, StoredRecord};
pub(super) use header::{is_core_dump, parse};
pub use note::Note;
#[cfg(fuzzing)]
pub use packed::PackedRelocs;
pub use symbol_versions::SymbolVersions;

type Elf32 = elf::FileHeader32<Endianness>;
type Elf64 = elf::FileHeader64<Endianness>;

/// What the file header and the two tables of headers say.
pub struct Elf {
    pub is_64: bool,
    pub endian: Endianness,
    pub e_machine: elf::Machine,
    pub e_type: elf::FileType,
    /// What these mean depends on the machine: mostly the calling convention.
    pub e_flags: elf::FileFlags,
    pub e_entry: Address,
    pub os_abi: elf::OsAbi,
    /// The file header, the program headers and the section headers.
    pub(super) header_ranges: [FileRange; 3],
    pub program_headers: Vec<ProgramHeader>,
    /// The rest of each header in `Binary::sections`, at the same index.
    pub sections: Vec<SectionHeader>,
    dynamic: OnceLock<Dynamic>,
}

/// One entry of the program header table.
pub struct ProgramHeader {
    pub p_type: elf::ProgramType,
    pub p_flags: elf::ProgramFlags,
    pub p_vaddr: Address,
    /// Where firmware stores the segment, from where start-up code may copy it.
    pub p_paddr: Address,
    pub p_memsz: u64,
    pub p_align: u64,
    pub file: FileRange,
}

/// What a section header says beyond `Section`.
#[derive(Default)]
pub struct SectionHeader {
    pub sh_type: elf::SectionType,
    pub sh_flags: elf::SectionFlags,
    pub sh_link: u32,
    pub sh_info: u32,
    pub sh_entsize: u64,
    pub sh_addralign: u64,
}

impl Elf {
    /// Whether it is input for a linker. Split debug information of an object is too.
    pub fn is_relocatable(&self) -> bool {
        self.e_type == elf::ET_REL
    }

    /// The first of this type.
    pub fn program_header(&self, p_type: elf::ProgramType) -> Option<&ProgramHeader> {
        self.program_headers.iter().find(|header| header.p_type == p_type)
    }

    /// The index of the first section of this type.
    pub fn section_of_type(&self, sh_type: elf::SectionType) -> Option<usize> {
        self.sections.iter().position(|header| header.sh_type == sh_type)
    }
}
