//! Who may read a file, so that what we make of it is shown to no one else.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::files::folder_of;

/// Permission bits, which the user's umask may lower further.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode(pub u32);

const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;

impl Mode {
    pub const ANYONE: Self = Self(0o666);

    /// The most that a copy of `source` at `copy` may allow. A private folder on the way to `source` counts too, unless
    /// the copy is in that folder as well.
    pub fn for_copy(source: &Path, copy: &Path) -> Self {
        let Ok(source) = source.canonicalize() else { return Self::ANYONE };
        let Some(file) = fs::metadata(&source).ok().filter(fs::Metadata::is_file) else { return Self::ANYONE };
        let place = folder_of(copy).ancestors().find_map(|folder| folder.canonicalize().ok());
        let place = place.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        let folders = source.ancestors().skip(1).take_while(|folder| !place.starts_with(folder));
        let folders = folders.filter_map(|folder| fs::metadata(folder).ok());

        let mut mode = Self::ANYONE.0;
        // A file takes the right to read it, and a folder the right to enter it.
        for (metadata, right) in [(file, 0o4)].into_iter().chain(folders.map(|folder| (folder, 0o1))) {
            let others_may = metadata.mode() & right != 0;
            let our_group_may =
                metadata.gid() == nix::unistd::getegid().as_raw() && metadata.mode() & (right << 3) != 0;
            if !others_may {
                mode &= if our_group_may { !OTHERS } else { !(GROUP | OTHERS) };
            }
        }
        Self(mode)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn lets_others_read(self) -> bool {
        self.0 & 0o004 != 0
    }

    /// Whoever may read it may run it too.
    pub fn executable(self) -> Self {
        Self(self.0 | (self.0 & 0o444) >> 2)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_private_file_or_folder_makes_a_private_copy() {
        let scratch = tempfile::tempdir().unwrap();
        let inner = scratch.path().join("inner");
        let source = inner.join("source");
        fs::create_dir(&inner).unwrap();
        fs::write(&source, "").unwrap();
        let cases = [(0o755, 0o644, 0o666), (0o755, 0o640, 0o660), (0o755, 0o600, 0o600), (0o700, 0o644, 0o600)];
        for (folder, file, wanted) in cases {
            fs::set_permissions(&inner, PermissionsExt::from_mode(folder)).unwrap();
            fs::set_permissions(&source, PermissionsExt::from_mode(file)).unwrap();
            assert_eq!(Mode::for_copy(&source, &scratch.path().join("new/copy")), Mode(wanted));
        }
        assert_eq!(Mode::for_copy(&source, &inner.join("copy")), Mode::ANYONE);
    }
}
