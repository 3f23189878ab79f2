//! Where on the page one is.

use serde::{Deserialize, Serialize};

use super::{Cells, Subject, Tally, ViewOption};
use crate::model::JobRef;
use crate::time::Period;

/// A tab of the page, or a chapter of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum View {
    Overview,
    Waste,
    Top,
    Jobs,
    Gpus,
    Usage,
    Queue,
    Change,
    Alerts,
    Share,
    Data,
    Capacity,
    Explore,
    Contact,
    Reports,
    Timeline,
}

impl View {
    /// The chapters of the report, with Jobs and Share. [`View::place`] says where each is on the page.
    pub const ALL: &[View] = {
        use View::*;
        &[Overview, Waste, Top, Jobs, Gpus, Usage, Queue, Change, Alerts, Share, Data]
    };

    /// In the order of the page.
    pub const TABS: &[View] = {
        use View::*;
        &[Overview, Waste, Top, Jobs, Timeline, Capacity, Explore, Contact, Reports]
    };

    /// Its name for a reader.
    pub fn label(self) -> &'static str {
        match self {
            View::Overview => "Overview",
            View::Waste => "Waste",
            View::Top => "Top",
            View::Jobs => "Jobs",
            View::Gpus => "GPUs",
            View::Usage => "Usage",
            View::Queue => "Queue",
            View::Change => "Change",
            View::Alerts => "Alerts",
            View::Share => "Share",
            View::Data => "Data",
            View::Capacity => "Capacity",
            View::Explore => "Explore",
            View::Contact => "Contact",
            View::Reports => "Reports",
            View::Timeline => "Timeline",
        }
    }

    /// The tab that shows it, with the option that chooses its part there.
    pub fn place(self) -> (View, Option<(String, String)>) {
        let (tab, option, part) = match self {
            View::Gpus => (View::Capacity, ViewOption::CapacityPart, "gpus"),
            View::Usage => (View::Capacity, ViewOption::CapacityPart, "cluster"),
            View::Queue => (View::Capacity, ViewOption::CapacityPart, "reclaim"),
            View::Change => (View::Contact, ViewOption::ContactPart, "change"),
            View::Alerts => (View::Contact, ViewOption::ContactPart, "alerts"),
            View::Share => (View::Reports, ViewOption::ReportsPart, "share"),
            tab => return (tab, None),
        };
        (tab, Some(option.set(part)))
    }
}

/// A view, the page of one thing, or a form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Page {
    View(View),
    Job(JobRef),
    /// By any of its tasks.
    Array(JobRef),
    Gpu {
        device: u32,
        period: Option<Period>,
    },
    Finding {
        party: u32,
        device: u32,
        period: Period,
    },
    Notice {
        alert: String,
        who: String,
    },
    AlertForm(String),
    Settings,
    Export,
    Commands,
    Subject(Subject),
    /// The rows that a figure is made of.
    Rows(Tally),
    /// What [`ViewOption::Search`] finds.
    Search,
    /// Where the cells of a table's row lead. Read it with [`Row::link`](super::Row::link).
    Cells(Box<Cells>),
    /// A view of one subject alone. Opening it adds the subject to the filter, by a condition if it has no term.
    Narrowed(View, Subject),
    /// The part of the page that makes a document. [`Handout::download`](super::Handout::download) gives that.
    Handout(super::Handout),
    /// The one message to a user or a namespace. As the page of a [`Download::Table`](super::Download::Table) without a name, it is the `.eml`.
    Message(Subject),
}

impl Page {
    /// Whether it opens above the page that one is on, and not in its place.
    pub fn is_form(&self) -> bool {
        matches!(self, Page::Settings | Page::Commands | Page::Notice { .. } | Page::Message(_) | Page::AlertForm(_))
    }

    /// Whether it names its subject by its place in the loaded data, which other files would change.
    pub fn is_positional(&self) -> bool {
        matches!(self, Page::Job(_) | Page::Array(_) | Page::Gpu { .. } | Page::Finding { .. } | Page::Rows(_))
    }

    /// Whether the filter bar has a say in what it shows.
    pub fn is_filtered(&self) -> bool {
        !matches!(self, Page::View(View::Data) | Page::Rows(_) | Page::Search)
    }
}

/// Who will read the sections.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// With controls, and only the chosen part of a view.
    Screen,
    /// Every part, each with the chosen grouping.
    Report,
    /// Every part with every grouping, and no charts.
    Data,
}

/// Which rows and columns the job table shows, and in what order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobQuery {
    pub search: String,
    /// A column key; export order if there is no such column.
    pub sort: String,
    pub is_descending: bool,
    pub collapses_arrays: bool,
    pub columns: Vec<String>,
}
