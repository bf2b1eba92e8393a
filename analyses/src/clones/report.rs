//! On the collector: numbers the classes, and says how much of each file, folder and project they cover.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::families::Families;
use super::verify::Verified;
use super::{CloneKind, Options};
use crate::analysis::Merger;
use crate::bytes::Packed;
use crate::folder::Tables;
use crate::table::{Batch, Cell, Table, Type};
use crate::{Error, Result};

const PAIRS: &str = "pairs.csv";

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
    project: usize,
    path: String,
    tokens: i64,
    lines: i64,
}

/// A file's number, the range of its tokens, and the first and last line.
pub type Place = [u32; 5];

pub struct Report {
    cross_project: bool,
    projects: IndexMap<String, i64, RandomState>,
    files: BTreeMap<u32, Source>,
    classes: i64,
    covered: Vec<[u32; 3]>,
    /// For two projects: their classes, and what those cover of the first.
    sharing: BTreeMap<[usize; 2], (i64, Vec<[u32; 3]>)>,
    families: Families,
    pairs: Option<(PathBuf, BufWriter<File>)>,
}

impl Report {
    pub fn new(options: &Options, scratch: &Path) -> Result<Self> {
        let pairs = options
            .pairs
            .then(|| scratch.join(PAIRS))
            .map(|path| crate::scratch::create(&path).map(|file| (path, BufWriter::new(file))));
        Ok(Self {
            cross_project: options.cross_project,
            projects: IndexMap::default(),
            files: BTreeMap::new(),
            classes: 0,
            covered: Vec::new(),
            sharing: BTreeMap::new(),
            families: Families::default(),
            pairs: pairs.transpose()?,
        })
    }

    fn write_class(&mut self, kind: CloneKind, copies: &[Place], tables: &mut Tables) -> Result<()> {
        let sources: Option<Vec<_>> = copies.iter().map(|copy| self.files.get(&copy[0])).collect();
        let sources = sources.ok_or(Error::damaged("a clone is in no file"))?;
        let projects: std::collections::BTreeSet<_> = sources.iter().map(|source| source.project).collect();
        if self.cross_project && projects.len() < 2 {
            return Ok(());
        }
        self.classes += 1;
        for (&[file, first, end, start_line, end_line], source) in copies.iter().zip(&sources) {
            let project = self.projects.get_index(source.project).map(|it| it.0.as_str());
            let [start_line, end_line, tokens, count] =
                [start_line, end_line, end - first, copies.len() as u32].map(|it| Cell::Number(it.into()));
            tables.write_row(
                &CLONES,
                &[
                    self.classes.into(),
                    kind.name().into(),
                    project.into(),
                    Cell::Text(&source.path),
                    start_line,
                    end_line,
                    tokens,
                    count,
                ],
            )?;
            self.covered.push([file, first, end]);
            for &other in projects.iter().filter(|&&other| other != source.project) {
                self.sharing.entry([source.project, other]).or_default().1.push([file, first, end]);
            }
        }
        for pair in projects.iter().flat_map(|&a| projects.iter().map(move |&b| [a, b])) {
            self.sharing.entry(pair).and_modify(|sharing| sharing.0 += 1);
        }
        let Some((path, file)) = &mut self.pairs else { return Ok(()) };
        let side = |(copy, source): (&Place, &&Source)| {
            let (folder, name) = source.path.rsplit_once('/').unwrap_or(("", &source.path));
            let folder = Some(folder)
                .filter(|it| !it.is_empty())
                .or(self.projects.get_index(source.project).map(|it| it.0.as_str()));
            [
                folder.and_then(|it| it.rsplit('/').next()).unwrap_or_default().into(),
                name.into(),
                copy[3].to_string(),
                copy[4].to_string(),
            ]
            .map(|text: String| crate::table::inert(&text).into_owned())
        };
        let (sides, mut csv): (Vec<_>, _) =
            (copies.iter().zip(&sources).map(side).collect(), csv::Writer::from_writer(Vec::new()));
        for (at, first) in sides.iter().enumerate() {
            sides[at + 1..]
                .iter()
                .try_for_each(|second| csv.write_record(first.iter().chain(second)))
                .map_err(Error::damaged)?;
            let lines = std::mem::replace(&mut csv, csv::Writer::from_writer(Vec::new()))
                .into_inner()
                .map_err(Error::damaged)?;
            file.write_all(&lines).map_err(Error::file(path))?;
        }
        Ok(())
    }

    fn write_shares(&mut self, tables: &mut Tables) -> Result<()> {
        let (duplicated, mut folders) =
            (union(&mut self.covered), BTreeMap::<(usize, &str), [i64; 4]>::new());
        let mut write = |table, project: usize, path: Option<&str>, counts: [i64; 4]| {
            let head = [self.projects.get_index(project).map(|it| it.0.as_str()).into(), path.into()];
            tables.write_row(
                table,
                &[
                    &head[..],
                    &counts.map(Cell::Number),
                    &[(counts[3] as f64 / counts[2].max(1) as f64).into()],
                ]
                .concat(),
            )
        };
        for (number, Source { project, path, tokens, lines }) in &self.files {
            let counts = [1, *lines, *tokens, duplicated.get(number).copied().unwrap_or(0)];
            write(&BY_FILE, *project, Some(path), counts)?;
            for folder in path.match_indices('/').map(|(end, _)| &path[..end]).chain([""]) {
                folders
                    .entry((*project, folder))
                    .or_default()
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(sum, count)| *sum += count);
            }
        }
        for ((project, folder), counts) in folders {
            if folder.is_empty() {
                write(&BY_PROJECT, project, None, counts)
            } else {
                write(&BY_FOLDER, project, Some(folder), counts)
            }?;
        }
        for (pair, (classes, covered)) in &mut self.sharing {
            let ([a, b], tokens) = (
                pair.map(|it| self.projects.get_index(it).expect("it is a file's")),
                union(covered).values().sum::<i64>(),
            );
            tables.write_row(
                &SHARING,
                &[
                    Cell::Text(a.0),
                    Cell::Text(b.0),
                    (*classes).into(),
                    tokens.into(),
                    (tokens as f64 / *a.1 as f64).into(),
                ],
            )?;
        }
        Ok(())
    }
}

/// For each file, how many of its tokens are in any of the ranges.
fn union(ranges: &mut [[u32; 3]]) -> BTreeMap<u32, i64> {
    ranges.sort_unstable();
    let covered = |ranges: &[[u32; 3]]| {
        let add = |(count, done): (u32, u32), range: &[u32; 3]| {
            (count + range[2].saturating_sub(range[1].max(done)), done.max(range[2]))
        };
        (ranges[0][0], ranges.iter().fold((0, 0), add).0.into())
    };
    ranges.chunk_by(|a, b| a[0] == b[0]).map(covered).collect()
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
            self.families.add([a, b].map(|(place, sketch)| (*place, **sketch)), similarity, has_gaps);
        }
        classes.iter().try_for_each(|(kind, copies)| self.write_class(*kind, copies, tables))
    }

    fn finish(mut self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>> {
        let gapped = std::mem::take(&mut self.families).classes();
        gapped.iter().try_for_each(|copies| self.write_class(CloneKind::Gapped, copies, tables))?;
        self.write_shares(tables)?;
        if let Some((path, mut file)) = self.pairs.take() {
            file.flush().map_err(Error::file(&path))?;
            tables.adopt(&path, PAIRS)?;
        }
        Ok(Vec::new())
    }
}
