//! A copy of this command in a process of its own, which answers in lines of JSON.
//!
//! It gets the same arguments, and so draws the same cases. A library in it can crash, or keep its threads spinning,
//! without harm to the others.

use anyblas::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Tells a worker's own lines from anything that a library prints.
const MARK: &str = "anyblas-worker:";

/// The words that start this command, and the arguments that it was given.
static COMMAND_LINE: OnceLock<[Vec<OsString>; 2]> = OnceLock::new();

/// Says how workers are started.
pub fn remember(launcher: Vec<OsString>, arguments: Vec<OsString>) {
    COMMAND_LINE.get_or_init(|| [launcher, arguments]);
}

fn failed(error: io::Error) -> Error {
    ErrorKind::Device.error(format_args!("a worker process failed: {error}"))
}

/// A worker's output. Under Unix a read gives up at the deadline, with no need of a thread, which may not be had.
struct Pipe {
    output: ChildStdout,
    deadline: Option<Instant>,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        if let Some(deadline) = self.deadline {
            let fd = std::os::fd::AsRawFd::as_raw_fd(&self.output);
            let milliseconds = deadline.saturating_duration_since(Instant::now()).as_millis().try_into().unwrap_or(-1);
            // SAFETY: the call is given one record, which outlives it.
            match unsafe { libc::poll(&mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 }, 1, milliseconds) } {
                0 => return Err(io::ErrorKind::TimedOut.into()),
                ..0 => return Err(io::Error::last_os_error()),
                _ => {}
            }
        }
        self.output.read(buffer)
    }
}

/// The parent's end. Dropping it ends the process.
pub struct Worker {
    child: Child,
    replies: BufReader<Pipe>,
}

impl Worker {
    /// Runs this command again, with `--worker TASK` in front and some more environment variables.
    pub fn start(task: impl AsRef<OsStr>, environment: &[(&str, String)]) -> Result<Self> {
        let [launcher, arguments] = COMMAND_LINE.get().expect("`main` remembers it");
        let mut command = Command::new(&launcher[0]);
        command.args(&launcher[1..]).arg("--worker").arg(task).args(arguments).envs(environment.iter().cloned());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failed)?;
        let pipe = Pipe { output: child.stdout.take().expect("it is piped"), deadline: None };
        Ok(Self { child, replies: BufReader::new(pipe) })
    }

    /// Sends a request. If the worker has died, [`Self::receive`] says so.
    pub fn send(&mut self, request: &impl Serialize) {
        if let Some(requests) = &mut self.child.stdin {
            _ = write_line(requests, request);
        }
    }

    /// The next reply, or how the process ended. One that has not replied within `patience` is ended, with an error.
    pub fn receive<T: DeserializeOwned>(&mut self, patience: Duration) -> Result<Result<T, ExitStatus>> {
        self.replies.get_mut().deadline = Instant::now().checked_add(patience);
        match next_message(&mut self.replies) {
            Ok(Some(reply)) => serde_json::from_str(&reply).map(Ok).map_err(|error| failed(error.into())),
            Ok(None) => self.child.wait().map(Err).map_err(failed),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                self.end();
                Err(ErrorKind::Device.error(format_args!("it was stopped after {patience:.0?} with no answer")))
            }
            Err(error) => Err(failed(error)),
        }
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn end(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }

    /// Stops or resumes all of the worker's threads, under Unix.
    #[cfg_attr(not(unix), allow(unused_variables, reason = "there is no such signal"))]
    pub fn set_paused(&mut self, paused: bool) {
        #[cfg(unix)]
        if self.is_alive() {
            // SAFETY: the child has not been reaped, so the id is still its own.
            unsafe { libc::kill(self.child.id() as libc::pid_t, if paused { libc::SIGSTOP } else { libc::SIGCONT }) };
            if paused {
                // Its threads can spin on for a time slice, which is a whole short turn of the next library.
                let until = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT;
                // SAFETY: likewise, and the answer has a place. The child stays to be reaped.
                unsafe { libc::waitid(libc::P_PID, self.child.id(), &mut std::mem::zeroed(), until) };
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}

fn write_line(writer: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    writer.write_all(format!("{MARK}{}\n", serde_json::to_string(message)?).as_bytes())
}

fn next_message(reader: impl BufRead) -> io::Result<Option<String>> {
    let message = |line: Vec<u8>| Some(String::from_utf8_lossy(&line).split_once(MARK)?.1.into());
    reader.split(b'\n').find_map(|line| line.map(message).transpose()).transpose()
}

/// In a worker: ties its life to its parent's, since a paused process would never see its input close.
pub fn follow_parent() {
    // SAFETY: the call only sets a property of this process.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)
    };
}

/// In a worker: the parent's next request, or `None` when there are no more.
pub fn next_request<T: DeserializeOwned>() -> Option<T> {
    serde_json::from_str(&next_message(io::stdin().lock()).ok()??).ok()
}

/// In a worker: answers the parent.
pub fn reply(message: &impl Serialize) {
    _ = write_line(&mut io::stdout(), message);
}
