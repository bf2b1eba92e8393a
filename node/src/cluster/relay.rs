//! Lets nodes that want the same input at the same time pass it along, so that its holder sends it only once.
//!
//! A holder gives a chunk to the first who asks, and sends each later one to the asker before it. That one hands it on as
//! soon as it has it. Whoever is let down asks the holder again, for the chunk itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use gleaner_protocol::NodeId;
use tokio::sync::watch;
use tokio::time::timeout;

use crate::manifest::Chunk;
use crate::store::inputs::Draft;

/// So long a node is waited for that is to pass a chunk on.
pub const PATIENCE: Duration = Duration::from_secs(4);

/// So long after it asked, a node is taken to have a chunk.
const MEMORY: Duration = Duration::from_secs(60);

/// When any chunk was last asked for, and by whom each was.
type Askers = (Instant, BTreeMap<Chunk, NodeId>);

#[derive(Default)]
pub struct Relay {
    /// These two are by bundle.
    askers: Mutex<BTreeMap<String, Askers>>,
    arriving: Mutex<BTreeMap<String, Weak<Arriving>>>,
}

/// An input on its way here. It is offered for as long as anyone holds this.
pub struct Arriving {
    pub draft: Draft,
    pub written: watch::Sender<BTreeSet<Chunk>>,
}

impl Relay {
    /// Notes who asks for a chunk, and gives the one who asked last.
    pub fn swap_asker(&self, bundle: &str, chunk: Chunk, asker: NodeId) -> Option<NodeId> {
        let mut all = self.askers.lock().expect("a panic ends the process");
        all.retain(|_, (last, _)| last.elapsed() < MEMORY);
        let (last, askers) = all.entry(bundle.into()).or_insert((Instant::now(), BTreeMap::new()));
        *last = Instant::now();
        askers.insert(chunk, asker).filter(|before| *before != asker)
    }

    pub fn offer(&self, bundle: &str, draft: Draft) -> Arc<Arriving> {
        let (arriving, mut all) = (
            Arc::new(Arriving { draft, written: watch::Sender::default() }),
            self.arriving.lock().expect("a panic ends the process"),
        );
        all.retain(|_, other| other.strong_count() > 0);
        all.insert(bundle.into(), Arc::downgrade(&arriving));
        arriving
    }

    /// Waits until the chunk is in a draft, if one is being filled.
    pub async fn wait_for(&self, bundle: &str, chunk: Chunk) -> Option<Arc<Arriving>> {
        let arriving = self.arriving.lock().expect("a panic ends the process").get(bundle)?.upgrade()?;
        timeout(PATIENCE, arriving.written.subscribe().wait_for(|written| written.contains(&chunk)))
            .await
            .ok()?
            .ok()?;
        Some(arriving)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_asker_is_sent_to_the_one_before_and_never_to_itself() {
        let (relay, chunk) = (Relay::default(), |index| Chunk { file: 0, index });
        let leads = [1, 2, 3, 3].map(|node| relay.swap_asker("a", chunk(0), NodeId(node)));
        assert_eq!(leads, [None, Some(NodeId(1)), Some(NodeId(2)), None]);
        assert_eq!(
            [relay.swap_asker("a", chunk(1), NodeId(4)), relay.swap_asker("b", chunk(0), NodeId(4))],
            [None; 2]
        );
    }
}
