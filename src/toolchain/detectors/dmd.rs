//! DMD, the reference compiler of D, which has a code generator of its own.

use super::{BackEnd, Detector, Language};
use crate::toolchain::probe::Signature;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &[PERSONALITY],
    producers: &[PRODUCER],
    c_runtime_size: 128 << 10,
    ..Detector::of("dmd", Language::Other, BackEnd::Own, detect)
};

const PRODUCER: &str = "Digital Mars D ";
/// Later releases unwind as C++ does, with this routine.
const PERSONALITY: &str = "__dmd_personality_v0";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = probe.signed(from_signature).into_iter().next();
    Vec::from_iter(stated.or_else(|| from_exception_tables(probe)))
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    let version = signature.text.strip_prefix(PRODUCER)?.trim_start_matches('v');
    Some(Tool::compiler("dmd", signature).with_version(leading_version(version)))
}

fn from_exception_tables(probe: &Probe<'_, '_>) -> Option<Tool> {
    if let Some(name) = own_section(probe) {
        return Some(Tool::compiler("dmd", format_args!("section {name}")));
    }
    let name = probe.symbol(PERSONALITY, |name, _| name == PERSONALITY)?;
    Some(Tool::compiler("dmd", format_args!("symbol {name}")))
}

/// Its table of exception handlers, as ELF, Mach-O and Windows spell it.
pub fn own_section<'a>(probe: &Probe<'_, 'a>) -> Option<&'a str> {
    probe.section(|name| matches!(name, b".deh_eh" | b"__deh_eh") || name.starts_with(b"._deh"))
}
