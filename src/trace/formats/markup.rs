//! What LLVM 18 and later print under `LLVM_ENABLE_SYMBOLIZER_MARKUP`. It names no function, and so takes much less
//! time than the trace that does:
//!
//! ```text
//! {{{module:ID:PATH:elf:BUILD-ID}}}
//! {{{mmap:ADDRESS:SIZE:load:ID:PERMISSIONS:OFFSET}}}
//! {{{bt:NUMBER:ADDRESS}}}
//! ```

use super::line::hex;
use crate::trace::frame::RawFrame;

/// The frames, up to the first that is in no module or could be in two. LLVM prints only 32 bits of each address.
pub fn frames(text: &str) -> Vec<RawFrame> {
    let elements = |name: &'static str| {
        text.lines().filter_map(move |line| line.strip_prefix("{{{")?.strip_suffix("}}}")?.strip_prefix(name))
    };
    let path_of = |id: &str| {
        let module = elements("module:").find_map(|module| module.strip_prefix(id)?.strip_prefix(':'))?;
        Some(module.rsplit_once(":elf:")?.0)
    };
    let code = |mapping: &str| {
        let [start, size, _, id, permissions, offset] = *Vec::from_iter(mapping.split(':')) else { return None };
        permissions.contains('x').then_some((hex(start)? as u32, hex(size)?, hex(offset)?, path_of(id)?))
    };
    let mappings: Vec<_> = elements("mmap:").filter_map(code).collect();
    let frame = |element: &str| {
        let address = hex(element.split(':').nth(1)?)? as u32;
        let mut holders = mappings.iter().filter(|&&(start, size, ..)| u64::from(address.wrapping_sub(start)) < size);
        let (Some(&(start, _, offset, path)), None) = (holders.next(), holders.next()) else { return None };
        let module_offset = Some(offset + u64::from(address.wrapping_sub(start)));
        Some(RawFrame { module: path.to_owned(), module_offset, ..RawFrame::default() })
    };
    elements("bt:").map_while(frame).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_trace_ends_where_its_cut_addresses_could_mean_two_modules() {
        let text = "{{{module:1:/a:elf:01}}}\n{{{mmap:0xffffff00:0x300:load:1:rx:0x1000}}}\n\
                    {{{module:12:/b:elf:02}}}\n{{{mmap:0x100:0x300:load:12:rx:0000}}}\n\
                    {{{bt:0:0x10}}}\n{{{bt:1:0x300}}}\n{{{bt:2:0x150}}}\n{{{bt:3:0x10}}}";
        let frames = Vec::from_iter(super::frames(text).into_iter().map(|frame| (frame.module, frame.module_offset)));
        assert_eq!(frames, [("/a".to_owned(), Some(0x1110)), ("/b".to_owned(), Some(0x200))]);
    }
}
