//! Whether a build has the check that reported a failure. One without it can have the bug and still succeed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::tool::Compiler;
use crate::exec::{Limits, is_system_library};
use crate::model::Command;
use crate::support::cancel::Cancel;
use crate::support::regex;
use crate::trace::{Failure, Kind, Place, Rules};
use crate::trace::{defines_function, has_symbol_starting, holds_file_name, holds_text, is_binary, is_for_x86};

/// What a build must have for a failure to show.
enum Check {
    Assertion,
    Sanitizer,
    /// The failure is an abort or a fatal error, of a build that may have had assertions. Some are only in those.
    MaybeAssertion,
    DivisionTrap,
}

impl Check {
    fn of(failure: &Failure, had_assertions: Option<bool>) -> Option<Self> {
        match (failure.kind, failure.signal.as_deref()) {
            (Kind::Assertion | Kind::Unreachable, _) => Some(Self::Assertion),
            (Kind::Sanitizer, _) => Some(Self::Sanitizer),
            (Kind::Signal, Some("SIGFPE")) => Some(Self::DivisionTrap),
            _ if had_assertions == Some(false) => None,
            (Kind::FatalError, _) | (Kind::Signal, Some("SIGABRT" | "SIGTRAP" | "SIGILL")) => {
                Some(Self::MaybeAssertion)
            }
            _ => None,
        }
    }
}

impl Compiler {
    /// Why this build could not show the failure under `command`, even if it had the bug.
    pub fn lacks_check(
        &self,
        failure: &Failure,
        had_assertions: Option<bool>,
        command: &Command,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Option<String>> {
        let Some(check) = Check::of(failure, had_assertions) else { return Ok(None) };
        let modules = self.own_modules(command, limits, cancel)?;
        let has_assertions = || Ok::<_, anyhow::Error>(self.build(command, cancel)?.has_assertions);
        let no_assertions = "the failure was an assertion, and this build has no assertions";
        let (has_check, why) = match check {
            // `--version` speaks only for LLVM's own code, so it is asked where there is no binary to read.
            Check::Assertion if modules.is_empty() || failure.file.is_empty() => {
                (has_assertions()? == Some(true), no_assertions.to_owned())
            }
            Check::Assertion => (has_assertions_for(failure, &modules), format!("{no_assertions} in {}", failure.file)),
            Check::Sanitizer => (
                modules.iter().any(|path| has_symbol_starting(path, runtime_prefix(&failure.message))),
                "the failure was a sanitizer's report, and this build has no sanitizer of that kind".to_owned(),
            ),
            Check::MaybeAssertion => (
                has_assertions()? != Some(false) || holds_message(failure, &modules),
                "the failure may be of a check that only a build with assertions has, and this build has none"
                    .to_owned(),
            ),
            Check::DivisionTrap => (
                modules.first().map_or(cfg!(any(target_arch = "x86", target_arch = "x86_64")), |path| is_for_x86(path)),
                "the failure was a division that traps on x86, and this build is for another architecture".to_owned(),
            ),
        };
        Ok((!has_check).then_some(why))
    }

    /// The binaries of the compiler and of its plugins.
    fn own_modules(&self, command: &Command, limits: Limits, cancel: &Cancel) -> Result<Vec<PathBuf>> {
        let mut modules = match self.bindings(command, cancel)? {
            Some(bindings) => bindings.libraries.clone(),
            None => self.runner.modules(limits, cancel)?,
        };
        modules.extend(command.side_files().map(PathBuf::from));
        modules.retain(|path| !is_system_library(path) && !is_ours_or_a_runtime(path) && is_binary(path));
        Ok(modules)
    }
}

/// Whether the words that a fatal error begins with are in the build. Any build may throw an exception.
fn holds_message(failure: &Failure, modules: &[PathBuf]) -> bool {
    let words = regex!(r"[A-Za-z]+( [A-Za-z]+){1,3}").find(&failure.message);
    failure.message.starts_with("uncaught ")
        || words.is_some_and(|words| modules.iter().any(|path| holds_text(path, words.as_str())))
}

fn has_assertions_for(failure: &Failure, modules: &[PathBuf]) -> bool {
    let holds_file = |path: &PathBuf| holds_file_name(path, &failure.file);
    // The headers of the standard library have no extension.
    if !regex!(r"\.(h|hpp|inc|def|tcc)$|^[^.]*$").is_match(&failure.file) {
        return modules.iter().any(holds_file);
    }
    // A header's assertions are compiled into every module that uses it, each with its own settings.
    let is_home = |path: &&PathBuf| match failure.place(&Rules::default()) {
        Some(Place::Module(name)) => path.ends_with(name),
        Some(Place::Function(name)) => defines_function(path, name),
        None => false,
    };
    let homes: Vec<&PathBuf> = modules.iter().filter(is_home).collect();
    if !homes.is_empty() {
        return homes.into_iter().all(holds_file);
    }
    let mut with_mlir = modules.iter().filter(|path| has_symbol_starting(path, "_ZN4mlir"));
    modules.iter().any(holds_file) && with_mlir.all(|path| has_symbol_starting(path, "__assert_"))
}

/// How the functions begin that code built with this sanitizer calls.
fn runtime_prefix(message: &str) -> &'static str {
    match message.split_once("Sanitizer").map(|(name, _)| name) {
        Some("Address" | "Leak") => "__asan_",
        Some("HWAddress") => "__hwasan_",
        Some("Thread") => "__tsan_",
        Some("Memory") => "__msan_",
        _ => "__ubsan_",
    }
}

/// A sanitizer's runtime checks nothing in code that was built without it.
fn is_ours_or_a_runtime(path: &Path) -> bool {
    regex!(r"/(lib(a|t|ub|l|hwa)san\.so|libclang_rt\.|libmlir_crash_probe)[^/]*$").is_match(&path.to_string_lossy())
}
