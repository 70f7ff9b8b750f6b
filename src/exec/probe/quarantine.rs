//! The freed blocks of the forgiving heap. They stay as they are until many more have been freed.
//!
//! A use after free comes soon after the free. Keeping every block would take ten times the compiler's own memory.

use std::ffi::c_void;
use std::sync::Mutex;

const MOST_BYTES: usize = 128 << 20;
/// A power of two. With the slack of the forgiving heap, the bytes run out first.
const SLOTS: usize = 1 << 19;

struct Quarantine {
    /// A ring of addresses, from `oldest` on.
    ring: [usize; SLOTS],
    oldest: usize,
    count: usize,
    bytes: usize,
    /// The same addresses in a hash table with chains, so that a double free does no harm either. Both lists hold
    /// positions in the ring, plus one.
    first_in_chain: [u32; SLOTS],
    next_in_chain: [u32; SLOTS],
}

static QUARANTINE: Mutex<Quarantine> = Mutex::new(Quarantine {
    ring: [0; SLOTS],
    oldest: 0,
    count: 0,
    bytes: 0,
    first_in_chain: [0; SLOTS],
    next_in_chain: [0; SLOTS],
});

/// Blocks that were allocated together share a page of the table, which keeps a small run from touching all of it.
fn chain_of(address: usize) -> usize {
    (address >> 8) % SLOTS
}

/// Takes in a block, and passes the oldest ones to `free` if there are too many.
pub fn hold(block: *mut c_void, size_of: impl Fn(*mut c_void) -> usize, free: impl Fn(*mut c_void)) {
    let Ok(mut quarantine) = QUARANTINE.lock() else { return };
    if quarantine.holds(block as usize) {
        return;
    }
    while quarantine.count == SLOTS || (quarantine.count > 0 && quarantine.bytes > MOST_BYTES) {
        let oldest = quarantine.take_oldest() as *mut c_void;
        quarantine.bytes = quarantine.bytes.saturating_sub(size_of(oldest));
        free(oldest);
    }
    quarantine.add(block as usize);
    quarantine.bytes += size_of(block);
}

impl Quarantine {
    fn chain(&self, address: usize) -> impl Iterator<Item = usize> {
        let position = |link: u32| (link as usize).checked_sub(1);
        std::iter::successors(position(self.first_in_chain[chain_of(address)]), move |&at| {
            position(self.next_in_chain[at])
        })
    }

    fn holds(&self, address: usize) -> bool {
        self.chain(address).any(|position| self.ring[position] == address)
    }

    fn add(&mut self, address: usize) {
        let position = (self.oldest + self.count) % SLOTS;
        self.ring[position] = address;
        self.next_in_chain[position] = self.first_in_chain[chain_of(address)];
        self.first_in_chain[chain_of(address)] = position as u32 + 1;
        self.count += 1;
    }

    fn take_oldest(&mut self) -> usize {
        let address = self.ring[self.oldest];
        // New blocks go to the front of their chain, so the oldest of all is the last of its own.
        let before = self.chain(address).take_while(|&position| position != self.oldest).last();
        match before {
            Some(before) => self.next_in_chain[before] = 0,
            None => self.first_in_chain[chain_of(address)] = 0,
        }
        self.oldest = (self.oldest + 1) % SLOTS;
        self.count -= 1;
        address
    }
}
