//! The properties that every run must have. These checks use none of the protocol's own logic.

use std::collections::BTreeMap;

use gleaner_protocol::{Digest, JobId, Route, Topic};

use crate::scenario::Workload;
use crate::workload::Outcome;
use crate::world::World;

/// `collected` must hold, wave by wave, stage by stage and in order, one result for each task that the collected
/// results of the stage before call for, and each must have been made from just those.
pub fn exactly_once(job: JobId, workload: &Workload, collected: &[Outcome]) -> Result<(), String> {
    let mut collected = collected.iter();
    for (wave, &inputs) in (0..).zip(workload.waves()) {
        check_wave((job.wave(wave), inputs), workload, &mut collected)?;
    }
    collected.next().map_or(Ok(()), |extra| Err(format!("{:?} was collected, but is no task", extra.route)))
}

fn check_wave(
    (wave, inputs): (JobId, u32),
    workload: &Workload,
    collected: &mut std::slice::Iter<Outcome>,
) -> Result<(), String> {
    let of_input =
        |input| (0..workload.stages[0].tasks).map(move |number| (Route::to(input, number), Vec::new()));
    let first = (0..inputs).flat_map(of_input);
    let mut expected: BTreeMap<Route, Vec<Digest>> = first.collect();
    for stage in 0..workload.stages.len() as u32 {
        for (route, sources) in std::mem::take(&mut expected) {
            let outcome = collected.next().ok_or(format!("{route:?} of stage {stage} was not collected"))?;
            let (found, due) = ((outcome.wave, outcome.stage, outcome.route), (wave, stage, route));
            if found != due {
                return Err(format!("{found:?} was collected in the place of {due:?}"));
            }
            if outcome.sources != sources {
                return Err(format!(
                    "{route:?} of stage {stage} was made from other results than those collected"
                ));
            }
            for route in outcome.summary().routes {
                expected.entry(route).or_default().push(outcome.digest);
            }
        }
    }
    Ok(())
}

impl World {
    /// Whether all nodes agree, know each other, and have nothing left to do.
    pub fn has_converged(&self) -> bool {
        let awake = || self.machines.iter().filter(|it| it.is_awake()).flat_map(|it| &it.process);
        let mut views = awake().map(|process| process.peer.view());
        let first = views.next().unwrap_or_default();
        first.1.len() == awake().count()
            && views.all(|view| view == first)
            && awake().all(|process| process.peer.is_at_rest() && process.peer.last_copies() == 0)
    }

    /// Whether each input is on three disks of running nodes, or on all if they are fewer.
    pub fn inputs_are_safe(&self) -> bool {
        let disks: Vec<_> = self.machines.iter().filter(|it| it.is_awake()).map(|it| &it.disk).collect();
        let mut inputs = disks.iter().flat_map(|disk| &disk.plain).filter(|key| key.1 == Topic::Inputs);
        inputs.all(|key| disks.iter().filter(|disk| disk.plain.contains(key)).count() >= disks.len().min(3))
    }

    /// Whether nothing is left of any job: not on a disk, and not in a record.
    pub fn is_clean(&self) -> bool {
        self.machines.iter().filter(|machine| machine.is_awake()).all(|machine| {
            let disk = &machine.disk;
            (disk.plain.len(), disk.plans.len(), disk.results.len()) == (0, 0, 0)
                && machine.process.iter().all(|process| process.peer.size() <= self.homes.len())
        })
    }
}
