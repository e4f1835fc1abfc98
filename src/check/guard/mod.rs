//! Keeps a program that runs on made-up arguments away from the machine.
//!
//! | layer | in force from | what it does |
//! |---|---|---|
//! | seccomp, in `linux.rs` | the spawn | Allows a list of system calls: none for sockets, tracing, modes, owners, times, devices or the machine's settings |
//! | Landlock, in `linux.rs` | the spawn | Allows writes only in the scratch folder, and signals only among the program's own processes |
//! | [`SUPPORT`] | before any constructor | Forbids `exec`, caps the size of files, and drops root's capabilities and all but the standard streams |
//! | its `int focal_lock_down(void)` | that call, which gives 0 or -1 | Forbids `fork`, and signals to any other process. Threads still work. |
//!
//! A fork server calls `focal_lock_down` in each child, and ends one with `void focal_end_child(int pid)`.
//! Nothing may trace, so LeakSanitizer needs `detect_leaks=0`. Nothing here caps memory or time.
//!
//! Without Landlock, seccomp refuses every opening for writing, even in the scratch folder and of `/dev/null`.
//! So talk to the program through its standard streams, and give those as pipes or open files, never as `Stdio::null()`.
//! Before Linux 6.12, `tgkill` of another process is refused only after `focal_lock_down`.

#[cfg_attr(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")), path = "linux.rs")]
#[cfg_attr(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))), path = "elsewhere.rs")]
mod kernel;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::base::error::{Error, Result};
use crate::compile::{ProcessGroup, symbols};

/// The name and text of a C file that every guarded program must link.
pub(crate) const SUPPORT: (&str, &str) = ("focal_guard.c", include_str!("focal_guard.c"));

/// The same for one that gives a guarded test `tmpfile`, and under AddressSanitizer a search for leaks at its exit.
pub(crate) const SUBSTITUTES: (&str, &str) = ("focal_substitutes.c", include_str!("focal_substitutes.c"));

/// The numbers of the system calls that act on no other process, and do the same with no guard but for paths.
pub(crate) fn contained_calls() -> Vec<i64> {
    kernel::contained_calls()
}

/// What this kernel gives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Guards {
    pub seccomp: bool,
    /// With truncation, from Linux 6.2. Only then may the program write in its scratch folder.
    pub landlock_files: bool,
    /// From Linux 6.12.
    pub landlock_signals: bool,
}

impl Guards {
    /// Otherwise nothing is guarded, and `spawn` refuses.
    pub fn are_whole(self) -> bool {
        self.seccomp
    }

    /// For a user.
    pub fn describe(self) -> &'static str {
        match (self.seccomp, self.landlock_files) {
            (true, true) => "seccomp and Landlock",
            (true, false) => "seccomp alone, so the code can write no file",
            (false, _) => "none, since they need seccomp on Linux for x86-64 or AArch64",
        }
    }
}

pub(crate) struct Guard {
    scratch: PathBuf,
    pub guards: Guards,
}

/// A running program. It and its children are killed when this is dropped, or when focal dies.
pub(crate) struct Guarded {
    child: Child,
    _group: ProcessGroup,
}

impl Guard {
    pub fn new(scratch: &Path) -> Result<Self> {
        let scratch = scratch.canonicalize().map_err(Error::io("find", scratch))?;
        Ok(Self { scratch, guards: on_new_thread(kernel::probe) })
    }

    /// Starts it in the scratch folder, with no variables but those set on the command. Its path must be absolute.
    pub fn spawn(&self, mut command: Command) -> Result<Guarded> {
        let path = PathBuf::from(command.get_program());
        let refuse = |cause| Error::CannotRun { program: path.display().to_string(), cause };
        if !self.guards.are_whole() {
            return Err(refuse(io::Error::other(format!("this system's guards are {}", self.guards.describe()))));
        }
        if !path.is_absolute() || !symbols::read(&path).is_some_and(|it| it.exported.contains("focal_lock_down")) {
            return Err(refuse(io::Error::other("it was not linked with its guard")));
        }
        let group = self.prepare(&mut command)?;
        // A thread's restrictions pass to its children, and leave focal's other threads alone.
        let child = on_new_thread(|| {
            kernel::restrict_thread(self.guards, &self.scratch, group.id()).map_err(refuse)?;
            group.spawn(&mut command)
        })?;
        Ok(Guarded { child, _group: group })
    }

    /// The same with no guard from the kernel, for code that is known to do no I/O. Do not link it with [`SUPPORT`].
    pub fn spawn_unguarded(&self, mut command: Command) -> Result<Guarded> {
        let group = self.prepare(&mut command)?;
        Ok(Guarded { child: group.spawn(&mut command)?, _group: group })
    }

    fn prepare(&self, command: &mut Command) -> Result<ProcessGroup> {
        let given: Vec<(OsString, OsString)> =
            command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect();
        command.env_clear().envs(given).current_dir(&self.scratch);
        ProcessGroup::new()
    }
}

fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Deref for Guarded {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.child
    }
}

impl DerefMut for Guarded {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.child
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // This fails only for a process that has ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
