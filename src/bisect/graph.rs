//! Which commit descends from which. Commits are numbered so that parents come before their children.

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub parents: Vec<Vec<usize>>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.parents.len()
    }

    /// For each commit, whether it is one of these or an ancestor of one.
    pub fn ancestors(&self, commits: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut is_ancestor = vec![false; self.len()];
        let mut open = Vec::from_iter(commits);
        while let Some(commit) = open.pop() {
            if !std::mem::replace(&mut is_ancestor[commit], true) {
                open.extend(&self.parents[commit]);
            }
        }
        is_ancestor
    }

    /// For each commit, the sum of its own weight and those of its ancestors.
    pub fn accumulate(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = Vec::with_capacity(self.len());
        for (commit, parents) in self.parents.iter().enumerate() {
            let inherited = match parents[..] {
                [] => 0.0,
                [parent] => sums[parent],
                // The sides of a merge share ancestors, which must count once.
                _ => {
                    let is_ancestor = self.ancestors(parents.iter().copied());
                    (0..commit).filter(|other| is_ancestor[*other]).map(|other| weights[other]).sum()
                }
            };
            sums.push(inherited + weights[commit]);
        }
        sums
    }
}
