//! Compiles and runs a program, stage by stage.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::difference::{Difference, MOST_OUTPUT_BYTES, bad_ending, output_of};
use super::obstacle::{CompilerCrash, Obstacle};
use super::programs::Programs;
use crate::compiler::Context;
use crate::exec::{Job, Limits, Rigor, Run, Stdout, Tuning};
use crate::model::{Command, Pipe, Pipelines, Program};
use crate::support::{encoding, regex};
use crate::trace::{Ending, Failure, Kind, Outcome};

/// One way to run programs. Its methods fail with an `Obstacle` where there is one.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub programs: &'a Programs,
    pub rigor: Rigor,
    /// With a cutoff it is a search's, which wants an answer soon and no explanation.
    pub limits: Limits,
    /// Whether it runs a stage anew on bytes that it has had before.
    pub repeats: bool,
    pub cx: Context<'a>,
}

impl Trial<'_> {
    pub(super) fn is_in_search(self) -> bool {
        self.limits.cutoff.is_some()
    }

    fn run(self, command: &Command, input: &[u8], most_stdout: Option<usize>) -> Result<Arc<Run>> {
        self.run_program(&command.program, &command.arguments(), &command.input_name.name, input, most_stdout)
    }

    pub(super) fn run_program(
        self,
        program: &Program,
        arguments: &[String],
        name: &str,
        input: &[u8],
        most_stdout: Option<usize>,
    ) -> Result<Arc<Run>> {
        let tuning = Tuning { exits_quickly: true, ..Tuning::default() };
        let job = Job {
            stdout: Stdout::Kept,
            most_stdout,
            tuning,
            ..Job::new(arguments, name, input, self.limits, self.cx.cancel)
        };
        let compiler = self.cx.toolbox.compiler(program)?;
        let run = if self.repeats {
            Arc::new(compiler.runner.run(&job, self.rigor)?)
        } else {
            self.programs.run_once(&compiler, &job, self.rigor)?
        };
        if let Outcome::CannotTell(reason) = &run.outcome {
            bail!(Obstacle::Rejection(reason.clone()));
        }
        Ok(run)
    }

    /// What comes out of the last stage.
    pub fn compile(self, stages: &[Command], input: &[u8]) -> Result<Vec<u8>> {
        stages.iter().try_fold(input.to_vec(), |input, stage| {
            let run = self.run(&stage.printing(), &input, None)?;
            if !matches!(run.outcome, Outcome::Ok) {
                bail!(obstacle(stage, &input, &run));
            }
            Ok(run.stdout.clone())
        })
    }

    /// The run of a compiled program, however that ends.
    pub(super) fn execute(self, runner: &Command, compiled: &[u8]) -> Result<Arc<Run>> {
        // A fork server needs its input as a file, and MLIR's runners take one.
        let takes_file = runner.program.plain_name().ends_with("runner");
        let by_file = takes_file.then(|| Command::new(runner.program.clone(), runner.flags.clone()));
        let run = self.run(by_file.as_ref().unwrap_or(runner), compiled, Some(MOST_OUTPUT_BYTES))?;
        let has_declined = run.failure().is_none()
            && matches!(run.ending, Ending::Exited(1..))
            && regex!(r"(?i)\berror\b|could not|failed to|unknown command|cannot open").is_match(&run.stderr);
        if has_declined || run.failure().is_some_and(is_in_compiler) {
            bail!(obstacle(runner, compiled, &run));
        }
        Ok(run)
    }

    /// What the program prints under one pipeline.
    pub fn output(self, pipe: &Pipe, input: &[u8]) -> Result<String> {
        Ok(output_of(&*self.execute(&pipe.runner, &self.compile(&pipe.compilers, input)?)?, &encoding::to_text(input)))
    }

    /// `None` if the two agree. That the reference is deterministic and defined is for the guards to say.
    pub fn compare(self, pipelines: &Pipelines, input: &[u8]) -> Result<Option<Difference>> {
        let Pipelines { reference, suspect } = pipelines;
        let tested = self.compile(&suspect.compilers, input)?;
        let trusted = self.compile(&reference.compilers, input)?;
        if self.is_in_search() && tested == trusted && suspect.runner == reference.runner {
            return Ok(None);
        }
        let expected = self.execute(&reference.runner, &trusted)?;
        if let Some((_, ending)) = bad_ending(&expected) {
            bail!(Obstacle::BadReference(format!("the program {ending} under the reference")));
        }
        // A suspect that takes many times as long as its reference is not waited for.
        let limits = if self.is_in_search() {
            self.limits.tight_beside(expected.elapsed).with_longer_cutoff(2)
        } else {
            self.limits
        };
        let actual = Self { limits, ..self }.execute(&suspect.runner, &tested)?;
        let program = &encoding::to_text(input);
        Ok(Difference::of(output_of(&expected, program), &actual, program))
    }
}

/// Whether a runner has failed while it compiled the program, and not in the program.
fn is_in_compiler(failure: &Failure) -> bool {
    let compiles =
        regex!(r"^(llvm::(orc::|legacy::|\w*Pass\w*::)|mlir::(translate|parseSource|verify|ExecutionEngine::create))");
    let is_llvms_own = matches!(failure.kind, Kind::Assertion | Kind::Unreachable | Kind::FatalError);
    let mut names = failure.frames.iter().filter_map(|frame| frame.name());
    !failure.was_stopped() && (is_llvms_own || names.any(|name| compiles.is_match(name)))
}

fn obstacle(command: &Command, input: &[u8], run: &Run) -> Obstacle {
    match run.failure() {
        Some(failure) => Obstacle::Crash(Box::new(CompilerCrash {
            command: command.clone(),
            input: input.to_vec(),
            failure: failure.clone(),
        })),
        None => Obstacle::Rejection(format!("`{}` rejects the program: {}", command.line(""), run.complaint())),
    }
}
