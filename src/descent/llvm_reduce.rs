//! Has `llvm-reduce` shrink LLVM IR, with our tester as its test. So our own passes need not know that language.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result};
use nix::sys::stat::Mode;
use reducer_passes::Case;

use super::llvm_tools;
use crate::check::{Check, Tester};
use crate::compiler::Context;
use crate::exec::{Job, Limits, Rigor};
use crate::model::{INPUT, OUTPUT_FOLDER};
use crate::oracle::Answer;
use crate::support::cancel::unless_stopped;
use crate::support::{encoding, files};

/// The test that `llvm-reduce` runs. It sends us the candidate's path through one named pipe, and exits with the status
/// that we send back through another.
const TEST: &str = r#"printf '%s\n' "$2" >"$0"; read -r status <"$1"; exit "$status""#;
/// It ends by itself, or with the reduction.
const NO_TIMEOUT: Duration = Duration::from_secs(30 * 24 * 3600);

/// The last candidate of `llvm-reduce` that shows the failure. `None` if there is no such tool, or it finds none.
pub fn llvm_reduce(tester: &Tester, cx: Context) -> Result<Option<Case>> {
    let case = &tester.known.case;
    let Some(program) = llvm_tools::find("llvm-reduce", &case.command.program) else {
        cx.notify("there is no llvm-reduce on PATH; install it for a smaller result");
        return Ok(None);
    };
    let requests_path = cx.toolbox.workspace.output_path("requests");
    let answers_path = cx.toolbox.workspace.output_path("answers");
    let requests = named_pipe(&requests_path)?;
    let answers = named_pipe(&answers_path)?;

    let test_arguments = ["-c", TEST, &requests_path.to_string_lossy(), &answers_path.to_string_lossy()]
        .map(|argument| format!("--test-arg={argument}"));
    let mut arguments = vec!["--test=/bin/sh".to_owned(), format!("-o={OUTPUT_FOLDER}/reduced.ll"), INPUT.to_owned()];
    arguments.extend(test_arguments);
    let input = case.input.bytes();
    let limits = Limits { time: NO_TIMEOUT, cutoff: None, ..case.limits };
    let cancel = cx.cancel.detached();
    let job = Job::new(&arguments, &case.command.input_name.name, &input, limits, &cancel);
    let runner = &cx.toolbox.compiler(&program)?.runner;

    let mut best = None;
    let (served, run) = std::thread::scope(|scope| {
        let running = scope.spawn(|| {
            let run = runner.run(&job, Rigor::Plain);
            // An empty line tells the other thread that no more requests will come.
            writeln!(&requests)?;
            run
        });
        let served = serve(&requests, &answers, tester, &mut best, cx);
        cancel.cancel();
        (served, running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    unless_stopped(served)?;
    if let (None, Some(run)) = (&best, unless_stopped(run)?) {
        cx.notify(&format!("{program} could not reduce the module: {}", run.complaint()));
    }
    Ok(best)
}

/// It is opened for both directions, so that neither side waits for the other to open it.
fn named_pipe(path: &Path) -> Result<File> {
    nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR).context("cannot make a named pipe")?;
    File::options().read(true).write(true).open(path).context("cannot open a named pipe")
}

fn serve(requests: &File, mut answers: &File, tester: &Tester, best: &mut Option<Case>, cx: Context) -> Result<()> {
    let input = tester.known.case.candidate();
    for path in BufReader::new(requests).lines() {
        let path = path?;
        if path.is_empty() {
            break;
        }
        // A cancelled run removes its files.
        let bytes = files::read(path.as_ref());
        cx.cancel.check()?;
        let candidate = input.with_text(&encoding::to_text(&bytes?));
        let is_interesting = tester.test(&candidate, cx.cancel)? == Answer::Interesting;
        if is_interesting {
            *best = Some(candidate);
        }
        writeln!(answers, "{}", u8::from(!is_interesting))?;
    }
    Ok(())
}
