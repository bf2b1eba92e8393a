//! The walls around a worker and all that it starts: Landlock for files and signals, [`seccomp`] for the rest.
//!
//! Neither needs privileges, and neither can be taken off again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use serde::{Deserialize, Serialize};

use super::seccomp;

/// The first that keeps signals in. It came with Linux 6.12.
const LANDLOCK: ABI = ABI::V6;

const PROGRAMS: &str = "/usr /bin /sbin /lib /lib32 /lib64 /opt /snap /nix/store";

const SYSTEM_FACTS: &str = "/dev/random /dev/urandom /proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime \
    /proc/filesystems /proc/cgroups /proc/version /proc/self /proc/sys/vm /sys/devices/system/cpu /sys/devices/system/node \
    /sys/kernel/mm /etc/ssl/certs /etc/ssl/openssl.cnf /etc/pki/ca-trust";

/// How the names in `/etc` start that programs need. The rest of it may hold secrets.
const SETTINGS: &str = "ld.so. alternatives java python perl R passwd group nsswitch.conf localtime timezone locale \
    os-release fonts mime.types gitconfig gitattributes magic hosts resolv.conf services protocols terminfo crypto-policies";

const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

const SEARCH_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Walls {
    /// Besides the system's programs.
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub network: bool,
    /// The node's own folders, which stay out of reach even where they lie inside the above.
    pub hidden: Vec<PathBuf>,
}

/// Why a sandbox cannot be enforced on this machine, if so.
pub fn fault() -> Option<String> {
    // The walls go up around that thread alone.
    let trial = std::thread::spawn(|| Walls::default().raise(&[], None, true)).join();
    trial.ok()?.err().map(|error| error.to_string())
}

impl Walls {
    fn readable(&self) -> Vec<PathBuf> {
        PROGRAMS.split(' ').map(PathBuf::from).chain(self.read.iter().chain(&self.write).cloned()).collect()
    }

    /// Whether a program there can be run from inside.
    pub fn admit(&self, path: &Path) -> bool {
        let roots = self.readable();
        path.canonicalize().is_ok_and(|path| {
            roots.iter().flat_map(|root| root.canonicalize()).any(|root| path.starts_with(root))
        })
    }

    /// What can be used inside of this process's `PATH`, and then the usual places.
    pub fn search_path(&self) -> OsString {
        let own = std::env::var_os("PATH").unwrap_or_default();
        let own = std::env::split_paths(&own).filter(|folder| self.admit(folder));
        std::env::join_paths(own.chain(std::env::split_paths(SEARCH_PATH))).unwrap_or(SEARCH_PATH.into())
    }

    /// `root`, or if something hidden is inside it, all else that is.
    fn around_hidden(&self, root: PathBuf) -> Vec<PathBuf> {
        let real = root.canonicalize().unwrap_or(root);
        let hidden: Vec<_> = self.hidden.iter().filter_map(|path| path.canonicalize().ok()).collect();
        if hidden.iter().any(|path| real.starts_with(path)) {
            return Vec::new();
        }
        if !hidden.iter().any(|path| path.starts_with(&real)) {
            return vec![real];
        }
        let inside = real.read_dir().into_iter().flatten().flatten().filter(|it| !it.path().is_symlink());
        inside.flat_map(|entry| self.around_hidden(entry.path())).collect()
    }

    /// Confines this thread and those that it starts. Unless `strict`, an old kernel does what it can.
    pub fn raise(&self, inputs: &[PathBuf], scratch: Option<&Path>, strict: bool) -> Result<()> {
        let is_needed = |entry: &std::fs::DirEntry| {
            SETTINGS
                .split_whitespace()
                .any(|start| entry.file_name().as_encoded_bytes().starts_with(start.as_bytes()))
        };
        let settings = Path::new("/etc")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(is_needed)
            .map(|it| it.path());
        let facts =
            SYSTEM_FACTS.split_whitespace().map(PathBuf::from).chain(settings).chain(inputs.iter().cloned());
        let read = self.readable().into_iter().flat_map(|root| self.around_hidden(root)).chain(facts);
        let write = self.write.iter().flat_map(|root| self.around_hidden(root.clone()));
        let write = write.chain(SINKS.map(PathBuf::from)).chain(scratch.map(PathBuf::from));
        let status = Ruleset::default()
            .handle_access(AccessFs::from_all(LANDLOCK))?
            .scope(Scope::from_all(LANDLOCK))?
            .create()?
            .add_rules(path_beneath_rules(read, AccessFs::from_read(LANDLOCK)))?
            .add_rules(path_beneath_rules(write, AccessFs::from_all(LANDLOCK)))?
            .restrict_self()?;
        let is_whole = status.ruleset == RulesetStatus::FullyEnforced;
        ensure!(is_whole || !strict, "the kernel lacks Landlock, or is older than 6.12");

        // A node that runs as root hands none of that on.
        let none = CapabilitySet::empty();
        set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        let filtered = seccomp::confine(self.network);
        if strict { filtered } else { Ok(()) }
    }
}
