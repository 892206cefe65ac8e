//! One Mach-O slice. [`MachO`] keeps the load commands; each further structure has a file.

pub mod hardening;
mod header;
pub mod loading;
mod symbol;
pub mod toolchain;

use object::read::macho::{LoadCommandData, LoadCommandVariant};
use object::{Endianness, macho};

pub(super) use header::parse;

pub struct MachO<'a> {
    pub is_64: bool,
    pub endian: Endianness,
    /// Each was checked to hold the structure that its type names.
    pub commands: Vec<LoadCommandData<'a, Endianness>>,
}

impl<'a> MachO<'a> {
    pub fn variants(&self) -> impl Iterator<Item = LoadCommandVariant<'a, Endianness>> {
        self.commands.iter().filter_map(|command| command.variant().ok())
    }

    pub fn symtab(&self) -> Option<&'a macho::SymtabCommand<Endianness>> {
        self.commands.iter().find_map(|command| command.symtab().ok().flatten())
    }
}
