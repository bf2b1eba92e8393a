//! Pairs the items of an old list with those of a new one, in passes from sure to doubtful.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

/// The most scores that one pass computes. Longer lists are compared only near the diagonal, which
/// keeps time linear.
const MAX_SCORES: usize = 1 << 18;

/// How many neighbours an item is compared with at least.
const MIN_BAND: usize = 64;

/// Two lists, and the pairs that were taken out of them.
pub struct Pairing<T> {
    pub old: Vec<T>,
    pub new: Vec<T>,
    pub pairs: Vec<(T, T)>,
}

impl<T: Copy> Pairing<T> {
    pub fn new(old: impl IntoIterator<Item = T>, new: impl IntoIterator<Item = T>) -> Self {
        Self { old: old.into_iter().collect(), new: new.into_iter().collect(), pairs: Vec::new() }
    }

    pub fn is_settled(&self) -> bool {
        self.old.is_empty() || self.new.is_empty()
    }

    /// Pairs items with equal keys; of several, the first with the first.
    pub fn equal<K: Hash + Eq>(&mut self, key: impl Fn(T) -> K) {
        self.equal_by(|old| Some(key(old)), |new| Some(key(new)));
    }

    /// As [`Self::equal`], with a key for each side. An item without a key stays.
    pub fn equal_by<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(T) -> Option<K>,
        new_key: impl Fn(T) -> Option<K>,
    ) {
        if self.is_settled() {
            return;
        }
        // Most lists are short, and a table would cost more than it saves.
        if let (&[old], &[new]) = (&self.old[..], &self.new[..]) {
            if old_key(old).is_some_and(|key| Some(key) == new_key(new)) {
                self.rest();
            }
            return;
        }
        // For each key a chain through the new items that have it, in order.
        let mut heads = HashMap::with_capacity(self.new.len());
        let mut links = vec![None; self.new.len()];
        for (index, &item) in self.new.iter().enumerate().rev() {
            links[index] = new_key(item).and_then(|key| heads.insert(key, Some(index))).flatten();
        }
        let found = self.old.iter().enumerate().filter_map(|(index, &item)| {
            let head = heads.get_mut(&old_key(item)?)?;
            let partner = (*head)?;
            *head = links[partner];
            Some((index, partner))
        });
        let found: Vec<_> = found.collect();
        self.take(&found);
    }

    /// Pairs the items that `score` accepts, best first; ties go by position. `score` sees what
    /// `describe` made of each item, which is told whether the item is a new one.
    pub fn similar<D>(&mut self, describe: impl Fn(T, bool) -> D, score: impl Fn(&D, &D) -> Option<f32>) {
        if self.is_settled() {
            return;
        }
        let new: Vec<D> = self.new.iter().map(|&item| describe(item, true)).collect();
        let band = (MAX_SCORES / self.old.len()).max(MIN_BAND).max(new.len() / self.old.len()).min(new.len());
        let mut scored = Vec::new();
        for (index, &item) in self.old.iter().enumerate() {
            let old = describe(item, false);
            let first = (index * new.len() / self.old.len()).saturating_sub(band / 2).min(new.len() - band);
            scored.extend((first..first + band).filter_map(|at| Some((score(&old, &new[at])?, index, at))));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.take(&scored.into_iter().map(|(_, old, new)| (old, new)).collect::<Vec<_>>());
    }

    /// Pairs what is left in order.
    pub fn rest(&mut self) {
        let count = self.old.len().min(self.new.len());
        self.pairs.extend(self.old.drain(..count).zip(self.new.drain(..count)));
    }

    /// Every pair, then every item that is left with no partner.
    pub fn outcomes(&self) -> impl Iterator<Item = (Option<T>, Option<T>)> {
        let pairs = self.pairs.iter().map(|&(old, new)| (Some(old), Some(new)));
        pairs
            .chain(self.old.iter().map(|&old| (Some(old), None)))
            .chain(self.new.iter().map(|&new| (None, Some(new))))
    }

    /// Takes out pairs of indices, passing over those that name an item a second time.
    fn take(&mut self, found: &[(usize, usize)]) {
        if found.is_empty() {
            return;
        }
        let mut free = vec![true; self.old.len() + self.new.len()];
        let (old_free, new_free) = free.split_at_mut(self.old.len());
        for &(old, new) in found {
            if old_free[old] && new_free[new] {
                (old_free[old], new_free[new]) = (false, false);
                self.pairs.push((self.old[old], self.new[new]));
            }
        }
        let mut free = free.into_iter();
        self.old.retain(|_| free.next() == Some(true));
        self.new.retain(|_| free.next() == Some(true));
    }
}

/// Marks one longest increasing subsequence of `values`: the items that did not move.
pub fn in_order(values: &[usize]) -> Vec<bool> {
    if values.is_sorted() {
        return vec![true; values.len()];
    }
    // `tails[n]` ends the best subsequence of length `n + 1` so far.
    let (mut tails, mut before) = (Vec::<usize>::new(), vec![None; values.len()]);
    for (index, value) in values.iter().enumerate() {
        let length = tails.partition_point(|&tail| values[tail] < *value);
        before[index] = length.checked_sub(1).map(|shorter| tails[shorter]);
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut kept = vec![false; values.len()];
    std::iter::successors(tails.last().copied(), |&index| before[index]).for_each(|index| kept[index] = true);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_keys_pair_first_with_first() {
        let mut pairing = Pairing::new([10, 21, 11, 12], [30, 13, 14]);
        pairing.equal(|item| item / 10);
        assert_eq!(
            (pairing.pairs, pairing.old, pairing.new),
            (vec![(10, 13), (11, 14)], vec![21, 12], vec![30])
        );
    }

    #[test]
    fn the_best_score_is_served_first() {
        let mut pairing = Pairing::new([10_i32, 14], [15, 90]);
        pairing.similar(|item, _| item, |a, b| ((a - b).abs() < 9).then(|| -(a - b).abs() as f32));
        assert_eq!(pairing.pairs, [(14, 15)]);
    }

    #[test]
    fn one_move_leaves_the_rest_in_order() {
        assert_eq!(in_order(&[3, 0, 1, 2, 4]), [false, true, true, true, true]);
    }
}
