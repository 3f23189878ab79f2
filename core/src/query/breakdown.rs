//! The rows that one figure is made of.

use super::demand::{Pool, blame, pools};
use super::measure::Rule;
use super::origin::Basis;
use super::piece::Facts;
use super::rows::Question;
use super::{
    AlertFigure, By, Key, Measure, Pin, Quantity, Row, Scope, Split, Statistic, Value, inventory, sizing, sum,
};
use crate::contract::{Action, Dimension, Tally, Unit};
use crate::engine::ledger::Holder;
use crate::fleet::Party;
use crate::groups::Groups;
use crate::model::{JobRef, Set};
use crate::sorting::Order;

const REST: &str = "(all others)";
const HOLDER_KEYS: [Key; 2] = [Key::Explained(By::Job), Key::By(By::Pod)];

/// Gives what each job adds to a figure of an alert, which only the layer above can tell.
pub type OfAlert = fn(&Scope, &AlertFigure) -> Option<Vec<(JobRef, f64)>>;

/// The question behind a figure.
pub struct Breakdown<'a> {
    pub scope: Scope<'a>,
    pins: Vec<Pin>,
    /// For waste while others waited, that of all waste.
    measure: Measure,
    /// The dimension of the pools and those pools, if only waste while others waited counts.
    waiting: Option<(Dimension, Vec<Pool>)>,
    /// Its holders, largest first, if they are chosen by a rule and not by a query.
    listed: Option<Vec<([Value; 2], f64)>>,
    tally: Tally,
    quantity: Quantity,
}

/// One row of it.
pub struct Part {
    pub row: Option<Row>,
    pub name: String,
    pub job: Option<JobRef>,
    pub link: Option<Action>,
    pub figure: f64,
    /// Opens what the figure is made of, where `row` cannot.
    pub rows: Option<Action>,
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

    fn rests_on_sums(self, scope: &Scope) -> bool {
        match self.rule(Some(scope), false) {
            Rule::Base(base) => matches!(base.statistic, Statistic::Sum | Statistic::Distinct),
            Rule::Derived(inputs, _) => inputs.iter().all(|input| input.rests_on_sums(scope)),
        }
    }

    /// Whether it is a difference that stops at zero, so that one job's excess offsets what another left.
    fn is_floored(self) -> bool {
        use Measure::*;
        matches!(self, UnusedCpuHours | UnusedCpuCost | UnusedGibHours | UnusedLimitHours | UnmatchedHours)
    }
}

impl Part {
    fn aside(name: &str, figure: f64) -> Part {
        Part { row: None, name: name.to_owned(), job: None, link: None, figure, rows: None }
    }

    /// A pod stands in for the job that it does not have.
    fn of(scope: &Scope, [value, pod]: [&Value; 2], figure: f64) -> Part {
        let job = if let Value::Job(place) = *value { Some(place) } else { None };
        let (value, by) = if job.is_none() && *pod != Value::Blank { (pod, Some(By::Pod)) } else { (value, None) };
        Part { job, link: value.page(by), ..Part::aside(&value.name(scope), figure) }
    }

    /// Of a row by one dimension, or by [`Scope::holders`].
    pub fn of_row(scope: &Scope, row: &Row, measure: Measure) -> Part {
        let (values, figure) = ([0, 1].map(|split| row.value_in(split)), row.or_zero(measure));
        let part = if row.is_rest() { Part::aside(REST, figure) } else { Part::of(scope, values, figure) };
        Part { row: Some(row.clone()), ..part }
    }
}

impl Scope<'_> {
    /// Starts a question by job, and by pod for what is not a job's.
    pub(crate) fn holders(&self) -> Question<'_> {
        self.holder_splits().into_iter().fold(self.ask(), Question::and)
    }

    fn holder_splits(&self) -> Vec<Split<'static>> {
        let has_pods = inventory::has_pods(self) || inventory::has_requests(self);
        [Split::Explained(By::Job)].into_iter().chain(has_pods.then_some(Split::By(By::Pod))).collect()
    }
}

/// Holders as a job and a pod, largest first, without those that add nothing or that a pin excepts.
fn listed(scope: &Scope, holders: Vec<(Holder, f64)>, pins: &[Pin]) -> Vec<([Value; 2], f64)> {
    let values = |holder: Holder| match scope.ledger().party(holder) {
        Party::Job(place) => [Value::Job(place), Value::Blank],
        party @ Party::Labelled(owner) if owner.pod.is_some() => [Value::Blank, Value::text(&scope.party_name(party))],
        party => [Value::aside(&scope.party_name(party)), Value::Blank],
    };
    let mut all = Groups::<[Value; 2], f64>::default();
    holders.into_iter().for_each(|(holder, figure)| *all.entry(values(holder)) += figure);
    let excepted = pins.iter().flat_map(|(_, value)| if let Value::Except(rows) = value { &rows[..] } else { &[] });
    let excepted: Set<Vec<&Value>> = excepted.map(|row| row.iter().map(|(_, value)| value).collect()).collect();
    all.list.retain(|([job, pod], figure)| *figure != 0.0 && !excepted.contains(&vec![job, pod]));
    super::rank_by(&mut all.list, |(_, figure)| *figure);
    all.list
}

impl<'a> Breakdown<'a> {
    /// Under the selection that the figure had, whatever this scope's is.
    pub fn of(scope: &Scope<'a>, tally: &Tally, of_alert: OfAlert) -> Option<Self> {
        let (scope, pins, quantity) = Basis::read(scope.workspace, tally)?;
        let (measure, waiting) = match quantity {
            Quantity::Measure(measure) => (measure, None),
            Quantity::WhileWaiting { pools: by, is_cost } => {
                (if is_cost { Measure::WasteCost } else { Measure::WasteGpuHours }, Some((by, pools(&scope, by))))
            }
            Quantity::Judged { .. } | Quantity::Alert(_) => (Measure::AllocatedGpuHours, None),
        };
        let holders = match &quantity {
            Quantity::Judged { model } => Some(sizing::holders_on(&scope, model)),
            Quantity::Alert(figure) => {
                Some(of_alert(&scope, figure)?.into_iter().map(|(place, own)| (Holder::of_job(place), own)).collect())
            }
            _ => None,
        };
        let listed = holders.map(|holders| listed(&scope, holders, &pins));
        Some(Breakdown { scope, pins, measure, waiting, listed, tally: tally.clone(), quantity })
    }

    /// Whether a job's figure is of only some of its time or hardware. An alert takes each job whole.
    pub fn divides_jobs(&self) -> bool {
        self.scope.divides_jobs() && !matches!(self.quantity, Quantity::Alert(_))
    }

    /// Opens those of the listed holders that come after some.
    fn listed_after(&self, shown: &[([Value; 2], f64)]) -> Action {
        let row = |(values, _): &([Value; 2], f64)| HOLDER_KEYS.into_iter().zip(values.clone()).collect();
        let rest = (HOLDER_KEYS[0], Value::Except(shown.iter().map(row).collect()));
        let origin = self.scope.origin(&[&self.pins[..], &[rest]].concat());
        origin.open(&self.tally.title, self.tally.unit, self.quantity.clone())
    }

    /// Largest first. `None` if the figure is a plain measure.
    fn while_waiting(&self, splits: &[Split]) -> Option<Vec<([Value; 2], f64)>> {
        let (dimension, pools) = self.waiting.as_ref()?;
        let all = blame(&self.scope, *dimension, pools, splits, &self.pins).into_iter();
        let is_cost = self.measure == Measure::WasteCost;
        let mut all: Vec<_> = all.map(|(values, own)| (values, if is_cost { own.cost } else { own.hours })).collect();
        super::rank_by(&mut all, |(_, figure)| *figure);
        Some(all)
    }

    pub fn total(&self) -> Option<f64> {
        if let Some(all) = &self.listed {
            return all.iter().map(|(_, figure)| *figure).reduce(|sum, figure| sum + figure);
        }
        if let Some(all) = self.while_waiting(&[]) {
            return all.first().map(|(_, figure)| *figure).filter(|figure| !figure.is_nan());
        }
        self.scope.ask().only(&self.pins).total(&[self.measure]).get(self.measure)
    }

    /// Whether it is a sum, and not a ratio, a median or the like.
    pub fn is_sum(&self) -> bool {
        self.tally.unit != Unit::Ratio && self.measure.rests_on_sums(&self.scope)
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
            _ if self.listed.is_some() => vec![By::Job],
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
        let is_one = |by: By| self.pins.iter().any(|(key, value)| key.dimension() == Some(by) && !value.is_aside());
        all.order_by_key(|&by| is_one(by) || by == By::Owner && is_one(By::Job));
        all
    }

    /// `total` is the figure itself.
    pub fn parts(&self, by: By, most: usize, total: f64) -> Parts {
        let scope = &self.scope;
        let splits = if by == By::Job { scope.holder_splits() } else { vec![Split::Explained(by)] };
        if let Some(all) = self.listed.clone().or_else(|| self.while_waiting(&splits)) {
            let (first, rest) = all.split_at(all.len().min(most));
            let rest = rest.iter().map(|(_, figure)| *figure).reduce(|sum, figure| sum + figure).map(|figure| Part {
                rows: self.listed.is_some().then(|| self.listed_after(first)),
                ..Part::aside(REST, figure)
            });
            let first = first.iter().map(|([value, pod], figure)| Part::of(scope, [value, pod], *figure));
            let list = first.chain(rest).collect();
            return Parts { list, measure: self.measure, weight: None, other_sum: None };
        }
        let measure = match self.measure {
            Measure::Of(column, Statistic::Deviation) if by == By::Job => Measure::Of(column, Statistic::Mean),
            measure => measure,
        };
        // A ratio owes most to its largest jobs, and not to its most extreme.
        let weight = (self.tally.unit == Unit::Ratio).then(|| match measure.facts(scope) {
            Some(Facts::Ledger) => Measure::AllocatedGpuHours,
            Some(Facts::Samples) => Measure::SampledHours,
            _ => Measure::CpuHours,
        });
        let question = splits.into_iter().fold(scope.ask(), Question::and);
        let ranks: Vec<Measure> = weight.into_iter().chain([measure]).collect();
        let mut rows = question.only(&self.pins).ranked(&ranks).top(most).with_rest().rows(&[]);
        rows.retain(|row| row.get(measure).is_some_and(|figure| figure != 0.0 || !self.is_sum()));
        let list = rows.iter().map(|row| Part::of_row(scope, row, measure)).collect();
        let (mut parts, added) = (Parts { list, measure, weight, other_sum: None }, sum(&rows, measure).unwrap_or(0.0));
        if self.is_sum() && (added - total).abs() > 1e-9 * total.abs().max(1.0) {
            match measure.is_floored() && added > total {
                true => parts.list.push(Part::aside("(less what others used beyond their share)", total - added)),
                false => parts.other_sum = Some(added),
            }
        }
        parts
    }
}
