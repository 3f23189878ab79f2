//! Where names and figures lead.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Action, Cell, Column, Page, Row, Section, Unit, View};

/// What has a page by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SubjectKind {
    /// By login name.
    User,
    /// An account of the scheduler.
    Account,
    /// A Kubernetes namespace.
    Namespace,
    /// Named `namespace/workload`.
    Workload,
    /// By host name.
    Node,
    /// A value of one of the organization's columns.
    Group(super::OrgColumn),
}

/// One user, account, namespace, workload, node or group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subject {
    /// What it is.
    pub kind: SubjectKind,
    /// As in the data.
    pub name: String,
}

impl SubjectKind {
    /// Opens the page of the one with this name.
    pub fn open(self, name: &str) -> Action {
        Action::Open(Page::Subject(Subject { kind: self, name: name.to_owned() }))
    }

    /// Its name for a reader.
    pub fn label(self) -> &'static str {
        match self {
            SubjectKind::User => "User",
            SubjectKind::Account => "Account",
            SubjectKind::Namespace => "Namespace",
            SubjectKind::Workload => "Workload",
            SubjectKind::Node => "Node",
            SubjectKind::Group(column) => column.title(),
        }
    }

    fn of_column(key: &str) -> Option<SubjectKind> {
        Some(match key {
            "user" => SubjectKind::User,
            "account" => SubjectKind::Account,
            "namespace" => SubjectKind::Namespace,
            "workload" => SubjectKind::Workload,
            "node" => SubjectKind::Node,
            _ => return None,
        })
    }
}

/// The question that a row answers, without its measure.
#[derive(Clone)]
pub(crate) struct Origin {
    pub basis: Arc<str>,
    pub values: Vec<String>,
}

/// One figure, as the question that it answers. The query layer writes and reads the parts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// What the figure is called where it stands.
    pub(crate) title: String,
    pub(crate) unit: Unit,
    /// The selection, and the dimensions that divide it.
    pub(crate) basis: Arc<str>,
    /// The row's value in each of those.
    pub(crate) values: Vec<String>,
    pub(crate) measure: String,
    /// The cell that was clicked. Added up in another order, the same sum could round the other way.
    pub(crate) clicked: Option<f64>,
}

/// The figures of one row, which differ only in their measure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cells {
    /// What the row's first cell does.
    pub(crate) own: Option<Action>,
    pub(crate) basis: Arc<str>,
    pub(crate) values: Vec<String>,
    /// By the key of a column.
    pub(crate) measures: Arc<Vec<(String, String)>>,
    /// The cells that lead somewhere of their own, by the key of their column.
    pub(crate) links: Vec<(String, Action)>,
    /// Whether nothing in the row leads anywhere, not even a name.
    pub(crate) is_dead_end: bool,
}

impl Row {
    /// What a click on the row as a whole does.
    pub fn own_action(&self) -> Option<&Action> {
        match &self.action {
            Some(Action::Open(Page::Cells(cells))) => cells.own.as_ref(),
            action => action.as_ref(),
        }
    }

    /// Where it and its cells lead, to be added to.
    pub(crate) fn leads(&mut self) -> &mut Cells {
        if !matches!(self.action, Some(Action::Open(Page::Cells(_)))) {
            let (basis, values, measures, links) = Default::default();
            let cells = Cells { own: self.action.take(), basis, values, measures, links, is_dead_end: false };
            self.action = Some(Action::Open(Page::Cells(Box::new(cells))));
        }
        let Some(Action::Open(Page::Cells(cells))) = &mut self.action else { unreachable!("it was just made so") };
        cells
    }

    /// For a row of something that has no pages.
    pub(crate) fn lead_nowhere(&mut self) {
        self.action = None;
        self.leads().is_dead_end = true;
    }

    /// Where one cell leads: the first to the row's subject, a name to its page, and a figure to its rows.
    pub fn link(&self, index: usize, column: &Column) -> Option<Action> {
        if let Some(Action::Open(Page::Cells(cells))) = &self.action
            && let Some((_, action)) = cells.links.iter().find(|(key, _)| *key == column.key)
        {
            let mut action = action.clone();
            if let Action::Open(Page::Rows(tally)) = &mut action {
                tally.clicked = self.cells.get(index)?.number();
            }
            return Some(action);
        }
        match (self.cells.get(index)?, &self.action) {
            (_, Some(Action::Open(Page::Cells(cells)))) if cells.is_dead_end => None,
            _ if index == 0 && self.own_action().is_some() => self.own_action().cloned(),
            // Parentheses mark a row that is nobody in particular.
            (Cell::Text(name), _) if !name.starts_with('(') => Some(SubjectKind::of_column(&column.key)?.open(name)),
            (Cell::Number(number), Some(Action::Open(Page::Cells(cells)))) if *number != 0.0 => {
                let (_, measure) = cells.measures.iter().find(|(key, _)| *key == column.key)?;
                let (title, basis, values) = (column.title.clone(), cells.basis.clone(), cells.values.clone());
                Some(Action::Open(Page::Rows(Tally {
                    title,
                    unit: column.unit,
                    basis,
                    values,
                    measure: measure.clone(),
                    clicked: Some(*number),
                })))
            }
            _ => None,
        }
    }
}

/// A page with what only a screen can use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Screen {
    /// From top to bottom.
    pub sections: Vec<Section>,
    /// Those of [`View::TABS`] that the loaded data can fill.
    pub tabs: Vec<View>,
    /// Where a tile or a part of a bar leads, by its label.
    pub figure_links: Vec<(String, Action)>,
    /// Where a name in a sentence leads.
    pub mentions: Vec<(String, Action)>,
    /// Why the text in a field was not understood, by the key of its control.
    pub field_errors: Vec<(String, String)>,
    /// What the Timeline has to show, if this is that view and there is anything.
    pub timeline: Option<super::Outline>,
    /// How far its long work is, from 0 to 1. Asking for the screen again goes on with it.
    pub progress: Option<f64>,
}
