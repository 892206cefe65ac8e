//! From one file to its records, with each binary in it parsed once.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;

use super::floors::Floors;
use super::{Class, Os, Record};
use crate::components::{self, ComponentSearch};
use crate::container::{Unopened, universal};
use crate::deps::{Module, ModuleDetail};
use crate::evidence::{Evidence, Markers};
use crate::format::{self, Binary, Warnings};
use crate::model::Kind;
use crate::scan::{Found, Origin};
use crate::source::Source;
use crate::toolchain::{self, InspectedSlice, Summary};

/// Whose imports and exports a record keeps. They take the whole dynamic symbol table.
#[derive(Clone, Copy, PartialEq)]
pub enum SymbolScope {
    None,
    All,
}

/// The costly things that a caller may want of each binary.
#[derive(Clone, Copy)]
pub struct Wanted<'m> {
    pub symbols: SymbolScope,
    /// Whether to fill in [`Record::components`].
    pub components: bool,
    /// What the caller will look for itself, so that one pass over the data serves everyone.
    pub markers: &'m [&'static Markers],
}

/// A program, library or object, while its file is open.
pub struct OpenBinary<'o, 'a> {
    pub binary: &'o Binary<'a>,
    pub evidence: &'o Evidence<'o, 'a>,
    /// Of this binary alone, also where it is a member.
    pub record: &'o Record,
    /// Its name in a static library, or its place in a Wasm component.
    pub member: Option<&'o [u8]>,
}

/// One file's records, each with the notes that the caller made while it was open.
pub struct Reading<Notes> {
    pub origin: Origin,
    /// One for each slice of a universal file, and otherwise one.
    pub slices: Vec<(Record, Notes)>,
    /// With any damage, the records may be incomplete.
    pub damage: Vec<String>,
    /// Code in it that is sound and cannot be read, such as bitcode.
    pub unopened: Option<Unopened>,
}

/// Reads a file. `examine` sees each binary in it: all members of a static library add to the same
/// notes. What it reports through `Binary::warn` counts as damage.
pub fn read<Notes: Default>(
    found: &Found,
    wanted: Wanted<'_>,
    mut examine: impl FnMut(&mut Notes, &OpenBinary<'_, '_>),
) -> Reading<Notes> {
    let warnings = Warnings::default();
    let sources = universal::slices(&found.source);
    let is_universal = sources.len() > 1;
    let mut slices = Vec::new();
    let unread = UnreadCode::default();
    for (position, source) in sources.into_iter().enumerate() {
        let slice = is_universal.then_some(position);
        let reader = SliceReader { found, slice, wanted, unread: &unread };
        match source.and_then(|source| reader.read(&source, &warnings, &mut examine)) {
            Ok(slice) => slices.push(slice),
            Err(cause) => warnings.push(cause),
        }
    }
    let unopened = unread.into_cause();
    Reading { origin: found.origin.clone(), slices, damage: warnings.take(), unopened }
}

/// What one file holds in place of machine code.
#[derive(Default)]
struct UnreadCode {
    is_slim_object: Cell<bool>,
    members: Cell<usize>,
}

impl UnreadCode {
    /// Members are counted by [`toolchain::inspect_slice`].
    fn note(&self, binary: &Binary<'_>, member: Option<&[u8]>) {
        if member.is_none() && binary.kind == Kind::Object && format::is_slim_lto(binary.source) {
            self.is_slim_object.set(true);
        }
    }

    fn into_cause(self) -> Option<Unopened> {
        match self.members.get() {
            0 => self.is_slim_object.get().then_some(Unopened::SlimLto),
            count => Some(Unopened::Members(count)),
        }
    }
}

struct SliceReader<'f> {
    found: &'f Found,
    slice: Option<usize>,
    wanted: Wanted<'f>,
    unread: &'f UnreadCode,
}

impl SliceReader<'_> {
    fn read<Notes: Default>(
        &self,
        source: &Source,
        warnings: &Warnings,
        examine: &mut impl FnMut(&mut Notes, &OpenBinary<'_, '_>),
    ) -> Result<(Record, Notes)> {
        let mut notes = Notes::default();
        let mut own_record = None;
        let mut markers = self.wanted.markers.to_vec();
        let mut search = None;
        if self.wanted.components {
            markers.push(components::markers());
            search = Some(ComponentSearch::default());
        }
        let mut visit = |evidence: &Evidence<'_, '_>, summary: &Summary, member: Option<&[u8]>| {
            let binary = evidence.binary;
            self.unread.note(binary, member);
            let mut record = self.bare_record(summary.clone());
            record.class = Class::of(binary, &record);
            if member.is_none() {
                record.module = self.module(binary);
                record.systems = Os::all_for(binary, record.loading());
                Floors::read(binary, &mut record);
            }
            if let Some(search) = &mut search {
                search.add(evidence, &summary.identity);
            }
            examine(&mut notes, &OpenBinary { binary, evidence, record: &record, member });
            if member.is_none() {
                own_record = Some(record);
            }
        };
        let InspectedSlice { summary, unread_members } =
            toolchain::inspect_slice(source, &markers, warnings, &mut visit)?;
        self.unread.members.update(|count| count + unread_members);
        let mut record = own_record.unwrap_or_else(|| self.bare_record(summary));
        record.components = search.map(ComponentSearch::finish);
        Ok((record, notes))
    }

    /// All that there is to say of a static library as a whole.
    fn bare_record(&self, summary: Summary) -> Record {
        Record {
            origin: self.found.origin.clone(),
            slice: self.slice,
            place: self.found.place.clone(),
            summary,
            class: Class::Native,
            module: None,
            systems: Vec::new(),
            floors: Floors::default(),
            components: None,
        }
    }

    fn module(&self, binary: &Binary<'_>) -> Option<Arc<Module>> {
        let real_path = self.real_path().map_err(|cause| binary.warn(cause)).ok()?;
        let detail = match self.wanted.symbols {
            SymbolScope::None => ModuleDetail::Libraries,
            SymbolScope::All => ModuleDetail::Symbols,
        };
        let mut module = Module::read(binary, self.found.origin.clone(), real_path, detail)?;
        for cause in module.warnings.drain(..) {
            binary.warn(cause);
        }
        // Only `deps` asks who interposes these, and a large library has very many.
        module.linkage.own_references = Vec::new();
        Some(Arc::new(module))
    }

    fn real_path(&self) -> Result<Vec<u8>> {
        Ok(match &self.found.place {
            Some(place) => [b"/", &place.real_path[..]].concat(),
            None => self.found.origin.path.canonicalize()?.into_os_string().into_encoded_bytes(),
        })
    }
}
