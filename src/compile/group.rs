//! A process group that does not outlive focal.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use crate::base::error::{Error, Result};

/// Kills its process group when it reads a line. If focal dies instead, make first has time to delete half-written files.
const WATCHDOG: &str = "trap '' TERM; read -r _ || { kill -s TERM 0; sleep 1; }; kill -s KILL 0";

/// All its processes are killed when it is dropped.
pub(crate) struct ProcessGroup {
    watchdog: Child,
}

impl ProcessGroup {
    pub fn new() -> Result<Self> {
        let mut watchdog = Command::new("sh");
        watchdog.args(["-c", WATCHDOG]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { watchdog: spawn(&mut watchdog, 0)? })
    }

    pub fn id(&self) -> u32 {
        self.watchdog.id()
    }

    pub fn spawn(&self, command: &mut Command) -> Result<Child> {
        spawn(command, self.id())
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // These fail only if the watchdog has ended already.
        let _ = self.watchdog.stdin.take().map(|mut input| input.write_all(b"\n"));
        let _ = self.watchdog.wait();
    }
}

/// In the process group of that number, or in a new one for 0.
fn spawn(command: &mut Command, _group: u32) -> Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, _group.cast_signed());
    command.spawn().map_err(|cause| Error::CannotRun { program: command.get_program().display().to_string(), cause })
}
