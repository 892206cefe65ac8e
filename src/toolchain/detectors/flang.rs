//! LLVM's Fortran compiler. Release 19 writes its version only into debug information.

use super::{BackEnd, Detector, Language};
use crate::model::{Home, Kind};
use crate::toolchain::probe::Signature;
use crate::toolchain::tool::newest_first;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &[
        GENERATED_NAMES[0],
        GENERATED_NAMES[1],
        GENERATED_NAMES[2],
        GENERATED_NAMES[3],
        RUNTIME_NAME,
    ],
    markers: &[RUNTIME_MESSAGE],
    producers: &["flang version "],
    signer: from_signature,
    ..Detector::of("flang", Language::Other, BackEnd::Llvm, detect)
};

/// How the names start that the compiler makes up for the program, for text and array literals, and
/// for the runtime's defaults. `_QQ` alone is not enough: the JVM has an unrelated `_QQ_2_tan`.
const GENERATED_NAMES: [&str; 4] = ["_QQmain", "_QQcl", "_QQro", "_QQEnvironment"];
/// How the runtime's entry points start.
const RUNTIME_NAME: &str = "_FortranA";
/// The end of "fatal Fortran runtime error". gfortran's message goes on with a colon.
const RUNTIME_MESSAGE: &[u8] = b"l Fortran runtime error\0";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = newest_first(probe.signed(from_signature));
    if stated.is_empty() { Vec::from_iter(from_code(probe)) } else { stated }
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    let (_vendor, version) = signature.text.split_once("flang version ")?;
    Some(Tool::compiler("flang", signature).with_version(leading_version(version)))
}

fn from_code(probe: &Probe<'_, '_>) -> Option<Tool> {
    let defined = |prefix: &str| {
        probe.symbol(prefix, |name, symbol| {
            name.starts_with(prefix) && symbol.home != Home::Undefined
        })
    };
    if let Some(name) = GENERATED_NAMES.iter().find_map(|name| defined(name)) {
        return Some(Tool::compiler("flang", format_args!("symbol {name}")));
    }
    // With no name of the compiler's making, this is the runtime itself, which is C++.
    if defined(RUNTIME_NAME).is_some() {
        return None;
    }
    if let Some(name) = probe.symbol(RUNTIME_NAME, |name, _| name.starts_with(RUNTIME_NAME)) {
        return Some(Tool::compiler("flang", format_args!("calls {name}")));
    }
    if probe.binary.kind == Kind::Object
        || !probe.contains(RUNTIME_MESSAGE)
        || probe.is_unstripped()
    {
        return None;
    }
    let evidence = "the runtime's string \"fatal Fortran runtime error\"";
    Some(Tool::compiler("flang", evidence).inferred().quotable())
}
