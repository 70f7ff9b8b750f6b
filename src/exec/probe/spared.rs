//! Making single misuses of the heap harmless, to find out which of them a crash comes of.

use std::num::NonZeroU16;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::protocol::{Spared, option};
use crate::{settings, unwind};

/// An allocator says that a block has up to this many bytes more than were asked for.
const ROUNDING: usize = 32;
/// Enough to get past ourselves and the functions that erase IR for others.
const FRAMES_OF_SITE: usize = 10;
/// ASLR moves code by whole pages.
const WITHIN_PAGE: usize = 0xfff;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn switch_on() {
    IS_ON.store(settings::has(option::SPARE), Relaxed);
}

pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

fn all() -> impl Iterator<Item = Spared> {
    settings::numbers(option::SPARE).map(Spared::from)
}

pub fn may_overflow(size: usize) -> bool {
    is_on() && all().any(|spared| spared == Spared { size, site: None })
}

/// The sites at which a block of about this size is not to be freed.
pub fn sites(usable_size: usize) -> impl Iterator<Item = NonZeroU16> {
    all().filter(move |spared| (spared.size..spared.size + ROUNDING).contains(&usable_size)).filter_map(|it| it.site)
}

/// A hash of the caller's stack, which is the same in each process.
pub fn site() -> NonZeroU16 {
    let mut hash = 0u16;
    let mut frames = 0;
    unwind::walk(|frame| {
        hash = hash.wrapping_mul(31).wrapping_add((frame.address & WITHIN_PAGE) as u16);
        frames += 1;
        frames < FRAMES_OF_SITE
    });
    NonZeroU16::new(hash).unwrap_or(NonZeroU16::MIN)
}
