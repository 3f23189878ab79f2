//! Other exporters' series beside job records: holders, partitions, instances and Omnistat's export.

#![no_main]

const STARTS: [&str; 7] = [
    "nvidia_gpu_duty_cycle{uuid=\"GPU-a\",instance=\"n1\"} 0 1772409600000\nnvidia_gpu_jobId{uuid=\"GPU-a\"} 1 1772409600000\n",
    "nvidia_gpu_memory_used_bytes{uuid=\"MIG-a\",minor_number=\"0\",name=\"A100 MIG 1g.5gb\",jobid=\"1\"} 0 1772409600000\n",
    "slurm_job_utilization_gpu{gpu=\"2\",instance=\"n1\",slurmjobid=\"2\"} 0 1772496000000\nslurm_job_tensor_gpu{",
    "ceems_compute_unit_gpu_index_flag{hostname=\"n1\",index=\"0\",uuid=\"2\",manager=\"slurm\"} 0.5 1772409600000\n",
    "gpu_gfx_activity{hostname=\"n2\",gpu_id=\"1\",gpu_partition_id=\"1\",serial_number=\"s\",job_id=\"1\"} 0 1772409600000\n",
    "rocm_vram_used_percentage{instance=\"n2\",card=\"0\"} 5 1772409600000\nrmsjob_info{instance=\"n2\",jobid=\"2\"} 1 1772409600000\n",
    "metric,rocm_utilization_percentage\ninstance,n1\ncard,3\ntimestamp,\n2026-03-02 00:00:00,0\n",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    idletally_fuzz::analyze_beside(idletally_fuzz::site(), &idletally_fuzz::below(&STARTS, bytes))
});
