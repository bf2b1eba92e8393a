//! Carries out an assignment: brings a task's parts together and has a worker run it, or seals a stage.

use std::io::Write;
use std::sync::Arc;
use std::time::SystemTime;

use gleaner_analyses::folder::Origin;
use gleaner_analyses::output::Address;
use gleaner_analyses::task::{Site, Task};
use gleaner_protocol::{Assignment, End, Handover, Indices, Route, Sealer, Shortfall, encode};
use serde_bytes::ByteBuf;
use tempfile::NamedTempFile;
use tokio::sync::OwnedSemaphorePermit;

use super::policy::Role;
use super::reader::Reader;
use super::{Node, UNSAVED_BYTES};
use crate::outcome::{Outcome, View};
use crate::store::inputs::Input;
use crate::workers::{Order, Terms, pool};

/// Past so many bytes, a task's parts go by way of the disk.
const PARTS_IN_MEMORY: usize = 16 << 20;

pub enum Ending {
    With(Outcome, Hold),
    Without(End),
}

/// What a result keeps hold of until it is saved: its share of the memory, and its attachment.
pub type Hold = (OwnedSemaphorePermit, Option<Input>);

/// Why a task could not be run here. None of it counts against the task.
enum Setback {
    Shortfall,
    /// It completes "this node".
    Trouble(String),
}

impl From<Shortfall> for Setback {
    fn from(_: Shortfall) -> Self {
        Self::Shortfall
    }
}

impl From<anyhow::Error> for Setback {
    fn from(error: anyhow::Error) -> Self {
        Self::Trouble(format!("{error:#}"))
    }
}

pub async fn run(node: Node, assignment: Assignment, terms: Arc<Terms>) -> Ending {
    let ending = match assignment.plan.task(assignment.task.index) {
        Some(task) => compute(&node, &assignment, task, &terms).await,
        None => seal(&node, &assignment).await,
    };
    ending.unwrap_or_else(|setback| {
        if let Setback::Trouble(reason) = setback {
            node.sit_out(assignment.task.job, reason);
        }
        Ending::Without(End::Dropped)
    })
}

async fn seal(node: &Node, Assignment { task, plan, .. }: &Assignment) -> Result<Ending, Setback> {
    let (job, plan) = (task.job, plan.clone());
    let mut reader = Reader::new(node, (job, task.plan), (0..task.index).into(), View::Summary, None).await;
    let mut sealer = Sealer::default();
    while let Some(arrivals) = reader.next().await? {
        sealer.extend(arrivals.iter().map(|arrival| arrival.outcome.summary()));
    }
    let void = node.ask(move |peer| peer.void_plans(job)).await;
    let kept =
        node.keep(job, move |store, permit| store.save_plan(permit, job, Arc::new(plan.seal(sealer, &void))));
    Ok(Ending::Without(if kept.await { End::Finished } else { End::Dropped }))
}

async fn compute(
    node: &Node,
    assignment: &Assignment,
    (route, sources): (Route, &Indices),
    terms: &Terms,
) -> Result<Ending, Setback> {
    let Assignment { task: id, job, plan, common, node: name, last_try, spare_tries, handover } = assignment;
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    let start = now();
    let manifest = node.store.manifest(id.job).ok_or(Setback::Shortfall)?;
    let spec = manifest.spec().map_err(|error| Setback::Trouble(format!("cannot read the job: {error}")))?;
    if spec.options.tool().is_some() != terms.runs_tools {
        return Err(Setback::Trouble("was told one thing of the job, and sent another".into()));
    }
    // They stay on the disk while they are held.
    let input = |index| node.store.input(id.job, index).ok_or(Setback::Shortfall);
    let shares = route.inputs().map(input).collect::<Result<Vec<_>, _>>()?;
    let common = common.map(input).transpose()?;
    let site = Site {
        index: id.index,
        node: name.clone(),
        shares: shares.iter().map(|share| share.folder.clone()).collect(),
        common: common.as_ref().map(|common| common.folder.clone()),
        in_place: node.policy.role == Role::Local,
        ..Site::default()
    };
    let mut task = spec.task(plan.stage, route.input);
    let spilled = gather_parts(node, assignment, (route.number, sources), &mut task).await?;
    let mut order = Order { task, site, trace: false, blamed: Default::default() };

    let (mut key, mut lineage, mut cached, mut attachment) = (None, None, None, None);
    if manifest.cache {
        let look = node.read(move |node, _| {
            let (key, lineage) = (order.task.cache_key(&order.site), order.task.lineage_key());
            let cached = key.and_then(|key| node.cache.get(key));
            order.site.earlier =
                lineage.filter(|_| cached.is_none()).and_then(|key| Some(node.cache.get(key)?.rows));
            (key, lineage, cached, order)
        });
        (key, lineage, cached, order) = look.await;
    }
    let mut outcome = cached.map(|outcome| Outcome { cached: true, ..outcome });
    // A built-in task that failed here would only fail here again.
    for _ in 0..=spare_tries * u32::from(terms.runs_tools) {
        if outcome.as_ref().is_some_and(|outcome| !outcome.failed) {
            break;
        }
        let finished;
        (finished, attachment) =
            pool::run(node, *job, terms, &mut order, spilled.as_ref().map(|it| it.path())).await?;
        let fresh = Outcome {
            input: (finished.address == Address::SameShare).then_some(0),
            names_inputs: finished.address == Address::NumberedShare,
            attachment: None,
            ..finished.outcome
        };
        outcome = Some(match key.filter(|_| finished.is_cacheable) {
            Some(key) => {
                let keep = node.read(move |node, _| {
                    node.cache.put(key, &fresh);
                    lineage.into_iter().for_each(|lineage| node.cache.link(key, lineage));
                    fresh
                });
                keep.await
            }
            None => fresh,
        });
    }
    if outcome.as_ref().is_some_and(|outcome| outcome.failed) && !terms.runs_tools {
        // The fault may be this disk's.
        let is_sound = node.read(move |node, news| shares.iter().all(|share| node.store.verify(share, news)));
        if !is_sound.await {
            // They may have the damaged files open.
            _ = node.pool.send(pool::Dismiss).await;
            return Err(Setback::Shortfall);
        }
    }
    let Some(outcome) = outcome.filter(|outcome| !outcome.failed || *last_try) else {
        if attachment.take().is_some() {
            node.change(|store, _| store.inputs.sweep()).await;
        }
        return Ok(Ending::Without(End::Failed));
    };
    let room = node.unsaved.clone().acquire_many_owned(outcome.size().min(UNSAVED_BYTES) as u32).await;
    let (input, bundle) = (outcome.input.and(route.input), attachment.as_ref().map(|it| it.bundle.clone()));
    let origin = |it: Handover| if it.is_loss { Origin::Lost(it.from) } else { Origin::Stolen(it.from) };
    let run = Some((plan.stage + 1, start, now(), handover.clone().map_or_default(origin)));
    let outcome = Outcome { input, node: name.clone(), run, attachment: bundle, ..outcome };
    Ok(Ending::With(outcome, (room.expect("it is never closed"), attachment)))
}

/// Adds the parts with this number to `task`. Gives the file of those for which it has no room.
async fn gather_parts(
    node: &Node,
    assignment: &Assignment,
    (number, sources): (u32, &Indices),
    task: &mut Task,
) -> Result<Option<NamedTempFile>, Setback> {
    if sources.is_empty() {
        return Ok(None);
    }
    let (from, seal) = ((assignment.task.job, assignment.plan.head().parent), Some(assignment.plan.clone()));
    let mut reader = Reader::new(node, from, sources.clone(), View::Part(number), seal).await;
    let (mut bytes, mut file) = (0, None);
    while let Some(arrivals) = reader.next().await? {
        let parts: Vec<ByteBuf> =
            arrivals.into_iter().flat_map(|it| it.outcome.parts).map(|(_, bytes)| bytes).collect();
        if bytes < PARTS_IN_MEMORY {
            bytes += parts.iter().map(|part| size_of_val(part) + part.len()).sum::<usize>();
            task.parts.extend(parts);
            continue;
        }
        task.spilled += parts.len();
        let spill = node.read(move |node, _| {
            let mut file = file.map_or_else(|| NamedTempFile::new_in(&node.store.writer.drafts), Ok)?;
            file.write_all(&parts.iter().map(encode).collect::<Vec<_>>().concat()).map(|()| file)
        });
        file = Some(
            spill.await.map_err(|error| Setback::Trouble(format!("cannot write a task's parts: {error}")))?,
        );
    }
    Ok(file)
}
