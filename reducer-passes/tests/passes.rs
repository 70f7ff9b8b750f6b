//! Runs the cases in `passes/`, which has one file for each pass.
//!
//! A case is a line `//== case: NAME` and an input. Then come one or more of these lines, most with a text after them.
//!
//! | Line | Meaning |
//! |---|---|
//! | `//== offers` | One of the single edits gives this IR, whatever its names and layout. |
//! | `//== an edit gives` | These lines list the exact result of every single edit, in order. |
//! | `//== has no edit` | The pass proposes nothing. |
//! | `//== round N gives` | All edits of that round together give exactly this. |

use std::path::Path;

use reducer_passes::{Case, Pass};

/// Each line that begins with the mark, without the mark, and the text up to the next such line.
fn sections<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    text.split(mark).skip(1).map(|section| section.split_once('\n').unwrap())
}

fn single_edits(pass: &Pass, case: &Case) -> Vec<String> {
    let rounds = (0..).map_while(|round| pass.propose(case, round));
    let results = rounds.flat_map(|round| (0..round.len()).filter_map(move |edit| round.apply(&[edit])));
    results.map(|case| case.text().to_owned()).collect()
}

fn whole_round(pass: &Pass, case: &Case, round: usize) -> String {
    let proposals = pass.propose(case, round).unwrap();
    proposals.apply(&Vec::from_iter(0..proposals.len())).unwrap().text().to_owned()
}

fn reprinted(text: &str) -> String {
    Case::new(text, Vec::new()).reprinted().unwrap_or_else(|| panic!("not generic form:\n{text}")).text().to_owned()
}

fn check(pass: &Pass, name: &str, text: &str) {
    let name = format!("{}: {name}", pass.name());
    let (input, _) = text.split_once("//== ").unwrap_or_else(|| panic!("{name} expects nothing"));
    let case = Case::new(input, Vec::new());
    let results = single_edits(pass, &case);
    let mut listed = Vec::new();
    for (line, expected) in sections(text, "//== ") {
        match Vec::from_iter(line.split(' '))[..] {
            ["offers"] => {
                let is_offered = results.iter().any(|result| reprinted(result) == reprinted(expected));
                assert!(is_offered, "{name} offers only\n{}", results.join("\n"));
            }
            ["an", "edit", "gives"] => listed.push(expected.trim_end()),
            ["has", "no", "edit"] => assert_eq!(results, [""; 0], "{name}"),
            ["round", round, "gives"] => {
                assert_eq!(whole_round(pass, &case, round.parse().unwrap()).trim_end(), expected.trim_end(), "{name}");
            }
            _ => panic!("{name} has the unknown line `{line}`"),
        }
    }
    if !listed.is_empty() {
        assert_eq!(Vec::from_iter(results.iter().map(|result| result.trim_end())), listed, "{name}");
    }
}

#[test]
fn each_pass_does_what_its_file_says() {
    for file in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")).unwrap() {
        let path = file.unwrap().path();
        let pass = Pass::named(path.file_stem().unwrap().to_str().unwrap()).expect("a file is named after its pass");
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.starts_with("//== case: "), "{}", path.display());
        sections(&text, "//== case: ").for_each(|(name, case)| check(pass, name, case));
    }
}
