//! Explore: any measures by up to two dimensions, as a sentence, a chart, a table and a command.

mod answer;
mod chart;
pub(super) mod command;
mod form;
mod ready;

use super::Builder;
use crate::contract::{Action, Button, Download, Input, Purpose, ViewOption};
use crate::query::{By, Query};
use crate::settings::{Question, questions};

pub fn view(page: &mut Builder) {
    let ready = ready::questions(page.scope);
    page.section("question", "");
    page.buttons(ready.iter().map(|own| Button::new(&own.name, form::asking(own, ""))));
    let query = form::read(page, ready.first().unwrap_or(&ready::plain()));
    if let Some(query) = &query {
        page.section("answer", "");
        answer::show(page, query);
    }
    if page.purpose == Purpose::Screen {
        saved(page, query.as_ref());
        query.iter().for_each(|query| command::show(page, query));
    }
}

/// `GPU use by user and day`
fn title(query: &Query) -> String {
    let nouns: Vec<String> = query.by.iter().map(|&by| noun(by)).collect();
    let by = if nouns.is_empty() { String::new() } else { format!(" by {}", nouns.join(" and ")) };
    format!("{}{by}", query.measures[0].title())
}

/// A dimension within a sentence.
pub fn noun(by: By) -> String {
    match by {
        By::Gpus => "number of GPUs".to_owned(),
        By::Owner => "user or namespace".to_owned(),
        By::Gpu | By::GpuModel | By::Qos => by.title().to_owned(),
        By::Org(_) if by.title() == "PI" => by.title().to_owned(),
        _ => by.title().to_lowercase(),
    }
}

/// A query in the words that the form, the settings and the command share.
fn as_question(name: &str, query: &Query, conditions: &str) -> Question {
    Question {
        name: name.to_owned(),
        measures: query.measures.iter().map(|own| own.key().to_owned()).collect(),
        by: query.by.iter().map(|own| own.key().to_owned()).collect(),
        conditions: conditions.to_owned(),
    }
}

fn saved(page: &mut Builder, query: Option<&Query>) {
    let questions = &page.scope.settings().questions;
    page.section("saved", "Saved questions");
    if let Some(query) = query {
        let typed = page.input(ViewOption::ExploreName, "Name", "", Input::Text(Vec::new()));
        let name = if typed.trim().is_empty() { title(query) } else { typed.trim().to_owned() };
        if let Err(why) = questions::check_name(&name) {
            page.refuse(ViewOption::ExploreName, why);
        }
        let conditions = page.option(ViewOption::ExploreWhere).unwrap_or_default().trim();
        page.buttons([Button::new("Save question", Action::Set(as_question(&name, query, conditions).saving()))]);
    }
    for question in questions {
        page.buttons([
            Button::new(&question.name, form::asking(question, &question.name)),
            Button::new(&format!("Remove “{}”", question.name), Action::Set(question.removal())),
        ]);
    }
    if !questions.is_empty() {
        page.text("Questions are kept in the settings, without the filter and the period. Save the settings to have them next time.");
        page.buttons([Button::new("Save settings", Action::Download(Download::Settings))]);
    }
}
