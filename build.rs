//! Compiles the preloaded library. It cannot be a crate of its own: `cargo package` would leave it out.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=src/exec/probe");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let library = PathBuf::from(variable("OUT_DIR")).join("libmlir_crash_probe.so");
    let is_supported = variable("CARGO_CFG_TARGET_OS") == "linux"
        && variable("CARGO_CFG_TARGET_ENV") == "gnu"
        && matches!(variable("CARGO_CFG_TARGET_ARCH").as_str(), "x86_64" | "aarch64");
    if !is_supported {
        // With an empty library, the program spawns the compiler for each test.
        fs::write(&library, []).expect("cannot write to OUT_DIR");
        return;
    }
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["src/exec/probe/lib.rs", "--crate-name=mlir_crash_probe", "--crate-type=cdylib", "--edition=2024"]);
    rustc.args(["-Copt-level=2", "-Clto", "-Cpanic=abort", "-Cforce-unwind-tables", "-Cstrip=symbols"]);
    rustc.args(["--target", &variable("TARGET"), "-o"]).arg(&library);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("cannot run rustc").success(), "cannot compile the preloaded library");
}
