//! Having the last rejections audited. A read of stray memory can fail nineteen times in twenty, and yet never in the
//! forks of one server, because ASLR gives all of those the same addresses.

use std::sync::mpsc;

use anyhow::Result;

use super::state::Search;

impl Search<'_> {
    /// The audit has to start another server first, so the search goes on in the meantime.
    pub fn start_audit(&mut self) {
        let rejected = std::mem::take(&mut self.forms.rejected);
        if rejected.is_empty() || !self.hints().may_depend_on_addresses {
            return;
        }
        let cache = self.cache.clone();
        let cancel = self.setup.cancel.clone();
        let (sender, receiver) = mpsc::channel();
        self.forms.audit = Some(receiver);
        self.setup.pool.spawn(move || _ = sender.send(cache.check.audit_rejections(&rejected, &cancel)));
    }

    /// Returns whether the audit has led to a new check.
    pub fn finish_audit(&mut self) -> Result<bool> {
        let Some(receiver) = self.forms.audit.take() else { return Ok(false) };
        Ok(self.replace_check(receiver.recv()??))
    }
}
