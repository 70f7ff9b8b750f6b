//! Our end of a fork server: a compiler that the preloaded library has stopped, to be copied for each job.
//!
//! 1. The server connects to our socket and sends its process id.
//! 2. For each job that is to run at the same time, we send it one end of a new socket: a lane.
//! 3. On a lane we send a length with the job's stdout and stderr, then that many bytes of NUL-terminated words.
//! 4. A child that is waiting there answers with its id. When it has ended, the lane sends its wait status with all bits
//!    flipped. That is negative, so it cannot pass for an id if the child died before it took a job.
//!
//! Numbers are 32 bits in native order.

use std::ffi::OsString;
use std::io::{self, IoSlice, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

use super::janitor::Group;
use super::job::Job;
use super::meter::Meter;
use super::process::{Outputs, Process, readable};
use super::process_tree;
use super::protocol::{LONGEST_REQUEST, MOST_ARGUMENTS};
use super::response_file;
use super::workspace::{JobFolder, Workspace};
use crate::support::cancel::Cancel;
use crate::support::{clock, lock, resources};

/// The fork server went away in the middle of a job.
#[derive(Debug)]
pub struct ServerDied;

impl std::fmt::Display for ServerDied {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the fork server died")
    }
}

impl std::error::Error for ServerDied {}

/// Where a server has stopped.
#[derive(Clone, Copy, PartialEq)]
pub enum ForkPoint {
    BeforeMain,
    /// At the open of a response file. By then an opt tool has registered its dialects and passes.
    ArgumentsRead,
    InputOpen,
}

pub struct ForkServer {
    control: Mutex<UnixStream>,
    idle_lanes: Mutex<Vec<UnixStream>>,
    workspace: Arc<Workspace>,
    pub point: ForkPoint,
    /// How long it took to get to where it stopped.
    pub startup: Duration,
    _process: Mutex<Box<dyn Process>>,
    /// With what the server has for its input until a job gives it one.
    pub folder: JobFolder,
}

/// The settings of `probe/lib.rs` for one child. An empty path is none.
pub struct Request<'a> {
    pub watched: &'a Path,
    pub actual: &'a Path,
    pub report: &'a Path,
    pub socket: &'a Path,
    pub options: String,
    /// Only a server that has not yet read its own takes any.
    pub arguments: Vec<OsString>,
}

impl Request<'_> {
    pub fn has_room_for(arguments: &[String]) -> bool {
        const LONGEST_PATH: usize = 512;
        const PATHS_OF_REQUEST: usize = 4;
        let bytes = |word: &String| word.len() + 1 + word.matches('%').count() * LONGEST_PATH;
        let total = arguments.iter().map(bytes).sum::<usize>() + PATHS_OF_REQUEST * LONGEST_PATH;
        arguments.len() <= MOST_ARGUMENTS && total <= LONGEST_REQUEST
    }
}

impl ForkServer {
    /// `None` if the process that `start` starts does not become a server that can be forked.
    pub fn await_start(
        workspace: &Arc<Workspace>,
        job: &Job,
        point: ForkPoint,
        folder: JobFolder,
        start: impl FnOnce(&JobFolder, &Path) -> Result<Box<dyn Process>>,
    ) -> Result<Option<Self>> {
        // Other jobs wait for this server too, so cancelling this one must not end it.
        let (path, cancel) = (workspace.path("s"), job.cancel.detached());
        let Ok(listener) = UnixListener::bind(&path).inspect_err(resources::notice) else { return Ok(None) };
        let (mut process, mut meter) = (start(&folder, &path)?, Meter::new(clock::now()));
        while !readable(&[listener.as_fd()], Duration::from_millis(5))?[0] {
            cancel.check()?;
            if meter.until_next_look(clock::now()).is_zero() {
                meter.look(clock::now(), process_tree::snapshot(process.group().id));
                meter.ensure_not_suspended_for_good(&job.limits)?;
            }
            if process.wait(Duration::ZERO)?.is_some() || meter.time(clock::now()) > job.limits.time {
                return Ok(None);
            }
        }
        let (mut control, _) = listener.accept()?;
        let Some((threads, arguments)) =
            await_number(&mut control, &cancel)?.and_then(process_tree::threads_and_arguments)
        else {
            return Ok(None);
        };
        // A fork copies only the calling thread, so the locks of any other would stay taken. And the library stops
        // before `main` only if the input is the one argument; else this is a wrapper that has opened it.
        if threads != 1 || (point == ForkPoint::BeforeMain && arguments != 2) {
            return Ok(None);
        }
        Ok(Some(Self {
            control: control.into(),
            idle_lanes: Mutex::default(),
            workspace: workspace.clone(),
            point,
            startup: meter.time(clock::now()),
            _process: process.into(),
            folder,
        }))
    }

    pub fn start(self: &Arc<Self>, mut request: Request, outputs: Outputs, cancel: &Cancel) -> Result<Forked> {
        let mut response_file = None;
        if self.point == ForkPoint::ArgumentsRead {
            let file = response_file.insert(self.workspace.path("txt"));
            std::fs::write(&*file, response_file::text(&request.arguments))?;
            request.arguments = vec![file.as_os_str().into()];
        }
        let paths = [request.watched, request.actual, request.report, request.socket].map(Path::as_os_str);
        let words = paths
            .into_iter()
            .chain([request.options.as_ref()])
            .chain(request.arguments.iter().map(OsString::as_os_str));
        let payload: Vec<u8> = words.flat_map(|word| word.as_bytes().iter().copied().chain([0])).collect();
        let ask = || -> io::Result<UnixStream> {
            let mut lane = self.lane()?;
            send(&lane, payload.len() as u32, &outputs.each_ref().map(AsRawFd::as_raw_fd))?;
            lane.write_all(&payload).map(|()| lane)
        };
        let asked = ask().inspect_err(resources::notice);
        resources::check()?;
        let mut lane = asked.map_err(|_| ServerDied)?;
        let pid = await_number(&mut lane, &cancel.detached())?.filter(|&pid| pid > 1).ok_or(ServerDied)?;
        let group = self.workspace.adopt(pid as u32);
        Ok(Forked { server: self.clone(), lane: Some(lane), group, status: None, _response_file: response_file })
    }

    fn lane(&self) -> io::Result<UnixStream> {
        if let Some(lane) = lock(&self.idle_lanes).pop() {
            return Ok(lane);
        }
        let (ours, theirs) = UnixStream::pair()?;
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

/// `None` if the other end has gone. A server that is starved or suspended is waited for.
fn await_number(socket: &mut UnixStream, cancel: &Cancel) -> Result<Option<i32>> {
    while !readable(&[socket.as_fd()], Duration::from_millis(50))?[0] {
        cancel.check()?;
    }
    Ok(read_number(socket).ok())
}

pub struct Forked {
    server: Arc<ForkServer>,
    /// Until the child has ended.
    lane: Option<UnixStream>,
    group: Group,
    status: Option<ExitStatus>,
    _response_file: Option<tempfile::TempPath>,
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
            self.status = Some(ExitStatus::from_raw(!read_number(&mut lane).map_err(|_| ServerDied)?));
            lock(&self.server.idle_lanes).push(lane);
        }
        Ok(self.status)
    }
}

impl Drop for Forked {
    fn drop(&mut self) {
        if self.status.is_none() {
            self.group.kill_tree();
            _ = self.wait(Duration::from_millis(200));
        }
    }
}
