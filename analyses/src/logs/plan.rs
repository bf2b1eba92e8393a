//! Cuts the logs into ranges at the starts of entries. Nothing but the input decides where.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::keys::{self, Key};
use super::sample::Log;
use super::sources::{self, File};
use super::stamp::SECOND;
use super::{Note, Options};
use crate::folder::{LOCK, MANIFEST};
use crate::group::{Entry, Group};
use crate::input::files::Globs;
use crate::layout::{Layout, Sources};
use crate::output::{Problem, Sink};
use crate::{Error, Result, threads};

const RANGE_BYTES: u64 = 16 << 20;

/// There is a partition for so much of the logs. It bounds the memory in which sequences are sorted.
const PARTITION_BYTES: u64 = 64 << 20;

/// A range of one file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Piece {
    pub project: String,
    pub path: String,
    pub entry: Entry,
}

/// What a task of the first stage is told.
#[derive(Serialize, Deserialize)]
pub struct Seed {
    /// Each with its log, and the bytes of that before it.
    pub pieces: Vec<(Piece, Log, u64)>,
    pub is_baseline: bool,
    /// Entries outside these times are left out.
    pub window: [i64; 2],
    pub keys: Vec<Key>,
    pub partitions: u32,
}

pub fn lay_out(options: &Options, sources: &Sources, sink: &mut Sink) -> Result<Layout> {
    let mut layout = Layout { inputs: sources.paths()?, ..Layout::default() };
    let (globs, mut sides) = (Globs::new(&options.glob, &options.exclude)?, Vec::<Vec<_>>::new());
    let baseline: Vec<_> = options.baseline.iter().map(|path| logs_of(path.as_ref())).collect();
    let baseline = Sources { arguments: &baseline, ..*sources }.unnamed_paths()?;
    for (side, inputs) in
        [("input", &layout.inputs), ("baseline", &baseline)].into_iter().filter(|it| !it.1.is_empty())
    {
        let found = sources::logs(inputs, &globs, (sources.scratch, side), sink)?;
        let first = sides.first().map_or(0, Vec::len);
        let infer =
            |(at, files): (usize, Vec<File>)| Ok((Log::infer(options, (first + at) as u32, &files)?, files));
        sides.push(
            threads::map(found.into_iter().enumerate(), threads::cores(), infer)
                .into_iter()
                .collect::<Result<_>>()?,
        );
        if sides.last().is_some_and(Vec::is_empty) {
            return Err(Error::Input(format!(
                "the {side} has no log with any text. Check it, and any --glob"
            )));
        }
    }
    report_ambiguous(sides.iter().flatten(), sink);
    let keys =
        if super::wants_sequences(sink) { keys::choose(options, &sides[0], sink)? } else { Vec::new() };
    let bytes: u64 = sides.iter().flatten().flat_map(|log| &log.1).map(|file| file.entry.size).sum();
    let partitions = bytes.div_ceil(PARTITION_BYTES) as u32;
    for (side, logs) in sides.iter().enumerate() {
        let window = window(options, logs)?;
        let mut ranges = split(logs)?.into_iter().peekable();
        while let Some(root) = ranges.peek().map(|range| range.0) {
            let (mut group, mut pieces) = (Group::default(), Vec::new());
            let fits = |group: &Group, entry: &Entry| {
                group.files.is_empty() || group.size() + entry.size <= RANGE_BYTES
            };
            while let Some((_, mut range)) =
                ranges.next_if(|next| next.0 == root && fits(&group, &next.1.0.entry))
            {
                range.0.entry = group.push(range.0.entry).clone();
                pieces.push(range);
            }
            layout.add_files(
                root,
                group,
                &Seed { pieces, is_baseline: side > 0, window, keys: keys.clone(), partitions },
            );
        }
    }
    Ok(layout)
}

/// A result folder stands for the logs that it was made from.
fn logs_of(path: &Path) -> OsString {
    let is_result = [MANIFEST, LOCK].iter().all(|name| path.join(name).is_file());
    if is_result { ["@".as_ref(), path.join(LOCK).as_os_str()].into_iter().collect() } else { path.into() }
}

fn report_ambiguous<'a>(logs: impl Iterator<Item = &'a (Log, Vec<File>)>, sink: &mut Sink) {
    let cause = "the order of day and month in its dates is ambiguous, so `time` is left empty. \
                 --date-order mdy, dmy or ymd settles it";
    let ambiguous = logs.filter(|log| log.0.calendar.is_some_and(|it| it.is_ambiguous));
    for (at, (_, files)) in ambiguous.enumerate() {
        sink.problem(files[0].place(Problem::skipped(cause)));
        if at == 0 {
            sink.note(&Note::Remark(format!("{}: {cause}.", files[0].path)));
        }
    }
}

/// The times between the warm-up and the cool-down.
fn window(options: &Options, logs: &[(Log, Vec<File>)]) -> Result<[i64; 2]> {
    let [warm_up, cool_down] =
        [options.warm_up_seconds, options.cool_down_seconds].map(|it| (it * SECOND as f64) as i64);
    if let Some((_, files)) =
        logs.iter().find(|log| log.0.calendar.is_none() && (warm_up, cool_down) != (0, 0))
    {
        let path = &files[0].path;
        return Err(Error::Input(format!(
            "--warm-up and --cool-down need times, and none was found in {path}. Give --header, or --exclude it"
        )));
    }
    let (start, end) = logs
        .iter()
        .fold((i64::MAX, i64::MIN), |(start, end), (log, _)| (start.min(log.span[0]), end.max(log.span[1])));
    if warm_up.saturating_add(cool_down) > end - start {
        let seconds = (end - start) as f64 / SECOND as f64;
        return Err(Error::Input(format!(
            "--warm-up and --cool-down leave nothing of logs that span {seconds:.1} s"
        )));
    }
    Ok([
        if warm_up > 0 { start + warm_up } else { i64::MIN },
        if cool_down > 0 { end - cool_down } else { i64::MAX },
    ])
}

type Range<'a> = (&'a Path, (Piece, Log, u64));

fn split(logs: &[(Log, Vec<File>)]) -> Result<Vec<Range<'_>>> {
    let mut ranges = Vec::new();
    for (log, files) in logs {
        let is_start = |line: &[u8]| {
            log.format
                .parse(log.format.clean(line, &mut Vec::new()), &mut Default::default())
                .is_some_and(|entry| entry.stamp.is_some() || log.calendar.is_none())
        };
        let mut before = 0;
        for File { project, path, root, entry } in files {
            for entry in entry.clone().split_at_lines(root, RANGE_BYTES, is_start)? {
                let size = entry.size;
                ranges.push((
                    root.as_path(),
                    (Piece { project: project.clone(), path: path.clone(), entry }, log.clone(), before),
                ));
                before += size;
            }
        }
    }
    Ok(ranges)
}
