//! How much work one package may cause. Each message names the flag that raises its limit.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};

use super::Size;
use crate::source::DecompressionLimits;

/// A package's table of contents, once decompressed. It is held in memory.
const MAX_INDEX_SIZE: Size = Size(256 << 20);

/// The limits that the user can set.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Packages within packages, the outermost included.
    pub nesting: u8,
    /// One binary or inner package. Other members are never held, so they may be larger.
    pub member_size: Size,
    /// All that one file on disk unpacks to.
    pub unpacked_size: Size,
    /// The members of one file on disk, at all levels.
    pub members: u64,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        nesting: 8,
        member_size: Size(8 << 30),
        unpacked_size: Size(128 << 30),
        members: 2_000_000,
    };

    /// Each level takes room on the stack.
    pub const DEEPEST_NESTING: i64 = 64;

    /// Refuses a package at `level`, where the outermost is at 1.
    pub fn check_nesting(&self, level: usize) -> Result<()> {
        ensure!(
            level <= self.nesting.into(),
            "nested deeper than the limit of {} (--max-nesting)",
            self.nesting
        );
        Ok(())
    }

    /// Refuses to hold a member of `size` bytes.
    pub fn check_member_size(&self, size: u64) -> Result<()> {
        ensure!(
            size <= self.member_size.0,
            "larger than the limit of {} (--max-member-size)",
            self.member_size
        );
        Ok(())
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// What one file on disk has used up, with all the packages inside it.
pub struct Budget {
    pub limits: Limits,
    /// Whether PDB files are worth holding, as binaries are.
    pub holds_pdbs: bool,
    bytes: AtomicU64,
    members: AtomicU64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, holds_pdbs: false, bytes: AtomicU64::new(0), members: AtomicU64::new(0) }
    }

    /// A reader that spends what `inner` gives.
    pub fn charge<'a>(&'a self, inner: impl Read + 'a) -> impl Read + 'a {
        Charged { inner, budget: self }
    }

    /// Counts unpacked bytes, and fails if they pass the limit.
    pub fn spend_bytes(&self, count: u64) -> Result<()> {
        self.spend(&self.bytes, count)
    }

    /// Refuses a member from its header, before the time is spent to decompress it.
    pub fn expect_bytes(&self, count: u64) -> Result<()> {
        let room = self.limits.unpacked_size.0.saturating_sub(self.bytes.load(Ordering::Relaxed));
        if count > room { self.spend_bytes(count) } else { Ok(()) }
    }

    /// Counts members, and fails if they pass the limit.
    pub fn spend_members(&self, count: u64) -> Result<()> {
        self.spend(&self.members, count)
    }

    fn spend(&self, used: &AtomicU64, count: u64) -> Result<()> {
        used.update(Ordering::Relaxed, Ordering::Relaxed, |used| used.saturating_add(count));
        self.check()
    }

    /// Fails from the moment that a limit has been passed.
    pub fn check(&self) -> Result<()> {
        let Limits { unpacked_size, members, .. } = self.limits;
        ensure!(
            self.bytes.load(Ordering::Relaxed) <= unpacked_size.0,
            "unpacks to more than the limit of {unpacked_size} (--max-unpacked-size)"
        );
        ensure!(
            self.members.load(Ordering::Relaxed) <= members,
            "has more members than the limit of {members} (--max-members)"
        );
        Ok(())
    }
}

impl DecompressionLimits for Budget {
    fn spend_on_piece(&self, size: u64) -> Result<()> {
        self.limits.check_member_size(size)?;
        self.spend_bytes(size)
    }
}

/// Refuses a table of contents that is too large to hold.
pub fn check_index_size(size: u64) -> Result<()> {
    ensure!(size <= MAX_INDEX_SIZE.0, "its index is over the limit of {MAX_INDEX_SIZE}");
    Ok(())
}

struct Charged<'a, R> {
    inner: R,
    budget: &'a Budget,
}

impl<R: Read> Read for Charged<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.budget.spend_bytes(count as u64).map_err(io::Error::other)?;
        Ok(count)
    }
}
