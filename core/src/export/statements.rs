//! A statement for each group, as files.

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::File;
use crate::Scope;
use crate::contract::{Block, Section, Table, Unit};
use crate::format::{file_name, printable};
use crate::query::Measure::{self, *};
use crate::query::statement::{Bill, Statement, Statements, money};
use crate::query::{By, Row};
use crate::render::{handout, json as as_json, xlsx};
use crate::views::{basis, statements as view};

/// The form of each file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Form {
    /// It prints on A4 and Letter.
    Html,
    /// A sheet for each table.
    Xlsx,
    /// As an entry of [`json()`], with what it rests on.
    Json,
}

impl Form {
    fn extension_and_type(self) -> (&'static str, &'static str) {
        match self {
            Form::Html => ("html", "text/html"),
            Form::Xlsx => ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
            Form::Json => ("json", "application/json"),
        }
    }
}

/// The dimensions that the loaded data allows statements for, the usual one first.
pub fn dimensions(scope: &Scope) -> Vec<By> {
    view::dimensions(scope)
}

fn of(scope: &Scope, per: By) -> Result<Statements, String> {
    match view::obstacle(scope) {
        _ if !per.is_of_who() => Err(format!("{} does not say who used something, so it has no statements", per.key())),
        Some(obstacle) => Err(obstacle.to_owned()),
        None => Ok(Statements::of(scope, per)),
    }
}

/// Without extensions. Names that a file system could take for the same get a mark of their own text.
fn stems(scope: &Scope, all: &Statements) -> Vec<String> {
    let names: Vec<String> = all.list.iter().map(|own| view::name(scope, own)).collect();
    let plain = |name: &str| file_name(name).trim_matches(['_', '.']).to_owned();
    let folded = |name: &str| plain(name).to_uppercase().to_lowercase();
    let mut counts = crate::model::Map::<String, usize>::default();
    names.iter().for_each(|name| *counts.entry(folded(name)).or_default() += 1);
    let stem = basis::file_stem(scope, "statement");
    let own = |(name, statement): (&String, &Statement)| {
        // A user and a namespace may share a name.
        let mark = crate::bytes::hex(&Sha256::digest(format!("{:?}", statement.totals.value()))[..4]);
        let is_alone = counts[&folded(name)] == 1 && !plain(name).is_empty();
        // No plain name has a plus, and its 50 characters may take 200 bytes.
        let short = &plain(name)[..plain(name).floor_char_boundary(120)];
        if is_alone && short == plain(name) { format!("{stem}-{short}") } else { format!("{stem}-{short}+{mark}") }
    };
    names.iter().zip(&all.list).map(own).collect()
}

/// The index, and then a file for each statement. No name holds a separator. `now` is in epoch seconds.
pub fn files(scope: &Scope, per: By, form: Form, now: i64) -> Result<Vec<File>, String> {
    let (all, (extension, media_type)) = (of(scope, per)?, form.extension_and_type());
    let names: Vec<String> = stems(scope, &all).iter().map(|stem| format!("{stem}.{extension}")).collect();
    let (period, is_sample) = (basis::period_label(scope), basis::is_sample(scope));
    let write = |kind: &str, title: &str, sections: Vec<Section>, links: &[String]| match form {
        Form::Xlsx => xlsx::workbook(&sheets(title, &period, sections, links), now).map_err(|error| error.to_string()),
        _ => {
            Ok(handout::statement(&handout::Heading { kind, title, period: &period, is_sample }, &sections, links)
                .into())
        }
    };
    let text = |value: Value| format!("{value:#}\n").into_bytes();
    let index = match form {
        Form::Json => text(all_as_json(scope, &all, &names)),
        _ => {
            let title = format!("Statements by {}", per.title().to_lowercase());
            write("Index", &title, view::sections(scope, |page| view::index(page, &all)), &names)?
        }
    };
    let mut files = vec![File { name: format!("index.{extension}"), media_type, bytes: index }];
    for (own, name) in all.list.iter().zip(names) {
        let sections = || view::sections(scope, |page| view::statement(page, &all, own));
        let bytes = match form {
            Form::Json => text(alone_as_json(scope, &all, own, &sections())),
            _ => write("Statement of computing use", &printable(&view::name(scope, own)), sections(), &[])?,
        };
        files.push(File { name, media_type, bytes });
    }
    Ok(files)
}

/// First what the document says in sentences, with its basis, and then its tables.
fn sheets(title: &str, period: &str, sections: Vec<Section>, files: &[String]) -> Vec<Table> {
    let mut facts = vec![(title.to_owned(), period.to_owned().into())];
    let mut tables = Vec::new();
    for block in sections.into_iter().flat_map(|section| section.blocks) {
        match block {
            Block::Answer(text) => facts.push(("Summary".to_owned(), text.into())),
            Block::Notice(notice) => facts.push(("Note".to_owned(), notice.text.into())),
            Block::Figures(figures) => {
                facts.extend(figures.into_iter().map(|own| (own.label, own.value.map_or(own.text.into(), Into::into))))
            }
            Block::Table(table) if table.name == "basis" => {
                facts.extend(table.rows.into_iter().map(|row| (row.cells[0].raw(), row.cells[1].clone())))
            }
            Block::Table(table) => tables.push(table.excerpt(usize::MAX)),
            _ => {}
        }
    }
    if let Some(index) = tables.first_mut().filter(|_| !files.is_empty()) {
        let rows: Vec<_> = (0..index.rows.len()).map(|row| files.get(row).cloned()).collect();
        index.widen(&Table::of("", "", &rows).column("file", "File", Unit::Text, Clone::clone).done());
    }
    let summary = Table::of("summary", "", &facts)
        .column("subject", "Subject", Unit::Text, |fact| &*fact.0)
        .column("value", "Value", Unit::Prose, |fact: &(String, crate::contract::Cell)| fact.1.clone())
        .done();
    [summary].into_iter().chain(tables).collect()
}

fn figures(totals: &Row, bill: Bill) -> Map<String, Value> {
    let listed = [AllocatedGpuHours, MeasuredGpuHours, WasteGpuHours, WasteCost, GpuCost, CpuHours, CpuCost];
    let mut all = Map::from_iter(listed.map(|own: Measure| (own.key().to_owned(), json!(totals.get(own)))));
    all.insert("unpriced_gpu_hours".to_owned(), json!(totals.get(UnpricedHours).or(totals.get(AllocatedGpuHours))));
    let billed = json!({ "gpu": money(bill.gpu), "cpu": money(bill.cpu), "total": money(bill.total()) });
    all.insert("billed".to_owned(), billed);
    all
}

fn entry(scope: &Scope, all: &Statements, own: &Statement, sections: &[Section]) -> Map<String, Value> {
    let mut entry = Map::from_iter([("name".to_owned(), json!(view::name(scope, own)))]);
    entry.extend(figures(&own.totals, own.bill));
    entry.insert("members".to_owned(), own.members().iter().map(|value| value.name(scope)).collect());
    entry.insert("recipients".to_owned(), json!(own.recipients(scope)));
    let budgets = format!("budgets_by_{}", all.per.key());
    for (key, name) in [
        ("gpu_time", "gpu_time"),
        ("cpu_time", "cpu_time"),
        ("worst", "worst"),
        ("rates", "rates"),
        ("budgets", &budgets),
    ] {
        let table = crate::report::tables(sections).find(|table| table.name == name);
        entry.insert(key.to_owned(), table.map_or(json!([]), |table| as_json::table(table)["rows"].take()));
    }
    entry
}

/// What the JSON of a brief and of statements starts with.
pub(super) fn head(scope: &Scope) -> Map<String, Value> {
    let period =
        basis::period(scope).map(|own| json!({ "from": own.from, "to": own.to, "label": basis::label(scope, own) }));
    let pricing = &scope.settings().pricing;
    let gpu_hour: Map<_, _> = pricing.gpu_hour.iter().map(|(model, price)| (model.clone(), json!(price))).collect();
    let prices = json!({ "currency": pricing.currency, "example": pricing.is_example, "gpu_hour": gpu_hour, "cpu_hour": pricing.cpu_hour });
    let all = [
        ("schema", json!(super::json::SCHEMA)),
        ("period", json!(period)),
        ("timezone", json!(scope.zone().name())),
        ("window", super::json::window(scope)),
        ("prices", prices),
        ("sample", json!(basis::is_sample(scope))),
    ];
    all.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn alone_as_json(scope: &Scope, all: &Statements, own: &Statement, sections: &[Section]) -> Value {
    let mut value = head(scope);
    value.insert(
        "filter".to_owned(),
        json!(basis::is_narrowed(scope).then(|| json!({ "description": basis::filter(scope, &view::is_withheld) }))),
    );
    value.extend(entry(scope, all, own, sections));
    value.into()
}

fn all_as_json(scope: &Scope, all: &Statements, files: &[String]) -> Value {
    let entries = all.list.iter().enumerate().map(|(index, own)| {
        let mut entry = entry(scope, all, own, &view::sections(scope, |page| view::statement(page, all, own)));
        entry.extend(files.get(index).map(|name| ("file".to_owned(), json!(name))));
        Value::from(entry)
    });
    let mut value = head(scope);
    value.insert("filter".to_owned(), as_json::filter(scope));
    value.insert("per".to_owned(), json!(all.per));
    value.insert("statements".to_owned(), entries.collect());
    value.insert("total".to_owned(), figures(&all.totals, all.bill).into());
    value.into()
}

/// All statements with their total. Costs are unrounded, as in a query; `billed` has them in cents that add up.
pub fn json(scope: &Scope, per: By) -> Result<Value, String> {
    Ok(all_as_json(scope, &of(scope, per)?, &[]))
}
