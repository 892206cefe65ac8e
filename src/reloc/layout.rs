//! Where each section is taken to lie.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use foldhash::HashMap;

use crate::arch::{Isa, ThreadLayout};
use crate::format::{Binary, Region, RegionContent, ThreadTemplate};
use crate::model::{Address, Format, Place, SectionKind};

/// Not 0, so that an address cannot be mistaken for an offset.
const DEFAULT_START: u64 = 0x1_0000;

/// The addresses that the user chose.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub section_starts: HashMap<Vec<u8>, u64>,
    pub symbols: HashMap<Vec<u8>, u64>,
    /// Where a linked image is loaded, or the image base for an object's image-relative records.
    pub base: Option<u64>,
}

impl Placement {
    /// The names among `section_starts` that the binary has.
    pub fn placed_in(&self, binary: &Binary<'_>) -> BTreeSet<Vec<u8>> {
        let regions = binary.regions().iter().filter(|_| !self.section_starts.is_empty());
        regions.filter_map(|region| self.name_for(region, binary.format())).map(Vec::from).collect()
    }

    /// The name under which a section was given an address. A Mach-O section may go without its segment.
    fn name_for<'a>(&self, region: &'a Region<'_>, format: Format) -> Option<&'a [u8]> {
        if self.section_starts.contains_key(&*region.name) {
            return Some(&region.name);
        }
        if format != Format::MachO {
            return None;
        }
        let short = region.name.rsplit(|byte| *byte == b',').next()?;
        self.section_starts.contains_key(short).then_some(short)
    }
}

/// The thread-local variables of a program.
#[derive(Clone, Copy)]
pub struct ThreadBlock {
    /// The address of their template.
    pub start: u64,
    /// Where the thread pointer is, from the start of a thread's copy.
    pub pointer: i64,
}

/// The address of each region.
pub struct Layout {
    starts: Vec<u64>,
    /// The start of the output section that each region would become part of, unless only a link can tell.
    group_starts: Vec<Option<u64>>,
    pub thread_block: Option<ThreadBlock>,
    /// What the loader adds to each address of the image.
    pub slide: Option<u64>,
    pub image_base: u64,
}

impl Layout {
    /// Fails if the placement asks for what the kind of file does not allow.
    pub fn new(binary: &Binary<'_>, placement: &Placement) -> Result<Self> {
        let (starts, image_base, slide);
        if binary.is_linked() {
            ensure!(
                placement.section_starts.is_empty(),
                "--section-start is for objects; a linked file takes --base"
            );
            starts = binary.regions().iter().map(|region| region.address.0).collect();
            image_base = binary.image_base().0;
            slide = placement.base.map(|base| base.wrapping_sub(image_base));
            ensure!(
                binary.is_movable() || slide.unwrap_or(0) == 0,
                "it can only be loaded at {image_base:#x}"
            );
        } else {
            let has_image = matches!(binary.format(), Format::Coff | Format::GoObject);
            ensure!(
                placement.base.is_none() || has_image,
                "--base is for linked files; an object takes --section-start"
            );
            starts = place_sections(binary, placement);
            image_base = placement.base.unwrap_or(0);
            slide = None;
        }
        let group_starts = group_starts(binary, placement, &starts);
        let thread_block = thread_block(binary, &starts);
        Ok(Self { starts, group_starts, thread_block, slide, image_base })
    }

    /// Before any slide.
    #[inline]
    pub fn address(&self, place: Place) -> u64 {
        self.starts[place.region as usize].wrapping_add(place.offset)
    }

    /// The start of the output section that a region would become part of.
    pub fn group_start(&self, region: u32) -> Option<u64> {
        self.group_starts[region as usize]
    }
}

fn aligned(address: u64, region: &Region<'_>) -> u64 {
    address.checked_next_multiple_of(region.align).unwrap_or(address)
}

/// The addresses that the user gave. Sections of one name, such as COMDATs, follow one another.
fn chosen_starts(binary: &Binary<'_>, placement: &Placement) -> Vec<Option<u64>> {
    let mut next_of_name = HashMap::default();
    let chosen = binary.regions().iter().map(|region| {
        let name = placement.name_for(region, binary.format())?;
        let start = match next_of_name.get(name) {
            Some(next) => aligned(*next, region),
            None => placement.section_starts[name],
        };
        next_of_name.insert(name, start.wrapping_add(region.size));
        Some(start)
    });
    chosen.collect()
}

/// Each loaded section follows the one before it, and steps over those that the user placed.
fn place_sections(binary: &Binary<'_>, placement: &Placement) -> Vec<u64> {
    let chosen = chosen_starts(binary, placement);
    let mut starts: Vec<u64> = chosen.iter().map(|start| start.unwrap_or(0)).collect();
    // A Wasm module numbers its own memory.
    if binary.format() == Format::Wasm {
        return starts;
    }
    let regions = binary.regions().iter().enumerate();
    let mut loaded: Vec<_> =
        regions.filter(|(_, region)| region.kind != SectionKind::Unloaded).collect();
    let mut taken: Vec<Range<u64>> = loaded
        .iter()
        .filter_map(|(index, region)| {
            chosen[*index].map(|start| start..start.saturating_add(region.size))
        })
        .collect();
    taken.sort_by_key(|range| range.start);

    loaded.sort_by_key(|(_, region)| {
        let is_thread_local = region.content == RegionContent::ThreadLocal;
        let goes_by_kind = is_thread_local || binary.format() == Format::GoObject;
        (is_thread_local, if goes_by_kind { region.kind as u8 } else { 0 })
    });
    let mut next = placement.base.unwrap_or(0).wrapping_add(DEFAULT_START);
    for (index, region) in loaded {
        starts[index] = chosen[index].unwrap_or_else(|| first_free(next, region, &taken));
        next = starts[index].wrapping_add(region.size);
    }
    starts
}

/// The first address from `next` on at which the region overlaps none of `taken`, which is ascending.
fn first_free(next: u64, region: &Region<'_>, taken: &[Range<u64>]) -> u64 {
    let mut start = aligned(next, region);
    let first = taken.partition_point(|range| range.start < start).saturating_sub(1);
    for range in &taken[first..] {
        if range.start >= start.saturating_add(region.size) {
            break;
        }
        start = aligned(start.max(range.end), region);
    }
    start
}

/// COFF joins sections whose names agree up to a `$`, and Go joins symbols of one kind.
fn group_starts(binary: &Binary<'_>, placement: &Placement, starts: &[u64]) -> Vec<Option<u64>> {
    let format = binary.format();
    if !matches!(format, Format::Coff | Format::GoObject) {
        return starts.iter().copied().map(Some).collect();
    }
    let group = |region: &'_ Region<'_>| match format {
        Format::Coff => (None, Some(coff_group(region).to_vec())),
        _ => (Some(region.kind as u8), None),
    };
    let mut lowest = HashMap::default();
    for (region, start) in binary.regions().iter().zip(starts) {
        lowest
            .entry(group(region))
            .and_modify(|lowest: &mut u64| *lowest = (*lowest).min(*start))
            .or_insert(*start);
    }
    let start = |region: &Region<'_>| match region.kind {
        // Go's linker joins the debug data of all packages, so an offset into it has to be given.
        SectionKind::Unloaded if format == Format::GoObject => {
            placement.name_for(region, format).map(|_| 0)
        }
        _ => Some(lowest[&group(region)]),
    };
    let mut group_starts: Vec<Option<u64>> = binary.regions().iter().map(start).collect();
    if format == Format::Coff {
        for (index, offset) in offsets_once_joined(binary, placement) {
            group_starts[index] = Some(starts[index].wrapping_sub(offset));
        }
    }
    group_starts
}

/// By default other sections lie between the parts of a COFF group, but a linker puts them side by side
/// in the order of their names. Gives each part's number with its offset there, unless the user placed a part.
fn offsets_once_joined(binary: &Binary<'_>, placement: &Placement) -> Vec<(usize, u64)> {
    let regions = binary.regions().iter().enumerate();
    let mut parts: Vec<_> =
        regions.filter(|(_, part)| part.kind != SectionKind::Unloaded).collect();
    parts.sort_by_key(|(_, part)| (coff_group(part), &part.name));
    let mut offsets = Vec::new();
    for group in parts.chunk_by(|(_, one), (_, other)| coff_group(one) == coff_group(other)) {
        if group.iter().any(|(_, part)| placement.name_for(part, Format::Coff).is_some()) {
            continue;
        }
        let mut next = 0;
        for (index, part) in group {
            let offset = aligned(next, part);
            offsets.push((*index, offset));
            next = offset.wrapping_add(part.size);
        }
    }
    offsets
}

/// The name of the output section.
fn coff_group<'r>(region: &'r Region<'_>) -> &'r [u8] {
    region.name.split(|byte| *byte == b'$').next().unwrap_or_default()
}

/// An object's thread-local sections are taken for all that its program has.
fn object_template(binary: &Binary<'_>, starts: &[u64]) -> Option<ThreadTemplate> {
    let placed = binary.regions().iter().zip(starts);
    let sections = placed.filter(|(region, _)| region.content == RegionContent::ThreadLocal);
    let start = sections.clone().map(|(_, start)| *start).min()?;
    let end = sections.clone().map(|(region, start)| start.saturating_add(region.size)).max()?;
    let align = sections.map(|(region, _)| region.align).max()?;
    Some(ThreadTemplate { address: Address(start), size: end - start, align })
}

/// The variable of a linked program at so many bytes from the thread pointer.
pub fn thread_variable_at(binary: &Binary<'_>, offset: u64) -> Option<Place> {
    let block = thread_block(binary, &[])?;
    binary.thread_local_place(offset.wrapping_add_signed(block.pointer))
}

fn thread_block(binary: &Binary<'_>, starts: &[u64]) -> Option<ThreadBlock> {
    let template = if binary.is_linked() && binary.format() == Format::Elf {
        binary.thread_template()
    } else {
        object_template(binary, starts)
    };
    let ThreadTemplate { address: Address(start), size, align } = template?;
    let padding = |distance: u64| distance & (align.max(1) - 1);
    let pointer = match Isa::of(binary.arch).thread_layout {
        ThreadLayout::Below => size.wrapping_add(padding(start.wrapping_add(size).wrapping_neg())),
        ThreadLayout::AfterHeader(header) => {
            header.wrapping_add(padding(start.wrapping_sub(header))).wrapping_neg()
        }
        ThreadLayout::Biased(bias) => bias.wrapping_sub(padding(start)),
    };
    Some(ThreadBlock { start, pointer: pointer as i64 })
}
