//! Chooses the keys from a sample: those under which an entry best predicts the next.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};

use super::{Key, Label, Probe, has_digit, id, is_hex, is_in_id, value_after_name};
use crate::bytes::{HASHER, text};
use crate::logs::format::{Entry, MAX_FIELDS, ROLES, THREAD};
use crate::logs::sample::{self, Log};
use crate::logs::sources::File;
use crate::logs::{Note, Options};
use crate::output::Sink;
use crate::templates::Miner;
use crate::{Error, Result};

/// The sample is the starts of the largest logs: so much of all, and at most so many.
const SAMPLE_BYTES: u64 = 1 << 20;
const SAMPLED_LOGS: usize = 16;

/// Labels are looked for in so many entries, and so many of the commonest are tried.
const SEARCHED_ENTRIES: usize = 1_000;
const TRIED_LABELS: usize = 32;

const MAX_KEYS: usize = 3;

/// A key must predict this share of its entries better than their commonest template does.
const MIN_GAIN: f64 = 0.25;

/// A key whose sequences are longer than this on average is taken for a thread's.
const LOCAL_ENTRIES: usize = 64;

/// For each entry of the sample, a hash of its value.
type Values = Vec<Option<u64>>;

struct Sampled<'a> {
    log: usize,
    time: Option<i64>,
    line: &'a [u8],
    entry: Entry<'a>,
    ticket: u32,
}

pub fn choose(options: &Options, logs: &[(Log, Vec<File>)], sink: &mut Sink) -> Result<Vec<Key>> {
    let mut logs: Vec<_> = logs.iter().map(|(log, files)| (log, files)).collect();
    logs.sort_by_key(|(_, files)| std::cmp::Reverse(files.iter().map(|file| file.entry.size).sum::<u64>()));
    logs.truncate(SAMPLED_LOGS);
    let mut lines = Vec::new();
    for (at, (_, files)) in logs.iter().enumerate() {
        // Of a large file, the middle is past whatever a program says when it starts.
        let file = files.iter().max_by_key(|file| file.entry.size).expect("a log has a file");
        let size = SAMPLE_BYTES / logs.len().isqrt() as u64;
        let start = if logs.len() == 1 { file.entry.size.saturating_sub(size) / 2 } else { 0 };
        lines
            .extend(sample::lines(file, start, size)?.into_iter().map(|line| (at, line, Default::default())));
    }
    let (mut miner, mut sample) = (Miner::new(usize::MAX), Vec::new());
    for (log, line, buffer) in &mut lines {
        let Some(entry) = logs[*log].0.format.parse(line, buffer).filter(|it| !it.is_heading) else {
            continue;
        };
        let time = logs[*log].0.calendar.zip(entry.stamp).and_then(|(calendar, stamp)| calendar.time(stamp));
        sample.push(Sampled { log: *log, time, line, ticket: miner.add(entry.message), entry });
    }
    sample.sort_by_key(|it| it.time);
    let indices = miner.finish().1;
    let templates: Vec<_> = sample.iter().map(|it| indices[it.ticket as usize]).collect();
    let logs: Vec<_> = logs.into_iter().map(|it| it.0).collect();
    let values = |label: &Label| -> Values {
        let probes: Vec<_> = logs.iter().map(|log| Probe::new(label, log)).collect();
        sample.iter().map(|it| Some(HASHER.hash_one(probes[it.log].find(it.line, &it.entry)?))).collect()
    };
    let labels = labels(&sample, &logs);
    let keys = if options.keys.is_empty() {
        best(labels.into_iter().take(TRIED_LABELS).map(|label| (values(&label), label)).collect(), &templates)
    } else {
        vec![named(&options.keys, &labels, values)?]
    };
    let names: Vec<_> = keys.iter().flat_map(|key| &key.labels).map(Label::name).collect();
    sink.note(&Note::Remark(match &names[..] {
        [] => "No field was found that links entries into sequences. --key NAME names one.".into(),
        names => format!("Entries are linked by: {}.", names.join(", ")),
    }));
    Ok(keys)
}

impl Label {
    fn name(&self) -> String {
        match self {
            Self::Name(name) | Self::Field(name) | Self::Prefix(name) => name.clone(),
            Self::Length(length) => format!("hex{length}"),
            Self::Whole => "file".into(),
        }
    }
}

/// Commonest first.
fn labels(sample: &[Sampled], logs: &[&Log]) -> Vec<Label> {
    let mut counts = HashMap::<Label, usize>::default();
    for Sampled { log, line, entry, .. } in sample.iter().step_by(sample.len() / SEARCHED_ENTRIES + 1) {
        let fields = (ROLES.len()..MAX_FIELDS).chain([THREAD]).filter(|&at| !entry.fields[at].is_empty());
        let mut own: HashSet<_> = fields.map(|at| Label::Field(logs[*log].format.name(at))).collect();
        for at in (0..line.len()).filter(|&at| is_in_id(line[at]) && (at == 0 || !is_in_id(line[at - 1]))) {
            let word = id(&line[at..]);
            let letters = word.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
            if !has_digit(word) {
                // In a header, a word before a number is another field.
                let rest = &line[at + word.len()..];
                let may_name = rest.len() < entry.message.len() || !matches!(rest, [b' ' | b'[', ..]);
                let is_name = letters > 0 && may_name && value_after_name(rest).is_some();
                own.extend(is_name.then(|| Label::Name(text(word).into())));
            } else if word.len() >= 8 && is_hex(word) {
                own.extend(
                    (!matches!(word, [_, _, _, _, b'-', _, _, b'-', ..]))
                        .then_some(Label::Length(word.len())),
                );
            } else if letters > 0 {
                own.insert(Label::Prefix(
                    text(&word[..letters + usize::from(b"-_".contains(&word[letters]))]).into(),
                ));
            }
        }
        own.into_iter().chain([Label::Whole]).for_each(|label| *counts.entry(label).or_default() += 1);
    }
    let mut labels: Vec<_> = counts.into_iter().collect();
    labels.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
    labels.into_iter().map(|it| it.0).collect()
}

/// The names are taken for spellings of one identifier.
fn named(names: &[String], known: &[Label], values: impl Fn(&Label) -> Values) -> Result<Key> {
    let (mut labels, mut all) = (Vec::new(), Vec::new());
    for name in names.iter().map(|name| name.trim().trim_end_matches(['=', ':'])) {
        let is_meant = |label: &&Label| {
            let own = label.name();
            own.eq_ignore_ascii_case(name) || own.trim_end_matches(['-', '_']).eq_ignore_ascii_case(name)
        };
        let as_written = [Label::Field(name.into()), Label::Name(name.into())];
        let found = known.iter().filter(is_meant).chain(&as_written).map(|label| (values(label), label));
        let Some((values, label)) = found.into_iter().find(|it| it.0.iter().any(Option::is_some)) else {
            let known: Vec<_> = known.iter().take(TRIED_LABELS).map(Label::name).collect();
            return Err(Error::Input(format!(
                "a sample of the logs has no field `{name}`. It has: {}",
                known.join(", ")
            )));
        };
        all.extend(values);
        labels.push(label.clone());
    }
    Ok(Key { labels, is_local: Merit::of(&all, &[]).is_local() })
}

struct Merit {
    entries: usize,
    sequences: usize,
    /// How many more steps the template before predicts than always guessing the commonest does.
    gain: f64,
}

impl Merit {
    fn of(values: &[Option<u64>], templates: &[u32]) -> Self {
        let (mut last, mut steps) = (HashMap::<u64, (u32, bool)>::default(), HashMap::<_, usize>::default());
        for (at, value) in values.iter().enumerate().filter_map(|(at, value)| Some((at, (*value)?))) {
            let template = templates.get(at).copied().unwrap_or_default();
            let open = last.entry(value).and_modify(|open| {
                // A burst of one template shows no order.
                *steps.entry((open.0, Some(template))).or_default() += usize::from(open.0 != template);
                *open = (template, true);
            });
            open.or_insert((template, false));
        }
        last.values().filter(|open| open.1).for_each(|open| *steps.entry((open.0, None)).or_default() += 1);
        let (mut best, mut totals) = (HashMap::<_, usize>::default(), HashMap::<_, usize>::default());
        for ((before, next), count) in steps {
            // A step that is seen once predicts nothing.
            let best = best.entry(before).or_default();
            *best = count.saturating_sub(1).max(*best);
            *totals.entry(next).or_default() += count;
        }
        let gain = best.values().sum::<usize>() as f64 - totals.into_values().max().unwrap_or(0) as f64;
        Self { entries: values.iter().flatten().count(), sequences: last.len(), gain }
    }

    fn is_local(&self) -> bool {
        self.entries > LOCAL_ENTRIES * self.sequences
    }

    /// Of two keys that predict alike, the finer shows more: a request that hangs, and not only a thread.
    fn score(&self) -> f64 {
        self.gain * (1.0 + 0.03 * (self.sequences.max(1) as f64).log2())
    }
}

/// Each key after the first is for the entries that have none of those before it.
fn best(mut tried: Vec<(Values, Label)>, templates: &[u32]) -> Vec<Key> {
    tried.sort_by(|a, b| b.1.cmp(&a.1));
    let mut keys = Vec::new();
    while keys.len() < MAX_KEYS {
        let merits = tried.iter().enumerate().map(|(at, it)| (at, Merit::of(&it.0, templates)));
        let is_good = |(at, merit): &(usize, Merit)| {
            merit.gain > MIN_GAIN * merit.entries as f64
                && (keys.is_empty() || tried[*at].1 != Label::Whole && !merit.is_local())
        };
        let Some((at, mut merit)) = merits.filter(is_good).max_by(|a, b| a.1.score().total_cmp(&b.1.score()))
        else {
            break;
        };
        let (mut values, first) = tried.remove(at);
        let mut key = Key { is_local: merit.is_local() || first == Label::Whole, labels: vec![first] };
        // The same identifier may go by another name in other entries.
        let known: HashSet<_> = values.iter().flatten().copied().collect();
        for (others, label) in tried.iter().rev() {
            let more =
                || others.iter().zip(&values).filter_map(|(other, own)| other.filter(|_| own.is_none()));
            if 2 * more().filter(|value| known.contains(value)).count() > more().count() {
                let joined: Values = values.iter().zip(others).map(|(own, other)| own.or(*other)).collect();
                let better = Merit::of(&joined, templates);
                if better.gain - merit.gain > MIN_GAIN * (better.entries - merit.entries) as f64 {
                    (values, merit) = (joined, better);
                    key.labels.push(label.clone());
                }
            }
        }
        for (others, _) in &mut tried {
            others
                .iter_mut()
                .zip(&values)
                .filter(|(_, own)| own.is_some())
                .for_each(|(other, _)| *other = None);
        }
        keys.push(key);
    }
    keys
}
