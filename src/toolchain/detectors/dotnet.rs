//! .NET assemblies, and programs compiled ahead of time from them. Neither records a compiler version.

use std::ops::Range;

use memchr::memmem;

use super::{BackEnd, Detector, Language};
use crate::model::{ByteOrder, FileOffset, FileRange, terminal_text};
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector {
    markers: &[MODULE_MAGIC],
    // Native AOT's unwind tables can look like LLVM's, so no C beside its code can be measured.
    c_runtime_size: u64::MAX,
    ..Detector::of("dotnet", Language::Other, BackEnd::Own, detect)
};

/// How the header starts through which Native AOT's runtime finds a module's tables.
const MODULE_MAGIC: &[u8] = b"RTR\0";
/// The named argument that follows the target in the blob of a `TargetFrameworkAttribute`.
const AFTER_TARGET: &[u8] = b"\x01\0\x54\x0e\x14FrameworkDisplayName";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let binary = probe.binary;
    if let Some(pe) = binary.as_pe()
        && let Some(metadata) =
            binary.warnings.keep("CLR header", pe.clr_metadata(binary)).flatten()
    {
        let evidence = format!("CLR header, metadata {}", terminal_text(metadata.version));
        let mut tools = vec![Tool::compiler("dotnet", evidence)];
        tools.extend(target_framework(probe, binary.source.clip(metadata.file)));
        return tools;
    }
    let section =
        probe.section(|name| matches!(name, b"__managedcode" | b".managed" | b".managedcode$I"));
    if let Some(name) = section {
        return vec![Tool::compiler("dotnet", format_args!("section {name} of Native AOT"))];
    }
    // On Windows, recent releases merge the managed code into `.text`. Elsewhere the runtime finds
    // that code by its section.
    if probe.has_telling_sections() {
        return Vec::new();
    }
    let header = probe.find(MODULE_MAGIC).find(|offset| is_module_header(probe, *offset));
    Vec::from_iter(header.map(|offset| {
        Tool::compiler("dotnet", format_args!("Native AOT's module header, at offset {offset}"))
    }))
}

/// After the magic come the format's version, flags, and the count, size and type of the entries.
/// Each entry is an ID, flags, and the start and end of a table.
fn is_module_header(probe: &Probe<'_, '_>, offset: FileOffset) -> bool {
    /// The IDs of the runtime's own tables.
    const TABLE_IDS: Range<u64> = 200..400;
    let header = probe.evidence.bytes_from(offset, 20);
    let field = |at, width| ByteOrder::Little.read(header, at, width).unwrap_or(0);
    let (count, entry_size, entry_type, first_id) =
        (field(12, 2), field(14, 1), field(15, 1), field(16, 4));
    offset.0.is_multiple_of(4)
        && count > 0
        && entry_size == 8 + 2 * probe.binary.pointer_size as u64
        && entry_type == 1
        && TABLE_IDS.contains(&first_id)
}

fn target_framework(probe: &Probe<'_, '_>, metadata: FileRange) -> Option<Tool> {
    let mut end = None;
    probe
        .binary
        .source
        .scan(metadata, AFTER_TARGET.len() as u64, |start, chunk| {
            end = end.or_else(|| memmem::find(chunk, AFTER_TARGET).map(|at| start.plus(at as u64)));
        })
        .ok()?;
    // The blob starts with 01 00 and the text's length.
    let before = probe.evidence.bytes_before(end?, 128);
    let target = str::from_utf8(before.get(memmem::rfind(before, b"\x01\0")? + 3..)?).ok()?;
    let (name, version) = target.split_once(",Version=v")?;
    Some(
        Tool::new(Role::Sdk, name, format_args!("TargetFrameworkAttribute: {target}"))
            .with_version(version.split(',').next()),
    )
}
