//! The four tables. Each has columns that say what a row is about, and then the same measures.

use std::sync::LazyLock;

use super::{Distinct, MEASURES, SUMS};
use crate::changes::ChangeType;
use crate::table::{Cell, Table, Type};

const COMMITS: (&str, Type) = ("commits", Type::Integer);
const AUTHORS: (&str, Type) = ("authors", Type::Integer);
const PROJECTS: (&str, Type) = ("projects", Type::Integer);

pub static BY_COMMIT: LazyLock<Table> = LazyLock::new(|| table("by_commit", super::ROSTER.columns));
pub static BY_AUTHOR: LazyLock<Table> = LazyLock::new(|| {
    table("by_author", &[("author_email", Type::Text), ("author_name", Type::Text), PROJECTS, COMMITS])
});
pub static BY_PROJECT: LazyLock<Table> =
    LazyLock::new(|| table("by_project", &[("project", Type::Text), AUTHORS, COMMITS]));
pub static TOTALS: LazyLock<Table> = LazyLock::new(|| table("totals", &[PROJECTS, AUTHORS, COMMITS]));

fn table(name: &'static str, keys: &[(&'static str, Type)]) -> Table {
    let (distinct, types) =
        (Distinct::ALL.iter().map(|it| it.name()), ChangeType::ALL.iter().map(|it| it.name()));
    let measures = ["changes", "test_changes", "change_types"].into_iter().chain(distinct).chain(types);
    Table {
        name,
        columns: keys
            .iter()
            .copied()
            .chain(measures.map(|name| (name, Type::Integer)))
            .collect::<Vec<_>>()
            .leak(),
        tally: "",
    }
}

pub fn row<'a>(keys: &[Cell<'a>], measures: &[i64; MEASURES]) -> Vec<Cell<'a>> {
    let (sums, distinct) = measures.split_at(SUMS);
    let (in_tests, types) = (sums[0], &sums[1..]);
    let first = [sums.iter().sum(), in_tests, types.iter().filter(|count| **count > 0).count() as i64];
    keys.iter()
        .copied()
        .chain(first.iter().chain(distinct).chain(types).map(|count| Cell::Number(*count)))
        .collect()
}
