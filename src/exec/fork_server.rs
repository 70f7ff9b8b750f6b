//! Our end of a fork server: a compiler that the preloaded library has stopped, to be copied for each job.
//!
//! 1. The server connects to our socket and sends its process id.
//! 2. For each job that is to run at the same time, we send it one end of a new socket: a lane.
//! 3. On a lane we send a length with the job's stdout and stderr, then that many bytes of NUL-terminated words.
//! 4. The lane answers with the id of the child, and later with its wait status.
//!
//! Numbers are 32 bits in native order.

use std::ffi::OsString;
use std::io::{self, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

use super::supervise::{Process, readable};
use super::{Group, Job, ServerDied, Workspace, process_group};
use crate::support::lock;

/// A server answers at once. One that takes this long has been stopped.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct ForkServer {
    control: Mutex<UnixStream>,
    idle_lanes: Mutex<Vec<UnixStream>>,
    workspace: Arc<Workspace>,
    is_before_main: bool,
    _process: Mutex<Box<dyn Process>>,
}

/// The settings of `probe/lib.rs` for one child. An empty path is none.
pub struct Request<'a> {
    pub watched: &'a Path,
    pub actual: &'a Path,
    pub report: &'a Path,
    pub socket: &'a Path,
    /// Only a server before `main` takes any.
    pub arguments: Vec<OsString>,
}

impl ForkServer {
    /// `None` if the process that `start` starts does not become a server that can be forked.
    pub fn await_start(
        workspace: &Arc<Workspace>,
        job: &Job,
        start: impl FnOnce(&Path) -> Result<Box<dyn Process>>,
    ) -> Result<Option<Self>> {
        let path = workspace.path("s");
        let Ok(listener) = UnixListener::bind(&path) else { return Ok(None) };
        let (mut process, started) = (start(&path)?, Instant::now());
        while !readable(&[listener.as_fd()], Duration::from_millis(5))?[0] {
            job.cancel.for_shared_work().check()?;
            if process.wait(Duration::ZERO)?.is_some() || started.elapsed() > job.limits.time {
                return Ok(None);
            }
        }
        let (mut control, _) = listener.accept()?;
        control.set_read_timeout(Some(PATIENCE))?;
        let Ok(pid) = read_number(&mut control) else { return Ok(None) };
        // A fork copies only the calling thread, so the locks of any other would stay taken.
        let has_one_thread = process_group::threads(pid).len() == 1;
        let is_before_main = std::fs::read(format!("/proc/{pid}/cmdline"))
            .is_ok_and(|words| words.iter().filter(|&&byte| byte == 0).count() == 2);
        let (control, idle_lanes, workspace) = (Mutex::new(control), Mutex::default(), workspace.clone());
        Ok(has_one_thread.then(|| Self {
            control,
            idle_lanes,
            workspace,
            is_before_main,
            _process: Mutex::new(process),
        }))
    }

    /// Whether the library's condition for stopping before `main` held: the input was the only argument.
    pub fn is_before_main(&self) -> bool {
        self.is_before_main
    }

    pub fn start(self: &Arc<Self>, request: &Request, outputs: [OwnedFd; 2]) -> Result<Forked> {
        let paths = [request.watched, request.actual, request.report, request.socket].map(Path::as_os_str);
        let words = paths.into_iter().chain(request.arguments.iter().map(OsString::as_os_str));
        let payload: Vec<u8> = words.flat_map(|word| word.as_bytes().iter().copied().chain([0])).collect();
        let attempt = || -> io::Result<(UnixStream, i32)> {
            let mut lane = self.lane()?;
            send(&lane, payload.len() as u32, &outputs.each_ref().map(AsRawFd::as_raw_fd))?;
            lane.write_all(&payload)?;
            read_number(&mut lane).map(|pid| (lane, pid))
        };
        let (lane, pid) = attempt().ok().filter(|(_, pid)| *pid > 1).ok_or(ServerDied)?;
        Ok(Forked { server: self.clone(), lane: Some(lane), group: self.workspace.adopt(pid as u32), status: None })
    }

    fn lane(&self) -> io::Result<UnixStream> {
        if let Some(lane) = lock(&self.idle_lanes).pop() {
            return Ok(lane);
        }
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        send(&lock(&self.control), 0, &[theirs.as_raw_fd()])?;
        Ok(ours)
    }
}

fn send(socket: &UnixStream, number: u32, fds: &[RawFd]) -> io::Result<usize> {
    let bytes = number.to_ne_bytes();
    Ok(sendmsg::<()>(
        socket.as_raw_fd(),
        &[IoSlice::new(&bytes)],
        &[ControlMessage::ScmRights(fds)],
        MsgFlags::empty(),
        None,
    )?)
}

fn read_number(socket: &mut UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    socket.read_exact(&mut bytes).map(|()| i32::from_ne_bytes(bytes))
}

pub struct Forked {
    server: Arc<ForkServer>,
    /// Until the child has ended.
    lane: Option<UnixStream>,
    group: Group,
    status: Option<ExitStatus>,
}

impl Process for Forked {
    fn group(&self) -> &Group {
        &self.group
    }

    fn exit_notice(&self) -> Option<BorrowedFd<'_>> {
        self.lane.as_ref().map(AsFd::as_fd)
    }

    fn wait(&mut self, time: Duration) -> Result<Option<ExitStatus>> {
        let has_ended = self.exit_notice().map_or(Ok(false), |lane| readable(&[lane], time).map(|ready| ready[0]))?;
        if let Some(mut lane) = self.lane.take_if(|_| has_ended) {
            self.status = Some(ExitStatus::from_raw(read_number(&mut lane).map_err(|_| ServerDied)?));
            lock(&self.server.idle_lanes).push(lane);
        }
        Ok(self.status)
    }
}

impl Drop for Forked {
    fn drop(&mut self) {
        self.group.kill();
        _ = self.wait(Duration::from_millis(200));
    }
}
