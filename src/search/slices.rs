//! Finding the trigger first. In a fuzzer's long function nearly all is filler, and a few tests can cut that away.

use anyhow::Result;
use reducer_passes::Case;

use super::state::Search;

/// Below this many operations, deleting them by halves takes no more tests.
const FEWEST_OPERATIONS: usize = 200;
/// Of a campaign's other bugs, the latest so many are tried.
const MOST_FAMILIAR: usize = 8;

impl Search<'_> {
    /// Takes the first slice by kinds of operation that shows the failure.
    pub fn cut_by_kinds(&mut self) -> Result<bool> {
        let familiar = std::mem::take(&mut self.familiar);
        let Some(generic) = self.early_generic_form().filter(|it| it.operations() > Some(FEWEST_OPERATIONS)) else {
            return Ok(false);
        };
        if self.hints().has_slow_tests || !self.setup.passes.has("delete-ops") {
            return Ok(false);
        }
        let counted = generic.operation_names();
        for names in choices(&counted, &familiar) {
            let is_small = |slice: &Case| slice.text().len() < generic.text().len() / 2;
            if let Some(slice) = generic.slice_by_names(&names).filter(is_small)
                && self.setup.passes.keep.allows(&generic, &slice)
                && self.adopt("delete-ops", &slice)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The sets of names to try: what other bugs needed, and then ever more of the rarest, since a trigger is seldom filler.
/// `counted` has the rarest first.
fn choices<'a>(counted: &'a [(String, usize)], familiar: &'a [Vec<String>]) -> Vec<Vec<&'a str>> {
    let is_here = |name: &String| counted.iter().any(|(own, _)| own == name);
    let mut choices = Vec::new();
    for names in
        familiar.iter().rev().filter(|names| !names.is_empty() && names.iter().all(is_here)).take(MOST_FAMILIAR)
    {
        choices.push(Vec::from_iter(names.iter().map(String::as_str)));
    }
    for most in [1, 4, 16] {
        let rare = counted.iter().take_while(|(_, count)| *count <= most);
        choices.push(rare.map(|(name, _)| name.as_str()).collect());
    }
    choices.retain(|names| !names.is_empty());
    choices.dedup();
    choices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_other_bugs_needed_comes_before_what_is_rare() {
        let counted = [("a.once", 1), ("a.few", 3), ("a.filler", 90)].map(|(name, count)| (name.to_owned(), count));
        let familiar = [vec!["a.filler".to_owned()], vec!["a.few".to_owned(), "b.absent".to_owned()]];
        assert_eq!(choices(&counted, &familiar), [vec!["a.filler"], vec!["a.once"], vec!["a.once", "a.few"]]);
    }
}
