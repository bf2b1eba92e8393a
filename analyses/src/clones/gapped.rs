//! How alike two functions are: twice their longest common subsequence of tokens, over the tokens of both.

use foldhash::HashMap;

use super::code::Code;

/// Where two functions differ over more tokens than this, only so many are compared, which keeps time linear.
const MAX_DIFFERING_TOKENS: usize = 1 << 14;

pub fn similarity(a: &Code, b: &Code) -> f32 {
    2.0 * common_tokens(&a.ids, &b.ids) as f32 / (a.ids.len() + b.ids.len()) as f32
}

/// By the bit-parallel method of Crochemore and others (2001).
pub fn common_tokens(a: &[u32], b: &[u32]) -> usize {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let end = a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let [a, b] = [a, b].map(|ids| &ids[start..(ids.len() - end).min(start + MAX_DIFFERING_TOKENS)]);
    let words = a.len().div_ceil(64);
    let (mut rows, mut places) =
        (HashMap::<u32, usize>::with_capacity_and_hasher(a.len() / 2, Default::default()), Vec::<u64>::new());
    for (at, id) in a.iter().enumerate() {
        let row = *rows.entry(*id).or_insert_with(|| {
            places.resize(places.len() + words, 0);
            places.len() - words
        });
        places[row + at / 64] |= 1 << (at % 64);
    }
    let mut unmatched = vec![u64::MAX; words];
    for &row in b.iter().filter_map(|id| rows.get(id)) {
        let mut carry = false;
        for (word, &matches) in unmatched.iter_mut().zip(&places[row..]) {
            let sum;
            (sum, carry) = word.carrying_add(*word & matches, carry);
            *word = sum | *word & !matches;
        }
    }
    start + end + unmatched.iter().map(|word| word.count_zeros() as usize).sum::<usize>()
}
