//! Finds the files that a commit renamed, in git's steps and by its measure: equal content, then one file name
//! in another folder, then any two files that share half their bytes.

use std::hash::BuildHasher;

use super::objects::Objects;
use super::trees::FileChange;
use crate::bytes::HASHER;
use crate::pairing::Pairing;
use crate::similarity::at_least;

const SAME_FILE: f32 = 0.5;

/// Namesakes that share so much are paired before any other is looked at.
const SAME_NAMESAKE: f32 = 0.75;

/// A longer line is compared in parts.
const SPAN_BYTES: usize = 64;

/// The lines of a file: sorted hashes, each with its bytes in its lowest byte.
struct Spans {
    spans: Vec<u32>,
    bytes: usize,
}

impl Spans {
    fn new(text: &[u8]) -> Self {
        let (mut spans, mut start) = (Vec::with_capacity(text.len() / 24), 0);
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            let line = &text[start..end];
            let mut parts = line.trim_suffix(b"\r").chunks(SPAN_BYTES).peekable();
            spans.extend((parts.peek().is_none() && end < text.len()).then_some(1));
            while let Some(part) = parts.next() {
                let bytes = part.len() + usize::from(parts.peek().is_none() && end < text.len());
                spans.push((HASHER.hash_one(part) as u32) << 8 | bytes as u32);
            }
            start = end + 1;
        }
        spans.sort_unstable();
        Self { bytes: spans.iter().map(|span| (span & 0xff) as usize).sum(), spans }
    }

    /// The share of the larger that both have, if that is at least `least`.
    fn likeness(&self, other: &Self, least: f32) -> Option<f32> {
        let larger = self.bytes.max(other.bytes).max(1) as f32;
        at_least(least, self.bytes.min(other.bytes) as f32 / larger)?;
        let (mut ours, mut theirs, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.spans.get(ours), other.spans.get(theirs)) {
            shared += u32::from(a == b) * (a & 0xff);
            (ours, theirs) = (ours + usize::from(a <= b), theirs + usize::from(b <= a));
        }
        at_least(least, shared as f32 / larger)
    }
}

/// Makes one change of each deleted file and the added file of the same `kind` that it became.
pub fn join_renames<K: Copy + Eq + std::hash::Hash>(
    objects: &Objects,
    changes: &mut Vec<FileChange>,
    kind: impl Fn(&[u8]) -> K,
) {
    let indices = || 0..changes.len();
    let mut pairing = Pairing::new(
        indices().filter(|&at| changes[at].new.is_none()),
        indices().filter(|&at| changes[at].old.is_none()),
    );
    let content = |at: usize| changes[at].old.or(changes[at].new).expect("a changed file is on some side");
    pairing.equal(|at| (content(at), changes[at].file_name()));
    pairing.equal(|at| (content(at), kind(&changes[at].path)));

    // A file that cannot be read is like no other. Whoever compares it reports that.
    let describe = |at: usize, _| {
        let file =
            Some(at).filter(|&at| !changes[at].is_submodule).and_then(|at| objects.file(content(at)).ok());
        (kind(&changes[at].path), file.map(|file| Spans::new(&file)))
    };
    let score = |least| {
        move |old: &(K, Option<Spans>), new: &(K, Option<Spans>)| {
            old.1.as_ref().filter(|_| old.0 == new.0)?.likeness(new.1.as_ref()?, least)
        }
    };
    if !pairing.is_settled() {
        let mut namesakes = std::collections::BTreeMap::new();
        for at in pairing.old.drain(..).chain(pairing.new.drain(..)) {
            let group = namesakes.entry(changes[at].file_name()).or_insert_with(|| Pairing::new([], []));
            if changes[at].new.is_none() { &mut group.old } else { &mut group.new }.push(at);
        }
        for mut group in namesakes.into_values() {
            group.similar(describe, score(SAME_NAMESAKE));
            pairing.old.append(&mut group.old);
            pairing.new.append(&mut group.new);
            pairing.pairs.append(&mut group.pairs);
        }
        pairing.similar(describe, score(SAME_FILE));
    }
    for (from, to) in pairing.pairs {
        changes[to].old = changes[from].old.take();
        changes[to].old_path = Some(std::mem::take(&mut changes[from].path));
    }
    changes.retain(|change| change.old.or(change.new).is_some());
}
