//! The decisions of calibration, confirmation and audits, on scripted compilers.

use std::sync::Arc;
use std::time::Duration;

use reducer_passes::{Case, Flag};

use super::calibration::{Calibration, Patience, calibrate};
use super::confirmation::Effort;
use super::preparation::{background_check, prepare};
use super::seam::Check;
use super::tester::Tester;
use crate::exec::fake::{Call, Fake, Reply};
use crate::exec::{Heap, Rigor};
use crate::model::Rate;
use crate::oracle::{Answer, testing};
use crate::support::cancel::Cancel;

const BUG: &str = "fold, rewrite, run";
const OTHER_BUG: &str = "print, dump, run";
const INPUT: &str = "trigger ballast";

fn case(text: &str) -> Case {
    Case::new(text, vec![Flag::new("--pass")])
}

fn crashes_if(holds: bool) -> Reply {
    if holds { Reply::Crashes(BUG) } else { Reply::Succeeds }
}

fn calibrated(fake: &Arc<Fake>, patience: Patience) -> Option<Tester> {
    let toolbox = testing::toolbox(fake);
    let cancel = Cancel::default();
    let cx = toolbox.until(&cancel);
    match calibrate(&testing::case(&case(INPUT)), patience, || {}, cx).unwrap() {
        Calibration::Fails(tester) => Some(prepare(*tester, &|_| true, cx).unwrap()),
        Calibration::DoesNotFail(_) => None,
    }
}

fn tester(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Tester {
    calibrated(&Fake::new(script), Patience::FULL).unwrap()
}

fn answer(check: &dyn Check, text: &str) -> Answer {
    check.test(&case(text), &Cancel::default()).unwrap()
}

fn confirmed_rate(check: &dyn Check, text: &str) -> Option<Rate> {
    check.confirm(&case(text), Effort::Thorough, &Cancel::default()).unwrap().map(|known| known.rate)
}

fn after_refuting(check: &dyn Check, text: &str) -> Option<Box<dyn Check>> {
    assert_eq!(answer(check, text), Answer::Interesting);
    assert_eq!(confirmed_rate(check, text), None);
    check.audit_result(&case(text), None, &Cancel::default()).unwrap()
}

#[test]
fn runs_that_lose_the_frames_are_not_used() {
    // As in a stripped program, the plain trace has only addresses.
    let tester = tester(|call| match call.rigor {
        Rigor::Plain if call.text.contains("trigger") => Reply::Crashes("? x-opt+0x10, ? x-opt+0x20"),
        Rigor::Plain => Reply::Crashes("? x-opt+0x30, ? x-opt+0x40"),
        _ => Reply::Crashes(""),
    });
    assert_eq!(tester.rigor, Rigor::Plain);
    assert_ne!(answer(&tester, "ballast"), Answer::Interesting);
}

#[test]
fn a_deterministic_crash_is_tested_in_fast_forks_and_told_from_others() {
    let tester = tester(|call| match call.text.as_str() {
        "other" => Reply::Crashes(OTHER_BUG),
        "broken" => Reply::Says("input:1:1: error: no".into()),
        text => crashes_if(text.contains("trigger")),
    });
    assert_eq!(tester.rigor, Rigor::FastFork);
    let answers = ["trigger", "ballast", "other", "broken"].map(|text| answer(&tester, text));
    assert_eq!(answers, [Answer::Interesting, Answer::Uninteresting, Answer::Uninteresting, Answer::Invalid]);
    assert_eq!(confirmed_rate(&tester, "trigger"), Some(Rate { failures: 6, runs: 6 }));
}

#[test]
fn calibration_takes_the_lowest_rigor_that_agrees_with_plain_runs() {
    for lowest in [Rigor::FastFork, Rigor::Fork, Rigor::NewProcess, Rigor::Plain] {
        assert_eq!(tester(move |call| crashes_if(call.rigor >= lowest)).rigor, lowest);
    }
}

#[test]
fn what_only_forks_show_is_no_failure() {
    assert!(calibrated(&Fake::new(|call| crashes_if(call.rigor.is_fork())), Patience::FULL).is_none());
}

#[test]
fn a_rare_failure_is_looked_for_only_with_patience() {
    let rare = || Fake::new(|call| crashes_if(call.number % 5 == 4 && call.heap == Heap::Own));
    assert!(calibrated(&rare(), Patience { looks_for_rare_failure: false, ..Patience::FULL }).is_none());
    assert_eq!(calibrated(&rare(), Patience::FULL).unwrap().input_rate(), Rate { failures: 4, runs: 20 });
}

#[test]
fn a_race_is_pinned_to_one_thread_if_it_always_fails_there() {
    let tester = tester(|call| crashes_if(call.has_flag("--mlir-disable-threading") || call.number % 3 == 2));
    assert!(tester.rate.is_deterministic() && !tester.input_rate().is_deterministic());
    let result = tester.confirm(&case("trigger"), Effort::Thorough, &Cancel::default()).unwrap().unwrap();
    assert!(result.file().contains("--mlir-disable-threading"));
}

#[test]
fn a_refuted_result_raises_the_rigor_to_the_first_level_that_rejects_it() {
    let fake =
        Fake::new(|call| crashes_if(call.text.contains("trigger") || (call.rigor.is_fork() && call.text == "lie")));
    let surer = after_refuting(&calibrated(&fake, Patience::FULL).unwrap(), "lie").unwrap();
    assert_eq!([answer(&*surer, "lie"), answer(&*surer, "trigger")], [Answer::Uninteresting, Answer::Interesting]);
    assert_eq!(fake.calls().last().unwrap().rigor, Rigor::NewProcess);
    answer(&*surer, "ballast");
    assert_eq!(fake.calls().last().unwrap().rigor, Rigor::FastFork, "forks still filter");
}

#[test]
fn a_rejection_that_depends_on_addresses_is_overturned() {
    let tester = tester(|call| crashes_if(call.text == INPUT || (call.text == "stray" && call.address_space > 0)));
    let audit = |text| tester.audit_rejections(&[case("ballast"), case(text)], &Cancel::default()).unwrap();
    assert!(tester.hints().may_depend_on_addresses && audit("harmless").is_none());
    assert_eq!(answer(&*audit("stray").unwrap(), "stray"), Answer::Interesting);
}

#[test]
fn the_innermost_frame_may_move_once_the_same_ir_has_crashed_in_two_places() {
    let tester = tester(|call| match call.text.as_str() {
        "respelled" => Reply::Crashes("stray, rewrite, run"),
        "other" => Reply::Crashes("print, dump, write"),
        text => crashes_if(text.contains("trigger")),
    });
    let audit = |text| tester.audit_spelling(&case(text), &Cancel::default()).unwrap();
    assert!(answer(&tester, "respelled") == Answer::Uninteresting && audit("other").is_none());
    assert_eq!(answer(&*audit("respelled").unwrap(), "respelled"), Answer::Interesting);
}

#[test]
fn a_file_goes_without_a_header_only_if_that_loses_the_failure() {
    for minds_header in [false, true] {
        let tester = tester(move |call| crashes_if(!(minds_header && call.text.contains("RUN:"))));
        let result = tester.confirm(&case("trigger"), Effort::Thorough, &Cancel::default()).unwrap().unwrap();
        assert_eq!(result.file() == "trigger", minds_header);
    }
}

fn hangs_or_is_slow(call: &Call) -> Reply {
    Reply::Takes(match () {
        () if call.text.contains("trigger") => Duration::MAX,
        () if call.text.contains("slow") => Duration::from_secs(2),
        () => Duration::from_millis(20),
    })
}

#[test]
fn a_hang_is_cut_off_by_the_pace_of_healthy_runs_and_its_result_is_not() {
    let fake = Fake::new(hangs_or_is_slow);
    let tester = calibrated(&fake, Patience::FULL).unwrap();
    assert_eq!([answer(&tester, "ballast"), answer(&tester, "trigger")], [Answer::Uninteresting, Answer::Interesting]);
    assert_eq!(fake.calls().last().unwrap().time_limit, Duration::from_millis(60));
    let before = fake.calls().len();
    assert_eq!(confirmed_rate(&tester, "trigger"), Some(Rate::ONCE));
    assert!(fake.calls()[before..].iter().any(|call| call.time_limit == Duration::from_secs(10)));
}

#[test]
fn a_slow_result_is_no_hang_and_lengthens_the_cutoff() {
    let patient = after_refuting(&tester(hangs_or_is_slow), "slow").unwrap();
    assert_eq!([answer(&*patient, "slow"), answer(&*patient, "trigger")], [Answer::Uninteresting, Answer::Interesting]);
}

#[test]
fn a_presumed_hang_gets_its_whole_timeout_in_the_background() {
    for (time, holds) in [(Duration::MAX, true), (Duration::from_secs(2), false)] {
        let fake = Fake::new(move |_| Reply::Takes(time));
        let tester = calibrated(&fake, Patience { may_presume_hang: true, ..Patience::FULL }).unwrap();
        assert_eq!(background_check(&tester).unwrap()(&Cancel::default()).unwrap(), holds);
    }
}

/// `trigger` misuses the heap, and only with `ballast` does that crash.
fn misuses_heap(call: &Call) -> Reply {
    match call.heap {
        _ if !call.text.contains("trigger") => Reply::Succeeds,
        Heap::Own => crashes_if(call.text.contains("ballast")),
        Heap::Forgiving => Reply::Succeeds,
        _ => testing::misuse("use, rewrite, run"),
    }
}

#[test]
fn candidates_are_tested_for_a_misuse_of_the_heap_and_results_for_the_crash() {
    let tester = tester(misuses_heap);
    let surer = after_refuting(&tester, "trigger").unwrap();
    assert_eq!([answer(&*surer, "trigger"), answer(&*surer, INPUT)], [Answer::Uninteresting, Answer::Interesting]);
    let result = surer.confirm(&case(INPUT), Effort::Thorough, &Cancel::default()).unwrap().unwrap();
    assert!(result.file().contains("cause: use after free") && result.file().contains("frame: fold"));
}

#[test]
fn a_misuse_is_not_the_cause_of_a_crash_that_the_forgiving_heap_has_too() {
    let tester = tester(|call| if call.heap == Heap::Forgiving { Reply::Crashes(BUG) } else { misuses_heap(call) });
    assert!(tester.known.failure().cause.is_none());
    assert_eq!(answer(&tester, "trigger"), Answer::Uninteresting);
}
