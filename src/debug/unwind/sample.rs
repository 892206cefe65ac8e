//! A sample of the functions in `.eh_frame`, spread over the whole table.
//!
//! The first entries belong to the first objects of a link, so they say little about the rest, and
//! the whole table can have tens of megabytes. So this reads short runs of entries at even
//! distances.

use std::cell::Cell;
use std::ops::ControlFlow;

use gimli::{BaseAddresses, EhFrame, EhFrameHdr, EhFrameOffset, UnwindSection};

use super::eh_frame::endian;
use super::{FrameInstruction, FrameInstructions};
use crate::arch::sign_extend;
use crate::format::Binary;
use crate::model::{Address, FileRange, Format};

/// An entry starts with its length and the distance to its CIE.
const HEADER_SIZE: u64 = 8;
/// Longer entries are passed over. A function of a megabyte has one of some kilobytes.
const MAX_ENTRY_SIZE: u64 = 64 << 10;
/// How far from a run's nominal start its first entry is looked for.
const MAX_SEEK_DISTANCE: u64 = 512;
/// What is asked of the source at least, so that most runs take one request.
const READ_AHEAD_SIZE: u64 = 512;

/// How much of a table to read. A table that is no larger than all runs together is read whole.
#[derive(Clone, Copy)]
pub struct SampleSize {
    pub runs: u64,
    /// In bytes.
    pub run_size: u64,
}

/// What the table says of one function.
pub struct SampledFunction<'s> {
    /// Meaningless in an object, where a relocation supplies it.
    pub start: Address,
    /// In bytes. Zero in an object whose linker may still shorten code, as for RISC-V.
    pub size: u64,
    pub code_alignment: u64,
    pub data_alignment: i64,
    /// Its own instructions, without those of its CIE.
    pub instructions: FrameInstructions<'s>,
}

impl SampledFunction<'_> {
    /// Whether `wanted` is among its instructions.
    pub fn has(&self, wanted: FrameInstruction) -> bool {
        self.instructions.clone().any(|instruction| instruction == wanted)
    }
}

/// A binary's `.eh_frame`, of which nothing has been read yet.
pub struct FrameTable<'b, 'a> {
    binary: &'b Binary<'a>,
    file: FileRange,
    address: Address,
    /// The bytes that were asked of the source last, with their position in the table.
    recent: Cell<(u64, &'a [u8])>,
}

/// The two words that start an entry.
#[derive(Clone, Copy)]
struct EntryHeader {
    /// With the header.
    size: u64,
    /// Where the entry's CIE starts in the table. None if the entry is a CIE itself.
    cie: Option<u64>,
}

/// What the entries of several functions share.
#[derive(Clone, Copy)]
struct Cie {
    /// In the table.
    position: u64,
    code_alignment: u64,
    data_alignment: i64,
    /// The bytes that a function's address takes, and its size.
    address_width: usize,
    /// An address counts from its own place.
    is_relative: bool,
    /// Each entry has a block of data before its instructions.
    has_augmentation: bool,
}

impl<'b, 'a> FrameTable<'b, 'a> {
    /// Without section headers the table is found through its index, `.eh_frame_hdr`.
    pub fn of(binary: &'b Binary<'a>) -> Option<Self> {
        // PE cuts a section's name to eight bytes.
        let mut sections = binary.sections.iter();
        let named = sections
            .find(|section| matches!(section.name, b".eh_frame" | b"__eh_frame" | b".eh_fram"));
        if let Some(section) = named {
            let file = binary.source.clip(section.file);
            return Some(Self { binary, file, address: section.address, recent: Cell::default() });
        }
        if binary.format() != Format::Elf || !binary.sections.is_empty() {
            return None;
        }
        let index = binary.as_elf()?.program_header(object::elf::PT_GNU_EH_FRAME)?;
        let bases = BaseAddresses::default().set_eh_frame_hdr(index.p_vaddr.0);
        let header = EhFrameHdr::new(binary.surviving_bytes(index.file.take(64)), endian(binary));
        let header = header.parse(&bases, binary.pointer_size as u8).ok()?;
        let address = Address(header.eh_frame_ptr().direct().ok()?);
        let file = binary.source.clip(binary.file_range_at(address)?);
        Some(Self { binary, file, address, recent: Cell::default() })
    }

    /// Shows `visit` the sampled functions in the table's order, until it breaks. Returns the part
    /// of the table that was read, from 0 to 1. Entries that make no sense are left out.
    pub fn sample(
        &self,
        size: SampleSize,
        mut visit: impl FnMut(&SampledFunction<'_>) -> ControlFlow<()>,
    ) -> f64 {
        let is_whole = self.file.size <= size.runs * size.run_size;
        let size = if is_whole { SampleSize { runs: 1, run_size: self.file.size } } else { size };
        let mut last_cie = None;
        let (mut position, mut bytes_read) = (0, 0);
        for run in 0..size.runs {
            let start = self.file.size / size.runs * run;
            if position < start {
                let Some(first) = self.entry_after(start) else { continue };
                position = first;
            }
            while position < start + size.run_size
                && let Some(header) = self.header_at(position)
            {
                bytes_read += header.size;
                if let Some(function) = self.function_at(position, header, &mut last_cie)
                    && visit(&function).is_break()
                {
                    return bytes_read as f64 / self.file.size as f64;
                }
                position += header.size;
            }
        }
        if is_whole { 1.0 } else { bytes_read as f64 / self.file.size as f64 }
    }

    #[inline]
    fn bytes(&self, position: u64, size: u64) -> &'a [u8] {
        let (start, recent) = self.recent.get();
        if position >= start && position + size <= start + recent.len() as u64 {
            return &recent[(position - start) as usize..][..size as usize];
        }
        self.read_ahead(position, size)
    }

    fn read_ahead(&self, position: u64, size: u64) -> &'a [u8] {
        let range = self.file.skip(position).take(size.max(READ_AHEAD_SIZE));
        let bytes = self.binary.surviving_bytes(range);
        self.recent.set((position, bytes));
        &bytes[..bytes.len().min(size as usize)]
    }

    /// None at the table's end, and for words that cannot start an entry.
    #[inline]
    fn header_at(&self, position: u64) -> Option<EntryHeader> {
        let words = self.bytes(position, HEADER_SIZE);
        let length = self.binary.byte_order.read(words, 0, 4)?;
        let distance_to_cie = self.binary.byte_order.read(words, 4, 4)?;
        if length < 8 || position + 4 + length > self.file.size {
            return None;
        }
        let cie = match distance_to_cie {
            0 => None,
            distance => Some((position + 4).checked_sub(distance)?),
        };
        Some(EntryHeader { size: 4 + length, cie })
    }

    /// Nothing marks where an entry starts. But other bytes hardly ever read as two entries in a
    /// row that point back at the same CIE.
    fn entry_after(&self, start: u64) -> Option<u64> {
        let starts_entry = |position: u64| {
            let Some(first) = self.header_at(position) else { return false };
            first.cie.is_some()
                && first.size <= MAX_SEEK_DISTANCE
                && self.header_at(position + first.size).is_some_and(|next| next.cie == first.cie)
        };
        let candidates = start.next_multiple_of(4)..start + MAX_SEEK_DISTANCE;
        candidates.step_by(4).find(|position| starts_entry(*position))
    }

    /// None also for forms of addresses that no assembler writes.
    fn cie_at(&self, position: u64) -> Option<Cie> {
        let size = self.header_at(position)?.size;
        if size > MAX_SEEK_DISTANCE {
            return None;
        }
        let mut table = EhFrame::new(self.bytes(position, size), endian(self.binary));
        table.set_address_size(self.binary.pointer_size as u8);
        let bases = BaseAddresses::default().set_eh_frame(self.address.plus(position).0);
        let cie = table.cie_from_offset(&bases, EhFrameOffset(0)).ok()?;
        let encoding = cie.fde_address_encoding().unwrap_or(gimli::DW_EH_PE_absptr);
        Some(Cie {
            position,
            code_alignment: cie.code_alignment_factor(),
            data_alignment: cie.data_alignment_factor(),
            address_width: match encoding.format() {
                gimli::DW_EH_PE_absptr => self.binary.pointer_size,
                gimli::DW_EH_PE_udata4 | gimli::DW_EH_PE_sdata4 => 4,
                gimli::DW_EH_PE_udata8 | gimli::DW_EH_PE_sdata8 => 8,
                _ => return None,
            },
            is_relative: encoding.application() == gimli::DW_EH_PE_pcrel,
            has_augmentation: cie.augmentation().is_some(),
        })
    }

    fn function_at(
        &self,
        position: u64,
        header: EntryHeader,
        last_cie: &mut Option<Cie>,
    ) -> Option<SampledFunction<'a>> {
        let cie_position = header.cie?;
        let cie = match *last_cie {
            Some(cie) if cie.position == cie_position => cie,
            _ => *last_cie.insert(self.cie_at(cie_position)?),
        };
        if header.size > MAX_ENTRY_SIZE {
            return None;
        }
        let (order, width) = (self.binary.byte_order, cie.address_width);
        let fields = self.bytes(position, header.size).get(HEADER_SIZE as usize..)?;
        let mut start = Address(order.read(fields, 0, width)?);
        if cie.is_relative {
            let distance = sign_extend(start.0, 8 * width as u8);
            start = self.address.plus(position + HEADER_SIZE).plus(distance as u64);
        }
        let rest = fields.get(2 * width..)?;
        Some(SampledFunction {
            start,
            size: order.read(fields, width, width)?,
            code_alignment: cie.code_alignment,
            data_alignment: cie.data_alignment,
            instructions: if cie.has_augmentation {
                FrameInstructions::after_block(rest)?
            } else {
                FrameInstructions::new(rest)
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use object::write::Object;
    use object::{Architecture, BinaryFormat, Endianness, SectionKind};
    use proptest::prelude::*;

    use super::*;
    use crate::source::Source;

    const SIZE: SampleSize = SampleSize { runs: 4, run_size: 48 };

    /// GNU as's CIE for x86-64, then functions whose sizes count up from 1.
    fn table(functions: u32) -> Vec<u8> {
        let mut table = hex::decode("1400000000000000017a5200017810011b0c070890010000").unwrap();
        for size in 1..=functions {
            let words = [20, table.len() as u32 + 4, 0, size];
            table.extend(words.into_iter().flat_map(u32::to_le_bytes));
            table.extend(hex::decode("00410e1086020000").unwrap());
        }
        table
    }

    fn sampled_sizes(table: &[u8]) -> (Vec<u64>, f64) {
        let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
        let section = object.add_section(vec![], b".eh_frame".to_vec(), SectionKind::ReadOnlyData);
        object.append_section_data(section, table, 8);
        let source = Source::from_bytes(object.write().unwrap());
        let binary = Binary::parse(&source).unwrap();
        let mut sizes = Vec::new();
        let part = FrameTable::of(&binary).unwrap().sample(SIZE, |function| {
            sizes.push(function.size);
            ControlFlow::Continue(())
        });
        (sizes, part)
    }

    #[test]
    fn small_table_is_read_whole() {
        assert_eq!(sampled_sizes(&table(5)), (vec![1, 2, 3, 4, 5], 1.0));
    }

    #[test]
    fn large_table_is_read_in_runs_at_even_distances() {
        assert_eq!(sampled_sizes(&table(399)), (vec![1, 100, 101, 200, 201, 300, 301], 0.02));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn damaged_table_gives_no_more_functions_than_it_has(position in 0..504usize, byte: u8) {
            let mut table = table(20);
            table[position] = byte;
            let (sizes, part) = sampled_sizes(&table);
            prop_assert!(sizes.len() <= 20 && part <= 1.0);
        }
    }
}
