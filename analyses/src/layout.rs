//! What the submitter makes of its inputs: *shares*, which travel, and the first stage's tasks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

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
        input::repositories(self.arguments, self.rev, self.clones, sink)
    }

    /// Files or folders, in the order in which they were named.
    pub fn paths(&self) -> Result<Vec<Input>> {
        input::paths(self.arguments, self.rev)
    }
}

#[derive(Default)]
pub struct Layout {
    pub inputs: Vec<Input>,
    /// The shares of repositories have the places of their inputs.
    pub shares: Vec<Share>,
    /// A folder of plain files that every task needs.
    pub common: Option<PathBuf>,
    /// In the order of their shares.
    pub tasks: Vec<Span>,
}

/// What a node fetches as one.
pub enum Share {
    Repository { objects: PathBuf, history: History },
    Files { root: PathBuf, group: Group },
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
            layout.shares.push(Share::Repository { objects, history });
            layout.add_task(Some(index), None);
        }
        layout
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
