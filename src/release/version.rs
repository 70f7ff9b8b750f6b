//! The numbers of a version, by which releases, builds and tags are ordered and matched.

use crate::support::regex;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<u64>);

impl Version {
    /// For a text that is a version and nothing else, such as `19` or `3.9.0`.
    pub fn parse(text: &str) -> Option<Self> {
        text.split('.').map(|number| number.parse().ok()).collect::<Option<_>>().map(Self)
    }

    /// The first number with a dot in it, as in `Debian LLVM version 19.1.7`.
    pub fn first_in(text: &str) -> Option<Self> {
        Self::parse(regex!(r"\d+(\.\d+)+").find(text)?.as_str())
    }

    /// Of `v3.9.0` or `llvmorg-19.1.7`. The tag of a release candidate has none.
    pub fn of_tag(tag: &str) -> Option<Self> {
        Self::parse(tag.trim_start_matches(|letter: char| !letter.is_ascii_digit()))
    }

    fn without_last_zeros(&self) -> &[u64] {
        let length = self.0.iter().rposition(|number| *number != 0).map_or(0, |last| last + 1);
        &self.0[..length]
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.without_last_zeros() == other.without_last_zeros()
    }

    pub fn is_at_least(&self, bound: &Self) -> bool {
        self.0.as_slice() >= bound.without_last_zeros()
    }

    /// The bound 21 takes in 21.1.8.
    pub fn is_at_most(&self, bound: &Self) -> bool {
        self.0.iter().take(bound.0.len()).le(&bound.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        Version::parse(text).unwrap()
    }

    #[test]
    fn versions_are_ordered_as_numbers() {
        assert!(version("3.5.0") < version("3.10.0"));
        assert!(version("21.1.8").is_at_most(&version("21")) && !version("22.1").is_at_most(&version("21")));
        assert!(version("3.9").is_at_least(&version("3.9.0")) && !version("3.8.1").is_at_least(&version("3.9")));
        assert_eq!(Version::first_in("IREE2 compiler version 3.9.0rc20251125"), Some(version("3.9.0")));
    }

    #[test]
    fn a_tag_is_matched_whatever_its_prefix_and_zeros() {
        assert!(Version::of_tag("v2026.05.01").unwrap().is_same_as(&version("2026.5.1")));
        assert!(Version::of_tag("llvmorg-22.1.0").unwrap().is_same_as(&version("22.1")));
        assert_eq!([Version::of_tag("llvmorg-22.1.0-rc1"), Version::of_tag("nightly")], [None, None]);
    }
}
