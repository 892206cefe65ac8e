//! Programs that a binary carries as data. Their strings say nothing of who built their carrier.

use crate::evidence::Hits;
use crate::format::Binary;
use crate::model::{FileOffset, FileRange};

/// How ELF and Mach-O files start, and PE files from Microsoft's, Borland's and LLVM's linkers.
pub const MAGICS: [&[u8]; 10] = [
    // With each class and byte order, and the version.
    b"\x7fELF\x01\x01\x01",
    b"\x7fELF\x01\x02\x01",
    b"\x7fELF\x02\x01\x01",
    b"\x7fELF\x02\x02\x01",
    // For x86-64 and for Arm.
    b"\xcf\xfa\xed\xfe\x07\0\0",
    b"\xcf\xfa\xed\xfe\x0c\0\0",
    // With the size of the program for DOS. Early Go also counts relocations for it.
    b"MZ\x90\0\x03\0\0",
    b"MZ\x90\0\x03\0\x04",
    b"MZP\0\x02\0\0",
    b"MZx\0\x01\0\0",
];
/// Further magic numbers in one file are taken for plain data.
const MAX_TRIED: usize = 1024;

/// The bytes of each sound program that starts at one of the [`MAGICS`] among `hits`.
pub fn programs(carrier: &Binary<'_>, hits: &Hits) -> Vec<FileRange> {
    let starts = MAGICS.iter().flat_map(|magic| hits.of(magic)).filter(|start| start.0 > 0);
    starts.take(MAX_TRIED).filter_map(|start| program_at(carrier, *start)).collect()
}

fn program_at(carrier: &Binary<'_>, offset: FileOffset) -> Option<FileRange> {
    // A program lies within one section, whatever its headers claim.
    let sections = carrier.sections.iter().map(|section| section.file);
    let mut holders = sections.chain(carrier.segments.iter().map(|segment| segment.file));
    let rest = holders.find_map(|holder| Some(holder.skip(holder.position_of(offset)?)))?;
    let source = carrier.source.window(rest);
    let program = Binary::parse_briefly(&source).ok()?;
    let sections = program.sections.iter().map(|section| section.file);
    let ranges = sections.chain(program.segments.iter().map(|segment| segment.file));
    let end = ranges.filter(|range| range.size > 0).map(FileRange::end).max()?;
    (end.0 <= rest.size).then_some(FileRange { offset, size: end.0 })
}
