//! Restricts the calling thread for good, with Landlock and seccomp.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope,
    path_beneath_rules,
};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::Guards;

/// The first version that covers truncation.
const FILES_ABI: ABI = ABI::V3;

/// Merely opening another device can act on it.
const READABLE_DEVICES: [&str; 3] = ["/dev/zero", "/dev/random", "/dev/urandom"];

#[rustfmt::skip]
mod calls {
    use libc::*;

    /// These read, or act only on the process and on what it has open.
    pub const HARMLESS: &[i64] = &[
        SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_lseek,
        SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_ftruncate, SYS_fsync, SYS_fdatasync,
        SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat,
        SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask,
        SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_memfd_create,
        SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_membarrier, SYS_sched_yield,
        SYS_sched_getaffinity, SYS_getcpu, SYS_wait4, SYS_waitid, SYS_exit, SYS_exit_group, SYS_restart_syscall,
        SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
        SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_tgkill,
        SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_times,
        SYS_getitimer, SYS_setitimer, SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
        SYS_eventfd2, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getuid, SYS_geteuid, SYS_getgid,
        SYS_getegid, SYS_getrusage, SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_seccomp,
    ];

    /// Starting the program needs these, and `focal_guard.c` then forbids them.
    pub const STARTING: &[i64] = &[SYS_execve, SYS_socketpair, SYS_recvfrom, SYS_capset];

    /// Landlock keeps these to the scratch folder.
    pub const CHANGING: &[i64] = &[SYS_truncate, SYS_mkdirat, SYS_unlinkat, SYS_renameat, SYS_renameat2, SYS_linkat, SYS_symlinkat];

    #[cfg(target_arch = "x86_64")]
    pub const OLD_HARMLESS: &[i64] = &[
        SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_getdents, SYS_dup2, SYS_pipe, SYS_poll, SYS_select,
        SYS_epoll_wait, SYS_pause, SYS_alarm, SYS_time, SYS_getrlimit, SYS_setrlimit, SYS_arch_prctl,
    ];
    #[cfg(target_arch = "x86_64")]
    pub const OLD_FORKING: &[i64] = &[SYS_fork, SYS_vfork];
    #[cfg(target_arch = "x86_64")]
    pub const OLD_CHANGING: &[i64] = &[SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_link, SYS_symlink];
    /// Each with the place of its flags.
    #[cfg(target_arch = "x86_64")]
    pub const OPENING: &[(i64, u8)] = &[(SYS_openat, 2), (SYS_open, 1)];

    #[cfg(target_arch = "aarch64")]
    pub const OLD_HARMLESS: &[i64] = &[];
    #[cfg(target_arch = "aarch64")]
    pub const OLD_FORKING: &[i64] = &[];
    #[cfg(target_arch = "aarch64")]
    pub const OLD_CHANGING: &[i64] = &[];
    #[cfg(target_arch = "aarch64")]
    pub const OPENING: &[(i64, u8)] = &[(SYS_openat, 2)];
}

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// Tries each guard, and so spoils the thread.
pub(super) fn probe() -> Guards {
    let files = strict().handle_access(AccessFs::from_write(FILES_ABI)).and_then(|it| it.create()?.restrict_self());
    let signals = strict().scope(Scope::Signal).and_then(Ruleset::create);
    let landlock_files = files.is_ok();
    Guards { seccomp: hide_clone3().is_ok(), landlock_files, landlock_signals: landlock_files && signals.is_ok() }
}

pub(super) fn contained_calls() -> Vec<i64> {
    let own = [libc::SYS_clone3, libc::SYS_prctl, libc::SYS_prlimit64];
    let mut all = [calls::HARMLESS, calls::OLD_HARMLESS, calls::CHANGING, calls::OLD_CHANGING, &own].concat();
    all.extend(calls::OPENING.iter().map(|it| it.0));
    all
}

/// `group` is the one process group that a child may join.
pub(super) fn restrict_thread(guards: Guards, scratch: &Path, group: u32) -> io::Result<()> {
    if guards.landlock_files {
        // Landlock only allows, so all but `/dev` is named.
        let tops = Path::new("/").read_dir()?.flatten().filter_map(|entry| entry.path().canonicalize().ok());
        let readable = tops.filter(|top| !Path::new("/dev").starts_with(top)).chain(READABLE_DEVICES.map(Into::into));
        restrict_files(guards, scratch, readable.collect()).map_err(io::Error::other)?;
    }
    hide_clone3()?;
    let allowed = allowed_calls(guards, group).map_err(io::Error::other)?;
    apply(allowed, SeccompAction::Allow, SeccompAction::Errno(libc::EPERM.unsigned_abs()))
}

fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

fn restrict_files(guards: Guards, scratch: &Path, readable: Vec<PathBuf>) -> Result<(), RulesetError> {
    let handled = AccessFs::from_write(FILES_ABI) | AccessFs::ReadFile;
    let mut ruleset = strict().handle_access(handled)?;
    if guards.landlock_signals {
        ruleset = ruleset.scope(Scope::Signal)?;
    }
    ruleset
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::ReadFile))?
        .add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], handled))?
        .restrict_self()?;
    Ok(())
}

/// A filter cannot see the flags of `clone3`. Told that there is no such call, libc uses `clone`.
fn hide_clone3() -> io::Result<()> {
    let absent = SeccompAction::Errno(libc::ENOSYS.unsigned_abs());
    apply([(libc::SYS_clone3, Vec::new())].into(), absent, SeccompAction::Allow)
}

fn apply(rules: Rules, matching: SeccompAction, others: SeccompAction) -> io::Result<()> {
    let compile =
        || BpfProgram::try_from(SeccompFilter::new(rules, others, matching, std::env::consts::ARCH.try_into()?)?);
    seccompiler::apply_filter(&compile().map_err(io::Error::other)?).map_err(io::Error::other)
}

fn rule(argument: u8, test: SeccompCmpOp, value: u64) -> Result<SeccompRule, BackendError> {
    SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value)?])
}

fn one_of(argument: u8, values: &[i32]) -> Result<Vec<SeccompRule>, BackendError> {
    values.iter().map(|value| rule(argument, Eq, value.cast_unsigned().into())).collect()
}

fn none_of(argument: u8, bits: i32) -> Result<Vec<SeccompRule>, BackendError> {
    Ok(vec![rule(argument, MaskedEq(bits.cast_unsigned().into()), 0)?])
}

fn allowed_calls(guards: Guards, group: u32) -> Result<Rules, BackendError> {
    use libc::*;

    let mut always =
        [calls::HARMLESS, calls::OLD_HARMLESS, calls::OLD_FORKING, calls::STARTING, &[SYS_clone3]].concat();
    if guards.landlock_files {
        always.extend([calls::CHANGING, calls::OLD_CHANGING].concat());
    }
    if guards.landlock_signals {
        always.push(SYS_kill);
    }
    let mut rules: Rules = always.into_iter().map(|call| (call, Vec::new())).collect();
    for &(call, flags) in calls::OPENING {
        let only_reading = none_of(flags, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)?;
        rules.insert(call, if guards.landlock_files { Vec::new() } else { only_reading });
    }
    let namespaces =
        CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
    let own_settings = [PR_SET_NO_NEW_PRIVS, PR_SET_NAME, PR_GET_NAME, PR_SET_VMA, PR_SET_PDEATHSIG, PR_GET_DUMPABLE];
    rules.extend([
        (SYS_clone, none_of(0, namespaces | CLONE_PARENT)?),
        (SYS_setpgid, one_of(1, &[group.cast_signed()])?),
        (SYS_prlimit64, one_of(0, &[0])?),
        (SYS_prctl, one_of(0, &own_settings)?),
        // Not locks and leases, which hold others up, nor owners, which are sent signals.
        (SYS_fcntl, one_of(1, &[F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL])?),
        (SYS_ioctl, one_of(1, &[TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX].map(|request| request as i32))?),
    ]);
    Ok(rules)
}
