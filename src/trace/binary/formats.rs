//! Tells the file formats apart.

use std::path::Path;

use object::FileKind;

use super::elf::Elf;
use super::image::{Image, cached};
use super::macho::MachO;

/// Whether the file is machine code, and no script.
pub fn is_binary(path: &Path) -> bool {
    use FileKind::{Elf32, Elf64, MachO64, MachOFat32};
    cached(path).is_some_and(|cache| matches!(FileKind::parse(&cache), Ok(Elf32 | Elf64 | MachO64 | MachOFat32)))
}

/// Asks a question of a program or a library. There is no answer for any other file.
pub fn read<T>(path: &Path, question: impl FnOnce(&dyn Image) -> T) -> Option<T> {
    let cache = cached(path)?;
    match Elf::parse(path, &cache) {
        Some(elf) => Some(question(&elf)),
        None => MachO::parse(&cache).map(|macho| question(&macho)),
    }
}
