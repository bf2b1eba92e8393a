//! What this node holds of one job, and how that is found again after a start.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::Arc;

use gleaner_protocol::{Entry, Indices, JobId, Plan, PlanId, Topic};
use serde::{Deserialize, Serialize};

use super::batch::{self, Listed};
use super::file::{is_lost, load};
use super::inputs::{Input, Inputs};
use crate::manifest::Manifest;

pub const ENTRY: &str = "entry";
pub const MANIFEST: &str = "manifest";
pub const PLAN: &str = "plan";
pub const BATCH: &str = "results";

/// A change on the disk that the cluster must hear of.
pub enum News {
    Stored(JobId, Topic, Indices),
    Plan(JobId, Arc<Plan>),
    Lost(JobId, Topic, Indices),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub entry: Entry,
    /// For how long this node has run since the job was collected.
    pub idle_hours: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub batch: u64,
    pub offset: u64,
}

pub struct Shelf {
    pub label: Label,
    pub manifest: Option<Arc<Manifest>>,
    pub inputs: BTreeMap<u32, Input>,
    pub plans: BTreeMap<PlanId, Arc<Plan>>,
    pub results: BTreeMap<PlanId, BTreeMap<u32, Place>>,
    pub attachments: BTreeMap<(PlanId, u32), Input>,
}

impl Shelf {
    pub fn new(label: Label) -> Self {
        let (inputs, plans, results, attachments) = Default::default();
        Self { label, manifest: None, inputs, plans, results, attachments }
    }

    /// Reads the files in `folder`, and deletes the damaged ones: their content is had again elsewhere.
    pub fn load(&mut self, folder: &Path, inputs: &Inputs, news: &mut Vec<News>) -> io::Result<()> {
        for file in folder.read_dir()? {
            let path = file?.path();
            let number = path.file_stem().and_then(|stem| u64::from_str_radix(stem.to_str()?, 16).ok());
            let found = match (path.extension(), number) {
                (Some(kind), _) if kind == PLAN => load(&path).map(|plan| self.add_plan(plan)),
                (Some(kind), Some(number)) if kind == BATCH => {
                    batch::list(&path).map(|(plan, listed)| self.add_results(plan, number, listed, inputs))
                }
                _ if path.ends_with(MANIFEST) => load(&path).map(|it| self.add_manifest(it, inputs)),
                _ => continue,
            };
            match found {
                Ok(found) => news.extend(found),
                Err(error) if is_lost(&error) => {
                    tracing::warn!("{} is damaged ({error}), and is dropped", path.display());
                    std::fs::remove_file(path)?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Also takes those of its inputs that are here already.
    pub fn add_manifest(&mut self, manifest: Arc<Manifest>, inputs: &Inputs) -> Vec<News> {
        let job = self.label.entry.id;
        let held = (0..).zip(&manifest.bundles).filter_map(|(index, it)| Some((index, inputs.get(it)?)));
        self.inputs.extend(held);
        let root = Arc::new(manifest.root());
        self.manifest = Some(manifest);
        let held = self.inputs.keys().copied().collect();
        vec![News::Plan(job, root), News::Stored(job, Topic::Inputs, held)]
    }

    pub fn add_plan(&mut self, plan: Arc<Plan>) -> Vec<News> {
        self.plans.insert(plan.head().id, plan.clone());
        vec![News::Plan(self.label.entry.id, plan)]
    }

    pub fn add_results(
        &mut self,
        plan: PlanId,
        batch: u64,
        listed: Vec<Listed>,
        inputs: &Inputs,
    ) -> Vec<News> {
        let (job, places) = (self.label.entry.id, self.results.entry(plan).or_default());
        let (mut all, mut with_failures) = (Indices::EMPTY, Indices::EMPTY);
        for Listed { task, failed, offset, attachment } in listed {
            if let Some(bundle) = attachment {
                let Some(attachment) = inputs.get(&bundle) else { continue };
                self.attachments.insert((plan, task), attachment);
            }
            places.insert(task, Place { batch, offset });
            all.insert(task);
            if failed {
                with_failures.insert(task);
            }
        }
        vec![
            News::Stored(job, Topic::Failed(plan), with_failures),
            News::Stored(job, Topic::Results(plan), all),
        ]
    }

    /// Forgets where these results are.
    pub fn lose_results(&mut self, plan: PlanId, tasks: Indices) -> News {
        self.results.entry(plan).or_default().retain(|task, _| !tasks.contains(*task));
        self.attachments.retain(|key, _| key.0 != plan || !tasks.contains(key.1));
        News::Lost(self.label.entry.id, Topic::Results(plan), tasks)
    }

    /// Lets go of all that rests on a damaged input.
    pub fn lose_input(&mut self, damaged: &Input) -> Vec<News> {
        let inputs = self.inputs.extract_if(.., |_, held| Arc::ptr_eq(held, damaged)).map(|(index, _)| index);
        let mut news = vec![News::Lost(self.label.entry.id, Topic::Inputs, inputs.collect())];
        let results: Vec<_> =
            self.attachments.iter().filter(|it| Arc::ptr_eq(it.1, damaged)).map(|it| *it.0).collect();
        news.extend(results.into_iter().map(|(plan, task)| self.lose_results(plan, Indices::one(task))));
        news
    }

    /// The batches that have no result but these, and their tasks.
    pub fn batches_within(&self, plan: PlanId, tasks: &Indices) -> (BTreeSet<u64>, Indices) {
        let places = || self.results.get(&plan).into_iter().flatten();
        let needed: BTreeSet<_> =
            places().filter(|(task, _)| !tasks.contains(**task)).map(|it| it.1.batch).collect();
        let spare = || places().filter(|(_, place)| !needed.contains(&place.batch));
        (spare().map(|it| it.1.batch).collect(), spare().map(|it| *it.0).collect())
    }
}
