//! Helpers for the tests of passes whose input takes code to make. The others are in `tests/passes`.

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
