//! A node's options. Each is a flag of `init` and `join`, and a key in `config.toml`.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::home::{Home, read_text, write_private};
use crate::network::port::DEFAULT_PORT;
use crate::os::sandbox::Walls;
use crate::owner::Watch;
use crate::owner::hours::Hours;
use crate::values::{Memory, Size, Span, from_toml, one_or_many};

pub const MAX_WORKERS: u32 = 1024;
const MAX_NAME_BYTES: usize = 64;
const QUIET_TIME: Duration = Duration::from_secs(300);
const FREEZE_TIME: Duration = Duration::from_secs(60);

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
    #[serde(alias = "cores")]
    workers: Option<u32>,
    /// The most memory for all workers together [default: half of the machine's, or 90% if dedicated]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<Memory>,
    /// The most disk space for the store and the cache [default: all but a reserve]
    #[arg(long, value_name = "SIZE")]
    pub disk: Option<Memory>,
    /// The most data to send and receive each second, such as 10M [default: no limit]
    #[arg(long, value_name = "SIZE")]
    pub bandwidth: Option<Size>,
    /// Work only then, such as "Mon-Fri 18:00-08:00"; may be repeated [default: at any time]
    #[arg(long)]
    #[serde(deserialize_with = "one_or_many")]
    hours: Vec<Hours>,
    /// Work when nobody has typed for so long [default: 5m]
    #[arg(long, value_name = "TIME")]
    quiet: Option<Span>,
    /// Give frozen tasks up when the owner has stayed for so long [default: 1m]
    #[arg(long, value_name = "TIME")]
    #[serde(alias = "freeze-for")]
    freeze_for: Option<Span>,
    /// Nobody sits at this machine: do not watch for an owner
    #[arg(long)]
    pub dedicated: bool,
    /// This disk is not wiped, so keep copies here first
    #[arg(long)]
    pub durable: bool,
    /// Run other members' tools, in a sandbox
    #[arg(long)]
    #[serde(alias = "allow-exec")]
    pub allow_exec: bool,
    /// Let tools in the sandbox read this, and run programs in it; may be repeated
    #[arg(long, value_name = "PATH")]
    #[serde(alias = "sandbox-read", deserialize_with = "one_or_many")]
    sandbox_read: Vec<PathBuf>,
    /// Let tools in the sandbox write here; may be repeated
    #[arg(long, value_name = "PATH")]
    #[serde(alias = "sandbox-write", deserialize_with = "one_or_many")]
    sandbox_write: Vec<PathBuf>,
    /// Let tools in the sandbox use the network
    #[arg(long)]
    #[serde(alias = "sandbox-network")]
    sandbox_network: bool,
    /// Run other members' tools with all the rights of this user
    #[arg(long)]
    #[serde(alias = "no-sandbox")]
    pub no_sandbox: bool,
    /// Treat the jobs of the node with this key, which `gleaner doctor` shows, as this user's own
    #[arg(long, value_name = "KEY")]
    #[serde(deserialize_with = "one_or_many")]
    pub trust: Vec<String>,
    /// Share the node: all at this machine may pause it and see its state, and this group may submit
    #[arg(long, value_name = "GROUP")]
    pub group: Option<String>,
    /// Leave when there has been no work for so long
    #[arg(long, value_name = "TIME")]
    #[serde(alias = "leave-when-idle")]
    pub leave_when_idle: Option<Span>,
}

impl Settings {
    pub fn configured(home: &Home) -> Result<Self> {
        Self::load(&home.config_file())
    }

    /// The flags with which the node was last started, over the config file.
    pub fn current(home: &Home) -> Result<Self> {
        Self::load(&flags_file(home))?.or(Self::configured(home)?)
    }

    pub fn remember(&self, home: &Home) -> Result<()> {
        write_private(&flags_file(home), &toml::to_string(self)?)
    }

    fn load(path: &Path) -> Result<Self> {
        from_toml(&read_text(path)?.unwrap_or_default())
            .and_then(Self::checked)
            .with_context(|| path.display().to_string())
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
        for path in self.sandbox_read.iter().chain(&self.sandbox_write) {
            ensure!(path.is_absolute(), "the sandbox needs whole paths, and {} is none", path.display());
        }
        Ok(self)
    }

    pub fn has_flags(&self) -> bool {
        *self != Self { foreground: self.foreground, ..Self::default() }
    }

    /// Where these say nothing, `other` does.
    pub fn or(self, other: Self) -> Result<Self> {
        Ok(Self { foreground: self.foreground || other.foreground, ..crate::values::overlay(&self, &other)? })
    }

    pub fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| rustix::system::uname().nodename().to_string_lossy().into())
    }

    pub fn workers(&self) -> u32 {
        self.workers.unwrap_or_else(|| gleaner_analyses::cores() as u32)
    }

    /// Each has a port.
    pub fn peers(&self) -> impl Iterator<Item = String> {
        self.peer.iter().map(|peer| match peer.parse::<IpAddr>() {
            Ok(ip) => SocketAddr::new(ip, DEFAULT_PORT).to_string(),
            Err(_) if peer.contains(':') => peer.clone(),
            Err(_) => format!("{peer}:{DEFAULT_PORT}"),
        })
    }

    /// For all workers together. A machine that is `shared` with its owner gives less.
    pub fn memory_mib(&self, shared: bool) -> u64 {
        let share = || {
            let memory =
                sysinfo::RefreshKind::nothing().with_memory(sysinfo::MemoryRefreshKind::nothing().with_ram());
            let total =
                sysinfo::System::new_with_specifics(memory).map_or(u64::MAX, |system| system.total_memory());
            total / 10 * if shared { 5 } else { 9 }
        };
        self.memory.map_or_else(share, |memory| memory.0) >> 20
    }

    pub fn walls(&self, home: &Home) -> Walls {
        let hidden = vec![home.config.clone(), home.state.clone()];
        Walls {
            read: self.sandbox_read.clone(),
            write: self.sandbox_write.clone(),
            network: self.sandbox_network,
            hidden,
        }
    }

    pub fn watch(&self) -> Result<Watch> {
        let quiet = (!self.dedicated).then(|| self.quiet.map_or(QUIET_TIME, |span| span.0));
        Watch::new(quiet, self.hours.clone(), self.freeze_for.map_or(FREEZE_TIME, |span| span.0))
    }
}

fn flags_file(home: &Home) -> PathBuf {
    home.state.join("flags.toml")
}
