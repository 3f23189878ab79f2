//! What a view consists of. The page and the exports render these, and do no arithmetic of their own.

use serde::{Deserialize, Serialize};

use super::{Change, Chart, Dimension, Ink, JobQuery, Page, ReadOptions, Table, View};
use crate::diagnostic::Severity;
use crate::model::SourceId;
use crate::time::Period;

/// Some blocks under one title.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub id: String,
    pub title: String,
    /// May stand beside its neighbour on a wide screen.
    pub is_half: bool,
    pub blocks: Vec<Block>,
}

impl Section {
    /// The id of a section that the page shows folded under its title.
    pub const FOLDED: &str = "folded";
}

/// One thing that a view shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Block {
    /// The answer, as a sentence.
    Answer(String),
    Text(String),
    Figures(Vec<Figure>),
    /// One bar that splits a whole.
    Split(Vec<(Ink, Figure)>),
    Table(Table),
    Chart(Box<Chart>),
    Notice(Notice),
    /// Text to copy: a command, a draft.
    Code(String),
    Controls(Vec<Control>),
    Buttons(Vec<Button>),
    /// All selected jobs, fetched a screenful at a time.
    Jobs(JobQuery),
}

/// A number with its label, as on a tile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub label: String,
    /// Where the value stands in the JSON report; empty if it does not.
    pub path: String,
    pub value: Option<f64>,
    pub text: String,
    /// What it rests on, or its share.
    pub detail: String,
    /// How it changed from the period before.
    pub change: String,
}

/// A warning or a hint, with what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
    pub remedy: String,
    pub buttons: Vec<Button>,
}

/// A label and what pressing it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    pub action: Action,
    pub is_primary: bool,
}

impl Button {
    /// A plain button.
    pub fn new(label: &str, action: Action) -> Button {
        Button { label: label.to_owned(), action, is_primary: false }
    }

    /// The button that most people want.
    pub fn primary(label: &str, action: Action) -> Button {
        Button { is_primary: true, ..Button::new(label, action) }
    }
}

/// A field that changes an option or a setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub key: String,
    /// Whether it changes a setting, and not merely an option of the view.
    pub is_setting: bool,
    pub label: String,
    pub value: String,
    pub input: Input,
}

/// The kind of a [`Control`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    /// Choices as (value, label), all visible.
    Tabs(Vec<(String, String)>),
    Select(Vec<(String, String)>),
    /// With suggestions.
    Text(Vec<String>),
    LongText,
    Number,
    Date,
    Switch,
}

/// What a click asks the page to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Filter(Dimension, String),
    Period(Period),
    ClearFilter,
    /// Goes to a view, narrowed by a filter term and with some options set.
    Show {
        view: View,
        term: Option<(Dimension, String)>,
        options: Vec<(String, String)>,
    },
    /// Opens a panel above the view.
    Open(Page),
    Choose(Vec<(String, String)>),
    Set(Change),
    Download(Download),
    Copy(String),
    /// A `mailto:` address.
    Mail(String),
    Remove(SourceId),
    /// Reads an upload again with other answers.
    Reread {
        upload: u32,
        options: ReadOptions,
    },
    /// Writes and checks a bundle under the options of the Share view.
    PrepareBundle,
    SaveApp,
}

/// A file that the page can hand over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Download {
    Table {
        page: Page,
        name: String,
    },
    Jobs(JobQuery),
    Html,
    Workbook,
    Json,
    Settings,
    Notice {
        alert: String,
        who: String,
    },
    AlertReport {
        alert: String,
    },
    AllNotices,
    Text {
        name: String,
        content: String,
    },
    /// A result of [`Action::PrepareBundle`].
    Prepared(Prepared),
}

impl Download {
    /// A zip with every table as CSV, and a file that says what they are of.
    pub fn all_csv() -> Download {
        Download::Table { page: Page::Export, name: String::new() }
    }
}

/// A file of the bundle that was last checked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Prepared {
    Bundle,
    Key,
    Aliases,
}

/// What a [`Download`] gives.
pub struct File {
    pub name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}
