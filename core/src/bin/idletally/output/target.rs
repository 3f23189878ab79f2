//! What a path that is given for an output leads to.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub enum Target {
    /// A regular file, or the place for one, with every link resolved. Replacing it leaves the links as they are.
    File(PathBuf),
    /// A pipe, a device or an open descriptor, which cannot be replaced.
    Stream,
    StandardOutput,
}

pub fn find(given: &Path) -> io::Result<Target> {
    if super::is_dash(given) {
        return Ok(Target::StandardOutput);
    }
    let mut path = std::path::absolute(given)?;
    for _ in 0..MOST_LINKS {
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let (folder, name) =
            path.parent().zip(path.file_name()).filter(|_| !is_folder).ok_or(io::ErrorKind::IsADirectory)?;
        let folder = folder.canonicalize()?;
        // `/dev/stdout` leads on to the file that the shell opened, which may be a log that others write to as well.
        if folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd") {
            return Ok(if name == "1" { Target::StandardOutput } else { Target::Stream });
        }
        path = folder.join(name);
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
            Ok(found) if !found.is_file() => return Ok(Target::Stream),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => return Ok(Target::File(path)),
        }
    }
    Err(io::Error::other("its links lead in a circle"))
}
