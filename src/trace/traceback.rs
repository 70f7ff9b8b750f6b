//! Python's tracebacks. In a compiler that is written in Python, one may be a crash or an orderly diagnostic.

use std::path::Path;

use super::failure::Failure;
use super::frame::Frame;
use super::kind::Kind;
use crate::support::regex;

/// What the interpreter raises when a program is wrong. Others, such as `OSError`, tell of its surroundings.
const INTERNAL: [&str; 13] = [
    "AssertionError",
    "AttributeError",
    "IndexError",
    "KeyError",
    "NameError",
    "OverflowError",
    "RecursionError",
    "StopIteration",
    "TypeError",
    "UnboundLocalError",
    "ValueError",
    "ZeroDivisionError",
    "struct.error",
];

/// The frames of the last traceback as they are printed, and the text from its exception on.
fn split(stderr: &str) -> Option<(&str, &str)> {
    let (_, traceback) = stderr.rsplit_once("Traceback (most recent call last):\n")?;
    let frames: usize = traceback.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
    Some(traceback.split_at(frames))
}

/// The text from the exception that a Python program died of, without the traceback before it.
pub fn python_exception(stderr: &str) -> Option<&str> {
    split(stderr).map(|(_, exception)| exception)
}

/// The failure of an assertion, or of an exception that the program did not raise on purpose.
pub fn crash(stderr: &str) -> Option<Failure> {
    let (frames, exception) = split(stderr)?;
    let message = exception.lines().next()?.trim_end();
    let name = message.split(':').next().filter(|name| INTERNAL.contains(name))?;
    let call = regex!(r#"(?m)^  File "(?<file>.*)", line (?<line>[0-9]+), in (?<function>.*)(?:\n    (?<source>.*))?"#);
    let mut calls = Vec::from_iter(call.captures_iter(frames));
    calls.reverse();
    let innermost = calls.first()?;
    let is_deliberate =
        innermost.name("source").is_some_and(|source| regex!(r"(^|[:;] *)raise ").is_match(source.as_str()));
    if is_deliberate && name != "AssertionError" {
        return None;
    }
    // Comprehensions have frames in some versions of Python only. Code outside any function is that of a script or of
    // an import, where an exception tells of a wrong argument or a missing package.
    calls.retain(|call| !call["function"].starts_with('<') && !call["file"].starts_with('<'));
    let innermost = calls.first()?;
    let frame = |call: &regex::Captures| Frame::Named(format!("{}::{}", module(&call["file"]), &call["function"]));
    let file = Path::new(&innermost["file"]).file_name()?.to_string_lossy().into_owned();
    let kind = if name == "RecursionError" { Kind::StackOverflow } else { Kind::Exception };
    Some(Failure {
        frames: calls.iter().map(frame).collect(),
        file,
        line: innermost["line"].parse().ok(),
        ..Failure::new(kind, message)
    })
}

fn module(file: &str) -> String {
    let file = Path::new(file);
    let named = if file.ends_with("__init__.py") { file.parent().unwrap_or(file) } else { file };
    named.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn traceback(function: &str, source: &str, exception: &str) -> String {
        format!(
            "Traceback (most recent call last):\n  File \"/bin/x-opt\", line 8, in <module>\n    main()\n    ~~~~^^\n  \
             File \"/x/fold/__init__.py\", line 3, in {function}\n    {source}\n{exception}\nmore"
        )
    }

    #[test]
    fn an_assertion_and_an_exception_of_the_interpreter_are_crashes() {
        for (source, exception) in
            [("assert n", "AssertionError"), ("raise AssertionError(1)", "AssertionError: 1"), ("a[0]", "KeyError: 0")]
        {
            let failure = crash(&traceback("divide", source, exception)).unwrap();
            assert_eq!(failure.message, exception);
            assert_eq!(failure.frames, [Frame::Named("fold::divide".to_owned())]);
        }
    }

    #[test]
    fn a_diagnostic_and_a_fault_of_the_script_are_none() {
        let cases = [
            ("divide", "raise ValueError(", "ValueError: no such width"),
            ("divide", "if n == 0: raise ValueError(n)", "ValueError: 0"),
            ("divide", "fail()", "x.PassFailedException: no"),
            ("divide", "open(path)", "FileNotFoundError: a"),
            ("<module>", "a, b = sys.argv", "ValueError: too many values to unpack"),
        ];
        for (function, source, exception) in cases {
            assert_eq!(crash(&traceback(function, source, exception)), None, "{exception}");
        }
    }
}
