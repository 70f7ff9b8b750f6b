//! The verdict, as a pure function of what has been found.

use super::evidence::{Able, Cure, Evidence, Missing};
use super::judgement::Verdict;
use crate::trace::{Likeness, Match};

/// What the runs of one command on one build have shown.
#[derive(Debug)]
pub enum Findings {
    Fails {
        headline: String,
        /// With the known failure. `None` if there is none.
        comparison: Option<Match>,
        /// A build without the check runs on past it, and may then fail anywhere.
        able: Result<Able, Missing>,
    },
    /// The known failure is an error, and the input now ends in this one.
    OtherError(String),
    /// As in "it succeeds in 8 runs".
    Succeeds {
        words: String,
        evidence: Evidence,
    },
    /// `words` say who turns the input down, and `complaint` why.
    Rejects {
        words: &'static str,
        complaint: String,
        evidence: Evidence,
    },
    NoAnswer(String),
}

impl Findings {
    /// It fails, and counts as the known failure only because nothing tells the two apart.
    pub fn is_presumed_same(&self) -> bool {
        let Self::Fails { comparison, .. } = self else { return false };
        comparison.as_ref().is_none_or(|found| found.likeness == Likeness::CannotTell)
    }
}

pub struct Decision {
    pub verdict: Verdict,
    pub reason: String,
}

impl Decision {
    fn fixed(cure: &Cure, words: &str) -> Self {
        Self { verdict: Verdict::Fixed, reason: format!("{words}{}", cure.caveat()) }
    }

    fn diagnosed(_: &Cure, reason: String) -> Self {
        Self { verdict: Verdict::Diagnosed, reason }
    }

    fn inconclusive(seen: &str, missing: &[Missing]) -> Self {
        let missing = Vec::from_iter(missing.iter().map(|Missing(why)| why.as_str())).join("; and ");
        Self { verdict: Verdict::Inconclusive, reason: format!("{seen}, but {missing}") }
    }
}

pub fn decide(findings: Findings) -> Decision {
    match findings {
        Findings::Fails { headline, comparison, able } => of_failure(headline, comparison, able),
        Findings::OtherError(complaint) => {
            Decision { verdict: Verdict::Different, reason: format!("it now ends in another error: {complaint}") }
        }
        Findings::Succeeds { words, evidence } => match evidence.cure() {
            Ok(cure) => Decision::fixed(&cure, &words),
            Err(missing) => Decision::inconclusive(&words, &missing),
        },
        Findings::Rejects { words, complaint, evidence } => match evidence.cure() {
            Ok(cure) => Decision::diagnosed(&cure, format!("{words}: {complaint}")),
            Err(missing) => Decision::inconclusive(&format!("{words} ({complaint})"), &missing),
        },
        Findings::NoAnswer(reason) => Decision { verdict: Verdict::Inconclusive, reason },
    }
}

fn of_failure(headline: String, comparison: Option<Match>, able: Result<Able, Missing>) -> Decision {
    let same = |reason| Decision { verdict: Verdict::Same, reason };
    let Some(Match { likeness, reason }) = comparison else {
        return same(format!("{headline}; with no baseline, any failure is the same"));
    };
    match (likeness, able) {
        (Likeness::Same, _) if reason.is_empty() => same(headline),
        (Likeness::Same, _) => same(format!("{headline}; {reason}")),
        (Likeness::CannotTell, _) => same(format!("{headline}; the two cannot be told apart: {reason}")),
        (Likeness::Different, Err(missing)) => Decision::inconclusive(&headline, &[missing]),
        (Likeness::Different, Ok(Able)) => {
            Decision { verdict: Verdict::Different, reason: format!("now {headline}; {reason}") }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::evidence::{Faithful, Known, Reached, unless};
    use super::*;

    const PIECES: [&str; 4] = ["not known", "not faithful", "not able", "not reached"];

    fn evidence(has: [bool; 4]) -> Evidence {
        let why = |piece: usize| (!has[piece]).then(|| PIECES[piece].to_owned());
        Evidence {
            known: unless(why(0), Known { caveat: String::new() }),
            faithful: unless(why(1), Faithful),
            able: unless(why(2), Able),
            reached: unless(why(3), Reached),
        }
    }

    fn fails(likeness: Option<Likeness>, is_able: bool) -> Findings {
        let comparison = likeness.map(|likeness| Match { likeness, reason: "why".to_owned() });
        Findings::Fails { headline: "crash".to_owned(), comparison, able: evidence([is_able; 4]).able }
    }

    fn succeeds(has: [bool; 4]) -> Findings {
        Findings::Succeeds { words: "it succeeds".to_owned(), evidence: evidence(has) }
    }

    fn rejects(has: [bool; 4]) -> Findings {
        Findings::Rejects { words: "a pass reports an error", complaint: "no".to_owned(), evidence: evidence(has) }
    }

    #[test]
    fn each_sort_of_findings_has_its_verdict() {
        let table = [
            (fails(None, true), Verdict::Same),
            (fails(Some(Likeness::Same), false), Verdict::Same),
            (fails(Some(Likeness::CannotTell), true), Verdict::Same),
            (fails(Some(Likeness::Different), true), Verdict::Different),
            (fails(Some(Likeness::Different), false), Verdict::Inconclusive),
            (Findings::OtherError("no".to_owned()), Verdict::Different),
            (succeeds([true; 4]), Verdict::Fixed),
            (succeeds([true, true, false, true]), Verdict::Inconclusive),
            (rejects([true; 4]), Verdict::Diagnosed),
            (rejects([true, true, true, false]), Verdict::Inconclusive),
            (Findings::NoAnswer("killed".to_owned()), Verdict::Inconclusive),
        ];
        for (findings, wanted) in table {
            let row = format!("{findings:?}");
            assert_eq!(decide(findings).verdict, wanted, "{row}");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded())]
        #[test]
        fn a_cure_takes_all_four_pieces_and_each_that_is_missing_is_named(has: [bool; 4], is_rejected: bool) {
            let decision = decide(if is_rejected { rejects(has) } else { succeeds(has) });
            let wanted = if has == [true; 4] { Some(false) } else { None };
            prop_assert_eq!(decision.verdict.has_bug(), wanted);
            prop_assert_eq!(PIECES.map(|piece| !decision.reason.contains(piece)), has);
        }
    }
}
