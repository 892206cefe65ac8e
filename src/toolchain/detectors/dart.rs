//! Dart's ahead-of-time compiler. It makes a snapshot, which is a library of its own, and
//! `dart compile exe` joins that to a copy of the runtime. The runtime alone is C++.

use std::sync::LazyLock;

use object::read::macho::LoadCommandVariant;

use super::{BackEnd, Detector, Language, payload};
use crate::evidence::Markers;
use crate::model::{ByteOrder, FileOffset, Home, Kind, until_nul};
use crate::toolchain::probe::Signature;
use crate::toolchain::version::leading_version;
use crate::toolchain::{Probe, Tool};

pub const DETECTOR: Detector = Detector {
    symbols: &CODE_NAMES,
    producers: &["Dart "],
    ..Detector::of("dart", Language::Other, BackEnd::Own, detect)
};

/// A snapshot's code, from 3.12 on and before.
const CODE_NAMES: [&str; 2] = ["kDartSnapshotText", "kDartIsolateSnapshotInstructions"];
/// An ELF program ends with the snapshot's offset and these bytes.
const TRAILER_MAGIC: &[u8] = b"\xdc\xdc\xf6\xf6\0\0\0\0";
/// The owner of an `LC_NOTE`, or in older programs the name of a section.
const MACHO_NAME: &[u8] = b"__dart_app_snap";
const PE_SECTION: &[u8] = b"snapshot";
/// The runtime's version line is `3.12.1 (stable) (DATE) on "linux_x64"`.
const BEFORE_PLATFORM: &[u8] = b") on \"";

static VERSION_LINE: LazyLock<Markers> = LazyLock::new(|| Markers::new([BEFORE_PLATFORM]));

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let stated = probe.signed(from_signature).into_iter().next();
    Vec::from_iter(stated.or_else(|| from_program(probe)).or_else(|| from_snapshot(probe)))
}

fn from_signature(signature: &Signature) -> Option<Tool> {
    let version = leading_version(signature.text.strip_prefix("Dart ")?)?;
    Some(Tool::compiler("dart", signature).with_version(Some(version)))
}

/// A runtime refuses the snapshots of other releases, so its version is the compiler's.
fn from_program(probe: &Probe<'_, '_>) -> Option<Tool> {
    let place = joined_snapshot(probe)?;
    let mut marks = probe.evidence.find(&VERSION_LINE).of(BEFORE_PLATFORM).iter();
    Some(match marks.find_map(|mark| version_line(probe, *mark)) {
        Some(line) => Tool::compiler("dart", format_args!("{place}; the runtime's string {line}"))
            .with_version(leading_version(&line)),
        None => Tool::compiler("dart", place),
    })
}

/// Says where a program has its snapshot.
fn joined_snapshot(probe: &Probe<'_, '_>) -> Option<String> {
    let binary = probe.binary;
    if binary.kind != Kind::Executable {
        return None;
    }
    if let Some(macho) = binary.as_macho() {
        let has_note = macho.variants().any(|command| {
            matches!(command, LoadCommandVariant::Note(note) if until_nul(&note.data_owner) == MACHO_NAME)
        });
        let has_snapshot = has_note || probe.section(|name| name == MACHO_NAME).is_some();
        return has_snapshot.then(|| format!("a snapshot in {}", MACHO_NAME.escape_ascii()));
    }
    let start = if binary.as_pe().is_some() {
        binary.sections.iter().find(|section| section.name == PE_SECTION)?.file.offset
    } else {
        let trailer = payload::last_bytes(probe, 16).strip_suffix(TRAILER_MAGIC)?;
        FileOffset(ByteOrder::Little.read(trailer, 0, 8)?)
    };
    let is_library =
        matches!(probe.evidence.bytes_from(start, 4), b"\x7fELF" | b"\xcf\xfa\xed\xfe");
    is_library.then(|| format!("a snapshot at offset {start}"))
}

/// The line around `mark`, if it is the runtime's version.
fn version_line(probe: &Probe<'_, '_>, mark: FileOffset) -> Option<String> {
    let start = probe.evidence.bytes_before(mark, 128).rsplit(|byte| *byte == 0).next()?;
    let line = probe.evidence.string_at(FileOffset(mark.0 - start.len() as u64));
    let version = leading_version(&line)?;
    line[version.len()..].starts_with(" (").then_some(line)
}

/// A program may define these names too: the runtime links in the snapshot that it starts from.
fn from_snapshot(probe: &Probe<'_, '_>) -> Option<Tool> {
    if probe.binary.kind == Kind::Executable {
        return None;
    }
    let name = CODE_NAMES.into_iter().find_map(|wanted| {
        // The underscore is part of the name even in ELF.
        probe.symbol(wanted, |name, symbol| {
            name.trim_start_matches('_') == wanted && symbol.home != Home::Undefined
        })
    })?;
    Some(Tool::compiler("dart", format_args!("symbol {name}")))
}
