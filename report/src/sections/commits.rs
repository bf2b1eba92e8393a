//! `commits`: activity, growth by language, churn and hotspots.

use anyhow::Result;
use foldhash::HashMap;

use super::TOP;
use super::hotspots::{self, Hotspots};
use crate::page::{Page, shown};
use crate::periods::{OverTime, Periods};
use crate::tally::Tally;
use crate::{Results, chart};

const CHURN: [&str; 2] = ["added", "deleted"];

pub fn add(results: &Results, page: &mut Page) -> Result<()> {
    let periods = Periods::of(results, "commits", "author_time")?;
    let (mut activity, mut developers, mut times) =
        (OverTime::new(&periods), Tally::default(), HashMap::default());
    results.each(
        "commits",
        ["project", "commit", "author_time", "developer"],
        |[project, commit, time, developer]| {
            activity.add(project.text(), time.time(), 1.0);
            *developers.of(developer.text()) += 1.0;
            times.insert(commit.text().to_owned(), time.time());
        },
    )?;
    let (mut growth, mut churn) = (OverTime::new(&periods), OverTime::with(&periods, &CHURN));
    // Rows come newest first. For each old path, the file's place in `files`, unless it is gone.
    let (mut files, mut fates) = (Hotspots::default(), HashMap::<String, Option<usize>>::default());
    let columns = ["project", "commit", "path", "old_path", "status", "added", "deleted"];
    results.each("file_changes", columns, |[project, commit, path, old_path, status, added, deleted]| {
        let (time, lines) = (times.get(commit.text()).copied().flatten(), [added.number(), deleted.number()]);
        CHURN.iter().zip(lines).for_each(|(name, lines)| churn.add(name, time, lines));
        growth.add(
            gleaner_analyses::loc::language_name(path.text()).unwrap_or("no code"),
            time,
            lines[0] - lines[1],
        );
        let [path, old_path] = [path, old_path].map(|it| format!("{}/{}", project.text(), it.text()));
        let fate = *fates
            .entry(path)
            .or_insert_with_key(|path| (status.text() != "deleted").then(|| files.index(path)));
        if status.text() == "renamed" {
            fates.insert(old_path, fate);
        }
        if let Some(at) = fate {
            files.0[at].lines += lines[0] - lines[1];
            files.0[at].change += 1.0;
        }
    })?;
    if !periods.labels.is_empty() {
        page.headline(results.count("commits") as f64, "commits");
        page.headline(developers.0.len() as f64, "developers");
        let each = format!("for each {}", periods.length);
        page.chart(
            "Commits over time",
            &format!("Commits {each}, merges included."),
            chart::columns(&periods.labels, &activity.largest())?,
        );
        if results.has("file_changes") {
            page.headline(results.count("file_changes") as f64, "changes of files");
            let caption = "Lines added minus lines deleted, by each file's extension. `gleaner run loc` counts them exactly.";
            page.chart(
                "Growth by language",
                caption,
                chart::areas(&periods.labels, &growth.accumulate().largest())?,
            );
            page.chart(
                "Churn",
                &format!("Lines {each}."),
                chart::columns(&periods.labels, &churn.in_order())?,
            );
        }
        page.chart(
            "Developers",
            &format!("Commits.{}", shown(TOP, developers.0.len(), "most active")),
            chart::bars(&developers.bars(TOP, "commits"))?,
        );
    }
    hotspots::add(
        &files,
        "Files that still exist. The area is their lines, and the darker, the more commits changed them.",
        page,
    )
}
