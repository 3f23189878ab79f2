//! Whose budget a number in `budget_gpu_hours` is.

use std::collections::{BTreeMap, BTreeSet};

use super::Entry;
use crate::diagnostic::{Code, Diagnostics};
use crate::settings::roster::HolderKind;
use crate::time::Period;

/// What kind of thing has a budget.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Budgeted {
    /// By the name of a column.
    Group(String),
    Holder(HolderKind),
}

/// So many GPU-hours for a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Allowance {
    pub kind: Budgeted,
    pub name: String,
    pub hours: f64,
    pub period: Period,
    /// How many holders' own budgets it is the sum of.
    pub parts: usize,
}

/// A column and one of its values.
type Group<'a> = (&'a str, &'a str);

impl Entry<'_> {
    fn group(&self) -> Option<Group<'_>> {
        let main = self.main.as_deref()?;
        Some((main, self.value(main)?))
    }

    fn is_of_user(&self) -> bool {
        matches!(self.holder, Some((HolderKind::User, _)))
    }
}

fn of_group((column, name): Group, hours: f64, period: Period, parts: usize) -> Allowance {
    Allowance { kind: Budgeted::Group(column.to_owned()), name: name.to_owned(), hours, period, parts }
}

pub(super) fn of(entries: &[Entry], notes: &mut Diagnostics) -> Vec<Allowance> {
    let (mut all, mut own) = (Vec::new(), Vec::<(&Entry, f64)>::new());
    for file in entries.chunk_by(|a, b| a.file == b.file) {
        let budgeted = || file.iter().filter_map(|entry| Some((entry, entry.row.budget_gpu_hours?)));
        let mut of_members = BTreeMap::<Group, Vec<f64>>::new();
        for (entry, hours) in budgeted().filter(|(entry, _)| entry.is_of_user()) {
            entry.group().into_iter().for_each(|group| of_members.entry(group).or_default().push(hours));
        }
        // An office repeats a group's budget beside each member. Members' own budgets would differ somewhere.
        let is_repeated = of_members.values().all(|hours| hours.iter().all(|own| *own == hours[0]));
        if of_members.values().any(|hours| hours.len() > 1) {
            let reading = match is_repeated {
                true => "The members of each group have the same budget, which is read as the group's and counts once",
                false => "Members of one group have different budgets, so each is read as its user's own",
            };
            notes.state(Code::BudgetReading, reading);
        }
        for (entry, hours) in budgeted() {
            match (&entry.holder, entry.group()) {
                (None, Some(group)) => all.push(of_group(group, hours, entry.period, 0)),
                (_, Some(group)) if is_repeated && entry.is_of_user() => {
                    all.push(of_group(group, hours, Period::ALL, 0))
                }
                (Some((kind, name)), _) => {
                    let (kind, name) = (Budgeted::Holder(*kind), name.clone());
                    all.push(Allowance { kind, name, hours, period: entry.period, parts: 0 });
                    own.push((entry, hours));
                }
                (None, None) => {}
            }
        }
    }
    let stated: BTreeSet<_> = all.iter().map(|own| (own.kind.clone(), own.name.clone())).collect();
    all.extend(sums(entries, &own).into_iter().filter(|sum| !stated.contains(&(sum.kind.clone(), sum.name.clone()))));
    let key = |own: &Allowance| (own.kind.clone(), own.name.clone(), own.period.from, own.period.to);
    all.sort_by(|a, b| key(a).cmp(&key(b)).then(a.hours.total_cmp(&b.hours)));
    all.dedup();
    for pair in all.windows(2).filter(|pair| key(&pair[0]) == key(&pair[1])) {
        let why = "There are two budgets for one name and one time, and both are shown";
        notes.note(Code::BudgetReading, why, 0, &pair[0].name);
    }
    all
}

/// For each group all of whose holders have budgets of their own. Otherwise its use would be of more than its budget.
fn sums(entries: &[Entry], own: &[(&Entry, f64)]) -> Vec<Allowance> {
    type Holder<'a> = &'a Option<(HolderKind, String)>;
    let mut groups = BTreeMap::<Group, BTreeMap<(Holder, i64, i64), f64>>::new();
    for (entry, hours) in own {
        for (column, name) in &entry.values {
            groups
                .entry((column, name))
                .or_default()
                .insert((&entry.holder, entry.period.from, entry.period.to), *hours);
        }
    }
    let has_budget: BTreeSet<Holder> = own.iter().map(|(entry, _)| &entry.holder).collect();
    for entry in entries.iter().filter(|entry| entry.holder.is_some() && !has_budget.contains(&entry.holder)) {
        entry.values.iter().for_each(|(column, name)| _ = groups.remove(&(column.as_str(), name.as_str())));
    }
    let mut all = Vec::new();
    for (group, rows) in groups {
        let mut periods = BTreeMap::<(i64, i64), (f64, usize)>::new();
        // Where a holder has several rows, they are of successive times, such as years.
        let is_renewed = rows.keys().map(|key| key.0).collect::<BTreeSet<_>>().len() < rows.len();
        let hull = rows.keys().fold((i64::MAX, 0), |(from, to), key| (from.min(key.1), to.max(key.2)));
        for ((_, from, to), hours) in rows {
            let sum = periods.entry(if is_renewed { (from, to) } else { hull }).or_default();
            *sum = (sum.0 + hours, sum.1 + 1);
        }
        all.extend(
            periods.into_iter().map(|((from, to), (hours, parts))| of_group(group, hours, Period { from, to }, parts)),
        );
    }
    all
}
