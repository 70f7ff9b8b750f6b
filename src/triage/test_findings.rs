//! Runs each new or changed finding once, through fork servers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Campaign;
use super::store::{Finding, Store};
use crate::compiler::{Run, Subject};
use crate::exec::{ExecMode, Stopped};
use crate::model::Program;
use crate::reproducer::Reproducer;
use crate::support::{files, lock};
use crate::trace::{Failure, Outcome};

/// Brings the store in line with the files. Returns how many had to be run.
pub fn test(campaign: &Campaign, paths: &[PathBuf], store: &mut Store) -> Result<usize> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(campaign.jobs)
        .build()
        .context("cannot start the worker threads; lower -j")?;
    let tester = Tester { campaign, identities: Mutex::default(), trusted: Mutex::default() };
    let surveyed: Vec<(Finding, bool)> =
        pool.install(|| paths.par_iter().map(|path| tester.survey(path, store)).collect::<Result<_>>())?;
    let (pending, mut findings): (Vec<_>, Vec<_>) = surveyed.into_iter().partition(|(_, is_pending)| *is_pending);
    // A mistake in the command line must not pass for a campaign without bugs.
    if let Some((first, _)) = findings.first().filter(|_| {
        campaign.shard.is_none() && pending.is_empty() && findings.iter().all(|(finding, _)| finding.setup.is_empty())
    }) {
        bail!("none of the files can be run; the first: {}", first.detail);
    }

    // Files with one command go together, so that one server serves them all.
    let mut pending: Vec<Finding> = pending.into_iter().map(|(finding, _)| finding).collect();
    pending.sort_by(|a, b| a.setup.cmp(&b.setup));
    let (done, total) = (AtomicUsize::new(0), pending.len());
    let run = |finding| {
        let finding = tester.run(finding)?;
        store.log(&finding)?;
        (campaign.on_progress)(done.fetch_add(1, Relaxed) + 1, total);
        Ok((finding, false))
    };
    findings.extend(pool.install(|| pending.into_iter().par_bridge().map(run).collect::<Result<Vec<_>>>())?);
    store.replace_findings(findings.into_iter().map(|(finding, _)| finding).collect())?;
    Ok(total)
}

struct Tester<'a> {
    campaign: &'a Campaign<'a>,
    identities: Mutex<HashMap<Program, String>>,
    /// For each compiler and fingerprint, whether a plain run has borne its fork server out.
    trusted: Mutex<HashMap<(Program, String), bool>>,
}

/// A file's trouble is listed and does not stop the job; an interrupt does.
fn or_unreadable(finding: Finding, result: Result<Finding>) -> Result<Finding> {
    match result {
        Err(error) if !error.is::<Stopped>() => Ok(Finding {
            outcome: "unreadable".to_owned(),
            detail: format!("{error:#}"),
            setup: String::new(),
            ..finding
        }),
        result => result,
    }
}

impl Tester<'_> {
    /// The stored finding if it is current; else one to be run.
    fn survey(&self, path: &Path, store: &Store) -> Result<(Finding, bool)> {
        let blank = Finding { path: path.to_string_lossy().into_owned(), ..Finding::default() };
        let describe = || {
            let (toolbox, bytes) = (self.campaign.toolbox, files::read(path)?);
            path.to_str().context("its name is not UTF-8; rename it")?;
            let reproducer = Reproducer::from_bytes(path, &bytes, &self.campaign.choices)?;
            let first =
                toolbox.subjects(&reproducer, self.campaign.tool)?.next().context("there is no command to run")??;
            let settings = &toolbox.settings;
            let patterns: Vec<&str> =
                settings.error.iter().chain(&settings.rules.ignored).map(|pattern| pattern.as_str()).collect();
            let setup = (
                self.identity(&first)?,
                first.command.line(""),
                settings.timeout,
                settings.memory_limit,
                patterns,
                settings.rules.depth,
            );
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

    fn identity(&self, subject: &Subject) -> Result<String> {
        let mut identities = lock(&self.identities);
        if !identities.contains_key(&subject.command.program) {
            identities.insert(subject.command.program.clone(), subject.compiler.identity()?);
        }
        Ok(identities[&subject.command.program].clone())
    }

    fn run(&self, finding: Finding) -> Result<Finding> {
        let attempt = || {
            let (toolbox, tried) = (self.campaign.toolbox, AtomicUsize::new(0));
            let reproducer = Reproducer::read(Path::new(&finding.path), &self.campaign.choices)?;
            let (subject, run) = toolbox.reproduce(&reproducer, self.campaign.tool, |subject| {
                tried.fetch_add(1, Relaxed);
                self.run_subject(subject)
            })?;
            let outcome = run.outcome.name().to_owned();
            let Some(failure) = run.failure() else {
                let detail = if matches!(run.outcome, Outcome::Error) { run.complaint() } else { String::new() };
                return Ok(Finding { outcome, detail, ..finding.clone() });
            };
            let (group, failure) = (self.group(&subject, failure), Some(failure.store(&toolbox.settings.rules)));
            Ok(Finding { outcome, group, failure, subject: tried.into_inner() - 1, ..finding.clone() })
        };
        or_unreadable(finding.clone(), attempt())
    }

    /// Failures without frames look alike, so only those of one command are put together.
    fn group(&self, subject: &Subject, failure: &Failure) -> String {
        let id = failure.fingerprint(&self.campaign.toolbox.settings.rules).id;
        if failure.is_weak() { format!("{id}-{:04x}", xxh3_64(subject.command.line("").as_bytes()) as u16) } else { id }
    }

    fn run_subject(&self, subject: &Subject) -> Result<Run> {
        let (rules, mut run) = (&self.campaign.toolbox.settings.rules, subject.run(ExecMode::Forked)?);
        // Behind a wrapper that reads the input, the server may not be the compiler at all. So until it has shown a
        // real failure, its word that there is none is not taken.
        let is_proven = || {
            lock(&self.trusted)
                .iter()
                .any(|((program, _), is_trusted)| *is_trusted && *program == subject.command.program)
        };
        if run.failure().is_none() && run.way == ExecMode::Forked && !is_proven() {
            return subject.run(ExecMode::SpawnWithProbe);
        }
        // It was found because it failed, so it gets a second chance.
        if matches!(run.outcome, Outcome::Ok) {
            run = subject.run(ExecMode::Forked)?;
        }
        let Some(failure) = run.failure().filter(|failure| run.way == ExecMode::Forked && !failure.was_stopped())
        else {
            return Ok(run);
        };
        let key = (subject.command.program.clone(), failure.fingerprint(rules).id);
        let known = lock(&self.trusted).get(&key).copied();
        let is_trusted = match known {
            Some(is_trusted) => is_trusted,
            None => subject
                .run(ExecMode::Plain)?
                .failure()
                .is_some_and(|plain| failure.is_confirmed_by_plain_run(plain, rules)),
        };
        lock(&self.trusted).insert(key, is_trusted);
        if is_trusted { Ok(run) } else { subject.provoke(4) }
    }
}
