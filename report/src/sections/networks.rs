//! `cochange` and `network`: the core of each graph, and its strongest members.

use anyhow::Result;

use super::TOP;
use crate::graph::Links;
use crate::page::{Cell, Page, code, shown, table};
use crate::tally::{ByName, Top};
use crate::text::{self, percent};
use crate::{Results, Value};

const DRAWN_FILES: usize = 40;
const DRAWN_DEVELOPERS: usize = 20;

/// One name in two projects is two nodes.
fn node(project: Value, name: Value) -> String {
    format!("{}\n{}", project.text(), name.text())
}

fn name(node: &str) -> &str {
    node.split_once('\n').map_or(node, |it| it.1)
}

pub fn add_cochange(results: &Results, page: &mut Page) -> Result<()> {
    if !results.has("cochange") {
        return Ok(());
    }
    let (mut links, mut rules) = (Links::default(), Top::new(TOP));
    // For each file or member, its commits and the index of its folder.
    let (mut nodes, mut folders) = (ByName::<(f64, usize)>::default(), ByName::<()>::default());
    let columns =
        ["project", "a", "b", "support", "confidence", "a_commits", "b_commits", "a_path", "b_path"];
    results.each(
        "cochange",
        columns,
        |[project, a, b, support, confidence, a_commits, b_commits, a_path, b_path]| {
            let ([a, b], support) = ([a, b].map(|it| node(project, it)), support.number());
            for (node, commits, path) in [(&a, a_commits, a_path), (&b, b_commits, b_path)] {
                *nodes.of(node) =
                    (commits.number(), folders.index(path.text().rsplit_once('/').map_or("", |it| it.0)));
            }
            // Files that change all the time meet often, but are not coupled for that.
            if a < b {
                links.offer(&a, &b, support * support / (a_commits.number() + b_commits.number() - support));
            }
            rules.offer(support * confidence.number(), || {
                [code(name(&a)), code(name(&b)), support.into(), Cell::Number(percent(confidence.number()))]
            });
        },
    )?;
    page.headline(results.count("cochange") as f64, "rules");
    page.headline(nodes.0.len() as f64, "files or members in them");
    let (graph, drawn) = links.draw(DRAWN_FILES, |node| {
        let short = name(node).split('(').next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
        (text::end(short, 26), nodes.0[node].0, nodes.0[node].1)
    })?;
    let caption = "A line joins two that often change together, and seldom apart. A dot's size is its commits, and its colour its folder.";
    page.section(
        "What changes together",
        &format!("{caption}{}", shown(drawn, nodes.0.len(), "most tightly coupled")),
        graph,
    );
    let rows = table(["When this changes", "so does this", "Commits", "Confidence"], rules.finish());
    page.section(
        "Strongest rules",
        &shown(TOP, results.count("cochange"), "highest in commits times confidence"),
        rows,
    );
    Ok(())
}

#[derive(Default)]
struct Developer {
    name: String,
    project: String,
    is_key: bool,
    /// Commits, files and links.
    counts: [f64; 3],
}

pub fn add_developers(results: &Results, page: &mut Page) -> Result<()> {
    let (mut developers, mut links) = (ByName::<Developer>::default(), Links::default());
    let columns = ["project", "developer", "name", "in_truck_factor", "commits", "files", "degree"];
    results.each("developers", columns, |[project, developer, name, is_key, counts @ ..]| {
        let (name, is_key, counts) = (name.text().into(), is_key.flag(), counts.map(Value::number));
        *developers.of(&node(project, developer)) =
            Developer { name, project: project.text().into(), is_key, counts };
    })?;
    results.each("links", ["project", "a", "b", "weight"], |[project, a, b, weight]| {
        links.offer(&node(project, a), &node(project, b), weight.number())
    })?;
    page.headline(developers.0.len() as f64, "developers");
    page.headline(results.count("links") as f64, "links");
    if results.count("truck_factor") == 1 {
        results.each("truck_factor", ["truck_factor"], |[factor]| {
            page.headline(factor.number(), "truck factor")
        })?;
    }
    if results.has("links") {
        let (graph, drawn) = links.draw(DRAWN_DEVELOPERS, |node| match developers.0.get(node) {
            Some(developer) => {
                (text::start(&developer.name, 22), developer.counts[0], developer.is_key.into())
            }
            None => (text::start(name(node), 22), 1.0, 0),
        })?;
        let caption = "Lines join each developer to the two with whom they share the most files. A dot's size is their commits. \
                       Those in the truck factor are orange.";
        page.section(
            "Who works with whom",
            &format!("{caption}{}", shown(drawn, developers.0.len(), "most tightly linked")),
            graph,
        );
    }
    if results.has("developers") {
        let rows = developers.top(TOP, |it| it.counts[0]).into_iter().map(|(_, it)| {
            let [commits, files, links] = it.counts.map(Cell::from);
            [
                (*it.name).into(),
                (*it.project).into(),
                commits,
                files,
                links,
                if it.is_key { "yes" } else { "" }.into(),
            ]
        });
        let rows = table(["Developer", "Project", "Commits", "Files", "Links", "In the truck factor"], rows);
        page.section("Developers", &shown(TOP, developers.0.len(), "with the most commits"), rows);
    }
    Ok(())
}
