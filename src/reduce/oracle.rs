//! The one place that answers "does this candidate show the same failure?".

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use reducer_passes::{Case, Flag};
use xxhash_rust::xxh3::Xxh3Default;

use super::target::Target;
use crate::compiler::{Run, Subject};
use crate::exec::{Cancel, ExecMode, Limits};
use crate::model::{Role, role};
use crate::support::{encoding, lock};
use crate::trace::{Failure, Kind, Outcome, Rules, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Same,
    /// The compiler reports an error.
    Invalid,
    Other,
}

/// A hash of a case's text and flags.
pub type Key = u128;

pub fn key(case: &Case) -> Key {
    let mut hasher = Xxh3Default::new();
    (case.text(), case.flags()).hash(&mut hasher);
    hasher.digest128()
}

/// What has been learnt about how far fast tests can be trusted.
#[derive(Clone, Copy, Default)]
struct Care {
    confirms_wins: bool,
    /// How often a result that was cut off early has turned out to be merely slow.
    false_hangs: u32,
}

pub struct Oracle {
    pub subject: Subject,
    pub rules: Rules,
    target: Mutex<Arc<Target>>,
    care: Mutex<Care>,
    answers: Mutex<HashMap<Key, Answer>>,
    healthy_times: Mutex<VecDeque<Duration>>,
    /// Of a flaky failure, how often the best candidates so far have shown it.
    share: Mutex<f64>,
    others: Mutex<BTreeMap<String, (Case, Failure)>>,
}

impl Oracle {
    pub fn new(subject: Subject, target: Target, rules: Rules) -> Self {
        let (care, answers, healthy_times, others) = Default::default();
        Self {
            subject,
            rules,
            share: Mutex::new(target.rate.share()),
            target: Mutex::new(Arc::new(target)),
            care,
            answers,
            healthy_times,
            others,
        }
    }

    pub fn target(&self) -> Arc<Target> {
        lock(&self.target).clone()
    }

    pub fn retarget(&self, change: impl FnOnce(&mut Target)) {
        let mut target = lock(&self.target);
        change(Arc::make_mut(&mut target));
        *lock(&self.share) = target.rate.share();
        lock(&self.answers).clear();
    }

    /// Measures the original input at length, after a sign that its failure is less steady than it seemed.
    pub fn measure_anew(&self) -> Result<()> {
        let old = self.target();
        let duration = Some(old.duration).filter(|_| !old.failure.was_stopped());
        if let Some(new) = Target::measure(&self.subject, &self.rules, Vec::new(), duration, Some(&old.failure))?
            .filter(|new| new.rate.failures > 0)
        {
            self.retarget(|target| *target = new);
        }
        Ok(())
    }

    /// Returns whether these spellings of one IR show new forms of the failure. The first is known to show an old one.
    pub fn learn_variants(&self, spellings: &[&Case], cancel: &Cancel) -> Result<bool> {
        let texts: Vec<&str> = spellings.iter().map(|case| case.text()).collect();
        let (flags, target) = (self.flags(spellings[0]), self.target());
        let learnt =
            super::variants::learn(&self.subject, &flags, &texts, &target.failure, &self.rules, self.limits(), cancel)?;
        Ok(learnt.map(|failure| self.retarget(|target| target.failure = failure)).is_some())
    }

    /// Goes on with a new fork server, and without the answers of the old one.
    pub fn change_layout(&self) {
        self.subject.compiler.restart_servers();
        lock(&self.answers).clear();
    }

    /// Makes tests slower and surer, and says how. `None` if they are as sure as they get.
    pub fn take_more_care(&self) -> Option<&'static str> {
        let (target, care) = (self.target(), *lock(&self.care));
        let (how, way, care) = if target.failure.was_stopped() && target.failure.kind != Kind::Deadlock {
            let limit =
                self.limits().cpu_time.filter(|&limit| limit < self.subject.limits.time && care.false_hangs < 4);
            limit.map(|_| ("with longer runs", target.way, Care { false_hangs: care.false_hangs + 1, ..care }))?
        } else if !care.confirms_wins {
            ("with a plain run for each step", target.way, Care { confirms_wins: true, ..care })
        } else {
            (target.way != ExecMode::Plain).then_some(("with plain runs only", ExecMode::Plain, care))?
        };
        *lock(&self.care) = care;
        self.retarget(|target| target.way = way);
        Some(how)
    }

    pub fn without_pinned_flags(&self, case: &Case) -> Case {
        let target = self.target();
        case.with_flags(case.flags().iter().filter(|flag| !target.pinned.contains(flag)).cloned().collect())
    }

    pub fn flags(&self, case: &Case) -> Vec<Flag> {
        let mut flags = case.flags().to_vec();
        flags.extend(self.target().pinned.iter().filter(|flag| !case.flags().contains(flag)).cloned());
        flags
    }

    /// A run that takes many times as long as healthy ones do is cut off. For a hang that is a win, which would
    /// otherwise cost the whole timeout; for a crash it is a candidate of no use.
    pub fn limits(&self) -> Limits {
        const FLOOR: Duration = Duration::from_millis(50);
        let target = self.target();
        let cpu_time = if target.failure.was_stopped() {
            let healthy = lock(&self.healthy_times).iter().max().copied();
            healthy.map_or(self.subject.limits.time / 20, |time| time * 4).max(FLOOR)
                * 8u32.pow(lock(&self.care).false_hangs)
        } else {
            target.duration * 10 + FLOOR * 4
        };
        Limits { cpu_time: Some(cpu_time), ..self.subject.limits }
    }

    pub fn known(&self, key: Key) -> Option<Answer> {
        lock(&self.answers).get(&key).copied()
    }

    pub fn judge(&self, case: &Case, key: Key, cancel: &Cancel) -> Result<Answer> {
        if let Some(answer) = self.known(key) {
            return Ok(answer);
        }
        let target = self.target();
        let answer = if target.failure.stage == Some(Stage::Pass) && self.lacks_passes(case) {
            Answer::Other
        } else if target.rate.is_steady() {
            match self.test(case, target.way, cancel)? {
                Answer::Same if lock(&self.care).confirms_wins && !self.repeats(case, 2, 2, cancel)? => Answer::Other,
                answer => answer,
            }
        } else {
            self.judge_flaky(case, target.way, cancel)?
        };
        lock(&self.answers).insert(key, answer);
        Ok(answer)
    }

    /// An opt tool without passes cannot fail in one.
    fn lacks_passes(&self, case: &Case) -> bool {
        let has_passes = |flags: &[Flag]| flags.iter().any(|flag| role(flag) == Role::Pass);
        self.subject.command.program.family() == Some("opt")
            && has_passes(&self.subject.command.flags)
            && !has_passes(case.flags())
    }

    /// Retries until a candidate as good as the best would have failed nine times in ten; then asks for more
    /// failures, so that the search climbs towards candidates that fail often and not down to those that rarely do.
    fn judge_flaky(&self, case: &Case, way: ExecMode, cancel: &Cancel) -> Result<Answer> {
        const RUNS_TO_COMPARE: usize = 6;
        let share = lock(&self.share).clamp(0.04, 0.9);
        let tries = (0.1f64.ln() / (1.0 - share).ln()).ceil() as usize;
        for _ in 0..tries {
            match self.test(case, way, cancel)? {
                Answer::Other => continue,
                Answer::Invalid => return Ok(Answer::Invalid),
                Answer::Same => {}
            }
            let runs = tries.max(RUNS_TO_COMPARE);
            let wanted = (share * 0.7 * runs as f64).round().max(1.0) as usize;
            if !self.repeats(case, wanted, runs, cancel)? {
                break;
            }
            return Ok(Answer::Same);
        }
        Ok(Answer::Other)
    }

    /// Whether it fails `wanted` times in `runs`.
    fn repeats(&self, case: &Case, wanted: usize, runs: usize, cancel: &Cancel) -> Result<bool> {
        let way = if lock(&self.care).confirms_wins { ExecMode::Plain } else { self.target().way };
        let (mut failures, mut misses) = (0, 0);
        while failures < wanted && runs - misses >= wanted {
            *(if self.test(case, way, cancel)? == Answer::Same { &mut failures } else { &mut misses }) += 1;
        }
        if failures == wanted {
            let mut share = lock(&self.share);
            let seen = failures as f64 / (failures + misses) as f64;
            *share = (*share * 0.8 + seen * 0.2).max(self.target().rate.share());
        }
        Ok(failures == wanted)
    }

    pub fn run(&self, case: &Case, way: ExecMode, limits: Limits, cancel: &Cancel) -> Result<Run> {
        self.subject.run_on(&self.flags(case), &encoding::to_bytes(case.text()), way, limits, cancel)
    }

    fn test(&self, case: &Case, way: ExecMode, cancel: &Cancel) -> Result<Answer> {
        const HEALTHY_RUNS: usize = 6;
        let (target, run) = (self.target(), self.run(case, way, self.limits(), cancel)?);
        match &run.outcome {
            Outcome::Error => return Ok(Answer::Invalid),
            Outcome::Ok => {
                let mut times = lock(&self.healthy_times);
                times.push_front(run.elapsed);
                times.truncate(HEALTHY_RUNS);
            }
            Outcome::Failed(failure) if self.is_target(failure, run.way != target.way) => return Ok(Answer::Same),
            Outcome::Failed(failure) => self.note_other(case, failure),
        }
        Ok(Answer::Other)
    }

    /// A run that only confirms may show less than the run that found the failure.
    pub fn is_target(&self, failure: &Failure, only_confirms: bool) -> bool {
        let target = &self.target().failure;
        if only_confirms {
            target.is_confirmed_by_plain_run(failure, &self.rules)
        } else {
            target.is_exactly(failure, &self.rules)
        }
    }

    fn note_other(&self, case: &Case, failure: &Failure) {
        const MOST_OTHERS: usize = 16;
        // A run that was cut off early is not known to hang, and another diagnostic is no crash.
        let is_crash = !matches!(failure.kind, Kind::Hang | Kind::Diagnostic) && !failure.is_weak();
        if !is_crash || self.target().failure.is_same_bug(failure, &self.rules) {
            return;
        }
        let (id, mut others) = (failure.fingerprint(&self.rules).id, lock(&self.others));
        if others.get(&id).map_or(others.len() < MOST_OTHERS, |(kept, _)| case.text().len() < kept.text().len()) {
            others.insert(id, (case.clone(), failure.clone()));
        }
    }

    /// The smallest case for each failure that is not the target.
    pub fn others(&self) -> Vec<(Case, Failure)> {
        let target = self.target();
        lock(&self.others)
            .values()
            .filter(|(_, failure)| !target.failure.is_same_bug(failure, &self.rules))
            .cloned()
            .collect()
    }
}
