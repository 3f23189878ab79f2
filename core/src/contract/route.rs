//! Where on the page one is.

use serde::{Deserialize, Serialize};

use super::{Cells, Subject, Tally, ViewOption};
use crate::model::JobRef;
use crate::time::Period;

/// A tab of the page, or a chapter of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum View {
    /// The headline figures.
    Overview,
    /// The hours that did no work, with their evidence.
    Waste,
    /// Who and what used or wasted most.
    Top,
    /// The job table.
    Jobs,
    /// Each GPU over time.
    Gpus,
    /// How full the cluster was.
    Usage,
    /// How long jobs waited, and what reclaiming waste would free.
    Queue,
    /// One period against another.
    Change,
    /// What the alerts found.
    Alerts,
    /// Makes a pseudonymized bundle.
    Share,
    /// The loaded files and their problems.
    Data,
    /// Why jobs waited, and what more GPUs would change.
    Capacity,
    /// Any measure by any dimension.
    Explore,
    /// Whom to write to.
    Contact,
    /// The brief, statements and exports.
    Reports,
    /// Jobs on their GPUs over time.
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
    /// A whole view.
    View(View),
    /// One job, with its steps.
    Job(JobRef),
    /// By any of its tasks.
    Array(JobRef),
    /// The samples of one GPU.
    Gpu {
        /// Its number in the loaded data.
        device: u32,
        /// `None` is the filter's period.
        period: Option<Period>,
    },
    /// The evidence for one run of waste.
    Finding {
        /// The number of its job or pod in the loaded data.
        party: u32,
        /// The number of its GPU.
        device: u32,
        /// When it lasted.
        period: Period,
    },
    /// One alert's notice to one person.
    Notice {
        /// The alert's name.
        alert: String,
        /// The recipient's user name.
        who: String,
    },
    /// The parameters of the alert with this name.
    AlertForm(String),
    /// The form of the settings.
    Settings,
    /// The choice of what to download.
    Export,
    /// How to get the data.
    Commands,
    /// All about one user, account, node or group.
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
    /// Text that a row must contain.
    pub search: String,
    /// A column key; export order if there is no such column.
    pub sort: String,
    /// Whether the largest comes first.
    pub is_descending: bool,
    /// Whether the tasks of an array share one row.
    pub collapses_arrays: bool,
    /// The keys of the columns to show.
    pub columns: Vec<String>,
}
