//! From what the user typed to inputs: repositories that are pinned to commits, folders and files.

pub mod files;
pub mod lines;
mod list;
pub mod repository;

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
}

/// Opens every input, in the order of their project names. URLs are cloned into `clones`. `rev`
/// holds for the inputs that name none of their own.
pub fn repositories(arguments: &[OsString], rev: Option<&str>, clones: &Path) -> Result<Vec<Opened>> {
    let mut inputs =
        requests(arguments)?.into_iter().map(|it| open_one(it, rev, clones)).collect::<Result<Vec<_>>>()?;
    check_names(inputs.iter().map(|opened| &opened.input))?;
    inputs.sort_by(|a, b| a.input.project.cmp(&b.input.project));
    Ok(inputs)
}

/// Inputs that are read as they are on the disk.
pub fn paths(arguments: &[OsString], rev: Option<&str>) -> Result<Vec<Input>> {
    let input = |request: Request| {
        if rev.is_some() || request.rev.is_some() || Url::parse(&request.source).is_some() {
            let cause = "this unit reads files as they are on the disk, and takes no URL and no revision";
            return Err(Error::Input(format!("{cause}. `--each repo` gives the tool a checkout")));
        }
        let path = absolute(Path::new(&request.source))?;
        Ok(Input {
            project: request.project.unwrap_or_else(|| folder_name(&path)),
            source: usable(&path)?.into(),
            history: None,
        })
    };
    let inputs = requests(arguments)?.into_iter().map(input).collect::<Result<Vec<_>>>()?;
    check_names(inputs.iter()).map(|()| inputs)
}

fn requests(arguments: &[OsString]) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    for argument in arguments {
        let text = usable(Path::new(argument))?;
        match text.strip_prefix('@') {
            Some(list) => requests.extend(list::read(Path::new(list))?),
            None => requests.push(Request { source: text.into(), rev: None, project: None }),
        }
    }
    Ok(requests)
}

fn check_names<'a>(inputs: impl Iterator<Item = &'a Input>) -> Result<()> {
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
    let input = Input { project: request.project.unwrap_or(project), source, history: Some(history.clone()) };
    Ok(Opened { input, history, path, objects })
}

/// The text of a list that pins `inputs` for another run.
pub fn lock_file(inputs: &[Input]) -> String {
    inputs
        .iter()
        .map(|input| {
            format!(
                "{}\t{}\t{}\n",
                input.source,
                input.history.as_ref().map(History::rev).unwrap_or_default(),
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
    let mut names = names.map(|name| name.strip_suffix(".git").unwrap_or(&name).to_owned());
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

/// A name must fit a line of `inputs.lock`.
fn usable(path: &Path) -> Result<&str> {
    path.to_str()
        .filter(|text| !text.contains(['\t', '\n', '\r']))
        .ok_or_else(|| Error::UnusableName(path.into()))
}
