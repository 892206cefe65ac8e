//! Source lines from a PDB file, through pdb-addr2line.

use std::{fmt, io};

use anyhow::{Result, ensure};
use pdb_addr2line::pdb::{self, FallibleIterator, PDB, SourceSlice, SourceView, SymbolData};
use pdb_addr2line::{Context, ContextPdbData, TypeFormatterFlags};

use super::contained::contained;
use super::{DebugNote, DebugSources, Frame};
use crate::debug::files::{DebugSearch, PdbReference, Request};
use crate::format::Binary;
use crate::model::{Binding, FileRange, Home, Symbol, SymbolKind};
use crate::scan::Origin;
use crate::source::Source;

pub type PdbData = ContextPdbData<'static, 'static, PdbFile>;

pub struct PdbLines<'l> {
    context: Context<'l, 'static>,
    origin: &'l Origin,
    sources: &'l DebugSources<'l>,
}

impl<'l> PdbLines<'l> {
    /// `None`, with a note, if the PDB is missing, stale or damaged.
    pub fn new(search: &'l DebugSearch, sources: &'l DebugSources<'l>) -> Option<Self> {
        let Some(file) = &search.file else {
            sources.note(DebugNote::Missing(search.failure("its PDB")));
            return None;
        };
        let load = || -> Result<Context<'l, 'static>> {
            let data = ContextPdbData::try_from_pdb(open(&file.source)?)?;
            let flags = TypeFormatterFlags::default() | TypeFormatterFlags::NO_ARGUMENTS;
            Ok(sources.pdb.get_or_init(|| data).make_context_with_formatter_flags(flags)?)
        };
        let context =
            contained(load).map_err(|cause| sources.note_damage(&file.origin, cause)).ok()?;
        Some(Self { context, origin: &file.origin, sources })
    }

    /// For the instruction `offset` bytes into the image.
    pub fn frames(&self, offset: u64) -> Vec<Frame> {
        let Ok(offset) = u32::try_from(offset) else { return Vec::new() };
        let found = contained(|| Ok(self.context.find_frames(offset)?)).unwrap_or_else(|cause| {
            self.sources.note_damage(self.origin, cause);
            None
        });
        let convert = |frame: pdb_addr2line::Frame<'_>| Frame {
            function: frame.function.map(String::into_bytes),
            file: frame.file.map(String::from),
            // Compilers give these numbers to code that belongs to no line.
            line: frame.line.filter(|line| ![0, 0xf0_0f00, 0xfe_efee].contains(line)),
        };
        found.into_iter().flat_map(|function| function.frames).map(convert).collect()
    }
}

/// Seeks the PDB that `reference` names.
pub fn search(reference: &PdbReference<'_>, sources: &DebugSources<'_>) -> DebugSearch {
    let request = Request::for_pdb(reference, |source| contained(|| check(source, reference)));
    sources.finder.search(&request, sources.origin)
}

/// Appends the functions that the PDB in `source` describes. Its public symbols are left out: they
/// have no sizes, and would seem to cover whatever lies between them.
pub fn read_functions<'a>(
    binary: &'a Binary<'_>,
    source: &Source,
    functions: &mut Vec<Symbol<'a>>,
) -> Result<()> {
    let mut file = open(source)?;
    let (information, addresses) = (file.debug_information()?, file.address_map()?);
    let mut modules = information.modules()?;
    let mut bytes_read = 0;
    while let Some(module) = modules.next()? {
        let Some(contents) = file.module_info(&module)? else { continue };
        let mut symbols = contents.symbols()?;
        while let Some(symbol) = symbols.next()? {
            bytes_read += symbol.raw_bytes().len() as u64;
            ensure!(bytes_read <= source.size(), "its modules share their symbols");
            if symbol.starts_scope()
                && let Ok(SymbolData::Procedure(function)) = symbol.parse()
                && let Some(start) = function.offset.to_rva(&addresses)
                && function.len > 0
            {
                functions.push(Symbol {
                    name: binary.keep_name(function.name.as_bytes()),
                    value: binary.image_base().plus(start.0.into()).0,
                    size: function.len.into(),
                    home: Home::Image,
                    kind: SymbolKind::Function,
                    binding: if function.global { Binding::Global } else { Binding::Local },
                    ..Symbol::PLACEHOLDER
                });
            }
        }
    }
    Ok(())
}

fn open(source: &Source) -> Result<PDB<'static, PdbFile>> {
    Ok(PDB::open(PdbFile(source.window(source.whole())))?)
}

fn check(source: &Source, reference: &PdbReference<'_>) -> Result<()> {
    let mut file = open(source)?;
    let information = file.pdb_information()?;
    let guid = information.guid.as_bytes();
    ensure!(
        *guid == reference.guid,
        "its GUID is {}, and not {}",
        hex::encode_upper(guid),
        hex::encode_upper(reference.guid)
    );
    // Tools that add to a PDB raise the first age, but leave the one that the linker wrote.
    let age = file.debug_information()?.age().unwrap_or(information.age);
    ensure!(age == reference.age, "its age is {age}, and not {}", reference.age);
    Ok(())
}

pub struct PdbFile(Source);

impl fmt::Debug for PdbFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a PDB of {} bytes", self.0.size())
    }
}

#[derive(Debug)]
struct PdbStream(Vec<u8>);

impl SourceView<'_> for PdbStream {
    fn as_slice(&self) -> &[u8] {
        &self.0
    }
}

impl pdb::Source<'static> for PdbFile {
    fn view(
        &mut self,
        slices: &[SourceSlice],
    ) -> io::Result<Box<dyn SourceView<'static> + Send + Sync>> {
        let mut bytes = Vec::new();
        for slice in slices {
            let range = FileRange::new(slice.offset, slice.size as u64);
            bytes.extend(self.0.to_vec(range).map_err(io::Error::other)?);
            // A stream may list one page again and again.
            if bytes.len() as u64 > self.0.size() {
                return Err(io::Error::other("a stream is larger than the file"));
            }
        }
        Ok(Box::new(PdbStream(bytes)))
    }
}
