//! Who built a binary.
//!
//! Each detector looks for the marks of one toolchain, knowing nothing of the others. Most files
//! carry several: start-up objects put GCC's into Rust, Go and clang programs. So `rank` then
//! decides which compilers built a real part, and in what order they are named.

mod bitcode;
mod companion;
mod crates;
mod describe;
mod detectors;
mod library;
mod measure;
mod probe;
mod rank;
mod tool;
mod version;
mod votes;

use detectors::{DETECTORS, go};
use probe::Probe;

pub use companion::DebugLookup;
pub use crates::Crate;
pub use describe::{Description, InspectedSlice, Reason, Summary, describe, inspect_slice};
pub use detectors::Language;
pub use detectors::go::{BuildInfo, BuildModule};
pub use tool::{Role, Tool};
pub use version::{Version, leading_numbers, leading_version};

/// All that a binary tells of how it was built.
#[derive(Clone, Default)]
pub struct Identity {
    /// Every tool seen. The compilers are in the order in which they are named.
    pub tools: Vec<Tool>,
    pub go: Option<BuildInfo>,
    /// What cargo-auditable recorded.
    pub crates: Vec<Crate>,
    /// Comments and producers that no detector knows, each with its place.
    pub unrecognised: Vec<String>,
}

impl Identity {
    /// The compilers that built more than start-up or support code, largest first.
    pub fn compilers(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| tool.role == Role::Compiler && !tool.startup)
    }

    /// The packer that hides the program.
    pub fn packer(&self) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.role == Role::Packer)
    }

    /// What the program's author wrote for: its generator, or its bundler and that one's runtime.
    pub fn bundle(&self) -> Vec<&Tool> {
        let mut bundle = Vec::new();
        let mut follows_bundler = false;
        for tool in &self.tools {
            follows_bundler =
                tool.role == Role::Bundler || follows_bundler && tool.role == Role::Runtime;
            if follows_bundler || tool.role == Role::Generator {
                bundle.push(tool);
            }
        }
        bundle
    }
}

fn identify(probe: &Probe<'_, '_>) -> Identity {
    if probe.is_unmarked_object() {
        return Identity { tools: rank::rank(probe, Vec::new(), &[]), ..Identity::default() };
    }
    if go::is_pure(probe) {
        let tools = (go::DETECTOR.detect)(probe);
        return Identity { tools, go: go::build_info(probe), ..Identity::default() };
    }
    let binary = probe.binary;
    let mut claims = Vec::new();
    for detector in DETECTORS {
        let mut tools = (detector.detect)(probe);
        // Whatever else a packed file shows belongs to the packer's stub.
        if tools.iter().any(|tool| tool.role == Role::Packer) {
            return Identity { tools, ..Identity::default() };
        }
        claims.append(&mut tools);
    }
    let unrecognised = probe::unrecognised(probe, &claims);
    Identity {
        tools: rank::rank(probe, claims, &unrecognised),
        go: go::build_info(probe),
        crates: binary.warnings.keep("section .dep-v0", crates::read(binary)).unwrap_or_default(),
        unrecognised: unrecognised.iter().map(ToString::to_string).collect(),
    }
}

/// The names that a compiler can have, in order of precedence.
pub fn compiler_names() -> impl Iterator<Item = &'static str> {
    detectors::compilers().map(|compiler| compiler.name)
}
