//! The workspace, and what follows from its files and settings: the models, the window and the ledger.

pub mod bundles;
mod duplicates;
mod evidence;
mod facets;
mod hosts;
mod keys;
mod labels;
pub mod ledger;
mod mappings;
mod memo;
mod models;
mod nodes;
mod opening;
pub mod organization;
mod peaks;
mod prices;
mod runs;
mod sampling;
mod saving;
mod schedulers;
mod shards;
mod steps;
mod upload;
pub mod waits;
pub mod window;
mod workspace;
mod zones;

pub use facets::Facets;
pub use models::{Models, SpellingId};
pub use nodes::{NodeId, Nodes};
pub use upload::Upload;
use workspace::source_mut;
pub use workspace::{Source, Workspace};
