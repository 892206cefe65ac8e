//! Brings scattered bytes into the processor's cache before they are needed.

/// So many places are worth fetching at once, and stay in the cache until their turn.
pub const PREFETCH_COUNT: usize = 128;

/// Reads `bytes`, and does nothing with them. A loop that branches on each byte waits for memory every
/// time, whereas these reads all wait together.
#[inline]
pub fn prefetch<'b>(bytes: impl Iterator<Item = &'b u8>) {
    std::hint::black_box(bytes.fold(0, |all, byte| all | byte));
}
