//! The items of the units that read git: `repo`, `commit` and `diff`.

use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::items::{Item, Subject};
use super::{Commits, Each, Options};
use crate::git::{Gap, Node, ObjectId, Objects, changed_files, join_renames};
use crate::input::files::Globs;
use crate::input::{Opened, lines, repository};
use crate::output::{Problem, Sink};
use crate::{Error, Result};

/// A commit, and the name by which it was chosen.
type Chosen = (String, Node);

pub fn items(
    options: &Options,
    repositories: &mut [Opened],
    globs: &Globs,
    sink: &mut Sink,
) -> Result<Vec<Item>> {
    let mut listed = vec![Vec::new(); repositories.len()];
    if let Commits::Listed(file) = &options.commits {
        listed = read_list(file, repositories)?;
    }
    let mut items = Vec::new();
    for ((share, opened), listed) in (0..).zip(repositories).zip(listed) {
        let (project, objects) =
            (Rc::from(&*opened.input.project), Objects::open(&opened.objects, opened.history.is_sha256())?);
        let mut report = |problem: Problem| sink.problem(problem.of(&project));
        // They may be on any branch, and must travel too.
        opened.history.also = listed.iter().map(|(_, id)| *id).collect();
        let chosen = match options.each {
            Each::Repo => {
                named(opened, &objects, vec![(opened.input.project.clone(), opened.history.tip)], &mut report)
            }
            _ if matches!(options.commits, Commits::Listed(_)) => {
                named(opened, &objects, listed, &mut report)
            }
            _ => choose(&options.commits, opened, &objects, &mut report)?,
        };
        for (name, node) in chosen {
            let (id, parent) = (node.commit.id, node.parents.first().copied());
            let mut add = |name, file| {
                items.push(Item::new(&project, name, Some(share), Some(Subject::Commit { id, parent, file })))
            };
            if options.each != Each::Diff {
                add(name, None);
            } else if node.is_edge {
                report((id, Gap::ShallowEdge).into());
            } else if node.parents.len() < 2 {
                let old = match parent.map(|parent| objects.commit(parent)).transpose() {
                    Ok(parent) => parent.map(|parent| ObjectId(parent.tree_id())),
                    Err(cause) => {
                        report((id, Gap::Unreadable(cause)).into());
                        continue;
                    }
                };
                let mut unreadable = |path: &[u8], cause| report(Problem::from(cause).at(id, path));
                let mut files =
                    changed_files(&objects, (old, Some(node.tree)), &|_| true, false, &mut unreadable);
                files.retain(|file| globs.matches(&file.path));
                join_renames(&objects, &mut files, |_| Some(()));
                for file in files.into_iter().filter(|file| file.old != file.new) {
                    add(format!("{name}:{}", String::from_utf8_lossy(&file.path)), Some(file));
                }
            }
        }
    }
    Ok(items)
}

fn named(
    opened: &Opened,
    objects: &Objects,
    ids: Vec<(String, ObjectId)>,
    report: &mut dyn FnMut(Problem),
) -> Vec<Chosen> {
    let read = |(name, id)| {
        let node =
            opened.history.node(objects, id).map_err(|cause| report((id, Gap::Unreadable(cause)).into()));
        Some((name, node.ok()?))
    };
    ids.into_iter().filter_map(read).collect()
}

/// Oldest first.
fn choose(
    rule: &Commits,
    opened: &Opened,
    objects: &Objects,
    report: &mut dyn FnMut(Problem),
) -> Result<Vec<Chosen>> {
    let mut nodes = Vec::new();
    opened
        .history
        .commits(objects, |found| found.map_or_else(|gap| report(gap.into()), |node| nodes.push(node)));
    let places: HashMap<_, _> =
        nodes.iter().enumerate().map(|(place, node)| (node.commit.id, place)).collect();
    let mut chosen: Vec<(usize, Option<String>)> = Vec::new();
    match rule {
        Commits::Tags => {
            for (tag, id) in repository::tags(&opened.path)? {
                match places.get(&id) {
                    Some(place) => chosen.push((*place, Some(tag))),
                    None => {
                        let reason =
                            "the tag is not in the history of the revision; `--commits @FILE` takes any";
                        report(Problem::skipped(reason).at(id, b"").called(&tag));
                    }
                }
            }
        }
        Commits::Monthly => {
            let parent = |place: &usize| places.get(nodes[*place].parents.first()?).copied();
            let mut months = HashMap::default();
            for place in std::iter::successors(places.get(&opened.history.tip).copied(), parent) {
                let time = jiff::Timestamp::from_second(nodes[place].time).unwrap_or_default();
                months
                    .entry(jiff::tz::TimeZone::UTC.to_datetime(time).date().first_of_month())
                    .or_insert(place);
            }
            chosen.extend(months.into_values().map(|place| (place, None)));
        }
        Commits::Every(step) => {
            chosen.extend((0..nodes.len()).step_by(step.get()).map(|place| (place, None)))
        }
        _ => chosen.extend((0..nodes.len()).map(|place| (place, None))),
    }
    chosen.sort();
    let name = |(place, tag): (usize, Option<String>)| {
        (tag.unwrap_or_else(|| nodes[place].commit.id.to_string()), nodes[place].clone())
    };
    Ok(chosen.into_iter().map(name).collect())
}

/// For each repository, the revisions that the lines `REV` or `PROJECT TAB REV` name in it.
fn read_list(file: &Path, repositories: &[Opened]) -> Result<Vec<Vec<(String, ObjectId)>>> {
    let open: Vec<_> =
        repositories.iter().map(|it| repository::open(&it.path)).collect::<Result<_, Error>>()?;
    let mut listed = vec![Vec::new(); repositories.len()];
    lines::read(file, |line| {
        let (project, rev) =
            line.trim().split_once('\t').map_or((None, line.trim()), |(a, b)| (Some(a.trim()), b.trim()));
        let mut is_found = rev.starts_with('#');
        for (at, opened) in repositories.iter().enumerate() {
            if project.is_none_or(|project| project == opened.input.project)
                && let Ok((None, id)) = repository::resolve(&open[at], rev)
            {
                listed[at].push((rev.to_owned(), id));
                is_found = true;
            }
        }
        if is_found {
            Ok(())
        } else {
            Err(format!("no input has the commit `{rev}`. A line is REV, or PROJECT, a tab and REV"))
        }
    })?;
    Ok(listed)
}
