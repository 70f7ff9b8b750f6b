//! From a failure under a driver down to the opt tool: the IR before the failing pass, with that pass.
//!
//! Any error here that is not fatal is the reason why that cannot be had. The reduction then goes on under the driver.

mod capture;
mod leads;
mod phases;
mod replay;

pub use capture::{Capture, Driver};
pub use leads::{LocationWatcher, leads};
pub use replay::replay;
