//! What the submitter learns of a log from its first and last lines.

use serde::{Deserialize, Serialize};

use super::Options;
use super::calendar::Calendar;
use super::format::{Format, clean};
use super::sources::File;
use super::stamp::SECOND;
use crate::{Error, Result};

/// Of each file, so much is read at either end, and more where that has few lines.
const END_BYTES: u64 = 64 << 10;
const MIN_LINES: usize = 20;
const MAX_END_BYTES: u64 = 16 << 20;

/// So many lines decide the format. They come in runs, since every other line may be of another kind.
const FORMAT_LINES: usize = 400;
const RUN_LINES: usize = 10;

/// One file, or a rotated set.
#[derive(Clone, Serialize, Deserialize)]
pub struct Log {
    /// Among all of the job.
    pub number: u32,
    pub format: Format,
    /// Without one, its entries have no times, and the offsets of their bytes stand in for those.
    pub calendar: Option<Calendar>,
    /// The times at which it starts and ends.
    pub span: [i64; 2],
}

/// The whole lines among so many bytes from `start` on, cleaned. Blank ones are left out.
pub fn lines(file: &File, start: u64, size: u64) -> Result<Vec<Vec<u8>>> {
    let (bytes, mut buffer) = (file.read(start, size)?, Vec::new());
    let is_whole = |line: &&[u8]| line.ends_with(b"\n") || start + size >= file.entry.size;
    let lines = bytes.split_inclusive(|byte| *byte == b'\n').skip(usize::from(start > 0)).filter(is_whole);
    Ok(lines.map(|line| clean(line, &mut buffer).to_vec()).filter(|line| !line.is_empty()).collect())
}

fn ends(file: &File) -> Result<Vec<Vec<u8>>> {
    let (total, mut size) = (file.entry.size, END_BYTES);
    while 2 * size < total {
        let ends = [lines(file, 0, size)?, lines(file, total - size, size)?];
        if size == MAX_END_BYTES || ends.iter().all(|lines| lines.len() >= MIN_LINES) {
            return Ok(ends.concat());
        }
        size *= 4;
    }
    lines(file, 0, total)
}

impl Log {
    pub fn infer(options: &Options, number: u32, files: &[File]) -> Result<Self> {
        let mut lines = Vec::new();
        for file in files.iter().take(1).chain(files[1..].last()) {
            lines.extend(ends(file)?);
        }
        let some: Vec<_> = lines
            .chunks(RUN_LINES)
            .step_by(lines.len().div_ceil(FORMAT_LINES).max(1))
            .flatten()
            .map(Vec::as_slice)
            .collect();
        let given = options.header.as_ref().map(|header| header.parse().map_err(Error::Usage)).transpose()?;
        let (format, mut buffer) =
            (given.map_or_else(|| Format::infer(&some), Format::Pattern), Default::default());
        let stamps: Vec<_> =
            lines.iter().filter_map(|line| Some(format.parse(line, &mut buffer)?.stamp)).collect();
        if let ([], Some(line), Some(_)) = (&stamps[..], lines.first(), &options.header) {
            let (path, line) = (&files[0].path, crate::bytes::text(line));
            return Err(Error::Input(format!(
                "--header fits no line of {path}, which starts: {:?}",
                format!("{line:.200}")
            )));
        }
        let stamps: Vec<_> = stamps.into_iter().flatten().collect();
        let written = files
            .iter()
            .map(|file| (file.entry.stamp >> 32) as i64)
            .max()
            .unwrap_or(0)
            .saturating_mul(SECOND);
        let calendar = Calendar::infer(&stamps, written, options.date_order);
        let times = stamps.iter().filter_map(|stamp| calendar.time(*stamp));
        let (calendar, span) = match times.clone().min().zip(times.max()) {
            Some(span) => (Some(calendar), span.into()),
            None => (None, [0, files.iter().map(|file| file.entry.size as i64).sum()]),
        };
        Ok(Self { number, format, calendar, span })
    }
}
