//! Verdicts as JUnit XML: one suite for each build, one case for each reproducer.

use std::fmt::Write;

use crate::verdict::{Judgement, Verdict};

/// XML 1.0 has no way to write most control characters.
fn escaped(text: &str) -> String {
    let text = super::terminal::harmless(text).replace(['\u{FFFE}', '\u{FFFF}'], "");
    html_escape::encode_double_quoted_attribute(&text).into_owned()
}

pub fn report(rows: &[Vec<Judgement>], tools: &[String]) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"mlir-crash check\">\n");
    for (column, tool) in tools.iter().enumerate() {
        let cases: Vec<&Judgement> = rows.iter().filter_map(|row| row.get(column)).collect();
        let element = |verdict| match verdict {
            Verdict::Same | Verdict::Different => "failure",
            Verdict::Inconclusive => "skipped",
            Verdict::Fixed | Verdict::Diagnosed => "system-out",
        };
        let number = |name| cases.iter().filter(|case| element(case.verdict) == name).count();
        let (tool, failures, skipped) = (escaped(tool), number("failure"), number("skipped"));
        _ = writeln!(
            xml,
            r#"  <testsuite name="{tool}" tests="{}" failures="{failures}" errors="0" skipped="{skipped}">"#,
            cases.len()
        );
        for case in &cases {
            let message = escaped(&format!("{}: {}", case.verdict, case.reason));
            _ = writeln!(xml, r#"    <testcase classname="{tool}" name="{}">"#, escaped(&case.input));
            _ = match element(case.verdict) {
                "system-out" => writeln!(xml, "      <system-out>{message}</system-out>"),
                element => writeln!(xml, r#"      <{element} message="{message}"/>"#),
            };
            xml += "    </testcase>\n";
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
