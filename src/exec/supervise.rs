//! Watches one process to its end: drains its output and holds it to its limits.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::process_group::{self, Snapshot};
use super::{Group, Job, Limits};
use crate::trace::{Ending, RawRun};

/// How often limits are checked. Most runs end before the first check.
const TICK: Duration = Duration::from_millis(25);
const SAMPLES: u32 = 32;
/// Of a flood on stderr, the first error is at the start and the trace at the end.
const STDERR_END_BYTES: usize = 1 << 19;

/// Dropping it kills its group.
pub trait Process: Send {
    fn group(&self) -> &Group;
    fn wait(&mut self, time: Duration) -> Result<Option<ExitStatus>>;
    /// Becomes readable when the process has ended.
    fn exit_notice(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}

/// Waits until one of them can be read, and tells for each whether it can.
pub fn readable(fds: &[BorrowedFd], time: Duration) -> io::Result<Vec<bool>> {
    let mut polled: Vec<PollFd> = fds.iter().map(|&fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
    match poll(&mut polled, PollTimeout::try_from(time).unwrap_or(PollTimeout::MAX)) {
        Ok(_) | Err(Errno::EINTR) => Ok(polled.iter().map(|fd| fd.any().unwrap_or(false)).collect()),
        Err(error) => Err(error.into()),
    }
}

#[derive(Default)]
struct Capture {
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

pub struct Pipes {
    stdout: Capture,
    stderr: Capture,
}

impl Pipes {
    /// Also returns the ends for the process.
    pub fn new(keeps_stdout: bool) -> io::Result<(Self, [OwnedFd; 2])> {
        let capture =
            || io::pipe().map(|(reader, writer)| (Capture { pipe: Some(reader), bytes: Vec::new() }, writer.into()));
        let (stdout, stdout_end) = if keeps_stdout { capture()? } else { (Capture::default(), super::discard()?) };
        let (stderr, stderr_end) = capture()?;
        Ok((Self { stdout, stderr }, [stdout_end, stderr_end]))
    }

    fn are_closed(&self) -> bool {
        self.stdout.pipe.is_none() && self.stderr.pipe.is_none()
    }

    /// Waits for output or for `other`, and returns whether there was output.
    fn read(&mut self, other: Option<BorrowedFd>, time: Duration) -> io::Result<bool> {
        let open: Vec<&mut Capture> =
            [&mut self.stdout, &mut self.stderr].into_iter().filter(|capture| capture.pipe.is_some()).collect();
        let fds: Vec<BorrowedFd> =
            open.iter().filter_map(|capture| capture.pipe.as_ref()).map(AsFd::as_fd).chain(other).collect();
        let (ready, mut buffer, mut has_read) = (readable(&fds, time)?, [0; 1 << 16], false);
        for (capture, _) in open.into_iter().zip(ready).filter(|(_, is_ready)| *is_ready) {
            match capture.pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
                0 => capture.pipe = None,
                length => capture.bytes.extend(&buffer[..length]),
            }
            has_read = true;
        }
        let stderr = &mut self.stderr.bytes;
        if stderr.len() > 3 * STDERR_END_BYTES {
            stderr.drain(STDERR_END_BYTES..stderr.len() - STDERR_END_BYTES);
        }
        Ok(has_read)
    }
}

pub fn watch(mut process: Box<dyn Process>, mut pipes: Pipes, report: &Path, job: &Job) -> Result<RawRun> {
    let started = Instant::now();
    let ending = job.cancel.guarding(process.group().id, || await_ending(&mut *process, &mut pipes, job))?;
    let elapsed = started.elapsed();
    if !matches!(ending, Ending::Exited(_) | Ending::Signalled(_)) {
        // The signal ends a sleep, so a thread that was in one would be elsewhere for a second sample.
        let is_asleep = ending == Ending::TimedOut { was_spinning: false };
        process_group::sample(process.group().id, report, if is_asleep { 1 } else { SAMPLES });
    }
    drop(process);
    // A process that left the group may hold the pipe open and write for ever.
    for _ in 0..64 {
        if pipes.are_closed() || !pipes.read(None, Duration::ZERO)? {
            break;
        }
    }
    // The kill of a cancellation must not pass for a crash, nor cut the samples of a hang short unnoticed.
    if ending == Ending::Signalled(nix::libc::SIGKILL) || !matches!(ending, Ending::Exited(_) | Ending::Signalled(_)) {
        job.cancel.check()?;
    }
    let stderr = String::from_utf8_lossy(&pipes.stderr.bytes).replace('\0', "");
    let probe = String::from_utf8_lossy(&std::fs::read(report).unwrap_or_default()).into_owned();
    Ok(RawRun { ending, stdout: pipes.stdout.bytes, stderr, probe, elapsed })
}

fn await_ending(process: &mut dyn Process, pipes: &mut Pipes, job: &Job) -> Result<Ending> {
    let most_stdout = (job.input.len() * 50).clamp(256 << 20, 4 << 30);
    let (started, mut next_check, mut before) = (Instant::now(), TICK, Snapshot::default());
    loop {
        let pause = next_check.saturating_sub(started.elapsed()) + Duration::from_millis(1);
        if !pipes.are_closed() {
            pipes.read(process.exit_notice(), pause)?;
        }
        if let Some(status) = process.wait(if pipes.are_closed() { pause } else { Duration::ZERO })? {
            return Ok(status.signal().map_or(Ending::Exited(status.code().unwrap_or(1)), Ending::Signalled));
        }
        if pipes.stdout.bytes.len() > most_stdout {
            pipes.stderr.bytes.extend(b"error: the compiler's output is larger than mlir-crash keeps\n");
            return Ok(Ending::Exited(1));
        }
        if started.elapsed() >= next_check {
            job.cancel.check()?;
            let now = Snapshot::of(process.group().id);
            // LLVM can take a second to print a deep stack, and that is no part of the work.
            let is_dying = memchr::memmem::find(&pipes.stderr.bytes, b"Stack dump").is_some();
            let limits = Limits { cpu_time: job.limits.cpu_time.filter(|_| !is_dying), ..job.limits };
            if let Some(ending) = verdict_of_limits(&limits, started.elapsed(), &before, &now) {
                return Ok(ending);
            }
            (before, next_check) = (now, started.elapsed() + TICK);
        }
    }
}

fn verdict_of_limits(limits: &Limits, elapsed: Duration, before: &Snapshot, now: &Snapshot) -> Option<Ending> {
    let is_working = now.is_runnable || now.cpu_time > before.cpu_time;
    let is_over_cpu_time = limits
        .cpu_time
        .is_some_and(|limit| now.cpu_time >= limit || (elapsed >= limit * 2 && !is_working && !before.is_runnable));
    if now.mebibytes > limits.mebibytes {
        Some(Ending::OverMemoryLimit { mebibytes: limits.mebibytes })
    } else if now.blocked_since.is_some() && now.blocked_since == before.blocked_since {
        Some(Ending::Deadlocked)
    } else {
        (elapsed >= limits.time || is_over_cpu_time).then_some(Ending::TimedOut { was_spinning: is_working })
    }
}
