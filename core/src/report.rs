//! Views: each is one function from a [`Scope`](crate::Scope) to sections, and appears on the page and in every export.

pub use crate::contract::{
    Action, Block, Button, Cell, Cells, Column, Control, Download, Figure, Handout, Input, JobQuery, Notice, Options,
    Page, Prepared, Purpose, Row, Screen, Section, Subject, SubjectKind, Table, Tally, Unit, View, ViewOption,
};
pub use crate::query::JobList;
pub use crate::views::choices::{dimensions, values};
pub use crate::views::{Header, all_tables, build, commands, inspect, screen, tables};

/// The picture of [`View::Timeline`], which is asked for a screenful at a time.
pub mod timeline {
    pub use crate::contract::{Frame, Interval, Outline, Patch, Sight, Spot, Swatch, Viewport};
    pub use crate::views::timeline::{frame, spot, tables};
}
