//! A pseudonymized zip of the selected data, for someone outside the site.
//!
//! [`write()`] builds it from the model, never from source text, and makes a [`Claim`] about it. [`verify`] tests that
//! claim on the written bytes alone.

mod aggregates;
mod aggregates_reader;
mod aliases;
mod claim;
pub(crate) mod columns;
mod documents;
mod jobs;
mod key;
mod labels;
pub(crate) mod loaded;
mod policy;
mod receipt;
mod requests;
mod risks;
mod samples;
mod scan;
mod totals;
mod vocabulary;
mod writer;

pub use aggregates_reader::{is_aggregates, read_aggregates};
pub use claim::Claim;
pub(crate) use documents::reveal;
pub use documents::{KeyFile, Manifest, is_key_file, read_document};
pub(crate) use key::hex;
pub use policy::{Category, Policy};
pub use receipt::{Receipt, verify};
pub use writer::{Written, write};

pub(crate) const STATEMENT: &str = "This is pseudonymization, not anonymization: names are replaced, but someone who \
    knows the site may still recognise people and projects from the sizes and times of their work.";
