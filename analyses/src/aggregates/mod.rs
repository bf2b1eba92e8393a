//! `by_commit`, `by_author`, `by_project` and `totals`.
//!
//! Tasks write two tables that no result has: the [`ROSTER`] of a project's commits, and then [`FACTS`]
//! about them. The collector adds those up, and holds one project at a time.

mod adder;
mod tables;

pub use adder::Adder;
use serde::{Deserialize, Serialize};
pub use tables::{BY_AUTHOR, BY_COMMIT, BY_PROJECT, TOTALS};

use crate::changes::ChangeType;
use crate::git::{Commit, ObjectId};
use crate::output::Sink;
use crate::table::{Cell, Table, Type};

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

/// `measure` is the place of a [`Fact`]'s column among the measures.
pub static FACTS: Table = Table {
    name: "commit_facts",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Name),
        ("measure", Type::Integer),
        ("value", Type::Integer),
    ],
    tally: "",
};

/// A commit that is no merge, under its author's proper name and address.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listed {
    pub commit: Commit,
    pub author_name: String,
    pub issue_ids: Vec<String>,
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    /// So many changes of this type outside tests, or of any inside.
    Changes(Option<ChangeType>, usize),
    /// A thing, by a hash that tells it from others in its project.
    Has(Distinct, u64),
}

/// The measures start with the changes in tests, go on with those of each type, and end with the distinct ones.
const SUMS: usize = 1 + ChangeType::ALL.len();
const MEASURES: usize = SUMS + Distinct::ALL.len();

/// A project's commits must all come before any fact about it.
pub fn write_roster(project: &str, roster: &[Listed], sink: &mut Sink) {
    for Listed { commit, author_name, issue_ids } in roster {
        let (id, issues) = (commit.id.to_string(), issue_ids.join(","));
        let [project, id, email, name, issues] =
            [project, &id, &commit.author_email, author_name, &issues].map(Cell::Text);
        sink.row(&ROSTER, &[project, id, email, name, commit.printable_time().into(), issues]);
    }
}

pub fn write_facts(project: &str, commit: ObjectId, facts: impl IntoIterator<Item = Fact>, sink: &mut Sink) {
    let id = commit.to_string();
    for fact in facts {
        let (measure, value) = match fact {
            Fact::Changes(kind, count) => (kind.map_or(0, |kind| 1 + kind as usize), count as i64),
            Fact::Has(kind, hash) => (SUMS + kind as usize, hash as i64),
        };
        sink.row(&FACTS, &[project.into(), Cell::Text(&id), (measure as i64).into(), value.into()]);
    }
}
