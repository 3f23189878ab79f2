//! A statement for each group, and the index of them all.

use super::charts::{figure, known};
use super::organization::{self, plural_of};
use super::{Builder, basis};
use crate::Scope;
use crate::contract::{Block, Button, Cell, Handout, Input, Options, Purpose, Section, Table, Unit, ViewOption};
use crate::diagnostic::Severity;
use crate::format::{amount, decimal, percent, plural};
use crate::query::Measure::*;
use crate::query::statement::{Bill, Charge, Statement, Statements, can_be_billed, money};
use crate::query::{By, NOT_LISTED, Row, Value, inventory};

/// Those that statements can be made for, the usual one first.
pub fn dimensions(scope: &Scope) -> Vec<By> {
    let mut all: Vec<By> = inventory::dimensions(scope).into_iter().filter(|by| by.is_of_who()).collect();
    all.sort_by_key(|by| (!matches!(by, By::Org(_)), *by != By::Account));
    all
}

/// As the options have it.
pub fn chosen(scope: &Scope, options: &Options) -> Option<By> {
    let all = dimensions(scope);
    all.iter().find(|by| Some(by.key()) == ViewOption::StatementsPer.get(options)).or(all.first()).copied()
}

/// Whether the filter selects by something that only a part of a job's GPU time has.
pub fn divides_jobs(scope: &Scope) -> bool {
    let divides = |by: By| crate::query::Query::new(&[CpuHours], &[by]).check().is_err();
    scope.added_conditions().iter().filter_map(|own| own.dimension()).any(divides)
}

/// Why there can be none.
pub fn obstacle(scope: &Scope) -> Option<&'static str> {
    if divides_jobs(scope) {
        return Some("A statement is of whole jobs. Remove the class, evidence, GPU or cause from the filter.");
    }
    (!can_be_billed(scope)).then_some("The charges are too large to count in cents. Check the prices.")
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("statements", "Statements");
    let Some(per) = page.choose(ViewOption::StatementsPer, "One for each", &organization::choices(&dimensions(scope)))
    else {
        return page.answer("The data does not say who held the GPUs, so there is nobody to make a statement for.");
    };
    if let Some(obstacle) = obstacle(scope) {
        return page.answer(obstacle);
    }
    let all = Statements::of(scope, per);
    index(page, &all);
    if scope.org_dimensions().is_empty() {
        page.text("For statements by group or department, add an organization file.");
        page.buttons([Button::new("Add the organization", organization::show())]);
    }
    let names: Vec<String> = all.list.iter().map(|own| name(scope, own)).collect();
    let Some(first) = names.first() else { return };
    page.buttons([
        Button::primary("Download statements (HTML)", Handout::Statements.download()),
        Button::new("Download statements (xlsx)", Handout::StatementWorkbooks.download()),
    ]);
    page.section("shown", "One statement");
    let wanted = page.option(ViewOption::StatementShown).and_then(|name| names.iter().position(|own| own == name));
    let listed = Input::Select(names.iter().map(|name| (name.clone(), name.clone())).collect());
    page.field(ViewOption::StatementShown, "Show", wanted.map_or(first, |index| &names[index]), listed);
    statement(page, &all, &all.list[wanted.unwrap_or(0)]);
}

pub fn name(scope: &Scope, statement: &Statement) -> String {
    statement.totals.value().name(scope)
}

/// The sections of a document.
pub fn sections(scope: &Scope, fill: impl FnOnce(&mut Builder)) -> Vec<Section> {
    let options = Options::from([ViewOption::ExplainWaits.set("true")]);
    let mut page = Builder::new(scope, &options, Purpose::Report);
    fill(&mut page);
    page.finish().sections
}

/// `$1,234.50`
fn charged(scope: &Scope, charge: Charge) -> Option<String> {
    let pricing = &scope.settings().pricing;
    let text = crate::format::money(1.0, &pricing.currency).replacen('1', &decimal(money(charge)?, 2), 1);
    Some(text + if pricing.is_example { " at example prices" } else { "" })
}

fn summary(scope: &Scope, who: &str, totals: &Row, bill: Bill) -> String {
    let used = [(AllocatedGpuHours, "GPU-hour"), (CpuHours, "CPU-hour")];
    let used = used.iter().filter(|(own, _)| totals.has(*own)).map(|(own, noun)| plural(totals.or_zero(*own), noun));
    let used =
        Some(Vec::from_iter(used).join(" and ")).filter(|text| !text.is_empty()).unwrap_or("no hours".to_owned());
    let part = if unpriced(scope, totals).is_some() { "The part that has a price" } else { "That" };
    let cost = charged(scope, bill.total()).map(|text| format!(" {part} comes to {text}.")).unwrap_or_default();
    format!("{who} used {used} in {}.{cost}", basis::period_label(scope))
}

fn unpriced(scope: &Scope, totals: &Row) -> Option<String> {
    let gpus = totals.has(UnpricedHours).then(|| plural(totals.or_zero(UnpricedHours), "GPU-hour"));
    let cpus = (totals.has(CpuHours) && scope.settings().pricing.cpu_hour.is_none())
        .then(|| plural(totals.or_zero(CpuHours), "CPU-hour"));
    let hours = Vec::from_iter(gpus.into_iter().chain(cpus)).join(" and ");
    (!hours.is_empty()).then(|| format!("There is no price for {hours}. They are listed, and are in no charge."))
}

/// A filter that only chooses among the statements leaves each whole.
fn partial(scope: &Scope, per: By) -> Option<String> {
    let is_whole = scope.filter.terms.iter().all(|(own, _)| By::from(*own) == per)
        && scope.added_conditions().iter().all(|own| own.dimension() == Some(per));
    (!is_whole).then(|| format!("This is only a part of the bill ({}).", basis::filter(scope, &is_withheld)))
}

fn caveats(page: &mut Builder, per: By, totals: &Row) {
    for text in
        [partial(page.scope, per), unpriced(page.scope, totals), basis::shortfall(page.scope)].into_iter().flatten()
    {
        page.notice(Severity::Warning, text, "", Vec::new());
    }
}

pub fn rests_on(page: &mut Builder, totals: &Row, is_withheld: &dyn Fn(By) -> bool) {
    let facts = basis::facts(page.scope, totals, is_withheld);
    page.section("basis", "What this rests on");
    let mut table = Table::of("basis", "", &facts);
    table.column("subject", "Subject", Unit::Text, |fact| fact.0).column("text", "Basis", Unit::Prose, |fact| &*fact.1);
    page.table(table.done());
}

/// In a document, a table has all its rows.
fn add(page: &mut Builder, table: Table) {
    let first_rows = if page.purpose == Purpose::Screen { table.first_rows } else { table.rows.len() };
    page.table(Table { first_rows, ..table });
}

fn charge_title(scope: &Scope, noun: &str) -> String {
    scope.settings().pricing.title(noun)
}

pub fn index(page: &mut Builder, all: &Statements) {
    let (scope, is_screen) = (page.scope, page.purpose == Purpose::Screen);
    let named = all.list.iter().filter(|own| !own.totals.value().is_aside()).count();
    let others = if named < all.list.len() { " and others" } else { "" };
    let who = match named {
        0 => "Everybody together".to_owned(),
        1 => format!("1 {}{others}", super::explore::noun(all.per)),
        _ => format!("{} {}{others}", amount(named as f64), plural_of(all.per)),
    };
    page.answer(summary(scope, &who, &all.totals, all.bill));
    caveats(page, all.per, &all.totals);
    let rows = all.list.iter().map(|own| (Some(own), &own.totals, own.bill));
    let rows: Vec<_> = rows.chain((!is_screen).then_some((None, &all.totals, all.bill))).collect();
    let mut table = Table::of("statements", "", &rows);
    table
        .column("name", all.per.title(), Unit::Text, |row| row.0.map_or("Total".to_owned(), |own| name(scope, own)))
        .link(|row| row.1.link())
        .origins(|row| row.1.origin());
    for (key, title, measure) in [
        ("allocated_gpu_hours", "GPU-hours", AllocatedGpuHours),
        ("waste_gpu_hours", "Wasted GPU-hours", WasteGpuHours),
        ("cpu_hours", "CPU-hours", CpuHours),
    ] {
        table.column(key, title, Unit::Amount, |row| row.1.get(measure)).summing(measure);
    }
    table
        .column("unpriced_gpu_hours", "GPU-hours without a price", Unit::Amount, |row| {
            row.1.get(UnpricedHours).filter(|_| all.totals.has(UnpricedHours))
        })
        .summing(UnpricedHours)
        .column("gpu_charge", &charge_title(scope, "GPUs"), Unit::Charge, |row| money(row.2.gpu))
        .column("cpu_charge", &charge_title(scope, "CPUs"), Unit::Charge, |row| money(row.2.cpu))
        .column("charge", &charge_title(scope, "Total"), Unit::Charge, |row| money(row.2.total()))
        .column("recipients", "Send to", Unit::Text, |row| row.0.map(|own| own.recipients(scope).join(", ")));
    add(page, table.done());
    if !is_screen {
        rests_on(page, &all.totals, &|_| false);
    }
}

/// `Ann Lee (alee)`, where the organization has the name.
fn member_name(scope: &Scope, value: &Value) -> String {
    scope.full_name(value).map_or_else(|| value.name(scope), |name| format!("{name} ({})", value.name(scope)))
}

pub fn statement(page: &mut Builder, all: &Statements, own: &Statement) {
    let (scope, totals) = (page.scope, &own.totals);
    page.answer(match totals.value().is_ambiguous() {
        true => "This is waste on shared nodes that cannot be pinned on one job. Its hours are charged with the jobs."
            .to_owned(),
        false if totals.value().label(scope) == NOT_LISTED => {
            summary(scope, "Those who are not listed", totals, own.bill)
        }
        false => summary(scope, &member_name(scope, totals.value()), totals, own.bill),
    });
    let cents = |value: f64| decimal(value, 2);
    let hours = |measure, noun| totals.get(measure).map(|hours| plural(hours, noun)).unwrap_or_default();
    let wasted = totals.get(WasteShare).map(|share| format!("{} of the measured hours", percent(share)));
    let figures = [
        known(&charge_title(scope, "Total"), money(own.bill.total()), cents, ""),
        known(&charge_title(scope, "GPUs"), money(own.bill.gpu), cents, hours(AllocatedGpuHours, "GPU-hour")),
        known(&charge_title(scope, "CPUs"), money(own.bill.cpu), cents, hours(CpuHours, "CPU-hour")),
        known("Wasted GPU-hours", totals.get(WasteGpuHours), amount, wasted.unwrap_or_default()).or_else(|| {
            totals.has(AllocatedGpuHours).then(|| figure("Wasted GPU-hours", "Not measured".to_owned(), ""))
        }),
    ];
    let rows = totals.origin().filter(|_| totals.has(WasteGpuHours));
    page.link_figure("Wasted GPU-hours", rows.map(|own| own.open("Wasted GPU-hours", Unit::Amount, WasteGpuHours)));
    page.add(Block::Figures(figures.into_iter().flatten().collect()));
    if page.purpose != Purpose::Screen {
        caveats(page, all.per, totals);
    }
    usage(page, all.member, own);
    waste(page, own);
    if !own.budgets.is_empty() {
        page.section("budget", "Budget");
        add(page, organization::budgets(scope, all.per, &own.budgets));
    }
    rates(page, own);
    rests_on(page, totals, &is_withheld);
}

/// A filter by people, jobs or groups could name some of another group.
pub fn is_withheld(by: By) -> bool {
    by.is_of_who() || matches!(by, By::Job | By::JobName | By::SubmitLine | By::Application)
}

fn lines<'a>(
    scope: &Scope,
    name: &str,
    by: By,
    lines: &'a [(Row, Charge)],
) -> crate::contract::TableBuilder<'a, (Row, Charge)> {
    let mut table = Table::of(name, "", lines);
    table
        .column("member", if by == By::Owner { "Member" } else { by.title() }, Unit::Text, |(row, _)| {
            member_name(scope, row.value_in(1))
        })
        .link(|(row, _)| row.value_in(1).page(Some(by)))
        .origins(|(row, _)| row.origin());
    table
}

fn usage(page: &mut Builder, member: By, own: &Statement) {
    let (scope, charge) = (page.scope, charge_title(page.scope, "Charge"));
    page.section("gpus", "GPU time");
    let mut table = lines(scope, "gpu_time", member, &own.gpu_lines);
    table.column("gpu_model", "GPU model", Unit::Text, |(row, _)| row.value_in(2).name(scope));
    for (key, title, measure) in
        [("gpu_hours", "GPU-hours", AllocatedGpuHours), ("waste_gpu_hours", "Of them wasted", WasteGpuHours)]
    {
        table.column(key, title, Unit::Amount, |(row, _)| row.get(measure)).summing(measure);
    }
    table
        .column("unpriced_gpu_hours", "Without a price", Unit::Amount, |(row, _)| {
            row.get(UnpricedHours).filter(|&hours| hours > 0.0)
        })
        .summing(UnpricedHours)
        .column("charge", &charge, Unit::Charge, |line| money(line.1));
    add(page, table.done());
    page.section("cpus", "CPU time");
    let mut table = lines(scope, "cpu_time", member, &own.cpu_lines);
    table.column("cpu_hours", "CPU-hours", Unit::Amount, |(row, _)| row.get(CpuHours)).summing(CpuHours);
    add(page, table.column("charge", &charge, Unit::Charge, |line| money(line.1)).done());
}

fn waste(page: &mut Builder, own: &Statement) {
    let (scope, totals) = (page.scope, &own.totals);
    if !totals.has(WasteGpuHours) {
        return;
    }
    page.section("waste", "Waste, and what to change");
    page.text(format!(
        "{} did no work{}. They are among the hours above, and are no extra charge. These wasted most:",
        plural(totals.or_zero(WasteGpuHours), "GPU-hour"),
        super::charts::about(scope, totals.get(WasteCost))
    ));
    let holder = |row: &Row| if *row.value_in(1) == Value::Blank { 2 } else { 1 };
    let job_name = |row: &Row| {
        if let Value::Job(place) = row.value_in(1) { scope.text(scope.jobs().get(*place).name) } else { "" }
    };
    let table = Table::of("worst", "", &own.worst)
        .column("holder", "Job or pod", Unit::Text, |(row, _)| row.value_in(holder(row)).name(scope))
        .link(|(row, _)| row.link_in(holder(row)))
        .origins(|(row, _)| row.origin())
        .column("job_name", "Name", Unit::Text, |(row, _)| crate::format::shorten(job_name(row), 40))
        .column("member", "Member", Unit::Text, |(row, _)| member_name(scope, row.value_in(3)))
        .column("waste_gpu_hours", "Wasted GPU-hours", Unit::Amount, |(row, _)| row.get(WasteGpuHours))
        .summing(WasteGpuHours)
        .column("waste_cost", &charge_title(scope, "Worth"), Unit::Money, |(row, _)| row.get(WasteCost))
        .summing(WasteCost)
        .column("action", "What to change", Unit::Prose, |(_, advice)| *advice)
        .done();
    add(page, table);
}

fn rates(page: &mut Builder, own: &Statement) {
    let scope = page.scope;
    let of_gpus = own.models.iter().map(|(row, charge)| {
        (format!("GPU: {}", row.value_in(1).name(scope)), (row, AllocatedGpuHours), row.get(MeanPrice), *charge)
    });
    let of_cpus = ("CPU".to_owned(), (&own.totals, CpuHours), scope.settings().pricing.cpu_hour, own.bill.cpu);
    let rows: Vec<_> = of_gpus.chain(own.totals.has(CpuHours).then_some(of_cpus)).collect();
    page.section("rates", "Rates used");
    let table = Table::of("rates", "", &rows)
        .column("resource", "Resource", Unit::Text, |row| &*row.0)
        .column("hours", "Hours", Unit::Amount, |(_, (row, hours), ..)| row.get(*hours))
        .leading(|(_, (row, hours), ..), column| Some(row.origin()?.open(hours.title(), column.unit, *hours)))
        .column("rate", &charge_title(scope, "An hour"), Unit::Rate, |row| row.2.map_or(Cell::from("no price"), Cell::from))
        .column("charge", &charge_title(scope, "Charge"), Unit::Charge, |row| money(row.3))
        .note("Each month is rounded to the cent so that all statements add up to its total. A charge may thus be a cent off hours × rate.")
        .done();
    add(page, table);
}
