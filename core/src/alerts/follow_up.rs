//! Did it help? Each contacted person's waste before and after, beside that of the people who were not contacted.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::history::History;
use super::window;
use crate::Scope;
use crate::contract::{Action, Cell, Subject, Table, Unit};
use crate::query::change::{Change, Comparison, Pair};
use crate::query::{By, Key, Value, rank_by, ratio};
use crate::time::{DAY, Period, WEEK};

/// Older contacts are not followed up.
const FOLLOWED_SECONDS: i64 = 12 * WEEK;
const BEFORE_SECONDS: i64 = 4 * WEEK;
/// On either side of a contact. An hour short, as the clocks may change.
const LEAST_SECONDS: i64 = 3 * DAY - 3600;
const TOO_EARLY: &str = "too early to say";

pub const CHANCE: &str = "The worst in any week tend to look better in the next by chance, so a fall does not prove that the message helped.";

pub struct FollowUp {
    pub who: Subject,
    pub contacted: Date,
    pub verdict: &'static str,
    /// `None` if there is too little data.
    compared: Option<Compared>,
}

struct Compared {
    own: Change,
    others: Change,
    /// The length of the later period, to which the earlier one is scaled.
    days: f64,
    /// Open the waste of each period.
    rows: [Action; 2],
}

/// The longest measured stretch of a period, if it is long enough.
fn measured(scope: &Scope, period: Period) -> Option<Period> {
    let spans = if period.from < period.to { scope.within(Some(period)).measured() } else { Vec::new() };
    spans.into_iter().max_by_key(|span| span.seconds()).filter(|span| span.seconds() >= LEAST_SECONDS)
}

fn owner(who: &Subject) -> Option<Value> {
    Some(Value::term(By::from(who.kind).as_term()?, &who.name))
}

/// Everybody who was contacted in the last weeks, and whether what is compared is GPU-hours or core-hours.
pub fn follow_ups(scope: &Scope) -> (Vec<FollowUp>, &'static str) {
    let (zone, mut noun) = (scope.zone(), "GPU-hours");
    let Some(end) = window(scope).map(|window| window.to) else { return (Vec::new(), noun) };
    let mut everybody: Vec<Subject> = scope.settings().contacts.iter().map(|entry| entry.who()).collect();
    everybody.dedup();
    let days: Vec<Vec<Date>> = everybody.iter().map(|who| History::of(scope, None, who).days(None)).collect();
    let (mut befores, mut by_day) = (BTreeMap::new(), BTreeMap::<Date, Vec<&Subject>>::new());
    let mut before = |day: Date| {
        let to = zone.midnight(day);
        *befores.entry(day).or_insert_with(|| measured(scope, Period { from: to - BEFORE_SECONDS, to }))
    };
    for (who, days) in everybody.iter().zip(&days).filter(|(who, _)| is_selected(scope, who)) {
        let recent =
            || days.iter().copied().filter(|&day| (end - FOLLOWED_SECONDS..=end).contains(&zone.midnight(day)));
        let day = recent().find(|&day| before(day).is_some()).or(recent().next_back());
        day.into_iter().for_each(|day| by_day.entry(day).or_default().push(who));
    }
    let mut all = Vec::new();
    // Those who were not contacted are the same whoever is selected.
    let whole =
        Scope::new(scope.workspace, scope.filter.without(&[crate::Dimension::User, crate::Dimension::Namespace]))
            .narrowed(scope.added_conditions());
    for (contacted, people) in by_day {
        let after = measured(scope, Period { from: zone.midnight(contacted), to: end });
        let Some(periods) = before(contacted).zip(after).map(Pair::from) else {
            let verdict = if after.is_none() { TOO_EARLY } else { "no data from before" };
            all.extend(people.into_iter().map(|who| FollowUp { who: who.clone(), contacted, verdict, compared: None }));
            continue;
        };
        let comparison = Comparison::of(&whole, periods);
        let (breakdown, span) = (comparison.breakdown(), periods[0].union(periods[1]));
        let was_told = |days: &[Date]| days.iter().any(|&day| span.contains(zone.midnight(day)));
        let told = everybody.iter().zip(&days).filter(|(_, days)| was_told(days));
        let told: crate::model::Set<Value> = told.filter_map(|(who, _)| owner(who)).collect();
        let others = breakdown.of(|who| matches!(who, Value::Term(..)) && !told.contains(who));
        noun = comparison.noun();
        for who in people {
            let name = owner(who);
            let own = breakdown.of(|other| Some(other) == name.as_ref());
            let pins = Vec::from_iter(name.map(|name| (Key::By(By::Owner), name)));
            let [.., wasted] = comparison.measures();
            let rows =
                comparison.scopes.each_ref().map(|own| own.origin(&pins).open(wasted.title(), Unit::Amount, wasted));
            let has_held = own.scaled.used > 0.0 || own.later.used > 0.0;
            let compared = has_held.then_some(Compared { own, others, days: comparison.days[1], rows });
            let verdict = match has_held {
                true => verdict(own),
                false if comparison.is_of_gpus => "held no GPU",
                false => "ran no job",
            };
            all.push(FollowUp { who: who.clone(), contacted, verdict, compared });
        }
    }
    rank_by(&mut all, |own| own.daily(|change| change.scaled.waste()).unwrap_or(f64::NAN));
    (all, noun)
}

fn is_selected(scope: &Scope, who: &Subject) -> bool {
    By::from(who.kind).as_term().is_none_or(|dimension| scope.filter.admits(dimension, &who.name))
}

fn verdict(change: Change) -> &'static str {
    match change.verdict() {
        _ if change.later.used == 0.0 => "stopped running",
        "repeats" | "new" => "carries on",
        other => other,
    }
}

impl FollowUp {
    fn daily(&self, amount: impl Fn(Change) -> Option<f64>) -> Option<f64> {
        self.compared.as_ref().and_then(|own| Some(amount(own.own)? / own.days))
    }

    /// By what share the daily waste changed.
    fn growth(&self, of: fn(&Compared) -> Change) -> Option<f64> {
        let change = self.compared.as_ref().map(of).filter(|change| !change.has_collapsed())?;
        ratio(change.difference()?, change.scaled.waste()?)
    }
}

pub fn answer(all: &[FollowUp]) -> String {
    let count = |verdicts: &[&str]| all.iter().filter(|own| verdicts.contains(&own.verdict)).count();
    let [better, less, same] = [&["improved"][..], &["ran less", "stopped running"], &["carries on"]].map(count);
    let (rest, everybody) = (all.len() - better - less - same, all.len());
    if rest == everybody {
        return format!("There is nothing to say yet of the {everybody} contacted in the last 12 weeks.");
    }
    let rest = if rest > 0 { format!(" Of the other {rest} there is nothing to say.") } else { String::new() };
    format!(
        "Of the {everybody} contacted in the last 12 weeks, {better} improved, {less} ran less or stopped, and {same} carried on.{rest}"
    )
}

pub fn table(all: &[FollowUp], noun: &str) -> Table {
    let percent = |share: Option<f64>| share.map(|share| 100.0 * share);
    Table::of("follow_ups", &format!("Waste before and after a message, in {noun} a day"), all)
        .column("user", "Who", Unit::Text, |own| &*own.who.name)
        .link(|own| Some(own.who.kind.open(&own.who.name)))
        .column("verdict", "Verdict", Unit::Text, |own| own.verdict)
        .column("contacted", "Contacted", Unit::Text, |own| Cell::from(own.contacted.to_string()))
        .column("waste_before_per_day", "Before", Unit::Amount, |own| own.daily(|change| change.scaled.waste()))
        .leading(|own, _| Some(own.compared.as_ref()?.rows[0].clone()))
        .column("waste_after_per_day", "After", Unit::Amount, |own| own.daily(|change| change.later.waste()))
        .leading(|own, _| Some(own.compared.as_ref()?.rows[1].clone()))
        .column("ran_less_per_day", "Ran less (−) or more", Unit::Difference, |own| own.daily(|change| Some(change.parts()?.amount)))
        .column("ran_better_per_day", "Ran better (−) or worse", Unit::Difference, |own| own.daily(|change| Some(change.parts()?.rate)))
        .column("change_percent", "Change (%)", Unit::Difference, |own| percent(own.growth(|compared| compared.own)))
        .column("others_change_percent", "Those not contacted (%)", Unit::Difference, |own| percent(own.growth(|compared| compared.others)))
        .note(CHANCE)
        .note("Before is up to four weeks before the day of the message, and after is from that day to the end of the window. Each needs three days of measured time. Any rest of the change comes from measuring more or less.")
        .done()
}
