//! What each group is charged, and for what. All statements come from the same few passes over the data.

use std::collections::BTreeSet;

use super::Measure::{self, *};
use super::budget::{self, Standing};
use super::cents::{apportion, rounded};
use super::findings::{Finding, findings};
use super::rows::Question;
use super::{By, Condition, Row, Scope, Split, Value};
use crate::engine::ledger::Class;
use crate::fleet::Party;
use crate::model::Map;
use crate::sorting::Order;

const WORST: usize = 5;
pub const TOTALS: [Measure; 12] = [
    AllocatedGpuHours,
    MeasuredGpuHours,
    MeasuredShare,
    WasteGpuHours,
    WasteShare,
    WasteCost,
    GpuCost,
    PricedCost,
    UnpricedHours,
    CpuHours,
    CpuCost,
    Jobs,
];
const OF_GPUS: [Measure; 5] = [AllocatedGpuHours, WasteGpuHours, PricedCost, UnpricedHours, MeanPrice];

/// In cents. `None` where nothing that was used has a price.
pub type Charge = Option<i64>;

/// What is billed to one statement, or to all.
#[derive(Clone, Copy, Default)]
pub struct Bill {
    pub gpu: Charge,
    pub cpu: Charge,
}

impl Bill {
    pub fn total(self) -> Charge {
        added([self.gpu, self.cpu])
    }
}

fn added(charges: impl IntoIterator<Item = Charge>) -> Charge {
    charges.into_iter().flatten().reduce(|sum, cents| sum + cents)
}

/// Whether every charge is small enough to be exact to the cent.
pub fn can_be_billed(scope: &Scope) -> bool {
    const LARGEST: f64 = 1e13;
    let total = scope.total(&TOTALS);
    total.or_zero(PricedCost) + total.or_zero(CpuCost) < LARGEST
}

/// A charge in units of the currency.
pub fn money(charge: Charge) -> Option<f64> {
    charge.map(|cents| cents as f64 / 100.0)
}

/// One group's figures. The first value of every row is the group.
pub struct Statement {
    /// With [`TOTALS`].
    pub totals: Row,
    pub bill: Bill,
    /// By member and model.
    pub gpu_lines: Vec<(Row, Charge)>,
    pub models: Vec<(Row, Charge)>,
    /// By member.
    pub cpu_lines: Vec<(Row, Charge)>,
    /// By job, pod and owner, each with what to change.
    pub worst: Vec<(Row, Option<&'static str>)>,
    pub budgets: Vec<Standing>,
    /// The addresses of the managers of the accounts that are its own.
    of_accounts: Vec<String>,
}

/// One for each value of a dimension of who.
pub struct Statements {
    pub per: By,
    pub member: By,
    /// Most GPU-hours first.
    pub list: Vec<Statement>,
    pub totals: Row,
    pub bill: Bill,
}

/// The rows of a question, by their first value and in their order.
fn by_group(rows: Vec<Row>) -> Map<Value, Vec<Row>> {
    let mut groups = Map::<Value, Vec<Row>>::default();
    rows.into_iter().for_each(|row| groups.entry(row.value().clone()).or_default().push(row));
    groups
}

/// Each month is rounded by itself. So the groups add up to the total, and a group's months to its quarter.
fn billed(groups: Question, cost: Measure) -> Map<Value, i64> {
    let mut months = Map::<Value, Vec<Row>>::default();
    for row in groups.and(By::Month).rows(&[cost]) {
        months.entry(row.value_in(1).clone()).or_default().push(row);
    }
    let mut cents = Map::<Value, i64>::default();
    for rows in months.values() {
        let amounts: Vec<f64> = rows.iter().map(|row| row.or_zero(cost)).collect();
        for (row, part) in rows.iter().zip(apportion(&amounts, rounded(amounts.iter().sum()))) {
            *cents.entry(row.value().clone()).or_default() += part;
        }
    }
    cents
}

/// Whether a charge for its GPU time would be more than a zero for want of a price.
fn is_priced(scope: &Scope, row: &Row) -> bool {
    let has_prices = !scope.settings().pricing.gpu_hour.is_empty();
    has_prices && row.get(AllocatedGpuHours).is_some() && (row.has(PricedCost) || !row.has(UnpricedHours))
}

fn lines(rows: Vec<Row>, cost: Measure, whole: Charge, is_known: impl Fn(&Row) -> bool) -> Vec<(Row, Charge)> {
    let cents = apportion(&Vec::from_iter(rows.iter().map(|row| row.or_zero(cost))), whole.unwrap_or(0));
    rows.into_iter().zip(cents).map(|(row, cents)| (row.clone(), whole.and(is_known(&row).then_some(cents)))).collect()
}

impl Statements {
    pub fn of(scope: &Scope, per: By) -> Statements {
        let member = match per {
            By::User => By::Account,
            By::Namespace => By::Workload,
            By::Workload => By::Pod,
            _ => By::Owner,
        };
        let groups = || scope.by(Split::Explained(per));
        let members = || groups().and(Split::Explained(member));
        let with = |question: Question, rank: Measure, measures: &[Measure]| {
            let mut rows = question.ranked(&[rank]).rows(measures);
            rows.retain(|row| row.has(rank));
            by_group(rows)
        };
        let mut gpu_lines = with(members().and(By::GpuModel), AllocatedGpuHours, &OF_GPUS);
        let mut models = with(groups().and(By::GpuModel), AllocatedGpuHours, &OF_GPUS);
        let mut cpu_lines = with(members(), CpuHours, &[CpuCost]);
        let (gpu_cents, cpu_cents) = (billed(groups(), PricedCost), billed(groups(), CpuCost));
        let (mut worst, mut budgets) = (worst(scope, per), Map::<Value, Vec<Standing>>::default());
        budget::standings(scope, per)
            .into_iter()
            .for_each(|own| budgets.entry(own.value.clone()).or_default().push(own));

        let mut managers = scope.managers_of_accounts(per);
        let mut rows = groups().ranked(&[AllocatedGpuHours, CpuHours]).rows(&TOTALS);
        rows.retain(|row| [AllocatedGpuHours, CpuHours, WasteGpuHours].iter().any(|&own| row.has(own)));
        let statement = |totals: Row| {
            let (group, cents) =
                (totals.value(), |all: &Map<Value, i64>| all.get(totals.value()).copied().unwrap_or(0));
            let bill = Bill {
                gpu: is_priced(scope, &totals).then(|| cents(&gpu_cents)),
                cpu: totals.get(CpuCost).map(|_| cents(&cpu_cents)),
            };
            let gpu_lines =
                lines(gpu_lines.remove(group).unwrap_or_default(), PricedCost, bill.gpu, |row| is_priced(scope, row));
            let of_model = |row: Row| {
                let charge =
                    added(gpu_lines.iter().filter(|(line, _)| line.value_in(2) == row.value_in(1)).map(|line| line.1));
                (row, charge)
            };
            Statement {
                bill,
                models: models.remove(group).into_iter().flatten().map(of_model).collect(),
                gpu_lines,
                cpu_lines: lines(cpu_lines.remove(group).unwrap_or_default(), CpuCost, bill.cpu, |_| true),
                worst: worst.remove(group).unwrap_or_default(),
                budgets: budgets.remove(group).unwrap_or_default(),
                of_accounts: managers.remove(group).unwrap_or_default(),
                totals,
            }
        };
        let mut list: Vec<Statement> = rows.into_iter().map(statement).collect();
        list.order_by_key(|own| own.totals.value().is_aside());
        let bill =
            Bill { gpu: added(list.iter().map(|own| own.bill.gpu)), cpu: added(list.iter().map(|own| own.bill.cpu)) };
        Statements { per, member, list, totals: scope.total(&TOTALS), bill }
    }
}

impl Statement {
    /// Those who used anything, most GPU-hours first.
    pub fn members(&self) -> Vec<&Value> {
        let mut seen = BTreeSet::new();
        let all = self.gpu_lines.iter().chain(&self.cpu_lines).map(|(row, _)| row.value_in(1));
        all.filter(|value| seen.insert(*value)).collect()
    }

    /// The holder's own address, or else those of the managers of its members and accounts.
    pub fn recipients<'a>(&'a self, scope: &Scope<'a>) -> Vec<&'a str> {
        let own = scope.member(self.totals.value()).map(|own| own.email.as_str()).filter(|own| !own.is_empty());
        // The manager of someone who moved is that of the latest row, who may be of another group.
        let stayed =
            self.members().into_iter().filter_map(|value| scope.member(value)).filter(|own| own.has_one_manager);
        let managers = stayed.map(|own| &own.manager_email).chain(&self.of_accounts).map(String::as_str);
        let managers: BTreeSet<&str> = managers.filter(|own| !own.is_empty()).collect();
        own.map_or_else(|| managers.into_iter().filter(|_| !self.totals.value().is_aside()).collect(), |own| vec![own])
    }
}

fn worst(scope: &Scope, per: By) -> Map<Value, Vec<(Row, Option<&'static str>)>> {
    if scope.figure(WasteGpuHours) <= Some(0.0) {
        return Map::default();
    }
    let mut largest = Map::<Value, Finding>::default();
    for (holder, finding) in findings(scope).into_iter().filter_map(|own| Some((own.holder?, own))) {
        let who = match scope.ledger().party(holder) {
            Party::Job(place) => Value::Job(place),
            party => Value::text(&scope.party_name(party)),
        };
        if largest.get(&who).is_none_or(|known| finding.hours > known.hours) {
            largest.insert(who, finding);
        }
    }
    let wasted = scope.narrowed(&[Condition::AnyOf(By::Class, Class::WASTEFUL.map(|own| own.key().to_owned()).into())]);
    let holders = wasted.by(Split::Explained(per)).and(By::Job).and(By::Pod).and(By::Owner);
    let mut rows = holders.ranked(&[WasteGpuHours]).rows(&[WasteCost]);
    rows.retain(|row| row.has(WasteGpuHours));
    let advised = |row: Row| {
        let finding = largest.get(row.value_in(1)).or(largest.get(row.value_in(2)));
        (row, finding.map(|own| own.remedy(scope).brief()))
    };
    let first = |(group, rows): (Value, Vec<Row>)| (group, rows.into_iter().take(WORST).map(advised).collect());
    by_group(rows).into_iter().map(first).collect()
}
