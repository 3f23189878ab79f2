//! Reports and files to hand over.

pub mod about;
/// A pseudonymized zip of the selected data, for someone outside the site.
///
/// [`write()`](bundle::write) builds it from the model, never from source text, and makes a [`Claim`](bundle::Claim) about it. [`verify`](bundle::verify) tests that
/// claim on the written bytes alone.
pub mod bundle {
    pub use crate::bundle::{Claim, Receipt, Written, verify, write};
    pub use crate::import::bundle::{
        Category, KeyFile, Manifest, Policy, is_aggregates, is_key_file, read_aggregates, read_document,
    };
}
pub mod brief;
pub mod csv;
mod handout;
pub mod html;
pub mod json;
/// Notices and reports as `.eml` files. Nothing is ever sent.
pub mod mail {
    pub use crate::address::is_address;
    pub use crate::alerts::mail::{alert_report, all_notices, digests, messages, notice};
}
pub mod query;
pub mod statements;
pub mod text;
pub mod whatif;
mod workbook;

pub use crate::contract::File;
use crate::report::{self, Download, Options, Page, Purpose};
use crate::{Scope, format, settings};

/// The file behind a download button. `now` dates mail drafts.
pub fn download(scope: &Scope, what: &Download, options: &Options, now: i64) -> Result<File, String> {
    const CSV: &str = "text/csv";
    let (name, media_type, bytes) = match what {
        Download::Table { page: Page::Handout(what), .. } => return handout::file(scope, *what, options, now),
        Download::Table { page: Page::Message(who), name } if name.is_empty() => {
            return crate::alerts::mail::edited_digest(scope, who, options, now);
        }
        Download::Table { page: Page::Export, .. } => {
            let files = csv::files(scope, options);
            (
                about::file_stem(scope, &Page::Export, options, "tables") + ".zip",
                "application/zip",
                crate::render::zip::pack(&files)?,
            )
        }
        Download::Table { page, name } => {
            let find = |purpose| {
                report::tables(&report::build(scope, page, options, purpose)).find(|table| table.name == *name).cloned()
            };
            let mut table = find(Purpose::Screen).ok_or("That table is no longer shown.")?;
            match find(Purpose::Data) {
                Some(whole) if table.rows.len() < table.row_count => table = whole,
                whole => whole.iter().for_each(|whole| table.widen(whole)),
            }
            if let Some(key) = report::ViewOption::TableSort.get(options) {
                table.sort(key, report::ViewOption::TableDescending.get(options) == Some("true"));
            }
            (about::file_stem(scope, page, options, name) + ".csv", CSV, csv::table(&table))
        }
        Download::Jobs(query) => (about::of_jobs(scope, query) + ".csv", CSV, csv::jobs(scope, query)),
        Download::Html => ("gpu-report.html".to_owned(), "text/html", html::report(scope, options).into_bytes()),
        Download::Workbook => {
            let bytes = workbook::write(scope, options, now)?;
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
        Download::Notice { alert, who } => return crate::alerts::mail::edited_notice(scope, alert, who, options, now),
        Download::AlertReport { alert } => return crate::alerts::mail::alert_report(scope, alert, now),
        Download::AllNotices => {
            return crate::alerts::mail::to_download(scope, crate::alerts::mail::Form::Notices, options, now);
        }
        Download::Text { name, content } => (name.clone(), "application/octet-stream", content.clone().into_bytes()),
        Download::Prepared(_) => return Err("Prepare the bundle first.".to_owned()),
    };
    Ok(File { name: format::download_name(&name), media_type, bytes })
}
