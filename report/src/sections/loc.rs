//! `loc`: growth by language, churn and hotspots.

use anyhow::Result;

use super::hotspots::{self, Hotspots, Spot};
use crate::page::Page;
use crate::periods::{OverTime, Periods};
use crate::tally::{ByName, Tally};
use crate::{Results, chart};

const CHURN: [&str; 2] = ["growth", "shrinkage"];

struct Commit {
    id: String,
    time: Option<i64>,
    /// Of each language that it has, the index and the lines of code.
    sizes: Vec<(usize, f64)>,
}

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
            let size = (languages.index(language.text()), code.number());
            match commits.last_mut().filter(|last| last.id == commit.text()) {
                Some(last) => last.sizes.push(size),
                None => {
                    commits.push(Commit { id: commit.text().into(), time: time.time(), sizes: vec![size] })
                }
            }
        },
    )?;
    let (mut growth, mut churn, mut tiles) =
        (OverTime::new(&periods), OverTime::with(&periods, &CHURN), Hotspots::default());
    for (project, commits) in &mut projects.0 {
        commits.sort_by_key(|commit| commit.time);
        let mut spots = vec![Spot::default(); languages.0.len()];
        for Commit { time, sizes, .. } in commits {
            let mut now = vec![0.0; spots.len()];
            sizes.iter().for_each(|&(language, lines)| now[language] = lines);
            for ((language, spot), lines) in languages.0.keys().zip(&mut spots).zip(now) {
                let step = lines - spot.lines;
                if step != 0.0 {
                    growth.add(language, *time, step);
                    churn.add(CHURN[usize::from(step < 0.0)], *time, step.abs());
                    *spot = Spot { lines, change: spot.change + step.abs() };
                }
            }
        }
        for (language, spot) in languages.0.keys().zip(spots) {
            *tiles.of(&format!("{project}/{language}")) = spot;
        }
    }
    page.headline(tiles.0.values().map(|tile| tile.lines).sum::<f64>(), "lines of code at the end");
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
