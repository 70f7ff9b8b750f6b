//! What counts as large.

/// Above this, a run takes as long as its input is large, and no longer as long as the compiler takes to start. So
/// work that costs many runs on the whole input is put off or left out.
pub const LARGE_BYTES: usize = 128 << 10;

/// Most failures need far fewer operations than this.
pub const MANY_OPERATIONS: usize = 12;
