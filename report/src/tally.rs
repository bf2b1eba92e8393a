//! Sums by name and by name within a group, and the largest of many things.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::chart::Series;

/// A chart tells so many names apart by colour, and has the rest as one.
pub const COLOURED: usize = 7;

/// Keeps its names in the order in which they came.
pub struct ByName<T>(pub IndexMap<String, T, RandomState>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<T: Default> ByName<T> {
    pub fn index(&mut self, name: &str) -> usize {
        self.0.get_index_of(name).unwrap_or_else(|| self.0.insert_full(name.into(), T::default()).0)
    }

    pub fn of(&mut self, name: &str) -> &mut T {
        let index = self.index(name);
        &mut self.0[index]
    }

    /// So many, largest first.
    pub fn top(&self, count: usize, size: impl Fn(&T) -> f64) -> Vec<(&str, &T)> {
        let mut all: Vec<_> =
            self.0.iter().map(|(name, value)| (size(value), name.as_str(), value)).collect();
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        all.into_iter().take(count).map(|it| (it.1, it.2)).collect()
    }
}

pub type Tally = ByName<f64>;

impl Tally {
    pub fn sum(&self) -> f64 {
        self.0.values().sum()
    }

    /// The labels and the one series of a bar chart.
    pub fn bars(&self, count: usize, name: &str) -> (Vec<String>, Vec<Series>) {
        let (labels, values) =
            self.top(count, |it| *it).into_iter().map(|(label, value)| (label.to_owned(), *value)).unzip();
        (labels, vec![(name.into(), values)])
    }
}

impl ByName<Tally> {
    /// The largest groups, each as a stack of these names and the rest.
    pub fn stacks(&self, count: usize, names: &[&str]) -> (Vec<String>, Vec<Series>) {
        let groups = self.top(count, Tally::sum);
        let of = |name: &str| groups.iter().map(|it| it.1.0.get(name).copied().unwrap_or(0.0)).collect();
        let rest = groups
            .iter()
            .map(|it| it.1.0.iter().filter(|own| !names.contains(&own.0.as_str())).map(|own| own.1).sum());
        let series = names.iter().map(|name| (name.to_string(), of(name))).chain(others(rest.collect()));
        (groups.iter().map(|it| it.0.to_owned()).collect(), series.collect())
    }
}

/// How many things there are of a kind, with the first as an example.
#[derive(Default)]
pub struct Group<T> {
    pub count: f64,
    pub first: T,
}

impl<T> Group<T> {
    pub fn add(&mut self, example: impl FnOnce() -> T) {
        if self.count == 0.0 {
            self.first = example();
        }
        self.count += 1.0;
    }
}

/// The largest of all that it is offered, largest first. Of equals, the earlier comes first.
pub struct Top<T> {
    limit: usize,
    kept: Vec<(f64, T)>,
}

impl<T> Top<T> {
    pub fn new(limit: usize) -> Self {
        Self { limit, kept: Vec::new() }
    }

    /// `make` is called only for what is large enough to be kept.
    pub fn offer(&mut self, size: f64, make: impl FnOnce() -> T) {
        let place = self.kept.partition_point(|other| other.0 >= size);
        if place < self.limit {
            self.kept.insert(place, (size, make()));
            self.kept.truncate(self.limit);
        }
    }

    pub fn finish(self) -> Vec<T> {
        self.kept.into_iter().map(|it| it.1).collect()
    }
}

pub const OTHERS: &str = "all others";

/// The series of all that has no colour of its own, unless that is nothing.
pub fn others(values: Vec<f64>) -> Option<Series> {
    values.iter().any(|value| *value != 0.0).then(|| (OTHERS.into(), values))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_are_kept_and_equals_stay_in_order() {
        let mut top = Top::new(3);
        for (size, name) in [(1.0, 'a'), (2.0, 'b'), (5.0, 'c'), (2.0, 'd'), (2.0, 'e')] {
            top.offer(size, || name);
        }
        assert_eq!(top.finish(), ['c', 'b', 'd']);
    }
}
