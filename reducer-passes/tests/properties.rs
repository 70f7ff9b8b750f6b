//! What holds for every pass, on IR that has been damaged at random.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use reducer_passes::{Case, Level, Pass};

const PROGRAM: &str = include_str!("program.mlir");
const RUNNABLE: &str = include_str!("runnable.mlir");

fn seeded() -> Config {
    Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The result of the edits of one round that the bits of `choice` pick.
fn edited(case: &Case, pass: &Pass, round: usize, choice: u64) -> Option<Case> {
    let proposals = pass.propose(case, round)?;
    proposals.apply(&(0..proposals.len()).filter(|edit| choice >> (edit % 64) & 1 == 1).collect::<Vec<_>>())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn operation_passes_leave_ir_that_parses_and_prints_to_itself(steps in prop::collection::vec(any::<(usize, u8, u64)>(), 1..30)) {
        let passes: Vec<&Pass> = Pass::all().iter().filter(|pass| matches!(pass.level(), Level::Structure | Level::Detail)).collect();
        let mut case = Case::new(PROGRAM, Vec::new());
        for (pass, round, choice) in steps {
            let pass = passes[pass % passes.len()];
            let Some(next) = edited(&case, pass, usize::from(round % 3), choice) else { continue };
            let printed = next.reprinted();
            prop_assert!(printed.is_some(), "{} broke\n{}\ninto\n{}", pass.name(), case.text(), next.text());
            case = printed.unwrap();
            prop_assert_eq!(case.reprinted().unwrap().text().to_owned(), case.text());
        }
    }

    /// A program is run, so it can be given no argument, and a placeholder cannot be lowered.
    #[test]
    fn a_program_keeps_its_entry_point_and_gets_no_argument_or_placeholder(steps in prop::collection::vec(any::<(usize, u8, u64)>(), 1..30)) {
        let mut case = Case::new(RUNNABLE, Vec::new()).as_program("main");
        let is_on_operations = |pass: &&Pass| matches!(pass.level(), Level::Structure | Level::Detail) && pass.suits(&case);
        let passes: Vec<&Pass> = Pass::all().iter().filter(is_on_operations).collect();
        for (pass, round, choice) in steps {
            let pass = passes[pass % passes.len()];
            let Some(next) = edited(&case, pass, usize::from(round % 3), choice) else { continue };
            let text = next.text();
            prop_assert!(next.reprinted().is_some(), "{} broke\n{}\ninto\n{text}", pass.name(), case.text());
            prop_assert!(!text.contains("unrealized_conversion_cast"), "{} gave\n{text}", pass.name());
            let entry = text.lines().find(|line| line.contains("sym_name = \"main\""));
            prop_assert!(entry.is_some_and(|line| !line.contains("function_type") || line.contains("function_type = () ->")), "{} gave\n{text}", pass.name());
            case = next;
        }
    }

    #[test]
    fn no_pass_panics_on_damaged_text(cuts in prop::collection::vec((0..PROGRAM.len(), 0..12usize, r#"[-(){}<>\[\],:=%^@#"x0é\n ]{0,3}"#), 1..4), choice: u64) {
        let mut text = PROGRAM.to_owned();
        for (at, length, insert) in cuts {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), &insert);
        }
        let case = Case::new(&text, Vec::new());
        let results = Pass::all().iter().flat_map(|pass| (0..4).filter_map(|round| edited(&case, pass, round, choice)));
        prop_assert!(results.count() > 0);
    }
}
