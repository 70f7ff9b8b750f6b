//! The guarded heap. Each block has pages of its own and ends at an inaccessible one. A freed block becomes
//! inaccessible and is never used again. So an overflow or a use after free faults where it happens.
//!
//! Past any of its bounds, the program's own allocator takes over.

use std::ffi::c_void;
use std::num::NonZeroU16;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicUsize, Ordering::Relaxed};

use crate::protocol::{GUARDED, UNGUARDED};
use crate::settings::REPORT;
use crate::{abi, sys, unwind};

/// Addresses for a million small blocks.
const ARENA_BYTES: usize = 8 << 30;
const MOST_LIVE_BYTES: usize = 512 << 20;
/// Before Linux 6.13 each live block takes two mappings, of the 65,530 that a process has by default.
const MOST_LIVE_PAGES_BY_MAPPINGS: usize = 24_000;
const FRAMES_OF_FREE: usize = 30;
/// Blocks are aligned to this, which leaves some of them a few bytes of padding before their inaccessible page.
const ALIGNMENT: usize = 16;
const PADDING: u8 = 0xa5;

/// Each page has one, which is all zeros unless a block begins there.
pub struct Block {
    start: AtomicUsize,
    size: AtomicUsize,
    is_freed: AtomicBool,
    is_freed_again: AtomicBool,
    is_padding_written: AtomicBool,
    /// As `Spared::site`, and 0 unless its free was traced.
    site: AtomicU16,
    /// Return addresses, up to the first that is 0.
    freed_by: [AtomicUsize; FRAMES_OF_FREE],
}

pub struct Arena {
    start: usize,
    page: usize,
    blocks: &'static [Block],
    used_pages: AtomicUsize,
    live_pages: AtomicUsize,
    /// The kernel can make a page inaccessible without a mapping for it.
    has_guard_pages: bool,
    /// The size of the blocks whose frees are traced.
    pub traced_size: Option<usize>,
    /// The size of the blocks that get no padding.
    flush_size: Option<usize>,
}

static ARENA: OnceLock<Arena> = OnceLock::new();

pub fn arena() -> Option<&'static Arena> {
    ARENA.get()
}

/// Does nothing if the addresses cannot be had, as under `ulimit -v`, or if no page can be made inaccessible.
pub fn switch_on(traced_size: Option<usize>, flush_size: Option<usize>) {
    let page = sys::page_size();
    let pages = ARENA_BYTES / page;
    let Some(start) = sys::map_zeros(ARENA_BYTES + pages * size_of::<Block>()) else { return };
    // SAFETY: the mapping is new, its end has room for the blocks, and all zeros are a valid `Block`.
    let (blocks, has_guard_pages) = unsafe {
        sys::madvise(start, ARENA_BYTES, abi::MADV_NOHUGEPAGE);
        let blocks = std::slice::from_raw_parts(start.byte_add(ARENA_BYTES).cast(), pages);
        // An emulator may accept the advice and do nothing, so we try whether the page faults.
        let has_guard_pages = sys::madvise(start, page, abi::MADV_GUARD_INSTALL) == 0 && !sys::can_read(start);
        if !has_guard_pages {
            sys::mprotect(start, page, abi::PROT_NONE);
        }
        (blocks, has_guard_pages)
    };
    if sys::can_read(start) {
        return;
    }
    let arena = ARENA.get_or_init(|| Arena {
        start: start as usize,
        page,
        blocks,
        used_pages: 1.into(),
        live_pages: 0.into(),
        has_guard_pages,
        traced_size,
        flush_size,
    });
    // The `new` of tcmalloc and jemalloc does not call `malloc`, and a program may have a `malloc` of its own.
    for allocator in [c"malloc", c"_Znwm"] {
        if sys::allocate_with(allocator).is_some_and(|block| arena.block_at(block as usize).is_none()) {
            give_up::<()>();
        }
    }
}

fn report(line: &str) {
    REPORT.get().into_iter().for_each(|report| sys::append(report, line));
}

/// From here on, a run without a fault proves nothing.
fn give_up<T>() -> Option<T> {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    if !IS_REPORTED.swap(true, Relaxed) {
        report(UNGUARDED);
    }
    None
}

impl Arena {
    /// Zeroed memory. `alignment` is a power of two.
    pub fn allocate(&self, size: usize, alignment: usize) -> Option<*mut c_void> {
        if size > MOST_LIVE_BYTES || alignment > self.page {
            return give_up();
        }
        let most = if self.has_guard_pages { MOST_LIVE_BYTES / self.page } else { MOST_LIVE_PAGES_BY_MAPPINGS };
        let padded = if self.flush_size == Some(size) { size } else { size.max(1).next_multiple_of(alignment) };
        let pages = padded.div_ceil(self.page);
        if self.live_pages.load(Relaxed) + pages > most {
            return give_up();
        }
        let first = self.used_pages.fetch_add(pages + 1, Relaxed);
        if first + pages >= self.blocks.len() {
            return give_up();
        }
        if first == 1 {
            report(GUARDED);
        }
        self.live_pages.fetch_add(pages, Relaxed);
        self.forbid(first + pages, 1);
        let start = self.start + (first + pages) * self.page - padded;
        self.blocks[first].start.store(start, Relaxed);
        self.blocks[first].size.store(size, Relaxed);
        // SAFETY: the padding is in the block's own pages.
        unsafe { ((start + size) as *mut u8).write_bytes(PADDING, self.blocks[first].padding()) };
        Some(start as *mut c_void)
    }

    /// The block that this address is in or after, with the number of its first page.
    pub fn block_at(&self, address: usize) -> Option<(usize, &Block)> {
        let before = self.blocks.get(..=address.checked_sub(self.start)? / self.page)?;
        before.iter().enumerate().rfind(|(_, block)| block.start.load(Relaxed) != 0)
    }

    /// What a fault at this address is, in the report's word, and the block that it concerns.
    pub fn misuse_at(&self, address: usize) -> Option<(&'static str, &Block)> {
        let (_, block) = self.block_at(address)?;
        let end = (block.start.load(Relaxed) + block.size().max(1)).next_multiple_of(self.page);
        match (block.is_freed(), address < end) {
            (true, true) if block.is_freed_again.load(Relaxed) => Some(("freed-again", block)),
            (true, true) => Some(("freed", block)),
            (false, false) if block.is_padding_written.load(Relaxed) => Some(("padding", block)),
            (false, false) => Some(("past-end", block)),
            _ => None,
        }
    }

    /// Returns whether the memory was ours.
    pub fn free(&self, pointer: *mut c_void, site: Option<NonZeroU16>) -> bool {
        let Some((first, block)) = self.block_at(pointer as usize) else { return false };
        block.is_freed_again.store(block.is_freed(), Relaxed);
        // SAFETY: a live block can be read. A freed one faults, which reports the double free.
        unsafe { pointer.cast::<u8>().read_volatile() };
        if block.start.load(Relaxed) != pointer as usize {
            std::process::abort();
        }
        let end = pointer as usize + block.size();
        // SAFETY: the padding is in the block's own pages.
        let padding = unsafe { std::slice::from_raw_parts(end as *const u8, block.padding()) };
        if padding.iter().any(|&byte| byte != PADDING) {
            block.is_padding_written.store(true, Relaxed);
            // SAFETY: this faults, which reports the overflow.
            unsafe { (end.next_multiple_of(self.page) as *const u8).read_volatile() };
        }
        if self.traced_size == Some(block.size()) {
            block.site.store(site.map_or(0, NonZeroU16::get), Relaxed);
            block.note_callers();
        }
        block.is_freed.store(true, Relaxed);
        let pages = (pointer as usize % self.page + block.size().max(1)).div_ceil(self.page);
        self.forbid(first, pages);
        self.live_pages.fetch_sub(pages, Relaxed);
        true
    }

    /// Makes pages inaccessible, and gives their memory back.
    fn forbid(&self, first: usize, pages: usize) {
        let (start, length) = ((self.start + first * self.page) as *mut c_void, pages * self.page);
        // SAFETY: the pages are in the arena, and belong to no live block.
        let status = unsafe {
            if self.has_guard_pages {
                sys::madvise(start, length, abi::MADV_GUARD_INSTALL)
            } else {
                sys::madvise(start, length, abi::MADV_DONTNEED);
                sys::mprotect(start, length, abi::PROT_NONE)
            }
        };
        if status != 0 {
            give_up::<()>();
        }
    }
}

impl Block {
    pub fn size(&self) -> usize {
        self.size.load(Relaxed)
    }

    fn padding(&self) -> usize {
        let end = self.start.load(Relaxed) + self.size();
        end.next_multiple_of(ALIGNMENT) - end
    }

    pub fn site(&self) -> u16 {
        self.site.load(Relaxed)
    }

    fn is_freed(&self) -> bool {
        self.is_freed.load(Relaxed)
    }

    /// Innermost first. Empty unless its free was traced.
    pub fn freed_by(&self) -> impl Iterator<Item = usize> {
        self.freed_by.iter().map(|address| address.load(Relaxed)).take_while(|&address| address != 0)
    }

    fn note_callers(&self) {
        let mut slots = self.freed_by.iter();
        unwind::walk(|frame| slots.next().map(|slot| slot.store(frame.address, Relaxed)).is_some());
    }
}
