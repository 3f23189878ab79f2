//! The value of a dimension.

use super::{By, Scope};
use crate::contract::{Action, Cell, Dimension, Page, SubjectKind};
use crate::engine::ledger::Class;
use crate::engine::waits::Cause;
use crate::fleet::{self, Party};
use crate::model::{IdKind, JobRef};

/// The row of what was measured on a shared node, and is of one of its jobs.
pub const AMBIGUOUS: &str = "(ambiguous: shared node)";

/// What the rows of a group have in common. Values of one dimension sort as a reader would list them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Value {
    /// One that the filter bar can select.
    Term(Dimension, String),
    Text(String),
    Number(u32),
    /// A label that sorts by its rank: a date, a band.
    Ranked(i64, String),
    Job(JobRef),
    /// Indexes the fleet's devices.
    Gpu(u32),
    Class(Class),
    SampleClass(fleet::Class),
    /// Says why there is none.
    Aside(String),
    Blank,
    /// As a pin: all rows of a grouping but these.
    Except(Vec<Vec<super::Pin>>),
}

impl Value {
    pub fn text(text: &str) -> Value {
        if text.is_empty() { Value::Blank } else { Value::Text(text.to_owned()) }
    }

    pub fn term(dimension: Dimension, text: &str) -> Value {
        if text.is_empty() { Value::Blank } else { Value::Term(dimension, text.to_owned()) }
    }

    pub fn aside(text: &str) -> Value {
        Value::Aside(text.to_owned())
    }

    pub fn is_ambiguous(&self) -> bool {
        matches!(self, Value::Aside(text) if text == AMBIGUOUS)
    }

    pub fn is_aside(&self) -> bool {
        matches!(self, Value::Aside(_) | Value::Except(_))
    }

    /// For a value of [`By::WaitCause`].
    pub fn cause(&self) -> Option<Cause> {
        Cause::ALL.get(self.index()?).copied()
    }

    /// Its number or rank.
    pub fn index(&self) -> Option<usize> {
        match *self {
            Value::Number(number) | Value::Gpu(number) => Some(number as usize),
            Value::Ranked(rank, _) => usize::try_from(rank).ok(),
            _ => None,
        }
    }

    /// Empty if it is blank.
    pub fn label(&self, scope: &Scope) -> String {
        match self {
            Value::Term(_, text) | Value::Text(text) | Value::Ranked(_, text) | Value::Aside(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Job(place) => scope.job_id(*place),
            Value::Gpu(device) => scope.fleet().devices[*device as usize].name(scope.names()),
            Value::Class(class) => class.key().to_owned(),
            Value::SampleClass(class) => class.key().to_owned(),
            Value::Blank => String::new(),
            Value::Except(_) => "all others".to_owned(),
        }
    }

    /// For a reader, who would not know what an empty cell means.
    pub fn name(&self, scope: &Scope) -> String {
        if *self == Value::Blank { "(not given)".to_owned() } else { self.label(scope) }
    }

    pub fn cell(&self, scope: &Scope) -> Cell {
        if let Value::Number(number) = self { f64::from(*number).into() } else { self.label(scope).into() }
    }

    /// The term of the filter that selects it.
    pub fn as_term(&self) -> Option<(Dimension, String)> {
        if let Value::Term(dimension, text) = self { Some((*dimension, text.clone())) } else { None }
    }

    /// What a click on it does: it opens its page, or else narrows the filter to it.
    pub fn link(&self) -> Option<Action> {
        self.page(None).or_else(|| self.as_term().map(|(dimension, text)| Action::Filter(dimension, text)))
    }

    /// Opens its page, if it has one. Only the dimension tells a workload or a pod from other text.
    pub fn page(&self, by: Option<By>) -> Option<Action> {
        Some(match (self, by) {
            (Value::Term(Dimension::User, name), _) => SubjectKind::User.open(name),
            (Value::Term(Dimension::Account, name), _) => SubjectKind::Account.open(name),
            (Value::Term(Dimension::Namespace, name), _) => SubjectKind::Namespace.open(name),
            (Value::Term(Dimension::Node, name), _) => SubjectKind::Node.open(name),
            (Value::Text(name), Some(By::Workload)) => SubjectKind::Workload.open(name),
            (Value::Text(path), Some(By::Pod | By::Container)) => {
                let mut parts = path.split('/');
                let (namespace, pod) = parts.next().zip(parts.next())?;
                SubjectKind::Workload.open(&format!("{namespace}/{}", fleet::workload(pod)))
            }
            (Value::Text(name), Some(By::Org(column))) => SubjectKind::Group(column).open(name),
            (Value::Aside(name), Some(By::Org(column))) if name == super::NOT_LISTED => {
                SubjectKind::Group(column).open(name)
            }
            (Value::Job(place), _) => Action::Open(Page::Job(*place)),
            (Value::Gpu(device), _) => Action::Open(Page::Gpu { device: *device, period: None }),
            _ => return None,
        })
    }
}

impl Scope<'_> {
    /// A record's ID, or else where it stands in its file.
    pub(crate) fn job_id(&self, place: JobRef) -> String {
        let job = self.jobs().get(place);
        if job.id_kind == IdKind::Absent {
            format!("line {}", self.jobs().line(place))
        } else {
            job.id().text(self.names())
        }
    }

    /// Opens a party's job, its pod's workload or its node.
    pub(crate) fn party_page(&self, party: Party) -> Option<Action> {
        match party {
            Party::Job(place) => Value::Job(place).link(),
            Party::Node(node) => Value::term(Dimension::Node, self.text(node)).link(),
            Party::Labelled(owner) if owner.pod.is_none() => {
                Value::term(Dimension::Namespace, self.text(owner.namespace)).link()
            }
            Party::Labelled(_) => Value::text(&self.party_name(party)).page(Some(By::Pod)),
            Party::Nobody | Party::Ambiguous => None,
        }
    }

    /// The fullest plain name of a party. Parentheses mark one that is nobody in particular.
    pub(crate) fn party_name(&self, party: Party) -> String {
        match party {
            Party::Nobody => "(no owner)".to_owned(),
            Party::Ambiguous => AMBIGUOUS.to_owned(),
            Party::Node(node) => format!("(requests on {})", self.text(node)),
            Party::Job(place) => {
                format!("{} job {}", self.text(self.jobs().get(place).user), self.job_id(place)).trim().to_owned()
            }
            Party::Labelled(owner) if owner.pod.is_none() && owner.hpc_job.is_some() => {
                format!("job {}", self.text(owner.hpc_job))
            }
            Party::Labelled(owner) => {
                format!("{}/{}", self.text(owner.namespace), self.text(owner.pod)).trim_matches('/').to_owned()
            }
        }
    }
}
