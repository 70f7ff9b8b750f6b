//! From a crash in LLVM's back end to the module that the back end was given, under `llc`.

use anyhow::{Context as _, Result, bail};
use reducer_passes::Flag;

use super::llvm_tools;
use super::sameness::{same_failure, shows};
use crate::check::Tester;
use crate::compiler::Context;
use crate::exec::{Rigor, Stdout};
use crate::model::{Command, Input, InputName, LLVM_IR, Purpose};
use crate::oracle::{KnownFailure, TestCase, TestCaseSource};
use crate::support::regex;

/// This is the first pass of every back end, and it runs on the whole module.
const FIRST_PASS: &str = "pre-isel-intrinsic-lowering";
/// A module does not say at which of these it was compiled. The first is `llc`'s default.
const LEVELS: [Option<&str>; 4] = [None, Some("-O0"), Some("-O3"), Some("-O1")];

/// Whether the failure is in LLVM, and the case is no LLVM IR yet.
pub fn is_above_back_end(known: &KnownFailure) -> bool {
    let case = &known.case;
    let failure = known.failure();
    let last = case.oracle.other_commands().pop().unwrap_or(&case.command);
    let is_in_llvm = failure.is_in_llvm() || failure.is_under_llvm_pass();
    failure.kind.is_of_process()
        && !case.command.input_name.language.is_llvm_ir()
        && (last.program.profile().purpose == Purpose::BackEnd || (is_in_llvm && last.program.is_compiler()))
}

/// A tester of the same failure under `llc`.
pub fn reach_back_end(known: &KnownFailure, source: TestCaseSource, cx: Context) -> Result<Tester> {
    let wanted = &known.signature;
    if let Some(last) = known.case.oracle.last_stage(&known.case, cx)? {
        return same_failure(&source.alone(last.command, last.input)?, wanted, "its input", cx);
    }
    let module = dump_module(&known.case, cx)?;
    let llc = llvm_tools::llc(&known.case.command.program, cx.toolbox)?;
    // A module for a GPU need not name its processor, but then the command does.
    let mut words = known.case.command.flags.iter().flat_map(Flag::words).filter(|word| !word.contains('/'));
    let processor = words.find_map(|word| regex!(r"\b(gfx[0-9][0-9a-f]+|sm_[0-9]+[a-z]?)\b").find(word));
    let case_at = |level: Option<&str>| {
        let mut flags = Vec::from_iter(level.map(Flag::new));
        flags.extend(processor.map(|processor| Flag::new(format!("-mcpu={}", processor.as_str()))));
        flags.push(Flag::with_separate_value("-o", "/dev/null"));
        let mut command = Command::new(llc.clone(), flags);
        command.input_name = InputName::in_language(&LLVM_IR);
        source.alone(command, Input::from_text(&module))
    };
    let input = "the module that the back end was given";
    for level in LEVELS {
        let case = case_at(level)?;
        if shows(&case, wanted, cx)? {
            return same_failure(&case, wanted, input, cx);
        }
    }
    // This takes more runs, which a flaky failure needs, and says why if it does not show.
    same_failure(&case_at(None)?, wanted, input, cx)
}

/// The last module that enters the back end before the crash.
fn dump_module(case: &TestCase, cx: Context) -> Result<String> {
    let spelling = case.compiler(cx)?.spelling();
    let mut command = case.command.clone();
    command.flags.push(spelling.llvm_flag(&format!("--print-before={FIRST_PASS}")));
    // Threads would mix the dumps of several modules.
    if !command.has_flag("--mlir-disable-threading") {
        command.flags.push(spelling.mlir_flag("--mlir-disable-threading"));
    }
    let run = case.with_command(command).run(Stdout::Discarded, Rigor::Plain, cx)?;
    let name = case.command.program.plain_name();
    if run.failure().is_none() {
        bail!("{name} does not fail under LLVM's flag --print-before");
    }
    last_dump(&run.stderr).with_context(|| format!("{name} fails before its module gets to the back end"))
}

fn last_dump(stderr: &str) -> Option<String> {
    let (_, dump) = stderr.rsplit_once(&format!("({FIRST_PASS}) ***\n"))?;
    // No line marks the end of a dump, so it ends before the first that is no LLVM IR.
    let is_ir = regex!(r"^($|[ ;@%!$}]|(source_filename|target|define|declare|attributes|module) |[^ ]+:( +;|$))");
    Some(String::from_iter(dump.lines().take_while(|line| is_ir.is_match(line)).flat_map(|line| [line, "\n"])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_dump_ends_where_the_crash_begins() {
        let banner = format!("*** IR Dump Before Lowering ({FIRST_PASS}) ***");
        let module =
            "; ModuleID = 'b'\n\ndefine void @f() {\nentry:\n  br label %1\n1:   ; preds = %entry\n}\n!0 = !{}\n";
        let stderr = format!("{banner}\n; ModuleID = 'a'\n{banner}\n{module}LLVM ERROR: no\n  more\n");
        assert_eq!(last_dump(&stderr).as_deref(), Some(module));
    }
}
