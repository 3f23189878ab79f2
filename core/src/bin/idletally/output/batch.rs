//! The one way of writing: all outputs of a run are written in full before any takes its name.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::cannot_write;
use super::held::{Held, overtaken};
use super::target::{self, Target};
use crate::Failure;

/// Who may read a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Whoever could read the file that it replaces. For a new one, the umask decides.
    Usual,
    /// Its owner alone.
    Private,
}

/// Dropped without [`Batch::commit`], it leaves everything as it was.
#[derive(Default)]
pub struct Batch<'a> {
    files: Vec<Staged>,
    streams: Vec<Stream<'a>>,
    /// Outermost first.
    made_folders: Vec<PathBuf>,
}

/// A complete file under a hidden name beside its place.
struct Staged {
    given: PathBuf,
    place: PathBuf,
    hidden: TempPath,
    held: Option<Held>,
}

struct Stream<'a> {
    given: PathBuf,
    out: Box<dyn Write>,
    content: Box<dyn Read + 'a>,
    /// A reader such as `head` may stop early, but a key that nobody took is lost.
    may_be_cut: bool,
}

impl<'a> Batch<'a> {
    /// Makes a folder with its parents. They go again if the batch fails.
    pub fn folder(&mut self, path: &Path) -> Result<(), Failure> {
        let missing = path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists());
        self.made_folders.extend(Vec::from_iter(missing).into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(path).map_err(cannot_write(path))
    }

    /// Standard output if there is no path, or it is `-`.
    pub fn add(&mut self, path: Option<&Path>, content: impl Read + 'a) -> Result<(), Failure> {
        let path = path.unwrap_or(Path::new("-"));
        self.stage(path, content, Access::Usual, None).map_err(cannot_write(path))
    }

    /// The new content of a held file. Other runs go on waiting until the batch is done.
    pub fn update(&mut self, held: Held, content: impl Read + 'a, access: Access) -> Result<(), Failure> {
        let path = held.path().to_owned();
        self.stage(&path, content, access, Some(held)).map_err(cannot_write(&path))
    }

    fn stage(&mut self, path: &Path, content: impl Read + 'a, access: Access, held: Option<Held>) -> io::Result<()> {
        let given = path.to_owned();
        let out: Box<dyn Write> = match target::find(path)? {
            Target::File(place) => {
                let hidden = write_beside(&place, content, access)?;
                self.files.push(Staged { given, place, hidden, held });
                return Ok(());
            }
            Target::Stream => Box::new(OpenOptions::new().append(true).open(path)?),
            Target::StandardOutput => {
                crate::progress::finish();
                Box::new(io::stdout())
            }
        };
        self.streams.push(Stream { given, out, content: Box::new(content), may_be_cut: held.is_none() });
        Ok(())
    }

    /// Streams go first, as they can still fail. Then the files take their names, in the order in which they were added.
    pub fn commit(mut self) -> Result<(), Failure> {
        self.files.iter().flat_map(|file| &file.held).try_for_each(Held::check_unchanged)?;
        for Stream { given, out, content, may_be_cut } in &mut self.streams {
            match io::copy(content, out).and_then(|_| out.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe && *may_be_cut => {}
                written => written.map_err(cannot_write(given))?,
            }
        }
        for Staged { given, place, hidden, held } in std::mem::take(&mut self.files) {
            let must_be_new = held.as_ref().is_some_and(Held::was_absent);
            let renamed = if must_be_new { hidden.persist_noclobber(place) } else { hidden.persist(place) };
            renamed.map_err(|failure| match failure.error.kind() {
                io::ErrorKind::AlreadyExists => overtaken(&given),
                _ => cannot_write(&given)(failure.error),
            })?;
        }
        self.made_folders.clear();
        Ok(())
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        self.files.clear();
        self.made_folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

fn folder_of(place: &Path) -> &Path {
    place.parent().unwrap_or(place)
}

/// A file without a name, on the disk of an output. Nothing of it stays, however the run ends.
pub fn scratch_beside(path: &Path) -> Result<File, Failure> {
    tempfile::tempfile_in(folder_of(&super::resolved(path))).map_err(cannot_write(path))
}

fn write_beside(place: &Path, mut content: impl Read, access: Access) -> io::Result<TempPath> {
    // A rename would also replace a file that its owner has made read-only.
    let old = match OpenOptions::new().write(true).open(place) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        opened => Some(opened?.metadata()?),
    };
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    if access == Access::Private || old.is_some() {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let create = |path: &Path| options.write(true).create_new(true).open(path);
    let (mut file, hidden) =
        tempfile::Builder::new().prefix(".idletally-").make_in(folder_of(place), create)?.into_parts();
    io::copy(&mut content, &mut file)?;
    if let Some(old) = old {
        inherit(&file, &old, access);
    }
    // Network file systems may report a full disk only now.
    file.sync_all()?;
    Ok(hidden)
}

/// As far as the system lets us: only root gives a file away, and some file systems have no modes.
fn inherit(file: &File, old: &fs::Metadata, access: Access) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    if access == Access::Usual {
        let _ = file.set_permissions(old.permissions());
    }
}
