//! MinGW's linker and runtime. Its compiler is GCC or clang.

use super::{Detector, gcc};
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector { markers: &[RUNTIME_MESSAGE], ..Detector::new(detect) };

const RUNTIME_MESSAGE: &[u8] = b"Mingw-w64 runtime failure:";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    if probe.binary.as_pe().is_none() {
        return Vec::new();
    }
    let has_runtime = probe.binary.rich_entries().is_empty() && probe.contains(RUNTIME_MESSAGE);
    let mut tools = Vec::new();
    // Delphi's linker always writes 2.25.
    if let Some(version) = binutils_version(probe)
        && (version != "2.25" || has_runtime || probe.contains(gcc::COMMENT_START))
    {
        let evidence = format_args!("PE linker version {version}");
        tools.push(Tool::new(Role::Linker, "gnu-ld", evidence).with_version(Some(&version)));
    }
    if has_runtime {
        let evidence = format!("the start-up code's string \"{}\"", RUNTIME_MESSAGE.escape_ascii());
        tools.push(Tool::new(Role::Runtime, "mingw-w64", evidence));
    }
    tools
}

/// GNU ld writes its own version into a PE header, and no Rich header.
pub fn binutils_version(probe: &Probe<'_, '_>) -> Option<String> {
    let (major, minor) = probe.binary.as_pe()?.linker_version;
    (major == 2 && probe.binary.rich_entries().is_empty()).then(|| format!("2.{minor}"))
}
