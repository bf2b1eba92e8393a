//! On the collector: numbers the classes, and says how much of each file, folder and project they cover.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::families::Families;
use super::pairs::Pairs;
use super::verify::Verified;
use super::{CloneKind, Options, Place};
use crate::analysis::Merger;
use crate::bytes::Packed;
use crate::folder::Tables;
use crate::table::{Batch, Cell, Table, Type};
use crate::{Error, Result};

/// What the first stage tells the collector. It is in no result.
pub static FILES: Table = Table {
    name: "clone_files",
    columns: &[
        ("project", Type::Name),
        ("file", Type::Integer),
        ("path", Type::Text),
        ("tokens", Type::Integer),
        ("lines", Type::Integer),
    ],
    tally: "",
};

static CLONES: Table = Table {
    name: "clones",
    columns: &[
        ("class", Type::Integer),
        ("kind", Type::Name),
        ("project", Type::Name),
        ("path", Type::Name),
        ("start_line", Type::Integer),
        ("end_line", Type::Integer),
        ("tokens", Type::Integer),
        ("copies", Type::Integer),
    ],
    tally: "kind",
};

const SHARE_COLUMNS: &[(&str, Type)] = &[
    ("project", Type::Name),
    ("path", Type::Text),
    ("files", Type::Integer),
    ("lines", Type::Integer),
    ("tokens", Type::Integer),
    ("duplicated_tokens", Type::Integer),
    ("share", Type::Float),
];

static BY_FILE: Table = Table { name: "by_file", columns: SHARE_COLUMNS, tally: "" };
static BY_FOLDER: Table = Table { name: "by_folder", columns: SHARE_COLUMNS, tally: "" };
static BY_PROJECT: Table = Table { name: "by_project", columns: SHARE_COLUMNS, tally: "" };

static SHARING: Table = Table {
    name: "sharing",
    columns: &[
        ("a", Type::Name),
        ("b", Type::Name),
        ("classes", Type::Integer),
        ("tokens", Type::Integer),
        ("share", Type::Float),
    ],
    tally: "",
};

pub fn tables() -> Vec<&'static Table> {
    vec![&CLONES, &BY_FILE, &BY_FOLDER, &BY_PROJECT, &SHARING]
}

struct Source {
    /// An index.
    project: usize,
    path: String,
    tokens: i64,
    lines: i64,
}

/// A file's number, and a range of its tokens.
type Covered = (u32, [u32; 2]);

/// Each with the count of its tokens.
type Projects = IndexMap<String, i64, RandomState>;

fn name(projects: &Projects, index: usize) -> &str {
    projects.get_index(index).expect("it is a file's").0
}

pub struct Report {
    cross_project: bool,
    projects: Projects,
    files: BTreeMap<u32, Source>,
    classes: i64,
    covered: Vec<Covered>,
    /// For two projects: their classes, and what those cover of the first.
    sharing: BTreeMap<[usize; 2], (i64, Vec<Covered>)>,
    families: Families,
    pairs: Option<Pairs>,
}

impl Report {
    pub fn new(options: &Options, scratch: &Path) -> Result<Self> {
        Ok(Self {
            cross_project: options.cross_project,
            projects: IndexMap::default(),
            files: BTreeMap::new(),
            classes: 0,
            covered: Vec::new(),
            sharing: BTreeMap::new(),
            families: Families::default(),
            pairs: options.pairs.then(|| Pairs::create(scratch)).transpose()?,
        })
    }

    fn write_class(&mut self, kind: CloneKind, copies: &[Place], tables: &mut Tables) -> Result<()> {
        let sources: Option<Vec<_>> = copies.iter().map(|copy| self.files.get(&copy.file)).collect();
        let sources = sources.ok_or_else(|| Error::damaged("a clone is in no file"))?;
        let projects: BTreeSet<_> = sources.iter().map(|source| source.project).collect();
        if self.cross_project && projects.len() < 2 {
            return Ok(());
        }
        self.classes += 1;
        let project = |source: &Source| name(&self.projects, source.project);
        for (&Place { file, tokens, lines }, source) in copies.iter().zip(&sources) {
            let [kind, project, path] = [kind.name(), project(source), &source.path].map(Cell::Text);
            let [first, last, length, count] =
                [lines[0], lines[1], tokens[1] - tokens[0], copies.len() as u32]
                    .map(|it| Cell::Number(it.into()));
            tables.write_row(
                &CLONES,
                &[self.classes.into(), kind, project, path, first, last, length, count],
            )?;
            self.covered.push((file, tokens));
            for &other in projects.iter().filter(|&&other| other != source.project) {
                self.sharing.entry([source.project, other]).or_default().1.push((file, tokens));
            }
        }
        for pair in projects.iter().flat_map(|&a| projects.iter().map(move |&b| [a, b])) {
            self.sharing.entry(pair).and_modify(|sharing| sharing.0 += 1);
        }
        let Some(pairs) = &mut self.pairs else { return Ok(()) };
        pairs.add_class(sources.iter().zip(copies).map(|(it, copy)| (project(it), it.path.as_str(), copy)))
    }

    fn write_shares(&mut self, tables: &mut Tables) -> Result<()> {
        let (duplicated, mut folders) =
            (union(&mut self.covered), BTreeMap::<(usize, &str), [i64; 4]>::new());
        let mut write = |table, project: usize, path: Option<&str>, counts: [i64; 4]| {
            let (project, share) =
                (name(&self.projects, project), counts[3] as f64 / counts[2].max(1) as f64);
            let [files, lines, tokens, duplicated] = counts.map(Cell::Number);
            let row = [Cell::Text(project), path.into(), files, lines, tokens, duplicated, share.into()];
            tables.write_row(table, &row)
        };
        for (number, Source { project, path, tokens, lines }) in &self.files {
            let counts = [1, *lines, *tokens, duplicated.get(number).copied().unwrap_or(0)];
            write(&BY_FILE, *project, Some(path), counts)?;
            for folder in path.match_indices('/').map(|(end, _)| &path[..end]).chain([""]) {
                let sums = folders.entry((*project, folder)).or_default();
                sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
            }
        }
        folders.into_iter().try_for_each(|((project, folder), counts)| match folder {
            "" => write(&BY_PROJECT, project, None, counts),
            _ => write(&BY_FOLDER, project, Some(folder), counts),
        })
    }

    fn write_sharing(&mut self, tables: &mut Tables) -> Result<()> {
        for (pair, (classes, covered)) in &mut self.sharing {
            let [a, b] = pair.map(|project| Cell::Text(name(&self.projects, project)));
            let tokens: i64 = union(covered).values().sum();
            let share = tokens as f64 / self.projects[pair[0]] as f64;
            tables.write_row(&SHARING, &[a, b, (*classes).into(), tokens.into(), share.into()])?;
        }
        Ok(())
    }
}

/// For each file, how many of its tokens are in any of the ranges.
fn union(ranges: &mut [Covered]) -> BTreeMap<u32, i64> {
    ranges.sort_unstable();
    let covered = |ranges: &[Covered]| {
        let add = |(count, done): (u32, u32), &(_, [start, end]): &Covered| {
            (count + end.saturating_sub(start.max(done)), done.max(end))
        };
        (ranges[0].0, ranges.iter().fold((0, 0), add).0.into())
    };
    ranges.chunk_by(|a, b| a.0 == b.0).map(covered).collect()
}

impl Merger for Report {
    fn add(&mut self, _: &'static Table, batch: &Batch, _: &mut Tables) -> Result<()> {
        batch.for_each_row(|row| {
            let [number, tokens, lines] = [1, 3, 4].map(|at| row[at].number().unwrap_or_default());
            let project = self.projects.entry(row[0].text().unwrap_or_default().into());
            self.files.insert(
                number as u32,
                Source {
                    project: project.index(),
                    path: row[2].text().unwrap_or_default().into(),
                    tokens,
                    lines,
                },
            );
            *project.or_default() += tokens;
            Ok(())
        })
    }

    fn add_note(&mut self, note: &Packed, tables: &mut Tables) -> Result<()> {
        let Verified { classes, functions, pairs } = note.read()?;
        for (ends, similarity, has_gaps) in pairs {
            let [Some(a), Some(b)] = ends.map(|end| functions.get(end)) else {
                return Err(Error::damaged("a pair lacks a function"));
            };
            self.families.add([*a, *b], similarity, has_gaps);
        }
        classes.iter().try_for_each(|(kind, copies)| self.write_class(*kind, copies, tables))
    }

    fn finish(mut self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>> {
        let gapped = std::mem::take(&mut self.families).classes();
        gapped.iter().try_for_each(|copies| self.write_class(CloneKind::Gapped, copies, tables))?;
        self.write_shares(tables)?;
        self.write_sharing(tables)?;
        self.pairs.map_or(Ok(()), |pairs| pairs.finish(tables))?;
        Ok(Vec::new())
    }
}
