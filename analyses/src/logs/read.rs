//! The first stage: reads the entries of some ranges.

use super::calendar::Clock;
use super::catalogue::{First, Mined};
use super::events::{EVENTS, Recorder};
use super::format::{Entry, LEVEL};
use super::keys::Linker;
use super::links::{Link, Sender};
use super::plan::{Piece, Seed};
use super::sample::Log;
use super::steps::{Origin, Stretch};
use super::{CENTRE, Note, Part};
use crate::bytes::{Packed, text};
use crate::input::lines::{self, MAX_LINE_BYTES};
use crate::output::{Problem, Sink};
use crate::task::Context;
use crate::templates::{MAX_BYTES, Miner};
use crate::{Error, Result};

/// Of one task. Real programs write some hundreds.
const MAX_TEMPLATES: usize = 5_000;

/// Few lines are shorter, so it tells how much room their links need.
const SHORT_LINE_BYTES: usize = 64;

struct Reader<'a> {
    seed: &'a Seed,
    miner: Miner,
    /// For each of the miner's tickets.
    firsts: Vec<First>,
    events: Option<Recorder>,
    links: Sender,
    /// Of all pieces so far.
    lines: u32,
}

/// How many lines of a piece were not taken whole.
#[derive(Default)]
struct Losses {
    cut: usize,
    outside: usize,
    headless: usize,
}

pub fn run(context: &Context, sink: &mut Sink) -> Result<()> {
    let (seed, task, mut files) = (context.last_part::<Seed>()?, context.site.index, context.files()?);
    let bytes: usize = seed.pieces.iter().map(|piece| piece.0.entry.size as usize).sum();
    let mut reader = Reader {
        seed: &seed,
        miner: Miner::new(MAX_TEMPLATES),
        firsts: Vec::new(),
        events: (sink.keeps(&EVENTS) && !seed.is_baseline).then(Recorder::default),
        links: Sender::new(seed.partitions, if seed.keys.is_empty() { 0 } else { bytes / SHORT_LINE_BYTES }),
        lines: 0,
    };
    let (mut pieces, mut stretches) = (Vec::new(), Vec::new());
    for (piece, log, before) in &seed.pieces {
        let first_line = reader.lines;
        let losses =
            reader.read(files.open(&piece.entry)?, log, *before).map_err(Error::file(piece.path.as_ref()))?;
        losses.report(piece, sink);
        let span = [log.span[0].max(seed.window[0]), log.span[1].min(seed.window[1])];
        stretches.push(Stretch { first_line, span, has_times: log.calendar.is_some() });
        pieces.push((piece.clone(), reader.lines - first_line));
    }
    let (templates, indices) = reader.miner.finish();
    let identities: Vec<_> = templates.iter().map(|it| it.0.identity()).collect();
    let mut firsts = vec![First::default(); templates.len()];
    reader.firsts.into_iter().zip(&indices).rev().for_each(|(first, &index)| firsts[index as usize] = first);
    let templates = templates.into_iter().zip(firsts).collect();
    sink.send(CENTRE, &Part::Mined(Mined { task, is_baseline: seed.is_baseline, pieces, templates }));
    if let Some(events) = reader.events {
        sink.note(&Note::Events(Packed::dense(&events.finish(task, &identities, &indices))));
    }
    let origin = Origin { task, is_baseline: seed.is_baseline, stretches, identities };
    for (number, links) in reader.links.finish(&origin, &indices) {
        sink.send_dense(number, &Part::Links(links));
    }
    Ok(())
}

impl Reader<'_> {
    fn read(&mut self, content: impl std::io::Read, log: &Log, before: u64) -> std::io::Result<Losses> {
        let (linker, mut clock) =
            (Linker::new(&self.seed.keys, log, self.seed.is_baseline), log.calendar.map(Clock::new));
        let (mut cleaned, mut workspace, mut losses) = (Vec::new(), Default::default(), Losses::default());
        let (mut time, mut has_begun, mut heading) = (log.span[0], false, None);
        let needs_times =
            self.events.is_some() || !self.seed.keys.is_empty() || self.seed.window != [i64::MIN, i64::MAX];
        lines::stream(content, |offset, raw| {
            self.lines += 1;
            let line = log.format.clean(raw, &mut cleaned);
            let mut entry = Entry::default();
            if !log.format.fill(line, &mut workspace, &mut entry) {
                losses.headless += usize::from(!has_begun && !line.is_empty());
                return;
            }
            has_begun = true;
            if entry.is_heading {
                return heading = entry.stamp;
            }
            let stamp = entry.stamp.or(heading).filter(|_| needs_times);
            let timed = clock
                .as_mut()
                .zip(stamp)
                .and_then(|(clock, stamp)| Some((clock.time(stamp)?, clock.calendar.is_sure_of(stamp))));
            time = match timed {
                Some((own, _)) => own,
                None if clock.is_some() => time,
                None => (before + offset) as i64,
            };
            if time < self.seed.window[0] || time > self.seed.window[1] {
                losses.outside += 1;
                return;
            }
            losses.cut += usize::from(entry.message.len() > MAX_BYTES || raw.len() == MAX_LINE_BYTES);
            let (ticket, index) = (self.miner.add(entry.message), self.lines - 1);
            let is_new = ticket as usize == self.firsts.len();
            if is_new {
                self.firsts.push(First { line: index, level: text(entry.fields[LEVEL]).to_uppercase() });
            }
            if let Some(events) = &mut self.events {
                events.add(index, ticket, timed.and_then(|(time, is_sure)| is_sure.then_some(time)), &entry);
            }
            // A last line that is like no other may be one that its program was just writing.
            if let Some(key) = linker.key(line, &entry).filter(|_| raw.ends_with(b"\n") || !is_new) {
                self.links.add(Link { key, time, line: index, template: ticket });
            }
        })?;
        Ok(losses)
    }
}

impl Losses {
    fn report(&self, piece: &Piece, sink: &mut Sink) {
        for (count, what) in [
            (self.cut, format!("entries are so long that only their first {MAX_BYTES} bytes count")),
            (self.outside, "entries are in the warm-up or cool-down, and are left out".into()),
            (self.headless, "lines have no header and follow no entry, so they are left out".into()),
        ] {
            if count > 0 {
                let (start, end) = (piece.entry.start, piece.entry.start + piece.entry.size);
                let problem = Problem::skipped(format!("{count} {what} (in bytes {start} to {end})"));
                sink.problem(problem.of(&piece.project).within(None, Some(piece.path.as_bytes())));
            }
        }
    }
}
