//! The private temporary folder, and what else all runs of this process share.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tempfile::{TempDir, TempPath};

use super::janitor::{Group, Janitor, PREFIX, remove_all};
use super::mirror::Mirror;
use crate::support::{cancel, lock, resources};

/// Empty on targets that it does not support.
const PROBE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libmlir_crash_probe.so"));

pub struct Workspace {
    folder: TempDir,
    janitor: Arc<Janitor>,
    fixed_files: Mutex<HashSet<&'static str>>,
    writable: PathBuf,
    mirror: Mutex<Option<Arc<Mirror>>>,
    has_left_mirror: AtomicBool,
    probe: OnceLock<Option<PathBuf>>,
    serial: AtomicU64,
    runs: AtomicUsize,
}

/// The private folder of one run or fork server, with its input in it. It is removed when this is dropped.
pub(super) struct JobFolder {
    folder: PathBuf,
    pub input: PathBuf,
    /// As `Tuning::is_as_given`.
    pub is_as_given: bool,
}

impl JobFolder {
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// What `%t` stands for.
    pub fn temporary(&self) -> PathBuf {
        self.folder.join("mlir-crash-t")
    }
}

impl Drop for JobFolder {
    fn drop(&mut self) {
        _ = remove_all(&self.folder);
    }
}

impl Workspace {
    pub fn new() -> Result<Arc<Self>> {
        cancel::watch_for_interrupts()?;
        // Compilers inherit this. At 1 byte the kernel also skips a core handler such as apport, which it runs at 0.
        let (_, hard) = getrlimit(Resource::RLIMIT_CORE)?;
        setrlimit(Resource::RLIMIT_CORE, hard.min(1), hard)?;
        // Each parallel test holds several descriptors.
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
        _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(8192)), hard);

        let parent = temporary_parent();
        let cannot = || format!("cannot write in {}; set TMPDIR to a folder with free space", parent.display());
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(PermissionsExt::from_mode(0o700))
            .tempdir_in(&parent)
            .with_context(cannot)?;
        let janitor = Janitor::start(folder.path()).context("cannot start the process that cleans up after us")?;
        let writable = folder.path().join("out");
        fs::create_dir(&writable).with_context(cannot)?;
        Ok(Arc::new(Self {
            folder,
            janitor,
            fixed_files: Mutex::default(),
            writable,
            mirror: Mutex::default(),
            has_left_mirror: AtomicBool::new(false),
            probe: OnceLock::new(),
            serial: AtomicU64::new(0),
            runs: AtomicUsize::new(0),
        }))
    }

    /// Ends every process and removes every file, also those of cancelled runs that are still winding up.
    pub fn close(&self) {
        self.janitor.finish();
    }

    /// Every run of any program so far.
    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }

    pub(super) fn count_run(&self) {
        self.runs.fetch_add(1, Ordering::Relaxed);
    }

    /// Takes charge of the group that this process leads.
    pub fn adopt(&self, leader: u32) -> Group {
        Group::new(leader, self.janitor.clone())
    }

    /// The one folder in which a confined compiler can write. The preloaded library is not in it.
    pub(super) fn writable(&self) -> &Path {
        &self.writable
    }

    /// The working folder of programs that may write into theirs.
    pub(super) fn mirror(&self) -> Result<Arc<Mirror>> {
        let mut mirror = lock(&self.mirror);
        if let Some(mirror) = &*mirror {
            return Ok(mirror.clone());
        }
        let here = std::env::current_dir().context("cannot find the working folder")?;
        let new = Mirror::new(self.writable.join("root"), here).with_context(|| self.cannot_write())?;
        Ok(mirror.insert(new.into()).clone())
    }

    pub fn has_mirror(&self) -> bool {
        lock(&self.mirror).is_some()
    }

    /// From here on, typed commands work in the user's own folder. Returns whether that is a change.
    pub fn leave_mirror(&self) -> bool {
        !self.has_left_mirror.swap(true, Ordering::Relaxed)
    }

    pub(super) fn has_left_mirror(&self) -> bool {
        self.has_left_mirror.load(Ordering::Relaxed)
    }

    /// The text with the user's own paths in place of those of the mirror.
    pub fn with_original_paths(&self, text: String) -> String {
        match &*lock(&self.mirror) {
            Some(mirror) => mirror.with_original_paths(&text),
            None => text,
        }
    }

    /// Gives every job's folder in a run's output the number 0, so that equal runs have equal output. Locations name
    /// the input by its path. The length stays, as bytecode records it.
    pub(super) fn without_job_numbers(&self, mut output: Vec<u8>) -> Vec<u8> {
        let parent = self.writable.join("");
        let parent = parent.as_os_str().as_encoded_bytes();
        for start in Vec::from_iter(memchr::memmem::find_iter(&output, parent)) {
            let number = output[start + parent.len()..].iter_mut().take_while(|byte| byte.is_ascii_hexdigit());
            number.for_each(|digit| *digit = b'0');
        }
        output
    }

    pub(super) fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.folder.path())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write in {}", self.folder.path().display())
    }

    pub(super) fn probe(&self) -> Option<&Path> {
        let write = || {
            let path = self.folder.path().join("libmlir_crash_probe.so");
            (!PROBE.is_empty() && fs::write(&path, PROBE).inspect_err(resources::notice).is_ok()).then_some(path)
        };
        self.probe.get_or_init(write).as_deref()
    }

    /// A new name. Whatever has it is removed when it is dropped.
    pub(super) fn path(&self, extension: &str) -> TempPath {
        self.path_in(self.folder.path(), extension)
    }

    /// The same, for a compiler or the preloaded library to write.
    pub fn output_path(&self, extension: &str) -> TempPath {
        self.path_in(&self.writable, extension)
    }

    /// A file of ours, which stays to the end.
    pub fn fixed_file(&self, name: &'static str, text: impl FnOnce() -> String) -> Result<PathBuf> {
        let (path, mut written) = (self.folder.path().join(name), lock(&self.fixed_files));
        if !written.contains(name) {
            fs::write(&path, text()).with_context(|| self.cannot_write())?;
            written.insert(name);
        }
        Ok(path)
    }

    fn path_in(&self, folder: &Path, extension: &str) -> TempPath {
        let serial = self.serial.fetch_add(1, Ordering::Relaxed);
        TempPath::try_from_path(folder.join(format!("{serial:06x}.{extension}")))
            .expect("the folder's path is absolute")
    }

    /// A new folder that holds the bytes under `name`, and under each of `other_names`.
    pub(super) fn job_folder(&self, bytes: &[u8], name: &str, other_names: &[String]) -> Result<JobFolder> {
        let folder = self.writable.join(format!("{:06x}", self.serial.fetch_add(1, Ordering::Relaxed)));
        let job = JobFolder { input: folder.join(name), folder, is_as_given: false };
        let write = || {
            fs::create_dir(job.path())?;
            fs::write(&job.input, bytes)?;
            other_names.iter().try_for_each(|name| fs::hard_link(&job.input, job.path().join(name)))
        };
        write().with_context(|| self.cannot_write())?;
        Ok(job)
    }
}

/// The loader splits `LD_PRELOAD` at spaces and colons, and a socket's path has room for about 100 bytes.
fn temporary_parent() -> PathBuf {
    let wanted = std::path::absolute(std::env::temp_dir()).unwrap_or_default();
    let is_usable = wanted.to_str().is_some_and(|path| (1..72).contains(&path.len()) && !path.contains([' ', ':']));
    if is_usable { wanted } else { PathBuf::from("/tmp") }
}
