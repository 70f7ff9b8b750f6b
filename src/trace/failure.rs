//! One observed failure, and the frames of it that matter.

use super::fatal_errors::{BARE_ABORT, essence};
use super::formats::probe::Block;
use super::frame::Frame;
use super::kind::{Detail, Kind};
use super::particulars::without_particulars;
use super::rules::{Rules, Weight};
use super::stage::Stage;
use crate::support::{regex, shorten};

/// Nameless frames may be plumbing, so a reduction looks this far for a name.
pub(super) const FARTHEST: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: Kind,
    pub signal: Option<String>,
    pub message: String,
    /// The file of an assertion, without folder and line.
    pub file: String,
    /// Its line there. That moves with each version, so nothing is matched by it.
    pub line: Option<u32>,
    /// The function that it names, with template arguments.
    pub function: String,
    pub stage: Option<Stage>,
    /// The pass that is at fault, without dashes, where the observation itself shows that.
    pub pass: Option<String>,
    /// Innermost first, without the machinery of signals and aborts. Of a hang, those that all samples share.
    pub frames: Vec<Frame>,
    /// Of a hang, every function that any sample showed.
    pub also_seen: Vec<Frame>,
    /// The program jumped to an address with no code, so its innermost frame is chance.
    pub is_wild_jump: bool,
    /// Whether it goes away on the forgiving heap, if that has been tried.
    pub depends_on_heap: Option<bool>,
    /// The misuse of the heap that it comes of.
    pub cause: Option<Box<Cause>>,
    /// What the compiler said besides: the errors before it failed, and the LLVM passes that were running.
    pub context: Vec<String>,
    /// More that a person would want to know.
    pub notes: Vec<String>,
}

/// A misuse of the heap, as the guarded heap shows it. The crash that it leads to can be anywhere.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    /// Where it happens. Its message says what does.
    pub misuse: Failure,
    /// For a misuse that has just been seen.
    pub block: Option<Block>,
    /// Innermost first. Empty unless that block's free was traced.
    pub freed_by: Vec<Frame>,
}

/// A frame tells either its function's name, or the file name of the binary that holds it.
pub enum Place<'a> {
    Function(&'a str),
    Module(&'a str),
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        let (file, function, frames, also_seen, context, notes) = Default::default();
        Self {
            kind,
            signal: None,
            message: message.into(),
            file,
            line: None,
            function,
            stage: None,
            pass: None,
            frames,
            also_seen,
            is_wild_jump: false,
            depends_on_heap: None,
            cause: None,
            context,
            notes,
        }
    }

    /// `File.cpp:12`, where its message says so.
    pub fn own_source(&self) -> Option<String> {
        Some(format!("{}:{}", self.file, self.line?))
    }

    /// We ended the run, or would have: the compiler did not end by itself.
    pub fn was_stopped(&self) -> bool {
        matches!(self.kind, Kind::Hang | Kind::Deadlock) || (self.kind == Kind::OutOfMemory && self.signal.is_none())
    }

    /// It died of a signal, of its own accord.
    pub fn is_crash(&self) -> bool {
        self.signal.is_some() && !matches!(self.kind, Kind::Sanitizer | Kind::OutOfMemory)
    }

    pub fn ends_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.signal == other.signal
    }

    /// The frames above the pass manager, without plumbing and repeats; of a stack overflow, its cycle.
    pub(super) fn weighed(&self, rules: &Rules) -> Vec<(&Frame, Weight)> {
        let cycle = if self.kind == Kind::StackOverflow { cycle(&self.frames) } else { Vec::new() };
        let frames = if cycle.is_empty() { self.frames.iter().collect() } else { cycle };
        let mut weighed: Vec<(&Frame, Weight)> = Vec::new();
        for frame in frames {
            match rules.weight(frame) {
                Weight::Boundary if !weighed.is_empty() && self.kind != Kind::StackOverflow => break,
                Weight::Boundary | Weight::Plumbing => {}
                weight if weighed.iter().all(|(earlier, _)| *earlier != frame) => weighed.push((frame, weight)),
                _ => {}
            }
        }
        weighed
    }

    /// The frames that say something, innermost first. Accessors count only where there is nothing else.
    pub(super) fn significant(&self, rules: &Rules) -> Vec<&Frame> {
        let weighed = self.weighed(rules);
        let has_more = weighed.iter().any(|(_, weight)| *weight != Weight::Accessor);
        weighed
            .into_iter()
            .filter(|(_, weight)| !has_more || *weight != Weight::Accessor)
            .map(|(frame, _)| frame)
            .collect()
    }

    /// The frames that make up the fingerprint.
    pub(super) fn core(&self, rules: &Rules) -> Vec<&Frame> {
        let mut frames = self.significant(rules);
        match self.kind {
            Kind::StackOverflow => {}
            // The innermost shared frames depend on when the samples were taken, so the outer ones name a hang.
            Kind::Hang => _ = frames.drain(..frames.len().saturating_sub(rules.depth)),
            _ => frames.truncate(self.nameless_reporters() + rules.depth),
        }
        frames
    }

    /// How many frames on top may only report the failure, in a stripped program that has LLVM or the C++ runtime
    /// inside. They are the same for all its bugs, so they do not count toward the depth. The linker keeps each
    /// library's code together, which tells where they end.
    pub(super) fn nameless_reporters(&self) -> usize {
        const NEAR: u64 = 256 << 10;
        let top = &self.frames[..self.frames.len().min(FARTHEST)];
        let is_stripped = top.iter().all(|frame| frame.name().is_none());
        let (Kind::FatalError | Kind::Unreachable, true, Some(Frame::Function { module, start, .. })) =
            (self.kind, is_stripped, top.first())
        else {
            return 0;
        };
        let is_near = |frame: &&Frame| match frame {
            Frame::Function { module: other, start: at, .. } => other == module && at.abs_diff(*start) < NEAR,
            _ => false,
        };
        top.iter().take_while(is_near).count()
    }

    /// The message without what changes from input to input.
    pub(super) fn gist(&self) -> String {
        match self.kind {
            Kind::Signal | Kind::StackOverflow | Kind::Hang | Kind::Deadlock | Kind::OutOfMemory => String::new(),
            // One bad store has a program print something else on one build, and die on the next.
            Kind::WrongOutput => self.kind.to_string(),
            Kind::Assertion | Kind::Unreachable => format!("{} {}", self.message.replace(' ', ""), self.file),
            _ => without_particulars(&essence(&self.message)) + self.pass.as_deref().unwrap_or_default(),
        }
    }

    /// The type that an assertion's function was instantiated with, spelled alike for GCC and Clang.
    pub(super) fn instance(&self) -> String {
        let function = self.function.replace("(anonymous namespace)", "").replace("{anonymous}", "");
        // GCC goes on to explain type aliases. The first argument is the one that tells most: `To`, in a cast.
        let Some(found) = regex!(r"[\[;,] ?(?:with )?\w+ = ([\w: ]+)").captures(&function) else {
            return String::new();
        };
        // GCC writes `long unsigned int` for Clang's `unsigned long`.
        let mut words = Vec::from_iter(found[1].split_whitespace().filter(|word| *word != "const"));
        if words.len() > 1 {
            words.retain(|word| *word != "int");
        }
        words.sort_unstable();
        words.join(" ").trim_start_matches("::").to_owned()
    }

    /// The last name of the function that asserts. On macOS that is all that the message has.
    pub(super) fn asserting_function(&self) -> Option<String> {
        let name = super::names::normalize(&self.function)?;
        name.rsplit("::").next().filter(|name| !name.starts_with("operator")).map(str::to_owned)
    }

    /// The code that fails is LLVM's own, as in a back end, and no pass of MLIR's is near it.
    pub fn is_in_llvm(&self) -> bool {
        let rules = Rules::default();
        let names = Vec::from_iter(self.core(&rules).into_iter().filter_map(Frame::name));
        names.len() > 1 && names.iter().all(|name| name.starts_with("llvm::"))
    }

    /// LLVM's crash handler has named a pass of LLVM's that was running.
    pub fn is_under_llvm_pass(&self) -> bool {
        self.context.iter().any(|line| line.starts_with("Running pass"))
    }

    /// No frame of its fingerprint identifies a function, by name or by address in a known build.
    pub fn is_nameless(&self, rules: &Rules) -> bool {
        self.core(rules).iter().all(|frame| matches!(frame, Frame::Unknown { .. }))
    }

    /// Where the code that failed is to be found, by the innermost frame that says something.
    pub fn place(&self, rules: &Rules) -> Option<Place<'_>> {
        Some(match self.significant(rules).first()? {
            Frame::Function { module, .. } | Frame::Unknown { module, .. } => Place::Module(module),
            Frame::Named(name) => Place::Function(name),
        })
    }

    /// Whether the two are in one function, or in two that the linker has put side by side, as it does the instances of
    /// a template.
    pub fn shares_code_with(&self, other: &Self, rules: &Rules) -> bool {
        const SIDE_BY_SIDE: u64 = 16 << 10;
        let are_related = |ours: &Frame, theirs: &Frame| match (ours, theirs) {
            (Frame::Named(_), _) => ours == theirs && matches!(rules.weight(ours), Weight::Telling),
            // One and the same nameless function may be an accessor or a driver.
            (Frame::Function { module, start, .. }, Frame::Function { module: other, start: at, .. }) => {
                module == other && (1..SIDE_BY_SIDE).contains(&start.abs_diff(*at))
            }
            _ => false,
        };
        // One more than a fingerprint has, as a symptom may add a frame on top.
        let [ours, theirs] =
            [self, other].map(|it| Vec::from_iter(it.significant(rules).into_iter().take(rules.depth + 1)));
        ours.iter().any(|ours| theirs.iter().any(|theirs| are_related(ours, theirs)))
    }

    pub fn is_weak(&self) -> bool {
        self.frames.is_empty() && self.gist().is_empty() && self.cause.is_none()
    }

    /// The function to name the failure by.
    pub fn culprit(&self, rules: &Rules) -> Option<&str> {
        let frames = if self.kind == Kind::Hang { self.core(rules) } else { self.significant(rules) };
        frames.into_iter().find_map(Frame::name)
    }

    /// `SIGSEGV in mlir::foo`
    pub fn headline(&self, rules: &Rules) -> String {
        let what = match self.kind {
            Kind::Signal => self.signal.clone().unwrap_or_else(|| "signal".to_owned()),
            Kind::Script => "the test exits 0".to_owned(),
            Kind::WrongOutput => format!("wrong output: {}", self.message),
            kind if matches!(kind.row().detail, Detail::OurMessage) => format!("{kind}: {}", self.message),
            _ if self.gist().is_empty() => self.kind.to_string(),
            kind => format!("{kind} `{}`", shorten(&essence(&self.message), 100)),
        };
        let after =
            self.pass.as_ref().filter(|_| self.kind != Kind::WrongOutput).map(|pass| format!(" after --{pass}"));
        what + &self.whereabouts(rules).or(after).unwrap_or_default()
    }

    /// Its message is the same for all the bugs of its compiler. A log or a stored file may lack the reason.
    pub(super) fn is_bare_abort(&self) -> bool {
        self.kind == Kind::FatalError && self.message == BARE_ABORT
    }

    /// ` in mlir::foo`, or ` under mlir::foo` if the frames above that have no names.
    pub fn whereabouts(&self, rules: &Rules) -> Option<String> {
        let name = self.culprit(rules)?;
        let is_innermost = self.significant(rules).first().and_then(|frame| frame.name()) == Some(name);
        Some(format!(" {} {name}", if is_innermost { "in" } else { "under" }))
    }

    /// The frames for a person, nameless ones too, each with whether it is part of the fingerprint.
    pub fn trace(&self, rules: &Rules) -> Vec<(String, bool)> {
        let core = self.core(rules);
        self.weighed(rules).into_iter().map(|(frame, _)| (frame.to_string(), core.contains(&frame))).collect()
    }
}

/// The functions that keep coming back, in the order of their calls, from the same one whichever came first.
pub(super) fn cycle(frames: &[Frame]) -> Vec<&Frame> {
    let repeats = |frame: &&Frame| frames.iter().filter(|other| other == frame).count() >= 4;
    let Some(least) = frames.iter().filter(repeats).min() else { return Vec::new() };
    let mut cycle = Vec::new();
    for frame in frames.iter().skip_while(|frame| *frame != least).filter(repeats) {
        if !cycle.contains(&frame) {
            cycle.push(frame);
        }
    }
    cycle
}

#[cfg(test)]
pub fn sample(kind: Kind, frames: &str) -> Failure {
    Failure {
        frames: frames.split(", ").filter(|frame| !frame.is_empty()).map(Frame::parse).collect(),
        ..Failure::new(kind, "")
    }
}
