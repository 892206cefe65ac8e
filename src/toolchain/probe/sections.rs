//! Which sections may tell of a toolchain.
//!
//! An object of C++ has hundreds, nearly all of kinds that every compiler makes. They are set aside once,
//! so that forty detectors do not each go through them.

use crate::format::Binary;

/// The names of all sections but the ordinary ones.
pub fn special_names<'a>(binary: &Binary<'a>) -> Vec<&'a [u8]> {
    binary.sections.iter().map(|section| section.name).filter(|name| !is_ordinary(name)).collect()
}

fn is_ordinary(name: &[u8]) -> bool {
    // The most frequent come first.
    const STARTS: [&[u8]; 24] = [
        b".text",
        b".rela.",
        b".group",
        b".rodata",
        b".data",
        b".bss",
        b".symtab",
        b".strtab",
        b".shstrtab",
        b".eh_frame",
        b".note.GNU-stack",
        b".note.gnu.property",
        b".gcc_except_table",
        b".rel.",
        b".init_array",
        b".tbss",
        b".tdata",
        b".sbss",
        b".sdata",
        b".srodata",
        b".riscv.attributes",
        b".ARM.",
        b".llvm_addrsig",
        b".gnu.warning.",
    ];
    // Four bytes are compared without a call, and rule out nearly all.
    let starts_so =
        |start: &&[u8]| name.first_chunk::<4>() == start.first_chunk() && name.starts_with(start);
    // A position-independent Go program has `.data.rel.ro.gopclntab`.
    name.is_empty() || STARTS.iter().any(starts_so) && !name.ends_with(b"gopclntab")
}
