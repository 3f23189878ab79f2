//! The organization file, and sacctmgr's associations.

#![no_main]

const STARTS: [&str; 4] = [
    "user,group,email,budget_gpu_hours,from,to\nann,a,,9,,2026-03-02 12:00\nann,",
    "Account;Department\nlaw;",
    "namespace\tteam\tname\tmanager_email\n",
    "Cluster|Account|User|ParentName\nc|law||root\nc|law|ann|\n",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    idletally_fuzz::analyze_beside(idletally_fuzz::site(), &idletally_fuzz::below(&STARTS, bytes))
});
