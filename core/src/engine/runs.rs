//! Joins what PBS logs say of one job on different days: its queueing, its starts, and the ends of its runs.
//!
//! A reader leaves a job waiting or running if its own file shows no more. A record that only says that a job was
//! deleted or requeued is a *mark*, with an end and nothing else.

use super::{Source, source_mut};
use crate::diagnostic::Code;
use crate::model::{
    Flags, Job, JobId, JobPage, JobRef, JobTable, Map, Maybe, Name, Names, PAGE_ROWS, Set, State, apart,
};
use crate::sorting::Order;
use crate::time::{DAY, HOUR, Period};

/// A silence is a missing log if this many records were to be expected in it, at so many a day at least...
const EXPECTED_RECORDS: i64 = 100;
const BUSY_DAY: i64 = 20;
/// ...or if it is longer than this.
const LONGEST_SILENCE: i64 = 14 * DAY;

/// Whether a page is of an accounting log.
pub fn is_logged(page: &JobPage, sources: &[Source]) -> bool {
    sources.binary_search_by_key(&page.source, |own| own.id).is_ok_and(|index| sources[index].report.format.is_pbs())
}

fn is_mark(job: &Job) -> bool {
    !job.has_started() && !job.submit.is_known()
}

/// When the record was written.
#[inline(always)]
fn moment(job: &Job) -> u32 {
    job.end.or(job.start).or(job.submit).get().unwrap_or(0)
}

/// The records of one server on one day.
#[derive(Clone, Copy)]
struct Day {
    server: Name,
    seen: Period,
    records: i64,
}

/// For each server, the stretches for which its logs are loaded, in order.
fn stretches(mut days: Vec<Day>) -> Map<Name, Vec<Period>> {
    days.order_by_key(|day| (day.server, day.seen.from));
    days.dedup_by(|next, day| {
        let is_same = (day.server, day.seen.from / DAY) == (next.server, next.seen.from / DAY);
        if is_same {
            (day.seen, day.records) = (day.seen.union(next.seen), day.records + next.records);
        }
        is_same
    });
    let of_server = |days: &[Day]| {
        let mut counts: Vec<i64> = days.iter().map(|day| day.records).collect();
        counts.sort_unstable();
        let usual = counts[counts.len() / 2];
        let is_missing = |gap: i64| gap > DAY && usual >= BUSY_DAY && usual * gap >= EXPECTED_RECORDS * DAY;
        let is_joined = |a: &Day, b: &Day| {
            let gap = b.seen.from - a.seen.to;
            gap <= LONGEST_SILENCE && !is_missing(gap)
        };
        let all = days.chunk_by(is_joined).map(|days| days[0].seen.union(days[days.len() - 1].seen));
        (days[0].server, all.collect())
    };
    days.chunk_by(|a, b| a.server == b.server).map(of_server).collect()
}

/// Leaves one record for each run, and one for a job that never ran. Gives the times for which logs are missing.
pub fn join(jobs: &mut JobTable, names: &Names, sources: &mut [Source]) -> Vec<Period> {
    let logged: Vec<usize> = (0..jobs.pages.len()).filter(|&page| is_logged(&jobs.pages[page], sources)).collect();
    let (mut days, mut unsettled) = (Vec::<Day>::new(), Set::<JobId>::default());
    for page in logged.iter().map(|&page| &jobs.pages[page]) {
        apart(|| {
            for job in page.jobs() {
                if matches!(job.state, State::Running | State::Requeued) || !job.has_started() {
                    unsettled.insert(job.id());
                }
                // A job that is moved to another queue keeps the time at which it was first submitted.
                let Some(at) = job.end.or(job.start).instant() else { continue };
                let seen = Period { from: at, to: at };
                match days.last_mut().filter(|day| (day.server, day.seen.from / DAY) == (job.cluster, at / DAY)) {
                    Some(day) => (day.seen, day.records) = (day.seen.union(seen), day.records + 1),
                    None => days.push(Day { server: job.cluster, seen, records: 1 }),
                }
            }
        });
    }
    let mut keys: Vec<(JobId, Name, u32, JobRef)> = Vec::new();
    for &number in logged.iter().filter(|_| !unsettled.is_empty()) {
        let page = &jobs.pages[number];
        apart(|| {
            for row in 0..page.rows {
                let job = page.columns.get(row);
                if unsettled.contains(&job.id()) {
                    keys.push((job.id(), job.cluster, moment(&job), (number * PAGE_ROWS + row) as JobRef));
                }
            }
        });
    }
    keys.order();
    // The logs of two servers may be of different years.
    let of_any = stretches(days.iter().map(|&day| Day { server: Name::NONE, ..day }).collect());
    let stretches = stretches(days);
    for group in keys.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let records: Vec<(JobRef, Job)> = group.iter().map(|key| (key.3, jobs.get(key.3))).collect();
        let logs = stretches.get(&group[0].1).map_or(&[][..], Vec::as_slice);
        Joiner { jobs, names, sources, records: &records, logs }.join();
    }
    let gaps = stretches
        .values()
        .chain(of_any.values())
        .flat_map(|all| all.windows(2))
        .map(|two| Period { from: two[0].to, to: two[1].from });
    let mut gaps: Vec<Period> = gaps.collect();
    gaps.order_by_key(|gap| gap.from);
    gaps.dedup();
    gaps
}

struct Joiner<'a> {
    jobs: &'a mut JobTable,
    names: &'a Names,
    sources: &'a mut [Source],
    /// Of one ID, in the order in which they were written. A file that is loaded twice gives each twice.
    records: &'a [(JobRef, Job)],
    logs: &'a [Period],
}

impl Joiner<'_> {
    fn join(&mut self) {
        let mut last_run: Option<Job> = None;
        for (index, &(place, job)) in self.records.iter().enumerate() {
            let settled = match job.state {
                _ if is_mark(&job) => None,
                State::Pending => self.waiting(index, job),
                State::Running => self.running(index, job),
                _ => self.ended(index, job),
            };
            let Some(mut own) = settled else {
                self.jobs.flag(place, Flags::DUPLICATE);
                continue;
            };
            // A run waits from the end of the one before, as under Slurm. A copy of a run waits as that run does.
            match last_run.filter(|last| last.user == own.user) {
                Some(last) if last.start.get() == own.start.get() && own.has_started() => {
                    (own.submit, own.eligible) = (last.submit, last.eligible)
                }
                Some(last) if last.state == State::Requeued && last.end.get() <= own.start.or(own.end).get() => {
                    own.submit = own.submit.max(last.end);
                    own.eligible = own.eligible.max(own.submit);
                }
                _ => {}
            }
            last_run = Some(own).filter(Job::has_started).or(last_run);
            if bytemuck::bytes_of(&own) != bytemuck::bytes_of(&job) {
                self.jobs.amend(place, None, |job| *job = own);
            }
        }
    }

    /// The records around one, which are all that can bear on it. That keeps a log with one ID throughout linear.
    fn near(&self, index: usize) -> impl Iterator<Item = (usize, &Job)> {
        const NEIGHBOURS: usize = 64;
        let first = index.saturating_sub(NEIGHBOURS);
        let all = self.records[first..].iter().zip(first..).take(2 * NEIGHBOURS);
        all.filter(move |own| own.1 != index).map(|(own, other)| (other, &own.1))
    }

    /// The first mark from some time on. A stamp may be a second behind the times within a record.
    fn mark_after(&self, index: usize, time: Maybe<u32>) -> Option<Job> {
        let is_after = |own: &Job| is_mark(own) && own.end.instant().map(|end| end + 1) >= time.instant();
        self.near(index).map(|own| *own.1).find(is_after)
    }

    /// The end of the logs that go on from some time, and whether they are the last.
    fn logged_until(&self, time: Maybe<u32>) -> (i64, bool) {
        let time = time.instant().unwrap_or(0);
        let own = self.logs.partition_point(|stretch| stretch.from <= time).saturating_sub(1);
        (self.logs.get(own).map_or(time, |stretch| stretch.to.max(time)), own + 1 >= self.logs.len())
    }

    fn waiting(&mut self, index: usize, job: Job) -> Option<Job> {
        let goes_on = |(other, own): (usize, &Job)| match own.state {
            // Of the queues that it went through, the last made it eligible.
            State::Pending => (own.eligible.is_known(), other) > (job.eligible.is_known(), index),
            _ => !is_mark(own),
        };
        if self.near(index).any(goes_on) {
            return None;
        }
        Some(match self.mark_after(index, job.submit) {
            Some(mark) => Job { state: State::Cancelled, end: mark.end.max(job.submit), ..job },
            None if self.logged_until(job.submit).1 => job,
            // It may have run on a day that is missing.
            None => Job { state: State::Unknown, ..job },
        })
    }

    fn running(&mut self, index: usize, job: Job) -> Option<Job> {
        let start = job.start.get()?;
        let others = || self.near(index).filter(|(_, own)| own.has_started());
        let is_repeated = |(other, own): (usize, &Job)| {
            own.start.get() == Some(start) && (own.state != State::Running || other < index)
        };
        if others().any(is_repeated) {
            return None;
        }
        let next = others().filter_map(|(_, own)| own.start.get()).filter(|&own| own > start).min();
        let mark = self.mark_after(index, job.start).filter(|mark| next.is_none() || mark.end.get() <= next);
        let (until, is_last) = self.logged_until(job.start);
        let end = mark.and_then(|mark| mark.end.instant());
        let seconds = (end.unwrap_or(until) - i64::from(start)).max(0);
        let is_overdue = job.time_limit.instant().is_some_and(|limit| seconds - limit > (limit / 2).max(HOUR));
        let mut own = Job { elapsed: Maybe::known(seconds as u32), ..job };
        let lost = match mark {
            // An attempt that came to nothing, as the job started again without being requeued.
            None if next.is_some_and(|next| i64::from(next) <= until) => return None,
            _ if is_overdue => {
                (own.elapsed, own.state) = (Maybe::UNKNOWN, State::Unknown);
                "though its time limit has long passed. Its hours are unknown"
            }
            Some(mark) => return Some(Job { state: mark.state, end: mark.end.max(job.start), ..own }),
            None if is_last => return Some(own),
            None => {
                own.flags.set(Flags::CAPPED, true);
                "as days are missing. It counts up to the first of them"
            }
        };
        let place = self.records[index].0;
        if let Some(source) = source_mut(self.sources, self.jobs.page(place).source) {
            source.notes.note(Code::EndNotLogged, lost, self.jobs.line(place), job.id().text(self.names));
        }
        Some(own)
    }

    fn ended(&mut self, index: usize, job: Job) -> Option<Job> {
        // A job that is deleted after a requeue ends with the start of the run that is over already.
        let is_over =
            |own: &Job| own.start.get() == job.start.get() && own.end.is_known() && own.end.get() < job.end.get();
        if job.has_started() && self.near(index).any(|(_, own)| is_over(own)) {
            return None;
        }
        // qdel sends SIGKILL to a job that outlasts SIGTERM.
        let is_signalled =
            job.state == State::Failed && job.exit.get().is_some_and(|exit| exit & 255 != 0 || exit >> 8 > 128);
        let deletion = self.mark_after(index, job.start).filter(|mark| mark.state == State::Cancelled);
        Some(if is_signalled && deletion.is_some() { Job { state: State::Cancelled, ..job } } else { job })
    }
}
