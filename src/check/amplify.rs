//! The smallest misuse of the heap often does no harm. These are ways to make it crash that keep it small.

use crate::oracle::TestCase;
use crate::trace::Cause;

/// glibc then overwrites each block that is freed. It does not for a block that goes to a thread's cache, unless that
/// is switched off too. mallopt(3) and glibc's manual describe both.
const SETTINGS: [(&str, &str); 2] = [("MALLOC_PERTURB_", "165"), ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")];

/// The case under ever more settings of the allocator.
pub fn by_settings(case: &TestCase) -> Vec<TestCase> {
    let mut program = case.command.program.clone();
    let mut cases = Vec::new();
    for (name, value) in SETTINGS {
        if program.variable(name).is_none() {
            program.variables.push((name.to_owned(), value.to_owned()));
            cases.push(case.with_command(case.command.with_program(program.clone())));
        }
    }
    cases
}

/// All ways, those first that add the least for a reader.
pub fn all(case: &TestCase, cause: &Cause) -> Vec<TestCase> {
    let candidate = case.candidate();
    let mut cases = Vec::new();
    if cause.is_overflow() {
        cases.extend(candidate.with_larger_numbers().iter().map(|larger| case.with_candidate(larger)));
    }
    cases.extend(by_settings(case));
    cases.extend([2, 4].map(|times| case.with_candidate(&candidate.repeated(times))));
    cases
}
