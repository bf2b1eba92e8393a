//! `gleaner status`

use anyhow::Result;
use gleaner_protocol::State;
use serde_json::json;

use super::jobs;
use super::text::{print, table};
use crate::control::client::Client;
use crate::control::{Member, Overview, Request};
use crate::home::Home;

pub async fn show(home: &Home, as_json: bool) -> Result<()> {
    let Overview { nodes, mut jobs, .. } = Client::connect(home).await?.call(Request::Overview).await?;
    jobs.retain(|job| matches!(job.progress.state, State::Waiting | State::Running));
    if as_json {
        let jobs: Vec<_> = jobs.iter().map(jobs::to_json).collect();
        return print(format!("{:#}", json!({"nodes": nodes, "jobs": jobs})));
    }
    let row = |(index, node): (usize, &Member)| {
        let notes = [(index == 0, "this node"), (node.durable, "durable"), (node.leaving, "leaving")];
        let notes: Vec<_> =
            notes.iter().filter(|note| note.0).map(|note| note.1).chain(node.reason.as_deref()).collect();
        let address = node.addresses.first().map(ToString::to_string).unwrap_or_default();
        [node.name.clone(), node.state.clone(), node.workers.to_string(), address, notes.join(", ")]
    };
    print(table(["NODE", "STATE", "WORKERS", "ADDRESS", ""], nodes.iter().enumerate().map(row)))?;
    print(if jobs.is_empty() { "\nNo job is running.".into() } else { format!("\n{}", jobs::list(&jobs)) })
}
