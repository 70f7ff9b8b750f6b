//! Released builds of a compiler, from pip and conda: listing them, and fetching one into our cache.

mod cache;
mod installer;
mod package;
mod version;

pub use cache::{fetch, of_program, without_cache_folders};
pub use installer::versions;
pub use package::{Package, Release};
pub use version::Version;
