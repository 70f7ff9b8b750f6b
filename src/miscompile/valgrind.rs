//! The strong guard: the reference's program under Valgrind. In its runner that takes seconds, however small it is.

use anyhow::{Result, bail};
use reducer_passes::Case;

use super::obstacle::{Obstacle, unless_obstructed};
use super::programs::under_valgrind;
use super::trial::Trial;
use crate::exec::Rigor;
use crate::model::Pipe;
use crate::support::regex;
use crate::trace::Ending;

const SLOWDOWN: u32 = 30;

impl Trial<'_> {
    /// Returns whether Valgrind has watched the whole run: it may be missing, or not cope with the runner.
    pub fn guard_with_valgrind(self, reference: &Pipe, case: &Case) -> Result<bool> {
        let Some(program) = under_valgrind(&reference.runner.program) else { return Ok(false) };
        let compiled = self.compile_for_valgrind(reference, case)?;
        let limits = self.limits.slowed(SLOWDOWN).with_cutoff(None);
        let trial = Self { rigor: Rigor::Plain, limits, repeats: false, ..self };
        let (run, has_compiler) = match trial.linked_run(reference, &compiled)? {
            Some(run) => (Ok(run), false),
            None => (unless_obstructed(trial.execute(&reference.runner.with_program(program), &compiled))?, true),
        };
        let Ok(run) = run else { return Ok(false) };
        if let Some(error) = first_error_of_program(&run.stderr, has_compiler) {
            bail!(Obstacle::BadReference(format!(
                "the program's own behaviour is not defined. Valgrind says: {error}"
            )));
        }
        // It does not see the blocks of an allocator that it has not replaced.
        let has_seen_heap = regex!(r"total heap usage: [1-9]").is_match(&run.stderr);
        Ok(run.ending == Ending::Exited(0) && has_seen_heap)
    }
}

/// Valgrind complains of the loader too, and may of the compiler if the process has one.
fn first_error_of_program(log: &str, has_compiler: bool) -> Option<&str> {
    let loader = regex!(r"(/ld-linux[^/]*|\((dl-[\w-]+\.[ch]|rtld\.c):\d+)\)$");
    let compiler = regex!(r"/lib(LLVM|MLIR)[^/]*\)$|: (llvm|mlir)::");
    let is_foreign = |frame: &str| loader.is_match(frame) || (has_compiler && compiler.is_match(frame));
    // Code that a runner has compiled has no name and no file.
    let is_of_program = |frames: &str| !frames.lines().take_while(|frame| !frame.ends_with(": ???")).any(is_foreign);
    let errors = regex!(r"(?m)^==\d+== (\S.*)\n((?:==\d+== +(?:at|by) .*\n)+)").captures_iter(log);
    errors.filter(|error| is_of_program(&error[2])).find_map(|error| Some(error.get(1)?.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_errors_of_the_program_count() {
        let loader = "==1== Invalid read of size 8\n==1==    at 0x1: strncmp (s.S:1)\n==1==    by 0x2: is_dst (dl-load.c:2)\n\
                      ==1==    by 0x3: ???\n==1==  Address 0x4 is inside a block\n==1==    at 0x5: malloc (in a.so)\n==1== \n";
        let own = "==1== Use of uninitialised value\n==1==    at 0x1: printf (p.c:1)\n==1==    by 0x2: ???\n\
                   ==1==    by 0x3: mlir::JitRunnerMain() (in /lib/libMLIR.so)\n";
        assert_eq!(first_error_of_program(loader, true), None);
        assert_eq!(first_error_of_program(&format!("{loader}{own}"), true), Some("Use of uninitialised value"));
    }

    #[test]
    fn no_name_in_a_linked_program_hides_its_error() {
        let error = |frame| format!("==1== Invalid write\n==1==    at 0x1: {frame}\n");
        for frame in ["_dl_f (in /a.exe)", "f (in /libLLVM/ld-linux/a.exe)", "mlir::sparse_tensor::f() (in /a.so)"] {
            assert_eq!(first_error_of_program(&error(frame), false), Some("Invalid write"), "{frame}");
        }
        assert_eq!(first_error_of_program(&error("f (in /lib/ld-linux-x86-64.so.2)"), false), None);
        assert_eq!(first_error_of_program(&error("f (in /lib/libLLVM.so.22.1)"), true), None);
    }
}
