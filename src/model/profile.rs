//! What we know of a tool by its name. This table is the only place that reads a meaning into a name.

use reducer_passes::Flag;

use super::language::{LLVM_IR, Language};
use crate::support::{file_name, regex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// It runs the passes that it is given, and prints the IR.
    Opt,
    /// It turns MLIR into another language, or back.
    Translator,
    /// It runs a whole compilation, with passes of its own choice.
    Driver,
    /// It compiles LLVM IR.
    BackEnd,
    /// It runs the program that it is given.
    Runner,
    /// It may be a wrapper, a script or a filter.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub purpose: Purpose,
    /// The opt tool of its project, where that does not have the same name with `-opt` at the end.
    pub opt_tool: Option<&'static str>,
    /// The tag of its project in the title of a report, where that is not the opt tool's name without `-opt`.
    pub project: Option<&'static str>,
    /// The language that it reads, whatever the file is called.
    pub language: Option<&'static Language>,
    pub spelling: Spelling<&'static str>,
    pub opt_mode: Option<OptMode>,
}

/// For a driver that can be an opt tool too.
#[derive(Clone, Copy, Debug)]
pub struct OptMode {
    pub flag: &'static str,
    /// Without a pass it would run its whole pipeline, unless it has this flag.
    pub no_passes: &'static str,
}

/// How a tool takes the flags that we add to a command.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spelling<Text> {
    /// The word that goes before each of MLIR's flags.
    pub mlir_prefix: Option<Text>,
    /// The word that goes before each of LLVM's flags.
    pub llvm_prefix: Option<Text>,
    /// What it has for `--mlir-print-op-generic`.
    pub generic_flag: Option<Text>,
    /// Its passes are no flags, but a list after `-p`.
    pub has_pass_list: bool,
}

const AS_MLIR_OPT: Spelling<&str> =
    Spelling { mlir_prefix: None, llvm_prefix: None, generic_flag: None, has_pass_list: false };
const AS_FLANG: Spelling<&str> = Spelling { mlir_prefix: Some("-mmlir"), llvm_prefix: Some("-mllvm"), ..AS_MLIR_OPT };
const AS_XDSL: Spelling<&str> =
    Spelling { generic_flag: Some("--print-op-generic"), has_pass_list: true, ..AS_MLIR_OPT };

const UNKNOWN: Profile = Profile {
    purpose: Purpose::Unknown,
    opt_tool: None,
    project: None,
    language: None,
    spelling: AS_MLIR_OPT,
    opt_mode: None,
};
const OPT: Profile = Profile { purpose: Purpose::Opt, ..UNKNOWN };
const DRIVER: Profile = Profile { purpose: Purpose::Driver, ..UNKNOWN };
const RUNNER: Profile = Profile { purpose: Purpose::Runner, ..UNKNOWN };
const OF_CIRCT: Profile = Profile { opt_tool: Some("circt-opt"), ..DRIVER };
const OF_FLANG: Profile = Profile { opt_tool: Some("fir-opt"), project: Some("flang"), ..DRIVER };
const CATALYST: OptMode = OptMode { flag: "--tool=opt", no_passes: "--catalyst-pipeline=none()" };

/// By the name without folder and version.
const BY_NAME: &[(&str, Profile)] = &[
    ("arcilator", OF_CIRCT),
    ("bbc", OF_FLANG),
    ("catalyst", Profile { project: Some("catalyst"), opt_mode: Some(CATALYST), ..DRIVER }),
    ("circt-synth", OF_CIRCT),
    ("circt-verilog", OF_CIRCT),
    ("fir-opt", Profile { project: Some("flang"), ..OPT }),
    ("firtool", OF_CIRCT),
    ("flang", Profile { spelling: AS_FLANG, ..OF_FLANG }),
    ("flang-new", Profile { spelling: AS_FLANG, ..OF_FLANG }),
    ("hlstool", OF_CIRCT),
    ("iree-run-mlir", RUNNER),
    ("iree-run-module", RUNNER),
    ("llc", Profile { purpose: Purpose::BackEnd, project: Some("llvm"), language: Some(&LLVM_IR), ..UNKNOWN }),
    ("lli", RUNNER),
    ("onnx-mlir", Profile { opt_tool: Some("onnx-mlir-opt"), ..DRIVER }),
    ("quantum-opt", Profile { project: Some("catalyst"), ..OPT }),
    ("tco", OF_FLANG),
    ("xdsl-opt", Profile { spelling: AS_XDSL, ..OPT }),
];

/// For the tools that have no row of their own.
const BY_ENDING: &[(&str, Profile)] = &[
    ("-opt", OPT),
    ("-translate", Profile { purpose: Purpose::Translator, ..UNKNOWN }),
    ("-compile", DRIVER),
    ("runner", RUNNER),
];

/// A program's name in three parts: its folder, its plain name, and its version.
pub(super) fn split_name(name: &str) -> [&str; 3] {
    let file = file_name(name);
    let by_ending = regex!(r"^(.+-(?:opt|translate|compile))(?:-?[0-9][0-9A-Za-z.]*)?(?:\.exe)?$").captures(file);
    let end = match by_ending {
        Some(found) => found[1].len(),
        None => regex!(r"-[0-9][0-9.]*$").find(file).map_or(file.len(), |version| version.start()),
    };
    [name.strip_suffix(file).unwrap_or_default(), &file[..end], &file[end..]]
}

/// The ending that gives a tool without a row this purpose.
pub(super) fn ending_of(purpose: Purpose) -> Option<&'static str> {
    BY_ENDING.iter().find(|(_, profile)| profile.purpose == purpose).map(|(ending, _)| *ending)
}

impl Profile {
    /// `name` may have a folder and a version.
    pub fn of(name: &str) -> Self {
        let [_, plain, _] = split_name(name);
        if name.starts_with('-') || !regex!(r"^[A-Za-z0-9_.+][A-Za-z0-9_.+-]*$").is_match(plain) {
            return UNKNOWN;
        }
        let by_name = BY_NAME.iter().find(|(known, _)| *known == plain);
        let by_ending = || BY_ENDING.iter().find(|(ending, _)| plain.ends_with(ending));
        by_name.or_else(by_ending).map_or(UNKNOWN, |(_, profile)| *profile)
    }

    pub fn is_compiler(&self) -> bool {
        !matches!(self.purpose, Purpose::Runner | Purpose::Unknown)
    }

    /// A regular expression for the plain name of any compiler, whose first characters match `character`.
    pub fn compiler_pattern(character: &str) -> String {
        let of_compilers = |table: &[(&'static str, Self)]| {
            Vec::from_iter(table.iter().filter(|(_, profile)| profile.is_compiler()).map(|(name, _)| *name)).join("|")
        };
        format!("{character}*(?:{})|(?:{character}*/)?(?:{})", of_compilers(BY_ENDING), of_compilers(BY_NAME))
    }
}

impl Spelling<String> {
    pub fn of(profile: &Profile) -> Self {
        Self::from_row(profile.spelling)
    }

    /// For a tool without a row, by what it prints for `--help`.
    pub fn from_help(help: &str) -> Self {
        let has = |flag: Option<&str>| {
            help.split(|character: char| !character.is_alphanumeric() && character != '-')
                .any(|word| Some(word) == flag)
        };
        let mut known = [AS_FLANG, AS_XDSL].into_iter();
        Self::from_row(known.find(|row| has(row.mlir_prefix) || has(row.generic_flag)).unwrap_or(AS_MLIR_OPT))
    }

    fn from_row(row: Spelling<&str>) -> Self {
        Self {
            mlir_prefix: row.mlir_prefix.map(str::to_owned),
            llvm_prefix: row.llvm_prefix.map(str::to_owned),
            generic_flag: row.generic_flag.map(str::to_owned),
            has_pass_list: row.has_pass_list,
        }
    }

    /// This spelling, with `other` for all that it leaves open.
    pub fn or(self, other: Self) -> Self {
        Self {
            mlir_prefix: self.mlir_prefix.or(other.mlir_prefix),
            llvm_prefix: self.llvm_prefix.or(other.llvm_prefix),
            generic_flag: self.generic_flag.or(other.generic_flag),
            has_pass_list: self.has_pass_list || other.has_pass_list,
        }
    }

    pub fn without_prefixes(&self) -> Self {
        Self { mlir_prefix: None, llvm_prefix: None, ..self.clone() }
    }

    /// One of MLIR's own flags, as the tool takes it.
    pub fn mlir_flag(&self, flag: &str) -> Flag {
        match &self.generic_flag {
            Some(own) if flag == "--mlir-print-op-generic" => Flag::new(own),
            _ => behind(self.mlir_prefix.as_deref(), flag),
        }
    }

    /// One of LLVM's own flags, as the tool takes it.
    pub fn llvm_flag(&self, flag: &str) -> Flag {
        behind(self.llvm_prefix.as_deref(), flag)
    }

    /// A pass that is written as for `mlir-opt`, as the tool takes it.
    pub fn pass(&self, pass: &Flag) -> Flag {
        if self.has_pass_list && pass.value().is_none() {
            return Flag::with_separate_value("-p", pass.name());
        }
        pass.clone()
    }
}

fn behind(prefix: Option<&str>, flag: &str) -> Flag {
    prefix.map_or_else(|| Flag::new(flag), |prefix| Flag::with_separate_value(prefix, flag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_the_purpose() {
        let cases = [
            ("/a-opt/mlir-translate-19", Purpose::Translator),
            ("mlir-opt22a.exe", Purpose::Opt),
            ("bin/flang-22", Purpose::Driver),
            ("llc-19", Purpose::BackEnd),
            ("mlir-cpu-runner-16", Purpose::Runner),
        ];
        for (name, purpose) in cases {
            assert_eq!(Profile::of(name).purpose, purpose, "{name}");
        }
        for name in ["rm", "opt", "-opt", "--x-opt", "x-options", "x-opt.sh", "a=x-opt"] {
            assert_eq!(Profile::of(name).purpose, Purpose::Unknown, "{name}");
        }
    }

    #[test]
    fn the_help_of_an_unknown_tool_gives_its_spelling() {
        let generic =
            |help| Vec::from_iter(Spelling::from_help(help).mlir_flag("--mlir-print-op-generic").words()).join(" ");
        assert_eq!(generic("usage: x [--print-op-generic] [-p PASSES]"), "--print-op-generic");
        assert_eq!(generic("  -mmlir <value>  Arguments for MLIR"), "-mmlir --mlir-print-op-generic");
        assert_eq!(generic("  --mlir-print-op-generic"), "--mlir-print-op-generic");
    }
}
