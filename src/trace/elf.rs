//! Functions by address in an ELF file. Distribution builds are stripped, but keep `.eh_frame`, which lists every
//! function's start.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Context;
use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, EndianSlice, NativeEndian, ParsedEhFrameHdr, UnwindSection};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, ReadCache, elf};

use super::names::normalize;
use crate::support::first_where;

type Header = elf::FileHeader64<Endianness>;
type Sections<'a> = SectionTable<'a, Header, &'a ReadCache<File>>;

#[derive(Clone, Copy)]
struct Symbol {
    address: u64,
    size: u32,
    /// Where the name is in its table. Few are ever needed, and together they take tens of megabytes.
    name_at: u32,
}

pub struct Elf {
    path: PathBuf,
    file: File,
    pub build: String,
    /// It is not position-independent.
    pub has_fixed_address: bool,
    symbols: Vec<Symbol>,
    /// Where the table of names is in the file.
    names: Range<u64>,
    /// Only a function without a name needs them.
    function_starts: OnceLock<FunctionStarts>,
}

enum FunctionStarts {
    /// The address and content of `.eh_frame_hdr`. Decoding all of it would take as long as three tests.
    Indexed(u64, Vec<u8>),
    Listed(Vec<u64>),
}

fn open(path: &Path) -> Option<File> {
    File::open(path).inspect_err(crate::support::resources::notice).ok()
}

fn cached(path: &Path) -> Option<ReadCache<File>> {
    open(path).filter(|file| file.metadata().is_ok_and(|data| data.is_file())).map(ReadCache::new)
}

/// The sections alone. `object::File` also reads all symbols into memory, which takes longer than a compiler's start.
fn sections(cache: &ReadCache<File>) -> Option<(&Header, Sections<'_>)> {
    let header = Header::parse(cache).ok()?;
    Some((header, header.sections(header.endian().ok()?, cache).ok()?))
}

/// Its address and its content.
fn section<'a>(cache: &'a ReadCache<File>, name: &str) -> Option<(u64, &'a [u8])> {
    let (header, sections) = sections(cache)?;
    let endian = header.endian().ok()?;
    let (_, section) = sections.section_by_name(endian, name.as_bytes())?;
    Some((section.sh_addr(endian), section.data(endian, cache).ok()?))
}

fn id_of(cache: &ReadCache<File>) -> Option<String> {
    let (header, sections) = sections(cache)?;
    let endian = header.endian().ok()?;
    let mut notes = sections.iter().filter_map(|section| section.notes(endian, cache).ok()?).flatten().flatten();
    let id = notes.find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID)?;
    Some(id.desc().iter().take(4).map(|byte| format!("{byte:02x}")).collect())
}

pub fn build_id(path: &Path) -> Option<String> {
    id_of(&cached(path)?)
}

/// The dynamic loader that the kernel starts for this program. A static one has none.
pub fn loader(program: &Path) -> Option<PathBuf> {
    let cache = cached(program)?;
    let header = Header::parse(&cache).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, &cache).ok()?;
    let path = segments.iter().find_map(|segment| segment.interpreter(endian, &cache).ok()?)?;
    Some(OsStr::from_bytes(path).into())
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
    let search = || {
        let elf = Elf::open(path)?;
        let mut names = vec![0; usize::try_from(elf.names.end - elf.names.start).ok()?];
        elf.file.read_exact_at(&mut names, elf.names.start).ok()?;
        let mut symbols = (elf.symbols.iter())
            .filter_map(|symbol| CStr::from_bytes_until_nul(names.get(symbol.name_at as usize..)?).ok()?.to_str().ok());
        Some(symbols.any(|symbol| own.find(symbol.as_bytes()).is_some() && normalize(symbol).as_deref() == Some(name)))
    };
    search() == Some(true)
}

/// The functions in a table of symbols, read a piece at a time.
fn functions(file: &File, table: Range<u64>, endian: Endianness) -> Option<Vec<Symbol>> {
    const PIECE: u64 = 4096;
    let entry = size_of::<elf::Sym64<Endianness>>() as u64;
    let (mut functions, mut piece) = (Vec::new(), vec![elf::Sym64::<Endianness>::default(); PIECE as usize]);
    for at in table.clone().step_by((PIECE * entry) as usize) {
        let piece = &mut piece[..((table.end - at) / entry).min(PIECE) as usize];
        file.read_exact_at(object::pod::bytes_of_slice_mut(piece), at).ok()?;
        let defined = piece.iter().filter(|symbol| symbol.st_type() == elf::STT_FUNC && !symbol.is_undefined(endian));
        functions.extend(defined.map(|symbol| Symbol {
            address: symbol.st_value(endian),
            size: symbol.st_size(endian) as u32,
            name_at: symbol.st_name(endian),
        }));
    }
    Some(functions)
}

/// Whether its constants name this source file, as they do for each assertion in it. libc++ goes on with the line.
pub fn holds_file_name(path: &Path, name: &str) -> bool {
    // A name such as `optional` is a word too, so it counts only as the end of a path.
    let start = if name.contains('.') { r"(?-u:\b)" } else { "/" };
    section_has(path, ".rodata", &format!(r"{start}{}(\x00|:[0-9]+: )", regex::escape(name)))
}

pub fn holds_text(path: &Path, text: &str) -> bool {
    section_has(path, ".rodata", &regex::escape(text))
}

pub fn is_for_x86(path: &Path) -> bool {
    let machine = |cache: ReadCache<File>| {
        let header = Header::parse(&cache).ok()?;
        Some(header.e_machine(header.endian().ok()?))
    };
    cached(path).and_then(machine) == Some(elf::EM_X86_64)
}

fn section_has(path: &Path, name: &str, pattern: &str) -> bool {
    let Ok(pattern) = regex::bytes::Regex::new(pattern) else { return false };
    cached(path).is_some_and(|cache| section(&cache, name).is_some_and(|(_, bytes)| pattern.is_match(bytes)))
}

impl Elf {
    pub fn open(path: &Path) -> Option<Self> {
        let (cache, file) = (cached(path)?, open(path)?);
        let (header, sections) = sections(&cache)?;
        let endian = header.endian().ok()?;
        let of_type = |kind| sections.iter().find(|section| section.sh_type(endian) == kind);
        let table = of_type(elf::SHT_SYMTAB).or(of_type(elf::SHT_DYNSYM));
        let names = table.and_then(|table| sections.section(table.link(endian)).ok());
        let [table, names] = [table, names].map(|section| {
            let (start, size) = section.and_then(|section| section.file_range(endian)).unwrap_or_default();
            start..start.saturating_add(size)
        });
        Some(Self {
            path: path.to_owned(),
            build: id_of(&cache).unwrap_or_default(),
            has_fixed_address: header.e_type(endian) == elf::ET_EXEC,
            symbols: functions(&file, table, endian)?,
            file,
            names,
            function_starts: OnceLock::new(),
        })
    }

    pub fn function_start(&self, address: u64) -> Option<u64> {
        let read = || {
            let cache = cached(&self.path)?;
            Some(match section(&cache, ".eh_frame_hdr").filter(|(at, index)| parse_index(*at, index).is_some()) {
                Some((at, index)) => FunctionStarts::Indexed(at, index.to_vec()),
                None => FunctionStarts::Listed(unindexed_starts(&cache)?),
            })
        };
        match self.function_starts.get_or_init(|| read().unwrap_or(FunctionStarts::Listed(Vec::new()))) {
            FunctionStarts::Indexed(at, index) => indexed_start(*at, index, address),
            FunctionStarts::Listed(starts) => {
                starts[..starts.partition_point(|&start| start <= address)].last().copied()
            }
        }
    }

    /// A reduction looks up few addresses, so a scan is cheaper than sorting.
    pub fn symbol_at(&self, address: u64) -> Option<String> {
        self.name(self.symbols.iter().find(|symbol| address.wrapping_sub(symbol.address) < symbol.size.into())?)
    }

    /// Where the module was loaded, from run-time addresses at which named functions start.
    pub fn load_base(&self, functions: &[(u64, &str)]) -> Option<u64> {
        const PAGE: u64 = 4096;
        let in_page = |&(address, _): &(u64, &str)| {
            let mut symbols =
                Vec::from_iter(self.symbols.iter().copied().filter(|s| s.address % PAGE == address % PAGE));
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
        let length = self.file.read_at(&mut name, self.names.start + u64::from(symbol.name_at)).ok()?;
        name.truncate(memchr::memchr(0, &name).unwrap_or(length));
        String::from_utf8(name).ok()
    }
}

fn parse_index(at: u64, index: &[u8]) -> Option<(BaseAddresses, ParsedEhFrameHdr<EndianSlice<'_, NativeEndian>>)> {
    let bases = BaseAddresses::default().set_eh_frame_hdr(at);
    let header = EhFrameHdr::new(index, NativeEndian).parse(&bases, 8).ok()?;
    header.table().is_some().then_some((bases, header))
}

/// A binary search. That of `gimli` gives only where the function is described.
fn indexed_start(at: u64, index: &[u8], address: u64) -> Option<u64> {
    let (bases, header) = parse_index(at, index)?;
    let table = header.table()?;
    let start = |entry| table.iter(&bases).nth(entry).ok()??.0.direct().ok();
    let count = Iterator::size_hint(&table.iter(&bases)).0;
    let after = first_where(count, |entry| Ok(start(entry).context("the index is damaged")? > address)).ok()?;
    start(after.checked_sub(1)?)
}

/// Static programs often have no index.
fn unindexed_starts(cache: &ReadCache<File>) -> Option<Vec<u64>> {
    let (address, bytes) = section(cache, ".eh_frame")?;
    let bases = BaseAddresses::default().set_eh_frame(address);
    let frames = EhFrame::new(bytes, NativeEndian);
    let (mut entries, mut starts) = (frames.entries(&bases), Vec::new());
    while let Some(entry) = entries.next().ok()? {
        if let CieOrFde::Fde(partial) = entry {
            starts.push(partial.parse(EhFrame::cie_from_offset).ok()?.initial_address());
        }
    }
    starts.sort_unstable();
    Some(starts)
}
