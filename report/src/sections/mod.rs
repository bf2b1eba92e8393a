//! What a report shows of each analysis, and of every result.

mod changes;
mod clones;
mod commits;
mod copies;
mod entities;
mod exec;
mod hotspots;
mod loc;
mod logs;
mod networks;
pub mod timeline;

use anyhow::Result;
use maud::html;

use crate::page::{Page, code, shown, table};
use crate::tally::{ByName, Group};
use crate::text::{count, start};
use crate::{Results, chart};

/// A list or a bar chart has so many rows.
const TOP: usize = 15;

pub fn add_all(results: &Results, page: &mut Page) -> Result<()> {
    let manifest = &results.manifest;
    page.subtitle = html! {
        p {
            @if let [input] = &manifest.inputs[..] { @if let Some(commit) = &input.commit { "At commit " (format!("{commit:.12}")) ". " } }
            "Mined by Gleaner " (start(&manifest.version, 20)) ". This page sums the tables up; they have every row."
        }
        @if manifest.partial { p.alarm { "This result is partial: the job had not finished when it was collected." } }
    };
    match manifest.analysis.as_str() {
        "changes" | "aggregate" => changes::add(results, page)?,
        "commits" => commits::add(results, page)?,
        "loc" => loc::add(results, page)?,
        "entities" => entities::add(results, page)?,
        "cochange" => networks::add_cochange(results, page)?,
        "network" => networks::add_developers(results, page)?,
        "clones" => clones::add(results, page)?,
        "logs" => logs::add(results, page)?,
        "exec" => exec::add(results, page)?,
        "authors" => add_authors(results, page)?,
        _ => {}
    }
    timeline::add("Who did what", &manifest.timeline, page)?;
    add_problems(results, page)?;
    let rows = manifest.rows.iter().map(|(name, rows)| [code(name), (*rows as f64).into()]);
    let caption = "`gleaner show OUT TABLE` prints the first rows of one. A chart is left out if its table is empty, was not kept, \
                   or is in CodeDistillery's format.";
    page.section("Tables", caption, table(["Table", "Rows"], rows));
    Ok(())
}

fn add_authors(results: &Results, page: &mut Page) -> Result<()> {
    let mut authors = ByName::default();
    results.each("authors", ["author_email", "commits"], |[author, commits]| {
        *authors.of(author.text()) += commits.number()
    })?;
    if results.has("authors") {
        page.chart(
            "Commits by author",
            &shown(TOP, authors.0.len(), "most active"),
            chart::bars(&authors.bars(TOP, "commits"))?,
        );
    }
    Ok(())
}

fn add_problems(results: &Results, page: &mut Page) -> Result<()> {
    let mut kinds = ByName::<Group<[String; 3]>>::default();
    results.each("problems", ["kind", "reason", "item"], |row| {
        // Reasons that differ only in their numbers are one.
        let key: String = [row[0].text(), row[1].text()]
            .concat()
            .chars()
            .filter(|it| !it.is_ascii_digit())
            .take(60)
            .collect();
        kinds.of(&key).add(|| row.map(|cell| cell.text().into()));
    })?;
    if results.has("problems") {
        let rows = kinds.top(TOP, |it| it.count).into_iter().map(|(_, group)| {
            let [kind, reason, item] = &group.first;
            [group.count.into(), (**kind).into(), (**reason).into(), code(item)]
        });
        let caption = format!(
            "{} skipped or failed.{}",
            count(results.count("problems"), "item"),
            shown(TOP, kinds.0.len(), "commonest reasons")
        );
        page.section("Problems", &caption, table(["Items", "Kind", "Reason", "For example"], rows));
    }
    Ok(())
}
