//! The Landlock rules for a confined compiler. `probe/landlock.rs` sets the same behind a wrapper.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Errno, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope,
};

/// The first version has what flags can ask for. Later ones add moving and truncating files, TCP, and signals.
fn ruleset() -> Result<Ruleset, RulesetError> {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V1) | AccessFs::Execute)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_write(ABI::V3))?
        .handle_access(AccessNet::from_all(ABI::V4))?
        .scope(Scope::from_all(ABI::V6))
}

pub fn is_available() -> bool {
    ruleset().is_ok()
}

/// From now on, this thread and its children write only under `writable`, and start only what is under `startable`.
pub fn confine(writable: &Path, startable: &[PathBuf]) -> io::Result<()> {
    let cause = |error: RulesetError| io::Error::from_raw_os_error(*Errno::from(error));
    let writes = [(writable, AccessFs::from_write(ABI::V3)), (Path::new("/dev/null"), AccessFs::WriteFile.into())];
    let starts = startable.iter().filter(|path| path.exists()).map(|path| (path.as_path(), AccessFs::Execute.into()));
    let mut rules = ruleset().and_then(Ruleset::create).map_err(cause)?;
    // The crate's own helper skips a path that it cannot open, also for lack of descriptors.
    for (path, access) in writes.into_iter().chain(starts) {
        let file = File::options().read(true).custom_flags(nix::libc::O_PATH).open(path)?;
        rules = rules.add_rule(PathBeneath::new(file, access)).map_err(cause)?;
    }
    rules.restrict_self().map(drop).map_err(cause)
}
