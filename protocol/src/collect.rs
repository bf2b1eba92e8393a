//! Walks a job's results in the order of their stages and tasks, along one chain of plans.

use std::sync::Arc;

use crate::work::Work;
use crate::{Indices, JobId, Peer, Plan, PlanId, Status, Topic};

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
        Cursor { job, partial, chain: Vec::new(), stage: 0, next: 0, skipped: false }
    }

    pub fn close_cursor(&mut self, cursor: &Cursor) {
        self.with(cursor.job, |work, cx| {
            work.collectors -= 1;
            work.wanted -= u32::from(!cursor.partial);
            if work.wanted == 0 {
                work.unlist(Topic::Wanted, &Indices::one(0), cx);
            }
        });
    }

    /// The first step that is not [`Step::Wait`] finds the job's manifest on this node.
    pub fn poll_cursor(&self, cursor: &mut Cursor) -> Step {
        let Some(work) = self.jobs.get(&cursor.job) else { return Step::Forgotten };
        if work.status == Status::Cancelled && !cursor.partial {
            return Step::Cancelled;
        }
        if !work.stock.holds(Topic::Manifest) {
            return Step::Wait;
        }
        // A chain that is only shorter has lost a plan, which is likely to be made again.
        if cursor.chain.iter().zip(&work.chain).any(|(used, head)| *used != head.id) {
            *cursor = Cursor { chain: Vec::new(), stage: 0, next: 0, skipped: false, ..*cursor };
            return Step::Restart;
        }
        loop {
            if let Some(step) = work.step(cursor) {
                return step;
            }
            (cursor.stage, cursor.next) = (cursor.stage + 1, 0);
        }
    }
}

impl Work {
    /// Gives nothing if the cursor's stage has been read.
    fn step(&self, cursor: &mut Cursor) -> Option<Step> {
        let stages = self.job.stages as usize;
        let Some(head) = self.chain.get(cursor.stage).filter(|_| cursor.stage < stages) else {
            let whole = cursor.stage >= stages && !cursor.skipped;
            return Some(if whole || cursor.partial { Step::Finished { whole } } else { Step::Wait });
        };
        let seal = match self.chain.get(cursor.stage + 1).map(|child| self.plans.get(&child.id)) {
            Some(None) => return Some(Step::Wait),
            None if cursor.stage + 1 < stages && !cursor.partial => return Some(Step::Wait),
            seal => seal.flatten().cloned(),
        };
        let used = self.chain.iter().take(cursor.stage + 2).skip(cursor.chain.len());
        cursor.chain.extend(used.map(|head| head.id).collect::<Vec<_>>());

        let rest = Indices::from(cursor.next..head.tasks);
        let done = rest.within(self.stock.done(head.id));
        let tasks = if cursor.partial { done } else { done.run_at(cursor.next).unwrap_or_default().into() };
        if !tasks.is_empty() {
            return Some(Step::Read { plan: head.id, tasks: tasks.slice(0..STRIDE), seal });
        }
        cursor.skipped |= cursor.partial && !rest.is_empty();
        (!rest.is_empty() && !cursor.partial).then_some(Step::Wait)
    }
}
