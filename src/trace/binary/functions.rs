//! The functions of one program or library, by address and by name.

use std::ffi::CStr;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::formats::read;
use super::image::{FunctionStarts, Symbol, SymbolTable, open};
use crate::trace::names::normalize;

pub struct Functions {
    path: PathBuf,
    file: File,
    pub build: String,
    table: SymbolTable,
    /// Only a function without a name needs them.
    starts: OnceLock<Option<Box<dyn FunctionStarts>>>,
}

impl Functions {
    pub fn of(path: &Path) -> Option<Self> {
        let (build, table) = read(path, |image| Some((image.build_id().unwrap_or_default(), image.symbol_table()?)))??;
        Some(Self { path: path.to_owned(), file: open(path)?, build, table, starts: OnceLock::new() })
    }

    pub fn has_fixed_address(&self) -> bool {
        self.table.has_fixed_address
    }

    pub fn function_start(&self, address: u64) -> Option<u64> {
        let starts = self.starts.get_or_init(|| read(&self.path, |image| image.function_starts())?);
        starts.as_ref()?.before(address)
    }

    /// Whether one of them has this normalized name.
    pub fn has(&self, name: &str) -> bool {
        let mut names = vec![0; (self.table.names.end - self.table.names.start) as usize];
        if self.file.read_exact_at(&mut names, self.table.names.start).is_err() {
            return false;
        }
        // Demangling is slow, and a mangled name holds the function's own as it is.
        let own = memchr::memmem::Finder::new(name.rsplit("::").next().unwrap_or(name));
        let mut symbols = (self.table.functions.iter())
            .filter_map(|symbol| CStr::from_bytes_until_nul(names.get(symbol.name_at as usize..)?).ok()?.to_str().ok());
        symbols.any(|symbol| own.find(symbol.as_bytes()).is_some() && normalize(symbol).as_deref() == Some(name))
    }

    /// A reduction looks up few addresses, so a scan is cheaper than sorting.
    pub fn symbol_at(&self, address: u64) -> Option<String> {
        self.name(self.table.functions.iter().find(|symbol| address.wrapping_sub(symbol.address) < symbol.size.into())?)
    }

    /// Where the module was loaded, from run-time addresses at which named functions start.
    pub fn load_base(&self, functions: &[(u64, &str)]) -> Option<u64> {
        const PAGE: u64 = 4096;
        let in_page = |&(address, _): &(u64, &str)| {
            let mut symbols =
                Vec::from_iter(self.table.functions.iter().copied().filter(|s| s.address % PAGE == address % PAGE));
            symbols.sort_unstable_by_key(|symbol| symbol.address);
            symbols
        };
        let places: Vec<Vec<Symbol>> = functions.iter().take(4).map(in_page).collect();
        let fits = |base: u64, check_names: bool| {
            functions.iter().zip(&places).all(|(&(address, name), symbols)| {
                let word =
                    name.rsplit("::").next().filter(|word| word.chars().all(|c| c.is_alphanumeric() || c == '_'));
                let is_called =
                    |symbol: &Symbol| self.name(symbol).is_some_and(|mangled| mangled.contains(word.unwrap_or("")));
                let wanted = address.wrapping_sub(base);
                let from_there = &symbols[symbols.partition_point(|symbol| symbol.address < wanted)..];
                let mut there = from_there.iter().take_while(|symbol| symbol.address == wanted);
                there.any(|symbol| !check_names || is_called(symbol))
            })
        };
        let mut bases: Vec<u64> =
            places.first()?.iter().filter_map(|symbol| functions[0].0.checked_sub(symbol.address)).collect();
        bases.sort_unstable();
        bases.dedup();
        bases.retain(|&base| fits(base, false) && fits(base, true));
        (bases.len() == 1).then(|| bases[0])
    }

    fn name(&self, symbol: &Symbol) -> Option<String> {
        let mut name = vec![0; 8192];
        let length = self.file.read_at(&mut name, self.table.names.start + u64::from(symbol.name_at)).ok()?;
        name.truncate(memchr::memchr(0, &name).unwrap_or(length));
        String::from_utf8(name).ok()
    }
}
