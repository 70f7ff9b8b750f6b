//! `mlir-crash bisect --emit-script`

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::options::{Running, Test};
use crate::model::{INPUT, anchored_word};
use crate::report::llvm_build::LlvmBuild;
use crate::report::{self, script};
use crate::reproducer::Reproducer;
use crate::support::{files, quote};

pub struct Request<'a> {
    pub tool: Option<&'a str>,
    pub build: Option<&'a str>,
    pub finds_fix: bool,
    pub test: &'a Test,
    pub running: &'a Running,
}

impl Request<'_> {
    pub fn write(&self, path: &Path, reproducer: &Reproducer) -> Result<()> {
        ensure!(reproducer.path.is_file(), "the script needs a permanent input; save {} as a file", reproducer.name());
        let file = reproducer.outputs().claim(path, "--emit-script")?.executable();
        let input = reproducer.path.canonicalize()?;
        let (tool, build) = match self.build {
            Some(build) => (self.tool.unwrap_or("build").to_owned(), build.to_owned()),
            None => LlvmBuild::new(reproducer, self.tool).map(|build| (build.folder, build.command))?,
        };
        let bisection = script::Bisection {
            own_program: std::env::current_exe()?.to_string_lossy().into_owned(),
            input: input.to_str().context("the input's path is not UTF-8; rename it")?.to_owned(),
            tool: if reproducer.is_for_script { self.tool_for_script(tool) } else { tool },
            build,
            options: self.options(&input),
            finds_fix: self.finds_fix,
        };
        file.write(script::script(&bisection).as_bytes())?;
        report::note(&format!("wrote {}; its first lines say how to use it", path.display()));
        Ok(())
    }

    /// A test script names no program that could be looked for in a folder.
    fn tool_for_script(&self, folder: String) -> String {
        self.tool.map_or(format!("{folder}/bin/mlir-opt"), str::to_owned)
    }

    /// The step runs in the checkout, where a relative path would lead elsewhere.
    fn options(&self, input: &Path) -> Vec<String> {
        let anchored = |word: &str| {
            if files::is_same_file(Path::new(word), input) { INPUT.to_owned() } else { anchored_word(word) }
        };
        let in_pipeline =
            |word: &String| if word == "|" || word == INPUT { word.clone() } else { quote(&anchored(word)) };
        let mut options = Vec::from_iter(self.finds_fix.then(|| "--find-fix".to_owned()));
        if let Some(name) = &self.test.script {
            let path = Path::new(name).canonicalize().unwrap_or_else(|_| name.into());
            options.push(format!("--test={}", path.display()));
        }
        for (side, line) in ["reference", "suspect"].into_iter().zip(self.test.pipelines().into_iter().flatten()) {
            let words = shlex::split(&line).unwrap_or_default();
            let has_side_file = words.iter().any(|word| anchored(word) != *word);
            let line = if has_side_file { Vec::from_iter(words.iter().map(in_pipeline)).join(" ") } else { line };
            options.push(format!("--{side}={line}"));
        }
        options.extend(self.running.words().iter().map(|word| anchored(word)));
        options
    }
}
