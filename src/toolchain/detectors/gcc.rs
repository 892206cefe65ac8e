//! GCC, MinGW's included: `GCC: (vendor) 10.2.1 20210130 (more)`.

use super::{BackEnd, Detector, Language, mingw};
use crate::toolchain::probe::Signature;
use crate::toolchain::tool::newest_first;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const NAME: &str = "gcc";
pub const DETECTOR: Detector = Detector {
    markers: &[COMMENT_START],
    producers: &["GNU C", "GNU GIMPLE", "GNU Objective-C"],
    ..Detector::of(NAME, Language::C, BackEnd::Gcc, detect)
};

/// How the comment starts that GCC gives each object.
pub const COMMENT_START: &[u8] = b"GCC: (";
/// How annobin names the compiler that ran it.
const ANNOBIN_START: &str = "running gcc ";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let signed = compilers(probe);
    if !signed.is_empty() {
        return signed;
    }
    Vec::from_iter(own_section(probe).map(|name| {
        Tool::compiler(NAME, format_args!("section {name}, which only GCC makes")).inferred()
    }))
}

/// Intermediate code for link-time optimisation, or one of GCC's sections for Mach-O.
pub fn own_section<'a>(probe: &Probe<'_, 'a>) -> Option<&'a str> {
    probe.section(|name| {
        name.starts_with(b".gnu.lto_")
            || matches!(name, b"__text_startup" | b"__text_exit" | b"__text_cold")
    })
}

fn compilers(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let from_signature = |signature: &Signature| {
        let version = version_in_comment(&signature.text)
            .or(producer(&signature.text).map(|(_, version)| version))
            .or(signature.text.strip_prefix(ANNOBIN_START).and_then(leading_version))?;
        Some(Tool::compiler(NAME, signature).with_version(Some(version)))
    };
    let mut tools = probe.signed(from_signature);
    // PE has no comment section, so GNU ld leaves the comments among the constants.
    if mingw::binutils_version(probe).is_some() {
        // The first may follow other constants with no padding, but a quotation follows text.
        let follows_text = |offset| {
            probe.evidence.bytes_before(offset, 4).iter().all(|byte| (b' '..=b'~').contains(byte))
        };
        let starts = probe.find(COMMENT_START).filter(|offset| !follows_text(*offset));
        let comments = starts
            .map(|offset| Signature { place: ".rdata", text: probe.evidence.string_at(offset) });
        // clang leaves no such comment, so these may all be the start-up code's.
        tools.extend(comments.filter_map(|comment| from_signature(&comment)).map(Tool::inferred));
    }
    newest_first(tools)
}

/// The version follows the vendor's bracket, which may hold numbers and brackets of its own.
fn version_in_comment(text: &str) -> Option<&str> {
    let mut after_brackets = text.strip_prefix("GCC: (")?.split(") ").skip(1);
    let depth = |piece: &str| piece.matches('(').count();
    let vendor = text["GCC: (".len()..].split(") ").next()?;
    after_brackets
        .nth(depth(vendor).saturating_sub(vendor.matches(')').count()))
        .and_then(leading_version)
}

/// The language and version of `GNU C17 12.2.0 -O2`. The assembler and link-time units are no front ends.
fn producer(text: &str) -> Option<(&str, &str)> {
    let (language, rest) = text.strip_prefix("GNU ")?.split_once(' ')?;
    (language != "AS").then_some((language, leading_version(rest)?))
}

/// One of GCC's other front ends, from debug information or else from what `marks` finds. They all
/// write the same comment, which then gives the version.
pub fn front_end(
    probe: &Probe<'_, '_>,
    name: &str,
    language: &str,
    marks: impl FnOnce() -> Option<String>,
) -> Option<Tool> {
    let stated = probe.signed(|signature| {
        let (dialect, version) = producer(&signature.text)?;
        (dialect.trim_end_matches(|c: char| c.is_ascii_digit()) == language)
            .then(|| Tool::compiler(name, signature).with_version(Some(version)))
    });
    newest_first(stated).into_iter().next().or_else(|| {
        let marks = marks()?;
        Some(match &compilers(probe)[..] {
            [gcc] => Tool {
                name: name.to_owned(),
                evidence: format!("{marks}; {}", gcc.evidence),
                ..gcc.clone()
            },
            _ => Tool::compiler(name, marks),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_follows_the_vendors_bracket() {
        for (comment, version) in [
            ("GCC: (GNU) 10.2.1 20210130 (Red Hat 10.2.1-11)", "10.2.1"),
            ("GCC: (crosstool-NG 1.24.0.133_b0863d8_dirty) 11.2.0", "11.2.0"),
            ("GCC: (GNU) 10-win32 20220324", "10-win32"),
            ("GCC: (Arm GNU Toolchain 13.2.rel1 (Build arm-13.7)) 13.2.1 20231009", "13.2.1"),
            ("GCC: (Toolchain (arm-10.29) 2021.07) 10.3.1", "10.3.1"),
        ] {
            assert_eq!(version_in_comment(comment), Some(version));
        }
        assert_eq!(version_in_comment("GCC: (GNU) %s"), None);
    }
}
