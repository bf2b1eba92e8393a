//! Draws the core of a graph that is far too large to draw whole.

use anyhow::Result;
use indexmap::IndexMap;
use maud::{Markup, html};
use rustworkx_core::petgraph::unionfind::UnionFind;

use crate::{chart, page};

/// Of each node, so many of its strongest links are drawn.
const LINKS_EACH: usize = 2;

/// So many of the largest parts that hang together are drawn, and one with more nodes than this gets the whole width.
const MAX_PARTS: usize = 7;
const SMALL_PART: usize = 10;

/// Only so many of the strongest links are looked at.
const KEPT_LINKS: usize = 2_000;

/// The strongest links of all that it is offered.
#[derive(Default)]
pub struct Links {
    strongest: Vec<(f64, String, String)>,
    floor: f64,
}

/// What is drawn for a node: its label, size and colour.
pub type Look = (String, f64, usize);

impl Links {
    pub fn offer(&mut self, a: &str, b: &str, weight: f64) {
        if weight > self.floor {
            self.strongest.push((weight, a.into(), b.into()));
        }
        if self.strongest.len() >= 2 * KEPT_LINKS {
            self.trim();
            self.floor = self.strongest[KEPT_LINKS - 1].0;
        }
    }

    fn trim(&mut self) {
        self.strongest.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.strongest.truncate(KEPT_LINKS);
    }

    /// Takes links, strongest first, until so many nodes are in. Also gives how many are drawn.
    pub fn draw(mut self, max_nodes: usize, look: impl Fn(&str) -> Look) -> Result<(Markup, usize)> {
        self.trim();
        let (mut degrees, mut links) = (IndexMap::<&str, usize>::new(), Vec::new());
        for (weight, a, b) in &self.strongest {
            let new = [a, b].iter().filter(|name| !degrees.contains_key(name.as_str())).count();
            let is_among_best = [a, b]
                .iter()
                .any(|name| degrees.get(name.as_str()).is_none_or(|degree| *degree < LINKS_EACH));
            if degrees.len() + new <= max_nodes && is_among_best {
                let [a, b] = [a, b].map(|name| {
                    degrees.insert_full(name, degrees.get(name.as_str()).map_or(1, |it| it + 1)).0
                });
                links.push((a, b, *weight));
            }
        }
        let (mut sets, mut parts) = (UnionFind::new(degrees.len()), IndexMap::<usize, Vec<usize>>::new());
        links.iter().for_each(|link| _ = sets.union(link.0, link.1));
        (0..degrees.len()).for_each(|node| parts.entry(sets.find(node)).or_default().push(node));
        parts.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        parts.truncate(MAX_PARTS);
        let (mut large, mut small) = (Vec::new(), Vec::new());
        for (number, part) in (1..).zip(parts.values()) {
            let mut nodes = Vec::<Look>::new();
            for &node in part {
                let mut own = look(degrees.get_index(node).map_or("", |it| it.0));
                // The chart knows a node by its label.
                while nodes.iter().any(|other| other.0 == own.0) {
                    own.0.push('′');
                }
                nodes.push(own);
            }
            let own = |node| part.iter().position(|it| *it == node);
            let links: Vec<_> =
                links.iter().filter_map(|&(a, b, weight)| Some((own(a)?, own(b)?, weight))).collect();
            let is_large = part.len() > SMALL_PART || parts.len() == 1;
            let figure = page::figure(&format!("Graph {number}"), &chart::graph(&nodes, &links, is_large)?);
            if is_large { large.push(figure) } else { small.push(figure) }
        }
        let markup = html! { @for figure in large { (figure) } .pair { @for figure in small { (figure) } } };
        Ok((markup, parts.values().map(Vec::len).sum()))
    }
}
