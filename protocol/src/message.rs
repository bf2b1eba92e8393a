//! What nodes tell each other. Any message may be lost, late or repeated.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::members::Digests;
use crate::record::Delta;
use crate::{Entry, Indices, Job, JobId, PlanId, Topic};

/// Nodes of different wire versions do not talk. A new field with a default needs no new version.
pub const WIRE_VERSION: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    /// What the sender knows. It is answered with what the sender lacks, and the first in kind.
    Gossip {
        first: bool,
        digests: Digests,
        ledger: u64,
        deltas: Vec<Delta>,
    },
    /// The fingerprints of the sender's ledger, which differs from the receiver's.
    Ledger(Vec<u64>),
    News {
        entries: Vec<Entry>,
        deltas: Vec<Delta>,
    },
    /// The sender has run dry. It holds these inputs, and is not to be given the tasks that it has `tried`:
    /// the receiver would only take them back.
    Steal {
        job: JobId,
        plan: PlanId,
        inputs: Indices,
        tried: Indices,
    },
    Give {
        job: JobId,
        plan: PlanId,
        tasks: Indices,
        epoch: u32,
    },
    Keep(Keep),
    Keeping {
        job: JobId,
        topic: Topic,
    },
}

/// Asks for a copy to be made of something that the sender holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Keep {
    pub id: JobId,
    pub job: Option<Arc<Job>>,
    pub topic: Topic,
    pub indices: Indices,
    /// The sender has this version of the receiver's record.
    pub version: u64,
}

/// MessagePack with field names, for the wire and for the disk.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("plain data can be written to memory")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, rmp_serde::decode::Error> {
    rmp_serde::from_slice(bytes)
}
