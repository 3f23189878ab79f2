//! The commands that idletally hands out and the files that it writes, against the real programs. `make integration`
//! installs those and runs these tests.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod prometheus;
mod prometheus_server;
#[path = "../common/real_waits.rs"]
mod real_waits;
mod sandbox;
mod slurm;
mod slurm_cluster;
mod slurm_waits;
mod slurm_workload;
mod spreadsheets;
