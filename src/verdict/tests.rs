//! The verdicts on scripted builds.

use std::time::Duration;

use super::baseline::Baseline;
use super::judge::Judge;
use super::judgement::Verdict;
use crate::exec::Heap;
use crate::exec::fake::{Call, Fake, Reply};
use crate::oracle::TestCaseSource;
use crate::oracle::testing::{Builds, misuse};
use crate::reproducer::{Choices, Reproducer};

type Script = fn(&Call) -> Reply;

const INPUT: &str = "%0 = a.trigger : bf16\n%1 = a.ballast : i32\n";

fn verdict(old: Script, new: Script) -> Verdict {
    let builds = Builds::new(Fake::new(old), Fake::new(new));
    let text = format!("// RUN: {} --pass %s\n{INPUT}", builds.path("old-opt"));
    let reproducer = Reproducer::from_bytes("in.mlir".as_ref(), text.as_bytes(), &Choices::default()).unwrap();
    let baseline = Baseline::of(&reproducer, &builds.toolbox).unwrap();
    let tool = builds.path("new-opt");
    let source = TestCaseSource { toolbox: &builds.toolbox, reproducer: &reproducer, tool: Some(&tool) };
    Judge::new(source, &baseline).judge().unwrap().verdict
}

fn is_triggered(call: &Call) -> bool {
    call.has_flag("--pass") && call.text.contains("a.trigger : bf16")
}

fn crashes(call: &Call) -> Reply {
    if is_triggered(call) { Reply::Crashes("fold, rewrite, run") } else { Reply::Succeeds }
}

fn says_if(holds: bool, message: &str) -> Reply {
    if holds { Reply::Says(format!("input:2:1: error: {message}")) } else { Reply::Succeeds }
}

#[track_caller]
fn assert_verdicts(table: &[(Script, Verdict)]) {
    for (row, (new, wanted)) in table.iter().enumerate() {
        assert_eq!(verdict(crashes, *new), *wanted, "row {row}");
    }
}

#[test]
fn a_build_that_fails_is_compared_by_names_and_then_by_a_control() {
    fn elsewhere_if(holds: bool) -> Reply {
        if holds { Reply::Crashes("print, dump, write") } else { Reply::Succeeds }
    }
    assert_verdicts(&[
        (crashes, Verdict::Same),
        (|call| if call.number == 5 { crashes(call) } else { Reply::Succeeds }, Verdict::Same),
        (|_| Reply::Succeeds, Verdict::Fixed),
        (|_| Reply::Takes(Duration::MAX), Verdict::Different),
        (|call| elsewhere_if(is_triggered(call)), Verdict::Same),
        // It needs something else.
        (|call| elsewhere_if(call.has_flag("--pass") && call.text.contains("a.ballast")), Verdict::Different),
        // It is not in the pass.
        (|call| elsewhere_if(call.text.contains("bf16")), Verdict::Different),
    ]);
}

#[test]
fn an_error_is_a_diagnosis_only_if_it_is_for_the_trigger() {
    assert_verdicts(&[
        (|call| says_if(is_triggered(call), "not supported"), Verdict::Diagnosed),
        (|call| says_if(call.text.contains("bf16"), "'a.trigger' op takes no bf16"), Verdict::Diagnosed),
        (|call| says_if(call.text.contains("a.trigger"), "'a.trigger' op expected 1 operand"), Verdict::Inconclusive),
        (|call| says_if(call.has_flag("--pass"), "the pass needs a target"), Verdict::Inconclusive),
        (|call| says_if(call.has_flag("--pass") && call.text.contains("ballast"), "no ballast"), Verdict::Inconclusive),
        (|call| says_if(call.text.contains("bf16"), "expected ')'"), Verdict::Inconclusive),
        (|_| Reply::Says("Unknown command line argument '--pass'".into()), Verdict::Inconclusive),
    ]);
}

#[test]
fn a_renamed_flag_is_followed_only_to_a_failure() {
    fn renamed(call: &Call, then: Reply) -> Reply {
        let hint = "Unknown command line argument '--pass'.\nDid you mean '--pass2'?";
        if call.has_flag("--pass") { Reply::Says(hint.into()) } else { then }
    }
    assert_verdicts(&[
        (|call| renamed(call, Reply::Crashes("fold, rewrite, run")), Verdict::Same),
        (|call| renamed(call, Reply::Crashes("print, dump, write")), Verdict::Inconclusive),
        (|call| renamed(call, Reply::Succeeds), Verdict::Inconclusive),
    ]);
}

#[test]
fn a_misuse_of_the_heap_that_no_longer_crashes_is_not_fixed() {
    fn harmless(call: &Call) -> Reply {
        if call.heap == Heap::Guarded { misuse("use, rewrite, run") } else { Reply::Succeeds }
    }
    let old: Script = |call| if call.heap == Heap::Own { crashes(call) } else { harmless(call) };
    assert_eq!([verdict(old, harmless), verdict(old, |_| Reply::Succeeds)], [Verdict::Same, Verdict::Fixed]);
}
