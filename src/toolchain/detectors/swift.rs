//! Swift, known by its reflection metadata.

use super::{BackEnd, Detector, Language};
use crate::toolchain::measure;
use crate::toolchain::probe::Signature;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    producers: &["Swift version "],
    signer: from_signature,
    measure: |probe| measure::by_symbols(probe, is_swift_name),
    ..Detector::of("swift", Language::Other, BackEnd::Llvm, detect)
};

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = probe.signed(from_signature);
    Vec::from_iter(stated.into_iter().next().or_else(|| from_sections(probe)))
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    let version = signature.text.trim_start_matches("Apple ").strip_prefix("Swift version ")?;
    Some(Tool::compiler("swift", signature).with_version(leading_version(version)))
}

fn from_sections(probe: &Probe<'_, '_>) -> Option<Tool> {
    const PREFIXES: [&[u8]; 5] = [b"__swift5_", b"__swift4_", b"__swift3_", b"swift5_", b".sw5"];
    let name = probe.section(|name| PREFIXES.iter().any(|prefix| name.starts_with(prefix)))?;
    Some(match image_info_flags(probe).filter(|flags| flags >> 24 != 0) {
        Some(flags) => Tool::compiler(
            "swift",
            format_args!("section {name}; __objc_imageinfo flags {flags:#010x}"),
        )
        .with_version(Some(format_args!("{}.{}", flags >> 24, flags >> 16 & 0xff))),
        None => Tool::compiler("swift", format_args!("section {name}")),
    })
}

/// The top two bytes are the compiler's major and minor version.
fn image_info_flags(probe: &Probe<'_, '_>) -> Option<u64> {
    let binary = probe.binary;
    binary.byte_order.read(
        binary.surviving_bytes(binary.section("__objc_imageinfo")?.file.take(8)),
        4,
        4,
    )
}

/// In the mangling of any release, or one of the helpers that the compiler makes.
fn is_swift_name(name: &str) -> bool {
    const STARTS: [&str; 7] = [
        "$s",
        "$S",
        "_T0",
        "__swift_",
        "block_copy_helper",
        "block_destroy_helper",
        "objectdestroy",
    ];
    STARTS.iter().any(|start| name.starts_with(start))
}
