//! Zig. `zig cc` is clang, though it links in Zig's own support code.

use super::{BackEnd, Detector, Language};
use crate::model::Home;
use crate::toolchain::probe::Signature;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &START_SYMBOLS,
    markers: &[VARIABLES[0], VARIABLES[1], MESSAGES[0], MESSAGES[1], MESSAGES[2]],
    producers: &["zig "],
    signer: from_signature,
    ..Detector::of("zig", Language::Other, BackEnd::Llvm, detect)
};

/// The start-up code of a program whose `main` is Zig. Mach-O keeps the second when stripped.
const START_SYMBOLS: [&str; 2] = ["start.posixCallMainAndExit", "start.noopSigHandler"];
/// Environment variables that the standard library reads.
const VARIABLES: [&[u8]; 2] = [b"ZIG_PROGRESS", b"ZIG_DEBUG_COLOR"];
/// The ends of three panic messages, which builds with safety checks have: "reached unreachable
/// code", "attempt to use null value" and "integer does not fit in destination type".
const MESSAGES: [&[u8]; 3] =
    [b"hed unreachable code", b"mpt to use null value", b"fit in destination type"];
/// Where the copy of LLD in Zig's own releases says that it was built from.
const LINKER_ORIGIN: &str = "ziglang/zig-bootstrap";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let Some(stated) = probe.signed(from_signature).into_iter().next() else {
        let from_runtime = || from_messages(probe).or_else(|| from_lone_linker(probe));
        return Vec::from_iter(from_program(probe).or_else(from_runtime));
    };
    if has_clang_objects(probe) && from_program(probe).is_none() {
        return vec![Tool { role: Role::Runtime, ..stated }];
    }
    vec![stated]
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    let version = leading_version(signature.text.strip_prefix("zig ")?)?;
    Some(Tool::compiler("zig", signature).with_version(Some(version)))
}

fn has_clang_objects(probe: &Probe<'_, '_>) -> bool {
    probe.signatures().iter().any(|signature| signature.text.contains("clang version "))
}

/// The marks that the support code of `zig cc` lacks.
fn from_program(probe: &Probe<'_, '_>) -> Option<Tool> {
    let symbol = START_SYMBOLS.into_iter().find_map(|wanted| {
        probe.symbol(wanted, |name, symbol| name == wanted && symbol.home != Home::Undefined)
    });
    if let Some(name) = symbol {
        return Some(Tool::compiler("zig", format_args!("symbol {name}")));
    }
    // A C program that reads such a variable has another compiler's start-up code. Zig brings its own.
    if probe.has_c_runtime_marks() {
        return None;
    }
    let variable = VARIABLES.into_iter().find(|variable| probe.contains(variable))?;
    let evidence = format_args!("the standard library's string {}", variable.escape_ascii());
    Some(Tool::compiler("zig", evidence).inferred().quotable())
}

/// In a debug build of C, `zig cc` links in a sanitizer that is written in Zig and has them too.
fn from_messages(probe: &Probe<'_, '_>) -> Option<Tool> {
    let count = MESSAGES.into_iter().filter(|message| probe.contains(message)).count();
    if count < 2 || has_clang_objects(probe) {
        return None;
    }
    Some(Tool::compiler("zig", "the language's panic messages").inferred().quotable())
}

/// Zig's linker kept the comments, and no compiler wrote one. All that `zig cc` compiles has clang's.
fn from_lone_linker(probe: &Probe<'_, '_>) -> Option<Tool> {
    let [linker] = probe.signatures() else { return None };
    if !linker.text.starts_with("Linker: ") || !linker.text.contains(LINKER_ORIGIN) {
        return None;
    }
    Some(Tool::compiler("zig", format_args!("{linker}, and no compiler's comment")).inferred())
}
