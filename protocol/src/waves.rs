//! A job on many separate inputs comes in *waves*, so that packing, shipping, planning and collection overlap the work.
//!
//! Each wave has some of the inputs, and goes through all stages by itself. To the other rules it is a job, whose id
//! follows that of the wave before. Users know only the first, and its entry has the status of all.

use std::time::Duration;

use crate::schedule::Reach;
use crate::work::{Context, Work};
use crate::{JobId, Peer, Status, TaskId, Time};

/// A node takes its own share of so many waves before it helps others with theirs.
const WINDOW: usize = 3;

/// Smaller waves would send each input to too many nodes.
const LEAST_INPUTS: u32 = 4;
const USUAL_INPUTS: u32 = 16;

/// Each wave costs every node some files, so a large job has about so many, and larger ones.
const USUAL_WAVES: u32 = 32;

/// How many of these inputs each wave has. The first are small, so that work starts soon, and so are the last, so
/// that little is left to collect when it ends. The order of rows follows from this, so it knows nothing of the cluster.
pub fn wave_sizes(inputs: u32) -> Vec<u32> {
    let (mut sizes, mut before) = (Vec::new(), 0);
    while before < inputs || sizes.is_empty() {
        let left = inputs - before;
        let size = (before.min(left) / 4).clamp(LEAST_INPUTS, USUAL_INPUTS.max(inputs / USUAL_WAVES));
        before += *sizes.push_mut(if left < size + LEAST_INPUTS { left } else { size });
    }
    sizes
}

impl JobId {
    /// That of the wave so many after this one.
    pub fn wave(self, later: u32) -> Self {
        Self(self.0.wrapping_add(later.into()))
    }
}

impl Work {
    pub fn first_wave(&self) -> JobId {
        JobId(self.id.0.wrapping_sub(self.job.wave.into()))
    }

    pub fn is_in_last_stage(&self) -> bool {
        self.chain.len() >= self.job.stages as usize
    }
}

impl Peer {
    /// The id by which users know the job of this wave.
    pub fn first_wave(&self, wave: JobId) -> JobId {
        self.jobs.get(&wave).map_or(wave, Work::first_wave)
    }

    /// Those of a job that this node has heard of.
    pub fn waves(&self, job: JobId) -> Vec<JobId> {
        self.works(job).map(|work| work.id).collect()
    }

    pub(crate) fn works(&self, job: JobId) -> impl Iterator<Item = &Work> {
        self.jobs.range(job..).map(|(_, work)| work).take_while(move |work| work.first_wave() == job)
    }

    /// Whether no wave is yet to be submitted, or to be heard of.
    pub(crate) fn has_all_waves(&self, job: JobId) -> bool {
        self.jobs.get(&job).is_some_and(|first| self.works(job).count() > first.job.later_waves as usize)
    }

    /// The status of a job that has a result for every task.
    pub(crate) fn ending(&self, job: JobId) -> Option<Status> {
        (self.has_all_waves(job) && self.works(job).all(|work| work.open_stage().is_none())).then(|| {
            let (tasks, _, failed) = self.counts(job);
            Status::Done { tasks, failed }
        })
    }
}

/// The time that a job's tasks have had on this node.
pub fn served<'a>(waves: impl IntoIterator<Item = &'a Work>, now: Time) -> Duration {
    waves.into_iter().map(|work| work.load.served_by(now)).sum()
}

pub enum Start {
    /// With the workers that it takes.
    Task(TaskId, u32),
    /// There is a task, for which too few workers are free.
    TooHeavy,
    Nothing,
}

/// Starts a task of one job, in the earliest waves that have any for this node.
pub fn start_one(waves: &mut [&mut Work], free_workers: u32, cx: &mut Context) -> Start {
    // Results of later waves could take the room that the collector's wave needs.
    let is_tight = waves.len() > 1 && cx.members.live().any(|(_, record)| record.profile().is_full);
    let open = waves.iter_mut().filter(|work| work.open_stage().is_some());
    let mut open: Vec<_> = open.take(if is_tight { 1 } else { usize::MAX }).collect();
    let reaches = if open.len() > 1 { &[Reach::OwnShare, Reach::Any][..] } else { &[Reach::Any] };
    // An input or a victim's answer is on its way, so more tasks would only crowd the link.
    let mut is_waiting = false;
    for window in open.chunks_mut(WINDOW) {
        // Planning goes first, so that the next wave is ready when this one ends.
        window.sort_by_key(|work| work.is_in_last_stage());
        for &reach in reaches {
            let was_waiting = is_waiting;
            for work in window.iter_mut() {
                let is_content = if reach == Reach::Any { is_waiting } else { was_waiting };
                if work.has_tasks(if is_content { Reach::Queue } else { reach }, cx) {
                    if work.weight > free_workers {
                        return Start::TooHeavy;
                    }
                    if let Some(task) = work.start_one(cx) {
                        return Start::Task(task, work.weight);
                    }
                    is_waiting = true;
                }
                is_waiting |=
                    reach == Reach::Any && work.lease.as_ref().is_some_and(|it| it.thief.is_asking());
            }
        }
    }
    Start::Nothing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waves_cover_the_inputs_and_stay_few() {
        assert_eq!([0, 1, 7, 9].map(wave_sizes), [vec![0], vec![1], vec![7], vec![4, 5]]);
        for inputs in (1..2_000).chain([100_000, u32::MAX / 2]) {
            let sizes = wave_sizes(inputs);
            assert_eq!(sizes.iter().sum::<u32>(), inputs);
            assert!(sizes.len() < if inputs <= 100_000 { 100 } else { 256 }, "{inputs}");
        }
    }
}
