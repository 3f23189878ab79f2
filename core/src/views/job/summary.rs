//! What one job wasted, and what to change.

use crate::Scope;
use crate::alerts::advice;
use crate::contract::{Block, Dimension, Unit};
use crate::format::{amount, capitalize, duration, percent, plural};
use crate::model::{Flags, Job, JobRef, State};
use crate::query::Measure::{self, *};
use crate::query::findings::findings_among;
use crate::query::{By, Key, Need, Row, Value, inventory, rank_by};
use crate::views::Builder;
use crate::views::charts::{Shade, about, known, meaning, share};

const MEASURES: [Measure; 5] = [AllocatedGpuHours, MeasuredGpuHours, WasteGpuHours, WasteCost, CpuHours];

/// What is in doubt on a shared node is a row of its own, and not the job's.
fn figures(scope: &Scope, place: JobRef) -> Option<Row> {
    scope.by(By::Job).among(&[place]).rows(&MEASURES).into_iter().find(|row| *row.value() == Value::Job(place))
}

pub fn show(page: &mut Builder, place: JobRef, job: &Job) {
    let whole = &Scope::everything(page.scope.workspace);
    let total = figures(whole, place);
    page.answer(sentence(whole, job, total.as_ref()));
    let user = whole.text(job.user);
    page.mention(user, Value::term(Dimension::User, user).link());
    let Some(total) = total else { return };
    selected_part(page, place, &total);
    if total.has(MeasuredGpuHours) {
        page.section("kinds", "What its GPUs did");
        classes(page, whole, place, &total);
    } else if total.has(AllocatedGpuHours) {
        page.lacks(Need::GpuUse);
    }
    changes(page, whole, place);
}

fn sentence(scope: &Scope, job: &Job, total: Option<&Row>) -> String {
    let who = if job.user.is_some() { format!("This job of {}", scope.text(job.user)) } else { "This job".to_owned() };
    let has = |measure: Measure| total.and_then(|row| row.get(measure)).filter(|&figure| figure > 0.0);
    let did = match (has(AllocatedGpuHours), has(CpuHours)) {
        (Some(held), _) => {
            let measured = has(MeasuredGpuHours).filter(|&measured| amount(measured) != amount(held));
            let basis = measured.map(|hours| format!(" Only {} of them were measured.", amount(hours)));
            let waste = match (has(WasteGpuHours), has(MeasuredGpuHours)) {
                (Some(waste), _) => {
                    format!("{} ({}) did no work{}", amount(waste), share(waste, held), about(scope, has(WasteCost)))
                }
                (None, Some(_)) => "no waste was found in them".to_owned(),
                (None, None) => "what its GPUs did is not known".to_owned(),
            };
            format!("held {}, and {waste}.{}", plural(held, "GPU-hour"), basis.unwrap_or_default())
        }
        (None, Some(hours)) => {
            let used = job.cpu_efficiency().filter(|_| job.flags.has(Flags::CPU_MEASURED));
            let used = used.map(|share| format!(", and used {} of them", percent(share)));
            format!("held {}{}.", plural(hours, "CPU-hour"), used.unwrap_or_default())
        }
        _ if job.state == State::Pending => "was waiting to start when it was exported.".to_owned(),
        _ => "has no GPU-hours or CPU-hours on record.".to_owned(),
    };
    let wait = job.wait().map(|seconds| match f64::from(seconds) {
        0.0 => " It started at once.".to_owned(),
        seconds => format!(" It waited {} to start.", duration(seconds)),
    });
    let ending =
        (job.state.is_failure() || job.state == State::Timeout).then(|| format!(" It ended as {}.", job.state.name()));
    format!("{who} {did}{}{}", wait.unwrap_or_default(), ending.unwrap_or_default())
}

/// Lists show only what the filter selects of a job, and this page the whole, so where they differ it has both.
fn selected_part(page: &mut Builder, place: JobRef, total: &Row) {
    let scope = page.scope;
    let Some(filter) = scope.describe() else { return };
    if !inventory::selects(scope, place) {
        return page.text(format!("This page is of the whole job. The filter selects none of it ({filter})."));
    }
    let part = figures(scope, place);
    let of_part = |measure: Measure| part.as_ref().and_then(|row| row.get(measure));
    let show = |hours: f64| Unit::Amount.show(hours);
    let measures = if total.has(AllocatedGpuHours) { &[AllocatedGpuHours, WasteGpuHours][..] } else { &[CpuHours] };
    if measures.iter().all(|&measure| of_part(measure).map(show) == total.get(measure).map(show)) {
        return;
    }
    page.text(format!(
        "The filter selects a part of it ({filter}). Lists show that part, and the rest of this page the whole job."
    ));
    let (whole, mut tiles) = (Scope::everything(scope.workspace), Vec::new());
    for &measure in measures {
        for (which, scope, hours) in
            [("selected part", scope, of_part(measure)), ("whole job", &whole, total.get(measure))]
        {
            let label = format!("{}, {which}", measure.title());
            let rows = scope.origin(&[(Key::By(By::Job), Value::Job(place))]).open(&label, Unit::Amount, measure);
            page.link_figure(&label, (hours > Some(0.0)).then_some(rows));
            tiles.extend(known(&label, hours, show, ""));
        }
    }
    page.add(Block::Figures(tiles));
}

fn classes(page: &mut Builder, whole: &Scope, place: JobRef, total: &Row) {
    let rows = whole.by(By::Job).and(By::Class).among(&[place]).rows(&[AllocatedGpuHours]);
    let own = rows.iter().filter(|row| *row.value() == Value::Job(place) && row.has(AllocatedGpuHours));
    let (mut parts, mut meanings) = (Vec::new(), Vec::new());
    for row in own {
        let Value::Class(class) = *row.value_in(1) else { continue };
        let (Shade { label, ink }, hours) = (Shade::of(class), row.or_zero(AllocatedGpuHours));
        parts.extend(known(label, hours, amount, share(hours, total.or_zero(AllocatedGpuHours))).map(|own| (ink, own)));
        let pins = [(Key::By(By::Job), Value::Job(place)), (Key::By(By::Class), Value::Class(class))];
        page.link_figure(label, whole.origin(&pins).open("GPU-hours", Unit::Amount, AllocatedGpuHours));
        meanings.push(format!("{label}: {}.", capitalize(meaning(class))));
    }
    page.add(Block::Split(parts));
    page.text(format!("In GPU-hours. {}", meanings.join(" ")));
}

fn changes(page: &mut Builder, whole: &Scope, place: JobRef) {
    let mut findings = findings_among(whole, Some(&[place]));
    rank_by(&mut findings, |finding| finding.hours);
    let mut paragraphs: Vec<String> = Vec::new();
    // One piece of advice for each kind of waste, from its largest run.
    let mut advised = Vec::new();
    for finding in findings.iter().filter(|finding| finding.holder.is_some()) {
        if !advised.contains(&finding.class) {
            advised.push(finding.class);
            let advice = finding.advice(whole);
            paragraphs.extend((!paragraphs.contains(&advice)).then_some(advice));
        }
    }
    let requests = advice::of_job(whole, place);
    paragraphs.extend(requests.iter().flat_map(|advice| advice.split("\n\n")).map(str::to_owned));
    page.section("changes", "What to change");
    for paragraph in paragraphs {
        match paragraph.strip_prefix("    ") {
            Some(line) => page.add(Block::Code(line.to_owned())),
            None => page.text(paragraph.replace('\n', " ")),
        }
    }
}
