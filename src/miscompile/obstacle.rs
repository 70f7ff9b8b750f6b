//! Why two outputs cannot be compared. It travels as an error: for the input that is the answer, and for a candidate
//! the caller takes it out again.

use std::fmt;

use anyhow::Result;

use crate::model::Command;
use crate::trace::Failure;

#[derive(Debug)]
pub enum Obstacle {
    /// A stage rejects the program. This says which, and why.
    Rejection(String),
    /// The reference fails, is nondeterministic or does what is undefined. This says how.
    BadReference(String),
    Crash(Box<CompilerCrash>),
}

/// A compiler's crash or hang on the way.
#[derive(Debug)]
pub struct CompilerCrash {
    pub command: Command,
    pub input: Vec<u8>,
    pub failure: Failure,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rejection(why) => write!(f, "the outputs cannot be compared, as {why}"),
            Self::BadReference(why) => write!(f, "no output can be called wrong, as {why}"),
            Self::Crash(crash) => write!(
                f,
                "`{}` itself {}, which is another failure than wrong output; to reduce that, give the pipe up to there \
                 after `--`",
                crash.command.line(""),
                if crash.failure.was_stopped() { "has to be stopped" } else { "crashes" }
            ),
        }
    }
}

impl std::error::Error for Obstacle {}

pub fn unless_obstructed<T>(result: Result<T>) -> Result<Result<T, Obstacle>> {
    result.map(Ok).or_else(|error| error.downcast().map(Err))
}
