//! `loc`: growth by language, churn and hotspots.

use anyhow::Result;

use super::hotspots::{self, Hotspots};
use crate::page::Page;
use crate::periods::{OverTime, Periods};
use crate::tally::{ByName, Tally};
use crate::{Results, chart};

const CHURN: [&str; 2] = ["growth", "shrinkage"];

/// Its id, its time, and the lines of each language that it has.
type Commit = (String, Option<i64>, Vec<(usize, f64)>);

pub fn add(results: &Results, page: &mut Page) -> Result<()> {
    let periods = Periods::of(results, "loc", "committer_time")?;
    if periods.labels.is_empty() {
        return Ok(());
    }
    let (mut projects, mut languages) = (ByName::<Vec<Commit>>::default(), Tally::default());
    results.each(
        "loc",
        ["project", "commit", "committer_time", "language", "code"],
        |[project, commit, time, language, code]| {
            let commits = projects.of(project.text());
            if commits.last().is_none_or(|last| last.0 != commit.text()) {
                commits.push((commit.text().into(), time.time(), Vec::new()));
            }
            commits
                .last_mut()
                .into_iter()
                .for_each(|last| last.2.push((languages.index(language.text()), code.number())));
        },
    )?;
    let (mut growth, mut churn, mut tiles) =
        (OverTime::new(&periods), OverTime::with(&periods, &CHURN), Hotspots::default());
    for (project, commits) in &mut projects.0 {
        commits.sort_by_key(|commit| commit.1);
        let mut state = vec![[0.0; 2]; languages.0.len()];
        for (_, time, counts) in commits {
            for ((at, language), [lines, changed]) in languages.0.keys().enumerate().zip(&mut state) {
                let step = counts.iter().find(|count| count.0 == at).map_or(0.0, |count| count.1) - *lines;
                if step != 0.0 {
                    growth.add(language, *time, step);
                    churn.add(CHURN[usize::from(step < 0.0)], *time, step.abs());
                    (*lines, *changed) = (*lines + step, *changed + step.abs());
                }
            }
        }
        languages
            .0
            .keys()
            .zip(state)
            .for_each(|(language, state)| *tiles.of(&format!("{project}/{language}")) = state);
    }
    page.headline(tiles.0.values().map(|tile| tile[0]).sum::<f64>(), "lines of code at the end");
    page.headline(languages.0.len() as f64, "languages");
    page.headline(projects.0.values().map(Vec::len).sum::<usize>() as f64, "commits");
    let caption = format!("Lines of code at the end of each {}.", periods.length);
    page.chart(
        "Growth by language",
        &caption,
        chart::areas(&periods.labels, &growth.accumulate().largest())?,
    );
    let caption =
        format!("By how many lines commits made a language grow or shrink, for each {}.", periods.length);
    page.chart("Churn", &caption, chart::columns(&periods.labels, &churn.in_order())?);
    hotspots::add(
        &tiles,
        "Each project's languages. The area is their lines of code, and the darker, the more churn they had.",
        page,
    )
}
