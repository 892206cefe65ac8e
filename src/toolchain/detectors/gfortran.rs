//! gfortran, known by calls into its runtime. Needing `libgfortran` is not enough, since C code is
//! often linked with it for the sake of some other library.

use super::{BackEnd, Detector, Language, gcc};
use crate::model::{Home, Kind, until_nul};
use crate::toolchain::measure;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &[PREFIX],
    markers: &RUNTIME_STRINGS,
    producers: &["GNU Fortran"],
    measure: |probe| measure::by_symbols(probe, is_fortran_name),
    ..Detector::of("gfortran", Language::Other, BackEnd::Gcc, detect)
};

const PREFIX: &str = "_gfortran_";
const SOURCE_ENDINGS: [&[u8]; 4] = [b".f90", b".F90", b".f", b".F"];
const MAX_FILE_NAME_SIZE: u64 = 256;
const RUNTIME_STRINGS: [&[u8]; 2] = [b"GFORTRAN_STDIN_UNIT\0", b"Fortran runtime error: \0"];

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let front_end = |marks: fn(&Probe<'_, '_>) -> Option<String>| {
        gcc::front_end(probe, "gfortran", "Fortran", || marks(probe))
    };
    let by_names = front_end(|probe| runtime_calls(probe).or_else(|| source_file(probe)));
    Vec::from_iter(by_names.or_else(|| Some(front_end(static_runtime)?.inferred().quotable())))
}

fn runtime_calls(probe: &Probe<'_, '_>) -> Option<String> {
    let defined = |wanted: fn(&str) -> bool| {
        probe.symbol(PREFIX, |name, symbol| wanted(name) && symbol.home != Home::Undefined)
    };
    // The runtime itself is C, and its objects call one another.
    if defined(|name| name.starts_with(PREFIX)).is_some() {
        return defined(|name| name == "MAIN__").map(|name| format!("symbol {name}"));
    }
    probe.symbol(PREFIX, |name, _| name.starts_with(PREFIX)).map(|name| format!("calls {name}"))
}

/// An object that GCC signed and that calls no runtime still names its source file.
fn source_file(probe: &Probe<'_, '_>) -> Option<String> {
    if probe.binary.kind != Kind::Object || !probe.has_c_runtime_marks() {
        return None;
    }
    // GNU as puts that name first, so most objects' symbols need not be read.
    let names = probe.binary.symbol_name_tables().first()?.skip(1).take(MAX_FILE_NAME_SIZE);
    let name = until_nul(probe.binary.surviving_bytes(names));
    let is_fortran_source = SOURCE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && probe.binary.source_file_name() == Some(name);
    is_fortran_source.then(|| format!("source file {}", String::from_utf8_lossy(name)))
}

/// A stripped program that holds the runtime. A library that does is most likely the runtime.
fn static_runtime(probe: &Probe<'_, '_>) -> Option<String> {
    let has_runtime = probe.binary.kind == Kind::Executable
        && RUNTIME_STRINGS.iter().all(|string| probe.contains(string));
    has_runtime.then(|| "the runtime's string GFORTRAN_STDIN_UNIT".to_owned())
}

/// `dgemm_` or `__solver_MOD_step`, perhaps with a suffix such as `.constprop.0`.
fn is_fortran_name(name: &str) -> bool {
    let name = name.split('.').next().unwrap_or(name);
    name.ends_with('_') || name.contains("_MOD_")
}
