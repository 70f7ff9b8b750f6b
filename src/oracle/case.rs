//! A test case, the oracle that tells whether it fails, and what that observes. Each is defined by the other two.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use reducer_passes::Case;

use crate::compiler::{Compiler, Context, Printer};
use crate::exec::{Heap, Job, Limits, Rigor, Run, Stdout, Tuning};
use crate::model::{Command, Details, Input, Provenance, Record};
use crate::support::encoding;
use crate::trace::{Failure, Match, Outcome, Signature};

/// Tells whether a test case shows one kind of failure. Only `observe` has no default.
pub trait Oracle: Send + Sync {
    /// Runs as many processes as it takes. If the compiler crashes on the way, the observation is of that crash.
    fn observe(&self, case: &TestCase, rigor: Rigor, cx: Context) -> Result<Observation>;

    fn traits(&self) -> Traits {
        Traits::DEFAULT
    }

    /// Whether a failure on another build is the known one. `None` leaves that to messages and frames.
    fn compare(&self, _known: Option<&Signature>, _seen: &Failure) -> Option<Match> {
        None
    }

    /// The commands that show the failure in a shell, each with a word for it. The last is the one at fault.
    fn shell_lines(&self, case: &TestCase, input: &str) -> Vec<(&'static str, String)> {
        vec![("run", case.command.line(input))]
    }

    /// The commands of a lit test that fails for as long as the bug is there.
    fn run_lines(&self, case: &TestCase) -> Vec<String> {
        vec![case.command.run_line()]
    }

    /// Adds to a header what it takes to make this oracle again.
    fn describe(&self, _: &mut Record) {}

    /// What there is to show of a case that this oracle has just seen to fail.
    fn details(&self, _: &TestCase, _: Context) -> Result<Details> {
        Ok(Details::default())
    }

    /// The tool that parses and prints candidates, if there is one.
    fn printer(&self, case: &TestCase, cx: Context) -> Result<Option<Printer>> {
        if case.command.input_name.language.is_llvm_ir() {
            return Ok(None);
        }
        Printer::for_command(&case.command, case.limits, cx.toolbox, cx.cancel).map(Some)
    }

    /// The command whose compiler's version goes into a header, if there is one.
    fn command_under_test(&self, case: &TestCase) -> Option<Command> {
        Some(case.command.clone())
    }

    /// The commands that it runs besides the case's own.
    fn other_commands(&self) -> Vec<&Command> {
        Vec::new()
    }

    /// The same oracle with each of `other_commands` changed. `None` if it has none.
    fn with_commands(&self, _change: &dyn Fn(&Command) -> Command) -> Option<Arc<dyn Oracle>> {
        None
    }

    /// For a failure at the end of a pipe: the stage that fails, on what the others make of the input.
    fn last_stage(&self, _: &TestCase, _: Context) -> Result<Option<TestCase>> {
        Ok(None)
    }

    /// The function from which the input is run, if it is a program.
    fn entry_point(&self) -> Option<&str> {
        None
    }

    /// A simpler case to begin a search from, which the search could not reach by itself. It is tested before it is used.
    fn narrow(&self, _: &TestCase, _is_chosen: &dyn Fn(&str) -> bool, _: Context) -> Result<Option<TestCase>> {
        Ok(None)
    }

    /// The same for a search's result, with fewer passes in `other_commands`.
    fn polish(&self, _: &TestCase, _: Context) -> Result<Option<TestCase>> {
        Ok(None)
    }

    /// For a program: the input, knowing what its values were when it went wrong.
    fn observe_values(&self, _: &TestCase, _: Context) -> Result<Option<Case>> {
        Ok(None)
    }

    /// A test that is too slow for every candidate, and so is for the input and for results. See `Traits::has_audit`.
    fn audit(&self, _: &TestCase, _: Context) -> Result<Audit> {
        Ok(Audit::NoObjection)
    }

    /// For a case that does not fail, where that alone does not show that the build under test has had the input.
    fn audit_success(&self, _: &TestCase, _: Context) -> Result<Audit> {
        Ok(Audit::NoObjection)
    }
}

/// What other modules need to know of an oracle, so that they need not ask which one it is.
#[derive(Clone, Copy)]
pub struct Traits {
    /// The command's program is a compiler: it has flags and a version, and can be forked.
    pub runs_compiler: bool,
    /// The failure is of the case's one command, so MLIR's flags for logs and reproducers tell more of it.
    pub has_one_command: bool,
    /// A crash or a hang is a finding. Otherwise it only keeps the oracle from judging.
    pub wants_crashes: bool,
    /// The user complains of an error message, so another error is no sign of a cure.
    pub is_error: bool,
    /// Each valid candidate takes a whole compilation, however small it is.
    pub has_slow_tests: bool,
    pub has_audit: bool,
    /// What it means that a case does not fail.
    pub success: &'static str,
}

impl Traits {
    pub const DEFAULT: Self = Self {
        runs_compiler: true,
        has_one_command: true,
        wants_crashes: true,
        is_error: false,
        has_slow_tests: false,
        has_audit: false,
        success: "it succeeds",
    };
}

pub enum Audit {
    NoObjection,
    /// What has been observed must not count, for this reason.
    Objection(String),
}

pub struct Observation {
    pub outcome: Outcome,
    /// It may be higher than was asked for.
    pub rigor: Rigor,
    /// What a case like this one takes. Cutoffs follow from it.
    pub elapsed: Duration,
    /// The run of the case's own command, if the oracle makes one.
    pub run: Option<Run>,
    /// For a failure: the case that shows it, under an oracle that looks for no other kind.
    pub focus: Option<TestCase>,
}

impl Observation {
    pub fn failure(&self) -> Option<&Failure> {
        self.outcome.failure()
    }

    /// The same runs, read as this failure of this case. `oracle` looks for that failure in other cases.
    pub fn failing(self, failure: Failure, case: &TestCase, oracle: impl Oracle + 'static) -> Self {
        Self { outcome: Outcome::Failed(failure.into()), focus: Some(case.under(Arc::new(oracle))), ..self }
    }

    pub fn stderr(&self) -> &str {
        self.run.as_ref().map_or("", |run| &run.stderr)
    }

    pub fn ended_by_itself(&self) -> bool {
        self.run.as_ref().is_none_or(Run::ended_by_itself)
    }

    /// The compiler's own words for why it exited with an error.
    pub fn complaint(&self) -> String {
        self.run.as_ref().map(Run::complaint).unwrap_or_default()
    }
}

/// One input under one command: the thing that fails or does not.
#[derive(Clone)]
pub struct TestCase {
    pub command: Command,
    pub input: Input,
    pub limits: Limits,
    pub tuning: Tuning,
    pub oracle: Arc<dyn Oracle>,
    /// These are asked in turn while nothing has been found.
    pub other_oracles: Vec<Arc<dyn Oracle>>,
    pub counts_crashes: bool,
    pub origin: Arc<Origin>,
}

/// Where in a reproducer a test case is from.
#[derive(Clone, Default)]
pub struct Origin {
    /// Its place in its pipe, from 0, and the commands that follow it there.
    pub stage: usize,
    pub later_stages: Vec<Command>,
    /// The stage whose output is its input.
    pub previous: Option<TestCase>,
    /// As `Invocation::left_out`.
    pub left_out: Vec<String>,
    /// Its input is `Reproducer::verbatim`, which counts only where it fails.
    pub is_verbatim: bool,
    /// As `Reproducer::provenance`.
    pub provenance: Provenance,
}

impl TestCase {
    /// The first failure that one of its oracles finds; else what the first has observed.
    pub fn observe(&self, rigor: Rigor, cx: Context) -> Result<Observation> {
        let mut seen = self.oracle.observe(self, rigor, cx)?;
        for oracle in &self.other_oracles {
            if !matches!(seen.outcome, Outcome::Ok | Outcome::Error) {
                break;
            }
            let next = oracle.observe(self, rigor, cx)?;
            if !matches!(next.outcome, Outcome::Ok | Outcome::Error) {
                seen = next;
            }
        }
        Ok(match seen.outcome {
            Outcome::Failed(failure) if failure.kind.is_of_process() && !self.counts_crashes => {
                Observation { outcome: Outcome::Uncounted(failure), focus: None, ..seen }
            }
            _ => seen,
        })
    }

    pub fn traits(&self) -> Traits {
        self.oracle.traits()
    }

    pub fn compiler(&self, cx: Context) -> Result<Arc<Compiler>> {
        cx.toolbox.compiler(&self.command.program)
    }

    /// One run of its command.
    pub fn run(&self, stdout: Stdout, rigor: Rigor, cx: Context) -> Result<Run> {
        let arguments = self.command.arguments();
        let input = self.input.bytes();
        let job = Job::new(&arguments, &self.command.input_name.name, &input, self.limits, cx.cancel);
        self.compiler(cx)?.runner.run(&Job { stdout, tuning: self.tuning, ..job }, rigor)
    }

    /// One run for the sake of what the compiler prints.
    pub fn output(&self, rigor: Rigor, cx: Context) -> Result<Run> {
        self.with_command(self.command.printing()).run(Stdout::Kept, rigor, cx)
    }

    pub fn printer(&self, cx: Context) -> Result<Option<Printer>> {
        self.oracle.printer(self, cx)
    }

    /// Why its build could not show the failure even if it had the bug. `had_assertions` is of the build that
    /// has shown it.
    pub fn lacks_check(&self, failure: &Failure, had_assertions: Option<bool>, cx: Context) -> Result<Option<String>> {
        self.compiler(cx)?.lacks_check(failure, had_assertions, &self.command, self.limits, cx.cancel)
    }

    /// The commands for a shell, each with a word for it.
    pub fn shell_lines(&self, input: &str) -> Vec<(&'static str, String)> {
        self.oracle.shell_lines(self, input)
    }

    /// The one of those that is at fault.
    pub fn line(&self, input: &str) -> String {
        self.shell_lines(input).pop().map(|(_, line)| line).unwrap_or_default()
    }

    /// Its input and flags, as passes take them.
    pub fn candidate(&self) -> Case {
        let flags = self.command.flags.clone();
        let case = match &self.input {
            Input::Text(case) => case.with_flags(flags),
            Input::Bytecode(bytes) => Case::new(&encoding::to_text(bytes), flags),
        };
        match self.oracle.entry_point() {
            Some(entry) => case.as_program(entry),
            None => case,
        }
    }

    pub fn with_candidate(&self, candidate: &Case) -> Self {
        self.with_command(self.command.with_flags(candidate.flags())).with_input(Input::Text(candidate.clone()))
    }

    pub fn with_command(&self, command: Command) -> Self {
        Self { command, ..self.changed() }
    }

    /// The same with a change to each command that is run for it.
    pub fn with_commands(&self, change: &dyn Fn(&Command) -> Command) -> Self {
        let oracle = self.oracle.with_commands(change).unwrap_or_else(|| self.oracle.clone());
        Self { oracle, ..self.with_command(change(&self.command)) }
    }

    pub fn with_input(&self, input: Input) -> Self {
        Self { input, ..self.changed() }
    }

    pub fn with_limits(&self, limits: Limits) -> Self {
        Self { limits, ..self.clone() }
    }

    pub fn with_tuning(&self, tuning: Tuning) -> Self {
        Self { tuning, ..self.clone() }
    }

    pub fn on_heap(&self, heap: Heap) -> Self {
        self.with_tuning(Tuning { heap, ..self.tuning })
    }

    /// The same under this oracle alone.
    pub fn under(&self, oracle: Arc<dyn Oracle>) -> Self {
        Self { oracle, other_oracles: Vec::new(), counts_crashes: true, ..self.clone() }
    }

    /// The same for runs that the user has not asked for, and that must therefore leave nothing in their folder.
    pub fn changed(&self) -> Self {
        self.with_tuning(Tuning { is_as_given: false, ..self.tuning })
    }
}
