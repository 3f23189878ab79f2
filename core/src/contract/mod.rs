//! What is shown, as plain data: tables, blocks, charts, routes and actions.

mod block;
mod chart;
mod filter;
mod ink;
mod input;
mod link;
mod options;
mod organization;
mod route;
mod table;
mod timeline;

pub use block::{Action, Block, Button, Control, Download, Figure, File, Input, Notice, Prepared, Section};
pub use chart::{Body, Chart, Dot, Heat, Mark, Series};
pub use filter::{Dimension, Filter};
pub use ink::{Ink, Theme};
pub use input::{Change, Format, ReadOptions};
pub(crate) use link::Origin;
pub use link::{Cells, Screen, Subject, SubjectKind, Tally};
pub use options::{Options, ViewOption};
pub use organization::{Handout, OrgColumn};
pub use route::{JobQuery, Page, Purpose, View};
pub(crate) use table::TableBuilder;
pub use table::{Cell, Column, Row, Table, Unit};
pub(crate) use timeline::Label;
pub use timeline::{Frame, Interval, Outline, Patch, Sight, Spot, Swatch, Viewport};
