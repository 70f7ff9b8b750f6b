//! One reduction: finds the subject that fails, and hands its check and its printer to the search.

mod data;
mod presumption;
mod printing;
mod reducer;
mod reproduction;
mod single_pass;
mod stages;

pub use data::{Ending, Options, Reduction, SinglePass, SinglePassRequest};
pub use printing::as_text;
pub use reproduction::{Reproduction, reproduce};
pub use stages::reduce;
