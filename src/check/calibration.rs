//! From the first runs of an input to a tester: what the failure is, how often it shows, and at which rigor.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Result, bail};

use super::tester::Tester;
use crate::compiler::Context;
use crate::exec::{Heap, Rigor, Tuning};
use crate::model::{LARGE_BYTES, Rate, one_thread};
use crate::oracle::sampling::{self, DETERMINISTIC_RUNS, FLAKY_RUNS};
use crate::oracle::{KnownFailure, Observation, TestCase, heaps};
use crate::trace::{Closeness, Failure, Kind, Outcome, Signature};

/// How much time the first runs of an input get.
#[derive(Clone, Copy)]
pub struct Patience {
    /// A run that seems to hang need not be waited for.
    pub may_presume_hang: bool,
    /// If the first two runs do not fail, more look for a rare failure.
    pub looks_for_rare_failure: bool,
}

impl Patience {
    pub const FULL: Self = Self { may_presume_hang: false, looks_for_rare_failure: true };
}

pub enum Calibration {
    Fails(Box<Tester>),
    /// With an observation that shows so.
    DoesNotFail(Box<Observation>),
}

/// Finds out how the case fails, and how that is best tested for. `meanwhile` is called after the fork has failed,
/// while the plain run finishes.
pub fn calibrate(
    case: &TestCase,
    patience: Patience,
    meanwhile: impl FnOnce() + Send,
    cx: Context,
) -> Result<Calibration> {
    let given = case.with_tuning(Tuning { starts_quickly: true, ..case.tuning });
    let hurried = given.changed();
    let plain_cancel = cx.cancel.detached();
    let fast_run = || -> Result<_> {
        let (seen, is_presumed) = first_fast_run(&hurried, patience, cx)?;
        if is_presumed {
            plain_cancel.cancel();
        }
        if seen.failure().is_none() {
            return Ok((seen, false));
        }
        // Whichever thread is free first does the rest.
        let (_, seen) = rayon::join(meanwhile, || learn_more(&hurried, seen, cx));
        Ok((seen?, is_presumed))
    };
    let plain_run = || given.observe(Rigor::Plain, cx.toolbox.until(&plain_cancel));
    let (fast, plain) = cx.toolbox.pool.join(fast_run, plain_run);
    let (fast, is_presumed) = fast?;
    if is_presumed && let Some(tester) = tester_of(&fast, cx) {
        tracing::info!("the input seems to hang; it gets its whole timeout in the background");
        return Ok(Calibration::Fails(Tester { is_presumed, ..tester }.into()));
    }
    let mut plain = plain?;
    if fast.failure().is_none() && plain.failure().is_some() && leaves_mirror(&hurried, cx)? {
        let nothing: fn() = || {};
        return calibrate(case, patience, nothing, cx);
    }
    if let Some(failure) = plain.failure()
        && failure.kind.is_of_process()
        && !case.traits().wants_crashes
    {
        bail!("{}: {}", failure.headline(cx.rules()), failure.notes.join("; "));
    }
    // Without forks, plain runs may have to show all that there is to see, which markup would cut short.
    if !fast.rigor.is_fork() && fast.failure().is_some_and(Failure::is_crash) && case.compiler(cx)?.is_binary() {
        plain = case.changed().observe(Rigor::Plain, cx)?;
    }

    let mut tester = agreed_tester(&fast, &plain, cx)?;
    if tester.is_none() && fast.rigor.is_fork() {
        tester = tester_in_other_forks(&case.changed(), &plain, cx)?;
    }
    if let Some(agreed) = &tester
        && case.counts_crashes
        && hides_flaky_crash(agreed, &case.changed(), cx)?
    {
        tester = None;
    }
    // A race can end in a success or in an error, so only these are not worth more runs.
    let is_final = |seen: &Observation| matches!(seen.outcome, Outcome::Uncounted(_) | Outcome::CannotTell(_));
    let has_failed = fast.failure().is_some() || plain.failure().is_some();
    if tester.is_none() && !(is_final(&fast) && is_final(&plain)) && (has_failed || patience.looks_for_rare_failure) {
        tester = flaky_tester(&case.changed(), [&fast, &plain], cx)?;
    }
    let Some(tester) = tester else { return Ok(Calibration::DoesNotFail(plain.into())) };
    tracing::info!(rigor = ?tester.rigor, rate = %tester.rate, typical = ?tester.typical, "calibrated");
    tester.announce();
    Ok(Calibration::Fails(tester.into()))
}

/// Also returns whether its failure is a hang that has not had the whole timeout.
fn first_fast_run(case: &TestCase, patience: Patience, cx: Context) -> Result<(Observation, bool)> {
    let is_quick =
        case.traits().has_one_command && !case.command.program.is_driver() && case.input.len() <= LARGE_BYTES;
    if patience.may_presume_hang
        && is_quick
        && let Some(limits) = case.limits.to_presume_hang()
    {
        let mut seen = case.with_limits(limits).observe(Rigor::FastFork, cx)?;
        seen.focus = seen.focus.map(|focus| focus.with_limits(case.limits));
        let is_hang = seen.failure().is_some_and(|failure| failure.kind == Kind::Hang && !failure.is_weak());
        let was_cut_off =
            matches!(&seen.outcome, Outcome::Failed(how) | Outcome::Uncounted(how) if how.kind == Kind::Hang);
        // Runs after the first may have been cut off too, and then their oracle has found nothing.
        let is_answer = !was_cut_off && (seen.failure().is_some() || case.other_oracles.is_empty());
        if is_answer || (is_hang && seen.rigor.is_fork()) {
            return Ok((seen, is_hang));
        }
    }
    Ok((case.observe(Rigor::FastFork, cx)?, false))
}

/// Asks for the version, which the header will need, and looks for the cause of a crash.
fn learn_more(case: &TestCase, seen: Observation, cx: Context) -> Result<Observation> {
    let compiler = case.compiler(cx)?;
    if case.traits().runs_compiler && compiler.is_binary() {
        _ = compiler.build(&case.command, cx.cancel);
    }
    // Otherwise the cause is looked for in the result, or when an audit calls for it.
    let needs_cause = case.input.len() <= LARGE_BYTES && !seen.failure().is_some_and(Failure::is_caught_at_cause);
    let rigor = seen.rigor;
    if needs_cause { heaps::with_cause(seen, rigor, cx) } else { Ok(seen) }
}

/// For a case that fails as given and not in a fork. Returns whether the reason is our mirror of the user's folder,
/// which is then no longer used.
fn leaves_mirror(case: &TestCase, cx: Context) -> Result<bool> {
    if !cx.toolbox.workspace.has_mirror() || case.observe(Rigor::Plain, cx)?.failure().is_some() {
        return Ok(false);
    }
    let has_left = cx.toolbox.workspace.leave_mirror();
    if has_left {
        case.compiler(cx)?.runner.stop_servers();
        cx.notify("the failure does not show in a mirror of your folder, so the compiler works in the folder itself");
    }
    Ok(has_left)
}

/// A tester for what has been seen once, at the rigor at which it has.
fn tester_of(seen: &Observation, cx: Context) -> Option<Tester> {
    let case = seen.focus.as_ref()?.changed();
    let case =
        case.with_tuning(Tuning { starts_quickly: case.tuning.starts_quickly && seen.rigor.is_fork(), ..case.tuning });
    let known = KnownFailure::new(case, Signature::of(seen.failure()?), Rate::ONCE);
    Some(Tester::new(known, seen.rigor, seen.elapsed, cx.toolbox))
}

/// `None` unless the two show one failure.
fn agreed_tester(fast: &Observation, plain: &Observation, cx: Context) -> Result<Option<Tester>> {
    let (Some(mut tester), Some(plainly)) = (tester_of(fast, cx), plain.failure()) else { return Ok(None) };
    // Without frames any crash would match, so a way to run that loses them is of no use.
    let loses_frames = tester.known.failure().is_weak() && !plainly.is_weak();
    let agrees = !loses_frames && tester.shows(plain, Closeness::PlainRun);
    let failure = &mut tester.known.signature.failure;
    if !agrees {
        // A misuse of the heap crashes here or there.
        if failure.cause.is_none() || !plainly.is_crash() {
            tracing::info!(rigor = ?fast.rigor, "a plain run shows another failure");
            return Ok(None);
        }
        *failure = Failure { cause: failure.cause.take(), ..plainly.clone() };
    }
    failure.stage = failure.stage.or(plainly.stage);
    failure.context = plainly.context.clone();

    let case = &tester.known.case;
    if fast.rigor.is_fork() {
        case.compiler(cx)?.has_faithful_forks.store(true, Relaxed);
        return Ok(Some(tester));
    }
    if case.traits().runs_compiler {
        let reason = "it cannot be a fork server (a static or sanitizer build, or a wrapper that reads the input)";
        case.compiler(cx)?.runner.stop_forking(reason);
    }
    let plain_shows_all = tester.shows(plain, Closeness::Exact) && !plainly.was_stopped() && !plainly.is_weak();
    if plain_shows_all || fast.rigor == Rigor::Plain {
        tester.rigor = Rigor::Plain;
        tester.plain_closeness = Closeness::Exact;
    }
    Ok(Some(tester))
}

/// Where a flaky crash misses, the compiler may go on to a milder failure. The crash is what the user has come for.
fn hides_flaky_crash(tester: &Tester, given: &TestCase, cx: Context) -> Result<bool> {
    let case = &tester.known.case;
    if tester.known.failure().kind.is_of_process() || !case.traits().has_one_command || tester.has_slow_tests() {
        return Ok(false);
    }
    let all = sampling::survey(&cx.toolbox.pool, DETERMINISTIC_RUNS, |_| given.observe(Rigor::NewProcess, cx))?;
    Ok(all.iter().filter_map(Observation::failure).any(Failure::is_crash))
}

/// For a failure that a plain run shows and the fast fork does not. It may be one of the end of the input, of the
/// printer or of an exit handler; or what a fork has in its heap sets off another bug first.
fn tester_in_other_forks(case: &TestCase, plain: &Observation, cx: Context) -> Result<Option<Tester>> {
    let Some(failure) = plain.failure() else { return Ok(None) };
    let forgiving = failure.is_crash().then(|| (case.on_heap(Heap::Forgiving), Rigor::FastFork));
    for (case, rigor) in [(case.clone(), Rigor::Fork)].into_iter().chain(forgiving) {
        let seen = heaps::with_cause(case.observe(rigor, cx)?, rigor, cx)?;
        if let Some(tester) = agreed_tester(&seen, plain, cx)? {
            return Ok(Some(tester));
        }
    }
    Ok(None)
}

fn survey(case: &TestCase, rigor: Rigor, typical: Duration, cx: Context) -> Result<Vec<Observation>> {
    // Where some runs end, those that hang need not be given the whole timeout.
    let hurried = case.with_limits(case.limits.patient_beside(typical));
    let mut all = sampling::survey(&cx.toolbox.pool, FLAKY_RUNS, |_| hurried.observe(rigor, cx))?;
    all.iter_mut().filter_map(|seen| seen.focus.as_mut()).for_each(|focus| focus.limits = case.limits);
    Ok(all)
}

/// For a case whose first two observations do not show one failure. `None` if plain runs do not fail.
fn flaky_tester(case: &TestCase, [fast, first_plain]: [&Observation; 2], cx: Context) -> Result<Option<Tester>> {
    let ended = [fast, first_plain].into_iter().filter(|seen| seen.ended_by_itself());
    let typical = ended.map(|seen| seen.elapsed).max().unwrap_or(case.limits.time);
    let plain = survey(case, Rigor::Plain, typical, cx)?;
    let all_plain = || [first_plain].into_iter().chain(&plain);
    if all_plain().chain([fast]).all(|seen| seen.failure().is_none()) {
        return Ok(None);
    }

    let crashes = Vec::from_iter(all_plain().filter(|seen| seen.failure().is_some_and(Failure::is_crash)));
    if let Some(tester) = crashes.first().and_then(|seen| tester_of(seen, cx))
        && let failure = heaps::examine(case, tester.known.failure(), fast.rigor, cx)?
        && failure.cause.is_some()
    {
        let rate = Rate { failures: crashes.len(), runs: plain.len() + 1 };
        let known = KnownFailure::new(tester.known.case, Signature::of(&failure), rate);
        return Ok(Some(Tester::new(known, fast.rigor, typical, cx.toolbox)));
    }

    let probed = if case.traits().runs_compiler { survey(case, Rigor::NewProcess, typical, cx)? } else { Vec::new() };
    let all = Vec::from_iter([fast, first_plain].into_iter().chain(&probed).chain(&plain));
    // A crash is cheaper to test for than a hang, and frames make a better fingerprint than none. Those of a plain run
    // may be bare addresses, however many runs agree on them.
    let merit = |tester: &Tester| {
        let failure = tester.known.failure();
        let shows_plainly = tester.rate_in(&plain, Closeness::PlainRun).failures > 0;
        let has_frames = (!failure.is_nameless(cx.rules()), !failure.frames.is_empty());
        let alike = all.iter().filter(|seen| tester.shows(seen, Closeness::Exact)).count();
        (shows_plainly, !failure.was_stopped(), has_frames, alike, failure.frames.len())
    };
    let Some(mut tester) = all.iter().filter_map(|seen| tester_of(seen, cx)).max_by_key(merit) else { return Ok(None) };
    let differs_on_top = |seen: &Observation| {
        let has_same_callers = |other| tester.known.failure().has_callers_of(other, cx.rules());
        !tester.shows(seen, Closeness::Exact) && seen.failure().is_some_and(has_same_callers)
    };
    tester.known.signature.top_moves |= probed.iter().any(differs_on_top);
    measured_by(Tester { typical, ..tester }.at(Rigor::Plain), &plain, cx)
}

/// The tester with the input's rate measured. `None` if the input no longer fails at all.
pub(super) fn measure_input(tester: &Tester, cx: Context) -> Result<Option<Tester>> {
    let tester = tester.at(tester.rigor);
    let plain = survey_input(&tester, Rigor::Plain, cx)?;
    measured_by(tester, &plain, cx)
}

fn survey_input(tester: &Tester, rigor: Rigor, cx: Context) -> Result<Vec<Observation>> {
    let case = tester.case_for(&tester.known.case.candidate()).with_limits(tester.known.case.limits);
    survey(&case, rigor, tester.typical, cx)
}

/// Takes the rate from these plain runs of the input, and goes on to find the flags and the rigor that suit it.
fn measured_by(mut tester: Tester, plain: &[Observation], cx: Context) -> Result<Option<Tester>> {
    tester.rate = tester.rate_in(plain, Closeness::PlainRun);
    tester.known.rate = tester.rate;
    tester.is_measured = true;
    tracing::info!(rate = %tester.rate, "measured the input in plain runs");
    if tester.rate.failures == 0 {
        return Ok(None);
    }
    if tester.rate.is_deterministic() && tester.rigor.is_fork() {
        return Ok(Some(tester));
    }
    if tester.known.case.traits().has_one_command {
        tester = on_one_thread_if_more_reliable(tester, cx)?;
    }
    if tester.known.case.traits().runs_compiler {
        tester = at_lowest_rigor_that_keeps_up(tester, cx)?;
    }
    Ok(Some(tester))
}

fn on_one_thread_if_more_reliable(tester: Tester, cx: Context) -> Result<Tester> {
    if tester.rate.is_deterministic() || !tester.pinned.is_empty() {
        return Ok(tester);
    }
    let pinned = Tester { pinned: vec![one_thread()], ..tester.clone() };
    let rate = tester.rate_in(&survey_input(&pinned, Rigor::Plain, cx)?, Closeness::PlainRun);
    let is_more_reliable = rate.is_deterministic() || rate.share() > tester.rate.share() + 0.4;
    tracing::info!(%rate, is_more_reliable, "measured the input on one thread");
    Ok(if is_more_reliable { Tester { rate, ..pinned } } else { tester })
}

/// Climbs the ladder. Each level of forks has addresses of its own.
fn at_lowest_rigor_that_keeps_up(mut tester: Tester, cx: Context) -> Result<Tester> {
    for rigor in [Rigor::FastFork, Rigor::Fork, Rigor::NewProcess] {
        tester = tester.at(rigor);
        let all = survey_input(&tester, rigor, cx)?;
        let rate = tester.rate_in(&all, Closeness::Exact);
        tracing::info!(?rigor, %rate, "measured the input");
        if sampling::is_about_as_often(rate, tester.rate) {
            return Ok(tester);
        }
        if rigor == Rigor::Fork {
            tester.known.case.compiler(cx)?.runner.stop_forking("the failure is rarer in forked copies, which share one address layout, than in new processes under ASLR");
        }
    }
    Ok(tester.at(Rigor::Plain))
}
