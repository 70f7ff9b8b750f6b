//! How a package and a release of it are spelled on our command line.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use crate::support::regex;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Registry {
    Pip,
    Conda,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Package {
    pub registry: Registry,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub package: Package,
    pub version: String,
}

/// Such a word can pass neither for an installer's option nor for a path or a URL.
fn is_plain(word: &str) -> bool {
    regex!(r"^[A-Za-z0-9][A-Za-z0-9._+!-]*$").is_match(word)
}

impl FromStr for Package {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (registry, name) = text.split_once(':').filter(|(_, name)| is_plain(name))?;
            Some(Self { registry: registry.parse().ok()?, name: name.to_owned() })
        };
        parse().context("give a package as pip:NAME or conda:NAME")
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.registry, self.name)
    }
}

impl Release {
    /// `None` for a tool that is a program or a folder.
    pub fn named_by(tool: &str) -> Result<Option<Self>> {
        if !tool.starts_with("pip:") && !tool.starts_with("conda:") {
            return Ok(None);
        }
        let way_out = || format!("`{tool}` names no release; write pip:NAME==VERSION or conda:NAME=VERSION");
        let (package, version) = tool.split_once('=').with_context(way_out)?;
        let version = version.strip_prefix('=').unwrap_or(version);
        ensure!(is_plain(version), way_out());
        Ok(Some(Self { package: package.parse().ok().with_context(way_out)?, version: version.to_owned() }))
    }

    /// As its installer wants it.
    pub(super) fn requirement(&self) -> String {
        let equals = if self.package.registry == Registry::Pip { "==" } else { "=" };
        format!("{}{equals}{}", self.package.name, self.version)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.package.registry, self.requirement())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_a_plain_name_and_a_version() {
        for tool in ["pip:iree-base-compiler==3.9.0", "conda:mlir=20.1.8"] {
            assert_eq!(Release::named_by(tool).unwrap().unwrap().to_string(), tool);
        }
        assert_eq!(Release::named_by("build/bin/mlir-opt").unwrap(), None);
        for tool in ["pip:iree", "pip:--index-url==1", "pip:a==../b", "conda:other::mlir=1", "pip:a>=1"] {
            assert!(Release::named_by(tool).is_err(), "{tool}");
        }
    }
}
