//! One frame of a stack: as a trace shows it, and as fingerprints hold it.

use std::fmt;

/// What one line of a trace says.
#[derive(Clone, Debug, Default)]
pub struct RawFrame {
    pub number: Option<usize>,
    pub function: String,
    /// A path, or only a file name.
    pub module: String,
    pub source: String,
    pub address: Option<u64>,
    pub module_offset: Option<u64>,
    pub function_offset: Option<u64>,
}

/// The frames of one thread at one time, innermost first.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub thread: String,
    /// The debugger marks it as the one that stopped the program.
    pub is_culprit: bool,
    pub frames: Vec<RawFrame>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Frame {
    /// A normalized name.
    Named(String),
    /// A function without a symbol, by its start in a module of a known build.
    Function { module: String, build: String, start: u64 },
    /// Only an address is known. Loading moves all but its place in the page.
    Unknown { module: String, page_offset: u64 },
}

impl Frame {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            _ => None,
        }
    }

    /// The inverse of `Display`.
    pub fn parse(text: &str) -> Self {
        let nameless = || {
            let (place, offset) = text.strip_prefix("? ")?.rsplit_once("+0x")?;
            let offset = u64::from_str_radix(offset, 16).ok()?;
            Some(match place.rsplit_once('@') {
                Some((module, build)) => Self::Function { module: module.into(), build: build.into(), start: offset },
                None => Self::Unknown { module: place.into(), page_offset: offset },
            })
        };
        nameless().unwrap_or_else(|| Self::Named(text.to_owned()))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Function { module, build, start } => write!(f, "? {module}@{build}+{start:#x}"),
            Self::Unknown { module, page_offset } => write!(f, "? {module}+{page_offset:#x}"),
        }
    }
}
