//! FileCheck lines for what the passes have made of an input.

use similar::{DiffTag, TextDiff};

use crate::model::is_directive;
use crate::support::regex;

/// More would pin down so much that any harmless change of the pass breaks the test.
const MOST_CHECKS: usize = 8;

#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Directive {
    #[strum(to_string = "CHECK")]
    Check,
    #[strum(to_string = "CHECK-NEXT")]
    Next,
    #[strum(to_string = "CHECK-NOT")]
    Not,
}

/// It matches a line that has these pieces in this order.
#[derive(Clone, PartialEq)]
struct Check {
    directive: Directive,
    pieces: Vec<String>,
}

/// The parts of a line that say something, without the names that the printer makes up, and without what FileCheck or
/// lit would act on.
fn pieces(line: &str) -> Vec<String> {
    let between = regex!(r"%[\w$.#:-]*\w|\^\w+|[#!][a-z_]+[0-9]*\b(?:[^.<\w]|$)|\[\[|\{\{|\}\}|\bloc\(.*");
    let pieces = between.split(line).flat_map(|piece| is_directive().split(piece));
    let pieces = pieces.map(|piece| piece.trim_matches([' ', '{', '}', '[', ']', '(', ')', ',', '=']));
    pieces.filter(|piece| piece.contains(char::is_alphanumeric)).map(str::to_owned).collect()
}

fn operation(line: &str) -> Option<&str> {
    Some(regex!(r#"^\s*(?:%[^=]*= )?"?([A-Za-z_][\w$]*\.[\w.$-]+)"#).captures(line)?.get(1)?.as_str())
}

fn matches(pieces: &[String], line: &str) -> bool {
    pieces.iter().try_fold(line, |rest, piece| Some(rest.split_once(piece.as_str())?.1)).is_some()
}

/// Whether FileCheck would pass the text. We put no two checks on one line.
fn passes(checks: &[Check], text: &str) -> bool {
    let mut rest = &Vec::from_iter(text.lines())[..];
    let mut forbidden: Vec<&Check> = Vec::new();
    let has_any = |checks: &[&Check], lines: &[&str]| {
        checks.iter().any(|check| lines.iter().any(|line| matches(&check.pieces, line)))
    };
    for check in checks {
        if check.directive == Directive::Not {
            forbidden.push(check);
            continue;
        }
        let Some(at) = rest.iter().position(|line| matches(&check.pieces, line)) else { return false };
        if (check.directive == Directive::Next && at > 0) || has_any(&forbidden, &rest[..at]) {
            return false;
        }
        forbidden.clear();
        rest = &rest[at + 1..];
    }
    !has_any(&forbidden, rest)
}

/// The lines that are new, and the operations that are gone, under the function that has the first of them.
fn of_changes(before: &str, after: &str) -> Vec<Check> {
    let [old, new] = [before, after].map(|text| Vec::from_iter(text.lines()));
    let [old_pieces, new_pieces] =
        [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|line| pieces(line).join(" "))));
    let [old_keys, new_keys] = [&old_pieces, &new_pieces].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
    let mut checks = Vec::new();
    let mut label = None;
    for part in TextDiff::from_slices(&old_keys, &new_keys).ops() {
        let new_lines = &new[part.new_range()];
        if part.tag() == DiffTag::Equal {
            label = new_lines.iter().rev().find_map(|line| regex!(r"func .*?(@[\w.$]+)").captures(line)).or(label);
            continue;
        }
        checks
            .extend(label.take().map(|found| Check { directive: Directive::Check, pieces: vec![found[1].to_owned()] }));
        for name in old[part.old_range()].iter().filter_map(|line| operation(line)) {
            let check = Check { directive: Directive::Not, pieces: vec![name.to_owned()] };
            if !after.contains(name) && !checks.contains(&check) {
                checks.push(check);
            }
        }
        for line in new_lines.iter().filter(|line| !line.starts_with(['#', '!'])) {
            // The name of an operation that the input lacks is enough.
            let name = operation(line).filter(|name| !before.contains(name));
            let pieces = name.map_or_else(|| pieces(line), |name| vec![name.to_owned()]);
            let check = Check { directive: Directive::Check, pieces };
            if !check.pieces.is_empty() && checks.last() != Some(&check) {
                checks.push(check);
            }
        }
    }
    checks.truncate(MOST_CHECKS);
    checks
}

fn of_names(after: &str) -> Vec<Check> {
    let check = |name: &str| Check { directive: Directive::Check, pieces: vec![name.to_owned()] };
    after.lines().filter_map(operation).map(check).take(MOST_CHECKS).collect()
}

/// Each line of the output that says something, with nothing between neighbours.
fn of_all(after: &str) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut follows_check = false;
    for line in after.lines() {
        let says_nothing = line == "module {" || line.starts_with(['#', '!']);
        let pieces = if says_nothing { Vec::new() } else { pieces(line) };
        let directive = if follows_check { Directive::Next } else { Directive::Check };
        follows_check = !pieces.is_empty();
        checks.extend(follows_check.then_some(Check { directive, pieces }));
    }
    checks
}

/// Comment lines that pass on `after`, and that fail on `before` if that differs.
pub fn lines(before: &str, after: &str) -> String {
    // The fix is that the pass leaves the input alone, so it is enough that the operations are still there.
    let mut checks = if before == after { of_names(after) } else { of_changes(before, after) };
    if checks.is_empty() || (before != after && passes(&checks, before)) || !passes(&checks, after) {
        checks = of_all(after);
    }
    checks.iter().map(|check| format!("// {}: {}\n", check.directive, check.pieces.join("{{.*}}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(body: &str) -> String {
        format!("module {{\n  func.func @f(%a: i8) {{\n{body}    return\n  }}\n}}\n")
    }

    #[test]
    fn what_is_new_is_checked_and_what_is_gone_forbidden() {
        let before = function("    %0 = a.high %a : i8\n");
        let after = function("    %0 = b.low %a : i8\n");
        assert_eq!(lines(&before, &after), "// CHECK: @f\n// CHECK-NOT: a.high\n// CHECK: b.low\n");
    }

    #[test]
    fn a_repeated_operation_that_goes_takes_the_lines_round_it() {
        let twice = function("    %0 = a.b %a : i8\n    %1 = a.b %a : i8\n");
        let once = function("    %0 = a.b %a : i8\n");
        assert!(passes(&of_all(&once), &once) && !passes(&of_all(&once), &twice));
        assert!(lines(&twice, &once).ends_with("// CHECK-NEXT: a.b{{.*}}: i8\n// CHECK-NEXT: return\n"));
    }

    #[test]
    fn a_line_without_a_check_breaks_the_chain() {
        let text = format!("#map = affine_map<(d0) -> (d0)>\n{}", function("    a.b\n"));
        assert!(passes(&of_all(&text), &text));
        assert_eq!(lines(&text, &text), "// CHECK: func.func\n// CHECK: a.b\n");
    }

    #[test]
    fn the_compilers_text_is_no_pattern_and_no_directive() {
        let line = pieces(r#"%0 = a.b dense<[[1]]> {x = {{y}}, z = "RUN: it"}"#).join("|");
        assert!(["[[", "{{", "}}", "RUN:"].iter().all(|active| !line.contains(active)), "{line}");
    }
}
