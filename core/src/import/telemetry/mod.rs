//! GPU samples and GPU requests, from DCGM, nvidia-smi and kube-state-metrics.

mod batch;
mod collector;
mod columns;
pub mod dmon;
mod labels;
mod metrics;
pub mod prometheus;
mod routes;
mod rows;
pub mod text;

pub use batch::SeriesBatch;
pub use columns::{SampleColumns, canonical, column_names, is_column};
pub use metrics::CHOICES as METRIC_CHOICES;
pub use rows::SampleReader;
