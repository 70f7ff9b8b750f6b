//! Bytes to text and back. Fuzzers write any bytes, and a byte can be what crashes the parser, so none is lost.

use std::borrow::Cow;

/// A byte that is not UTF-8 is held as the private-use character this far above it.
const ESCAPES: u32 = 0x10_FF00;
const ESCAPE_PREFIX: &[u8] = b"\xF4\x8F";

fn escaped_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(ESCAPES).map(|byte| byte as u8)
}

/// The inverse of `to_bytes`.
pub fn to_text(bytes: &[u8]) -> Cow<'_, str> {
    if let (Ok(text), None) = (str::from_utf8(bytes), memchr::memmem::find(bytes, ESCAPE_PREFIX)) {
        return text.into();
    }
    let escape = |&byte: &u8| char::from_u32(ESCAPES + u32::from(byte));
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text.into()
}

pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if memchr::memmem::find(text.as_bytes(), ESCAPE_PREFIX).is_none() {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}

/// The text that a person meant, from a file as an editor, a browser or a terminal saved it.
pub fn tidy(bytes: &[u8]) -> Cow<'_, str> {
    let text = match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => encoding.decode(bytes).0,
        _ => to_text(bytes),
    };
    if text.is_ascii() && memchr::memchr2(b'\r', b'\x1b', text.as_bytes()).is_none() {
        return text;
    }
    let plain = |character| match character {
        '\r' => Some('\n'),
        '\u{FEFF}' | '\u{200B}'..='\u{200F}' | '\u{2060}' | '\u{AD}' => None,
        '\u{A0}' | '\u{2000}'..='\u{200A}' | '\u{202F}' | '\u{3000}' => Some(' '),
        other => Some(other),
    };
    let text = text.replace("\r\n", "\n");
    anstream::adapter::strip_str(&text).flat_map(str::chars).filter_map(plain).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn saved_forms_give_the_same_text() {
        let utf16: Vec<u8> = "\u{FEFF}a b\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [&utf16, "\u{FEFF}a\u{A0}b\u{200B}\r\n".as_bytes(), b"a b\r", b"\x1b[1;31ma\x1b[0m b\n"] {
            assert_eq!(tidy(saved), "a b\n");
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded())]
        #[test]
        fn no_byte_is_lost(bytes in prop::collection::vec(prop::sample::select(&b"a\0\xF4\x8F\xBE\x80\xC3\xFF"[..]), 0..12)) {
            prop_assert_eq!(to_bytes(&to_text(&bytes)).into_owned(), bytes);
        }
    }
}
