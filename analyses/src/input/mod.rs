//! From what the user typed to inputs: repositories that are pinned to commits, folders and files.

pub mod files;
pub mod lines;
mod list;
pub mod repository;
mod source;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

pub use self::source::source_file;
use crate::git::{History, Url, cvs, mirror};
use crate::output::{Problem, Sink};
use crate::{Error, Result};

/// More clones at once than this would get a researcher throttled.
const OPENED_AT_ONCE: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub project: String,
    /// The submitter's path or URL. It goes into the manifest, and no other machine opens it.
    pub source: String,
    pub history: Option<History>,
}

/// A repository, and where it is on this machine.
pub struct Opened {
    pub input: Input,
    pub history: History,
    pub path: PathBuf,
    pub objects: PathBuf,
}

/// An argument, or a line of a list.
struct Request {
    source: String,
    rev: Option<String>,
    project: Option<String>,
    /// It is a line of a list, and one of many: if it cannot be opened, the rest go on.
    is_listed: bool,
}

/// Pins a revision of what is at a path, which messages call by a name.
pub type Pin = fn(&Path, &str, Option<&str>) -> Result<(History, PathBuf)>;

/// Opens every input, in the order of their project names. URLs are cloned into `clones`. `rev`
/// holds for the inputs that name none of their own. What a list has that cannot be opened goes to `sink`.
pub fn repositories(
    arguments: &[OsString],
    rev: Option<&str>,
    clones: &Path,
    pin: Pin,
    sink: &mut Sink,
) -> Result<Vec<Opened>> {
    let (inputs, first_error) = open_all(&requests(arguments)?, rev, clones, pin, sink)?;
    in_order(inputs, |opened| &opened.input, first_error)
}

/// As [`repositories`], with the folder of each one's objects, but any other folder or file is read as it is.
pub fn trees(
    arguments: &[OsString],
    rev: Option<&str>,
    clones: &Path,
    sink: &mut Sink,
) -> Result<Vec<(Input, Option<PathBuf>)>> {
    let (plain, pinned): (Vec<_>, Vec<_>) = requests(arguments)?.into_iter().partition(|request| {
        let path = Path::new(&request.source);
        let is_plain = || {
            matches!(repository::open(path), Err(Error::NotARepository(_) | Error::InsideRepository { .. }))
                && !(path.is_dir() && cvs::is_repository(path).is_ok_and(|is| is))
        };
        rev.is_none() && request.rev.is_none() && path.exists() && is_plain()
    });
    let (opened, first_error) = open_all(&pinned, rev, clones, repository::pin_folder, sink)?;
    let plain = plain.iter().map(|request| Ok((request.on_disk()?, None)));
    let inputs: Vec<_> =
        plain.chain(opened.into_iter().map(|it| Ok((it.input, Some(it.objects))))).collect::<Result<_>>()?;
    in_order(inputs, |tree| &tree.0, first_error)
}

/// Sorted by their project names, which must differ. If none could be opened, the first error says why.
fn in_order<T>(mut inputs: Vec<T>, input: fn(&T) -> &Input, first_error: Option<Error>) -> Result<Vec<T>> {
    first_error.filter(|_| inputs.is_empty()).map_or(Ok(()), Err)?;
    check_names(inputs.iter().map(input))?;
    inputs.sort_by(|a, b| input(a).project.cmp(&input(b).project));
    Ok(inputs)
}

/// With the first error that went to `sink`.
fn open_all(
    requests: &[Request],
    rev: Option<&str>,
    clones: &Path,
    pin: Pin,
    sink: &mut Sink,
) -> Result<(Vec<Opened>, Option<Error>)> {
    // What is left once git has been hit by a Ctrl-C is not tried.
    let is_interrupted = AtomicBool::new(false);
    let outcomes = crate::threads::map(requests.iter(), OPENED_AT_ONCE, |request| {
        let outcome = if is_interrupted.load(Ordering::Relaxed) {
            Err(Error::Interrupted)
        } else {
            open_one(request, rev, clones, pin)
        };
        is_interrupted.fetch_or(matches!(outcome, Err(Error::Interrupted)), Ordering::Relaxed);
        outcome
    });

    let (mut inputs, mut first_error) = (Vec::new(), None);
    for (request, outcome) in requests.iter().zip(outcomes) {
        match outcome {
            Ok(opened) => inputs.push(opened),
            Err(error)
                if !request.is_listed
                    || matches!(error, Error::Interrupted | Error::NoGit(_) | Error::NoCvsConverter(_)) =>
            {
                return Err(error);
            }
            Err(error) => {
                let problem = if matches!(error, Error::EmptyRepository(_)) {
                    Problem::skipped(&error)
                } else {
                    Problem::failed(&error)
                };
                sink.problem(problem.of(&request.project()));
                first_error.get_or_insert(error);
            }
        }
    }
    Ok((inputs, first_error))
}

/// Inputs that are read as they are on the disk.
pub fn paths(arguments: &[OsString], rev: Option<&str>) -> Result<Vec<Input>> {
    let input = |request: Request| {
        if rev.is_some() || request.rev.is_some() || Url::parse(&request.source).is_some() {
            return Err(Error::Input(
                "these inputs are read as they are on the disk, so give no URL and no revision".into(),
            ));
        }
        request.on_disk()
    };
    requests(arguments)?.into_iter().map(input).collect()
}

fn requests(arguments: &[OsString]) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    for argument in arguments {
        let text = usable(Path::new(argument))?;
        match text.strip_prefix('@') {
            Some(list) => requests.extend(list::read(Path::new(list))?),
            None => {
                requests.push(Request { source: text.into(), rev: None, project: None, is_listed: false })
            }
        }
    }
    Ok(requests)
}

pub fn check_names<'a>(inputs: impl Iterator<Item = &'a Input>) -> Result<()> {
    let mut sources = foldhash::HashMap::default();
    for Input { project, source, .. } in inputs {
        if let Some(first) = sources.insert(project, source) {
            return Err(Error::SameProject {
                project: project.clone(),
                first: first.clone(),
                second: source.clone(),
            });
        }
    }
    Ok(())
}

impl Request {
    fn on_disk(&self) -> Result<Input> {
        let path = absolute(Path::new(&self.source))?;
        Ok(Input { project: self.project(), source: usable(&path)?.into(), history: None })
    }

    fn project(&self) -> String {
        let path = Path::new(&self.source);
        let of_source = || {
            Url::parse(&self.source)
                .map_or_else(|| folder_name(&absolute(path).unwrap_or(path.into())), |url| url.project())
        };
        self.project.clone().unwrap_or_else(of_source)
    }
}

fn open_one(request: &Request, rev: Option<&str>, clones: &Path, pin: Pin) -> Result<Opened> {
    let (source, path) = match Url::parse(&request.source) {
        Some(url) => (url.public.clone(), mirror(&url, clones)?),
        None => {
            let path = absolute(Path::new(&request.source))?;
            (usable(&path)?.into(), path)
        }
    };
    let pin = |path: &Path| pin(path, &source, request.rev.as_deref().or(rev));
    let (path, (history, objects)) = match pin(&path) {
        // A work tree may hold a CVS repository too.
        Err(Error::NotARepository(_) | Error::InsideRepository { .. })
            if path.is_dir() && cvs::is_repository(&path)? =>
        {
            let converted = cvs::convert(&path, clones)?;
            let (history, objects) = pin(&converted)?;
            (converted, (History { is_cvs: true, ..history }, objects))
        }
        pinned => (path, pinned?),
    };
    usable(&objects)?;
    Ok(Opened {
        input: Input { project: request.project(), source, history: Some(history.clone()) },
        history,
        path,
        objects,
    })
}

/// The text of a list that pins `inputs` for another run.
pub fn lock_file(inputs: &[Input]) -> String {
    inputs
        .iter()
        .map(|input| {
            format!(
                "{}\t{}\t{}\n",
                input.source,
                input.history.as_ref().map_or_default(History::rev),
                input.project
            )
        })
        .collect()
}

/// A link keeps the name that the user gave it.
fn absolute(path: &Path) -> Result<PathBuf> {
    path.metadata().map_err(|cause| match cause.kind() {
        std::io::ErrorKind::NotFound => Error::NoSuchInput(path.into()),
        _ => Error::file(path)(cause),
    })?;
    if path.file_name().is_none() {
        return path.canonicalize().map_err(Error::file(path));
    }
    Ok(std::path::absolute(path).map_err(Error::file(path))?.components().collect())
}

fn folder_name(path: &Path) -> String {
    let names = path.iter().rev().map(|name| name.to_string_lossy());
    let mut names = names.map(|name| name.trim_suffix(".git").to_owned());
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

/// A name must fit a line of `inputs.lock`.
fn usable(path: &Path) -> Result<&str> {
    path.to_str()
        .filter(|text| !text.contains(['\t', '\n', '\r']))
        .ok_or_else(|| Error::UnusableName(path.into()))
}
