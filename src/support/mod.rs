//! Small things that every layer needs.

pub mod cancel;
pub mod checksum;
pub mod clock;
pub mod encoding;
pub mod files;
pub mod outputs;
pub mod page;
pub mod permissions;
pub mod resources;
pub mod secrets;
mod sync;
mod text;

pub use sync::lock;
pub(crate) use text::regex;
pub use text::{code, count, diff_lines, file_name, quote, shorten};

/// Takes a line for the user, who is to know of it but asked for something else.
pub type Notify = std::sync::Arc<dyn Fn(&str) + Send + Sync>;

/// The least number up to `last` for which `holds` does, given that it does for `last` and for all after the least.
pub fn first_where(last: usize, mut holds: impl FnMut(usize) -> anyhow::Result<bool>) -> anyhow::Result<usize> {
    let (mut low, mut high) = (0, last);
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle)? { high = middle } else { low = middle + 1 }
    }
    Ok(low)
}

pub fn thread_pool(jobs: usize) -> anyhow::Result<std::sync::Arc<rayon::ThreadPool>> {
    use anyhow::Context;
    Ok(rayon::ThreadPoolBuilder::new().num_threads(jobs).build().context("cannot start the worker threads")?.into())
}

#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
