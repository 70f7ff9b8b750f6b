//! Runs each new or changed finding once, through fork servers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::store::{Finding, Store};
use crate::check::sampling::Stakes;
use crate::check::{Attempt, Subject, Subjects};
use crate::compiler::Toolbox;
use crate::exec::{ExecMode, Run};
use crate::model::Rate;
use crate::reproducer::{Choices, Reproducer};
use crate::support::cancel::Cancel;
use crate::support::resources::is_fatal;
use crate::support::{files, lock};
use crate::trace::{Failure, Outcome, Signature, is_about_command};

const HANG: &str = "hang";

pub struct Tester<'a> {
    toolbox: &'a Toolbox,
    tool: Option<&'a str>,
    choices: &'a Choices,
    without_cause: Mutex<HashSet<String>>,
}

impl<'a> Tester<'a> {
    pub fn new(toolbox: &'a Toolbox, tool: Option<&'a str>, choices: &'a Choices) -> Self {
        Self { toolbox, tool, choices, without_cause: Mutex::default() }
    }

    /// A mistyped command must not pass for a campaign without bugs.
    pub fn ensure_command_is_accepted(&self, paths: &[PathBuf]) -> Result<()> {
        let (Some(path), false) = (paths.first(), self.choices.command.is_empty()) else { return Ok(()) };
        let (reproducer, cancel) = (Reproducer::from_bytes(path, b"", self.choices)?, Cancel::default());
        let subjects = Subjects { toolbox: self.toolbox, reproducer: &reproducer, tool: self.tool };
        for idle in subjects.all(&cancel)? {
            let idle = idle?;
            if let Some(flag) = idle.command.question() {
                bail!("under --{flag} the compiler reads no input, so nothing was changed; drop that flag");
            }
            let run = idle.output(&idle.command.flags, b"", ExecMode::Forked, &cancel)?;
            if matches!(run.outcome, Outcome::Error) && is_about_command(&run.stderr) {
                bail!("the compiler rejects the command, so nothing was changed: {}", run.complaint());
            }
        }
        Ok(())
    }

    /// Brings the store in line with the files. Returns how many had to be run.
    pub fn test(
        &self,
        paths: &[PathBuf],
        is_shard: bool,
        store: &mut Store,
        on_progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<usize> {
        let pool = &self.toolbox.pool;
        let surveyed: Vec<(Finding, bool)> =
            pool.install(|| paths.par_iter().map(|path| self.survey(path, store)).collect::<Result<_>>())?;
        let (pending, mut findings): (Vec<_>, Vec<_>) = surveyed.into_iter().partition(|(_, is_pending)| *is_pending);
        // A mistake in the command line must not pass for a campaign without bugs.
        if let Some((first, _)) = findings
            .first()
            .filter(|_| !is_shard && pending.is_empty() && findings.iter().all(|(finding, _)| finding.setup.is_empty()))
        {
            bail!("none of the files can be run; the first: {}", first.detail);
        }

        // Files with one command go together, so that one server serves them all.
        let mut pending: Vec<Finding> = pending.into_iter().map(|(finding, _)| finding).collect();
        pending.sort_by(|a, b| a.setup.cmp(&b.setup));
        let (done, total) = (AtomicUsize::new(0), pending.len());
        let run = |finding| {
            let finding = self.run(finding)?;
            if finding.outcome != HANG {
                store.log(&finding)?;
            }
            on_progress(done.fetch_add(1, Relaxed) + 1, total);
            Ok(finding)
        };
        let mut tested = pool.install(|| pending.into_iter().par_bridge().map(run).collect::<Result<Vec<_>>>())?;
        self.confirm_hangs(&mut tested, store)?;
        findings.extend(tested.into_iter().map(|finding| (finding, false)));
        store.replace_findings(findings.into_iter().map(|(finding, _)| finding).collect())?;
        Ok(total)
    }

    /// Runs beside others are slower, so each group of hangs needs one member that also hangs alone.
    fn confirm_hangs(&self, findings: &mut [Finding], store: &Store) -> Result<()> {
        let ran_alone = findings.len() == 1 || self.toolbox.settings.jobs == 1;
        let mut confirmed = HashSet::new();
        findings.sort_by(|a, b| (a.bytes, &a.path).cmp(&(b.bytes, &b.path)));
        for finding in findings.iter_mut().filter(|finding| finding.outcome == HANG) {
            if !ran_alone && !confirmed.contains(&finding.group) {
                *finding = self.run(Finding { group: String::new(), failure: None, ..finding.clone() })?;
                confirmed.insert(finding.group.clone());
            }
            store.log(finding)?;
        }
        Ok(())
    }

    /// The stored finding if it is current; else one to be run.
    fn survey(&self, path: &Path, store: &Store) -> Result<(Finding, bool)> {
        let blank = Finding { path: path.to_string_lossy().into_owned(), ..Finding::default() };
        let describe = || {
            let (toolbox, bytes) = (self.toolbox, files::read(path)?);
            path.to_str().context("its name is not UTF-8; rename it")?;
            let reproducer = Reproducer::from_bytes(path, &bytes, self.choices)?;
            let subjects = Subjects { toolbox, reproducer: &reproducer, tool: self.tool }.first_stages()?;
            let commands: Vec<String> = subjects.map(|subject| self.identity(&subject?)).collect::<Result<_>>()?;
            let settings = &toolbox.settings;
            let patterns: Vec<&str> =
                settings.error.iter().chain(&settings.rules.ignored).map(|pattern| pattern.as_str()).collect();
            let setup = (commands, settings.timeout, settings.memory_limit, patterns, settings.rules.depth);
            let (hash, setup) = (xxh3_64(&bytes), xxh3_64(&serde_json::to_vec(&setup)?));
            Ok(Finding {
                bytes: bytes.len() as u64,
                hash: format!("{hash:016x}"),
                setup: format!("{setup:016x}"),
                ..blank.clone()
            })
        };
        let finding = or_unreadable(blank.clone(), describe())?;
        let stored = store
            .finding(&finding.path)
            .filter(|stored| !finding.setup.is_empty() && stored.source() == finding.source());
        let is_pending = stored.is_none() && finding.outcome.is_empty();
        Ok((stored.cloned().unwrap_or(finding), is_pending))
    }

    /// Changes with the commands of the subject's pipe, and with each of their builds.
    fn identity(&self, subject: &Subject) -> Result<String> {
        if !subject.criterion.runs_compiler() {
            return Ok(String::new());
        }
        let mut identity = subject.compiler.identity(&subject.command, subject.limits)?;
        for stage in &subject.later_stages {
            identity += &self.toolbox.compiler_of(stage)?.identity(stage, subject.limits)?;
        }
        Ok(identity + &subject.command.line(""))
    }

    fn run(&self, finding: Finding) -> Result<Finding> {
        let attempt = || {
            let (toolbox, cancel, mut tried) = (self.toolbox, Cancel::default(), 0);
            let (rules, reproducer) =
                (&toolbox.settings.rules, Reproducer::read(Path::new(&finding.path), self.choices)?);
            let subjects = Subjects { toolbox, reproducer: &reproducer, tool: self.tool };
            let attempt = subjects.reproduce(&cancel, |subject| {
                tried += 1;
                let run =
                    subject.provoke_fast(Stakes::Reproduction.runs_to_rule_out(Rate::default()), rules, &cancel)?;
                self.with_cause(subject, run, &cancel)
            })?;
            let outcome = attempt.run.outcome.name().to_owned();
            let Some(failure) = attempt.run.failure() else {
                // A run that proves nothing is not current for any setup, so the next triage repeats it.
                let has_answer = !matches!(attempt.run.outcome, Outcome::CannotTell(_));
                let setup = if has_answer { finding.setup.clone() } else { String::new() };
                return Ok(Finding { outcome, setup, detail: why_not_failing(&attempt), ..finding.clone() });
            };
            let (group, failure) = (self.group(&attempt.subject, failure), Some(Signature::of(failure).store(rules)));
            Ok(Finding { outcome, group, failure, subject: tried - 1, ..finding.clone() })
        };
        or_unreadable(finding.clone(), attempt())
    }

    /// A crash that has come of no misuse of the heap in one finding is not searched for one in the next.
    fn with_cause(&self, subject: &Subject, run: Run, cancel: &Cancel) -> Result<Run> {
        let group = run.failure().map(|failure| self.group(subject, failure));
        let Some(group) = group.filter(|group| !lock(&self.without_cause).contains(group)) else { return Ok(run) };
        let run = subject.with_cause(run, ExecMode::Forked, &self.toolbox.settings.rules, cancel)?;
        if run
            .failure()
            .is_some_and(|failure| failure.depends_on_heap.is_some() && failure.cause.is_none() && !failure.is_weak())
        {
            lock(&self.without_cause).insert(group);
        }
        Ok(run)
    }

    /// Failures without frames look alike, so only those of one command are put together.
    fn group(&self, subject: &Subject, failure: &Failure) -> String {
        let id = failure.fingerprint(&self.toolbox.settings.rules).id;
        if failure.is_weak() { format!("{id}-{:04x}", xxh3_64(subject.command.line("").as_bytes()) as u16) } else { id }
    }
}

fn why_not_failing(attempt: &Attempt) -> String {
    let own = match &attempt.run.outcome {
        Outcome::Error => Some(attempt.run.complaint()),
        Outcome::TimedOut => Some("it times out; raise --timeout".to_owned()),
        Outcome::CannotTell(reason) => Some(reason.clone()),
        Outcome::Ok | Outcome::Failed(_) => None,
    };
    own.into_iter().chain(attempt.subject.left_out.iter().cloned()).collect::<Vec<_>>().join("; ")
}

/// A file's trouble is listed and does not stop the job; an interrupt or a full disk does.
fn or_unreadable(finding: Finding, result: Result<Finding>) -> Result<Finding> {
    match result {
        Err(error) if !is_fatal(&error) => Ok(Finding {
            outcome: "unreadable".to_owned(),
            detail: format!("{error:#}"),
            setup: String::new(),
            ..finding
        }),
        result => result,
    }
}
