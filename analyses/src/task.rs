//! One task, where it runs, and the loop that runs one after another.

use std::io::BufReader;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::analysis::Analysis;
use crate::bytes::{encode, unpack};
use crate::git::Objects;
use crate::group::Stream;
use crate::output::{Output, Problem, Sink};
use crate::recall::Earlier;
use crate::spec::{Options, all_tables};
use crate::{Error, Result};

/// Tasks recurse as deeply as the source nests: run them on a thread with this much stack.
pub const STACK_BYTES: usize = 256 << 20;

const MAX_PART_BYTES: usize = 1 << 30;

/// In the scratch folder: the parts that did not fit in memory, as MessagePack values one after another.
pub const SPILLED_PARTS: &str = "parts";

/// In the scratch folder: the content of an output's files, if that is too much to go inside it.
pub const ATTACHMENT: &str = "attachment";

/// All that decides the output of a built-in analysis.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub options: Options,
    pub tables: Vec<String>,
    pub stage: u32,
    pub project: String,
    pub sha256: bool,
    /// What the last stage's tasks sent to this one, in their order. In the first stage, the history.
    pub parts: Vec<ByteBuf>,
    /// So many more follow in [`SPILLED_PARTS`].
    pub spilled: usize,
}

/// Where a task runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Site {
    /// Its place in its stage.
    pub index: u32,
    pub node: String,
    /// The folders of the shares that it needs, and of the one that all tasks need.
    pub shares: Vec<PathBuf>,
    pub common: Option<PathBuf>,
    /// The run is local: shares are where the user has them, and tools get the user's environment.
    pub in_place: bool,
    /// The encoded output of an earlier task of the same lineage.
    pub earlier: Option<ByteBuf>,
    /// It belongs to the worker, and stays from task to task.
    pub scratch: PathBuf,
}

/// The process around a task.
pub trait Host {
    /// Is told the number of each item before work on it starts, so that a crash can be traced to it.
    /// If it returns a reason, the item is reported as failed instead.
    fn enter(&self, item: u32) -> Option<String>;

    /// Becomes readable when a running tool is to be stopped.
    fn alarm(&self) -> BorrowedFd<'_>;

    /// Why the alarm went off.
    fn reason(&self) -> String;
}

/// What a running task can reach.
pub struct Context<'a> {
    pub task: &'a Task,
    pub site: &'a Site,
    pub host: &'a dyn Host,
    objects: Option<&'a Objects>,
}

impl Context<'_> {
    pub fn parts<T: DeserializeOwned>(&self) -> impl Iterator<Item = Result<T>> {
        let (path, mut file) = (self.site.scratch.join(SPILLED_PARTS), None);
        let spilled = (0..self.task.spilled).map(move |_| {
            if file.is_none() {
                file = Some(BufReader::new(std::fs::File::open(&path).map_err(Error::file(&path))?));
            }
            let part: ByteBuf =
                rmp_serde::from_read(file.as_mut().expect("opened above")).map_err(Error::damaged)?;
            unpack(&part, MAX_PART_BYTES)
        });
        self.task.parts.iter().map(|part| unpack(part, MAX_PART_BYTES)).chain(spilled)
    }

    pub fn last_part<T: DeserializeOwned>(&self) -> Result<T> {
        match self.task.parts.last().filter(|_| self.task.spilled == 0) {
            Some(part) => unpack(part, MAX_PART_BYTES),
            None => Err(Error::damaged("a task lacks its part")),
        }
    }

    /// The files of the task's share.
    pub fn files(&self) -> Result<Stream<'_>> {
        Stream::new(
            self.site.shares.first().ok_or(Error::damaged("a task lacks its files"))?,
            self.site.in_place,
        )
    }

    /// Those of the task's repository.
    pub fn objects(&self) -> Result<&Objects> {
        self.objects.ok_or(Error::damaged("a task lacks its repository"))
    }
}

impl Task {
    /// Equal for tasks that give equal outputs, in whatever job. It may read the task's shares.
    pub fn cache_key(&self, site: &Site) -> Option<[u8; 32]> {
        let identity = self.options.analysis().identity(self, site).filter(|_| self.spilled == 0)?;
        Some(cache_key("gleaner task cache", &identity))
    }

    /// Equal for tasks that are likely to have many items in common, as before and after new commits.
    pub fn lineage_key(&self) -> Option<[u8; 32]> {
        let lineage =
            (&self.options, &self.tables, self.stage, &self.project, self.options.analysis().lineage(self)?);
        Some(cache_key("gleaner task lineage", &encode(&lineage)))
    }

    /// The output of a task that could not be run at all. It may read the task's shares.
    pub fn failure(&self, site: &Site, reason: &str) -> Output {
        let mut sink = Sink::new(&self.project, &self.tables);
        self.options.analysis().give_up(self, site, reason, &mut sink);
        sink.finish(false)
    }

    pub(crate) fn failed_as_a_whole(&self, reason: &str) -> Problem<'static> {
        let stage = self.options.analysis().stages().get(self.stage as usize).copied().unwrap_or_default();
        Problem::failed(format!("a task ({stage}) failed as a whole: {reason}"))
    }
}

pub(crate) fn cache_key(purpose: &str, identity: &[u8]) -> [u8; 32] {
    blake3::Hasher::new_derive_key(purpose)
        .update(crate::ENGINE.as_bytes())
        .update(identity)
        .finalize()
        .into()
}

/// Runs tasks one after another, and keeps what may speed up the next.
#[derive(Default)]
pub struct Runner {
    analysis: Option<(Options, Box<dyn Analysis>)>,
    objects: Option<(PathBuf, Objects)>,
}

impl Runner {
    pub fn run(&mut self, task: &Task, site: &Site, host: &dyn Host) -> Output {
        let tables =
            || all_tables(&task.options).chain(task.options.analysis().merged_tables()).collect::<Vec<_>>();
        let earlier = site.earlier.as_ref().and_then(|bytes| Earlier::new(bytes, &tables()).ok());
        let recall = earlier.as_ref().map(Earlier::recall);
        let mut sink = Sink::new(&task.project, &task.tables).at(host, &site.scratch, recall.as_ref());
        match self.try_run(task, site, host, &mut sink) {
            Ok(whole) => sink.finish(whole),
            Err(error) => task.failure(site, &error.to_string()),
        }
    }

    /// Returns whether every object that the task asked for was there.
    fn try_run(&mut self, task: &Task, site: &Site, host: &dyn Host, sink: &mut Sink) -> Result<bool> {
        self.analysis.take_if(|(options, _)| *options != task.options);
        let (_, analysis) =
            self.analysis.get_or_insert_with(|| (task.options.clone(), task.options.analysis()));
        let folder: Option<&Path> =
            site.shares.first().filter(|_| analysis.reads_git()).map(|it| it.as_ref());
        self.objects.take_if(|(known, _)| Some(known.as_path()) != folder);
        if let (None, Some(folder)) = (&self.objects, folder) {
            self.objects = Some((folder.into(), Objects::open(folder, task.sha256)?));
        }
        let objects = self.objects.as_ref().map(|(_, objects)| objects);
        analysis.run(&Context { task, site, host, objects }, sink)?;
        Ok(!objects.is_some_and(Objects::take_missed))
    }
}
