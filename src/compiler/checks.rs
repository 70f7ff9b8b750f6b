//! Whether a build has the check that reported a failure. One without it can have the bug and still succeed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::tool::Compiler;
use crate::exec::{Limits, is_system_library};
use crate::model::Command;
use crate::support::cancel::Cancel;
use crate::support::regex;
use crate::trace::{Failure, Kind, Place, Rules, defines_function, has_symbol_starting, holds_file_name, is_elf};

impl Compiler {
    /// Why this build could not show the failure under `command`, even if it had the bug.
    pub fn lacks_check(
        &self,
        failure: &Failure,
        command: &Command,
        limits: Limits,
        cancel: &Cancel,
    ) -> Result<Option<String>> {
        if !failure.kind.needs_assertions() && failure.kind != Kind::Sanitizer {
            return Ok(None);
        }
        let plugins = command.side_files().map(PathBuf::from);
        let mut modules = match self.bindings(command, cancel)? {
            Some(bindings) => bindings.libraries.clone(),
            None => self.runner.modules(limits, cancel)?,
        };
        modules.extend(plugins);
        modules.retain(|path| !is_system_library(path) && !is_ours_or_a_runtime(path) && is_elf(path));
        if failure.kind == Kind::Sanitizer {
            let is_instrumented =
                modules.iter().any(|path| has_symbol_starting(path, runtime_prefix(&failure.message)));
            let why = "the failure was a sanitizer's report, and this build has no sanitizer of that kind";
            return Ok((!is_instrumented).then(|| why.to_owned()));
        }
        let why = "the failure was an assertion, and this build has no assertions";
        // `--version` speaks only for LLVM's own code, so it is asked where there is no binary to read.
        if modules.is_empty() || failure.file.is_empty() {
            return Ok((self.build(command, cancel)?.has_assertions != Some(true)).then(|| why.to_owned()));
        }
        Ok((!has_assertions_for(failure, &modules)).then(|| format!("{why} in {}", failure.file)))
    }
}

fn has_assertions_for(failure: &Failure, modules: &[PathBuf]) -> bool {
    let holds_file = |path: &PathBuf| holds_file_name(path, &failure.file);
    if !regex!(r"\.(h|hpp|inc|def)$").is_match(&failure.file) {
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
    modules.iter().any(holds_file) && with_mlir.all(|path| has_symbol_starting(path, "__assert_fail"))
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
