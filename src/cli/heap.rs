//! Puts the start of glibc's heaps in huge pages.
//!
//! A large listing fills some 40 MB of tables once, and taking those from the kernel a small page at a
//! time would add a third to its time. glibc asks for huge pages only if its environment says so. But
//! the advice to use them stays with a freed block that glibc keeps, and serves whatever is allocated there next.
//!
//! Only speed depends on this. It costs memory where many large blocks come and go, since glibc keeps more.

use std::hint::black_box;

use allocator_api2::alloc::{Allocator, Global};
use hugealloc::HugeAlloc;

use crate::source::os;

/// Once a mapped block of up to 32 MiB is freed, glibc takes smaller ones from its heaps, and keeps twice
/// as much of each heap when it is free. See `M_MMAP_THRESHOLD` in mallopt(3).
const THRESHOLD_SIZE: usize = 31 << 20;
/// With the 2 MiB that align it, this is under that threshold.
const ADVISED_SIZE: usize = 28 << 20;
/// Each thread has a heap, and may leave most of a huge page unused.
const MAX_ADVISED_THREADS: usize = 4;

/// To be called once the threads have started. It touches none of the memory.
pub fn prefer_huge_pages() {
    let has_glibc = cfg!(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"));
    // Under `ulimit -v` the blocks could take the room that another thread needs.
    if !has_glibc || os::address_space_limit().is_some() {
        return;
    }
    allocate_and_free(THRESHOLD_SIZE, Global);
    allocate_and_free(ADVISED_SIZE, HugeAlloc);
    rayon::spawn_broadcast(|thread| {
        if thread.index() < MAX_ADVISED_THREADS {
            allocate_and_free(ADVISED_SIZE, HugeAlloc);
        }
    });
}

fn allocate_and_free(size: usize, allocator: impl Allocator) {
    let mut block = allocator_api2::vec::Vec::<u8, _>::new_in(allocator);
    // Where memory is short, small pages will do.
    let _ = block.try_reserve_exact(size);
    // The compiler would drop a block that is never used.
    black_box(block);
}
