//! The ledger and its queries on seeded clusters, against a count that shares no code with them.

mod cluster;
#[path = "../common/mod.rs"]
mod common;
mod counted;
mod exports;
mod figures;
mod generator;
mod invariance;
mod oracle;
mod regressions;
mod shared_nodes;
mod sums;
mod timeline;
mod variety;
