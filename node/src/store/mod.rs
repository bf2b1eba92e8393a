//! What a node keeps on its disk: jobs, their inputs and their results.
//!
//! Nothing is announced before it is synced, and nothing is served before its checksum is checked.
//! The methods that take a [`Permit`] change a job's files, and run one at a time in the [`actor`].
//! The others may be called from any thread that is free to block.

pub mod actor;
mod batch;
pub mod cache;
pub mod file;
pub mod inputs;
mod shelf;

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use actor::Permit;
use anyhow::{Context, Result, ensure};
use file::{Reader, Writer, is_lost};
use gleaner_protocol::{Entry, Indices, JobId, Plan, PlanId, Status, Topic};
use inputs::{Input, Inputs};
pub use shelf::News;
use shelf::{BATCH, ENTRY, Label, MANIFEST, PLAN, Place, Shelf};

use crate::manifest::{Chunk, Manifest};
use crate::outcome::{Outcome, View};

/// The version of the store's layout and of every file in it.
const FORMAT: u32 = 1;

/// One read gives no further results once it has so many bytes.
const READ_BYTES: usize = 1 << 20;

/// A result with more parts feeds so many tasks that decoding its head for each would take quadratic time.
const MANY_PARTS: usize = 256;

type LongHead = (Place, Arc<(batch::Head, u64)>);

pub struct Store {
    pub folder: PathBuf,
    pub writer: Writer,
    pub inputs: Inputs,
    jobs: Mutex<BTreeMap<JobId, Shelf>>,
    /// The last head with [`MANY_PARTS`] that was read.
    long_head: Mutex<Option<LongHead>>,
}

impl Store {
    /// Also gives the jobs that it knows, and what it holds of them.
    pub fn open(folder: PathBuf, sync: bool) -> Result<(Self, Vec<Entry>, Vec<News>)> {
        let writer = Writer { drafts: folder.join("drafts"), sync };
        fs::create_dir_all(folder.join("jobs"))?;
        fs::create_dir_all(&writer.drafts)?;
        let version = folder.join("format");
        if !version.exists() {
            writer.create(&version, |file| writeln!(file, "{FORMAT}"))?;
        }
        let found = fs::read_to_string(&version)?;
        ensure!(
            found.trim() == FORMAT.to_string(),
            "it has format {}, and this Gleaner knows only format {FORMAT}. Upgrade Gleaner",
            found.trim()
        );
        writer.drafts.read_dir()?.flatten().for_each(|draft| delete(&draft.path()));

        let inputs = Inputs::new(folder.join("inputs"), writer.clone())?;
        let (mut jobs, mut news) = (BTreeMap::new(), Vec::new());
        for job in folder.join("jobs").read_dir()? {
            let job = job?.path();
            match file::load::<Label>(&job.join(ENTRY)) {
                Ok(label) if label.entry.status == Status::Forgotten => {
                    empty(&job)?;
                    jobs.insert(label.entry.id, Shelf::new(label));
                }
                Ok(label) => {
                    jobs.entry(label.entry.id).or_insert(Shelf::new(label)).load(&job, &inputs, &mut news)?
                }
                // Its files are taken up if another node tells of the job.
                Err(error) if is_lost(&error) => tracing::warn!("{} is damaged: {error}", job.display()),
                Err(error) => return Err(error).with_context(|| job.display().to_string()),
            }
        }
        inputs.sweep();
        let entries = jobs.values().map(|shelf| shelf.label.entry.clone()).collect();
        Ok((
            Self { folder, writer, inputs, jobs: Mutex::new(jobs), long_head: Mutex::default() },
            entries,
            news,
        ))
    }

    fn jobs(&self) -> MutexGuard<'_, BTreeMap<JobId, Shelf>> {
        self.jobs.lock().expect("a panic ends the process")
    }

    /// Gives nothing if the job is forgotten.
    fn with<T>(&self, job: JobId, look: impl FnOnce(&mut Shelf) -> T) -> Option<T> {
        self.jobs().get_mut(&job).filter(|shelf| shelf.label.entry.status != Status::Forgotten).map(look)
    }

    fn shelve(&self, job: JobId, add: impl FnOnce(&mut Shelf) -> Vec<News>) -> io::Result<Vec<News>> {
        self.with(job, add).ok_or_else(|| io::Error::other("the job is not on this disk"))
    }

    fn job_folder(&self, job: JobId) -> PathBuf {
        self.folder.join("jobs").join(job.to_string())
    }

    /// The path for a new file of a job that is still wanted.
    fn path(&self, job: JobId, name: &str) -> io::Result<PathBuf> {
        self.shelve(job, |_| Vec::new()).map(|_| self.job_folder(job).join(name))
    }

    pub fn save_entry(&self, _: Permit, entry: Entry) -> io::Result<Vec<News>> {
        let (job, folder) = (entry.id, self.job_folder(entry.id));
        let known = self.jobs().get(&job).map(|shelf| shelf.label.clone());
        let label = Label { entry, idle_hours: known.as_ref().map_or(0, |label| label.idle_hours) };
        let mut news = Vec::new();
        if known.as_ref() == Some(&label) {
            return Ok(news);
        }
        fs::create_dir_all(&folder)?;
        if label.entry.status == Status::Forgotten {
            // This comes first, since it may be what makes room for the tombstone.
            self.jobs().insert(job, Shelf::new(label.clone()));
            empty(&folder)?;
            self.inputs.sweep();
        } else if known.is_none() {
            let mut shelf = Shelf::new(label.clone());
            shelf.load(&folder, &self.inputs, &mut news)?;
            self.jobs().insert(job, shelf);
            self.writer.settle(&self.folder.join("jobs"))?;
        }
        self.with(job, |shelf| shelf.label = label.clone());
        self.writer.save(&folder.join(ENTRY), &label)?;
        Ok(news)
    }

    /// Counts an hour for each job that was collected. Gives those that have had `limit`.
    pub fn age(&self, _: Permit, limit: u32) -> io::Result<Vec<JobId>> {
        let mut labels = Vec::new();
        for shelf in self.jobs().values_mut().filter(|shelf| shelf.label.entry.collected) {
            shelf.label.idle_hours += 1;
            labels.push(shelf.label.clone());
        }
        labels.iter().try_for_each(|it| self.writer.save(&self.job_folder(it.entry.id).join(ENTRY), it))?;
        Ok(labels.iter().filter(|label| label.idle_hours >= limit).map(|label| label.entry.id).collect())
    }

    pub fn save_manifest(&self, _: Permit, job: JobId, manifest: Arc<Manifest>) -> io::Result<Vec<News>> {
        self.writer.save(&self.path(job, MANIFEST)?, &manifest)?;
        self.shelve(job, |shelf| shelf.add_manifest(manifest, &self.inputs))
    }

    pub fn add_input(&self, _: Permit, job: JobId, index: u32, input: Input) -> io::Result<Vec<News>> {
        let added = self.shelve(job, move |shelf| {
            shelf.inputs.insert(index, input);
            vec![News::Stored(job, Topic::Inputs, Indices::one(index))]
        });
        added.inspect_err(|_| self.inputs.sweep())
    }

    pub fn save_plan(&self, _: Permit, job: JobId, plan: Arc<Plan>) -> io::Result<Vec<News>> {
        self.writer.save(&self.path(job, &format!("{}.{PLAN}", plan.head().id))?, &plan)?;
        self.shelve(job, |shelf| shelf.add_plan(plan))
    }

    /// Of two results for a task the first stays, since a plan may name it.
    pub fn save_results(
        &self,
        _: Permit,
        (job, plan): (JobId, PlanId),
        mut results: Vec<(u32, Outcome)>,
    ) -> io::Result<Vec<News>> {
        let mut news = self.shelve(job, |shelf| {
            let places = shelf.results.entry(plan).or_default();
            let held = results.extract_if(.., |(task, _)| places.contains_key(task)).map(|(task, _)| task);
            vec![News::Stored(job, Topic::Results(plan), held.collect())]
        })?;
        if !results.is_empty() {
            let number = rand::random();
            let listed = batch::write(&self.writer, &self.batch_path(job, number), plan, results)?;
            news.extend(self.shelve(job, |shelf| shelf.add_results(plan, number, listed, &self.inputs))?);
        }
        Ok(news)
    }

    fn batch_path(&self, job: JobId, number: u64) -> PathBuf {
        self.job_folder(job).join(format!("{number:016x}.{BATCH}"))
    }

    pub fn manifest(&self, job: JobId) -> Option<Arc<Manifest>> {
        self.with(job, |shelf| shelf.manifest.clone())?
    }

    pub fn plan(&self, job: JobId, plan: PlanId) -> Option<Arc<Plan>> {
        self.with(job, |shelf| shelf.plans.get(&plan).cloned())?
    }

    pub fn input(&self, job: JobId, index: u32) -> Option<Input> {
        self.with(job, |shelf| shelf.inputs.get(&index).cloned())?
    }

    pub fn chunk(&self, bundle: &str, chunk: Chunk, news: &mut Vec<News>) -> Option<Vec<u8>> {
        let input = self.inputs.named(bundle)?;
        let read = input.read(chunk)?;
        if let Some(error) = read.as_ref().err().filter(|error| is_lost(error)) {
            tracing::warn!("{} is damaged ({error}), and is dropped", input.folder.display());
            news.extend(self.jobs().values_mut().flat_map(|shelf| shelf.lose_input(&input)));
            self.inputs.discard(&input);
        }
        read.ok()
    }

    /// Whether an input is as it should be. If not, it is dropped.
    pub fn verify(&self, input: &Input, news: &mut Vec<News>) -> bool {
        let id = input.bundle.id();
        input.bundle.chunks().into_iter().all(|chunk| self.chunk(&id, chunk, news).is_some())
    }

    /// Deletes what the cluster can spare. A result goes only with all others in its file.
    pub fn drop_spare(&self, _: Permit, job: JobId, topic: Topic, indices: &Indices) -> Vec<News> {
        let dropped = self.with(job, |shelf| match topic {
            Topic::Results(plan) => {
                let (batches, tasks) = shelf.batches_within(plan, indices);
                (batches, shelf.lose_results(plan, tasks))
            }
            _ => {
                shelf.inputs.retain(|index, _| !indices.contains(*index));
                (Default::default(), News::Lost(job, topic, indices.clone()))
            }
        });
        let Some((batches, news)) = dropped else { return Vec::new() };
        batches.into_iter().for_each(|number| delete(&self.batch_path(job, number)));
        self.inputs.sweep();
        vec![news]
    }

    fn read(&self, reader: &mut Reader, place: Place, view: View) -> io::Result<Outcome> {
        let last = || self.long_head.lock().expect("a panic ends the process");
        let known = last().clone().filter(|known| known.0 == place);
        let head =
            known.map_or_else(|| batch::head(reader, place.offset).map(Arc::new), |known| Ok(known.1))?;
        if head.0.parts() > MANY_PARTS {
            *last() = Some((place, head.clone()));
        }
        batch::read(reader, &head, view)
    }

    /// The first of these results that are here, in order.
    pub fn results(
        &self,
        (job, plan): (JobId, PlanId),
        tasks: &Indices,
        view: View,
        news: &mut Vec<News>,
    ) -> Vec<(u32, Outcome)> {
        let places = self.with(job, |shelf| {
            let places = shelf.results.get(&plan).into_iter();
            let wanted = places.flat_map(|places| tasks.ranges().flat_map(|range| places.range(range)));
            wanted
                .take(READ_BYTES / size_of::<Outcome>())
                .map(|(&task, &place)| (task, place))
                .collect::<Vec<_>>()
        });
        let (mut results, mut bytes, mut lost) = (Vec::new(), 0, Indices::EMPTY);
        let mut open: Option<(u64, Reader)> = None;
        for (task, place) in places.unwrap_or_default() {
            let reader = open.take().filter(|open| open.0 == place.batch).map(|open| Ok(open.1));
            let reader = reader.unwrap_or_else(|| Reader::open(&self.batch_path(job, place.batch)));
            match reader.and_then(|it| self.read(&mut open.insert((place.batch, it)).1, place, view)) {
                Ok(outcome) => {
                    bytes += outcome.size();
                    results.push((task, outcome));
                }
                Err(error) if is_lost(&error) => lost.insert(task),
                Err(error) => tracing::warn!("cannot read a result of job {job}: {error}"),
            }
            if bytes >= READ_BYTES {
                break;
            }
        }
        if !lost.is_empty() {
            tracing::warn!("{} results of job {job} are damaged, and are dropped", lost.len());
            news.extend(self.with(job, |shelf| shelf.lose_results(plan, lost)));
        }
        results
    }
}

/// Leaves a job's folder with nothing but its entry.
fn empty(folder: &Path) -> io::Result<()> {
    folder
        .read_dir()?
        .flatten()
        .filter(|file| file.file_name() != ENTRY)
        .for_each(|file| delete(&file.path()));
    Ok(())
}

/// What cannot be deleted now is tried again at the next start.
fn delete(path: &Path) {
    if let Err(error) = gleaner_analyses::scratch::remove(path) {
        tracing::warn!("cannot delete {}: {error}", path.display());
    }
}
