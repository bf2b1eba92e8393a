//! The `runs` table, and the files that go with it.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use walkdir::WalkDir;

use super::items::Item;
use super::tool::{CELL_BYTES, Ran, Stream};
use crate::folder::FILES;
use crate::group::{Entry, is_safe_name};
use crate::output::{Problem, Sink};
use crate::table::{Cell, Table, Type};
use crate::task::Site;
use crate::{Error, Result};

/// The table has so much of the start of a longer stream.
const EXCERPT_BYTES: u64 = 16 << 10;

const MAX_MESSAGE_LETTERS: usize = 200;

/// More files in one `{out}` fail the item.
const MAX_FILES: usize = 100_000;

const COLUMNS: &[(&str, Type)] = &[
    ("item", Type::Text),
    ("project", Type::Name),
    ("commit", Type::Name),
    ("path", Type::Name),
    ("exit_code", Type::Integer),
    ("stdout", Type::Text),
    ("stderr", Type::Text),
    ("node", Type::Name),
    ("seconds", Type::Float),
    ("status", Type::Name),
    ("cause", Type::Name),
    ("message", Type::Text),
    ("output_bytes", Type::Integer),
    ("id", Type::Text),
    ("files", Type::Text),
];

pub static RUNS: Table = Table { name: "runs", columns: COLUMNS, tally: "status" };
pub static REDUCE_RUNS: Table = Table { name: "reduce_runs", columns: COLUMNS, tally: "status" };

/// `out` is the folder of the tool's files, if it had one.
pub fn write(
    table: &'static Table,
    item: &Item,
    mut ran: Ran,
    out: Option<&Path>,
    site: &Site,
    sink: &mut Sink,
) -> Result<()> {
    let (id, files_before) = (item.slug(), sink.file_count());
    let problem = |problem: Problem<'static>| {
        problem.of(&item.project).called(&item.name).within(item.commit(), item.path())
    };
    let mut output_bytes = ran.stdout.size;
    // What passed the limit is not stored, or the limit would protect no disk.
    let keeps = !ran.is_excessive;
    if let Some(out) = out.filter(|_| keeps) {
        let walk = WalkDir::new(out).follow_root_links(false).min_depth(1).sort_by_file_name();
        let mut walk = walk.into_iter();
        while let Some(found) = walk.next() {
            let found = found.map_err(|error| Error::file(out)(error.into()))?;
            let (path, kind) = (found.path().strip_prefix(out).unwrap_or(found.path()), found.file_type());
            if !is_safe_name(found.file_name().as_bytes()) || !(kind.is_file() || kind.is_dir()) {
                sink.problem(problem(Problem::skipped(format!(
                    "{{out}}/{} is a link, a device or .git",
                    path.display()
                ))));
                if kind.is_dir() {
                    walk.skip_current_dir();
                }
            } else if sink.file_count() - files_before == MAX_FILES {
                ran.failure = Some(format!("passed the limit of {MAX_FILES} files"));
                break;
            } else if kind.is_file() {
                let file = File::open(found.path()).map_err(Error::file(found.path()))?;
                let entry =
                    Entry::new(&Path::new(&id).join(path), &file.metadata().map_err(Error::file(path))?);
                output_bytes += entry.size;
                sink.file(entry, file)?;
            }
        }
    }
    let message = ran
        .failure
        .as_ref()
        .and_then(|_| last_words(&mut ran.stderr).or_else(|| last_words(&mut ran.stdout)));
    let stdout = text(ran.stdout, keeps.then(|| format!("{id}.stdout")), sink)?;
    let stderr = text(ran.stderr, keeps.then(|| format!("{id}.stderr")), sink)?;
    if let Some(cause) = &ran.failure {
        sink.problem(problem(Problem::failed(
            message.as_ref().map_or(cause.clone(), |it| format!("{cause}: {it}")),
        )));
    }
    let (commit, path) = (item.commit().map(|id| id.to_string()), item.path().map(String::from_utf8_lossy));
    let files = (sink.file_count() > files_before).then(|| format!("{FILES}/{id}"));
    let cells = [
        Cell::Text(&item.name),
        Some(&*item.project).filter(|project| !project.is_empty()).into(),
        commit.as_deref().into(),
        path.as_deref().into(),
        ran.exit_code.map(i64::from).into(),
        stdout.as_deref().into(),
        stderr.as_deref().into(),
        Cell::Text(&site.node),
        (ran.time.as_micros() as f64 / 1e6).into(),
        Cell::Text(if ran.failure.is_some() { "failed" } else { "ok" }),
        ran.failure.as_deref().into(),
        message.as_deref().into(),
        (output_bytes as i64).into(),
        Cell::Text(&id),
        files.as_deref().into(),
    ];
    sink.row(table, &cells);
    Ok(())
}

/// What a cell cannot hold exactly goes to the file of this name as well.
fn text(mut stream: Stream, name: Option<String>, sink: &mut Sink) -> Result<Option<String>> {
    if stream.is_used {
        return Ok(None);
    }
    let (mut bytes, fits) = (Vec::new(), stream.size <= CELL_BYTES as u64);
    let length = if fits { stream.size } else { EXCERPT_BYTES };
    let read =
        stream.content.rewind().and_then(|()| (&mut stream.content).take(length).read_to_end(&mut bytes));
    read.and_then(|_| stream.content.rewind()).map_err(Error::damaged)?;
    let text = String::from_utf8_lossy(&bytes);
    if let Some(name) = name.filter(|_| !fits || text.as_bytes() != bytes) {
        sink.file(
            Entry { path: name.into(), start: 0, offset: 0, size: stream.size, mode: 0o644, stamp: 0 },
            stream.content,
        )?;
    }
    Ok(Some(text.into_owned()))
}

/// The line that most likely says what went wrong: the last that is not part of a stack trace.
fn last_words(stream: &mut Stream) -> Option<String> {
    let mut bytes = Vec::new();
    stream.content.seek(std::io::SeekFrom::Start(stream.size.saturating_sub(EXCERPT_BYTES))).ok()?;
    stream.content.read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines().rev().filter(|line| !line.trim().is_empty());
    let line = lines.clone().find(|line| !line.starts_with([' ', '\t'])).or(lines.next())?;
    Some(line.trim().chars().take(MAX_MESSAGE_LETTERS).collect())
}
