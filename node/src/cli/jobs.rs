//! `gleaner jobs`, `cancel` and `forget`

use anyhow::{Context, Result};
use gleaner_protocol::{JobId, Progress, State};
use serde_json::{Value, json};

use super::text::{count, name, note, plain, print, table};
use super::watcher::Paces;
use crate::control::client::Client;
use crate::control::{Overview, Request, Standing};
use crate::home::Home;

/// Connects, and finds the job whose id starts with `start`.
pub async fn find(home: &Home, start: String) -> Result<(Client, JobId)> {
    let mut client = Client::connect(home).await?;
    let job = client.call(Request::Find(start)).await?;
    Ok((client, job))
}

pub async fn show(home: &Home, start: Option<String>, as_json: bool) -> Result<()> {
    let Some(start) = start else {
        let Overview { jobs, .. } = Client::connect(home).await?.call(Request::Overview).await?;
        return print(match (as_json, jobs.is_empty()) {
            (true, _) => format!("{:#}", Value::from_iter(jobs.iter().map(to_json))),
            (false, true) => "There are no jobs.".into(),
            (false, false) => list(&jobs, &mut Paces::default()),
        });
    };
    let (mut client, id) = find(home, start).await?;
    let Overview { jobs, .. } = client.call(Request::Overview).await?;
    let job = jobs.iter().find(|job| job.id == id).with_context(|| format!("job {id} was forgotten"))?;
    print(if as_json { format!("{:#}", to_json(job)) } else { detail(job) })
}

pub async fn cancel(home: &Home, start: String) -> Result<()> {
    let (mut client, job) = find(home, start).await?;
    let before: Option<Progress> = client.call(Request::Cancel(job)).await?;
    note(match before.with_context(|| format!("job {job} was forgotten"))?.state {
        State::Done | State::Failed => {
            format!("Job {job} is over already. `gleaner forget {job}` frees its space.")
        }
        _ => {
            format!("Job {job} is cancelled. `gleaner collect {job} --partial -o OUT` writes what was done.")
        }
    });
    Ok(())
}

pub async fn forget(home: &Home, start: String) -> Result<()> {
    let (mut client, job) = find(home, start).await?;
    client.call::<()>(Request::Forget(job)).await?;
    note(format!("Job {job} is forgotten. Each node deletes its share when it hears of that."));
    Ok(())
}

pub fn to_json(Standing { id, job, progress, collected, .. }: &Standing) -> Value {
    json!({
        "id": id.to_string(),
        "analysis": job.analysis,
        "state": progress.state,
        "reason": progress.reason,
        "tasks": {"total": progress.total, "done": progress.done, "failed": progress.failed},
        "durable_tasks": progress.durable,
        "stage": progress.stage + 1,
        "stages": job.stages,
        "title": job.title,
        "submitter": job.submitter,
        "submitted": time(job.submitted),
        "collected": collected,
        "copies": progress.copies,
    })
}

pub fn list(jobs: &[Standing], paces: &mut Paces) -> String {
    let row = |standing @ Standing { id, job, progress, .. }: &Standing| {
        let left = paces.time_left(standing).map_or_default(|left| format!(", time left: {left}"));
        let reason = progress.reason.as_ref().map_or_default(|reason| format!(": {reason}"));
        let tasks = format!("{}/{}", progress.done, progress.total);
        [
            id.to_string(),
            job.analysis.clone(),
            job.title.clone(),
            time(job.submitted),
            tasks,
            name(progress.state) + &reason + &left,
        ]
    };
    table(["JOB", "ANALYSIS", "INPUT", "SUBMITTED", "TASKS", "STATE"], jobs.iter().map(row))
}

fn detail(Standing { id, job, progress, collected, .. }: &Standing) -> String {
    let Progress { total, done, failed, stage, copies, .. } = progress;
    let lines = [
        ("Job", Some(id.to_string())),
        ("Analysis", Some(format!("{} of {}", job.analysis, job.title))),
        ("Submitted", Some(format!("{} by {}", time(job.submitted), job.submitter))),
        ("State", Some(name(progress.state))),
        ("Reason", progress.reason.clone()),
        ("Stage", Some(format!("{} of {}", stage + 1, job.stages))),
        ("Tasks", Some(format!("{done} of {total} done, {failed} with failed items"))),
        (
            "Input",
            Some(format!(
                "on {}{}",
                if *copies < 2 { "" } else { "at least " },
                count(*copies, "other node")
            )),
        ),
        (
            "Collected",
            Some(if *collected { "yes".into() } else { format!("no: gleaner collect {id} -o OUT") }),
        ),
    ];
    let lines = lines.into_iter().filter_map(|(label, text)| Some(format!("{label:10} {}", plain(&text?))));
    lines.collect::<Vec<_>>().join("\n")
}

fn time(seconds: u64) -> String {
    jiff::Timestamp::from_second(seconds as i64).unwrap_or_default().to_string()
}
