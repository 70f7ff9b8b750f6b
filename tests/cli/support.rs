//! A scratch folder to run the program in, and the compilers and programs that tests need.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{LazyLock, Once};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_mlir-crash");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub fn need(program: &str) -> PathBuf {
    which::which(program)
        .unwrap_or_else(|_| panic!("the tests need `{program}` on PATH; run them with ci/test, which installs it"))
}

/// A folder with `testdata` in it, and its own folder for temporary files.
pub struct Scratch(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let status = output.status.code().unwrap_or_else(|| -output.status.signal().unwrap());
        Self { status, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "no `{words}` in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn objects(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
            .collect()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let [object] = <[Value; 1]>::try_from(self.objects())
            .unwrap_or_else(|_| panic!("not one object:\n{}\n{}", self.stdout, self.stderr));
        object
    }
}

impl Scratch {
    pub fn new() -> Self {
        static COMPILERS: Once = Once::new();
        COMPILERS.call_once_force(|_| {
            ["mlir-opt-16", "mlir-opt-19", "mlir-opt-22", "mlir-opt-22a"].iter().for_each(|name| drop(need(name)))
        });
        let scratch = Self(tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(Path::new(ROOT).join("testdata"), scratch.path("testdata")).unwrap();
        fs::create_dir(scratch.path("tmp")).unwrap();
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}")))
            .into_owned()
    }

    /// A file without its comment lines.
    pub fn ir(&self, name: &str) -> String {
        self.read(name).split_inclusive('\n').filter(|line| !line.starts_with("//")).collect()
    }

    /// A reduced file without the lines that tie it to its finding, to be compared or edited.
    pub fn on_its_own(&self, name: &str) -> String {
        let is_tie = |line: &str| line.starts_with("// finding") || line.starts_with("// mlir-crash-checksum");
        self.read(name).split_inclusive('\n').filter(|line| !is_tie(line)).collect()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn script(&self, name: &str, body: &str) {
        // Written by another process: a file that we hold open for writing cannot be run by a test that forks meanwhile.
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        self.shell(&format!("install -D script.txt '{name}'")).exits(0);
        assert_ne!(fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o100, 0);
    }

    fn command(&self, program: &str) -> Command {
        let mut folders = vec![Path::new(PROGRAM).parent().unwrap().to_owned()];
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).stdin(Stdio::null()).env("TMPDIR", self.path("tmp"));
        command.env("PATH", std::env::join_paths(folders).unwrap()).env_remove("CLICOLOR_FORCE");
        command
    }

    /// `mlir-crash` with these words.
    pub fn prepare(&self, line: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.prepare(line).output().unwrap().into()
    }

    pub fn shell(&self, line: &str) -> Ran {
        self.command("sh").args(["-c", &format!("ulimit -c 0; {line}")]).output().unwrap().into()
    }

    /// Reduces into `out.mlir`, and returns the JSON.
    #[track_caller]
    pub fn reduce(&self, words: &str) -> Value {
        self.run(&format!("reduce --json -o out.mlir {words}")).exits(0).json()
    }

    /// Runs a file's RUN line as a person would.
    pub fn by_hand(&self, name: &str) -> Ran {
        let text = self.read(name);
        let line = text.lines().next().unwrap().strip_prefix("// RUN: ").expect("the first line is a RUN line");
        self.shell(&format!("LLVM_DISABLE_SYMBOLIZATION=1 timeout -s KILL 3 {}", line.replace("%s", name)))
    }

    /// Runs a file as a lit test.
    pub fn lit(&self, name: &str) -> Ran {
        let config = "import lit.formats\nconfig.name = 't'\nconfig.suffixes = ['.mlir']\nconfig.test_format = lit.formats.ShTest()\n";
        self.write("suite/lit.cfg.py", config);
        self.write("suite/test.mlir", self.read(name));
        self.shell(&format!("{} -v suite", need("lit").display()))
    }

    /// The processes that work in this folder.
    pub fn processes(&self) -> Vec<i32> {
        let here = self.0.path().canonicalize().unwrap();
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let ours = entries.filter(|entry| fs::read_link(entry.path().join("cwd")).is_ok_and(|folder| folder == here));
        ours.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        eventually("processes and temporary files to go", || {
            self.processes().is_empty() && fs::read_dir(self.path("tmp")).unwrap().count() == 0
        });
    }
}

/// The deadline is only there to end a test that has failed.
#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(90), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn frames(object: &Value) -> Vec<&str> {
    object["fingerprint"]["frames"].as_array().unwrap().iter().map(|frame| frame.as_str().unwrap()).collect()
}

/// Where LLVM 22 is installed.
pub fn llvm_22() -> PathBuf {
    need("mlir-opt-22").canonicalize().unwrap().ancestors().nth(2).unwrap().to_owned()
}

pub fn compile(source: &str, output: &Path, flags: &[&str]) {
    let source = Path::new(ROOT).join("testdata/programs").join(source);
    Ran::from(Command::new(need("g++")).arg(source).args(flags).arg("-o").arg(output).output().unwrap()).exits(0);
}

/// The words after `--` that make mlir-opt-22 show one of the bugs of testdata/programs/plugin.cpp.
pub fn bug(kind: &str) -> String {
    static PLUGIN: LazyLock<PathBuf> = LazyLock::new(|| {
        let (folder, include) = (Path::new(env!("CARGO_TARGET_TMPDIR")), llvm_22().join("include"));
        assert!(
            include.join("mlir").exists(),
            "the tests need libmlir-22-dev; run them with ci/test, which installs it"
        );
        let (fresh, plugin) = (folder.join(format!("plugin-{}.so", std::process::id())), folder.join("plugin.so"));
        compile(
            "plugin.cpp",
            &fresh,
            &["-shared", "-fPIC", "-g1", "-std=c++17", "-DNDEBUG", "-isystem", include.to_str().unwrap()],
        );
        fs::rename(fresh, &plugin).unwrap();
        plugin
    });
    format!(
        "mlir-opt-22 '--load-pass-plugin={}' '--pass-pipeline=builtin.module(func.func(bug{{kind={kind}}}))'",
        PLUGIN.display()
    )
}

/// An input in which each bug of the plugin strikes twice, on two worker threads.
pub const ARITHMETIC: &str = "testdata/programs/arithmetic.mlir";
pub const VECTOR_TO_GPU: &str = "testdata/findings/vector-to-gpu.mlir";
pub const TRANSFORM: &str = "testdata/findings/transform-interpreter.mlir";

pub fn kind(name: &str) -> String {
    format!("testdata/kinds/{name}.mlir")
}
