//! The names of nodes, jobs, plans and tasks.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$comment:meta])* $name:ident) => {
        $(#[$comment])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                write!(formatter, "{:016x}", self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, formatter)
            }
        }

        impl FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                u64::from_str_radix(text, 16).map(Self)
            }
        }
    };
}

id! {
    /// One run of one node: it is drawn anew at each start.
    NodeId
}
id! {
    /// Drawn at random by the submitter.
    JobId
}
id! {
    /// A hash of a stage's plan. The first stage needs no plan, and has the default id.
    PlanId
}
id! {
    /// A hash of what one result hands to the next stage.
    Digest
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TaskId {
    pub job: JobId,
    pub plan: PlanId,
    pub index: u32,
}

/// A hash that is the same on every machine and in every release.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

impl NodeId {
    /// The node's place in an order that all nodes agree on, and that differs for each `salt`.
    pub(crate) fn rendezvous(self, salt: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(&self.0.to_le_bytes(), salt)
    }
}
