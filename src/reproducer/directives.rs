//! lit's directives, as far as they decide the text of a test's commands: continuations, `DEFINE:`, `REDEFINE:`, `%if`
//! and `END.`.

use anyhow::{Context, Result, ensure};

use crate::support::regex;

const LONGEST_LINE: usize = 1 << 20;
const MAX_BRANCHES: usize = 64;

/// Each keyword with the rest of its line. lit finds them anywhere; here they must be in a comment.
fn directives(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_in_comment = |at: usize| {
        let before = &text[memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |end| end + 1)..at];
        before.contains("//") || regex!(r"^\s*(;|[!#] *$|[!#] )").is_match(before)
    };
    regex!(r"(?:RUN:|DEFINE:|REDEFINE:|END\.).*")
        .find_iter(text)
        .filter(move |found| is_in_comment(found.start()))
        .filter_map(|found| found.as_str().split_once([':', '.']))
        .take_while(|(keyword, rest)| *keyword != "END" || !rest.trim().is_empty())
}

pub fn has_run_line(text: &str) -> bool {
    directives(text).any(|(keyword, _)| keyword == "RUN")
}

/// The text of each command. A build's features are not known, so a line with `%if` gives one for each branch.
pub fn command_lines(text: &str) -> Result<Vec<String>> {
    let (mut lines, mut definitions) = (Vec::new(), Vec::<(String, String)>::new());
    let mut directives = directives(text).peekable();
    while let Some((keyword, rest)) = directives.next() {
        let mut line = rest.trim().to_owned();
        while line.ends_with('\\')
            && let Some((_, more)) = directives.next_if(|(next, _)| *next == keyword)
        {
            line.pop();
            // lit joins the lines of a command as they are, so one may end within a word.
            line.extend(if keyword == "RUN" { ["", more.trim_end()] } else { [" ", more.trim()] });
        }
        if keyword == "RUN" {
            for (name, value) in &definitions {
                let growth = line.matches(name).count().saturating_mul(value.len());
                ensure!(
                    line.len().saturating_add(growth) <= LONGEST_LINE,
                    "its DEFINE lines make a command of over 1 MiB"
                );
                line = line.replace(name, value);
            }
            lines.extend(branches(&line).with_context(|| format!("cannot read the `%if` of `RUN: {line}`"))?);
        } else if let Some((name, value)) = line.split_once('=').filter(|(name, _)| name.starts_with("%{")) {
            let (name, value) = (name.trim().to_owned(), value.trim().to_owned());
            // A new definition may use those before it, so it is expanded first. A redefinition keeps its place.
            match definitions.iter_mut().find(|(known, _)| *known == name) {
                Some(known) => known.1 = value,
                None => definitions.insert(0, (name, value)),
            }
        }
    }
    Ok(lines)
}

/// `None` if an `%if` is not closed, or there are too many.
fn branches(line: &str) -> Option<Vec<String>> {
    let (mut open, mut done) = (vec![line.to_owned()], Vec::new());
    while let Some(line) = open.pop() {
        if open.len() + done.len() > MAX_BRANCHES {
            return None;
        }
        let Some((before, rest)) = line.split_once("%if ") else {
            if !done.contains(&line) {
                done.push(line);
            }
            continue;
        };
        let (then, after) = braced(rest)?;
        let (otherwise, after) = if after.trim_start().starts_with("%else") { braced(after)? } else { ("", after) };
        open.extend([otherwise, then].map(|branch| format!("{before}{branch}{after}")));
    }
    Some(done)
}

/// What stands between the next `%{` and its `%}`, and what follows.
fn braced(text: &str) -> Option<(&str, &str)> {
    let (_, inside) = text.split_once("%{")?;
    let mut depth = 0;
    for found in regex!(r"%if |%else|%\}").find_iter(inside) {
        match found.as_str() {
            "%}" if depth == 0 => return Some((&inside[..found.start()], &inside[found.end()..])),
            "%}" => depth -= 1,
            _ => depth += 1,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let words = |line: &String| line.split_whitespace().collect::<Vec<_>>().join(" ");
        command_lines(text).unwrap().iter().map(words).collect()
    }

    #[test]
    fn each_line_has_the_definitions_of_its_place() {
        let text = "// DEFINE: %{p} = -a\n// DEFINE: %{go} = x \\\n// DEFINE: %{p}\n// RUN: %{go}\n\
                    // REDEFINE: %{p} = -b\n; RUN: %{go} \\\n; RUN: -c\n\"RUN: no\"\n// END.\n// RUN: no";
        assert_eq!(read(text), ["x -a", "x -b -c"]);
    }

    #[test]
    fn any_languages_comment_holds_a_command_which_may_go_on_within_a_word() {
        assert_eq!(read("! RUN: x --a\\\n!RUN:b\n#RUN: y\n#map = \"RUN: no\""), ["x --ab", "y"]);
    }

    #[test]
    fn every_branch_of_an_if_is_a_command() {
        let text = "// RUN: x %if a %{ -a %if b %{ -b %} %else %{ -c %} %} %else %{ -d %} -e";
        assert_eq!(read(text), ["x -a -b -e", "x -a -c -e", "x -d -e"]);
        assert!(command_lines("// RUN: %if a %{ x").is_err());
    }

    #[test]
    fn definitions_cannot_grow_without_end() {
        let doubling: String = (1..40).map(|n| format!("// DEFINE: %{{a{n}}} = %{{a{0}}}%{{a{0}}}\n", n - 1)).collect();
        assert!(command_lines(&format!("{doubling}// RUN: %{{a39}}")).is_err());
    }
}
