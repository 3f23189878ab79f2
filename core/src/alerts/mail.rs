//! Notices and reports as `.eml` files and `mailto:` links. Nothing is ever sent.

use mail_builder::MessageBuilder;
use mail_builder::headers::raw::Raw;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};

use crate::Scope;
use crate::alerts::{Case, Draft, Outcome};
use crate::bytes::hex;
use crate::contract::File;
use crate::contract::{Options, ViewOption};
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

/// Every notice that is due and every report that has rows, under names that differ even where case is ignored.
pub fn messages(scope: &Scope, now: i64) -> Result<Vec<File>, String> {
    edited_messages(scope, &Options::new(), now)
}

fn edited_messages(scope: &Scope, options: &Options, now: i64) -> Result<Vec<File>, String> {
    let mut files = Vec::new();
    for outcome in Outcome::all(scope) {
        for case in outcome.due() {
            files.push(notice_file(&outcome, case, options, now)?);
        }
        if !outcome.table.rows.is_empty() {
            files.push(report_file(&outcome, now)?);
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
    edited_notices(scope, &Options::new(), now)
}

pub(crate) fn edited_notices(scope: &Scope, options: &Options, now: i64) -> Result<File, String> {
    let files = edited_messages(scope, options, now)?;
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
    let bcc = if draft.bcc.is_empty() { String::new() } else { format!("&bcc={}", list(&draft.bcc)) };
    format!(
        "mailto:{}?subject={}{bcc}&body={}",
        list(&draft.to),
        encode(&draft.subject),
        encode(&draft.body.replace('\n', "\r\n"))
    )
}

fn notice_file(outcome: &Outcome, case: &Case, options: &Options, now: i64) -> Result<File, String> {
    let name = format!("notice-{}-{}.eml", file_name(&case.who), file_name(&outcome.rule().name));
    let mut draft = Draft::notice(outcome, case);
    let edited = options.get(&edit_key(&outcome.rule().name, &case.who, &draft.body).key());
    if let Some(body) = edited {
        draft.body.clone_from(body);
    }
    message(name, draft, &outcome.run.scope.settings().mail_from, now)
}

fn report_file(outcome: &Outcome, now: i64) -> Result<File, String> {
    let name = format!("report-{}.eml", file_name(&outcome.rule().name));
    message(name, Draft::report(outcome), &outcome.run.scope.settings().mail_from, now)
}

fn message(name: String, draft: Draft, from: &str, now: i64) -> Result<File, String> {
    // Left to itself, the builder would take the date and the ID from the system's clock.
    let digest = Sha256::digest(format!("{now} {name} {:?} {}", draft.to, draft.body));
    let id = hex(&digest[..16]);
    let mut message = MessageBuilder::new().date(now).message_id(format!("{id}@idletally.invalid"));
    if !from.is_empty() {
        message = message.from(from);
    }
    if !draft.to.is_empty() {
        message = message.to(draft.to);
    }
    if !draft.bcc.is_empty() {
        message = message.bcc(draft.bcc);
    }
    // X-Unsent makes mail programs open the file as a draft.
    let message = message.subject(draft.subject).header("X-Unsent", Raw::new("1")).text_body(draft.body);
    Ok(File { name, media_type: "message/rfc822", bytes: message.write_to_vec().map_err(|error| error.to_string())? })
}
