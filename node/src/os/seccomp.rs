//! The system calls that the [sandbox](super::sandbox) refuses, or turns into nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
};

/// Calls that are newer than `libc`'s tables, and have one number on every architecture.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
const FILE_SETATTR: i64 = 469;

/// For each system call, the cases in which it is caught. With none it always is.
type Calls = BTreeMap<i64, Vec<SeccompRule>>;

/// Confines this thread and those that it starts.
pub fn confine(allows_network: bool) -> Result<()> {
    filter(refused_calls(allows_network)?, libc::EPERM)?;
    filter(idle_calls()?, 0)
}

fn refused_calls(allows_network: bool) -> Result<Calls> {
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
    calls.insert(SYS_socket, if allows_network { vec![when(&internet)?] } else { Vec::new() });
    let unconnected = [SOCK_DGRAM, SOCK_RAW].map(|kind| when(&[(1, MaskedEq(0xf), kind)]));
    calls.insert(SYS_socketpair, unconnected.into_iter().collect::<Result<_>>()?);
    // These are left to a process that means itself.
    calls.insert(SYS_prlimit64, vec![when(&[(0, Ne, 0)])?]);
    calls.insert(SYS_sched_setaffinity, vec![when(&[(0, Ne, 0)])?]);
    calls.insert(SYS_setpriority, vec![when(&[(0, Ne, 0)])?, when(&[(1, Ne, 0)])?]);
    calls.insert(SYS_ioctl, vec![when(&[(1, Eq, TIOCSTI as i32)])?]);
    Ok(calls)
}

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

/// Makes these calls end at once with `errno`, which is success if it is 0.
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
