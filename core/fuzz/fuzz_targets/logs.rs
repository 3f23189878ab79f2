//! The logs of nvidia-smi, dcgmi, amd-smi and rocm-smi, with their times and hosts.

#![no_main]

const STARTS: [&str; 8] = [
    "#Date Time gpu pwr sm fb\n 20260302 09:00:00 0 99 80 9\n",
    "#Time gpu sm\n 23:59:59 0 80\n",
    "n1: [2026-03-02 09:00:00] #Entity SMACT GRACT\nn1: [2026-03-02 09:00:00] GPU-I 0 0.5 0.5\n",
    "Mon Mar  2 09:00:00 2026\n| NVIDIA-SMI 550 |\n| 0 L40S On | 00:21:00.0 Off | 0 |\n| P0 9W / 99W | 9MiB / 99MiB | 5% x |\n",
    "Mon 03/02/2026\n09:00 AM\nutilization.gpu [%], power.draw.average [W]\n5 %, 9 W\n",
    "timestamp, utilization.gpu [%]\n2026/03/02 09:00:00.100, 5 %\n2026/03/02 09:00:00.102, 0 %\n",
    "timestamp,gpu,xcp,gfx,vram_used,vram_total\n1772409600,0,0,5,1.5,96.0\n1772409600,1,1,0,0,96.0\n",
    "1772409600\ndevice,GPU use (%),VRAM Total Memory (B),Card Series\ncard0,5,999,MI210\n",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| idletally_fuzz::analyze_below(&STARTS, bytes));
