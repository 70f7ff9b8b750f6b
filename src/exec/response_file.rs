//! A command's arguments in a file, which LLVM's parser reads when it is given `@FILE`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

/// LLVM drops an empty word. And MLIR reads the options of a flag such as `--pass=option` only after LLVM has freed the
/// file's words. It copies a `--pass-pipeline`.
pub fn can_hold(arguments: &[String]) -> bool {
    let is_pipeline = |word: &str| word.trim_start_matches('-').starts_with("pass-pipeline=");
    arguments.iter().all(|word| !word.is_empty() && (!word.contains('=') || is_pipeline(word)))
}

/// No shell's quoting would do: here a backslash also escapes between single quotes.
pub fn text(arguments: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in arguments {
        text.extend(word.as_bytes().iter().flat_map(|&byte| [b'\\', byte]));
        text.push(b'\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_options_of_a_pass_stay_out() {
        assert!(!can_hold(&["--cse".into(), "--convert-vector-to-scf=full-unroll".into()]));
        assert!(!can_hold(&["--cse".into(), String::new()]));
    }

    #[test]
    #[cfg(feature = "real-compilers")]
    fn the_compiler_reads_the_words_as_they_are() {
        let pipeline = r#"--pass-pipeline=builtin.module( snapshot-op-locations{tag='a "b" \c @é #d'} )"#;
        let words = [pipeline, "--dump-pass-pipeline", "/dev/null"];
        assert!(can_hold(&words.map(String::from)));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text(&words.map(OsString::from))).unwrap();
        let dump = |words: &[&str]| {
            let output = std::process::Command::new("mlir-opt-22").args(words).output();
            String::from_utf8(output.expect("mlir-opt-22 is missing; ci/test installs it").stderr).unwrap()
        };
        let direct = dump(&words);
        assert!(direct.contains(r#"a "b" \c @é #d"#), "{direct}");
        assert_eq!(dump(&[&format!("@{}", file.path().display())]), direct);
    }
}
