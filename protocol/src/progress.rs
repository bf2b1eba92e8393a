//! How a job stands, as one node sees it.

use serde::{Deserialize, Serialize};

use crate::work::{Context, Work};
use crate::{Indices, JobId, Peer, PlanId, Status, Topic};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Waiting,
    Running,
    Done,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub state: State,
    /// What it is waiting for.
    pub reason: Option<String>,
    /// The tasks of the stages that are planned; of those, the finished; of those, the ones with
    /// failed items.
    pub total: u32,
    pub done: u32,
    pub failed: u32,
    /// Of the finished, those that a durable node holds.
    pub durable: u32,
    /// The earliest stage that is not over, and its tasks.
    pub stage: u32,
    pub stage_total: u32,
    pub stage_done: u32,
    /// On how many other nodes its manifest and inputs are, up to two.
    pub copies: u32,
}

impl Peer {
    /// The tasks of each stage whose results can be had.
    pub fn done(&self, job: JobId) -> Vec<(PlanId, Indices)> {
        let stages = self
            .jobs
            .get(&job)
            .into_iter()
            .flat_map(|work| work.chain.iter().map(move |head| (work, head.id)));
        stages.map(|(work, plan)| (plan, work.stock.done(plan).clone())).collect()
    }

    /// The nodes that would work but sit this job out, each by name and with its reason.
    pub fn refusals(&self, job: JobId) -> impl Iterator<Item = (&str, &str)> {
        refusals(job, &self.cx)
    }

    pub fn progress(&self, job: JobId) -> Option<Progress> {
        let work = self.jobs.get(&job)?;
        let open = work.open_stage();
        let head = open.or(work.chain.last().copied())?;
        let (mut total, mut done, mut failed) = work.counts();
        let reason = open.filter(|_| work.is_active()).and_then(|_| work.obstacle(&self.cx));
        let state = match work.status {
            Status::Cancelled => State::Cancelled,
            Status::Failed => State::Failed,
            _ if reason.is_some() => State::Waiting,
            _ if open.is_some() && work.is_active() => State::Running,
            Status::Done { tasks, failed: with_failures } => {
                (total, done, failed) = (tasks, tasks, with_failures);
                State::Done
            }
            _ => State::Done,
        };
        let durable = |head: &crate::Head| {
            let copies = work.stock.get(Topic::Results(head.id));
            copies.durable.len()
                + if self.profile().durable { copies.own.without(&copies.durable).len() } else { 0 }
        };
        Some(Progress {
            state,
            reason,
            total,
            done,
            failed,
            durable: work.chain.iter().map(durable).sum(),
            stage: work.chain.iter().position(|it| *it == head)? as u32,
            stage_total: head.tasks,
            stage_done: work.stock.done(head.id).len(),
            copies: work.input_copies(),
        })
    }
}

impl Work {
    /// Tasks in all, done and failed.
    pub fn counts(&self) -> (u32, u32, u32) {
        let sum =
            |count: &dyn Fn(&crate::Head) -> u32| self.chain.iter().map(count).fold(0, u32::saturating_add);
        let failed = sum(&|head| self.stock.get(Topic::Failed(head.id)).any.len());
        (sum(&|head| head.tasks), sum(&|head| self.stock.done(head.id).len()), failed)
    }

    fn obstacle(&self, cx: &Context) -> Option<String> {
        if !self.stock.is_listed(Topic::Manifest) {
            return Some("no node that holds the job is up: start one that was, or run it again".into());
        }
        if let Some(input) = self.lost_inputs().first() {
            let (count, number) = (self.lost_inputs().len(), input + 1);
            return Some(format!(
                "no node that is up holds {count} of its inputs (the first is number {number}): start one \
                 that did, or run it again"
            ));
        }
        if self.able(cx).next().is_some() {
            return None;
        }
        let unable = refusals(self.id, cx).map(|(name, reason)| format!("{name} {reason}"));
        Some(match unable.take(3).collect::<Vec<_>>().join("; ") {
            reasons if reasons.is_empty() => "no node has workers: start one with `gleaner join`".into(),
            reasons => format!("no node can run it: {reasons}"),
        })
    }
}

fn refusals(job: JobId, cx: &Context) -> impl Iterator<Item = (&str, &str)> {
    let willing = cx.members.live().map(|(_, record)| record).filter(|record| record.profile().takes_work());
    willing.filter_map(move |record| Some((&*record.profile().name, record.stance(job)?.unable.as_deref()?)))
}
