//! The comments and the numbers of the Standard Workload Format.

#![no_main]

const STARTS: [&str; 3] = [
    "; UnixStartTime: 843480031\n1 0 5 60 4 -1 -1 4 90 -1 1 1 1 -1 -1 -1 -1 -1\n",
    "; Preemption: Double\n1 0 5 60 4 9 9 4 90 9 2 1 1 1 1 1 -1 -1\n2 0 5 60 4 9 9 4 90 9 ",
    "1 1772445600 5 60 4 -1 -1 4 90 -1 5 1 1 -1 -1 -1 -1 -1\n",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| idletally_fuzz::analyze_below(&STARTS, bytes));
