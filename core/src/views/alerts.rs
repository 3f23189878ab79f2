//! The Alerts view, the form of an alert, and the preview of a notice.

use std::collections::BTreeSet;

use super::Builder;
use crate::alerts::mail;
use crate::alerts::people::{Person, people};
use crate::alerts::{Draft, Outcome, reports, running, summary, window};
use crate::contract::{Action, Block, Button, Download, Input, Page, Purpose, Table, Unit};
use crate::diagnostic::{Code, Severity};
use crate::engine::bundles;
use crate::query::JobColumn;
use crate::query::job_table;
use crate::settings::alerts::{KINDS, MOST_RULES, Rule, free_name};
use crate::settings::{ALERT_PREFIX, Change};

fn edit(label: &str, alert: &str) -> Button {
    Button::new(label, Action::Open(Page::AlertForm(alert.to_owned())))
}

fn open_form(rule: &Rule) -> Option<Action> {
    Some(Action::Open(Page::AlertForm(rule.name.clone())))
}

/// The answer, the window, and the settings that every message rests on.
pub fn frame(page: &mut Builder, outcomes: &[Outcome], people: &[Person]) {
    let scope = page.scope;
    page.answer(summary::answer(outcomes, people));
    summary::named(people).for_each(|who| page.mention(&who.name, who.kind.open(&who.name)));
    let withheld: BTreeSet<String> =
        outcomes.iter().filter(|own| own.due().next().is_some()).filter_map(Outcome::withheld).collect();
    withheld.into_iter().for_each(|why| page.notice(Severity::Warning, why, "", Vec::new()));
    let warnings = outcomes.iter().flat_map(|outcome| scope.settings().warnings(outcome.rule()));
    warnings.filter(|own| own.code == Code::AlertHeld).for_each(|warning| page.diagnostic(&warning));
    bundles::mixture(scope.workspace).iter().for_each(|warning| page.diagnostic(warning));
    let span = window(scope)
        .map_or("The data has no dates, so all of it counts".to_owned(), |window| window.label(scope.zone()));
    page.text(format!(
        "{span}.{}",
        if page.purpose == Purpose::Screen { " A status opens its draft. Nothing is sent from here." } else { "" }
    ));
    if scope.filter.period.is_none() && scope.extent().is_some() {
        page.setting("alert_days");
    }
    page.setting("mail.domain");
}

pub fn ask_for_addresses(page: &mut Builder, outcomes: &[Outcome]) {
    if page.purpose == Purpose::Screen && mail::lacks_domain(outcomes) {
        let remedy = "Fill in the mail domain, or drop an organization file with an email column.";
        page.notice(Severity::Info, "The drafts have no addresses yet.", remedy, Vec::new());
    }
}

pub fn view(page: &mut Builder) {
    let outcomes = Outcome::all(page.scope);
    page.section("alerts", "");
    frame(page, &outcomes, &people(page.scope, &outcomes));
    ask_for_addresses(page, &outcomes);
    let is_any_due = outcomes.iter().any(|outcome| outcome.notified().next().is_some());
    let download = is_any_due.then(|| Button::primary("Download all notices", Action::Download(Download::AllNotices)));
    page.buttons(download.into_iter().chain([edit("Set up alerts", "")]));
    still_running(page);

    let (filled, quiet): (Vec<_>, Vec<_>) =
        outcomes.iter().partition(|outcome| !outcome.table.rows.is_empty() || outcome.due().next().is_some());
    filled.into_iter().for_each(|outcome| report(page, outcome));
    if !quiet.is_empty() {
        page.section("quiet-alerts", "Nothing to report");
        let mut table = Table::of("quiet_alerts", "", &quiet);
        table.column("alert", "Alert", Unit::Text, |outcome| outcome.table.title.as_str());
        table.column("reason", "Why", Unit::Prose, |outcome| outcome.silence());
        page.table(table.link(|outcome| open_form(outcome.rule())).done());
        // One command exports everything, so once is enough.
        if let Some(need) = quiet.iter().find_map(|outcome| outcome.lacks) {
            page.lacks(need);
        }
    }
}

pub fn still_running(page: &mut Builder) {
    let (scope, jobs) = (page.scope, summary::jobs_to_offer(page.scope));
    if jobs.is_empty() {
        return;
    }
    page.section("running-at-zero", "Still running with every GPU at 0%");
    let mut table = job_table(
        scope,
        "running_at_zero",
        "",
        &jobs,
        &[
            JobColumn::Id,
            JobColumn::User,
            JobColumn::Name,
            JobColumn::Gpus,
            JobColumn::Elapsed,
            JobColumn::ZeroGpuHours,
        ],
    );
    table.first_rows(5).note("As of the export. Check that they are still idle before you cancel them.");
    page.table(table.note(running::caveat(scope).unwrap_or_default()).done());
    let command = running::scancel(scope, &jobs);
    if !command.is_empty() {
        page.add(Block::Code(command));
    }
}

fn report(page: &mut Builder, outcome: &Outcome) {
    let alert = &outcome.rule().name;
    page.section(&format!("alert-{alert}"), &outcome.table.title);
    let mut table =
        if page.purpose == Purpose::Data { outcome.table.clone() } else { outcome.table_to_read(page.scope) };
    let is_narrowed = ["cluster", "partitions"].iter().any(|key| !outcome.rule().text(key).is_empty());
    let places = outcome.coverage().into_iter().take(if is_narrowed { 2 } else { 0 });
    table.notes.extend(places.map(|(label, value)| format!("{label}: {value}.")).reduce(|a, b| format!("{a} {b}")));
    // The section has the title.
    if page.purpose != Purpose::Data {
        table.title.clear();
    }
    if table.rows.is_empty() {
        page.text(table.notes.join(" "));
    }
    page.table(table);
    outcome.job_table.iter().for_each(|jobs| page.table(jobs.clone()));
    let command = outcome.scancel();
    if !command.is_empty() {
        page.text("Past the limit when the export was taken. Check that they are still idle before you cancel them.");
        page.add(Block::Code(command));
    }
    let download = Action::Download(Download::AlertReport { alert: alert.clone() });
    page.buttons([
        Button::new("Copy report", Action::Copy(outcome.report())),
        Button::new("Report as .eml", download),
        edit("Edit alert", alert),
    ]);
}

/// The form of one alert. Any other name gives the list of them all.
pub fn form(page: &mut Builder, alert: &str) {
    let settings = page.scope.settings();
    let Some(rule) = settings.alerts.iter().find(|rule| rule.name == alert) else { return list(page) };
    page.section("alert-form", &rule.title());
    page.text(rule.kind.purpose);
    keeping(page);
    for (title, parameters) in rule.kind.groups() {
        if !title.is_empty() {
            page.section(&format!("alert-form-{}", title.to_lowercase()), title);
        }
        for parameter in parameters {
            let text =
                if parameter.key == "email_template" { settings.template(rule) } else { rule.text(parameter.key) };
            page.custom_setting(&rule.key(parameter.key), parameter.label, text, parameter.kind);
        }
    }
    page.text("Job Defense Shield's placeholders work in the subject and the template, such as <GREETING>, <DAYS>, <CLUSTER>, <TABLE> and <JOBSTATS>. Clear a field to restore its default.");
    settings.warnings(rule).iter().for_each(|warning| page.diagnostic(warning));
    let remove = Action::Set(Change::new(format!("{ALERT_PREFIX}{alert}"), ""));
    page.buttons([edit("All alerts", ""), Button::new("Remove this alert", remove)]);
}

fn keeping(page: &mut Builder) {
    page.text("Changes apply at once. To keep them, save the settings, or the whole workspace with Save at the top.");
    page.buttons([Button::new("Save settings", Action::Download(Download::Settings))]);
}

/// The tables of Job Defense Shield's six reports.
pub fn reports(page: &mut Builder) {
    let scope = page.scope;
    page.section("reports", "");
    page.text(match window(scope) {
        Some(window) => format!("The jobs that ran in {}, each counted whole, as Job Defense Shield reports them. Other views cut jobs at the period, and weigh a MIG slice by its share.", window.label(scope.zone())),
        None => "All loaded jobs, as Job Defense Shield reports them.".to_owned(),
    });
    reports::NAMES.iter().flat_map(|name| reports::tables(scope, name)).for_each(|table| page.table(table));
}

fn list(page: &mut Builder) {
    let rules = &page.scope.settings().alerts;
    page.section("alert-list", "Set up alerts");
    page.text("Open an alert to edit it, or drop your Job Defense Shield config.yaml on the page, with the files of its notices.");
    keeping(page);
    let mut table = Table::of("alert_rules", "", rules);
    table.column("alert", "Alert", Unit::Text, Rule::title);
    table.column("enabled", "Enabled", Unit::Text, |rule| if rule.is_on("enabled") { "yes" } else { "no" });
    page.table(table.link(open_form).first_rows(MOST_RULES).done());
    for key in
        ["mail.domain", "mail.from", "mail.reply_to", "mail.addresses", "mail.only_listed", "partition_renamings"]
    {
        page.setting(key);
    }
    page.setting("mail.copy_manager");
    page.buttons([Button::new("Restore the built-in alerts", Action::Set(Change::new("alerts", "default")))]);
    page.section("alert-kinds", "Add an alert");
    let add = |kind| Action::Set(Change::new(format!("{ALERT_PREFIX}{}", free_name(rules, kind)), "default"));
    page.buttons(KINDS.iter().map(|&kind| Button::new(kind.title, add(kind))));
}

pub fn notice(page: &mut Builder, alert: &str, who: &str) {
    page.section("notice", &format!("Notice to {who}"));
    let outcome = match Outcome::named(page.scope, alert) {
        Ok(outcome) => outcome,
        Err(why) => return page.text(why),
    };
    let case = match outcome.case(who) {
        Ok(case) => case,
        Err(why) => return page.text(why),
    };
    if let Some(why) = outcome.obstacle(case) {
        return page.notice(Severity::Warning, why, "", Vec::new());
    }
    if !outcome.notified().any(|own| own.who == who) && !who.is_empty() {
        let why = if outcome.is_due(case) {
            &format!("is {}", outcome.history(case).status().key())
        } else if case.is_over {
            "is excluded from this alert's notices"
        } else {
            "is below this alert's threshold for a notice"
        };
        page.notice(
            Severity::Info,
            format!("{who} {why}, so “Download all notices” leaves this one out."),
            "",
            Vec::new(),
        );
    }
    if let Err(remedy) = outcome.recipients(case) {
        page.notice(Severity::Info, "The draft has no recipient.", remedy, Vec::new());
    }
    page.scope.settings().warnings(outcome.rule()).iter().for_each(|warning| page.diagnostic(warning));
    if outcome.rule().kind.parameter("excluded_users").is_some() {
        page.setting("mail.domain");
    }
    let download = Download::Notice { alert: alert.to_owned(), who: who.to_owned() };
    edited_draft(page, Draft::notice(&outcome, case), alert, who, download, Some(edit("Edit template", alert)));
}

/// The headers, the text to edit and the ways to take it away.
pub fn edited_draft(
    page: &mut Builder,
    draft: Draft,
    alert: &str,
    who: &str,
    download: Download,
    more: Option<Button>,
) {
    let [to, cc, bcc] = [&draft.to, &draft.cc, &draft.bcc].map(|addresses| addresses.join(", "));
    let headers = [("To", to), ("Cc", cc), ("Bcc", bcc), ("Subject", draft.subject.clone())];
    headers
        .iter()
        .filter(|header| !header.1.is_empty())
        .for_each(|(name, value)| page.text(format!("{name}: {value}")));
    let (key, drafted) = (mail::edit_key(alert, who, &draft.body), draft.body.clone());
    let draft = mail::edited(draft, alert, who, page.options);
    page.field(key.clone(), "Message", &draft.body, Input::LongText);
    let restore = (draft.body != drafted).then(|| Button::new("Undo my edits", Action::Choose(vec![key.set(drafted)])));
    let buttons = [
        Button::primary("Download .eml", Action::Download(download)),
        Button::new("Copy", Action::Copy(draft.body.clone())),
        Button::new("Open in mail program", Action::Mail(mail::mailto(&draft))),
    ];
    let is_edited = restore.is_some();
    page.buttons(buttons.into_iter().chain(more).chain(restore));
    if is_edited {
        page.text("Your edits belong to this draft. Another window, filter or setting brings a new one without them.");
    }
}
