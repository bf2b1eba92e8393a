//! The options of `gleaner run clones`.

use std::ffi::OsString;

use gleaner_analyses::clones::{self, CloneKind, Extra};
use gleaner_analyses::spec::Options;

use super::filter::{Languages, Paths};
use super::one_of;
use super::run::Order;

#[derive(clap::Args)]
pub struct Clones {
    /// A folder or file as it is, a repository (work tree, bare or URL) at its revision, or @LIST
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// The length of the shortest clone
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(10..=10_000))]
    min_tokens: u32,
    /// Only these kinds [default: all]
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(CloneKind::ALL.map(|kind| (kind.name(), kind))))]
    kinds: Vec<CloneKind>,
    /// The share of their tokens that two gapped functions have in common, at least
    #[arg(long, value_name = "SHARE", default_value_t = 0.7, value_parser = share)]
    similarity: f32,
    /// Bring back what is left out by default
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = one_of(Extra::ALL.map(|extra| (extra.name(), extra))))]
    keep: Vec<Extra>,
    /// Only the classes that have copies in several projects
    #[arg(long)]
    cross_project: bool,
    /// Also write pairs.csv, which BigCloneEval reads
    #[arg(long)]
    pairs: bool,
    #[command(flatten)]
    languages: Languages,
    #[command(flatten)]
    paths: Paths,
}

impl Clones {
    pub fn order(&self) -> Order {
        let options = clones::Options {
            min_tokens: self.min_tokens,
            kinds: CloneKind::ALL
                .into_iter()
                .filter(|kind| self.kinds.is_empty() || self.kinds.contains(kind))
                .collect(),
            similarity: self.similarity,
            keep: self.keep.clone(),
            cross_project: self.cross_project,
            pairs: self.pairs,
            languages: self.languages.names(),
            glob: self.paths.glob.clone(),
            exclude: self.paths.exclude.clone(),
        };
        Order { options: Options::Clones(options), inputs: self.inputs.clone(), rev: None }
    }
}

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.5..=1.0).contains(share))
        .ok_or("expected a number from 0.5 to 1, such as 0.7")
}
