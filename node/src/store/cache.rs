//! Outcomes by the key of their task, across jobs. Local runs and the node share it.
//!
//! Anything in it may vanish at any time, so no failure here is an error.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use super::file::{Writer, load};
use crate::outcome::Outcome;

/// Past this, what was used longest ago goes.
const MAX_BYTES: u64 = 2 << 30;

/// The size is checked after about so many new bytes.
const CHECK_BYTES: usize = 32 << 20;

pub struct Cache {
    writer: Writer,
    /// The disk is short of room, so nothing is added.
    is_frozen: AtomicBool,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { writer: Writer { drafts: folder, sync: false }, is_frozen: false.into() }
    }

    pub fn folder(&self) -> &PathBuf {
        &self.writer.drafts
    }

    pub fn set_frozen(&self, is_frozen: bool) {
        self.is_frozen.store(is_frozen, Ordering::Relaxed);
    }

    /// Frees so many bytes, if it has them.
    pub fn shrink(&self, bytes: u64) {
        _ = self.trim(|total| total.saturating_sub(bytes));
    }

    fn path(&self, key: [u8; 32]) -> PathBuf {
        self.writer.drafts.join(blake3::Hash::from(key).to_hex().as_str())
    }

    pub fn get(&self, key: [u8; 32]) -> Option<Outcome> {
        let outcome = load(&self.path(key)).ok()?;
        _ = File::open(self.path(key)).and_then(|file| file.set_modified(SystemTime::now()));
        Some(outcome)
    }

    pub fn put(&self, key: [u8; 32], outcome: &Outcome) {
        if self.is_frozen.load(Ordering::Relaxed) {
            return;
        }
        _ = fs::create_dir_all(&self.writer.drafts).and_then(|()| self.writer.save(&self.path(key), outcome));
        // Chance stands in for a count, which processes would have to share.
        if rand::random_range(0..CHECK_BYTES) < outcome.size() {
            _ = self.trim(|_| MAX_BYTES);
        }
    }

    /// Makes what is under `key` the entry of `other` too.
    pub fn link(&self, key: [u8; 32], other: [u8; 32]) {
        _ = fs::remove_file(self.path(other));
        _ = fs::hard_link(self.path(key), self.path(other));
    }

    /// `limit` is given the present size.
    fn trim(&self, limit: impl FnOnce(u64) -> u64) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len() / metadata.nlink().max(1), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.writer.drafts)?.flatten().filter_map(describe).collect();
        files.sort_unstable();
        let (mut total, limit) = (0, limit(files.iter().map(|file| file.1).sum()));
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > limit {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().join("cache"));
        for key in 0..3 {
            cache.put([key; 32], &Outcome { rows: vec![key; 1000].into(), ..Outcome::default() });
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(key.into());
            File::open(cache.path([key; 32])).unwrap().set_modified(time).unwrap();
        }
        assert_eq!(*cache.get([0; 32]).unwrap().rows, [0; 1000]);
        cache.trim(|_| 2500).unwrap();
        assert_eq!([0, 1, 2].map(|key| cache.get([key; 32]).is_some()), [true, false, true]);
    }
}
