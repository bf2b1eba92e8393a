//! Walks a job's results in the order of their waves, stages and tasks, along one chain of plans for each wave.

use std::sync::Arc;

use crate::work::Work;
use crate::{Head, Indices, JobId, Peer, Plan, PlanId, Rule, Status, Topic};

/// So many results are asked for at once.
const STRIDE: u32 = 4096;

/// How far a collection has come.
#[derive(Clone, Debug)]
pub struct Cursor {
    pub job: JobId,
    /// Take what is done now, and wait for nothing.
    partial: bool,
    /// The waves that know of this cursor.
    opened: Vec<JobId>,
    /// The last stage of each wave that has been read.
    passed: Vec<(JobId, Head)>,
    /// All that follows is of this wave, but for `skipped`.
    wave: u32,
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
    /// No more results of the inputs so far will come.
    NextWave,
    /// Another chain has won. Discard what was read: the cursor is at the start again.
    Restart,
    Finished {
        whole: bool,
    },
    Cancelled,
    Forgotten,
}

impl Cursor {
    /// The wave that the last step is of.
    pub fn wave(&self) -> JobId {
        self.job.wave(self.wave)
    }

    pub fn pass(&mut self, index: u32) {
        self.skipped |= index != self.next;
        self.next = index + 1;
    }

    pub fn put_aside(&mut self, index: u32) {
        self.early.insert(index);
    }

    fn go_to(&mut self, wave: u32) {
        (self.wave, self.chain, self.stage, self.next, self.early) = (wave, Vec::new(), 0, 0, Indices::EMPTY);
        self.skipped &= wave > 0;
        self.passed.retain(|_| wave > 0);
    }
}

impl Peer {
    /// Until [`Peer::close_cursor`], the cluster makes up for what is lost of the job.
    pub fn open_cursor(&mut self, job: JobId, partial: bool) -> Cursor {
        let (opened, passed, wave, chain, stage, next, skipped, early) = Default::default();
        let mut cursor = Cursor { job, partial, opened, passed, wave, chain, stage, next, skipped, early };
        self.open_new_waves(&mut cursor);
        cursor
    }

    fn open_new_waves(&mut self, cursor: &mut Cursor) {
        let waves = self.works(cursor.job).map(|work| work.id);
        for wave in waves.filter(|wave| !cursor.opened.contains(wave)).collect::<Vec<_>>() {
            cursor.opened.push(wave);
            self.with(wave, |work, cx| {
                work.collectors += 1;
                if !cursor.partial {
                    work.wanted += 1;
                    work.list(Topic::Wanted, &Indices::one(0), cx);
                    cx.urgent |= work.status != Status::Open && work.open_stage().is_some();
                }
            });
        }
    }

    pub fn close_cursor(&mut self, cursor: &Cursor) {
        for &wave in &cursor.opened {
            self.with(wave, |work, cx| {
                work.collectors -= 1;
                work.wanted -= u32::from(!cursor.partial);
                if work.wanted == 0 {
                    work.unlist(Topic::Wanted, &Indices::one(0), cx);
                }
                // Another cursor here lists its own again at its next step.
                work.release_taken(cx);
            });
        }
    }

    /// The first step that is not [`Step::Wait`] finds the job's manifest on this node. The peer may
    /// have changed.
    pub fn poll_cursor(&mut self, cursor: &mut Cursor) -> Step {
        self.open_new_waves(cursor);
        let Some(first) = self.jobs.get(&cursor.job) else { return Step::Forgotten };
        if first.status == Status::Cancelled && !cursor.partial {
            return Step::Cancelled;
        }
        if !first.stock.holds(Topic::Manifest) {
            return Step::Wait;
        }
        let last_wave = first.job.later_waves;
        match self.poll_wave(cursor) {
            Step::Finished { whole } if cursor.wave < last_wave => {
                cursor.skipped |= !whole;
                cursor.go_to(cursor.wave + 1);
                Step::NextWave
            }
            Step::Restart => {
                cursor.go_to(0);
                cursor.opened.iter().for_each(|&wave| self.with(wave, Work::release_taken));
                Step::Restart
            }
            step => step,
        }
    }

    fn poll_wave(&mut self, cursor: &mut Cursor) -> Step {
        let drains = !cursor.partial && self.cx.members.live().any(|(_, record)| record.profile().is_full);
        for (wave, last) in cursor.passed.iter().filter(|_| drains) {
            if let Some(work) = self.jobs.get_mut(wave) {
                work.list_taken(last.id, &(0..last.tasks).into(), &mut self.cx);
            }
        }
        let Some(work) = self.jobs.get_mut(&cursor.wave()) else {
            return if cursor.partial { Step::Finished { whole: false } } else { Step::Wait };
        };
        // A chain that is only shorter has lost a plan, which is likely to be made again.
        let has_forked = cursor.chain.iter().zip(&work.chain).any(|(used, head)| *used != head.id);
        if has_forked && !Rule::CollectOneChain.is_broken() {
            return Step::Restart;
        }
        if let Some(plan) = cursor.chain.get(cursor.stage).filter(|_| drains && work.is_last(cursor.stage)) {
            let mut taken = Indices::from(0..cursor.next);
            taken.add(&cursor.early);
            work.list_taken(*plan, &taken, &mut self.cx);
        }
        let step = loop {
            if let Some(step) = work.step(cursor, drains) {
                break step;
            }
            (cursor.stage, cursor.next) = (cursor.stage + 1, 0);
        };
        if let (Step::Finished { whole: true }, Some(&last)) = (&step, work.chain.last()) {
            cursor
                .passed
                .extend(cursor.chain.last().filter(|plan| **plan == last.id).map(|_| (work.id, last)));
        }
        step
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
