//! The page that shows a cluster as it is now.

use anyhow::Result;
use gleaner_analyses::folder::Span;
use maud::html;

pub use crate::page::POLICY;
use crate::page::{Cell, Page, code, shown, table};
use crate::sections::timeline;
use crate::text::{self, plain};

const REFRESH_SECONDS: u32 = 2;

/// The newest come first.
const SHOWN_JOBS: usize = 30;

pub struct Node {
    pub name: String,
    pub state: String,
    pub workers: u32,
    /// Why it is or is not working.
    pub why: String,
}

pub struct Job {
    pub id: String,
    pub title: String,
    /// With the reason, if it waits.
    pub state: String,
    /// Of the stage that it is in, or of all if it is over.
    pub done: u32,
    pub total: u32,
    pub failed: u32,
    pub time_left: Option<String>,
    pub timeline: Vec<Span>,
    /// Some items, each with its reason.
    pub failures: Vec<[String; 2]>,
}

/// A `trouble` is why the node cannot be asked. A page that `is_live` loads itself again and again.
pub fn page(nodes: &[Node], jobs: &[Job], trouble: Option<&str>, is_live: bool) -> Result<String> {
    let mut page = Page::new(
        &nodes.first().map_or("No cluster".into(), |own| format!("The cluster, from {}", own.name)),
    );
    page.subtitle = html! {
        p { @if is_live { "Live. " a href="?still" { "Hold still" } } @else { "Held still. " a href="?" { "Go live" } } }
        @if let Some(trouble) = trouble { p.alarm { (plain(trouble)) } }
    };
    let working = nodes.iter().filter(|node| node.state == "working");
    page.headline(nodes.len() as f64, "nodes");
    page.headline(working.count() as f64, "working");
    page.headline(f64::from(nodes.iter().map(|node| node.workers).sum::<u32>()), "workers");
    page.headline(jobs.iter().filter(|job| job.state.starts_with("running")).count() as f64, "jobs running");
    let row = |job: &Job| {
        let progress = html! { progress value=(job.done) max=(job.total.max(1)) {} };
        let (id, tasks) = (
            html! { code { (format!("{:.8}", job.id)) } },
            [job.done, job.total].map(|it| text::number(it.into())).join(" / "),
        );
        let left = job.time_left.as_deref().unwrap_or_default();
        [
            Cell::Markup(id),
            (*job.title).into(),
            (*job.state).into(),
            Cell::Markup(progress),
            Cell::Number(tasks),
            f64::from(job.failed).into(),
            left.into(),
        ]
    };
    match jobs {
        [] => page.section("Jobs", "There are none. `gleaner run` on any member starts one.", html! {}),
        _ => {
            let rows = table(
                ["Job", "What", "State", "Progress", "Tasks", "Failed", "Time left"],
                jobs.iter().take(SHOWN_JOBS).map(row),
            );
            page.section("Jobs", &shown(SHOWN_JOBS, jobs.len(), "newest"), rows);
        }
    }
    let row = |node: &Node| {
        [(*node.name).into(), (*node.state).into(), f64::from(node.workers).into(), (*node.why).into()]
    };
    page.section("Nodes", "", table(["Node", "State", "Workers", "Why"], nodes.iter().map(row)));
    for job in jobs {
        timeline::add(&format!("Timeline of {:.8}", job.id), &job.timeline, &mut page)?;
        if !job.failures.is_empty() {
            let rows = table(["Item", "Reason"], job.failures.iter().map(|row| row.each_ref().map(code)));
            let caption = format!(
                "The first failures of {}. The result's table `problems` has all.",
                text::count(job.failed, "task")
            );
            page.section(&format!("Failures of {:.8}", job.id), &caption, rows);
        }
    }
    Ok(page.finish(is_live.then_some(REFRESH_SECONDS)))
}
