//! The one filter: conditions that must all hold.

use serde::{Deserialize, Serialize};

use super::coder::{Coder, Cut, Split};
use super::dimension::JOB;
use super::piece::{Facts, Piece, Side};
use super::{By, JobColumn, Scope, Value};
use crate::contract::{Dimension, Filter, Subject};
use crate::engine::ledger::Doubt;
use crate::model::{IdKind, JobRef};

/// One term of a filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Condition {
    /// `user=ann,bo`. An empty value is a blank.
    AnyOf(By, Vec<String>),
    /// `user!=ann,bo`
    NoneOf(By, Vec<String>),
    /// `job_name~train`, in any letter case.
    Contains(By, String),
    /// `hour_of_day>=9`. A date is its first second on the wall clock, and Monday is 0.
    Ranks(By, Comparison, f64),
    /// `elapsed<1h`, of the whole job and in the column's own unit. A job without that figure never passes.
    Figure(JobColumn, Comparison, f64),
}

/// How a number must stand to a bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Comparison {
    /// `<`
    Below,
    /// `<=`
    AtMost,
    /// `=`
    Equal,
    /// `!=`
    Unequal,
    /// `>=`
    AtLeast,
    /// `>`
    Above,
}

impl Comparison {
    #[inline]
    fn holds(self, number: f64, bound: f64) -> bool {
        match self {
            Comparison::Below => number < bound,
            Comparison::AtMost => number <= bound,
            Comparison::Equal => number == bound,
            Comparison::Unequal => number != bound && !number.is_nan(),
            Comparison::AtLeast => number >= bound,
            Comparison::Above => number > bound,
        }
    }
}

impl Condition {
    /// The terms of the filter bar and of the filter flags.
    pub(super) fn of_filter(filter: &Filter) -> impl Iterator<Item = Condition> {
        let used = Dimension::ALL.into_iter().filter(|&dimension| filter.uses(dimension));
        used.map(|dimension| Condition::AnyOf(dimension.into(), filter.values(dimension).map(str::to_owned).collect()))
    }

    /// Held by the job records alone.
    pub(crate) fn only_jobs() -> Condition {
        Condition::AnyOf(By::Holder, vec![JOB.to_owned()])
    }

    /// The dimension that it tests, unless it tests a figure.
    pub fn dimension(&self) -> Option<By> {
        match *self {
            Condition::AnyOf(by, _)
            | Condition::NoneOf(by, _)
            | Condition::Contains(by, _)
            | Condition::Ranks(by, ..) => Some(by),
            Condition::Figure(..) => None,
        }
    }

    fn admits(&self, scope: &Scope, by: By, value: &Value) -> bool {
        let (names, dimension) = (names_of(scope, by, value), by.as_term());
        let is_named = |given: &String| {
            names.iter().any(|name| name == given || dimension.is_some_and(|own| own.is_meant(given, name)))
        };
        match (self, value) {
            (Condition::AnyOf(_, given), _) => given.iter().any(is_named),
            (Condition::NoneOf(_, given), _) => !given.iter().any(is_named),
            (Condition::Contains(_, text), _) => {
                names.iter().any(|name| name.to_lowercase().contains(&text.to_lowercase()))
            }
            (Condition::Ranks(_, comparison, bound), Value::Number(number)) => {
                comparison.holds((*number).into(), *bound)
            }
            (Condition::Ranks(_, comparison, bound), Value::Ranked(rank, _)) => comparison.holds(*rank as f64, *bound),
            _ => false,
        }
    }
}

impl From<&Subject> for Condition {
    fn from(subject: &Subject) -> Condition {
        Condition::AnyOf(subject.kind.into(), vec![subject.name.clone()])
    }
}

/// Every name by which a condition may mean a value.
fn names_of(scope: &Scope, by: By, value: &Value) -> Vec<String> {
    match *value {
        Value::Number(id) if by == By::GpuModel => {
            let (own, model) = (&scope.models().spelling(id).text, scope.models().model(id));
            let names = [own, &model.name].into_iter().chain(&model.names).filter(|name| !name.is_empty());
            Some(names.cloned().collect::<Vec<_>>()).filter(|names| !names.is_empty()).unwrap_or(vec![String::new()])
        }
        Value::Job(place)
            if matches!(scope.jobs().get(place).id_kind, IdKind::Task | IdKind::Range | IdKind::Component) =>
        {
            vec![value.label(scope), scope.jobs().get(place).id_number.to_string()]
        }
        Value::Text(ref path) if by.is_of_pods() => [Some(path.as_str()), path.rsplit_once('/').map(|(_, last)| last)]
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .collect(),
        _ => vec![value.label(scope)],
    }
}

/// Applies one condition to pieces.
pub(super) struct Sieve<'a> {
    scope: &'a Scope<'a>,
    condition: &'a Condition,
    coder: Option<Coder<'a>>,
    /// By the id of a value.
    verdicts: Vec<bool>,
    ids: Vec<u32>,
}

impl<'a> Sieve<'a> {
    /// Prepares a condition for the data of a scope.
    pub fn new(scope: &'a Scope<'a>, condition: &'a Condition) -> Sieve<'a> {
        let split = condition.dimension().map(|by| if by == By::GpuModel { Split::Spelling } else { Split::By(by) });
        Sieve {
            scope,
            condition,
            coder: split.map(|split| Coder::new(scope, split)),
            verdicts: Vec::new(),
            ids: Vec::new(),
        }
    }

    /// Where pieces must be divided before they are sifted.
    pub fn cut(&self) -> Option<Cut> {
        self.coder.as_ref().map_or(Some(Cut::Doubt(Doubt::Job)), |coder| coder.cut.clone())
    }

    /// Keeps the pieces that meet the condition.
    #[inline(never)]
    pub fn sift(&mut self, facts: Facts, pieces: &mut Vec<Piece>) {
        match (&mut self.coder, self.condition, self.condition.dimension()) {
            (Some(coder), condition, Some(by)) => {
                coder.code(facts, pieces, &mut self.ids);
                let new = coder.values[self.verdicts.len()..].iter();
                self.verdicts.extend(new.map(|value| condition.admits(self.scope, by, value)));
                let mut ids = self.ids.iter();
                pieces.retain(|_| ids.next().is_some_and(|&id| self.verdicts[id as usize]));
            }
            (_, &Condition::Figure(column, comparison, bound), _) => {
                pieces.retain(|piece| piece.holder.job().is_some() && piece.side != Side::Evidence);
                let places: Vec<JobRef> = pieces.iter().map(|piece| piece.holder.0).collect();
                let mut numbers = vec![f64::NAN; places.len()];
                column.numbers(&Scope::everything(self.scope.workspace), &places, &mut numbers);
                let mut numbers = numbers.into_iter();
                pieces.retain(|_| numbers.next().is_some_and(|number| comparison.holds(number, bound)));
            }
            _ => {}
        }
    }
}
