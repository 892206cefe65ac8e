//! Cython, which turns Python into the C of an extension module.

use super::Detector;
use crate::model::{FileOffset, Home};
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &[MODULE_FLAG],
    markers: &[RUNTIME_MODULE, SHARED_MODULE],
    ..Detector::new(detect)
};

/// A variable that each module defines.
const MODULE_FLAG: &str = "__pyx_module_is_main_";
/// A module that each of them adds to Python's.
const RUNTIME_MODULE: &[u8] = b"cython_runtime\0";
/// Modules of one release share their types through `_cython_3_0_11`, if they have such types.
const SHARED_MODULE: &[u8] = b"_cython_";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let flag = probe.symbol(MODULE_FLAG, |name, symbol| {
        name.starts_with(MODULE_FLAG) && symbol.home != Home::Undefined
    });
    if flag.is_none() && !probe.contains(RUNTIME_MODULE) {
        return Vec::new();
    }
    let versioned = probe.find(SHARED_MODULE).find_map(|offset| from_shared_module(probe, offset));
    let from_flag = flag.map(|name| generator(format!("symbol {name}")));
    let from_string = || generator("the string cython_runtime".to_owned()).inferred().quotable();
    vec![versioned.or(from_flag).unwrap_or_else(from_string)]
}

fn generator(evidence: String) -> Tool {
    Tool::new(Role::Generator, "cython", evidence)
}

fn from_shared_module(probe: &Probe<'_, '_>, offset: FileOffset) -> Option<Tool> {
    let text = probe.evidence.string_at(offset);
    let module = text.split('.').next()?;
    Some(generator(format!("the module name {module}")).with_version(Some(version_in(module)?)))
}

/// Build options follow the number, as in `_cython_3_1_2limitednofinalize`.
fn version_in(module: &str) -> Option<String> {
    let mut parts = module.get(SHARED_MODULE.len()..)?.split('_');
    let major: u32 = parts.next()?.parse().ok()?;
    let minor: u32 = parts.next()?.parse().ok()?;
    let last = parts.next()?;
    let is_digit = |character: char| character.is_ascii_digit();
    let mut rest = last.strip_prefix(is_digit)?.trim_start_matches(is_digit);
    for stage in ["a", "b", "rc"] {
        if let Some(number) = rest.strip_prefix(stage).filter(|number| number.starts_with(is_digit))
        {
            rest = number.trim_start_matches(is_digit);
        }
    }
    Some(format!("{major}.{minor}.{}", &last[..last.len() - rest.len()]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_keeps_its_stage_and_loses_the_build_options() {
        for (module, version) in [
            ("_cython_0_29_36", Some("0.29.36")),
            ("_cython_3_0_0b2", Some("3.0.0b2")),
            ("_cython_3_1_2limitednofinalize", Some("3.1.2")),
            ("_cython_3_1_2amsendbackport", Some("3.1.2")),
            ("_cython__", None),
        ] {
            assert_eq!(super::version_in(module).as_deref(), version);
        }
    }
}
