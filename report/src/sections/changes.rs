//! `changes` and `aggregate`: change types over time, by author and by project, and tests against other code.

use anyhow::Result;

use super::TOP;
use crate::page::{Page, shown};
use crate::periods::{OverTime, Periods};
use crate::tally::{ByName, COLOURED, Tally};
use crate::text::percent;
use crate::{Results, Value, chart};

const SIDES: [&str; 2] = ["other code", "tests"];

struct Sums<'a> {
    types: Tally,
    types_over_time: OverTime<'a>,
    sides: OverTime<'a>,
    in_tests: f64,
    authors: ByName<Tally>,
    projects: ByName<Tally>,
}

impl Sums<'_> {
    /// Changes in tests have no type here.
    fn add(&mut self, [time, author, project]: [Value; 3], kind: Option<&str>, count: f64) {
        let time = time.time();
        self.sides.add(SIDES[usize::from(kind.is_none())], time, count);
        let Some(kind) = kind else { return self.in_tests += count };
        self.types_over_time.add(kind, time, count);
        for tally in [&mut self.types, self.authors.of(author.text()), self.projects.of(project.text())] {
            *tally.of(kind) += count;
        }
    }
}

pub fn add(results: &Results, page: &mut Page) -> Result<()> {
    let Some(table) = ["by_commit", "changes"].into_iter().find(|table| results.has(table)) else {
        return Ok(());
    };
    let periods = Periods::of(results, table, "author_time")?;
    let mut sums = Sums {
        types: Tally::default(),
        types_over_time: OverTime::new(&periods),
        sides: OverTime::with(&periods, &SIDES),
        in_tests: 0.0,
        authors: ByName::default(),
        projects: ByName::default(),
    };
    if table == "by_commit" {
        let all = results.columns(table)?;
        let kinds = all.iter().map(String::as_str).filter(|name| name.starts_with(char::is_uppercase));
        let columns: Vec<_> =
            ["author_time", "author_email", "project", "test_changes"].into_iter().chain(kinds).collect();
        results.read(table, &columns, &mut |row| {
            for at in (3..row.len()).filter(|&at| row[at].number() > 0.0) {
                sums.add([row[0], row[1], row[2]], (at > 3).then_some(columns[at]), row[at].number());
            }
            true
        })?;
    } else {
        results.each(
            table,
            ["author_time", "author_email", "project", "is_test", "change_type"],
            |[head @ .., is_test, kind]| sums.add(head, (!is_test.flag()).then_some(kind.text()), 1.0),
        )?;
    }
    let all = sums.types.sum() + sums.in_tests;
    page.headline(all, "changes");
    page.headline(&*percent(sums.in_tests / all), "in tests");
    if table == "by_commit" {
        page.headline(results.count(table) as f64, "commits");
    }
    page.headline(sums.authors.0.len() as f64, "authors outside tests");
    let each = format!("for each {}", periods.length);
    if !sums.types.0.is_empty() {
        if !periods.labels.is_empty() {
            let chart = chart::columns(&periods.labels, &sums.types_over_time.largest())?;
            page.chart("Change types over time", &format!("Changes outside tests, {each}."), chart);
        }
        let caption = format!("Outside tests.{}", shown(TOP, sums.types.0.len(), "commonest"));
        page.chart("Change types", &caption, chart::bars(&sums.types.bars(TOP, "changes"))?);
        let kinds: Vec<_> = sums.types.top(COLOURED, |it| *it).into_iter().map(|it| it.0).collect();
        for (title, groups) in [("By author", &sums.authors), ("By project", &sums.projects)] {
            let caption = format!("Changes outside tests.{}", shown(TOP, groups.0.len(), "with the most"));
            page.chart(title, &caption, chart::bars(&groups.stacks(TOP, &kinds))?);
        }
    }
    if !periods.labels.is_empty() {
        page.chart(
            "Tests against other code",
            &format!("Changes {each}."),
            chart::columns(&periods.labels, &sums.sides.in_order())?,
        );
    }
    Ok(())
}
