//! Finds the files that a commit renamed, in git's steps: equal content, then one file name in
//! another folder, then any two files that share half their lines.

use super::objects::Objects;
use super::trees::FileChange;
use crate::pairing::Pairing;
use crate::similarity::{Bag, at_least};

const SAME_FILE: f32 = 0.5;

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
        let lines = objects.file(content(at)).ok().map(|file| Bag::lines(file.data()));
        (kind(&changes[at].path), lines)
    };
    let score = |old: &(K, Option<Bag>), new: &(K, Option<Bag>)| {
        let (a, b) = (old.1.as_ref()?, new.1.as_ref()?);
        let may_pass =
            old.0 == new.0 && a.count().min(b.count()) as f32 >= SAME_FILE * a.count().max(b.count()) as f32;
        may_pass.then(|| at_least(SAME_FILE, a.overlap(b)))?
    };
    if !pairing.is_settled() {
        let mut namesakes = std::collections::BTreeMap::new();
        for at in pairing.old.drain(..).chain(pairing.new.drain(..)) {
            let group = namesakes.entry(changes[at].file_name()).or_insert_with(|| Pairing::new([], []));
            if changes[at].new.is_none() { &mut group.old } else { &mut group.new }.push(at);
        }
        for mut group in namesakes.into_values() {
            group.similar(describe, score);
            pairing.old.append(&mut group.old);
            pairing.new.append(&mut group.new);
            pairing.pairs.append(&mut group.pairs);
        }
        pairing.similar(describe, score);
    }
    for (from, to) in pairing.pairs {
        changes[to].old = changes[from].old.take();
        changes[to].old_path = Some(std::mem::take(&mut changes[from].path));
    }
    changes.retain(|change| change.old.or(change.new).is_some());
}
