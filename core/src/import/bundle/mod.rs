//! Reads a bundle's own files: its manifest, its aggregates and its key.

pub mod aggregates;
mod context;
mod documents;
pub mod inventory;
mod key;
mod keyring;
mod policy;

pub use aggregates::{is_aggregates, read_aggregates};
pub(crate) use context::{Context, Term};
pub use documents::{KeyFile, Manifest, is_key_file, read_document};
pub(crate) use key::{Key, LONGEST_SHIFT};
pub(crate) use keyring::Keyring;
pub use policy::{Category, Policy};

/// The member that describes the bundle.
pub const MANIFEST: &str = "manifest.json";
/// The member with the job records.
pub const JOBS: &str = "jobs.txt";
/// The member with the nodes.
pub const NODES: &str = "sinfo.txt";
/// The member that says who was in which group.
pub const ORGANIZATION: &str = "organization.csv";
/// The member with the sums, in a bundle that has no records.
pub const AGGREGATES: &str = "aggregates.csv";
