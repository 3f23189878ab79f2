//! Our contact log, and the violation logs of Job Defense Shield.

use serde::Deserialize;

use super::inventory::small_table::{Header, is_named};
use super::{Document, FileReport, Format};
use crate::diagnostic::{Code, Refusal};
use crate::settings::contacts::{ADD, Entry, FORMAT, Log, VERSION, change};
use crate::time::stamp::{self, DateOrder};

/// Whether some JSON names our format, wherever an editor has sorted that key to.
pub fn is_log(head: &[u8]) -> bool {
    let has = |text: &str| memchr::memmem::find(head, format!("\"{text}\"").as_bytes()).is_some();
    (has(FORMAT) || has("contacted")) && has("entries")
}

pub fn read_log(text: &str, report: &mut FileReport) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Head {
        format: String,
        version: u64,
    }
    #[derive(Deserialize)]
    struct Body {
        entries: Vec<Checked>,
    }
    // Checked while it is read, so that an error has its line.
    #[derive(Deserialize)]
    #[serde(try_from = "Entry")]
    struct Checked(Entry);
    impl TryFrom<Entry> for Checked {
        type Error = String;
        fn try_from(entry: Entry) -> Result<Checked, String> {
            entry.check().map(|()| Checked(entry))
        }
    }
    report.format = Format::ContactLog;
    let broken = |error: serde_json::Error| {
        Code::InvalidContactLog.refuse_at(error.line() as u64, &crate::format::shorten(&error.to_string(), 200))
    };
    let head: Head = serde_json::from_str(text).map_err(broken)?;
    if head.format != FORMAT {
        return Err(Code::InvalidContactLog.refuse_at(1, &format!("Its format is not {FORMAT}")));
    } else if head.version > VERSION {
        return Err(Code::NewerFormat.refuse(report.format.label()));
    }
    let Body { entries } = serde_json::from_str(text).map_err(broken)?;
    report.rows_read = entries.len() as u64;
    keep(entries.into_iter().map(|checked| checked.0).collect(), report);
    Ok(())
}

fn keep(entries: Vec<Entry>, report: &mut FileReport) {
    report.document = Some(Document::Settings(vec![change(ADD, &entries)]));
}

fn header(text: &str) -> Option<Header> {
    Header::find(text, |names| ["User", "Email-Sent"].iter().all(|own| names.iter().any(|name| is_named(name, own))))
}

pub fn is_violation_log(head: &str) -> bool {
    header(head).is_some()
}

/// Such a log has a row for each job in each message, and stands in a folder that is named after its alert.
pub fn read_violation_log(text: &str, report: &mut FileReport) -> Result<(), Refusal> {
    let header = header(text).ok_or_else(|| Code::InvalidContactLog.refuse_at(1, "It has no header"))?;
    let folder = report.name.rsplit(['/', '\\']).nth(1).unwrap_or_default();
    let alert = folder.replace('_', "-").replace("time-limits", "time");
    let alerts = Vec::from_iter(crate::settings::alerts::is_alert_name(&alert).then_some(alert));
    let (columns, mut log) =
        (["User", "Email-Sent", "Cluster", "Alert-Partitions"].map(|own| header.column(own)), Log::new());
    let mut first_unread = None;
    header.each_row(text, report, |cells, line, _| {
        let [user, sent, cluster, partitions] =
            columns.map(|column| column.map_or("", |own| cells[own].trim()).to_owned());
        let time = stamp::timestamp(sent.as_bytes(), Some(DateOrder::MonthFirst)).filter(|_| !user.is_empty());
        let Some(time) = time else {
            first_unread.get_or_insert(line);
            return Ok(());
        };
        let contacted = crate::time::civil(time.millis.div_euclid(1000)).to_string();
        log.insert(Entry { user, contacted, alerts: alerts.clone(), cluster, partitions, ..Entry::default() });
        Ok(())
    });
    // Without that row, somebody might be written to again too soon.
    if let Some(line) = first_unread {
        return Err(
            Code::InvalidContactLog.refuse_at(line, "A row needs a User, and an Email-Sent with the month first")
        );
    }
    keep(Vec::from_iter(log), report);
    Ok(())
}
