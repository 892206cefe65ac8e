//! SDKs, binding generators and component tools that a Wasm module's `producers` section lists.

use super::Detector;
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector::new(detect);

/// Their own detectors report these.
const COMPILERS: [&str; 6] = ["clang", "ghc", "rustc", "TinyGo", "Go cmd/compile", "zig"];

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let Some(module) = probe.binary.as_wasm() else { return Vec::new() };
    // Damage to the section was reported when the compilers were looked for.
    let producers = module.producers(probe.binary).unwrap_or_default();
    let tools = producers.iter().filter(|producer| {
        producer.field != "language" && !COMPILERS.iter().any(|name| producer.name.ends_with(name))
    });
    Vec::from_iter(tools.map(|producer| {
        Tool::new(
            Role::Sdk,
            producer.name,
            format_args!("producers: {} {} {}", producer.field, producer.name, producer.version),
        )
        .with_version(producer.version.split(' ').next().filter(|version| !version.is_empty()))
    }))
}
