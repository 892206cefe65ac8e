//! Free Pascal, which signs a program with `FPC 3.2.2 [2021/05/15] for x86_64 - Linux`.

use memchr::memmem;

use super::{BackEnd, Detector, Language};
use crate::model::FileOffset;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    markers: &[AFTER_DATE, RUNTIME_MESSAGE],
    symbols: &[UNIT_START],
    ..Detector::of("fpc", Language::Other, BackEnd::Own, detect)
};

const AFTER_DATE: &[u8] = b"] for ";
/// What the unit `System` prints as a program fails.
const RUNTIME_MESSAGE: &[u8] = b"Runtime error \0";
const UNIT_START: &str = "FPC_INITIALIZEUNITS";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let signed = || probe.find(AFTER_DATE).find_map(|offset| from_signature(probe, offset));
    let tool = if let Some(name) = probe.section(|name| name.starts_with(b".fpc")) {
        signed().or_else(|| Some(Tool::compiler("fpc", format_args!("section {name}"))))
    } else if probe.symbol(UNIT_START, |name, _| name == UNIT_START).is_some() {
        signed()
    } else if !probe.has_c_runtime_marks() && probe.contains(RUNTIME_MESSAGE) {
        // Without those marks the line counts only where no C compiler could have put it.
        signed().map(Tool::quotable)
    } else {
        None
    };
    Vec::from_iter(tool)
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
