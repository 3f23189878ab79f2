//! One screenful of the Timeline: the lanes, their names, the axis and the queue.

use std::ops::Range;

use super::palette::{Palette, Scale};
use super::{LETTER, Look, device_name, short_name, sought};
use crate::Scope;
use crate::chart::time_ticks;
use crate::chart::timeline::layout::{AXIS, QUEUE, Row, STRIP};
use crate::chart::timeline::raster::{FIRST_LEVEL, RULE, Raster};
use crate::contract::{Frame, Ink, Label, Options, Patch, Sight, Swatch};
use crate::engine::ledger::Holder;
use crate::fleet::Party;
use crate::format::{amount, count, plural, shorten};
use crate::query::curves;
use crate::query::timeline::{Basis, FULL, Millis, Queue};
use crate::time::{Buckets, Grain, Period};

/// A lower row has no room for text.
const TEXT: u32 = 13;
/// The width of one mean of the queue or of a metric.
pub const COLUMN: u32 = 2;

/// The picture of what is in sight. `None` if the selection has nothing to draw.
pub fn frame(scope: &Scope, options: &Options, sight: &Sight) -> Option<Frame> {
    let look = &Look::of(scope, options, sight)?;
    let (layout, timeline, plot) = (&look.layout, &*look.timeline, look.layout.plot);
    let mut raster = Raster::of(timeline, layout, look.palette.colouring());
    let shades = look.palette.shades(scope, timeline);
    let mut inks: Vec<Ink> = shades.iter().map(|shade| shade.ink).chain([Ink::Paper, Ink::Grid]).collect();
    let legend = match look.palette {
        Palette::Bars(_) => {
            let used = shades.into_iter().zip(raster.hours).zip(raster.is_used).filter(|(_, is_used)| *is_used);
            used.map(|((shade, hours), _)| Swatch { hours: (hours > 0.0).then_some(hours), ..shade }).collect()
        }
        Palette::Metric(scale) => {
            draw_metric(look, scale, &mut raster);
            inks.extend(scale.levels().iter().map(|level| level.ink));
            scale.levels().into_iter().chain(shades.into_iter().take(1)).collect()
        }
    };
    for pair in layout.rows.windows(2).filter(|pair| layout.is_merged || pair[1].down.start > pair[0].down.end + 1) {
        let y = (pair[0].down.end + pair[1].down.start) / 2;
        raster.fill(0..plot.width as usize, y..y + 1, RULE);
    }
    let minute = |millis: i64| Grain::Minute.around(millis.div_euclid(1000), scope.zone());
    let mut frame = Frame {
        width: layout.width,
        height: plot.bottom(),
        plot,
        fewest_lanes: layout.fewest_lanes as f64,
        caption: caption(look, raster.has_merged),
        period: minute(layout.time.start).union(minute(layout.time.end - 1)),
        legend,
        pixels: String::from_utf8(raster.pixels).unwrap_or_default(),
        inks,
        fills: Vec::new(),
        labels: Vec::new(),
    };
    axis(look, &mut frame);
    timeline.queue.iter().for_each(|own| queue(look, own, &mut frame));
    strip(look, &mut frame);
    names(look, &mut frame);
    if !layout.is_merged && matches!(look.palette, Palette::Bars(_)) {
        layout.rows.iter().filter(|row| row.down.len() as u32 >= TEXT).for_each(|row| holders(look, row, &mut frame));
    }
    sought(scope, options).into_iter().for_each(|place| outline(look, Holder::of_job(place), &mut frame));
    if layout.lanes.len() < timeline.lanes.len() {
        let y =
            |lane: usize| plot.top + (lane as u64 * u64::from(plot.height - 8) / timeline.lanes.len() as u64) as u32;
        let across = plot.right() + 4..plot.right() + 8;
        frame.fill(across.clone(), plot.top..plot.bottom(), Ink::Grid);
        frame.fill(across, y(layout.lanes.start)..y(layout.lanes.end) + 8, Ink::Unknown);
    }
    Some(frame)
}

impl Frame {
    fn fill(&mut self, across: Range<u32>, down: Range<u32>, ink: Ink) {
        self.fills.push((Patch::of(across, down), ink));
    }

    fn write(&mut self, x: u32, y: u32, text: String, ink: Ink) {
        self.labels.push(Label { x, y, text, ink, ground: None });
    }
}

fn width_of(text: &str) -> u32 {
    text.chars().count() as u32 * LETTER
}

fn caption(look: &Look, has_merged: bool) -> String {
    let (layout, all) = (&look.layout, look.timeline.lanes.len());
    let lanes = match &layout.lanes {
        lanes if lanes.len() == all => plural(all as f64, "lane"),
        lanes => {
            format!("lanes {} to {} of {}", count((lanes.start + 1) as f64), count(lanes.end as f64), count(all as f64))
        }
    };
    let merged = match (layout.is_merged, has_merged) {
        (true, _) => ", several to a row",
        (false, true) => ", with short bars merged",
        _ => "",
    };
    format!("{} ({}), {lanes}{merged}", look.time_label(layout.time.start, layout.time.end), look.scope.zone().name())
}

/// The whole seconds that hold a time.
pub fn period_of(time: &Millis) -> Period {
    Period { from: time.start.div_euclid(1000), to: (time.end + 999).div_euclid(1000) }
}

impl Look<'_> {
    pub(super) fn devices(&self, row: &Row) -> Vec<u32> {
        self.timeline.lanes[row.lanes.clone()].iter().filter_map(|lane| lane.device).collect()
    }
}

fn draw_metric(look: &Look, scale: Scale, raster: &mut Raster) {
    let (layout, period) = (&look.layout, period_of(&look.layout.time).intersect(look.scope.period()));
    let buckets = Buckets::even(period, (layout.plot.width / COLUMN) as usize);
    let x = |instant: i64| (layout.x(instant * 1000) - layout.plot.left) as usize;
    for row in &layout.rows {
        let means = curves::metric_means(look.scope, &look.devices(row), scale.metric, &buckets);
        for (own, mean) in buckets.periods().zip(means).filter(|(_, mean)| !mean.is_nan()) {
            raster.fill(x(own.from)..x(own.to), row.down.clone(), FIRST_LEVEL + scale.level(mean));
        }
    }
}

fn axis(look: &Look, frame: &mut Frame) {
    let (layout, period) = (&look.layout, period_of(&look.layout.time));
    let instant = |share: f64| (period.from + (share * period.seconds() as f64).round() as i64) * 1000;
    let ticks = time_ticks(period, look.scope.zone()).into_iter().map(|(share, label)| (instant(share), label));
    let ticks: Vec<(i64, String)> = ticks.filter(|(instant, _)| layout.time.contains(instant)).collect();
    let gap = ticks.windows(2).map(|pair| pair[1].0 - pair[0].0).min().unwrap_or(i64::MAX / 2);
    let widest = ticks.iter().map(|(_, label)| width_of(label)).max().unwrap_or(0) + 12;
    let every = (f64::from(widest) * layout.millis_per_pixel() / gap as f64).ceil().max(1.0) as usize;
    // Counted from a date where there is one, since that says more than an hour.
    let first = ticks.iter().position(|(_, label)| !label.contains(':')).unwrap_or(0) % every;
    for (instant, label) in ticks.into_iter().skip(first).step_by(every) {
        let x = layout.x(instant);
        frame.fill(x..x + 1, 4..layout.plot.top - STRIP, Ink::Grid);
        if x + 4 + width_of(&label) <= layout.width {
            let ink = if label.contains(':') { Ink::Faint } else { Ink::Text };
            frame.write(x + 4, AXIS / 2, label, ink);
        }
    }
}

fn queue(look: &Look, queue: &Queue, frame: &mut Frame) {
    let (layout, plot, base) = (&look.layout, look.layout.plot, AXIS + QUEUE - 1);
    let seconds = |x: u32| layout.instant(x.into()) as f64 / 1e3;
    let column = |x: u32| {
        let end = plot.right().min(x + COLUMN);
        (x..end, queue.mean(seconds(x), seconds(end)), queue.is_complete(seconds(x)))
    };
    let columns: Vec<_> = (plot.left..plot.right()).step_by(COLUMN as usize).map(column).collect();
    let most = columns.iter().map(|(_, mean, _)| *mean).fold(1.0, f64::max);
    let top = crate::chart::value_ticks(most - 1e-6).last().copied().unwrap_or(most);
    let height = |mean: f64| (mean / top * f64::from(QUEUE - 8) - 1e-6).ceil() as u32;
    frame.fill(plot.left..plot.right(), base - height(top)..base - height(top) + 1, Ink::Grid);
    for run in columns.chunk_by(|a, b| (height(a.1), a.2) == (height(b.1), b.2)) {
        let (across, mean, is_complete) = &run[0];
        let ink = if *is_complete { Ink::Faint } else { Ink::Unallocated };
        frame.fill(across.start..run[run.len() - 1].0.end, base - height(*mean)..base, ink);
    }
    frame.fill(plot.left..plot.right(), base..base + 1, Ink::Unknown);
    let scale = amount(top);
    frame.write(plot.left.saturating_sub(width_of(&scale) + 5), base - height(top), scale, Ink::Faint);
    frame.write(0, base - 22, "GPUs".to_owned(), Ink::Text);
    frame.write(0, base - 8, if plot.left >= 72 { "waited for" } else { "queued" }.to_owned(), Ink::Text);
}

/// Says for which time the lanes are real GPUs.
fn strip(look: &Look, frame: &mut Frame) {
    let (layout, plot) = (&look.layout, look.layout.plot);
    let devices = look.timeline.lanes[layout.lanes.clone()].iter().filter_map(|lane| lane.device);
    let sampled =
        devices.filter_map(|device| look.scope.fleet().devices[device as usize].sampled).reduce(Period::union);
    let [from, to] = sampled.map_or([plot.left; 2], |own| [own.from, own.to].map(|end| layout.x(end * 1000)));
    let arranged = ["Lanes within a node are our own arrangement", "Lanes arranged by us"];
    let real = ["Real GPUs, by telemetry", "Real GPUs"];
    frame.fill(from..to, plot.top - 4..plot.top - 2, Ink::Unknown);
    for (across, texts) in [(plot.left..from, arranged), (from..to, real), (to..plot.right(), arranged)] {
        let fitting = texts.into_iter().find(|text| width_of(text) < across.len() as u32);
        if let Some(text) = fitting.filter(|_| texts == real || look.timeline.has_arranged) {
            frame.write(across.start + 2, plot.top - STRIP / 2 - 1, text.to_owned(), Ink::Faint);
        }
    }
}

fn names(look: &Look, frame: &mut Frame) {
    let (layout, timeline, [of_nodes, of_gpus]) = (&look.layout, &look.timeline, look.name_widths);
    let room = (layout.plot.left.saturating_sub(4) / LETTER) as usize;
    let mut free_from = 0;
    for row in &layout.rows {
        let (lane, height) = (row.lanes.start, row.down.len() as u32);
        let (group, middle) = (timeline.group_of(lane), row.down.start + height / 2);
        let y = middle.max(row.down.start + TEXT / 2);
        let is_first = lane == group.lanes.start || lane == layout.lanes.start;
        if is_first && y >= free_from && y + TEXT / 2 <= layout.plot.bottom() {
            // The end of a node's name is what tells it from the next.
            let backwards = |text: &str| text.chars().rev().collect::<String>();
            let name = backwards(&shorten(&backwards(&short_name(look.scope, group)), room.min(of_nodes)));
            frame.write(0, y, name, Ink::Text);
            free_from = y + TEXT + 2;
        }
        let has_room = !layout.is_merged && height + 2 >= TEXT && room > of_nodes + of_gpus;
        if let Some(device) = timeline.lanes[lane].device.filter(|_| has_room) {
            let name = shorten(&device_name(look.scope, device), of_gpus);
            frame.write(of_nodes as u32 * LETTER + 8, middle, name, Ink::Faint);
        }
    }
}

/// Names each stay in a lane once, on the first of its bars that has room.
fn holders(look: &Look, row: &Row, frame: &mut Frame) {
    let (scope, layout, colouring) = (look.scope, &look.layout, look.palette.colouring());
    let bars = look.timeline.lanes[row.lanes.start].during(&layout.time);
    let mut named = None;
    for bar in colouring.runs(bars) {
        let (left, right) = (layout.x(bar.from), layout.x(bar.to));
        // Digits are wider than the average letter.
        let room = ((right - left).saturating_sub(6) * 10 / (11 * LETTER)) as usize;
        let level = |level: u8| row.down.start + u32::from(level) * row.down.len() as u32 / u32::from(FULL);
        let is_plain = matches!(bar.basis, Basis::Seen | Basis::Arranged);
        if room < 5 || !is_plain || named == Some(bar.holder) || level(bar.bottom) - level(bar.top) + 1 < TEXT {
            continue;
        }
        let words = match scope.ledger().party(bar.holder) {
            Party::Job(place) => {
                let job = scope.jobs().get(place);
                vec![scope.job_id(place), scope.text(job.user).to_owned(), scope.text(job.name).to_owned()]
            }
            party => vec![shorten(&scope.party_name(party), room)],
        };
        // A part of an ID would read as another ID.
        let mut texts = (1..=words.len()).rev().map(|count| words[..count].join(" "));
        if let Some(text) = texts.find(|text| text.chars().count() <= room) {
            let ground = Some(frame.inks[usize::from(colouring.shade(&bar))]);
            let y = (level(bar.top) + level(bar.bottom)).div_ceil(2);
            frame.labels.push(Label { x: left + 4, y, text, ink: Ink::Text, ground });
            named = Some(bar.holder);
        }
    }
}

impl Look<'_> {
    /// Where a holder is in sight. Lanes that it has side by side make one patch.
    pub(super) fn patches(&self, holder: Holder) -> Vec<Patch> {
        let (layout, mut patches) = (&self.layout, Vec::<Patch>::new());
        let run = holder.job().and_then(|place| self.scope.jobs().get(place).run());
        let time = run.map_or(layout.time.clone(), |run| {
            layout.time.start.max(run.from * 1000)..layout.time.end.min(run.to * 1000)
        });
        for (lane, time) in self.timeline.stays(holder, layout.lanes.clone(), &time) {
            let patch = layout.patch(lane, &time);
            match patches.last_mut() {
                Some(last)
                    if (last.left, last.width) == (patch.left, patch.width) && last.bottom() + 1 >= patch.top =>
                {
                    last.height = patch.bottom() - last.top
                }
                _ => patches.push(patch),
            }
        }
        patches
    }
}

fn outline(look: &Look, holder: Holder, frame: &mut Frame) {
    for patch in look.patches(holder) {
        let (left, right, top, bottom) = (patch.left - 2, patch.right() + 2, patch.top - 2, patch.bottom() + 1);
        frame.fill(left..right, top..top + 2, Ink::Text);
        frame.fill(left..right, bottom - 2..bottom, Ink::Text);
        frame.fill(left..left + 2, top..bottom, Ink::Text);
        frame.fill(right - 2..right, top..bottom, Ink::Text);
    }
}
