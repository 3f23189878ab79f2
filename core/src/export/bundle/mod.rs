//! A pseudonymized zip of the selected data, for someone outside the site.
//!
//! [`write()`] builds it from the model, never from source text, and makes a [`Claim`] about it. [`verify`] tests that
//! claim on the written bytes alone.

mod aggregates;
mod aliases;
mod claim;
pub(crate) mod columns;
mod documents;
mod jobs;
mod key;
mod policy;
mod receipt;
mod requests;
mod risks;
mod samples;
mod scan;
mod totals;
mod vocabulary;
mod writer;

pub use aggregates::{is_aggregates, read_aggregates};
pub use claim::Claim;
pub(crate) use documents::reveal;
pub use documents::{KeyFile, Manifest, read_document};
pub use policy::{Category, Policy};
pub use receipt::{Receipt, verify};
pub use writer::{Written, write};

pub(crate) const STATEMENT: &str = "This is pseudonymization, not anonymization: names are replaced, but someone who \
    knows the site may still recognise people and projects from the sizes and times of their work.";
