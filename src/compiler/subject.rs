//! One input under one command on one compiler: the thing that fails or does not.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use reducer_passes::Flag;
use regex::Regex;

use super::{Compiler, Run, Toolbox};
use crate::exec::{Cancel, ExecMode, Job, Limits, default_memory_limit};
use crate::model::{Command, Input, Invocation, Program, Rate, Record};
use crate::reproducer::Reproducer;
use crate::trace::{Failure, Outcome, Rules};

#[derive(Clone)]
pub struct Subject {
    pub compiler: Arc<Compiler>,
    pub command: Command,
    pub input: Input,
    pub limits: Limits,
    pub error: Option<Regex>,
}

impl Subject {
    pub fn run(&self, way: ExecMode) -> Result<Run> {
        self.run_on(&self.command.flags, &self.input.bytes(), way, self.limits, &Cancel::default())
    }

    /// The same program on other flags and another input.
    pub fn run_on(&self, flags: &[Flag], input: &[u8], way: ExecMode, limits: Limits, cancel: &Cancel) -> Result<Run> {
        let arguments = self.command.with_flags(flags).arguments();
        self.compiler.run(
            &Job { arguments: &arguments, input, limits, keeps_stdout: false, cancel },
            way,
            self.error.as_ref(),
        )
    }

    /// A run that keeps what the compiler prints.
    pub fn output(&self, flags: &[Flag], input: &[u8], way: ExecMode, limits: Limits, cancel: &Cancel) -> Result<Run> {
        let arguments = self.command.with_flags(flags).arguments();
        self.compiler.run(&Job { arguments: &arguments, input, limits, keeps_stdout: true, cancel }, way, None)
    }

    /// Runs until it fails, `attempts` times at most. Runs take turns with and without our library in the process,
    /// as a memory bug may show in only one of them.
    pub fn provoke(&self, attempts: usize) -> Result<Run> {
        let mut run = self.run(ExecMode::SpawnWithProbe)?;
        for attempt in 1..attempts {
            if !matches!(run.outcome, Outcome::Ok) {
                break;
            }
            run = self.run(if attempt % 2 == 1 { ExecMode::Plain } else { ExecMode::SpawnWithProbe })?;
        }
        Ok(run)
    }

    /// The header for a file in which this command shows the failure.
    pub fn record(&self, failure: &Failure, rate: Rate, rules: &Rules) -> Result<Record> {
        Ok(Record {
            failure: failure.store(rules),
            error: self.error.as_ref().map(|pattern| pattern.as_str().to_owned()).unwrap_or_default(),
            rate,
            timeout: Some(self.limits.time),
            memory: Some(self.limits.mebibytes)
                .filter(|_| failure.kind == crate::trace::Kind::OutOfMemory && failure.was_stopped()),
            build: self.compiler.build()?.to_string(),
        })
    }
}

impl Toolbox {
    /// Everything in a reproducer that might fail, in the order to try. A later stage of a pipe is there only if the
    /// stages before it succeed, so each is made when it is asked for.
    pub fn subjects<'a>(
        &'a self,
        reproducer: &'a Reproducer,
        tool: Option<&'a str>,
    ) -> Result<impl Iterator<Item = Result<Subject>> + 'a> {
        let name = reproducer.name();
        let Some(input) = &reproducer.input else {
            bail!(
                "{name} holds no IR to run{}",
                reproducer.notes.iter().map(|note| format!("; {note}")).collect::<String>()
            );
        };
        let bare = tool
            .map(|_| Invocation::from_file(vec![Command::new(Program::mlir_opt(), Vec::new())]))
            .filter(|_| reproducer.invocations.is_empty());
        let chains: Vec<Invocation> = reproducer
            .invocations
            .iter()
            .chain(&bare)
            .map(|chain| super::locate::prepare(chain, tool, self.settings.trusts_files).context(name.clone()))
            .collect::<Result<_>>()?;
        if chains.is_empty() {
            bail!("{name} has no RUN line or other command; give one after `--`, as in `-- mlir-opt --canonicalize`");
        }
        let inputs = std::iter::once(input).chain(&reproducer.untidied);
        let starts = inputs.flat_map(move |input| chains.clone().into_iter().map(move |chain| (input, chain)));
        Ok(starts.flat_map(move |(input, chain)| {
            let (mut commands, mut before) = (chain.stages.into_iter(), None::<Subject>);
            std::iter::from_fn(move || {
                let command = commands.next()?;
                let input = match before.take() {
                    Some(before) => piped_output(&before).transpose()?,
                    None => Ok(input.clone()),
                };
                let subject = input.and_then(|input| self.subject(command, input, reproducer.record.as_ref()));
                before = subject.as_ref().ok().cloned();
                Some(subject)
            })
        }))
    }

    pub fn subject(&self, command: Command, input: Input, record: Option<&Record>) -> Result<Subject> {
        // Ten seconds tell a hang from a healthy run on a test-sized input. A model needs longer just to parse.
        let by_size = Duration::from_secs(
            10 + 2 * (input.text().map_or_else(|| input.bytes().len(), str::len) >> 20).min(145) as u64,
        );
        let time = self.settings.timeout.or(record.and_then(|record| record.timeout)).unwrap_or(by_size);
        let mebibytes =
            self.settings.memory_limit.or(record.and_then(|record| record.memory)).unwrap_or_else(default_memory_limit);
        let recorded = record.map(|record| record.error.as_str()).filter(|pattern| !pattern.is_empty());
        let error = self
            .settings
            .error
            .clone()
            .map(Ok)
            .or(recorded.map(Regex::new))
            .transpose()
            .context("the header's `error` is no regular expression")?;
        Ok(Subject {
            compiler: self.compiler(&command.program)?,
            command,
            input,
            limits: Limits { time, cpu_time: None, mebibytes },
            error,
        })
    }

    /// The first subject that fails; else the first that the compiler rejects; else the first.
    pub fn reproduce(
        &self,
        reproducer: &Reproducer,
        tool: Option<&str>,
        run: impl Fn(&Subject) -> Result<Run>,
    ) -> Result<(Subject, Run)> {
        let mut best: Option<(Subject, Run)> = None;
        for subject in self.subjects(reproducer, tool)? {
            let subject = subject?;
            let run = run(&subject)?;
            if run.failure().is_some() {
                return Ok((subject, run));
            }
            if best
                .as_ref()
                .is_none_or(|(_, best)| matches!((&best.outcome, &run.outcome), (Outcome::Ok, Outcome::Error)))
            {
                best = Some((subject, run));
            }
        }
        best.context("there is no command to run")
    }
}

fn piped_output(stage: &Subject) -> Result<Option<Input>> {
    let run = stage.output(
        &stage.command.flags,
        &stage.input.bytes(),
        ExecMode::SpawnWithProbe,
        stage.limits,
        &Cancel::default(),
    )?;
    Ok(matches!(run.outcome, Outcome::Ok).then(|| Input::from_bytes(&run.stdout)))
}
