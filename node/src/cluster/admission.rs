//! Sums up why a node sits each job out: its policy, its owner, its disk, or recent trouble.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gleaner_protocol::{Entry, JobId, Peer, State};

use super::policy::{Policy, Verdict};
use crate::owner::Gate;
use crate::workers::Terms;

/// For at least so long a node sits a job out after trouble with its own disk or processes.
const TROUBLE_TIME: Duration = Duration::from_secs(3);

pub const DISK_IS_FULL: &str = "has a full disk";

#[derive(Default)]
pub struct Admission {
    pub gate: Gate,
    /// It takes no copies; and it takes no work either.
    pub disk: (bool, bool),
    jobs: BTreeMap<JobId, Standing>,
}

struct Standing {
    verdict: Verdict,
    terms: Arc<Terms>,
    trouble: Option<(Instant, String)>,
}

impl Admission {
    pub fn consider(&mut self, policy: &Policy, entry: &Entry, peer: &mut Peer) {
        let Some(job) = &entry.job else { return drop(self.jobs.remove(&entry.id)) };
        self.jobs.entry(entry.id).or_insert_with(|| {
            let verdict = policy.judge(entry.id, job);
            peer.set_weight(entry.id, verdict.weight);
            if verdict.is_from_here {
                peer.anchor(entry.id);
            }
            Standing { terms: Arc::new(verdict.terms.clone()), verdict, trouble: None }
        });
    }

    pub fn review(&mut self, policy: &Policy, peer: &Peer) {
        for (id, standing) in &mut self.jobs {
            standing.trouble.take_if(|(since, _)| since.elapsed() > TROUBLE_TIME);
            if standing.verdict.refusal.is_some() && is_active(peer, *id) {
                let verdict = peer.entry(*id).and_then(|entry| Some(policy.judge(*id, entry.job.as_ref()?)));
                standing.verdict.refusal = verdict.and_then(|verdict| verdict.refusal);
            }
        }
    }

    /// Writes fail by design for a job that was forgotten meanwhile, which is no trouble.
    pub fn note_trouble(&mut self, job: JobId, reason: String) {
        if let Some(standing) = self.jobs.get_mut(&job) {
            tracing::warn!("job {job}: this node {reason}");
            standing.trouble = Some((Instant::now(), reason));
        }
    }

    pub fn terms(&self, job: JobId) -> Arc<Terms> {
        self.jobs.get(&job).expect("a job is considered before it is run").terms.clone()
    }

    /// Gives the jobs whose tasks are to end.
    pub fn apply(&self, peer: &mut Peer) -> Vec<JobId> {
        peer.change_profile(|profile| {
            (profile.rest, profile.is_full) = (self.gate.rest.clone(), self.disk.0)
        });
        // Frozen tasks would keep the user's own job from their workers.
        let mut own = self.jobs.iter().filter(|(_, it)| it.terms.is_own && self.gate.bars(true).is_none());
        let evicts =
            self.gate.evicts || (self.gate.rest.is_some() && own.any(|(id, _)| is_active(peer, *id)));
        let mut evicted = Vec::new();
        for (id, Standing { verdict, terms, trouble }) in &self.jobs {
            let barred = self.gate.bars(terms.is_own);
            let reasons = [
                verdict.refusal.as_deref(),
                barred,
                self.disk.1.then_some(DISK_IS_FULL),
                trouble.as_ref().map(|it| &*it.1),
            ];
            peer.set_unable(*id, reasons.into_iter().flatten().next().map(String::from));
            evicted.extend((barred.is_some() && evicts).then_some(*id));
        }
        evicted
    }
}

fn is_active(peer: &Peer, job: JobId) -> bool {
    peer.progress(job).is_some_and(|progress| matches!(progress.state, State::Waiting | State::Running))
}
