//! Checks against material that is not ours to copy. `ci/outside-checks` runs them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;

use rayon::prelude::*;
use reducer_passes::{Case, Pass};

use crate::support::*;

fn material(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MLIR_CRASH_MATERIAL").expect("run this with ci/outside-checks")).join(name)
}

/// The program behind pip's wrapper, which would take ten times as long to start.
fn real_iree_opt() -> PathBuf {
    let python = need("iree-opt").canonicalize().unwrap().with_file_name("python3");
    let code = "from iree.compiler.tools import binaries; print(binaries.find_tool('iree-opt'), end='')";
    Ran::from(Command::new(python).args(["-c", code]).output().unwrap()).exits(0).stdout.into()
}

#[test]
#[ignore = "needs outside material"]
fn other_projects_ir_survives_our_parser_and_printer() {
    let (scratch, tools) = (Scratch::new(), [need("mlir-opt-22"), real_iree_opt()]);
    let files =
        walkdir::WalkDir::new(material("syntax")).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let texts: Vec<String> = files.map(|entry| std::fs::read_to_string(entry.path()).unwrap()).collect();
    let separator = regex::Regex::new(r"(?m)^// -----.*").unwrap();
    let chunks: HashSet<&str> = texts.iter().flat_map(|text| separator.split(text)).collect();
    let round_trip = |chunk: &&str| {
        let file = tempfile::NamedTempFile::new_in(scratch.path("tmp")).unwrap();
        let print = |tool, text: &str| {
            std::fs::write(&file, text).unwrap();
            let flags = ["--allow-unregistered-dialect", "--mlir-print-op-generic", "--mlir-print-debuginfo"];
            let ran = Ran::from(
                Command::new(tool)
                    .args(flags)
                    .arg(file.path())
                    .env("LLVM_DISABLE_SYMBOLIZATION", "1")
                    .output()
                    .unwrap(),
            );
            (ran.status == 0).then_some(ran.stdout)
        };
        let (tool, generic) = tools.iter().find_map(|tool| Some((tool, print(tool, chunk)?)))?;
        let ours = Case::new(&generic, Vec::new()).reprinted().unwrap_or_else(|| panic!("cannot parse\n{generic}"));
        // The compiler does not always read its own print back to the same IR, so that is what ours is held against.
        assert_eq!(print(tool, ours.text()), print(tool, &generic), "{}", ours.text());
        for pass in Pass::all() {
            pass.propose(&ours, 0).map(|edits| edits.apply(&Vec::from_iter(0..edits.len())));
        }
        Some(())
    };
    let accepted = chunks.par_iter().filter_map(round_trip).count();
    println!("{accepted} of {} chunks are accepted and survive", chunks.len());
    assert!(accepted > chunks.len() / 2);
}

#[test]
#[ignore = "needs outside material"]
fn public_reports() {
    let scratch = Scratch::new();
    let run = |subcommand: &str, name: &str| {
        scratch.run(&format!("{subcommand} '{}'", material("reports").join(name).display()))
    };
    let cases = [
        ("vector-to-gpu.html", "signal", "integerExtendSupportsMMAMatrixType", "convertVectorToMMAOps"),
        ("transform-interpreter.html", "assertion", "applySequenceBlock", "cast<Ty>()"),
        ("ninja-assertion.log", "assertion", "AMDGPUAsmPrinter::validateMCResourceInfo", "stack frame size"),
        ("ir-dumps-glog.log", "assertion", "VMLAConversionTarget::allocateOutputBuffer", "isa<> used on a null type"),
        ("gdb-deadlock.log", "deadlock", "ROCMDialect::getOrLoadBuiltinModule", "4 threads blocked"),
    ];
    for (name, kind, frame, words) in cases {
        let result = run("fingerprint --json", name).exits(0).says(words).json();
        assert!(
            result["fingerprint"]["kind"] == kind && frames(&result).iter().any(|found| found.ends_with(frame)),
            "{result}"
        );
    }
    run("fingerprint", "gdb-deadlock.log").says("thread 2 entered");
    run("fingerprint", "ninja-assertion.log").says("iree-compile --output-format");
    run("run --tool mlir-opt-19", "vector-to-gpu.html").exits(1).says("incomplete").says("#map, #map1, #map2");
    run("reduce --tool mlir-opt-19 -o out.mlir", "transform-interpreter.html").exits(0).says("no assertions");
    run("extract", "ir-dumps-glog.log").exits(0).says("no command").says("func @simple_mul_ex_dispatch_0");
}

#[test]
#[ignore = "needs outside material"]
fn no_observed_failure_is_called_fixed() {
    let (scratch, table) = (Scratch::new(), std::fs::read_to_string(material("kinds/observed.tsv")).unwrap());
    for row in table.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>()) {
        for (version, seen) in
            [16, 19, 22].iter().zip(&row[1..4]).filter(|(_, seen)| seen.contains("SIG") || seen.contains("hang"))
        {
            let (input, tool) = (format!("testdata/kinds/{}", row[0]), format!("mlir-opt-{version}"));
            let ran = scratch.run(&format!("check {input} --tool {tool} --timeout 2"));
            if ran.status != 0 || !seen.contains("ok") {
                ran.exits(1);
                continue;
            }
            // On some machines this one never shows. `fixed` is wrong only if it does, in one run of seven or more.
            scratch.write("own.mlir", scratch.read(&input).replacen("mlir-opt", &tool, 1));
            let failures = (0..42).filter(|_| scratch.by_hand("own.mlir").status != 0).count();
            assert!(failures < 6, "{input} fails in {failures} of 42 runs on {tool}, and was called fixed");
        }
    }
}
