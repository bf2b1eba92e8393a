//! What this node holds of one job, and how that is found again after a start.

use std::collections::BTreeMap;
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

#[derive(Clone, Copy)]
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
}

impl Shelf {
    pub fn new(label: Label) -> Self {
        let (inputs, plans, results) = Default::default();
        Self { label, manifest: None, inputs, plans, results }
    }

    /// Reads the files in `folder`, and deletes the damaged ones: their content is had again elsewhere.
    pub fn load(&mut self, folder: &Path, inputs: &Inputs, news: &mut Vec<News>) -> io::Result<()> {
        for file in folder.read_dir()? {
            let path = file?.path();
            let number = path.file_stem().and_then(|stem| u64::from_str_radix(stem.to_str()?, 16).ok());
            let found = match (path.extension(), number) {
                (Some(kind), _) if kind == PLAN => load(&path).map(|plan| self.add_plan(plan)),
                (Some(kind), Some(number)) if kind == BATCH => {
                    batch::list(&path).map(|(plan, listed)| self.add_results(plan, number, listed))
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
        self.manifest = Some(manifest);
        let held = self.inputs.keys().copied().collect();
        vec![News::Stored(job, Topic::Manifest, Indices::one(0)), News::Stored(job, Topic::Inputs, held)]
    }

    pub fn add_plan(&mut self, plan: Arc<Plan>) -> Vec<News> {
        self.plans.insert(plan.head().id, plan.clone());
        vec![News::Plan(self.label.entry.id, plan)]
    }

    pub fn add_results(&mut self, plan: PlanId, batch: u64, listed: Vec<Listed>) -> Vec<News> {
        let (job, places) = (self.label.entry.id, self.results.entry(plan).or_default());
        let (mut all, mut with_failures) = (Indices::EMPTY, Indices::EMPTY);
        for Listed { task, failed, offset } in listed {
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
}
