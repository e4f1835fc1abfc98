//! Runs the user's tests under a time limit, and leaves none of their processes behind.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};

/// Runs its arguments, beside a watcher that kills the whole group once focal closes its input or dies.
const SUPERVISOR: &str = r#"exec 3<&0; { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & "$@" </dev/null 3<&-"#;

const POLL: Duration = Duration::from_millis(10);

/// Only the end of what the tests print is read, and they are stopped if they print far more.
const MAX_READ_BYTES: u64 = 8 << 20;
const MAX_PRINTED_BYTES: u64 = 1 << 30;

pub(super) struct TestCommand {
    pub words: Vec<OsString>,
    pub folder: PathBuf,
    pub output: PathBuf,
}

pub(super) struct Ended {
    /// Absent if it was stopped.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub elapsed: Duration,
    pub output: String,
}

impl TestCommand {
    /// Stops early when `is_enough` says so.
    pub fn run(&self, limit: Duration, is_enough: &dyn Fn() -> bool) -> Result<Ended> {
        let file = || File::create(&self.output).and_then(|out| Ok((out.try_clone()?, out.try_clone()?, out)));
        let (stdout, stderr, printed) = file().map_err(Error::io("create", &self.output))?;
        let mut command = Command::new("sh");
        command.args(["-c", SUPERVISOR, "focal"]).args(&self.words).current_dir(&self.folder);
        command.stdin(Stdio::piped()).stdout(stdout).stderr(stderr);
        // Make goes on after an error, so that one run shows every check that does not compile. The errors are read.
        command.env("MAKEFLAGS", "k").env("LANGUAGE", "en").env("PWD", &self.folder);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let unusable = |cause| Error::CannotRun { program: "sh".into(), cause };
        let (start, mut child) = (Instant::now(), command.spawn().map_err(unusable)?);
        let lifeline = child.stdin.take();
        let (exit_code, timed_out) = loop {
            if let Some(status) = child.try_wait().map_err(unusable)? {
                break (status.code(), false);
            }
            let timed_out = start.elapsed() > limit || printed.metadata().is_ok_and(|it| it.len() > MAX_PRINTED_BYTES);
            if timed_out || is_enough() {
                break (None, timed_out);
            }
            std::thread::sleep(POLL);
        };
        drop(lifeline);
        child.wait().map_err(unusable)?;
        Ok(Ended {
            exit_code,
            timed_out,
            elapsed: start.elapsed(),
            output: self.printed().map_err(Error::io("read", &self.output))?,
        })
    }

    fn printed(&self) -> std::io::Result<String> {
        let (mut file, mut bytes) = (File::open(&self.output)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_READ_BYTES)))?;
        file.take(MAX_READ_BYTES).read_to_end(&mut bytes)?;
        Ok(without_colours(&String::from_utf8_lossy(&bytes)))
    }
}

/// A build may ask the compiler for colours even in a file.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |split| split.1));
    std::iter::once(first).chain(rest).collect()
}
