//! One guarded run of a candidate's program.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::check::guard::Guard;
use crate::check::verify::{log::Slot, scratch::Scratch};

const POLL: Duration = Duration::from_millis(2);
const MAX_READ_BYTES: u64 = 1 << 20;

/// The sanitizer's leak checker would trace the program, which the guards forbid. `guard::SUBSTITUTES` has another.
const SANITIZER_OPTIONS: &str =
    "detect_leaks=0:allocator_may_return_null=1:max_allocation_size_mb=256:mmap_limit_mb=2048:print_legend=0";

pub(super) struct Run {
    pub succeeded: bool,
    pub timed_out: bool,
    pub elapsed: Duration,
    pub text: String,
    pub log: Vec<Slot>,
}

impl Run {
    /// By the last words of the C runner, or of GoogleTest. A program that exits early, or only skips, has not passed.
    pub fn has_passed(&self) -> bool {
        let count = |line: &str| match line.strip_prefix("[  PASSED  ] ") {
            Some(rest) => rest.split(' ').next()?.parse::<u32>().ok(),
            None => line.split_once(" passed, 0 failed")?.0.parse().ok(),
        };
        self.succeeded && self.text.lines().rev().find_map(count) > Some(0)
    }
}

/// Each run has an empty folder of its own to write in.
pub(super) fn run(
    program: &Path,
    scratch: &Scratch,
    mutant: Option<u32>,
    limit: Duration,
    progress: &dyn Progress,
) -> Result<Run> {
    let (folder, log) = (scratch.folder.path(), &scratch.log);
    let room = tempfile::tempdir_in(folder).map_err(Error::io("create a folder in", folder))?;
    let unusable = |cause| Error::io("use a file in", folder)(cause);
    let mut printed = tempfile::tempfile_in(folder).map_err(unusable)?;
    log.reset(|slot| Some(slot) == mutant)?;

    let mut command = Command::new(program);
    command.stdin(File::options().read(true).write(true).open(&log.path).map_err(unusable)?);
    command.stdout(printed.try_clone().map_err(unusable)?).stderr(printed.try_clone().map_err(unusable)?);
    command.env("ASAN_OPTIONS", format!("{SANITIZER_OPTIONS}:symbolize={}", u8::from(mutant.is_none())));
    command.env("FOCAL_NO_SMOKE", "1").env("TMPDIR", room.path());
    let mut process = Guard::new(room.path())?.spawn(command)?;
    let start = Instant::now();
    let status = loop {
        let status = process.try_wait().ok().flatten();
        if progress.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if status.is_some() || start.elapsed() > limit {
            break status;
        }
        std::thread::sleep(POLL);
    };
    let elapsed = start.elapsed();
    drop(process);

    let (mut bytes, length) = (Vec::new(), printed.metadata().map_err(unusable)?.len());
    printed.seek(SeekFrom::Start(length.saturating_sub(MAX_READ_BYTES))).map_err(unusable)?;
    printed.take(MAX_READ_BYTES).read_to_end(&mut bytes).map_err(unusable)?;
    let (succeeded, text) = (status.is_some_and(|it| it.success()), String::from_utf8_lossy(&bytes).into_owned());
    Ok(Run { succeeded, timed_out: status.is_none(), elapsed, text, log: log.read()? })
}
