//! A copy of a file with its fields patched.

use std::io::{self, Read, Write};

use super::{Linker, Status};
use crate::arch::Patch;
use crate::model::{FileOffset, SectionKind, Stage};
use crate::source::Source;

/// The new bytes of a file's fields, and the records that have none.
#[derive(Default)]
pub struct Patches {
    /// Ascending.
    fields: Vec<(FileOffset, Patch)>,
    /// The positions of the records in loaded sections that have no value, or no bytes in the file.
    pub obstacles: Vec<usize>,
    /// How many such records lie in sections that are not loaded.
    pub left_unloaded: usize,
}

impl Linker<'_, '_, '_> {
    /// An object gets what a linker writes, and a linked file what its loader writes.
    pub fn patches(&self) -> Patches {
        let binary = self.index.binary;
        let stage = if binary.is_linked() { Stage::Load } else { Stage::Link };
        let mut patches = Patches::default();
        for (position, record) in self.index.relocations.records.iter().enumerate() {
            if record.stage != stage {
                continue;
            }
            let resolution = self.resolve(position);
            if resolution.status == Status::Marker
                || self.is_overwritten(position, resolution.status)
            {
                continue;
            }
            match self.bytes(record, &resolution).zip(binary.file_offset_of(record.site)) {
                Some((bytes, offset))
                    if offset.plus(bytes.len() as u64).0 <= binary.source.size() =>
                {
                    patches.fields.push((offset, bytes));
                }
                _ if binary.region(record.site).kind == SectionKind::Unloaded => {
                    patches.left_unloaded += 1
                }
                _ => patches.obstacles.push(position),
            }
        }
        patches.fields.sort_by_key(|(offset, _)| *offset);
        patches
    }

    /// Whether a later record of the loader's takes the place of this one. A lazy or delay-loaded
    /// slot is rebased first and bound at its first call, so the rebase stands unless the binding
    /// is known.
    fn is_overwritten(&self, position: usize, status: Status) -> bool {
        let relocations = &self.index.relocations;
        let record = &relocations.records[position];
        if record.stage != Stage::Load {
            return false;
        }
        let mut later = (position + 1..relocations.at(record.site).end)
            .filter(|later| relocations.records[*later].stage == Stage::Load)
            .map(|later| self.resolve(later).status);
        if status == Status::Resolved {
            later.any(|later| later == Status::Resolved)
        } else {
            later.any(|later| later != Status::Marker)
        }
    }
}

impl Patches {
    /// Copies `source` to `out`, with the new bytes in place of the old.
    pub fn write(&self, source: &Source, out: &mut impl Write) -> io::Result<()> {
        let mut original = io::BufReader::new(source.reader(source.whole()));
        let mut written = 0;
        for (offset, bytes) in &self.fields {
            // Records that form one value have the same bytes, which are written once.
            let overlap = written.max(offset.0) - offset.0;
            let bytes = bytes.get(overlap as usize..).unwrap_or_default();
            let mut unchanged = original.by_ref().take(offset.0.saturating_sub(written));
            written += io::copy(&mut unchanged, out)?;
            out.write_all(bytes)?;
            original.seek_relative(bytes.len() as i64)?;
            written += bytes.len() as u64;
        }
        io::copy(&mut original, out)?;
        Ok(())
    }
}
