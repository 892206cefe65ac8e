//! One answer for a file or slice, however many binaries it holds.

use std::cmp::Reverse;

use anyhow::Result;

use super::companion::{Companion, DebugLookup};
use super::library::Members;
use super::probe::Probe;
use super::{Identity, Tool, bitcode, identify};
use crate::container::{Part, Unopened, ar, component, universal};
use crate::evidence::{Evidence, Markers};
use crate::format::{Binary, Bitcode, Magic, Warnings, coff, is_slim_lto, wasm};
use crate::model::{Arch, Format, Kind, terminal_text};
use crate::source::Source;

/// The answer for one file.
pub struct Description {
    /// One for each slice that could be read.
    pub summaries: Vec<Summary>,
    pub warnings: Vec<String>,
}

/// The answer for one binary, static library or Wasm component.
#[derive(Clone)]
pub struct Summary {
    pub format: Format,
    pub kind: Kind,
    /// None for a static library without object files.
    pub arch: Option<Arch>,
    /// The bytes of its code. None if that cannot be told, as of a damaged file.
    pub(super) code_size: Option<u64>,
    /// Every compiler that built more than start-up or support code, largest first.
    pub toolchains: Vec<Tool>,
    pub identity: Identity,
}

/// Why no compiler is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// As in an import library or a DLL of resources.
    NoCode,
    Packed,
    NoEvidence,
}

impl Reason {
    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoCode => "no-code",
            Self::Packed => "packed",
            Self::NoEvidence => "no-evidence",
        }
    }
}

impl Summary {
    /// The answer for a binary that is open already. Damage goes to the binary's warnings.
    pub fn of_binary(evidence: &Evidence<'_, '_>) -> Self {
        Self::of_probe(&Probe::new(evidence))
    }

    pub(super) fn of_probe(probe: &Probe<'_, '_>) -> Self {
        let (binary, identity) = (probe.binary, identify(probe));
        let has_code_elsewhere = probe.code_size() == 0
            && (binary.kind == Kind::Debug || !binary.entry_points().is_empty());
        Self {
            format: binary.format(),
            kind: binary.kind,
            arch: Some(binary.arch),
            code_size: (!has_code_elsewhere).then_some(probe.code_size()),
            toolchains: identity.compilers().cloned().collect(),
            identity,
        }
    }

    /// None if a compiler is named.
    pub fn reason(&self) -> Option<Reason> {
        if !self.toolchains.is_empty() {
            None
        } else if self.identity.packer().is_some() {
            Some(Reason::Packed)
        } else if self.code_size == Some(0) {
            Some(Reason::NoCode)
        } else {
            Some(Reason::NoEvidence)
        }
    }
}

/// Names the toolchains of a file, reading no more of it than that takes.
/// With `lookup`, its separate debug file is read too.
pub fn describe(source: &Source, lookup: Option<DebugLookup<'_>>) -> Description {
    let warnings = Warnings::default();
    let mut describer =
        Describer { markers: &[], warnings: &warnings, lookup, visit: None, unread_members: 0 };
    // Nearly every file has one, and answers are kept.
    let mut summaries = Vec::with_capacity(1);
    for slice in universal::slices(source) {
        match slice.and_then(|slice| describer.slice(&slice)) {
            Ok(summary) => summaries.push(summary),
            Err(cause) => warnings.push(cause),
        }
    }
    Description { summaries, warnings: warnings.take() }
}

/// Sees a binary while it is open, with its own summary and its name as a member.
type Visit<'v> = dyn FnMut(&Evidence<'_, '_>, &Summary, Option<&[u8]>) + 'v;

/// The answer of [`inspect_slice`].
pub struct InspectedSlice {
    pub summary: Summary,
    /// How many members of a static library hold code that no parser reads, such as bitcode.
    pub unread_members: usize,
}

/// Describes one slice, and lets `visit` see each binary in it, so that none is parsed twice.
/// `further_markers` are what `visit` will look for in the data.
pub fn inspect_slice(
    slice: &Source,
    further_markers: &[&'static Markers],
    warnings: &Warnings,
    visit: &mut Visit<'_>,
) -> Result<InspectedSlice> {
    let mut describer = Describer {
        markers: further_markers,
        warnings,
        lookup: None,
        visit: Some(visit),
        unread_members: 0,
    };
    let summary = describer.slice(slice)?;
    Ok(InspectedSlice { summary, unread_members: describer.unread_members })
}

struct Describer<'d, 'v> {
    markers: &'d [&'static Markers],
    warnings: &'d Warnings,
    lookup: Option<DebugLookup<'d>>,
    /// Without one, members are parsed only as far as their toolchain needs.
    visit: Option<&'d mut Visit<'v>>,
    unread_members: usize,
}

/// A member of a static library or a module of a Wasm component.
struct Member {
    name: String,
    summary: Summary,
    size: u64,
    has_own_memory: bool,
}

impl Describer<'_, '_> {
    fn slice(&mut self, source: &Source) -> Result<Summary> {
        match Magic::of(source)? {
            Some(Magic::StaticLibrary) => Ok(self.library(&source.for_hopping())),
            Some(Magic::WasmComponent) => Ok(self.component(source)),
            None if Bitcode::is_in(source) => bitcode::summary(source),
            _ => self.lone_binary(source),
        }
    }

    fn lone_binary(&mut self, source: &Source) -> Result<Summary> {
        // It is found through the binary, and must outlive it.
        let companion;
        let binary = Binary::parse(source)?;
        let evidence = Evidence::new(&binary, self.markers);
        let mut summary = Summary::of_binary(&evidence);
        companion = Companion::find(&binary, &summary, self.lookup);
        if let Some(companion) = &companion {
            summary = companion.improve(summary, &evidence);
        }
        if let Some(visit) = &mut self.visit {
            visit(&evidence, &summary, None);
        }
        for cause in binary.take_warnings() {
            self.warnings.push(cause);
            summary.code_size = None;
        }
        Ok(summary)
    }

    fn binary(&mut self, binary: &Binary<'_>, member: Option<&[u8]>) -> Summary {
        let evidence = Evidence::new(binary, self.markers);
        let summary = Summary::of_binary(&evidence);
        if let Some(visit) = &mut self.visit {
            visit(&evidence, &summary, member);
        }
        summary
    }

    /// Describes one member, and names it in its warnings.
    fn member(&mut self, part: Result<Part>) -> Option<Member> {
        // Whoever visits the members says in its own way what was not opened.
        if self.visit.is_some() && part.as_ref().is_err_and(|cause| cause.is::<Unopened>()) {
            self.unread_members += 1;
            return None;
        }
        let part = part.map_err(|cause| self.warnings.push(cause)).ok()?;
        let name = terminal_text(part.member.as_deref().unwrap_or_default());
        if Bitcode::is_in(&part.source) {
            // It tells its compiler, and nothing of its code.
            self.unread_members += 1;
            let summary = self
                .warnings
                .keep(format_args!("member {name}"), bitcode::summary(&part.source))?;
            let size = part.source.size();
            return Some(Member { name: name.into_owned(), summary, size, has_own_memory: false });
        }
        let parse = if self.visit.is_some() { Binary::parse } else { Binary::parse_briefly };
        let binary = self.warnings.keep(format_args!("member {name}"), parse(&part.source))?;
        if self.visit.is_some() && binary.kind == Kind::Object && is_slim_lto(&part.source) {
            self.unread_members += 1;
        }
        let mut summary = self.binary(&binary, part.member.as_deref());
        for cause in binary.take_warnings() {
            self.warnings.push(format_args!("member {name}: {cause}"));
            summary.code_size = None;
        }
        let has_own_memory =
            binary.as_wasm().is_some_and(|module| module.payload(&binary, wasm::MEMORY).is_some());
        Some(Member { name: name.into_owned(), summary, size: part.source.size(), has_own_memory })
    }

    fn library(&mut self, library: &Source) -> Summary {
        let mut members = Members::default();
        // An import library has thousands of stubs, and the first tells all: the architecture.
        let (skips_stubs, mut has_stub) = (self.visit.is_none(), false);
        let is_further_stub = |member: &[u8]| {
            skips_stubs && coff::is_import_stub(member) && std::mem::replace(&mut has_stub, true)
        };
        for part in ar::members(library, is_further_stub) {
            match self.member(part) {
                Some(member) => members.add(&member.name, member.summary),
                None => members.add_unread(),
            }
        }
        let summary = members.into_library();
        // As glibc's `libdl.a` is, now that its functions have moved.
        let is_empty = library.size() == object::archive::MAGIC.len() as u64;
        if is_empty { Summary { code_size: Some(0), ..summary } } else { summary }
    }

    /// The program is the largest module that has its own memory. Adapters and shims borrow that
    /// memory, and the usual adapter is written in Rust whatever the program's language.
    fn component(&mut self, outer: &Source) -> Summary {
        let parts = component::modules(outer).into_iter();
        let mut modules: Vec<Member> = parts.filter_map(|part| self.member(part)).collect();
        modules.sort_by_key(|module| Reverse((module.has_own_memory, module.size)));
        let (kind, arch, toolchains) = match modules.first() {
            Some(Member { summary: program, .. }) => {
                (program.kind, program.arch, program.toolchains.clone())
            }
            None => (Kind::Library, Some(Arch::Wasm32), Vec::new()),
        };
        let mut members = Members::default();
        for module in modules {
            members.add(&module.name, module.summary);
        }
        let identity = members.into_identity();
        Summary { format: Format::Wasm, kind, arch, code_size: None, toolchains, identity }
    }
}
