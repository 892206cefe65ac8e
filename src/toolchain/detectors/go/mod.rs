//! Go. Since 1.13 a header leads to the version and the module text; [`headerless`] finds both in
//! files that are older, are Wasm, or have had the header removed.

mod build_info;
mod header;
mod headerless;
mod quote;

use memchr::memmem;

use super::{BackEnd, Detector, Language};
use crate::model::Format;
use crate::toolchain::{Probe, Tool};

pub use build_info::{BuildInfo, BuildModule};

pub const DETECTOR: Detector = Detector {
    producers: &["Go cmd/compile"],
    markers: &[headerless::RUNTIME_FUNCTION],
    // cgo's glue, and the standard library's calls for host and user names.
    c_runtime_size: 64 << 10,
    ..Detector::of("go", Language::Go, BackEnd::Own, detect)
};

/// What a Go file says of itself.
pub struct Marks {
    evidence: String,
    version: Option<String>,
    /// Without its sentinels.
    module_text: Vec<u8>,
}

/// The module text lies between two runs of 16 bytes that the linker never emits otherwise.
const TEXT_START: &[u8; 16] = b"\x30\x77\xaf\x0c\x92\x74\x08\x02\x41\xe1\xc1\x07\xe6\xd6\x18\xe6";
const TEXT_END: &[u8; 16] = b"\xf9\x32\x43\x31\x86\x18\x20\x72\x00\x82\x42\x10\x41\x16\xd8\xf2";
/// A program of a thousand modules has about 100 KB.
const MAX_TEXT_SIZE: u64 = 16 << 20;

fn detect(probe: &Probe<'_, '_>) -> Vec<Tool> {
    let Some(marks) = probe.go_marks() else { return Vec::new() };
    vec![Tool::compiler("go", &marks.evidence).with_version(marks.version.as_ref())]
}

/// None unless Go built the file. [`Probe::go_marks`] keeps the answer.
pub fn read_marks(probe: &Probe<'_, '_>) -> Option<Marks> {
    if let Some(object) = probe.binary.as_go_object() {
        return Some(Marks {
            evidence: "the header of a Go object".to_owned(),
            version: Some(object.version.to_owned()),
            module_text: Vec::new(),
        });
    }
    header::read(probe).or_else(|| headerless::read(probe))
}

/// Whether Go's compiler alone made the file: an object of its own, or a program without cgo.
pub fn is_pure(probe: &Probe<'_, '_>) -> bool {
    const WITHOUT_CGO: &[u8] = b"\nbuild\tCGO_ENABLED=0\n";
    let binary = probe.binary;
    let Some(marks) = probe.go_marks() else { return false };
    // Go's own linker keeps no comments or unwind tables of C, and only it leaves both out.
    let is_linked_by_go = binary.format() == Format::Elf
        && !binary.sections.is_empty()
        && binary.section(".eh_frame").or(binary.section(".comment")).is_none();
    binary.format() == Format::GoObject
        || is_linked_by_go
        || binary.format() == Format::Pe && memmem::find(&marks.module_text, WITHOUT_CGO).is_some()
}

/// The modules and build settings of a Go file.
pub fn build_info(probe: &Probe<'_, '_>) -> Option<BuildInfo> {
    let text = String::from_utf8_lossy(&probe.go_marks()?.module_text);
    let mut info = BuildInfo::default();
    probe.binary.warnings.keep("Go build info", info.read(&text));
    Some(info)
}
