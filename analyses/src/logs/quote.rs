//! Fetches the text of the lines that are examples of anomalies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::catalogue::Index;
use super::format::clean;
use super::plan::Piece;
use super::steps::Example;
use super::{Part, misplaced};
use crate::bytes::text;
use crate::input::lines;
use crate::output::Sink;
use crate::table::{Cell, Table, Type};
use crate::task::Context;
use crate::templates::MAX_BYTES;
use crate::{Error, Result};

/// Only so many have their lines quoted.
const QUOTED_ANOMALIES: usize = 100;

pub static EXAMPLES: Table = Table {
    name: "examples",
    columns: &[
        ("rank", Type::Integer),
        ("example", Type::Integer),
        ("role", Type::Name),
        ("project", Type::Name),
        ("path", Type::Name),
        ("line", Type::Integer),
        ("text", Type::Text),
    ],
    tally: "",
};

/// The lines that are wanted of one piece, in their order.
#[derive(Serialize, Deserialize)]
pub struct Wanted(Piece, Vec<Line>);

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Line {
    index: u32,
    number: Option<i64>,
    rank: i64,
    example: i64,
    /// Otherwise it is the entry before the departure.
    is_observed: bool,
}

/// Takes the examples of each anomaly, by rank.
pub fn ask<'a>(anomalies: impl Iterator<Item = &'a [Example]>, index: &Index, sink: &mut Sink) {
    let mut wanted = BTreeMap::<u32, BTreeMap<u64, Wanted>>::new();
    for (rank, examples) in
        (1..).zip(anomalies).take(if sink.keeps(&EXAMPLES) { QUOTED_ANOMALIES } else { 0 })
    {
        for (example, &(_, before, observed)) in (1..).zip(examples) {
            for (place, is_observed) in
                [(observed, true), (before, false)].into_iter().take(1 + usize::from(before != observed))
            {
                let Some(at) = index.position(place) else { continue };
                let piece = wanted.entry(place.0).or_default().entry(at.piece.entry.offset);
                let line = Line { index: at.index, number: at.line, rank, example, is_observed };
                piece.or_insert_with(|| Wanted(at.piece.clone(), Vec::new())).1.push(line);
            }
        }
    }
    for (task, mut pieces) in wanted {
        pieces.values_mut().for_each(|piece| piece.1.sort_unstable());
        sink.send(task, &Part::Quotes(pieces.into_values().collect()));
    }
}

pub fn run(context: &Context, sink: &mut Sink) -> Result<()> {
    let (Part::Quotes(pieces), mut files) = (context.last_part()?, context.files()?) else {
        return Err(misplaced());
    };
    for Wanted(piece, lines) in pieces {
        let (mut wanted, mut index) = (lines.iter().peekable(), 0);
        let take = |_, line: &[u8]| {
            while let Some(Line { number, rank, example, is_observed, .. }) =
                wanted.next_if(|it| it.index == index)
            {
                let line = text(clean(&line[..line.len().min(MAX_BYTES)], &mut Vec::new())).into_owned();
                let role = if *is_observed { "observed" } else { "before" };
                let [role, project, path, line] = [role, &piece.project, &piece.path, &line].map(Cell::Text);
                sink.row(
                    &EXAMPLES,
                    &[(*rank).into(), (*example).into(), role, project, path, (*number).into(), line],
                );
            }
            index += 1;
        };
        lines::stream(files.open(&piece.entry)?, take).map_err(Error::file(piece.path.as_ref()))?;
    }
    Ok(())
}
