//! Walks a job's results in the order of their stages and tasks, along one chain of plans.

use std::sync::Arc;

use crate::work::Work;
use crate::{Indices, JobId, Peer, Plan, PlanId, Rule, Status, Topic};

/// So many results are asked for at once.
const STRIDE: u32 = 4096;

/// How far a collection has come.
#[derive(Clone, Debug)]
pub struct Cursor {
    pub job: JobId,
    /// Take what is done now, and wait for nothing.
    partial: bool,
    /// The plans that what was read so far belongs to, or was checked against.
    chain: Vec<PlanId>,
    stage: usize,
    next: u32,
    skipped: bool,
    /// Results of the last stage that were read ahead of their turn.
    early: Indices,
}

#[derive(Debug)]
pub enum Step {
    Wait,
    /// Read these results in order, and call [`Cursor::pass`] for each. The `seal` names which.
    Read {
        plan: PlanId,
        tasks: Indices,
        seal: Option<Arc<Plan>>,
    },
    /// Some node is full. Put these results aside, and call [`Cursor::put_aside`] for each.
    ReadAhead {
        plan: PlanId,
        tasks: Indices,
    },
    /// It is the turn of these results that were put aside. The cursor has passed them.
    Recall(Indices),
    /// Another chain has won. Discard what was read: the cursor is at the start again.
    Restart,
    Finished {
        whole: bool,
    },
    Cancelled,
    Forgotten,
}

impl Cursor {
    pub fn pass(&mut self, index: u32) {
        self.skipped |= index != self.next;
        self.next = index + 1;
    }

    pub fn put_aside(&mut self, index: u32) {
        self.early.insert(index);
    }

    fn start(job: JobId, partial: bool) -> Self {
        Self { job, partial, chain: Vec::new(), stage: 0, next: 0, skipped: false, early: Indices::EMPTY }
    }
}

impl Peer {
    /// Until [`Peer::close_cursor`], the cluster makes up for what is lost of the job.
    pub fn open_cursor(&mut self, job: JobId, partial: bool) -> Cursor {
        self.with(job, |work, cx| {
            work.collectors += 1;
            if !partial {
                work.wanted += 1;
                work.list(Topic::Wanted, &Indices::one(0), cx);
                cx.urgent |= work.status != Status::Open && work.open_stage().is_some();
            }
        });
        Cursor::start(job, partial)
    }

    pub fn close_cursor(&mut self, cursor: &Cursor) {
        self.with(cursor.job, |work, cx| {
            work.collectors -= 1;
            work.wanted -= u32::from(!cursor.partial);
            if work.wanted == 0 {
                work.unlist(Topic::Wanted, &Indices::one(0), cx);
            }
            // Another cursor here lists its own again at its next step.
            work.release_taken(cx);
        });
    }

    /// The first step that is not [`Step::Wait`] finds the job's manifest on this node. The peer may
    /// have changed.
    pub fn poll_cursor(&mut self, cursor: &mut Cursor) -> Step {
        let Some(work) = self.jobs.get_mut(&cursor.job) else { return Step::Forgotten };
        if work.status == Status::Cancelled && !cursor.partial {
            return Step::Cancelled;
        }
        if !work.stock.holds(Topic::Manifest) {
            return Step::Wait;
        }
        // A chain that is only shorter has lost a plan, which is likely to be made again.
        let has_forked = cursor.chain.iter().zip(&work.chain).any(|(used, head)| *used != head.id);
        if has_forked && !Rule::CollectOneChain.is_broken() {
            *cursor = Cursor::start(cursor.job, cursor.partial);
            work.release_taken(&mut self.cx);
            return Step::Restart;
        }
        let drains = !cursor.partial && self.cx.members.live().any(|(_, record)| record.profile().is_full);
        if let Some(plan) = cursor.chain.get(cursor.stage).filter(|_| drains && work.is_last(cursor.stage)) {
            let mut taken = Indices::from(0..cursor.next);
            taken.add(&cursor.early);
            work.list_taken(*plan, &taken, &mut self.cx);
        }
        loop {
            if let Some(step) = work.step(cursor, drains) {
                return step;
            }
            (cursor.stage, cursor.next) = (cursor.stage + 1, 0);
        }
    }
}

impl Work {
    fn is_last(&self, stage: usize) -> bool {
        stage + 1 == self.job.stages as usize
    }

    /// Gives nothing if the cursor's stage has been read.
    fn step(&self, cursor: &mut Cursor, drains: bool) -> Option<Step> {
        // A job that has failed will give no more.
        let partial = cursor.partial || self.status == Status::Failed;
        let stages = self.job.stages as usize;
        let Some(head) = self.chain.get(cursor.stage).filter(|_| cursor.stage < stages) else {
            let whole = cursor.stage >= stages && !cursor.skipped;
            return Some(if whole || partial { Step::Finished { whole } } else { Step::Wait });
        };
        let seal = match self.chain.get(cursor.stage + 1).map(|child| self.plans.get(&child.id)) {
            Some(None) => return Some(Step::Wait),
            None if cursor.stage + 1 < stages && !partial => return Some(Step::Wait),
            seal => seal.flatten().cloned(),
        };
        let used = self.chain.iter().take(cursor.stage + 2).skip(cursor.chain.len());
        cursor.chain.extend(used.map(|head| head.id).collect::<Vec<_>>());

        let rest = Indices::from(cursor.next..head.tasks);
        if let Some(aside) = cursor.early.run_at(cursor.next) {
            let tasks = Indices::from(cursor.next..aside.end);
            cursor.next = aside.end;
            return Some(Step::Recall(tasks));
        }
        let done = rest.within(self.stock.done(head.id)).without(&cursor.early);
        let tasks = if partial { done.clone() } else { done.run_at(cursor.next).unwrap_or_default().into() };
        if !tasks.is_empty() {
            return Some(Step::Read { plan: head.id, tasks: tasks.slice(0..STRIDE), seal });
        }
        if drains && self.is_last(cursor.stage) && !done.is_empty() {
            return Some(Step::ReadAhead { plan: head.id, tasks: done.slice(0..STRIDE) });
        }
        cursor.skipped |= partial && !rest.is_empty();
        (!rest.is_empty() && !partial).then_some(Step::Wait)
    }
}
