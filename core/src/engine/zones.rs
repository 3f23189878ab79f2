//! Turns the wall-clock times of jobs into instants in the chosen zone.

use super::duplicates::Shift;
use super::{Source, source_mut};
use crate::diagnostic::Code;
use crate::model::{Flags, Job, JobPage, JobTable, Map, Maybe, Scheduler, apart};
use crate::time::{DAY, HOUR, Zone};

/// Turns the wall-clock times of jobs into instants.
pub fn place_jobs(jobs: &mut JobTable, zone: &Zone, sources: &mut [Source]) {
    for pages in jobs.pages.chunk_by_mut(|a, b| a.source == b.source) {
        let Some(source) = source_mut(sources, pages[0].source) else { continue };
        // The earliest start, how many jobs have it, and whether all of those were submitted before it.
        let mut earliest = (i64::MAX, 0, false);
        let mut has_wall_clock = false;
        for page in pages {
            if !zone.is_utc() || !page.written_times.is_empty() {
                move_page(page, zone);
            }
            apart(|| {
                for job in page.jobs() {
                    has_wall_clock |= job.flags.has(Flags::WALL_CLOCK);
                    if unexplained_seconds(&job).is_some_and(|seconds| seconds.abs() == HOUR)
                        && job.flags.has(Flags::WALL_CLOCK)
                    {
                        source.notes.note(Code::ClockChange, "", page.lines_before + u64::from(job.line), "");
                    }
                    if let Some(start) = job.start.instant().filter(|&start| start <= earliest.0) {
                        let (_, count, have_waited) = if start < earliest.0 { (start, 0, true) } else { earliest };
                        earliest = (start, count + 1, have_waited && job.wait() > Some(0));
                    }
                }
            });
        }
        if has_wall_clock {
            source.notes.state(Code::ZoneAssumed, zone.name());
        }
        let is_noted = source.report.diagnostics.iter().any(|diagnostic| diagnostic.code == Code::WindowTruncated);
        if earliest.1 > 1
            && earliest.2
            && zone.wall(earliest.0) % DAY == 0
            && !is_noted
            && source.scheduler == Scheduler::Slurm
        {
            source.notes.state(Code::WindowTruncated, "");
        }
    }
}

/// Warns of the files whose jobs another has at other times. Gives the zone that their local times are in.
pub fn note_shifts(shifts: &[Shift], jobs: &JobTable, zone: &Zone, sources: &mut [Source]) -> Option<String> {
    let mut files: Map<_, Vec<&Shift>> = Map::default();
    shifts.iter().for_each(|shift| files.entry(jobs.page(shift.local).source).or_default().push(shift));
    let mut fitting = None;
    for source in sources {
        let Some(shifts) = files.get(&source.id) else { continue };
        let offset = |shift: &&Shift| {
            let other = Some(jobs.get(shift.other)).filter(|job| !job.flags.has(Flags::WALL_CLOCK))?;
            let at = other.submit.or(other.start).instant()?;
            Some((at, zone.offset_at(at + shift.seconds) + shift.seconds))
        };
        let offsets: Vec<(i64, i64)> = shifts.iter().filter_map(offset).collect();
        let own = (!offsets.is_empty()).then(|| Zone::fitting(&offsets));
        let effect = match &own {
            Some(own) => format!("this file's times fit {own}, and are read as {}", zone.name()),
            None => "the two files were written in different zones, and only one can be right".to_owned(),
        };
        source.notes.note_many(shifts.len() as u64, Code::ShiftedDuplicate, &effect, jobs.line(shifts[0].local), "");
        fitting = fitting.or(own);
    }
    fitting
}

/// End minus Start minus Elapsed.
#[inline]
fn unexplained_seconds(job: &Job) -> Option<i64> {
    Some(job.end.instant()? - job.start.instant()? - job.elapsed.instant()?)
        .filter(|_| !job.flags.has(Flags::WAS_SUSPENDED))
}

#[inline(never)]
fn move_page(page: &mut JobPage, zone: &Zone) {
    if page.written_times.is_empty() {
        let jobs = page.jobs();
        page.written_times = jobs.map(|job| [job.submit, job.eligible, job.start, job.end]).collect();
    }
    for (row, written) in page.written_times.iter().enumerate() {
        let job = page.columns.get(row);
        if !job.flags.has(Flags::WALL_CLOCK) {
            continue;
        }
        let [submit, eligible, start, end] = written.map(|time| time.instant().map(|wall| zone.instants(wall)));
        let is_derived = job.flags.has(Flags::ELAPSED_FROM_TIMES);
        // In the hour that autumn repeats, take the reading that agrees with Elapsed, then with the order of events.
        let choices = [(0, 0), (0, 1), (1, 1)]
            .map(|(first, second)| (start.map(|start| start[first]), end.map(|end| end[second])));
        let misfit = |&(start, end): &(Option<i64>, Option<i64>)| {
            let off_elapsed = start.zip(end).map_or(0, |(start, end)| match job.elapsed.instant() {
                Some(elapsed) if !is_derived => (end - start - elapsed).abs(),
                _ => (start - end).max(0),
            });
            (off_elapsed, start.zip(submit).is_some_and(|(start, submit)| start < submit[0]))
        };
        let (start, end) = choices.into_iter().min_by_key(misfit).unwrap_or_default();
        let before_start = |time: [i64; 2]| if start.is_some_and(|start| time[1] <= start) { time[1] } else { time[0] };
        let store = |time: Option<i64>| Maybe::from(time.and_then(|time| u32::try_from(time).ok()));
        let (submit, eligible) = (store(submit.map(before_start)), store(eligible.map(before_start)));
        let mut moved = Job { submit, eligible, start: store(start), end: store(end), ..page.columns.get(row) };
        if let Some((start, end)) =
            start.zip(end).filter(|_| is_derived && job.has_started() && !job.flags.has(Flags::CAPPED))
        {
            let before = job.end.instant().zip(job.start.instant()).zip(job.elapsed.instant());
            let suspended = before.map_or(0, |((end, start), elapsed)| end - start - elapsed);
            moved.elapsed = store(Some(end - start - suspended));
            moved.judge_ratios();
        }
        page.columns.set(row, &moved);
    }
}
