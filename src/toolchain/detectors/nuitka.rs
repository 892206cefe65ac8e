//! Nuitka, which turns Python into C. It keeps its version as numbers in code, not as text.

use super::Detector;
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector {
    markers: &[VERSION_TYPE, LAUNCHER_VARIABLE, LAUNCHER_MESSAGE],
    ..Detector::new(detect)
};

/// The type of each compiled module's `__compiled__`.
const VERSION_TYPE: &[u8] = b"__nuitka_version__\0";
/// With `--onefile` the program is compressed, and only its launcher shows.
const LAUNCHER_VARIABLE: &[u8] = b"NUITKA_ONEFILE_";
const LAUNCHER_MESSAGE: &[u8] = b"d attached data";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let evidence = if probe.contains(VERSION_TYPE) {
        "the type name __nuitka_version__"
    } else if probe.contains(LAUNCHER_VARIABLE) && probe.contains(LAUNCHER_MESSAGE) {
        "the strings of its --onefile launcher"
    } else {
        return Vec::new();
    };
    vec![Tool::new(Role::Generator, "nuitka", evidence).quotable()]
}
