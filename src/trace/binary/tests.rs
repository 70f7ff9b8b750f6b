//! The tests on real compilers cover ELF. These read the small Mach-O files of `testdata/mach-o`.

use std::path::PathBuf;

use super::*;

const RUN_PASS: u64 = 0x1_0000_0500;
const MAIN: u64 = 0x1_0000_0528;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/mach-o").join(name).canonicalize().unwrap()
}

#[test]
fn a_mac_program_is_no_script() {
    for name in ["bin/toy-opt", "lib/libToy.dylib"] {
        assert!(is_binary(&sample(name)), "{name}");
        assert_eq!(build_id(&sample(name)).map(|id| id.len()), Some(8), "{name}");
    }
    assert!(!is_binary(&sample("make")));
    assert!(!is_binary(&sample("lib")));
}

#[test]
fn a_universal_binary_is_read_as_this_machine_would_run_it() {
    assert!(!is_for_x86(&sample("bin/toy-opt")));
    assert_eq!(is_for_x86(&sample("lib/libToy.dylib")), cfg!(target_arch = "x86_64"));
}

#[test]
fn the_assertions_of_a_dylib_are_found() {
    let library = sample("lib/libToy.dylib");
    assert!(holds_file_name(&library, "Toy.cpp"));
    assert!(holds_text(&library, "a rank is positive"));
    assert!(has_symbol_starting(&library, "__assert_"));
    assert!(has_symbol_starting(&library, "_ZN4mlir"));
    assert!(defines_function(&library, "mlir::foldToy"));

    let program = sample("bin/toy-opt");
    assert!(!holds_file_name(&program, "Toy.cpp"));
    assert!(!has_symbol_starting(&program, "__assert_"));
    assert!(!defines_function(&program, "mlir::foldToy"), "it only imports that");
}

#[test]
fn an_address_leads_to_its_function() {
    // `llvm-nm` gives these addresses.
    let functions = Functions::of(&sample("bin/toy-opt")).unwrap();
    assert_eq!(functions.symbol_at(RUN_PASS + 8).as_deref(), Some("_ZN4mlir7runPassEi"));
    assert_eq!(functions.function_start(RUN_PASS + 8), Some(RUN_PASS));
    assert_eq!(functions.symbol_at(MAIN).as_deref(), Some("main"));
    assert_eq!(functions.load_base(&[(RUN_PASS + 0x4000, "mlir::runPass")]), Some(0x4000));
}

#[test]
fn the_libraries_of_a_program_are_found_through_its_run_path() {
    assert_eq!(dylibs(&sample("bin/toy-opt"), &[]), [sample("lib/libToy.dylib")]);

    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().canonicalize().unwrap().join("libToy.dylib");
    std::fs::copy(sample("lib/libToy.dylib"), &other).unwrap();
    assert_eq!(dylibs(&sample("bin/toy-opt"), &[folder.path().to_owned()]), [other]);
}

#[test]
fn a_file_that_is_cut_short_is_no_cause_for_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cut");
    let bytes = std::fs::read(sample("bin/toy-opt")).unwrap();
    for length in (0..bytes.len() - 1024).step_by(251) {
        std::fs::write(&path, &bytes[..length]).unwrap();
        assert!(!defines_function(&path, "mlir::foldToy"));
        assert_eq!(dylibs(&path, &[]), [] as [PathBuf; 0]);
    }
}
