//! Everything about one user, account, namespace, workload, node or group.

use super::bars::{self, Account};
use super::tiles::Tiles;
use super::{Builder, headline, savings, waits, waste};
use crate::Scope;
use crate::contract::{Action, Block, Button, Page, Purpose, Subject, SubjectKind, Table, Unit, View, ViewOption};
use crate::query::Measure::{self, *};
use crate::query::breakdown::Part;
use crate::query::{By, Row, Split, Value};

const WORST: usize = 10;
const MOST_MEMBERS: usize = 200;

pub fn view(page: &mut Builder, subject: &Subject) {
    let Subject { kind, name } = subject;
    let members: &[By] = match kind {
        SubjectKind::User => &[By::Account],
        SubjectKind::Account => &[By::User],
        SubjectKind::Namespace => &[By::Workload],
        SubjectKind::Workload => &[],
        SubjectKind::Group(_) => &[By::Owner, By::Account],
        SubjectKind::Node => &[By::Gpu, By::Owner],
    };
    let scope = &page.scope.narrowed(&[subject.into()]);
    page.section("subject", name);
    page.text(match page.scope.is_filtered() {
        true => format!("{}, under the current filter.", kind.label()),
        false => format!("{}, in all loaded data.", kind.label()),
    });
    let has_hours = summary(page, scope);
    buttons(page, scope, subject);
    super::organization::of_subject(page, scope, subject);
    if has_hours {
        details(page, scope);
        members.iter().for_each(|&by| made_of(page, scope, by));
    }
}

fn buttons(page: &mut Builder, scope: &Scope, subject: &Subject) {
    let by = By::from(subject.kind);
    let narrowing = Action::Open(Page::Narrowed(View::Overview, subject.clone()));
    let mut buttons =
        vec![Button::new(&format!("Filter everything by this {}", by.key().replace('_', " ")), narrowing)];
    if let Some(dimension) = by.as_term() {
        let jobs = Action::show(View::Jobs, Some((dimension, subject.name.clone())), &[(ViewOption::JobSearch, "")]);
        buttons.extend(scope.has_selected_jobs().then(|| Button::new("List its jobs", jobs)));
    } else if let By::Org(_) = by {
        let jobs = Action::Open(Page::Narrowed(View::Jobs, subject.clone()));
        buttons.extend(scope.has_selected_jobs().then(|| Button::new("List its jobs", jobs)));
    } else if let Some((namespace, _)) = subject.name.split_once('/') {
        buttons.push(Button::new("Open its namespace", SubjectKind::Namespace.open(namespace)));
    }
    page.buttons(buttons);
}

/// The sentence, the bar and the tiles. False if the scope has nothing more to show.
pub fn summary(page: &mut Builder, scope: &Scope) -> bool {
    if scope.is_empty() {
        match scope.figure(RequestedHours).filter(|&hours| hours > 0.0) {
            Some(hours) => page.answer(format!(
                "It requested {}, and no sample shows it on a GPU.",
                crate::format::plural(hours, "GPU-hour")
            )),
            None if page.scope.is_filtered() => {
                page.answer("The current filter leaves none of its jobs or GPU time.");
                page.buttons([Button::new("Clear the filter", Action::ClearFilter)]);
            }
            None => page.answer("The loaded data has none of its jobs or GPU time."),
        }
        return false;
    }
    page.answer(headline::answer(scope));
    bars::split(page, scope, Account::of(scope));
    // The folded figures are the Overview's alone, and so are the paths into the report.
    let mut tiles = Tiles::of(page, scope, Purpose::Report).first;
    tiles.iter_mut().for_each(|tile| tile.path.clear());
    page.add(Block::Figures(tiles));
    true
}

/// The trend, what to change, waste by kind, the worst jobs and the waits.
pub fn details(page: &mut Builder, scope: &Scope) {
    page.half_section("trend", "");
    page.chart(|| bars::trend(scope, Account::of(scope)));
    page.half_section("savings", "");
    page.table(savings::table(scope, page.purpose, "What to change"));
    if scope.figure(WasteGpuHours).is_some() {
        page.section("kinds", "Waste by kind");
        waste::by_class(page, scope);
    }
    worst(page, scope);
    if let Some(answer) = waits::answer(scope) {
        page.section("waits", "Waiting times");
        page.text(answer);
        page.table(waits::percentiles(scope, "", &waits::queues(scope)));
    }
}

/// By the first measure of loss that the scope has any of, or else by size.
fn worst(page: &mut Builder, scope: &Scope) {
    let ranks = [
        (WasteGpuHours, "Worst", "waste_gpu_hours", "Wasted GPU-hours"),
        (EndedBadlyHours, "Worst", "ended_badly_gpu_hours", "Failed or timed-out GPU-hours"),
        (UnusedCpuHours, "Worst", "unused_cpu_hours", "Unused core-hours"),
        (AllocatedGpuHours, "Largest", "allocated_gpu_hours", "Allocated GPU-hours"),
        (CpuHours, "Largest", "cpu_hours", "CPU-hours"),
    ];
    let is_apt = |rank: Measure| !scope.divides_gpu_time() || !matches!(rank, UnusedCpuHours | CpuHours);
    let Some((rank, adjective, key, title)) =
        ranks.into_iter().find(|(rank, ..)| is_apt(*rank) && scope.figure(*rank) > Some(0.0))
    else {
        return;
    };
    let others: &[Measure] = match rank {
        WasteGpuHours => &[WasteCost, AllocatedGpuHours, GpuUtilization],
        EndedBadlyHours => &[GpuUtilization],
        UnusedCpuHours => &[CpuHours, CpuEfficiency],
        _ => &[],
    };
    let mut rows = scope.holders().ranked(&[rank]).top(WORST).with_rest().rows(others);
    rows.retain(|row| row.has(rank));
    let job = |row: &Row| if let Value::Job(place) = row.value() { Some(scope.jobs().get(*place)) } else { None };
    page.section("worst", &format!("{adjective} {}", if scope.has_selected_jobs() { "jobs" } else { "pods" }));
    let mut table = Table::of("worst", "", &rows);
    table
        .column("name", if scope.has_selected_jobs() { "Job" } else { "Pod" }, Unit::Text, |row| {
            Part::of_row(scope, row, rank).name
        })
        .link(|row| Part::of_row(scope, row, rank).link)
        .figure(key, title, Unit::Amount, rank);
    others.iter().for_each(|&measure| _ = table.measure(scope, measure));
    table
        .column("job_name", "Name", Unit::Text, |row| job(row).map(|job| scope.text(job.name)))
        .column("user", "User", Unit::Text, |row| job(row).map(|job| scope.text(job.user)))
        .column("state", "State", Unit::Text, |row| job(row).map(|job| job.state.name()));
    page.table(table.done());
}

fn made_of(page: &mut Builder, scope: &Scope, by: By) {
    let of_jobs = [CpuHours, Jobs].into_iter().filter(|_| matches!(by, By::User | By::Account));
    let measures: Vec<Measure> =
        [WasteGpuHours, AllocatedGpuHours, GpuUtilization].into_iter().chain(of_jobs).collect();
    let ranks = if by == By::Gpu { vec![WasteGpuHours, SampledHours] } else { measures.clone() };
    let mut rows = scope.by(Split::Explained(by)).ranked(&ranks).top(MOST_MEMBERS).with_rest().rows(&measures);
    rows.retain(|row| row.link().is_some() || measures.iter().any(|&measure| row.has(measure)));
    if rows.iter().all(|row| row.link().is_none()) {
        return;
    }
    let title = if by == By::Owner { "Owner" } else { by.title() };
    page.section(by.key(), &format!("{title}s"));
    let mut table = Table::of(&format!("subject_by_{}", by.key()), "", &rows);
    table
        .column(by.key(), title, Unit::Text, |row| {
            if row.is_rest() { "(all others)".to_owned() } else { row.value().name(scope) }
        })
        .link(Row::link);
    measures.iter().for_each(|&measure| _ = table.measure(scope, measure));
    page.table(table.first_rows(8).done());
}
