//! A saved workspace, with its checksums put right so that the changes reach its parts.

#![no_main]

/// The signature and the version.
const START: usize = 16;
/// A chunk's tag and its two lengths.
const CHUNK_START: usize = 12;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut bytes, mut checksum) = (bytes.to_vec(), flate2::Crc::new());
    let (mut from, mut to) = (0, START);
    while to + 4 <= bytes.len() {
        checksum.update(&bytes[from..to]);
        bytes[to..to + 4].copy_from_slice(&checksum.sum().to_le_bytes());
        from = to + 4;
        let Some(length) = bytes.get(from + 4..).and_then(|rest| rest.first_chunk()) else { break };
        to = from + CHUNK_START + u32::from_le_bytes(*length) as usize;
    }
    idletally_fuzz::analyze(&bytes)
});
