//! Adds facts up, for each commit, author and project.
//!
//! A file, test or issue belongs to one project, so distinct counts are made anew within each, and only
//! then summed.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use indexmap::IndexMap;

use super::tables::{BY_AUTHOR, BY_COMMIT, BY_PROJECT, TOTALS, row};
use super::{Distinct, MEASURES, ROSTER, SUMS};
use crate::analysis::Merger;
use crate::bytes::HASHER;
use crate::folder::Tables;
use crate::table::{Batch, Cell, Table};
use crate::{Error, Result};

#[derive(Default)]
pub struct Adder {
    project: String,
    commits: IndexMap<String, Commit, foldhash::fast::RandomState>,
    /// Each with the name in their newest commit.
    authors: BTreeMap<String, ((Option<i64>, String), Sum)>,
    total: Sum,
}

struct Commit {
    email: String,
    name: String,
    time: Option<i64>,
    issue_ids: String,
    /// Each measure with a count to add, or with the hash of a thing.
    facts: Vec<(u8, i64)>,
}

struct Sum {
    projects: i64,
    commits: i64,
    measures: [i64; MEASURES],
}

impl Default for Sum {
    fn default() -> Self {
        Self { projects: 0, commits: 0, measures: [0; MEASURES] }
    }
}

impl Sum {
    /// `commits` are all of one project.
    fn add(&mut self, commits: &[&Commit]) -> [i64; MEASURES] {
        let (mut measures, mut things) = ([0_i64; MEASURES], Vec::new());
        for &(measure, value) in commits.iter().flat_map(|commit| &commit.facts) {
            match measures[..SUMS].get_mut(usize::from(measure)) {
                Some(sum) => *sum += value,
                None => things.push((measure, value)),
            }
        }
        things.sort_unstable();
        things.dedup();
        things.into_iter().for_each(|(measure, _)| measures[usize::from(measure)] += 1);
        self.measures.iter_mut().zip(measures).for_each(|(sum, more)| *sum += more);
        (self.projects, self.commits) = (self.projects + 1, self.commits + commits.len() as i64);
        measures
    }
}

impl Adder {
    fn end_project(&mut self, tables: &mut Tables) -> Result<()> {
        let commits = std::mem::take(&mut self.commits);
        let mut by_author = BTreeMap::<_, Vec<_>>::new();
        for (id, commit) in &commits {
            let [project, id, email, name, issues] =
                [&self.project, id, &commit.email, &commit.name, &commit.issue_ids].map(|it| Cell::Text(it));
            tables.write_row(
                &BY_COMMIT,
                &row(&[project, id, email, name, commit.time.into(), issues], &Sum::default().add(&[commit])),
            )?;
            by_author.entry(&commit.email).or_default().push(commit);
        }
        for (email, own) in &by_author {
            let (newest, sum) = self.authors.entry((*email).clone()).or_default();
            sum.add(own);
            *newest =
                own.iter().map(|commit| (commit.time, commit.name.clone())).fold(newest.clone(), Ord::max);
        }
        if commits.is_empty() {
            return Ok(());
        }
        let keys =
            [Cell::Text(&self.project), (by_author.len() as i64).into(), (commits.len() as i64).into()];
        tables.write_row(&BY_PROJECT, &row(&keys, &self.total.add(&commits.values().collect::<Vec<_>>())))
    }

    fn add_commit(&mut self, row: &[Cell], tables: &mut Tables) -> Result<()> {
        let text = |at: usize| row[at].text().unwrap_or_default().to_owned();
        if text(0) != self.project {
            self.end_project(tables)?;
            self.project = text(0);
        }
        let (issue_ids, measure) = (text(5), (SUMS + Distinct::Issue as usize) as u8);
        let facts = issue_ids.split_terminator(',').map(|id| (measure, HASHER.hash_one(id) as i64)).collect();
        self.commits.insert(
            text(1),
            Commit { email: text(2), name: text(3), time: row[4].number(), issue_ids, facts },
        );
        Ok(())
    }

    fn add_fact(&mut self, row: &[Cell]) -> Result<()> {
        let measure =
            row[2].number().and_then(|it| u8::try_from(it).ok()).filter(|it| usize::from(*it) < MEASURES);
        let fact = measure.zip(row[3].number()).ok_or(Error::damaged("a fact is of no measure"))?;
        // If the task with a project's roster is lacking or has failed, that project has no aggregates.
        let commit = row[1]
            .text()
            .filter(|_| row[0].text() == Some(&self.project))
            .and_then(|id| self.commits.get_mut(id));
        commit.into_iter().for_each(|commit| commit.facts.push(fact));
        Ok(())
    }
}

impl Merger for Adder {
    fn add(&mut self, table: &'static Table, batch: &Batch, tables: &mut Tables) -> Result<()> {
        batch.for_each_row(|row| {
            if table.name == ROSTER.name { self.add_commit(row, tables) } else { self.add_fact(row) }
        })
    }

    fn finish(mut self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>> {
        self.end_project(tables)?;
        for (email, ((_, name), sum)) in &self.authors {
            let keys = [Cell::Text(email), Cell::Text(name), sum.projects.into(), sum.commits.into()];
            tables.write_row(&BY_AUTHOR, &row(&keys, &sum.measures))?;
        }
        let keys = [self.total.projects, self.authors.len() as i64, self.total.commits].map(Cell::Number);
        tables.write_row(&TOTALS, &row(&keys, &self.total.measures)).map(|()| Vec::new())
    }
}
