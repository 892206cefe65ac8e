//! Several of addr2line's readers on one file's DWARF, so that its units are parsed side by side.
//!
//! A reader parses a unit when an address first leads there, and cannot be shared between threads.
//! Dividing the addresses would not divide that work, since each unit has code in several places.
//! So the units are divided, and an address goes to the reader that has its unit.

use std::sync::Arc;

use addr2line::{FrameIter, LookupResult};
use anyhow::{Context, Result};
use foldhash::HashMap;
use gimli::{Dwarf, Reader, Section};
use rayon::prelude::*;

use super::Frame;
use super::loader::DwarfReader;

/// Each reader keeps the headers of all units.
const MAX_READERS: usize = 4;

type Shard<'l> = addr2line::Context<DwarfReader<'l>>;

pub struct Shards<'l> {
    readers: Vec<Shard<'l>>,
    /// Ascending. It need not be exact, because any reader can answer for any address.
    unit_starts: Vec<UnitStart>,
}

/// Where a run of one unit's code starts.
#[derive(Clone, Copy)]
struct UnitStart {
    address: u64,
    unit: usize,
}

impl<'l> Shards<'l> {
    /// Calls `on_damage` if some unit cannot be read.
    pub fn new(
        dwarf: &Arc<Dwarf<DwarfReader<'l>>>,
        on_damage: impl FnOnce(anyhow::Error),
    ) -> Result<Self> {
        let unit_count = dwarf.units().take(MAX_READERS).count();
        let count = unit_count.clamp(1, rayon::current_num_threads());
        let mut unit_starts = Vec::new();
        let (readers, checked) = rayon::join(
            || {
                let new_reader = |_| Shard::from_arc_dwarf(dwarf.clone());
                (0..count).into_par_iter().map(new_reader).collect::<Vec<_>>()
            },
            || read_unit_starts(dwarf, &mut unit_starts),
        );
        checked.unwrap_or_else(on_damage);
        unit_starts.sort_unstable_by_key(|start| start.address);
        Ok(Self { readers: readers.into_iter().collect::<Result<_, _>>()?, unit_starts })
    }

    /// The reader to ask about `address`.
    pub fn reader(&self, address: u64) -> &Shard<'l> {
        &self.readers[self.number_of_reader(address)]
    }

    fn number_of_reader(&self, address: u64) -> usize {
        let after = self.unit_starts.partition_point(|start| start.address <= address);
        self.unit_starts[..after].last().map_or(0, |start| start.unit % self.readers.len())
    }

    /// The frames at `addresses`, but for those in a damaged unit or a split one that is not loaded.
    pub fn frames_at(&mut self, addresses: impl Iterator<Item = u64>) -> HashMap<u64, Vec<Frame>> {
        let mut shares = vec![Vec::new(); self.readers.len()];
        for address in addresses {
            shares[self.number_of_reader(address)].push(address);
        }
        let work = self.readers.par_iter_mut().zip(shares);
        work.flat_map_iter(|(reader, share)| look_up_all(reader, share)).collect()
    }
}

fn look_up_all(reader: &Shard<'_>, mut addresses: Vec<u64>) -> Vec<(u64, Vec<Frame>)> {
    // Neighbours share what the processor's cache holds.
    addresses.sort_unstable();
    addresses.dedup();
    let look_up = |address| match reader.find_frames(address) {
        LookupResult::Output(found) => Some((address, found.and_then(collect_frames).ok()?)),
        LookupResult::Load { .. } => None,
    };
    addresses.into_iter().filter_map(look_up).collect()
}

/// Copies what a reader found.
pub fn collect_frames(mut found: FrameIter<'_, DwarfReader<'_>>) -> gimli::Result<Vec<Frame>> {
    let mut frames = Vec::new();
    while let Some(frame) = found.next()? {
        // gold gives a dropped function its offset in the dropped section for an address. Its lines
        // start at 0 and are passed over, so it shows as a function without any.
        if frames.is_empty() && frame.location.is_none() {
            break;
        }
        frames.push(Frame {
            function: frame.function.map(|function| function.name.inner().to_vec()),
            file: frame.location.as_ref().and_then(|location| location.file).map(String::from),
            line: frame.location.and_then(|location| location.line),
        });
    }
    Ok(frames)
}

/// Fails at a unit that cannot be read. addr2line passes over those, and their code would seem to
/// have no lines.
fn read_unit_starts(dwarf: &Dwarf<DwarfReader<'_>>, starts: &mut Vec<UnitStart>) -> Result<()> {
    let mut headers = dwarf.units();
    // Units can share a list of ranges, and so repeat it without end.
    let most_starts = dwarf.debug_info.reader().len();
    let mut number = 0;
    while let Some(header) = headers.next()? {
        let offset = header.offset().0;
        let unit = dwarf.unit(header).with_context(|| format!("unit at {offset:#x}"))?;
        if let Ok(mut ranges) = dwarf.unit_ranges(&unit) {
            while starts.len() < most_starts
                && let Ok(Some(range)) = ranges.next()
            {
                starts.push(UnitStart { address: range.begin, unit: number });
            }
        }
        number += 1;
    }
    Ok(())
}
