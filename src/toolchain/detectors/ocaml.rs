//! OCaml: native code, or bytecode that is joined to its interpreter. The interpreter alone is C.

use super::{BackEnd, Detector, Language, payload};
use crate::model::{FileOffset, Home};
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &["frametable", BYTECODE_SYMBOL],
    markers: &[EXCEPTION_NAME, INTERPRETER_LINE, FIRST_MODULE, RUNTIME_VARIABLE],
    ..Detector::of("ocaml", Language::Other, BackEnd::Own, detect)
};

const EXCEPTION_NAME: &[u8] = b"Stdlib.Sys.Break";
const STRING_TAG: u64 = 0xfc;
/// With `-custom` the bytecode ends the file, with this and three digits of its format's version.
const BYTECODE_MAGIC: &[u8] = b"Caml1999X";
/// With `-output-complete-exe` it is an array of this name.
const BYTECODE_SYMBOL: &str = "caml_code";
/// The end of "The OCaml runtime, version ".
const INTERPRETER_LINE: &[u8] = b"OCaml runtime, version ";
/// Every program lists its modules in OCaml's binary form, where a string starts with 32 plus its size.
const FIRST_MODULE: &[u8] = b"\x38CamlinternalFormatBasics";
const RUNTIME_VARIABLE: &[u8] = b"OCAMLRUNPARAM\0";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    from_bytecode(probe).unwrap_or_else(|| from_native_code(probe))
}

fn from_bytecode(probe: &Probe<'_, '_>) -> Option<Vec<Tool>> {
    let line = probe.evidence.string_at(probe.find(INTERPRETER_LINE).next()?);
    let place = if payload::last_bytes(probe, 12).starts_with(BYTECODE_MAGIC) {
        "bytecode at the end of the file"
    } else {
        probe.symbol(BYTECODE_SYMBOL, |name, _| name == BYTECODE_SYMBOL)?;
        "bytecode in the symbol caml_code"
    };
    let version = leading_version(line.get(INTERPRETER_LINE.len()..)?);
    let evidence = format_args!("the string \"{}\"", line.trim_end());
    let interpreter = Tool::new(Role::Runtime, "ocaml", evidence).with_version(version);
    Some(vec![Tool::compiler("ocaml", place), interpreter])
}

fn from_native_code(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = probe.find(EXCEPTION_NAME).find_map(|name| from_sys_module(probe, name));
    Vec::from_iter(stated.or_else(|| from_frame_table(probe)).or_else(|| from_module_list(probe)))
}

/// Every compiled module has a table of its stack frames.
fn from_frame_table(probe: &Probe<'_, '_>) -> Option<Tool> {
    let is_frame_table = |name: &str| {
        name.starts_with("caml") && !name.starts_with("caml_") && name.ends_with("frametable")
    };
    let name = probe.symbol("frametable", |name, symbol| {
        symbol.home != Home::Undefined && is_frame_table(name)
    })?;
    Some(Tool::compiler("ocaml", format_args!("symbol {name}")))
}

/// All that is left of a stripped, static program that does not use `Sys`.
fn from_module_list(probe: &Probe<'_, '_>) -> Option<Tool> {
    let has_list = probe.contains(FIRST_MODULE) && probe.contains(RUNTIME_VARIABLE);
    let evidence = "the runtime's string OCAMLRUNPARAM, and a list of modules";
    has_list.then(|| Tool::compiler("ocaml", evidence).inferred().quotable())
}

/// In the data of `Sys`, the version is an OCaml string beside the name of that module's exception.
fn from_sys_module(probe: &Probe<'_, '_>, name: FileOffset) -> Option<Tool> {
    let word = probe.binary.pointer_size as u64;
    let is_string = |start: FileOffset| {
        let header = probe.binary.byte_order.read(
            probe.evidence.bytes_before(start, word),
            0,
            word as usize,
        );
        header
            .is_some_and(|header| header & 0xff == STRING_TAG && (1..=8).contains(&(header >> 10)))
    };
    let nearby = (2..=8).flat_map(|words| {
        [FileOffset(name.0.saturating_sub(words * word)), name.plus((words + 2) * word)]
    });
    let mut strings =
        nearby.filter(|start| is_string(*start)).map(|start| probe.evidence.string_at(start));
    let version = strings.find(|text| leading_version(text) == Some(text) && text.contains('.'));
    is_string(name).then(|| {
        Tool::compiler("ocaml", format_args!("the data of module Sys, at offset {name}"))
            .with_version(version)
    })
}
