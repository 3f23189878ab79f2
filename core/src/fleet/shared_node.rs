//! Whose GPUs are whose on a node without labels. Only what holds under every assignment is given to a job.

use super::slurm::{Placement, Use, during};
use super::{Class, Parties, Party, Point};
use crate::model::{Maybe, Set};
use crate::sorting::Order;
use crate::time::Period;

/// More than any node has. It keeps a damaged GPU count from taking all memory.
const MOST_UNSAMPLED: usize = 64;

/// A time in which the same jobs are on a node.
pub struct Stretch {
    period: Period,
    /// Indexes of placements.
    jobs: Vec<usize>,
    /// By device.
    is_busy: Vec<bool>,
    is_seen: Vec<bool>,
    /// Busy while the export has every job, so that the work is that of one of these.
    is_theirs: Vec<bool>,
}

/// Slurm never moves a job between GPUs, so what one stretch proves holds for the whole run.
pub struct Node<'n> {
    pub placements: &'n [Placement],
    pub tracks: &'n mut Vec<Vec<Point>>,
    /// For each placement, the devices that are certainly its own.
    pub pinned: Vec<Vec<usize>>,
}

impl Node<'_> {
    pub fn stretches(&self, complete: &[Period]) -> Vec<Stretch> {
        let mut edges: Vec<i64> =
            self.placements.iter().flat_map(|placement| [placement.run.from, placement.run.to]).collect();
        edges.order();
        edges.dedup();
        let (mut waiting, mut jobs) = ((0..self.placements.len()).peekable(), Vec::new());
        let stretch = |pair: &[i64]| {
            let period = Period { from: pair[0], to: pair[1] };
            jobs.extend(std::iter::from_fn(|| waiting.next_if(|&next| self.placements[next].run.from <= period.from)));
            jobs.retain(|&job: &usize| self.placements[job].run.to > period.from);
            let seen = || {
                self.tracks.iter().map(|points| {
                    points[during(points, period)].iter().filter(|point| point.reading.class != Class::NoData)
                })
            };
            let is_seen: Vec<bool> = seen().map(|mut points| points.next().is_some()).collect();
            let is_busy = seen().map(|mut points| points.any(|point| !point.reading.is_quiet())).collect();
            let works_in = |points: &[Point], part: Period| {
                points[during(points, part)]
                    .iter()
                    .any(|point| point.reading.class != Class::NoData && !point.reading.is_quiet())
            };
            let parts = || complete.iter().map(|span| span.intersect(period)).filter(|part| part.seconds() > 0);
            let is_theirs = self.tracks.iter().map(|points| parts().any(|part| works_in(points, part))).collect();
            (!jobs.is_empty() && is_seen.contains(&true)).then(|| Stretch {
                period,
                jobs: jobs.clone(),
                is_busy,
                is_seen,
                is_theirs,
            })
        };
        edges.windows(2).filter_map(stretch).collect()
    }

    /// If the jobs ever hold more GPUs than have samples, the node has others. Each gets an empty track.
    pub fn add_unsampled(&mut self, known_size: usize, stretches: &mut [Stretch]) {
        let held = |stretch: &Stretch| {
            let (sharers, whole) = self.sharers_and_others(stretch);
            whole.iter().map(|&job| self.placements[job].least).sum::<usize>() + sharers.len().min(1)
        };
        let size = stretches.iter().map(held).fold(known_size, usize::max).min(self.tracks.len() + MOST_UNSAMPLED);
        self.tracks.resize(size, Vec::new());
        for stretch in stretches {
            stretch.is_busy.resize(size, false);
            stretch.is_seen.resize(size, false);
            stretch.is_theirs.resize(size, false);
        }
    }

    fn sharers_and_others(&self, stretch: &Stretch) -> (Vec<usize>, Vec<usize>) {
        stretch.jobs.iter().partition(|&&job| self.placements[job].is_sharer)
    }

    /// Jobs with shards may all be on one GPU. So they are placed when one is left for them, or one such job is open.
    fn pin_sharers(&mut self, stretch: &Stretch, open: &[usize]) -> bool {
        let (sharers, _) = self.sharers_and_others(stretch);
        let mut candidates = self.free_devices(stretch);
        let busy: Vec<usize> = candidates.iter().copied().filter(|&device| stretch.is_theirs[device]).collect();
        candidates.extend(sharers.iter().flat_map(|&job| &self.pinned[job]));
        candidates.dedup();
        let own = match (&candidates[..], &busy[..], open) {
            (&[only], _, _) | (_, &[only], [_]) => only,
            _ => return false,
        };
        open.iter().for_each(|&job| self.pinned[job].push(own));
        true
    }

    fn free_devices(&self, stretch: &Stretch) -> Vec<usize> {
        (0..self.tracks.len())
            .filter(|device| stretch.jobs.iter().all(|&job| !self.pinned[job].contains(device)))
            .collect()
    }

    /// Where only one job still lacks GPUs, those that work are its own. True if anything was learned.
    pub fn pin_certain(&mut self, stretches: &[Stretch]) -> bool {
        let mut has_learned = false;
        for stretch in stretches {
            let is_open = |job: &&usize| self.pinned[**job].len() < self.placements[**job].likely;
            let open: Vec<usize> = stretch.jobs.iter().filter(is_open).copied().collect();
            if !open.is_empty() && open.iter().all(|&job| self.placements[job].is_sharer) {
                has_learned |= self.pin_sharers(stretch, &open);
                continue;
            }
            let [job] = open[..] else { continue };
            let Placement { least, likely, .. } = self.placements[job];
            let mut own = self.free_devices(stretch);
            if own.len() > least.saturating_sub(self.pinned[job].len()) {
                own.retain(|&device| stretch.is_theirs[device]);
            }
            if !own.is_empty() && self.pinned[job].len() + own.len() <= likely {
                self.pinned[job].append(&mut own);
                has_learned = true;
            }
        }
        has_learned
    }

    /// Its pinned GPUs, and as many unused ones as it must have had whichever the rest were.
    pub fn measure(&self, job: usize, stretches: &[Stretch]) -> Vec<(f32, Maybe<f32>)> {
        let Placement { run, least, .. } = self.placements[job];
        let measured = |device: usize| Use::of(&self.tracks[device][during(&self.tracks[device], run)]).measured(run);
        let from = stretches.partition_point(|stretch| stretch.period.from < run.from);
        let neighbours = stretches[from..]
            .iter()
            .take_while(|stretch| stretch.period.from < run.to)
            .flat_map(|stretch| &stretch.jobs);
        let taken: Set<usize> =
            neighbours.chain([&job]).flat_map(|&other| self.pinned[other].iter().copied()).collect();
        let candidates: Vec<_> =
            (0..self.tracks.len()).filter(|device| !taken.contains(device)).map(measured).collect();
        let unused = || candidates.iter().flatten().filter(|gpu| gpu.0 == 0.0);
        let certain = least.saturating_sub(self.pinned[job].len() + candidates.len() - unused().count());
        let peak = unused().fold(Maybe::UNKNOWN, |peak, gpu| peak.max(gpu.1));
        let own = self.pinned[job].iter().filter_map(|&device| measured(device));
        own.chain(unused().take(certain).map(|_| (0.0, peak))).collect()
    }

    /// The parts of a period, in whole seconds, in which a device has no usable sample.
    fn gaps(&self, device: usize, period: Period) -> Vec<Period> {
        let (points, within) = (&self.tracks[device], during(&self.tracks[device], period));
        // The sample before the period may reach into it.
        let points = points[within.start.saturating_sub(1)..within.end].iter();
        let (mut gaps, mut from) = (Vec::new(), period.from);
        for point in points.filter(|point| point.reading.class != Class::NoData) {
            gaps.push(Period { from, to: point.start.div_euclid(1000) });
            from = from.max(point.end.div_euclid(1000));
        }
        gaps.push(Period { from, to: period.to });
        gaps.retain(|gap| gap.from < gap.to);
        gaps
    }

    /// The parts of a period, in whole seconds, in which a device is quiet.
    fn lulls(&self, device: usize, period: Period) -> Vec<Period> {
        let points = &self.tracks[device][during(&self.tracks[device], period)];
        let runs = points.chunk_by(|a, b| a.end == b.start && a.reading.is_quiet() == b.reading.is_quiet());
        let seconds =
            |run: &[Point]| Period { from: run[0].start.div_euclid(1000), to: run[run.len() - 1].end.div_euclid(1000) };
        runs.filter(|run| run[0].reading.is_quiet()).map(|run| seconds(run).intersect(period)).collect()
    }

    /// A GPU may work while its samples are missing, so each part of the stretch with the same gaps is judged apart.
    pub fn assign(&mut self, stretch: &Stretch, parties: &mut Parties) {
        let mut free = self.free_devices(stretch);
        let is_loaded = |device: usize| {
            self.tracks[device][during(&self.tracks[device], stretch.period)]
                .iter()
                .any(|point| point.reading.is_loaded)
        };
        free.order_by_key(|&device| (!stretch.is_busy[device], !is_loaded(device)));
        let gaps: Vec<Vec<Period>> = free.iter().map(|&device| self.gaps(device, stretch.period)).collect();
        // With more GPUs in doubt than the jobs have, as when the export lacks a job, those at work go first.
        let in_doubt = free.iter().zip(&gaps).filter(|&(&device, gaps)| stretch.is_busy[device] || !gaps.is_empty());
        let lacking =
            stretch.jobs.iter().map(|&job| self.placements[job].likely.saturating_sub(self.pinned[job].len()));
        let is_surplus = (1..in_doubt.count()).contains(&lacking.sum());
        let lulls = |&device: &usize| if is_surplus { self.lulls(device, stretch.period) } else { Vec::new() };
        let lulls: Vec<Vec<Period>> = free.iter().map(lulls).collect();
        let periods = gaps.iter().chain(&lulls).flatten().chain([&stretch.period]);
        let mut edges: Vec<i64> = periods.flat_map(|period| [period.from, period.to]).collect();
        edges.order();
        edges.dedup();
        for pair in edges.windows(2) {
            let (mut doubtful, mut resting, mut quiet) = (Vec::new(), Vec::new(), Vec::new());
            let is_in = |parts: &[Period]| {
                parts.get(parts.partition_point(|part| part.to <= pair[0])).is_some_and(|part| part.from <= pair[0])
            };
            for ((&device, gaps), lulls) in free.iter().zip(&gaps).zip(&lulls) {
                match stretch.is_busy[device] || !stretch.is_seen[device] || is_in(gaps) {
                    true if is_in(lulls) => resting.push(device),
                    true => doubtful.push(device),
                    false => quiet.push(device),
                }
            }
            doubtful.append(&mut resting);
            let period = Period { from: pair[0], to: pair[1] };
            let mut owners = self.owners(stretch, doubtful, quiet);
            owners.order_by_key(|&(device, _)| device);
            for sharing in owners.chunk_by(|a, b| a.0 == b.0) {
                let (device, holder) = (sharing[0].0, parties.holder(sharing.iter().map(|&(_, party)| party)));
                let range = during(&self.tracks[device], period);
                self.tracks[device][range].iter_mut().for_each(|point| point.holder = holder);
            }
        }
    }

    /// Of the devices that are not pinned, the `doubtful` work or might, and the `quiet` are seen not to.
    fn owners(&self, stretch: &Stretch, doubtful: Vec<usize>, quiet: Vec<usize>) -> Vec<(usize, Party)> {
        let mut quiet = quiet.into_iter();
        let (mut owners, mut unplaced) = (Vec::new(), 0);
        let (sharers, whole) = self.sharers_and_others(stretch);
        for job in whole {
            let (Placement { job: place, least, likely, .. }, pinned) = (self.placements[job], &self.pinned[job]);
            let certainly_idle = least.saturating_sub(pinned.len() + doubtful.len());
            owners.extend(
                pinned
                    .iter()
                    .copied()
                    .chain(quiet.by_ref().take(certainly_idle))
                    .map(|device| (device, Party::Job(place))),
            );
            unplaced += likely.saturating_sub(pinned.len() + certainly_idle);
        }
        let party = |job: &usize| Party::Job(self.placements[*job].job);
        let (open, placed): (Vec<usize>, Vec<usize>) =
            sharers.into_iter().partition(|&job| self.pinned[job].is_empty());
        owners.extend(placed.iter().map(|job| (self.pinned[*job][0], party(job))));
        let need_a_gpu = placed.is_empty() && !open.is_empty();
        match (need_a_gpu && doubtful.is_empty()).then(|| quiet.next()).flatten() {
            Some(device) => owners.extend(open.iter().map(|job| (device, party(job)))),
            // They take at least one GPU, and one each if so many work.
            None => unplaced = (unplaced + usize::from(need_a_gpu)).max(doubtful.len().min(unplaced + open.len())),
        }
        owners.extend(doubtful.into_iter().chain(quiet).take(unplaced).map(|device| (device, Party::Ambiguous)));
        owners
    }
}
