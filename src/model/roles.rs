//! What each flag is for.

use reducer_passes::Flag;

use crate::support::regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Needed to read the input at all, so printing keeps it.
    Context,
    /// Changes how the driver runs, checks or prints.
    Driver,
    /// Names a file or a folder to write. Our runs point it at our own folder.
    Output,
    /// A pass, a pipeline, or an option that we do not know.
    Pass,
}

pub fn role(flag: &Flag) -> Role {
    match flag.name() {
        _ if is_main_output(flag) => Role::Output,
        "mlir-pass-pipeline-crash-reproducer"
        | "mlir-generate-reproducer"
        | "mlir-print-ir-tree-dir"
        | "log-actions-to"
        | "profile-actions-to"
        | "dump-compilation-phases-to" => Role::Output,
        name if regex!(
            r"^iree-hal-dump-|(^|-)(statistics-file|(output|out)[-_]?(file|path|dir|folder)|(remarks|dwarf)-output)$"
        )
        .is_match(name) =>
        {
            Role::Output
        }
        "allow-unregistered-dialect"
        | "irdl-file"
        | "no-implicit-module"
        | "split-input-file"
        | "iree-plugin"
        | "tool" => Role::Context,
        _ if loads_code(flag) || is_positional(flag) => Role::Context,
        "verify-diagnostics"
        | "verify-each"
        | "verify-roundtrip"
        | "run-reproducer"
        | "dump-pass-pipeline"
        | "debug"
        | "debug-only"
        | "color"
        | "output-split-marker" => Role::Driver,
        name if name.starts_with("mlir-") && !name.starts_with("mlir-to-") => Role::Driver,
        name if name.starts_with("emit-bytecode") => Role::Driver,
        _ => Role::Pass,
    }
}

/// The file or folder that a flag writes, if we can tell. `--output asm` may name a format, and stays as it is.
pub fn output_place(flag: &Flag) -> Option<&str> {
    let place = flag.value().filter(|_| role(flag) == Role::Output)?;
    let is_stream = ["", "-", "/dev/null", "/dev/stdout", "/dev/stderr"].contains(&place);
    let may_be_format =
        flag.name() == "output" && regex!(r"^[\w-]+$").is_match(place) && !std::path::Path::new(place).exists();
    (!is_stream && !may_be_format).then_some(place)
}

/// The flag that says where the compiler's result goes.
pub fn is_main_output(flag: &Flag) -> bool {
    !is_positional(flag) && matches!(flag.name(), "o" | "output")
}

/// Under these flags the pass manager catches a crash, and the compiler exits with an error.
pub fn catches_crashes(flag: &Flag) -> bool {
    matches!(flag.name(), "mlir-pass-pipeline-crash-reproducer" | "mlir-pass-pipeline-local-reproducer")
}

/// Such as a driver's subcommand or configuration file, or `--`.
pub fn is_positional(flag: &Flag) -> bool {
    flag.name().is_empty() || flag.words().next().is_some_and(|word| !word.starts_with('-'))
}

/// The passes that the flags name, in the order in which they run.
pub fn pass_names(flags: &[Flag]) -> Vec<String> {
    let names = |flag: &Flag| {
        flag.pipeline()
            .map_or(vec![flag.name().to_owned()], |all| all.passes().into_iter().map(str::to_owned).collect())
    };
    flags.iter().filter(|flag| role(flag) == Role::Pass).flat_map(names).collect()
}

/// Each pass of a `--pass-pipeline` as a flag of its own.
pub fn as_single_flags(flags: &[Flag]) -> Vec<Flag> {
    flags.iter().flat_map(|flag| flag.pipeline().map_or(vec![flag.clone()], |pipeline| pipeline.as_flags())).collect()
}

/// The flags with only the passes whose position `keep` accepts, and with all flags that are no passes.
pub fn retaining_passes(flags: &[Flag], keep: impl Fn(usize) -> bool) -> Vec<Flag> {
    let mut next = 0;
    let retain = |flag: &Flag| {
        let first = next;
        next += pass_names(std::slice::from_ref(flag)).len();
        match flag.pipeline().map(|pipeline| pipeline.retaining(|position| keep(first + position))) {
            Some(kept) => (!kept.passes().is_empty()).then(|| flag.with_value(&kept.to_string())),
            None => (first == next || keep(first)).then(|| flag.clone()),
        }
    };
    flags.iter().filter_map(retain).collect()
}

/// A response file can hold any flag, so it counts too.
pub fn loads_code(flag: &Flag) -> bool {
    let name = flag.name();
    let forwarded = flag.value().filter(|value| value.starts_with('-')).map(Flag::new);
    name == "load"
        || forwarded.is_some_and(|forwarded| loads_code(&forwarded))
        || name == "fplugin"
        || name == "shared-libs"
        || (name.contains("plugin") && (name.contains("load") || name.contains("pass")))
        || flag.words().any(|word| word.starts_with('@'))
}

/// Whether the next word is the flag's value even if it looks like an input.
pub fn takes_next_word(word: &str) -> bool {
    let flag = Flag::new(word);
    let name = flag.name();
    let writes_file = role(&flag) == Role::Output;
    let forwards_flag = matches!(name, "mmlir" | "mllvm" | "Xflang");
    let has_value = matches!(name, "pass-pipeline" | "p" | "irdl-file");
    flag.value().is_none() && (writes_file || forwards_flag || has_value || loads_code(&flag))
}

pub const ONE_THREAD: &str = "mlir-disable-threading";

pub fn one_thread() -> Flag {
    Flag::new(format!("--{ONE_THREAD}"))
}

/// The passes that every opt tool has and that fold each operation, the plainest first. The first erases an unused
/// operation before it folds that.
pub const FOLDING_PASSES: [&str; 2] = ["canonicalize", "sccp"];

/// The flags with this pass in place of all theirs.
pub fn with_only_pass(flags: &[Flag], name: &str) -> Vec<Flag> {
    let mut flags = retaining_passes(flags, |_| false);
    flags.push(Flag::new(format!("--{name}")));
    flags
}
