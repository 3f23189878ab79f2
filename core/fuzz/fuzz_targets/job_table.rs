//! Tables of jobs: the guesses for their columns, and their cells under an assignment.

#![no_main]

use idletally::import::ReadOptions;

/// A header, and the columns to read it with. Without any, they are guessed.
const TABLES: [(&str, &str); 6] = [
    ("job_id,submit_time,start_time,end_time,duration,gpu_num\n", ""),
    ("", ""),
    ("a,b,c,d,e,f\n", "JobID,Submit:us@2020-09-01,Wait:s,Elapsed:min,AllocGPUs,GPUShare:milli"),
    ("a;b;c;d;e\n", "Start,End,AllocTRES:1001+1002,State:code,TimelimitRaw"),
    ("a,b,c,d,e\n", "a=Start:h,b=End:h,c=GPUsPerNode,d=NNodes,e=MaxRSS:KiB"),
    ("", "JobID,JobName,Elapsed,AllocCPUS:milli"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((choice, rows)) = bytes.split_first() {
        let (header, columns) = TABLES[usize::from(*choice) % TABLES.len()];
        let columns = (!columns.is_empty()).then(|| columns.split(',').map(str::to_owned).collect());
        let options = ReadOptions { columns, ..ReadOptions::default() };
        idletally_fuzz::analyze_with(&[header.as_bytes(), rows].concat(), &options);
    }
});
