//! Whole DWARF sections in memory, decompressed and relocated, as gimli wants them.

use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use elsa::FrozenVec;
use gimli::{RelocateReader, SectionId, UnitType};
use rayon::prelude::*;

use crate::debug::relocate::Relocator;
use crate::debug::sections::{self, Bytes, DwarfSections, SectionSet};
use crate::format::Binary;
use crate::model::terminal_text;

/// Variables, types and macros have further sections, which lines do not need.
const NEEDED: [SectionId; 12] = [
    SectionId::DebugInfo,
    SectionId::DebugStr,
    SectionId::DebugLine,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStrOffsets,
    SectionId::DebugCuIndex,
    SectionId::DebugTuIndex,
];

/// A package's index cuts these into the parts of each unit too, which fails if they are missing.
const INDEXED: [SectionId; 5] = [
    SectionId::DebugLoc,
    SectionId::DebugLocLists,
    SectionId::DebugMacinfo,
    SectionId::DebugMacro,
    SectionId::DebugTypes,
];

pub type DwarfReader<'l> = RelocateReader<Bytes<'l>, ZeroAddress<'l>>;

/// What an address of 0 is read as.
///
/// A linker leaves the DWARF of a function that it drops, with 0 for its address. A long one then
/// covers live code near the start of a position-independent program, and gets its lines. DWARF's
/// own mark for dropped code is the highest address, which gimli passes over.
#[derive(Clone, Copy, Debug)]
pub struct ZeroAddress<'l>(&'l AtomicU64);

impl gimli::Relocate for ZeroAddress<'_> {
    #[inline]
    fn relocate_address(&self, _: usize, value: u64) -> gimli::Result<u64> {
        Ok(if value == 0 { self.0.load(Ordering::Relaxed) } else { value })
    }

    #[inline]
    fn relocate_offset(&self, _: usize, value: usize) -> gimli::Result<usize> {
        Ok(value)
    }
}

/// Keeps the sections of all files that one binary's lines come from. They are copies, so that
/// thousands of `.dwo` files need not stay open.
#[derive(Default)]
pub struct SectionLoader {
    buffers: FrozenVec<Vec<u8>>,
    zero_address: AtomicU64,
}

/// The sections of one file.
pub struct LoadedSections<'l> {
    list: Vec<(SectionId, &'l [u8])>,
    endian: gimli::RunTimeEndian,
    zero_address: &'l AtomicU64,
}

impl SectionLoader {
    /// Decompresses the sections side by side.
    pub fn load(&self, file: &Binary<'_>, family: SectionSet) -> Result<LoadedSections<'_>> {
        let sections = DwarfSections::of(file);
        let index_of = |id| match id {
            SectionId::DebugInfo => {
                sections.all(family, id).find(|index| !holds_a_type(file, *index))
            }
            SectionId::DebugCuIndex | SectionId::DebugTuIndex => {
                sections.first(SectionSet::Main, id)
            }
            _ => None,
        };
        let is_package = index_of(SectionId::DebugCuIndex).is_some();
        let (ids, indices): (Vec<SectionId>, Vec<usize>) = NEEDED
            .into_iter()
            .chain(INDEXED.into_iter().filter(|_| is_package))
            .filter_map(|id| Some((id, index_of(id).or(sections.first(family, id))?)))
            .unzip();
        let contents: Vec<_> = indices.par_iter().map(|index| contents(file, *index)).collect();
        let relocator = Relocator::new(file, &indices);
        let mut list = Vec::new();
        for ((id, index), bytes) in ids.into_iter().zip(indices).zip(contents) {
            let name = terminal_text(file.sections[index].name);
            let mut bytes = bytes.with_context(|| format!("section {name}"))?;
            if let Some(relocator) = &relocator {
                relocator.apply(index, 0, &mut bytes);
            }
            list.push((id, self.buffers.push_get(bytes)));
        }
        Ok(LoadedSections {
            list,
            endian: sections::endian(file),
            zero_address: &self.zero_address,
        })
    }

    /// From here on, code at address 0 counts as dropped. This must wait until the units' root
    /// entries are read, because there 0 is the usual base for a list of ranges.
    pub fn drop_code_at_zero(&self, address_size: usize) {
        self.zero_address.store(u64::MAX >> (64 - 8 * address_size), Ordering::Relaxed);
    }
}

impl<'l> LoadedSections<'l> {
    /// Empty for a section that the file lacks.
    pub fn reader(&self, id: SectionId) -> DwarfReader<'l> {
        static ZERO: AtomicU64 = AtomicU64::new(0);
        let bytes = self.list.iter().find(|(own, _)| *own == id).map(|(_, bytes)| *bytes);
        // Two zeros end a list in these.
        let ends_with_zeros = matches!(id, SectionId::DebugRanges | SectionId::DebugAranges);
        let zero_address = ZeroAddress(if ends_with_zeros { &ZERO } else { self.zero_address });
        RelocateReader::new(Bytes::new(bytes.unwrap_or_default(), self.endian), zero_address)
    }

    pub fn dwarf(&self) -> Result<gimli::Dwarf<DwarfReader<'l>>> {
        gimli::Dwarf::load(|id| Ok(self.reader(id)))
    }
}

fn contents(file: &Binary<'_>, index: usize) -> Result<Vec<u8>> {
    if !file.is_compressed(index) {
        return file.source.to_vec(sections::stored_range(file, index));
    }
    let mut bytes = Vec::new();
    file.section_reader(index)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// An object has a `.debug_info` of its own for each type unit.
fn holds_a_type(file: &Binary<'_>, index: usize) -> bool {
    if file.is_linked() {
        return false;
    }
    let bytes = Bytes::new(file.contents(index as u32), sections::endian(file));
    let first = gimli::DebugInfo::from(bytes).units().next().ok().flatten();
    first.is_some_and(|unit| {
        matches!(unit.type_(), UnitType::Type { .. } | UnitType::SplitType { .. })
    })
}
