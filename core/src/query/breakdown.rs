//! The rows that one figure is made of.

use super::measure::Rule;
use super::origin::Basis;
use super::piece::Facts;
use super::{By, Key, Measure, Pin, Row, Scope, Split, Statistic, Value, inventory, sum};
use crate::contract::{Action, Tally, Unit};

/// The question behind a figure.
pub struct Breakdown<'a> {
    pub scope: Scope<'a>,
    pins: Vec<Pin>,
    measure: Measure,
    unit: Unit,
}

/// One row of it.
pub struct Part {
    pub row: Option<Row>,
    pub name: String,
    pub link: Option<Action>,
    pub figure: f64,
}

/// The figure, divided one way.
pub struct Parts {
    /// Largest first, and then one for the rest.
    pub list: Vec<Part>,
    /// What each row's figure is.
    pub measure: Measure,
    /// What the rows are ordered by, where that is not their figure.
    pub weight: Option<Measure>,
    /// Their sum, if it should be the figure and is not, as when a job counts on each of its days.
    pub other_sum: Option<f64>,
}

impl Measure {
    /// The facts that it first rests on.
    fn facts(self, scope: &Scope) -> Option<Facts> {
        match self.rule(Some(scope), false) {
            Rule::Base(base) => Some(base.facts),
            Rule::Derived(inputs, _) => inputs.iter().find_map(|input| input.facts(scope)),
        }
    }

    /// Whether it is a difference that stops at zero, so that one job's excess offsets what another left.
    fn is_floored(self) -> bool {
        use Measure::*;
        matches!(self, UnusedCpuHours | UnusedCpuCost | UnusedGibHours | UnusedLimitHours | UnmatchedHours)
    }
}

impl Row {
    /// What a row of [`Scope::holders`] is called, and where it leads.
    pub fn holder(&self, scope: &Scope) -> (String, Option<Action>) {
        let is_pod = !matches!(self.value(), Value::Job(_)) && *self.value_in(1) != Value::Blank;
        (self.value_in(usize::from(is_pod)).name(scope), self.link_in(usize::from(is_pod)))
    }
}

impl Scope<'_> {
    /// Starts a question by job, and by pod for what is not a job's.
    pub(crate) fn holders(&self) -> super::rows::Question<'_> {
        let jobs = self.by(Split::Explained(By::Job));
        if inventory::has_pods(self) || inventory::has_requests(self) { jobs.and(By::Pod) } else { jobs }
    }
}

impl<'a> Breakdown<'a> {
    /// Under the selection that the figure had, whatever this scope's is.
    pub fn of(scope: &Scope<'a>, tally: &Tally) -> Option<Self> {
        let (scope, pins, measure) = Basis::read(scope.workspace, tally)?;
        Some(Breakdown { scope, pins, measure, unit: tally.unit })
    }

    pub fn total(&self) -> Option<f64> {
        self.scope.ask().only(&self.pins).total(&[self.measure]).get(self.measure)
    }

    /// Whether it is a sum, and not a ratio, a median or the like.
    pub fn is_sum(&self) -> bool {
        self.unit != Unit::Ratio && self.unit != Unit::Seconds && !matches!(self.measure, Measure::Of(..))
    }

    /// The names of its row, each with its page.
    pub fn names(&self) -> Vec<(String, Option<Action>)> {
        let name = |(key, value): &Pin| match *key {
            Key::Band(band) => Some((band.describe(&self.scope, value.index()), None)),
            _ if *value == Value::Blank && self.pins.len() > 1 => None,
            Key::By(by @ (By::Evidence | By::Gpus | By::HourOfDay | By::Interactive | By::ExitCode)) => {
                Some((format!("{} {}", by.title(), value.name(&self.scope)), None))
            }
            _ => Some((value.name(&self.scope), value.page(key.dimension()))),
        };
        self.pins.iter().filter_map(name).collect()
    }

    /// What its rows can be, best first. [`By::Job`] includes pods.
    pub fn dimensions(&self) -> Vec<By> {
        use Measure::*;
        let (scope, facts) = (&self.scope, self.measure.facts(&self.scope));
        let mut all = match (self.measure, facts) {
            (Users | ActiveUsers, _) => vec![By::User],
            // The slices of one card would each count it.
            (Cards, _) => vec![By::Node, By::GpuModel],
            (_, Some(Facts::Samples)) if !self.measure.is_of_whole_jobs() => {
                vec![By::Gpu, By::Job, By::Owner, By::Node, By::Day]
            }
            _ if self.measure.is_of_whole_jobs() || !scope.has_samples() => vec![By::Job, By::Owner, By::Node, By::Day],
            _ => vec![By::Job, By::Owner, By::Node, By::Gpu, By::Day],
        };
        // One row that repeats the figure explains nothing.
        all.sort_by_key(|&by| self.pins.iter().any(|(key, value)| key.dimension() == Some(by) && !value.is_aside()));
        all
    }

    pub fn parts(&self, by: By, most: usize) -> Parts {
        let scope = &self.scope;
        let measure = match self.measure {
            Measure::Of(column, Statistic::Deviation) if by == By::Job => Measure::Of(column, Statistic::Mean),
            measure => measure,
        };
        // A ratio owes most to its largest jobs, and not to its most extreme.
        let weight = (self.unit == Unit::Ratio).then(|| match measure.facts(scope) {
            Some(Facts::Ledger) => Measure::AllocatedGpuHours,
            Some(Facts::Samples) => Measure::SampledHours,
            _ => Measure::CpuHours,
        });
        let question = if by == By::Job { scope.holders() } else { scope.by(Split::Explained(by)) };
        let ranks: Vec<Measure> = weight.into_iter().chain([measure]).collect();
        let mut rows = question.only(&self.pins).ranked(&ranks).top(most).with_rest().rows(&[]);
        rows.retain(|row| row.get(measure).is_some_and(|figure| figure != 0.0 || !self.is_sum()));
        let part = |row: &Row| {
            let (name, link) = match by {
                _ if row.is_rest() => ("(all others)".to_owned(), None),
                By::Job => row.holder(scope),
                _ => (row.value().name(scope), row.link().filter(|link| matches!(link, Action::Open(_)))),
            };
            Part { row: Some(row.clone()), name, link, figure: row.or_zero(measure) }
        };
        let mut parts = Parts { list: rows.iter().map(part).collect(), measure, weight, other_sum: None };
        let (added, total) = (sum(&rows, measure).unwrap_or(0.0), self.is_sum().then(|| self.total()).flatten());
        match total.filter(|total| (added - total).abs() > 1e-9 * total.abs().max(1.0)) {
            Some(total) if measure.is_floored() && added > total => {
                let name = "(less what others used beyond their share)".to_owned();
                parts.list.push(Part { row: None, name, link: None, figure: total - added });
            }
            Some(_) => parts.other_sum = Some(added),
            None => {}
        }
        parts
    }
}
