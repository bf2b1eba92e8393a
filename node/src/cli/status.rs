//! `gleaner status`

use std::time::Duration;

use anyhow::Result;
use gleaner_protocol::State;
use serde_json::json;

use super::jobs;
use super::text::{has_reader, print, table};
use super::watcher::Paces;
use crate::control::client::Client;
use crate::control::{Member, Overview, Request};
use crate::home::Home;

const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// With only the jobs that are not over.
async fn look(client: &mut Client) -> Result<Overview> {
    let mut overview: Overview = client.call(Request::Overview).await?;
    overview.jobs.retain(|job| matches!(job.progress.state, State::Waiting | State::Running));
    Ok(overview)
}

pub async fn show(home: &Home, as_json: bool) -> Result<()> {
    let overview = look(&mut Client::connect(home).await?).await?;
    let jobs = Vec::from_iter(overview.jobs.iter().map(jobs::to_json));
    print(if as_json {
        format!("{:#}", json!({"nodes": overview.nodes, "jobs": jobs}))
    } else {
        text(&overview, &mut Paces::default())
    })
}

/// A terminal is drawn anew. A pipe gets each change, for as long as it has a reader.
pub async fn watch(home: &Home) -> Result<()> {
    let (mut client, mut paces, mut last) = (Client::connect(home).await?, Paces::default(), String::new());
    let terminal = console::Term::stdout();
    while has_reader() {
        let text = text(&look(&mut client).await?, &mut paces);
        if text != last {
            if terminal.is_term() {
                terminal.clear_screen()?;
            }
            print(format_args!("{text}\n"))?;
            last = text;
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
    Ok(())
}

fn text(Overview { nodes, jobs, .. }: &Overview, paces: &mut Paces) -> String {
    let row = |(index, node): (usize, &Member)| {
        let notes = [(index == 0, "this node"), (node.durable, "durable"), (node.leaving, "leaving")];
        let notes: Vec<_> =
            notes.iter().filter(|note| note.0).map(|note| note.1).chain(node.reason.as_deref()).collect();
        let address = node.addresses.first().map_or_default(ToString::to_string);
        [node.name.clone(), node.state.clone(), node.workers.to_string(), address, notes.join(", ")]
    };
    let nodes = table(["NODE", "STATE", "WORKERS", "ADDRESS", ""], nodes.iter().enumerate().map(row));
    format!(
        "{nodes}\n\n{}",
        if jobs.is_empty() { "No job is running.".into() } else { jobs::list(jobs, paces) }
    )
}
