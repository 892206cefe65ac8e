//! Brings scattered bytes into the processor's cache before they are needed.

/// So many places are worth fetching at once, and stay in the cache until their turn.
pub const PREFETCH_COUNT: usize = 128;

/// Reads `values`, and does nothing with them. A loop that branches on each value waits for memory every
/// time, whereas these reads all wait together.
#[inline]
pub fn prefetch<'v, T: Copy + Into<u64> + 'v>(values: impl Iterator<Item = &'v T>) {
    std::hint::black_box(values.fold(0, |all, value| all | (*value).into()));
}
