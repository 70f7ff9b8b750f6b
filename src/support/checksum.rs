//! A checksum in a comment of each file that we write. It tells our own output from what a person has written or edited.

use xxhash_rust::xxh3::Xxh3Default;

pub const MARKER: &str = "mlir-crash-checksum: ";
const DIGITS: usize = 8;

fn digits(before: &[u8], after: &[u8]) -> String {
    let mut hasher = Xxh3Default::new();
    hasher.update(before);
    hasher.update(after);
    format!("{:08x}", hasher.digest() as u32)
}

/// The whole text. `before` ends with the start of a comment, and `after` begins with the end of that comment.
pub fn between(before: &str, after: &str) -> String {
    let digits = digits(&super::encoding::to_bytes(before), &super::encoding::to_bytes(after));
    [before, MARKER, &digits, after].concat()
}

/// For Markdown and XML.
pub fn appended(text: &str) -> String {
    between(&format!("{}\n\n<!-- ", text.trim_end()), " -->\n")
}

/// Whether the file is as we wrote it. `None` if it has no checksum.
pub fn holds(file: &[u8]) -> Option<bool> {
    let first = memchr::memmem::find(file, MARKER.as_bytes())?;
    let last = memchr::memmem::rfind(file, MARKER.as_bytes())?;
    let holds_at = |at: usize| {
        let found = file[at + MARKER.len()..].split_at_checked(DIGITS);
        found.is_some_and(|(own, after)| own == digits(&file[..at], after).as_bytes())
    };
    Some(holds_at(first) || holds_at(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_shows() {
        let file = between("// RUN: x\n// ", "\nir\n");
        assert_eq!(holds(file.as_bytes()), Some(true));
        assert_eq!(holds(appended(&file).as_bytes()), Some(true));
        for edited in [file.replace("ir\n", "other\n"), format!("{file}more"), format!("more{file}")] {
            assert_eq!(holds(edited.as_bytes()), Some(false));
        }
        assert_eq!(holds(b"ir\n"), None);
    }
}
