//! The addresses at which a failure's runs have faulted. They tell a null pointer from a read of stray memory.

use std::sync::Mutex;

use crate::support::lock;

/// No memory is ever mapped this low, so an address below it is a null pointer plus an offset.
const NULL_PAGE: u64 = 4096;
/// A stray pointer is often null too. In a trial, one in six of its faults was elsewhere.
const ENOUGH_FAULTS: usize = 10;

#[derive(Default)]
pub struct Faults(Mutex<Seen>);

#[derive(Clone, Copy, Default)]
enum Seen {
    #[default]
    Nothing,
    Only {
        address: u64,
        times: usize,
    },
    Several,
}

impl Faults {
    /// `None` stands for a run that failed without a fault, or did not say where.
    pub fn note(&self, fault: Option<u64>) {
        let mut seen = lock(&self.0);
        *seen = match (*seen, fault) {
            (Seen::Nothing, Some(address)) => Seen::Only { address, times: 1 },
            (Seen::Only { address, times }, Some(new)) if new == address => Seen::Only { address, times: times + 1 },
            _ => Seen::Several,
        };
    }

    /// Many runs have faulted, and all at one offset from null.
    pub fn show_null_pointer(&self) -> bool {
        matches!(*lock(&self.0), Seen::Only { address, times } if address < NULL_PAGE && times >= ENOUGH_FAULTS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show_null_pointer(seen: &[Option<u64>]) -> bool {
        let faults = Faults::default();
        seen.iter().for_each(|&fault| faults.note(fault));
        faults.show_null_pointer()
    }

    #[test]
    fn a_null_pointer_takes_many_faults_at_one_low_address() {
        let many = [Some(0x30); ENOUGH_FAULTS];
        assert!(show_null_pointer(&many));
        assert!(!show_null_pointer(&many[1..]));
        assert!(!show_null_pointer(&[Some(0x7f00_0000_0030); ENOUGH_FAULTS]));
        for odd in [Some(0x38), None] {
            assert!(!show_null_pointer(&[&many[..], &[odd], &many[..]].concat()));
        }
    }
}
