//! Intel's compilers for C and C++ (icx, and icc before it) and for Fortran (ifx and ifort).

use super::{BackEnd, Detector, Language};
use crate::model::Home;
use crate::toolchain::probe::Signature;
use crate::toolchain::tool::newest_first;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const C_DETECTOR: Detector = Detector {
    producers: &["Intel(R) oneAPI ", "Intel(R) C"],
    signer: c_compiler,
    ..Detector::of("intel", Language::C, BackEnd::Llvm, detect_c)
};
pub const FORTRAN_DETECTOR: Detector = Detector {
    symbols: &RUNTIME_NAMES,
    producers: &["Intel(R) Fortran "],
    signer: fortran_compiler,
    ..Detector::of(FORTRAN, Language::Other, BackEnd::Llvm, detect_fortran)
};

const FORTRAN: &str = "intel-fortran";
/// How the runtime's functions start that a main program calls, and input and output.
const RUNTIME_NAMES: [&str; 3] = ["for_set_reentrancy", "for_write_seq", "for_read_seq"];

fn detect_c(probe: &Probe<'_, '_>) -> Vec<Tool> {
    newest_first(probe.signed(c_compiler))
}

fn detect_fortran(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = newest_first(probe.signed(fortran_compiler));
    if stated.is_empty() { Vec::from_iter(from_runtime_calls(probe)) } else { stated }
}

fn c_compiler(signature: &Signature) -> Option<Tool> {
    let product = signature.text.trim_start_matches("clang based ").strip_prefix("Intel(R) ")?;
    if product.contains("Fortran") || !product.contains("Compiler") {
        return None;
    }
    Some(Tool::compiler("intel", signature).with_version(release(product)))
}

/// ifx writes only a producer, such as `Intel(R) Fortran 26.0-1280`, whose number is no release's.
fn fortran_compiler(signature: &Signature) -> Option<Tool> {
    let product = signature.text.strip_prefix("Intel(R) Fortran ")?;
    let version = product.split_once("Version ").and_then(|(_, rest)| release(rest));
    Some(Tool::compiler(FORTRAN, signature).with_version(version))
}

/// The runtime itself is C. A program that has it linked in also has Fortran's `MAIN__`.
fn from_runtime_calls(probe: &Probe<'_, '_>) -> Option<Tool> {
    // Intel's other libraries for Fortran call it too.
    if let Some(dll) = probe.called_dll("libifcore") {
        return Some(Tool::compiler(FORTRAN, format_args!("calls {dll}")).inferred());
    }
    let defined = |hint, prefix: &str| {
        probe
            .symbol(hint, |name, symbol| name.starts_with(prefix) && symbol.home != Home::Undefined)
    };
    let name = match RUNTIME_NAMES.into_iter().find(|prefix| defined(prefix, prefix).is_some()) {
        Some(hint) => defined(hint, "MAIN__")?,
        None => RUNTIME_NAMES
            .into_iter()
            .find_map(|prefix| probe.symbol(prefix, |name, _| name.starts_with(prefix)))?,
    };
    Some(Tool::compiler(FORTRAN, format_args!("symbol {name}")))
}

/// The first word with a dot in it: `64` comes earlier, as part of the processor's name.
fn release(product: &str) -> Option<&str> {
    product.split(' ').filter_map(leading_version).find(|word| word.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_generation_of_the_compilers_is_named() {
        let running = "Compiler for applications running on Intel(R) 64, Version";
        for (text, expected) in [
            ("Intel(R) oneAPI DPC++/C++ Compiler 2026.2.1 (2026.2.1.20261118)", "intel 2026.2.1"),
            (&format!("Intel(R) C++ Intel(R) 64 {running} 19.1.3.304 Build"), "intel 19.1.3.304"),
            (&format!("Intel(R) Fortran {running} 2024.0.0 Build"), "intel-fortran 2024.0.0"),
        ] {
            let signature = Signature { place: ".comment", text: text.to_owned() };
            let tool = c_compiler(&signature).xor(fortran_compiler(&signature));
            assert_eq!(tool.unwrap().to_string(), expected);
        }
    }
}
