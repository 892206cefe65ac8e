//! Blocks of a file that have been read, kept so that parsers can borrow from them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;
use elsa::sync::FrozenVec;

use super::MAX_TABLE_SIZE;
use super::block::BlockMemory;
use crate::model::FileRange;

/// Blocks start and end at multiples of this. Copying so much costs less than another read would.
const GRAIN_SIZE: u64 = 1024;
/// Up to this size one read of everything costs less than the few reads that headers need.
const SMALL_FILE_SIZE: u64 = 12 << 10;
/// An import library has thousands of tiny members, which one read should bring many of. It is so many
/// times as long as the widest gap that counts as dense.
const READ_AHEAD_GAPS: u64 = 4;
const MAX_READ_AHEAD_HELD: u64 = 16 << 20;

/// The blocks of one source. Offsets count from that source's start.
#[derive(Default)]
pub struct Cache {
    outer: Option<OuterCache>,
    /// Most sources need no more blocks than these, which are found without a lock.
    first_blocks: [OnceLock<FirstBlock>; 4],
    /// The later blocks, which `index` finds.
    blocks: FrozenVec<Box<BlockMemory>>,
    index: Mutex<BlockIndex>,
    /// Set for a reader that hops. Members that lie this close together are read ahead.
    dense_gap: Option<u64>,
}

/// The cache of the source that this one is a window on. A window borrows from it, but keeps what
/// it reads itself, so that a member's blocks are freed with the member.
struct OuterCache {
    cache: Arc<Cache>,
    /// Where the window starts in that source.
    start: u64,
}

struct FirstBlock {
    start: u64,
    bytes: BlockMemory,
}

#[derive(Default)]
struct BlockIndex {
    /// No block here lies inside another, so the last to start before a range is the one to try.
    by_start: BTreeMap<u64, CachedBlock>,
    bytes_held: u64,
    /// Where the furthest block ends.
    last_end: u64,
}

#[derive(Clone, Copy)]
struct CachedBlock {
    end: u64,
    slot: usize,
}

impl Cache {
    /// For a window that starts at `start` in the source of `outer`.
    pub fn within(outer: &Arc<Cache>, start: u64) -> Self {
        Self { outer: Some(OuterCache { cache: outer.clone(), start }), ..Self::default() }
    }

    /// The same cache, for a reader that hops from one member's header to the next.
    pub fn for_hopping(self, dense_gap: u64) -> Self {
        Self { dense_gap: Some(dense_gap), ..self }
    }

    fn index(&self) -> MutexGuard<'_, BlockIndex> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The bytes of `range`, if this cache or an outer one holds them.
    pub fn held(&self, range: FileRange) -> Option<&[u8]> {
        if let Some(bytes) = self.held_first(range) {
            return Some(bytes);
        }
        if self.first_blocks.iter().all(|block| block.get().is_some())
            && let Some(bytes) = self.held_later(range, &self.index())
        {
            return Some(bytes);
        }
        let outer = self.outer.as_ref()?;
        outer.cache.held(FileRange { offset: range.offset.plus(outer.start), ..range })
    }

    fn held_first(&self, range: FileRange) -> Option<&[u8]> {
        let mut blocks = self.first_blocks.iter().map_while(OnceLock::get);
        blocks.find_map(|block| part_of_block(&block.bytes, block.start, range))
    }

    fn held_later(&self, range: FileRange, index: &BlockIndex) -> Option<&[u8]> {
        // Readers mostly go forwards.
        let (start, block) = match index.by_start.last_key_value()? {
            (start, block) if *start <= range.offset.0 => (start, block),
            _ => index.by_start.range(..=range.offset.0).next_back()?,
        };
        let bytes = self.blocks.get(block.slot).expect("the index names only stored blocks");
        part_of_block(bytes, *start, range)
    }

    fn held_here(&self, range: FileRange, index: &BlockIndex) -> Option<&[u8]> {
        self.held_first(range).or_else(|| self.held_later(range, index))
    }

    /// The bytes of `range`, which must lie within `file_size`.
    pub fn get(
        &self,
        range: FileRange,
        file_size: u64,
        read: impl FnOnce(FileRange) -> Result<BlockMemory>,
    ) -> Result<&[u8]> {
        if let Some(bytes) = self.held(range) {
            return Ok(bytes);
        }
        let mut index = self.index();
        // Another thread may have read it in the meantime.
        if let Some(bytes) = self.held_here(range, &index) {
            return Ok(bytes);
        }
        let wanted = self.block_around(range, file_size, &index);
        let bytes = read(wanted)?;
        match self.first_blocks.iter().find(|block| block.get().is_none()) {
            Some(free) => _ = free.set(FirstBlock { start: wanted.offset.0, bytes }),
            None => index.insert(wanted, self.blocks.push_get_index(Box::new(bytes))),
        }
        index.bytes_held += wanted.size;
        index.last_end = index.last_end.max(wanted.end().0);
        Ok(self.held_here(range, &index).expect("the new block holds the range"))
    }

    fn block_around(
        &self,
        range: FileRange,
        file_size: u64,
        &BlockIndex { bytes_held, last_end, .. }: &BlockIndex,
    ) -> FileRange {
        // Tables that overlap could otherwise make a small file fill memory.
        let reads_repeat = bytes_held > file_size.min(MAX_TABLE_SIZE).saturating_mul(2);
        if reads_repeat || file_size <= SMALL_FILE_SIZE {
            return FileRange::new(0u64, file_size);
        }
        if let Some(dense_gap) = self.dense_gap {
            let is_dense = range.offset.0.saturating_sub(last_end) < dense_gap
                && bytes_held < MAX_READ_AHEAD_HELD;
            // The start of a member is wanted right after its header.
            let size =
                range.size.max(if is_dense { READ_AHEAD_GAPS * dense_gap } else { GRAIN_SIZE });
            return FileRange { size, ..range }.take(file_size - range.offset.0);
        }
        let start = range.offset.0 / GRAIN_SIZE * GRAIN_SIZE;
        let end = range.end().0.next_multiple_of(GRAIN_SIZE).min(file_size);
        FileRange::new(start, end - start)
    }
}

/// The bytes of `range`, if the block that starts at `start` has them all.
fn part_of_block(block: &[u8], start: u64, range: FileRange) -> Option<&[u8]> {
    let distance = usize::try_from(range.offset.0.checked_sub(start)?).ok()?;
    block.get(distance..)?.get(..range.size as usize)
}

impl BlockIndex {
    fn insert(&mut self, range: FileRange, slot: usize) {
        let (start, end) = (range.offset.0, range.end().0);
        self.by_start.extract_if(start..end, |_, block| block.end <= end).for_each(drop);
        self.by_start.insert(start, CachedBlock { end, slot });
    }
}
