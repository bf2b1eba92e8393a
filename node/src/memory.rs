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
