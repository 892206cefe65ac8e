//! PyInstaller: a launcher in C with an archive after it. The archive ends in a "cookie" that names
//! Python's version. PyInstaller's own is not recorded.

use super::{Detector, payload};
use crate::format::Overlay;
use crate::model::{ByteOrder, FileOffset, Format, Kind};
use crate::toolchain::{Probe, Role, Tool};

pub const DETECTOR: Detector = Detector { markers: &[LAUNCHER_NAME], ..Detector::new(detect) };

/// The launcher sets `sys._MEIPASS`. Only a file with this name is worth a search for the cookie.
const LAUNCHER_NAME: &[u8] = b"_MEIPASS";
const COOKIE_MAGIC: &[u8] = b"MEI\x0c\x0b\x0a\x0b\x0e";

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    if !may_hold_archive(probe) || !probe.contains(LAUNCHER_NAME) {
        return Vec::new();
    }
    payload::find_from_end(probe, COOKIE_MAGIC, |cookie| from_cookie(probe, cookie))
        .unwrap_or_default()
}

/// In ELF the archive has a section of its own, or follows all that the headers describe.
fn may_hold_archive(probe: &Probe<'_, '_>) -> bool {
    let binary = probe.binary;
    let has_room = |overlay: Overlay| overlay.range.size > 0 || overlay.embedded_end.is_some();
    binary.kind == Kind::Executable
        && (binary.format() != Format::Elf || Overlay::of(binary.source).is_none_or(has_room))
}

/// After the magic come four big-endian words: the archive's size, the offset and size of its table
/// of contents, and Python's version.
fn from_cookie(probe: &Probe<'_, '_>, cookie: FileOffset) -> Option<Vec<Tool>> {
    let words = probe.evidence.bytes_from(cookie.plus(COOKIE_MAGIC.len() as u64), 16);
    let word = |index: usize| ByteOrder::Big.read(words, 4 * index, 4);
    let (archive_size, table_end, python) = (word(0)?, word(1)? + word(2)?, word(3)?);
    if table_end > archive_size || table_end > cookie.0 {
        return None;
    }
    let evidence = format!("the cookie of its archive, at offset {cookie}");
    let runtime = Tool::new(Role::Runtime, "python", &evidence).with_version(dotted(python));
    Some(vec![Tool::new(Role::Bundler, "pyinstaller", evidence), runtime])
}

/// Older releases write 2.7 as 27, and later ones write 3.8 as 308.
fn dotted(number: u64) -> Option<String> {
    match number {
        20..100 => Some(format!("{}.{}", number / 10, number % 10)),
        200..1000 => Some(format!("{}.{}", number / 100, number % 100)),
        _ => None,
    }
}
