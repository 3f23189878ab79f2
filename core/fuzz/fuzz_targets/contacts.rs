//! The contact log, and Job Defense Shield's violation logs.

#![no_main]

const STARTS: [&str; 1] = ["User,Cluster,Alert-Partitions,JobID,Email-Sent\nann,c,gpu,1,03/02/2026 09:00:00\n"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    idletally_fuzz::analyze_beside(idletally_fuzz::site(), &idletally_fuzz::below(&STARTS, bytes))
});
