//! Telling IR from the prose, commands and traces around it.

use crate::support::regex;

/// Whether a line can be the first of something at the top level of a file.
pub fn starts_ir(line: &str) -> bool {
    let start = regex!(concat!(
        r#"^ *(?:(?:builtin\.)?module\b.*\{|func +(?:private +)?@|[#!][A-Za-z_][^ ]* *=|\{-#|%[^ ]+(?:, *%[^ ]+)* *= "#,
        r#"|"[a-z_0-9]+\.[^" ]+"\(|[a-z_0-9]+\.[A-Za-z_.0-9]+ [^@]{0,40}@|[a-z_0-9]+\.[a-z_.0-9]+[ (].*\{ *$)"#
    ));
    start.is_match(line)
}

pub fn is_tool_output(line: &str) -> bool {
    let output = regex!(
        r"^ *(\$ |#[0-9]+ +0x|PLEASE submit|Stack dump|[^ /]*[^ ]*:[0-9]+:[0-9]+: (error|note|warning))|IR Dump |Assertion .* failed"
    );
    !line.trim_start().starts_with("//") && output.is_match(line)
}

fn is_diagnostic(line: &str) -> bool {
    is_tool_output(line) && regex!(r":[0-9]+: (error|note|warning)").is_match(line)
}

/// The IR of a code block: all of it, unless it also shows a terminal session.
pub fn in_block(block: &str) -> Vec<String> {
    let first = block.lines().find(|line| !line.trim().is_empty() && !line.trim_start().starts_with("//"));
    let has_command = || !super::mentions::commands(&regex!(r"(?m)^ *//.*").replace_all(block, "")).is_empty();
    if first.is_some_and(starts_ir) && !block.lines().any(is_tool_output) && !has_command() {
        return vec![block.to_owned()];
    }
    runs(block)
}

/// Each stretch of lines that reads as IR.
pub fn runs(text: &str) -> Vec<String> {
    let (mut runs, mut run, mut depth, mut echoes) = (Vec::new(), String::new(), 0usize, false);
    let mut follows_diagnostic = false;
    for line in text.lines() {
        // A message may quote operations over any number of lines. Only a prompt or a fence is sure to end it.
        follows_diagnostic = is_diagnostic(line) || (follows_diagnostic && !regex!(r"^ *(\$ |```)").is_match(line));
        let is_quote = follows_diagnostic && run.is_empty() && line.trim_start().starts_with(['%', '"']);
        // A diagnostic repeats the line that it is about.
        let is_echo = std::mem::replace(&mut echoes, is_diagnostic(line));
        let is_filler = line.trim().is_empty() || (line.trim_start().starts_with("//") && !line.contains("IR Dump"));
        let goes_on = depth > 0 || starts_ir(line) || (is_filler && (!run.is_empty() || line.contains("RUN:")));
        if goes_on && !is_echo && !is_quote && !is_tool_output(line) {
            run.extend([line, "\n"]);
            let code = regex!(r#""(?:[^"\\]|\\.)*"|//.*"#).replace_all(line, "");
            depth = (depth + code.matches(['{', '(']).count()).saturating_sub(code.matches(['}', ')']).count());
        } else {
            runs.push(std::mem::take(&mut run));
            depth = 0;
        }
    }
    runs.push(run);
    runs.into_iter().filter(|run| run.lines().any(starts_ir)).map(|run| format!("{}\n", run.trim_end())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_ir_out_of_a_session() {
        let ir = "#m = 1\n\nfunc.func @f() {\n  return\n}\n";
        let session = format!("$ cat a.mlir\n{ir}\n$ x-opt a.mlir\na.mlir:1:1: error: no\nfunc.func @f() {{\n^\n");
        assert_eq!(in_block(&session), [ir]);
        assert!(in_block("a.mlir:4:9: error: no\nway\n\n%1 = a.b %0\n  : i8\n%2 = a.c @d\n").is_empty());
        assert_eq!(in_block(&format!("a: b.cpp:1: f(): Assertion `c' failed.\n{ir}")), [ir]);
        assert!(in_block("int main() {\n}\n").is_empty());
    }
}
