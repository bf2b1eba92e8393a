//! The allocator, and when it gives memory back.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long freed memory is kept for reuse. The default of a second adds a third to a worker, and none
/// at all costs a third more time.
const PURGE_MILLISECONDS: std::ffi::c_long = 200;

/// To be called before any thread starts.
#[expect(unsafe_code, reason = "mimalloc has only its C interface for options")]
pub fn configure() {
    // SAFETY: it sets a number that no other thread is reading.
    unsafe { mimalloc::sys::mi_option_set_default(mimalloc::sys::mi_option_purge_delay, PURGE_MILLISECONDS) }
}

/// The allocator gives memory back only while it is in use, which in an idle node it hardly is.
pub fn release() {
    mimalloc::collect(true);
}

/// Huge pages save a worker about a tenth of its time. They would swell an idle node, which has them turned off.
pub fn ask_for_huge_pages(worker: &mut tokio::process::Command) {
    worker.env("MIMALLOC_ALLOW_THP", "1");
}

/// A worker inherits the node's ban on huge pages, and would pass it on to users' tools.
pub fn allow_huge_pages() {
    _ = rustix::thread::disable_transparent_huge_pages(false);
}
