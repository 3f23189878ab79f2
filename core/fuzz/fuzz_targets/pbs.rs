//! The attributes of PBS and Torque records, the DCGM hook's lists, and the joining of a job's records.

#![no_main]

const STARTS: [&str; 5] = [
    "03/02/2026 10:00:00;E;1.s;user=a ctime=1772445000 start=1772445300 end=1772445600 Exit_status=",
    "03/02/2026 10:00:00;E;1[2].s;start=1772445300 end=1772445600 Resource_List.ngpus=2 \
     resources_used.GPU_smUtilization_average_per_node_gpu=n:(gpu0:0%+",
    "03/02/2026 10:00:00;S;1.s;ctime=1772445000 start=1772445600 exec_host=n/0-3+ Resource_List.nodes=2:ppn=4:gpus=",
    "03/02/2026 10:00:00;Q;1.s;queue=q\n03/02/2026 10:00:00;S;1.s;start=1772445600 exec_vnode=(n:ngpus=1)\n\
     03/02/2026 11:00:00;R;1.s;\n03/02/2026 12:00:00;",
    "3/2/2026 10:00,E,1.s,\"start=1772445300 end=1772445600 Resource_List.select=2:ncpus=",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| idletally_fuzz::analyze_below(&STARTS, bytes));
