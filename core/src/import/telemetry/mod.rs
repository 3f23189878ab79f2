//! GPU samples and GPU requests, from exporters, from the vendors' commands and from kube-state-metrics.

mod batch;
mod collector;
mod columns;
mod exporters;
mod labels;
pub mod levels;
pub mod log;
mod metrics;
pub mod prometheus;
mod routes;
mod rows;
pub mod text;

pub use batch::SeriesBatch;
pub use columns::{SampleColumns, canonical, column_names, is_column};
pub use metrics::CHOICES as METRIC_CHOICES;
pub use rows::SampleReader;
