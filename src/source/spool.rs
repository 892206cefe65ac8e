//! Gives bytes that arrive as a stream a place where they can be read in any order.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};

use super::{Allowance, Cache, Source, Storage};

/// What the spools of one job together keep in memory. The rest goes to temporary files.
const MEMORY_SIZE: u64 = 160 << 20;
const LARGEST_IN_MEMORY: u64 = 64 << 20;
const GUESSED_SIZE: u64 = 16 << 20;
const WRITE_SIZE: usize = 256 << 10;

/// A share of [`MEMORY_SIZE`], given back when it is dropped.
pub(super) struct Lease {
    allowance: Arc<Allowance>,
    size: u64,
}

impl Lease {
    fn take(size: u64) -> Option<Self> {
        if size > LARGEST_IN_MEMORY {
            return None;
        }
        let lease = Self { allowance: Allowance::current(), size };
        let used = lease.allowance.spooled.fetch_add(size, Ordering::Relaxed);
        (used + size <= MEMORY_SIZE).then_some(lease)
    }

    fn shrink_to(&mut self, size: u64) {
        self.allowance.spooled.fetch_sub(self.size - size, Ordering::Relaxed);
        self.size = size;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

/// Holds streams in memory while there is room, and else one after another in a file that has no
/// name, so that it cannot outlive the process.
#[derive(Default)]
pub struct Spool {
    file: Option<Arc<Storage>>,
}

impl Spool {
    pub fn hold(&mut self, mut stream: impl Read, expected_size: Option<u64>) -> Result<Source> {
        let room = expected_size.unwrap_or(GUESSED_SIZE);
        let mut start = Vec::new();
        if let Some(mut lease) = Lease::take(room) {
            start.reserve_exact(room as usize + 1);
            let size = stream.by_ref().take(room + 1).read_to_end(&mut start)? as u64;
            if size <= room {
                start.shrink_to_fit();
                lease.shrink_to(size);
                return Ok(Source::new(
                    Arc::new(Storage::Memory { bytes: start, _lease: Some(lease) }),
                    0,
                    size,
                    Cache::default(),
                ));
            }
        }
        self.append(io::Cursor::new(start).chain(stream))
    }

    fn append(&mut self, mut stream: impl Read) -> Result<Source> {
        let storage = match &self.file {
            Some(storage) => storage,
            None => {
                let file = tempfile::tempfile().with_context(cannot_write)?;
                self.file.insert(Arc::new(Storage::File(file)))
            }
        };
        let Storage::File(file) = &**storage else { unreachable!("a spool makes only files") };
        let mut file: &File = file;
        let start = file.seek(io::SeekFrom::End(0)).with_context(cannot_write)?;
        let mut size = 0;
        let mut chunk = Vec::with_capacity(WRITE_SIZE);
        // `io::copy` would not tell a full disk from a damaged package.
        while stream.by_ref().take(WRITE_SIZE as u64).read_to_end(&mut chunk)? > 0 {
            file.write_all(&chunk).with_context(cannot_write)?;
            size += chunk.len() as u64;
            chunk.clear();
        }
        Ok(Source::new(storage.clone(), start, size, Cache::default()))
    }
}

fn cannot_write() -> String {
    format!("cannot write a temporary file in {} (TMPDIR)", std::env::temp_dir().display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_that_share_the_file_keep_their_own_bytes() {
        let mut spool = Spool::default();
        let too_large = spool.hold(&b"first"[..], Some(LARGEST_IN_MEMORY + 1)).unwrap();
        let longer_than_said = spool.hold(&b"second"[..], Some(2)).unwrap();
        assert!(matches!(*longer_than_said.storage, Storage::File(_)));
        assert_eq!(too_large.bytes(too_large.whole()).unwrap(), b"first");
        assert_eq!(longer_than_said.bytes(longer_than_said.whole()).unwrap(), b"second");
    }
}
