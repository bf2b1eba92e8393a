//! Which jobs a node takes part in, and on what terms.

use std::path::Path;

use anyhow::{Context, Result};
use data_encoding::BASE32_NOPAD;
use gleaner_analyses::ENGINE;
use gleaner_analyses::exec::find_program;
use gleaner_protocol::{Job, JobId, decode, encode};
use libp2p::identity::ed25519::{Keypair, PublicKey, SecretKey};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::home::{Home, read_text, write_private};
use crate::manifest::Hash;
use crate::os::sandbox::{self, Walls};
use crate::settings::Settings;
use crate::workers::Terms;

/// Unless the owner has set a limit, one task may have this much even where its share is less.
const LEAST_MEMORY_MIB: u64 = 2048;

/// What a node needs to know of a job before it fetches anything. It travels as [`Job::terms`].
#[derive(Default, Serialize, Deserialize)]
pub struct Demands {
    pub manifest: Hash,
    pub tool: Option<Needs>,
    /// The submitter is the user as whom the node runs, and not another who shares it.
    is_by_keeper: bool,
    /// The key of the node that took the job, and its signature of the above and the id.
    signed: Option<(ByteBuf, ByteBuf)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Needs {
    pub programs: Vec<String>,
    /// Where to look for them, if the job says.
    pub search_path: Option<String>,
    /// Set if the job ships machine code.
    pub platform: Option<String>,
    pub memory_mib: Option<u64>,
    pub cpus: Option<u32>,
}

pub fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

impl Demands {
    pub fn of(job: &Job) -> Option<Self> {
        decode(&job.terms).ok()
    }

    fn pledge(&self, job: JobId) -> Vec<u8> {
        encode(&("gleaner job", job, self.manifest, &self.tool, self.is_by_keeper))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Member,
    /// It runs its user's job on the user's files.
    Local,
    /// It runs its user's job as another member would.
    Rehearsal,
}

pub struct Policy {
    pub role: Role,
    workers: u32,
    memory_mib: u64,
    least_memory_mib: u64,
    allows_tools: bool,
    /// None if the owner has opted out.
    walls: Option<Walls>,
    sandbox_fault: std::sync::OnceLock<Option<String>>,
    key: Option<Keypair>,
    trusted: Vec<String>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Verdict {
    /// It completes "this node".
    pub refusal: Option<String>,
    /// How many workers one task takes.
    pub weight: u32,
    /// The job was submitted here.
    pub is_from_here: bool,
    pub terms: Terms,
}

impl Policy {
    pub fn new(home: &Home, settings: &Settings, role: Role, workers: u32) -> Result<Self> {
        let memory_mib = settings.memory_mib(role == Role::Member && !settings.dedicated);
        Ok(Self {
            role,
            workers,
            memory_mib,
            least_memory_mib: if settings.memory.is_some() { 0 } else { LEAST_MEMORY_MIB.min(memory_mib) },
            allows_tools: settings.allow_exec || role == Role::Rehearsal,
            walls: (!settings.no_sandbox && role != Role::Local).then(|| settings.walls(home)),
            sandbox_fault: Default::default(),
            key: (role == Role::Member).then(|| own_key(home)).transpose()?,
            trusted: settings.trust.clone(),
        })
    }

    /// What another node must be told to trust, to take this one's jobs for its own user's.
    pub fn public_key(&self) -> Option<String> {
        self.key.as_ref().map(|key| spell(&key.public().to_bytes()))
    }

    pub fn demands(&self, job: JobId, manifest: Hash, tool: Option<Needs>, is_by_keeper: bool) -> Demands {
        let demands = Demands { manifest, tool, is_by_keeper, signed: None };
        let sign =
            |key: &Keypair| (key.public().to_bytes().to_vec().into(), key.sign(&demands.pledge(job)).into());
        Demands { signed: self.key.as_ref().map(sign), ..demands }
    }

    pub fn judge(&self, id: JobId, job: &Job) -> Verdict {
        let Some(demands) = Demands::of(job).filter(|_| job.engine == ENGINE) else {
            return Verdict {
                refusal: Some("runs another build of Gleaner than the submitter".into()),
                ..Verdict::default()
            };
        };
        let is_valid = |(key, signature): &&(ByteBuf, ByteBuf)| {
            PublicKey::try_from_bytes(key).is_ok_and(|key| key.verify(&demands.pledge(id), signature))
        };
        let signer = demands.signed.as_ref().filter(is_valid).map(|(key, _)| spell(key));
        let is_from_here = signer.is_some() && signer == self.public_key();
        let is_own =
            self.role == Role::Local || is_from_here || signer.is_some_and(|key| self.trusted.contains(&key));

        let (needs, runs_tools) = (demands.tool.clone().unwrap_or_default(), demands.tool.is_some());
        let walls = self.walls.clone().filter(|_| !(is_own && demands.is_by_keeper && runs_tools));
        let search_path =
            walls.as_ref().map_or_else(|| std::env::var_os("PATH").unwrap_or_default(), Walls::search_path);
        let share = (self.memory_mib / u64::from(self.workers.max(1))).max(1);
        let by_memory = needs.memory_mib.map_or(1, |mib| mib.div_ceil(share).min(self.workers.into()) as u32);
        let weight = needs.cpus.unwrap_or(1).max(by_memory);
        let terms = Terms {
            is_polite: self.role == Role::Member,
            is_own,
            runs_tools,
            search_path: (self.role != Role::Local).then(|| search_path.clone()),
            walls,
            memory_mib: needs
                .memory_mib
                .unwrap_or(share.saturating_mul(weight.into()).max(self.least_memory_mib)),
            cpus: needs.cpus,
        };
        let search_path = needs.search_path.clone().map_or(search_path, Into::into);
        let refusal = runs_tools.then(|| self.refusal(&needs, &terms, &search_path)).flatten();
        Verdict { refusal, weight, is_from_here, terms }
    }

    fn refusal(&self, needs: &Needs, terms: &Terms, search_path: &std::ffi::OsStr) -> Option<String> {
        if !terms.is_own && !self.allows_tools {
            return Some("runs no other member's tools, as it was started without --allow-exec".into());
        }
        if let Some(fault) =
            terms.walls.as_ref().and_then(|_| self.sandbox_fault.get_or_init(sandbox::fault).as_ref())
        {
            return Some(format!("has no sandbox ({fault}), and was started without --no-sandbox"));
        }
        let is_admitted = |path: &Path| terms.walls.as_ref().is_none_or(|walls| walls.admit(path));
        let lacks = |program: &&String| {
            find_program(program.as_ref(), search_path).is_none_or(|path| !is_admitted(&path))
        };
        if let Some(program) = needs.programs.iter().find(lacks) {
            return Some(format!(
                "lacks the program `{program}`{}",
                if terms.walls.is_some() { " in its sandbox" } else { "" }
            ));
        }
        let (memory, workers) = (self.memory_mib, self.workers);
        let faults = [
            needs
                .platform
                .as_ref()
                .filter(|it| **it != platform())
                .map(|it| format!("is {}, and the job is for {it}", platform())),
            needs
                .memory_mib
                .filter(|mib| *mib > memory)
                .map(|mib| format!("has {memory} MiB of memory for tasks, not {mib}")),
            needs
                .cpus
                .filter(|cpus| *cpus > workers)
                .map(|cpus| format!("has {workers} workers, and a task needs {cpus} cpus")),
        ];
        faults.into_iter().flatten().next()
    }
}

fn spell(bytes: &[u8]) -> String {
    BASE32_NOPAD.encode(bytes).to_ascii_lowercase()
}

/// It is in the state, so machines that share their config do not share it.
fn own_key(home: &Home) -> Result<Keypair> {
    let path = home.state.join("owner.key");
    let read =
        |text: String| SecretKey::try_from_bytes(BASE32_NOPAD.decode(text.trim().as_bytes()).ok()?).ok();
    if let Some(key) = read_text(&path)?.and_then(read) {
        return Ok(key.into());
    }
    let key = SecretKey::generate();
    write_private(&path, &BASE32_NOPAD.encode(key.as_ref())).context("cannot make this node's key")?;
    Ok(key.into())
}
