//! How a language tells its own code from the C code that it is linked with.

use crate::model::{Binding, Format, Home, Kind, Symbol, SymbolKind};
use crate::toolchain::probe::Probe;

/// The size of one language's code.
pub enum Measure {
    /// `error` is the part of all code by which `bytes` may fall short.
    About { bytes: u64, error: f64 },
    /// The file hides how much more there is.
    AtLeast(u64),
}

/// Adds up the functions whose names `is_own` accepts. None unless the symbol table gives the sizes
/// of most of the code.
pub fn by_symbols(probe: &Probe<'_, '_>, is_own: fn(&str) -> bool) -> Option<Measure> {
    /// A function that is exported under a plain C name does not show its language.
    const ERROR: f64 = 0.05;
    // Mach-O has no comments that would say whether a C compiler had any part.
    let is_macho_library =
        probe.binary.format() == Format::MachO && probe.binary.kind == Kind::Library;
    let (mut all, mut own, mut exported) = (0u64, 0u64, 0u64);
    for (function, size) in sized_functions(probe) {
        let name = probe.source_name(function).unwrap_or_default();
        // LLVM makes these from the pieces that any language's functions repeat.
        if name.starts_with("OUTLINED_FUNCTION_") {
            continue;
        }
        all = all.saturating_add(size);
        if is_own(name) {
            own = own.saturating_add(size);
        } else if is_macho_library && function.binding != Binding::Local {
            exported = exported.saturating_add(size);
        }
    }
    if all == 0 || all < probe.code_size() / 2 {
        return None;
    }
    // Padding and stubs have no symbol, and are shared out in proportion.
    let bytes = (own as f64 / all as f64 * probe.code_size() as f64) as u64;
    Some(Measure::About { bytes, error: ERROR + exported as f64 / all as f64 })
}

/// Each function once, with its size. Mach-O's symbols have none, but the file lists where functions start.
fn sized_functions<'b, 'a>(probe: &Probe<'b, 'a>) -> Vec<(&'b Symbol<'a>, u64)> {
    let mut starts = probe.binary.function_starts();
    starts.sort_unstable();
    let size_of = |function: &Symbol<'_>| {
        let next = starts.get(starts.partition_point(|start| start.0 <= function.value));
        next.map_or(function.size, |next| next.0 - function.value)
    };
    let is_function = |symbol: &&Symbol<'_>| {
        symbol.kind == SymbolKind::Function && symbol.home != Home::Undefined
    };
    let functions =
        probe.symbols().filter(is_function).map(|function| (function, size_of(function)));
    let mut functions: Vec<_> = functions.filter(|(_, size)| *size > 0).collect();
    // One function may have several names.
    functions.sort_by_key(|(function, _)| function.value);
    functions.dedup_by_key(|(function, _)| function.value);
    functions
}
