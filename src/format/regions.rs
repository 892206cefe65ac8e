//! What places are measured from: each section, and each segment for addresses that no section holds.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use object::{elf, macho};

use super::address_map::{AddressMap, AddressRange};
use super::{Binary, Detail};
use crate::model::{
    Address, Arch, FileOffset, FileRange, Format, Home, Place, SectionKind, Symbol, SymbolKind,
};

/// Linkers write two.
const MAX_THREAD_LOCAL_SECTIONS: usize = 64;

/// What is known of a region's bytes besides its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionContent {
    Mixed,
    /// Only strings of bytes, each ended by NUL.
    Strings,
    /// The template of each thread's variables.
    ThreadLocal,
}

/// A section, or a segment for the addresses that no section holds.
pub struct Region<'a> {
    /// In Mach-O, `segment,section`. Empty for the last region, which stands for no place at all.
    pub name: Cow<'a, [u8]>,
    pub address: Address,
    pub size: u64,
    pub align: u64,
    pub file: FileRange,
    pub kind: SectionKind,
    pub content: RegionContent,
    pub is_compressed: bool,
}

const NOWHERE: Region<'_> = Region {
    name: Cow::Borrowed(b""),
    address: Address(0),
    size: 0,
    align: 1,
    file: FileRange { offset: FileOffset(0), size: 0 },
    kind: SectionKind::Unloaded,
    content: RegionContent::Mixed,
    is_compressed: false,
};

pub(super) struct Regions<'a> {
    list: Vec<Region<'a>>,
    /// Those that take addresses.
    loaded_sections: AddressMap,
    loaded_segments: AddressMap,
    thread_local: Vec<u32>,
    pub contents: Vec<OnceLock<Cow<'a, [u8]>>>,
    pub pages: Vec<OnceLock<Pages>>,
}

/// The parts of a large region that have been read. Each has the start of the next too.
type Pages = Vec<OnceLock<Box<[u8]>>>;

impl<'a> Regions<'a> {
    fn new(binary: &Binary<'a>) -> Self {
        let section_count = binary.sections.len();
        let mut list: Vec<_> = (0..section_count).map(|index| section(binary, index)).collect();
        if binary.is_linked() {
            list.extend((0..binary.segments.len()).map(|index| segment(binary, index)));
        }
        let loaded_sections = by_address(binary, &list, 0..section_count);
        let loaded_segments = by_address(binary, &list, section_count..list.len());
        list.push(NOWHERE);
        let thread_local = (0..list.len() as u32)
            .filter(|index| list[*index as usize].content == RegionContent::ThreadLocal)
            .collect();
        Self {
            contents: list.iter().map(|_| OnceLock::new()).collect(),
            pages: list.iter().map(|_| OnceLock::new()).collect(),
            list,
            loaded_sections,
            loaded_segments,
            thread_local,
        }
    }
}

fn by_address(binary: &Binary<'_>, list: &[Region<'_>], indices: Range<usize>) -> AddressMap {
    if !binary.has_addresses() {
        return AddressMap::default();
    }
    let mut ranges = Vec::new();
    for index in indices {
        let region = &list[index];
        // ELF's `.tbss` takes no addresses: the sections after it use the same ones.
        let is_tbss = binary.format() == Format::Elf
            && region.content == RegionContent::ThreadLocal
            && region.kind == SectionKind::Zeroed;
        if region.size > 0 && region.kind != SectionKind::Unloaded && !is_tbss {
            ranges.push(AddressRange {
                start: region.address,
                size: region.size,
                region: index as u32,
            });
        }
    }
    AddressMap::new(ranges)
}

fn segment<'a>(binary: &Binary<'a>, index: usize) -> Region<'a> {
    let segment = &binary.segments[index];
    let kind = if segment.executable {
        SectionKind::Code
    } else if segment.writable {
        SectionKind::Writable
    } else if segment.file.size == 0 {
        // Mach-O's `__PAGEZERO` holds nothing.
        SectionKind::Unloaded
    } else {
        SectionKind::ReadOnly
    };
    Region {
        name: format!("LOAD{index}").into_bytes().into(),
        address: segment.address,
        size: segment.size,
        file: segment.file,
        kind,
        ..NOWHERE
    }
}

fn section<'a>(binary: &Binary<'a>, index: usize) -> Region<'a> {
    let section = &binary.sections[index];
    let mut name = Cow::Borrowed(section.name);
    let (align, content) = match &binary.detail {
        Detail::Elf(elf) => {
            let header = &elf.sections[index];
            // A linker that mixes strings with other data may leave the flag on the output section.
            let is_pure = header.sh_entsize == 1
                && (elf.is_relocatable() || section.kind == SectionKind::Unloaded);
            let content = if header.sh_flags.contains(elf::SHF_TLS) {
                RegionContent::ThreadLocal
            } else if header.sh_flags.contains(elf::SHF_STRINGS) && is_pure {
                RegionContent::Strings
            } else {
                RegionContent::Mixed
            };
            (header.sh_addralign, content)
        }
        Detail::MachO(macho) => {
            let header = &macho.sections[index];
            name = [header.segment, b",", section.name].concat().into();
            let content = match header.section_type {
                macho::S_CSTRING_LITERALS => RegionContent::Strings,
                macho::S_THREAD_LOCAL_REGULAR | macho::S_THREAD_LOCAL_ZEROFILL => {
                    RegionContent::ThreadLocal
                }
                _ => RegionContent::Mixed,
            };
            (1 << header.align.min(32), content)
        }
        Detail::Coff(coff) => (coff.section_headers[index].coff_alignment(), RegionContent::Mixed),
        Detail::GoObject(object) => object.placement(index, section.kind),
        _ => (binary.pointer_size as u64, RegionContent::Mixed),
    };
    let is_compressed = binary.is_compressed(index);
    let (address, size, file, kind) = (section.address, section.size, section.file, section.kind);
    Region { name, address, size, align: align.max(1), file, kind, content, is_compressed }
}

impl<'a> Binary<'a> {
    #[inline]
    pub(super) fn region_table(&self) -> &Regions<'a> {
        self.regions.get_or_init(|| Regions::new(self))
    }

    /// The sections at their own indices, and then the other regions.
    #[inline]
    pub fn regions(&self) -> &[Region<'a>] {
        &self.region_table().list
    }

    /// The region that `place` lies in.
    #[inline]
    pub fn region(&self, place: Place) -> &Region<'a> {
        &self.regions()[place.region as usize]
    }

    /// Whether no two loaded sections share an address.
    pub fn has_addresses(&self) -> bool {
        match self.detail {
            Detail::MachO(_) | Detail::Xcoff(_) => true,
            Detail::Wasm(_) => false,
            _ => self.is_linked(),
        }
    }

    /// The section that holds `address`, or else the segment.
    #[inline(always)]
    pub fn place_at(&self, address: Address) -> Option<Place> {
        let regions = self.region_table();
        match regions.loaded_sections.place_at(address) {
            None => regions.loaded_segments.place_at(address),
            place => place,
        }
    }

    /// The place so many bytes into a linked ELF file's thread-local block.
    pub fn thread_local_place(&self, offset: u64) -> Option<Place> {
        let address = self.thread_template()?.address.plus(offset);
        let Regions { list, thread_local, .. } = self.region_table();
        thread_local.iter().take(MAX_THREAD_LOCAL_SECTIONS).find_map(|&region| {
            let offset = address.0.checked_sub(list[region as usize].address.0)?;
            (offset < list[region as usize].size).then_some(Place { region, offset })
        })
    }

    /// The place that stands for an address outside every region.
    pub fn nowhere(&self, address: Address) -> Place {
        Place { region: self.regions().len() as u32 - 1, offset: address.0 }
    }

    /// In an object, the distance from an arbitrary start.
    #[inline]
    pub fn address_of(&self, place: Place) -> Address {
        self.region(place).address.plus(place.offset)
    }

    /// `None` where the file stores no bytes for the place, or stores them compressed.
    pub fn file_offset_of(&self, place: Place) -> Option<FileOffset> {
        let region = self.region(place);
        (place.offset < region.file.size && !region.is_compressed)
            .then(|| region.file.offset.plus(place.offset))
    }

    /// Where a defined symbol starts.
    #[inline]
    pub fn place_of(&self, symbol: &Symbol<'_>) -> Option<Place> {
        let mut value = symbol.value;
        if let Detail::Elf(elf) = &self.detail {
            if self.arch == Arch::Arm && symbol.kind == SymbolKind::Function {
                value &= !1;
            }
            if let Home::Section(index) = symbol.home
                && elf.is_relocatable()
            {
                return Some(Place { region: index as u32, offset: value });
            }
            // A linked thread-local symbol counts from the start of the template.
            if symbol.kind == SymbolKind::Tls && symbol.home != Home::Undefined {
                // Neither its section's number, which BOLT leaves stale, nor its address will
                // do: what follows `.tbss` has the same addresses.
                if let Some(place) = self.thread_local_place(value) {
                    return Some(place);
                }
                value = self.thread_template()?.address.plus(value).0;
            }
        }
        match symbol.home {
            Home::Section(index) => {
                let section = &self.sections[index];
                let offset = value.wrapping_sub(section.address.0);
                // A linker gives the symbols that it defines itself any nearby section.
                if offset > section.size
                    && self.is_linked()
                    && let Some(place) = self.place_at(Address(value))
                {
                    return Some(place);
                }
                Some(Place { region: index as u32, offset })
            }
            Home::Image => self.place_at(Address(value)),
            Home::Undefined | Home::Absolute | Home::Common => None,
        }
    }
}
