//! Files that are read line by line.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::{Error, Result};

/// Small enough to stay in the processor's cache.
const BUFFER_BYTES: usize = 256 << 10;

pub const MAX_LINE_BYTES: usize = 16 << 20;

/// For a list that someone wrote or exported: calls `take` for each line that is not blank. What it objects to is
/// reported with the line's number.
pub fn read(path: &Path, mut take: impl FnMut(&str) -> Result<(), String>) -> Result<()> {
    let bytes = std::fs::read(path).map_err(Error::file(path))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let taken = if line.contains('\0') || (is_malformed && line.contains(char::REPLACEMENT_CHARACTER)) {
            Err("this is not UTF-8. Save the list as UTF-8".into())
        } else if line.trim().is_empty() {
            continue;
        } else {
            take(line)
        };
        taken.map_err(|cause| Error::BadList { path: path.into(), line: index + 1, cause })?;
    }
    Ok(())
}

/// Calls `take` with the offset of each line, and the line with its end. Of a line longer than [`MAX_LINE_BYTES`],
/// it gets only so many.
pub fn stream(content: impl Read, mut take: impl FnMut(u64, &[u8])) -> io::Result<()> {
    let (mut reader, mut offset, mut crossing) =
        (BufReader::with_capacity(BUFFER_BYTES, content), 0, Vec::new());
    loop {
        let (buffer, mut start) = (reader.fill_buf()?, 0);
        for end in memchr::memchr_iter(b'\n', buffer) {
            take(offset + start as u64, &buffer[start..=end]);
            start = end + 1;
        }
        reader.consume(start);
        crossing.clear();
        if (&mut reader).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut crossing)? == 0 {
            return Ok(());
        }
        take(offset + start as u64, &crossing);
        let is_cut = crossing.len() == MAX_LINE_BYTES && !crossing.ends_with(b"\n");
        offset += (start + crossing.len() + if is_cut { reader.skip_until(b'\n')? } else { 0 }) as u64;
    }
}

/// A line without a byte order mark, and without space around it.
pub fn trimmed(line: &[u8]) -> &[u8] {
    line.trim_prefix("\u{feff}".as_bytes()).trim_ascii()
}
