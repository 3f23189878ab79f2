//! Splitting, realigning and the cells of sacct rows.

#![no_main]

const HEADERS: [&str; 5] = [
    "JobID|JobName|User|State|Submit|Start|End|Elapsed|Timelimit|AllocTRES|NodeList\n",
    "JobID,AllocTRES,ReqTRES,Elapsed,JobName\n",
    "JobID^|^NTasks^|^ReqMem^|^MaxRSS^|^TotalCPU^|^TRESUsageInTot^|^AllocGRES\n",
    "Start;End;AllocCPUS;ExitCode\n",
    "JobID    JobName   State  AllocTRES\n------ --------- ------- ----------\n",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| idletally_fuzz::analyze_below(&HEADERS, bytes));
