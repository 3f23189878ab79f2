//! The files behind [`Handout::download`].

use super::File;
use super::statements::{self, Form};
use crate::contract::{Handout, Options};
use crate::views::{self, basis};
use crate::{Scope, render};

pub fn file(scope: &Scope, what: Handout, options: &Options, now: i64) -> Result<File, String> {
    let (name, media_type, bytes) = match what {
        Handout::Brief => {
            (basis::file_stem(scope, "brief") + ".html", "text/html", super::brief::html(scope, options)?.into_bytes())
        }
        Handout::Template => (
            "organization.csv".to_owned(),
            "text/csv",
            super::csv::table(&views::organization::template(scope, options)),
        ),
        Handout::Digests => {
            return crate::alerts::mail::to_download(scope, crate::alerts::mail::Form::Digests, options, now);
        }
        Handout::ContactLog => {
            ("contacts.json".to_owned(), "application/json", crate::alerts::log::write(scope.settings()).into_bytes())
        }
        Handout::Statements | Handout::StatementWorkbooks => {
            let per = views::statements::chosen(scope, options).ok_or("The data does not say who held the GPUs.")?;
            let files =
                statements::files(scope, per, if what == Handout::Statements { Form::Html } else { Form::Xlsx }, now)?;
            (basis::file_stem(scope, "statements") + ".zip", "application/zip", render::zip::pack(&files)?)
        }
    };
    Ok(File { name, media_type, bytes })
}
