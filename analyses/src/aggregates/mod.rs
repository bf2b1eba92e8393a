//! `by_commit`, `by_author`, `by_project` and `totals`.
//!
//! Tasks write two tables that users never see: the [`ROSTER`] of a project's commits, and [`FACTS`] about
//! them. The collector adds those up, and keeps them in the result for [`analysis`] to add up again.

mod adder;
pub mod analysis;
mod facts;
mod tables;

pub use adder::Adder;
pub use facts::{Facts, Place};
use serde::{Deserialize, Serialize};
pub use tables::{BY_AUTHOR, BY_COMMIT, BY_PROJECT, TOTALS};

use crate::changes::ChangeType;
use crate::codedistillery::MESSAGES;
use crate::git::issue_ids;
use crate::output::Sink;
use crate::table::{Cell, Table, Type};

/// In a result folder: the roster and the facts, as a [`Spool`](crate::spool::Spool) with a [`Header`].
const FILE: &str = "aggregates.bin";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// What each number in the column `measure` means.
    measures: Vec<String>,
}

pub static ROSTER: Table = Table {
    name: "commit_roster",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Text),
        ("author_email", Type::Name),
        ("author_name", Type::Name),
        ("author_time", Type::Time),
        ("issue_ids", Type::Text),
    ],
    tally: "",
};

/// The facts about one file of a commit are in a row, and the first is the file. A value is a count to
/// add, or the hash of a thing that is counted once. A file that several inputs have counts in the first.
pub static FACTS: Table = Table {
    name: "commit_facts",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Name),
        ("input", Type::Integer),
        ("measure", Type::Integer),
        ("value", Type::Integer),
    ],
    tally: "",
};

pub fn tables() -> [&'static Table; 4] {
    [&BY_COMMIT, &BY_AUTHOR, &BY_PROJECT, &TOTALS]
}

pub fn merged_tables() -> Vec<&'static Table> {
    vec![&MESSAGES, &ROSTER, &FACTS]
}

named_enum! {
    /// What is counted once, however many commits have it.
    pub enum Distinct {
        Issue = "issues",
        TestFile = "test_files",
        OtherFile = "other_files",
        CaseAdded = "test_cases_added",
        CaseRemoved = "test_cases_removed",
        CaseChanged = "test_cases_changed",
        SuiteAdded = "test_suites_added",
        SuiteRemoved = "test_suites_removed",
        SuiteChanged = "test_suites_changed",
    }
}

/// The measures start with the changes in tests, go on with those of each type, and end with the distinct ones.
const SUMS: usize = 1 + ChangeType::ALL.len();
const MEASURES: usize = SUMS + Distinct::ALL.len();

impl Distinct {
    /// Its number among the measures.
    fn measure(self) -> u8 {
        (SUMS + self as usize) as u8
    }
}

fn measure_names() -> impl Iterator<Item = &'static str> {
    let types = ChangeType::ALL.into_iter().map(ChangeType::name);
    ["test_changes"].into_iter().chain(types).chain(Distinct::ALL.into_iter().map(Distinct::name))
}

/// It is kept in results, so it must never change.
fn hash(seed: u64, bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(bytes, seed)
}

/// A commit that is no merge.
pub struct Listed<'a> {
    pub project: &'a str,
    pub id: &'a str,
    /// The author's proper name and address.
    pub author: (String, String),
    pub time: Option<i64>,
    pub message: &'a str,
}

impl Listed<'_> {
    pub fn write(&self, sink: &mut Sink) {
        let Self { project, id, author: (name, email), time, message } = self;
        let issues = issue_ids(message).join(",");
        let [project, id, email, name, issues, message] =
            [project, id, &email[..], name, &issues, message].map(Cell::Text);
        sink.row(&ROSTER, &[project, id, email, name, (*time).into(), issues]);
        sink.row(&MESSAGES, &[project, id, name, message]);
    }
}
