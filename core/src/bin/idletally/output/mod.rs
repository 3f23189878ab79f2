//! Writing files without destroying an input, a key or the last run's output.

mod batch;
mod held;
mod target;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
#[cfg(unix)]
use std::sync::{Arc, atomic::AtomicBool};

use idletally::export::bundle;

pub use batch::{Access, Batch, scratch_beside};
pub use held::Held;

use crate::Failure;

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Writes one file, or to standard output if there is none or it is `-`.
pub fn emit(out: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    let mut batch = Batch::default();
    batch.add(out, bytes)?;
    batch.commit()
}

/// A CSV holds rows alone and has the name that the user gave it, so what it is of goes to standard error.
pub fn emit_csv(scope: &idletally::Scope, out: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    emit(out, bytes)?;
    idletally::export::about::text(scope).lines().for_each(crate::tell);
    Ok(())
}

/// Past `ulimit -f`, the system ends a process in mid-write. With the signal caught, the write fails like any other.
pub fn survive_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)));
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Failure + use<> {
    use io::ErrorKind::*;
    let name = if is_dash(path) { "standard output".to_owned() } else { path.display().to_string() };
    move |error| {
        let remedy = match error.kind() {
            StorageFull | QuotaExceeded => "Free some room, or write to another disk.",
            FileTooLarge => "Raise the limit on file sizes (ulimit -f), or select less.",
            PermissionDenied | ReadOnlyFilesystem => "Both the file and its folder must be writable.",
            NotFound => "Make its folder first.",
            _ => "Choose another path.",
        };
        Failure::Unusable(format!("cannot write {name}: {error}. {remedy}"))
    }
}

/// With links and dots resolved, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    match target::find(path) {
        Ok(target::Target::File(path)) => path,
        _ => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    #[cfg(unix)]
    if let (Ok(a), Ok(b)) = (fs::metadata(a), fs::metadata(b)) {
        use std::os::unix::fs::MetadataExt;
        return (a.dev(), a.ino()) == (b.dev(), b.ino());
    }
    resolved(a) == resolved(b)
}

fn starts_as(path: &Path, is_such: fn(&[u8]) -> bool) -> bool {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_ok() && is_such(&head)
}

fn is_key_file(path: &Path) -> bool {
    starts_as(path, bundle::is_key_file)
}

pub fn is_workspace(path: &Path) -> bool {
    !is_dash(path) && path.is_file() && starts_as(path, idletally::import::is_workspace)
}

/// Refuses an output that would replace one of the inputs, a saved workspace or any key file.
pub fn check(out: &Path, inputs: &[PathBuf]) -> Result<(), Failure> {
    let what = match () {
        _ if is_dash(out) || !out.is_file() => return Ok(()),
        _ if is_key_file(out) => "a key file, without which its bundle's aliases cannot be turned back",
        _ if inputs.iter().any(|input| is_same_file(input, out)) => "one of the inputs",
        _ if is_workspace(out) => "a saved workspace",
        _ => return Ok(()),
    };
    Err(Failure::Usage(format!("{} is {what}, and would be overwritten. Choose another name.", out.display())))
}
