//! What the submitter makes of its inputs: *shares*, which travel, and the first stage's tasks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_bytes::ByteBuf;

use crate::bytes::pack;
use crate::git::{self, History};
use crate::group::{self, Group};
use crate::input::{self, Input, Opened};
use crate::output::Sink;
use crate::{Error, Result};

/// What the user named, and where to put what is made of it.
pub struct Sources<'a> {
    pub arguments: &'a [OsString],
    /// For the inputs that name none of their own.
    pub rev: Option<&'a str>,
    /// Clones stay here from run to run.
    pub clones: &'a Path,
    /// An empty folder that lasts until the job has been submitted, or has run here.
    pub scratch: &'a Path,
}

impl Sources<'_> {
    /// In the order of their project names.
    pub fn repositories(&self, sink: &mut Sink) -> Result<Vec<Opened>> {
        input::repositories(self.arguments, self.rev, self.clones, input::repository::pin, sink)
    }

    /// As [`Self::repositories`], and folders inside work trees too.
    pub fn histories(&self, sink: &mut Sink) -> Result<Vec<Opened>> {
        input::repositories(self.arguments, self.rev, self.clones, input::repository::pin_folder, sink)
    }

    /// Repositories, each with the folder of its objects, and plain folders and files.
    pub fn trees(&self, sink: &mut Sink) -> Result<Vec<(Input, Option<PathBuf>)>> {
        input::trees(self.arguments, self.rev, self.clones, sink)
    }

    /// Files or folders, in the order in which they were named.
    pub fn paths(&self) -> Result<Vec<Input>> {
        let inputs = input::paths(self.arguments, self.rev)?;
        input::check_names(inputs.iter()).map(|()| inputs)
    }

    /// As [`Self::paths`], where their names reach no table. Each is there once.
    pub fn unnamed_paths(&self) -> Result<Vec<Input>> {
        let (mut inputs, mut seen) = (input::paths(self.arguments, self.rev)?, foldhash::HashSet::default());
        inputs.retain(|input| seen.insert(input.source.clone()));
        Ok(inputs)
    }
}

#[derive(Default)]
pub struct Layout {
    pub inputs: Vec<Input>,
    /// The shares of repositories have the places of their inputs.
    pub shares: Vec<Share>,
    /// For each share, the part that its tasks of the first stage get.
    pub seeds: Vec<ByteBuf>,
    /// A folder of plain files that every task needs.
    pub common: Option<PathBuf>,
    /// In the order of their shares.
    pub tasks: Vec<Span>,
    /// Each input has one share and one first task, and no later task gets parts from two of them.
    pub are_separate: bool,
}

/// What a node fetches as one.
pub enum Share {
    Repository {
        objects: PathBuf,
        history: History,
    },
    /// Tasks may read any one of the files.
    Files {
        root: PathBuf,
        group: Group,
    },
    /// One task reads all the files in their order, so they travel compressed.
    Stream {
        root: PathBuf,
        group: Group,
    },
    Folder(PathBuf),
}

/// Tasks in a row that need the same share.
#[derive(Clone, Copy)]
pub struct Span {
    pub share: Option<u32>,
    /// The first of them also needs this share, the second the next, and so on.
    pub partner: Option<u32>,
    pub count: u32,
}

impl Layout {
    pub fn of_repositories(repositories: Vec<Opened>) -> Self {
        let mut layout = Self::default();
        for (index, Opened { input, history, objects, .. }) in (0..).zip(repositories) {
            layout.inputs.push(input);
            layout.seeds.push(pack(&history).into());
            layout.shares.push(Share::Repository { objects, history });
            layout.add_task(Some(index), None);
        }
        layout
    }

    /// Adds a share, and a task that reads it and gets `seed`.
    pub fn add_files(&mut self, root: &Path, group: Group, seed: &impl Serialize) {
        self.add_task(Some(self.shares.len() as u32), None);
        self.shares.push(Share::Stream { root: root.into(), group });
        self.seeds.push(pack(seed).into());
    }

    pub fn add_task(&mut self, share: Option<u32>, partner: Option<u32>) {
        match self.tasks.last_mut() {
            Some(last) if (last.share, last.partner.map(|first| first + last.count)) == (share, partner) => {
                last.count += 1
            }
            _ => self.tasks.push(Span { share, partner, count: 1 }),
        }
    }
}

impl Share {
    /// Where a local run reads it.
    pub fn in_place(&self) -> &Path {
        let (Self::Repository { objects: folder, .. }
        | Self::Files { root: folder, .. }
        | Self::Stream { root: folder, .. }
        | Self::Folder(folder)) = self;
        folder
    }

    /// Its files for other machines, each with its name there. They may be made in the empty `scratch`.
    pub fn pack(&self, scratch: &Path) -> Result<Vec<(String, PathBuf)>> {
        match self {
            Self::Repository { objects, history } => git::pack(objects, history, scratch),
            Self::Files { root, group } => {
                group.pack(root, &mut crate::scratch::create(&scratch.join(group::DATA))?)?;
                Ok(vec![(group::DATA.into(), scratch.join(group::DATA))])
            }
            Self::Stream { root, group } => {
                let path = scratch.join(group::DATA);
                let mut data =
                    zstd::Encoder::new(crate::scratch::create(&path)?, 1).map_err(Error::file(&path))?;
                group.pack(root, &mut data)?;
                data.finish().map_err(Error::file(&path))?;
                Ok(vec![(group::DATA.into(), path)])
            }
            Self::Folder(folder) => {
                let files = folder.read_dir().map_err(Error::file(folder))?.flatten();
                let mut files: Vec<_> =
                    files.map(|it| (it.file_name().to_string_lossy().into(), it.path())).collect();
                files.sort();
                Ok(files)
            }
        }
    }
}
