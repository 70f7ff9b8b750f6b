//! One reduction: finds the test case that fails, and hands its check and its printer to the search.

mod back_end;
mod background;
mod data;
mod printing;
mod reducer;
mod reproduction;
mod single_pass;
mod stages;
mod validity;

pub use data::{Descent, Ending, Level, LevelKind, Options, Reduction};
pub use printing::with_text_input;
pub use reproduction::{Reproduction, reproduce};
pub use stages::reduce;
