//! Runs each new or changed finding, and puts it into a group by its fingerprint.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context as _, Result, bail};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::store::{Finding, Store};
use crate::compiler::{Context, Toolbox};
use crate::exec::Rigor;
use crate::model::Rate;
use crate::oracle::sampling::{FLAKY_RUNS, Stakes};
use crate::oracle::{Attempt, Observation, TestCase, TestCaseSource, heaps, repeat};
use crate::reproducer::{Choices, Reproducer};
use crate::support::cancel::Cancel;
use crate::support::resources::is_fatal;
use crate::support::{files, lock};
use crate::trace::{Closeness, Failure, Fingerprint, Outcome, Rules, Signature, is_about_command, wording};

const HANG: &str = "hang";

pub struct Sorter<'a> {
    toolbox: &'a Toolbox,
    tool: Option<&'a str>,
    choices: &'a Choices,
    /// The groups on which a fork and a plain run have agreed.
    confirmed: Mutex<HashSet<String>>,
    /// The groups whose crash comes of no misuse of the heap.
    without_cause: Mutex<HashSet<String>>,
}

impl<'a> Sorter<'a> {
    pub fn new(toolbox: &'a Toolbox, tool: Option<&'a str>, choices: &'a Choices) -> Self {
        Self { toolbox, tool, choices, confirmed: Mutex::default(), without_cause: Mutex::default() }
    }

    /// A mistyped command must not pass for a campaign without bugs.
    pub fn ensure_command_is_accepted(&self, paths: &[PathBuf]) -> Result<()> {
        let (Some(path), false) = (paths.first(), self.choices.command.is_empty()) else { return Ok(()) };
        let reproducer = Reproducer::from_bytes(path, b"", self.choices)?;
        let cancel = Cancel::default();
        let source = TestCaseSource { toolbox: self.toolbox, reproducer: &reproducer, tool: self.tool };
        for idle in source.all(&cancel)? {
            let idle = idle?;
            if let Some(flag) = idle.command.question() {
                bail!("under --{flag} the compiler reads no input, so nothing was changed; drop that flag");
            }
            let run = idle.changed().output(Rigor::Fork, self.toolbox.until(&cancel))?;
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
        let done = AtomicUsize::new(0);
        let total = pending.len();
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
            let toolbox = self.toolbox;
            let bytes = files::read(path)?;
            path.to_str().context("its name is not UTF-8; rename it")?;
            let reproducer = Reproducer::from_bytes(path, &bytes, self.choices)?;
            let source = TestCaseSource { toolbox, reproducer: &reproducer, tool: self.tool }.first_stages()?;
            let commands: Vec<String> = source.map(|case| self.identity(&case?)).collect::<Result<_>>()?;
            let settings = &toolbox.settings;
            let patterns: Vec<&str> =
                settings.error.iter().chain(&settings.rules.ignored).map(|pattern| pattern.as_str()).collect();
            let setup =
                (commands, settings.timeout, settings.memory_limit, patterns, settings.rules.depth, &settings.kinds);
            let hash = xxh3_64(&bytes);
            let setup = xxh3_64(&serde_json::to_vec(&setup)?);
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

    /// Changes with the commands of the case's pipe, and with each of their builds.
    fn identity(&self, case: &TestCase) -> Result<String> {
        if !case.traits().runs_compiler {
            return Ok(String::new());
        }
        let mut identity = self.toolbox.compiler(&case.command.program)?.identity(&case.command, case.limits)?;
        for stage in &case.origin.later_stages {
            identity += &self.toolbox.compiler_of(stage)?.identity(stage, case.limits)?;
        }
        Ok(identity + &case.command.line(""))
    }

    fn run(&self, finding: Finding) -> Result<Finding> {
        let attempt = || {
            let cancel = Cancel::default();
            let cx = self.toolbox.until(&cancel);
            let reproducer = Reproducer::read(Path::new(&finding.path), self.choices)?;
            let source = TestCaseSource { toolbox: self.toolbox, reproducer: &reproducer, tool: self.tool };
            let mut tried = 0;
            let attempt = source.reproduce(&cancel, |case| {
                tried += 1;
                self.with_cause(case, self.observe(case, cx)?, cx)
            })?;
            let outcome = attempt.seen.outcome.name().to_owned();
            let Some(failure) = attempt.seen.failure() else {
                // A run that proves nothing is not current for any setup, so the next triage repeats it.
                let has_answer = !matches!(attempt.seen.outcome, Outcome::CannotTell(_));
                let setup = if has_answer { finding.setup.clone() } else { String::new() };
                return Ok(Finding { outcome, setup, detail: why_not_failing(&attempt, cx), ..finding.clone() });
            };
            let group = self.group(&attempt.case, failure);
            tracing::info!(finding.path, group, "sorted");
            let failure = Some(Signature::of(failure).store(cx.rules()));
            Ok(Finding { outcome, group, failure, case_number: tried - 1, ..finding.clone() })
        };
        or_unreadable(finding.clone(), attempt())
    }

    /// A fork is believed about a failure that a plain run has shown too, in this or an earlier finding. That there is
    /// none is believed only of a plain run.
    fn observe(&self, case: &TestCase, cx: Context) -> Result<Observation> {
        let forked = case.observe(Rigor::Fork, cx)?;
        let group = forked.failure().map(|failure| self.group(case, failure));
        let is_confirmed = group.as_ref().is_some_and(|group| lock(&self.confirmed).contains(group));
        let is_hang = matches!(&forked.outcome, Outcome::Failed(how) | Outcome::Uncounted(how) if how.was_stopped());
        if is_hang {
            // Another whole timeout would tell nothing new. But a loop over stray memory may depend on the fork's addresses, so
            // new processes get the time that it takes to crash.
            let hurried = case.with_limits(case.limits.tight());
            for number in 0..Stakes::Reproduction.runs_to_rule_out(Rate::default()) {
                let seen = hurried.observe(Rigor::in_turn(number), cx)?;
                if seen.failure().is_some_and(Failure::is_crash) {
                    return Ok(seen);
                }
            }
            return Ok(forked);
        }
        if is_confirmed || (group.is_some() && !forked.rigor.is_fork()) {
            return Ok(forked);
        }
        let plain = case.observe(Rigor::Plain, cx)?;
        match (forked.failure(), plain.failure()) {
            // A misuse of the heap shows every time, however seldom it crashes. So it tells which files need more runs.
            (None, None) if forked.rigor.is_fork() && misuses_heap(case, cx)? => {
                let again = repeat::provoke(case, FLAKY_RUNS, cx)?;
                return Ok(if again.failure().is_some() { again } else { plain });
            }
            (None, None) => return Ok(plain),
            (Some(failure), Some(plainly))
                if Signature::of(failure).matches(plainly, Closeness::PlainRun, cx.rules()) =>
            {
                lock(&self.confirmed).extend(group);
                return Ok(forked);
            }
            _ => {}
        }
        let again = repeat::provoke(case, Stakes::Candidate.runs_to_rule_out(Rate::default()), cx)?;
        Ok(if again.failure().is_some() { again } else { plain })
    }

    /// A crash that has come of no misuse of the heap in one finding is not searched for one in the next.
    fn with_cause(&self, case: &TestCase, seen: Observation, cx: Context) -> Result<Observation> {
        let Some(group) = seen.failure().map(|failure| self.group(case, failure)) else { return Ok(seen) };
        if lock(&self.without_cause).contains(&group) {
            return Ok(seen);
        }
        let seen = heaps::with_cause(seen, Rigor::Fork, cx)?;
        let has_none =
            |failure: &Failure| failure.depends_on_heap.is_some() && failure.cause.is_none() && !failure.is_weak();
        if seen.failure().is_some_and(has_none) {
            lock(&self.without_cause).insert(group);
        }
        Ok(seen)
    }

    fn group(&self, case: &TestCase, failure: &Failure) -> String {
        group_of(case, failure, &self.toolbox.settings.rules)
    }
}

/// Failures without frames look alike, so only those of one command are put together.
pub fn group_of(case: &TestCase, failure: &Failure, rules: &Rules) -> String {
    let id = Fingerprint::of(failure, rules).id;
    if failure.is_weak() { format!("{id}-{:04x}", xxh3_64(case.command.line("").as_bytes()) as u16) } else { id }
}

/// Under a driver, a run on the guarded heap would take too long.
fn misuses_heap(case: &TestCase, cx: Context) -> Result<bool> {
    if !case.traits().has_one_command || case.command.program.compiles_whole_programs() {
        return Ok(false);
    }
    Ok(heaps::cause_in(&heaps::run_guarded(case, Rigor::FastFork, cx)?).is_some())
}

fn why_not_failing(attempt: &Attempt, cx: Context) -> String {
    let own = match &attempt.seen.outcome {
        Outcome::Error => Some(attempt.seen.complaint()),
        Outcome::Uncounted(failure) => Some(wording::why_uncounted(failure, cx.rules())),
        Outcome::CannotTell(reason) => Some(reason.clone()),
        Outcome::Ok | Outcome::Failed(_) => None,
    };
    own.into_iter().chain(attempt.case.origin.left_out.iter().cloned()).collect::<Vec<_>>().join("; ")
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
