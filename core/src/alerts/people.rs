//! Everybody whom any alert finds due, once each.

use jiff::civil::Date;

use super::history::{History, Status};
use super::{Case, Outcome, window};
use crate::Scope;
use crate::contract::{Action, Page, Subject, SubjectKind, Table, Unit};
use crate::groups::Groups;
use crate::model::Map;
use crate::query::Measure::{AllocatedGpuHours, WasteGpuHours};
use crate::query::{By, Row, rank_by};
use crate::settings::Change;
use crate::settings::alerts::Audience;
use crate::settings::contacts::{self, Entry};
use crate::sorting::Order;

/// A user, or a namespace.
pub struct Person<'a> {
    pub who: Subject,
    /// What each alert found, the largest first.
    pub matters: Vec<(&'a Outcome<'a>, &'a Case)>,
    /// The ledger's hours wasted and allocated in the window.
    pub totals: Option<Row>,
    pub status: Status,
    pub contacted: Vec<Date>,
}

/// Most waste first.
pub fn people<'a>(scope: &Scope, outcomes: &'a [Outcome<'a>]) -> Vec<Person<'a>> {
    let mut found = Groups::<(Audience, &str), Vec<_>>::default();
    for outcome in outcomes {
        outcome.due().for_each(|case| found.entry((outcome.rule().kind.audience, &case.who)).push((outcome, case)));
    }
    let in_window = scope.within(window(scope).or(scope.filter.period));
    let mut totals = [(Audience::Users, By::User), (Audience::Namespaces, By::Namespace)].map(|(audience, by)| {
        let is_needed = found.list.iter().any(|own| own.0.0 == audience);
        let rows = if is_needed { in_window.by(by).rows(&[WasteGpuHours, AllocatedGpuHours]) } else { Vec::new() };
        rows.into_iter().filter_map(|row| Some((row.value().as_term()?.1, row))).collect::<Map<String, Row>>()
    });
    let person = |((audience, name), mut matters): ((Audience, &str), Vec<(&'a Outcome<'a>, &'a Case)>)| {
        rank_by(&mut matters, |(_, case)| case.unused_gpu_hours.unwrap_or(f64::NAN));
        let who = audience.subject(name);
        let history = History::of(scope, window(scope), &who);
        let (status, contacted) = (history.status(), history.days(None));
        Person { totals: totals[audience as usize].remove(name), who, matters, status, contacted }
    };
    let mut all: Vec<Person> = found.list.into_iter().map(person).collect();
    // Ties keep these earlier orders.
    all.order_by(|a, b| a.who.name.cmp(&b.who.name));
    rank_by(&mut all, |person| person.matters[0].1.unused_gpu_hours.unwrap_or(f64::NAN));
    rank_by(&mut all, |person| person.waste().filter(|&hours| hours > 0.0).unwrap_or(f64::NAN));
    all
}

impl Person<'_> {
    pub fn waste(&self) -> Option<f64> {
        self.totals.as_ref()?.get(WasteGpuHours)
    }

    pub fn audience(&self) -> Audience {
        if self.who.kind == SubjectKind::User { Audience::Users } else { Audience::Namespaces }
    }

    pub fn alerts(&self) -> Vec<String> {
        self.matters.iter().map(|(outcome, _)| outcome.rule().name.clone()).collect()
    }

    /// What may be drafted of their matters.
    pub fn drafted(&self) -> impl Iterator<Item = &(&Outcome<'_>, &Case)> {
        self.matters.iter().filter(|(outcome, case)| outcome.obstacle(case).is_none())
    }

    pub fn gets_a_message(&self) -> bool {
        self.status == Status::Due && self.drafted().next().is_some()
    }
}

/// Notes in the log that some people were written to at the end of the window.
pub fn recording<'a>(scope: &Scope, people: impl IntoIterator<Item = &'a Person<'a>>) -> Result<Change, String> {
    let end = window(scope).ok_or("The data has no dates, so a contact cannot be dated. Export Start and End too.")?.to;
    let entry = |person: &Person| Entry {
        contacted: crate::time::Zone::default().format(end, "%FT%TZ"),
        alerts: person.drafted().map(|(outcome, _)| outcome.rule().name.clone()).collect(),
        ..Entry::of(&person.who)
    };
    Ok(contacts::change(contacts::ADD, &Vec::from_iter(people.into_iter().map(entry))))
}

/// Notes in the log that someone gets no message before a day.
pub fn excusing(scope: &Scope, who: &Subject, until: &str, note: &str) -> Result<Change, String> {
    let zone = scope.zone();
    let date = zone.parse(until).map(|instant| zone.date(instant));
    let date =
        date.ok_or_else(|| format!("“{}” is not a date such as 2026-04-01", crate::format::shorten(until, 40)))?;
    if let Some(today) = History::of(scope, window(scope), who).today.filter(|&today| date <= today) {
        return Err(format!("the day must be after {today}, when the window ends"));
    }
    let entry = Entry { excused_until: date.to_string(), note: note.trim().to_owned(), ..Entry::of(who) };
    Ok(contacts::change(contacts::ADD, &[entry]))
}

pub fn table(people: &[Person]) -> Table {
    let reasons = |person: &Person| {
        let mut titles: Vec<&str> = person.matters.iter().map(|(outcome, _)| outcome.rule().kind.title).collect();
        titles.dedup();
        titles.join("; ")
    };
    Table::of("people", "", people)
        .column("user", "Who", Unit::Text, |person| &*person.who.name)
        .leading(|person, _| Some(person.who.kind.open(&person.who.name)))
        .column("waste_gpu_hours", WasteGpuHours.title(), Unit::Amount, |person| person.waste())
        .leading(|person, column| {
            Some(person.totals.as_ref()?.origin()?.open(&column.title, column.unit, WasteGpuHours))
        })
        .column("status", "Message", Unit::Text, |person| person.status.label())
        .leading(|person, _| Some(Action::Open(Page::Message(person.who.clone()))))
        .column("reasons", "Reasons", Unit::Prose, reasons)
        .column("times_contacted", "Times contacted", Unit::Count, |person| person.contacted.len() as f64)
        .leading(|person, _| Some(Action::Open(Page::Message(person.who.clone()))))
        .column("last_contacted", "Last", Unit::Text, |person| person.contacted.last().map(|day| day.to_string()))
        .note("Waste is of the time within the window. Time limits, cores and memory are reasons too, and add none.")
        .first_rows(25)
        .done()
}
