//! `gleaner show` and `gleaner report`: looking at a result folder.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gleaner_analyses::folder::{REPORT, is_report};
use gleaner_report::Results;

use super::text::{count, grid, note, plain, print, start};
use crate::home::Home;

/// In a terminal, a cell shows so many letters, unless its column was asked for.
const CELL_LETTERS: usize = 40;

#[derive(clap::Args)]
pub struct Show {
    /// A result folder, or the file of one of its tables
    out: PathBuf,
    /// One of its tables [default: the first]
    table: Option<String>,
    /// So many rows
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    rows: u32,
    /// Only these columns, in full [default: as many as fit]
    #[arg(short, long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
}

/// The one of `known` that is meant.
fn find<'a>(what: &str, given: &str, known: &[&'a str]) -> Result<&'a str> {
    let found = known
        .iter()
        .find(|name| **name == given)
        .or(known.iter().find(|name| name.eq_ignore_ascii_case(given.trim())));
    found.copied().with_context(|| format!("there is no {what} `{given}`. There are: {}", known.join(", ")))
}

impl Show {
    pub fn run(mut self, home: &Home) -> Result<()> {
        if self.out.is_file() && self.table.is_none() {
            self.table = self.out.file_stem().map(|name| name.to_string_lossy().into());
            self.out = std::path::absolute(&self.out)?.with_file_name("");
        }
        let results = Results::open(&self.out, home.clones())?;
        let tables: Vec<_> = results.manifest.rows.keys().map(String::as_str).collect();
        let first =
            tables.iter().find(|table| results.has(table)).or(tables.first()).copied().unwrap_or_default();
        let table = find("table", self.table.as_deref().unwrap_or(first), &tables)?;
        let all = results.columns(table)?;
        let all: Vec<_> = all.iter().map(String::as_str).collect();
        let asked = self.columns.iter().map(|name| find("column", name, &all)).collect::<Result<Vec<_>>>()?;
        let width = console::Term::stdout()
            .size_checked()
            .filter(|_| asked.is_empty())
            .map(|size| usize::from(size.1));
        let columns = if asked.is_empty() { &all } else { &asked };
        let mut rows = vec![columns.iter().map(|name| plain(name)).collect::<Vec<_>>()];
        results.read(table, columns, &mut |row| {
            let cells = row.iter().zip(columns).map(|(cell, column)| match width {
                Some(_) if *column == "commit" => format!("{:.8}", cell.to_string()),
                Some(_) => start(&cell.to_string(), CELL_LETTERS),
                None => cell.to_string(),
            });
            rows.push(cells.collect());
            rows.len() <= self.rows as usize
        })?;
        let (text, fitting) = grid(&rows, width.unwrap_or(usize::MAX));
        print(text)?;
        note(format!(
            "{}: {} of {}.",
            plain(table),
            rows.len() - 1,
            count(results.manifest.rows[table], "row")
        ));
        if fitting < columns.len() {
            note(format!("More columns, for --columns: {}", start(&columns[fitting..].join(", "), 400)));
        }
        if self.table.is_none() {
            note(format!("Tables: {}", plain(&tables.join(", "))));
        }
        Ok(())
    }
}

pub fn report(home: &Home, out: &Path, to: Option<PathBuf>) -> Result<()> {
    let (results, path) = (Results::open(out, home.clones())?, to.unwrap_or_else(|| out.join(REPORT)));
    ensure!(
        !path.exists() || is_report(&path),
        "{} is there, and is no report of Gleaner's. Name another file with -o",
        path.display()
    );
    let page = gleaner_report::report(&results)?;
    let write = || {
        let folder = std::path::absolute(&path)?.with_file_name("");
        let mut draft = tempfile::Builder::new()
            .permissions(PermissionsExt::from_mode(0o666))
            .tempfile_in(folder)
            .map_err(|it| it.kind())?;
        draft.write_all(page.as_bytes())?;
        std::io::Result::Ok(draft.persist(&path)?)
    };
    write().with_context(|| format!("cannot write {}. Name another file with -o", path.display()))?;
    print(path.display())
}
