//! How a job stands, as one node sees it.

use serde::{Deserialize, Serialize};

use crate::work::{Context, Work};
use crate::{Head, Indices, JobId, Peer, PlanId, Status, Topic};

const STARVED: &str = "its submitter is still packing inputs. If that machine has gone, run it again";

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
    /// The earliest stage that is not over, and its tasks. Waves are in several at once, so for a job that has more
    /// than one these are the last stage, and a guess at all its tasks.
    pub stage: u32,
    pub stage_total: u32,
    pub stage_done: u32,
    /// On how many other nodes its manifest and inputs are, up to two.
    pub copies: u32,
}

impl Peer {
    /// The tasks of each wave's stages whose results can be had.
    pub fn done(&self, job: JobId) -> Vec<((JobId, PlanId), Indices)> {
        let stages = self.works(job).flat_map(|work| work.chain.iter().map(move |head| (work, head.id)));
        stages.map(|(work, plan)| ((work.id, plan), work.stock.done(plan).clone())).collect()
    }

    /// The nodes that would work but sit this job out, each by name and with its reason.
    pub fn refusals(&self, job: JobId) -> impl Iterator<Item = (String, &str)> {
        refusals(job, &self.cx)
    }

    pub fn progress(&self, job: JobId) -> Option<Progress> {
        let job = self.first_wave(job);
        let (first, is_submitted) = (self.jobs.get(&job)?, self.has_all_waves(job));
        let mut open =
            self.works(job).filter(|work| work.is_active() && work.open_stage().is_some()).peekable();
        let is_running = open.peek().is_some();
        let is_starved = !is_running && !is_submitted && first.is_active();
        let reason = open.find_map(|work| work.obstacle(&self.cx)).or(is_starved.then(|| STARVED.into()));
        let (mut total, mut done, mut failed) = self.counts(job);
        let state = match first.status {
            Status::Cancelled => State::Cancelled,
            Status::Failed => State::Failed,
            _ if reason.is_some() => State::Waiting,
            _ if is_running => State::Running,
            Status::Done { tasks, failed: with_failures } => {
                (total, done, failed) = (tasks, tasks, with_failures);
                State::Done
            }
            _ => State::Done,
        };
        let durable = |work: &Work, head: &Head| {
            let copies = work.stock.get(Topic::Results(head.id));
            copies.durable.len()
                + if self.profile().durable { copies.own.without(&copies.durable).len() } else { 0 }
        };
        let head = first.open_stage().or(first.chain.last().copied())?;
        let (stage, stage_total, stage_done) = match first.job.later_waves {
            0 => (
                first.chain.iter().position(|it| *it == head)? as u32,
                head.tasks,
                first.stock.done(head.id).len(),
            ),
            later => {
                let planned = self.works(job).filter(|work| work.is_in_last_stage()).count().max(1);
                let guess = f64::from(total) * (f64::from(later) + 1.0) / planned as f64;
                (first.job.stages.saturating_sub(1), guess as u32, done)
            }
        };
        Some(Progress {
            state,
            reason,
            total,
            done,
            failed,
            durable: self.sum(job, durable),
            stage,
            stage_total,
            stage_done,
            copies: self.works(job).map(Work::input_copies).min().filter(|_| is_submitted).unwrap_or(0),
        })
    }

    /// Tasks in all, done and failed.
    pub(crate) fn counts(&self, job: JobId) -> (u32, u32, u32) {
        (
            self.sum(job, |_, head| head.tasks),
            self.sum(job, |work, head| work.stock.done(head.id).len()),
            self.sum(job, |work, head| work.stock.get(Topic::Failed(head.id)).any.len()),
        )
    }

    /// Over every stage of every wave.
    fn sum(&self, job: JobId, count: impl Fn(&Work, &Head) -> u32) -> u32 {
        let stages = self.works(job).flat_map(|work| work.chain.iter().map(move |head| (work, head)));
        stages.map(|(work, head)| count(work, head)).fold(0, u32::saturating_add)
    }
}

impl Work {
    fn obstacle(&self, cx: &Context) -> Option<String> {
        if !self.stock.is_listed(Topic::Manifest) {
            return Some("no node that holds the job is up: start one that was, or run it again".into());
        }
        if let count @ 1.. = self.lost_inputs().len() {
            return Some(format!(
                "no node that is up holds {count} of its inputs: start one that did, or run it again"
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

fn refusals(job: JobId, cx: &Context) -> impl Iterator<Item = (String, &str)> {
    let willing = cx.members.live().filter(|(_, record)| record.profile().takes_work());
    let reasons =
        willing.filter_map(move |(node, record)| Some((node, record.stance(job)?.unable.as_deref()?)));
    reasons.map(|(node, reason)| (cx.members.name(node), reason))
}
