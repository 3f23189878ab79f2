//! Writes a pseudonymized bundle from the model, and checks the written bytes.

mod aggregates;
mod aliases;
mod claim;
pub(crate) mod columns;
mod excerpt;
mod inventory;
mod jobs;
mod labels;
mod manifest;
mod organization;
mod receipt;
mod requests;
mod risks;
mod samples;
mod scan;
mod totals;
mod vocabulary;
mod writer;

pub use crate::import::bundle::{Category, KeyFile, Manifest, Policy};
pub use claim::Claim;
pub use receipt::{Receipt, verify};
pub use writer::{Written, refusal, write};

pub(crate) const STATEMENT: &str = "This is pseudonymization, not anonymization: names are replaced, but someone who \
    knows the site may still recognise people and projects from the sizes and times of their work.";
