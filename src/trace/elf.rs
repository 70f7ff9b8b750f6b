//! Functions by address in an ELF file. Distribution builds are stripped, but keep `.eh_frame`, which lists every
//! function's start.

use std::ffi::CStr;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, NativeEndian, UnwindSection};
use object::read::elf::{ElfFile64, Sym, SymbolTable};
use object::{Endianness, Object, ObjectSection, ReadCache, elf};

use super::names::normalize;

type ElfFile<'a> = ElfFile64<'a, Endianness, &'a ReadCache<File>>;
type Table<'a> = SymbolTable<'a, elf::FileHeader64<Endianness>, &'a ReadCache<File>>;

struct Symbol {
    address: u64,
    size: u64,
    /// Where the name is in the file. Few are ever needed, and together they take tens of megabytes.
    name_at: u64,
}

pub struct Elf {
    file: File,
    pub build: String,
    /// It is not position-independent.
    pub has_fixed_address: bool,
    symbols: Vec<Symbol>,
    function_starts: Vec<u64>,
}

fn open(path: &Path) -> Option<File> {
    File::open(path).inspect_err(crate::support::resources::notice).ok()
}

fn parse<T>(path: &Path, read: impl FnOnce(&ElfFile) -> Option<T>) -> Option<T> {
    let cache = ReadCache::new(open(path).filter(|file| file.metadata().is_ok_and(|data| data.is_file()))?);
    read(&ElfFile::parse(&cache).ok()?)
}

fn id_of(file: &ElfFile) -> Option<String> {
    Some(file.build_id().ok()??.iter().take(4).map(|byte| format!("{byte:02x}")).collect())
}

pub fn build_id(path: &Path) -> Option<String> {
    parse(path, id_of)
}

pub fn is_elf(path: &Path) -> bool {
    let mut magic = [0; 4];
    open(path).is_some_and(|file| file.read_exact_at(&mut magic, 0).is_ok()) && magic == elf::ELFMAG
}

pub fn has_symbol_starting(path: &Path, start: &str) -> bool {
    [".dynstr", ".strtab"].into_iter().any(|names| section_has(path, names, &format!(r"\x00{}", regex::escape(start))))
}

/// Whether it has the code of a function with this normalized name, as far as its symbols tell.
pub fn defines_function(path: &Path, name: &str) -> bool {
    // Demangling is slow, and a mangled name holds the function's own as it is.
    let own = memchr::memmem::Finder::new(name.rsplit("::").next().unwrap_or(name));
    let search = |file: &ElfFile| {
        let table = fullest_table(file);
        let names = file.section_by_index(table.string_section()).ok()?.data().ok()?;
        let mut symbols = functions(file, table).filter_map(|symbol| {
            CStr::from_bytes_until_nul(names.get(symbol.st_name(file.endian()) as usize..)?).ok()?.to_str().ok()
        });
        symbols.find(|symbol| own.find(symbol.as_bytes()).is_some() && normalize(symbol).as_deref() == Some(name))?;
        Some(())
    };
    parse(path, search).is_some()
}

fn fullest_table<'a, 'b>(file: &'b ElfFile<'a>) -> &'b Table<'a> {
    Some(file.elf_symbol_table()).filter(|table| !table.is_empty()).unwrap_or(file.elf_dynamic_symbol_table())
}

fn functions<'a>(file: &ElfFile, table: &Table<'a>) -> impl Iterator<Item = &'a elf::Sym64<Endianness>> {
    let endian = file.endian();
    table.iter().filter(move |symbol| symbol.st_type() == elf::STT_FUNC && !symbol.is_undefined(endian))
}

/// Whether its constants name this source file, as they do for each assertion in it.
pub fn holds_file_name(path: &Path, name: &str) -> bool {
    section_has(path, ".rodata", &format!(r"(?-u:\b){}\x00", regex::escape(name)))
}

fn section_has(path: &Path, section: &str, pattern: &str) -> bool {
    let Ok(pattern) = regex::bytes::Regex::new(pattern) else { return false };
    parse(path, |file| Some(pattern.is_match(file.section_by_name(section)?.data().ok()?))) == Some(true)
}

impl Elf {
    pub fn open(path: &Path) -> Option<Self> {
        parse(path, |file| {
            let (endian, table) = (file.endian(), fullest_table(file));
            let names_at = file
                .section_by_index(table.string_section())
                .ok()
                .and_then(|section| section.file_range())
                .map_or(0, |range| range.0);
            let symbols = functions(file, table).map(|symbol| Symbol {
                address: symbol.st_value(endian),
                size: symbol.st_size(endian),
                name_at: names_at + u64::from(symbol.st_name(endian)),
            });
            let function_starts = indexed_starts(file).or_else(|| unindexed_starts(file)).unwrap_or_default();
            Some(Self {
                file: open(path)?,
                build: id_of(file).unwrap_or_default(),
                has_fixed_address: file.kind() == object::ObjectKind::Executable,
                symbols: symbols.collect(),
                function_starts,
            })
        })
    }

    pub fn function_start(&self, address: u64) -> Option<u64> {
        self.function_starts[..self.function_starts.partition_point(|&start| start <= address)].last().copied()
    }

    /// A reduction looks up few addresses, so a scan is cheaper than sorting.
    pub fn symbol_at(&self, address: u64) -> Option<String> {
        self.name(self.symbols.iter().find(|symbol| address.wrapping_sub(symbol.address) < symbol.size)?)
    }

    /// Where the module was loaded, from run-time addresses at which named functions start.
    pub fn load_base(&self, functions: &[(u64, &str)]) -> Option<u64> {
        const PAGE: u64 = 4096;
        let in_page = |address: u64| self.symbols.iter().filter(move |symbol| symbol.address % PAGE == address % PAGE);
        let places: Vec<Vec<&Symbol>> =
            functions.iter().take(4).map(|&(address, _)| in_page(address).collect()).collect();
        let fits = |base: u64, check_names: bool| {
            functions.iter().zip(&places).all(|(&(address, name), symbols)| {
                let word =
                    name.rsplit("::").next().filter(|word| word.chars().all(|c| c.is_alphanumeric() || c == '_'));
                let is_called =
                    |symbol: &Symbol| self.name(symbol).is_some_and(|mangled| mangled.contains(word.unwrap_or("")));
                symbols
                    .iter()
                    .any(|symbol| base.wrapping_add(symbol.address) == address && (!check_names || is_called(symbol)))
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
        let length = self.file.read_at(&mut name, symbol.name_at).ok()?;
        name.truncate(memchr::memchr(0, &name).unwrap_or(length));
        String::from_utf8(name).ok()
    }
}

fn indexed_starts(file: &ElfFile) -> Option<Vec<u64>> {
    let section = file.section_by_name(".eh_frame_hdr")?;
    let bases = BaseAddresses::default().set_eh_frame_hdr(section.address());
    let header = EhFrameHdr::new(section.data().ok()?, NativeEndian).parse(&bases, 8).ok()?;
    let table = header.table()?;
    let (mut entries, mut starts) = (table.iter(&bases), Vec::new());
    while let Some((start, _)) = entries.next().ok()? {
        starts.push(start.direct().ok()?);
    }
    Some(starts)
}

/// Static programs often have no index.
fn unindexed_starts(file: &ElfFile) -> Option<Vec<u64>> {
    let section = file.section_by_name(".eh_frame")?;
    let bases = BaseAddresses::default().set_eh_frame(section.address());
    let frames = EhFrame::new(section.data().ok()?, NativeEndian);
    let (mut entries, mut starts) = (frames.entries(&bases), Vec::new());
    while let Some(entry) = entries.next().ok()? {
        if let CieOrFde::Fde(partial) = entry {
            starts.push(partial.parse(EhFrame::cie_from_offset).ok()?.initial_address());
        }
    }
    starts.sort_unstable();
    Some(starts)
}
