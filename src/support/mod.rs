//! Small things that every layer needs.

pub mod cancel;
pub mod clock;
pub mod encoding;
pub mod files;
pub mod page;
pub mod resources;
mod sync;
mod text;

pub use sync::lock;
pub(crate) use text::regex;
pub use text::{count, file_name, quote, shorten};

/// Takes a line for the user, who is to know of it but asked for something else.
pub type Notify = std::sync::Arc<dyn Fn(&str) + Send + Sync>;

pub fn thread_pool(jobs: usize) -> anyhow::Result<std::sync::Arc<rayon::ThreadPool>> {
    use anyhow::Context;
    Ok(rayon::ThreadPoolBuilder::new().num_threads(jobs).build().context("cannot start the worker threads")?.into())
}

#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
