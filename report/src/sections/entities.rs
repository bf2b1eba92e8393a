//! `entities`: growth by language, churn and hotspots.

use anyhow::Result;

use super::TOP;
use super::hotspots::{self, Hotspots};
use crate::page::{Page, code, shown, table};
use crate::periods::{OverTime, Periods};
use crate::tally::ByName;
use crate::{Results, chart};

const EVENTS: [&str; 5] = ["added", "modified", "renamed", "removed", "moved"];

/// As its latest event left it.
#[derive(Default)]
struct Function {
    time: Option<i64>,
    path: String,
    name: String,
    is_there: bool,
    lines: f64,
    complexity: f64,
    changes: f64,
}

pub fn add(results: &Results, page: &mut Page) -> Result<()> {
    let periods = Periods::of(results, "entities", "author_time")?;
    if periods.labels.is_empty() {
        return Ok(());
    }
    let (mut growth, mut churn, mut functions) =
        (OverTime::new(&periods), OverTime::with(&periods, &EVENTS), ByName::<Function>::default());
    let columns = [
        "project",
        "path",
        "member_id",
        "member",
        "author_time",
        "event",
        "kind",
        "language",
        "lines",
        "complexity",
    ];
    results.each(
        "entities",
        columns,
        |[project, path, id, name, time, event, kind, language, lines, complexity]| {
            let (time, event) = (time.time(), event.text());
            churn.add(event, time, 1.0);
            growth.add(
                language.text(),
                time,
                f64::from(i8::from(event == "added") - i8::from(event == "removed")),
            );
            if kind.text() == "function" {
                let function = functions.of(&format!("{}/{id}", project.text()));
                let changes = function.changes + f64::from(u8::from(event == "modified"));
                if time >= function.time {
                    let (path, name) = (format!("{}/{}", project.text(), path.text()), name.text().into());
                    *function = Function {
                        time,
                        path,
                        name,
                        is_there: event != "removed",
                        lines: lines.number(),
                        complexity: complexity.number(),
                        changes,
                    };
                }
                function.changes = changes;
            }
        },
    )?;
    functions.0.retain(|_, function| function.is_there);
    page.headline(results.count("entities") as f64, "events");
    page.headline(functions.0.len() as f64, "functions at the end");
    let caption = "Types, functions and fields: those added minus those removed.";
    page.chart("Growth by language", caption, chart::areas(&periods.labels, &growth.accumulate().largest())?);
    page.chart(
        "Churn",
        &format!("Events for each {}.", periods.length),
        chart::columns(&periods.labels, &churn.in_order())?,
    );
    let mut files = Hotspots::default();
    for function in functions.0.values() {
        let file = files.of(&function.path);
        file.lines += function.lines;
        file.change += function.changes;
    }
    hotspots::add(
        &files,
        "Files. The area is the lines of their functions, and the darker, the more often those changed.",
        page,
    )?;
    let rows = functions.top(TOP, |it| it.changes * it.complexity).into_iter().map(|(_, it)| {
        [
            code(&it.name),
            code(crate::text::end(&it.path, 60)),
            it.changes.into(),
            it.complexity.into(),
            it.lines.into(),
        ]
    });
    let caption = format!("By changes times complexity.{}", shown(TOP, functions.0.len(), "highest"));
    page.section(
        "Complex functions that change often",
        &caption,
        table(["Function", "File", "Changes", "Complexity", "Lines"], rows),
    );
    Ok(())
}
