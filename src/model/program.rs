//! How a compiler is started: all that stands before its arguments.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use super::profile::{Profile, Purpose, ending_of, split_name};
use crate::support::{file_name, files, quote, regex};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    /// Names and values, to be set in its environment.
    pub variables: Vec<(String, String)>,
    /// The variables that a reduction has dropped. It does not inherit them from us either.
    pub unset: Vec<String>,
    /// What starts it, such as `prlimit --stack=65536`, `python3` or a wrapper.
    pub launcher: Vec<String>,
    pub name: String,
    pub confine: Confine,
    /// It never works in the user's own folder, as a file has given it a word that it may take for a file to write.
    pub needs_mirror: bool,
}

/// How much of a command was chosen by a file, and so may not write or start what it likes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Confine {
    #[default]
    Nothing,
    /// A file chose the arguments, and the user the program. That may be a wrapper of theirs, which stays free.
    Compiler,
    /// A file named the program by a path, so the program may have come with the file.
    Everything,
}

pub fn is_compiler(name: &str) -> bool {
    Profile::of(name).is_compiler()
}

pub fn is_interpreter(name: &str) -> bool {
    regex!(r"^(python[0-9.]*|pypy3?|(ba|da|z)?sh|perl|ruby|node)$").is_match(file_name(name))
}

impl Program {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// What runs where no command names a program.
    pub fn mlir_opt() -> Self {
        Self::new("mlir-opt")
    }

    pub fn profile(&self) -> Profile {
        Profile::of(&self.name)
    }

    pub fn is_compiler(&self) -> bool {
        self.profile().is_compiler()
    }

    pub fn is_opt_tool(&self) -> bool {
        self.profile().purpose == Purpose::Opt
    }

    pub fn is_runner(&self) -> bool {
        self.profile().purpose == Purpose::Runner
    }

    /// Whether it may run a whole compilation: all but opt tools and translators.
    pub fn is_driver(&self) -> bool {
        !matches!(self.profile().purpose, Purpose::Opt | Purpose::Translator)
    }

    /// Its purpose, if its name ends in that. The other tools of its build then have the same name with other endings.
    pub fn family(&self) -> Option<Purpose> {
        let purpose = self.profile().purpose;
        (self.is_compiler() && self.plain_name().ends_with(ending_of(purpose)?)).then_some(purpose)
    }

    /// Whether it is known to be a driver, and no mere wrapper or script.
    pub fn compiles_whole_programs(&self) -> bool {
        self.is_compiler() && self.is_driver()
    }

    /// What has Python run it, if it is a script of the user's: its launcher, with its `#!` line if that takes one.
    pub fn python_launcher(&self) -> Option<Vec<String>> {
        let is_python = |word: &String| regex!(r"^(python[0-9.]*|pypy3?)$").is_match(file_name(word));
        if self.is_compiler() {
            return None;
        }
        let mut launcher = self.launcher.clone();
        if !launcher.iter().any(is_python) {
            launcher.extend(self.interpreter_line()?.split_whitespace().map(str::to_owned));
        }
        launcher.iter().any(is_python).then_some(launcher)
    }

    /// What follows the `#!` of a script.
    pub fn interpreter_line(&self) -> Option<String> {
        let mut start = Vec::new();
        File::open(self.locate(&self.name)?).ok()?.take(256).read_to_end(&mut start).ok()?;
        Some(String::from_utf8_lossy(start.strip_prefix(b"#!")?).lines().next()?.to_owned())
    }

    /// The opt tool of the same build.
    pub fn opt_tool(&self) -> Option<Self> {
        match self.profile().opt_tool {
            Some(name) => Some(self.neighbour(name)),
            None => self.sibling(Purpose::Opt),
        }
    }

    /// The name without folder and version, as a build folder and lit know it.
    pub fn plain_name(&self) -> &str {
        match &self.launcher[..] {
            // Then the name is the code that the interpreter runs.
            [.., interpreter, flag] if flag == "-c" => file_name(interpreter),
            _ => split_name(&self.name)[1],
        }
    }

    /// The compiler of another family from the same build, started the same way: `iree-opt` for `iree-compile`.
    pub fn sibling(&self, purpose: Purpose) -> Option<Self> {
        let [folder, plain, version] = split_name(&self.name);
        let project = plain.strip_suffix(ending_of(self.family()?)?)?;
        Some(Self { name: format!("{folder}{project}{}{version}", ending_of(purpose)?), ..self.clone() })
    }

    /// The program of this plain name in the same folder. Debian gives it the same version in `/usr/bin`, and none in
    /// LLVM's own folder, where `flang-22` lies beside `fir-opt`.
    pub fn neighbour(&self, plain_name: &str) -> Self {
        let [folder, _, version] = split_name(&self.name);
        let with_version = format!("{folder}{plain_name}{version}");
        let name = if self.locate(&with_version).is_some() { with_version } else { format!("{folder}{plain_name}") };
        Self { name, ..self.clone() }
    }

    /// Another program under the same variables and launcher. An interpreter goes with its script, or gives way to
    /// another interpreter.
    pub fn replaced_by(&self, name: &str) -> Self {
        let mut launcher = self.launcher.clone();
        if is_interpreter(name) {
            match launcher.iter().rposition(|word| is_interpreter(word)) {
                Some(at) => launcher[at] = name.to_owned(),
                None => launcher.push(name.to_owned()),
            }
            return Self { launcher, ..self.clone() };
        }
        if file_name(name) != file_name(&self.name)
            && let Some(last) = launcher.iter().rposition(|word| !word.starts_with('-'))
            && is_interpreter(&launcher[last])
        {
            launcher.truncate(last);
        }
        Self { launcher, name: name.to_owned(), confine: self.confine.min(Confine::Compiler), ..self.clone() }
    }

    /// Whether the user's `PATH` leads to it. A link to such a program does not count, as its neighbours may be anything.
    pub fn is_on_path(&self) -> bool {
        let folder = files::folder_of(self.name.as_ref());
        let found = self.locate(file_name(&self.name));
        !self.name.contains('/') || found.is_some_and(|found| files::is_same_file(files::folder_of(&found), folder))
    }

    /// The launcher, then the name. The first is what gets started.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.launcher.iter().chain([&self.name]).map(String::as_str)
    }

    /// The same with as few of its variables as `holds` accepts. It is asked about none at all, and then about the loss of
    /// each in turn.
    pub fn with_fewest_variables(&self, mut holds: impl FnMut(&Self) -> anyhow::Result<bool>) -> anyhow::Result<Self> {
        // Without its `PATH`, the program may not be found.
        let mut holds = |fewer: &Self| {
            Ok::<_, anyhow::Error>(fewer.words().take(1).all(|word| fewer.locate(word).is_some()) && holds(fewer)?)
        };
        let bare = (0..self.variables.len()).rev().fold(self.clone(), Self::without_variable);
        if self.variables.len() > 1 && holds(&bare)? {
            return Ok(bare);
        }
        let mut best = self.clone();
        for position in (0..self.variables.len()).rev() {
            let fewer = best.clone().without_variable(position);
            if holds(&fewer)? {
                best = fewer;
            }
        }
        Ok(best)
    }

    fn without_variable(mut self, position: usize) -> Self {
        let (name, _) = self.variables.remove(position);
        // Every user has these, so a result may rely on them.
        if !["PATH", "HOME"].contains(&name.as_str()) {
            self.unset.push(name);
        }
        self
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The executable that one of its words stands for, under its own `PATH` if it sets one.
    pub fn locate(&self, word: &str) -> Option<PathBuf> {
        let folders = self.variable("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
        which::which_in(word, folders, std::env::current_dir().unwrap_or_default()).ok()
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.variables.is_empty() {
            f.write_str("env ")?;
        }
        for (name, value) in &self.variables {
            write!(f, "{name}={} ", quote(value))?;
        }
        f.write_str(&self.words().map(quote).collect::<Vec<_>>().join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_a_compilers_name() {
        let program = Program::new("/a-opt/mlir-translate-19");
        assert_eq!(program.plain_name(), "mlir-translate");
        assert_eq!(program.sibling(Purpose::Opt), Some(Program::new("/a-opt/mlir-opt-19")));
    }

    #[test]
    fn a_version_suffix_is_no_part_of_any_name() {
        let plain =
            ["bin/firtool-1.62.0", "firtool", "soda-2-llvm"].map(|name| Program::new(name).plain_name().to_owned());
        assert_eq!(plain, ["firtool", "firtool", "soda-2-llvm"]);
    }

    #[test]
    fn a_replacement_keeps_the_launcher_but_not_a_scripts_interpreter() {
        let launcher = ["nice", "python3", "-u"].map(String::from).to_vec();
        let script = Program { launcher, ..Program::new("drive.py") };
        assert_eq!(script.replaced_by("x-opt").to_string(), "nice x-opt");
        assert_eq!(script.replaced_by("new/drive.py").to_string(), "nice python3 -u new/drive.py");
    }
}
