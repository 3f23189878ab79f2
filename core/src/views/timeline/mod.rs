//! What ran where and when, and what waited. The view says what there is; the picture is asked for frame by frame.

mod frame;
mod palette;
mod spot;
mod tables;

use std::sync::Arc;

pub use frame::frame;
pub use spot::spot;
pub use tables::tables;

use super::Builder;
use crate::chart::timeline::layout::Layout;
use crate::contract::{Action, Button, Interval, Options, Outline, Page, Sight, View, ViewOption, Viewport};
use crate::diagnostic::Severity;
use crate::engine::ledger::Holder;
use crate::format::{amount, plural};
use crate::model::hostlist;
use crate::query::timeline::{Group, Timeline, has_bar};
use crate::query::{Need, Value, demand, inventory};
use crate::time::Period;
use crate::{JobRef, Scope};
use palette::Palette;

/// How many lanes are shown around a job that is looked for.
const LANES_AROUND: f64 = 24.0;

pub fn view(page: &mut Builder) {
    let (scope, timeline) = (page.scope, Timeline::of(page.scope));
    let Some(extent) = timeline.extent else { return explain_absence(page, &timeline) };
    page.section(Outline::SECTION, "");
    page.answer(answer(scope, &timeline));
    let lanes = Interval { from: 0.0, to: timeline.lanes.len() as f64 };
    let covered = scope.covered().map_or(extent, |covered| covered.union(extent));
    let usual = scope.usual().map(|usual| usual.intersect(covered));
    let usual = usual.filter(|usual| usual.intersect(extent).seconds() > 0).unwrap_or(extent);
    let [bounds, whole] = [covered, usual].map(|period| Viewport::new(period.into(), lanes));
    let opening = sought(scope, page.options).and_then(|place| find(page, &timeline, place));
    page.outline(Outline { bounds, whole, opening: opening.unwrap_or(whole).within(bounds) });
    page.choose(ViewOption::GpuColour, "Colour by", &Palette::choices(scope, &timeline));
    page.section("timeline_notes", "");
    notes(page, &timeline);
}

/// The button on a job's page, if the job has a bar.
pub fn button(scope: &Scope, place: JobRef) -> Option<Button> {
    let action = || Action::show(View::Timeline, None, &[(ViewOption::TimelineJob, &job_key(scope, place))]);
    has_bar(scope, place).then(|| Button::new("Find it in the Timeline", action()))
}

/// With the ID, since other files would put another job at the same place.
fn job_key(scope: &Scope, place: JobRef) -> String {
    format!("{place} {}", scope.job_id(place))
}

fn sought(scope: &Scope, options: &Options) -> Option<JobRef> {
    let key = ViewOption::TimelineJob.get(options)?;
    let place = key.split_once(' ')?.0.parse().ok()?;
    scope.jobs().try_get(place).filter(|_| job_key(scope, place) == key).map(|_| place)
}

/// Says where a job is, and gives its surroundings.
fn find(page: &mut Builder, timeline: &Timeline, place: JobRef) -> Option<Viewport> {
    let (scope, id) = (page.scope, page.scope.job_id(place));
    page.mention(&id, Value::Job(place).link());
    let stays = timeline.stays(Holder::of_job(place), 0..timeline.lanes.len(), &(i64::MIN..i64::MAX));
    let Some(((first, _), (last, _))) = stays.first().zip(stays.last()) else {
        let clear = vec![Button::new("Clear the filter", Action::ClearFilter)];
        page.notice(Severity::Info, format!("The filter leaves out job {id}."), "", clear);
        return None;
    };
    let (home, other) = (timeline.group_of(*first), timeline.group_of(*last));
    let place = match (home.is_node, home.lanes == other.lanes) {
        (false, _) => String::new(),
        (true, true) => format!(", on {}", home.value.label(scope)),
        (true, false) => format!(", on {} and other nodes", home.value.label(scope)),
    };
    page.text(format!("Job {id} is outlined{place}."));
    let run =
        stays.iter().map(|(_, time)| Period { from: time.start / 1000, to: time.end / 1000 }).reduce(Period::union)?;
    // A job that is spread over the cluster is shown at its first node.
    let end = if last - first < 4 * LANES_AROUND as usize { *last + 1 } else { *first + 1 };
    let lanes = Interval { from: *first as f64, to: end as f64 };
    Some(Viewport::new(run.into(), lanes).zoom_time(3.0, 0.5).zoom_lanes(1.2, 0.5, LANES_AROUND))
}

fn answer(scope: &Scope, timeline: &Timeline) -> String {
    let nodes = match timeline.node_count() {
        count if count == timeline.groups.len() => format!(" on {}", plural(count as f64, "node")),
        _ => String::new(),
    };
    let who = match (inventory::has_pods(scope), scope.has_jobs()) {
        (true, true) => "Jobs and pods",
        (true, false) => "Pods",
        (false, _) => "Jobs",
    };
    let held = match timeline.hours > 0.0 {
        true => format!("{who} held {}{nodes}.", plural(timeline.hours, "GPU-hour")),
        false => format!("The samples show the GPUs{nodes}, and no time that is known to be allocated."),
    };
    let Some((gpus, instant)) = timeline.queue.as_ref().and_then(|queue| queue.peak) else { return held };
    format!(
        "{held} {} queue was longest on {}, at {}.",
        if demand::is_of_some_holders(scope) { "Everybody's" } else { "The" },
        scope.zone().format(instant, "%-d %b %Y"),
        plural(gpus, "GPU")
    )
}

fn notes(page: &mut Builder, timeline: &Timeline) {
    let scope = page.scope;
    let lanes = match (timeline.lanes.iter().any(|lane| lane.device.is_some()), timeline.has_arranged) {
        (true, false) => "Each lane is a GPU that telemetry saw.",
        (true, true) => {
            "Where telemetry saw a job, its lane is the real GPU. Elsewhere only the node is known, and the lane is our own arrangement."
        }
        (false, _) => {
            "The lanes within a node are our own arrangement: the export says which node a job had, and not which GPU. A job on several nodes is spread evenly over them, unless its record says otherwise."
        }
    };
    let queue = match &timeline.queue {
        None if scope.has_jobs() => format!(" To see the queue, export {}.", Need::Waits.missing(scope)),
        None => String::new(),
        Some(_) if !scope.has_jobs() => " The queue is the requests of unscheduled pods.".to_owned(),
        Some(_) => format!(
            " The queue is the GPUs that {}jobs were waiting for, from {}. It is faint where the export may lack some of them.",
            if demand::is_of_some_holders(scope) { "everybody's " } else { "" },
            if Need::Eligible.is_met(scope) { "Eligible" } else { "Submit" },
        ),
    };
    page.text(format!("{lanes}{queue}"));
    if timeline.groups.iter().any(|group| !group.is_node) {
        let text = "GPU time whose node is not given is in lanes of its own, by partition.";
        page.notice(
            Severity::Info,
            text,
            if scope.has_jobs() {
                scope.scheduler().slurm_or("Export NodeList too.", "That needs each job's nodes.")
            } else {
                ""
            },
            Vec::new(),
        );
    }
    if timeline.undated_hours > 0.0 {
        let text = format!("Another {} GPU-hours have no dates, and are not drawn.", amount(timeline.undated_hours));
        page.notice(Severity::Warning, text, "Export Start and End for every job.", Vec::new());
    }
    if scope.has_samples() {
        page.buttons([Button::new("Figures for each GPU", Action::Open(Page::View(View::Gpus)))]);
    }
}

fn explain_absence(page: &mut Builder, timeline: &Timeline) {
    let scope = page.scope;
    if timeline.is_too_large {
        page.answer("This selection is too large to lay out.");
        page.text("Choose a shorter period, or filter by a partition or a GPU model.");
    } else if scope.is_filtered() && Need::GpuHours.is_met(scope) && timeline.undated_hours == 0.0 {
        page.answer("No GPU time matches this filter.");
        page.buttons([Button::new("Clear the filter", Action::ClearFilter)]);
    } else if !page.lacks(Need::GpuHours) && !page.lacks(Need::Times) {
        page.answer("No job with a start and an end held a GPU, so there is nothing to draw.");
        page.text(scope.scheduler().slurm_or(
            "The Timeline shows GPUs. If this cluster has some, export AllocTRES, NodeList, Start and End, from a Slurm whose AccountingStorageTRES includes gres/gpu; or add DCGM telemetry.",
            "The Timeline shows GPUs. It needs jobs with their GPUs, nodes, start and end, or GPU telemetry.",
        ));
        page.buttons([Button::new("Get the data", Action::Open(Page::Commands))]);
    }
}

/// One look at the Timeline, from which its frame, its spots and its tables all follow.
struct Look<'a> {
    scope: &'a Scope<'a>,
    timeline: Arc<Timeline>,
    layout: Layout,
    palette: Palette,
    /// In letters, of the two columns of names.
    name_widths: [usize; 2],
}

/// As the painter estimates it.
const LETTER: u32 = 7;

impl<'a> Look<'a> {
    fn of(scope: &'a Scope<'a>, options: &Options, sight: &Sight) -> Option<Look<'a>> {
        let timeline = Some(Timeline::of(scope)).filter(|timeline| timeline.extent.is_some())?;
        let longest =
            |names: &mut dyn Iterator<Item = String>| names.map(|name| name.chars().count()).max().unwrap_or(0);
        let devices = timeline.lanes.iter().filter_map(|lane| lane.device);
        let name_widths = [
            longest(&mut timeline.groups.iter().map(|group| short_name(scope, group))).clamp(7, 22),
            longest(&mut devices.map(|device| device_name(scope, device))).min(14),
        ];
        let names = (name_widths[0] + name_widths[1]) as u32 * LETTER + if name_widths[1] > 0 { 16 } else { 8 };
        let (layout, palette) = (Layout::of(&timeline, sight, names), Palette::of(scope, &timeline, options));
        Some(Look { scope, timeline, layout, palette, name_widths })
    }

    /// The node, and the GPU or else the number of the lane.
    fn lane_name(&self, lane: usize) -> String {
        let group = self.timeline.group_of(lane);
        match self.timeline.lanes[lane].device {
            Some(device) => Value::Gpu(device).label(self.scope),
            None => format!("{}, lane {}", group_name(self.scope, group), lane - group.lanes.start + 1),
        }
    }

    fn lane_link(&self, lane: usize) -> Option<Action> {
        let period = frame::period_of(&self.layout.time);
        match self.timeline.lanes[lane].device {
            Some(device) => {
                let sampled = self.scope.fleet().devices[device as usize].sampled;
                let period = sampled.map(|own| own.intersect(period)).filter(|own| own.seconds() > 0);
                Some(Action::Open(Page::Gpu { device, period }))
            }
            None => self.timeline.group_of(lane).value.page(None),
        }
    }

    /// With seconds where the time is short, and with the year and the second day only where they are needed.
    fn time_label(&self, from: i64, to: i64) -> String {
        let (zone, [from, to]) = (self.scope.zone(), [from, to].map(|millis| (millis + 500).div_euclid(1000)));
        let clock = if to - from < 1200 { "%T" } else { "%H:%M" };
        let day = match (zone.date(from), zone.date(to)) {
            (first, last) if first == last => "",
            (first, last) if first.year() == last.year() => "%-d %b ",
            _ => "%-d %b %Y ",
        };
        format!("{} to {}", zone.format(from, &format!("%-d %b %Y {clock}")), zone.format(to, &format!("{day}{clock}")))
    }
}

fn group_name(scope: &Scope, group: &Group) -> String {
    match (group.is_node, group.value.label(scope)) {
        (true, node) => node,
        (false, partition) => format!("{partition} (no node)").trim_start().to_owned(),
    }
}

/// Without the domain.
fn short_name(scope: &Scope, group: &Group) -> String {
    let name = group_name(scope, group);
    if group.is_node && name.contains('.') { hostlist::short_name(&name) } else { name }
}

/// Without the node.
fn device_name(scope: &Scope, device: u32) -> String {
    let device = &scope.fleet().devices[device as usize];
    let name = device.name(scope.names());
    name.strip_prefix(scope.text(device.labels.node)).unwrap_or(&name).trim_start().to_owned()
}
