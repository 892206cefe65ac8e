//! Measuring each compiler's code by the compilation units of debug information.

use foldhash::HashMap;

use super::{Contribution, PartSize, support};
use crate::debug::CompilationUnit;
use crate::model::Kind;
use crate::toolchain::detectors;
use crate::toolchain::probe::Probe;
use crate::toolchain::tool::ClaimStrength;
use crate::toolchain::{Language, Tool};

/// Padding, stubs and start-up files belong to no unit.
const MIN_COVERAGE: f64 = 0.85;

/// The code in one compiler's units.
#[derive(Clone, Copy, Default)]
struct UnitSizes {
    all: u64,
    /// Without the units of C libraries and the like.
    own: u64,
}

/// Sizes the parts, and marks those that are start-up code. Returns false if the units do not
/// account for the code. They may still have shown which version of a compiler built the program.
pub fn measure(probe: &Probe<'_, '_>, parts: &mut Vec<Contribution>) -> bool {
    if parts.len() < 2 || !probe.needs_debug_info() {
        return false;
    }
    let sizes = unit_sizes(&probe.debug_info().units, parts);
    let covered = sizes.iter().fold(0, |sum, size| size.all.saturating_add(sum));
    let uncovered = probe.code_size().saturating_sub(covered);
    let is_covered = probe.binary.kind == Kind::Debug
        || covered as f64 >= MIN_COVERAGE * probe.code_size() as f64
        || uncovered <= support::allowance(probe);
    if sizes.iter().all(|size| size.own == 0) {
        return false;
    }
    let has_language = parts.iter().any(|part| part.tool.language() != Language::C);
    let runtime_size = support::language_runtime_size(parts);
    if !is_covered {
        prefer_versions_with_own_code(parts, &sizes);
        return false;
    }
    for (part, size) in parts.iter_mut().zip(sizes) {
        part.tool.startup = part.is_c_compiler() && size.own <= runtime_size;
        if size.all > 0 {
            part.size = PartSize::Estimated(size.all);
        } else if part.tool.strength == ClaimStrength::Quotable && probe.binary.kind != Kind::Debug
        {
            // A mere hint of a language does not put it before the compiler of nearly all code.
            part.size = PartSize::Rough(uncovered);
        }
        if size.own > 0 && !has_language {
            part.tool.confirm_version();
        }
    }
    parts.retain(|part| !part.is_last_resort());
    true
}

/// In the order of `parts`.
fn unit_sizes(units: &[CompilationUnit], parts: &[Contribution]) -> Vec<UnitSizes> {
    let mut sizes = vec![UnitSizes::default(); parts.len()];
    let mut owners: HashMap<&str, Option<usize>> = HashMap::default();
    for unit in units {
        let (Some(producer), Some(bytes)) = (unit.producer.as_deref(), unit.code_size) else {
            continue;
        };
        let owner = owners.entry(producer).or_insert_with(|| owner_of(producer, parts));
        let Some(owner) = *owner else { continue };
        let size = &mut sizes[owner];
        size.all = size.all.saturating_add(bytes);
        let [folder, name] = [&unit.folder, &unit.name].map(|path| path.as_deref());
        if !support::is_support_unit(folder.unwrap_or_default(), name.unwrap_or_default()) {
            size.own = size.own.saturating_add(bytes);
        }
    }
    sizes
}

/// The position of the compiler that `producer` names. Of several versions, the one that it quotes.
fn owner_of(producer: &str, parts: &[Contribution]) -> Option<usize> {
    let is_named = |tool: &Tool| {
        let detector = detectors::of_compiler(&tool.name);
        detector
            .is_some_and(|detector| detector.producers.iter().any(|mark| producer.contains(mark)))
    };
    let is_quoted =
        |tool: &Tool| tool.version.as_deref().is_some_and(|version| producer.contains(version));
    let exact = parts.iter().position(|part| is_named(&part.tool) && is_quoted(&part.tool));
    exact.or_else(|| parts.iter().position(|part| is_named(&part.tool)))
}

/// Of several versions of one compiler, the one with most of the program's own code comes first.
fn prefer_versions_with_own_code(parts: &mut [Contribution], sizes: &[UnitSizes]) {
    let mut first = 0;
    for versions in parts.chunk_by_mut(|left, right| left.tool.name == right.tool.name) {
        let own_sizes = sizes[first..].iter().map(|size| size.own);
        let largest = own_sizes.zip(0..versions.len()).max();
        if let Some((1.., position)) = largest
            && position > 0
        {
            versions[position].tool.inferred = true;
            versions[..=position].rotate_right(1);
        }
        first += versions.len();
    }
}
