//! Follows a cluster from look to look, for the dashboard and `status --watch`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use gleaner_analyses::folder::Spans;
use gleaner_protocol::{JobId, Progress, State};
use gleaner_report::dashboard::{Job, Node};

use super::text::name;
use crate::control::client::Client;
use crate::control::{Member, Overview, Request, Seen, Sighting, Standing};
use crate::home::Home;

/// The newest so many jobs have a timeline, and each so many of its failures.
const FOLLOWED_JOBS: usize = 3;
const FAILURES: usize = 20;

#[derive(Default)]
pub struct Watcher {
    paces: Paces,
    followed: BTreeMap<JobId, (Seen, Spans, Vec<[String; 2]>)>,
}

/// For each running job: its stage, when that was first seen, and how many of its tasks were done then.
#[derive(Default)]
pub struct Paces(BTreeMap<JobId, (u32, Instant, u32)>);

impl Paces {
    /// Later stages are not planned yet, so it is that of the present one.
    pub fn time_left(&mut self, Standing { id, job, progress, .. }: &Standing) -> Option<String> {
        let Progress { stage, stage_done, stage_total, state, .. } = *progress;
        self.0.retain(|other, first| other != id || first.0 == stage && state == State::Running);
        (state == State::Running).then_some(())?;
        let (_, since, before) = *self.0.entry(*id).or_insert((stage, Instant::now(), stage_done));
        let each = since.elapsed().checked_div(stage_done.saturating_sub(before))?;
        let left = indicatif::HumanDuration(
            (each * stage_total.saturating_sub(stage_done)).max(Duration::from_secs(1)),
        );
        Some(if stage + 1 < job.stages { format!("{left} in this stage") } else { left.to_string() })
    }
}

/// Completes "this node".
fn why(node: &Member, jobs: &[Standing]) -> String {
    let open: Vec<_> =
        jobs.iter().filter(|job| matches!(job.progress.state, State::Running | State::Waiting)).collect();
    let refusals = open.iter().filter_map(|job| Some((job.id, job.refusals.get(&node.name)?)));
    let refusals = refusals
        .filter(|it| Some(it.1) != node.reason.as_ref())
        .map(|(job, reason)| format!("sits out {:.8}: {reason}", job.to_string()));
    let reasons: Vec<_> = node.reason.iter().cloned().chain(refusals).collect();
    match () {
        () if !reasons.is_empty() => return reasons.join("; "),
        () if node.leaving => "is leaving",
        () if node.workers == 0 => "only submits and stores",
        () if node.state == "working" => "runs tasks",
        () if open.is_empty() => "has no job to work on",
        () => "finds every task taken",
    }
    .into()
}

impl Watcher {
    /// The jobs come newest first.
    pub async fn look(&mut self, home: &Home) -> Result<(Vec<Node>, Vec<Job>)> {
        let mut client = Client::connect(home).await?;
        let Overview { nodes, jobs, .. } = client.call(Request::Overview).await?;
        let (mut earlier, mut shown) = (std::mem::take(&mut self.followed), Vec::new());
        for standing @ Standing { id, job, progress, .. } in jobs.iter().rev() {
            let (mut seen, mut spans, mut failures) = earlier.remove(id).unwrap_or_default();
            if shown.len() < FOLLOWED_JOBS {
                // A guest of a shared node may not see into jobs.
                let request =
                    Request::Watch { job: *id, seen: seen.clone(), max_failures: FAILURES - failures.len() };
                if let Ok(sighting) = client.call::<Sighting>(request).await {
                    seen = sighting.seen;
                    sighting.spans.into_iter().for_each(|span| spans.add(span));
                    failures.extend(sighting.failures);
                }
            }
            let is_running = progress.state == State::Running;
            let detail = progress.reason.clone().or((is_running && job.stages > 1)
                .then(|| format!("stage {} of {}", progress.stage + 1, job.stages)));
            let (done, total) = if is_running {
                (progress.stage_done, progress.stage_total)
            } else {
                (progress.done, progress.total)
            };
            shown.push(Job {
                id: id.to_string(),
                title: format!("{} of {}", job.analysis, job.title),
                state: name(progress.state) + &detail.map_or_default(|detail| format!(": {detail}")),
                done,
                total,
                failed: progress.failed,
                time_left: self.paces.time_left(standing),
                timeline: spans.few(),
                failures: failures.clone(),
            });
            self.followed.extend((shown.len() <= FOLLOWED_JOBS).then_some((*id, (seen, spans, failures))));
        }
        let node = |it: &Member| Node {
            name: it.name.clone(),
            state: it.state.clone(),
            workers: it.workers,
            why: why(it, &jobs),
        };
        Ok((nodes.iter().map(node).collect(), shown))
    }
}
