//! The workspace, and what follows from its files and settings.

pub mod bundles;
mod duplicates;
mod evidence;
mod facets;
mod sampling;
mod upload;
mod workspace;
mod zones;

pub use facets::Facets;
pub use upload::Upload;
use workspace::source_mut;
pub use workspace::{Source, Workspace};
