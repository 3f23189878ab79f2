//! The curves of one GPU: alone, behind a finding, or under a job.

use super::Builder;
use super::charts::{self, Shade, about, figure, known};
use crate::Scope;
use crate::contract::{Action, Block, Button, Cell, Chart, Dimension, Ink, Mark, Page, Series, Table, Unit};
use crate::fleet::{Device, Party};
use crate::format;
use crate::model::Metric;
use crate::query::curves::{Curves, JobCurves, Stay, stays};
use crate::query::findings::findings;
use crate::query::{By, Condition, Value};
use crate::time::Period;

/// Its name, its metric and the number of its colour.
type Curve = (&'static str, Metric, u8);

fn holder_name(scope: &Scope, stay: &Stay) -> String {
    stay.parties.iter().map(|&party| scope.party_name(party)).collect::<Vec<_>>().join(" + ")
}

fn job_page(party: Party) -> Option<Action> {
    if let Party::Job(place) = party { Some(Action::Open(Page::Job(place))) } else { None }
}

fn curves(page: &mut Builder, device: &Device, period: Period, marks: Vec<(Period, String)>) {
    let scope = page.scope;
    let curves = Curves::of(scope, device, period);
    let share = |instant: i64| (instant - period.from) as f64 / period.seconds().max(1) as f64;
    let bands: Vec<_> = marks.into_iter().map(|(own, label)| (share(own.from), share(own.to), label)).collect();
    let activity = [
        ("Graphics engine", Metric::Graphics, 1),
        ("SM", Metric::Sm, 0),
        ("Tensor", Metric::Tensor, 2),
        ("GPU_UTIL", Metric::GpuUtil, 3),
    ];
    let all: [(&str, Unit, f32, &[Curve]); 3] = [
        ("Activity", Unit::Ratio, 1.0, &activity),
        ("Memory (GiB)", Unit::Amount, 1024.0, &[("Memory used", Metric::MemoryUsed, 6)]),
        ("Power (W)", Unit::Amount, 1.0, &[("Power", Metric::Power, 7)]),
    ];
    for (title, unit, divisor, lines) in all {
        let line = |&(name, metric, ink): &Curve| {
            Series::new(name, Ink::Nth(ink), Mark::Line, curves.of_metric(metric, divisor))
        };
        let chart = charts::timeline(scope, &format!("gpu_{}", lines[0].1.column()), "", title, unit, &curves.buckets);
        page.chart(|| Chart { series: lines.iter().map(line).collect(), bands: bands.clone(), ..chart }.unless_blank());
    }
}

pub fn panel(page: &mut Builder, index: u32, period: Option<Period>) {
    let scope = page.scope;
    let Some((device, sampled)) =
        scope.fleet().devices.get(index as usize).and_then(|device| Some((device, device.sampled?)))
    else {
        return page.text("This GPU has no samples over time.");
    };
    let (is_zoomed, period) = (period.is_some(), sampled.intersect(period.unwrap_or(scope.period())));
    page.section("gpu", &device.name(scope.names()));
    page.text(
        [device.labels.model, device.labels.mig_profile, device.labels.uuid]
            .map(|name| scope.text(name))
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join(" · "),
    );
    let name = device.name(scope.names());
    let own = scope.narrowed(&[Condition::AnyOf(By::Gpu, vec![name.clone()])]);
    let own = if is_zoomed { own.within(Some(period)) } else { own };
    let has_hours = super::subject::summary(page, &own);
    if scope.fleet().devices.iter().filter(|other| other.name(scope.names()) == name).count() > 1 {
        page.text("Several cards have had this place. The figures are of all of them, and the curves of this one.");
    }
    let node = Value::term(Dimension::Node, scope.text(device.labels.node));
    page.buttons(node.link().map(|node| Button::new("Open its node", node)));
    page.section("curves", "Its samples");
    let stays = stays(scope, index, period);
    curves(page, device, period, stays.iter().map(|stay| (stay.period, holder_name(scope, stay))).collect());
    let table = Table::of("gpu_owners", "Owners, as marked above the curves", &stays)
        .column("owner", "Owner", Unit::Text, |stay| holder_name(scope, stay))
        .column("start", "From", Unit::Time, |stay| Cell::time(stay.period.from, scope.zone()))
        .column("seconds", "For", Unit::Seconds, |stay| stay.period.seconds() as f64)
        .link(|stay| stay.parties.iter().copied().find_map(|party| scope.party_page(party)))
        .done();
    page.table(table);
    if has_hours {
        super::subject::details(page, &own);
    }
}

pub fn finding_panel(page: &mut Builder, party: u32, device: u32, period: Period) {
    let scope = page.scope;
    let finding = findings(scope).into_iter().find(|finding| {
        (finding.party_key(), finding.period()) == (party, Some(period)) && finding.devices.contains(&device)
    });
    let Some(finding) = finding else {
        return page.text("This finding no longer exists under the current filter and settings.");
    };
    let owner = scope.party_name(finding.party(scope));
    page.section("finding", &format!("{}: {owner}", Shade::of(finding.class).label));
    page.mention(&owner, scope.party_page(finding.party(scope)));
    let gpus = format::plural(finding.devices.len() as f64, "GPU");
    page.answer(format!(
        "{owner} held {gpus} for {} without work: {}{}{}.",
        format::duration(period.seconds() as f64),
        format::plural(finding.hours, "GPU-hour"),
        about(scope, finding.cost),
        finding.mixture().map(|mix| format!(" ({mix})")).unwrap_or_default()
    ));
    page.text(format!("{}. {}", charts::meaning(finding.class), finding.advice(scope)));
    let (shown, time) =
        (&scope.fleet().devices[device as usize], |instant: i64| Cell::time(instant, scope.zone()).show(Unit::Time));
    page.link_figure("GPU shown", Value::Gpu(device).link());
    let facts = [
        figure("From", time(period.from), scope.zone().name()),
        figure("To", time(period.to), ""),
        figure("GPU shown", shown.name(scope.names()), scope.text(shown.labels.model)),
    ];
    page.add(Block::Figures(
        facts.into_iter().chain(known("Peak memory", f64::from(finding.peak_memory), format::memory, "")).collect(),
    ));
    let others = finding.devices.iter().filter(|&&other| other != device).take(16);
    let others = others.map(|&other| {
        Button::new(
            &scope.fleet().devices[other as usize].name(scope.names()),
            Action::Open(Page::Finding { party, device: other, period }),
        )
    });
    let job = job_page(finding.party(scope)).map(|action| Button::new("Open the job", action));
    page.buttons(job.into_iter().chain(others));
    let margin = (period.seconds() / 4).max(1800);
    let around =
        Period { from: period.from - margin, to: period.to + margin }.intersect(shown.sampled.unwrap_or(period));
    curves(page, shown, around, vec![(period, "this finding".to_owned())]);
}

/// The activity of each GPU of a job. `source` says what measured it.
pub fn job_timeline(scope: &Scope, JobCurves { buckets, lines, gpus, .. }: JobCurves, source: &str) -> Option<Chart> {
    let title = match gpus > lines.len() {
        true => format!("The first {} of its {gpus} GPUs, by {source}", lines.len()),
        false => format!("Its GPUs, by {source}"),
    };
    let series =
        lines.into_iter().zip(0..).map(|((name, means), index)| Series::new(&name, Ink::Nth(index), Mark::Line, means));
    Chart { series: series.collect(), ..charts::timeline(scope, "job_gpus", &title, "Activity", Unit::Ratio, &buckets) }
        .unless_blank()
}
