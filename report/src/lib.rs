//! Gleaner's pages: the report on a result folder, and the dashboard.
//!
//! A page is one file of HTML and SVG, without scripts. Each section streams the columns that it needs from the
//! [`Results`], and draws a summary of bounded size. All text from inputs goes through [`text::plain`] and is escaped.

mod chart;
pub mod dashboard;
mod graph;
mod page;
mod periods;
mod results;
mod sections;
mod tally;
pub mod text;

use anyhow::Result;

pub use self::results::{Results, Value};

/// The whole page.
pub fn report(results: &Results) -> Result<String> {
    let manifest = &results.manifest;
    let more = if manifest.inputs.len() > 1 {
        format!(" and {} more", manifest.inputs.len() - 1)
    } else {
        String::new()
    };
    let title = format!(
        "{} of {}{more}",
        manifest.analysis,
        manifest.inputs.first().map_or("nothing", |it| &it.project)
    );
    let mut page = page::Page::new(&title);
    sections::add_all(results, &mut page)?;
    Ok(page.finish(None))
}
