//! `sacct -S` and `-E` keep a job that touches the window, and drop those of its steps that lie outside.
//! This finds the jobs that may have lost some, and joins the steps that several exports have of one job.

use super::duplicates::Repeat;
use super::{Source, source_mut};
use crate::diagnostic::Code;
use crate::model::{Flags, Job, JobPage, JobRef, JobTable, Maybe, Names, PAGE_ROWS, Set, Step, apart};
use crate::time::{Grain, Period, Zone};

/// With fewer ended jobs, only the start of a month is taken for an end of the export.
const FEWEST_FOR_DAYS: usize = 10;
/// With so many, jobs end and start so often that they show the export's ends themselves.
const FEWEST_FOR_SECONDS: usize = 200;

/// The time from which a file has every job and every step.
struct Reach {
    /// `-S` is not after its earliest End, nor `-E` before its latest Start.
    certain: Period,
    /// Out to the midnights that people give as `-S` and `-E`.
    likely: Period,
}

fn reach(pages: &[JobPage], zone: &Zone) -> Reach {
    let (mut first_end, mut last_start, mut ended) = (u32::MAX, 0, 0);
    for page in pages {
        apart(|| {
            for job in page.jobs() {
                job.end.get().into_iter().for_each(|end| (first_end, ended) = (first_end.min(end), ended + 1));
                last_start = last_start.max(job.start.get().unwrap_or(0));
            }
        });
    }
    let (from, to) = (i64::from(first_end), i64::from(last_start));
    let widened = |grain: Grain| Period { from: grain.around(from, zone).from, to: grain.around(to, zone).to };
    let certain = if ended == 0 { Period::ALL } else { Period { from, to } };
    let likely = match ended {
        1..FEWEST_FOR_DAYS => widened(Grain::Month),
        FEWEST_FOR_DAYS..FEWEST_FOR_SECONDS => widened(Grain::Day),
        _ => certain,
    };
    Reach { certain, likely }
}

/// Flags the jobs that began before their file's reach, and those that ended after it. Gives each file's reach.
pub fn mark_edges(jobs: &mut JobTable, zone: &Zone) -> Vec<Period> {
    let mut reaches = Vec::new();
    for file in jobs.pages.chunk_by_mut(|a, b| a.source == b.source) {
        let reach = reach(file, zone);
        reaches.push(reach.likely);
        for page in file.iter_mut().filter(|page| !page.steps.is_empty()) {
            apart(|| {
                for row in 0..page.rows {
                    let Job { start, end, step_count, mut flags, .. } = page.columns.get(row);
                    let edges = |reach: Period| {
                        let is_early = start.instant().is_some_and(|start| start < reach.from);
                        [is_early, end.instant() > Some(reach.to)]
                    };
                    // A job that is seen to launch steps gets no benefit of the doubt.
                    let [is_early, is_late] = match edges(reach.certain) {
                        _ if step_count == 0 || flags.has(Flags::VOUCHED) => [false; 2],
                        own if own == [false; 2] || page.steps_of(row).iter().any(|step| step.delay.is_known()) => own,
                        _ => edges(reach.likely),
                    };
                    flags.set(Flags::BEGAN_BEFORE_EXPORT, is_early);
                    flags.set(Flags::ENDED_AFTER_EXPORT, is_late);
                    *page.columns.flags_mut(row) = flags;
                }
            });
        }
    }
    reaches
}

/// Gives each record that counts the steps that only its other copies have.
pub fn merge(jobs: &mut JobTable, repeats: &[Repeat]) {
    for &Repeat { kept, dropped } in repeats {
        let (own, other) = (jobs.steps(kept), jobs.steps(dropped));
        let known: Set<_> = own.iter().map(|step| step.id).collect();
        let added: Vec<Step> =
            other.iter().filter(|step| step.id.is_some() && !known.contains(&step.id)).copied().collect();
        let (all, flags) = ([own, &added].concat(), jobs.get(dropped).flags);
        jobs.update(kept, |job| {
            for edge in [Flags::BEGAN_BEFORE_EXPORT, Flags::ENDED_AFTER_EXPORT] {
                job.flags.set(edge, job.flags.has(edge) && flags.has(edge));
            }
        });
        if added.is_empty() {
            continue;
        }
        let of_steps = all.iter().filter_map(|step| step.cpu_seconds_used.real()).reduce(|a, b| a + b);
        jobs.amend(kept, Some(all), |job| {
            // sacct's TotalCPU of a job is the sum of the steps that it printed.
            let total = job.cpu_seconds_used.max(of_steps.map(|seconds| seconds as f32).into());
            added.iter().for_each(|step| job.fold(step));
            job.cpu_seconds_used = total;
        });
    }
}

/// A job that is seen to have lost steps has no measured use of cores or memory.
pub fn withhold_cut_usage(jobs: &mut JobTable, names: &Names, sources: &mut [Source]) {
    let mut cut: Vec<JobRef> = Vec::new();
    for (number, page) in jobs.pages.iter().enumerate().filter(|(_, page)| !page.steps.is_empty()) {
        let is_early = |flags: Flags| flags.has(Flags::BEGAN_BEFORE_EXPORT) && !flags.has(Flags::DUPLICATE);
        let early = (0..page.rows).filter(|&row| is_early(page.columns.get(row).flags));
        let places = early.map(|row| (number * PAGE_ROWS + row) as JobRef);
        apart(|| cut.extend(places.filter(|&place| jobs.step_list(place, names).skip_a_number())));
    }
    for place in cut {
        if let Some(source) = source_mut(sources, jobs.page(place).source) {
            let id = jobs.get(place).id().text(names);
            source.notes.note(Code::StepsOutsideExport, "", jobs.line(place), format!("job {id}"));
        }
        jobs.amend(place, None, |job| {
            if !job.flags.has(Flags::CPU_FROM_JOBSTATS) {
                job.cpu_seconds_used = Maybe::UNKNOWN;
            }
            if !job.flags.has(Flags::MEMORY_FROM_JOBSTATS) {
                job.peak_memory = Maybe::UNKNOWN;
            }
        });
    }
}
