//! `--keep REGEX`: the operations and attributes that no step may touch.

use reducer_passes::Case;
use regex::Regex;

#[derive(Clone, Default)]
pub struct Keep(pub Option<Regex>);

impl Keep {
    /// Whether `after` has all that is to be kept of `before`, as it was. Any pass can be held to this.
    pub fn allows(&self, before: &Case, after: &Case) -> bool {
        let Some(pattern) = &self.0 else { return true };
        let [before, after] = [before, after].map(|case| case.parts_named(|name| pattern.is_match(name)));
        // Both are sorted.
        let mut left = after.iter();
        before.iter().all(|part| left.any(|other| other == part))
    }

    /// The pattern, if the case has nothing of that name.
    pub fn in_vain(&self, case: &Case) -> Option<&Regex> {
        self.0.as_ref().filter(|pattern| case.parts_named(|name| pattern.is_match(name)).is_empty())
    }
}
