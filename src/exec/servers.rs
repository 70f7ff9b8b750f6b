//! The fork servers of one program: one that has stopped before `main`, and one at the input's open for each command.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::fork_server::{ForkServer, Request};
use super::job::Job;
use super::process::{Outputs, Process, discard};
use super::spawn::Spawner;
use super::workspace::Workspace;
use crate::support::lock;

/// Commands come and go while passes are dropped; each server holds a compiler's memory.
const MAX_SERVERS: usize = 8;

/// Empty until a start has been tried to its end; then the server, if the program could be one.
type Slot = Arc<Mutex<Option<Option<Arc<ForkServer>>>>>;

pub struct Servers {
    spawner: Arc<Spawner>,
    workspace: Arc<Workspace>,
    /// The others are its children, which saves loading the program again.
    root: Mutex<Slot>,
    /// By arguments, the most recently used last.
    at_open: Mutex<Vec<(Vec<String>, Slot)>>,
    startup: Mutex<Duration>,
}

impl Servers {
    pub fn new(spawner: Arc<Spawner>, workspace: Arc<Workspace>) -> Self {
        let (root, at_open, startup) = Default::default();
        Self { spawner, workspace, root, at_open, startup }
    }

    /// The longest that the program has taken to get to its input: what a fork saves.
    pub fn startup(&self) -> Duration {
        *lock(&self.startup)
    }

    /// The next job starts new ones.
    pub fn stop(&self) {
        lock(&self.at_open).clear();
        *lock(&self.root) = Slot::default();
    }

    /// `None` if the program cannot be a fork server.
    pub fn for_job(&self, job: &Job) -> Result<Option<Arc<ForkServer>>> {
        // A program that ends before it opens its input, as on an unknown flag, can still be forked before `main`.
        match self.at_open(job)? {
            Some(server) => Ok(Some(server)),
            None => self.root(job),
        }
    }

    pub fn fork(
        &self,
        server: &Arc<ForkServer>,
        job: &Job,
        [input, report]: [&Path; 2],
        outputs: Outputs,
    ) -> Result<Box<dyn Process>> {
        let (watched, arguments) = if server.is_before_main {
            (input, job.arguments_with(input, &self.workspace))
        } else {
            (self.workspace.empty_input(), Vec::new())
        };
        let request = Request { watched, actual: input, report, socket: Path::new(""), arguments };
        Ok(Box::new(server.start(&request, outputs, job.cancel)?))
    }

    fn root(&self, job: &Job) -> Result<Option<Arc<ForkServer>>> {
        let input = self.workspace.empty_input();
        if !Request::has_room_for(&job.arguments_with(input, &self.workspace)) {
            return Ok(None);
        }
        let slot = lock(&self.root).clone();
        fill(&slot, || {
            let server = ForkServer::await_start(&self.workspace, job, true, |socket| {
                let settings = [("INPUT", input), ("SOCKET", socket), ("AT_MAIN", Path::new("1"))];
                self.spawner.start_server(&[input.into()], &settings)
            })?;
            Ok(server.inspect(|server| self.note_startup(server.startup)))
        })
    }

    fn at_open(&self, job: &Job) -> Result<Option<Arc<ForkServer>>> {
        let (slot, _evicted) = {
            let mut servers = lock(&self.at_open);
            let known =
                servers.iter().position(|(arguments, _)| arguments == job.arguments).map(|at| servers.remove(at));
            let (arguments, slot) = known.unwrap_or_else(|| (job.arguments.to_vec(), Slot::default()));
            servers.push((arguments, slot.clone()));
            (slot, (servers.len() > MAX_SERVERS).then(|| servers.remove(0)))
        };
        fill(&slot, || {
            let (root, input) = (self.root(job)?, self.workspace.empty_input());
            let arguments = job.arguments_with(input, &self.workspace);
            let server = ForkServer::await_start(&self.workspace, job, false, |socket| match &root {
                Some(root) => {
                    let request = Request { watched: input, actual: input, report: Path::new(""), socket, arguments };
                    Ok(Box::new(root.start(&request, [discard()?, discard()?], job.cancel)?))
                }
                None => self.spawner.start_server(&arguments, &[("INPUT", input), ("SOCKET", socket)]),
            })?;
            let before_main = root.map_or(Duration::ZERO, |root| root.startup);
            Ok(server.inspect(|server| self.note_startup(before_main + server.startup)))
        })
    }

    fn note_startup(&self, time: Duration) {
        let mut longest = lock(&self.startup);
        *longest = time.max(*longest);
    }
}

/// Starts a server once, however many jobs ask for it at the same time.
fn fill(slot: &Slot, start: impl FnOnce() -> Result<Option<ForkServer>>) -> Result<Option<Arc<ForkServer>>> {
    let mut slot = lock(slot);
    if slot.is_none() {
        *slot = Some(start()?.map(Arc::new));
    }
    Ok(slot.clone().flatten())
}
