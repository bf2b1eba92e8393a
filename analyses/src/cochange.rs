//! The `cochange` analysis: rules that say "when `a` changes, so does `b`".

use std::path::Path;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::analysis::Merger;
use crate::entities::{self, Entities};
use crate::folder::Tables;
use crate::git::{Commit, FileChange, Objects};
use crate::history::{Filter, Miner, Renames, Seen};
use crate::lives::column::*;
use crate::lives::{self, EVENTS, Event, Life, Story, Tracker};
use crate::output::{Problem, Sink};
use crate::spec::Spec;
use crate::table::{Cell, PROBLEMS, Table, Type};
use crate::timeline::Timeline;
use crate::{LanguageId, Result};

static COCHANGE: Table = Table {
    name: "cochange",
    columns: &[
        ("project", Type::Name),
        ("a", Type::Name),
        ("b", Type::Name),
        ("support", Type::Integer),
        ("confidence", Type::Float),
        ("lift", Type::Float),
        ("a_commits", Type::Integer),
        ("b_commits", Type::Integer),
        ("commits", Type::Integer),
        ("a_path", Type::Name),
        ("b_path", Type::Name),
    ],
    tally: "",
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// Between functions and fields, not files.
    pub of_entities: bool,
    /// A commit that changes more is left out.
    pub max_changes: usize,
    pub min_support: u32,
    pub filter: Filter,
}

pub struct Cochange {
    options: Options,
    entities: Option<Entities>,
}

impl Cochange {
    pub fn new(options: Options) -> Self {
        let (languages, filter) = (LanguageId::names().map(String::from).collect(), options.filter.clone());
        Self {
            entities: options.of_entities.then(|| Entities::new(entities::Options { languages, filter })),
            options,
        }
    }
}

impl Miner for Cochange {
    const NAME: &str = "cochange";
    const RENAMES: Renames = Renames::Any;

    fn tables(&self) -> Vec<&'static Table> {
        vec![&COCHANGE]
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        vec![&EVENTS]
    }

    fn merger(&self, _: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        let rules = Rules {
            options: self.options.clone(),
            items: IndexMap::default(),
            baskets: Vec::new(),
            sweeping: 0,
        };
        Timeline::boxed(Tracker::new(rules), &EVENTS, scratch)
    }

    fn filter(&self) -> &Filter {
        &self.options.filter
    }

    fn wants(&self, name: &[u8]) -> bool {
        self.entities.as_ref().is_none_or(|entities| entities.wants(name))
    }

    fn commit(&mut self, seen: &mut Seen, sink: &mut Sink) {
        if self.entities.is_none() {
            lives::write_files(seen, sink);
        }
    }

    fn forget(&mut self) {
        self.entities.iter_mut().for_each(Entities::forget);
    }

    fn versions(&mut self, objects: &Objects, commit: &Commit, file: &FileChange, sink: &mut Sink) {
        self.entities.iter_mut().for_each(|entities| entities.versions(objects, commit, file, sink));
    }
}

struct Rules {
    options: Options,
    /// By id: the newest name and path.
    items: IndexMap<u64, [String; 2], RandomState>,
    /// For each commit that counts, the indices of its items.
    baskets: Vec<Vec<u32>>,
    sweeping: usize,
}

impl Story for Rules {
    fn commit(&mut self, lives: &[Life], tables: &mut Tables) -> Result<()> {
        // A type changes with each of its members, which says nothing.
        let counts = |life: &&Life| {
            if self.options.of_entities {
                life.is_entity() && life.text(KIND) != "type"
            } else {
                life.is_file()
            }
        };
        let mut basket = Vec::new();
        for life in lives.iter().filter(counts) {
            let names = [if life.is_file() { PATH } else { MEMBER }, PATH].map(|column| life.text(column));
            let entry = self.items.entry(life.id);
            basket.push(entry.index() as u32);
            let known = entry.or_default();
            // A branch may still use an old name.
            if known[1].is_empty() || life.event != Event::Modified || !life.is_file() {
                *known = names.map(String::from);
            }
        }
        basket.sort_unstable();
        basket.dedup();
        if basket.len() > self.options.max_changes {
            self.sweeping += 1;
            let reason = format!(
                "a sweeping commit: it has {} changes, and --max-changes is {}",
                basket.len(),
                self.options.max_changes
            );
            return Problem::skipped(reason).with_row(
                lives[0].text(PROJECT),
                lives[0].row[COMMIT].text(),
                |row| tables.write_row(&PROBLEMS, row),
            );
        }
        self.baskets.extend(Some(basket).filter(|basket| !basket.is_empty()));
        Ok(())
    }

    fn end_project(&mut self, project: &str, tables: &mut Tables) -> Result<()> {
        let (items, baskets) = (std::mem::take(&mut self.items), std::mem::take(&mut self.baskets));
        let mut commits = vec![Vec::new(); items.len()];
        baskets.iter().for_each(|basket| basket.iter().for_each(|&item| commits[item as usize].push(basket)));
        let mut order: Vec<_> = (0..items.len()).collect();
        order.sort_by_key(|&item| &items[item]);
        let mut together = HashMap::<usize, u32>::default();
        for a in order {
            commits[a].iter().copied().flatten().for_each(|&b| *together.entry(b as usize).or_default() += 1);
            let mut rules: Vec<_> = together
                .drain()
                .filter(|&(b, support)| b != a && support >= self.options.min_support)
                .collect();
            rules.sort_by_key(|&(b, support)| (std::cmp::Reverse(support), &items[b], b));
            for (b, support) in rules {
                let counts = [support as usize, commits[a].len(), commits[b].len(), baskets.len()];
                let confidence = counts[0] as f64 / counts[1] as f64;
                let lift = confidence * counts[3] as f64 / counts[2] as f64;
                let [support, of_a, of_b, all] = counts.map(|count| Cell::Number(count as i64));
                let [[a, a_path], [b, b_path]] =
                    [a, b].map(|item| items[item].each_ref().map(|name| Cell::Text(name)));
                let row = [
                    project.into(),
                    a,
                    b,
                    support,
                    confidence.into(),
                    lift.into(),
                    of_a,
                    of_b,
                    all,
                    a_path,
                    b_path,
                ];
                tables.write_row(&COCHANGE, &row)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, _: &mut Tables) -> Result<Vec<String>> {
        let Options { max_changes, min_support, .. } = self.options;
        Ok(vec![format!(
            "Left out: rules with a support under {min_support}, and sweeping commits with over {max_changes} changes ({} of them).",
            self.sweeping
        )])
    }
}
