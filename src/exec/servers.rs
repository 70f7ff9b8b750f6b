//! The fork servers of one program: one that has stopped before `main`, one that is about to read its arguments, and
//! one at its input for each command.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::fork_server::{ForkPoint, ForkServer, Request};
use super::job::{Heap, Job, Rigor, Stdout};
use super::process::{Outputs, Process, discard};
use super::protocol::option;
use super::response_file;
use super::spawn::Spawner;
use super::workspace::{JobFolder, Workspace};
use crate::model::Program;
use crate::support::lock;

/// Commands come and go while passes are dropped; each server holds a compiler's memory.
const MAX_SERVERS: usize = 12;

/// Empty until a start has been tried to its end; then the server, if the program could be one.
type Slot = Arc<Mutex<Option<Option<Arc<ForkServer>>>>>;

/// What sets a server at the input apart from the others.
#[derive(PartialEq)]
struct Key {
    arguments: Vec<String>,
    /// A server knows its input by the name of its first job's. The findings of a campaign differ in all but this.
    extension: Option<OsString>,
    address_space: usize,
}

pub struct Servers {
    spawner: Spawner,
    workspace: Arc<Workspace>,
    /// The others are its children, which saves loading the program again.
    root: Mutex<Slot>,
    at_arguments: Mutex<Slot>,
    /// Other programs may not know response files.
    is_opt_tool: bool,
    /// The most recently used last.
    at_input: Mutex<Vec<(Key, Slot)>>,
    startup: Mutex<Duration>,
}

impl Servers {
    pub fn new(spawner: Spawner, program: &Program, workspace: Arc<Workspace>) -> Self {
        let is_opt_tool = program.is_opt_tool() && !program.profile().spelling.has_pass_list;
        let (root, at_arguments, at_input, startup) = Default::default();
        Self { spawner, workspace, root, at_arguments, is_opt_tool, at_input, startup }
    }

    /// The longest that the program has taken to get to its input: what a fork saves.
    pub fn startup(&self) -> Duration {
        *lock(&self.startup)
    }

    /// The next job starts new ones.
    pub fn stop(&self) {
        lock(&self.at_input).clear();
        *lock(&self.at_arguments) = Slot::default();
        *lock(&self.root) = Slot::default();
    }

    /// The one that saves the job most. `None` if the program cannot be a fork server.
    pub fn for_job(&self, job: &Job, rigor: Rigor) -> Result<Option<Arc<ForkServer>>> {
        let is_fast = rigor == Rigor::FastFork;
        let has_first_addresses = job.tuning.address_space == 0;
        let parent = match self.root(job)? {
            // The others load the program anew.
            Some(root) if rigor.is_fork() && has_first_addresses => {
                self.at_arguments(job, is_fast, &root)?.or(Some(root))
            }
            root => root,
        };
        // A run on nothing asks a question, such as `--version`, and each is asked once.
        let is_question = job.input.is_empty() && parent.is_some() && has_first_addresses;
        // From there it is not far to the input's open, and only a shortcut leads further.
        let is_near_enough = !is_fast && parent.as_ref().is_some_and(|own| own.point == ForkPoint::ArgumentsRead);
        if rigor == Rigor::NewProcess || is_question || is_near_enough {
            return Ok(parent);
        }
        let server = self.at_input(job, &parent)?;
        // A program that ends before it opens its input, as on an unknown flag, can still be forked earlier.
        Ok(server.or(parent))
    }

    /// Under `Rigor::NewProcess`, the child loads the program anew.
    pub fn fork(
        &self,
        server: &Arc<ForkServer>,
        job: &Job,
        rigor: Rigor,
        folder: &JobFolder,
        report: &Path,
        outputs: Outputs,
    ) -> Result<Box<dyn Process>> {
        let (watched, arguments) = match server.point {
            ForkPoint::BeforeMain | ForkPoint::ArgumentsRead => (&folder.input, job.arguments_in(folder)?),
            _ => (&server.folder.input, Vec::new()),
        };
        let mut options = job.heap_options();
        if rigor == Rigor::NewProcess {
            options.push(option::RELOAD);
        } else if rigor == Rigor::FastFork && job.stdout == Stdout::Discarded {
            options.push(option::SKIP_EXIT_HANDLERS);
            // A freed block may be used as late as in the printer.
            options.extend((job.tuning.heap == Heap::Own).then_some(option::END_AT_OUTPUT));
        } else if rigor == Rigor::FastFork || job.tuning.exits_quickly {
            options.push(option::SKIP_EARLY_EXIT_HANDLERS);
        }
        let request = Request { watched, actual: &folder.input, report, socket: Path::new(""), options, arguments };
        Ok(Box::new(server.start(request, outputs, job.cancel)?))
    }

    /// A server's folder, with what it has for its input until a job gives it one.
    fn folder(&self, job: &Job) -> Result<JobFolder> {
        self.workspace.job_folder(b"", job.name, &[])
    }

    fn root(&self, job: &Job) -> Result<Option<Arc<ForkServer>>> {
        if !Request::has_room_for(job.arguments) {
            return Ok(None);
        }
        let slot = lock(&self.root).clone();
        fill(&slot, || {
            let point = ForkPoint::BeforeMain;
            let server = ForkServer::await_start(&self.workspace, job, point, self.folder(job)?, |folder, socket| {
                let options = option::SERVE_AT_MAIN.to_string();
                let settings = [("INPUT", folder.input.as_path()), ("SOCKET", socket), ("OPTIONS", options.as_ref())];
                self.spawner.start_root_server(folder, &settings)
            })?;
            Ok(server.map(|server| self.timed(server, None)))
        })
    }

    fn at_arguments(&self, job: &Job, is_fast: bool, root: &Arc<ForkServer>) -> Result<Option<Arc<ForkServer>>> {
        let is_allowed = is_fast || job.tuning.is_auxiliary;
        if !self.is_opt_tool || !is_allowed || !response_file::can_hold(job.arguments) {
            return Ok(None);
        }
        let slot = lock(&self.at_arguments).clone();
        fill(&slot, || {
            let folder = self.workspace.job_folder(b"", "arguments.txt", &[])?;
            let server =
                ForkServer::await_start(&self.workspace, job, ForkPoint::ArgumentsRead, folder, |folder, socket| {
                    let file = &folder.input;
                    let (options, arguments) =
                        (option::SERVE_AT_ARGUMENTS.into(), vec![format!("@{}", file.display()).into()]);
                    let request =
                        Request { watched: file, actual: file, report: Path::new(""), socket, options, arguments };
                    Ok(Box::new(root.start(request, [discard()?, discard()?], job.cancel)?))
                })?;
            Ok(server.map(|server| self.timed(server, Some(root))))
        })
    }

    fn at_input(&self, job: &Job, parent: &Option<Arc<ForkServer>>) -> Result<Option<Arc<ForkServer>>> {
        let (slot, _evicted) = {
            let extension = Path::new(job.name).extension().map(OsString::from);
            let key = Key { arguments: job.arguments.to_vec(), extension, address_space: job.tuning.address_space };
            let mut servers = lock(&self.at_input);
            let known = servers.iter().position(|(other, _)| *other == key).map(|at| servers.remove(at).1);
            let slot = known.unwrap_or_default();
            servers.push((key, slot.clone()));
            (slot, (servers.len() > MAX_SERVERS).then(|| servers.remove(0)))
        };
        fill(&slot, || {
            let server = ForkServer::await_start(
                &self.workspace,
                job,
                ForkPoint::InputOpen,
                self.folder(job)?,
                |folder, socket| {
                    let input = &folder.input;
                    let arguments = job.arguments_in(folder)?;
                    let Some(parent) = parent else {
                        return self.spawner.start_server(folder, &arguments, &[("INPUT", input), ("SOCKET", socket)]);
                    };
                    let reload = (job.tuning.address_space != 0).then_some(option::RELOAD);
                    let options = reload.into_iter().collect();
                    let request =
                        Request { watched: input, actual: input, report: Path::new(""), socket, options, arguments };
                    Ok(Box::new(parent.start(request, [discard()?, discard()?], job.cancel)?))
                },
            )?;
            Ok(server.map(|server| self.timed(server, parent.as_ref())))
        })
    }

    /// Adds the time that its parent has spared it.
    fn timed(&self, mut server: ForkServer, parent: Option<&Arc<ForkServer>>) -> ForkServer {
        server.startup += parent.map_or(Duration::ZERO, |parent| parent.startup);
        let mut longest = lock(&self.startup);
        *longest = server.startup.max(*longest);
        server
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
