//! What it takes to say that a bug is cured.

/// A piece of evidence that is not there. It says why, in words that follow "but".
#[derive(Clone, Debug)]
pub struct Missing(pub String);

/// We know what the failure was, or else which question is asked.
#[derive(Clone, Debug)]
pub struct Known {
    /// What a reader should know of that. It ends the reason of a `fixed`.
    pub caveat: String,
}

/// The command ran as it was given, on the build under test.
#[derive(Clone, Debug)]
pub struct Faithful;

/// This build would show the failure if it had the bug.
#[derive(Clone, Debug)]
pub struct Able;

/// The input got as far as the failing code, or was turned down for its trigger.
#[derive(Clone, Debug)]
pub struct Reached;

#[derive(Clone, Debug)]
pub struct Evidence {
    pub known: Result<Known, Missing>,
    pub faithful: Result<Faithful, Missing>,
    pub able: Result<Able, Missing>,
    pub reached: Result<Reached, Missing>,
}

/// Only `Evidence::cure` makes one.
pub struct Cure(Known);

impl Cure {
    pub fn caveat(&self) -> &str {
        &self.0.caveat
    }
}

impl Evidence {
    pub fn cure(self) -> Result<Cure, Vec<Missing>> {
        match self {
            Self { known: Ok(known), faithful: Ok(Faithful), able: Ok(Able), reached: Ok(Reached) } => Ok(Cure(known)),
            Self { known, faithful, able, reached } => {
                Err([reached.err(), faithful.err(), able.err(), known.err()].into_iter().flatten().collect())
            }
        }
    }
}

/// The evidence, unless there is a reason against it.
pub fn unless<T>(reason: Option<String>, evidence: T) -> Result<T, Missing> {
    reason.map_or(Ok(evidence), |reason| Err(Missing(reason)))
}
