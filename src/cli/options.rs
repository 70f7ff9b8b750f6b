//! Options that several subcommands share.

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};
use clap::{Args, value_parser};
use regex::Regex;

use crate::compiler::{Session, Settings};
use crate::model::Spelling;
use crate::oracle::kinds::KINDS;
use crate::reduce::Options;
use crate::report::progress::Status;
use crate::reproducer::{Choices, Reproducer};
use crate::search::Selection;
use crate::trace::Rules;

pub fn seconds(text: &str) -> Result<Duration, String> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero() && time.as_secs() < 100_000_000)
        .ok_or_else(|| "give a positive number of seconds".to_owned())
}

#[derive(Args)]
#[command(next_help_heading = "Matching")]
pub struct Matching {
    /// Leave the stack frames that match this pattern out of fingerprints (repeatable)
    #[arg(long, value_name = "REGEX")]
    ignore_frame: Vec<Regex>,
    /// How many frames make up a fingerprint
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=32))]
    depth: u8,
}

impl Matching {
    pub fn rules(&self) -> Rules {
        Rules { ignored: self.ignore_frame.clone(), depth: self.depth.into() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Choosing in a report or test")]
pub struct Picks {
    /// Use the Nth command, if the input has several
    #[arg(long = "command", value_name = "N")]
    command_number: Option<usize>,
    /// Use the Nth block of IR, if the input has several
    #[arg(long = "block", value_name = "N")]
    block_number: Option<usize>,
}

impl Picks {
    pub fn choices(&self, command: &[String]) -> Choices {
        Choices {
            command: command.to_vec(),
            script: None,
            pipelines: None,
            is_finding: false,
            command_number: self.command_number,
            block_number: self.block_number,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running the compiler")]
pub struct Running {
    /// Count a run as a hang after this long [default: what the file records; otherwise 10 for an opt tool and 60 for a driver, and more for a large input]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Stop a run at this much memory [default: a quarter of the machine's]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u64).range(1..))]
    memory_limit: Option<u64>,
    /// What counts as failing; crash includes hangs and running out of memory [default: crash,invalid-ir]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = PossibleValuesParser::new(KINDS.iter().map(|kind| kind.name)))]
    kinds: Vec<String>,
    /// Count an error message that matches this pattern as a failure
    #[arg(long, value_name = "REGEX")]
    error: Option<Regex>,
    /// The opt tool that parses and prints the IR for a driver such as iree-compile, or for --test [default: the one in the driver's folder]
    #[arg(long, value_name = "T")]
    printer: Option<String>,
    /// The argument that your compiler needs before each of MLIR's flags, as Flang needs -mmlir
    #[arg(long, value_name = "WORD", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    flag_prefix: Option<String>,
    /// The flag that makes your compiler print the generic form [default: --mlir-print-op-generic]
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    generic_flag: Option<String>,
    /// The llc that replays a crash in LLVM's back end [default: the one beside the compiler, or the newest on PATH]
    #[arg(long, value_name = "T")]
    llc: Option<String>,
    /// Run a command that comes from a file as if you had typed it: unconfined, and with any program or environment variable
    #[arg(long)]
    trust: bool,
    /// Start a new compiler process for each test, which is slower
    #[arg(long)]
    no_fork_server: bool,
    /// The compiler and its flags; %s, @@ or the input's path marks the input [default: from the input]
    #[arg(last = true, value_name = "COMMAND", help_heading = "Arguments")]
    pub command: Vec<String>,
    #[command(flatten)]
    picks: Picks,
    #[command(flatten)]
    matching: Matching,
}

impl Running {
    pub fn toolbox(&self, jobs: usize, status: &std::sync::Arc<Status>) -> Result<Session> {
        Session::new(self.settings(jobs), status.notify())
    }

    pub fn settings(&self, jobs: usize) -> Settings {
        Settings {
            jobs,
            timeout: self.timeout,
            memory_limit: self.memory_limit,
            error: self.error.clone(),
            kinds: self.kinds.clone(),
            candidates: None,
            printer: self.printer.clone(),
            llc: self.llc.clone(),
            spelling: Spelling {
                mlir_prefix: self.flag_prefix.clone(),
                generic_flag: self.generic_flag.clone(),
                ..Spelling::default()
            },
            trusts_files: self.trust,
            uses_fork_server: !self.no_fork_server,
            rules: self.matching.rules(),
        }
    }

    pub fn choices(&self) -> Choices {
        self.picks.choices(&self.command)
    }

    /// Reads an input, and says what was taken from it.
    pub fn read(&self, path: &Path, test: &Test, status: &Status) -> Result<Reproducer> {
        let reproducer = Reproducer::read(
            path,
            &Choices { script: test.script.clone(), pipelines: test.pipelines(), ..self.choices() },
        )?;
        if reproducer.input.is_some() {
            reproducer.notes.iter().for_each(|note| status.note(&format!("{}: {note}", reproducer.name())));
        }
        Ok(reproducer)
    }

    /// These options as words for another call of mlir-crash, the command last.
    pub fn words(&self) -> Vec<String> {
        let flag = |name: &str, value: Option<String>| value.map(|value| format!("--{name}={value}"));
        let flags = [
            flag("timeout", self.timeout.map(|time| time.as_secs_f64().to_string())),
            flag("memory-limit", self.memory_limit.map(|limit| limit.to_string())),
            flag("error", self.error.as_ref().map(Regex::to_string)),
            flag("kinds", (!self.kinds.is_empty()).then(|| self.kinds.join(","))),
            flag("printer", self.printer.clone()),
            flag("flag-prefix", self.flag_prefix.clone()),
            flag("generic-flag", self.generic_flag.clone()),
            flag("command", self.picks.command_number.map(|number| number.to_string())),
            flag("block", self.picks.block_number.map(|number| number.to_string())),
            flag(
                "depth",
                Some(self.matching.depth.to_string())
                    .filter(|_| usize::from(self.matching.depth) != Rules::default().depth),
            ),
            self.trust.then(|| "--trust".to_owned()),
            self.no_fork_server.then(|| "--no-fork-server".to_owned()),
        ];
        let ignored = self.matching.ignore_frame.iter().map(|pattern| format!("--ignore-frame={pattern}"));
        let command = (!self.command.is_empty()).then(|| "--".to_owned()).into_iter().chain(self.command.clone());
        flags.into_iter().flatten().chain(ignored).chain(command).collect()
    }
}

#[derive(Args)]
pub struct Test {
    /// Use your own interestingness test, as with C-Reduce. It gets the input as its argument, and exits 0 if the input fails
    #[arg(long = "test", id = "test", value_name = "SCRIPT", conflicts_with_all = ["command", "error", "command_number", "block_number"])]
    pub script: Option<String>,
    /// For a miscompile: the pipeline that compiles and runs the program correctly. Join its commands with |, and write %s for the input
    #[arg(long, value_name = "PIPELINE", requires = "suspect", conflicts_with_all = ["test", "command", "error", "command_number"])]
    reference: Option<String>,
    /// For a miscompile: the pipeline under which the program prints something else, crashes or hangs
    #[arg(long, value_name = "PIPELINE", requires = "reference")]
    suspect: Option<String>,
}

impl Test {
    pub fn pipelines(&self) -> Option<[String; 2]> {
        Some([self.reference.clone()?, self.suspect.clone()?])
    }
}

#[derive(Args)]
pub struct Jobs {
    /// How many compilers to run at once [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl Jobs {
    pub fn count(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get), usize::from)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reducing")]
pub struct Reducing {
    /// End a reduction after this long, with its best result
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_time: Option<Duration>,
    /// Run only these passes or groups; `mlir-crash passes` lists them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    passes: Vec<String>,
    /// Run all but these passes or groups
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    skip: Vec<String>,
}

impl Reducing {
    pub fn options(&self) -> Result<Options> {
        Ok(Options { max_time: self.max_time, passes: Selection::new(&self.passes, &self.skip)?, ..Options::default() })
    }
}
