//! Watches one process to its end: drains its output and holds it to its limits.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::job::{Job, Stdout};
use super::meter::Meter;
use super::process::{Outputs, Process, discard, readable};
use super::process_tree;
use crate::support::cancel::Cancel;
use crate::support::{clock, resources};
use crate::trace::{Ending, RawRun};

const SAMPLES: u32 = 32;
/// Of a flood on stderr, the first error is at the start and the trace at the end.
const STDERR_END_BYTES: usize = 1 << 19;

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
    pub fn new(stdout: Stdout) -> io::Result<(Self, Outputs)> {
        let capture = |reader| Capture { pipe: Some(reader), bytes: Vec::new() };
        let pipe = || io::pipe().map(|(reader, writer)| (capture(reader), writer.into()));
        let (stdout, stdout_end) = match stdout {
            Stdout::Discarded => (Capture::default(), discard()?),
            Stdout::Kept => pipe()?,
            Stdout::Terminal => {
                // Unlike the two that it gives, their copies are closed when a program starts.
                let terminal = nix::pty::openpty(None, None)?;
                (capture(terminal.master.try_clone()?.into()), terminal.slave.try_clone()?)
            }
        };
        let (stderr, stderr_end) = pipe()?;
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
            match capture.pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer)) {
                Ok(0) => capture.pipe = None,
                // That is how a terminal ends.
                Err(error) if error.raw_os_error() == Some(nix::libc::EIO) => capture.pipe = None,
                length => capture.bytes.extend(&buffer[..length?]),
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
    let (leader, mut meter) = (process.group().id, Meter::new(clock::now()));
    let kill = move || process_tree::signal(leader, Signal::SIGKILL);
    let ending = job.cancel.with_hook(kill, || await_ending(&mut *process, &mut pipes, &mut meter, job))?;
    let elapsed = meter.time(clock::now());
    let was_stopped = !matches!(ending, Ending::Exited(_) | Ending::Signalled(_) | Ending::Flooded);
    if was_stopped {
        // The signal ends a sleep, so a thread that was in one would be elsewhere for a second sample.
        let is_asleep = ending == Ending::TimedOut { was_spinning: false };
        sample_stacks(leader, report, if is_asleep { 1 } else { SAMPLES }, &mut meter, job.cancel)?;
    }
    drop(process);
    // A process that left the group may hold the pipe open and write for ever.
    for _ in 0..64 {
        if pipes.are_closed() || !pipes.read(None, Duration::ZERO)? {
            break;
        }
    }
    // The kill of a cancellation must not pass for an answer. A wrapper may see its compiler die first, and exit.
    job.cancel.check()?;
    let stderr = String::from_utf8_lossy(&pipes.stderr.bytes).replace('\0', "");
    let report = std::fs::read(report).inspect_err(resources::notice).unwrap_or_default();
    Ok(RawRun { ending, stdout: pipes.stdout.bytes, stderr, probe: String::from_utf8_lossy(&report).into(), elapsed })
}

fn await_ending(process: &mut dyn Process, pipes: &mut Pipes, meter: &mut Meter, job: &Job) -> Result<Ending> {
    let most_stdout = job.most_stdout.unwrap_or((job.input.len() * 50).clamp(256 << 20, 4 << 30));
    loop {
        let pause = meter.until_next_look(clock::now()) + Duration::from_millis(1);
        if !pipes.are_closed() {
            pipes.read(process.exit_notice(), pause)?;
        }
        if let Some(status) = process.wait(if pipes.are_closed() { pause } else { Duration::ZERO })? {
            return Ok(status.signal().map_or(Ending::Exited(status.code().unwrap_or(1)), Ending::Signalled));
        }
        if pipes.stdout.bytes.len() > most_stdout {
            pipes.stderr.bytes.extend(b"error: the output is larger than mlir-crash keeps\n");
            return Ok(Ending::Flooded);
        }
        if meter.until_next_look(clock::now()).is_zero() {
            job.cancel.check()?;
            meter.look(clock::now(), process_tree::snapshot(process.group().id));
            meter.ensure_not_suspended_for_good(&job.limits)?;
            // LLVM can take a second to print a deep stack, and that is no part of the work.
            let is_dying = memchr::memmem::find(&pipes.stderr.bytes, b"Stack dump").is_some();
            let limits = if is_dying { job.limits.with_cutoff(None) } else { job.limits };
            if let Some(ending) = meter.exceeded(&limits) {
                return Ok(ending);
            }
        }
    }
}

/// Has the preloaded library write each thread's stack to `report`, several times.
fn sample_stacks(leader: Pid, report: &Path, times: u32, meter: &mut Meter, cancel: &Cancel) -> Result<()> {
    /// Shared among the samples: the fewer there are, the longer each waits for slow threads.
    const PAUSES: Duration = Duration::from_millis(10);
    /// Of the run's own time. Threads answer in microseconds once they get a processor.
    const PATIENCE: Duration = Duration::from_millis(150);
    let length = || std::fs::metadata(report).map_or(0, |metadata| metadata.len());
    let ask = process_tree::stack_sampler(leader);
    for _ in 0..times {
        let (before, asked) = (length(), meter.time(clock::now()));
        ask();
        // Until the report has grown and stopped growing, so that no stack is cut short.
        let mut last = before;
        loop {
            std::thread::sleep(PAUSES / times);
            let now = length();
            if now > before && now == last {
                break;
            }
            last = now;
            if meter.until_next_look(clock::now()).is_zero() {
                cancel.check()?;
                meter.look(clock::now(), process_tree::snapshot(leader));
            }
            if meter.time(clock::now()) > asked + PATIENCE {
                return Ok(());
            }
        }
    }
    Ok(())
}
