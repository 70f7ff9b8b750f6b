//! The `console` blocks of the README and the docs are run, and must show what the program prints.

use regex::Regex;

use crate::support::*;

/// Without what differs between runs, and between patch releases of a compiler.
fn steady(text: &str) -> String {
    let varying =
        Regex::new(r"(?m)^took .*|@[0-9a-f]{8}\+0x[0-9a-f]+|-[0-9a-f]{8}\b|checksum: [0-9a-f]{8}|version [0-9.]+| +$")
            .unwrap();
    varying.replace_all(text.trim_end(), "").into_owned()
}

#[test]
fn the_docs_show_real_output() {
    let pages = std::fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in pages.chain([format!("{ROOT}/README.md").into()]) {
        let (scratch, text) = (Scratch::new(), std::fs::read_to_string(&page).unwrap());
        for block in text.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap()) {
            for (command, shown) in block.split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap_or((step, "")))
            {
                assert_eq!(steady(&scratch.shell(command).stdout), steady(shown), "{}: {command}", page.display());
                commands += 1;
            }
        }
    }
    assert!(commands >= 5);
}
