//! Runs a compiler or a command under a time limit, and leaves none of its processes behind.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::ProcessGroup;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;

const POLL: Duration = Duration::from_millis(10);

/// Only the end of what is printed is read, and a command is stopped if it prints far more.
const MAX_READ_BYTES: u64 = 8 << 20;
const MAX_PRINTED_BYTES: u64 = 1 << 30;

pub(crate) struct Output {
    /// Absent if it was stopped.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub elapsed: Duration,
    /// Both streams, in plain text.
    pub text: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }
}

/// Stops early, which is no error, once `is_done` says so.
pub(crate) fn run(
    command: &mut Command,
    limit: Duration,
    progress: &dyn Progress,
    is_done: &dyn Fn() -> bool,
) -> Result<Output> {
    let unwritable = |cause| Error::io("use a file in", std::env::temp_dir())(cause);
    let printed = tempfile::tempfile().map_err(unwritable)?;
    command.stdin(Stdio::null()).stdout(printed.try_clone().map_err(unwritable)?);
    command.stderr(printed.try_clone().map_err(unwritable)?);

    let group = ProcessGroup::new()?;
    let (start, mut timed_out) = (Instant::now(), false);
    let mut child = group.spawn(command)?;
    let status = loop {
        let status = child.try_wait().ok().flatten();
        if status.is_some() || progress.is_cancelled() || is_done() {
            break status;
        }
        timed_out = start.elapsed() > limit || printed.metadata().is_ok_and(|it| it.len() > MAX_PRINTED_BYTES);
        if timed_out {
            break status;
        }
        std::thread::sleep(POLL);
    };
    drop(group);
    // This fails only for a process that has ended already. The command may have left the group.
    let _ = child.kill().and_then(|()| child.wait());
    if progress.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let text = read_end(printed).map_err(unwritable)?;
    Ok(Output { exit_code: status.and_then(exit_code), timed_out, elapsed: start.elapsed(), text })
}

/// As a shell gives it.
fn exit_code(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(128 + signal);
    }
    status.code()
}

fn read_end(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_READ_BYTES)))?;
    file.take(MAX_READ_BYTES).read_to_end(&mut bytes)?;
    // A build may ask the compiler for colours even in a file. Stripping those would take the tabs too.
    Ok(String::from_utf8_lossy(&bytes).split('\t').map(strip_ansi_escapes::strip_str).collect::<Vec<_>>().join("\t"))
}
