//! Two ways to compile and run one program, whose outputs are compared.

use anyhow::{Context, Result, ensure};
use reducer_passes::Flag;

use super::command::{Command, INPUT_MARK, InputPlace, TEMPORARY, for_run_line, pipe_line};
use super::printout;
use super::roles::{Role, as_single_flags, is_positional, pass_names, retaining_passes, role};

#[derive(Clone, Debug, PartialEq)]
pub struct Pipelines {
    /// It is taken to be right.
    pub reference: Pipe,
    pub suspect: Pipe,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pipe {
    pub compilers: Vec<Command>,
    /// Runs what the compilers have made of the program.
    pub runner: Command,
}

fn is_opt(command: &Command) -> bool {
    command.program.is_opt_tool()
}

impl Pipe {
    pub fn new(stages: &[Command]) -> Result<Self> {
        let (runner, compilers) = stages.split_last().context("it has no program")?;
        let name = &runner.program.name;
        ensure!(!runner.program.is_compiler(), "it ends in `{name}`, which runs nothing; end it with a runner");
        if let Some(earlier) = compilers.iter().find(|stage| stage.program.is_runner()) {
            let earlier = &earlier.program.name;
            anyhow::bail!("`{name}` follows `{earlier}`; end it with the runner, whose addresses do not count anyway");
        }
        Ok(Self { compilers: compilers.to_vec(), runner: runner.clone() })
    }

    pub fn stages(&self) -> impl Iterator<Item = &Command> {
        self.compilers.iter().chain([&self.runner])
    }

    /// The first stage, if that is an opt tool.
    pub fn head(&self) -> Option<&Command> {
        self.compilers.first().filter(|stage| is_opt(stage))
    }

    /// The passes of its opt tools in their order, each as a flag in one spelling.
    pub fn passes(&self) -> Vec<Flag> {
        let flags = self.compilers.iter().filter(|stage| is_opt(stage)).flat_map(|stage| as_single_flags(&stage.flags));
        let spelled = |flag: Flag| Flag::new(format!("--{}", flag.name())).with_value(flag.value().unwrap_or_default());
        flags.filter(|flag| role(flag) == Role::Pass).map(spelled).collect()
    }

    /// How many of those run before any other program does.
    pub fn leading_passes(&self) -> usize {
        self.compilers.iter().take_while(|stage| is_opt(stage)).map(|stage| pass_names(&stage.flags).len()).sum()
    }

    /// With only the passes whose position `keep` accepts. An opt tool without a pass goes, unless nothing else is left.
    pub fn retaining(&self, keep: impl Fn(usize) -> bool) -> Self {
        let (mut compilers, mut first) = (Vec::new(), 0);
        for stage in &self.compilers {
            if !is_opt(stage) {
                compilers.push(stage.clone());
                continue;
            }
            let flags = retaining_passes(&stage.flags, |position| keep(first + position));
            first += pass_names(&stage.flags).len();
            compilers.extend((!pass_names(&flags).is_empty()).then(|| stage.with_flags(&flags)));
        }
        if compilers.is_empty() {
            compilers.extend(self.head().map(|head| head.with_flags(&retaining_passes(&head.flags, |_| false))));
        }
        Self { compilers, runner: self.runner.clone() }
    }

    /// The opt tools that run the first `count` of its `leading_passes`.
    pub fn first_passes(&self, count: usize) -> Vec<Command> {
        self.retaining(|position| position < count).compilers.into_iter().take_while(is_opt).collect()
    }

    /// For a shell.
    pub fn line(&self, input: &str) -> String {
        // An opt tool may have come to stand first, or no longer does.
        let placed = |(index, stage): (usize, &Command)| {
            if !is_opt(stage) || stage.flags.iter().any(is_positional) {
                return stage.clone();
            }
            Command {
                input: if index == 0 { InputPlace::After(Vec::new()) } else { InputPlace::Last },
                ..stage.clone()
            }
        };
        pipe_line(&Vec::from_iter(self.stages().enumerate().map(placed)), input)
    }

    /// The function that the runner calls.
    pub fn entry(&self) -> &str {
        let flag = self.runner.flags.iter().find(|flag| matches!(flag.name(), "e" | "entry-function" | "function"));
        flag.and_then(Flag::value).unwrap_or("main")
    }
}

impl Pipelines {
    pub fn stages(&self) -> impl Iterator<Item = &Command> {
        self.suspect.stages().chain(self.reference.stages())
    }

    pub fn try_map(&self, change: impl Fn(&Command, bool) -> Result<Command>) -> Result<Self> {
        let changed = |pipe: &Pipe| -> Result<Pipe> {
            let compilers = pipe.compilers.iter().map(|stage| change(stage, false)).collect::<Result<_>>()?;
            Ok(Pipe { compilers, runner: change(&pipe.runner, true)? })
        };
        Ok(Self { reference: changed(&self.reference)?, suspect: changed(&self.suspect)? })
    }

    /// How many passes both begin with, and how many they end with.
    pub fn shared_passes(&self) -> (usize, usize) {
        let (ours, theirs) = (self.reference.passes(), self.suspect.passes());
        let last = ours.iter().rev().zip(theirs.iter().rev()).take_while(|(ours, theirs)| ours == theirs).count();
        let before_last = ours[..ours.len() - last].iter().zip(&theirs[..theirs.len() - last]);
        (before_last.take_while(|(ours, theirs)| ours == theirs).count(), last)
    }

    /// The passes that the suspect has and the reference lacks.
    pub fn extra_passes(&self) -> Vec<Flag> {
        let mut extra = self.suspect.passes();
        for pass in self.reference.passes() {
            extra.iter().rposition(|other| *other == pass).map(|at| extra.remove(at));
        }
        extra
    }

    /// The commands of a lit test that fails while the two differ.
    pub fn run_lines(&self, program: &str) -> [String; 3] {
        let filter = printout::filter(program);
        let run = |pipe: &Pipe, name| format!("{}{filter} > {TEMPORARY}.{name}", for_run_line(&pipe.line(INPUT_MARK)));
        let diff = format!("diff {TEMPORARY}.reference {TEMPORARY}.suspect");
        [run(&self.reference, "reference"), run(&self.suspect, "suspect"), diff]
    }
}
