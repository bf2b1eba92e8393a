//! The allocator, and when it gives memory back.
//!
//! It is jemalloc, which hands out the block that was freed last, while the processor still has that cached.

#![expect(unsafe_code, reason = "jemalloc has only its C interface for options")]

use std::ptr::null_mut;

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// Each further arena, and huge pages, would swell an idle node. Freed memory is kept for a second: not for ten,
/// and large blocks too.
// SAFETY: jemalloc declares this symbol as a pointer to a C string, and the text ends in a zero.
#[unsafe(export_name = "malloc_conf")]
static OPTIONS: &[u8; 61] = b"narenas:1,thp:never,dirty_decay_ms:1000,oversize_threshold:0\0";

/// The allocator gives memory back only while it is in use, which in an idle node it hardly is.
pub fn release() {
    // 4096 stands for all arenas.
    for order in [c"thread.tcache.flush", c"arena.4096.purge"] {
        // SAFETY: neither takes nor gives a value.
        unsafe { tikv_jemalloc_sys::mallctl(order.as_ptr(), null_mut(), null_mut(), null_mut(), 0) };
    }
}
