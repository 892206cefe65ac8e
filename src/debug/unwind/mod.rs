//! Unwind tables: how to leave each function when an exception passes through it.
//!
//! `strip` keeps them, so they also tell where a stripped file's functions lie.
//! [`function_starts`] lists those in any format, and [`entries`] says which bytes of an object's
//! table belong to which function. [`FrameTable`] samples the functions' call-frame instructions.

mod eh_frame;
mod instruction;
mod sample;
#[cfg(test)]
mod tests;

use std::ops::Range;

use anyhow::Result;
use object::pe;

use crate::format::Binary;
use crate::model::{Address, Arch, Format, Place};

pub use instruction::{FrameInstruction, FrameInstructions};
pub use sample::{FrameTable, SampleSize, SampledFunction};

/// The bytes of an unwind table that describe one function, as offsets in the table's section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableEntry {
    pub own: Range<u64>,
    /// In `.eh_frame`, the entry that it shares with other functions (its CIE).
    pub shared: Option<Range<u64>>,
}

/// Whether the section at this position in `Binary::sections` is an unwind table.
pub fn is_table(binary: &Binary<'_>, section: usize) -> bool {
    let Some(section) = binary.sections.get(section) else { return false };
    eh_frame::is_section_name(section.name) || fixed_entry_size(binary, section.name).is_some()
}

/// The entries of a section for which [`is_table`] holds.
pub fn entries(binary: &Binary<'_>, section: usize) -> Result<Vec<TableEntry>> {
    let Some(size) = fixed_entry_size(binary, binary.sections[section].name) else {
        return eh_frame::entries(binary, section);
    };
    let table_size = binary.contents(section as u32).len() as u64;
    let starts = (0..table_size).step_by(size);
    Ok(starts.map(|start| TableEntry { own: start..start + size as u64, shared: None }).collect())
}

/// Where the functions of a linked file start. Empty if the file has no readable list of them.
pub fn function_starts(binary: &Binary<'_>) -> Vec<Place> {
    let starts = match binary.format() {
        Format::Elf => eh_frame::indexed_starts(binary).unwrap_or_default(),
        Format::Pe => pdata_starts(binary).unwrap_or_default(),
        _ => binary.function_starts(),
    };
    starts.into_iter().filter_map(|start| binary.place_at(start)).collect()
}

/// Each entry of PE's table starts with its function's distance from the image base.
fn pdata_starts(binary: &Binary<'_>) -> Option<Vec<Address>> {
    let (address, size) = binary.as_pe()?.directory(pe::IMAGE_DIRECTORY_ENTRY_EXCEPTION)?;
    let entries = binary.bytes_at(address, size)?.chunks_exact(pdata_entry_size(binary));
    let distances = entries.filter_map(|entry| binary.byte_order.read(entry, 0, 4));
    Some(distances.map(|distance| binary.image_base().plus(distance)).collect())
}

fn pdata_entry_size(binary: &Binary<'_>) -> usize {
    if binary.arch == Arch::X86_64 { 12 } else { 8 }
}

/// The size of a table's entries, where they all have the same.
fn fixed_entry_size(binary: &Binary<'_>, section_name: &[u8]) -> Option<usize> {
    if section_name.starts_with(b".ARM.exidx") {
        Some(8)
    } else if section_name.starts_with(b".pdata") {
        Some(pdata_entry_size(binary))
    } else if section_name == b"__compact_unwind" {
        Some(8 + 3 * binary.pointer_size)
    } else {
        None
    }
}
