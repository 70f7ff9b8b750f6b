//! Runs of the reference with more in the program, or on another heap: the cheap guards, and the values at run time.

use anyhow::{Result, bail};
use reducer_passes::{Case, Flag, Guards, Unchecked};
use xxhash_rust::xxh3::xxh3_64;

use super::difference::{Difference, bad_ending, output_of};
use super::obstacle::{Obstacle, unless_obstructed};
use super::programs::{FILLS, with_filled_heap};
use super::self_test;
use super::trial::Trial;
use super::ub_checks::Guard;
use crate::exec::Rigor;
use crate::model::{Command, Pipe, Role, comment, role};
use crate::support::{encoding, first_where};

/// A check costs several times the operation that it guards.
const SLOWDOWN: u32 = 10;

impl Trial<'_> {
    /// Runs as many of the `wanted` cheap guards as can be had for this program. Returns those that work in this runner.
    pub fn guard(self, reference: &Pipe, case: &Case, expected: &str, wanted: &[Guard]) -> Result<Vec<Guard>> {
        let (trial, mut ran) = (self.slowed(), vec![Guard::HeapFills]);
        let generic = trial.in_generic_form(reference, case)?;
        let holds = |compiled: &[u8], fill| -> Result<bool> {
            let run = trial
                .execute(&reference.runner.with_program(with_filled_heap(&reference.runner.program, fill)), compiled)?;
            Ok(Difference::of(expected.to_owned(), &run, case.text()).is_none())
        };
        // `None` if the reference cannot compile and load that.
        let holds_checked = |count, unwritten| -> Result<Option<bool>> {
            let checked = generic.as_ref().and_then(|generic| generic.with_run_time_checks(count, unwritten));
            let Some(compiled) = trial.compile_instrumented(reference, checked)? else { return Ok(None) };
            Ok(unless_obstructed(holds(&compiled, FILLS[0]))?.ok())
        };

        // To load what was never written is allowed while nothing comes of it, so an input may do without that guard.
        if wanted.contains(&Guard::UnwrittenReads) && holds_checked(usize::MAX, Some(FILLS[0]))? == Some(true) {
            ran.extend([Guard::RunTimeChecks, Guard::UnwrittenReads]);
        } else if wanted.contains(&Guard::UnwrittenReads) && self.is_in_search() {
            bail!(undefined(NONDETERMINISTIC));
        } else {
            match holds_checked(usize::MAX, None)? {
                Some(true) => ran.push(Guard::RunTimeChecks),
                Some(false) if self.is_in_search() => bail!(undefined(NONDETERMINISTIC)),
                Some(false) => {
                    let checks = generic.as_ref().map(Case::run_time_checks).unwrap_or_default();
                    let count = first_where(checks.len(), |count| Ok(holds_checked(count, None)? == Some(false)))?;
                    bail!(undefined(count.checked_sub(1).map_or(NONDETERMINISTIC, |last| &checks[last])));
                }
                None => {}
            }
        }

        // Only `memref.alloca` can be moved to the heap.
        let on_heap = generic.as_ref().filter(|generic| generic.text().contains("\"memref.alloca\""));
        let moved =
            trial.compile_instrumented(reference, on_heap.and_then(|case| case.with_run_time_checks(0, None)))?;
        let leaves_none = generic.as_ref().is_some_and(|generic| !generic.text().contains("\"llvm.alloca\""));
        ran.extend((leaves_none && on_heap.is_some() == moved.is_some()).then_some(Guard::StackFills));
        let compiled =
            moved.map_or_else(|| trial.compile(&reference.compilers, &encoding::to_bytes(case.text())), Ok)?;
        for &fill in &FILLS[usize::from(ran.contains(&Guard::RunTimeChecks))..] {
            if !holds(&compiled, fill)? {
                bail!(undefined(NONDETERMINISTIC));
            }
        }
        let working = trial.working_guards(reference)?;
        ran.retain(|guard| working.contains(guard));
        Ok(ran)
    }

    /// The compiled program. Its stack buffers are on the heap, where LLVM cannot fold a read of unwritten memory away.
    pub(super) fn compile_for_valgrind(self, reference: &Pipe, case: &Case) -> Result<Vec<u8>> {
        let generic =
            self.in_generic_form(reference, case)?.filter(|generic| generic.text().contains("\"memref.alloca\""));
        let moved =
            self.compile_instrumented(reference, generic.and_then(|case| case.with_run_time_checks(0, None)))?;
        moved.map_or_else(|| self.compile(&reference.compilers, &encoding::to_bytes(case.text())), Ok)
    }

    /// The cheap guards that catch what they are for, in programs of our own under this reference.
    fn working_guards(self, reference: &Pipe) -> Result<Vec<Guard>> {
        let trial = Self { limits: self.limits.with_cutoff(None), rigor: Rigor::Fork, ..self };
        let stops = |body: &str, fill: u8| -> Result<Option<bool>> {
            let program = self_test::program(body, reference).with_run_time_checks(usize::MAX, Some(FILLS[0]));
            let Some(compiled) = trial.compile_instrumented(reference, program)? else { return Ok(None) };
            let runner = reference.runner.with_program(with_filled_heap(&reference.runner.program, fill));
            Ok(unless_obstructed(trial.execute(&runner, &compiled))?.ok().map(|run| bad_ending(&run).is_some()))
        };
        if stops(self_test::READS_UNWRITTEN, FILLS[1])? != Some(false) {
            return Ok(Vec::new());
        }
        // A check has then found the fill, so both work.
        if stops(self_test::READS_UNWRITTEN, FILLS[0])? == Some(true) {
            return Ok(Guard::CHEAP.to_vec());
        }
        Ok(Vec::from_iter((stops(self_test::DIVIDES_BY_ZERO, FILLS[1])? == Some(true)).then_some(Guard::RunTimeChecks)))
    }

    /// The operations of the program that these guards do not check.
    pub fn unchecked(self, reference: &Pipe, case: &Case, guards: &[Guard]) -> Result<Vec<Unchecked>> {
        let has_fills =
            [Guard::HeapFills, Guard::StackFills, Guard::UnwrittenReads].iter().all(|it| guards.contains(it));
        let guards = Guards { has_checks: guards.contains(&Guard::RunTimeChecks), has_fills };
        let listed = self.slowed().in_generic_form(reference, case)?.and_then(|generic| generic.unchecked(guards));
        Ok(listed.unwrap_or_else(|| {
            let code = case.text().lines().filter(|line| !line.trim().is_empty() && comment(line).is_none());
            let digest = xxh3_64(String::from_iter(code).as_bytes());
            vec![Unchecked { name: "all, as no opt tool prints them".to_owned(), digest }]
        }))
    }

    /// The case, knowing what its values were when the two outputs came to differ. It has to be in generic form.
    pub fn observe(self, reference: &Pipe, case: &Case, difference: &Difference) -> Result<Option<Case>> {
        let trial = self.slowed();
        let Some(compiled) = trial.compile_instrumented(reference, case.with_printed_values())? else {
            return Ok(None);
        };
        let run = unless_obstructed(trial.execute(&reference.runner, &compiled))?
            .ok()
            .filter(|run| bad_ending(run).is_none());
        Ok(run.map(|run| case.with_observed_values(&output_of(&run, case.text()), difference.line())))
    }

    fn slowed(self) -> Self {
        Self { limits: self.limits.slowed(SLOWDOWN), repeats: false, ..self }
    }

    fn opt_tool(self, reference: &Pipe, words: &[&str]) -> Option<Command> {
        let context =
            reference.head().into_iter().flat_map(|head| &head.flags).filter(|flag| role(flag) == Role::Context);
        let flags = context.cloned().chain(words.iter().copied().map(Flag::new));
        Some(Command::new(self.programs.opt_tool.clone()?, flags.collect()))
    }

    fn in_generic_form(self, reference: &Pipe, case: &Case) -> Result<Option<Case>> {
        if case.operations().is_some() {
            return Ok(Some(case.clone()));
        }
        let Some(printer) = self.opt_tool(reference, &["--mlir-print-op-generic"]) else { return Ok(None) };
        let printed = unless_obstructed(self.compile(&[printer], &encoding::to_bytes(case.text())))?;
        Ok(printed.ok().map(|bytes| case.with_text(&encoding::to_text(&bytes))))
    }

    /// `None` if there is no such program, or the reference cannot compile it.
    fn compile_instrumented(self, reference: &Pipe, program: Option<Case>) -> Result<Option<Vec<u8>>> {
        let Some(program) = program else { return Ok(None) };
        let compile = || {
            let compiled = self.compile(&reference.compilers, &encoding::to_bytes(program.text()))?;
            // The user's own program may have had no need to lower what we have added.
            let is_left = |name: &str| memchr::memmem::find(&compiled, name.as_bytes()).is_some();
            let lowering = ["--convert-vector-to-llvm", "--convert-to-llvm", "--reconcile-unrealized-casts"];
            match self
                .opt_tool(reference, &lowering)
                .filter(|_| ["cf.assert", "vector.print", "= arith.", "memref.dealloc"].into_iter().any(is_left))
            {
                Some(rest) => self.compile(&[rest], &compiled),
                None => Ok(compiled),
            }
        };
        Ok(unless_obstructed(compile())?.ok())
    }
}

const NONDETERMINISTIC: &str = "it prints differently from run to run or with its memory filled differently, as when it reads what it has not written";

fn undefined(how: &str) -> Obstacle {
    Obstacle::BadReference(format!("the program's own behaviour is not defined: {how}"))
}
