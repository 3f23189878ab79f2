//! Reads a page as its user would.

use idletally::Scope;
use idletally::chart::Chart;
use idletally::report::{self, Action, Block, Control, Options, Page, Screen, Table};

pub struct Shown(pub Screen);

pub fn options(entries: &[(&str, &str)]) -> Options {
    entries.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
}

impl Shown {
    pub fn of(scope: &Scope, page: &Page, options: &Options) -> Shown {
        Shown(report::screen(scope, page, options))
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.0.sections.iter().flat_map(|section| &section.blocks)
    }

    /// Every sentence and notice, a line each.
    pub fn prose(&self) -> String {
        let line = |block: &Block| match block {
            Block::Answer(text) | Block::Text(text) => format!("{text}\n"),
            Block::Notice(notice) => format!("{} {}\n", notice.text, notice.remedy),
            _ => String::new(),
        };
        self.blocks().map(line).collect()
    }

    pub fn code(&self) -> Vec<&str> {
        self.blocks().filter_map(|block| if let Block::Code(text) = block { Some(&**text) } else { None }).collect()
    }

    pub fn chart(&self) -> Option<&Chart> {
        self.blocks().find_map(|block| if let Block::Chart(chart) = block { Some(&**chart) } else { None })
    }

    pub fn table(&self, name: &str) -> Option<&Table> {
        report::tables(&self.0.sections).find(|table| table.name == name)
    }

    pub fn controls(&self) -> impl Iterator<Item = &Control> {
        self.blocks().flat_map(|block| if let Block::Controls(all) = block { &all[..] } else { &[] })
    }

    #[track_caller]
    pub fn control(&self, label: &str) -> &Control {
        self.controls().find(|control| control.label == label).expect(label)
    }

    pub fn buttons(&self) -> Vec<(&str, &Action)> {
        let all = self.blocks().flat_map(|block| match block {
            Block::Buttons(buttons) => &buttons[..],
            Block::Notice(notice) => &notice.buttons[..],
            _ => &[],
        });
        all.map(|button| (button.label.as_str(), &button.action)).collect()
    }

    pub fn button(&self, label: &str) -> Option<Action> {
        self.buttons().into_iter().find(|(own, _)| *own == label).map(|(_, action)| action.clone())
    }

    /// What stands at the field with this label.
    #[track_caller]
    pub fn error(&self, label: &str) -> Option<&str> {
        let key = &self.control(label).key;
        self.0.field_errors.iter().find(|(own, _)| own == key).map(|(_, message)| message.as_str())
    }
}
