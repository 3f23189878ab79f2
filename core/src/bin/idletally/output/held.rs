//! A file that a run reads, changes and writes back, while other runs wait.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::cannot_write;
use super::target::{self, Target};
use crate::Failure;

/// Take it, read it, and give it to [`Batch::update`](super::Batch::update).
///
/// The lock is on the file itself, so it ends with the process and leaves nothing behind. A file that does not exist yet
/// has no lock, and some cluster file systems have none at all. There, the run that finishes second is refused.
pub struct Held {
    path: PathBuf,
    before: Before,
}

enum Before {
    Absent,
    Present(File, Version),
    /// A pipe or a device, which holds nothing to lose.
    Stream,
}

/// Differs once a file has been changed or replaced.
#[derive(PartialEq)]
struct Version {
    inode: u64,
    bytes: u64,
    modified: Option<std::time::SystemTime>,
}

impl Version {
    fn of(metadata: &Metadata) -> Version {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        Version { inode, bytes: metadata.len(), modified: metadata.modified().ok() }
    }

    fn at(path: &Path) -> Option<Version> {
        fs::metadata(path).ok().as_ref().map(Version::of)
    }
}

impl Held {
    /// Waits until no other run holds it.
    pub fn take(path: &Path) -> Result<Held, Failure> {
        Ok(Held { path: path.to_owned(), before: lock(path).map_err(cannot_write(path))? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether there is nothing in it to lose.
    pub fn is_empty(&self) -> bool {
        !matches!(&self.before, Before::Present(_, version) if version.bytes > 0)
    }

    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        match &mut self.before {
            Before::Present(file, _) => file.read_to_end(&mut content).map(|_| content),
            _ => Ok(content),
        }
    }

    pub(super) fn was_absent(&self) -> bool {
        matches!(self.before, Before::Absent)
    }

    /// Fails if something that took no lock has written to it.
    pub(super) fn check_unchanged(&self) -> Result<(), Failure> {
        let is_unchanged = match &self.before {
            Before::Absent => Version::at(&self.path).is_none(),
            Before::Present(_, version) => Version::at(&self.path).as_ref() == Some(version),
            Before::Stream => true,
        };
        if is_unchanged { Ok(()) } else { Err(overtaken(&self.path)) }
    }
}

pub(super) fn overtaken(path: &Path) -> Failure {
    Failure::Unusable(format!(
        "{} was written by another run meanwhile, and is left as that run wrote it. Run the command again.",
        path.display()
    ))
}

fn lock(path: &Path) -> io::Result<Before> {
    if !matches!(target::find(path)?, Target::File(_)) {
        return Ok(Before::Stream);
    }
    loop {
        // NFS locks only what is open for writing.
        let file = match OpenOptions::new().read(true).write(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Before::Absent),
            opened => opened?,
        };
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            crate::tell(format_args!("note: Waiting for another run to finish with {}.", path.display()));
            file.lock()?;
        }
        // The run that held it has put a new file in its place, which needs a lock of its own.
        let version = Version::of(&file.metadata()?);
        if Version::at(path).as_ref() == Some(&version) {
            return Ok(Before::Present(file, version));
        }
    }
}
