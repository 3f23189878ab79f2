//! What the search box in the header finds.

use super::Builder;
use crate::contract::{Action, Button, Table, Unit, View, ViewOption};
use crate::format::{count, printable, shorten};
use crate::query::search::find;

pub fn view(page: &mut Builder) {
    page.section("search", "Search");
    let Some(text) = page.option(ViewOption::Search).map(str::trim).filter(|text| !text.is_empty()) else {
        return page.answer(
            "Type a user, a group, an account, a namespace, a workload, a node, a GPU, or one or more job IDs.",
        );
    };
    let (found, typed) = (find(page.scope, text), shorten(&printable(text), 60));
    page.answer(match found.count {
        0 => format!("Nothing in the loaded data matches \"{typed}\"."),
        1 => format!("1 match for \"{typed}\" in all loaded data."),
        many => format!("{} matches for \"{typed}\" in all loaded data.", count(many as f64)),
    });
    if !found.absent_ids.is_empty() && found.count > 0 {
        page.text(format!("No job has these IDs: {}.", shorten(&found.absent_ids.join(", "), 400)));
    }
    let is_cut = found.hits.len() < found.count;
    let table = Table::of("search", "", &found.hits)
        .column("name", "Name", Unit::Text, |hit| &*hit.name)
        .column("kind", "Kind", Unit::Text, |hit| hit.kind)
        .column("detail", "Details", Unit::Prose, |hit| &*hit.detail)
        .link(|hit| Some(hit.page.clone()))
        .note(if is_cut {
            "Only some are listed: exact matches, the first names of each kind, and the last jobs of the export."
        } else {
            ""
        })
        .first_rows(25)
        .done();
    page.table(table);
    if found.job_count > 1 {
        let options = [(ViewOption::JobSearch, text), (ViewOption::CollapseArrays, "false")];
        page.buttons([Button::new("Search the job table for this", Action::show(View::Jobs, None, &options))]);
    }
}
