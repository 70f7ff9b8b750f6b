//! Which program `--tool` stands for, in place of a command's own.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::model::{Command, Confine, Invocation, Program, Purpose, is_interpreter, pass_names};
use crate::release;
use crate::support::{file_name, files};

/// The invocation as it will run: on `tool` if there is one, and without what a file may not ask for.
pub fn prepare(invocation: &Invocation, tool: Option<&str>, trusts_files: bool) -> Result<Invocation> {
    let mut prepared = invocation.clone();
    prepared.leave_out_debuggers();
    let is_trusted = invocation.is_typed || trusts_files;
    if !is_trusted {
        let is_named = |own: &Program| {
            tool.and_then(|tool| replacement(tool, own).ok()).is_some_and(|new| new.plain_name() == own.plain_name())
        };
        prepared.restrict(is_named);
        if let (None, Some(objection)) = (tool, prepared.objection()) {
            bail!(
                "its command is not run, as {objection}. If you trust it, pass --trust, name the compiler with --tool, \
                 or give the command after `--`"
            );
        }
    }
    for stage in &mut prepared.stages {
        if !is_trusted && !is_installed_by_user(&stage.program) {
            stage.program.confine = Confine::Everything;
        } else if invocation.has_flags_from_file && !trusts_files {
            stage.program.confine = Confine::Compiler;
        }
        prepared.left_out.extend(stage.question().map(|flag| format!("under --{flag} it does not read the input")));
    }
    if invocation.side.is_some() {
        let way_out = if is_trusted { "leave out --command" } else { "--trust allows it" };
        prepared.left_out.push(format!("the outputs of the two pipelines were not compared; {way_out}"));
    }
    let Some(tool) = tool else { return Ok(prepared) };
    let given_stages = prepared.stages.clone();
    prepared.stages = with_tool(&given_stages, tool)?;
    for (given, now) in given_stages.iter().zip(&prepared.stages) {
        // A file's own launcher is gone by now, so this one is the interpreter of `--tool`.
        ensure!(
            is_trusted || now.program.launcher.is_empty(),
            "its command is not run, as `{}` is a script. If you trust it, pass --trust",
            now.program.name
        );
        if loses_its_passes(given, &now.program) {
            let (given, now) = (&given.program.name, &now.program.name);
            prepared
                .left_out
                .push(format!("`{now}` does not do what `{given}` does; name another `{given}` with --tool"));
        }
    }
    // The file has chosen which of the folder's programs runs.
    for stage in
        prepared.stages.iter_mut().filter(|stage| !is_trusted && is_folder(tool) && !stage.program.is_compiler())
    {
        stage.program.confine = Confine::Everything;
    }
    // A folder such as /usr holds much besides compilers, and a file must not get to pick from that.
    let is_system_tool = |program: &&Program| {
        let folder = Path::new(&program.name).parent().and_then(|folder| folder.canonicalize().ok());
        !program.is_compiler()
            && folder.is_some_and(|folder| folder == Path::new("/usr/bin") || folder == Path::new("/bin"))
    };
    if !is_trusted
        && is_folder(tool)
        && let Some(program) = prepared.stages.iter().map(|stage| &stage.program).find(is_system_tool)
    {
        bail!("its command is not run, as `{program}` is not named like a compiler. If you trust it, pass --trust");
    }
    Ok(prepared)
}

/// Such a program cannot have come with a file, as no file can have a release fetched.
fn is_installed_by_user(program: &Program) -> bool {
    program.is_on_path() || release::of_program(&program.name).is_some()
}

/// A driver has its passes inside it, and a bare compiler in its place would run none. So has a script that gets none.
fn loses_its_passes(given: &Command, now: &Program) -> bool {
    if given.program.is_compiler() {
        return given.program.is_driver() && !now.is_driver();
    }
    now.family().is_some() && pass_names(&given.flags).is_empty()
}

fn with_tool(stages: &[Command], tool: &str) -> Result<Vec<Command>> {
    if let [only] = stages {
        return Ok(vec![only.with_program(replacement(tool, &only.program)?)]);
    }
    let families: BTreeSet<Purpose> = stages.iter().filter_map(|stage| stage.program.family()).collect();
    let replace = |own: &Program| match own.family() {
        // In `mlir-opt | mlir-translate`, the tool is one of them and the other comes from the same build.
        Some(family) => replacement(tool, own)
            .map(|program| program.sibling(family).filter(|_| families.len() > 1).unwrap_or(program))
            .map(Some),
        // A filter such as `sed` is no part of the build.
        None => Ok(replacement(tool, own).ok().filter(|program| program.plain_name() == own.plain_name())),
    };
    let programs: Vec<Option<Program>> = stages.iter().map(|stage| replace(&stage.program)).collect::<Result<_>>()?;
    ensure!(programs.iter().any(Option::is_some), "--tool {tool} does not replace any program of the pipe");
    let stage =
        |(stage, program): (&Command, Option<Program>)| program.map_or(stage.clone(), |new| stage.with_program(new));
    Ok(stages.iter().zip(programs).map(stage).collect())
}

pub(super) fn is_folder(tool: &str) -> bool {
    Path::new(tool).is_dir() && which::which(tool).is_err()
}

/// What `--tool` puts in place of `original`. A folder stands for the program of that name in it.
pub fn replacement(tool: &str, original: &Program) -> Result<Program> {
    // An environment and its interpreter stand for each other, so one `--tool` serves a script and its opt tool.
    if is_interpreter(tool) && !is_folder(tool) && original.is_compiler() {
        let path = original.locate(tool).ok_or_else(|| not_found(tool))?;
        return replacement(&files::folder_of(&path).to_string_lossy(), original);
    }
    if !is_folder(tool) {
        // A driver and its opt tool take each other's flags, and do nothing alike with them.
        let named = original.replaced_by(tool);
        let is_counterpart = |other: &Program| {
            named.plain_name() != original.plain_name()
                && other.plain_name() == original.plain_name()
                && (named.is_driver() || original.is_driver())
        };
        let counterpart = [named.opt_tool(), named.sibling(Purpose::Driver)].into_iter().flatten().find(is_counterpart);
        return Ok(counterpart.unwrap_or(named));
    }
    let name = original.plain_name();
    let places = |name| ["bin", "tools", "", "build/bin"].map(|inner| Path::new(tool).join(inner).join(name));
    let python = (name.ends_with(".py") || original.python_launcher().is_some()).then_some("python3");
    let found =
        [name, file_name(&original.name)].into_iter().chain(python).flat_map(places).find(|path| path.is_file());
    let path = found.with_context(|| format!("the folder {tool} has no {name}, in itself, bin or tools"))?;
    Ok(original.replaced_by(&path.to_string_lossy()))
}

/// The other programs on `PATH` with the same plain name.
pub fn versions_on_path(program: &Program) -> BTreeSet<String> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let names = folders
        .iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
        .filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|other| Program::new(other).plain_name() == program.plain_name() && *other != program.name).collect()
}

pub fn not_found(name: &str) -> anyhow::Error {
    if let Some(release) = release::of_program(name) {
        return anyhow!("the compiler `{name}` is not in the cache of releases; to fetch it, pass --tool {release}");
    }
    if name.contains('/') {
        let cause = if Path::new(name).exists() { "is not an executable file" } else { "does not exist" };
        return anyhow!("the compiler `{name}` {cause}; name another with --tool");
    }
    let kin = versions_on_path(&Program::new(name));
    let hint = if kin.is_empty() { String::new() } else { format!(" (found: {})", Vec::from_iter(kin).join(", ")) };
    anyhow!("the compiler `{name}` is not on PATH; install it, or name another with --tool{hint}")
}
