//! Raw frames to frames: names and function starts from the modules on this machine, and no machinery.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::binary::Functions;
use super::frame::{Frame, RawFrame};
use super::names::normalize;
use super::rules::{is_reporter, is_runtime};
use crate::support::{file_name, lock};

/// Without symbols LLVM names the nearest export, however far away. No real function is this long.
const LONGEST_FUNCTION: u64 = 200_000;
/// LLVM's signal handler and the C library's trampoline take up no more than this.
const HANDLER_FRAMES: usize = 6;

struct Module {
    path: PathBuf,
    functions: OnceLock<Option<Functions>>,
    frames: Mutex<HashMap<u64, Frame>>,
}

/// The modules of one compiler, by each name under which a trace has shown them or may.
#[derive(Default)]
pub struct Symbols {
    modules: Mutex<BTreeMap<String, Arc<Module>>>,
}

impl Module {
    fn functions(&self) -> Option<&Functions> {
        self.functions.get_or_init(|| Functions::of(&self.path)).as_ref()
    }

    fn starts_function(&self, offset: u64) -> bool {
        self.functions().is_some_and(|functions| functions.function_start(offset) == Some(offset))
    }

    fn frame(&self, offset: u64) -> Option<Frame> {
        if let Some(known) = lock(&self.frames).get(&offset) {
            return Some(known.clone());
        }
        let functions = self.functions()?;
        let frame = match functions.symbol_at(offset).and_then(|symbol| normalize(&symbol)) {
            Some(name) => Frame::Named(name),
            None => {
                // A link's name varies with how the program was called.
                let real = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
                let module = file_name(&real.to_string_lossy()).to_owned();
                Frame::Function { module, build: functions.build.clone(), start: functions.function_start(offset)? }
            }
        };
        lock(&self.frames).insert(offset, frame.clone());
        Some(frame)
    }
}

/// Where a stack comes from, which decides what can be believed of it.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Our own handler: exact paths, and addresses inside the call instruction.
    Probe,
    /// A run on this machine.
    Run,
    /// A log, whose paths may hold another build here.
    Log,
}

impl Symbols {
    /// Tells of a module that a trace may call by the file name of `name`.
    pub fn add(&self, name: &str, path: &Path) {
        let module = self.at(&path.to_string_lossy());
        lock(&self.modules).entry(file_name(name).to_owned()).or_insert(module);
    }

    fn at(&self, path: &str) -> Arc<Module> {
        let module = || Arc::new(Module { path: path.into(), functions: OnceLock::new(), frames: Mutex::default() });
        lock(&self.modules).entry(path.to_owned()).or_insert_with(module).clone()
    }

    fn module(&self, name: &str) -> Option<Arc<Module>> {
        if name.contains('/') {
            return Some(self.at(name));
        }
        // A wrapper script has the name of the program behind it, and is no binary.
        let is_called = |(known, _): &(&String, &Arc<Module>)| file_name(known) == name;
        let candidates: Vec<Arc<Module>> =
            lock(&self.modules).iter().filter(is_called).map(|(_, module)| module.clone()).collect();
        candidates.into_iter().find(|module| module.functions().is_some())
    }

    /// The frames of the program's own code, innermost first.
    pub fn resolve(&self, raw: &[RawFrame], source: Source) -> Vec<Frame> {
        let mut bases = HashMap::new();
        let mut frames: Vec<(Frame, bool)> = Vec::new();
        for (index, frame) in raw.iter().enumerate() {
            let named = own_name(frame);
            if is_runtime(frame, named.as_deref()) {
                frames.push((Frame::Named(named.unwrap_or_default()), true));
                continue;
            }
            let mut place = || {
                let module = self.module(&frame.module)?;
                let base = *bases
                    .entry(frame.module.as_str())
                    .or_insert_with(|| load_base(&module, raw, &frame.module, source));
                let offset =
                    frame.module_offset.filter(|_| base.is_some()).or_else(|| frame.address?.checked_sub(base?))?;
                Some((module, offset))
            };
            // After a call that never returns, the return address can be the first byte of the next function, and
            // LLVM prints that one's name. The call itself is one byte back.
            let is_return = source != Source::Probe && !is_where_it_stopped(raw, index);
            let starts_function = match (frame.function_offset, frame.module_offset) {
                (Some(offset), _) => offset == 0,
                (None, Some(_)) if is_return => place().is_some_and(|(module, offset)| module.starts_function(offset)),
                (None, _) => false,
            };
            let named = named.filter(|_| !(is_return && starts_function));
            let looked_up =
                || place().and_then(|(module, offset)| module.frame(offset.saturating_sub(is_return.into())));
            let resolved = named.map(Frame::Named).or_else(looked_up).unwrap_or_else(|| {
                let page_offset = frame.module_offset.or(frame.address).unwrap_or(0) % 4096;
                Frame::Unknown { module: file_name(&frame.module).to_owned(), page_offset }
            });
            let is_runtime = is_runtime(frame, resolved.name());
            frames.push((resolved, is_runtime));
        }
        let start = machinery_end(raw, &frames, source);
        frames.into_iter().skip(start).filter(|(_, is_runtime)| !is_runtime).map(|(frame, _)| frame).collect()
    }
}

/// Whether a frame's address is that of the instruction that was running, and no return address: it is the first
/// of its stack, or the first after the signal trampoline.
fn is_where_it_stopped(raw: &[RawFrame], index: usize) -> bool {
    let is_trampoline = |frame: &RawFrame| matches!(frame.function.as_str(), "__restore_rt" | "_sigtramp");
    let handler = &raw[..raw.len().min(HANDLER_FRAMES)];
    let first_of_runtime = || handler.iter().position(|frame| is_runtime(frame, None)).filter(|&at| at > 0);
    index == 0 || handler.iter().position(is_trampoline).or_else(first_of_runtime) == Some(index - 1)
}

fn own_name(frame: &RawFrame) -> Option<String> {
    normalize(&frame.function).filter(|_| frame.function_offset.is_none_or(|offset| offset < LONGEST_FUNCTION))
}

/// `None` if the trace's addresses cannot be tied to the file, or its names show it to be of another build.
fn load_base(module: &Module, raw: &[RawFrame], name: &str, source: Source) -> Option<u64> {
    let own: Vec<&RawFrame> = raw.iter().filter(|frame| frame.module == name).collect();
    if own.iter().any(|frame| frame.module_offset.is_some()) {
        let agrees = |frame: &&RawFrame| {
            let (name, offset) = (own_name(frame)?, frame.module_offset?);
            Some(
                [offset, offset.saturating_sub(1)]
                    .iter()
                    .any(|&at| module.frame(at).is_some_and(|frame| frame.name() == Some(&name))),
            )
        };
        return (source != Source::Log || own.iter().find_map(agrees) == Some(true)).then_some(0);
    }
    let start =
        |frame: &&RawFrame| Some((frame.address?.checked_sub(frame.function_offset?)?, normalize(&frame.function)?));
    let mut named: Vec<(u64, String)> = own.iter().filter_map(start).collect();
    named.dedup();
    if source == Source::Run && module.functions()?.has_fixed_address() {
        return Some(0);
    }
    module.functions()?.load_base(&named.iter().map(|(address, name)| (*address, name.as_str())).collect::<Vec<_>>())
}

/// The index of the first frame that is not about reporting the failure.
fn machinery_end(raw: &[RawFrame], frames: &[(Frame, bool)], source: Source) -> usize {
    const MACHINERY_FRAMES: usize = 32;
    let after_reporter = frames
        .iter()
        .take(MACHINERY_FRAMES)
        .rposition(|(frame, _)| frame.name().is_some_and(is_reporter))
        .map_or(0, |at| at + 1);
    // LLVM's handler may have no name. It ends at the C library's signal trampoline.
    let first = frames.first().and_then(|(frame, _)| frame.name());
    let is_unsymbolized = raw.first().is_some_and(|frame| {
        frame.number.is_some() && frame.module_offset.is_none() && frame.function_offset.is_some()
    });
    let starts_in_handler = source != Source::Probe
        && first.map_or(is_unsymbolized || source == Source::Run, |name| name.starts_with("llvm::sys::"));
    let has_named_trampoline =
        frames.iter().take(HANDLER_FRAMES).any(|(frame, _)| matches!(frame.name(), Some("__restore_rt" | "_sigtramp")));
    let trampoline = frames
        .iter()
        .take(HANDLER_FRAMES)
        .position(|(_, is_runtime)| *is_runtime)
        .filter(|_| starts_in_handler && !has_named_trampoline);
    match trampoline {
        Some(at) => after_reporter.max(at + 1),
        // The dump stopped inside the handler.
        None if starts_in_handler
            && frames.len() <= 4
            && frames[after_reporter..].iter().all(|(frame, _)| frame.name().is_none()) =>
        {
            frames.len()
        }
        None => after_reporter,
    }
}
