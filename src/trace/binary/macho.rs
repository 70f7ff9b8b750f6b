//! Mach-O files, as macOS has them.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::macho::{FatArch, LoadCommandData, LoadCommandVariant, MachOFatFile32, MachOFile64, Nlist};
use object::{
    Architecture, Endianness, Object, ObjectSection, ObjectSegment, ObjectSymbol, ReadCache, ReadCacheRange, ReadRef,
    SymbolKind,
};

use super::image::{FunctionStarts, Image, Symbol, SymbolTable, cached, short_id};

const OUR_ARCHITECTURE: Architecture =
    if cfg!(target_arch = "aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };

pub struct MachO<'a> {
    file: MachOFile64<'a, Endianness, ReadCacheRange<'a, File>>,
    /// Where this slice of a universal binary begins. The offsets in it count from there.
    offset: u64,
}

impl<'a> MachO<'a> {
    pub fn parse(cache: &'a ReadCache<File>) -> Option<Self> {
        let (offset, size) = match MachOFatFile32::parse(cache) {
            Ok(universal) => {
                let slices = universal.arches();
                let ours = slices.iter().find(|slice| slice.architecture() == OUR_ARCHITECTURE);
                ours.or(slices.first())?.file_range()
            }
            Err(_) => (0, cache.len().ok()?),
        };
        Some(Self { file: MachOFile64::parse(cache.range(offset, size)).ok()?, offset })
    }

    fn load_commands(&self) -> impl Iterator<Item = LoadCommandData<'a, Endianness>> {
        self.file.macho_load_commands().into_iter().flatten().flatten()
    }

    fn starts(&self) -> Option<Vec<u64>> {
        let text = self.file.segments().find(|segment| segment.name() == Ok(Some("__TEXT")))?;
        let mut tables = self.load_commands().filter_map(|command| match command.variant().ok()? {
            LoadCommandVariant::LinkeditData(table) => Some(table),
            _ => None,
        });
        let starts = tables
            .find_map(|table| table.function_starts(self.file.endian(), self.file.data(), text.address()).ok())?;
        starts.collect::<Result<_, _>>().ok()
    }

    /// The install names of the libraries that it links to, and its own run paths.
    fn links(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let mut libraries = Vec::new();
        let mut run_paths = Vec::new();
        for command in self.load_commands() {
            let path = |text| command.string(self.file.endian(), text).map(|text| OsStr::from_bytes(text).into());
            match command.variant() {
                Ok(LoadCommandVariant::Dylib(link)) => libraries.extend(path(link.dylib.name)),
                Ok(LoadCommandVariant::Rpath(folder)) => run_paths.extend(path(folder.path)),
                _ => {}
            }
        }
        (libraries, run_paths)
    }
}

impl Image for MachO<'_> {
    fn build_id(&self) -> Option<String> {
        Some(short_id(&self.file.mach_uuid().ok()??))
    }

    fn is_for_x86(&self) -> bool {
        self.file.architecture() == Architecture::X86_64
    }

    fn constants(&self) -> Vec<&[u8]> {
        let sections = self.file.sections().filter(|section| matches!(section.name(), Ok("__cstring" | "__const")));
        sections.filter_map(|section| section.data().ok()).collect()
    }

    fn has_symbol_starting(&self, start: &str) -> bool {
        let wanted = format!("_{start}");
        let names = self.load_commands().find_map(|command| command.symtab().ok()?).and_then(|table| {
            let endian = self.file.endian();
            self.file.data().read_bytes_at(table.stroff.get(endian).into(), table.strsize.get(endian).into()).ok()
        });
        names.is_some_and(|names| names.split(|&byte| byte == 0).any(|name| name.starts_with(wanted.as_bytes())))
    }

    fn symbol_table(&self) -> Option<SymbolTable> {
        let endian = self.file.endian();
        let table = self.load_commands().find_map(|command| command.symtab().ok()?)?;
        let names_start = self.offset + u64::from(table.stroff.get(endian));
        let names = names_start..names_start + u64::from(table.strsize.get(endian));

        // A symbol has no size here, so a function ends where the next one starts.
        let code = || self.file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let mut starts = self.starts().unwrap_or_else(|| code().map(|symbol| symbol.address()).collect());
        let text = self.file.section_by_name("__text")?;
        starts.push(text.address().saturating_add(text.size()));
        starts.sort_unstable();
        starts.dedup();
        let function = |symbol: object::read::macho::MachOSymbol64<_, _>| {
            let index = starts.binary_search(&symbol.address()).ok()?;
            let size = starts.get(index + 1)?.saturating_sub(symbol.address()) as u32;
            // Each name has an underscore before it.
            let name_at = symbol.macho_symbol().n_strx(endian).checked_add(1)?;
            Some(Symbol { address: symbol.address(), size, name_at })
        };
        Some(SymbolTable { functions: code().filter_map(function).collect(), names, has_fixed_address: false })
    }

    fn function_starts(&self) -> Option<Box<dyn FunctionStarts>> {
        Some(Box::new(self.starts()?))
    }
}

/// The libraries that dyld would load for a program, which looks in `first_folders` before all else. Those of the system
/// are in its shared cache and have no file, so they are left out.
pub fn dylibs(program: &Path, first_folders: &[PathBuf]) -> Vec<PathBuf> {
    let Ok(program) = program.canonicalize() else { return Vec::new() };
    let mut found = Vec::new();
    // A library is also looked for in the run paths of the files through which it was reached.
    let mut pending = vec![(program.clone(), Vec::new())];
    while let Some((loader, inherited)) = pending.pop() {
        let Some((libraries, own)) = cached(&loader).and_then(|cache| Some(MachO::parse(&cache)?.links())) else {
            continue;
        };
        let expand = |path: &PathBuf| {
            let from = |start, file: &Path| Some(file.parent()?.join(path.strip_prefix(start).ok()?));
            from("@loader_path", &loader).or(from("@executable_path", &program)).unwrap_or(path.clone())
        };
        let run_paths = Vec::from_iter(own.iter().map(expand).chain(inherited));
        for library in &libraries {
            let name = library.file_name().unwrap_or_default();
            let mut places = Vec::from_iter(first_folders.iter().map(|folder| folder.join(name)));
            match library.strip_prefix("@rpath") {
                Ok(rest) => places.extend(run_paths.iter().map(|folder| folder.join(rest))),
                Err(_) => places.push(expand(library)),
            }
            let path = places.iter().find_map(|place| place.canonicalize().ok());
            if let Some(path) = path.filter(|path| !found.contains(path)) {
                found.push(path.clone());
                pending.push((path, run_paths.clone()));
            }
        }
    }
    found
}
