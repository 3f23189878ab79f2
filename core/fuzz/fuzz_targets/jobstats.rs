//! Jobstats summaries: the input as their JSON, and as their gzip stream.

#![no_main]

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).expect("memory");
    let [packed, raw] = [&packed, bytes].map(|summary| STANDARD.encode(summary));
    let text = format!("JobID|Elapsed|AdminComment\n1|01:00:00|JS1:{packed}\n2|01:00:00|JS1:{raw}\n");
    idletally_fuzz::analyze(text.as_bytes());
});
