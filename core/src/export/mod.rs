//! Reports and files to hand over.

pub mod bundle;
pub mod csv;
pub mod html;
pub mod json;
pub mod mail;
pub mod text;
mod xlsx;

use crate::report::{self, Download, Options, Purpose};
use crate::{Scope, format, settings};

pub struct File {
    pub name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// The file behind a download button. `now` dates mail drafts.
pub fn download(scope: &Scope, what: &Download, options: &Options, now: i64) -> Result<File, String> {
    const CSV: &str = "text/csv";
    let (name, media_type, bytes) = match what {
        Download::Table { page, name } => {
            let sections = report::build(scope, page, options, Purpose::Screen);
            let table =
                report::tables(&sections).find(|table| table.name == *name).ok_or("That table is no longer shown.")?;
            (format!("{name}.csv"), CSV, csv::table(table))
        }
        Download::Jobs(query) => ("jobs.csv".to_owned(), CSV, csv::jobs(scope, query)),
        Download::Html => ("gpu-report.html".to_owned(), "text/html", html::report(scope, options).into_bytes()),
        Download::Workbook => {
            let bytes = xlsx::workbook(&report::all_tables(scope, options), now).map_err(|error| error.to_string())?;
            ("gpu-tables.xlsx".to_owned(), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", bytes)
        }
        Download::Json => (
            "gpu-report.json".to_owned(),
            "application/json",
            format!("{:#}\n", json::analysis(scope, options)).into_bytes(),
        ),
        Download::Settings => (
            "idletally-settings.yaml".to_owned(),
            "application/yaml",
            settings::write_yaml(scope.settings()).into_bytes(),
        ),
        Download::Notice { alert, who } => return mail::edited_notice(scope, alert, who, options, now),
        Download::AlertReport { alert } => return mail::alert_report(scope, alert, now),
        Download::AllNotices => return mail::edited_notices(scope, options, now),
        Download::Text { name, content } => (name.clone(), "application/octet-stream", content.clone().into_bytes()),
        Download::Prepared(_) => return Err("Prepare the bundle first.".to_owned()),
    };
    Ok(File { name: format::file_name(&name), media_type, bytes })
}
