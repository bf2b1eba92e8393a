//! The files in a folder, and the patterns that choose among them.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use ignore::gitignore::Gitignore;
use walkdir::WalkDir;

use super::Input;
use crate::group::{Entry, is_safe_name};
use crate::output::{Problem, Sink};
use crate::{Error, Result};

pub struct Globs {
    wanted: GlobSet,
    unwanted: GlobSet,
}

impl Globs {
    /// With no pattern that is `wanted`, all files are.
    pub fn new(wanted: &[String], unwanted: &[String]) -> Result<Self> {
        let set = |patterns: &[String]| {
            // As in `.gitignore`: one without a slash matches at any depth, and a folder matches all in it.
            let globs = patterns.iter().flat_map(|pattern| {
                let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
                let start = if pattern.contains('/') { "" } else { "**/" };
                ["", "/**"].map(|end| format!("{start}{}{end}", pattern.trim_start_matches('/')))
            });
            let globs = globs.map(|glob| GlobBuilder::new(&glob).literal_separator(true).build());
            GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)
        };
        Ok(Self { wanted: set(wanted)?, unwanted: set(unwanted)? })
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        let path = OsStr::from_bytes(path);
        (self.wanted.is_empty() || self.wanted.is_match(path)) && !self.unwanted.is_match(path)
    }
}

/// The regular files of an input that is a folder or one file, sorted, and the folder that their
/// paths start from. Git's own files are left out, and a link is not followed: either could hold secrets.
pub fn list(
    input: &Input,
    is_wanted: &dyn Fn(&[u8]) -> bool,
    sink: &mut Sink,
) -> Result<(PathBuf, Vec<Entry>)> {
    let source = Path::new(&input.source);
    let root = if source.is_dir() { source } else { source.parent().unwrap_or(source) };
    let walk = WalkDir::new(source).sort_by_file_name().into_iter();
    let mut entries = Vec::new();
    for found in walk.filter_entry(|found| found.depth() == 0 || is_safe_name(found.file_name().as_bytes())) {
        let full = found
            .as_ref()
            .map_or_else(|error| error.path().unwrap_or(source), |found| found.path())
            .to_owned();
        let path = full.strip_prefix(root).unwrap_or(&full);
        let is_wanted = || is_wanted(path.as_os_str().as_bytes());
        let problem = match found {
            Err(error) if error.depth() == 0 => return Err(Error::file(source)(error.into())),
            Err(error) => Problem::failed(std::io::Error::from(error).kind()),
            Ok(found)
                if found.file_type().is_dir() || (found.depth() == 0 && root == source) || !is_wanted() =>
            {
                continue;
            }
            Ok(found) if found.file_type().is_file() || (found.depth() == 0 && source.is_file()) => {
                match File::open(&full).and_then(|file| file.metadata()) {
                    Ok(metadata) => {
                        entries.push(Entry::new(path, &metadata));
                        continue;
                    }
                    Err(error) => Problem::failed(error.kind()),
                }
            }
            Ok(_) => Problem::skipped("it is a link or a device, not a regular file"),
        };
        sink.problem(problem.of(&input.project).within(None, Some(path.as_os_str().as_bytes())));
    }
    Ok((root.into(), entries))
}

/// Takes out what the `.gitignore` files in a folder name, unless that is everything: the rules of a
/// distribution's source package may say so, and nobody means an empty input.
pub fn drop_ignored(input: &Input, root: &Path, entries: &mut Vec<Entry>, sink: &mut Sink) {
    let mut rules = IgnoreRules { root, open: Vec::new() };
    let is_kept = |entry: &&Entry| !rules.ignore(&root.join(OsStr::from_bytes(&entry.path)), false);
    let kept: Vec<_> = entries.iter().filter(is_kept).cloned().collect();
    let ignored = entries.len() - kept.len();
    if ignored > 0 && !kept.is_empty() {
        *entries = kept;
        let reason =
            format!(".gitignore names {ignored} of its source files; --keep ignored would read them");
        sink.problem(Problem::skipped(reason).of(&input.project));
    }
}

/// Reads each `.gitignore` once, if it is asked about paths in the order of a walk.
struct IgnoreRules<'a> {
    root: &'a Path,
    /// The folders from the root down to the last path, each with its rules, or none if it is ignored as a whole.
    open: Vec<(PathBuf, Option<Gitignore>)>,
}

impl IgnoreRules<'_> {
    fn ignore(&mut self, path: &Path, is_folder: bool) -> bool {
        let Some(folder) = path.parent().filter(|_| path != self.root) else { return false };
        while self.open.pop_if(|open| !folder.starts_with(&open.0)).is_some() {}
        if self.open.last().is_none_or(|open| open.0 != folder) {
            let file = folder.join(".gitignore");
            let read = || if file.is_file() { Gitignore::new(&file).0 } else { Gitignore::empty() };
            let rules = (!self.ignore(folder, true)).then(read);
            self.open.push((folder.into(), rules));
        }
        // The nearest rule that matches decides.
        let verdict = |(_, rules): &(_, Option<Gitignore>)| match rules {
            Some(rules) => rules.matched(path, is_folder).inner().map(|rule| !rule.is_whitelist()),
            None => Some(true),
        };
        self.open.iter().rev().find_map(verdict).unwrap_or(false)
    }
}
