//! Reads a bundle's own files: its manifest, its aggregates and its key.

pub mod aggregates;
mod documents;
mod policy;

pub use aggregates::{is_aggregates, read_aggregates};
pub(crate) use documents::reveal;
pub use documents::{KeyFile, Manifest, is_key_file, read_document};
pub use policy::{Category, Policy};

/// The member that describes the bundle.
pub const MANIFEST: &str = "manifest.json";
/// The member with the job records.
pub const JOBS: &str = "jobs.txt";
