//! Merges the templates of all tasks, and numbers them and the lines.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::plan::Piece;
use super::{CENTRE, Note, Options, Part, Place, misplaced};
use crate::Result;
use crate::output::{Problem, Sink};
use crate::table::{Cell, Table, Type};
use crate::task::Context;
use crate::templates::{Counted, Miner, Template};

const MAX_TEMPLATES: usize = 20_000;

pub static TEMPLATES: Table = Table {
    name: "templates",
    columns: &[
        ("template", Type::Integer),
        ("text", Type::Text),
        ("count", Type::Integer),
        ("baseline_count", Type::Integer),
        ("level", Type::Name),
        ("project", Type::Name),
        ("path", Type::Name),
        ("line", Type::Integer),
    ],
    tally: "",
};

/// A template's first entry in a task.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct First {
    pub line: u32,
    pub level: String,
}

/// What one task has found.
#[derive(Serialize, Deserialize)]
pub struct Mined {
    pub task: u32,
    pub is_baseline: bool,
    /// Each with the number of its lines.
    pub pieces: Vec<(Piece, u32)>,
    pub templates: Vec<(Counted, First)>,
}

/// Turns the names that tasks have for templates and lines into those that users read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Index {
    /// By a template's identity in any task. They count from 1.
    pub ids: BTreeMap<u64, u32>,
    /// In order: where each starts, and how many lines of its file are before it, unless a task for those failed.
    pieces: Vec<(Place, Piece, Option<i64>)>,
}

pub struct Position<'a> {
    pub piece: &'a Piece,
    /// Among the lines of the piece, from 0.
    pub index: u32,
    /// In its file.
    pub line: Option<i64>,
    /// So many more are in the piece, at most.
    pub lines_after: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Catalogue {
    pub index: Index,
    /// In the order of their ids: the text, and the count in the input and in the baseline.
    pub templates: Vec<(String, [u64; 2])>,
}

impl Index {
    pub fn position(&self, place: Place) -> Option<Position<'_>> {
        let next = self.pieces.partition_point(|it| it.0 <= place);
        let (start, piece, before) = &self.pieces[next.checked_sub(1)?];
        let end =
            self.pieces.get(next).filter(|next| next.0.0 == place.0).map_or(u32::MAX, |next| next.0.1 - 1);
        let index = place.1.checked_sub(start.1).filter(|_| start.0 == place.0)?;
        Some(Position {
            piece,
            index,
            line: before.map(|before| before + i64::from(index) + 1),
            lines_after: end - place.1,
        })
    }

    /// Its project, path and line.
    pub fn cells(&self, place: Option<Place>) -> [Cell<'_>; 3] {
        let position = place.and_then(|place| self.position(place));
        position.map_or([Cell::Null; 3], |it| {
            [Cell::Text(&it.piece.project), Cell::Text(&it.piece.path), it.line.into()]
        })
    }
}

impl Catalogue {
    /// The id 0 is of no template.
    pub fn text(&self, id: u32) -> Option<&str> {
        Some(&self.templates.get(id.checked_sub(1)? as usize)?.0)
    }
}

pub fn run(options: &Options, context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut miner, mut index) = (Miner::new(MAX_TEMPLATES), Index::default());
    // By ticket: its identity, counts and first entry.
    let (mut seen, mut tickets) = (Vec::<(u64, [u64; 2], Place, String)>::new(), HashMap::default());
    // The byte and the line at which the last piece ended.
    let mut end = (0, Some(0));
    for part in context.parts() {
        let Part::Mined(Mined { task, is_baseline, pieces, templates }) = part? else {
            return Err(misplaced());
        };
        let mut first_line = 0;
        for (piece, lines) in pieces {
            let before =
                if piece.entry.start == 0 { Some(0) } else { end.1.filter(|_| end.0 == piece.entry.start) };
            end = (piece.entry.start + piece.entry.size, before.map(|before| before + i64::from(lines)));
            index.pieces.push(((task, first_line), piece, before));
            first_line += lines;
        }
        for ((template, count), first) in templates {
            let identity = template.identity();
            // It is added again, since its variables may have had other values here.
            miner.add_template((template, count));
            let at = *tickets.entry(identity).or_insert(seen.len());
            seen.push((identity, [0; 2], (task, first.line), first.level));
            seen[at].1[usize::from(is_baseline)] += count;
        }
    }
    let (templates, indices) = miner.finish();
    let mut counts = vec![[0; 2]; templates.len()];
    let mut firsts = vec![None; templates.len()];
    for (ticket, (identity, own, place, level)) in
        seen.iter().enumerate().filter(|(at, it)| tickets[&it.0] == *at)
    {
        let at = indices[ticket] as usize;
        counts[at] = [0, 1].map(|side| counts[at][side] + own[side]);
        firsts[at] = Some(firsts[at].map_or((*place, level), |first: (Place, _)| first.min((*place, level))));
        index.ids.insert(*identity, at as u32);
    }
    let mut order: Vec<_> = (0..templates.len()).filter(|&at| firsts[at].is_some()).collect();
    order.sort_by_key(|&at| (std::cmp::Reverse(counts[at]), firsts[at]));
    let ids: HashMap<_, u32> = order.iter().map(|&at| at as u32).zip(1..).collect();
    index.ids.values_mut().for_each(|id| *id = ids[id]);

    let mut catalogue = Catalogue { index, templates: Vec::new() };
    for (id, at) in (1..).zip(order) {
        let (text, [count, in_baseline]) = (templates[at].0.text(), counts[at].map(|count| count as i64));
        let in_baseline = (!options.baseline.is_empty()).then_some(in_baseline);
        let level = firsts[at].map(|first| first.1.as_str()).filter(|level| !level.is_empty());
        let head = [Cell::Number(id), Cell::Text(&text), count.into(), in_baseline.into(), level.into()];
        sink.row(&TEMPLATES, &[&head[..], &catalogue.index.cells(firsts[at].map(|first| first.0))].concat());
        if templates[at].0.identity() == Template::other().identity() {
            sink.problem(Problem::skipped(format!(
                "there are too many kinds of entry, so {count} of the rarest share template {id}"
            )));
        }
        catalogue.templates.push((text, counts[at]));
    }
    sink.note(&Note::Catalogue(catalogue.index.clone()));
    if super::wants_sequences(sink) {
        sink.send(CENTRE, &Part::Catalogue(catalogue));
    }
    Ok(())
}
