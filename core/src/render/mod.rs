//! Tables and sections as text, CSV, JSON, HTML and xlsx.

pub mod csv;
pub mod html;
pub mod json;
pub mod text;
pub mod xlsx;
