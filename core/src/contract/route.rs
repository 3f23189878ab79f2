//! Where on the page one is.

use serde::{Deserialize, Serialize};

use crate::model::JobRef;
use crate::time::Period;

/// A tab of the page.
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
}

impl View {
    /// In the order of the tabs.
    pub const ALL: &[View] = {
        use View::*;
        &[Overview, Waste, Top, Jobs, Gpus, Usage, Queue, Change, Alerts, Share, Data]
    };

    /// The text of its tab.
    pub fn label(self) -> &'static str {
        ["Overview", "Waste", "Top", "Jobs", "GPUs", "Usage", "Queue", "Change", "Alerts", "Share", "Data"]
            [self as usize]
    }
}

/// A view, or a panel that opens above one.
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
