//! What commands and their node say to each other over the control socket.
//!
//! The node opens with a [`Hello`]. It answers each [`Request`] with a `Result<T, String>`, where the
//! request says what `T` is. Paths never cross: the command reads inputs and writes results itself.

pub mod client;
mod collect;
pub mod rights;
pub mod server;
mod submit;
mod watch;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use gleaner_analyses::folder::Span;
use gleaner_protocol::{Indices, Job, JobId, PlanId, Progress, Route};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::cluster::policy::Needs;
use crate::manifest::Bundle;
use crate::outcome::Outcome;
use crate::owner::Pause;

/// Rises with any change here that an older node or command would misread.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Hello {
    version: u32,
    engine: String,
    /// Its process id, by which it can be stopped if it speaks another version.
    process: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gives an [`Overview`].
    Overview,
    /// Gives whether there is another member, once there is or after a short wait.
    Company,
    /// Gives the id of the job whose id starts so.
    Find(String),
    /// The next input of a job to come. Gives whether it is lacking: then its chunks follow, as
    /// `ByteBuf`s, and are answered with `()`.
    Input(Bundle),
    /// The inputs of a local run, which are read where they are. Gives `()`.
    Lend(Vec<PathBuf>),
    /// A wave of a new job, on the inputs since the last. Gives the job's id, and how many of its tasks are done
    /// already. If the command hangs up before its last wave, the job is forgotten.
    Submit(Box<Submission>),
    /// Gives [`Copies`] once the job is on as many other nodes as it can be.
    Spread(JobId),
    /// Gives [`Delivery`]s, up to the one that says it is finished.
    Collect { job: JobId, partial: bool },
    /// Gives a [`Sighting`] of the tasks that are done, and not among those `seen`.
    Watch { job: JobId, seen: Seen, max_failures: usize },
    /// The result is safe in the user's folder. Gives `()`.
    Collected(JobId),
    /// Gives the job's [`Progress`] before.
    Cancel(JobId),
    /// Gives `()`.
    Forget(JobId),
    /// Gives the number of last copies each time that changes. The node hangs up when it has left.
    Leave,
    /// Gives `()` when the workers are frozen, or free again.
    Pause(Pause),
}

#[derive(Serialize, Deserialize)]
pub struct Submission {
    /// The node fills in the submitter, the counts and the terms.
    pub job: Job,
    pub spec: ByteBuf,
    pub routes: Vec<(Route, u32)>,
    /// Of a job that runs a tool.
    pub needs: Option<Needs>,
    pub cache: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Overview {
    /// The node that was asked comes first.
    pub nodes: Vec<Member>,
    /// Oldest first.
    pub jobs: Vec<Standing>,
    /// By which other nodes can know the jobs of this one's user.
    pub key: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub state: String,
    pub workers: u32,
    /// Why it takes less work than it could. Each completes "this node".
    pub reason: Option<String>,
    pub engine: String,
    pub durable: bool,
    pub leaving: bool,
    pub addresses: Vec<SocketAddr>,
}

#[derive(Serialize, Deserialize)]
pub struct Standing {
    pub id: JobId,
    pub job: Job,
    pub progress: Progress,
    pub collected: bool,
    /// Why nodes sit it out, by their names.
    #[serde(default)]
    pub refusals: BTreeMap<String, String>,
}

/// Tasks by their wave and their stage's plan.
pub type Seen = BTreeMap<(JobId, PlanId), Indices>;

#[derive(Serialize, Deserialize)]
pub struct Sighting {
    /// With the new ones.
    pub seen: Seen,
    pub spans: Vec<Span>,
    /// Each is an item and a reason.
    pub failures: Vec<[String; 2]>,
}

#[derive(Serialize, Deserialize)]
pub struct Copies {
    pub made: u32,
    /// The other nodes that are up.
    pub others: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Delivery {
    Progress(Progress),
    /// The job's encoded spec. Whatever outcomes came before are void.
    Start(ByteBuf),
    /// In the order of their waves, stages and tasks, with their rows alone.
    Outcomes(Vec<(u32, Outcome)>),
    /// These come ahead of their turn, and are to be put aside until they are recalled.
    Early(Vec<(u32, Outcome)>),
    Recall(Indices),
    /// No more outcomes of the inputs so far will come.
    NextWave,
    /// A piece of the attachment of an outcome that is yet to come.
    Attachment {
        task: u32,
        offset: u64,
        bytes: ByteBuf,
    },
    /// A job has `failed` if it was stopped because its first tasks all did.
    Finished {
        whole: bool,
        failed: bool,
    },
}
