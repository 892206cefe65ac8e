//! Crystal. Its producer has no version, but a program may keep the compiler's description.

use std::collections::BTreeSet;

use super::{BackEnd, Detector, Language};
use crate::model::{FileOffset, Home};
use crate::toolchain::probe::Signature;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &[RUNTIME_NAME],
    markers: &[DESCRIPTION_START, DESCRIPTION_END, RUNTIME_MESSAGE],
    producers: &["Crystal"],
    ..Detector::of("crystal", Language::Other, BackEnd::Llvm, detect)
};

/// How the functions start that the compiler itself calls, such as `__crystal_main`.
const RUNTIME_NAME: &str = "__crystal_";
/// `Crystal::DESCRIPTION` reads "Crystal 1.6.0 (2022-10-06)\n\nLLVM: 14.0.6\n…".
const DESCRIPTION_START: &[u8] = b"Crystal ";
/// How its last line starts.
const DESCRIPTION_END: &[u8] = b"\nDefault target: ";
const RUNTIME_MESSAGE: &[u8] = b"Unhandled exception in spawn";
/// A string starts with three 32-bit numbers: its type, its bytes and its characters.
const STRING_HEADER_SIZE: u64 = 12;
const STRING_TYPE: u64 = 1;

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let mut descriptions = BTreeSet::new();
    if probe.contains(DESCRIPTION_END) {
        let starts = probe.find(DESCRIPTION_START);
        descriptions.extend(starts.filter_map(|offset| description(probe, offset)));
    }
    let producer = probe.signed(from_signature).into_iter().next();
    // Crystal's own tools also describe the release that they are, beside the one that built them.
    let [description] = &Vec::from_iter(descriptions)[..] else {
        return Vec::from_iter(producer.or_else(|| from_runtime(probe)));
    };
    let mut evidence = format!("the constant \"{description}\"");
    if let Some(producer) = producer {
        evidence += &format!("; {}", producer.evidence);
    }
    let version = leading_version(&description[DESCRIPTION_START.len()..]);
    vec![Tool::compiler("crystal", evidence).with_version(version)]
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    (signature.text == "Crystal").then(|| Tool::compiler("crystal", signature))
}

fn from_runtime(probe: &Probe<'_, '_>) -> Option<Tool> {
    let symbol = probe.symbol(RUNTIME_NAME, |name, symbol| {
        name.starts_with(RUNTIME_NAME) && symbol.home != Home::Undefined
    });
    if let Some(name) = symbol {
        return Some(Tool::compiler("crystal", format_args!("symbol {name}")));
    }
    let message = probe.find(RUNTIME_MESSAGE).find_map(|offset| string_at(probe, offset))?;
    Some(Tool::compiler("crystal", format_args!("the runtime's string \"{message}\"")))
}

/// The first line of the description, if that is what lies at `offset`.
fn description(probe: &Probe<'_, '_>, offset: FileOffset) -> Option<String> {
    let text = string_at(probe, offset)?;
    let (first_line, _) = text.split_once("\n\nLLVM: ")?;
    leading_version(first_line.get(DESCRIPTION_START.len()..)?)?;
    Some(first_line.to_owned())
}

/// The text at `offset`, if it has the header of a Crystal string. A quotation has none.
fn string_at(probe: &Probe<'_, '_>, offset: FileOffset) -> Option<String> {
    let header = probe.evidence.bytes_before(offset, STRING_HEADER_SIZE);
    let field = |at| probe.binary.byte_order.read(header, at, 4);
    let text = probe.evidence.string_at(offset);
    (field(0)? == STRING_TYPE && field(4)? == text.len() as u64).then_some(text)
}
