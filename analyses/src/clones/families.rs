//! On the collector: joins pairs of like functions into gapped classes.
//!
//! Following every pair would chain thousands of short functions that have nothing in common. So the closest pairs
//! join first, and two classes join only if their first members are alike too, as far as their sketches tell.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use rustworkx_core::petgraph::unionfind::UnionFind;

use super::Place;
use super::sketch::Sketch;

/// Two functions at the default threshold share about so many of their runs of tokens.
const MIN_OVERLAP: f32 = 0.3;

struct Pair {
    ends: [usize; 2],
    similarity: f32,
    /// Otherwise they differ only in names.
    has_gaps: bool,
}

#[derive(Default)]
pub struct Families {
    functions: IndexMap<Place, Sketch, RandomState>,
    pairs: Vec<Pair>,
}

impl Families {
    pub fn add(&mut self, pair: [(Place, Sketch); 2], similarity: f32, has_gaps: bool) {
        let ends = pair.map(|(place, sketch)| self.functions.insert_full(place, sketch).0);
        self.pairs.push(Pair { ends, similarity, has_gaps });
    }

    /// Sorted. A function whose closest partner is in another class also makes a class with that alone.
    pub fn classes(mut self) -> Vec<Vec<Place>> {
        self.pairs.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        let count = self.functions.len();
        // The last two are by a class's root: its first member, and how many it has.
        let (mut sets, mut firsts, mut sizes) =
            (UnionFind::new(count), Vec::from_iter(0..count), vec![1; count]);
        for &Pair { ends, .. } in &self.pairs {
            let [a, b] = ends.map(|end| sets.find_mut(end));
            let overlap = self.functions[firsts[a]].overlap(&self.functions[firsts[b]]);
            let (first, size) = (firsts[if sizes[a] < sizes[b] { b } else { a }], sizes[a] + sizes[b]);
            if ([firsts[a], firsts[b]] == ends || overlap >= MIN_OVERLAP) && sets.union(a, b) {
                (firsts[sets.find_mut(a)], sizes[sets.find_mut(a)]) = (first, size);
            }
        }
        let (mut classes, mut members, mut is_paired) = (Vec::new(), vec![None; count], vec![false; count]);
        let place = |function: usize| *self.functions.get_index(function).expect("it is a pair's").0;
        for &Pair { ends: [a, b], .. } in self.pairs.iter().filter(|pair| pair.has_gaps) {
            if sets.equiv(a, b) {
                members[sets.find_mut(a)] = Some(Vec::new());
            } else if !is_paired[a] || !is_paired[b] {
                classes.push(vec![place(a), place(b)]);
            }
            (is_paired[a], is_paired[b]) = (true, true);
        }
        (0..count)
            .for_each(|at| members[sets.find_mut(at)].iter_mut().for_each(|class| class.push(place(at))));
        classes.extend(members.into_iter().flatten());
        classes.iter_mut().for_each(|class| class.sort_unstable());
        classes.sort_unstable();
        classes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(file: usize) -> Place {
        Place { file: file as u32, ..Place::default() }
    }

    /// Each function is like the next, and its sketch is `drift` bytes further from the first.
    fn chain(drift: usize) -> Vec<Vec<Place>> {
        let function = |at: usize| {
            (place(at), Sketch(std::array::from_fn(|byte| ((drift * at + byte) / 32 % 16 * 0x11) as u8)))
        };
        let mut families = Families::default();
        (0..99).for_each(|at| families.add([function(at), function(at + 1)], 0.8, true));
        families.classes()
    }

    #[test]
    fn a_chain_is_one_class_only_while_it_stays_like_its_start() {
        assert_eq!(chain(0).iter().map(Vec::len).collect::<Vec<_>>(), [100]);
        let classes = chain(8);
        assert_eq!(classes.iter().map(Vec::len).max(), Some(3));
        assert!((0..100).all(|at| classes.iter().any(|class| class.contains(&place(at)))));
    }
}
