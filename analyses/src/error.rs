//! What can go wrong, each with the next step for whoever reads it.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} does not exist. Check the path, or give the URL of a git repository")]
    NoSuchInput(PathBuf),
    #[error(
        "{0} is not a git repository. Give the folder that holds .git, a bare repository, a CVS root or a URL"
    )]
    NotARepository(PathBuf),
    #[error("{path} is not a git repository, but lies inside one. To mine that, give {repository}")]
    InsideRepository { path: PathBuf, repository: PathBuf },
    #[error("cannot open the repository {path}: {cause}. Check it with `git fsck`")]
    BrokenRepository { path: PathBuf, cause: String },
    #[error("{0} is an empty repository: it has no commits. Commit something, or give another input")]
    EmptyRepository(String),
    #[error("{input} has no commits on its current branch. Choose a branch with --rev, such as {branch}")]
    UnbornBranch { input: String, branch: String },
    #[error(
        "unknown revision `{rev}` in {input} ({cause}). Give a branch, tag or commit id, or a range A..B"
    )]
    UnknownRevision { input: String, rev: String, cause: String },
    #[error(
        "two inputs have the project name `{project}`: {first} and {second}. Name them in a file with a line \
         SOURCE<TAB>REV<TAB>PROJECT for each, and give that as @FILE"
    )]
    SameProject { project: String, first: String, second: String },
    #[error("{path}, line {line}: {cause}")]
    BadList { path: PathBuf, line: usize, cause: String },
    #[error(
        "{0} lists no inputs. Give each a line: SOURCE, then if you like a tab and REV, then a tab and PROJECT"
    )]
    EmptyList(PathBuf),
    #[error("the name {0:?} is not UTF-8, or has a tab or line break. Rename it, or give a link to it")]
    UnusableName(PathBuf),
    #[error("cannot start git ({0}). URLs and cluster runs need it: install git")]
    NoGit(io::Error),
    #[error(
        "{path} is a CVS working copy, which has no history. Give its repository, {root}, or a copy of that"
    )]
    CvsWorkingCopy { path: PathBuf, root: String },
    #[error(
        "cannot start cvs-fast-export ({0}), which reads CVS repositories. Install it: `sudo apt install cvs-fast-export`"
    )]
    NoCvsConverter(io::Error),
    #[error("git could not {action}: {message}")]
    GitCommand { action: String, message: String },
    #[error("{path} is occupied: {reason}. Choose another -o, or move that away")]
    Occupied { path: PathBuf, reason: String },
    #[error("cannot write to {path}: {cause}. Choose an -o where you may write and there is room")]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{path}: {cause}")]
    File { path: PathBuf, cause: io::Error },
    #[error("there is no table `{name}`. The tables of this analysis are: {known}")]
    UnknownTable { name: String, known: String },
    #[error("git was interrupted")]
    Interrupted,
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Input(String),
    #[error("{0}. Fix the pattern")]
    Glob(#[from] globset::Error),
    #[error("{0} became shorter while it was being read. Run the job again")]
    Changed(PathBuf),
    #[error("the path {0:?} leads out of its folder, or into git's own files")]
    UnsafePath(String),
    #[error("there is no program `{0}`")]
    NoProgram(String),
    #[error(transparent)]
    Unreadable(#[from] crate::git::Unreadable),
    #[error("stored data cannot be read: {0}")]
    Damaged(String),
    #[error("{}", .0.message())]
    Git(#[from] git2::Error),
}

impl Error {
    pub fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }

    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
