//! Against what Job Defense Shield 1.3.4 printed, mailed and cancelled for one week, and its configuration.

#[path = "../common/mod.rs"]
mod common;
mod configuration;
mod tables;
mod wasted;

use std::collections::BTreeMap;

use idletally::alerts::summary;
use idletally::export::mail;
use idletally::{Filter, Workspace};
use mailparse::MailHeaderMap;
use serde_json::Value;

/// By file name, each notice's To and its body.
fn notices(workspace: &mut Workspace, filter: &Filter) -> BTreeMap<String, (String, String)> {
    let files = mail::messages(&workspace.scope(filter), 0).unwrap();
    let read = |file: idletally::export::File| {
        let parsed = mailparse::parse_mail(&file.bytes).unwrap();
        let to = parsed.headers.get_first_value("To").unwrap_or_default().replace(['<', '>'], "");
        (file.name, (to, parsed.get_body().unwrap().replace("\r\n", "\n")))
    };
    files.into_iter().filter(|file| file.name.starts_with("notice-")).map(read).collect()
}

fn alert(workspace: &mut Workspace, filter: &Filter, name: &str) -> Value {
    let all = summary::json(&workspace.scope(filter));
    all["alerts"].as_array().unwrap().iter().find(|alert| alert["name"] == name).expect(name).clone()
}
