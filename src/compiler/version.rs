//! What `--version` tells of a build.

use crate::support::shorten;

#[derive(Clone, Debug)]
pub struct Build {
    /// What `--version` says.
    pub version: String,
    /// `None` if it does not say.
    pub has_assertions: Option<bool>,
}

impl std::fmt::Display for Build {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let assertions =
            self.has_assertions.map_or("", |has| if has { ", with assertions" } else { ", without assertions" });
        write!(f, "{}{assertions}", self.version)
    }
}

impl Build {
    pub fn new(version: &str, has_assertions: Option<bool>) -> Self {
        Self { version: if version.is_empty() { "unknown version" } else { version }.to_owned(), has_assertions }
    }

    /// Whether a build has assertions, by the way in which it is displayed.
    pub fn assertions_in(text: &str) -> Option<bool> {
        text.ends_with(", with assertions").then_some(true).or(text.ends_with(", without assertions").then_some(false))
    }

    pub fn from_version(text: &str) -> Self {
        let lines = text.lines().map(str::trim).filter(|line| line.contains("version")).take(2);
        let version = shorten(&lines.collect::<Vec<_>>().join("; "), 160);
        let says_how_built = text.contains("Optimized build") || text.contains("DEBUG build");
        let has_assertions = text.contains("with assertions").then_some(true).or(says_how_built.then_some(false));
        Self::new(&version, has_assertions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_version_and_assertions() {
        let build = |text| Build::from_version(text).to_string();
        assert_eq!(
            build("LLVM:\n  LLVM version 21.0\n  Optimized build with assertions.\n"),
            "LLVM version 21.0, with assertions"
        );
        assert_eq!(
            build("Debian LLVM version 19.1.7\n  Optimized build.\n"),
            "Debian LLVM version 19.1.7, without assertions"
        );
        assert_eq!(build(""), "unknown version");
    }
}
