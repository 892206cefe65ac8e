//! Free Pascal, which signs a program with `FPC 3.2.2 [2021/05/15] for x86_64 - Linux`.

use memchr::memmem;

use super::{BackEnd, Detector, Language};
use crate::model::FileOffset;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    markers: &AFTER_DATE,
    symbols: &[UNIT_START],
    ..Detector::of("fpc", Language::Other, BackEnd::Own, detect)
};

/// With the first letter of each processor that it compiles for.
const AFTER_DATE: [&[u8]; 9] = [
    b"] for a", b"] for i", b"] for l", b"] for m", b"] for p", b"] for r", b"] for s", b"] for w",
    b"] for x",
];
const UNIT_START: &str = "FPC_INITIALIZEUNITS";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let section = probe.section(|name| name.starts_with(b".fpc"));
    let symbol = || probe.symbol(UNIT_START, |name, _| name == UNIT_START);
    // Outside a section of its own the line counts only where no C compiler could have put it.
    let mut offsets = AFTER_DATE.iter().flat_map(|marker| probe.find(marker));
    let signed = offsets.find_map(|offset| from_signature(probe, offset));
    match (signed, section) {
        (Some(tool), Some(_)) => vec![tool],
        (Some(tool), None) if symbol().is_some() => vec![tool],
        (Some(tool), None) if !probe.has_c_runtime_marks() => vec![tool.quotable()],
        (None, Some(name)) => vec![Tool::compiler("fpc", format_args!("section {name}"))],
        _ => Vec::new(),
    }
}

fn from_signature(probe: &Probe<'_, '_>, after_date: FileOffset) -> Option<Tool> {
    let before = probe.evidence.bytes_before(after_date, 64);
    let line = probe.evidence.string_at(FileOffset(
        after_date.0 - (before.len() - memmem::rfind(before, b"FPC ")?) as u64,
    ));
    let version = leading_version(line.strip_prefix("FPC ")?)?;
    let (date, target) =
        line["FPC ".len() + version.len()..].strip_prefix(" [")?.split_once("] for ")?;
    (date.len() == "2021/05/15".len() && target.contains(" - "))
        .then(|| Tool::compiler("fpc", &line).with_version(Some(version)))
}
