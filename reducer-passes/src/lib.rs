//! The reduction passes of `mlir-crash`.
//!
//! A [`Pass`] looks at a [`Case`] and lists edits as [`Proposals`]. It never runs anything: the caller applies any
//! subset of the edits and asks a compiler whether the result still fails.
//!
//! ```
//! use reducer_passes::{Case, Pass};
//!
//! let case = Case::new("// why\n%0 = arith.constant 1 : i8\n", Vec::new());
//! let proposals = Pass::named("comments").unwrap().propose(&case, 0).unwrap();
//! let smaller = proposals.apply(&[0]).unwrap();
//! assert_eq!(smaller.text(), "%0 = arith.constant 1 : i8\n");
//! assert!(smaller.size() < case.size());
//! ```
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod case;
mod change;
mod culprit;
mod dialects;
mod ir;
mod pass;
mod pipeline;
mod registry;
mod size;
#[cfg(test)]
mod testing;
mod text;
mod zero;

pub use case::Case;
pub use change::{Change, Form};
pub use culprit::Culprit;
#[doc(hidden)]
pub use dialects::table as safety_table;
pub use ir::checks::Guards;
pub use ir::unchecked::Unchecked;
pub use pass::{Level, Odds, Pass, Proposals};
pub use pipeline::{Flag, Pipeline};
pub use size::Size;
