//! Finding the change among builds that exist: those that the user names, or the releases of a package.

use anyhow::{Result, ensure};

use super::among::{Change, find_change};
use crate::oracle::TestCaseSource;
use crate::release::{self, Package, Version};
use crate::support::cancel::Cancel;
use crate::support::resources::is_fatal;
use crate::support::{count, file_name};
use crate::verdict::{Baseline, Judge, Judgement, Verdict};

pub struct Builds<'a> {
    source: TestCaseSource<'a>,
    baseline: &'a Baseline,
    finds_fix: bool,
    /// Oldest first.
    tools: Vec<String>,
    /// In the order in which they were made.
    judgements: Vec<Judgement>,
    /// Whether any of those is on a build that is installed.
    has_installed_build: bool,
}

pub struct Comparison {
    pub tools: Vec<String>,
    pub change: Change,
    pub judgements: Vec<Judgement>,
    pub finds_fix: bool,
}

impl Comparison {
    pub fn judgement(&self, build: usize) -> Option<&Judgement> {
        let tool = self.tools.get(build)?;
        self.judgements.iter().find(|judgement| judgement.tool == *tool)
    }

    /// The verdicts on the last build before the change and on the first after it.
    pub fn sides(&self) -> Option<[&Judgement; 2]> {
        let (before, after) = self.change.between?;
        Some([self.judgement(before)?, self.judgement(after)?])
    }

    /// Where no change is found: the build at the edge of those that fail, and its neighbour that cannot judge.
    pub fn edge(&self) -> Option<(&Judgement, &Judgement)> {
        let fails = |build: &usize| self.judgement(*build).is_some_and(|it| it.verdict == Verdict::Same);
        let mut failing = (0..self.tools.len()).filter(fails);
        let edge = if self.finds_fix { failing.next_back()? } else { failing.next()? };
        let neighbour = if self.finds_fix { edge + 1 } else { edge.checked_sub(1)? };
        Some((self.judgement(edge)?, self.judgement(neighbour).filter(|it| it.verdict.has_bug().is_none())?))
    }
}

/// What `--version` says, as a number.
fn reported_version(source: TestCaseSource) -> Result<Option<Version>> {
    let Some(case) = source.first_stages()?.next().transpose()? else { return Ok(None) };
    if source.reproducer.is_for_script {
        return Ok(None);
    }
    let compiler = source.toolbox.compiler(&case.command.program)?;
    Ok(Version::first_in(&compiler.build(&case.command, &Cancel::default())?.version))
}

/// Releases of one project may all report one version of LLVM, and then their names decide. A version counts only if
/// every build has one, and builds that nothing tells apart stay in their order.
fn in_order(tools: &[String], reported: Vec<Option<Version>>) -> Vec<String> {
    let reported: Option<Vec<Version>> = reported.into_iter().collect();
    let named: Option<Vec<Version>> =
        tools.iter().map(|tool| Version::first_in(file_name(tool.trim_end_matches('/')))).collect();
    let mut order = Vec::from_iter(0..tools.len());
    order.sort_by_key(|&build| [&reported, &named].map(|versions| versions.as_ref().map(|all| all[build].clone())));
    order.into_iter().map(|build| tools[build].clone()).collect()
}

impl<'a> Builds<'a> {
    pub fn new(source: TestCaseSource<'a>, baseline: &'a Baseline, finds_fix: bool) -> Self {
        Self { source, baseline, finds_fix, tools: Vec::new(), judgements: Vec::new(), has_installed_build: false }
    }

    pub fn among(mut self, tools: &[String]) -> Result<Comparison> {
        // This also makes a mistyped build an error, even if the search would never come to it.
        let version = |tool: &String| match self.source.refusal() {
            None => reported_version(TestCaseSource { tool: Some(tool), ..self.source }),
            Some(_) => Ok(None),
        };
        self.tools = in_order(tools, tools.iter().map(version).collect::<Result<_>>()?);
        if self.tools != tools {
            (self.source.toolbox.notify)(&format!(
                "in the order of their versions, the builds are {}",
                self.tools.join(", ")
            ));
        }
        self.compare()
    }

    /// The bounds are included.
    pub fn of_releases(mut self, package: &Package, [oldest, newest]: [Option<Version>; 2]) -> Result<Comparison> {
        let notify = &self.source.toolbox.notify;
        notify(&format!("listing the releases of {package}"));
        let mut releases = release::versions(package)?;
        let all = Vec::from_iter(releases.iter().map(|release| release.version.as_str())).join(", ");
        releases.retain(|release| {
            let Some(version) = Version::first_in(&release.version).or(Version::parse(&release.version)) else {
                return false;
            };
            oldest.as_ref().is_none_or(|bound| version.is_at_least(bound))
                && newest.as_ref().is_none_or(|bound| version.is_at_most(bound))
        });
        ensure!(releases.len() > 1, "that leaves {} of {package}; it has {all}", count(releases.len(), "release"));
        self.tools = releases.iter().map(ToString::to_string).collect();
        if oldest.is_none() {
            self.find_range()?;
        }
        self.compare()
    }

    /// Old releases are the least likely to take the input, so we go back from the newest, and no further than we must.
    fn find_range(&mut self) -> Result<()> {
        let mut failing = self.tools.len() - 1;
        while self.judge(failing)?.verdict != Verdict::Same {
            let Some(older) = failing.checked_sub(1) else { return Ok(()) };
            failing = older;
        }
        let mut start = failing;
        let mut stride = 1;
        while !self.finds_fix && start > 0 {
            start = start.saturating_sub(stride);
            stride *= 2;
            let judgement = self.judge(start)?;
            if judgement.verdict == Verdict::Same {
                failing = start;
            } else if judgement.verdict.has_bug().is_some() || judgement.diagnostic.is_some() {
                break;
            }
        }
        if !self.finds_fix {
            self.tools.truncate(failing + 1);
        }
        self.tools.drain(..start);
        Ok(())
    }

    fn judge(&mut self, build: usize) -> Result<Judgement> {
        let tool = &self.tools[build];
        if let Some(known) = self.judgements.iter().find(|judgement| judgement.tool == *tool) {
            return Ok(known.clone());
        }
        let is_installed = self.source.toolbox.resolve(tool).is_ok();
        let judgement = match Judge::new(TestCaseSource { tool: Some(tool), ..self.source }, self.baseline).judge() {
            // Any release may fail to install, and an old one may lack the program. If the first one that is installed
            // lacks it, the mistake is the user's.
            Err(error) if !is_fatal(&error) && (!is_installed || self.has_installed_build) => {
                Judgement::new(&self.source.reproducer.name(), tool, Verdict::Inconclusive, format!("{error:#}"))
            }
            result => result?,
        };
        self.has_installed_build |= is_installed;
        (self.source.toolbox.notify)(&format!("{tool}: {}: {}", judgement.verdict, judgement.reason));
        self.judgements.push(judgement.clone());
        Ok(judgement)
    }

    fn find_change(&mut self) -> Result<Change> {
        find_change(self.tools.len(), |build| {
            Ok(self.judge(build)?.verdict.has_bug().map(|has_bug| has_bug != self.finds_fix))
        })
    }

    fn compare(mut self) -> Result<Comparison> {
        let mut change = self.find_change()?;
        // A build that fails under another spelling of a flag has proved that for those before it.
        if self.baseline.has_any_proof() {
            self.judgements.retain(|judgement| judgement.guess.is_none());
            change = self.find_change()?;
        }
        Ok(Comparison { tools: self.tools, change, judgements: self.judgements, finds_fix: self.finds_fix })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(builds: &[(&str, &str)]) -> String {
        let tools = Vec::from_iter(builds.iter().map(|(tool, _)| (*tool).to_owned()));
        in_order(&tools, builds.iter().map(|(_, says)| Version::first_in(says)).collect()).join(" ")
    }

    #[test]
    fn builds_are_ordered_by_what_they_report_and_then_by_their_names() {
        assert_eq!(order(&[("new", "22.1.8"), ("old", "19.1.7")]), "old new");
        assert_eq!(order(&[("opt-3.10.0", "22.0.0git"), ("opt-3.9.0", "22.0.0git")]), "opt-3.9.0 opt-3.10.0");
        assert_eq!(order(&[("b-77af", "22.0.0git"), ("a-12cd", "22.0.0git")]), "b-77af a-12cd");
        assert_eq!(order(&[("new", "22.1.8"), ("script", ""), ("old", "19.1.7")]), "new script old");
    }
}
