//! The subcommands that describe the program itself.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::report;
use crate::search::catalog;
use crate::support::files;

/// List the reduction passes, for --passes and --skip
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mlir-crash passes\n  mlir-crash reduce finding.mlir --skip types-and-attributes,short-names"
)]
pub struct Passes {
    /// Print one JSON object for each pass
    #[arg(long)]
    json: bool,
}

impl Passes {
    pub fn run(self) -> Result<u8> {
        let entries = catalog();
        if self.json {
            return entries.iter().try_for_each(report::json::print).map(|()| 0);
        }
        let group = |entries: &[_]| {
            let rows =
                entries.iter().map(|entry: &crate::search::Entry| format!("  {:<20}{}\n", entry.name, entry.summary));
            format!("{}\n{}", entries[0].group, rows.collect::<String>())
        };
        report::print(&entries.chunk_by(|a, b| a.group == b.group).map(group).collect::<String>()).map(|()| 0)
    }
}

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  mlir-crash completions bash > ~/.local/share/bash-completion/completions/mlir-crash"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "mlir-crash", &mut script);
        report::print_bytes(&script).map(|()| 0)
    }
}

/// Print the man page, or write one for each subcommand
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  mlir-crash man | man -l -\n  mlir-crash man -o ~/.local/share/man/man1")]
pub struct Man {
    /// Write all pages into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Man {
    pub fn run(self, command: clap::Command) -> Result<u8> {
        let (command, mut page) = (command.disable_help_subcommand(true), Vec::new());
        if let Some(folder) = &self.output {
            files::create_folder(folder)?;
            return clap_mangen::generate_to(command, folder)
                .with_context(|| format!("cannot write in {}", folder.display()))
                .map(|()| 0);
        }
        clap_mangen::Man::new(command).render(&mut page)?;
        report::print_bytes(&page).map(|()| 0)
    }
}
