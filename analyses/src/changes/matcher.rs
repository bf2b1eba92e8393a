//! Decides which nodes of two bodies are versions of each other.
//!
//! The measures and thresholds are those of change distilling (Fluri et al., 2007). Unlike there,
//! equal subtrees are paired first, so that a repeated statement is not taken for a moved one, and
//! an inner node gets its best partner, not the first that passes.

use std::hash::BuildHasher;

use crate::bytes::HASHER;
use crate::pairing::Pairing;
use crate::similarity::{ALIKE_CODE, ALIKE_WORDS, Bag, at_least};
use crate::source::body::Body;
use crate::syntax::label::Label;

/// Inner nodes whose values differ must share this much of their leaves.
const SAME_CONTENT: f32 = 0.8;

/// Small inner nodes whose values are alike must share this much of their leaves.
const SOME_CONTENT: f32 = 0.4;

/// From this many leaves on, an inner node is not small.
const MANY_LEAVES: usize = 4;

/// One body, and the partner that each of its nodes has in the other.
pub struct Half<'a> {
    pub body: &'a Body,
    pub partners: Vec<Option<usize>>,
    /// Of each node's whole subtree.
    hashes: Vec<u64>,
}

pub struct Matching<'a> {
    pub old: Half<'a>,
    pub new: Half<'a>,
}

impl<'a> Half<'a> {
    fn new(body: &'a Body) -> Self {
        let mut hashes = vec![0; body.nodes.len()];
        for index in (0..hashes.len()).rev() {
            let own =
                HASHER.hash_one((body.head(index), body.nodes[index].nested.as_ref().map(|it| it.hash)));
            hashes[index] =
                body.children(index).fold(own, |hash, child| HASHER.hash_one((hash, hashes[child])));
        }
        Self { body, partners: vec![None; hashes.len()], hashes }
    }

    pub fn parent(&self, index: usize) -> usize {
        self.body.nodes[index].parent as usize
    }

    /// The nodes that have no partner yet, slots aside.
    fn free(&self, leaves: bool) -> impl Iterator<Item = usize> {
        let nodes = self.body.nodes.iter().enumerate();
        nodes.filter_map(move |(index, node)| {
            (self.partners[index].is_none() && node.is_leaf == leaves && !node.label.is_slot())
                .then_some(index)
        })
    }

    fn subtree(&self, index: usize) -> std::ops::Range<usize> {
        index..self.body.nodes[index].end as usize
    }

    /// The leaves below a node that are code.
    fn leaves(&self, index: usize) -> impl Iterator<Item = usize> {
        self.subtree(index)
            .filter(|&at| self.body.nodes[at].is_leaf && !self.body.nodes[at].label.is_comment())
    }
}

impl<'a> Matching<'a> {
    pub fn new(old: &'a Body, new: &'a Body) -> Self {
        let mut matching = Self { old: Half::new(old), new: Half::new(new) };
        matching.trim();
        matching.equal_subtrees();
        matching.leaves();
        matching.inner_nodes();
        matching.places();
        matching
    }

    fn half(&self, is_new: bool) -> &Half<'a> {
        if is_new { &self.new } else { &self.old }
    }

    fn join(&mut self, old: usize, new: usize) {
        (self.old.partners[old], self.new.partners[new]) = (Some(new), Some(old));
    }

    /// Joins two subtrees node by node, if they are equal and wholly free.
    fn join_equal(&mut self, old: usize, new: usize) -> bool {
        let (olds, news) = (self.old.subtree(old), self.new.subtree(new));
        let equal = self.old.hashes[old] == self.new.hashes[new]
            && olds.len() == news.len()
            && self.old.partners[olds.clone()]
                .iter()
                .chain(&self.new.partners[news.clone()])
                .all(Option::is_none);
        if equal {
            olds.zip(news).for_each(|(old, new)| self.join(old, new));
        }
        equal
    }

    /// Joins the equal statements at both ends, and goes on inside while one statement is left.
    fn trim(&mut self) {
        let (mut old, mut new) = (0, 0);
        loop {
            self.join(old, new);
            let olds: Vec<_> = self.old.body.children(old).collect();
            let news: Vec<_> = self.new.body.children(new).collect();
            let start = olds.iter().zip(&news).take_while(|&(&old, &new)| self.join_equal(old, new)).count();
            let (olds, news) = (&olds[start..], &news[start..]);
            let ends = olds.iter().rev().zip(news.iter().rev());
            let end = ends.take_while(|&(&old, &new)| self.join_equal(old, new)).count();
            match (&olds[..olds.len() - end], &news[..news.len() - end]) {
                (&[a], &[b])
                    if !self.old.body.nodes[a].is_leaf && self.old.body.head(a) == self.new.body.head(b) =>
                {
                    (old, new) = (a, b);
                }
                _ => return,
            }
        }
    }

    fn equal_subtrees(&mut self) {
        let mut pairing = Pairing::new(self.old.free(false), self.new.free(false));
        if pairing.is_settled() {
            return;
        }
        // Large ones go first, or their parts would be taken by equal parts elsewhere.
        let size = |half: &Half, index| std::cmp::Reverse(half.subtree(index).len());
        pairing.old.sort_by_key(|&index| size(&self.old, index));
        let mut twins: foldhash::HashMap<u64, Vec<usize>> = foldhash::HashMap::default();
        for &new in pairing.new.iter().rev() {
            twins.entry(self.new.hashes[new]).or_default().push(new);
        }
        for old in pairing.old {
            let Some(twins) = twins.get_mut(&self.old.hashes[old]) else { continue };
            while self.old.partners[old].is_none()
                && let Some(new) = twins.pop()
            {
                self.join_equal(old, new);
            }
        }
    }

    fn leaves(&mut self) {
        let mut pairing = Pairing::new(self.old.free(true), self.new.free(true));
        let in_context =
            |half: &Half<'a>, index| Some((half.hashes[index], half.body.context(half.parent(index))));
        pairing.equal_by(|old| in_context(&self.old, old), |new| in_context(&self.new, new));
        pairing.equal_by(|old| Some(self.old.hashes[old]), |new| Some(self.new.hashes[new]));
        pairing.similar(
            |index, is_new| {
                let body = self.half(is_new).body;
                let (label, value) = body.head(index);
                (
                    label,
                    if label.is_comment() {
                        Bag::words(value)
                    } else {
                        Bag::statement(&body.full_text(index..index + 1))
                    },
                )
            },
            |(label, old), (other, new)| match label {
                _ if label.is_comment() && other.is_comment() => at_least(ALIKE_WORDS, old.overlap(new)),
                _ if label == other || [label, other].contains(&&Label::Unparsed) => {
                    old.dice_from(ALIKE_CODE, new)
                }
                _ => None,
            },
        );
        // What is left with equal text has closures that changed much.
        pairing.equal_by(|old| Some(self.old.body.head(old)), |new| Some(self.new.body.head(new)));
        pairing.pairs.into_iter().for_each(|(old, new)| self.join(old, new));
    }

    fn inner_nodes(&mut self) {
        let mut pairing = Pairing::new(self.old.free(false), self.new.free(false));
        pairing.similar(
            |index, is_new| {
                let half = self.half(is_new);
                let mut partners: Vec<_> =
                    half.leaves(index).filter_map(|leaf| half.partners[leaf]).collect();
                partners.sort_unstable();
                let (label, value) = half.body.head(index);
                (label, Bag::bigrams(value), half.leaves(index).count(), partners, half.subtree(index))
            },
            |(label, old, old_leaves, partners, _), (other, new, new_leaves, _, subtree)| {
                if label != other {
                    return None;
                }
                let before = |end| partners.partition_point(|&partner| partner < end);
                let most = *old_leaves.max(new_leaves);
                let overlap = (before(subtree.end) - before(subtree.start)) as f32 / most.max(1) as f32;
                let alike = old.dice_from(if overlap < SAME_CONTENT { ALIKE_CODE } else { 0.0 }, new)?;
                let needed = match () {
                    () if alike < ALIKE_CODE => SAME_CONTENT,
                    () if most < MANY_LEAVES => SOME_CONTENT,
                    () => 0.0,
                };
                (overlap >= needed).then_some(overlap + alike)
            },
        );
        pairing.pairs.into_iter().for_each(|(old, new)| self.join(old, new));
    }

    /// Under partners, joins the slots, and the inner nodes that kept their value but not their content.
    fn places(&mut self) {
        for new in 0..self.new.partners.len() {
            let Some(old) = self.new.partners[new].filter(|_| !self.new.body.nodes[new].is_leaf) else {
                continue;
            };
            let free =
                |half: &Half, index: usize| half.partners[index].is_none() && !half.body.nodes[index].is_leaf;
            let mut pairing = Pairing::new(
                self.old.body.children(old).filter(|&child| free(&self.old, child)),
                self.new.body.children(new).filter(|&child| free(&self.new, child)),
            );
            pairing.equal_by(|old| Some(self.old.body.head(old)), |new| Some(self.new.body.head(new)));
            let closure =
                |half: &Half, index: usize| (half.body.nodes[index].label == Label::Closure).then_some(());
            pairing.equal_by(|old| closure(&self.old, old), |new| closure(&self.new, new));
            pairing.pairs.into_iter().for_each(|(old, new)| self.join(old, new));
        }
    }
}
