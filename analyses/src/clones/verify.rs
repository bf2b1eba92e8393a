//! Compares the real tokens of one partition's candidates.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::candidates::Candidates;
use super::code::{Code, Vocabulary};
use super::repeats::{self, Start};
use super::sketch::{Minima, Sketch};
use super::{CloneKind, Options, Part, Place, gapped, misplaced};
use crate::Result;
use crate::output::Sink;
use crate::task::Context;

/// What one task has verified, for the collector.
#[derive(Default, Serialize, Deserialize)]
pub struct Verified {
    pub classes: Vec<(CloneKind, Vec<Place>)>,
    /// Those that are like another.
    pub functions: Vec<(Place, Sketch)>,
    /// Two indices of those, their similarity, and whether they differ in more than names.
    pub pairs: Vec<([usize; 2], f32, bool)>,
}

fn place(copy: Start, units: usize) -> Place {
    let [first, last] = [copy.unit, copy.unit + units - 1].map(|unit| copy.code.segment.units[unit]);
    Place {
        file: copy.code.segment.file,
        tokens: [first.place[0], last.place[1]],
        lines: [first.lines[0] + 1, last.lines[1] + 1],
    }
}

pub fn run(options: &Options, context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut all, mut segments) = (Candidates::default(), Vec::new());
    for part in context.parts() {
        match part? {
            Part::Candidates(_, Candidates { starts, pairs }) => {
                all.starts.extend(starts);
                all.pairs.extend(pairs);
            }
            Part::Segments(more) => segments.extend(more),
            _ => return Err(misplaced()),
        }
    }
    let mut vocabulary = Vocabulary::default();
    let codes: HashMap<_, Code> =
        segments.iter().map(|(id, segment)| (*id, vocabulary.read(segment))).collect();
    let (mut verified, mut indices) = (Verified::default(), HashMap::default());
    all.starts.sort_unstable_by(|a, b| (&a.1, a.0).cmp(&(&b.1, b.0)));
    // The segments of a group that failed are lacking, and it is reported.
    for (kind, starts) in all.starts {
        let starts: Vec<_> = starts
            .iter()
            .filter_map(|(id, unit)| Some(Start { code: codes.get(id)?, unit: *unit as usize }))
            .collect();
        if starts.len() > 1 {
            repeats::classes(options, kind, starts, &mut |copies, units| {
                verified.classes.push((kind, copies.iter().map(|&copy| place(copy, units)).collect()))
            });
        }
    }
    all.pairs.sort_unstable();
    all.pairs.dedup();
    for pair in all.pairs {
        let [Some(a), Some(b)] = pair.map(|id| codes.get(&id)) else { continue };
        let similarity = gapped::similarity(a, b);
        if similarity >= options.similarity {
            let ends = [(pair[0], a), (pair[1], b)].map(|(id, code)| {
                *indices.entry(id).or_insert_with(|| {
                    let sketch = Minima::new(&vocabulary.hashes(code)).sketch();
                    verified.functions.push((place(Start { code, unit: 0 }, code.units()), sketch));
                    verified.functions.len() - 1
                })
            });
            verified.pairs.push((ends, similarity, !a.is_renaming(0..a.ids.len(), b, 0..b.ids.len(), 0)));
        }
    }
    sink.note(&verified);
    Ok(())
}
