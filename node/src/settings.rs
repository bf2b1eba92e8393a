//! A node's options. Each is a flag of `init` and `join`, and a key in `config.toml`.

use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::home::{Home, read_text, write_private};
use crate::network::port::DEFAULT_PORT;
use crate::workers::pool::Terms;

pub const MAX_WORKERS: u32 = 1024;
const MAX_NAME_BYTES: usize = 64;

/// A worker may have this much even where its share of the machine is less.
const LEAST_MEMORY_MIB: u64 = 2048;

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Node options (each is also a key in config.toml)")]
pub struct Settings {
    /// Stay in the foreground and log to stderr; Ctrl-C or SIGTERM means `leave`
    #[arg(long)]
    #[serde(skip_serializing)]
    pub foreground: bool,
    /// What other nodes call this one [default: the host name]
    #[arg(long)]
    name: Option<String>,
    /// Where to listen; port 0 picks one, and a loopback address turns mDNS off [default: 0.0.0.0:7645]
    #[arg(long, value_name = "IP:PORT")]
    pub listen: Option<SocketAddr>,
    /// A member to connect to, where mDNS does not reach; may be repeated
    #[arg(long, value_name = "HOST:PORT")]
    #[serde(alias = "peers", deserialize_with = "one_or_many")]
    peer: Vec<String>,
    /// How many tasks to run at once; 0 only submits and stores [default: one a core]
    #[arg(long, value_name = "N")]
    workers: Option<u32>,
    /// The most memory for one worker, in MiB [default: its share of the machine, at least 2048]
    #[arg(long, value_name = "MIB")]
    #[serde(alias = "worker-memory")]
    worker_memory: Option<NonZeroU64>,
    /// Nobody sits at this machine: do not watch for an owner
    #[arg(long)]
    pub dedicated: bool,
    /// This disk is not wiped, so keep copies here first
    #[arg(long)]
    pub durable: bool,
    /// Run other members' tools
    #[arg(long)]
    #[serde(alias = "allow-exec")]
    pub allow_exec: bool,
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected \"HOST:PORT\", or a list of such")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    })
}

impl Settings {
    pub fn configured(home: &Home) -> Result<Self> {
        Self::load(&home.config.join("config.toml"))
    }

    /// The flags with which the node was last started.
    pub fn remembered(home: &Home) -> Result<Self> {
        Self::load(&memory(home))
    }

    pub fn remember(&self, home: &Home) -> Result<()> {
        write_private(&memory(home), &toml::to_string(self)?)
    }

    fn load(path: &Path) -> Result<Self> {
        let settings = toml::from_str(&read_text(path)?.unwrap_or_default()).map_err(anyhow::Error::from);
        settings.and_then(Self::checked).with_context(|| path.display().to_string())
    }

    pub fn checked(self) -> Result<Self> {
        let name = self.name.as_deref().unwrap_or("-");
        ensure!(
            (1..=MAX_NAME_BYTES).contains(&name.trim().len()) && !name.contains(char::is_control),
            "the name {name:?} will not do. Give one of 1 to {MAX_NAME_BYTES} bytes, on one line"
        );
        ensure!(self.workers.unwrap_or(0) <= MAX_WORKERS, "workers is past the limit of {MAX_WORKERS}");
        for (given, peer) in self.peer.iter().zip(self.peers()) {
            let is_whole = peer
                .rsplit_once(':')
                .is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
            ensure!(is_whole, "the peer {given:?} is no address. Give it as HOST:PORT");
        }
        Ok(self)
    }

    pub fn has_flags(&self) -> bool {
        *self != Self { foreground: self.foreground, ..Self::default() }
    }

    /// Where these say nothing, `other` does.
    pub fn or(self, other: Self) -> Self {
        Self {
            foreground: self.foreground || other.foreground,
            name: self.name.or(other.name),
            listen: self.listen.or(other.listen),
            peer: [self.peer, other.peer].concat(),
            workers: self.workers.or(other.workers),
            worker_memory: self.worker_memory.or(other.worker_memory),
            dedicated: self.dedicated || other.dedicated,
            durable: self.durable || other.durable,
            allow_exec: self.allow_exec || other.allow_exec,
        }
    }

    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into())
    }

    pub fn workers(&self) -> u32 {
        self.workers.unwrap_or_else(cores)
    }

    /// Each has a port.
    pub fn peers(&self) -> impl Iterator<Item = String> {
        self.peer.iter().map(|peer| match peer.parse::<IpAddr>() {
            Ok(ip) => SocketAddr::new(ip, DEFAULT_PORT).to_string(),
            Err(_) if peer.contains(':') => peer.clone(),
            Err(_) => format!("{peer}:{DEFAULT_PORT}"),
        })
    }

    pub fn terms(&self, workers: u32, polite: bool) -> Terms {
        let share = || {
            let memory =
                sysinfo::RefreshKind::nothing().with_memory(sysinfo::MemoryRefreshKind::nothing().with_ram());
            let total = sysinfo::System::new_with_specifics(memory).map_or(0, |system| system.total_memory());
            LEAST_MEMORY_MIB.max((total >> 20) / u64::from(workers + 1))
        };
        Terms { memory_mib: self.worker_memory.map_or_else(share, NonZeroU64::get), polite }
    }
}

/// Those that this process may use.
pub fn cores() -> u32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
}

fn memory(home: &Home) -> PathBuf {
    home.state.join("flags.toml")
}
