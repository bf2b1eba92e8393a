//! What one node says of itself.
//!
//! Only its owner changes a record, and each change gets the next version. A copy at version `v`
//! holds all that the owner held at `v`, so a [`Delta`] applies to any copy between its two
//! versions, and late or repeated ones do no harm.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{Head, Indices, JobId, NodeId, PlanId};

/// A full page is never sent again, so traffic does not grow with a job's length.
const PAGE_RANGES: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    /// What the transport calls this node.
    pub key: ByteBuf,
    pub addresses: Vec<SocketAddr>,
    pub workers: u32,
    /// Its disk is not wiped.
    pub durable: bool,
    /// Its disk has little room: it keeps no copies for others, and wants its results collected.
    pub is_full: bool,
    pub activity: Activity,
    pub presence: Presence,
    /// These two are only shown. What they mean for a job is in the node's stance.
    pub engine: String,
    pub rest: Option<Rest>,
}

/// Why a node keeps its machine for the owner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rest {
    /// The owner has said so, rather than been noticed.
    pub is_paused: bool,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    #[default]
    Idle,
    Working,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Presence {
    #[default]
    Staying,
    /// It still serves what it holds, but its copies no longer count.
    Leaving,
    Gone,
}

impl Profile {
    pub fn stays(&self) -> bool {
        self.presence == Presence::Staying
    }

    pub fn takes_copies(&self) -> bool {
        self.stays() && !self.is_full
    }

    pub fn takes_work(&self) -> bool {
        self.workers > 0 && self.stays()
    }
}

/// A heading under which a node lists indices for a job. Where there is only one thing, that is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Topic {
    /// It holds the job's manifest.
    Manifest,
    /// It holds these inputs.
    Inputs,
    /// It holds this plan.
    Plan(Head),
    /// It holds the results of these tasks.
    Results(PlanId),
    /// Of those results, these have failed items.
    Failed(PlanId),
    /// These tasks failed there, and are left to other nodes.
    Tried(PlanId),
    /// This plan names a result that no node has any more.
    Void(PlanId),
    /// It is collecting the job.
    Wanted,
    /// Its collection has these results, so they count as done even where full nodes drop them.
    Taken(PlanId),
    /// It never drops the job's inputs.
    Anchor,
}

/// A node's part in a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stance {
    /// It has leased `tasks` of this plan. The index after the plan's last is the task of sealing.
    pub plan: PlanId,
    pub tasks: Indices,
    /// Of two leases on a task, the higher (epoch, node id) wins.
    pub epoch: u32,
    /// Why it cannot run the job.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unable: Option<String>,
}

type Version = u64;
type PageKey = (JobId, Topic, u32);

#[derive(Default)]
pub struct Record {
    pub version: Version,
    profile: (Version, Profile),
    stances: BTreeMap<JobId, (Version, Stance)>,
    /// The pages of one topic are disjoint.
    pages: BTreeMap<PageKey, (Version, Indices)>,
}

/// What changed in a record. These make up most traffic, hence the short names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delta {
    #[serde(rename = "n")]
    pub node: NodeId,
    #[serde(rename = "v")]
    pub versions: (Version, Version),
    /// With a whole record: its heartbeat, and the milliseconds since the sender saw that rise.
    #[serde(rename = "h", default, skip_serializing_if = "Option::is_none")]
    pub pulse: Option<(u64, u64)>,
    #[serde(rename = "o", default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<(Version, Profile)>,
    #[serde(rename = "s", default, skip_serializing_if = "Vec::is_empty")]
    pub stances: Vec<(JobId, (Version, Stance))>,
    #[serde(rename = "p", default, skip_serializing_if = "Vec::is_empty")]
    pub pages: Vec<(PageKey, (Version, Indices))>,
}

/// How a delta changed a record.
pub enum Change {
    Profile,
    Stance(JobId),
    Listed(JobId, Topic, Indices),
    Unlisted(JobId),
}

impl Record {
    pub fn profile(&self) -> &Profile {
        &self.profile.1
    }

    pub fn stance(&self, job: JobId) -> Option<&Stance> {
        self.stances.get(&job).map(|(_, stance)| stance)
    }

    pub fn pages(&self, job: JobId) -> impl Iterator<Item = (Topic, &Indices)> {
        let pages = self.pages.range((job, Topic::Manifest, 0)..).take_while(move |(key, _)| key.0 == job);
        pages.map(|(key, (_, indices))| (key.1, indices))
    }

    /// Those of `wanted` that it lists.
    pub fn listed(&self, job: JobId, topic: Topic, wanted: &Indices) -> Indices {
        let mut listed = Indices::default();
        for (_, (_, page)) in self.pages.range((job, topic, 0)..=(job, topic, u32::MAX)) {
            listed.add(&page.within(wanted));
        }
        listed
    }

    pub fn lists(&self, job: JobId, topic: Topic, index: u32) -> bool {
        // What is asked about is mostly new.
        let mut pages = self.pages.range((job, topic, 0)..=(job, topic, u32::MAX)).rev();
        pages.any(|(_, (_, page))| page.contains(index))
    }

    /// How many ranges and stances it holds.
    pub fn size(&self) -> usize {
        self.stances.len() + self.pages.values().map(|(_, page)| 1 + page.range_count()).sum::<usize>()
    }

    pub fn set_profile(&mut self, profile: Profile) {
        self.version += 1;
        self.profile = (self.version, profile);
    }

    pub fn set_stance(&mut self, job: JobId, stance: Stance) {
        self.version += 1;
        self.stances.insert(job, (self.version, stance));
    }

    /// None of `indices` may be listed already.
    pub fn list(&mut self, job: JobId, topic: Topic, indices: &Indices) {
        let last = self.pages.range((job, topic, 0)..=(job, topic, u32::MAX)).next_back();
        let number = last.map_or(0, |(key, (_, page))| key.2 + u32::from(page.range_count() >= PAGE_RANGES));
        self.version += 1;
        let (version, page) = self.pages.entry((job, topic, number)).or_default();
        *version = self.version;
        page.add(indices);
    }

    pub fn unlist(&mut self, job: JobId, topic: Topic, indices: &Indices) {
        for (_, (version, page)) in self.pages.range_mut((job, topic, 0)..=(job, topic, u32::MAX)) {
            if !page.within(indices).is_empty() {
                self.version += 1;
                *version = self.version;
                page.subtract(indices);
            }
        }
    }

    /// Needs no version, since every node does the same when it learns that the job is forgotten.
    pub fn forget(&mut self, job: JobId) {
        self.stances.remove(&job);
        self.pages.retain(|key, _| key.0 != job);
    }

    pub fn delta(&self, node: NodeId, since: Version) -> Delta {
        fn newer<K: Copy, V: Clone>(
            map: &BTreeMap<K, (Version, V)>,
            since: Version,
        ) -> Vec<(K, (Version, V))> {
            map.iter()
                .filter(|(_, value)| value.0 > since)
                .map(|(key, value)| (*key, value.clone()))
                .collect()
        }
        Delta {
            node,
            versions: (since, self.version),
            pulse: None,
            profile: (self.profile.0 > since).then(|| self.profile.clone()),
            stances: newer(&self.stances, since),
            pages: newer(&self.pages, since),
        }
    }

    /// Leaves out what concerns jobs that are `forgotten`.
    pub fn apply(&mut self, delta: Delta, forgotten: impl Fn(JobId) -> bool) -> Vec<Change> {
        let (known, mut changes) = (self.version, Vec::new());
        if !(delta.versions.0..delta.versions.1).contains(&known) {
            return changes;
        }
        self.version = delta.versions.1;
        if let Some(profile) = delta.profile.filter(|profile| profile.0 > known) {
            self.profile = profile;
            changes.push(Change::Profile);
        }
        for (job, stance) in delta.stances.into_iter().filter(|(job, it)| it.0 > known && !forgotten(*job)) {
            self.stances.insert(job, stance);
            changes.push(Change::Stance(job));
        }
        for (key, page) in delta.pages.into_iter().filter(|(key, it)| it.0 > known && !forgotten(key.0)) {
            let held = self.pages.entry(key).or_default();
            changes.push(match held.1.without(&page.1).is_empty() {
                true => Change::Listed(key.0, key.1, page.1.without(&held.1)),
                false => Change::Unlisted(key.0),
            });
            *held = page;
        }
        changes
    }
}
