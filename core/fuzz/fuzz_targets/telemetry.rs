//! Sample tables, dmon logs and Prometheus text.

#![no_main]

const HEADERS: [&str; 6] = [
    "timestamp,gpu_uuid,node,pod,sm_active,gr_engine_active,fb_used_mib,fb_total_mib,gpu_requested\n",
    "time;UUID;GPU_I_ID;GPU_I_PROFILE;metric;value\n",
    "timestamp, index, utilization.gpu [%], memory.used [MiB]\n",
    "Time,\"DCGM_FI_PROF_SM_ACTIVE{UUID=\"\"GPU-a\"\"}\"\n",
    "#Entity SMACT GRACT\nID\n",
    "# TYPE DCGM_FI_DEV_GPU_UTIL gauge\nDCGM_FI_DEV_GPU_UTIL{",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| idletally_fuzz::analyze_below(&HEADERS, bytes));
