//! What is under the pointer in the Timeline, and where a click on it leads.

use super::frame::{COLUMN, period_of};
use super::palette::Palette;
use super::{Look, group_name};
use crate::Scope;
use crate::chart::timeline::layout::{AXIS, QUEUE, Row};
use crate::contract::{Ink, Interval, Options, Patch, Sight, Spot, Viewport};
use crate::fleet::Party;
use crate::format::{amount, duration, plural};
use crate::query::timeline::{Bar, Basis, FULL, Millis};
use crate::query::{AMBIGUOUS, curves};
use crate::time::Buckets;
use crate::views::charts::{Shade, meaning};

/// So many pixels to either side count as under the pointer, where it is on no bar that can be seen.
const REACH: f64 = 2.0;

/// What is at a point of the frame that the same arguments give. `None` if that is nothing.
pub fn spot(scope: &Scope, options: &Options, sight: &Sight, x: f64, y: f64) -> Option<Spot> {
    let look = &Look::of(scope, options, sight)?;
    let (layout, plot) = (&look.layout, look.layout.plot);
    let is_beside = x < plot.left.into();
    if x >= plot.right().into() || y >= plot.bottom().into() {
        return None;
    }
    if y < plot.top.into() {
        return queue(look, x).filter(|_| !is_beside && (AXIS..AXIS + QUEUE).contains(&(y as u32)));
    }
    let row = layout.rows.iter().rfind(|row| f64::from(row.down.start) <= y)?;
    if is_beside {
        return Some(name(look, row, x));
    }
    let near = layout.instant(x - REACH).max(layout.time.start)..layout.instant(x + REACH).min(layout.time.end);
    let mut spot = match single(look, row, &near, x, y) {
        Some(bar) => of_bar(look, row.lanes.start, bar),
        None => merged(look, sight, row, &near, x)?,
    };
    if let Palette::Metric(scale) = look.palette {
        let buckets = Buckets::even(period_of(&(layout.instant(x - 1.0)..layout.instant(x + 1.0))), 1);
        let mean = curves::metric_means(scope, &look.devices(row), scale.metric, &buckets)[0];
        if !mean.is_nan() {
            spot.lines.insert(0, (Some(scale.levels()[usize::from(scale.level(mean))].ink), scale.describe(mean)));
        }
    }
    Some(spot)
}

fn queue(look: &Look, x: f64) -> Option<Spot> {
    let (queue, layout) = (look.timeline.queue.as_ref()?, &look.layout);
    let left = x - (x - f64::from(layout.plot.left)).rem_euclid(COLUMN.into());
    let (from, to) = (layout.instant(left), layout.instant(left + f64::from(COLUMN)));
    let gpus = plural(queue.mean(from as f64 / 1e3, to as f64 / 1e3), "GPU");
    let mut lines = vec![(None, format!("The mean from {}", look.time_label(from, to)))];
    let is_complete = queue.is_complete(from as f64 / 1e3);
    lines.extend((!is_complete).then(|| (None, "The export may lack jobs that waited then.".to_owned())));
    let title = format!("{}{gpus} waited for", if is_complete { "" } else { "At least " });
    Some(Spot { title, lines, ..Spot::default() })
}

fn name(look: &Look, row: &Row, x: f64) -> Spot {
    let (lane, group) = (row.lanes.start, look.timeline.group_of(row.lanes.start));
    let is_of_gpu = !look.layout.is_merged && look.timeline.lanes[lane].device.is_some();
    if is_of_gpu && x > f64::from(look.layout.plot.left) / 2.0 {
        return Spot { title: look.lane_name(lane), action: look.lane_link(lane), ..Spot::default() };
    }
    let action = group.value.page(None).filter(|_| row.lanes.end <= group.lanes.end);
    Spot { title: nodes(look, row), action, ..Spot::default() }
}

/// The node of a row, or its first and its last.
fn nodes(look: &Look, row: &Row) -> String {
    let [first, last] =
        [row.lanes.start, row.lanes.end - 1].map(|lane| group_name(look.scope, look.timeline.group_of(lane)));
    if first == last { first } else { format!("{first} to {last}") }
}

/// The bar under the pointer if it is wide enough to be aimed at, or else the only one nearby.
fn single<'a>(look: &'a Look, row: &Row, near: &Millis, x: f64, y: f64) -> Option<&'a Bar> {
    let bars = look.timeline.lanes[row.lanes.start].during(near);
    let (layout, instant) = (&look.layout, look.layout.instant(x));
    let level = ((y - f64::from(row.down.start)) / row.down.len() as f64 * f64::from(FULL)) as u8;
    let is_hit = |bar: &&Bar| {
        (bar.from..bar.to).contains(&instant)
            && (bar.top..=bar.bottom).contains(&level)
            && (bar.to - bar.from) as f64 >= 2.0 * layout.millis_per_pixel()
    };
    let mut held = bars.iter().filter(|bar| bar.basis != Basis::Unheld);
    let only = held.clone().max_by_key(|bar| bar.to.min(near.end) - bar.from.max(near.start));
    let only = only.filter(|only| held.all(|bar| bar.holder == only.holder));
    let hit = bars.iter().find(is_hit);
    // A short job amid idle time would be hard to hit.
    let is_short = |bar: &&Bar| ((bar.to - bar.from) as f64) < 2.0 * layout.millis_per_pixel();
    let found = hit.filter(|bar| bar.basis != Basis::Unheld).or(only.filter(is_short)).or(hit).or(only);
    found.filter(|_| !layout.is_merged)
}

fn of_bar(look: &Look, lane: usize, bar: &Bar) -> Spot {
    let (scope, party) = (look.scope, look.scope.ledger().party(bar.holder));
    let Shade { label, ink } = Shade::of(bar.class);
    let mut lines: Vec<(Option<Ink>, String)> = Vec::new();
    let mut title = scope.party_name(party);
    if let Party::Job(place) = party {
        let job = scope.jobs().get(place);
        title = format!("Job {} {}", scope.job_id(place), scope.text(job.name)).trim_end().to_owned();
        let gpus = job.gpus.real().filter(|&gpus| gpus > 0.0).map(|gpus| plural(gpus, "GPU"));
        let wait = job.wait().map(|seconds| format!("waited {}", duration(seconds.into())));
        let [user, account] = [job.user, job.account].map(|name| name.is_some().then(|| scope.text(name).to_owned()));
        lines.push((None, Vec::from_iter([user, account, gpus, wait].into_iter().flatten()).join(" · ")));
    }
    if bar.basis == Basis::InDoubt {
        lines = vec![(None, format!("It is of one of the jobs on this node, such as {}.", scope.party_name(party)))];
        title = AMBIGUOUS.to_owned();
    }
    lines.push((Some(ink), format!("{label}: {}", meaning(bar.class))));
    let length = duration((bar.to - bar.from) as f64 / 1e3);
    lines.push((None, format!("{} ({length})", look.time_label(bar.from, bar.to))));
    let share = Some(bar.cards).filter(|&cards| cards > 0.0 && cards < 0.995);
    let share = share.map(|cards| format!(", {} of a card", amount(cards.into()))).unwrap_or_default();
    lines.push((
        None,
        match bar.basis {
            Basis::Arranged => {
                format!("{}{share}. The lane is our own arrangement.", group_name(scope, look.timeline.group_of(lane)))
            }
            _ => look.lane_name(lane) + &share,
        },
    ));
    match party {
        Party::Nobody => {
            let patches = vec![look.layout.patch(lane, &(bar.from..bar.to))];
            Spot { title, lines, action: look.lane_link(lane), closer: None, patches }
        }
        _ => Spot { title, lines, action: scope.party_page(party), closer: None, patches: look.patches(bar.holder) },
    }
}

fn merged(look: &Look, sight: &Sight, row: &Row, near: &Millis, x: f64) -> Option<Spot> {
    let (layout, timeline) = (&look.layout, &look.timeline);
    if timeline.lanes[row.lanes.clone()].iter().all(|lane| lane.during(near).is_empty()) {
        return None;
    }
    let colouring = look.palette.colouring();
    let held = timeline.held(row.lanes.clone(), near, &|bar| colouring.shade(bar));
    let place = match row.lanes.len() {
        1 => look.lane_name(row.lanes.start),
        lanes => format!("{}, {lanes} lanes", nodes(look, row)),
    };
    let mut lines = vec![(None, place), (None, look.time_label(near.start, near.end))];
    let shades = Palette::Bars(colouring).shades(look.scope, timeline).into_iter();
    for (shade, hours) in shades.zip(held.hours_by_kind).filter(|(_, hours)| *hours > 0.0) {
        lines.push((Some(shade.ink), format!("{}: {}", shade.label, plural(hours, "GPU-hour"))));
    }
    let title = match (held.holders, look.scope.ledger().has_pods()) {
        (0, _) => "No allocated time".to_owned(),
        (1, true) => "1 job or pod".to_owned(),
        (holders, true) => format!("{} jobs or pods", amount(holders as f64)),
        (holders, false) => plural(holders as f64, "job"),
    };
    let closer = sight.viewport.zoom_time(0.2, layout.plot.shares(x, 0.0).0);
    let own = Viewport::new(closer.time, Interval { from: row.lanes.start as f64, to: row.lanes.end as f64 });
    let closer = if layout.is_merged { own.zoom_lanes(1.0, 0.5, layout.fewest_lanes as f64) } else { closer };
    let patches = vec![Patch::of(layout.x(near.start)..layout.x(near.end), row.down.clone())];
    Some(Spot { title, lines, action: None, closer: Some(closer), patches })
}
