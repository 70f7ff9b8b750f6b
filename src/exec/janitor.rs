//! Keeps track of the processes that we start, so that they pause with us on Ctrl-Z, and end with us even on SIGKILL.
//!
//! For the latter, a second process outlives us by a moment. We tell it of each process group on a pipe. When the
//! pipe closes, it kills those that are left and removes the temporary folder.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use signal_hook::consts::SIGTSTP;

use super::process_tree;
use crate::support::lock;

/// Of the temporary folder's name.
pub const PREFIX: &str = "mlir-crash-";
const ARGUMENT: &str = "--be-janitor-of";

pub struct Janitor {
    process: Mutex<Child>,
    groups: Mutex<HashSet<Pid>>,
}

impl Janitor {
    pub fn start(folder: &Path) -> io::Result<Arc<Self>> {
        // The program of the unit tests cannot be a janitor. They start no compiler, and remove their folders themselves.
        let mut command = Command::new(if cfg!(test) { "true".into() } else { std::env::current_exe()? });
        command.arg(ARGUMENT).arg(folder).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, so that a signal to ours spares it.
        let janitor = Arc::new(Self { process: command.process_group(0).spawn()?.into(), groups: Mutex::default() });
        let (mut stops, watcher) = (signal_hook::iterator::Signals::new([SIGTSTP])?, janitor.clone());
        std::thread::Builder::new().spawn(move || stops.forever().for_each(|_| watcher.suspend_all()))?;
        Ok(janitor)
    }

    /// The terminal stops only our own group. A compiler that ran on would escape its limits.
    fn suspend_all(&self) {
        let groups = lock(&self.groups);
        groups.iter().for_each(|&group| process_tree::signal(group, Signal::SIGSTOP));
        _ = signal_hook::low_level::emulate_default_handler(SIGTSTP);
        groups.iter().for_each(|&group| process_tree::signal(group, Signal::SIGCONT));
    }

    /// Has it clean up now, and waits until it has.
    pub fn finish(&self) {
        // Waiting closes its standard input.
        _ = lock(&self.process).wait();
    }

    fn tell(&self, change: i32) {
        if let Some(mut pipe) = lock(&self.process).stdin.as_ref() {
            _ = pipe.write_all(format!("{change}\n").as_bytes());
        }
    }
}

/// A process group that ends when this is dropped, or when we do.
pub struct Group {
    pub id: Pid,
    janitor: Arc<Janitor>,
}

impl Group {
    pub(super) fn new(leader: u32, janitor: Arc<Janitor>) -> Self {
        let id = Pid::from_raw(leader as i32);
        janitor.tell(id.as_raw());
        lock(&janitor.groups).insert(id);
        Self { id, janitor }
    }

    /// With the other groups that its processes have started. The leader must not have been waited for.
    pub fn kill_tree(&self) {
        process_tree::signal(self.id, Signal::SIGKILL);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        _ = killpg(self.id, Signal::SIGKILL);
        lock(&self.janitor.groups).remove(&self.id);
        self.janitor.tell(-self.id.as_raw());
    }
}

/// Removes a folder, also where a compiler has made folders in it read-only, as caches do.
pub fn remove_all(folder: &Path) -> io::Result<()> {
    match std::fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            make_writable(folder);
            std::fs::remove_dir_all(folder)
        }
        result => result,
    }
}

/// Links are not followed, as they lead to the user's folders.
fn make_writable(folder: &Path) {
    _ = std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700));
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}

/// Does the janitor's work if this process was started for it, and returns whether it was.
pub fn run_if_janitor() -> bool {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [first, folder] = arguments.as_slice() else { return false };
    let is_ours = Path::new(folder).file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX));
    if first != ARGUMENT || !is_ours {
        return false;
    }
    let mut groups = HashSet::new();
    for change in io::stdin().lines().map_while(Result::ok).filter_map(|line| line.parse::<i32>().ok()) {
        if change > 1 {
            groups.insert(change);
        } else {
            groups.remove(&change.wrapping_neg());
        }
    }
    groups.into_iter().for_each(|group| process_tree::signal(Pid::from_raw(group), Signal::SIGKILL));
    // A dying compiler may still be writing its report.
    if remove_all(folder.as_ref()).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        std::thread::sleep(std::time::Duration::from_millis(100));
        _ = remove_all(folder.as_ref());
    }
    true
}
