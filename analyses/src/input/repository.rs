//! Pins a revision of a repository on this machine.

use std::path::{Path, PathBuf};

use git2::{ErrorCode, Oid, Repository, RepositoryOpenFlags, RevparseMode};

use crate::git::{History, ObjectId, Objects, configure};
use crate::{Error, Result};

/// As a revision, `HEAD` and every local and remote branch.
pub const ALL_BRANCHES: &str = "*";

/// The history that `rev` names, and the folder of its objects. Messages call the repository `name`.
pub fn pin(path: &Path, name: &str, rev: Option<&str>) -> Result<(History, PathBuf)> {
    let repository = open(path)?;
    let (base, tip, branches) = resolve_all(&repository, rev.unwrap_or("HEAD")).map_err(|cause| {
        let mut branches = repository.references().into_iter().flatten().flatten();
        let unborn = repository.head().is_err_and(|error| error.code() == ErrorCode::UnbornBranch);
        match (unborn, branches.next(), rev) {
            (true, None, _) => Error::EmptyRepository(name.into()),
            (true, Some(branch), None) => Error::UnbornBranch {
                input: name.into(),
                branch: String::from_utf8_lossy(branch.shorthand_bytes()).into(),
            },
            _ => Error::UnknownRevision {
                input: name.into(),
                rev: rev.unwrap_or("HEAD").into(),
                cause: cause.message().into(),
            },
        }
    })?;
    let mut shallow = Vec::new();
    if repository.is_shallow() {
        let file = repository.commondir().join("shallow");
        for line in std::fs::read_to_string(&file).map_err(Error::file(&file))?.lines() {
            shallow.push(ObjectId(Oid::from_str_ext(line, repository.object_format())?));
        }
        shallow.sort();
    }
    Ok((
        History {
            tip,
            base,
            branches,
            shallow,
            folder: String::new(),
            tags: Vec::new(),
            is_cvs: false,
            also: Vec::new(),
        },
        repository.commondir().join("objects"),
    ))
}

/// As [`pin`], but `path` may also be a folder that a work tree's history has.
pub fn pin_folder(path: &Path, name: &str, rev: Option<&str>) -> Result<(History, PathBuf)> {
    let pinned = pin(path, name, rev);
    let Err(Error::InsideRepository { repository, .. }) = &pinned else { return pinned };
    let (history, objects) = pin(repository, name, rev)?;
    let real = |path: &Path| path.canonicalize().map_err(Error::file(path));
    let folder = real(path)?.strip_prefix(real(repository)?).ok().and_then(Path::to_str).map(String::from);
    let history = History { folder: folder.unwrap_or_default(), ..history };
    let store = Objects::open(&objects, history.is_sha256())?;
    let tree = history.own_tree(&store, Some(history.node(&store, history.tip)?.tree))?;
    if tree.is_some() && !history.folder.is_empty() { Ok((history, objects)) } else { pinned }
}

pub fn open(path: &Path) -> Result<Repository> {
    configure();
    let open = |flags| Repository::open_ext(path, flags, std::iter::empty::<&Path>());
    match open(RepositoryOpenFlags::NO_SEARCH) {
        Ok(repository) => Ok(repository),
        Err(error) if error.code() == ErrorCode::NotFound || path.is_file() => {
            Err(match open(RepositoryOpenFlags::empty()) {
                Ok(outer) => Error::InsideRepository {
                    path: path.into(),
                    repository: outer.workdir().unwrap_or(outer.path()).into(),
                },
                Err(_) => Error::NotARepository(path.into()),
            })
        }
        Err(error) => Err(Error::BrokenRepository { path: path.into(), cause: error.message().into() }),
    }
}

/// The tags that name commits.
pub fn tags(path: &Path) -> Result<Vec<(String, ObjectId)>> {
    let (repository, mut tags) = (open(path)?, Vec::new());
    for tag in repository.references_glob("refs/tags/*")? {
        let tag = tag?;
        let name = String::from_utf8_lossy(&tag.name_bytes()["refs/tags/".len()..]).into_owned();
        tags.extend(tag.peel_to_commit().ok().map(|commit| (name, ObjectId(commit.id()))));
    }
    Ok(tags)
}

/// The base, the tip and further tips. Those follow the first revision, each after a comma.
fn resolve_all(
    repository: &Repository,
    rev: &str,
) -> Result<(Option<ObjectId>, ObjectId, Vec<ObjectId>), git2::Error> {
    // A branch's name may have a comma too.
    let mut revs = if resolve(repository, rev).is_ok() { vec![rev] } else { rev.split(',').collect() };
    let mut branches = Vec::new();
    if rev == ALL_BRANCHES {
        revs = vec!["HEAD"];
        for branch in repository.branches(None)? {
            branches.push(ObjectId(branch?.0.get().peel_to_commit()?.id()));
        }
    }
    let (base, tip) = resolve(repository, revs[0])?;
    for rev in &revs[1..] {
        branches.push(ObjectId(repository.revparse_single(rev)?.peel_to_commit()?.id()));
    }
    branches.sort();
    branches.dedup();
    branches.retain(|branch| *branch != tip);
    Ok((base, tip, branches))
}

/// The base of a range, and the tip.
pub fn resolve(repository: &Repository, rev: &str) -> Result<(Option<ObjectId>, ObjectId), git2::Error> {
    let spec = repository.revparse(rev)?;
    let commit =
        |object: Option<&git2::Object>| object.map(|it| Ok(ObjectId(it.peel_to_commit()?.id()))).transpose();
    let ends: (Result<_, git2::Error>, _) = (commit(spec.from()), commit(spec.to()));
    match (ends.0?, ends.1?) {
        (Some(tip), None) => Ok((None, tip)),
        (base, Some(tip)) if !spec.mode().contains(RevparseMode::MERGE_BASE) => Ok((base, tip)),
        _ => Err(git2::Error::from_str("a range has two dots")),
    }
}
