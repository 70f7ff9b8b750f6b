//! Which commit to build next. This is a pure function of the odds and the answers so far.
//!
//! The graph holds the commits of the range and, without parents, those just before it. So the ends are put to the test
//! like any other commit, and only when it matters.

use super::graph::Graph;

/// However wrong the odds are, a search takes at most this many builds more than one that halves the range.
const SPARE_BUILDS: u32 = 3;
/// A commit with this share of the odds is worth a direct proof, which takes two builds.
const FAVOURITE: f64 = 1.0 / 3.0;
/// After this many commits without an answer, those between them are taken to have none either.
const MOST_UNKNOWN: usize = 6;
/// The odds that the change is not in the range at all, where all odds add up to 1.
pub const OUTSIDE: f64 = 1e-4;

/// Whether a commit is past the change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Yes,
    No,
    Unknown,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Build {
        commit: usize,
        candidates: usize,
        /// An estimate, with this build.
        builds_left: usize,
    },
    /// Its own answer is yes, and that of each of its parents is no.
    Found(usize),
    /// No build that is left would tell these apart.
    Among(Vec<usize>),
    /// Even the newest commit is not past the change.
    NoChange,
}

/// What the answers leave open.
struct Candidates<'a> {
    graph: &'a Graph,
    answers: &'a [Option<Answer>],
    commits: Vec<usize>,
    /// The oldest commit whose answer is yes. While there is none, the change may lie after the range.
    first_yes: Option<usize>,
}

pub fn next(graph: &Graph, odds: &[f64], answers: &[Option<Answer>]) -> Next {
    let candidates = Candidates::new(graph, answers);
    match (&candidates.commits[..], candidates.first_yes) {
        ([], _) => Next::NoChange,
        (&[only], Some(_)) => prove(only, &graph.parents[only], answers),
        _ => candidates.best_split(odds).unwrap_or(Next::Among(candidates.commits)),
    }
}

/// A parent's answer may so far only follow from that of another child.
fn prove(commit: usize, parents: &[usize], answers: &[Option<Answer>]) -> Next {
    match parents.iter().find(|parent| answers[**parent].is_none()) {
        Some(&parent) => Next::Build { commit: parent, candidates: 1, builds_left: 1 },
        None if parents.iter().all(|parent| answers[*parent] == Some(Answer::No)) => Next::Found(commit),
        None => Next::Among(vec![commit]),
    }
}

/// What an event of this probability adds to the entropy.
fn surprise(probability: f64) -> f64 {
    if probability > 0.0 { -probability * probability.log2() } else { 0.0 }
}

impl<'a> Candidates<'a> {
    fn new(graph: &'a Graph, answers: &'a [Option<Answer>]) -> Self {
        let with = |answer| (0..graph.len()).filter(move |commit| answers[*commit] == Some(answer));
        let first_yes = with(Answer::Yes).next();
        let is_possible = first_yes.map_or(vec![true; graph.len()], |commit| graph.ancestors([commit]));
        // A no after a yes is a miss of a flaky failure, or a later change back. It clears nobody.
        let is_consistent = |no: &usize| first_yes.is_none_or(|yes| !graph.ancestors([*no])[yes]);
        let is_cleared = graph.ancestors(with(Answer::No).filter(is_consistent));
        let commits = (0..graph.len()).filter(|commit| is_possible[*commit] && !is_cleared[*commit]).collect();
        Self { graph, answers, commits, first_yes }
    }

    /// For each commit, the weight of the candidates that a yes would leave; and the weight of all.
    fn weigh(&self, weight_of: impl Fn(usize) -> f64, after_range: f64) -> (Vec<f64>, f64) {
        let mut weights = vec![0.0; self.graph.len()];
        self.commits.iter().for_each(|&commit| weights[commit] = weight_of(commit));
        let total = weights.iter().sum::<f64>() + if self.first_yes.is_none() { after_range } else { 0.0 };
        (self.graph.accumulate(&weights), total)
    }

    /// The build from which we expect to learn the most.
    fn best_split(&self, odds: &[f64]) -> Option<Next> {
        let unknown =
            Vec::from_iter(self.commits.iter().copied().filter(|&it| self.answers[it] == Some(Answer::Unknown)));
        let open = self.commits.iter().copied().filter(|&it| self.answers[it].is_none());
        let mut choices = Vec::from_iter(open.filter(|&it| chance_of_answer(it, &unknown) > 0.0));
        if unknown.is_empty() {
            choices = self.within_budget(choices);
        }
        let (if_yes, total) = self.weigh(|commit| odds[commit], OUTSIDE);
        let likeliest = self.commits.iter().copied().max_by(|a, b| odds[*a].total_cmp(&odds[*b]))?;
        let has_favourite = odds[likeliest] >= FAVOURITE * total;
        let worth = |commit: usize| {
            let share = if_yes[commit] / total;
            let is_proof = has_favourite && (commit == likeliest || self.graph.parents[likeliest].contains(&commit));
            (surprise(share) + surprise(1.0 - share) + f64::from(is_proof)) * chance_of_answer(commit, &unknown)
        };
        let commit = choices.into_iter().max_by(|a, b| worth(*a).total_cmp(&worth(*b)))?;
        let entropy: f64 = self.commits.iter().map(|&candidate| surprise(odds[candidate] / total)).sum();
        let builds_left = (entropy.ceil() as usize + 1).min(self.commits.len() - usize::from(self.first_yes.is_some()));
        Some(Next::Build { commit, candidates: self.commits.len(), builds_left })
    }

    /// Those after which plain halving would still end in time. Where merges leave none, the nearest to that.
    fn within_budget(&self, mut choices: Vec<usize>) -> Vec<usize> {
        let spent = self.answers.iter().filter(|answer| matches!(answer, Some(Answer::Yes | Answer::No))).count();
        let builds_after_this = (self.graph.len().ilog2() + SPARE_BUILDS) as i32 - spent as i32 - 1;
        let (if_yes, total) = self.weigh(|_| 1.0, 1.0);
        let worst_case = |commit: &usize| if_yes[*commit].max(total - if_yes[*commit]);
        let best = choices.iter().map(worst_case).fold(f64::INFINITY, f64::min);
        choices.retain(|commit| worst_case(commit) <= best.max(2f64.powi(builds_after_this)));
        choices
    }
}

/// Broken commits come in runs, and a run that has proved long is likely to be longer. `unknown` is in order.
fn chance_of_answer(commit: usize, unknown: &[usize]) -> f64 {
    let (Some(&first), Some(&last)) = (unknown.first(), unknown.last()) else { return 1.0 };
    if unknown.len() >= MOST_UNKNOWN && (first..last).contains(&commit) {
        return 0.0;
    }
    let distance = unknown.iter().map(|other| other.abs_diff(commit)).min().unwrap_or_default() as f64;
    distance / (distance + (last - first + 1) as f64)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::support::seeded;

    /// Commit 0 is the one before the range.
    fn line(commits: usize) -> Graph {
        Graph { parents: (0..=commits).map(|commit| Vec::from_iter(commit.checked_sub(1))).collect() }
    }

    fn normalized(mut odds: Vec<f64>) -> Vec<f64> {
        let total: f64 = odds[1..].iter().sum();
        odds.iter_mut().for_each(|it| *it /= total);
        odds[0] = OUTSIDE;
        odds
    }

    /// Returns the end, and all answers.
    fn search(graph: &Graph, odds: &[f64], ask: impl Fn(usize) -> Answer) -> (Next, Vec<Option<Answer>>) {
        let mut answers = vec![None; graph.len()];
        loop {
            match next(graph, odds, &answers) {
                Next::Build { commit, .. } => assert_eq!(answers[commit].replace(ask(commit)), None, "built twice"),
                end => return (end, answers),
            }
        }
    }

    fn truth(graph: &Graph, culprit: usize, commit: usize) -> Answer {
        if graph.ancestors([commit]).get(culprit) == Some(&true) { Answer::Yes } else { Answer::No }
    }

    fn builds(answers: &[Option<Answer>]) -> usize {
        answers.iter().flatten().count()
    }

    /// A history with branches and merges, all of which the last commit reaches; with very uneven odds, and a culprit.
    fn history() -> impl Strategy<Value = (Graph, Vec<f64>, usize)> {
        (vec((0..4usize, 0..12usize, 0..12i32), 1..60), any::<usize>()).prop_map(|(commits, culprit)| {
            let mut graph = line(0);
            let mut odds = vec![0.0];
            for (first, second, power) in commits {
                let back = |steps: usize| (graph.len() - 1).saturating_sub(steps);
                let mut parents = vec![back(first.saturating_sub(1))];
                parents.extend((second < 3 && back(second) != parents[0]).then(|| back(second)));
                graph.parents.push(parents);
                odds.push(3f64.powi(power));
            }
            let tips =
                (0..graph.len()).filter(|commit| !graph.parents.iter().flatten().any(|it| it == commit)).collect();
            graph.parents.push(tips);
            odds.push(1.0);
            let culprit = 1 + culprit % (graph.len() - 1);
            (graph, normalized(odds), culprit)
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn bad_odds_cost_at_most_three_builds_more_than_halving(powers in vec(0..30i32, 1..300), culprit: usize) {
            let graph = line(powers.len());
            let odds = normalized([0].iter().chain(&powers).map(|power| 3f64.powi(*power)).collect());
            // The change may also lie before the range, or after it.
            let culprit = culprit % (graph.len() + 1);
            let (end, answers) = search(&graph, &odds, |commit| truth(&graph, culprit, commit));
            prop_assert_eq!(end, if culprit < graph.len() { Next::Found(culprit) } else { Next::NoChange });
            prop_assert!(builds(&answers) <= powers.len().next_power_of_two().ilog2() as usize + 3);
        }

        #[test]
        fn a_good_guess_costs_two_builds(commits in 4..600usize, culprit: usize) {
            let culprit = 1 + culprit % commits;
            let mut odds = vec![1.0; commits + 1];
            odds[culprit] = 0.6 * commits as f64;
            let graph = line(commits);
            let (end, answers) = search(&graph, &normalized(odds), |commit| truth(&graph, culprit, commit));
            prop_assert_eq!((end, builds(&answers)), (Next::Found(culprit), 2));
        }

        #[test]
        fn with_merges_the_culprit_is_found((graph, odds, culprit) in history()) {
            prop_assert_eq!(search(&graph, &odds, |commit| truth(&graph, culprit, commit)).0, Next::Found(culprit));
        }

        #[test]
        fn with_skips_the_culprit_is_never_lost((graph, odds, culprit) in history(), skips in vec(0..4, 62)) {
            let ask = |commit: usize| if skips[commit] == 0 { Answer::Unknown } else { truth(&graph, culprit, commit) };
            match search(&graph, &odds, ask).0 {
                Next::Among(candidates) => prop_assert!(candidates.contains(&culprit)),
                end => prop_assert_eq!(end, Next::Found(culprit)),
            }
        }

        #[test]
        fn with_flaky_answers_a_commit_is_named_only_on_evidence((graph, odds, culprit) in history(), draws in vec(0..5, 62)) {
            let ask = |commit: usize| match draws[commit] {
                0 => Answer::No,
                1 if commit.is_multiple_of(2) => Answer::Unknown,
                _ => truth(&graph, culprit, commit),
            };
            if let (Next::Found(named), answers) = search(&graph, &odds, ask) {
                prop_assert_eq!(answers[named], Some(Answer::Yes));
                prop_assert!(graph.parents[named].iter().all(|parent| answers[*parent] == Some(Answer::No)));
            }
        }

        #[test]
        fn a_long_broken_range_costs_few_builds(start in 1..400usize, length in 1..100usize, culprit in 1..=500usize) {
            let graph = line(500);
            let broken = start..start + length;
            let ask = |commit| if broken.contains(&commit) { Answer::Unknown } else { truth(&graph, culprit, commit) };
            let (end, answers) = search(&graph, &normalized(vec![1.0; 501]), ask);
            let is_hidden = (broken.start..=broken.end).contains(&culprit);
            let expected = if is_hidden { Next::Among((broken.start..=broken.end).collect()) } else { Next::Found(culprit) };
            prop_assert_eq!(end, expected);
            prop_assert!(builds(&answers) <= if is_hidden { 26 } else { 20 }, "{}", builds(&answers));
        }
    }
}
