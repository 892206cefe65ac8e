//! What detectors may ask of a binary, beyond its [`Evidence`]. They declare beforehand what they
//! look for, so that each search is one pass for all of them.

mod annobin;
mod codeview;
mod embedded;
mod sections;
mod signatures;

use std::cell::OnceCell;
use std::sync::LazyLock;

use super::detectors::{DETECTORS, go};
use crate::debug::DebugInfo;
use crate::evidence::{Evidence, Hits, LONG_MARKER_SIZE, Markers};
use crate::format::Binary;
use crate::model::{Binding, FileOffset, FileRange, Format, Kind, SectionKind, Symbol, SymbolKind};

pub use signatures::{Signature, unrecognised};

static MARKERS: LazyLock<Markers> = LazyLock::new(|| Markers::new(all_markers()));
/// These are all that most ELF files are asked for.
static LONG_MARKERS: LazyLock<Markers> =
    LazyLock::new(|| Markers::new(all_markers().filter(|marker| marker.len() >= LONG_MARKER_SIZE)));
static SYMBOL_HINTS: LazyLock<Markers> =
    LazyLock::new(|| Markers::new(DETECTORS.iter().flat_map(|detector| detector.symbols)));

fn all_markers() -> impl Iterator<Item = &'static &'static [u8]> {
    DETECTORS.iter().flat_map(|detector| detector.markers).chain(&embedded::MAGICS)
}

/// One binary, as a detector sees it.
pub struct Probe<'b, 'a> {
    pub binary: &'b Binary<'a>,
    pub evidence: &'b Evidence<'b, 'a>,
    /// The binary's separate debug file, or its MiniDebugInfo.
    companion: Option<&'b Evidence<'b, 'a>>,
    signatures: OnceCell<Vec<Signature>>,
    debug_producers: OnceCell<Vec<Signature>>,
    name_hits: OnceCell<Vec<Hits>>,
    special_sections: Vec<&'a [u8]>,
    dlls: OnceCell<Vec<String>>,
    embedded_programs: OnceCell<Vec<FileRange>>,
    code_size: u64,
    go_marks: OnceCell<Option<go::Marks>>,
}

impl<'b, 'a> Probe<'b, 'a> {
    /// Reads nothing yet.
    pub fn new(evidence: &'b Evidence<'b, 'a>) -> Self {
        Self {
            binary: evidence.binary,
            evidence,
            companion: None,
            signatures: OnceCell::new(),
            debug_producers: OnceCell::new(),
            name_hits: OnceCell::new(),
            special_sections: sections::special_names(evidence.binary),
            dlls: OnceCell::new(),
            embedded_programs: OnceCell::new(),
            code_size: code_size(evidence.binary),
            go_marks: OnceCell::new(),
        }
    }

    /// The binary with the comments, debug information and symbols that `companion` has kept.
    pub fn with_companion(evidence: &'b Evidence<'b, 'a>, companion: &'b Evidence<'b, 'a>) -> Self {
        Self { companion: Some(companion), ..Self::new(evidence) }
    }

    /// The binary, and then its companion.
    fn files(&self) -> impl Iterator<Item = &'b Binary<'a>> {
        [self.evidence].into_iter().chain(self.companion).map(|evidence| evidence.binary)
    }

    /// The compilation units, from the companion if the binary has none.
    pub fn debug_info(&self) -> &DebugInfo {
        match self.companion {
            Some(companion) if self.evidence.debug_info().units.is_empty() => {
                companion.debug_info()
            }
            _ => self.evidence.debug_info(),
        }
    }

    /// Every symbol. MiniDebugInfo leaves out those that the loader's table has.
    pub fn symbols(&self) -> impl Iterator<Item = &'b Symbol<'a>> {
        self.binary.dynamic_symbols().iter().chain(self.files().flat_map(Binary::symbols))
    }

    /// Whether it is an ELF file that has kept the names of all functions. A runtime that it holds
    /// then shows in those, and strings alone are quoted.
    pub fn is_unstripped(&self) -> bool {
        let is_local_function = |symbol: &Symbol<'_>| {
            symbol.kind == SymbolKind::Function && symbol.binding == Binding::Local
        };
        self.binary.format() == Format::Elf && self.binary.symbols().iter().any(is_local_function)
    }

    /// What tools wrote about themselves where it is cheap to read, such as in `.comment`.
    pub fn signatures(&self) -> &[Signature] {
        self.signatures.get_or_init(|| signatures::outside_debug_info(self))
    }

    /// The bytes of machine code that the file stores.
    pub fn code_size(&self) -> u64 {
        self.code_size
    }

    /// Whether debug information could name a compiler that nothing else does. One compiler made an
    /// object, and it has signed or not. The C compilers of a Go program sign it too.
    pub fn needs_debug_info(&self) -> bool {
        if self.binary.kind == Kind::Object {
            return self.signatures().is_empty();
        }
        self.go_marks().is_none()
    }

    /// The distinct `DW_AT_producer` strings, where [`Probe::needs_debug_info`].
    pub fn debug_producers(&self) -> &[Signature] {
        self.debug_producers.get_or_init(|| {
            if self.needs_debug_info() { signatures::debug_producers(self) } else { Vec::new() }
        })
    }

    /// What `parse` makes of the signatures, and then of the producers in debug information.
    pub fn signed<T>(&self, parse: impl Fn(&Signature) -> Option<T>) -> Vec<T> {
        self.signatures().iter().chain(self.debug_producers()).filter_map(parse).collect()
    }

    /// What a Go file says of itself.
    pub fn go_marks(&self) -> Option<&go::Marks> {
        self.go_marks.get_or_init(|| go::read_marks(self)).as_ref()
    }

    /// For each of [`Probe::files`].
    fn name_hits(&self) -> &[Hits] {
        self.name_hits.get_or_init(|| {
            self.files().map(|file| SYMBOL_HINTS.search(file, file.symbol_name_tables())).collect()
        })
    }

    /// The first symbol that `wanted` accepts, with its name as the source spells it. `hint` is one
    /// of the detector's `symbols`, and spares the reading of tables in which no name contains it.
    pub fn symbol(
        &self,
        hint: &str,
        wanted: impl Fn(&str, &Symbol<'_>) -> bool,
    ) -> Option<&'a str> {
        if self.name_hits().iter().all(|hits| hits.of(hint.as_bytes()).is_empty()) {
            return None;
        }
        let accept =
            |symbol: &Symbol<'a>| self.source_name(symbol).filter(|name| wanted(name, symbol));
        let dynamic = self.binary.dynamic_symbols().iter().find_map(accept);
        dynamic.or_else(|| self.files().flat_map(Binary::symbols).find_map(accept))
    }

    /// Mach-O and 32-bit Windows put an underscore before every C name.
    pub fn source_name(&self, symbol: &Symbol<'a>) -> Option<&'a str> {
        let name = str::from_utf8(symbol.name).ok()?;
        let is_prefixed = match self.binary.format() {
            Format::MachO => true,
            Format::Pe | Format::Coff => self.binary.pointer_size == 4,
            _ => false,
        };
        if is_prefixed { name.strip_prefix('_').or(Some(name)) } else { Some(name) }
    }

    /// Where the data holds `marker`, one of the detector's `markers`. The strings of a program
    /// that the file carries as data are left out.
    pub fn find(&self, marker: &[u8]) -> impl Iterator<Item = FileOffset> {
        // An object keeps the names that a link needs, so a language's runtime shows in those.
        let may_have_runtime = self.code_size > 0 && !self.is_object_without_hints();
        let offsets = if may_have_runtime { self.hits_for(marker).of(marker) } else { &[] };
        offsets.iter().copied().filter(|offset| !self.is_in_embedded_program(*offset))
    }

    fn is_object_without_hints(&self) -> bool {
        self.binary.kind == Kind::Object && self.name_hits().iter().all(Hits::is_empty)
    }

    /// Whether it is an ELF object with nothing for a detector to go by: no comment, no debug
    /// information, and no section or symbol of note. Most members of a distribution's libraries are so.
    pub fn is_unmarked_object(&self) -> bool {
        self.binary.format() == Format::Elf
            && self.special_sections.is_empty()
            && self.is_object_without_hints()
    }

    fn hits_for(&self, marker: &[u8]) -> &Hits {
        // Any other file is asked for a short marker too, and then one pass serves for all.
        let is_usual_elf = self.binary.format() == Format::Elf && self.has_telling_sections();
        let long_ones_do = is_usual_elf && marker.len() >= LONG_MARKER_SIZE;
        self.evidence.find(if long_ones_do { &LONG_MARKERS } else { &MARKERS })
    }

    fn is_in_embedded_program(&self, offset: FileOffset) -> bool {
        let find_programs = || embedded::programs(self.binary, self.evidence.find(&MARKERS));
        let programs = self.embedded_programs.get_or_init(find_programs);
        programs.iter().any(|program| program.position_of(offset).is_some())
    }

    /// Whether the data holds `marker`, one of the detector's `markers`.
    pub fn contains(&self, marker: &[u8]) -> bool {
        self.find(marker).next().is_some()
    }

    /// Whether a tool can leave sections of its own in the file, with their whole names.
    pub fn has_telling_sections(&self) -> bool {
        matches!(self.binary.format(), Format::Elf | Format::MachO)
            && !self.binary.sections.is_empty()
    }

    /// The name of the first section that `wanted` accepts, among those that not every compiler makes.
    pub fn section(&self, wanted: impl Fn(&[u8]) -> bool) -> Option<&'a str> {
        str::from_utf8(self.special_sections.iter().find(|name| wanted(name))?).ok()
    }

    /// The first needed ELF library whose name starts with `prefix`.
    pub fn needed(&self, prefix: &str) -> Option<&'a str> {
        self.evidence.needed_libraries().iter().copied().find(|name| name.starts_with(prefix))
    }

    /// The first DLL whose name starts with `prefix`, in any case. A PE file names only those that it calls.
    pub fn called_dll(&self, prefix: &str) -> Option<&str> {
        let read = || {
            // A debug file has the headers of an image, but neither its code nor its imports.
            let may_call = self.binary.format() == Format::Pe && self.code_size > 0;
            let loading = may_call.then(|| self.binary.loading()).flatten();
            let needed = loading.into_iter().flat_map(|loading| loading.needed);
            needed.map(|dll| String::from_utf8_lossy(&dll.name).to_ascii_lowercase()).collect()
        };
        self.dlls.get_or_init(read).iter().map(String::as_str).find(|dll| dll.starts_with(prefix))
    }

    /// Whether GCC or Microsoft's tools had a part, as they have in nearly every C program.
    pub fn has_c_runtime_marks(&self) -> bool {
        self.signatures().iter().any(|signature| signature.text.starts_with("GCC: "))
            || !self.binary.rich_entries().is_empty()
    }
}

fn code_size(binary: &Binary<'_>) -> u64 {
    if binary.sections.is_empty() {
        let code = binary.segments.iter().filter(|segment| segment.executable);
        return code.map(|segment| segment.file.size).fold(0, u64::saturating_add);
    }
    // What a library for imports holds of code is a jump through the loader's table.
    let is_import_part = |name: &[u8]| name.starts_with(b".idata$");
    if binary.format() == Format::Coff
        && binary.sections.iter().any(|section| is_import_part(section.name))
    {
        return 0;
    }
    let code = binary.sections.iter().filter(|section| section.kind == SectionKind::Code);
    code.map(|section| section.file.size).fold(0, u64::saturating_add)
}
