//! A sample of the functions in `.eh_frame`, spread over the whole table.
//!
//! The first entries belong to the first objects of a link, so they say little about the rest, and
//! the whole table can have tens of megabytes. So this reads short runs of entries at even
//! distances. gimli wants an entry to point back within its own buffer, so each is copied and its
//! pointer changed, and the CIE is handed over beside it.

use std::cell::Cell;
use std::ops::ControlFlow;

use gimli::{
    BaseAddresses, EhFrameHdr, EhFrameOffset, EndianSlice, RunTimeEndian, UnwindSection, Vendor,
};

use super::FrameInstruction;
use super::eh_frame::endian;
use crate::format::Binary;
use crate::model::{Address, Arch, ByteOrder, FileRange, Format};

/// Longer entries are passed over. A function of a megabyte has one of some kilobytes.
const MAX_ENTRY_SIZE: u64 = 64 << 10;
/// How far from a run's nominal start its first entry is looked for.
const MAX_SEEK_DISTANCE: u64 = 512;
/// What is asked of the source at least, so that most runs take one request.
const READ_AHEAD_SIZE: u64 = 512;
/// Few functions have more instructions.
const USUAL_INSTRUCTION_COUNT: usize = 64;

type UnwindTable<'b> = gimli::EhFrame<EndianSlice<'b, RunTimeEndian>>;
type Cie<'b> = gimli::CommonInformationEntry<EndianSlice<'b, RunTimeEndian>, usize>;

/// How much of a table to read. A table that is no larger than all runs together is read whole.
#[derive(Clone, Copy)]
pub struct SampleSize {
    pub runs: u64,
    /// In bytes.
    pub run_size: u64,
}

/// How many of a function's instructions are decoded.
#[derive(Clone, Copy, PartialEq)]
pub enum FramePart {
    Whole,
    /// Up to the first that does not build up an x86 frame. Most come after it.
    X86Prologue,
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
    pub instructions: &'s [FrameInstruction],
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

/// Buffers that serve one function after another.
struct Scratch<'a> {
    /// A function's entry.
    bytes: Vec<u8>,
    /// The last CIE, with its position in the table.
    cie: Option<(u64, Cie<'a>)>,
    instructions: Vec<FrameInstruction>,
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
        part: FramePart,
        mut visit: impl FnMut(&SampledFunction<'_>) -> ControlFlow<()>,
    ) -> f64 {
        let is_whole = self.file.size <= size.runs * size.run_size;
        let size = if is_whole { SampleSize { runs: 1, run_size: self.file.size } } else { size };
        let mut scratch = Scratch {
            bytes: Vec::with_capacity(READ_AHEAD_SIZE as usize),
            cie: None,
            instructions: Vec::with_capacity(USUAL_INSTRUCTION_COUNT),
        };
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
                if let Some(function) = self.function_at(position, header, part, &mut scratch)
                    && visit(&function).is_break()
                {
                    return bytes_read as f64 / self.file.size as f64;
                }
                position += header.size;
            }
        }
        if is_whole { 1.0 } else { bytes_read as f64 / self.file.size as f64 }
    }

    fn bytes(&self, position: u64, size: u64) -> &'a [u8] {
        let (start, recent) = self.recent.get();
        if position >= start && position + size <= start + recent.len() as u64 {
            return &recent[(position - start) as usize..][..size as usize];
        }
        let range = self.file.skip(position).take(size.max(READ_AHEAD_SIZE));
        let bytes = self.binary.surviving_bytes(range);
        self.recent.set((position, bytes));
        &bytes[..bytes.len().min(size as usize)]
    }

    /// None at the table's end, and for words that cannot start an entry.
    fn header_at(&self, position: u64) -> Option<EntryHeader> {
        let words = self.bytes(position, 8);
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

    /// `bytes` as a table of their own, at the address of `position` in this one.
    fn excerpt<'e>(&self, bytes: &'e [u8], position: u64) -> (UnwindTable<'e>, BaseAddresses) {
        let mut table = UnwindTable::new(bytes, endian(self.binary));
        table.set_address_size(self.binary.pointer_size as u8);
        if matches!(self.binary.arch, Arch::Aarch64 | Arch::Arm64e) {
            table.set_vendor(Vendor::AArch64);
        }
        (table, BaseAddresses::default().set_eh_frame(self.address.plus(position).0))
    }

    fn cie_at(&self, position: u64) -> Option<Cie<'a>> {
        let size = self.header_at(position)?.size;
        if size > MAX_SEEK_DISTANCE {
            return None;
        }
        let (table, bases) = self.excerpt(self.bytes(position, size), position);
        table.cie_from_offset(&bases, EhFrameOffset(0)).ok()
    }

    fn function_at<'s>(
        &self,
        position: u64,
        header: EntryHeader,
        part: FramePart,
        scratch: &'s mut Scratch<'a>,
    ) -> Option<SampledFunction<'s>> {
        /// From the pointer's own place to the start of the copy.
        const DISTANCE_TO_CIE: u32 = 4;
        let cie_position = header.cie?;
        if scratch.cie.as_ref().is_none_or(|(held, _)| *held != cie_position) {
            scratch.cie = Some((cie_position, self.cie_at(cie_position)?));
        }
        let (_, cie) = scratch.cie.as_ref()?;
        if header.size > MAX_ENTRY_SIZE {
            return None;
        }
        scratch.bytes.clear();
        scratch.bytes.extend_from_slice(self.bytes(position, header.size));
        scratch.bytes.get_mut(4..8)?.copy_from_slice(&match self.binary.byte_order {
            ByteOrder::Little => DISTANCE_TO_CIE.to_le_bytes(),
            ByteOrder::Big => DISTANCE_TO_CIE.to_be_bytes(),
        });

        let (table, bases) = self.excerpt(&scratch.bytes, position);
        let fde =
            table.fde_from_offset(&bases, EhFrameOffset(0), |_, _, _| Ok(cie.clone())).ok()?;
        scratch.instructions.clear();
        let mut instructions = fde.instructions(&table, &bases);
        let mut frame_size = 0;
        loop {
            let instruction = match &instructions.next() {
                Ok(Some(instruction)) => FrameInstruction::of(instruction),
                Ok(None) => break,
                Err(_) => return None,
            };
            scratch.instructions.push(instruction);
            match instruction {
                _ if part == FramePart::Whole => {}
                FrameInstruction::DefCfaOffset { offset } if offset > frame_size => {
                    frame_size = offset;
                }
                FrameInstruction::AdvanceLoc
                | FrameInstruction::Offset { .. }
                | FrameInstruction::DefCfaRegister { .. } => {}
                _ => break,
            }
        }
        Some(SampledFunction {
            start: Address(fde.initial_address()),
            size: fde.len(),
            code_alignment: fde.cie().code_alignment_factor(),
            data_alignment: fde.cie().data_alignment_factor(),
            instructions: &scratch.instructions,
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
        let part = FrameTable::of(&binary).unwrap().sample(SIZE, FramePart::Whole, |function| {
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
