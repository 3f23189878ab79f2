//! Trunk's post-build hook: replaces the staged files with one self-contained `index.html`.

mod page;
mod wasm;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use page::Parts;

fn main() -> Result<(), Box<dyn Error>> {
    let (source, staging) = (folder("TRUNK_SOURCE_DIR")?, folder("TRUNK_STAGING_DIR")?);
    if staging.join("snippets").exists() {
        return Err("a crate uses JavaScript snippets, which one classic script cannot hold".into());
    }
    let module = bytes(&staging.join("idletally-app_bg.wasm"))?;
    let html = page::assemble(&Parts {
        template: text(&source.join("index.html"))?,
        style: text(&source.join("app/style.css"))?,
        script: text(&staging.join("idletally-app.js"))? + &text(&source.join("app/boot.js"))?,
        // A profiler needs the names of the functions.
        wasm: if env::var_os("KEEP_NAMES").is_some() { module } else { wasm::arranged(&module)? },
    })?;
    for entry in fs::read_dir(&staging)? {
        fs::remove_file(entry?.path())?;
    }
    fs::write(staging.join("index.html"), &html)?;
    println!("index.html: {} bytes", html.len());
    Ok(())
}

fn folder(variable: &str) -> Result<PathBuf, String> {
    env::var_os(variable).map(PathBuf::from).ok_or(format!("{variable} is not set; run this through `make dist`"))
}

fn bytes(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("{}: {error}", path.display()))
}

/// Browsers hash a script or style after turning its line ends into LF.
fn text(path: &Path) -> Result<String, Box<dyn Error>> {
    Ok(String::from_utf8(bytes(path)?)?.replace("\r\n", "\n"))
}
