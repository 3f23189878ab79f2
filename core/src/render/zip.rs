//! Several files as one.

use std::io::{Cursor, Write};

use crate::contract::File;

pub fn pack(files: &[File]) -> Result<Vec<u8>, String> {
    let pack = || -> zip::result::ZipResult<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for file in files {
            archive.start_file(file.name.as_str(), zip::write::SimpleFileOptions::default())?;
            archive.write_all(&file.bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    };
    pack().map_err(|error| error.to_string())
}
