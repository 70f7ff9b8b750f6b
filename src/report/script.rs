//! The helper script for `git bisect run`.

use crate::support::checksum;

pub struct Bisection {
    pub own_program: String,
    /// Absolute, so that the script works from any folder.
    pub input: String,
    pub tool: String,
    pub build: String,
    /// Further words for `mlir-crash bisect`.
    pub options: Vec<String>,
    pub finds_fix: bool,
}

pub fn script(bisection: &Bisection) -> String {
    // Quoted even if plain: shellcheck takes a bare word after `=` for a command.
    let literal = |text: &str| format!("'{}'", text.replace('\'', r#"'"'"'"#));
    let (start, bad) = if bisection.finds_fix {
        ("FIXED CRASHING", "fixes the failure")
    } else {
        ("CRASHING WORKING", "brings the failure in")
    };
    let options: String = bisection.options.iter().map(|word| format!(" {}", literal(word))).collect();
    let script = format!(
        r#"#!/bin/sh
# One step of a bisection. Keep this file outside the tree, and run from the top of the checkout:
#
#   git bisect start {start}
#   git bisect run /path/to/this/script
#
# The commit that git calls the first bad one {bad}.

# These are literal text: a `$`, a `~` or a backslash in them is meant as it stands.
# shellcheck disable=SC1003,SC1112,SC2016,SC2088

mlir_crash={}
input={}
tool={}
build={}

# git would take the shell's 126 or 127 for a verdict. 128 stops the bisection.
if [ ! -x "$mlir_crash" ]; then
  mlir_crash=$(command -v mlir-crash) || {{
    echo 'mlir-crash is not on PATH' >&2
    exit 128
  }}
fi
exec "$mlir_crash" bisect "$input" --tool "$tool" --build "$build"{options}
"#,
        literal(&bisection.own_program),
        literal(&bisection.input),
        literal(&bisection.tool),
        literal(&bisection.build),
    );
    checksum::between(&format!("{script}\n# "), "\n")
}
