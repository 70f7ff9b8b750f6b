//! Verdicts as JUnit XML: one suite for each build, one case for each reproducer.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::verdict::{Judgement, Verdict};

pub fn report(rows: &[Vec<Judgement>], tools: &[String]) -> Result<String> {
    let mut report = Report::new("mlir-crash check");
    for (column, tool) in tools.iter().enumerate() {
        let mut suite = TestSuite::new(tool);
        suite.add_test_cases(rows.iter().filter_map(|row| row.get(column)).map(test_case));
        report.add_test_suite(suite);
    }
    // XML forbids these two characters, and the crate leaves them in.
    Ok(report.to_string()?.replace(['\u{FFFE}', '\u{FFFF}'], ""))
}

fn test_case(judgement: &Judgement) -> TestCase {
    let message = format!("{}: {}", judgement.verdict, judgement.reason);
    let mut case = TestCase::new(&judgement.input, TestCaseStatus::success());
    case.set_classname(&judgement.tool);
    case.status = match judgement.verdict {
        Verdict::Same | Verdict::Different | Verdict::Incomplete => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Verdict::Inconclusive => TestCaseStatus::skipped(),
        Verdict::Fixed | Verdict::Diagnosed => {
            case.set_system_out(message);
            return case;
        }
    };
    case.status.set_message(message);
    case
}
