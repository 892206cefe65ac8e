//! Relocation types as data. Start with [`Numbering::describe`], which gives a type's name and its
//! [`Howto`]. Each architecture is one file that fills in an [`Isa`], and one entry of [`ISAS`]. One
//! whose code is decoded for references has a folder, with its decoder beside that file. The
//! resolver, the property tests and the manual's table of types all go by that list.

mod aarch64;
mod arm;
mod bpf;
#[cfg(test)]
pub mod catalogue;
mod code;
mod field;
mod flow;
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
mod x86_references;

pub use code::{
    AnchorQuery, Code, Decoded, FindReferences, Patched, Reference, Rewrite, Run, Stretch, Stub,
    Use, thread_word_rewrites,
};
pub use field::{MAX_WIDTH as MAX_FIELD_WIDTH, Patch, ValuePart, sign_extend};
pub use go::GoRelease;
pub use howto::{Addend, Anchor, ArmState, Combine, Howto, Load, Range, Slot, Term, ValueOrigin};
pub use numbering::{Fixup, MachOKind, Numbering, RelocType};
pub use wasm::WasmSpace;

use crate::model::Arch;

static ISAS: &[&Isa] = &[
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
    &bpf::ISA,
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
    /// The targets that the manual lists and that the conformance run tries.
    #[cfg(test)]
    catalogue: &'static [catalogue::Entry],
    elf: fn(u32) -> Option<Howto>,
    macho: fn(MachOKind) -> Option<Howto>,
    coff: fn(u16) -> Option<Howto>,
    /// Go's types that have a meaning of their own here, by name.
    go: fn(&str) -> Option<Howto>,
    /// The symbol at the address that [`ValueOrigin::Got`] means.
    pub got_symbol: &'static str,
    /// How many bytes of GOT one pointer reaches, if linkers make further GOTs beyond that.
    pub got_reach: Option<u64>,
    pub thread_layout: ThreadLayout,
    /// What is subtracted from an offset into a module's thread-local block.
    pub module_bias: i64,
    /// The addend of a [`Term::Slot`] moves the slot's address, and not the address in the slot.
    pub slot_addend_is_bias: bool,
    /// GCC reaches several variables from one relocated address here.
    pub section_anchors: bool,
    /// Bit 0 of a function's address is set for Thumb code.
    pub has_thumb_bit: bool,
    /// The top byte of a pointer may hold flags, which the processor ignores.
    pub has_pointer_tags: bool,
    /// Linkers delete instructions, so that code moves under its records.
    pub code_shrinks: bool,
    /// Several records at one site are steps of one formula.
    pub chains_records: bool,
    /// The section of addresses that the compiler makes, as a linker makes the GOT.
    pub address_table: Option<&'static str>,
    /// The section whose entries stand for functions, and start with the address of the code.
    pub descriptor_table: Option<&'static str>,
    pub anchors: Option<code::FindAnchors>,
    pub references: Option<FindReferences>,
    /// The symbol whose address a register always holds, so that near data needs no other base.
    pub global_pointer: Option<&'static str>,
    /// The function that returns the thread pointer, where no register holds it.
    pub thread_pointer_function: Option<&'static str>,
    /// The section that lists the extensions in use, if those change how code is decoded.
    pub attributes_section: Option<&'static str>,
    /// Whether a field belongs to a call or jump, where its type does not say so.
    pub is_branch_operand: fn(Code) -> bool,
    /// How far into a function a call of this type goes, given its `st_other`. `None` needs a thunk.
    pub entry_offset: fn(u32, u8) -> Option<u64>,
    /// Decodes a PLT entry, given the GOT's address.
    pub stub: fn(Code, Option<u64>) -> Option<Stub>,
    /// Where a thunk goes: code that a linker adds to reach a far callee. `None` if linkers add none.
    pub thunk: Option<fn(Code) -> Option<u64>>,
    /// What a linker may have made of the instruction under an ELF record.
    pub rewrites: fn(&Patched) -> Vec<Rewrite>,
    /// The usual cures for data and for calls that are out of reach.
    pub far_data: &'static str,
    pub far_call: &'static str,
}

impl Isa {
    const PLAIN: Self = Self {
        arches: &[],
        #[cfg(test)]
        catalogue: &[],
        elf: |_| None,
        macho: |_| None,
        coff: |_| None,
        go: |_| None,
        got_symbol: "_GLOBAL_OFFSET_TABLE_",
        thread_layout: ThreadLayout::Biased(0),
        module_bias: 0,
        slot_addend_is_bias: false,
        section_anchors: false,
        got_reach: None,
        has_thumb_bit: false,
        has_pointer_tags: false,
        code_shrinks: false,
        chains_records: false,
        address_table: None,
        descriptor_table: None,
        is_branch_operand: |_| false,
        anchors: None,
        references: None,
        global_pointer: None,
        thread_pointer_function: None,
        attributes_section: None,
        entry_offset: |_, _| Some(0),
        stub: |_, _| None,
        thunk: None,
        rewrites: |_| Vec::new(),
        far_data: "compile with a larger code model",
        far_call: "link it, so that the linker adds a thunk",
    };

    /// An architecture without a file gets the names of its types, and the loader's types.
    pub fn of(arch: Arch) -> &'static Self {
        ISAS.iter().copied().find(|isa| isa.arches.contains(&arch)).unwrap_or(&Self::PLAIN)
    }
}
