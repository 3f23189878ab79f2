//! The members of a bundle and its key, each ended by a form feed.

#![no_main]

use std::io::{Cursor, Write};

const NAMES: [&str; 3] = ["manifest.json", "jobs.txt", "utilization.csv"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut parts, mut archive) = (bytes.split(|&byte| byte == 12), zip::ZipWriter::new(Cursor::new(Vec::new())));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, part) in NAMES.into_iter().zip(&mut parts) {
        archive.start_file(name, stored).and_then(|()| Ok(archive.write_all(part)?)).expect("memory");
    }
    let mut workspace = idletally::Workspace::default();
    workspace.load("bundle.zip", &archive.finish().expect("memory").into_inner());
    parts.take(2).for_each(|key| workspace.load("key.json", key));
    idletally_fuzz::exercise(&mut workspace)
});
