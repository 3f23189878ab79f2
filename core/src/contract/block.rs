//! What a view consists of. The page and the exports render these, and do no arithmetic of their own.

use serde::{Deserialize, Serialize};

use super::{Change, Chart, Dimension, Ink, JobQuery, Page, ReadOptions, Table, View};
use crate::diagnostic::Severity;
use crate::model::SourceId;
use crate::time::Period;

/// Some blocks under one title.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// Stays the same when the title is reworded.
    pub id: String,
    /// Its heading.
    pub title: String,
    /// May stand beside its neighbour on a wide screen.
    pub is_half: bool,
    /// From top to bottom.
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
    /// A paragraph.
    Text(String),
    /// A row of tiles.
    Figures(Vec<Figure>),
    /// One bar that splits a whole.
    Split(Vec<(Ink, Figure)>),
    /// Rows, which can also be downloaded.
    Table(Table),
    /// A picture of some values.
    Chart(Box<Chart>),
    /// A warning or a hint.
    Notice(Notice),
    /// Text to copy: a command, a draft.
    Code(String),
    /// A row of fields.
    Controls(Vec<Control>),
    /// A row of buttons.
    Buttons(Vec<Button>),
    /// All selected jobs, fetched a screenful at a time.
    Jobs(JobQuery),
}

/// A number with its label, as on a tile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// What it measures.
    pub label: String,
    /// Where the value stands in the JSON report; empty if it does not.
    pub path: String,
    /// Unrounded; `None` if it is unknown.
    pub value: Option<f64>,
    /// The value as shown.
    pub text: String,
    /// What it rests on, or its share.
    pub detail: String,
    /// How it changed from the period before.
    pub change: String,
}

/// A warning or a hint, with what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// How much it matters.
    pub severity: Severity,
    /// What is the case.
    pub text: String,
    /// What to do about it; may be empty.
    pub remedy: String,
    /// Shortcuts to the remedy.
    pub buttons: Vec<Button>,
}

/// A label and what pressing it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    /// The text on it.
    pub label: String,
    /// What pressing it does.
    pub action: Action,
    /// Whether it stands out from its neighbours.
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
    /// Of the option or the setting.
    pub key: String,
    /// Whether it changes a setting, and not merely an option of the view.
    pub is_setting: bool,
    /// The text beside it.
    pub label: String,
    /// What it holds now.
    pub value: String,
    /// How it is filled in.
    pub input: Input,
}

/// The kind of a [`Control`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Input {
    /// Choices as (value, label), all visible.
    Tabs(Vec<(String, String)>),
    /// Choices as (value, label), in a menu.
    Select(Vec<(String, String)>),
    /// With suggestions.
    Text(Vec<String>),
    /// Several lines.
    LongText,
    /// A number, as people type it.
    Number,
    /// A day, as `YYYY-MM-DD`.
    Date,
    /// On or off.
    Switch,
}

/// What a click asks the page to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Adds a term to the filter.
    Filter(Dimension, String),
    /// Sets the filter's period.
    Period(Period),
    /// Selects everything again.
    ClearFilter,
    /// Goes to a view, narrowed by a filter term and with some options set.
    Show {
        /// Where to go.
        view: View,
        /// What to add to the filter.
        term: Option<(Dimension, String)>,
        /// As (key, value).
        options: Vec<(String, String)>,
    },
    /// Opens a panel above the view.
    Open(Page),
    /// Sets options of the view, as (key, value).
    Choose(Vec<(String, String)>),
    /// Changes a setting.
    Set(Change),
    /// Hands over a file.
    Download(Download),
    /// Puts a text on the clipboard.
    Copy(String),
    /// A `mailto:` address.
    Mail(String),
    /// Unloads a file.
    Remove(SourceId),
    /// Reads an upload again with other answers.
    Reread {
        /// Its number among the uploads.
        upload: u32,
        /// The new answers.
        options: ReadOptions,
    },
    /// Writes and checks a bundle under the options of the Share view.
    PrepareBundle,
    /// Hands over the page itself, without any data.
    SaveApp,
}

/// A file that the page can hand over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Download {
    /// One table as CSV, or the document that a page stands for.
    Table {
        /// Where it is shown.
        page: Page,
        /// Of the table; empty for the page's document.
        name: String,
    },
    /// The job table as CSV, with all its rows.
    Jobs(JobQuery),
    /// The report as one HTML file.
    Html,
    /// The tables as xlsx.
    Workbook,
    /// The JSON report.
    Json,
    /// The settings as YAML.
    Settings,
    /// One alert's notice to one person, as `.eml`.
    Notice {
        /// The alert's name.
        alert: String,
        /// The recipient's user name.
        who: String,
    },
    /// What one alert found, for administrators.
    AlertReport {
        /// The alert's name.
        alert: String,
    },
    /// A zip with every notice.
    AllNotices,
    /// A text that is already at hand.
    Text {
        /// Of the file.
        name: String,
        /// Written as UTF-8.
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
    /// The zip to hand over.
    Bundle,
    /// The key file, which stays at the site.
    Key,
    /// The table of aliases, which stays too.
    Aliases,
}

/// What a [`Download`] gives.
pub struct File {
    /// Without a folder.
    pub name: String,
    /// Such as `text/csv`.
    pub media_type: &'static str,
    /// Its whole content.
    pub bytes: Vec<u8>,
}
