//! From a place in code to its source lines. [`DebugSources::find`] decides which files to read, and
//! [`Lines::frames`] asks DWARF or a PDB, and then Go's line table.

mod contained;
mod dwarf;
mod loader;
mod pdb;
mod shards;
mod split;
mod variables;

use std::cell::{Cell, OnceCell, RefCell};

use super::GoModule;
use super::files::{DebugFinder, DebugSearch, PdbReference};
use super::sections::has_dwarf;
use crate::format::{Binary, Relocations};
use crate::model::{Format, Kind, Place, SectionKind, Symbol};
use crate::scan::Origin;
use contained::contained;
use dwarf::DwarfLines;
use loader::SectionLoader;
use pdb::{PdbData, PdbLines};

/// A program may miss thousands of `.dwo` files. The first few say enough.
const MAX_NOTES: usize = 5;

/// A function and a line in it: where an instruction is, or where the frame before was inlined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub function: Option<Vec<u8>>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// Why lines may be missing from the answers.
#[derive(PartialEq)]
pub enum DebugNote {
    Missing(String),
    Damaged(String),
}

/// The debug information of one binary. It owns the bytes that [`Lines`] reads.
pub struct DebugSources<'f> {
    finder: &'f DebugFinder,
    origin: &'f Origin,
    separate: DebugSearch,
    loader: SectionLoader,
    /// `None` for a binary that names no PDB.
    pdb_search: OnceCell<Option<DebugSearch>>,
    pdb: OnceCell<PdbData>,
    notes: RefCell<Vec<DebugNote>>,
}

impl<'f> DebugSources<'f> {
    /// Seeks the separate debug file of a binary that has no DWARF of its own.
    pub fn find(binary: &Binary<'_>, origin: &'f Origin, finder: &'f DebugFinder) -> Self {
        let separate = if has_dwarf(binary) {
            DebugSearch::default()
        } else {
            finder.debug_file(binary, origin)
        };
        let (loader, pdb_search, pdb, notes) = Default::default();
        Self { finder, origin, separate, loader, pdb_search, pdb, notes }
    }

    /// Runs `read` on the separate debug file, or on `None`. Its damage becomes a note.
    pub fn with_debug_file<T>(&self, read: impl FnOnce(Option<&Binary<'_>>) -> T) -> T {
        let Some(file) = &self.separate.file else { return read(None) };
        let binary = Binary::parse(&file.source);
        let result = read(binary.as_ref().ok());
        let warnings =
            binary.map_or_else(|cause| vec![format!("{cause:#}")], |file| file.take_warnings());
        for warning in warnings {
            self.note(DebugNote::Damaged(format!("{}: {warning}", file.origin)));
        }
        result
    }

    /// The functions of the binary's PDB, which is where MSVC's linker puts all names.
    pub fn pdb_functions<'a>(&self, binary: &'a Binary<'_>) -> Vec<Symbol<'a>> {
        let mut functions = Vec::new();
        if let Some(file) = self.pdb_search(binary).and_then(|search| search.file.as_ref())
            && let Err(cause) =
                contained(|| pdb::read_functions(binary, &file.source, &mut functions))
        {
            self.note_damage(&file.origin, cause);
        }
        functions
    }

    fn pdb_search(&self, binary: &Binary<'_>) -> Option<&DebugSearch> {
        let search = || Some(pdb::search(&PdbReference::of(binary)?, self));
        self.pdb_search.get_or_init(search).as_ref()
    }

    /// Notes that a search for a debug file turned down all that it found, if it did.
    pub fn note_refusals(&self) {
        let pdb_search = self.pdb_search.get().and_then(Option::as_ref);
        for search in [&self.separate].into_iter().chain(pdb_search) {
            if search.file.is_none() && !search.refusals.is_empty() {
                self.note(DebugNote::Missing(search.failure("debug information")));
            }
        }
    }

    /// Why the search for a debug file gave no names.
    pub fn why_no_names(&self) -> String {
        match &self.separate.file {
            Some(file) => format!("{} has none either", file.origin),
            None => self.separate.failure("a debug file"),
        }
    }

    /// What was found missing or damaged since the last call.
    pub fn take_notes(&self) -> Vec<DebugNote> {
        self.notes.take()
    }

    fn note(&self, note: DebugNote) {
        let mut notes = self.notes.borrow_mut();
        let is_same_kind =
            |known: &&DebugNote| std::mem::discriminant(*known) == std::mem::discriminant(&note);
        if notes.iter().filter(is_same_kind).count() < MAX_NOTES && !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// Where the DWARF comes from.
    fn dwarf_origin(&self) -> &Origin {
        self.separate.file.as_ref().map_or(self.origin, |file| &file.origin)
    }

    fn note_damage(&self, origin: &Origin, cause: impl std::fmt::Display) {
        // Messages start with the binary's name anyway.
        let file = if origin == self.origin { String::new() } else { format!("{origin}: ") };
        self.note(DebugNote::Damaged(format!("{file}debug information: {cause:#}")));
    }
}

/// Answers questions about one binary's source lines.
pub struct Lines<'l> {
    dwarf: Option<DwarfLines<'l>>,
    pdb: Option<PdbLines<'l>>,
    go: Option<GoModule<'l>>,
    sources: &'l DebugSources<'l>,
    /// Said when the first question comes, since most members of a library are asked none.
    absence: Cell<Option<String>>,
}

impl<'l> Lines<'l> {
    /// `relocations` has the loader's records of `binary`.
    pub fn new(
        binary: &'l Binary<'_>,
        relocations: &Relocations<'_>,
        sources: &'l DebugSources<'l>,
    ) -> Self {
        let mut lines =
            Self { dwarf: None, pdb: None, go: None, sources, absence: Cell::default() };
        let mut found_dwarf = false;
        let mut load = |file: &Binary<'_>| {
            if has_dwarf(file) {
                found_dwarf = true;
                lines.dwarf = DwarfLines::new(binary, file, sources);
            }
        };
        sources.with_debug_file(|file| match file {
            Some(file) => load(file),
            None => load(binary),
        });
        if binary.is_linked() {
            lines.go = GoModule::find(binary, relocations);
        }
        if found_dwarf {
            return lines;
        }
        match sources.pdb_search(binary) {
            Some(search) => lines.pdb = PdbLines::new(search, sources),
            None if lines.go.is_none() => lines.absence.set(Some(absence(binary, sources))),
            None => {}
        }
        lines
    }

    /// Looks up `places` on all threads, ahead of [`Lines::frames`]. Gives the frames that it found.
    pub fn prepare(&mut self, places: &[Place]) -> Vec<&Frame> {
        self.dwarf.as_mut().map(|dwarf| dwarf.prepare(places)).unwrap_or_default()
    }

    /// Innermost first. Empty where no line is recorded, as for data.
    pub fn frames(&self, binary: &Binary<'_>, place: Place) -> Vec<Frame> {
        if let Some(absence) = self.absence.take() {
            self.sources.note(DebugNote::Missing(absence));
        }
        let may_be_code = match binary.region(place).kind {
            SectionKind::Code => true,
            SectionKind::Zeroed => binary.kind == Kind::Debug,
            _ => false,
        };
        if !may_be_code || place.offset >= binary.region(place).size {
            return Vec::new();
        }
        let address = binary.address_of(place);
        let frames = match (&self.dwarf, &self.pdb) {
            (Some(dwarf), _) => dwarf.frames(place),
            (_, Some(pdb)) => pdb.frames(address.0.wrapping_sub(binary.image_base().0)),
            _ => Vec::new(),
        };
        // Go's runtime prints its table, which is right where the DWARF of Go 1.14 is not. But DWARF
        // has the inlined calls of releases whose tables are read without them.
        let from_go = self.go.as_ref().map(|go| go.frames(binary, address)).unwrap_or_default();
        let first_line = |frames: &[Frame]| frames.first().and_then(|frame| frame.line);
        if from_go.is_empty() || first_line(&from_go) == first_line(&frames) && !frames.is_empty() {
            frames
        } else {
            from_go
        }
    }

    /// The source file of the function or variable that starts at `place`.
    pub fn defining_file(&self, binary: &Binary<'_>, place: Place) -> Option<String> {
        // Firmware keeps its constants among its code.
        self.definition(binary, place)?.file
    }

    /// The source file and line of the function or variable that starts at `place`.
    pub fn definition(&self, binary: &Binary<'_>, place: Place) -> Option<Frame> {
        let Some(variable) = self.dwarf.as_ref().and_then(|dwarf| dwarf.variable(place)) else {
            return self.frames(binary, place).pop();
        };
        Some(Frame { function: None, file: Some(variable.file.to_string()), line: variable.line })
    }
}

fn absence(binary: &Binary<'_>, sources: &DebugSources<'_>) -> String {
    let search = &sources.separate;
    if let Some(file) = &search.file {
        return format!("its debug file {} has symbols, but no source lines", file.origin);
    }
    if binary.format() == Format::GoObject || binary.section(".debug$S").is_some() {
        return "binspect reads the source lines of this kind of object only once it is linked"
            .into();
    }
    if search.places.is_empty() {
        return "it has no debug information, and no build ID or debug link to find any by".into();
    }
    if binary.format() == Format::MachO {
        return search.failure("its dSYM bundle, which dsymutil makes,");
    }
    search.failure("debug information")
}
