//! Runs one program on one input: spawned or forked, within limits that count time fairly, and leaving nothing behind.

mod code_files;
mod confinement;
mod execute;
mod exhaustion;
#[cfg(test)]
pub mod fake;
mod fallbacks;
mod fork_server;
mod janitor;
mod job;
#[cfg_attr(not(target_os = "linux"), path = "landlock_elsewhere.rs")]
mod landlock;
mod limits;
mod meter;
mod mirror;
#[cfg(all(test, target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod probe_abi;
mod process;
#[cfg_attr(not(target_os = "linux"), path = "process_tree_elsewhere.rs")]
mod process_tree;
#[path = "probe/protocol.rs"]
mod protocol;
mod response_file;
mod runner;
mod servers;
mod snapshot;
mod spawn;
mod supervise;
mod workspace;

pub use code_files::{is_system_library, stamp};
pub use execute::Execute;
pub use fallbacks::Fallbacks;
pub use janitor::run_if_janitor;
pub use job::{Heap, Job, MOST_SPARED, Rigor, Run, Stdout, Tuning};
pub use landlock::is_available as can_confine;
pub use limits::{Limits, Pace};
pub use process_tree::default_memory_limit;
pub use protocol::Spared;
pub use runner::Runner;
pub use workspace::Workspace;
