//! Everything in a reproducer that might fail: each stage of each of its invocations, on each form of its input.

use std::sync::Arc;

use anyhow::{Context as _, Result, bail};

use super::case::{Observation, Origin, TestCase};
use super::{kinds, sandbox};
use crate::compiler::{Toolbox, locate, pipelines_on};
use crate::exec::{Limits, Rigor, Tuning, can_confine, default_memory_limit};
use crate::model::{Command, Confine, Input, Invocation, Pipelines, Program, loads_code};
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::trace::Outcome;

#[derive(Clone, Copy)]
pub struct TestCaseSource<'a> {
    pub toolbox: &'a Toolbox,
    pub reproducer: &'a Reproducer,
    /// `--tool`
    pub tool: Option<&'a str>,
}

/// A case, and what has been seen of it.
pub struct Attempt {
    pub case: TestCase,
    pub seen: Observation,
}

impl Attempt {
    /// Of two that do not fail, the one to tell the user of: a rejection says more than a success.
    fn more_telling(earlier: Option<Self>, later: Self) -> Self {
        let Some(earlier) = earlier else { return later };
        if earlier.case.origin.is_verbatim != later.case.origin.is_verbatim {
            return if later.case.origin.is_verbatim { earlier } else { later };
        }
        let is_later = matches!(earlier.seen.outcome, Outcome::Ok) && !matches!(later.seen.outcome, Outcome::Ok);
        let (mut kept, other) = if is_later { (later, earlier) } else { (earlier, later) };
        // Whichever command lacked a part, that part may be what fails.
        let left_out = &mut Arc::make_mut(&mut kept.case.origin).left_out;
        for part in &other.case.origin.left_out {
            if !left_out.contains(part) {
                left_out.push(part.clone());
            }
        }
        kept
    }
}

impl<'a> TestCaseSource<'a> {
    /// The first stage of each invocation, in the order to try them.
    pub fn first_stages(self) -> Result<Box<dyn Iterator<Item = Result<TestCase>> + 'a>> {
        let reproducer = self.reproducer;
        let name = reproducer.name();
        let Some(input) = &reproducer.input else {
            let notes: String = reproducer.notes.iter().map(|note| format!("; {note}")).collect();
            bail!("{name} holds no IR to run{notes}");
        };
        if let Some(pipelines) = self.pipelines().context(name.clone())? {
            return Ok(Box::new(std::iter::once(self.comparison(pipelines, input))));
        }
        let invocations = self.invocations().context(name.clone())?;
        if invocations.is_empty() {
            bail!("{name} has no RUN line or other command; give one after `--`, as in `-- mlir-opt --canonicalize`");
        }
        self.tell_of_plugins(&invocations);
        let mut forms = vec![(input, false)];
        if let Some(verbatim) = &reproducer.verbatim {
            forms.insert(usize::from(!reproducer.is_verbatim_first), (verbatim, true));
        }
        Ok(Box::new(forms.into_iter().flat_map(move |(input, is_verbatim)| {
            invocations.clone().into_iter().map(move |given| {
                let input = given.source.as_ref().map_or(input, |source| &source.input);
                let origin = Origin { left_out: given.left_out.clone(), is_verbatim, ..Origin::default() };
                self.case(&given.stages, origin, input.clone())
            })
        })))
    }

    fn tell_of_plugins(self, invocations: &[Invocation]) {
        let from_file = invocations.iter().filter(|invocation| !invocation.is_typed).flat_map(|given| &given.stages);
        let confined = from_file.filter(|stage| stage.program.confine != Confine::Nothing && can_confine());
        for flag in confined.flat_map(|stage| &stage.flags).filter(|flag| loads_code(flag)) {
            let name = self.reproducer.name();
            let flag = Vec::from_iter(flag.words()).join(" ");
            self.toolbox.notify_once(format!("{name} loads a plugin, which runs inside the confined compiler: {flag}"));
        }
    }

    /// The two pipelines as they will run, if their outputs are to be compared. That runs the compiled program, which
    /// a file may not ask for.
    fn pipelines(self) -> Result<Option<Pipelines>> {
        let is_trusted =
            self.toolbox.settings.trusts_files || self.reproducer.invocations.iter().all(|given| given.is_typed);
        if !is_trusted {
            return Ok(None);
        }
        match (self.reproducer.pipelines()?, self.tool) {
            (Some(pipelines), Some(tool)) => pipelines_on(&self.toolbox.resolve(tool)?, &pipelines).map(Some),
            (pipelines, _) => Ok(pipelines),
        }
    }

    fn comparison(self, pipelines: Pipelines, input: &Input) -> Result<TestCase> {
        let mut left_out = Vec::new();
        for given in &self.reproducer.invocations {
            left_out.extend(given.left_out.iter().cloned());
            if given.side.is_none() {
                left_out.push(format!("its command `{given}` is not run"));
            }
        }
        left_out.sort();
        left_out.dedup();
        let first = Vec::from_iter(pipelines.stages().take(1).cloned());
        let case = self.case(&first, Origin { left_out, ..Origin::default() }, input.clone())?;
        Ok(case.under(kinds::for_pipelines(pipelines, self.reproducer.record.as_ref(), self.toolbox)?))
    }

    /// The stage that reads what `case` prints. `None` at the end of the pipe, and if it stops at `case`.
    pub fn next_stage(self, case: &TestCase, cancel: &Cancel) -> Result<Option<TestCase>> {
        let origin = &*case.origin;
        if origin.later_stages.is_empty() {
            return Ok(None);
        }
        let run = case.output(Rigor::NewProcess, self.toolbox.until(cancel))?;
        // A compiler that prints nothing has written a file instead, and the next stage would succeed on no input.
        let has_no_result = run.stdout.is_empty() && case.command.program.compiles_whole_programs();
        if !matches!(run.outcome, Outcome::Ok) || has_no_result {
            return Ok(None);
        }
        let next = Origin { stage: origin.stage + 1, previous: Some(case.clone()), ..origin.clone() };
        self.case(&origin.later_stages, next, Input::from_bytes(&run.stdout)).map(Some)
    }

    /// All stages that can be reached. Each is made when it is asked for, as that runs the one before it.
    pub fn all(self, cancel: &'a Cancel) -> Result<impl Iterator<Item = Result<TestCase>> + 'a> {
        let mut first_stages = self.first_stages()?;
        let mut last: Option<TestCase> = None;
        Ok(std::iter::from_fn(move || {
            let next = last.take().and_then(|last| self.next_stage(&last, cancel).transpose());
            let next = next.or_else(|| first_stages.next())?;
            last = next.as_ref().ok().cloned();
            Some(next)
        }))
    }

    /// The first case that fails under `observe`; else the most telling of the others.
    pub fn reproduce(
        self,
        cancel: &'a Cancel,
        mut observe: impl FnMut(&TestCase) -> Result<Observation>,
    ) -> Result<Attempt> {
        let mut miss = None;
        for case in self.all(cancel)? {
            let case = case?;
            let attempt = Attempt { seen: observe(&case)?, case };
            if attempt.seen.failure().is_some() {
                return Ok(attempt);
            }
            miss = Some(Attempt::more_telling(miss, attempt));
        }
        miss.context("there is no command to run")
    }

    /// The first case in which `attempt` finds a failure; else the most telling of the others. Where there are several,
    /// each gets two runs before any gets the many that a rare failure takes. `attempt` is told whether it may take those.
    pub fn first_that_fails<T>(
        self,
        cancel: &'a Cancel,
        mut attempt: impl FnMut(TestCase, bool) -> Result<Result<T, Attempt>>,
    ) -> Result<Result<T, Attempt>> {
        let stages: usize = self.reproducer.invocations.iter().map(|invocation| invocation.stages.len()).sum();
        let is_alone = (stages <= 1 && self.reproducer.verbatim.is_none()) || self.reproducer.sides().is_some();
        let mut miss = None;
        for looks_for_rare_failure in if is_alone { &[true][..] } else { &[false, true] } {
            miss = None;
            for case in self.all(cancel)? {
                match attempt(case?, *looks_for_rare_failure)? {
                    Ok(found) => return Ok(Ok(found)),
                    Err(attempt) => miss = Some(Attempt::more_telling(miss, attempt)),
                }
            }
        }
        miss.map(Err).context("there is no command to run")
    }

    /// Another command on another input, under the same oracles and settings.
    pub fn alone(self, command: Command, input: Input) -> Result<TestCase> {
        Ok(self.case(&[command], Origin::default(), input)?.changed())
    }

    /// The first command as the reproducer gives it, for a failure that is known only from a header or a report. Its
    /// compiler need not be here, so the case is not for running.
    pub fn as_stated(self) -> Result<TestCase> {
        let first = self.reproducer.invocations.first().map(|given| given.stages[0].clone());
        let command = first.unwrap_or_else(|| Command::new(Program::mlir_opt(), Vec::new()));
        let input = self.reproducer.input.clone().unwrap_or_else(|| Input::from_text(""));
        self.unchecked_case(command, Origin::default(), input)
    }

    /// What a verdict is said to be on: `--tool`, or else the script that has no need of one.
    pub fn tool_name(self) -> String {
        let own = self.reproducer.invocations.first().map(|invocation| invocation.stages[0].program.name.as_str());
        self.tool.or(own).unwrap_or_default().to_owned()
    }

    /// Why nothing of this reproducer may be run, if that is so.
    pub fn refusal(self) -> Option<&'static str> {
        let is_typed = self.reproducer.invocations.iter().any(|invocation| invocation.is_typed);
        (self.reproducer.is_for_script && !is_typed && !self.toolbox.settings.trusts_files)
            .then_some("it was reduced with a script; name that with --test, or pass --trust to run its RUN line")
    }

    fn invocations(self) -> Result<Vec<Invocation>> {
        if let Some(refusal) = self.refusal() {
            bail!(refusal);
        }
        let given = &self.reproducer.invocations;
        let tool = self.tool.map(|tool| self.toolbox.resolve(tool)).transpose()?;
        if self.reproducer.is_for_script {
            return given.iter().map(|invocation| kinds::prepare_script(invocation, tool.as_deref())).collect();
        }
        let prepare =
            |invocation: &Invocation| locate::prepare(invocation, tool.as_deref(), self.toolbox.settings.trusts_files);
        if given.is_empty() && self.tool.is_some() {
            let mut bare = Invocation::from_file(vec![Command::new(Program::mlir_opt(), Vec::new())]);
            let guessed = "no command was found in the report, so no pass has run; give one after `--`";
            bare.left_out.extend(self.reproducer.report.is_some().then(|| guessed.to_owned()));
            return Ok(vec![prepare(&bare)?]);
        }
        let forms = given
            .iter()
            .flat_map(|invocation| invocation.with_crashes_uncaught().into_iter().chain([invocation.clone()]));
        forms.map(|invocation| prepare(&invocation)).collect()
    }

    /// For the first of `commands`.
    fn case(self, commands: &[Command], origin: Origin, input: Input) -> Result<TestCase> {
        let (command, later_stages) = commands.split_first().context("there is no command to run")?;
        self.toolbox.compiler_of(command)?;
        let origin = Origin { later_stages: later_stages.to_vec(), ..origin };
        let mut case = self.unchecked_case(command.clone(), origin, input)?;
        for part in sandbox::keep_within_bounds(&mut case, self.toolbox)? {
            self.toolbox.notify_once(part.clone());
            Arc::make_mut(&mut case.origin).left_out.push(part);
        }
        Ok(case)
    }

    fn unchecked_case(self, command: Command, origin: Origin, input: Input) -> Result<TestCase> {
        let chosen = kinds::choose(self.reproducer, &command, &origin, &self.toolbox.settings)?;
        Ok(TestCase {
            limits: self.limits(&command.program, &input),
            command,
            input,
            tuning: Tuning { is_as_given: true, ..Tuning::default() },
            oracle: chosen.first,
            other_oracles: chosen.others,
            counts_crashes: chosen.counts_crashes,
            origin: Origin { provenance: self.reproducer.provenance.clone(), ..origin }.into(),
        })
    }

    fn limits(self, program: &Program, input: &Input) -> Limits {
        let settings = &self.toolbox.settings;
        let record = self.reproducer.record.as_ref();
        let default = if self.reproducer.is_for_script {
            Limits::SCRIPT_TIMEOUT
        } else {
            Limits::default_timeout(program, input.len())
        };
        let memory = settings.memory_limit.or(record.and_then(|record| record.memory));
        Limits {
            time: settings.timeout.or(record.and_then(|record| record.timeout)).unwrap_or(default),
            cutoff: None,
            mebibytes: memory.unwrap_or_else(default_memory_limit),
        }
    }
}
