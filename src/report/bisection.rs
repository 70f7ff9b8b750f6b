//! What a bisection has found, for a terminal or an issue.

use std::fmt::Write;

use crate::bisect::{Comparison, Conclusion, Suspect};
use crate::support::count;

const MOST_SUSPECTS: usize = 10;

pub fn among(comparison: &Comparison) -> String {
    let Comparison { tools, change, finds_fix, .. } = comparison;
    let Some((before, after)) = change.between else { return no_change(comparison) };
    let verb = if *finds_fix { "went away" } else { "came in" };
    let mut text = format!("the failure {verb} between {} and {}", tools[before], tools[after]);
    if after > before + 1 {
        let skipped = tools[before + 1..after].join(", ");
        text += &format!("\nthat is a range, as the builds between them cannot judge and were skipped: {skipped}");
    }
    if change.comes_and_goes {
        text += "\nthe ends do not differ: the failure comes and goes among these builds, so this is only one of its changes";
    }
    text
}

fn no_change(comparison: &Comparison) -> String {
    let finds_fix = comparison.finds_fix;
    let mut text = match comparison.change.ends {
        None => "no change found: none of the builds can judge".to_owned(),
        Some((true, false)) if finds_fix => {
            "no fix found: the failure comes in between the ends; leave out --find-fix to find where".to_owned()
        }
        Some((true, false)) => {
            "no regression found: the failure goes away between the ends; use --find-fix to find where".to_owned()
        }
        Some((is_new, _)) => {
            let why = if comparison.change.skipped.is_empty() {
                "the ends do not differ"
            } else {
                "some builds cannot judge"
            };
            let how_many = if is_new == finds_fix { "no" } else { "every" };
            format!("no change found: {why}, and {how_many} build that can judge has the failure")
        }
    };
    if let Some((failing, neighbour)) = comparison.edge() {
        let (place, side) = if finds_fix { ("last", "after") } else { ("first", "before") };
        _ = write!(
            text,
            "\n{} is the {place} build that fails. {}, {side} it, cannot judge: {}",
            failing.tool, neighbour.tool, neighbour.reason
        );
    }
    text
}

/// The likeliest, and below them all other bumps of LLVM.
pub fn suspects(all: &[Suspect]) -> String {
    let shown = all.iter().take(MOST_SUSPECTS).take_while(|suspect| suspect.score > 0.0).count();
    let commits = count(all.len(), "commit");
    let mut text = if shown == 0 {
        format!("It has {commits}, and nothing points to one.\n")
    } else {
        format!("The likeliest of {commits}:\n")
    };
    for (suspect, rank) in all[..shown].iter().zip(1..) {
        _ = writeln!(text, "{rank:3}. {:.12} {}\n     {}", suspect.commit, suspect.subject, suspect.why);
    }
    let bumps = Vec::from_iter(all[shown..].iter().filter(|suspect| suspect.is_bump_of_llvm));
    if !bumps.is_empty() {
        text += "Other commits that move LLVM:\n";
    }
    for bump in bumps {
        _ = writeln!(text, "     {:.12} {}", bump.commit, bump.subject);
    }
    text
}

/// `all` are the suspects of the whole range.
pub fn proof(conclusion: &Conclusion, all: &[Suspect], finds_fix: bool) -> String {
    let verb = if finds_fix { "went away" } else { "came in" };
    let mut text = String::new();
    if let (Some(commit), Some(subject)) = (&conclusion.commit, &conclusion.subject) {
        _ = writeln!(text, "The failure {verb} with {commit}\n    {subject}\n");
        for (position, side) in conclusion.sides.iter().enumerate() {
            let role = if position == 0 { "commit" } else { "parent" };
            // A parent from before the bug has fixed nothing.
            let verdict = match side.verdict.has_bug() {
                Some(true) => "fails",
                _ => "does not fail",
            };
            _ = writeln!(text, "{role} {:.12} {verdict} ({}: {})", side.commit, side.verdict, side.reason);
        }
    } else {
        text += "No commit is named.\n";
    }
    for remark in &conclusion.remarks {
        _ = writeln!(text, "{remark}");
    }
    if conclusion.commit.is_none() && !conclusion.candidates.is_empty() {
        let left = all.iter().filter(|suspect| conclusion.candidates.contains(&suspect.commit));
        _ = writeln!(text, "\n{} left, likeliest first:", count(conclusion.candidates.len(), "commit"));
        for suspect in left.take(MOST_SUSPECTS) {
            _ = writeln!(text, "     {:.12} {}", suspect.commit, suspect.subject);
        }
    }
    for bump in &conclusion.submodules {
        _ = writeln!(text, "\nIt moves the submodule {} over {}", bump.path, bump.range);
        text += &if bump.suspects.is_empty() {
            "Check that out with its history, to have its commits ranked.\n".to_owned()
        } else {
            suspects(&bump.suspects)
        };
    }
    text
}
