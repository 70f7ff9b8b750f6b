//! Everything in a reproducer that might fail: each stage of each of its invocations, on each form of its input.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::comparison::Comparison;
use super::kinds;
use super::sandbox;
use super::script;
use super::subject::Subject;
use crate::compiler::{Toolbox, locate, pipelines_on};
use crate::exec::{ExecMode, Limits, Run, Tuning, can_confine, default_memory_limit};
use crate::miscompile::Programs;
use crate::model::{Command, Confine, Input, Invocation, Pipelines, Program, loads_code};
use crate::reproducer::Reproducer;
use crate::support::cancel::Cancel;
use crate::trace::Outcome;

#[derive(Clone, Copy)]
pub struct Subjects<'a> {
    pub toolbox: &'a Toolbox,
    pub reproducer: &'a Reproducer,
    /// `--tool`
    pub tool: Option<&'a str>,
}

/// A subject, and a run that tells how it fares.
pub struct Attempt {
    pub subject: Subject,
    pub run: Run,
}

impl Attempt {
    /// Of two that do not fail, the one to tell the user of: a rejection says more than a success.
    pub fn more_telling(earlier: Option<Self>, later: Self) -> Self {
        let Some(earlier) = earlier else { return later };
        if earlier.subject.is_verbatim != later.subject.is_verbatim {
            return if later.subject.is_verbatim { earlier } else { later };
        }
        let is_later = matches!(earlier.run.outcome, Outcome::Ok) && !matches!(later.run.outcome, Outcome::Ok);
        let (mut kept, other) = if is_later { (later, earlier) } else { (earlier, later) };
        // Whichever command lacked a part, that part may be what fails.
        let left_out = &mut kept.subject.left_out;
        left_out.extend(other.subject.left_out.into_iter().filter(|part| !left_out.contains(part)).collect::<Vec<_>>());
        kept
    }
}

impl<'a> Subjects<'a> {
    /// The first stage of each invocation, in the order to try them.
    pub fn first_stages(self) -> Result<Box<dyn Iterator<Item = Result<Subject>> + 'a>> {
        let (reproducer, name) = (self.reproducer, self.reproducer.name());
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
        let from_file = invocations.iter().filter(|invocation| !invocation.is_typed).flat_map(|given| &given.stages);
        for flag in from_file
            .filter(|stage| stage.program.confine != Confine::Nothing && can_confine())
            .flat_map(|stage| &stage.flags)
            .filter(|flag| loads_code(flag))
        {
            let flag = Vec::from_iter(flag.words()).join(" ");
            self.toolbox.notify_once(format!("{name} loads a plugin, which runs inside the confined compiler: {flag}"));
        }
        let mut forms = vec![(input, false)];
        if let Some(verbatim) = &reproducer.verbatim {
            forms.insert(usize::from(!reproducer.is_verbatim_first), (verbatim, true));
        }
        Ok(Box::new(forms.into_iter().flat_map(move |(input, is_verbatim)| {
            invocations.clone().into_iter().map(move |given| {
                let input = given.source.as_ref().map_or(input, |source| &source.input);
                Ok(Subject { is_verbatim, ..self.subject(&given.stages, 0, &given.left_out, input.clone())? })
            })
        })))
    }

    /// The two pipelines as they will run, if their outputs are to be compared. That runs the compiled program, which
    /// a file may not ask for.
    pub fn pipelines(self) -> Result<Option<Pipelines>> {
        let is_trusted =
            self.toolbox.settings.trusts_files || self.reproducer.invocations.iter().all(|given| given.is_typed);
        if !is_trusted {
            return Ok(None);
        }
        let on_tool =
            |pipelines| self.tool.map_or(Ok(Pipelines::clone(&pipelines)), |tool| pipelines_on(tool, &pipelines));
        self.reproducer.pipelines()?.map(on_tool).transpose()
    }

    fn comparison(self, pipelines: Pipelines, input: &Input) -> Result<Subject> {
        let (mut left_out, first) = (Vec::new(), Vec::from_iter(pipelines.stages().take(1).cloned()));
        for given in &self.reproducer.invocations {
            left_out.extend(given.left_out.iter().cloned());
            left_out.extend(given.side.is_none().then(|| format!("its command `{given}` is not run")));
        }
        left_out.sort();
        left_out.dedup();
        let programs = Arc::new(Programs::new(&pipelines, self.toolbox)?);
        let subject = self.subject(&first, 0, &left_out, input.clone())?;
        Ok(Subject { criterion: Arc::new(Comparison { pipelines, programs }), ..subject })
    }

    /// The stage that reads what `subject` prints. `None` at the end of the pipe, and if it stops at `subject`.
    pub fn next_stage(self, subject: &Subject, cancel: &Cancel) -> Result<Option<Subject>> {
        if subject.later_stages.is_empty() {
            return Ok(None);
        }
        let run = subject.output(&subject.command.flags, &subject.input.bytes(), ExecMode::SpawnWithProbe, cancel)?;
        // A compiler that prints nothing has written a file instead, and the next stage would succeed on no input.
        let has_no_result = run.stdout.is_empty() && subject.command.program.compiles_whole_programs();
        if !matches!(run.outcome, Outcome::Ok) || has_no_result {
            return Ok(None);
        }
        let input = Input::from_bytes(&run.stdout);
        let next = self.subject(&subject.later_stages, subject.stage + 1, &subject.left_out, input)?;
        Ok(Some(Subject { is_verbatim: subject.is_verbatim, ..next }))
    }

    /// All stages that can be reached. Each is made when it is asked for, as that runs the one before it.
    pub fn all(self, cancel: &'a Cancel) -> Result<impl Iterator<Item = Result<Subject>> + 'a> {
        let (mut first_stages, mut last) = (self.first_stages()?, None::<Subject>);
        Ok(std::iter::from_fn(move || {
            let next = last.take().and_then(|last| self.next_stage(&last, cancel).transpose());
            let next = next.or_else(|| first_stages.next())?;
            last = next.as_ref().ok().cloned();
            Some(next)
        }))
    }

    /// The first subject that fails under `run`; else the most telling of the others.
    pub fn reproduce(self, cancel: &'a Cancel, mut run: impl FnMut(&Subject) -> Result<Run>) -> Result<Attempt> {
        let mut miss = None;
        for subject in self.all(cancel)? {
            let subject = subject?;
            let attempt = Attempt { run: run(&subject)?, subject };
            if attempt.run.failure().is_some() {
                return Ok(attempt);
            }
            miss = Some(Attempt::more_telling(miss, attempt));
        }
        miss.context("there is no command to run")
    }

    /// The first subject on which `attempt` finds a failure; else the most telling of the others. Where there are several,
    /// each gets two runs before any gets the many that a rare failure takes. `attempt` is told whether it may take those.
    pub fn first_that_fails<T>(
        self,
        cancel: &'a Cancel,
        mut attempt: impl FnMut(Subject, bool) -> Result<Result<T, Attempt>>,
    ) -> Result<Result<T, Attempt>> {
        let stages: usize = self.reproducer.invocations.iter().map(|invocation| invocation.stages.len()).sum();
        let is_alone = (stages <= 1 && self.reproducer.verbatim.is_none()) || self.reproducer.sides().is_some();
        let mut miss = None;
        for looks_for_rare_failure in if is_alone { &[true][..] } else { &[false, true] } {
            miss = None;
            for subject in self.all(cancel)? {
                match attempt(subject?, *looks_for_rare_failure)? {
                    Ok(found) => return Ok(Ok(found)),
                    Err(attempt) => miss = Some(Attempt::more_telling(miss, attempt)),
                }
            }
        }
        miss.map(Err).context("there is no command to run")
    }

    /// Another command on another input, under the same criterion and settings.
    pub fn alone(self, command: Command, input: Input) -> Result<Subject> {
        Ok(self.subject(&[command], 0, &[], input)?.changed())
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
        if self.reproducer.is_for_script {
            return given.iter().map(|invocation| script::prepare(invocation, self.tool)).collect();
        }
        let prepare =
            |invocation: &Invocation| locate::prepare(invocation, self.tool, self.toolbox.settings.trusts_files);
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
    fn subject(self, commands: &[Command], stage: usize, left_out: &[String], input: Input) -> Result<Subject> {
        let (command, later_stages) = commands.split_first().context("there is no command to run")?;
        let subject = Subject {
            compiler: self.toolbox.compiler_of(command)?,
            command: command.clone(),
            limits: self.limits(&command.program, &input),
            tuning: Tuning { is_as_given: true, ..Tuning::default() },
            input,
            criterion: kinds::criterion(self.reproducer, &self.toolbox.settings)?,
            stage,
            later_stages: later_stages.to_vec(),
            left_out: left_out.to_vec(),
            is_verbatim: false,
        };
        let subject = sandbox::within_bounds(subject, self.toolbox)?;
        subject.left_out[left_out.len()..].iter().for_each(|part| self.toolbox.notify_once(part.clone()));
        Ok(subject)
    }

    fn limits(self, program: &Program, input: &Input) -> Limits {
        let (settings, record) = (&self.toolbox.settings, self.reproducer.record.as_ref());
        let kibibytes = input.text().map_or_else(|| input.bytes().len(), str::len) as u64 >> 10;
        let default = Duration::from_secs(if self.reproducer.is_for_script {
            // A script may have a timeout of its own to wait for.
            300
        } else if program.is_driver() {
            // A whole compile takes seconds for a few lines, and many minutes for a model.
            (60 + kibibytes).min(1800)
        } else {
            // Ten seconds tell a hang from a healthy run on a test-sized input. A model needs longer just to parse.
            (10 + 2 * (kibibytes >> 10)).min(300)
        });
        let memory = settings.memory_limit.or(record.and_then(|record| record.memory));
        Limits {
            time: settings.timeout.or(record.and_then(|record| record.timeout)).unwrap_or(default),
            cutoff: None,
            mebibytes: memory.unwrap_or_else(default_memory_limit),
        }
    }
}
