//! What the black-box tests and the benchmarks share: machines, repositories and result folders.
//!
//! All of it is real: processes, sockets on loopback, and repositories that git makes. Anything
//! unexpected is a panic.

pub mod copies;
pub mod edits;
mod folder;
pub mod load;
mod machine;
pub mod processes;
mod repository;
mod terminal;

use std::time::{Duration, Instant};

pub use folder::Folder;
pub use machine::{Lab, Machine, Node, Ran, Running};
pub use repository::Repository;
pub use terminal::Terminal;

/// Far more than a slow, busy machine needs for anything.
const PATIENCE: Duration = Duration::from_secs(180);

/// Looks until there is something to see.
#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
