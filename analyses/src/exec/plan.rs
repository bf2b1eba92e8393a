//! On the submitter: lists the items, chooses among them, and packs what the tool needs.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use super::items::{self, Item, Subject};
use super::{Each, FAILED_ITEMS, Options, commits};
use crate::group::{self, Entry, Group, inside, is_safe_name};
use crate::input::files::{self, Globs};
use crate::input::{Input, lines};
use crate::layout::{Layout, Share, Sources};
use crate::output::Sink;
use crate::{Error, Result};

const MAX_ITEMS: usize = 20_000_000;

/// Linux takes no longer argument.
const MAX_LINE_BYTES: usize = (128 << 10) - 1;

/// They make some two million pairs.
const MAX_GROUPS: usize = 2_000;

pub fn lay_out(options: &Options, sources: &Sources, sink: &mut Sink) -> Result<Layout> {
    let globs = Globs::new(&options.glob, &options.exclude)?;
    let (mut layout, mut items) = (Layout::default(), Vec::new());
    if options.each.reads_git() {
        let mut repositories = sources.repositories(sink)?;
        items = commits::items(options, &mut repositories, &globs, sink)?;
        layout = Layout { tasks: Vec::new(), ..Layout::of_repositories(repositories) };
    } else {
        layout.inputs = sources.paths()?;
        for input in &layout.inputs {
            match options.each {
                Each::Line => add_lines(input, &mut items)?,
                _ => add_files(
                    options,
                    input,
                    files::list(input, &|path| globs.matches(path), sink)?,
                    &mut layout.shares,
                    &mut items,
                )?,
            }
        }
    }
    let mut groups = Vec::new();
    if options.each == Each::Pair {
        items = pairs(&items)?;
        groups.extend(
            layout
                .shares
                .iter()
                .filter_map(|it| if let Share::Files { group, .. } = it { Some(group) } else { None }),
        );
    }
    choose(options, &mut items)?;

    let with = ship(&options.with, &sources.scratch.join(group::DATA))?;
    items::write(sources.scratch, &items, &with, &groups)?;
    for item in &items {
        let partner = if let Some(Subject::Pair([_, second])) = item.subject.as_deref() {
            Some(second.0)
        } else {
            None
        };
        layout.add_task(item.share, partner);
    }
    Ok(Layout { common: Some(sources.scratch.into()), ..layout })
}

fn add_lines(input: &Input, items: &mut Vec<Item>) -> Result<()> {
    let (project, path) = (Rc::from(&*input.project), Path::new(&input.source));
    if path.is_dir() {
        return Err(Error::Input(format!(
            "{} is a folder, and --each line reads a list. Try --each file",
            input.source
        )));
    }
    lines::read(path, |line| {
        if line.len() > MAX_LINE_BYTES || items.len() == MAX_ITEMS {
            return Err(format!(
                "it is past the limit of {MAX_ITEMS} items, or of {MAX_LINE_BYTES} bytes for one"
            ));
        }
        items.push(Item::new(&project, line.trim(), None, None));
        Ok(())
    })
}

/// Gives an item for each file, or for pairs one for each group.
fn add_files(
    options: &Options,
    input: &Input,
    (root, entries): (PathBuf, Vec<Entry>),
    shares: &mut Vec<Share>,
    items: &mut Vec<Item>,
) -> Result<()> {
    let (project, mut groups) = (Rc::from(&*input.project), Vec::<Group>::new());
    for mut entry in entries {
        if options.reuse {
            entry.stamp = hash(&inside(&root, &entry.path)?)?;
        }
        let is_new = groups.last().is_none_or(|last| last.size() + entry.size > options.group_bytes);
        groups.extend(is_new.then(Group::default));
        let share = Some((shares.len() + groups.len() - 1) as u32);
        let entry = groups.last_mut().expect("there is one by now").push(entry);
        if options.each == Each::File || is_new {
            items.push(Item::new(
                &project,
                String::from_utf8_lossy(&entry.path),
                share,
                Some(Subject::File(entry.clone())),
            ));
        }
    }
    shares.extend(groups.into_iter().map(|group| Share::Files { root: root.clone(), group }));
    Ok(())
}

fn hash(path: &Path) -> Result<u128> {
    let mut hasher = blake3::Hasher::new();
    File::open(path).and_then(|file| hasher.update_reader(file).map(drop)).map_err(Error::file(path))?;
    Ok(u128::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0]))
}

fn pairs(groups: &[Item]) -> Result<Vec<Item>> {
    if groups.len() > MAX_GROUPS {
        let count = groups.len();
        return Err(Error::Input(format!(
            "{count} groups are past the limit of {MAX_GROUPS}. Raise --group-size"
        )));
    }
    let (none, count) = (Rc::from(""), groups.len() as u32);
    let pair = |(first, second): (u32, u32)| {
        let sides = [first, second].map(|number| (number, groups[number as usize].project.clone()));
        Item::new(&none, format!("{}-{}", first + 1, second + 1), Some(first), Some(Subject::Pair(sides)))
    };
    Ok((0..count).flat_map(|first| (first..count).map(move |second| (first, second))).map(pair).collect())
}

/// Numbers the items that share a name, and keeps those that `--only`, `--only-failed` and `--sample` ask for.
fn choose(options: &Options, items: &mut Vec<Item>) -> Result<()> {
    let mut seen = HashMap::<u64, u32>::default();
    for item in items.iter_mut() {
        // Two that only share a hash get different counts, which does no harm.
        let count = seen.entry(crate::bytes::HASHER.hash_one((&item.project, &item.name))).or_default();
        item.repeat = std::mem::replace(count, *count + 1);
    }
    if !options.only.is_empty() {
        let wanted: HashSet<_> = options.only.iter().map(String::as_str).collect();
        items.retain(|item| wanted.contains(&*item.name));
        let found: HashSet<_> = items.iter().map(|item| &*item.name).collect();
        if let Some(absent) = options.only.iter().find(|name| !found.contains(name.as_str())) {
            return Err(Error::Input(format!(
                "there is no item {absent:?}. --only takes what the column `item` shows"
            )));
        }
    }
    if let Some(earlier) = &options.only_failed {
        let mut failed = failed_items(earlier)?;
        items.retain(|item| failed.remove(&item.slug()));
        if let Some(absent) = failed.iter().min() {
            let (count, earlier) = (failed.len(), earlier.display());
            let cause =
                format!("{count} items that failed in {earlier} are not in this input, such as {absent}");
            return Err(Error::Input(format!(
                "{cause}. Give the same inputs and options, or @{earlier}/inputs.lock"
            )));
        }
    }
    if let Some(wanted) = options.sample.map(|count| count as usize).filter(|count| *count < items.len()) {
        *items = (0..wanted).map(|step| items[step * items.len() / wanted].clone()).collect();
    }
    match items.len() {
        0 => Err(Error::Input("there are no items. Check the inputs, and any --glob or --commits".into())),
        count if count > MAX_ITEMS => {
            Err(Error::Input(format!("{count} items are past the limit of {MAX_ITEMS}")))
        }
        _ => Ok(()),
    }
}

fn failed_items(earlier: &Path) -> Result<HashSet<String>> {
    let path = earlier.join(FAILED_ITEMS);
    if !path.exists() {
        return Err(Error::Input(format!("{} is no result in which a tool failed", earlier.display())));
    }
    File::open(&path).and_then(|file| BufReader::new(file).lines().collect()).map_err(Error::file(&path))
}

/// Packs what `--with` names into `data`. Links are followed, since a tool is often installed by them.
fn ship(paths: &[PathBuf], data: &Path) -> Result<Group> {
    let (mut all, mut file) = (Group::default(), crate::scratch::create(data)?);
    for (index, path) in paths.iter().enumerate() {
        let (Some(root), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(Error::Input(format!(
                "--with {} has no name. Name a file or folder",
                path.display()
            )));
        };
        if paths[..index].iter().any(|other| other.ends_with(name)) {
            return Err(Error::Input(format!(
                "--with names two things called {}. Rename one",
                name.display()
            )));
        }
        let (mut group, walk) = (Group::default(), WalkDir::new(path).follow_links(true).sort_by_file_name());
        for found in walk.into_iter().filter_entry(|found| is_safe_name(found.file_name().as_encoded_bytes()))
        {
            let found = found.map_err(|error| Error::Input(format!("--with: {error}")))?;
            if found.file_type().is_file() {
                let metadata = fs::metadata(found.path()).map_err(Error::file(found.path()))?;
                let entry = Entry::new(found.path().strip_prefix(root).unwrap_or(found.path()), &metadata);
                all.push(group.push(Entry { stamp: hash(found.path())?, ..entry }).clone());
            }
        }
        group.pack(root, &mut file)?;
    }
    Ok(all)
}
