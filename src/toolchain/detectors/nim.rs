//! Nim, which compiles to C and records no version.

use super::{BackEnd, Detector, Language};
use crate::model::Home;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &["NimMain"],
    markers: &RUNTIME_STRINGS,
    ..Detector::of("nim", Language::Other, BackEnd::C, detect)
};

/// Build options drop any one of these, and another program may quote any one, so two are needed.
/// GCC copies the messages about exceptions in pieces of 16 bytes.
const RUNTIME_STRINGS: [&[u8]; 5] = [
    b"fatal.nim\0",
    b"SIGSEGV: Illegal storage access.",
    b"SIGABRT: Abnormal termination.\n",
    b"[[reraised from:",
    b"Error: unhandled",
];

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    if let Some(name) = probe.symbol("NimMain", |name, symbol| {
        name.starts_with("NimMain") && symbol.home != Home::Undefined
    }) {
        return vec![Tool::compiler("nim", format_args!("symbol {name}"))];
    }
    // The first is too short to look for in every file, and the last could be any language's.
    let [_, telling @ .., _] = RUNTIME_STRINGS;
    if !telling.iter().any(|string| probe.contains(string)) {
        return Vec::new();
    }
    let mut found = RUNTIME_STRINGS.into_iter().filter(|string| probe.contains(string));
    if let (Some(first), Some(second)) = (found.next(), found.next()) {
        let evidence = format_args!(
            "the runtime's strings \"{}\" and \"{}\"",
            first.escape_ascii(),
            second.escape_ascii()
        );
        return vec![Tool::compiler("nim", evidence).inferred().quotable()];
    }
    Vec::new()
}
