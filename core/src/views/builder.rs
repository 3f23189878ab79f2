//! Collects the sections of a view. A control is declared where its value is read.

use super::commands;
use crate::Scope;
use crate::chart::Chart;
use crate::contract::{
    Action, Block, Button, Control, Input, Notice, Options, Page, Purpose, Screen, Section, Table, ViewOption,
};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::query::Need;
use crate::settings::{Change, FIELDS, ValueKind};

/// Fills one part of a view.
pub type Part = fn(&mut Builder);

/// One value that a control offers.
#[derive(Clone, Copy)]
pub struct Choice<'a, T> {
    pub value: T,
    /// What stands for it in the options.
    pub key: &'a str,
    pub label: &'a str,
}

impl<'a, T> Choice<'a, T> {
    pub fn new(value: T, key: &'a str, label: &'a str) -> Self {
        Choice { value, key, label }
    }
}

impl From<crate::Dimension> for Choice<'static, crate::Dimension> {
    fn from(dimension: crate::Dimension) -> Self {
        Choice::new(dimension, dimension.key(), dimension.label())
    }
}

/// The sections of one view so far, and what they are made from.
pub struct Builder<'a> {
    pub scope: &'a Scope<'a>,
    pub options: &'a Options,
    pub purpose: Purpose,
    sections: Vec<Section>,
    screen: Screen,
}

impl<'a> Builder<'a> {
    pub fn new(scope: &'a Scope<'a>, options: &'a Options, purpose: Purpose) -> Self {
        Builder { scope, options, purpose, sections: vec![Section::default()], screen: Screen::default() }
    }

    pub fn finish(mut self) -> Screen {
        self.sections.retain(|section| !section.blocks.is_empty());
        Screen { sections: self.sections, ..self.screen }
    }

    /// Goes on with another selection for a while.
    pub fn within(&mut self, scope: &Scope, fill: impl FnOnce(&mut Builder)) {
        let (sections, screen) = (std::mem::take(&mut self.sections), std::mem::take(&mut self.screen));
        let mut inner = Builder { scope, options: self.options, purpose: self.purpose, sections, screen };
        fill(&mut inner);
        (self.sections, self.screen) = (inner.sections, inner.screen);
    }

    /// Says where the tile or the part of a bar with this label leads.
    pub fn link_figure(&mut self, label: &str, action: impl Into<Option<Action>>) {
        self.screen.figure_links.extend(action.into().map(|action| (label.to_owned(), action)));
    }

    /// Makes a name a link wherever this page's sentences have it as a word.
    pub fn mention(&mut self, name: &str, action: impl Into<Option<Action>>) {
        self.screen.mentions.extend(action.into().map(|action| (name.to_owned(), action)));
    }

    /// Has the page draw the Timeline, under the blocks of its section.
    pub fn outline(&mut self, outline: crate::contract::Outline) {
        self.screen.timeline = Some(outline);
    }

    /// Shows, at a field, why its text cannot be used. The message starts with the field's label.
    pub fn refuse(&mut self, option: ViewOption, message: String) {
        self.screen.field_errors.push((option.key(), message));
    }

    /// Says that asking for the screen again would get further.
    pub fn in_progress(&mut self, share: f64) {
        self.screen.progress = Some(share);
    }

    pub fn section(&mut self, id: &str, title: &str) {
        self.sections.push(Section { id: id.to_owned(), title: title.to_owned(), ..Section::default() });
    }

    pub fn half_section(&mut self, id: &str, title: &str) {
        self.sections.push(Section { id: id.to_owned(), title: title.to_owned(), is_half: true, blocks: Vec::new() });
    }

    pub fn add(&mut self, block: Block) {
        let is_interactive = matches!(block, Block::Controls(_) | Block::Buttons(_) | Block::Jobs(_));
        let Some(Section { blocks, .. }) =
            self.sections.last_mut().filter(|_| self.purpose == Purpose::Screen || !is_interactive)
        else {
            return;
        };
        match (blocks.last_mut(), block) {
            (Some(Block::Controls(row)), Block::Controls(mut more)) => row.append(&mut more),
            (_, block) => blocks.push(block),
        }
    }

    pub fn answer(&mut self, text: impl Into<String>) {
        self.add(Block::Answer(text.into()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.add(Block::Text(text.into()));
    }

    /// A table without rows is left out, except from the data exports.
    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() || self.purpose == Purpose::Data {
            self.add(Block::Table(table));
        }
    }

    pub fn chart(&mut self, chart: impl FnOnce() -> Option<Chart>) {
        if let Some(chart) = (self.purpose != Purpose::Data).then(chart).flatten() {
            self.add(Block::Chart(Box::new(chart)));
        }
    }

    pub fn buttons(&mut self, buttons: impl IntoIterator<Item = Button>) {
        self.add(Block::Buttons(buttons.into_iter().collect()));
    }

    pub fn notice(&mut self, severity: Severity, text: impl Into<String>, remedy: &str, buttons: Vec<Button>) {
        self.add(Block::Notice(Notice { severity, text: text.into(), remedy: remedy.to_owned(), buttons }));
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic) {
        self.add(Block::Notice(Notice::of(diagnostic, self.scope)));
    }

    /// Says what the data lacks and how to export it. False if it lacks nothing.
    pub fn lacks(&mut self, need: Need) -> bool {
        if need.is_met(self.scope) {
            return false;
        }
        let (text, command) = need.explain(self.scope);
        self.notice(Severity::Info, text, "", vec![Button::new("Get the data", Action::Open(Page::Commands))]);
        if !command.is_empty() {
            self.add(Block::Code(command));
        }
        true
    }

    pub fn option(&self, option: ViewOption) -> Option<&'a str> {
        option.get(self.options)
    }

    fn control(&mut self, key: &str, is_setting: bool, label: &str, value: &str, input: Input) {
        self.add(Block::Controls(vec![Control {
            key: key.to_owned(),
            is_setting,
            label: label.to_owned(),
            value: value.to_owned(),
            input,
        }]));
    }

    pub fn input(&mut self, option: ViewOption, label: &str, default: &str, input: Input) -> String {
        let value = option.get(self.options).unwrap_or(default);
        self.field(option, label, value, input);
        value.to_owned()
    }

    /// A control whose value the view has worked out itself.
    pub fn field(&mut self, option: ViewOption, label: &str, value: &str, input: Input) {
        self.control(&option.key(), false, label, value, input);
    }

    pub fn switch(&mut self, option: ViewOption, label: &str, default: bool) -> bool {
        self.input(option, label, &default.to_string(), Input::Switch) == "true"
    }

    /// The first of the choices, unless another is chosen. Without a label they are the tabs of a view.
    pub fn choose<T: Clone>(&mut self, option: ViewOption, label: &str, choices: &[Choice<T>]) -> Option<T> {
        let chosen = choices.iter().find(|choice| Some(choice.key) == option.get(self.options)).or(choices.first())?;
        let listed = choices.iter().map(|choice| (choice.key.to_owned(), choice.label.to_owned())).collect();
        let fits_in_a_row =
            label.is_empty() || choices.iter().map(|choice| choice.label.len() + 4).sum::<usize>() <= 96;
        if choices.len() > 1 {
            let input = if fits_in_a_row { Input::Tabs(listed) } else { Input::Select(listed) };
            self.control(&option.key(), false, label, chosen.key, input);
        }
        Some(chosen.value.clone())
    }

    /// Like `choose`, but a data export gets them all.
    pub fn groupings<T: Clone>(&mut self, option: ViewOption, label: &str, choices: &[Choice<T>]) -> Vec<T> {
        match self.purpose {
            Purpose::Data => choices.iter().map(|choice| choice.value.clone()).collect(),
            _ => self.choose(option, label, choices).into_iter().collect(),
        }
    }

    /// Fills the chosen part of a view on the screen, and every part in an export.
    pub fn parts(&mut self, option: ViewOption, parts: &[Choice<Part>]) {
        match self.purpose {
            Purpose::Screen => {
                let first = self.sections.len();
                self.choose(option, "", parts).into_iter().for_each(|fill| fill(self));
                // The chosen tab already says it.
                self.sections.get_mut(first).into_iter().for_each(|section| section.title.clear());
            }
            purpose => {
                let (scope, options) = (self.scope, self.options);
                let built = |part: &Choice<Part>| {
                    let mut own = Builder::new(scope, options, purpose);
                    (part.value)(&mut own);
                    own.sections
                };
                for mut sections in super::build::side_by_side(parts, &built) {
                    // What a part adds before its first heading continues the section before.
                    sections.remove(0).blocks.into_iter().for_each(|block| self.add(block));
                    self.sections.append(&mut sections);
                }
            }
        }
    }

    pub fn setting(&mut self, key: &str) {
        if let Some(field) = FIELDS.iter().find(|field| field.key == key) {
            self.custom_setting(key, field.label, &(field.get)(self.scope.settings()), field.kind);
        }
    }

    pub fn custom_setting(&mut self, key: &str, label: &str, value: &str, kind: ValueKind) {
        let input = match kind {
            _ if key == "timezone" => {
                Input::Text(["UTC".to_owned()].into_iter().chain(crate::time::Zone::names()).collect())
            }
            // A date field would show a time of day as blank.
            _ if key.starts_with("window.")
                && (value.is_empty()
                    || value.parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == value)) =>
            {
                Input::Date
            }
            // It also takes 5m.
            _ if key == "step_seconds" => Input::Text(Vec::new()),
            ValueKind::Ratio | ValueKind::Percent | ValueKind::Amount => Input::Number,
            ValueKind::Switch => Input::Switch,
            ValueKind::LongText => Input::LongText,
            _ => Input::Text(Vec::new()),
        };
        self.control(key, true, label, value, input);
    }
}

impl Notice {
    /// With a button where one click can mend it.
    pub(crate) fn of(diagnostic: &Diagnostic, scope: &Scope) -> Notice {
        let has_labels = || crate::query::inventory::has_owner_labels(scope);
        let set = |label: &str, key: &str, value: &str| Button::new(label, Action::Set(Change::new(key, value)));
        let button = match (diagnostic.code, &scope.workspace.fitting_zone) {
            (Code::NoAllocation, _) if has_labels() && !scope.settings().labels_as_allocation => {
                Some(set("Take labels as allocation", "labels_as_allocation", "true"))
            }
            (Code::ZoneOffset | Code::ShiftedDuplicate, Some(zone)) => {
                Some(set(&format!("Use {zone}"), "timezone", zone))
            }
            (Code::ClockChange | Code::ZoneAssumed | Code::AllocationMismatch, _) => {
                Some(Button::new("Choose the time zone", Action::Open(Page::Settings)))
            }
            (Code::UnevenStep | Code::NoDuration | Code::StepAssumed, _) => {
                Some(Button::new("Set the step", Action::Open(Page::Settings)))
            }
            (Code::EmptyWindow, _) => Some(Button::new("Set the window", Action::Open(Page::Settings))),
            (Code::Unpriced, _) => Some(Button::new("Set prices", Action::Open(Page::Settings))),
            (Code::HeaderOnlySacct | Code::UnknownFormat | Code::EmptyFile | Code::PrometheusError, _) => {
                Some(Button::new("Get the data", Action::Open(Page::Commands)))
            }
            _ => None,
        };
        let place = diagnostic.place().map(|place| place + ": ").unwrap_or_default();
        Notice {
            severity: diagnostic.severity,
            text: place + &diagnostic.cause(),
            remedy: diagnostic.remedy.clone(),
            buttons: button.into_iter().collect(),
        }
    }
}

impl Need {
    /// A sentence, and the command that exports everything for the loaded period, if the scheduler has one.
    pub fn explain(self, scope: &Scope) -> (String, String) {
        let (analysis, columns) = (self.describe().0, self.missing(scope));
        let dates = scope.usual().map(|extent| {
            [extent.from, extent.to + crate::time::DAY].map(|instant| scope.zone().format(instant, "%F"))
        });
        let [from, to] = dates.unwrap_or(["now-30days".to_owned(), "now".to_owned()]);
        (
            format!("{analysis}: not available from this data. That needs {columns}."),
            scope.scheduler().slurm_or(commands::sacct(&from, &to, commands::SlurmVersion::Current), String::new()),
        )
    }
}
