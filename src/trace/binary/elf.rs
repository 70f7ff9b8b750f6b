//! ELF files. Distribution builds are stripped, but keep `.eh_frame`, which lists every function's start.

use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gimli::{BaseAddresses, CieOrFde, EhFrame, EhFrameHdr, EndianSlice, NativeEndian, ParsedEhFrameHdr, UnwindSection};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, ReadCache, elf};

use super::image::{FunctionStarts, Image, Symbol, SymbolTable, cached, open, short_id};
use crate::support::first_where;

type Header = elf::FileHeader64<Endianness>;

/// This has the sections alone. `object::File` also reads all symbols into memory, which takes longer than a
/// compiler's start.
pub struct Elf<'a> {
    path: &'a Path,
    cache: &'a ReadCache<File>,
    header: &'a Header,
    endian: Endianness,
    sections: SectionTable<'a, Header, &'a ReadCache<File>>,
}

impl<'a> Elf<'a> {
    pub fn parse(path: &'a Path, cache: &'a ReadCache<File>) -> Option<Self> {
        let header = Header::parse(cache).ok()?;
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, cache).ok()?;
        Some(Self { path, cache, header, endian, sections })
    }

    /// Its address and its content.
    fn section(&self, name: &str) -> Option<(u64, &'a [u8])> {
        let (_, section) = self.sections.section_by_name(self.endian, name.as_bytes())?;
        Some((section.sh_addr(self.endian), section.data(self.endian, self.cache).ok()?))
    }

    /// Static programs often have no index.
    fn unindexed_starts(&self) -> Option<Vec<u64>> {
        let (address, bytes) = self.section(".eh_frame")?;
        let bases = BaseAddresses::default().set_eh_frame(address);
        let frames = EhFrame::new(bytes, NativeEndian);
        let mut entries = frames.entries(&bases);
        let mut starts = Vec::new();
        while let Some(entry) = entries.next().ok()? {
            if let CieOrFde::Fde(partial) = entry {
                starts.push(partial.parse(EhFrame::cie_from_offset).ok()?.initial_address());
            }
        }
        starts.sort_unstable();
        Some(starts)
    }
}

impl Image for Elf<'_> {
    fn build_id(&self) -> Option<String> {
        let endian = self.endian;
        let notes = self.sections.iter().filter_map(|section| section.notes(endian, self.cache).ok()?);
        let mut notes = notes.flatten().flatten();
        let id = notes.find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID)?;
        Some(short_id(id.desc()))
    }

    fn is_for_x86(&self) -> bool {
        self.header.e_machine(self.endian) == elf::EM_X86_64
    }

    fn constants(&self) -> Vec<&[u8]> {
        Vec::from_iter(self.section(".rodata").map(|(_, bytes)| bytes))
    }

    fn has_symbol_starting(&self, start: &str) -> bool {
        let wanted = format!("\0{start}");
        let mut tables = [".dynstr", ".strtab"].into_iter().filter_map(|name| self.section(name));
        tables.any(|(_, names)| memchr::memmem::find(names, wanted.as_bytes()).is_some())
    }

    fn symbol_table(&self) -> Option<SymbolTable> {
        let endian = self.endian;
        let of_type = |kind| self.sections.iter().find(|section| section.sh_type(endian) == kind);
        let table = of_type(elf::SHT_SYMTAB).or(of_type(elf::SHT_DYNSYM));
        let names = table.and_then(|table| self.sections.section(table.link(endian)).ok());
        let [table, names] = [table, names].map(|section| {
            let (start, size) = section.and_then(|section| section.file_range(endian)).unwrap_or_default();
            start..start.saturating_add(size)
        });
        let functions = functions(&open(self.path)?, table, endian)?;
        Some(SymbolTable { functions, names, has_fixed_address: self.header.e_type(endian) == elf::ET_EXEC })
    }

    fn function_starts(&self) -> Option<Box<dyn FunctionStarts>> {
        let index = self.section(".eh_frame_hdr").map(|(address, bytes)| Index { address, bytes: bytes.to_vec() });
        match index.filter(|index| index.parse().is_some()) {
            Some(index) => Some(Box::new(index)),
            None => Some(Box::new(self.unindexed_starts()?)),
        }
    }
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

/// The section `.eh_frame_hdr`. Decoding all of it would take as long as three tests.
struct Index {
    address: u64,
    bytes: Vec<u8>,
}

impl Index {
    fn parse(&self) -> Option<(BaseAddresses, ParsedEhFrameHdr<EndianSlice<'_, NativeEndian>>)> {
        let bases = BaseAddresses::default().set_eh_frame_hdr(self.address);
        let header = EhFrameHdr::new(&self.bytes, NativeEndian).parse(&bases, 8).ok()?;
        header.table().is_some().then_some((bases, header))
    }
}

impl FunctionStarts for Index {
    /// This is a binary search. That of `gimli` gives only where the function is described.
    fn before(&self, address: u64) -> Option<u64> {
        let (bases, header) = self.parse()?;
        let table = header.table()?;
        let start = |entry| table.iter(&bases).nth(entry).ok()??.0.direct().ok();
        let count = Iterator::size_hint(&table.iter(&bases)).0;
        let after = first_where(count, |entry| Ok(start(entry).context("the index is damaged")? > address)).ok()?;
        start(after.checked_sub(1)?)
    }
}
