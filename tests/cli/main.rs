//! The program as its users run it, on real compilers. `ci/test` installs those.

mod bisect;
mod check;
mod commands;
mod confinement;
mod drivers;
mod explain;
mod failures;
mod given;
mod harm;
mod harsh;
mod inputs;
mod kinds;
mod limits;
mod memory;
mod outside;
mod reduce;
mod reports;
mod run;
mod scripts;
mod support;
mod tidy;
mod traces;
mod transcripts;
mod triage;
mod wrong_output;
