//! `clones`: the scatter plot of files, the largest classes, and the most duplicated folders.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{TOP, copies};
use crate::page::{Cell, Page, code, shown, table};
use crate::tally::{ByName, Top};
use crate::text::{self, percent};
use crate::{Results, chart};

pub const KINDS: [&str; 3] = ["exact", "renamed", "gapped"];

/// Each axis of the plot has so many cells, and so many of the fullest are drawn.
const CELLS: usize = 120;
const DOTS: usize = 3_000;

pub struct Copy {
    pub project: String,
    pub path: String,
    pub lines: [usize; 2],
    /// Of the whole file, when it was mined.
    pub file_lines: Option<usize>,
}

pub struct Class {
    pub id: f64,
    /// Its index in [`KINDS`].
    pub kind: usize,
    pub count: f64,
    pub tokens: f64,
    /// Its first two.
    pub copies: Vec<Copy>,
    /// How many of its copies are in each cell of an axis.
    cells: BTreeMap<usize, usize>,
}

/// In the order of their paths, each with its lines if those are known.
type Files = ByName<Option<usize>>;

/// By a kind and two cells: how many classes of that kind have copies in both.
type Dots = BTreeMap<(usize, usize, usize), f64>;

struct Summary {
    /// Those with the most tokens in all their copies, of each kind.
    largest: [Top<Class>; 3],
    dots: Dots,
    classes: usize,
}

impl Class {
    fn size(&self) -> f64 {
        self.tokens * (self.count - 1.0)
    }
}

impl Summary {
    /// A cell has `step` files.
    fn read(results: &Results, files: &Files, step: usize) -> Result<Self> {
        let mut summary = Self { largest: KINDS.map(|_| Top::new(TOP)), dots: Dots::new(), classes: 0 };
        // The copies of a class are in a row.
        let mut open = None::<Class>;
        let columns = ["class", "kind", "copies", "tokens", "project", "path", "start_line", "end_line"];
        results.each("clones", columns, |[id, kind, count, tokens, project, path, lines @ ..]| {
            if let Some(class) = open.take_if(|class| class.id != id.number()) {
                summary.add(class);
            }
            let class = open.get_or_insert_with(|| Class {
                id: id.number(),
                kind: KINDS.iter().position(|it| *it == kind.text()).unwrap_or(0),
                count: count.number(),
                tokens: tokens.number(),
                copies: Vec::new(),
                cells: BTreeMap::new(),
            });
            let Some((index, _, file_lines)) = files.0.get_full(&format!("{project}/{path}")) else { return };
            *class.cells.entry(index / step).or_default() += 1;
            if class.copies.len() < 2 {
                class.copies.push(Copy {
                    project: project.text().into(),
                    path: path.text().into(),
                    lines: lines.map(|it| it.number() as usize),
                    file_lines: *file_lines,
                });
            }
        })?;
        if let Some(class) = open {
            summary.add(class);
        }
        Ok(summary)
    }

    fn add(&mut self, class: Class) {
        for (&x, &count) in &class.cells {
            for (&y, _) in class.cells.range(x..).filter(|(y, _)| **y != x || count > 1) {
                *self.dots.entry((class.kind, x, y)).or_default() += 1.0;
            }
        }
        self.largest[class.kind].offer(class.size(), || class);
        self.classes += 1;
    }
}

pub fn add(results: &Results, page: &mut Page) -> Result<()> {
    let (mut files, mut duplicated_tokens, mut all_tokens) = (Files::default(), 0.0, 0.0);
    results.each(
        "by_file",
        ["project", "path", "lines", "duplicated_tokens", "tokens"],
        |[project, path, lines, duplicated, all]| {
            *files.of(&format!("{project}/{path}")) = Some(lines.number() as usize);
            duplicated_tokens += duplicated.number();
            all_tokens += all.number();
        },
    )?;
    if results.has("by_file") {
        page.headline(&*percent(duplicated_tokens / all_tokens), "of all tokens are in a clone");
        page.headline(files.0.len() as f64, "files");
    } else {
        results.each("clones", ["project", "path"], |[project, path]| {
            _ = files.index(&format!("{project}/{path}"))
        })?;
        files.0.sort_keys();
    }
    let step = files.0.len().div_ceil(CELLS);
    let Summary { largest, dots, classes } = Summary::read(results, &files, step)?;
    if classes > 0 {
        page.headline(classes as f64, "classes");
        page.headline(results.count("clones") as f64, "copies");
        add_plot(&dots, &files, step, page)?;
        let by_kind = largest.map(Top::finish);
        let mut largest: Vec<_> = by_kind.iter().flatten().collect();
        largest.sort_by(|a, b| b.size().total_cmp(&a.size()));
        let rows = largest.iter().take(TOP).map(|it| {
            [
                Cell::Number(it.id.to_string()),
                KINDS[it.kind].into(),
                it.count.into(),
                it.tokens.into(),
                code(it.copies.first().map_or_default(Copy::place)),
            ]
        });
        let caption = format!("By the tokens of all copies but the first.{}", shown(TOP, classes, "largest"));
        page.section(
            "Largest classes",
            &caption,
            table(["Class", "Kind", "Copies", "Tokens", "First copy"], rows),
        );
        copies::add(results, &by_kind, page);
    }
    add_folders(results, page)
}

fn add_plot(dots: &Dots, files: &Files, step: usize, page: &mut Page) -> Result<()> {
    let mut dots: Vec<_> = dots.iter().collect();
    dots.sort_by(|a, b| b.1.total_cmp(a.1));
    let mut series = KINDS.map(|kind| (kind.to_owned(), Vec::new()));
    let middle = |cell: usize| (cell * step) as f64 + step as f64 / 2.0;
    for &(&(kind, x, y), classes) in dots.iter().take(DOTS) {
        // The plot is symmetric, so gapped clones get the other half, where they hide no others.
        let (x, y) = if KINDS[kind] == "gapped" { (x, y) } else { (y, x) };
        series[kind].1.push([middle(x), middle(y), classes.sqrt()]);
    }
    let chart = chart::scatter(&series, files.0.len() as f64, "file, in the order of paths")?;
    let each = if step > 1 { format!(" A dot stands for {step} files each way.") } else { String::new() };
    let caption = format!(
        "A dot joins files that share clones: gapped ones above the diagonal, and the others below.{each}{}",
        shown(DOTS, dots.len(), "largest dots")
    );
    page.section(
        "File against file",
        &caption,
        maud::html! { (crate::page::figure("File against file", &chart)) (key(files)) },
    );
    Ok(())
}

/// Says which files are where on the axes, by the largest folders at the first depth where none has most files.
fn key(files: &Files) -> maud::Markup {
    let folder = |path: &str, depth| {
        path.match_indices('/').nth(depth).or(path.rmatch_indices('/').next()).map_or(0, |it| it.0)
    };
    let at_depth = |depth| {
        let mut ranges = ByName::<Vec<usize>>::default();
        files.0.keys().enumerate().for_each(|(at, path)| ranges.of(&path[..folder(path, depth)]).push(at));
        ranges
    };
    let is_even = |ranges: &ByName<Vec<usize>>| ranges.0.values().all(|own| 2 * own.len() <= files.0.len());
    let ranges = (0..12).map(at_depth).find(is_even).unwrap_or_else(|| at_depth(usize::MAX));
    let mut largest = ranges.top(8, |files| files.len() as f64);
    largest.sort_by_key(|it| it.1[0]);
    let range = |files: &[usize]| {
        [files[0], files[files.len() - 1] + 1].map(|at| text::number(at as f64)).join(" to ")
    };
    table(
        ["Files", "Folder"],
        largest.into_iter().map(|(folder, files)| [Cell::Number(range(files)), code(folder)]),
    )
}

fn add_folders(results: &Results, page: &mut Page) -> Result<()> {
    for (name, title) in [("by_project", "Duplication by project"), ("by_folder", "Duplication by folder")] {
        let mut all = ByName::<[f64; 3]>::default();
        results.each(
            name,
            ["project", "path", "files", "duplicated_tokens", "share"],
            |[project, path, counts @ ..]| {
                *all.of(format!("{project}/{path}").trim_end_matches('/')) = counts.map(|it| it.number())
            },
        )?;
        let rows = all
            .top(TOP, |it| it[1] * it[2])
            .into_iter()
            .map(|(name, it)| [code(name), it[0].into(), it[1].into(), Cell::Number(percent(it[2]))]);
        if all.0.len() > 1 {
            page.section(
                title,
                &shown(TOP, all.0.len(), "most duplicated"),
                table(["Where", "Files", "Duplicated tokens", "Share"], rows),
            );
        }
    }
    Ok(())
}
