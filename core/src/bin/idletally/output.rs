//! Writing files without destroying an input or a key.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use idletally::export::bundle;

use crate::Failure;

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Writes to a file, or to standard output if there is none or it is `-`.
pub fn emit(out: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    let out = out.filter(|path| !is_dash(path));
    let written = out.map_or_else(|| io::stdout().write_all(bytes), |path| fs::write(path, bytes));
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Unusable(format!(
            "cannot write {}: {error}",
            out.unwrap_or(Path::new("the output")).display()
        ))),
        _ => Ok(()),
    }
}

/// With links and dots resolved, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(a), Ok(b)) = (fs::metadata(a), fs::metadata(b)) {
        use std::os::unix::fs::MetadataExt;
        return (a.dev(), a.ino()) == (b.dev(), b.ino());
    }
    resolved(a) == resolved(b)
}

fn is_key_file(path: &Path) -> bool {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_ok() && bundle::is_key_file(&head)
}

/// Refuses an output that would replace one of the inputs, or any key file.
pub fn check(out: &Path, inputs: &[PathBuf]) -> Result<(), Failure> {
    let what = match () {
        _ if is_dash(out) || !out.is_file() => return Ok(()),
        _ if is_key_file(out) => "a key file, without which its bundle's aliases cannot be turned back",
        _ if inputs.iter().any(|input| is_same_file(input, out)) => "one of the inputs",
        _ => return Ok(()),
    };
    Err(Failure::Usage(format!("{} is {what}, and would be overwritten. Choose another name.", out.display())))
}

/// A file under a temporary name. It is removed unless it gets its real one.
pub struct Provisional(pub PathBuf);

impl Provisional {
    pub fn beside(path: &Path) -> Provisional {
        Provisional(path.with_added_extension(format!("{}.unchecked", std::process::id())))
    }
}

impl Drop for Provisional {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// For the owner's eyes only. A new file takes the old one's place, so a failed write loses nothing.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes);
    }
    let (path, mut options) = (resolved(path), OpenOptions::new());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let provisional = Provisional::beside(&path);
    options.write(true).create_new(true).open(&provisional.0)?.write_all(bytes)?;
    fs::rename(&provisional.0, path)
}
