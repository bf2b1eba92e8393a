//! From what the user typed to inputs that are pinned to commits.

mod list;
mod repository;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::git::{History, Url, mirror};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub project: String,
    /// The submitter's path or URL. It goes into the manifest, and no other machine opens it.
    pub source: String,
    pub history: History,
}

/// An input, and where its objects are on this machine.
pub struct Opened {
    pub input: Input,
    pub objects: PathBuf,
}

/// An argument, or a line of a list.
struct Request {
    source: String,
    rev: Option<String>,
    project: Option<String>,
}

/// Opens every input, in the order of their project names. URLs are cloned into `clones`. `rev`
/// holds for the inputs that name none of their own.
pub fn open(arguments: &[OsString], rev: Option<&str>, clones: &Path) -> Result<Vec<Opened>> {
    let mut requests = Vec::new();
    for argument in arguments {
        let text = usable(Path::new(argument))?;
        match text.strip_prefix('@') {
            Some(list) => requests.extend(list::read(Path::new(list))?),
            None => requests.push(Request { source: text.into(), rev: None, project: None }),
        }
    }
    let mut inputs = requests.into_iter().map(|it| open_one(it, rev, clones)).collect::<Result<Vec<_>>>()?;
    inputs.sort_by(|a, b| a.input.project.cmp(&b.input.project));
    if let Some([first, second]) = inputs.array_windows().find(|[a, b]| a.input.project == b.input.project) {
        let (first, second) = (first.input.clone(), second.input.clone());
        return Err(Error::SameProject {
            project: first.project,
            first: first.source,
            second: second.source,
        });
    }
    Ok(inputs)
}

fn open_one(request: Request, rev: Option<&str>, clones: &Path) -> Result<Opened> {
    let (source, project, path) = match Url::parse(&request.source) {
        Some(url) => (url.public.clone(), url.project(), mirror(&url, clones)?),
        None => {
            let path = absolute(Path::new(&request.source))?;
            (usable(&path)?.into(), folder_name(&path), path)
        }
    };
    let (history, objects) = repository::pin(&path, &source, request.rev.as_deref().or(rev))?;
    usable(&objects)?;
    Ok(Opened { input: Input { project: request.project.unwrap_or(project), source, history }, objects })
}

/// The text of a list that pins `inputs` for another run.
pub fn lock_file(inputs: &[Input]) -> String {
    inputs
        .iter()
        .map(|input| format!("{}\t{}\t{}\n", input.source, input.history.rev(), input.project))
        .collect()
}

/// A link keeps the name that the user gave it.
fn absolute(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().map_err(|cause| match cause.kind() {
        std::io::ErrorKind::NotFound => Error::NoSuchInput(path.into()),
        _ => Error::file(path)(cause),
    })?;
    if path.file_name().is_none() {
        return Ok(real);
    }
    Ok(std::path::absolute(path).map_err(Error::file(path))?.components().collect())
}

fn folder_name(path: &Path) -> String {
    let names = path.iter().rev().map(|name| name.to_string_lossy());
    let mut names = names.map(|name| name.strip_suffix(".git").unwrap_or(&name).to_owned());
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

/// A name must fit a line of `inputs.lock`.
fn usable(path: &Path) -> Result<&str> {
    path.to_str()
        .filter(|text| !text.contains(['\t', '\n', '\r']))
        .ok_or_else(|| Error::UnusableName(path.into()))
}
