//! What we need of a program or a library, in terms that hold for each file format.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use object::ReadCache;

/// The file of a program or a library.
pub trait Image {
    /// The first four bytes of the identifier that the linker gave it.
    fn build_id(&self) -> Option<String>;

    fn is_for_x86(&self) -> bool;

    /// The sections that hold its string literals.
    fn constants(&self) -> Vec<&[u8]>;

    /// Whether it defines or imports a symbol whose name, as C or C++ would mangle it, begins so.
    fn has_symbol_starting(&self, start: &str) -> bool;

    fn symbol_table(&self) -> Option<SymbolTable>;

    /// These are known for stripped files too.
    fn function_starts(&self) -> Option<Box<dyn FunctionStarts>>;
}

pub struct SymbolTable {
    pub functions: Vec<Symbol>,
    /// Where the table of names is in the file.
    pub names: Range<u64>,
    /// The file is not position-independent.
    pub has_fixed_address: bool,
}

#[derive(Clone, Copy)]
pub struct Symbol {
    pub address: u64,
    pub size: u32,
    /// Where the name is in its table. Few are ever needed, and together they take tens of megabytes.
    pub name_at: u32,
}

pub trait FunctionStarts: Send + Sync {
    /// The start of the function that holds this address.
    fn before(&self, address: u64) -> Option<u64>;
}

/// The starts are in ascending order.
impl FunctionStarts for Vec<u64> {
    fn before(&self, address: u64) -> Option<u64> {
        self[..self.partition_point(|&start| start <= address)].last().copied()
    }
}

pub fn open(path: &Path) -> Option<File> {
    File::open(path).inspect_err(crate::support::resources::notice).ok()
}

pub fn cached(path: &Path) -> Option<ReadCache<File>> {
    // Opening a named pipe would block.
    if !path.is_file() {
        return None;
    }
    open(path).map(ReadCache::new)
}

pub fn short_id(id: &[u8]) -> String {
    id.iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}
