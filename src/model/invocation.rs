//! A whole command line, and the parts of it that a file may not ask for.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::command::{Command, INPUT, INPUT_MARK, for_run_line, pipe_line};
use super::input::Input;
use super::parse::Origin;
use super::program::Program;
use super::roles::{catches_crashes, loads_code};
use super::shell::{self, Stage};
use crate::support::{file_name, files, regex};

#[derive(Clone)]
pub struct Invocation {
    /// Joined by pipes: each reads what the one before it printed. There is at least one.
    pub stages: Vec<Command>,
    /// What it runs on, unless that is the reproducer's own input.
    pub source: Option<Source>,
    /// The user typed it, so it may use any program, launcher and variable.
    pub is_typed: bool,
    /// All of a file's command has, and a typed one that takes its pipeline from the input.
    pub has_flags_from_file: bool,
    /// The parts of what was given that are not here, each with the way to get it back. While there is one, a
    /// success proves nothing.
    pub left_out: Vec<String>,
    /// It runs the compiled program, for the output to be compared with that of the other side.
    pub side: Option<Side>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Reference,
    Suspect,
}

/// Another file that a lit test compiles, or a part of the test.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub input: Input,
}

impl Invocation {
    pub fn from_file(stages: Vec<Command>) -> Self {
        Self { stages, source: None, is_typed: false, has_flags_from_file: true, left_out: Vec::new(), side: None }
    }

    fn from_user(stages: Vec<Command>) -> Self {
        Self { is_typed: true, has_flags_from_file: false, ..Self::from_file(stages) }
    }

    /// From the words after `--`, of which there is at least one. A `|` among them is a pipe.
    pub fn typed(words: &[String], input: &Path) -> Self {
        let stage = |(index, words): (usize, &[String])| {
            let stage = Stage { words: words.to_vec(), is_piped_into: index > 0, ..Stage::default() };
            Command::parse(&stage, Origin::Typed, |word| files::is_same_file(Path::new(word), input))
        };
        let mut stages: Vec<Command> =
            words.split(|word| word == "|").filter(|words| !words.is_empty()).enumerate().map(stage).collect();
        if stages.is_empty() {
            stages.push(Command::new(Program::mlir_opt(), Vec::new()));
        }
        if stages.len() > 1 {
            stages.pop_if(|last| last.program.plain_name() == "FileCheck");
        }
        Self::from_user(stages)
    }

    /// From `--reference` or `--suspect`.
    pub fn typed_side(line: &str, side: Side, input: &Path) -> Result<Self> {
        let stages = shell::stages(line).context("a quote is not closed")?;
        let is_in_pipe = |(index, stage): (usize, &Stage)| {
            stage.is_piped_into == (index > 0) && !stage.words.is_empty() && stage.writes.is_none()
        };
        ensure!(
            stages.iter().enumerate().all(is_in_pipe),
            "give programs joined by `|`, and no more: no shell runs it"
        );
        let parse = |stage| Command::parse(stage, Origin::Typed, |word| files::is_same_file(Path::new(word), input));
        Ok(Self { side: Some(side), ..Self::from_user(stages.iter().map(parse).collect()) })
    }

    pub fn ends_in_runner(&self) -> bool {
        self.stages.last().is_some_and(|last| last.program.is_runner())
    }

    /// For `--test`, which takes the input as its one argument.
    pub fn script(name: &str) -> Self {
        Self::from_user(vec![Command::new(Program::new(name), Vec::new())])
    }

    pub fn runs_as(&self, other: &Self) -> bool {
        let name = |invocation: &Self| invocation.source.as_ref().map(|source| source.name.clone());
        self.stages == other.stages && name(self) == name(other) && self.left_out == other.left_out
    }

    /// A command from a file may be from another folder or machine, and its side files beside the file.
    pub fn find_side_files(&mut self, folder: &Path) {
        for stage in self.stages.iter_mut().filter(|stage| stage.program.is_compiler()) {
            let missing = stage.find_side_files(folder);
            self.left_out.extend(missing.iter().map(|file| format!("{file} is not here; copy it beside the input")));
        }
    }

    pub fn run_line(&self) -> String {
        for_run_line(&pipe_line(&self.stages, INPUT_MARK))
    }

    /// Why it is not run at all on the word of a file.
    pub fn objection(&self) -> Option<String> {
        self.stages.iter().find_map(|stage| {
            if !stage.program.is_compiler() {
                return Some(format!(
                    "`{}` is not named like a compiler (*-opt, *-translate, *-compile)",
                    stage.program
                ));
            }
            let flag = stage.flags.iter().find(|flag| loads_code(flag))?;
            Some(format!("`{}` can load a plugin", flag.words().collect::<Vec<_>>().join(" ")))
        })
    }

    /// The same without the flags under which the pass manager catches a crash, if it has any. It is tried first, as it
    /// shows the crash itself. The command as given is tried too, as the bug may be in writing the reproducer.
    pub fn with_crashes_uncaught(&self) -> Option<Self> {
        let mut uncaught = self.clone();
        uncaught.stages.iter_mut().for_each(|stage| stage.flags.retain(|flag| !catches_crashes(flag)));
        (uncaught.stages != self.stages).then_some(uncaught)
    }

    /// A debugger would catch the crash, and exit as if nothing had happened.
    pub fn leave_out_debuggers(&mut self) {
        for launcher in self.stages.iter_mut().map(|stage| &mut stage.program.launcher) {
            if let Some(at) = launcher.iter().position(|word| matches!(file_name(word), "gdb" | "lldb")) {
                self.left_out.push(format!("`{}` was left out, as it would hide a crash", launcher[at]));
                launcher.truncate(at);
            }
        }
    }

    /// Leaves out launchers, the variables that could have a compiler run other code, and the stages of a pipe that
    /// are no compilers, unless the user has named them.
    pub fn restrict(&mut self, is_named: impl Fn(&Program) -> bool) {
        let mut leave_out = |part: String| self.left_out.push(format!("{part} was left out; --trust allows it"));
        let is_allowed = |stage: &Command| stage.program.is_compiler() || is_named(&stage.program);
        // With nothing else to run, the first stays, to be refused or replaced.
        let first = usize::from(!self.stages.iter().any(is_allowed));
        for stage in self.stages.extract_if(first.., |stage| !is_allowed(stage)) {
            leave_out(format!("the pipe's stage `{}`", stage.program.name));
        }
        for program in self.stages.iter_mut().map(|stage| &mut stage.program) {
            for (name, _) in program.variables.extract_if(.., |(name, value)| can_redirect(name, value)) {
                leave_out(format!("the variable {name}"));
            }
            if !program.launcher.is_empty() {
                leave_out(format!("the launcher `{}`", std::mem::take(&mut program.launcher).join(" ")));
            }
        }
    }
}

/// Whether a variable can load code, or change where something is looked up or written.
fn can_redirect(name: &str, value: &str) -> bool {
    let by_name = regex!(concat!(
        r"^(LD_|DYLD_|_?PYTHON|BASH|PERL|RUBY|NODE_|MLIR_CRASH_)|(PATH|DIR|HOME|ROOT|PREFIX|FILE)S?$",
        r"|^(ENV|IFS|PS4|SHELL|SHELLOPTS)$"
    ));
    // With no shell, a `$` or a `%t` would not be expanded, so the value would not be the one that was meant.
    let is_path = regex!(r"[/\\~$%`]|path=|\.(so|dylib)\b").is_match(value) || Path::new(value).exists();
    by_name.is_match(name) || is_path
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&pipe_line(&self.stages, self.source.as_ref().map_or(INPUT, |source| &source.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(line: &str) -> Invocation {
        Invocation::typed(&shlex::split(line).unwrap(), Path::new("in.mlir"))
    }

    #[test]
    fn a_typed_pipe_loses_only_its_final_filecheck() {
        let pipe = typed("a-opt in.mlir -x | sed s/a/b/ | b-opt -y | FileCheck-22 in.mlir");
        assert_eq!(pipe.to_string(), "a-opt -x %s | sed s/a/b/ | b-opt -y");
    }

    #[test]
    fn a_file_keeps_plain_variables_and_no_launcher() {
        let redirecting = [
            "LD_PRELOAD=x",
            "PATH=x",
            "PYTHONSTARTUP=x",
            "BASH_ENV=x",
            "LLVM_SYMBOLIZER_PATH=x",
            "MLIR_CRASH_PROBE_REPORT=x",
            "A=/x",
            "A=~",
            "A=.",
            "A=Cargo.toml",
            "A=$B",
            "A=%t",
            "ASAN_OPTIONS=log_path=x",
        ];
        for variable in redirecting {
            let mut invocation = typed(&format!("env STRICT=1 {variable} nice x-opt --a"));
            invocation.restrict(|_| false);
            assert_eq!(invocation.to_string(), "env STRICT=1 x-opt --a %s");
            let name = variable.split('=').next().unwrap();
            assert!(matches!(&invocation.left_out[..], [a, b] if a.contains(name) && b.contains("`nice`")));
        }
    }
}
