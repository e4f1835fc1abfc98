//! Runs inputs in a guarded program, through the requests and replies of `runtime/server.c`.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::trace::{Ending, Trace};
use crate::base::error::{Error, Result};
use crate::check::generate::api::Api;
use crate::check::generate::search::input::Input;
use crate::check::guard::{Guard, Guarded};

/// The bits of `enum focal_mode`.
pub(crate) mod mode {
    pub const QUIT: u32 = 1;
    pub const TAME: u32 = 2;
    pub const ALL_FEATURES: u32 = 4;
    pub const COMPARES: u32 = 8;
    pub const OBSERVE: u32 = 16;
    pub const SCAN_GLOBALS: u32 = 32;
    pub const RECOVER: u32 = 64;
    pub const CRASH_FEATURES: u32 = 128;
}

const MAX_REQUEST_BYTES: usize = 1 << 20;
/// Starts each reply. A made-up descriptor may be the pipe's, and what the project writes there must not pass for a length.
const REPLY_MARK: u64 = 0x5eed_0ca1 << 32;
const MAX_REPLY_WORDS: u64 = 1 << 17;

/// How far inputs are kept apart. The search starts with the fastest, and goes on to the next if runs do not repeat.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Isolation {
    /// A process goes on even after a crash.
    None,
    AfterCrashes,
    /// The code keeps state between inputs, so each has a process of its own.
    Always,
}

/// A driver, linked.
pub(crate) struct Target {
    pub api: Api,
    pub path: PathBuf,
    pub guard: Guard,
}

struct Server {
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    _process: Guarded,
}

pub(crate) struct Executor<'e> {
    pub target: &'e Target,
    log: PathBuf,
    server: Option<Server>,
    /// Whether the server's child has run an input.
    is_used: bool,
}

impl Server {
    fn start(target: &Target, log: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).open(log).map_err(Error::io("open", log))?;
        let mut command = Command::new(&target.path);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(file);
        let guard = &target.guard;
        let mut process = if guard.guards.are_whole() { guard.spawn(command) } else { guard.spawn_unguarded(command) }?;
        let failure = |cause| Error::CannotRun { program: "the driver of generated inputs".into(), cause };
        let (Some(requests), Some(replies)) = (process.stdin.take(), process.stdout.take()) else {
            return Err(failure(io::ErrorKind::BrokenPipe.into()));
        };
        let mut server = Self { requests, replies: BufReader::with_capacity(1 << 16, replies), _process: process };
        if server.greeting().is_err() {
            // Until the server takes the log, that is where its errors go.
            let printed = std::fs::read(log).unwrap_or_default();
            let printed = String::from_utf8_lossy(printed.split(|&byte| byte == 0).next().unwrap_or_default());
            let advice =
                "a constructor or a replaced function of the C library may have ended it, and --stub takes one out";
            let message = format!("the driver of generated inputs ended before its first call; {advice}\n{printed}");
            return Err(Error::Invalid(message.trim().into()));
        }
        Ok(server)
    }

    /// The project's constructors may have printed something before it.
    fn greeting(&mut self) -> io::Result<()> {
        let mut last = [0; 8];
        while last != *b"\0focal\0\0" {
            last.rotate_left(1);
            self.replies.read_exact(&mut last[7..])?;
        }
        Ok(())
    }

    fn ask(&mut self, request: &[u8]) -> io::Result<Vec<u64>> {
        self.requests.write_all(request)?;
        let mut head = [0; 8];
        self.replies.read_exact(&mut head)?;
        let words = u64::from_ne_bytes(head) ^ REPLY_MARK;
        if words > MAX_REPLY_WORDS {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut bytes = vec![0; 8 * words as usize];
        self.replies.read_exact(&mut bytes)?;
        Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect())
    }
}

impl<'e> Executor<'e> {
    /// The log must have been reset.
    pub fn new(target: &'e Target, log: &Path) -> Self {
        Self { target, log: log.into(), server: None, is_used: false }
    }

    /// The next input runs in a process that has run none.
    pub fn refresh(&mut self) {
        let request = [mode::QUIT.to_ne_bytes(), [0; 4]].concat();
        if std::mem::take(&mut self.is_used)
            && self.server.as_mut().is_some_and(|server| server.requests.write_all(&request).is_err())
        {
            self.server = None;
        }
    }

    /// Ends the server, so that its log can be read or reset.
    pub fn stop(&mut self) {
        (self.server, self.is_used) = (None, false);
    }

    pub fn run_apart(&mut self, input: &Input, mode: u32, isolation: Isolation) -> Result<Trace> {
        match isolation {
            Isolation::None => self.run(input, mode | mode::RECOVER),
            Isolation::AfterCrashes => self.run(input, mode),
            Isolation::Always => self.run_alone(input, mode),
        }
    }

    pub fn run_alone(&mut self, input: &Input, mode: u32) -> Result<Trace> {
        self.refresh();
        self.run(input, mode)
    }

    pub fn run(&mut self, input: &Input, mode: u32) -> Result<Trace> {
        let api = &self.target.api;
        let mut request = [mode.to_ne_bytes(), [0; 4]].concat();
        input.encode(api, &mut request);
        let length = request.len() - 8;
        if length > MAX_REQUEST_BYTES {
            return Ok(Trace { ending: Ending::TooBig, ..Trace::default() });
        }
        request[4..8].copy_from_slice(&(length as u32).to_ne_bytes());
        let server = match &mut self.server {
            Some(server) => server,
            absent => absent.insert(Server::start(self.target, &self.log)?),
        };
        // A server ends when its child hangs.
        let Ok(words) = server.ask(&request) else {
            self.stop();
            return Ok(Trace::default());
        };
        let trace = Trace::read(&words, api.operations.len());
        self.is_used = trace.keeps_process;
        Ok(trace)
    }
}

/// Does each job on one of the executors, all at once, and gives the results in the jobs' order.
pub(crate) fn in_parallel<J: Sync, R: Send>(
    executors: &mut [Executor],
    jobs: &[J],
    work: impl Fn(&mut Executor, &J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let take_jobs = |executor: &mut Executor| {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < jobs.len());
        places.map(|at| (at, work(executor, &jobs[at]))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = executors.iter_mut().map(|executor| scope.spawn(|| take_jobs(executor))).collect();
        threads.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
