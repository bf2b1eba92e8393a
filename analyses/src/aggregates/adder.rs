//! Adds facts up, for each commit, author and project.
//!
//! A file, test or issue belongs to one project, so distinct counts are made anew within each, and only
//! then summed.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::tables::{BY_AUTHOR, BY_COMMIT, BY_PROJECT, TOTALS, row};
use super::{Distinct, FACTS, FILE, FORMAT, Header, MEASURES, ROSTER, SUMS, hash, measure_names};
use crate::analysis::Merger;
use crate::changes::CHANGES;
use crate::codedistillery::MESSAGES;
use crate::folder::Tables;
use crate::spec::Spec;
use crate::spool::Spool;
use crate::table::{Batch, Cell, Table};
use crate::{Error, Result};

pub struct Adder {
    spool: Spool,
    sums: Sums,
    /// Whether the spool goes into the result. It names the authors, so it does only if a table does too.
    is_kept: bool,
    /// Whether the inputs are earlier results, of which several may have one commit.
    may_overlap: bool,
}

type Commits = IndexMap<String, Commit, foldhash::fast::RandomState>;

#[derive(Default)]
struct Sums {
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

impl Sums {
    fn add(&mut self, project: &str, commits: &Commits, tables: &mut Tables) -> Result<()> {
        let mut by_author = BTreeMap::<_, Vec<_>>::new();
        for (id, commit) in commits {
            let [project, id, email, name, issues] =
                [project, id, &commit.email, &commit.name, &commit.issue_ids].map(Cell::Text);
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
        let keys = [Cell::Text(project), (by_author.len() as i64).into(), (commits.len() as i64).into()];
        tables.write_row(&BY_PROJECT, &row(&keys, &self.total.add(&commits.values().collect::<Vec<_>>())))
    }

    fn finish(&self, tables: &mut Tables) -> Result<()> {
        for (email, ((_, name), sum)) in &self.authors {
            let keys = [Cell::Text(email), Cell::Text(name), sum.projects.into(), sum.commits.into()];
            tables.write_row(&BY_AUTHOR, &row(&keys, &sum.measures))?;
        }
        let keys = [self.total.projects, self.authors.len() as i64, self.total.commits].map(Cell::Number);
        tables.write_row(&TOTALS, &row(&keys, &self.total.measures))
    }
}

impl Adder {
    pub fn boxed(spec: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        let header = Header { format: FORMAT, measures: measure_names().map(String::from).collect() };
        Ok(Some(Box::new(Self {
            spool: Spool::create(scratch.join(FILE), &header)?,
            sums: Sums::default(),
            is_kept: spec.tables.iter().any(|name| [CHANGES.name, BY_COMMIT.name].contains(&&name[..])),
            may_overlap: spec.inputs.len() > 1 && spec.inputs[0].history.is_none(),
        })))
    }

    fn commits(&self, project: &str) -> Result<Commits> {
        let mut commits = Commits::default();
        self.spool.rows(project, &ROSTER, |row| {
            let text = |at: usize| row[at].text().unwrap_or_default().to_owned();
            commits.entry(text(1)).or_insert_with(|| {
                let (issue_ids, measure) = (text(5), Distinct::Issue.measure());
                let facts = issue_ids
                    .split_terminator(',')
                    .map(|id| (measure, hash(0, id.as_bytes()) as i64))
                    .collect();
                Commit { email: text(2), name: text(3), time: row[4].number(), issue_ids, facts }
            });
            Ok(())
        })?;
        // For each file of a commit, the input in which it counts.
        let mut inputs = HashMap::default();
        // Whether the facts of the present file count, and the index of the last fact's commit.
        let (mut is_counted, mut last) = (true, 0);
        self.spool.rows(project, &FACTS, |row| {
            let known =
                row[3].number().and_then(|it| u8::try_from(it).ok()).filter(|it| usize::from(*it) < MEASURES);
            let fact = known.zip(row[4].number()).ok_or(Error::damaged("a fact is of no measure"))?;
            let id = row[1].text().unwrap_or_default();
            // If the task with a commit's roster is lacking or has failed, that commit has no aggregates.
            let index = commits
                .get_index(last)
                .filter(|it| it.0 == id)
                .map(|_| last)
                .or_else(|| commits.get_index_of(id));
            let Some(index) = index else { return Ok(()) };
            if self.may_overlap
                && [Distinct::TestFile, Distinct::OtherFile].map(Distinct::measure).contains(&fact.0)
            {
                is_counted = *inputs.entry((index, fact.1)).or_insert(row[2].number()) == row[2].number();
            }
            commits[index].facts.extend(is_counted.then_some(fact));
            last = index;
            Ok(())
        })?;
        commits.values_mut().for_each(Commit::drop_changes_of_whole_suites);
        Ok(commits)
    }
}

impl Commit {
    /// The members of a suite that came or went are no change to it.
    fn drop_changes_of_whole_suites(&mut self) {
        let is_whole = |fact: &&(u8, i64)| {
            [Distinct::SuiteAdded, Distinct::SuiteRemoved].map(Distinct::measure).contains(&fact.0)
        };
        let whole: foldhash::HashSet<_> = self.facts.iter().filter(is_whole).map(|fact| fact.1).collect();
        self.facts.retain(|fact| fact.0 != Distinct::SuiteChanged.measure() || !whole.contains(&fact.1));
    }
}

impl Merger for Adder {
    fn add(&mut self, table: &'static Table, batch: &Batch, _: &mut Tables) -> Result<()> {
        if table.name == MESSAGES.name { Ok(()) } else { self.spool.add(table, batch) }
    }

    fn end_projects(&mut self, tables: &mut Tables) -> Result<()> {
        for project in self.spool.projects() {
            self.sums.add(project, &self.commits(project)?, tables)?;
        }
        self.spool.forget_projects();
        Ok(())
    }

    fn finish(self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>> {
        self.sums.finish(tables)?;
        if self.is_kept {
            tables.adopt(&self.spool.path, FILE)?;
        }
        Ok(Vec::new())
    }
}
