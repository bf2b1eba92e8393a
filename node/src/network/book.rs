//! Where nodes have been. With it a node finds its cluster after a restart or a partition.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::path::Path;

use rand::seq::IteratorRandom;
use serde::{Deserialize, Serialize};

use crate::store::Store;
use crate::store::file::load;

const FILE: &str = "addresses";

/// The oldest give way to new ones.
const MAX_ADDRESSES: usize = 512;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Book {
    /// The port on which this node listened.
    pub port: u16,
    /// The newest come first.
    addresses: VecDeque<SocketAddr>,
}

impl Book {
    /// It is only a help, so one that cannot be read is empty.
    pub fn load(store: &Path) -> Self {
        load(&store.join(FILE)).unwrap_or_default()
    }

    pub fn save(&self, store: &Store) {
        if let Err(error) = store.writer.save(&store.folder.join(FILE), self) {
            tracing::warn!("cannot save the addresses of other nodes: {error}");
        }
    }

    /// Returns whether any was new.
    pub fn note(&mut self, addresses: &[SocketAddr]) -> bool {
        let is_new = addresses.iter().any(|address| !self.addresses.contains(address));
        self.addresses.retain(|known| !addresses.contains(known));
        addresses.iter().for_each(|address| self.addresses.push_front(*address));
        self.addresses.truncate(MAX_ADDRESSES);
        is_new
    }

    pub fn sample(&self, count: usize, is_wanted: impl Fn(&SocketAddr) -> bool) -> Vec<SocketAddr> {
        self.addresses.iter().copied().filter(is_wanted).sample(&mut rand::rng(), count)
    }
}
