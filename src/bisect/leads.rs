//! From the clues to commits: where each thing is defined, and who has changed that file or that name.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::clues::Clues;
use super::history::{History, SOURCES, can_change_compiler};
use crate::support::{file_name, regex};

/// What a change to each thing weighs. A frame's weight falls with its depth among those that the project defines.
const FRAME: f64 = 3.0;
const ASSERTION: f64 = 3.0;
const PASS: f64 = 2.0;
const PATTERN: f64 = 2.0;
const OPERATION: f64 = 1.0;
const TEST_OF_PASS: f64 = 1.0;
const WORD_IN_TITLE: f64 = 0.5;

/// One reason to suspect some commits.
pub(super) struct Lead {
    pub weight: f64,
    /// As in "changes Tile.cpp, which defines `tile`".
    pub why: String,
    pub commits: Vec<usize>,
    /// They change code that has run in the failure, and not only something near it.
    pub is_of_failing_code: bool,
}

pub(super) struct Leads {
    pub all: Vec<Lead>,
    /// The project defines none of the top frames; or, where those have no names, none of the passes.
    pub fails_in_other_project: bool,
}

/// A function, a pass or the like, as the project's source has it.
struct Thing {
    weight: f64,
    /// For a person.
    title: String,
    /// The words by which code refers to it.
    names: Vec<String>,
    /// The files that define it.
    files: BTreeSet<String>,
    has_run: bool,
}

/// The lines of the source that have one of the words that were looked for, by their files. They are from both ends of
/// the range, as files move.
struct Excerpts(BTreeMap<String, Vec<String>>);

fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter))
}

impl Excerpts {
    fn of(history: &History, words: &[String], globs: &[&str]) -> Result<Self> {
        let words = Vec::from_iter(words.iter().map(String::as_str).filter(|word| !word.is_empty()));
        let mut files = BTreeMap::<String, Vec<String>>::new();
        for (path, line) in history.repository.grep(&words, &[&history.old, &history.new], globs)? {
            files.entry(path).or_default().push(line);
        }
        Ok(Self(files))
    }

    fn files_with(&self, is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
        let files = self.0.iter().filter(|(_, lines)| lines.iter().any(|line| is_wanted(line)));
        files.map(|(path, _)| path.clone()).collect()
    }

    /// In LLVM's style, a definition begins in the first column.
    fn defining_function(&self, name: &str) -> BTreeSet<String> {
        let call = format!("{name}(");
        self.files_with(|line| {
            let Some((head, _)) = line.split_once(&call) else { return false };
            let is_whole_name =
                head.is_empty() || head.ends_with([' ', '*', '&']) || (name.contains("::") && head.ends_with("::"));
            is_whole_name && !line.starts_with([' ', '/', '#']) && !line.ends_with(';')
        })
    }

    fn defining_class(&self, name: &str) -> BTreeSet<String> {
        let class = regex!(r"^\s*(?:struct|class) (\w+)[^;]*$");
        self.files_with(|line| class.captures(line).is_some_and(|found| &found[1] == name))
    }

    /// The word by which code refers to a frame's function, and the files that define it.
    fn locate_frame(&self, frame: &str) -> Option<(String, BTreeSet<String>)> {
        let (scope, function) = scope_and_function(frame);
        let mut in_class = self.defining_class(scope);
        in_class.retain(|path| self.0[path].iter().any(|line| has_word(line, function)));
        let qualified = format!("{scope}::{function}");
        let mut places = vec![(qualified.clone(), self.defining_function(&qualified)), (scope.to_owned(), in_class)];
        places.push((function.to_owned(), self.defining_function(function)));
        places.into_iter().find(|(_, files)| !files.is_empty())
    }
}

fn scope_and_function(frame: &str) -> (&str, &str) {
    let mut parts = frame.rsplit("::");
    let function = parts.next().unwrap_or_default();
    (parts.next().unwrap_or_default(), function)
}

/// `hal.executable.variant` is `ExecutableVariantOp`.
fn class_of_operation(name: &str) -> String {
    let mnemonic = name.split_once('.').map_or(name, |(_, mnemonic)| mnemonic);
    let capitalized = regex!(r"(?:^|[._])(.)").replace_all(mnemonic, |found: &regex::Captures| found[1].to_uppercase());
    format!("{capitalized}Op")
}

fn frames(clues: &Clues, source: &Excerpts) -> Vec<(String, Thing)> {
    let own = clues.frames.iter().filter_map(|frame| Some((frame, source.locate_frame(frame)?)));
    let thing = |((frame, (name, files)), depth): ((&String, (String, BTreeSet<String>)), u32)| {
        let title = format!("`{name}`, which is on the stack");
        (frame.clone(), Thing { weight: FRAME / f64::from(depth), title, names: vec![name], files, has_run: true })
    };
    own.zip(1..).map(thing).collect()
}

/// TableGen names a pass's class, and the file that implements it says so. Without TableGen, that file has the flag.
fn pass(history: &History, flag: &str, source: &Excerpts, share: f64) -> Result<Thing> {
    let quoted = format!("\"{flag}\"");
    let mut files = source.files_with(|line| line.contains(&quoted));
    let tables = Vec::from_iter(files.extract_if(.., |path| path.ends_with(".td")));
    let mut names = vec![quoted.clone()];
    for table in &tables {
        for commit in [&history.old, &history.new] {
            let Ok(text) = history.repository.run(&["cat-file", "blob", &format!("{commit}:{table}")]) else {
                continue;
            };
            let definitions = regex!(r#"def\s+(\w+)\s*:\s*\w*Pass<\s*("[\w-]+")"#).captures_iter(&text);
            names.extend(definitions.filter(|found| found[2] == quoted).map(|found| found[1].to_owned()));
        }
    }
    names.dedup();
    let marks =
        names[1..].iter().flat_map(|name| [format!("GEN_PASS_DEF_{}", name.to_uppercase()), format!("{name}Base")]);
    files.extend(Excerpts::of(history, &Vec::from_iter(marks), &SOURCES)?.0.into_keys());
    Ok(Thing { weight: PASS * share, title: format!("the pass `{flag}`"), names, files, has_run: true })
}

fn operation(name: &str, source: &Excerpts, share: f64) -> Thing {
    let class = class_of_operation(name);
    let (method, record) = (format!("{class}::"), format!("_{class}"));
    let mut files =
        source.files_with(|line| !line.starts_with([' ', '/']) && (line.contains(&method) || line.contains(&record)));
    // Many dialects have an `AddOp`.
    let dialect = name.split('.').next().and_then(|dialect| dialect.rsplit('_').next()).unwrap_or_default();
    files.retain(|path| path.to_lowercase().contains(dialect));
    Thing {
        weight: OPERATION * share,
        title: format!("the operation `{name}`"),
        names: vec![class],
        files,
        has_run: false,
    }
}

fn touching(history: &History, is_wanted: impl Fn(&String) -> bool) -> Vec<usize> {
    history.in_range().filter(|(_, commit)| commit.files.iter().any(&is_wanted)).map(|(number, _)| number).collect()
}

/// For each thing, the commits that change its files, and those whose changed lines or functions have its name.
fn of_things(history: &History, things: &[Thing], source: &Excerpts) -> Result<Vec<Lead>> {
    let names = Vec::from_iter(things.iter().flat_map(|thing| &thing.names));
    let mut paths = source.files_with(|line| names.iter().any(|name| has_word(line, name)));
    paths.extend(things.iter().flat_map(|thing| thing.files.iter().cloned()));
    let paths = Vec::from_iter(paths.iter().map(String::as_str));
    let diffs = if paths.is_empty() { Vec::new() } else { history.diffs(&["--no-renames"], &paths)? };

    let mut leads = Vec::new();
    for thing in things {
        for path in &thing.files {
            leads.push(Lead {
                weight: thing.weight / thing.files.len() as f64,
                why: format!("changes {}, which defines {}", file_name(path), thing.title),
                commits: touching(history, |other| other == path),
                is_of_failing_code: thing.has_run,
            });
        }
        let mentions = |diff: &str| thing.names.iter().any(|name| has_word(diff, name));
        leads.push(Lead {
            weight: thing.weight,
            why: format!("changes code of or about {}", thing.title),
            commits: diffs.iter().filter(|(_, diff)| mentions(diff)).map(|(commit, _)| *commit).collect(),
            is_of_failing_code: thing.has_run,
        });
    }
    Ok(leads)
}

fn of_tests(history: &History, flag: &String, share: f64) -> Result<Lead> {
    let tests = Excerpts::of(history, std::slice::from_ref(flag), &["*.mlir"])?.0;
    Ok(Lead {
        weight: TEST_OF_PASS * share,
        why: format!("changes a test of the pass `{flag}`"),
        commits: touching(history, |path| tests.contains_key(path)),
        is_of_failing_code: false,
    })
}

/// In lower case, and without those that are too short to tell anything.
fn words_in(text: &str) -> BTreeSet<String> {
    let words = regex!(r"[A-Z]?[a-z]{3,}").find_iter(text);
    words.map(|word| word.as_str().to_lowercase()).filter(|word| word.len() > 3).collect()
}

fn of_titles(history: &History, names: impl Iterator<Item = String>) -> Vec<Lead> {
    let titles = Vec::from_iter(history.in_range().map(|(number, commit)| (number, words_in(&commit.subject))));
    let lead = |word: String| Lead {
        weight: WORD_IN_TITLE,
        commits: titles.iter().filter(|(_, words)| words.contains(&word)).map(|(number, _)| *number).collect(),
        why: format!("has `{word}` in its title"),
        is_of_failing_code: false,
    };
    words_in(&Vec::from_iter(names).join(" ")).into_iter().map(lead).collect()
}

impl Leads {
    pub fn find(history: &History, clues: &Clues) -> Result<Self> {
        let of_frames = clues.frames.iter().map(|frame| scope_and_function(frame)).flat_map(<[&str; 2]>::from);
        // Namespaces are in every file.
        let is_namespace = |word: &&str| {
            clues
                .frames
                .iter()
                .any(|frame| frame.starts_with(&format!("{word}::")) && !word.contains(char::is_uppercase))
        };
        let mut words = Vec::from_iter(of_frames.filter(|word| !is_namespace(word)).map(str::to_owned));
        words.extend(clues.passes.iter().chain(&clues.pattern).chain(&clues.message).cloned());
        words.extend(clues.operations.iter().map(|name| class_of_operation(name)));
        let mut source = Excerpts::of(history, &words, &SOURCES)?;
        source.0.retain(|path, _| can_change_compiler(path));

        let (own_frames, mut things): (Vec<String>, Vec<Thing>) = frames(clues, &source).into_iter().unzip();
        // Where we do not know which of several it is, they share the weight.
        let pass_share = 1.0 / clues.passes.len() as f64;
        let passes: Vec<Thing> =
            clues.passes.iter().map(|flag| pass(history, flag, &source, pass_share)).collect::<Result<_>>()?;
        let fails_in_other_project = match &clues.top_frames[..] {
            [] => !passes.is_empty() && passes.iter().all(|pass| pass.files.is_empty()),
            top_frames => !top_frames.iter().any(|frame| own_frames.contains(frame)),
        };
        things.extend(passes);
        let operation_share = 1.0 / (clues.operations.len() as f64).sqrt();
        things.extend(clues.operations.iter().map(|name| operation(name, &source, operation_share)));
        things.extend(clues.pattern.iter().map(|name| Thing {
            weight: PATTERN,
            title: format!("the pattern `{name}`"),
            names: vec![name.clone()],
            files: source.defining_class(name),
            has_run: true,
        }));
        let asserting = history.in_range().flat_map(|(_, commit)| &commit.files);
        things.push(Thing {
            weight: ASSERTION,
            title: "the check that fails".to_owned(),
            names: Vec::from_iter(clues.message.clone()),
            files: asserting.filter(|path| Some(file_name(path)) == clues.file.as_deref()).cloned().collect(),
            has_run: true,
        });

        let mut all = of_things(history, &things, &source)?;
        for flag in &clues.passes {
            all.push(of_tests(history, flag, pass_share)?);
        }
        let functions = own_frames.iter().take(1).map(|frame| scope_and_function(frame).1.to_owned());
        all.extend(of_titles(
            history,
            functions.chain(clues.passes.iter().chain(&clues.operations).chain(&clues.pattern).cloned()),
        ));
        Ok(Self { all, fails_in_other_project })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_found_where_it_is_defined_and_not_where_it_is_used() {
        let files = [
            ("Uses.cpp", "  tile(op); Fold::run();"),
            ("Tile.h", "LogicalResult tile(Operation *op);"),
            ("Tile.cpp", "static LogicalResult tile(Operation *op) {"),
            ("Fold.cpp", "void mlir::Fold::run() {"),
            ("Other.cpp", "void Other::run() {"),
            ("Pattern.cpp", "struct Lower : OpRewritePattern<AddOp> { LogicalResult rewrite("),
        ];
        let source = Excerpts(files.into_iter().map(|(path, line)| (path.to_owned(), vec![line.to_owned()])).collect());
        let file_of = |frame| source.locate_frame(frame).map(|(_, files)| Vec::from_iter(files).join(" "));
        assert_eq!(file_of("mlir::linalg::tile").unwrap(), "Tile.cpp");
        assert_eq!(file_of("mlir::Fold::run").unwrap(), "Fold.cpp");
        assert_eq!(file_of("Lower::rewrite").unwrap(), "Pattern.cpp");
        assert_eq!(file_of("mlir::PassManager::run"), None);
        assert_eq!(class_of_operation("hal.executable.entry_point"), "ExecutableEntryPointOp");
    }
}
