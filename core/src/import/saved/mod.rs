//! The format of a saved workspace, in both directions. `docs/reference/workspace-format.md` specifies it.
//!
//! A reader only checks the [`chunks`] and passes them on. They are unpacked where the model is, straight into its columns.

pub mod chunks;
mod columns;
pub mod contents;
pub mod jobs;
mod members;
mod reports;
pub mod samples;
mod words;

use crate::diagnostic::{Code, Diagnostic};
pub use chunks::{Chunk, Kind, is_workspace};
pub use words::Numbering;

/// Why a workspace cannot be opened.
#[derive(Debug)]
pub enum Fault {
    Damaged(String),
    /// Leaving out what a later version added could change a figure, and would lose it at the next save.
    Unknown(String),
}

impl Fault {
    fn damaged(what: &str) -> Fault {
        Fault::Damaged(what.to_owned())
    }

    fn unknown(kind: &str, name: impl std::fmt::Display) -> Fault {
        Fault::Unknown(format!("the {kind} “{}”", crate::format::shorten(&name.to_string(), 40)))
    }

    pub fn refusal(&self) -> Diagnostic {
        match self {
            Fault::Damaged(what) => Diagnostic::new(Code::DamagedWorkspace, what),
            Fault::Unknown(what) => Diagnostic::new(Code::NewerWorkspace, what),
        }
    }
}
