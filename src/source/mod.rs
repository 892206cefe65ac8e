//! The bytes of one binary, read on demand.
//!
//! A mapped file that is cut short kills the process with SIGBUS, so files are read with `pread`.
//! [`Source::bytes`] keeps what it read, which lets parsers borrow names and tables for as long as
//! the source lives. [`Source::scan`] and [`Source::reader`] stream large ranges and keep nothing.

mod allowance;
mod block;
mod cache;
pub mod os;
mod spool;
mod stream;

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};

use crate::model::{FileOffset, FileRange};
use block::{BlockMemory, LARGE_BLOCK_SIZE};
use cache::Cache;
use spool::Lease;

pub use allowance::{Allowance, WindowInUse};
pub use spool::Spool;

/// The largest table or section that is held in memory at once.
pub const MAX_TABLE_SIZE: u64 = 4 << 30;

/// So many bytes between two headers cost less than another read.
const SMALL_MEMBER_SIZE: u64 = 4096;
const TINY_MEMBER_SIZE: u64 = 512;

/// What all names that are read from one source may add up to, in words.
pub const NAME_LIMIT: &str = "64 MiB and 64 times the file's size";

/// The limits that the user set, for whatever a binary itself stores compressed.
pub trait DecompressionLimits: Send + Sync {
    /// Counts one piece of this size, or says which limit it would pass.
    fn spend_on_piece(&self, size: u64) -> Result<()>;
}

/// Opens another file by a path that starts from the folder of this one.
pub type Companions = Arc<dyn Fn(&[u8]) -> Result<Source> + Send + Sync>;

enum Storage {
    File(File),
    Memory { bytes: Vec<u8>, _lease: Option<Lease> },
}

/// A file, a member or a slice. Offsets count from its own start.
pub struct Source {
    storage: Arc<Storage>,
    start: u64,
    size: u64,
    cache: Arc<Cache>,
    /// object's `ReadRef` cannot carry an error, so the first one waits here.
    failure: OnceLock<String>,
    name_bytes: AtomicU64,
    /// Shared with every window.
    limits: Option<Arc<dyn DecompressionLimits>>,
    /// Only a thin archive has them. They too are shared with every window.
    companions: Option<Companions>,
}

impl Source {
    /// The first `size` bytes of an open file.
    pub fn from_file(file: File, size: u64) -> Self {
        Self::new(Arc::new(Storage::File(file)), 0, size, Cache::default())
    }

    /// Bytes that are in memory already.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        let size = bytes.len() as u64;
        Self::new(Arc::new(Storage::Memory { bytes, _lease: None }), 0, size, Cache::default())
    }

    fn new(storage: Arc<Storage>, start: u64, size: u64, cache: Cache) -> Self {
        Self {
            storage,
            start,
            size,
            cache: Arc::new(cache),
            failure: OnceLock::new(),
            name_bytes: AtomicU64::new(0),
            limits: None,
            companions: None,
        }
    }

    /// Makes what is decompressed from this source and its windows count against `limits`.
    pub fn limit_decompression(&mut self, limits: Arc<dyn DecompressionLimits>) {
        self.limits = Some(limits);
    }

    /// To be called before a compressed section of `size` bytes is read.
    pub fn spend_on_decompression(&self, size: u64) -> Result<()> {
        self.limits.as_ref().map_or(Ok(()), |limits| limits.spend_on_piece(size))
    }

    /// Lets a thin archive reach the files that it names.
    pub fn set_companions(&mut self, companions: Companions) {
        self.companions = Some(companions);
    }

    /// A file that this one names by its path.
    pub fn companion(&self, path: &[u8]) -> Result<Source> {
        let Some(open) = &self.companions else {
            return Err(anyhow!("it lies in another file, which cannot be reached from here"));
        };
        Ok(Self { limits: self.limits.clone(), ..open(path)? })
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The range of all its bytes.
    pub fn whole(&self) -> FileRange {
        FileRange::new(0u64, self.size)
    }

    /// The part of `range` that exists, for reading what is left of a cut file.
    pub fn clip(&self, range: FileRange) -> FileRange {
        range.take(self.size.saturating_sub(range.offset.0))
    }

    /// Fails unless the source holds all of `range`.
    pub fn check(&self, range: FileRange) -> Result<()> {
        ensure!(
            range.size == 0 || range.end().0 <= self.size,
            "{} bytes at offset {} run past the end of the file ({} bytes)",
            range.size,
            range.offset,
            self.size
        );
        Ok(())
    }

    /// A member or slice as a source of its own. It has the use of what this source has
    /// read, and what it reads itself is freed with it.
    pub fn window(&self, range: FileRange) -> Source {
        let range = self.clip(range);
        let start = range.offset.0.min(self.size);
        let cache = Cache::within(&self.cache, start);
        let window = Self::new(self.storage.clone(), self.start + start, range.size, cache);
        Self { limits: self.limits.clone(), companions: self.companions.clone(), ..window }
    }

    /// The same bytes, for hopping from one member's header to the next. Small members are read many
    /// at once, and kept as long as that source is.
    pub fn for_hopping(&self) -> Source {
        self.hopping(SMALL_MEMBER_SIZE)
    }

    /// The same for a caller that reads each member for itself. Only tiny ones are read ahead.
    pub fn for_hopping_lightly(&self) -> Source {
        self.hopping(TINY_MEMBER_SIZE)
    }

    fn hopping(&self, dense_gap: u64) -> Source {
        let cache = Cache::within(&self.cache, 0).for_hopping(dense_gap);
        Self { cache: Arc::new(cache), ..self.window(self.whole()) }
    }

    /// The same bytes, all read now. If that fails, the source stays as it is and tells of the failure.
    pub fn into_memory(self) -> Source {
        if matches!(*self.storage, Storage::Memory { .. }) {
            return self;
        }
        let bytes = match self.cache.held(self.whole()) {
            Some(bytes) => Ok(bytes.to_vec()),
            None => self.to_vec(self.whole()),
        };
        let Ok(bytes) = bytes else { return self };
        Self { limits: self.limits, companions: self.companions, ..Self::from_bytes(bytes) }
    }

    /// The bytes of `range`, kept until the source is dropped.
    pub fn bytes(&self, range: FileRange) -> Result<&[u8]> {
        self.check(range)?;
        if range.size == 0 {
            return Ok(&[]);
        }
        match &*self.storage {
            Storage::Memory { bytes, .. } => {
                Ok(&bytes[(self.start + range.offset.0) as usize..][..range.size as usize])
            }
            Storage::File(file) => {
                self.cache.get(range, self.size, |block| self.read_block(file, block))
            }
        }
    }

    /// It runs while the cache is locked, and so must not ask the cache for anything.
    fn read_block(&self, file: &File, range: FileRange) -> Result<BlockMemory> {
        if (LARGE_BLOCK_SIZE as u64..=MAX_TABLE_SIZE).contains(&range.size)
            && let Ok(size) = usize::try_from(range.size)
            && let Ok(mut pages) = block::huge_pages(size)
        {
            block::fill(&mut pages[..size], |start, piece| {
                let position = self.start + range.offset.0 + start;
                os::read_exact_at(file, piece, position).map_err(|error| self.fail_to_read(error))
            })?;
            return Ok(BlockMemory::Large { pages, size });
        }
        self.to_vec(range).map(BlockMemory::Small)
    }

    /// Up to `count` bytes from `offset`: fewer where the source ends.
    pub fn bytes_up_to(&self, offset: FileOffset, count: u64) -> Result<&[u8]> {
        self.bytes(self.clip(FileRange { offset, size: count }))
    }

    /// A copy of the bytes of `range`, which the source does not keep.
    pub fn to_vec(&self, range: FileRange) -> Result<Vec<u8>> {
        self.check(range)?;
        let mut bytes = Vec::new();
        if range.size > MAX_TABLE_SIZE {
            return Err(self.fail(format!(
                "a table of {} bytes is over the limit of {} GiB",
                range.size,
                MAX_TABLE_SIZE >> 30
            )));
        }
        bytes
            .try_reserve_exact(range.size as usize)
            .map_err(|_| self.fail(format!("no memory for a table of {} bytes", range.size)))?;
        match &*self.storage {
            Storage::Memory { .. } => bytes.extend_from_slice(self.bytes(range)?),
            Storage::File(file) => {
                let read = os::read_to_capacity(
                    file,
                    &mut bytes,
                    range.size as usize,
                    self.start + range.offset.0.min(self.size),
                );
                read.map_err(|error| self.fail_to_read(error))?;
            }
        }
        Ok(bytes)
    }

    /// Fills `buffer` from `offset`.
    pub fn read_into(&self, offset: FileOffset, buffer: &mut [u8]) -> Result<()> {
        let range = FileRange { offset, size: buffer.len() as u64 };
        self.check(range)?;
        let position = self.start + offset.0.min(self.size);
        match &*self.storage {
            Storage::Memory { bytes, .. } => {
                buffer.copy_from_slice(&bytes[position as usize..][..buffer.len()])
            }
            Storage::File(file) => match self.cache.held(range) {
                Some(bytes) => buffer.copy_from_slice(bytes),
                None => os::read_exact_at(file, buffer, position)
                    .map_err(|error| self.fail_to_read(error))?,
            },
        }
        Ok(())
    }

    /// Counts the name that `read` finds. Entries can share their names' bytes, so without a limit a small file could
    /// keep its reader busy for hours.
    #[inline]
    pub fn name<'n, E: Into<anyhow::Error>>(
        &self,
        read: impl FnOnce() -> Result<&'n [u8], E>,
    ) -> Result<&'n [u8]> {
        self.check_name_limit()?;
        let name = read();
        // A name without an end may have been searched to the end of the file.
        self.name_bytes.fetch_add(
            name.as_ref().map_or(self.size / 64, |name| name.len() as u64),
            Ordering::Relaxed,
        );
        name.map_err(Into::into)
    }

    /// The same for a reader that has added up the sizes of a few names itself.
    pub fn count_names(&self, size: u64) -> Result<()> {
        self.name_bytes.fetch_add(size, Ordering::Relaxed);
        self.check_name_limit()
    }

    #[inline]
    fn check_name_limit(&self) -> Result<()> {
        if self.name_bytes.load(Ordering::Relaxed) <= self.name_limit() {
            return Ok(());
        }
        Err(self.fail(format!("its names add up to more than the limit of {NAME_LIMIT}")))
    }

    /// See [`NAME_LIMIT`].
    pub fn name_limit(&self) -> u64 {
        self.size.saturating_mul(64).saturating_add(64 << 20)
    }

    /// The first read that failed for a reason other than a range past the end.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    fn fail_to_read(&self, error: io::Error) -> anyhow::Error {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                self.fail("the file shrank while it was read".to_owned())
            }
            _ => self.fail(error.to_string()),
        }
    }

    fn fail(&self, cause: String) -> anyhow::Error {
        self.failure.get_or_init(|| cause.clone());
        anyhow!(cause)
    }
}

impl<'a> object::ReadRef<'a> for &'a Source {
    fn len(self) -> Result<u64, ()> {
        Ok(self.size)
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        self.bytes(FileRange::new(offset, size)).map_err(drop)
    }

    fn read_bytes_at_until(
        self,
        range: std::ops::Range<u64>,
        delimiter: u8,
    ) -> Result<&'a [u8], ()> {
        let available =
            self.clip(FileRange::new(range.start, range.end.saturating_sub(range.start)));
        let read = || {
            let mut wanted = 64;
            loop {
                let bytes = self.bytes(available.take(wanted))?;
                match memchr::memchr(delimiter, bytes) {
                    Some(end) => return Ok(&bytes[..end]),
                    None => ensure!(wanted < available.size, "a name has no end"),
                }
                wanted *= 8;
            }
        };
        self.name(read).map_err(drop)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::prelude::*;

    use super::*;

    fn on_disk(bytes: &[u8]) -> (File, Source) {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        (file.try_clone().unwrap(), Source::from_file(file, bytes.len() as u64))
    }

    #[test]
    fn file_that_shrinks_gives_an_error_that_is_kept() {
        let (file, source) = on_disk(&[7; 100_000]);
        file.set_len(10).unwrap();
        assert!(object::ReadRef::read_bytes_at(&source, 90_000, 8).is_err());
        assert_eq!(source.failure(), Some("the file shrank while it was read"));
    }

    #[test]
    fn large_block_is_read_after_many_small_ones() {
        let bytes = vec![7; 2 * LARGE_BLOCK_SIZE];
        let (_file, source) = on_disk(&bytes);
        for step in 0..8u64 {
            source.bytes(FileRange::new(step << 18, 1u64)).unwrap();
        }
        assert!(source.bytes(source.whole()).unwrap() == bytes);
    }

    #[test]
    fn large_block_has_the_files_bytes_or_fails_whole() {
        let bytes: Vec<u8> = (0..1_500_001u32).flat_map(u32::to_le_bytes).collect();
        let (file, source) = on_disk(&bytes);
        let window = source.window(FileRange::new(3u64, u64::MAX));
        assert!(window.bytes(window.whole()).unwrap() == &bytes[3..]);
        file.set_len(5_000_000).unwrap();
        assert!(source.bytes(source.whole()).is_err());
    }

    #[test]
    fn window_does_not_read_what_its_parent_holds() {
        let bytes: Vec<u8> = (0..25_000u32).flat_map(u32::to_le_bytes).collect();
        let (file, source) = on_disk(&bytes);
        source.bytes(FileRange::new(50_000u64, 100u64)).unwrap();
        file.set_len(0).unwrap();
        let inner = source.window(FileRange::new(40_000u64, 50_000u64));
        let innermost = inner.window(FileRange::new(10_003u64, 40u64));
        assert_eq!(innermost.bytes(innermost.whole()).unwrap(), &bytes[50_003..50_043]);
    }

    #[test]
    fn table_over_the_limit_is_refused_before_it_is_read() {
        let source = Source::from_file(tempfile::tempfile().unwrap(), 8 << 30);
        assert!(
            source
                .bytes(source.whole())
                .unwrap_err()
                .to_string()
                .contains("over the limit of 4 GiB")
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_order_of_reads_gives_the_files_bytes(ranges in prop::collection::vec((0..110_000usize, 1..40_000usize), 1..12)) {
            let bytes: Vec<u8> = (0..25_000u32).flat_map(u32::to_le_bytes).collect();
            let (_, source) = on_disk(&bytes);
            let window = source.window(FileRange::new(3u64, u64::MAX));
            for (offset, size) in ranges {
                let read = window.bytes(FileRange::new(offset as u64, size as u64)).ok();
                prop_assert_eq!(read, bytes[3..].get(offset..offset + size));
            }
        }
    }
}
