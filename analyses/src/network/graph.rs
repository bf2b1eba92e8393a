//! The links between developers, and how central each is. The figures are those of networkx's defaults.

use rustworkx_core::centrality::betweenness_centrality;
use rustworkx_core::petgraph::graph::{NodeIndex, UnGraph};

use super::File;

const DAMPING: f64 = 0.85;

/// Each round takes the error down by the damping, so these leave less than a trillionth.
const ROUNDS: usize = 200;

/// All is by the indices of developers.
pub struct Graph {
    /// Each pair once, with the number of files that both changed.
    pub links: Vec<(usize, usize, u32)>,
    pub degrees: Vec<i64>,
    /// Without weights, as a share of all pairs of others.
    pub betweenness: Vec<f64>,
    /// With weights.
    pub pagerank: Vec<f64>,
}

impl Graph {
    pub fn new<'a>(developers: usize, files: impl Iterator<Item = &'a File>) -> Self {
        let mut own_files = vec![Vec::new(); developers];
        files.for_each(|file| file.commits.keys().for_each(|&developer| own_files[developer].push(file)));
        let (mut links, mut weights) = (Vec::new(), vec![0; developers]);
        for (a, files) in own_files.iter().enumerate() {
            files.iter().flat_map(|file| file.commits.range(a + 1..)).for_each(|(&b, _)| weights[b] += 1);
            links.extend(
                (a + 1..developers)
                    .map(|b| (a, b, std::mem::take(&mut weights[b])))
                    .filter(|link| link.2 > 0),
            );
        }
        let mut graph = UnGraph::<(), ()>::with_capacity(developers, links.len());
        (0..developers).for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(links.iter().map(|&(a, b, _)| (NodeIndex::new(a), NodeIndex::new(b))));
        Self {
            degrees: graph.node_indices().map(|node| graph.neighbors(node).count() as i64).collect(),
            // On one thread, so that the sums come out the same every time.
            betweenness: betweenness_centrality(&graph, false, true, usize::MAX)
                .into_iter()
                .flatten()
                .collect(),
            pagerank: pagerank(developers, &links),
            links,
        }
    }
}

/// rustworkx-core has none, and petgraph's knows no weights and takes cubic time.
fn pagerank(count: usize, links: &[(usize, usize, u32)]) -> Vec<f64> {
    let directed =
        || links.iter().flat_map(|&(a, b, weight)| [(a, b), (b, a)].map(|ends| (ends, f64::from(weight))));
    let (mut strengths, mut ranks) = (vec![0.0; count], vec![1.0 / count as f64; count]);
    directed().for_each(|((from, _), weight)| strengths[from] += weight);
    for _ in 0..ROUNDS {
        let unlinked: f64 = ranks.iter().zip(&strengths).filter(|it| *it.1 == 0.0).map(|it| it.0).sum();
        let mut next = vec![(1.0 - DAMPING + DAMPING * unlinked) / count as f64; count];
        directed()
            .for_each(|((from, to), weight)| next[to] += DAMPING * ranks[from] * weight / strengths[from]);
        ranks = next;
    }
    ranks
}
