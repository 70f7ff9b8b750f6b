//! A failure as it is shown in JSON, with an id that is the same for the same bug.

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use super::frame::Frame;
use super::kind::Kind;
use super::rules::Rules;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub id: String,
    pub kind: Kind,
    pub message: String,
    /// The function of an assertion.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub function: String,
    pub frames: Vec<String>,
    /// There is no frame and no message to tell it from another failure of its kind.
    pub weak: bool,
    /// `use after free in X, freed in Y`
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<String>,
    pub notes: Vec<String>,
}

impl Fingerprint {
    pub fn of(failure: &Failure, rules: &Rules) -> Self {
        const MOST_FRAMES: usize = 16;
        let core: Vec<String> = failure.core(rules).iter().map(|frame| frame.to_string()).collect();
        let signal = failure.signal.as_deref().filter(|_| failure.is_weak());
        let mut instance = String::new();
        if failure.is_nameless(rules) {
            instance = failure.instance() + &failure.asserting_function().unwrap_or_default();
        }
        let text = format!("{} {}{instance} {signal:?} {core:?}", failure.kind, failure.gist());
        let hash = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        let label = failure.core(rules).into_iter().find_map(Frame::name).and_then(|name| name.rsplit("::").next());
        let label: String = match label {
            Some(name) => name.chars().filter(char::is_ascii_alphanumeric).take(32).collect(),
            None => failure.kind.to_string(),
        };
        let names = failure.weighed(rules).into_iter().filter_map(|(frame, _)| frame.name());
        Self {
            // The crash can be elsewhere in each run.
            id: match &failure.cause {
                Some(cause) => cause.id(rules),
                None => format!("{label}-{:08x}", hash as u32),
            },
            kind: failure.kind,
            message: Some(failure.message.clone())
                .filter(|text| !text.is_empty())
                .or(failure.signal.clone())
                .unwrap_or_default(),
            function: failure.function.clone(),
            frames: names.take(MOST_FRAMES).map(str::to_owned).collect(),
            weak: failure.is_weak(),
            cause: failure.cause.as_ref().map(|cause| cause.headline(rules)),
            context: failure.context.clone(),
            notes: failure.notes.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::failure::sample;
    use super::*;

    fn id(kind: Kind, frames: &str) -> String {
        Fingerprint::of(&sample(kind, frames), &Rules::default()).id
    }

    #[test]
    fn plumbing_and_what_follows_the_pass_manager_do_not_count() {
        let nested = "mlir::Type::getContext, a, mlir::detail::walk, mlir::detail::walk, b, mlir::PassManager::run, c";
        assert_eq!(id(Kind::Signal, nested), id(Kind::Signal, "a, b"));
        assert_ne!(id(Kind::Signal, nested), id(Kind::Signal, "mlir::Type::getContext, x, b"));
    }

    #[test]
    fn a_cycle_is_the_same_from_any_frame() {
        let (one, other) = (format!("leaf, {}", "a, b, c, ".repeat(9)), "c, a, b, ".repeat(9));
        assert_eq!(id(Kind::StackOverflow, &one), id(Kind::StackOverflow, &other));
    }
}
