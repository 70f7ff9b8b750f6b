//! What the library and the program that preloads it must agree on. Both compile this file.

use std::num::NonZeroU16;
use std::path::Path;

/// A request to a fork server has room for this many bytes, and for this many arguments. A longer command is spawned.
pub const LONGEST_REQUEST: usize = 1 << 18;
pub const MOST_ARGUMENTS: usize = 8190;

/// What a process can be asked to do, a letter for each.
pub mod option {
    pub const SERVE_AT_MAIN: char = 'm';
    /// Serve at the open of the watched file, which is a response file. A request's one argument is the file to open.
    pub const SERVE_AT_ARGUMENTS: char = 'a';
    /// For a child of a server before `main`: load the program anew, and so at other addresses.
    pub const RELOAD: char = 'r';
    pub const SKIP_EXIT_HANDLERS: char = 'x';
    /// Skip only those from before the input's open. The later ones flush LLVM's streams.
    pub const SKIP_EARLY_EXIT_HANDLERS: char = 'e';
    pub const END_AT_OUTPUT: char = 'o';
    pub const FORGIVING_HEAP: char = 'f';
    pub const GUARDED_HEAP: char = 'g';
    /// With a number after it: the guarded heap keeps the stack of each `free` of a block of that size. For all blocks
    /// that would take five times as long.
    pub const TRACE_FREES: char = 't';
    /// With a number after it: the guarded heap ends each block of that size right at its inaccessible page. Such a
    /// block is less aligned than a compiler may assume, so this is only for one that is known to overflow.
    pub const FLUSH: char = 'l';
    /// With the number of a `Spared` after it, and as often as there are such.
    pub const SPARE: char = 's';
}

/// The blocks of one misuse, which is to do no harm on any heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spared {
    pub size: usize,
    /// A hash of the stack of their `free`, which is then ignored. Without it they get room to overflow.
    pub site: Option<NonZeroU16>,
}

impl From<Spared> for usize {
    fn from(spared: Spared) -> Self {
        (spared.size << u16::BITS) | usize::from(spared.site.map_or(0, NonZeroU16::get))
    }
}

impl From<usize> for Spared {
    fn from(number: usize) -> Self {
        Self { size: number >> u16::BITS, site: NonZeroU16::new(number as u16) }
    }
}

/// Written to stderr when a report cannot be, so that missing frames do not pass for another failure.
pub const CANNOT_REPORT: &str = "mlir-crash: the report of this run cannot be written\n";

/// Written to the report when a confined compiler is refused a write.
pub const DENIED: &str = "mlir-crash: confinement has denied a write\n";
/// Written to the report when the guarded heap serves its first block, and when it first leaves one unguarded.
pub const GUARDED: &str = "guarded\n";
pub const UNGUARDED: &str = "not all guarded\n";
/// Ends the list of a compiler's mappings if the library has confined it.
pub const IS_CONFINED: &str = "confined\n";

/// The file or folder with the programs that were installed with this one. `program` has no links in it.
pub fn installation(program: &Path) -> &Path {
    let is_shared = |folder: &Path| {
        ["/", "/bin", "/usr/bin", "/usr/local/bin", "/tmp"].map(Path::new).contains(&folder)
            || folder.ends_with(".local/bin")
    };
    program.parent().filter(|folder| !is_shared(folder)).unwrap_or(program)
}
