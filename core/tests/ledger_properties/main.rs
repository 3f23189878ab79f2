//! The ledger and its queries on seeded clusters, against a count that shares no code with them.

mod cluster;
#[path = "../common/mod.rs"]
mod common;
mod exports;
mod figures;
mod generator;
mod invariance;
mod regressions;
mod sums;
