//! Finds where the GPU-hours went, from Slurm `sacct` and DCGM exports.
//!
//! Data flows one way: [`import`] fills a [`Workspace`], a [`Filter`] selects from it, [`report`] builds views of
//! the selection, and [`export`] or [`chart`] renders them. The library knows no file system, clock or random source.
//!
//! ```
//! use idletally::{Filter, Workspace};
//!
//! let mut workspace = Workspace::default();
//! workspace.load("jobs.txt", b"JobID|Elapsed|AllocTRES\n1|02:00:00|cpu=8,gres/gpu=4\n");
//! let report = idletally::export::json::analysis(&workspace.scope(&Filter::default()), &Default::default());
//! assert_eq!(report["jobs"]["gpu_hours"], 8.0);
//! ```

#![deny(missing_docs)]

mod address;
pub mod alerts;
mod bundle;
mod bytes;
pub mod chart;
mod contract;
pub mod diagnostic;
mod engine;
pub mod export;
mod fleet;
pub mod format;
mod groups;
pub mod import;
pub mod limits;
mod model;
mod number;
pub mod query;
mod render;
pub mod report;
pub mod sample;
pub mod settings;
mod sorting;
pub mod time;
mod views;

pub use contract::{Dimension, Filter};
pub use engine::{Source, Upload, Workspace};
pub use model::{JobRef, SourceId};
pub use query::Scope;

/// The version of this crate.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
