//! Tables and sections as text, CSV, JSON, HTML, xlsx and Parquet.

pub mod csv;
pub mod handout;
pub mod html;
pub mod json;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod text;
pub mod xlsx;
pub mod zip;
