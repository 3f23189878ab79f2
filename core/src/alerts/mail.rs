//! Notices and reports as `.eml` files and `mailto:` links. Nothing is ever sent.

use mail_builder::MessageBuilder;
use mail_builder::headers::raw::Raw;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::Scope;
use crate::alerts::people::{Person, people};
use crate::alerts::{Case, Draft, NO_DOMAIN, Outcome};
use crate::bytes::hex;
use crate::contract::File;
use crate::contract::{Options, Subject, ViewOption};
use crate::format::file_name;
use crate::model::Set;

const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// The notice for one user or namespace. `now` is in epoch seconds.
pub fn notice(scope: &Scope, alert: &str, who: &str, now: i64) -> Result<File, String> {
    edited_notice(scope, alert, who, &Options::new(), now)
}

/// Like [`notice`], with the text that was typed over it on the page.
pub(crate) fn edited_notice(
    scope: &Scope,
    alert: &str,
    who: &str,
    options: &Options,
    now: i64,
) -> Result<File, String> {
    let outcome = Outcome::named(scope, alert)?;
    notice_file(&outcome, outcome.case(who)?, options, now)
}

/// The option that holds the edited body of a draft. An edit lapses when the draft under it changes, so that it
/// cannot carry old figures into another window or filter.
pub(crate) fn edit_key(alert: &str, who: &str, body: &str) -> ViewOption {
    ViewOption::Notice(hex(&Sha256::digest(format!("{alert}\0{who}\0{body}"))[..16]))
}

/// The administrators' report of one alert.
pub fn alert_report(scope: &Scope, alert: &str, now: i64) -> Result<File, String> {
    report_file(&Outcome::named(scope, alert)?, now)
}

/// How those who are due are written to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// One for each alert, in its template.
    Notices,
    Digests,
}

/// Every notice that is due and every report that has rows, under names that differ even where case is ignored.
///
/// Whoever the contact log has paused or excused gets none.
pub fn messages(scope: &Scope, now: i64) -> Result<Vec<File>, String> {
    edited_messages(scope, &Outcome::all(scope), Form::Notices, &Options::new(), now)
}

/// Like [`messages`], with one message for each person in place of a notice for each alert.
pub fn digests(scope: &Scope, now: i64) -> Result<Vec<File>, String> {
    edited_messages(scope, &Outcome::all(scope), Form::Digests, &Options::new(), now)
}

pub(crate) fn edited_digest(scope: &Scope, who: &Subject, options: &Options, now: i64) -> Result<File, String> {
    let outcomes = Outcome::all(scope);
    let person = people(scope, &outcomes).into_iter().find(|person| person.who == *who);
    digest_file(scope, &person.ok_or_else(|| format!("No alert finds {} due in this window.", who.name))?, options, now)
}

fn edited_messages<'a>(
    scope: &Scope,
    outcomes: &'a [Outcome<'a>],
    form: Form,
    options: &Options,
    now: i64,
) -> Result<Vec<File>, String> {
    let mut files = Vec::new();
    if form == Form::Digests {
        for person in people(scope, outcomes).iter().filter(|person| person.gets_a_message()) {
            files.push(digest_file(scope, person, options, now)?);
        }
    }
    for outcome in outcomes {
        for case in outcome.notified().filter(|_| form == Form::Notices) {
            files.push(notice_file(outcome, case, options, now)?);
        }
        if !outcome.table.rows.is_empty() {
            files.push(report_file(outcome, now)?);
        }
    }
    let mut taken = Set::default();
    for file in &mut files {
        let (stem, mut copy) = (file.name.trim_end_matches(".eml").to_owned(), 1);
        while !taken.insert(file.name.to_lowercase()) {
            copy += 1;
            file.name = format!("{stem}-{copy}.eml");
        }
    }
    Ok(files)
}

/// The [`messages`] as a zip.
pub fn all_notices(scope: &Scope, now: i64) -> Result<File, String> {
    zipped(messages(scope, now)?)
}

/// Whether some notice lacks a recipient only because the site has not said how its addresses are made.
pub(crate) fn lacks_domain(outcomes: &[Outcome]) -> bool {
    outcomes.iter().any(|outcome| outcome.notified().any(|case| outcome.recipients(case) == Err(NO_DOMAIN)))
}

/// The page has no standard error on which to warn of drafts without a recipient, so it asks first.
pub(crate) fn to_download(scope: &Scope, form: Form, options: &Options, now: i64) -> Result<File, String> {
    let outcomes = Outcome::all(scope);
    if lacks_domain(&outcomes) {
        return Err(
            "The drafts need addresses. Fill in “Mail domain”, or drop an organization file with an email column."
                .to_owned(),
        );
    }
    zipped(edited_messages(scope, &outcomes, form, options, now)?)
}

fn zipped(files: Vec<File>) -> Result<File, String> {
    if files.is_empty() {
        return Err("No notice is due.".to_owned());
    }
    Ok(File { name: "notices.zip".to_owned(), media_type: "application/zip", bytes: crate::render::zip::pack(&files)? })
}

pub(crate) fn mailto(draft: &Draft) -> String {
    let encode = |text: &str| utf8_percent_encode(text, UNRESERVED).to_string();
    let list = |addresses: &[String]| {
        addresses.iter().map(|address| encode(address).replace("%40", "@")).collect::<Vec<_>>().join(",")
    };
    let copies = [("cc", &draft.cc), ("bcc", &draft.bcc)].into_iter().filter(|(_, addresses)| !addresses.is_empty());
    let copies: String = copies.map(|(field, addresses)| format!("&{field}={}", list(addresses))).collect();
    format!(
        "mailto:{}?subject={}{copies}&body={}",
        list(&draft.to),
        encode(&draft.subject),
        encode(&draft.body.replace('\n', "\r\n"))
    )
}

fn notice_file(outcome: &Outcome, case: &Case, options: &Options, now: i64) -> Result<File, String> {
    let name = format!("notice-{}-{}.eml", file_name(&case.who), file_name(&outcome.rule().name));
    outcome.obstacle(case).map_or(Ok(()), Err)?;
    let draft = edited(Draft::notice(outcome, case), &outcome.rule().name, &case.who, options);
    message(name, draft, &outcome.run.scope, now)
}

fn digest_file(scope: &Scope, person: &Person, options: &Options, now: i64) -> Result<File, String> {
    let draft = edited(Draft::digest(person)?, "", &person.who.name, options);
    message(format!("notice-{}.eml", file_name(&person.who.name)), draft, scope, now)
}

/// With the text that was typed over it. An empty text is an edit like any other.
pub(crate) fn edited(draft: Draft, alert: &str, who: &str, options: &Options) -> Draft {
    let body = options.get(&edit_key(alert, who, &draft.body).key()).cloned();
    Draft { body: body.unwrap_or(draft.body), ..draft }
}

fn report_file(outcome: &Outcome, now: i64) -> Result<File, String> {
    let name = format!("report-{}.eml", file_name(&outcome.rule().name));
    message(name, Draft::report(outcome), &outcome.run.scope, now)
}

fn message(name: String, mut draft: Draft, scope: &Scope, now: i64) -> Result<File, String> {
    let (from, reply_to) = (scope.settings().mail_from.as_str(), scope.settings().mail_reply_to.as_str());
    if scope.workspace.sources().iter().any(crate::Source::is_sample) {
        draft.subject.insert_str(0, "[Sample data] ");
    }
    // Left to itself, the builder would take the date and the ID from the system's clock.
    let digest = Sha256::digest(format!("{now} {name} {:?} {}", draft.to, draft.body));
    let id = hex(&digest[..16]);
    let mut message = MessageBuilder::new().date(now).message_id(format!("{id}@idletally.invalid"));
    if !from.is_empty() {
        message = message.from(from);
    }
    if !reply_to.is_empty() {
        message = message.reply_to(reply_to);
    }
    if !draft.to.is_empty() {
        message = message.to(draft.to);
    }
    if !draft.cc.is_empty() {
        message = message.cc(draft.cc);
    }
    if !draft.bcc.is_empty() {
        message = message.bcc(draft.bcc);
    }
    // X-Unsent makes mail programs open the file as a draft.
    let message = message.subject(draft.subject).header("X-Unsent", Raw::new("1")).text_body(draft.body);
    Ok(File { name, media_type: "message/rfc822", bytes: message.write_to_vec().map_err(|error| error.to_string())? })
}
