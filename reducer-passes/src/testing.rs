//! Helpers for the before-and-after tests of passes.

use proptest::test_runner::{Config, RngSeed};

use crate::{Case, Pass};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The result of each single edit, over all rounds.
pub fn each(pass: &str, before: &str) -> Vec<String> {
    each_of(pass, &Case::new(before, Vec::new()))
}

/// The result of all edits of one round.
pub fn together(pass: &str, round: usize, before: &str) -> String {
    let proposals = Pass::named(pass).unwrap().propose(&Case::new(before, Vec::new()), round).unwrap();
    proposals.apply(&(0..proposals.len()).collect::<Vec<_>>()).unwrap().text().to_owned()
}

fn reprinted(text: &str) -> String {
    Case::new(text, Vec::new()).reprinted().unwrap_or_else(|| panic!("not generic form:\n{text}")).text().to_owned()
}

/// Asserts that a single edit of the pass makes `after` from `before`, whatever the names and the layout.
#[track_caller]
pub fn assert_offers(pass: &str, before: &str, after: &str) {
    let (offered, after) = (each(pass, before), reprinted(after));
    assert!(offered.iter().any(|text| reprinted(text) == after), "wanted\n{after}\ngot\n{}", offered.join("\n"));
}

/// A function in generic form. `arguments` is as in a block label, `results` as in a function type.
pub fn function(name: &str, arguments: &str, results: &str, body: &str) -> String {
    let types: Vec<&str> = arguments.split(", ").filter_map(|argument| Some(argument.split_once(": ")?.1)).collect();
    let properties = format!("function_type = ({}) -> {results}, sym_name = \"{name}\"", types.join(", "));
    format!("\"func.func\"() <{{{properties}}}> ({{\n^entry({arguments}):\n{body}\n}}) : () -> ()\n")
}

/// A function `@f` without results; the `func.return` is added.
pub fn procedure(arguments: &str, body: &str) -> String {
    function("f", arguments, "()", &format!("{body}\n\"func.return\"() : () -> ()"))
}

/// The IR as a program that is run from `@f`.
pub fn program(body: &str) -> Case {
    Case::new(&procedure("", body), Vec::new()).as_program("f")
}

/// The result of each single edit of a case, over all rounds.
pub fn each_of(pass: &str, case: &Case) -> Vec<String> {
    let pass = Pass::named(pass).unwrap();
    let rounds = (0..).map_while(|round| pass.propose(case, round));
    let results = rounds.flat_map(|round| (0..round.len()).filter_map(move |index| round.apply(&[index])));
    results.map(|case| case.text().to_owned()).collect()
}
