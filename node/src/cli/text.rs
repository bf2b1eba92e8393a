//! Text for a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use console::{Alignment, measure_text_width, pad_str};
pub use gleaner_report::text::{count, plain, start};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Between two columns.
const GAP: &str = "  ";

/// A line of the command's result. A reader that has gone, such as `head`, is no error.
pub fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to the standard output"),
    }
}

/// A line for the person who watches.
pub fn note(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// Whether anyone may still read what is printed.
pub fn has_reader() -> bool {
    let out = io::stdout();
    let mut watched = [PollFd::new(&out, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())) != Ok(1)
}

/// Lines up rows under a header.
pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    grid(&[header.map(String::from)].into_iter().chain(rows).map(Vec::from).collect::<Vec<_>>(), usize::MAX).0
}

/// Lines up the first columns of some rows, and says how many fit in this `width`.
pub fn grid(rows: &[Vec<String>], width: usize) -> (String, usize) {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| plain(cell)).collect()).collect();
    let widest = |at: usize| rows.iter().map(|row| measure_text_width(&row[at])).max().unwrap_or(0);
    let mut widths: Vec<_> = (0..rows[0].len()).map(widest).collect();
    let ends = widths.iter().scan(0, |start, own| {
        let end = *start + own;
        *start = end + GAP.len();
        Some(end)
    });
    let fitting = ends.take_while(|end| *end <= width).count();
    widths.truncate(fitting.max(1));
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| pad_str(cell, *width, Alignment::Left, None))
            .collect();
        cells.join(GAP).trim_end().to_owned()
    };
    (rows.iter().map(line).collect::<Vec<_>>().join("\n"), widths.len())
}

/// The name that a value has in JSON.
pub fn name(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_has_the_columns_that_fit_and_at_least_one() {
        let rows = [["a", "bb", "c"], ["ddd", "e", "f"]].map(|row| row.map(String::from).to_vec());
        assert_eq!(grid(&rows, 7), ("a    bb\nddd  e".into(), 2));
        assert_eq!([0, 6, 9, 10].map(|width| grid(&rows, width).1), [1, 1, 2, 3]);
    }
}
