//! Slurm accounting records.

mod batch;
mod columns;
pub mod jobstats;
pub mod json;
mod name_cache;
mod reader;
pub mod reason;
mod record;
mod tres;
mod values;
mod vocabulary;

pub use batch::{JobBatch, Orphan};
pub use columns::{Field, FieldSet, JobColumns, completion, is_column, suggestion};
pub use reader::JobReader;
pub use tres::{SHARDS_PER_CARD, VOUCHED};
pub use values::is_unset;
pub use vocabulary::Vocabulary;
