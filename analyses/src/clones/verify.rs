//! Compares the real tokens of one partition's candidates.

use foldhash::HashMap;

use super::candidates::Candidates;
use super::code::{Code, Vocabulary};
use super::repeats::{self, Start};
use super::{CloneKind, Options, Part, gapped};
use crate::output::Sink;
use crate::table::{Cell, Table, Type};
use crate::task::Context;
use crate::{Error, Result};

/// The copies of a class are in a row, and each has their number. Two like functions are a class of the kind
/// `gapped` here, or of none if they differ only in names; the collector joins such pairs.
pub static COPIES: Table = Table {
    name: "clone_copies",
    columns: &[
        ("kind", Type::Integer),
        ("copies", Type::Integer),
        ("file", Type::Integer),
        ("first_token", Type::Integer),
        ("end_token", Type::Integer),
        ("start_line", Type::Integer),
        ("end_line", Type::Integer),
    ],
    tally: "",
};

pub fn run(options: &Options, context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut all, mut segments) = (Candidates::default(), Vec::new());
    for part in context.parts() {
        match part? {
            Part::Candidates(_, Candidates { starts, pairs }) => {
                all.starts.extend(starts);
                all.pairs.extend(pairs);
            }
            Part::Segments(more) => segments.extend(more),
            _ => return Err(Error::damaged("a part is of another stage")),
        }
    }
    let mut vocabulary = Vocabulary::default();
    let codes: HashMap<_, Code> =
        segments.iter().map(|(id, segment)| (*id, vocabulary.read(segment))).collect();
    let mut write = |kind: Option<CloneKind>, count: usize, copy: Start, units: usize| {
        let (segment, kind) = (copy.code.segment, kind.map(|kind| kind as i64).into());
        let [first, last] = [copy.unit, copy.unit + units - 1].map(|unit| segment.units[unit]);
        let numbers = [
            count as u32,
            segment.file,
            first.place[0],
            last.place[1],
            first.lines[0] + 1,
            last.lines[1] + 1,
        ];
        let [count, file, first, end, start_line, end_line] =
            numbers.map(|number| Cell::Number(number.into()));
        sink.row(&COPIES, &[kind, count, file, first, end, start_line, end_line]);
    };
    all.starts.sort_unstable_by(|a, b| (&a.1, a.0).cmp(&(&b.1, b.0)));
    // The segments of a group that failed are lacking, and it is reported.
    for (kind, starts) in all.starts {
        let starts: Vec<_> = starts
            .iter()
            .filter_map(|(id, unit)| Some(Start { code: codes.get(id)?, unit: *unit as usize }))
            .collect();
        if starts.len() > 1 {
            repeats::classes(options, kind, starts, &mut |copies, units| {
                copies.iter().for_each(|&copy| write(Some(kind), copies.len(), copy, units))
            });
        }
    }
    all.pairs.sort_unstable();
    all.pairs.dedup();
    for pair in all.pairs {
        let [Some(a), Some(b)] = pair.map(|id| codes.get(&id)) else { continue };
        if gapped::similarity(a, b) >= options.similarity {
            let is_renamed = a.is_renaming(0..a.ids.len(), b, 0..b.ids.len(), 0);
            [a, b].into_iter().for_each(|code| {
                write((!is_renamed).then_some(CloneKind::Gapped), 2, Start { code, unit: 0 }, code.units())
            });
        }
    }
    Ok(())
}
