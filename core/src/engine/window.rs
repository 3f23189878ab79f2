//! The time in which the loaded data is complete.
//!
//! An export holds every job that ran between its `-S` and `-E`, and only the long ones from before and after. So it is
//! complete from about its earliest End to about its latest Submit or Start.

use super::{Workspace, runs, source_mut};
use crate::diagnostic::Code;
use crate::fleet::{Class, Fleet};
use crate::model::{Job, JobPage, JobRef, apart};
use crate::sorting::Order;
use crate::time::{DAY, Grain, HOUR, Period, Zone};

/// Fewer ended jobs cannot tell where an export begins.
const FEWEST_RECORDS: u32 = 10;
/// Nobody exports less. Records that overlap for less are a batch of jobs.
const SHORTEST_SPAN: i64 = 6 * HOUR;
/// Records that are this long apart from all others belong to another export, or to none.
const LONGEST_SILENCE: i64 = 14 * DAY;
/// However sparse the records, no longer a time beside them is taken to be quiet rather than missing.
const LONGEST_LULL: i64 = 3 * DAY;
/// Files that are less far apart leave no gap.
const SHORTEST_GAP: i64 = DAY;
/// Few sites let a job wait and run for longer.
const LONGEST_REACH: i64 = 45 * DAY;

/// Where the data is complete. Spans are in order, and apart.
#[derive(Default)]
pub struct Window {
    /// Of the jobs, or else of the samples. An end may lie a little outside the data, at the midnight where the export
    /// evidently began or ended.
    pub spans: Vec<Period>,
    /// Of the samples alone.
    pub sampled: Vec<Period>,
    /// From the first to the last moment of all data but stray records.
    pub usual: Option<Period>,
    /// Whether the settings give it.
    pub is_set: bool,
}

/// The first and the last time of something within one day.
#[derive(Clone, Copy)]
struct Seen {
    first: u32,
    last: u32,
}

impl Seen {
    const NEVER: Seen = Seen { first: u32::MAX, last: 0 };

    #[inline]
    fn add(&mut self, time: u32) {
        *self = Seen { first: self.first.min(time), last: self.last.max(time) };
    }

    fn period(self) -> Option<Period> {
        (self.first <= self.last).then_some(Period { from: self.first.into(), to: self.last.into() })
    }
}

#[derive(Clone, Copy)]
struct Day {
    ends: Seen,
    end_count: u32,
    /// Submits and Starts.
    arrivals: Seen,
}

impl Day {
    const EMPTY: Day = Day { ends: Seen::NEVER, end_count: 0, arrivals: Seen::NEVER };

    fn first(&self) -> i64 {
        self.ends.first.min(self.arrivals.first).into()
    }
}

#[inline(always)]
fn end_of(job: &Job) -> Option<u32> {
    let derived = || job.start.get()?.checked_add(job.elapsed.get()?).filter(|_| job.state.is_finished());
    job.end.get().or_else(derived)
}

/// Counts the events of some files by the day.
struct Calendar {
    days: Vec<Day>,
    touched: Vec<usize>,
}

impl Calendar {
    #[inline(always)]
    fn day(&mut self, time: u32) -> &mut Day {
        let index = (time / DAY as u32) as usize;
        let day = &mut self.days[index];
        if day.end_count == 0 && day.arrivals.first == u32::MAX {
            self.touched.push(index);
        }
        day
    }

    /// Duplicates count too: each file tells of its own window.
    fn spans(&mut self, pages: &[&JobPage], zone: &Zone) -> Vec<Period> {
        for page in pages {
            apart(|| {
                for job in page.jobs() {
                    if let Some(end) = end_of(&job) {
                        let day = self.day(end);
                        day.ends.add(end);
                        day.end_count += 1;
                    }
                    if let Some(arrival) = job.start.get().filter(|_| job.has_started()).max(job.submit.get()) {
                        self.day(arrival).arrivals.add(arrival);
                    }
                }
            });
        }
        self.touched.sort_unstable();
        let days: Vec<Day> =
            self.touched.drain(..).map(|index| std::mem::replace(&mut self.days[index], Day::EMPTY)).collect();
        let ended = |days: &[Day]| days.iter().map(|day| day.end_count).sum::<u32>();
        let fewest = FEWEST_RECORDS.max(ended(&days) / 100);
        let usual_step = percentile(days.windows(2).map(|pair| pair[1].first() - pair[0].first()).collect(), 50);
        let silence = LONGEST_SILENCE.max(10 * usual_step);
        let groups = days.chunk_by(|a, b| b.first() - a.first() <= silence);
        groups.filter(|days| ended(days) >= fewest).filter_map(|days| span_of(days, zone)).collect()
    }
}

fn percentile(mut values: Vec<i64>, percent: usize) -> i64 {
    values.sort_unstable();
    values.get(values.len().saturating_sub(1) * percent / 100).copied().unwrap_or(0)
}

/// Each end moves out to the start of a month, week or day, if so long a silence is usual in these records.
fn span_of(days: &[Day], zone: &Zone) -> Option<Period> {
    let ends: Vec<Period> = days.iter().filter_map(|day| day.ends.period()).collect();
    let arrivals: Vec<Period> = days.iter().filter_map(|day| day.arrivals.period()).collect();
    let (from, to) = (ends.first()?.from, arrivals.last()?.to);
    let moved = |instant: i64, seen: &[Period], edge: fn(Period) -> i64| {
        let usual = percentile(seen.windows(2).map(|pair| pair[1].from - pair[0].to).collect(), 90).min(LONGEST_LULL);
        let edges = [Grain::Month, Grain::Week, Grain::Day].map(|grain| edge(grain.around(instant, zone)));
        edges.into_iter().find(|edge| (edge - instant).abs() <= usual + HOUR)
    };
    // Where nothing ran before that day's midnight, the first End is late because the cluster began empty.
    let opening = Some(arrivals[0].from).filter(|&first| first <= from && zone.date(first) == zone.date(from));
    let start = moved(from, &ends, |own| own.from).or_else(|| moved(opening?, &arrivals, |own| own.from));
    let end = moved(to, &arrivals, |own| own.to);
    (to - from >= SHORTEST_SPAN).then(|| Period { from: start.unwrap_or(from), to: end.unwrap_or(to) })
}

pub(super) fn joined(mut spans: Vec<Period>) -> Vec<Period> {
    spans.order_by_key(|span| span.from);
    spans.dedup_by(|next, last| {
        let is_joined = next.from - last.to < SHORTEST_GAP;
        last.to = if is_joined { last.to.max(next.to) } else { last.to };
        is_joined
    });
    spans
}

fn of_samples(fleet: &Fleet) -> Vec<Period> {
    let is_run = |a: &crate::fleet::Span, b: &crate::fleet::Span| {
        a.device == b.device && a.end == b.start && (a.class == Class::NoData) == (b.class == Class::NoData)
    };
    let runs = fleet.spans.chunk_by(is_run).filter(|run| run[0].class != Class::NoData);
    let period = |run: &[crate::fleet::Span]| Period {
        from: run[0].start.div_euclid(1000),
        to: (run[run.len() - 1].end + 999).div_euclid(1000),
    };
    Some(joined(runs.map(period).collect()))
        .filter(|spans| !spans.is_empty())
        .unwrap_or_else(|| Vec::from_iter(fleet.sampled()))
}

/// `gaps` are in order.
fn of_jobs(workspace: &Workspace, gaps: &[Period]) -> Vec<Period> {
    let zone = &workspace.settings().zone;
    let mut calendar = Calendar { days: vec![Day::EMPTY; (u32::MAX / DAY as u32) as usize + 1], touched: Vec::new() };
    let (mut spans, mut small, mut logs) = (Vec::new(), Vec::new(), Vec::new());
    for file in workspace.jobs.pages.chunk_by(|a, b| a.source == b.source) {
        let pages: Vec<&JobPage> = file.iter().collect();
        if runs::is_logged(&file[0], workspace.sources()) {
            logs.extend(pages);
            continue;
        }
        let own = calendar.spans(&pages, zone);
        small.extend(pages.into_iter().filter(|_| own.is_empty()));
        spans.extend(own);
    }
    // Files that say nothing alone may be the pieces of one export.
    spans.extend(calendar.spans(&small, zone));
    // The days of an accounting log are one export.
    for mut span in calendar.spans(&logs, zone) {
        for gap in clipped(gaps, span) {
            spans.extend((span.from < gap.from).then_some(Period { to: gap.from, ..span }));
            span.from = span.from.max(gap.to);
        }
        spans.extend((span.from < span.to).then_some(span));
    }
    joined(spans)
}

/// How the records lie against a window.
#[derive(Default)]
struct Fit {
    ended: u64,
    ended_within: u64,
    usual: Option<Period>,
    strays: Vec<JobRef>,
}

impl Fit {
    fn of(workspace: &Workspace, window: Period) -> Fit {
        let (mut fit, mut usual) = (Fit::default(), Period { from: i64::MAX, to: i64::MIN });
        workspace.jobs.each(|place, job| {
            let Some(own) = job.extent() else { return };
            // A job that began in the window cannot run on for much longer than its limit.
            let reach = job.time_limit.instant().map_or(LONGEST_REACH, |limit| limit + 2 * DAY);
            let is_late = own.to > window.to + reach || own.from > window.to + 2 * DAY;
            if is_late || own.from < window.from - LONGEST_REACH {
                return fit.strays.push(place);
            }
            usual = usual.union(own);
            if let Some(end) = end_of(job) {
                fit.ended += 1;
                fit.ended_within += u64::from(i64::from(end) <= window.to);
            }
        });
        Fit { usual: (usual.from < usual.to).then_some(usual), ..fit }
    }
}

/// From the first of some spans to the last.
pub fn hull(spans: &[Period]) -> Option<Period> {
    spans.iter().copied().reduce(Period::union)
}

/// The parts of some spans that lie within a period.
pub fn clipped(spans: &[Period], period: Period) -> Vec<Period> {
    spans.iter().map(|span| span.intersect(period)).filter(|span| span.seconds() > 0).collect()
}

impl Window {
    /// Also names the stray records among the notes of their files. `gaps` are where accounting logs are missing.
    pub fn find(workspace: &mut Workspace, gaps: &[Period]) -> Window {
        let (extent, sampled) = (workspace.facets.extent, of_samples(&workspace.fleet));
        let spans = of_jobs(workspace, gaps);
        // Where most jobs outlast it, the records are a batch of jobs and not a stretch of a cluster's time.
        let fit = hull(&spans).map(|hull| Fit::of(workspace, hull)).filter(|fit| 2 * fit.ended_within >= fit.ended);
        let mut window = match fit {
            Some(Fit { usual: Some(usual), strays, .. }) => {
                note_strays(workspace, &strays, usual);
                let usual = workspace.fleet.sampled().map_or(usual, |sampled| sampled.union(usual));
                Window { spans, sampled, usual: Some(usual), is_set: false }
            }
            _ if workspace.facets.undated < workspace.facets.counted.len() as u64 => {
                Window { spans: Vec::from_iter(extent), sampled, usual: extent, is_set: false }
            }
            _ => Window { spans: sampled.clone(), sampled, usual: extent, is_set: false },
        };
        window.follow_settings(workspace);
        window
    }

    fn follow_settings(&mut self, workspace: &mut Workspace) {
        let settings = workspace.settings();
        let [from, to] = [&settings.window_from, &settings.window_to].map(|text| settings.zone.parse(text));
        let Some(found) = hull(&self.spans).filter(|_| from.or(to).is_some()) else { return };
        let given = Period { from: from.unwrap_or(found.from), to: to.unwrap_or(found.to) };
        if self.usual.is_none_or(|usual| usual.intersect(given).seconds() == 0) {
            return workspace.notes.state(Code::EmptyWindow, "");
        }
        (self.spans, self.sampled, self.is_set) = (vec![given], clipped(&self.sampled, given), true);
    }

    /// The spans as they are reported and as occupancy takes them: within the data, unless the settings give them.
    pub fn within_data(&self, spans: &[Period]) -> Vec<Period> {
        clipped(spans, self.usual.filter(|_| !self.is_set).unwrap_or(Period::ALL))
    }
}

fn note_strays(workspace: &mut Workspace, strays: &[JobRef], usual: Period) {
    let label = usual.label(&workspace.settings().zone);
    for &place in strays {
        let (jobs, id) = (&workspace.jobs, workspace.jobs.get(place).id().text(workspace.names()));
        if let Some(source) = source_mut(&mut workspace.sources, jobs.page(place).source) {
            source.notes.note(Code::StrayRecord, &label, jobs.line(place), format!("job {id}"));
        }
    }
}
