//! Symbols that no programmer wrote.

use crate::format::Binary;
use crate::model::{Binding, Format, Home, SectionKind, Symbol, SymbolKind};

/// An assembler's own label, or a mark for disassemblers.
#[inline(always)]
pub fn is_private(binary: &Binary<'_>, symbol: &Symbol<'_>) -> bool {
    let name = symbol.name;
    if name.is_empty() {
        return true;
    }
    if symbol.binding != Binding::Local || symbol.home == Home::Undefined {
        return false;
    }
    match (binary.format(), name) {
        (Format::MachO, [b'L' | b'l', ..]) => !binary.is_linked(),
        (Format::Coff | Format::Pe, [b'.' | b'$', ..]) => true,
        (Format::Xcoff, _) => name.starts_with(b"L.."),
        (Format::Elf | Format::Wasm, [b'.' | b'$', b'L', ..] | [b'L', b'0', 1, ..]) => true,
        // LLVM's for 32-bit MIPS, such as `$.str`.
        (Format::Elf, [b'$', b'.', ..]) => true,
        // Arm's and RISC-V's mapping symbols, such as `$d` and `$xrv64i2p1`.
        (Format::Elf, [b'$', b'a' | b'd' | b't' | b'x', rest @ ..]) => {
            matches!(rest, [] | [b'.', ..] | [b'r', b'v', ..])
        }
        _ => false,
    }
}

/// Mach-O's `l` labels start an atom, GNU ld marks each input section of a PE file, and XCOFF's
/// csects are the symbols with a size.
#[inline(always)]
pub fn ends_earlier_name(binary: &Binary<'_>, symbol: &Symbol<'_>) -> bool {
    match binary.format() {
        Format::MachO => symbol.name.starts_with(b"l"),
        Format::Pe => symbol.kind != SymbolKind::Bookkeeping && symbol.name.starts_with(b"."),
        Format::Coff => symbol.name.starts_with(b"$SG") || is_private_variable(binary, symbol),
        Format::Xcoff => symbol.size > 0,
        _ => false,
    }
}

/// Such as clang's `.compoundliteral`. In code, a label with a dot lies inside a function.
fn is_private_variable(binary: &Binary<'_>, symbol: &Symbol<'_>) -> bool {
    let is_in_data = |start| binary.region(start).kind != SectionKind::Code;
    symbol.name.starts_with(b".") && binary.place_of(symbol).is_some_and(is_in_data)
}
