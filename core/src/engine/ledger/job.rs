//! The entries of one job: telemetry for the GPUs and moments that it saw, and the job's own record for the rest.

use super::sweep::{DUST, Joiner, Stretch, sweep};
use super::{Class, Entry, NO_SPAN, Place};
use crate::engine::{NodeId, Workspace};
use crate::fleet::{self, Span, Standing};
use crate::model::{Evidence, GpuReading, Job, JobPage, JobRef, Map, Maybe, Set, apart};
use crate::sorting::Order;

/// A GPU is quiet for the whole of a job if at least two samples cover this much of the run.
const ENOUGH_COVERAGE: f64 = 0.8;

/// A span of telemetry in which a job had a GPU, alone or with others.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub job: JobRef,
    pub span: u32,
    pub sharers: u32,
}

/// What the job's own record says of one of its GPUs, or of all that it says nothing more of.
#[derive(Clone, Copy)]
struct Slot {
    /// Zero for the rest.
    node: NodeId,
    index: Option<u16>,
    gpus: f64,
    class: Class,
    evidence: Evidence,
    activity: f32,
}

/// What telemetry saw of one device over the whole job.
#[derive(Default)]
struct Stay {
    node: NodeId,
    has_worked: bool,
    covered_millis: i64,
    sampled_millis: i64,
    /// The slot that names the same node and index.
    slot: Option<usize>,
}

#[inline]
fn class_of_mean(activity: f32, low: f32) -> Class {
    match () {
        _ if activity == 0.0 => Class::Idle,
        _ if activity < low => Class::Low,
        _ => Class::Active,
    }
}

/// About how many entries the records make without telemetry. A list that outgrows its room takes three times its size.
pub fn expected_entries(workspace: &Workspace) -> usize {
    let low = workspace.settings().thresholds.low as f32;
    let beyond_first = |gpus: &[GpuReading]| {
        let means = |node: &[GpuReading]| {
            let means = node.iter().filter_map(|gpu| gpu.utilization.get());
            means.fold(0_u32, |seen, percent| seen | 1 << class_of_mean(percent / 100.0, low) as u8).count_ones()
        };
        gpus.chunk_by(|a, b| a.node == b.node).map(means).sum::<u32>().saturating_sub(1) as usize
    };
    let of_page =
        |page: &JobPage| apart(|| page.readings.chunk_by(|a, b| a.row == b.row).map(beyond_first).sum::<usize>());
    let known = workspace.facets.gpu_records + workspace.jobs.pages.iter().map(of_page).sum::<usize>();
    known + known / 64
}

/// Makes the entries of jobs that have evidence.
pub struct JobEntries<'a> {
    workspace: &'a Workspace,
    /// Ordered by node, then least used first. The rest is last.
    slots: Vec<Slot>,
    /// For each slot, the GPUs that telemetry does not speak for at the moment.
    left: Vec<f64>,
}

impl<'a> JobEntries<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        JobEntries { workspace, slots: Vec::new(), left: Vec::new() }
    }

    /// `whole` is all of the job's time, unmeasured. With `by_node`, no entry stands for a list of nodes.
    pub fn add(&mut self, job: &Job, whole: Entry, sightings: &[Sighting], by_node: bool, entries: &mut Vec<Entry>) {
        // Shards lie on one GPU of each node.
        let nodes = || Maybe::known(self.workspace.nodes().of(job.node_list).len() as u32);
        let job = &if job.shards > 0 { Job { gpus: nodes(), ..*job } } else { *job };
        let gpus = job.gpus.real().unwrap_or(0.0);
        self.read_record(job, whole.holder.0, gpus);
        let is_within = |own: &&Sighting| self.span(own).start < whole.to && self.span(own).end > whole.from;
        let sightings: Vec<Sighting> = sightings.iter().filter(is_within).copied().collect();
        if sightings.is_empty() || whole.from == whole.to {
            let first = entries.len();
            self.rest(
                job,
                whole,
                whole.hours / gpus,
                &[],
                by_node,
                &mut |_, entry| match entries[first..].last_mut() {
                    Some(last)
                        if (last.place, last.class, last.evidence) == (entry.place, entry.class, entry.evidence) =>
                    {
                        let sum = f64::from(last.activity) * last.hours + f64::from(entry.activity) * entry.hours;
                        last.hours += entry.hours;
                        last.activity = (sum / last.hours) as f32;
                    }
                    _ => entries.push(entry),
                },
            );
        } else {
            self.with_telemetry(job, whole, sightings, by_node, &mut Joiner::new(entries));
        }
    }

    fn span(&self, sighting: &Sighting) -> &'a Span {
        &self.workspace.fleet.spans[sighting.span as usize]
    }

    fn read_record(&mut self, job: &Job, place: JobRef, gpus: f64) {
        self.slots.clear();
        let low = self.workspace.settings().thresholds.low as f32;
        for gpu in self.workspace.jobs.readings(place).iter().filter(|_| job.evidence == Evidence::Jobstats) {
            let Some(activity) = gpu.utilization.get().map(|percent| percent / 100.0) else { continue };
            let class = class_of_mean(activity, low);
            let node = self.workspace.nodes().first(gpu.node);
            let evidence = Evidence::Jobstats;
            self.slots.push(Slot { node, index: Some(gpu.index), gpus: 1.0, class, evidence, activity });
        }
        self.slots.sort_unstable_by_key(|slot| (slot.node, slot.activity.to_bits(), slot.index));
        let (class, evidence) = match job.evidence {
            Evidence::Peak if job.zero_gpus > 0 => (Class::Idle, Evidence::Peak),
            Evidence::Peak => (Class::Active, Evidence::Peak),
            _ => (Class::Unmeasured, Evidence::Unmeasured),
        };
        let gpus = gpus - self.slots.len() as f64;
        self.slots.push(Slot { node: 0, index: None, gpus, class, evidence, activity: f32::NAN });
        self.free_all();
    }

    fn free_all(&mut self) {
        self.left.clear();
        self.left.extend(self.slots.iter().map(|slot| slot.gpus));
    }

    fn stays(&self, whole: &Entry, sightings: &[Sighting]) -> Map<u32, Stay> {
        let mut stays: Map<u32, Stay> = Map::default();
        for span in sightings.iter().map(|sighting| self.span(sighting)) {
            let stay = stays.entry(span.device).or_default();
            stay.has_worked |= !matches!(span.class, fleet::Class::Parked | fleet::Class::Idle);
            stay.covered_millis += span.end.min(whole.to) - span.start.max(whole.from);
            stay.sampled_millis += span.end - span.start;
        }
        for (&device, stay) in &mut stays {
            let labels = self.workspace.fleet.devices[device as usize].labels;
            stay.node = self.workspace.nodes().first(labels.node);
            let index =
                self.workspace.names().text(labels.index).parse().ok().filter(|_| labels.mig_instance.is_none());
            // The two tools may number the GPUs differently, which shows where one at 0% is seen to work.
            let is_same = |slot: &Slot| slot.index == index && !(stay.has_worked && slot.class == Class::Idle);
            stay.slot = self.on_node(stay.node).find(|&slot| is_same(&self.slots[slot]));
        }
        stays
    }

    /// The spans of runs that are long enough to be waste only with time outside the job, such as the rest of its
    /// last sample. The sightings must be in the order of their spans.
    fn cut_short(&self, whole: &Entry, sightings: &[Sighting]) -> Set<u32> {
        let shortest = self.workspace.settings().thresholds.min_run_minutes * 60_000.0;
        let is_cut_short = |run: &&[Sighting]| {
            let (first, last) = (self.span(&run[0]), self.span(&run[run.len() - 1]));
            let millis = last.end.min(whole.to) - first.start.max(whole.from);
            first.standing == Standing::Waste && (millis as f64) < shortest
        };
        let runs = sightings.chunk_by(|a, b| self.span(a).leads_to(self.span(b)));
        runs.filter(is_cut_short).flatten().map(|sighting| sighting.span).collect()
    }

    fn on_node(&self, node: NodeId) -> std::ops::Range<usize> {
        let named = &self.slots[..self.slots.len() - 1];
        named.partition_point(|slot| slot.node < node)..named.partition_point(|slot| slot.node <= node)
    }

    /// The slot that a device stands in for. Unless they name the same GPU, it is the least used that the device could
    /// be, so that no GPU's waste is counted by both.
    fn slot_for(&self, stay: &Stay) -> Option<usize> {
        let is_free = |slot: &usize| self.left[*slot] > DUST;
        let could_be = |slot: &usize| is_free(slot) && !(stay.has_worked && self.slots[*slot].class == Class::Idle);
        let rest = self.slots.len() - 1;
        let near = stay.slot.into_iter().chain(self.on_node(stay.node)).chain([rest]).find(could_be);
        near.or_else(|| (0..rest).find(could_be)).or_else(|| (0..=rest).find(is_free))
    }

    fn with_telemetry(
        &mut self,
        job: &Job,
        whole: Entry,
        mut sightings: Vec<Sighting>,
        by_node: bool,
        out: &mut Joiner,
    ) {
        let (devices, stays) = (&self.workspace.fleet.devices, self.stays(&whole, &sightings));
        let cut_short = self.cut_short(&whole, &sightings);
        // If more GPUs bear the job's label than it was allocated, it gets the busiest.
        sightings.order_by_key(|own| {
            let (span, stay) = (self.span(own), &stays[&self.span(own).device]);
            // What was seen of two GPUs breaks a tie between them, so that their names never do.
            let history = (Class::from(span.class), !stay.has_worked, stay.covered_millis, stay.sampled_millis);
            (stay.slot.is_none(), Class::of_span(span, false), !span.activity.to_bits(), history)
        });
        let (gpus, named) = (job.gpus.real().unwrap_or(0.0), self.workspace.models.spelling(whole.spelling).cards);
        let named = job.shard_cards().map_or(named, |cards| named * cards / gpus);
        // Under a plain `gres/gpu`, only the samples show that the job had slices.
        let seen = stays.keys().map(|&device| devices[device as usize].weight).sum::<f64>() / stays.len() as f64;
        let cards_per_gpu = if named < 1.0 { named } else { seen };
        // Time in suspension is not in Elapsed.
        let density = whole.cards() / (gpus * named);
        let stretch = |own: &Sighting| Stretch {
            from: self.span(own).start.max(whole.from),
            to: self.span(own).end.min(whole.to),
        };
        let run = Stretch { from: whole.from, to: whole.to };
        let stretches: Vec<Stretch> = sightings.iter().map(stretch).chain([run]).collect();
        let mut placed = Vec::new();
        sweep(&stretches, |Stretch { from, to }, active| {
            self.free_all();
            placed.clear();
            let (mut gpus_left, mut cards_left) = (gpus, gpus * cards_per_gpu);
            for sighting in active.iter().filter_map(|&index| sightings.get(index)) {
                let span = self.span(sighting);
                let (device, stay) = (&devices[span.device as usize], &stays[&span.device]);
                let Some(slot) = self.slot_for(stay) else { break };
                let share = self.left[slot].min(if job.shards > 0 { 1.0 } else { 1.0 / f64::from(sighting.sharers) });
                let cards = cards_left
                    .min(share * if device.weight < 1.0 && job.shards == 0 { device.weight } else { cards_per_gpu });
                self.left[slot] -= share;
                (gpus_left, cards_left) = (gpus_left - share, cards_left - cards);
                placed.push(Placed { node: stay.node, gpus: share });
                let is_covered = stay.covered_millis as f64 >= ENOUGH_COVERAGE * (whole.to - whole.from) as f64
                    && 2 * stay.sampled_millis > 3 * device.step;
                let is_whole_job = !stay.has_worked && (is_covered || self.slots[slot].class == Class::Idle);
                let place = if stay.node == 0 { whole.place } else { Place::of_node(stay.node) };
                let entry = Entry { place, ..whole.during(from, to, cards * density) };
                let standing = if cut_short.contains(&sighting.span) { Standing::Brief } else { span.standing };
                let entry = entry.seen_in(sighting.span, &Span { standing, ..*span }, is_whole_job);
                out.add([sighting.span, NO_SPAN], entry);
            }
            let rest = whole.during(from, to, cards_left * density);
            if gpus_left > DUST {
                self.rest(job, rest, rest.hours / gpus_left, &placed, by_node, &mut |source, entry| {
                    out.add(source, entry)
                });
            } else {
                out.add([NO_SPAN; 2], rest);
            }
        });
    }

    /// Gives `add` an entry for what is left of each slot, with the slot and the node.
    fn rest(
        &self,
        job: &Job,
        time: Entry,
        hours_per_gpu: f64,
        placed: &[Placed],
        by_node: bool,
        add: &mut dyn FnMut([u32; 2], Entry),
    ) {
        let mut add = |index: usize, node: NodeId, gpus: f64| {
            let Slot { class, evidence, activity, .. } = self.slots[index];
            let place = if node == 0 { time.place } else { Place::of_node(node) };
            if gpus > DUST {
                add(
                    [index as u32, node],
                    Entry { hours: gpus * hours_per_gpu, place, class, evidence, activity, ..time },
                );
            }
        };
        let rest = self.slots.len() - 1;
        (0..rest).for_each(|index| add(index, self.slots[index].node, self.left[index]));
        if self.left[rest] <= DUST || rest == 0 && placed.is_empty() && !by_node {
            return add(rest, 0, self.left[rest]);
        }
        // sacct does not say how a job's GPUs lie on its nodes. The rest go where an even spread has room for them.
        let nodes = self.workspace.nodes().of(job.node_list);
        let mut taken: Map<NodeId, f64> = Map::default();
        let named = (0..rest).map(|index| Placed { node: self.slots[index].node, gpus: self.left[index] });
        named.chain(placed.iter().copied()).for_each(|own| *taken.entry(own.node).or_default() += own.gpus);
        let even = job.gpus.real().unwrap_or(0.0) / nodes.len() as f64;
        let room = |node: &NodeId| (even - taken.get(node).unwrap_or(&0.0)).max(DUST);
        let all: f64 = nodes.iter().map(room).sum();
        nodes.iter().for_each(|node| add(rest, *node, self.left[rest] * room(node) / all));
    }
}

/// Some of a job's GPUs, on a known node.
#[derive(Clone, Copy)]
struct Placed {
    node: NodeId,
    gpus: f64,
}
