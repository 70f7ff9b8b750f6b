//! Which build a compiler is.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::Compiler;
use crate::exec::{Cancel, ExecMode, Job, Limits};
use crate::support::shorten;
use crate::trace::build_id;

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
    fn from_version(text: &str) -> Self {
        let lines = text.lines().map(str::trim).filter(|line| line.contains("version")).take(2);
        let version = Some(shorten(&lines.collect::<Vec<_>>().join("; "), 160)).filter(|version| !version.is_empty());
        let says_how_built = text.contains("Optimized build") || text.contains("DEBUG build");
        let has_assertions = text.contains("with assertions").then_some(true).or(says_how_built.then_some(false));
        Self { version: version.unwrap_or_else(|| "unknown version".to_owned()), has_assertions }
    }
}

impl Compiler {
    pub fn build(&self) -> Result<&Build> {
        if let Some(build) = self.build.get() {
            return Ok(build);
        }
        let limits = Limits { time: Duration::from_secs(5), cpu_time: None, mebibytes: u64::MAX };
        let job = Job {
            arguments: &["--version".to_owned()],
            input: &[],
            limits,
            keeps_stdout: true,
            cancel: &Cancel::default(),
        };
        // A fork would go around a wrapper script, which may answer for itself.
        let run =
            self.run(&job, if build_id(&self.path).is_some() { ExecMode::Forked } else { ExecMode::Plain }, None)?;
        Ok(self.build.get_or_init(|| Build::from_version(&String::from_utf8_lossy(&run.stdout))))
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        // An update of the system's libraries makes no other compiler.
        let is_system = |path: &&Path| {
            ["libc.", "libm.", "libstdc++", "libgcc", "libz"]
                .iter()
                .any(|name| crate::support::file_name(&path.to_string_lossy()).starts_with(name))
        };
        std::iter::once(self.path.as_path())
            .chain(self.libraries().iter().map(AsRef::as_ref).filter(move |path| !is_system(path)))
    }

    /// Whether the program or a library of it names a sanitizer's runtime. A wrapper script hides that.
    pub fn has_sanitizer(&self) -> bool {
        let is_runtime = |path: &Path| crate::support::file_name(&path.to_string_lossy()).contains("san");
        self.files().skip(1).any(is_runtime) || crate::trace::has_sanitizer_runtime(&self.path)
    }

    /// Changes when the program or one of its libraries is written. Cheap enough to ask often.
    pub fn stamp(&self) -> u64 {
        xxh3_64(format!("{:?}", self.files().map(size_and_time).collect::<Vec<_>>()).as_bytes())
    }

    /// Equal for the same code, also on another machine or after a build that changed nothing.
    pub fn identity(&self) -> Result<String> {
        const LARGEST_TO_READ: u64 = 1 << 20;
        let of_file = |path: &Path| {
            let small =
                size_and_time(path).filter(|(size, _)| *size <= LARGEST_TO_READ).and_then(|_| fs::read(path).ok());
            build_id(path)
                .or(small.map(|bytes| xxh3_64(&bytes).to_string()))
                .unwrap_or_else(|| format!("{:?}", size_and_time(path)))
        };
        let files: Vec<String> = self.files().map(of_file).collect();
        Ok(format!("{:016x}", xxh3_64(format!("{} {files:?}", self.build()?).as_bytes())))
    }
}

fn size_and_time(path: &Path) -> Option<(u64, std::time::SystemTime)> {
    fs::metadata(path).ok().and_then(|metadata| Some((metadata.len(), metadata.modified().ok()?)))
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
