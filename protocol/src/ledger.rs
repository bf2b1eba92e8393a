//! The list of jobs, which belongs to no node.
//!
//! Entries only ever rise, so nodes that merge them in any order end with the same list. A
//! forgotten job stays as a tombstone, so that a node that was away cannot bring it back.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::ids::hash;
use crate::{JobId, Rule, encode};

/// What every node must know of a job. The rest is in its manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub analysis: String,
    /// What it runs on, in a few words.
    pub title: String,
    /// Only nodes with this engine give the same results.
    pub engine: String,
    /// Who submitted it, and where.
    pub submitter: String,
    /// Seconds since 1970 on the submitter's clock. It is shown, and no rule looks at it.
    pub submitted: u64,
    /// So many waves of the job come before this one, and so many after it. Inputs and tasks are this wave's.
    #[serde(default)]
    pub wave: u32,
    #[serde(default)]
    pub later_waves: u32,
    pub inputs: u32,
    /// Every task needs the last input, whatever its route.
    pub has_common_input: bool,
    /// Of the first stage.
    pub tasks: u32,
    pub stages: u32,
    /// How often a failing task is tried before it is reported, each time on another node if there is one.
    pub tries: u32,
    /// The job is stopped if so many tasks fail and none succeeds.
    pub patience: Option<u32>,
    /// What a node looks at to decide whether it takes part. No rule here reads it.
    pub terms: serde_bytes::ByteBuf,
}

impl Job {
    pub fn common_input(&self) -> Option<u32> {
        self.inputs.checked_sub(1).filter(|_| self.has_common_input)
    }
}

/// Of two, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Open,
    Cancelled,
    /// Its first tasks all failed.
    Failed,
    /// Some node saw a result for every task.
    Done {
        tasks: u32,
        failed: u32,
    },
    Forgotten,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: JobId,
    pub status: Status,
    pub collected: bool,
    /// Absent once the job is forgotten.
    pub job: Option<Arc<Job>>,
}

impl Entry {
    fn fingerprint(&self) -> u64 {
        hash(&encode(&(self.id, self.status, self.collected)))
    }
}

#[derive(Default)]
pub struct Ledger {
    entries: BTreeMap<JobId, (u64, Entry)>,
    fingerprint: u64,
}

impl Ledger {
    pub fn get(&self, id: JobId) -> Option<&Entry> {
        self.entries.get(&id).map(|(_, entry)| entry)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().map(|(_, entry)| entry)
    }

    pub fn is_forgotten(&self, id: JobId) -> bool {
        self.get(id).is_some_and(|entry| entry.status == Status::Forgotten)
    }

    /// Returns the merged entry, if that is news.
    pub fn merge(&mut self, mut entry: Entry) -> Option<Entry> {
        if let Some(known) =
            self.get(entry.id).filter(|it| it.job.is_some() || !Rule::TombstonesStay.is_broken())
        {
            entry.status = entry.status.max(known.status);
            entry.collected |= known.collected;
            entry.job.clone_from(&known.job);
        }
        if entry.status == Status::Forgotten {
            (entry.job, entry.collected) = (None, false);
        } else if entry.job.is_none() {
            return None;
        }
        let new = entry.fingerprint();
        let old = self.entries.insert(entry.id, (new, entry.clone())).map_or(0, |(old, _)| old);
        self.fingerprint ^= old ^ new;
        (old != new).then_some(entry)
    }

    /// Equal on two nodes whose lists are equal.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub fn fingerprints(&self) -> Vec<u64> {
        self.entries.values().map(|(fingerprint, _)| *fingerprint).collect()
    }

    /// The entries that a node with these fingerprints lacks, or has otherwise.
    pub fn news_for(&self, mut known: Vec<u64>) -> Vec<Entry> {
        known.sort_unstable();
        let unknown = self.entries.values().filter(|(ours, _)| known.binary_search(ours).is_err());
        unknown.map(|(_, entry)| entry.clone()).collect()
    }
}
