//! The walls around a worker and all that it starts: Landlock for files and signals, seccomp for the rest.
//!
//! Neither needs privileges, and neither can be taken off again.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
};
use serde::{Deserialize, Serialize};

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

/// Calls that are newer than `libc`'s tables, and have one number on every architecture.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
const FILE_SETATTR: i64 = 469;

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
        let filtered = filter(self.refused_calls()?, libc::EPERM).and_then(|()| filter(idle_calls()?, 0));
        if strict { filtered } else { Ok(()) }
    }

    fn refused_calls(&self) -> Result<Calls> {
        use libc::*;
        let always = [
            SYS_ptrace,
            SYS_process_vm_readv,
            SYS_process_vm_writev,
            SYS_pidfd_getfd,
            SYS_process_madvise,
            SYS_io_uring_setup,
            SYS_bpf,
            SYS_perf_event_open,
            SYS_userfaultfd,
            SYS_unshare,
            SYS_setns,
            SYS_mount,
            SYS_keyctl,
            SYS_add_key,
            SYS_request_key,
            SYS_syslog,
            SYS_inotify_add_watch,
            SYS_fanotify_init,
            SYS_shmget,
            SYS_shmat,
            SYS_shmctl,
            SYS_semget,
            SYS_semop,
            SYS_semtimedop,
            SYS_semctl,
            SYS_msgget,
            SYS_msgsnd,
            SYS_msgrcv,
            SYS_msgctl,
            SYS_mq_open,
            SYS_mq_unlink,
            SYS_ioprio_set,
            SYS_sched_setscheduler,
            SYS_sched_setattr,
            SYS_sched_setparam,
            SYS_migrate_pages,
            SYS_move_pages,
        ];
        let mut calls = Calls::from(always.map(|call| (call, Vec::new())));
        // A Unix socket could reach the node, and a pair for datagrams can send anywhere.
        let internet = [AF_INET, AF_INET6].map(|family| (0, Ne, family));
        calls.insert(SYS_socket, if self.network { vec![when(&internet)?] } else { Vec::new() });
        let unconnected = [SOCK_DGRAM, SOCK_RAW].map(|kind| when(&[(1, MaskedEq(0xf), kind)]));
        calls.insert(SYS_socketpair, unconnected.into_iter().collect::<Result<_>>()?);
        // These are left to a process that means itself.
        calls.insert(SYS_prlimit64, vec![when(&[(0, Ne, 0)])?]);
        calls.insert(SYS_sched_setaffinity, vec![when(&[(0, Ne, 0)])?]);
        calls.insert(SYS_setpriority, vec![when(&[(0, Ne, 0)])?, when(&[(1, Ne, 0)])?]);
        calls.insert(SYS_ioctl, vec![when(&[(1, Eq, TIOCSTI as i32)])?]);
        Ok(calls)
    }
}

/// For each system call, the cases in which it is caught. With none it always is.
type Calls = BTreeMap<i64, Vec<SeccompRule>>;

/// Landlock does not guard a file's mode, owner or times. To refuse these calls would break git and tar,
/// so they succeed and do nothing. Their forms for open files work.
fn idle_calls() -> Result<Calls> {
    use libc::*;
    let by_path = [
        SYS_fchmodat,
        FCHMODAT2,
        SYS_fchownat,
        SYS_setxattr,
        SYS_lsetxattr,
        SYS_removexattr,
        SYS_lremovexattr,
        SETXATTRAT,
        REMOVEXATTRAT,
        FILE_SETATTR,
    ];
    let mut calls = Calls::from(by_path.map(|call| (call, Vec::new())));
    #[cfg(target_arch = "x86_64")]
    calls.extend(
        [SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat]
            .map(|call| (call, Vec::new())),
    );
    let has_path = SeccompCondition::new(1, SeccompCmpArgLen::Qword, Ne, 0)?;
    calls.insert(SYS_utimensat, vec![SeccompRule::new(vec![has_path])?]);
    Ok(calls)
}

/// Each condition is on an `int` argument.
fn when(conditions: &[(u8, SeccompCmpOp, i32)]) -> Result<SeccompRule> {
    let condition = |(at, test, value): &(u8, SeccompCmpOp, i32)| {
        SeccompCondition::new(*at, SeccompCmpArgLen::Dword, test.clone(), *value as u64)
    };
    Ok(SeccompRule::new(conditions.iter().map(condition).collect::<Result<_, _>>()?)?)
}

fn filter(mut calls: Calls, errno: i32) -> Result<()> {
    if cfg!(target_arch = "x86_64") {
        // The x32 interface has each call again under this bit, some with numbers of their own from 512 on.
        const X32: i64 = 0x4000_0000;
        let numbers: Vec<_> = calls.keys().copied().chain(512..548).collect();
        calls.extend(numbers.into_iter().map(|number| (number | X32, Vec::new())));
    }
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, SeccompAction::Errno(errno as u32), architecture)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
