//! Binary search over builds that exist.

use anyhow::Result;

#[derive(Debug, Default, PartialEq)]
pub struct Change {
    /// The last build on the old side and the first on the new, if there is such a pair.
    pub between: Option<(usize, usize)>,
    /// The builds that were tried and cannot judge.
    pub skipped: Vec<usize>,
    /// Builds on both sides of the change were seen in the wrong order too.
    pub comes_and_goes: bool,
    /// Whether the oldest and the newest build that can judge are on the new side.
    pub ends: Option<(bool, bool)>,
}

/// `is_new` tells whether a build is past the change, or `None` if it cannot judge. It is asked once for each at most.
pub fn find_change(count: usize, mut is_new: impl FnMut(usize) -> Result<Option<bool>>) -> Result<Change> {
    let mut known: Vec<Option<Option<bool>>> = vec![None; count];
    let mut first_to_judge = |order: &mut dyn Iterator<Item = usize>| -> Result<Option<(usize, bool)>> {
        for index in order {
            let side = known[index].map_or_else(|| is_new(index), Ok)?;
            known[index] = Some(side);
            if let Some(side) = side {
                return Ok(Some((index, side)));
            }
        }
        Ok(None)
    };
    let mut change = Change::default();
    if let (Some((mut low, oldest)), Some((mut high, newest))) =
        (first_to_judge(&mut (0..count))?, first_to_judge(&mut (0..count).rev())?)
    {
        change.ends = Some((oldest, newest));
        let mut is_bracketed = !oldest && newest;
        if oldest == newest {
            // Equal ends can hide a bug that came and went between them.
            for index in from_the_middle(low, high) {
                if first_to_judge(&mut [index].into_iter())? == Some((index, !oldest)) {
                    (low, high) = if oldest { (index, high) } else { (low, index) };
                    (is_bracketed, change.comes_and_goes) = (true, true);
                    break;
                }
            }
        }
        while is_bracketed && let Some((index, side)) = first_to_judge(&mut from_the_middle(low, high))? {
            (low, high) = if side { (low, index) } else { (index, high) };
        }
        change.between = is_bracketed.then_some((low, high));
    }
    change.skipped = (0..count).filter(|&index| known[index] == Some(None)).collect();
    Ok(change)
}

/// The indices strictly between two, nearest to their middle first.
fn from_the_middle(low: usize, high: usize) -> impl Iterator<Item = usize> {
    let mut indices: Vec<usize> = (low + 1..high).collect();
    indices.sort_by_key(|index| index.abs_diff(low.midpoint(high)));
    indices.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `o` is old, `n` new, and `-` cannot judge.
    fn search(builds: &str) -> (Change, usize) {
        let mut asked = 0;
        let side = |index: usize| {
            asked += 1;
            Ok(Some(builds.as_bytes()[index]).filter(|&side| side != b'-').map(|side| side == b'n'))
        };
        (find_change(builds.len(), side).unwrap(), asked)
    }

    #[test]
    fn halves_the_range() {
        let (change, asked) = search("ooooooooooonnnnnn");
        assert_eq!((change.between, asked), (Some((10, 11)), 6));
    }

    #[test]
    fn steps_around_builds_that_cannot_judge() {
        let (change, _) = search("-oo--n-");
        assert_eq!((change.between, change.skipped), (Some((2, 5)), vec![0, 3, 4, 6]));
        assert_eq!(search("--").0, Change { skipped: vec![0, 1], ..Change::default() });
    }

    #[test]
    fn equal_or_reversed_ends() {
        assert_eq!([search("ooo").0.between, search("nno").0.between], [None, None]);
        let (change, _) = search("oonoo");
        assert_eq!((change.between, change.comes_and_goes), (Some((1, 2)), true));
    }
}
