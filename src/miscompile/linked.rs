//! The reference's machine code as a program of its own. Valgrind takes under a second on that, and ten on a runner,
//! nearly all of which go into loading LLVM.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use reducer_passes::Flag;

use super::difference::{MOST_OUTPUT_BYTES, output_of};
use super::obstacle::unless_obstructed;
use super::programs::{LINKER, VALGRIND, VALGRIND_FLAGS, beside_runner};
use super::trial::Trial;
use crate::exec::Run;
use crate::model::{INPUT, InputName, Pipe, Program};
use crate::support::{encoding, files, lock};
use crate::trace::Ending;

const START: &[u8] = include_bytes!("start.c");

impl Trial<'_> {
    /// Its run under Valgrind. `None` unless it can be linked, and then does just what it does in the runner.
    pub(super) fn linked_run(self, reference: &Pipe, compiled: &[u8]) -> Result<Option<Arc<Run>>> {
        // Its steps have new paths in their arguments each time, so they are not remembered by themselves.
        let slot = self.programs.slot((LINKER, &reference.runner.program, reference.runner.arguments(), compiled));
        let mut slot = lock(&slot);
        if slot.is_none() {
            *slot = self.link_and_watch(reference, compiled)?;
        }
        Ok(slot.clone())
    }

    fn link_and_watch(self, reference: &Pipe, compiled: &[u8]) -> Result<Option<Arc<Run>>> {
        let runner = &reference.runner;
        let [Some(linker), Some(valgrind)] = [LINKER, VALGRIND].map(|name| beside_runner(&runner.program, name)) else {
            return Ok(None);
        };
        // It is the runner that prints what a function returns.
        if !runner.flags.iter().any(|flag| flag.name() == "entry-point-result" && flag.value() == Some("void")) {
            return Ok(None);
        }
        let [object, program] = ["o", "exe"].map(|extension| self.cx.toolbox.workspace.output_path(extension));
        let dump = ["--dump-object-file".to_owned(), format!("--object-filename={}", object.display())].map(Flag::new);
        // The runner compiles for this processor, and Valgrind knows no AVX-512.
        let narrower = Vec::from_iter(has_avx512().then(|| Flag::new("--mattr=-avx512f")));
        let dumping = runner.with_flags(&[&runner.flags[..], &dump, &narrower].concat());
        let Some(in_runner) = self.if_successful(&runner.program, &dumping.arguments(), compiled)? else {
            return Ok(None);
        };
        if self.if_successful(&linker, &link_arguments(reference, &object, &program), START)?.is_none() {
            return Ok(None);
        }
        let arguments = VALGRIND_FLAGS.map(str::to_owned).into_iter().chain([program.display().to_string()]);
        let watched = self.if_successful(&valgrind, &Vec::from_iter(arguments), b"")?;
        let text = &encoding::to_text(compiled);
        Ok(watched.filter(|run| output_of(run, text) == output_of(&in_runner, text)))
    }

    fn if_successful(self, program: &Program, arguments: &[String], input: &[u8]) -> Result<Option<Arc<Run>>> {
        let name = InputName::default().name;
        let run = unless_obstructed(self.run_program(program, arguments, &name, input, Some(MOST_OUTPUT_BYTES)))?;
        Ok(run.ok().filter(|run| run.ending == Ending::Exited(0)))
    }
}

fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// For a C compiler that gets `START` as its input. Of the runner's libraries it takes those that are still needed.
/// The runner's code need not be position independent.
fn link_arguments(reference: &Pipe, object: &Path, program: &Path) -> Vec<String> {
    let entry = format!("-DENTRY=_mlir_{}", reference.entry());
    let mut arguments = Vec::from(
        ["-no-pie", &entry, "-x", "c", INPUT, "-x", "none", "-Wl,--wrap=main,--as-needed"].map(str::to_owned),
    );
    arguments.push(object.display().to_string());
    let lists = reference.runner.flags.iter().filter(|flag| flag.name() == "shared-libs").filter_map(Flag::value);
    for library in lists.flat_map(|list| list.split(',')) {
        arguments
            .extend([library.to_owned(), format!("-Wl,-rpath,{}", files::folder_of(Path::new(library)).display())]);
    }
    arguments.extend(["-lm".to_owned(), "-o".to_owned(), program.display().to_string()]);
    arguments
}
