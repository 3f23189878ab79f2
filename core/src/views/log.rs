//! A log of a few GPUs with nothing beside it, as a researcher makes of one job.

use super::Builder;
use super::bars::{self, Account};
use super::charts::{figure, known, share};
use crate::Scope;
use crate::contract::{Block, Purpose};
use crate::format::{self, amount, percent, plural};
use crate::query::Measure::*;
use crate::query::curves::JobCurves;
use crate::query::{By, Row};
use crate::settings::ValueKind;

const MOST_LINES: usize = 8;
/// The logs whose host can be given on the page. The command takes any number.
const MOST_HOSTS: usize = 50;
/// A GPU that is quiet for this share of its time, and not all of it, is waiting for something.
const OFTEN_QUIET: f64 = 0.25;
/// Under this share of its memory, a job would fit a card of half the size with room to spare.
const LITTLE_MEMORY: f64 = 0.4;

/// Whether all the samples are from logs, and nothing says who held the GPUs.
pub fn is_alone(scope: &Scope) -> bool {
    let sources = scope.workspace.sources().iter().map(|source| &source.report);
    let mut read = sources.filter(|report| report.refusal.is_none() && report.document.is_none());
    read.all(|report| report.format.is_log()) && !scope.fleet().has_allocation && scope.figure(UsableHours).is_some()
}

/// What the GPUs did, and what to try.
pub fn summary(page: &mut Builder) {
    let scope = page.scope;
    let total = scope.total(&[Cards, SampledActivity, PeakMemory, PeakMemoryShare, EnergyKwh, QuietHours, UsableHours]);
    let mut gpus = scope.by(By::Gpu).rows(&[QuietHours, UsableHours]);
    gpus.retain(|gpu| gpu.value().index().is_some());
    let seconds = scope.fleet().sampled().map_or(0, |sampled| sampled.intersect(scope.period()).seconds());
    let (cards, length) = (plural(total.or_zero(Cards), "GPU"), format::duration(seconds as f64));
    let quiet = share(total.or_zero(QuietHours), total.or_zero(UsableHours));
    page.answer(match total.get(SampledActivity) {
        Some(mean) => {
            format!("Over {length}, {cards} averaged {} activity, with no work for {quiet} of the time.", percent(mean))
        }
        None => format!("Over {length}, {cards} held no memory for {quiet} of the time. The log has no activity."),
    });
    bars::split(page, scope, Account::Samples);
    let of_card = total.get(PeakMemoryShare).map(|part| format!("{} of a card", percent(part))).unwrap_or_default();
    let figures = [
        Some(figure("Logged", length, cards)),
        known("Mean activity", total.get(SampledActivity), percent, ""),
        known("Peak memory", total.get(PeakMemory), format::memory, of_card),
        known("Energy", total.get(EnergyKwh), |kwh| format!("{} Wh", amount(kwh * 1000.0)), ""),
    ];
    page.add(Block::Figures(figures.into_iter().flatten().collect()));
    let devices: Vec<usize> = gpus.iter().filter_map(|gpu| gpu.value().index()).collect();
    page.chart(|| super::gpu::job_timeline(scope, JobCurves::of_devices(scope, &devices, MOST_LINES)?, "the log"));
    page.section("log_advice", "What to try");
    advice(scope, &total, &gpus).into_iter().for_each(|advice| page.text(advice));
    page.section("log_gpus", "");
    page.table(super::gpus::of_log(scope));
    page.text("Without allocation evidence, this is utilization and not waste.");
}

/// Without its host, if all are of one.
pub fn name(scope: &Scope, gpu: &Row) -> String {
    let all = &scope.fleet().devices;
    gpu.value().index().map(|device| all[device].name_among(all, scope.names())).unwrap_or_default()
}

fn advice(scope: &Scope, total: &Row, gpus: &[Row]) -> Vec<String> {
    let names = |test: &dyn Fn(f64, f64) -> bool| {
        let own =
            gpus.iter().filter(|gpu| gpu.has(UsableHours) && test(gpu.or_zero(QuietHours), gpu.or_zero(UsableHours)));
        own.map(|gpu| name(scope, gpu)).collect::<Vec<_>>()
    };
    let listed = |names: &[String]| match names {
        [_, _, _, _, _, ..] => plural(names.len() as f64, "GPU"),
        _ => names.join(", "),
    };
    let unused = names(&|quiet, all| quiet >= all);
    let waiting = names(&|quiet, all| quiet < all && quiet >= OFTEN_QUIET * all);
    let is_low = total.get(SampledActivity).is_some_and(|mean| mean < scope.settings().thresholds.low);
    let mut all = Vec::new();
    match unused.len() {
        0 => {}
        count if count == gpus.len() => {
            all.push("No GPU did any work. Check that the program was built for the GPU, and that it finds one.".to_owned())
        }
        _ => all.push(format!(
            "{} did no work at all. If the job held all the GPUs in the log, ask for fewer, or have the program use them all.",
            listed(&unused)
        )),
    }
    if !waiting.is_empty() {
        all.push(format!(
            "{} had no work for a quarter of the time or more. Look at what runs in the gaps of the curve: loading data, \
             checkpoints, or steps that need no GPU.",
            listed(&waiting)
        ));
    } else if is_low && unused.is_empty() {
        all.push("The activity is low throughout. Try larger batches, or more workers to load the data.".to_owned());
    }
    if total.get(PeakMemoryShare).is_some_and(|part| part < LITTLE_MEMORY) && unused.len() < gpus.len() {
        all.push("No sample shows even half of a card's memory in use, so a smaller GPU may do.".to_owned());
    }
    if all.is_empty() {
        all.push("Nothing stands out in what the log measures.".to_owned());
    }
    all
}

/// Asks which host each log is from.
pub fn hosts(page: &mut Builder) {
    let (scope, mut asked) = (page.scope, Vec::new());
    for source in scope.workspace.sources().iter().filter(|_| page.purpose == Purpose::Screen) {
        let own = source.log().zip(source.host_change(""));
        asked.extend(own.filter(|own| asked.len() < MOST_HOSTS && !asked.contains(own)));
    }
    if !asked.is_empty() {
        page.text("A log names no host, so each counts as one of its own. Name it to join the log with jobs, or with other logs of that host.");
    }
    for (log, change) in asked {
        let host = scope.settings().hosts.get(log).map_or("", String::as_str);
        page.custom_setting(&change.key, &format!("Host of {log}"), host, ValueKind::Text);
    }
}
