//! LDC, the D compiler built on LLVM.

use super::{BackEnd, Detector, Language, dmd};
use crate::toolchain::probe::Signature;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    producers: &["LDC "],
    signer: from_signature,
    ..Detector::of("ldc", Language::Other, BackEnd::Llvm, detect)
};

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = probe.signed(from_signature);
    Vec::from_iter(stated.into_iter().next().or_else(|| from_module_list(probe)))
}

/// GDC calls its list of D modules `minfo`, and DMD that or `.minfo`.
fn from_module_list(probe: &Probe<'_, '_>) -> Option<Tool> {
    let name = probe.section(|name| matches!(name, b"__minfo" | b".minfo"))?;
    dmd::own_section(probe).is_none().then(|| Tool::compiler("ldc", format_args!("section {name}")))
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    let version =
        signature.text.strip_prefix("ldc version ").or(signature.text.strip_prefix("LDC "))?;
    Some(Tool::compiler("ldc", signature).with_version(Some(leading_version(version)?)))
}
