//! Whom to write to, the message to one person, and whether it helped.

use super::Builder;
use super::alerts::{ask_for_addresses, edited_draft, frame, still_running};
use crate::alerts::history::{History, Status};
use crate::alerts::people::{Person, excusing, people, recording, table};
use crate::alerts::{Draft, Outcome, follow_up, window};
use crate::contract::{
    Action, Button, Download, Handout, Input, Page, Purpose, Subject, Table, Unit, View, ViewOption,
};
use crate::diagnostic::Severity;
use crate::format::plural;
use crate::settings::contacts::{self, Entry};

const USUAL_EXCUSE_DAYS: i64 = 28;

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    let outcomes = Outcome::all(scope);
    let people = people(scope, &outcomes);
    page.section("people", "");
    frame(page, &outcomes, &people);
    page.setting("days_between_emails");
    let written_to: Vec<&Person> = people.iter().filter(|person| person.gets_a_message()).collect();
    let mut buttons = Vec::new();
    if !written_to.is_empty() {
        ask_for_addresses(page, &outcomes);
        if let Some(warning) = crate::alerts::log::postdating(scope).filter(|_| page.purpose == Purpose::Screen) {
            page.notice(Severity::Warning, warning, "", Vec::new());
        }
        let messages = plural(written_to.len() as f64, "message");
        buttons.push(Button::primary(&format!("Download {messages}"), Handout::Digests.download()));
        let marking = recording(scope, written_to).ok();
        buttons.extend(marking.map(|change| Button::new("Mark all as contacted", Action::Set(change))));
    }
    if !scope.settings().contacts.is_empty() {
        buttons.push(Button::new("Download the log", Handout::ContactLog.download()));
    }
    let alerts = Action::show(View::Alerts, None, &[]);
    page.buttons(buttons.into_iter().chain(people.is_empty().then(|| Button::new("See each alert", alerts))));
    page.table(table(&people));
    still_running(page);
}

pub fn message(page: &mut Builder, who: &Subject) {
    let scope = page.scope;
    page.section("message", &format!("Message to {}", who.name));
    let outcomes = Outcome::all(scope);
    match people(scope, &outcomes).iter().find(|person| person.who == *who) {
        Some(person) => draft(page, person),
        None => page.text(format!("No alert finds {} due a message in this window.", who.name)),
    }
    let history = History::of(scope, window(scope), who);
    excuse(page, who, history.today);
    page.section("history", "In the log");
    let what = |entry: &Entry| match history.date(&entry.contacted) {
        Some(day) => format!("Contacted on {}", day.strftime("%-d %b %Y")),
        None => history.date(&entry.excused_until).map_or(Status::Due, Status::Excused).label(),
    };
    page.table(
        Table::of("contact_history", "", &history.logged)
            .column("entry", "Entry", Unit::Text, |entry| what(entry))
            .column("about", "About", Unit::Prose, |entry| entry.alerts.join(", ") + &entry.note)
            .column("remove", "Undo", Unit::Text, |_| "Remove")
            .leading(|&entry, _| Some(Action::Set(contacts::change(contacts::REMOVE, std::slice::from_ref(entry)))))
            .done(),
    );
}

fn draft(page: &mut Builder, person: &Person) {
    let (scope, who) = (page.scope, &person.who);
    let draft = match Draft::digest(person) {
        Ok(draft) => draft,
        Err(why) => return page.notice(Severity::Warning, why, "", Vec::new()),
    };
    if person.status != Status::Due {
        let text = format!("{}, so the download of all messages leaves this one out.", person.status.label());
        page.notice(Severity::Info, text, "", Vec::new());
    }
    if let Some(Err(remedy)) = person.drafted().next().map(|(outcome, case)| outcome.recipients(case)) {
        page.notice(Severity::Info, "The draft has no recipient.", remedy, Vec::new());
        page.setting("mail.domain");
    }
    if !person.contacted.is_empty() && !scope.workspace.organization.members.is_empty() {
        page.setting("mail.copy_manager");
    }
    let download = Download::Table { page: Page::Message(who.clone()), name: String::new() };
    let marking = recording(scope, [person]).ok().filter(|_| person.status == Status::Due);
    let marking = marking.map(|change| Button::new("Mark as contacted", Action::Set(change)));
    edited_draft(page, draft, "", &who.name, download, marking);
}

fn excuse(page: &mut Builder, who: &Subject, today: Option<jiff::civil::Date>) {
    let scope = page.scope;
    page.section("excuse", "Excuse them for a while");
    let usual = today.map(|day| day.saturating_add(jiff::Span::new().days(USUAL_EXCUSE_DAYS)).to_string());
    let option = ViewOption::ExcusedUntil(who.name.clone());
    let until = page.input(option.clone(), "No message before", &usual.unwrap_or_default(), Input::Date);
    let note = page.input(ViewOption::ExcuseNote(who.name.clone()), "Why", "", Input::Text(Vec::new()));
    match excusing(scope, who, &until, &note) {
        Ok(change) => page.buttons([Button::new("Excuse", Action::Set(change))]),
        Err(_) if until.is_empty() => {}
        Err(why) => page.refuse(option, format!("No message before: {why}.")),
    }
}

/// Nothing, unless somebody was contacted lately.
pub fn follow_ups(page: &mut Builder) {
    let (all, noun) = follow_up::follow_ups(page.scope);
    if !all.is_empty() {
        page.section("follow-ups", "After our messages");
        page.answer(follow_up::answer(&all));
        page.table(follow_up::table(&all, noun));
    } else if page.purpose == Purpose::Screen {
        page.section("follow-ups", "After our messages");
        page.answer("Nobody was contacted in the last 12 weeks.");
        page.text("Mark people as contacted under People, or drop a contact log. Their waste before and after then stands here.");
    }
}
