//! Relocation types as data. Start with [`Numbering::describe`], which gives a type's name and its
//! [`Howto`]. Each architecture is one file that fills in an [`Isa`], listed in [`ISAS`].

mod aarch64;
mod arm;
#[cfg(test)]
pub mod catalogue;
mod code;
mod field;
mod go;
mod howto;
mod loongarch;
mod mips;
mod numbering;
mod powerpc;
mod riscv;
mod s390x;
#[cfg(test)]
mod tests;
mod wasm;
mod x86;
mod x86_64;

pub use code::{AnchorQuery, Code, Rewrite, Stub, Use};
pub use field::{Patch, sign_extend};
pub use go::GoRelease;
pub use howto::{Anchor, Combine, Howto, Load, Origin, Slot, Term};
pub use numbering::{Fixup, MachOKind, Numbering, RelocType};
pub use wasm::WasmSpace;

use crate::model::Arch;

static ISAS: [&Isa; 10] = [
    &x86_64::ISA,
    &aarch64::ISA,
    &x86::ISA,
    &arm::ISA,
    &riscv::ISA,
    &powerpc::ISA,
    &powerpc::ISA32,
    &s390x::ISA,
    &loongarch::ISA,
    &mips::ISA,
];

/// Where the thread pointer is, from the start of the program's thread-local block.
#[derive(Clone, Copy)]
pub enum ThreadLayout {
    /// At the block's aligned end.
    Below,
    /// At a header of this size, which precedes the aligned block.
    AfterHeader(u64),
    /// So many bytes into the block.
    Biased(u64),
}

/// All that binspect knows of one instruction set.
pub struct Isa {
    arches: &'static [Arch],
    elf: fn(u32) -> Option<Howto>,
    macho: fn(MachOKind) -> Option<Howto>,
    coff: fn(u16) -> Option<Howto>,
    /// Go's types for this architecture alone, by name.
    go: fn(&str) -> Option<Howto>,
    /// The symbol at the address that [`Origin::Got`] means.
    pub got_symbol: &'static str,
    pub thread_layout: ThreadLayout,
    /// What is subtracted from an offset into a module's thread-local block.
    pub module_bias: i64,
    /// The addend of a [`Term::Slot`] moves the slot's address, and not the address in the slot.
    pub slot_addend_is_bias: bool,
    /// GCC reaches several variables from one relocated address here.
    pub section_anchors: bool,
    pub anchors: Option<code::FindAnchors>,
    pub references: Option<code::FindReferences>,
    /// How far into a function a call of this type goes, given its `st_other`. `None` needs a thunk.
    pub entry_offset: fn(u32, u8) -> Option<u64>,
    /// Decodes a PLT entry, given the GOT's address.
    pub stub: fn(Code, Option<u64>) -> Option<Stub>,
    /// Where a linker's range-extension thunk goes.
    pub thunk: fn(Code) -> Option<u64>,
    /// What a linker may have made of the instruction under an ELF record of this type.
    pub rewrites: fn(Code, u32, &Howto) -> Vec<Rewrite>,
    /// The usual cures for data and for calls that are out of reach.
    pub far_data: &'static str,
    pub far_call: &'static str,
}

impl Isa {
    const PLAIN: Self = Self {
        arches: &[],
        elf: |_| None,
        macho: |_| None,
        coff: |_| None,
        go: |_| None,
        got_symbol: "_GLOBAL_OFFSET_TABLE_",
        thread_layout: ThreadLayout::Biased(0),
        module_bias: 0,
        slot_addend_is_bias: false,
        section_anchors: false,
        anchors: None,
        references: None,
        entry_offset: |_, _| Some(0),
        stub: |_, _| None,
        thunk: |_| None,
        rewrites: code::undescribed_rewrites,
        far_data: "compile with a larger code model",
        far_call: "link it, so that the linker adds a thunk",
    };

    pub fn of(arch: Arch) -> &'static Self {
        ISAS.iter().copied().find(|isa| isa.arches.contains(&arch)).unwrap_or(&Self::PLAIN)
    }
}
