//! How the suspect's run differs from the reference's.

use crate::exec::Run;
use crate::model::printout;
use crate::support::{code, regex, shorten};
use crate::trace::{Ending, Failure, Kind};

/// One pass can have several bugs. A reduction keeps the manner, so as not to wander from one to another.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Manner {
    OtherValues,
    OtherOrder,
    MoreOrFewerLines,
    Dies,
    /// Or floods its output, or eats memory.
    RunsAway,
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub manner: Manner,
    pub expected: String,
    pub actual: String,
    /// How the suspect ends, unless it exits 0.
    ending: String,
}

/// No program that is worth reducing prints more.
pub const MOST_OUTPUT_BYTES: usize = 32 << 20;

/// What a program has printed, without what may legally differ. `program` is its text.
pub fn output_of(run: &Run, program: &str) -> String {
    printout::essential(&run.stdout, program)
}

/// How a program has ended, as in "it dies of SIGSEGV". `None` if it exits 0.
pub fn bad_ending(run: &Run) -> Option<(Manner, String)> {
    let signal = run.failure().and_then(|failure| failure.signal.as_ref());
    Some(match (run.ending, signal) {
        (Ending::Exited(0), _) => return None,
        (Ending::Flooded, _) => {
            (Manner::RunsAway, format!("prints more than the limit of {} MiB", MOST_OUTPUT_BYTES >> 20))
        }
        (Ending::OverMemoryLimit { .. }, _) => (Manner::RunsAway, "goes over --memory-limit".to_owned()),
        (_, Some(signal)) => (Manner::Dies, format!("dies of {signal}")),
        (Ending::Exited(status), _) => (Manner::Dies, format!("exits {status}")),
        _ => (Manner::RunsAway, "does not end".to_owned()),
    })
}

fn manner_of(expected: &str, actual: &str) -> Manner {
    let [expected, actual] = [expected, actual].map(|output| {
        let mut lines = Vec::from_iter(output.lines());
        lines.sort_unstable();
        lines
    });
    if expected.len() != actual.len() {
        Manner::MoreOrFewerLines
    } else if expected == actual {
        Manner::OtherOrder
    } else {
        Manner::OtherValues
    }
}

impl Difference {
    /// `None` if the suspect's run is as expected.
    pub fn of(expected: String, suspect: &Run, program: &str) -> Option<Self> {
        let actual = output_of(suspect, program);
        let ending = bad_ending(suspect);
        let is_as_expected = ending.is_none() && actual == expected;
        let (manner, ending) = ending.unwrap_or_else(|| (manner_of(&expected, &actual), String::new()));
        (!is_as_expected).then_some(Self { manner, expected, actual, ending })
    }

    /// Whether the outputs differ only in the last digits of floats.
    pub fn is_of_rounding(&self) -> bool {
        const TOLERANCE: f64 = 1e-4;
        let [expected, actual] = [&self.expected, &self.actual]
            .map(|output| Vec::from_iter(regex!(r"[\w.+-]+").find_iter(output).map(|word| word.as_str())));
        let is_close = |(expected, actual): (&&str, &&str)| match (expected.parse::<f64>(), actual.parse::<f64>()) {
            // Two whole numbers may well be integers.
            (Ok(a), Ok(b)) if expected != actual && [expected, actual].iter().any(|word| word.contains('.')) => {
                (a - b).abs() <= TOLERANCE * a.abs().max(b.abs())
            }
            _ => expected == actual,
        };
        self.manner == Manner::OtherValues
            && expected.len() == actual.len()
            && expected.iter().zip(&actual).all(is_close)
    }

    /// The first line that differs, counted from 0.
    pub fn line(&self) -> usize {
        self.expected.lines().zip(self.actual.lines()).take_while(|(expected, actual)| expected == actual).count()
    }

    pub fn failure(&self) -> Failure {
        let line = self.line();
        let at = |output: &str| output.lines().nth(line).map_or("nothing".into(), |text| code(&shorten(text, 60)));
        let place = if line == 0 { String::new() } else { format!(", in line {}", line + 1) };
        // A verdict compares this message with the one in a stored file, so its wording must not change.
        let message = match self.manner {
            Manner::Dies | Manner::RunsAway => self.ending.clone(),
            _ => format!("prints {} in place of {}{place}", at(&self.actual), at(&self.expected)),
        };
        Failure::new(Kind::WrongOutput, format!("the program {message}"))
    }

    /// The expected and the actual output for a person: the lines round the first that differs.
    pub fn excerpts(&self) -> [String; 2] {
        const BEFORE: usize = 3;
        const MOST_LINES: usize = 12;
        let start = self.line().saturating_sub(BEFORE);
        let excerpt = |output: &str, ending: &str| {
            let mut lines = Vec::from_iter((start > 0).then(|| "...".to_owned()));
            lines.extend(output.lines().skip(start).take(MOST_LINES).map(|line| shorten(line, 200)));
            lines.extend(output.lines().nth(start + MOST_LINES).map(|_| "...".to_owned()));
            lines.extend((!ending.is_empty()).then(|| format!("(it {ending})")));
            if lines.is_empty() { "(nothing)".to_owned() } else { lines.join("\n") }
        };
        [excerpt(&self.expected, ""), excerpt(&self.actual, &self.ending)]
    }
}
