//! Asking the user's own pip or conda, so that their mirrors, proxies and channels apply.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::package::{Package, Registry, Release};
use super::version::Version;
use crate::support::cancel::Cancel;

/// A source package would run its own build script.
const ONLY_BUILT: &str = "--only-binary=:all:";
const LINES_OF_COMPLAINT: usize = 6;

fn python(module: &str) -> Result<Command> {
    let mut command = Command::new(which::which("python3").context("a release from pip needs python3 on PATH")?);
    // `-m` would import a `pip.py` that lies in the working folder.
    command.args(["-m", module]).current_dir("/").env("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    Ok(command)
}

fn conda() -> Result<Command> {
    let found = ["micromamba", "mamba", "conda"].into_iter().find_map(|name| which::which(name).ok());
    found.map(Command::new).context("a release from conda needs micromamba, mamba or conda on PATH")
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {name}"))?;
    Cancel::default().check()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(complaint.lines());
    let last_lines = lines[lines.len().saturating_sub(LINES_OF_COMPLAINT)..].join("\n");
    ensure!(output.status.success(), "{name} has failed ({}):\n{last_lines}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The releases that are built for this machine, oldest first.
pub fn versions(package: &Package) -> Result<Vec<Release>> {
    let cannot = || format!("cannot list the releases of {package}");
    let mut versions = match package.registry {
        Registry::Pip => versions_in_pip(&package.name),
        Registry::Conda => versions_in_conda(&package.name),
    }
    .with_context(cannot)?;
    ensure!(
        !versions.is_empty(),
        "{package} has no release for this machine; check its name and your installer's settings"
    );
    versions.sort_by_key(|version| Version::parse(version).or_else(|| Version::first_in(version)));
    versions.dedup();
    Ok(versions.into_iter().map(|version| Release { package: package.clone(), version }).collect())
}

fn versions_in_pip(name: &str) -> Result<Vec<String>> {
    let answer = output(python("pip")?.args(["index", "versions", ONLY_BUILT, name]))?;
    let newest_first = answer.lines().find_map(|line| line.strip_prefix("Available versions: "));
    Ok(newest_first.into_iter().flat_map(|list| list.rsplit(", ")).map(str::to_owned).collect())
}

fn versions_in_conda(name: &str) -> Result<Vec<String>> {
    let answer: Value = serde_json::from_str(&output(conda()?.args(["search", "--json", name]))?)?;
    // Mamba and conda put the same records in different places.
    let records = answer["result"]["pkgs"].as_array().or(answer[name].as_array()).into_iter().flatten();
    Ok(records.filter_map(|record| record["version"].as_str()).map(str::to_owned).collect())
}

/// Makes `folder` an environment with the release and what that depends on.
pub(super) fn install(release: &Release, folder: &Path) -> Result<()> {
    match release.package.registry {
        Registry::Pip => {
            output(python("venv")?.arg("--without-pip").arg(folder))?;
            let mut pip = python("pip")?;
            pip.arg("--python").arg(folder.join("bin/python3"));
            output(pip.args(["install", "--quiet", "--no-compile", ONLY_BUILT]).arg(release.requirement()))?
        }
        Registry::Conda => {
            // With `--quiet`, micromamba does not say why it fails.
            output(conda()?.args(["create", "--yes", "--prefix"]).arg(folder).arg(release.requirement()))?
        }
    };
    Ok(())
}
