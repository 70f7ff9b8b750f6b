//! The command with which an emitted script builds a checkout of llvm-project.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::model::{Command, Program};
use crate::reproducer::Reproducer;
use crate::support::{files, quote, regex};

/// Assertions are on, because without them many bugs do not show.
const SETTINGS: &str = "-G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON";
const WITH_CCACHE: &str = "$(command -v ccache >/dev/null && echo -DLLVM_CCACHE_BUILD=ON)";
/// Status 127 stops the bisection.
const OUTSIDE_LLVM: &str =
    "[ -e llvm/CMakeLists.txt ] || { echo this is not llvm-project, so give --build; exit 127; }";
const FLANG: [&str; 5] = ["flang", "flang-new", "fir-opt", "tco", "bbc"];
/// LLVM's back ends, each with the words that show that a failure needs it.
const BACK_ENDS: [(&str, &[&str]); 7] = [
    ("NVPTX", &["nvvm", "nvptx", "nvptx64"]),
    ("AMDGPU", &["rocdl", "amdgcn"]),
    ("AArch64", &["aarch64", "arm_sve", "arm_sme", "arm_neon"]),
    ("X86", &["x86_64"]),
    ("RISCV", &["riscv32", "riscv64"]),
    ("SPIRV", &["spirv64", "xevm"]),
    ("WebAssembly", &["wasm32", "wasm64"]),
];

pub struct LlvmBuild {
    /// It is `--tool` too, so that every program that is judged comes from there.
    pub folder: String,
    pub command: String,
}

fn is_of_llvm(name: &str) -> bool {
    name.starts_with("mlir-") || FLANG.contains(&name) || ["llc", "lli", "opt"].contains(&name)
}

fn build_folder(tool: Option<&str>) -> Result<String> {
    let Some(tool) = tool else { return Ok("build".to_owned()) };
    if !Program::new(tool).is_compiler() && !tool.contains(':') && which::which(tool).is_err() {
        return Ok(tool.to_owned());
    }
    let bin = files::folder_of(Path::new(tool));
    ensure!(
        bin.ends_with("bin"),
        "the script would not build {tool}; give the build folder as --tool, or give --build"
    );
    Ok(files::folder_of(bin).to_string_lossy().into_owned())
}

fn back_ends(reproducer: &Reproducer) -> String {
    let mut text = String::from_iter(reproducer.invocations.iter().map(|invocation| format!("{invocation}\n")));
    text += reproducer.input.as_ref().and_then(|input| input.text()).unwrap_or_default();
    let words = BTreeSet::from_iter(regex!(r"\w+").find_iter(&text).map(|word| word.as_str()));
    let needed = BACK_ENDS.iter().filter(|(_, signs)| signs.iter().any(|sign| words.contains(sign)));
    Vec::from_iter(["host"].into_iter().chain(needed.map(|(name, _)| *name))).join(";")
}

fn libraries(stage: &Command) -> Vec<String> {
    let names = stage.values().filter_map(|value| regex!(r"lib(mlir_\w+)\.(?:so|dylib)").captures(value));
    names.map(|found| found[1].to_owned()).collect()
}

impl LlvmBuild {
    pub fn new(reproducer: &Reproducer, tool: Option<&str>) -> Result<Self> {
        let folder = build_folder(tool)?;
        let quoted = quote(&folder);
        let stages = reproducer.invocations.iter().flat_map(|invocation| &invocation.stages);
        let mut targets = BTreeSet::new();
        for stage in stages.filter(|_| !reproducer.is_for_script) {
            let name = stage.program.plain_name();
            if is_of_llvm(name) {
                targets.insert(name.to_owned());
                targets.extend(libraries(stage));
            } else if stage.program.is_compiler() || stage.program.is_runner() || targets.is_empty() {
                bail!(
                    "{name} is not a program of llvm-project; say how to build it with --build, and where it lands with --tool"
                );
            }
        }
        if targets.is_empty() {
            targets.insert(
                tool.map(Program::new)
                    .filter(Program::is_compiler)
                    .map_or("mlir-opt".to_owned(), |it| it.plain_name().to_owned()),
            );
        }

        let projects = if FLANG.iter().any(|name| targets.contains(*name)) { "mlir;clang;flang" } else { "mlir" };
        let choices = format!(
            "-DLLVM_ENABLE_PROJECTS={} -DLLVM_TARGETS_TO_BUILD={}",
            quote(projects),
            quote(&back_ends(reproducer))
        );
        let configure = format!("cmake -S llvm -B {quoted} {SETTINGS} {choices} {WITH_CCACHE}");
        let mut steps = vec![format!(
            "[ -e {quoted}/build.ninja ] || {configure} || {{ status=$?; {OUTSIDE_LLVM}; exit $status; }}"
        )];
        let has_runner = targets.extract_if(.., |name| name.ends_with("-runner")).count() > 0;
        let mut targets = Vec::from_iter(targets.iter().map(|name| quote(name)));
        // The runner was renamed in LLVM 20. The one of another commit must not be left to be judged.
        if has_runner {
            steps.push(format!("rm -f {quoted}/bin/mlir-runner {quoted}/bin/mlir-cpu-runner"));
            targets.push("$([ -d mlir/tools/mlir-cpu-runner ] && echo mlir-cpu-runner || echo mlir-runner)".to_owned());
        }
        steps.push(format!("ninja -C {quoted} {}", targets.join(" ")));
        Ok(Self { folder, command: steps.join("; ") })
    }
}
