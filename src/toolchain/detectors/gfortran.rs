//! gfortran, known by calls into its runtime. Needing `libgfortran` is not enough, since C code is
//! often linked with it for the sake of some other library.

use memchr::memmem;

use super::{BackEnd, Detector, Language, gcc};
use crate::format::Relocations;
use crate::model::{Home, Kind, Stage, Symbol, SymbolKind, until_nul};
use crate::toolchain::measure;
use crate::toolchain::votes::{self, Effort};
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &[PREFIX],
    markers: &RUNTIME_STRINGS,
    producers: &["GNU Fortran"],
    measure: |probe| measure::by_symbols(probe, is_fortran_name),
    ..Detector::of(NAME, Language::Other, BackEnd::Gcc, detect)
};

const NAME: &str = "gfortran";
/// The runtime's entry points go on with `_`, and its inner functions with `i_`.
const PREFIX: &str = "_gfortran";
/// Of a file's names. OpenBLAS, whose Fortran calls no runtime, has under half as many.
const MAX_SEARCHED_SIZE: u64 = 1 << 20;
const SOURCE_ENDINGS: [&[u8]; 4] = [b".f90", b".F90", b".f", b".F"];
const MAX_FILE_NAME_SIZE: u64 = 256;
const RUNTIME_STRINGS: [&[u8]; 2] = [b"GFORTRAN_STDIN_UNIT\0", b"Fortran runtime error: \0"];

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let front_end = |marks: fn(&Probe<'_, '_>) -> Option<String>| {
        gcc::front_end(probe, NAME, "Fortran", || marks(probe))
    };
    if let Some(tool) = front_end(|probe| runtime_calls(probe).or_else(|| own_source_file(probe))) {
        return vec![tool];
    }
    if probe.binary.kind == Kind::Object {
        let runtime = |name| Tool::new(Role::Runtime, NAME, format_args!("defines {name}"));
        return Vec::from_iter(runtime_definition(probe).map(runtime));
    }
    let by_hints = front_end(|probe| linked_source_file(probe).or_else(|| static_runtime(probe)));
    Vec::from_iter(by_hints.map(|tool| tool.inferred().quotable()))
}

fn runtime_calls(probe: &Probe<'_, '_>) -> Option<String> {
    // The DLL also has functions for C, which start otherwise.
    if probe.called_dll("libgfortran").is_some() {
        let imports = Relocations::read(probe.binary, Stage::Load).imports;
        let mut names = imports.iter().map(|import| String::from_utf8_lossy(import.name));
        return names.find(|name| name.contains(PREFIX)).map(|name| format!("calls {name}"));
    }
    // The runtime itself is C, and its objects call one another.
    if runtime_definition(probe).is_some() {
        let is_main =
            |name: &str, symbol: &Symbol<'_>| name == "MAIN__" && symbol.home != Home::Undefined;
        return probe.symbol(PREFIX, is_main).map(|name| format!("symbol {name}"));
    }
    probe
        .symbol(PREFIX, |name, _| name.starts_with("_gfortran_"))
        .map(|name| format!("calls {name}"))
}

fn runtime_definition<'a>(probe: &Probe<'_, 'a>) -> Option<&'a str> {
    probe.symbol(PREFIX, |name, symbol| name.starts_with(PREFIX) && symbol.home != Home::Undefined)
}

/// An object that GCC signed and that calls no runtime still names its source file.
fn own_source_file(probe: &Probe<'_, '_>) -> Option<String> {
    if probe.binary.kind != Kind::Object || !probe.has_c_runtime_marks() {
        return None;
    }
    // GNU as puts that name first, so most objects' symbols need not be read.
    let names = probe.binary.symbol_name_tables().first()?.skip(1).take(MAX_FILE_NAME_SIZE);
    let name = until_nul(probe.binary.surviving_bytes(names));
    let is_own = is_fortran_source(name) && probe.binary.source_file_name() == Some(name);
    is_own.then(|| format!("source file {}", String::from_utf8_lossy(name)))
}

/// So does a linked file that is not stripped, though GCC's start-up code signs for any compiler.
fn linked_source_file(probe: &Probe<'_, '_>) -> Option<String> {
    if !probe.has_c_runtime_marks() {
        return None;
    }
    let binary = probe.binary;
    let table = binary.section(".strtab").filter(|table| table.file.size <= MAX_SEARCHED_SIZE)?;
    let names = binary.surviving_bytes(table.file);
    let has_ending = |ending: &[u8]| memmem::find(names, &[ending, b"\0"].concat()).is_some();
    if !SOURCE_ENDINGS.into_iter().any(has_ending) {
        return None;
    }
    // The runtime has Fortran sources too. But a library may bring a few of its functions, as OpenBLAS does.
    if runtime_definition(probe).is_some()
        && !binary.dynamic_symbols().iter().any(is_users_procedure)
    {
        return None;
    }
    let mut files = binary.symbols().iter().filter(|symbol| symbol.kind == SymbolKind::Bookkeeping);
    let file = files.find(|file| is_fortran_source(file.name))?;
    // gold and mold keep the name of a file whose code they dropped.
    let is_fortran_code = |symbol: &Symbol<'_>| {
        symbol.kind == SymbolKind::Function
            && symbol.home != Home::Undefined
            && str::from_utf8(symbol.name).is_ok_and(is_fortran_name)
    };
    if !binary.symbols().iter().any(is_fortran_code) {
        return None;
    }
    let may_be_llvms =
        votes::tally(binary, Effort::Quick).is_some_and(|tally| tally.supports(BackEnd::Llvm));
    (!may_be_llvms).then(|| format!("source file {}", String::from_utf8_lossy(file.name)))
}

fn is_fortran_source(name: &[u8]) -> bool {
    SOURCE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// A stripped file that holds the runtime. A library that exports it and no other Fortran is the runtime.
fn static_runtime(probe: &Probe<'_, '_>) -> Option<String> {
    if !RUNTIME_STRINGS.iter().all(|string| probe.contains(string)) {
        return None;
    }
    let exports = probe.binary.exported_symbols();
    let is_runtimes = |symbol: &Symbol<'_>| symbol.name.starts_with(PREFIX.as_bytes());
    let has_runtime_names = runtime_definition(probe).is_some() || exports.iter().any(is_runtimes);
    let is_user = probe.binary.kind == Kind::Executable
        || !has_runtime_names
        || exports.iter().chain(probe.binary.dynamic_symbols()).any(is_users_procedure);
    is_user.then(|| "the runtime's string GFORTRAN_STDIN_UNIT".to_owned())
}

/// The runtime's own Fortran is its IEEE modules, and names that start with [`PREFIX`].
fn is_users_procedure(symbol: &Symbol<'_>) -> bool {
    let name = String::from_utf8_lossy(symbol.name);
    let is_external = name.ends_with('_') && !name.starts_with('_');
    let is_in_module = name.contains("_MOD_") && !name.starts_with("__ieee_");
    symbol.home != Home::Undefined && (is_external || is_in_module)
}

/// `dgemm_` or `__solver_MOD_step`, perhaps with a suffix such as `.constprop.0`.
fn is_fortran_name(name: &str) -> bool {
    let name = name.split('.').next().unwrap_or(name);
    // gfortran writes names in lower case. C may have the underscore too, as in `LAPACKE_dgesv64_`.
    let is_external =
        name.ends_with('_') && !name.contains(|letter: char| letter.is_ascii_uppercase());
    is_external || name == "MAIN__" || name.contains("_MOD_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_with_capitals_is_not_an_external_procedures() {
        assert!(
            ["dgesv_64_", "MAIN__", "__solver_MOD_step.isra.0"].into_iter().all(is_fortran_name)
        );
        assert!(!is_fortran_name("LAPACKE_dgesv64_"));
    }
}
