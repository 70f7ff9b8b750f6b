//! The programs of two pipelines, and what each has printed so far.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3Default;

use crate::compiler::{Compiler, Toolbox};
use crate::exec::{Job, Rigor, Run};
use crate::model::{Pipelines, Program};
use crate::support::lock;

/// What new blocks of the heap hold in the runs that guard: a large number, none, and a negative one.
pub const FILLS: [u8; 3] = [0x5a, 0, 0xa5];
pub const LINKER: &str = "cc";
pub const VALGRIND: &str = "valgrind";
pub const VALGRIND_FLAGS: [&str; 7] = [
    "--leak-check=no",
    "--num-callers=30",
    // The user's own settings could hide an error, or make one of a leak.
    "--command-line-only=yes",
    // A killed Valgrind would leave the debugger's pipes behind.
    "--vgdb=no",
    // A larger frame is taken for a switch of stacks, and its use for an error. This is the most stack that it gives.
    "--max-stackframe=16777216",
    // These two save a third of its time on a runner, nearly all of which goes into code that runs once.
    "--read-inline-info=no",
    "--vex-guest-chase=no",
];
const MOST_REMEMBERED_BYTES: usize = 256 << 20;

/// Locked while its run goes on, so that a second job waits for that and does not repeat it.
type Slot = Arc<Mutex<Option<Arc<Run>>>>;

pub struct Programs {
    /// Prints programs, and lowers what the guards add to them.
    pub opt_tool: Option<Program>,
    /// The hashes of the inputs whose whole run Valgrind has watched.
    pub watched: Mutex<HashSet<u64>>,
    runs: Mutex<(HashMap<u128, Slot>, usize)>,
}

/// glibc fills each new block with the inverse of `MALLOC_PERTURB_`, unless that comes from a thread's cache.
pub fn with_filled_heap(runner: &Program, fill: u8) -> Program {
    let settings = [("MALLOC_PERTURB_", (!fill).to_string()), ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0".into())];
    let mut program = runner.clone();
    program.variables.extend(settings.map(|(name, value)| (name.to_owned(), value)));
    program
}

/// `None` if Valgrind is not installed.
pub fn under_valgrind(runner: &Program) -> Option<Program> {
    let mut program = runner.clone();
    program.launcher.extend([VALGRIND].into_iter().chain(VALGRIND_FLAGS).map(str::to_owned));
    program.locate(VALGRIND).map(|_| program)
}

/// Another program under the runner's variables. `None` if it is not installed.
pub fn beside_runner(runner: &Program, name: &str) -> Option<Program> {
    runner.locate(name).map(|_| Program { variables: runner.variables.clone(), ..Program::new(name) })
}

impl Programs {
    pub fn new(pipelines: &Pipelines, toolbox: &Toolbox) -> Result<Self> {
        let runner = &pipelines.reference.runner.program;
        let own = || pipelines.stages().map(|stage| stage.program.clone());
        let beside = || {
            let name = runner.name.replace("cpu-runner", "runner").replace("-runner", "-opt");
            let all = own().filter_map(|program| program.opt_tool()).chain([Program::new(name)]);
            all.filter(|program| program.is_opt_tool()).find(|program| program.locate(&program.name).is_some())
        };
        let opt_tool = pipelines.reference.head().map(|head| head.program.clone()).or_else(beside);
        pipelines.stages().try_for_each(|stage| toolbox.compiler_of(stage).map(drop))?;
        Ok(Self { opt_tool, watched: Mutex::default(), runs: Mutex::default() })
    }

    /// Where the run is remembered that this key stands for.
    pub(super) fn slot(&self, key: impl Hash) -> Slot {
        let mut hasher = Xxh3Default::new();
        key.hash(&mut hasher);
        lock(&self.runs).0.entry(hasher.digest128()).or_default().clone()
    }

    /// Runs the job, unless it has been run on these bytes before.
    pub fn run_once(&self, compiler: &Compiler, job: &Job, rigor: Rigor) -> Result<Arc<Run>> {
        let slot = self.slot((&compiler.program, job.arguments, job.input, rigor == Rigor::Plain));
        let mut slot = lock(&slot);
        if let Some(run) = &*slot {
            return Ok(run.clone());
        }
        let run = Arc::new(compiler.runner.run(job, rigor)?);
        // One that we stopped might end under another limit.
        if run.ended_by_itself() {
            *slot = Some(run.clone());
            let mut runs = lock(&self.runs);
            runs.1 += run.stdout.len() + run.stderr.len();
            if runs.1 > MOST_REMEMBERED_BYTES {
                *runs = Default::default();
            }
        }
        Ok(run)
    }
}
