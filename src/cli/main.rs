//! The list of subcommands, and the exit status of an error.

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use super::{bisect, check, explain, extract, fingerprint, manual, reduce, run, triage};
use crate::report;
use crate::support::cancel::Stopped;
use crate::support::resources::Exhausted;

/// git reads any lower status of a bisection step as a verdict.
const ABORT_BISECTION: u8 = 128;
const USAGE_OR_SETUP: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Reproduce, reduce, explain, bisect and triage crashes, hangs and wrong output of MLIR compilers
#[derive(Parser)]
#[command(
    name = "mlir-crash",
    version,
    max_term_width = 100,
    after_help = "Examples:
  mlir-crash reduce finding.mlir -- mlir-opt --convert-vector-to-gpu
  mlir-crash check finding.reduced.mlir --tool ~/llvm-project/build
  mlir-crash triage crashes/ -o bugs/ -- mlir-opt --canonicalize"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Log each run and each decision on standard error
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Reduce(reduce::Arguments),
    Explain(explain::Arguments),
    Fingerprint(fingerprint::Arguments),
    Extract(extract::Arguments),
    Check(check::Arguments),
    Bisect(bisect::Arguments),
    Triage(triage::Arguments),
    Passes(manual::Passes),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    fn run(self) -> Result<u8> {
        match self {
            Self::Run(arguments) => arguments.run(),
            Self::Reduce(arguments) => arguments.run(),
            Self::Explain(arguments) => arguments.run(),
            Self::Fingerprint(arguments) => arguments.run(),
            Self::Extract(arguments) => arguments.run(),
            Self::Check(arguments) => arguments.run(),
            Self::Bisect(arguments) => arguments.run(),
            Self::Triage(arguments) => arguments.run(),
            Self::Passes(arguments) => arguments.run(),
            Self::Completions(arguments) => arguments.run(Arguments::command()),
            Self::Man(arguments) => arguments.run(Arguments::command()),
        }
    }
}

fn start_log() {
    let log = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    log.with_timer(tracing_subscriber::fmt::time::uptime()).with_target(false).with_level(false).init();
}

/// Returns the exit status.
pub fn main() -> u8 {
    let is_bisect = std::env::args_os()
        .skip(1)
        .find(|word| !word.as_encoded_bytes().starts_with(b"-"))
        .is_some_and(|word| word == "bisect");
    let error_status = if is_bisect { ABORT_BISECTION } else { USAGE_OR_SETUP };
    // A panic on any thread ends the program with the status of an error. The janitor cleans up.
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_panic(panic);
        report::note("error: this is a bug in mlir-crash; please report it with the input");
        std::process::exit(error_status.into());
    }));

    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => {
            _ = error.print();
            return if error.use_stderr() { error_status } else { 0 };
        }
    };
    if arguments.verbose {
        start_log();
    }
    arguments.command.run().unwrap_or_else(|error| {
        let way_out = Exhausted::behind(&error).filter(|_| !error.is::<Exhausted>()).map(|cause| format!(": {cause}"));
        report::note(&format!("error: {error:#}{}", way_out.unwrap_or_default()));
        if error.is::<Stopped>() && !is_bisect { INTERRUPTED } else { error_status }
    })
}
