//! Go files without a build-info header.
//!
//! The runtime keeps its version in `runtime.buildVersion`. Without symbols, that is the one text
//! like `go1.N` that the data describes with a {pointer, length} pair. Go strings have no terminator
//! (`go1.10.2help`), so only the pair tells where the version ends. A program with several such
//! strings, as the `go` tool has, gets no version.

use std::collections::BTreeSet;

use memchr::memmem;

use super::{MAX_TEXT_SIZE, Marks, TEXT_END, TEXT_START};
use crate::evidence::MemoryImage;
use crate::format::Binary;
use crate::model::{Address, Format};
use crate::toolchain::Probe;

/// The end of `runtime.goexit`, which every line table names.
pub const RUNTIME_FUNCTION: &[u8] = b".goexit\0";
const MAX_VERSION_SIZE: u64 = 128;

pub fn read(probe: &Probe<'_, '_>) -> Option<Marks> {
    let binary = probe.binary;
    let stated = probe
        .signatures()
        .iter()
        .find_map(|signature| Some((signature, signature.text.strip_prefix("Go version ")?)));
    let mark = stated
        .map(|(signature, _)| signature.to_string())
        .or_else(|| section_mark(probe))
        .or_else(|| import_mark(binary));
    if mark.is_none() && (probe.has_telling_sections() || !probe.contains(RUNTIME_FUNCTION)) {
        return None;
    }

    let image = image(probe);
    let (source, version) = match stated {
        Some((_, version)) => (None, Some(version.to_owned())),
        None => image.as_ref().and_then(|image| find_version(binary, image)).unzip(),
    };
    // A function's name alone may be any program's string; the pair shows that the runtime is this one's.
    let mark = mark.or(source.map(|_| "the line table names runtime.goexit".to_owned()))?;
    let evidence = source.map_or(mark.clone(), |source| format!("{mark}; version from {source}"));
    Some(Marks {
        evidence,
        version,
        module_text: image.and_then(|image| module_text(&image)).unwrap_or_default(),
    })
}

/// Go's Wasm port has 64-bit words in a 32-bit memory.
fn image<'b, 'a>(probe: &Probe<'b, 'a>) -> Option<MemoryImage<'b, 'a>> {
    let image = probe.evidence.image()?;
    Some(if probe.binary.format() == Format::Wasm { image.with_word_size(8) } else { image })
}

pub fn section_mark(probe: &Probe<'_, '_>) -> Option<String> {
    let is_gos = |name: &[u8]| {
        name.ends_with(b"gopclntab")
            || matches!(name, b".note.go.buildid" | b"go:buildid" | b"go.buildid")
    };
    probe.section(is_gos).map(|name| format!("section {name}"))
}

/// wasm-opt can remove every custom section, but not the calls into Go's JavaScript side.
fn import_mark(binary: &Binary<'_>) -> Option<String> {
    let module = binary.as_wasm()?;
    let names = module.interface(binary).ok()?;
    names
        .iter()
        .any(|(module, name)| matches!(module, Some("go" | "gojs")) && *name == "runtime.wasmExit")
        .then(|| "imports runtime.wasmExit".to_owned())
}

fn find_version(
    binary: &Binary<'_>,
    image: &MemoryImage<'_, '_>,
) -> Option<(&'static str, String)> {
    let symbol = binary
        .symbols()
        .iter()
        .find(|symbol| matches!(symbol.name, b"runtime.buildVersion" | b"_runtime.buildVersion"));
    let named = symbol
        .and_then(|symbol| image.string_of_pair(Address(symbol.value), MAX_VERSION_SIZE))
        .filter(|version| !version.is_empty());
    if let Some(version) = named {
        return Some(("runtime.buildVersion", String::from_utf8_lossy(version).into_owned()));
    }
    let mut versions = versions(image);
    versions
        .pop_first()
        .filter(|_| versions.is_empty())
        .map(|version| ("the only such string that the data points at", version))
}

/// The versions that the binary's own data points at; None where pointers cannot be followed.
pub fn own_versions(probe: &Probe<'_, '_>) -> Option<BTreeSet<String>> {
    image(probe).as_ref().map(versions)
}

fn versions(image: &MemoryImage<'_, '_>) -> BTreeSet<String> {
    let strings = image.strings_at(&image.find(b"go1."), 0, 5..=MAX_VERSION_SIZE);
    strings
        .into_iter()
        .filter_map(|text| str::from_utf8(text).ok())
        .filter(|text| is_version(text))
        .map(str::to_owned)
        .collect()
}

/// `go1.21`, `go1.21.3` or `go1.22rc1`, perhaps with experiments or a vendor after it. Not `go1.26.go`.
fn is_version(text: &str) -> bool {
    let release = text.split([' ', '-']).next().unwrap_or(text);
    let numbers = release.replacen("rc", ".", 1).replacen("beta", ".", 1);
    numbers
        .strip_prefix("go1.")
        .is_some_and(|numbers| numbers.split('.').all(|number| number.parse::<u16>().is_ok()))
}

/// The text between the sentinels. If an embedded program brings a second one, the pair decides.
fn module_text(image: &MemoryImage<'_, '_>) -> Option<Vec<u8>> {
    let starts = image.find(TEXT_START);
    let framed = match starts[..] {
        [] => return None,
        [only] => image.bytes(only, MAX_TEXT_SIZE),
        _ => *image.strings_at(&starts, 0, 33..=MAX_TEXT_SIZE).first()?,
    };
    let text = framed.get(TEXT_START.len()..memmem::find(framed, TEXT_END)?)?;
    text.ends_with(b"\n").then(|| text.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_names_and_prose_are_not_versions() {
        for version in [
            "go1.10",
            "go1.10.2",
            "go1.22rc1",
            "go1.9beta2",
            "go1.26.3-X:nodwarf5",
            "go1.25.3 X:boringcrypto",
        ] {
            assert!(is_version(version), "{version}");
        }
        for decoy in ["go1.26.go", "go1.", "go1.x", "go1.10.2help", "go1.%d"] {
            assert!(!is_version(decoy), "{decoy}");
        }
    }
}
