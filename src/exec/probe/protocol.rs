//! What the library and the program that preloads it must agree on. Both compile this file.

/// A request to a fork server has room for this many bytes, and for this many arguments. A longer command is spawned.
pub const LONGEST_REQUEST: usize = 1 << 18;
pub const MOST_ARGUMENTS: usize = 8190;

/// Written to stderr when a report cannot be, so that missing frames do not pass for another failure.
pub const CANNOT_REPORT: &str = "mlir-crash: the report of this run cannot be written\n";
