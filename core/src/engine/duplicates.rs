//! Finds records that are loaded twice, and the runs of one job.

use super::{Source, source_mut};
use crate::diagnostic::Code;
use crate::import::sacct::Field;
use crate::model::inventory::Limited;
use crate::model::{Flags, IdKind, Job, JobRef, JobTable, Map, Name, Names, SourceId, State};
use crate::time::{HOUR, Period};

/// How far back a record looks for its twin among those with its ID. Keeps a table with one ID throughout linear.
const NEIGHBOURS: usize = 64;

/// The offsets of time zones are multiples of this, and no two are further apart than that.
const OFFSET_STEP: i64 = HOUR / 4;
const WIDEST_OFFSET: i64 = 26 * HOUR;

/// Two copies of one record.
#[derive(Clone, Copy)]
pub struct Repeat {
    pub kept: JobRef,
    pub dropped: JobRef,
}

/// Two copies whose times differ by a zone's offset.
#[derive(Clone, Copy)]
pub struct Shift {
    /// The one in local time, or either if both are.
    pub local: JobRef,
    pub other: JobRef,
    /// How much later the local one is.
    pub seconds: i64,
}

/// What the copies of records show.
#[derive(Default)]
pub struct Found {
    /// Those that may have different steps, in the order in which they met.
    pub repeats: Vec<Repeat>,
    pub shifts: Vec<Shift>,
    /// The times for which accounting logs are missing.
    pub gaps: Vec<Period>,
}

/// Marks the records that another one repeats or supersedes.
pub fn mark(jobs: &mut JobTable, names: &Names, sources: &mut [Source]) -> Found {
    for page in &mut jobs.pages {
        let is_copy = source_mut(sources, page.source).is_some_and(|source| source.is_copy);
        for row in 0..page.rows {
            let flags = page.columns.flags_mut(row);
            [Flags::CONTINUED, Flags::RERUN, Flags::RUN_AGAIN].into_iter().for_each(|flag| flags.set(flag, false));
            flags.set(Flags::DUPLICATE, is_copy);
        }
    }
    let found = Found { gaps: super::runs::join(jobs, names, sources), ..Found::default() };
    let mut marker = Marker { jobs, names, dropped: Map::default(), found };
    let with_ids =
        |field: Field| sources.iter().any(|source| source.report.has(field) && source.report.refusal.is_none());
    // A file with JobIDRaw alone knows array task 19_0 as job 32.
    let lacks_display_ids =
        sources.iter().any(|source| source.report.has(Field::JobIdRaw) && !source.report.has(Field::JobId));
    if lacks_display_ids && with_ids(Field::JobId) {
        marker.compare_groups(|job| job.raw_id.get().map(|raw| (raw, 0)), false);
    }
    // The list of an array's waiting tasks shrinks from one export to the next, and sacct may cut it.
    let part = |job: &Job| if job.id_kind == IdKind::Range { 0 } else { job.id_part } ^ (job.id_kind as u32) << 29;
    marker.compare_groups(|job| (job.id_kind != IdKind::Absent).then(|| (job.id_number, part(job))), true);
    let Marker { dropped, found, .. } = marker;
    for (id, (count, example)) in dropped {
        if let Some(source) = source_mut(sources, id) {
            source.duplicates = count;
            source.notes.note_many(
                count,
                Code::DuplicateRecord,
                "",
                jobs.line(example),
                jobs.get(example).id().text(names),
            );
        }
    }
    warn_of_unmatched_overlap(jobs, sources);
    found
}

struct Marker<'a> {
    jobs: &'a mut JobTable,
    names: &'a Names,
    dropped: Map<SourceId, (u64, JobRef)>,
    found: Found,
}

impl Marker<'_> {
    fn compare_groups(&mut self, id: impl Fn(&Job) -> Option<(u32, u32)>, marks_reruns: bool) {
        // An export in the order of its IDs, with none twice, needs no sorting.
        let (mut previous, mut is_ascending) = (None, true);
        self.jobs.each(|_, job| {
            if let Some(id) = id(job) {
                is_ascending &= previous.replace(id) < Some(id);
            }
        });
        if is_ascending {
            return;
        }
        let mut keys = Vec::with_capacity(self.jobs.pages.iter().map(|page| page.rows).sum());
        self.jobs.each(|place, job| keys.extend(id(job).map(|(number, part)| [number, part, place])));
        keys.sort_unstable_by_key(|key| u64::from(key[0]) << 32 | u64::from(key[1]));
        for group in keys.chunk_by(|a, b| a[..2] == b[..2]).filter(|group| group.len() > 1) {
            let mut places: Vec<JobRef> = group.iter().map(|key| key[2]).collect();
            places.sort_by_cached_key(|&place| {
                let job = self.jobs.get(place);
                (
                    !job.submit.is_known(),
                    job.submit.get(),
                    job.start.get(),
                    job.elapsed.get().filter(|_| job.flags.has(Flags::LOOSE_ID)),
                    job.line,
                    place,
                )
            });
            let kept = self.merge(&places);
            if marks_reruns {
                self.mark_reruns(&kept);
            }
        }
    }

    /// The records of one ID that remain once each has been compared with those before it.
    fn merge(&mut self, places: &[JobRef]) -> Vec<JobRef> {
        // Each with the files that it stands for.
        let mut kept: Vec<(JobRef, Vec<SourceId>)> = Vec::new();
        for &place in places {
            let (job, source) = (self.jobs.get(place), self.jobs.page(place).source);
            let twins = kept.iter_mut().rev().take(NEIGHBOURS).filter(|(other, sources)| {
                let (other, in_one_file) = (self.jobs.get(*other), sources.contains(&source));
                is_same_record(&job, &other, in_one_file) || zone_shift(&job, &other, in_one_file).is_some()
            });
            let twin = twins.min_by_key(|(other, _)| {
                let other = self.jobs.get(*other);
                (
                    other.elapsed.get() != job.elapsed.get(),
                    other.id() != job.id(),
                    other.submit.get() != job.submit.get(),
                )
            });
            let Some((other, sources)) = twin else {
                kept.push((place, vec![source]));
                continue;
            };
            let twin = self.jobs.get(*other);
            let shift = zone_shift(&job, &twin, sources.contains(&source));
            self.found.shifts.extend(shift.map(|seconds| match job.flags.has(Flags::WALL_CLOCK) {
                true => Shift { local: place, other: *other, seconds },
                false => Shift { local: *other, other: place, seconds: -seconds },
            }));
            if shift.is_none() && continues(&twin, &job) {
                self.jobs.flag(place, Flags::CONTINUED);
                kept.push((place, vec![source]));
                continue;
            }
            if twin.flags.has(Flags::CONTINUED) {
                self.jobs.flag(place, Flags::CONTINUED);
            }
            let loser = if self.merit(place) > self.merit(*other) { std::mem::replace(other, place) } else { place };
            if !sources.contains(&source) {
                sources.push(source);
            }
            self.jobs.flag(loser, Flags::DUPLICATE);
            self.keep_limit(*other, [job.flags, twin.flags]);
            let ids = |place: JobRef| self.jobs.steps(place).iter().map(|step| step.id);
            if job.step_count > 0
                && twin.step_count > 0
                && (job.is_at_edge() || twin.is_at_edge() || ids(*other).ne(ids(loser)))
            {
                self.found.repeats.push(Repeat { kept: *other, dropped: loser });
            }
            self.dropped.entry(self.jobs.page(loser).source).or_insert((0, loser)).0 += 1;
        }
        kept.into_iter().map(|kept| kept.0).collect()
    }

    /// The better copy may lack Reason, or give a later one. Of two limits the narrower stays, whichever came first.
    fn keep_limit(&mut self, kept: JobRef, copies: [Flags; 2]) {
        let limited = copies.into_iter().filter_map(Limited::in_flags).min();
        if let Some(limited) = limited.filter(|_| limited != Limited::in_flags(self.jobs.get(kept).flags)) {
            self.jobs.amend(kept, None, |job| limited.mark(&mut job.flags));
        }
    }

    /// Later is better, then fuller.
    fn merit(&self, place: JobRef) -> impl Ord + use<> {
        let job = self.jobs.get(place);
        let facts = [
            job.cpus.is_known(),
            job.gpus.is_known(),
            job.start.is_known(),
            job.cpu_seconds_used.is_known(),
            job.peak_memory.is_known(),
            job.time_limit.is_known(),
        ];
        let names = [job.user, job.account, job.partition, job.cluster, job.name, job.node_list];
        let facts =
            facts.into_iter().filter(|&is_known| is_known).count() + names.iter().filter(|name| name.is_some()).count();
        let is_over = job.state.is_finished() && job.state != State::Unknown;
        let text: usize = names.iter().map(|&name| self.names.text(name).len()).sum();
        let is_absolute = !job.flags.has(Flags::WALL_CLOCK);
        let is_list_whole = job.id_kind != IdKind::Range || !job.id().text(self.names).contains("...");
        let progress = (job.elapsed.get(), is_over, is_list_whole, std::cmp::Reverse(job.id().tasks(self.names).0));
        (progress, job.gpus.is_known(), !self.jobs.readings(place).is_empty(), facts, job.step_count, text, is_absolute)
    }

    fn mark_reruns(&mut self, kept: &[JobRef]) {
        let mut latest: Map<_, JobRef> = Map::default();
        for &place in kept {
            let job = self.jobs.get(place);
            let earlier = latest.insert(job.cluster, place).map(|earlier| (earlier, self.jobs.get(earlier)));
            let Some((earlier, before)) =
                earlier.filter(|_| !job.flags.has(Flags::LOOSE_ID) && job.id_kind != IdKind::Range)
            else {
                continue;
            };
            // A requeue resets Submit to the moment the run ended; a recycled ID comes much later.
            let pause = job.submit.instant().zip(before.end.instant()).map(|(submit, end)| submit - end);
            if before.user == job.user && pause.is_none_or(|pause| pause < crate::time::DAY) {
                self.jobs.flag(earlier, Flags::RUN_AGAIN);
                if !job.flags.has(Flags::CONTINUED) {
                    self.jobs.flag(place, Flags::RERUN);
                }
            }
        }
    }
}

/// Two records with one ID. Without a Submit to prove it, rows of the same file are taken as separate runs.
fn is_same_record(a: &Job, b: &Job, in_one_file: bool) -> bool {
    if a.cluster.is_some() && b.cluster.is_some() && a.cluster != b.cluster {
        return false;
    }
    let agree = |a: Option<u32>, b: Option<u32>| a.zip(b).map(|(a, b)| a == b);
    let (submit, start) = (agree(a.submit.get(), b.submit.get()), agree(a.start.get(), b.start.get()));
    let is_other_list = a.id_kind == IdKind::Range && b.id_kind == IdKind::Range && a.id_part != b.id_part;
    if is_other_list && (in_one_file || agree(a.raw_id.get(), b.raw_id.get()) == Some(false)) {
        return false;
    }
    let same_user = a.user == b.user || a.user.is_none() || b.user.is_none();
    if a.flags.has(Flags::LOOSE_ID) || b.flags.has(Flags::LOOSE_ID) {
        return !in_one_file
            && same_user
            && ![submit, start, agree(a.elapsed.get(), b.elapsed.get())].contains(&Some(false));
    }
    let is_over = |job: &Job| job.state.is_finished() && job.has_started();
    match (submit, start) {
        // Two clusters without a Cluster column can give one ID to two people in the same second.
        (Some(is_same), _) => is_same && (same_user || start != Some(false)),
        (None, Some(is_same)) => is_same && same_user,
        (None, None) => {
            !in_one_file
                && same_user
                && !(is_over(a) && is_over(b) && agree(a.elapsed.get(), b.elapsed.get()) == Some(false))
        }
    }
}

/// How much later `a` is than `b`, if they are one record and a local time was read in the wrong zone.
fn zone_shift(a: &Job, b: &Job, in_one_file: bool) -> Option<i64> {
    let is_local = [a, b].map(|job| job.flags.has(Flags::WALL_CLOCK));
    let apart = |time: fn(&Job) -> Option<i64>| Some(time(a)? - time(b)?);
    let (submit, start) = (apart(|job| job.submit.instant()), apart(|job| job.start.instant()));
    let shift =
        submit.or(start).filter(|shift| *shift != 0 && shift % OFFSET_STEP == 0 && shift.abs() <= WIDEST_OFFSET)?;
    let agree = |name: fn(&Job) -> Name| name(a) == name(b) || name(a).is_none() || name(b).is_none();
    let is_over = |job: &Job| job.state.is_finished() && job.elapsed.is_known();
    let has_state = |job: &Job| job.state != State::Unknown;
    let ends_alike = a.elapsed.get() == b.elapsed.get() && (a.state == b.state || !has_state(a) || !has_state(b));
    // The clocks may have changed while it waited.
    let is_alike = agree(|job| job.cluster)
        && agree(|job| job.user)
        && start.is_none_or(|start| [-HOUR, 0, HOUR].contains(&(start - shift)))
        && (ends_alike || !is_over(a) || !is_over(b));
    // Two files in local time may also hold two runs of a requeued job, of which one is submitted as the other ends.
    let is_rerun = a.submit.get() == b.end.get() || b.submit.get() == a.end.get();
    let is_certain = submit.is_some() && start == submit && is_over(a) && is_over(b) && !is_rerun && !in_one_file;
    (is_alike && (is_local[0] != is_local[1] || is_local[0] && is_certain)).then_some(shift)
}

/// `sacct -T` cuts a job at the window, so consecutive exports hold consecutive pieces.
fn continues(first: &Job, second: &Job) -> bool {
    first
        .run()
        .zip(second.run())
        .is_some_and(|(first, second)| first.seconds() > 0 && second.seconds() > 0 && first.to <= second.from)
}

fn warn_of_unmatched_overlap(jobs: &JobTable, sources: &mut [Source]) {
    if sources.iter().filter(|source| source.report.format.is_jobs()).count() < 2 {
        return;
    }
    let mut submitted: Map<SourceId, (Period, bool)> = Map::default();
    jobs.each(|place, job| {
        if let Some(at) = job.submit.or(job.start).instant() {
            let moment = Period { from: at, to: at };
            let entry = submitted.entry(jobs.page(place).source).or_insert((moment, false));
            *entry = (entry.0.union(moment), entry.1 || job.id_kind > IdKind::Plain);
        }
    });
    for later in 1..sources.len() {
        let (earlier, [source, ..]) = sources.split_at_mut(later) else { continue };
        let clash = earlier.iter().find(|other| {
            let Some((ours, theirs)) = submitted.get(&source.id).zip(submitted.get(&other.id)) else { return false };
            let both = |field: Field| source.report.has(field) && other.report.has(field);
            let has_id = |source: &Source| source.report.has(Field::JobId) || source.report.has(Field::JobIdRaw);
            let is_comparable = both(Field::JobId)
                || both(Field::JobIdRaw)
                || (has_id(source) && has_id(other) && !ours.1 && !theirs.1);
            !is_comparable && ours.0.intersect(theirs.0).seconds() > 0
        });
        clash.into_iter().for_each(|other| source.notes.state(Code::UnmatchedOverlap, &other.report.name));
    }
}
