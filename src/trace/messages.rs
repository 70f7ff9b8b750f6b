//! The lines with which a program says why it dies.

use std::borrow::Cow;

use nix::sys::signal::Signal;
use regex::Captures;

use super::failure::Failure;
use super::fatal_errors::with_reason;
use super::kind::Kind;
use crate::support::{file_name, regex};

/// The failure that the first such line tells of, without frames.
pub fn find(text: &str) -> Option<Failure> {
    // A second thread with an uncaught exception writes this into the message of the first.
    let text = &text.replace("terminate called recursively\n", "");
    // Most failures have no such line, and compiling a pattern costs more than looking for its key word.
    macro_rules! try_pattern {
        ($word:literal, $pattern:expr, $make:expr) => {
            text.contains($word)
                .then(|| regex!($pattern).captures_iter(text).find(|found| !is_quoted(text, found)))
                .flatten()
                .map(|found| (found.get(0).map_or(0, |all| all.start()), $make(&found)))
        };
    }
    let assertion = |found: &Captures| {
        let function =
            found.name("function").map_or("", |function| function.as_str().trim_end_matches([':', ' ', '\n']));
        // Before 2.36, glibc's malloc asserts like any program.
        if file_name(&found["file"]) == "malloc.c" {
            return Failure::new(Kind::HeapCorruption, format!("malloc assertion failure in {function}"));
        }
        Failure {
            function: single_line(function),
            line: line(found),
            ..at(Kind::Assertion, &found["what"], &found["file"])
        }
    };
    let said = |kind| move |found: &Captures| Failure::new(kind, single_line(&found["what"]));
    let fatal_error = |found: &Captures| {
        let text_before = &text[..found.get(0).map_or(0, |all| all.start())];
        Failure::new(Kind::FatalError, with_reason(&single_line(&found["what"]), text_before))
    };
    let found = [
        try_pattern!("Assertion", r"(?<file>[^ :\n]+):(?<line>[0-9]+): (?<function>.*?)Assertion [`'‘](?<what>.*)['’] failed", assertion).or_else(|| {
            // The same, wrapped.
            try_pattern!("Assertion", r"(?s)(?<file>[^ :\n]+\.[a-z]{1,3}):(?<line>[0-9]+):\s(?<function>(?:[^\n]*\n){0,6}?[^\n]*?)Assertion\s[`'‘](?<what>.{1,400}?)['’]\sfailed", assertion)
        }),
        try_pattern!(
            "Assertion failed",
            r"Assertion failed: \((?<what>.*)\), function (?<function>.*), file (?<file>.+), line (?<line>[0-9]+)",
            assertion
        ),
        try_pattern!("Assertion failed", r"Assertion failed: (?<what>.*), file (?<file>.+), line (?<line>[0-9]+)", assertion),
        // musl
        try_pattern!(
            "Assertion failed",
            r"Assertion failed: (?<what>.*) \((?<file>[^ :]+): (?<function>.+): (?<line>[0-9]+)\)",
            assertion
        ),
        // libc++
        try_pattern!(
            "assertion ",
            r"(?<file>[^ :\n]+):(?<line>[0-9]+): (?:libc\+\+ Hardening )?assertion (?<what>.*) failed: ",
            assertion
        ),
        try_pattern!(
            "assertion failed at",
            r"assertion failed at (?<file>[^ :]+):(?<line>[0-9]+) in (?<function>.*?[^:]): (?<what>.*)",
            assertion
        ),
        try_pattern!(
            "Check failed",
            r"(?<file>[^ :]+):(?<line>[0-9]+)\] Check failed: (?<what>.*?)(?: \([^()]* vs\. [^()]*\).*)?(?m:$)",
            assertion
        ),
        try_pattern!(
            "UNREACHABLE",
            // It is written in pieces, so those of two threads can be mixed up.
            concat!(
                r"(?m)^(?:(?<what>.+)\n+)?.*?UNREACHABLE executed",
                r"(?:!| at (?<file>[^!\n]+\.[a-z]{1,3}):(?<line>[0-9]+)!|(?s:.*?)(?<mixed>[\w.-]+?\.(?:cpp|cc|h)(?:\.inc)?))"
            ),
            unreachable
        ),
        try_pattern!("LLVM ERROR", r"LLVM ERROR: (?<what>out of memory)", said(Kind::OutOfMemory)),
        try_pattern!("LLVM ERROR", r"LLVM ERROR: (?<what>.*)", fatal_error),
        try_pattern!(
            "terminat",
            r"(?:terminate called after throwing an instance of '|(?:uncaught )?exception of type )(?<type>[^' \n]*[^' \n:])(?:'\s+what\(\): +|: )?(?<what>.*)",
            exception
        ),
        try_pattern!(
            "Sanitizer",
            r"(?:ERROR|WARNING): (?<tool>[A-Za-z]+Sanitizer): (?<what>[A-Za-z][A-Za-z -]*?)(?: on | in |:| \(| 0x|(?m:$))",
            sanitizer
        ),
        try_pattern!("runtime error", r":[0-9]+: runtime error: (?<what>.*)", said(Kind::Sanitizer)),
        try_pattern!(
            "== ",
            r"==[0-9]+== (?<what>Invalid (?:read|write|free)|Mismatched free|Conditional jump or move|Use of uninitialised value|Jump to the invalid address)",
            said(Kind::Sanitizer)
        ),
        heap_abort(text),
    ];
    found.into_iter().flatten().min_by_key(|(start, _)| *start).map(|(_, failure)| failure)
}

/// Whether MLIR's pass manager says that it has caught a crash. The compiler then exits as it does after an error.
pub fn has_caught_signal(text: &str) -> bool {
    text.lines().any(|line| line.contains("A signal was caught while processing") && !line.contains("// "))
}

/// The text without what a diagnostic quotes: its line of the input, the operation, and the stack that emitted it.
pub fn without_quotations(text: &str) -> Cow<'_, str> {
    if !text.contains("^\n") && !text.contains("note: ") {
        return Cow::Borrowed(text);
    }
    let quotation = regex!(concat!(
        r"(?m)^.*note: diagnostic emitted with trace:.*\n(?:Stack dump without.*\n)?(?: *#?[0-9]+ .*0x[0-9a-f]+.*\n)*",
        r"|^.*\n[ \t]*\^\n|^.*note: see current operation: .*\n"
    ));
    quotation.replace_all(text, "")
}

/// A report may show the input, which may hold such a message in a comment.
fn is_quoted(text: &str, found: &Captures) -> bool {
    let start = found.get(0).map_or(0, |all| all.start());
    text[..start].rsplit('\n').next().is_some_and(|line| line.contains("// "))
}

fn single_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn at(kind: Kind, message: &str, file: &str) -> Failure {
    Failure { file: file_name(file).to_owned(), ..Failure::new(kind, single_line(message)) }
}

fn line(found: &Captures) -> Option<u32> {
    found.name("line")?.as_str().parse().ok()
}

fn unreachable(found: &Captures) -> Failure {
    let part = |name| found.name(name).map_or("", |part| part.as_str());
    // Each of those threads has written the message before any has ended the line.
    let what = part("what");
    let mut beginnings = (1..=what.len() / 2)
        .filter(|length| what.len().is_multiple_of(*length))
        .filter_map(|length| what.get(..length));
    let once = beginnings.find(|once| once.repeat(what.len() / once.len()) == what).unwrap_or(what);
    Failure { line: line(found), ..at(Kind::Unreachable, once, &[part("file"), part("mixed")].concat()) }
}

fn exception(found: &Captures) -> Failure {
    let kind = if found["type"].contains("bad_alloc") { Kind::OutOfMemory } else { Kind::FatalError };
    Failure::new(
        kind,
        format!("uncaught {}: {}", &found["type"], found["what"].trim_start_matches('\'')).trim_end_matches([':', ' ']),
    )
}

fn sanitizer(found: &Captures) -> Failure {
    let kind = if &found["what"] == "stack-overflow" { Kind::StackOverflow } else { Kind::Sanitizer };
    Failure::new(kind, format!("{}: {}", &found["tool"], found["what"].trim()))
}

fn heap_abort(text: &str) -> Option<(usize, Failure)> {
    const STARTS: [&str; 11] = [
        "free(): ",
        "malloc(): ",
        "realloc(): ",
        "munmap_chunk(): ",
        "malloc_consolidate(): ",
        "double free or corruption",
        "corrupted size vs. prev_size",
        "corrupted double-linked list",
        "Fatal glibc error: malloc",
        "*** stack smashing detected",
        "pointer being freed was not allocated",
    ];
    let start = STARTS.iter().filter_map(|start| text.find(start)).min()?;
    let line = text[start..].lines().next()?;
    (!text[..start].rsplit('\n').next()?.contains("// "))
        .then(|| (start, Failure::new(Kind::HeapCorruption, line.trim())))
}

/// The signal that a shell, a debugger or a crash handler names.
pub fn signal(text: &str) -> Option<String> {
    let named = regex!(
        r"(?:received signal|terminated with signal|= signal|\*\*\*|of signal [0-9]+|EXC_[A-Z_]+) \(?(SIG[A-Z]+)"
    );
    let by_words = [
        ("Segmentation fault", "SIGSEGV"),
        ("segmentation fault", "SIGSEGV"),
        ("EXC_BAD_ACCESS", "SIGSEGV"),
        ("Exception Code: 0xC0000005", "SIGSEGV"),
        ("Floating point exception", "SIGFPE"),
        ("Illegal instruction", "SIGILL"),
        ("Bus error", "SIGBUS"),
        ("Aborted", "SIGABRT"),
        ("Abort trap", "SIGABRT"),
    ];
    let found = named.captures(text).map(|found| found[1].to_owned());
    // Python gives the signal as a negative exit status.
    let by_status = || {
        let number: i32 =
            regex!(r"(?:Error code: |exit status |returncode=)-([0-9]+)").captures(text)?[1].parse().ok()?;
        Some(Signal::try_from(number).ok()?.to_string())
    };
    found
        .or_else(by_status)
        .or_else(|| by_words.iter().find(|(words, _)| text.contains(words)).map(|(_, name)| (*name).to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_sort_of_last_words() {
        let cases = [
            (
                "x-opt: /a/B.cpp:5: void f(T) [T = a::b]: Assertion `p && \"it's\"' failed.",
                Kind::Assertion,
                "p && \"it's\"",
                "B.cpp",
            ),
            ("x-opt: /a/B.cpp:5: void\nf(T): Assertion `p &&\nq' failed.", Kind::Assertion, "p && q", "B.cpp"),
            ("Assertion failed: (p && \"x\"), function f, file B.cpp, line 5.", Kind::Assertion, "p && \"x\"", "B.cpp"),
            ("error: <unknown>:0:0: big\nx: /a/B.cpp:5: f(): Assertion `p' failed.", Kind::Assertion, "p", "B.cpp"),
            ("Assertion failed: p && (q) (/a/B.cpp: f: 5)", Kind::Assertion, "p && (q)", "B.cpp"),
            (
                "/v1/optional:8: libc++ Hardening assertion has_value() failed: why",
                Kind::Assertion,
                "has_value()",
                "optional",
            ),
            ("Assertion failed: p, file C:\\a\\B.cpp, line 5", Kind::Assertion, "p", "B.cpp"),
            (
                "F01 1 l.cc:1] assert.h assertion failed at a/V.h:8 in bool a::f() [U = b]: *this",
                Kind::Assertion,
                "*this",
                "V.h",
            ),
            ("F0102 03:04:05.6 7 b.cc:12] Check failed: n == 2 (3 vs. 2) oh", Kind::Assertion, "n == 2", "b.cc"),
            ("bad kind\nUNREACHABLE executed at /a/B.cpp:5!", Kind::Unreachable, "bad kind", "B.cpp"),
            (
                "no opno op\n\nUNREACHABLE executedUNREACHABLE executed at  at /a/B.cpp/a/B.cpp::55!\n!",
                Kind::Unreachable,
                "no op",
                "B.cpp",
            ),
            (
                "no op\nUNREACHABLE executed at /a/B.cppno op:\n5UNREACHABLE executed!\n",
                Kind::Unreachable,
                "no op",
                "B.cpp",
            ),
            (
                "no op\nUNREACHABLE executedno op at \n/a/B.h.incUNREACHABLE executed:5!",
                Kind::Unreachable,
                "no op",
                "B.h.inc",
            ),
            ("LLVM ERROR: no such op\nStack dump:", Kind::FatalError, "no such op", ""),
            ("LLVM ERROR: out of memory\nAllocation failed", Kind::OutOfMemory, "out of memory", ""),
            (
                "terminate called after throwing an instance of 'std::x'\n  what():  why",
                Kind::FatalError,
                "uncaught std::x: why",
                "",
            ),
            (
                "terminate called after throwing an instance of 'terminate called recursively\nstd::x'\n  what():  why",
                Kind::FatalError,
                "uncaught std::x: why",
                "",
            ),
            (
                "libc++abi: terminating due to uncaught exception of type std::x: why",
                Kind::FatalError,
                "uncaught std::x: why",
                "",
            ),
            ("double free or corruption (out)\n", Kind::HeapCorruption, "double free or corruption (out)", ""),
            (
                "==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x1",
                Kind::Sanitizer,
                "AddressSanitizer: heap-use-after-free",
                "",
            ),
        ];
        for (text, kind, message, file) in cases {
            let failure = find(text).unwrap_or_else(|| panic!("nothing in {text}"));
            assert_eq!((failure.kind, failure.message.as_str(), failure.file.as_str()), (kind, message, file));
        }
    }

    #[test]
    fn a_comment_of_the_input_is_no_message() {
        assert_eq!(find("a.mlir:1:1: error: no\nfoo // LLVM ERROR: x, free(): invalid pointer\n^"), None);
    }
}
