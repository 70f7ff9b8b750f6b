//! The phases of a driver that can stop after any of them, as `iree-compile` can.

use anyhow::Result;
use reducer_passes::Flag;
use tempfile::TempPath;

use crate::compiler::Toolbox;
use crate::oracle::TestCase;
use crate::support::cancel::Cancel;
use crate::support::regex;

const STOP: &str = "compile-to";
const DUMP: &str = "dump-compilation-phases-to";

pub struct Phases {
    /// In their order.
    names: Vec<String>,
    /// The driver writes `MODULE.NUMBER.PHASE.mlir` here, for each phase that it finishes.
    folder: TempPath,
}

impl Phases {
    /// `None` if the driver has none, or the command already says where to stop.
    pub fn of(driver: &TestCase, toolbox: &Toolbox, cancel: &Cancel) -> Result<Option<Self>> {
        if !driver.command.program.is_compiler() || driver.command.flags.iter().any(|flag| flag.name() == STOP) {
            return Ok(None);
        }
        let help = toolbox.compiler(&driver.command.program)?.help(cancel)?;
        let Some((_, values)) = help.split_once(&format!("--{STOP}=")).filter(|_| help.contains(DUMP)) else {
            return Ok(None);
        };
        let name = |line| Some(regex!(r"^ +=(\S+)").captures(line)?[1].to_owned());
        Ok(Some(Self {
            names: values.lines().skip(1).map_while(name).collect(),
            folder: toolbox.workspace.output_path("d"),
        }))
    }

    pub fn dump_flag(&self) -> Flag {
        Flag::new(format!("--{DUMP}={}", self.folder.display()))
    }

    /// After a compile under `dump_flag`: the flag that stops after the phase which that did not finish.
    pub fn stop_after_failing(&self) -> Option<Flag> {
        let dumps: Vec<String> =
            self.folder.read_dir().ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let is_finished = |name: &String| dumps.iter().any(|dump| dump.ends_with(&format!(".{name}.mlir")));
        let failing = self.names.iter().rposition(is_finished)? + 1;
        // A stop after the last phase would save no time.
        self.names.get(failing + 1).map(|_| Flag::new(format!("--{STOP}={}", self.names[failing])))
    }
}
