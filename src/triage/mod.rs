//! Many findings to a few bugs.
//!
//! The work is stored as it is done (`store`), and the buckets are a pure function of the store (`buckets`). So a
//! second run, a resumed one and a merge of shards all come to the same result.

mod buckets;
mod campaign;
mod filing;
mod kinship;
mod members;
mod scan;
mod sorter;
mod specimen;
mod store;

pub use buckets::{Bucket, Index};
pub use campaign::{Campaign, merge};
pub use filing::Criteria;
pub use members::members_of;
pub use scan::{Shard, files_under};
pub use store::bug_files;
