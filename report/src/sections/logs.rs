//! `logs`: ranked anomalies with their lines, templates over time, and differences from the baseline.

use std::collections::BTreeMap;

use anyhow::Result;
use maud::html;

use crate::page::{Page, code, shown, table};
use crate::periods::{OverTime, Periods};
use crate::tally::{COLOURED, OTHERS};
use crate::text::{self, number};
use crate::{Results, Value, chart};

const ANOMALIES: usize = 20;
const ROWS: usize = 40;
const LINE_LETTERS: usize = 600;

pub fn add(results: &Results, page: &mut Page) -> Result<()> {
    let (mut rows, mut names, mut entries) = (Vec::new(), Vec::new(), 0.0);
    results.each("templates", ["template", "count", "level", "text"], |[id, count, level, text]| {
        entries += count.number();
        if names.len() < COLOURED {
            names.push(format!("{id}: {text}"));
        }
        if rows.len() < ROWS {
            rows.push([id.number().into(), count.number().into(), level.text().into(), code(text)]);
        }
    })?;
    if results.has("templates") {
        page.headline(entries, "entries");
        page.headline(results.count("templates") as f64, "templates");
    }
    add_anomalies(results, page)?;
    add_differences(results, page)?;
    add_course(results, names, page)?;
    if results.has("templates") {
        page.section(
            "Templates",
            &shown(ROWS, results.count("templates"), "commonest"),
            table(["Template", "Entries", "Level", "Text"], rows),
        );
    }
    Ok(())
}

/// `names` are those of the first templates.
fn add_course(results: &Results, mut names: Vec<String>, page: &mut Page) -> Result<()> {
    if !results.has("events") {
        return Ok(());
    }
    let periods = Periods::of(results, "events", "time")?;
    let has_times = !periods.labels.is_empty();
    let periods = if has_times { periods } else { Periods::of_rows(results.count("events")) };
    names.extend((names.len()..COLOURED).map(|at| format!("template {}", at + 1)));
    let names: Vec<_> = names.iter().map(String::as_str).chain([OTHERS]).collect();
    let (mut counts, mut rows) = (OverTime::with(&periods, &names), 0..);
    results.each("events", ["template", "time"], |[template, time]| {
        counts.add(
            names[(template.number() as usize).wrapping_sub(1).min(COLOURED)],
            if has_times { time.time() } else { rows.next() },
            1.0,
        )
    })?;
    let mut series = counts.in_order();
    series.retain(|it| it.1.iter().any(|count| *count > 0.0));
    let caption = format!(
        "Entries for each {}{}.",
        periods.length,
        if has_times { ", in UTC" } else { ", since they have no sure times" }
    );
    page.chart("Templates over time", &caption, chart::columns(&periods.labels, &series)?);
    Ok(())
}

fn add_anomalies(results: &Results, page: &mut Page) -> Result<()> {
    if !results.manifest.rows.contains_key("anomalies") {
        return Ok(());
    }
    // By rank, example and whether it is the entry that was observed.
    let (mut quotes, mut strong, mut cards) = (BTreeMap::new(), 0.0, Vec::new());
    results.each(
        "examples",
        ["rank", "example", "role", "path", "line", "text"],
        |[rank, example, role, path, line, text]| {
            let key = (rank.number() as usize, example.number() as usize, role.text() == "observed");
            if key.0 <= ANOMALIES {
                let place = text::end(&format!("{path}:{line}"), 32);
                quotes.insert(key, (place, text::start(text.text(), LINE_LETTERS)));
            }
        },
    )?;
    let columns = [
        "rank",
        "score",
        "strong",
        "kind",
        "count",
        "total",
        "path",
        "line",
        "after_text",
        "expected_text",
        "observed_text",
    ];
    results.each("anomalies", columns, |[rank, score, is_strong, kind, count, total, path, line, texts @ ..]| {
        strong += f64::from(u8::from(is_strong.flag()));
        let rank = rank.number() as usize;
        let course = ["After", "Expected", "Observed"].into_iter().zip(texts).zip(["the start", "the end", "nothing more"]);
        let mut lines = quotes.range((rank, 0, false)..(rank + 1, 0, false)).peekable();
        cards.extend((rank <= ANOMALIES).then(|| html! {
            h3 { (rank) ". " span.alarm[is_strong.flag()] { (text::plain(kind.text())) } ": " (number(count.number())) " of " (number(total.number())) " times"
                span.place { " · score " (format!("{:.1}", score.number())) @if !is_strong.flag() { ", not strong" } } }
            dl.course { @for ((name, text), edge) in course {
                dt { (name) } dd { @if text == Value::Null { (edge) } @else { code { (text::start(text.text(), LINE_LETTERS)) } } }
            } }
            @if lines.peek().is_none() { p.code.place { (text::plain(&format!("{path}:{line}"))) } } @else {
                pre.wrapped { @for (key, (place, line)) in lines { span.line { (format!("{place:16}  ")) } @if key.2 { mark { (line) } } @else { (line) } "\n" } }
            }
        }));
    })?;
    page.headline(strong, "strong anomalies");
    let caption = match cards.len() {
        0 => "No sequence departs from a usual course.".into(),
        _ => format!(
            "Rare steps in sequences that nearly always go on in a usual way, with example lines.{}",
            shown(ANOMALIES, results.count("anomalies"), "first")
        ),
    };
    page.section("Anomalies", &caption, html! { @for card in cards { (card) } });
    Ok(())
}

fn add_differences(results: &Results, page: &mut Page) -> Result<()> {
    let mut rows = Vec::new();
    results.first(
        ROWS,
        "differences",
        ["kind", "baseline", "value", "text", "after_text"],
        |[kind, before, now, text, after]| {
            rows.push([
                kind.text().into(),
                before.number().into(),
                now.number().into(),
                code(text),
                code(after),
            ])
        },
    )?;
    if results.manifest.rows.contains_key("differences") {
        let caption = format!(
            "Entries, or for a slower step its median seconds.{}",
            shown(ROWS, results.count("differences"), "clearest")
        );
        page.section(
            "Against the baseline",
            &caption,
            table(["What", "Baseline", "Now", "Template", "After"], rows),
        );
    }
    Ok(())
}
