//! The program as its users run it, on real compilers. `ci/test` installs those.

mod bisect;
mod check;
mod commands;
mod commits;
mod compilers;
mod confinement;
mod drivers;
mod evidence;
mod explain;
mod failures;
mod given;
mod harm;
mod harsh;
mod incomplete;
mod inputs;
mod kinds;
mod limits;
mod memory;
mod outside;
mod reduce;
mod releases;
mod reports;
mod run;
mod scripts;
mod support;
#[cfg(target_os = "linux")]
mod suspend;
mod tidy;
mod traces;
mod transcripts;
mod triage;
mod undefined;
mod wrong_output;
