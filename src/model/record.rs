//! The comment lines at the top of a reduced file: the project's stored format. docs/formats.md describes it.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::provenance::Provenance;
use super::rate::Rate;
use crate::support::{checksum, regex};

const MARKER: &str = "mlir-crash-format:";
const NEWEST_VERSION: u32 = 4;
const KEYS: [&str; 26] = [
    "kind",
    "signal",
    "message",
    "file",
    "error",
    "name",
    "stage",
    "rate",
    "timeout",
    "memory",
    "build",
    "top",
    "frame",
    "variant",
    "function",
    "cause",
    "misused-in",
    "freed-in",
    "pass",
    "command",
    "finding",
    "finding-hash",
    "finding-command",
    "finding-block",
    "manner",
    "prints",
];

/// A failure as text, so that later versions can match it by better rules. Empty fields are not written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredFailure {
    pub kind: String,
    pub signal: String,
    pub message: String,
    pub file: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub function: String,
    pub stage: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub pass: String,
    pub top_moves: bool,
    pub frames: Vec<String>,
    pub variants: Vec<String>,
    /// The misuse of the heap that it comes of, with the frames of that and of the free before it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cause: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub misused_in: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub freed_in: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub failure: StoredFailure,
    /// The pattern of `--error`.
    pub error: String,
    /// The name under which the program gets its input, where that matters.
    pub name: String,
    pub rate: Rate,
    pub timeout: Option<Duration>,
    /// In MiB, for a failure that is running out of it.
    pub memory: Option<u64>,
    pub build: String,
    /// The first RUN line has the command, and the others only check what that prints.
    pub is_command_first: bool,
    pub provenance: Provenance,
    /// For wrong output: how the suspect goes wrong, and what the reference prints, or a hash of that.
    pub manner: String,
    pub prints: String,
    /// The version of the format that it was read in, or the oldest that has its kind of failure.
    pub format: u32,
}

impl Record {
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty()).map_while(comment);
        let Some(version) = lines.find_map(|line| line.strip_prefix(MARKER)).map(str::trim) else { return Ok(None) };
        let Some(format) = version.parse().ok().filter(|format| (1..=NEWEST_VERSION).contains(format)) else {
            bail!(
                "its header has format {version}, and this mlir-crash reads up to {NEWEST_VERSION}; upgrade, or delete the header"
            );
        };
        let mut record = Self { format, ..Self::default() };
        for (key, value) in lines.map_while(field) {
            record.set(key, value).with_context(|| {
                format!("its header has a bad line, `{key}: {value}`; correct or delete the header")
            })?;
        }
        Ok(Some(record))
    }

    fn set(&mut self, key: &str, value: &str) -> Option<()> {
        let value = read_inert(value)?;
        match key {
            "kind" => self.failure.kind = value,
            "signal" => self.failure.signal = value,
            "message" => self.failure.message = value,
            "file" => self.failure.file = value,
            "function" => self.failure.function = value,
            "stage" => self.failure.stage = value,
            "pass" => self.failure.pass = value,
            "command" => self.is_command_first = value == "first",
            "finding" => self.provenance.path = value,
            "finding-hash" => self.provenance.hash = value,
            "finding-command" => self.provenance.command = value,
            "finding-block" => self.provenance.block = Some(value.parse().ok()?),
            "manner" => self.manner = value,
            "prints" => self.prints = value,
            "top" => self.failure.top_moves = value == "moves",
            "frame" => self.failure.frames.push(value),
            "variant" => self.failure.variants.push(value),
            "cause" => self.failure.cause = value,
            "misused-in" => self.failure.misused_in.push(value),
            "freed-in" => self.failure.freed_in.push(value),
            "error" => self.error = value,
            "name" => self.name = value,
            "build" => self.build = value,
            "timeout" => {
                self.timeout =
                    Some(Duration::try_from_secs_f64(value.parse().ok()?).ok().filter(|time| !time.is_zero())?)
            }
            "memory" => self.memory = Some(value.parse().ok()?),
            _ => {
                let (failures, runs) = value.split_once('/')?;
                self.rate = Rate { failures: failures.parse().ok()?, runs: runs.parse().ok()? };
                if self.rate.failures > self.rate.runs {
                    return None;
                }
            }
        }
        Some(())
    }

    pub fn is_for_script(&self) -> bool {
        self.failure.kind == "script"
    }

    pub fn is_of_wrong_output(&self) -> bool {
        self.failure.kind == "wrong-output"
    }

    /// The whole reduced file. `mark` begins a comment in its language.
    pub fn file(&self, run_lines: &[String], mark: &str, ir: &str) -> String {
        let failure = &self.failure;
        let (rate, timeout) =
            (self.rate.to_string(), self.timeout.map(|time| time.as_secs_f64().to_string()).unwrap_or_default());
        let memory = self.memory.map(|limit| limit.to_string()).unwrap_or_default();
        let top = if failure.top_moves { "moves" } else { "" };
        let values: [&str; 12] = [
            &failure.kind,
            &failure.signal,
            &failure.message,
            &failure.file,
            &self.error,
            &self.name,
            &failure.stage,
            &rate,
            &timeout,
            &memory,
            &self.build,
            top,
        ];
        let command = Vec::from_iter(self.is_command_first.then(|| "first".to_owned()));
        let block = Vec::from_iter(self.provenance.block.map(|number| number.to_string()));
        let lists: [(&str, &[String]); 14] = [
            ("frame", &failure.frames),
            ("variant", &failure.variants),
            // Last, as the first release stops reading at a key that it does not know.
            ("function", std::slice::from_ref(&failure.function)),
            ("cause", std::slice::from_ref(&failure.cause)),
            ("misused-in", &failure.misused_in),
            ("freed-in", &failure.freed_in),
            ("pass", std::slice::from_ref(&failure.pass)),
            ("command", &command),
            ("manner", std::slice::from_ref(&self.manner)),
            ("prints", std::slice::from_ref(&self.prints)),
            ("finding", std::slice::from_ref(&self.provenance.path)),
            ("finding-hash", std::slice::from_ref(&self.provenance.hash)),
            ("finding-command", std::slice::from_ref(&self.provenance.command)),
            ("finding-block", &block),
        ];
        let frames = lists.into_iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value.as_str())));
        // A file has the oldest version that holds it, so that as many releases as possible can read it.
        let version = if ["!", "#"].contains(&mark)
            || !self.manner.is_empty()
            || (!self.name.is_empty() && !self.is_for_script())
        {
            4
        } else if mark != "//" {
            self.format.max(2)
        } else {
            self.format.max(1)
        };
        let mut text = String::from_iter(run_lines.iter().map(|line| format!("{mark} RUN: {line}\n")));
        _ = writeln!(text, "{mark} {MARKER} {version}");
        for (key, value) in KEYS.into_iter().zip(values).chain(frames).filter(|(_, value)| !value.is_empty()) {
            let _ = writeln!(text, "{mark} {key}: {}", inert(value));
        }
        with_checksum(&text, mark, ir)
    }
}

/// A file of these comment lines, a checksum, and the IR without such lines of its own.
pub fn with_checksum(header: &str, mark: &str, ir: &str) -> String {
    checksum::between(&format!("{header}{mark} "), &String::from_iter(["\n"].into_iter().chain(body_lines(ir))))
}

/// The text of a line that is a comment, in any of the languages. In MLIR, `#name` and `!name` begin an alias.
pub fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let spaced = line.strip_prefix(['!', '#']).filter(|rest| rest.starts_with([' ', '\t']) || rest.starts_with("RUN:"));
    line.strip_prefix("//").or(line.strip_prefix(';')).or(spaced).map(str::trim)
}

fn field(comment: &str) -> Option<(&str, &str)> {
    let (key, value) = comment.split_once(':')?;
    KEYS.contains(&key.trim()).then(|| (key.trim(), value.trim()))
}

/// Matches what lit, FileCheck, the diagnostic verifier, the splitter or the compiler would act on in a comment.
pub fn is_directive() -> &'static regex::Regex {
    regex!(concat!(
        r"(RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE|\bCOM|CHECK[-\w{}]*) *:|END\.",
        r"|expected-|-----|mlir_reproducer"
    ))
}

/// Text for a comment: as it is, or as a JSON string in which no tool can find a directive.
pub fn inert(value: &str) -> String {
    let is_plain = !value.contains(char::is_control) && !value.starts_with('"') && value.trim() == value;
    if is_plain && !is_directive().is_match(value) {
        return value.to_owned();
    }
    let escape = |found: &regex::Captures| format!("\\u{:04x}", found[0].as_bytes()[0]);
    regex!(r"[-:_.]").replace_all(&serde_json::Value::from(value).to_string(), escape).into_owned()
}

pub fn read_inert(value: &str) -> Option<String> {
    if value.starts_with('"') { serde_json::from_str(value).ok() } else { Some(value.to_owned()) }
}

/// The lines of a file without its RUN lines, its header and our remarks.
pub fn body_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut in_header = false;
    text.split_inclusive('\n').filter(move |line| {
        let comment = comment(line).unwrap_or_default();
        in_header = comment.starts_with(MARKER) || (in_header && field(comment).is_some());
        !in_header && !comment.contains("RUN:") && !comment.starts_with("mlir-crash-")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_survives_its_file_whatever_the_message() {
        let message = "\"x\"\n// ----- RUN: expected-error XFAIL: * CHECK-NOT: a END.".to_owned();
        let failure = StoredFailure {
            kind: "assertion".into(),
            message,
            frames: vec!["a".into(), "b".into()],
            function: "f<int>".into(),
            ..Default::default()
        };
        let record = Record {
            failure,
            rate: Rate { failures: 3, runs: 4 },
            timeout: Some(Duration::from_millis(1500)),
            format: 1,
            ..Default::default()
        };
        let lines = ["x-opt %s".to_owned()];
        let file = record.file(&lines, "//", "// RUN: old\nir\n");
        assert_eq!(Record::parse(&file).unwrap(), Some(record.clone()));
        assert_eq!(body_lines(&file).collect::<String>(), "ir\n");
        assert_eq!(record.file(&lines, "//", &file), file);
        assert_eq!(Vec::from_iter(is_directive().find_iter(&file).map(|found| found.as_str())), ["RUN:"]);
    }

    #[test]
    fn a_newer_format_and_a_bad_line_are_errors() {
        assert!(Record::parse("// mlir-crash-format: 5\n").unwrap_err().to_string().contains("upgrade"));
        assert!(
            Record::parse("// mlir-crash-format: 1\n// rate: 5/4\n").unwrap_err().to_string().contains("rate: 5/4")
        );
    }
}
